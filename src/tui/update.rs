//! The one function through which events change the state.

use crossterm::event::{Event as Input, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};
use ratatui::layout::Rect;

use super::commands::{self, Action};
use super::state::{App, Effect, Event, Menu, Output, Overlay, Pane, Screen, Scroll};
use super::{layout, mouse, view};
use crate::grade::{Grade, RunOutput, Verdict};
use crate::lesson::{Fault, Lab};
use crate::limits::{ANSWER_BYTES, mib};
use crate::progress::{Change, Key};

pub fn update(app: &mut App, event: Event) {
    let before =
        app.desk().map(|desk| (desk.key.clone(), desk.editor.text.clone(), desk.editor.cursor()));
    let height_before = app.desk().map(|desk| layout::pane(app, desk, Pane::Editor));
    match event {
        Event::Terminal(Input::Key(key)) if key.kind != KeyEventKind::Release => press(app, key),
        Event::Terminal(Input::Mouse(event)) => mouse::handle(app, event),
        Event::Terminal(Input::Paste(text)) => paste(app, &text),
        Event::Terminal(Input::Resize(width, height)) => app.size = (width, height).into(),
        Event::Terminal(_) | Event::Prepared => {}
        Event::Ran(output, example) => ran(app, output, example),
        Event::Graded(lab, sql, grade) => graded(app, &lab, sql, grade),
        Event::SaveDue => app.save_drafts(),
        Event::Saved { key, sql, displaced_rival } => {
            app.unsaved.retain(|other, text| *other != key || *text != sql);
            app.save_problem = None;
            if displaced_rival {
                app.notice = Some(format!(
                    "Another window had changed this draft. Its version is in History ({}).",
                    Action::History.key()
                ));
            }
        }
        Event::SaveFailed(problem) => app.save_problem = Some(problem),
        Event::FilesChanged => app.reload(),
        Event::EditedElsewhere(Ok(text)) => {
            if let Some(desk) = app.desk_mut() {
                desk.editor.replace_all(&text);
            }
        }
        Event::EditedElsewhere(Err(error)) => app.notice = Some(format!("{error:#}.")),
    }
    let Some(view) = app.desk().map(|desk| layout::pane(app, desk, Pane::Editor)) else { return };
    let Screen::Desk(desk) = &mut app.screen else { return };
    let before = before.filter(|(key, ..)| *key == desk.key);
    let is_edited = before.as_ref().is_some_and(|(_, text, _)| *text != desk.editor.text);
    if is_edited
        || height_before != Some(view)
        || before.is_none_or(|(.., cursor)| cursor != desk.editor.cursor())
    {
        desk.editor.reveal_cursor(view.as_size());
    }
    if is_edited {
        app.unsaved.insert(desk.key.clone(), desk.editor.text.clone());
        app.effects.push(Effect::ScheduleSave);
    }
}

fn ran(app: &mut App, output: Result<RunOutput, Vec<Fault>>, example: Option<usize>) {
    app.busy = None;
    match (&mut app.screen, output, example) {
        (Screen::Desk(desk), Ok(output), None) => {
            desk.editor.error_at = output
                .error
                .as_ref()
                .and_then(|error| error.place)
                .map(|(line, column)| (line - 1, column - 1));
            let last =
                (output.results.len() + usize::from(output.story.is_some())).saturating_sub(1);
            desk.show(Output::Ran(Box::new(output), last));
        }
        (Screen::Desk(desk), Err(faults), None) => desk.show(Output::Broken(faults)),
        (Screen::Lesson(reader), Ok(output), Some(index)) => {
            reader.outputs.insert(index, output);
            app.reveal_example(true);
        }
        (_, Err(faults), _) => app.notice = faults.first().map(|fault| fault.message.clone()),
        _ => {}
    }
}

fn graded(app: &mut App, lab: &Lab, sql: String, grade: Result<Grade, Vec<Fault>>) {
    app.busy = None;
    if let Ok(grade) = &grade {
        let key = Key::of(lab);
        let hash = lab.content_hash();
        let verdict = grade.verdict;

        if verdict == Verdict::Pass {
            app.standings.entry(key.clone()).or_default().pass = Some((sql.clone(), hash.clone()));
        }
        app.store.keep(Change::attempt(key, sql.clone(), verdict.word(), Some(hash)));
    }
    let Some(desk) = app.desk_mut() else { return };
    match grade {
        Ok(grade) => {
            let place = grade
                .findings
                .iter()
                .find_map(|finding| finding.place)
                .filter(|_| desk.editor.text == sql);
            desk.editor.error_at = place.map(|(line, column)| (line - 1, column - 1));
            if grade.counterexample.is_some() || grade.verdict == Verdict::Pass {
                desk.counterexample.clone_from(&grade.counterexample);
                desk.on_counterexample &= grade.counterexample.is_some();
            }
            desk.show(Output::Graded(Box::new(grade), sql));
        }
        Err(faults) => desk.show(Output::Broken(faults)),
    }
}

