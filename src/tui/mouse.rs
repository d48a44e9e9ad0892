//! The mouse focuses, scrolls, selects, and presses the footer's entries.

use crossterm::event::{KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Position;

use super::commands::{self, Action};
use super::state::{App, Overlay, Pane, Screen};
use super::update::Step;
use super::{layout, view};

pub fn handle(app: &mut App, event: MouseEvent) {
    let at = Position::new(event.column, event.row);
    let shifted = event.modifiers.contains(KeyModifiers::SHIFT);
    match event.kind {
        MouseEventKind::Down(MouseButton::Left) => click(app, at, shifted),
        MouseEventKind::Drag(MouseButton::Left)
            if app.overlay.is_none()
                && app.desk().is_some_and(|desk| desk.focus == Pane::Editor)
                && layout::bands(app)[1].contains(at) =>
        {
            place_cursor(app, at, true)
        }
        MouseEventKind::ScrollUp => wheel(app, at, if shifted { (0, -1) } else { (-3, 0) }),
        MouseEventKind::ScrollDown => wheel(app, at, if shifted { (0, 1) } else { (3, 0) }),
        MouseEventKind::ScrollLeft => wheel(app, at, (0, -1)),
        MouseEventKind::ScrollRight => wheel(app, at, (0, 1)),
        _ => {}
    }
}

fn pane_at(app: &App, at: Position) -> Option<Pane> {
    layout::panes(app, app.desk()?)
        .into_iter()
        .find(|(_, area)| area.contains(at))
        .map(|(pane, _)| pane)
}

fn wheel(app: &mut App, at: Position, by: Step) {
    match pane_at(app, at) {
        _ if app.overlay.is_some() => app.move_in_overlay(by),
        Some(pane) => app.move_in_pane(pane, by),
        None if app.desk().is_none() => app.move_on_screen(by),
        None => {}
    }
}

fn click(app: &mut App, at: Position, shifted: bool) {
    app.notice = None;
    let [_, body, footer] = layout::bands(app);
    if let Some(Overlay::Menu(menu)) = &app.overlay
        && let (area, top) = layout::menu(app, menu)
        && layout::inside(area).contains(at)
    {
        return app.choose(top + usize::from(at.y - area.y - 1));
    }
    if app.overlay.take().is_some() && !footer.contains(at) {
        return;
    }
    if footer.contains(at) {
        let entry = commands::footer(app).into_iter().rfind(|(column, ..)| *column <= at.x);
        let entry = entry.filter(|(column, key, command)| {
            usize::from(at.x - column) <= key.len() + command.short.len() + 1
        });
        if let Some((.., command)) = entry {
            app.perform(command.action);
        }
        return;
    }
    let row = usize::from(at.y.saturating_sub(body.y + 1));
    match &app.screen {
        Screen::Home
            if layout::inside(layout::home(app)[0]).contains(at)
                && view::home::top(app) + row < app.home_rows().len() =>
        {
            app.home.selected = view::home::top(app) + row;
            app.perform(Action::Open);
        }
        Screen::Lesson(reader) => {
            let line = reader.scroll.line + row;
            let (_, examples) = view::lesson::page(app, reader, layout::inside(body).width);
            if let (Some(it), Screen::Lesson(reader)) =
                (examples.iter().find(|it| (it.start..it.end).contains(&line)), &mut app.screen)
            {
                reader.selected = it.index;
                if line == it.button {
                    app.perform(Action::Run);
                }
            }
        }
        _ => click_in_desk(app, at, shifted),
    }
}

fn click_in_desk(app: &mut App, at: Position, shifted: bool) {
    let Some((pane, desk)) = pane_at(app, at).zip(app.desk()) else { return };
    let area = layout::pane(app, desk, pane);
    let window = desk
        .result()
        .filter(|_| pane == Pane::Output)
        .map(|table| view::grid::Window::new(table, desk.scrolls[pane as usize], desk.cell, area));
    let cell = window.and_then(|window| window.cell_at(at, area));
    if pane == Pane::Editor && area.contains(at) {
        place_cursor(app, at, shifted);
    }
    if let Some(desk) = app.desk_mut() {
        desk.focus = pane;
        desk.cell = cell.unwrap_or(desk.cell);
    }
}

fn place_cursor(app: &mut App, at: Position, selecting: bool) {
    let Some(area) = app.desk().map(|desk| layout::pane(app, desk, Pane::Editor)) else { return };
    let Some(editor) = app.desk_mut().map(|desk| &mut desk.editor) else { return };
    let place = editor.place_at(
        at.y.saturating_sub(area.y).into(),
        at.x.saturating_sub(area.x + editor.gutter()).into(),
    );
    editor.jump(place, selecting);
}
