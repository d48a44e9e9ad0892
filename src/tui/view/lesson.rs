//! A lesson as formatted text, with its examples runnable in place.

use ratatui::Frame;

use super::{Page, theme};
use crate::tui::commands::Action;
use crate::tui::layout;
use crate::tui::state::{App, Reader};

/// Longer lines of prose are hard to read.
const MOST_WIDTH: u16 = 96;

/// Where a runnable example is on the page.
pub struct ExampleLines {
    pub index: usize,
    pub start: usize,
    pub button: usize,
    pub end: usize,
}

/// Gives the header's text.
pub fn draw(frame: &mut Frame, app: &App, reader: &Reader) -> String {
    let body = layout::bands(app)[1];
    page(app, reader, layout::inside(body).width).0.draw(
        frame,
        body,
        "Lesson",
        reader.scroll,
        true,
    );
    app.lesson(reader.course, &reader.lesson)
        .map_or(reader.lesson.clone(), |lesson| lesson.title.clone())
}

pub fn page(app: &App, reader: &Reader, width: u16) -> (Page, Vec<ExampleLines>) {
    let mut page = Page::new(width.min(MOST_WIDTH));
    let mut places = Vec::new();
    super::desk::faults(&mut page, app, reader.course, &app.courses[reader.course].faults);
    let Some(lesson) = app.lesson(reader.course, &reader.lesson) else { return (page, places) };
    page.markdown(&lesson.intro);
    for (index, example) in lesson.examples.iter().enumerate() {
        page.gap();
        let start = page.lines.len();
        page.text(
            &format!(
                "{}: {}",
                if example.earlier.is_some() { "Step" } else { "Example" },
                example.title
            ),
            theme::HEADING,
        );
        page.markdown(&example.text);
        let Some(sql) = &example.sql else { continue };
        page.gap();
        page.sql(&sql.text);
        let button = page.lines.len();
        match index == reader.selected {
            true if app.busy.is_some() => page.text("▶ Running…", theme::SELECTED),
            true => page.text("▶ Enter runs this", theme::SELECTED),
            false => page.text("▷ Run", theme::FAINT),
        }
        if let Some(output) = reader.outputs.get(&index) {
            page.example_output(output);
        }
        places.push(ExampleLines { index, start, button, end: page.lines.len() });
    }
    page.gap();
    page.text(&format!("{} goes to the labs.", Action::NextLab.key()), theme::TITLE);
    (page, places)
}