/// Pasted text is only ever text: nothing in it runs a command.
pub fn paste(app: &mut App, text: &str) {
    let line = || crate::value::text::shorten(&crate::value::text::printable(text.trim()), 80);
    match (&mut app.overlay, &mut app.screen) {
        (Some(Overlay::Menu(Menu { search: Some(search), selected, .. })), _) => {
            *selected = 0;
            *search = line();
        }
        (_, Screen::Desk(desk)) if desk.editor.text.len() + text.len() > 2 * ANSWER_BYTES => {
            app.notice = Some(format!(
                "That is too much to paste: an answer can be {} at most.",
                mib(ANSWER_BYTES)
            ));
        }
        (overlay, Screen::Desk(desk)) => {
            *overlay = None;
            desk.focus = Pane::Editor;
            desk.editor.insert(text);
        }
        (None, Screen::Home) => {
            app.home = super::state::Home { search: line(), ..Default::default() }
        }
        _ => {}
    }
}

fn press(app: &mut App, key: KeyEvent) {
    app.notice = None;
    let action = commands::for_key(key, app);
    if app.overlay.is_some() && action != Some(Action::Quit) && press_in_overlay(app, key) {
        return;
    }
    if let Some(action) = action {
        return app.perform(action);
    }
    match &app.screen {
        Screen::Home if edit_search(&mut app.home.search, key) => {
            app.home.selected = 0;
            app.home.top = 0;
        }
        Screen::Lesson(_) if key.code == KeyCode::Enter => app.perform(Action::Run),
        Screen::Desk(desk) => {
            let focus = desk.focus;
            let page = layout::pane(app, desk, desk.focus).height;
            let Some(desk) = app.desk_mut() else { return };
            match key.code {
                _ if focus == Pane::Editor => desk.editor.press(key, page.into()),
                KeyCode::Tab => app.perform(Action::NextPane),
                KeyCode::BackTab => (0..3).for_each(|_| app.perform(Action::NextPane)),
                // Typing is always meant for the editor.
                KeyCode::Char(_) if (key.modifiers - KeyModifiers::SHIFT).is_empty() => {
                    desk.focus = Pane::Editor;
                    desk.editor.press(key, page.into());
                }
                _ => {
                    if let Some(by) = step(key, page) {
                        app.move_in_pane(focus, by);
                    }
                }
            }
        }
        _ => {
            if let Some(by) = step(key, layout::inside(layout::bands(app)[1]).height) {
                app.move_on_screen(by);
            }
        }
    }
}

/// Says whether the key was used up.
fn press_in_overlay(app: &mut App, key: KeyEvent) -> bool {
    let page = layout::inside(layout::dialog(app)).height;
    match (&mut app.overlay, key.code) {
        (Some(Overlay::Menu(menu)), KeyCode::Enter | KeyCode::Tab) => {
            let index = menu.selected;
            app.choose(index);
        }
        (_, KeyCode::Esc | KeyCode::Enter | KeyCode::F(1)) => app.overlay = None,
        (Some(Overlay::Menu(menu)), code)
            if menu.search.is_none() && !matches!(code, KeyCode::Up | KeyCode::Down) =>
        {
            app.overlay = None;
            return false;
        }
        (
            Some(Overlay::Menu(Menu { search: Some(search), selected, .. })),
            KeyCode::Char(_) | KeyCode::Backspace,
        ) => {
            edit_search(search, key);
            *selected = 0;
        }
        (Some(Overlay::Text { text, .. }), KeyCode::Char('c'))
            if key.modifiers == KeyModifiers::CONTROL =>
        {
            let text = text.clone();
            app.copy(text);
        }
        _ => {
            if let Some(by) = step(key, page) {
                app.move_in_overlay(by);
            }
        }
    }
    true
}

fn edit_search(search: &mut String, key: KeyEvent) -> bool {
    match key.code {
        KeyCode::Char('/') if search.is_empty() => {}
        KeyCode::Char(character) if !key.modifiers.contains(KeyModifiers::CONTROL) => {
            search.push(character)
        }
        KeyCode::Backspace => {
            search.truncate(search.floor_char_boundary(search.len().saturating_sub(1)))
        }
        _ => return false,
    }
    true
}

