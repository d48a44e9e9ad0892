//! Where things are on the screen. Drawing, scrolling and the mouse all ask here.

use ratatui::layout::{Constraint, Layout, Margin, Rect, Size};

use super::state::{App, Desk, Menu, Output, Pane};

/// From this width, the task and tables get a column of their own.
const WIDE: u16 = 110;

/// The header, the body and the footer.
pub fn bands(app: &App) -> [Rect; 3] {
    Layout::vertical([Constraint::Length(1), Constraint::Fill(1), Constraint::Length(1)])
        .areas(Rect::from((Default::default(), app.size)))
}

pub fn inside(frame: Rect) -> Rect {
    frame.inner(Margin::new(1, 1))
}

fn split(area: Rect, first_percent: u16, across: bool) -> [Rect; 2] {
    let parts = [Constraint::Percentage(first_percent), Constraint::Fill(1)];
    if across { Layout::horizontal(parts) } else { Layout::vertical(parts) }.areas(area)
}

/// Whether there is room for only one pane.
pub fn is_cramped(size: Size) -> bool {
    size.width < 50 || size.height < 14
}

/// The panes in view, with their borders.
pub fn panes(app: &App, desk: &Desk) -> Vec<(Pane, Rect)> {
    let body = bands(app)[1];
    if desk.is_zoomed || is_cramped(app.size) {
        return vec![(desk.focus, body)];
    }
    // A verdict or a load's story is what the learner is reading, so it gets more of the room.
    let needs_room = matches!(desk.output, Output::Graded(..))
        || (desk.output.tabs() > 0 && desk.result().is_none());
    let [task, tables, editor, output] = if body.width >= WIDE {
        let [left, right] = split(body, if body.width >= 160 { 38 } else { 36 }, true);
        let [task, tables] = split(left, 52, false);
        let [editor, output] = split(right, if needs_room { 36 } else { 52 }, false);
        [task, tables, editor, output]
    } else {
        // The editor gets its room back as soon as it is used, and keeps it for a mere error.
        let is_error = matches!(&desk.output, Output::Graded(it, _) if it.checks.is_empty());
        let is_being_read = desk.has_fresh_verdict() && !is_error;
        let top_percent = match (is_being_read && desk.focus != Pane::Task, needs_room) {
            (true, _) => 23,
            (_, true) => 42,
            _ => 56,
        };
        let [top, bottom] = split(body, top_percent, false);
        let tables_percent = if needs_room && desk.focus != Pane::Tables { 0 } else { 42 };
        let [task, editor] = split(top, 42, true);
        let [tables, output] = split(bottom, tables_percent, true);
        [task, tables, editor, output]
    };
    [(Pane::Task, task), (Pane::Tables, tables), (Pane::Editor, editor), (Pane::Output, output)]
        .into_iter()
        .filter(|(_, area)| !area.is_empty())
        .collect()
}

/// The inside of a pane, or of the whole body if the pane is out of view.
pub fn pane(app: &App, desk: &Desk, wanted: Pane) -> Rect {
    inside(
        panes(app, desk)
            .iter()
            .find(|(pane, _)| *pane == wanted)
            .map_or(bands(app)[1], |(_, area)| *area),
    )
}

/// The list of lessons, and beside it on a wide screen the selected lab's task.
pub fn home(app: &App) -> [Rect; 2] {
    let body = bands(app)[1];
    split(body, if body.width >= WIDE { 56 } else { 100 }, true)
}

pub fn dialog(app: &App) -> Rect {
    bands(app)[1].centered(Constraint::Max(78), Constraint::Max(44))
}

/// A menu's frame, and the index of the first item in view.
pub fn menu(app: &App, menu: &Menu) -> (Rect, usize) {
    let body = bands(app)[1];
    let items = menu.matches().len().clamp(1, 14) as u16;
    let area = match app.desk().filter(|_| menu.search.is_none()) {
        Some(desk) => {
            let pane = pane(app, desk, Pane::Editor);
            let editor = &desk.editor;
            let x = pane.x
                + editor.gutter()
                + editor
                    .screen_column(editor.cursor())
                    .saturating_sub(editor.scroll.1 + editor.word_before_cursor().0.len() + 2)
                    .min(500) as u16;
            Rect::new(
                x,
                pane.y + 1 + editor.cursor().0.saturating_sub(editor.scroll.0).min(500) as u16,
                44,
                items.min(8) + 2,
            )
        }
        None => Rect { y: body.y + 1, height: items + 2, ..dialog(app) },
    }
    .clamp(body);
    (area, (menu.selected + 1).saturating_sub(inside(area).height.max(1).into()))
}
