//! Drawing. Nothing here changes the state.

pub mod desk;
mod editor;
pub mod grid;
pub mod home;
pub mod lesson;
mod markdown;
mod outcome;
pub mod overlay;
mod page;
mod theme;

pub use page::Page;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Color;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType};

use super::state::{App, Screen};
use super::{commands, layout};
use crate::value::text::printable;

pub fn draw(frame: &mut Frame, app: &App) {
    // The terminal has been resized again, and the event that says so is on its way.
    if frame.area().as_size() != app.size {
        return;
    }
    let [header, _, footer] = layout::bands(app);
    let title = match &app.screen {
        Screen::Home => home::draw(frame, app),
        Screen::Lesson(reader) => lesson::draw(frame, app, reader),
        Screen::Desk(desk) => desk::draw(frame, app, desk),
    };
    let line = match (&app.notice, &app.save_problem) {
        (Some(notice), _) => Line::styled(format!(" {}", printable(notice)), theme::NOTICE),
        (None, Some(problem)) => {
            Line::styled(format!(" NOT SAVING. {}", printable(problem)), theme::ALARM)
        }
        (None, None) => Line::from(vec![
            Span::styled(" sqldrill ", theme::SELECTED),
            Span::raw(format!(" {}", printable(&title))),
        ]),
    };
    frame.render_widget(line, header);
    let entries = commands::footer(app).into_iter().flat_map(|(_, key, command)| {
        [Span::styled(format!(" {key}"), theme::KEY), Span::raw(format!(" {} ", command.short))]
    });
    frame.render_widget(Line::from_iter(entries), footer);
    overlay::draw(frame, app);
    if std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty()) {
        frame.buffer_mut().content.iter_mut().for_each(|cell| cell.fg = Color::Reset);
    }
}

/// Draws a border, heavy if it has the focus, and gives the area inside it.
fn framed(frame: &mut Frame, area: Rect, title: &str, note: &str, is_focused: bool) -> Rect {
    let padded =
        |text: &str| if text.is_empty() { String::new() } else { format!(" {} ", printable(text)) };
    let (border, style) = if is_focused {
        (BorderType::Thick, theme::FOCUS)
    } else {
        (BorderType::Rounded, theme::FAINT)
    };
    let block = Block::bordered()
        .border_type(border)
        .border_style(style)
        .title(Span::styled(padded(title), theme::TITLE));
    frame.render_widget(block.title_bottom(Line::from(padded(note)).right_aligned()), area);
    layout::inside(area)
}
