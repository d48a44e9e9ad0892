//! Help, menus and the cell viewer.

use ratatui::Frame;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Clear, Paragraph};

use super::page::{Page, label};
use super::{framed, theme};
use crate::tui::commands::COMMANDS;
use crate::tui::layout;
use crate::tui::state::{App, Choice, Menu, MenuItem, Overlay};
use crate::value::grid::pad;
use crate::value::text::{printable, shorten};

/// Wrapping more of a cell than this on every frame would be felt. Copying takes all of it.
const MOST_SHOWN_BYTES: usize = 100_000;

pub fn page(app: &App, width: u16) -> Page {
    let mut page = Page::new(width);
    match &app.overlay {
        Some(Overlay::Text { text, .. }) => {
            page.text(&text[..text.floor_char_boundary(MOST_SHOWN_BYTES)], theme::PLAIN)
        }
        Some(Overlay::Help(_)) => {
            let mut commands: Vec<_> = COMMANDS.iter().collect();
            commands.sort_by_key(|command| !command.action.applies(app));
            let row = |command: &&crate::tui::commands::Command| {
                let keys = if command.keys.is_empty() {
                    "in the menu".into()
                } else {
                    command.keys.join(", ")
                };
                let applies = command.action.applies(app);
                vec![
                    label(&format!(" {keys}"), if applies { theme::KEY } else { theme::FAINT }),
                    label(command.title, if applies { theme::PLAIN } else { theme::FAINT }),
                ]
            };
            page.text(" In the footer ^ means Ctrl, and every entry can be clicked.", theme::PLAIN);
            page.gap();
            page.grid(commands.iter().map(row).collect());
            page.gap();
            page.text(" Shift with the arrows selects, and Ctrl moves by word.", theme::PLAIN);
        }
        _ => {}
    }
    page
}

pub fn draw(frame: &mut Frame, app: &App) {
    let (title, scroll) = match &app.overlay {
        None => return,
        Some(Overlay::Menu(menu)) => return draw_menu(frame, app, menu),
        Some(Overlay::Help(scroll)) => ("Keys", scroll),
        Some(Overlay::Text { title, scroll, .. }) => (title.as_str(), scroll),
    };
    let area = layout::dialog(app);
    frame.render_widget(Clear, area);
    page(app, layout::inside(area).width).draw(
        frame,
        area,
        &format!("{title} (Esc closes)"),
        *scroll,
        true,
    );
}

fn draw_menu(frame: &mut Frame, app: &App, menu: &Menu) {
    let (area, top) = layout::menu(app, menu);
    let matches = menu.matches();
    let title = match menu.search.as_deref() {
        Some("") if menu.items.len() > 2 => format!("{} (type to search)", menu.title),
        Some(search) if !search.is_empty() => format!("{}: {search}", menu.title),
        _ => menu.title.to_owned(),
    };
    frame.render_widget(Clear, area);
    let inner = framed(frame, area, &title, "", true);
    let line = |(index, item): (usize, &&MenuItem)| {
        let room = usize::from(inner.width).saturating_sub(item.detail.len() + 3);
        let text = format!(
            "{}{}",
            if index == menu.selected { "›" } else { " " },
            pad(&shorten(&printable(&item.label), room), room, false)
        );
        let line = Line::from(vec![
            Span::raw(text),
            Span::styled(format!(" {} ", printable(&item.detail)), theme::FAINT),
        ]);
        if index == menu.selected { line.style(theme::SELECTED) } else { line }
    };
    frame.render_widget(
        Paragraph::new(
            matches
                .iter()
                .enumerate()
                .skip(top)
                .take(inner.height.into())
                .map(line)
                .collect::<Vec<_>>(),
        ),
        inner,
    );

    if matches.is_empty() {
        frame.render_widget(
            Line::styled(" Nothing by that name applies here.", theme::FAINT),
            inner,
        );
    }
    if let Some(Choice::Restore(sql)) = matches.get(menu.selected).map(|item| &item.choice) {
        let below =
            ratatui::layout::Rect { y: area.bottom(), height: u16::MAX - area.bottom(), ..area }
                .intersection(layout::bands(app)[1]);
        let mut page = Page::new(below.width);
        page.sql(&sql[..sql.floor_char_boundary(MOST_SHOWN_BYTES)]);
        frame.render_widget(Clear, below);
        page.draw(frame, below, "", Default::default(), false);
    }
}