/// Lines down and steps to the right.
pub type Step = (isize, isize);

fn step(key: KeyEvent, page: u16) -> Option<Step> {
    let page = page.saturating_sub(1).max(1) as isize;
    Some(match key.code {
        KeyCode::Up => (-1, 0),
        KeyCode::Down => (1, 0),
        KeyCode::Left => (0, -1),
        KeyCode::Right => (0, 1),
        KeyCode::PageUp => (-page, 0),
        KeyCode::PageDown => (page, 0),
        KeyCode::Home => (isize::MIN, -1_000),
        KeyCode::End => (isize::MAX, 0),
        _ => return None,
    })
}

fn moved(index: usize, by: isize, length: usize) -> usize {
    index.saturating_add_signed(by).min(length.saturating_sub(1))
}

fn scrolled(scroll: Scroll, (down, right): Step, page: &view::Page, area: Rect) -> Scroll {
    let widest = page.lines.iter().map(ratatui::text::Line::width).max().unwrap_or(0);
    let stops = |length: usize, view: u16| length.saturating_sub(view.into()) + 1;
    Scroll {
        line: moved(scroll.line, down, stops(page.lines.len(), area.height)),
        column: moved(scroll.column, 8 * right, stops(widest, area.width)),
    }
}

impl App {
    pub(super) fn move_in_overlay(&mut self, by: Step) {
        let area = layout::inside(layout::dialog(self));
        let page = view::overlay::page(self, area.width);
        match &mut self.overlay {
            Some(Overlay::Menu(menu)) => {
                menu.selected = moved(menu.selected, by.0, menu.matches().len())
            }
            Some(Overlay::Help(scroll) | Overlay::Text { scroll, .. }) => {
                *scroll = scrolled(*scroll, by, &page, area)
            }
            None => {}
        }
    }

    pub(super) fn move_on_screen(&mut self, by: Step) {
        let area = layout::inside(layout::bands(self)[1]);
        let Screen::Lesson(reader) = &self.screen else {
            self.home.selected = moved(self.home.selected, by.0, self.home_rows().len());
            self.home.top = view::home::top(self);
            return;
        };
        let (page, examples) = view::lesson::page(self, reader, area.width);
        let Screen::Lesson(reader) = &mut self.screen else { return };
        reader.scroll = scrolled(reader.scroll, by, &page, area);
        let in_view = reader.scroll.line..reader.scroll.line + usize::from(area.height);
        let is_in_view = |it: &&view::lesson::ExampleLines| in_view.contains(&it.button);
        if !examples.iter().filter(is_in_view).any(|it| it.index == reader.selected) {
            reader.selected =
                examples.iter().find(is_in_view).map_or(reader.selected, |it| it.index);
        }
    }

    /// Scrolls to the selected example, or to as much as fits of its output.
    pub(super) fn reveal_example(&mut self, for_output: bool) {
        let area = layout::inside(layout::bands(self)[1]);
        let Screen::Lesson(reader) = &self.screen else { return };
        let (page, examples) = view::lesson::page(self, reader, area.width);
        let Screen::Lesson(reader) = &mut self.screen else { return };
        if let Some(it) = examples.iter().find(|it| it.index == reader.selected) {
            reader.scroll.line = if for_output {
                reader.scroll.line.max(it.end.saturating_sub(area.height.into())).min(it.button)
            } else {
                it.start
            };
            reader.scroll = scrolled(reader.scroll, (0, 0), &page, area);
        }
    }

    pub(super) fn move_in_pane(&mut self, pane: Pane, by: Step) {
        let Some(desk) = self.desk() else { return };
        let area = layout::pane(self, desk, pane);
        let scroll = desk.scrolls[pane as usize];
        let (cell, scroll) = match desk.result().filter(|_| pane == Pane::Output) {
            Some(table) => {
                let cell = (
                    moved(desk.cell.0, by.0, table.rows.len()),
                    moved(desk.cell.1, by.1, table.columns.len()),
                );
                (cell, view::grid::Window::new(table, scroll, cell, area).scroll)
            }
            None => (
                desk.cell,
                scrolled(scroll, by, &view::desk::page(self, desk, pane, area.width), area),
            ),
        };
        let Some(desk) = self.desk_mut() else { return };
        desk.cell = cell;
        desk.scrolls[pane as usize] = scroll;
        if pane == Pane::Editor {
            desk.editor.scroll.0 = moved(desk.editor.scroll.0, by.0, desk.editor.lines().len());
        }
    }
}
