//! What each command does.

use anyhow::Context;

use super::commands::{Action, COMMANDS};
use super::completion::complete;
use super::state::{
    App, Choice, Desk, Effect, Home, Menu, MenuItem, Output, Overlay, Pane, Screen,
};
use super::{layout, update, view};
use crate::batch::{HAND_IN_FILE, hand_in};
use crate::engine::Access;
use crate::grade::RunRequest;
use crate::output::write_whole;
use crate::progress::{Change, Progress};
use crate::value::text::{count, spreadsheet_safe};

pub(super) fn item(
    label: impl Into<String>,
    detail: impl Into<String>,
    choice: Choice,
) -> MenuItem {
    MenuItem { label: label.into(), detail: detail.into(), choice }
}

impl App {
    pub(super) fn perform(&mut self, action: Action) {
        match action {
            Action::Quit => self.effects.push(Effect::Quit),
            Action::Help => self.overlay = Some(Overlay::Help(Default::default())),
            Action::Palette => {
                let usable = COMMANDS
                    .iter()
                    .filter(|it| it.action.applies(self) && it.action != Action::Palette);
                self.show_menu(
                    "Commands",
                    usable
                        .map(|it| item(it.title, it.keys.join(", "), Choice::Do(it.action)))
                        .collect(),
                );
            }
            Action::Cancel => {
                self.busy = None;
                self.notice = Some("Cancelled.".into());
                self.effects.push(Effect::Cancel);
            }
            Action::Back => self.back(),
            Action::Open => self.open_selected(),
            Action::NextLab => self.next_lab(),
            Action::HandIn => {
                let outcome = self.hand_in();
                self.notice =
                    Some(outcome.unwrap_or_else(|error| format!("Cannot hand in: {error}.")));
            }
            Action::ForgetCourse => {
                let path = self.selected_course().and_then(|index| self.courses.remove(index).path);
                if let Some(path) = path {
                    self.store
                        .keep(Change::CourseForgotten { path: path.to_string_lossy().into() });
                }
                self.home = Home::default();
                self.notice =
                    Some("Its progress is kept. Open it with --labs to bring it back.".into());
            }
            _ if matches!(self.screen, Screen::Lesson(_)) => self.perform_in_lesson(action),
            _ => self.perform_at_desk(action),
        }
    }

    fn show_menu(&mut self, title: &'static str, items: Vec<MenuItem>) {
        self.overlay =
            Some(Overlay::Menu(Menu { title, search: Some(String::new()), items, selected: 0 }));
    }

    pub(super) fn choose(&mut self, index: usize) {
        let Some(Overlay::Menu(menu)) = self.overlay.take() else { return };
        match (menu.matches().get(index).map(|item| item.choice.clone()), self.desk_mut()) {
            (Some(Choice::Do(action)), _) => self.perform(action),
            (Some(Choice::Complete(word)), Some(desk)) => desk.editor.complete(&word),
            (Some(Choice::Restore(sql)), _) => self.replace_draft(&sql, "before restore"),
            (Some(Choice::RevealSolution), Some(desk)) => {
                let key = desk.key.clone();
                self.standings.entry(key.clone()).or_default().solution_shown = true;
                self.store.keep(Change::SolutionShown { key });
                self.perform(Action::Solution);
            }
            _ => {}
        }
    }

    /// Zips the answers to the course on screen into the current folder, and says what it did.
    fn hand_in(&self) -> anyhow::Result<String> {
        self.save_drafts();
        let standings = self.store.read(Progress::standings).context("the work is not saved")?;
        let course = match &self.screen {
            Screen::Home => self.selected_course().unwrap_or(0),
            Screen::Lesson(reader) => reader.course,
            Screen::Desk(desk) => desk.course,
        };
        let labs: Vec<_> = self.courses[course].labs().cloned().collect();
        let handed_in = hand_in(&labs, false, &standings)?;
        write_whole(HAND_IN_FILE.as_ref(), &handed_in.zip.context("there is no work yet")?)?;
        let answers = count(handed_in.manifest.lines().count(), "answer");
        Ok(format!("Wrote {answers} to {HAND_IN_FILE}, in the current folder."))
    }

    /// Steps out of one thing at a time.
    fn back(&mut self) {
        match &mut self.screen {
            Screen::Home => self.home = Home::default(),
            Screen::Desk(desk) if desk.is_zoomed => desk.is_zoomed = false,
            Screen::Desk(desk) if desk.focus != Pane::Editor => desk.focus = Pane::Editor,
            Screen::Desk(desk) if desk.editor.selection().is_some() => {
                desk.editor.jump(desk.editor.cursor(), false)
            }
            Screen::Desk(desk) => {
                let (course, lab) = (desk.course, desk.opened_from.take());
                self.return_to(course, lab);
            }
            Screen::Lesson(reader) => {
                let course = reader.course;
                let lab = reader.opened_from.take();
                self.return_to(course, lab);
            }
        }
    }

    fn return_to(&mut self, course: usize, lab: Option<String>) {
        match lab.and_then(|id| self.courses[course].lab(&id).ok().cloned()) {
            Some(lab) => self.open_lab(course, lab),
            None => self.go_home(),
        }
    }

    fn perform_in_lesson(&mut self, action: Action) {
        let Screen::Lesson(reader) = &self.screen else { return };
        let course = reader.course;
        let id = reader.lesson.clone();
        let selected = reader.selected;
        let examples = self.lesson(course, &id).map_or(&[][..], |lesson| &lesson.examples);
        let (_, places) =
            view::lesson::page(self, reader, layout::inside(layout::bands(self)[1]).width);
        let next = match action {
            Action::Scratchpad => return self.open_scratchpad(course, &id, None),
            Action::Run => {
                let example = examples.get(selected).and_then(|it| {
                    Some((it.sql.as_ref()?, it.earlier.clone().unwrap_or_default()))
                });
                if let Some(((sql, earlier), data)) = example.zip(reader.data.clone()) {
                    let request =
                        RunRequest { earlier, ..RunRequest::new(&sql.text, Access::Anything) };
                    self.effects.push(Effect::Run(data, Box::new(request), Some(selected)));
                    self.busy = Some("Running");
                }
                return;
            }
            // From the introduction, the next example is the first.
            Action::NextExample
                if places.first().is_some_and(|it| {
                    it.index == selected
                        && reader.scroll.line < it.start
                        && reader.outputs.is_empty()
                }) =>
            {
                places.first()
            }
            Action::NextExample => places.iter().find(|it| it.index > selected),
            _ => places.iter().rfind(|it| it.index < selected),
        };
        if let (Some(next), Screen::Lesson(reader)) = (next, &mut self.screen) {
            reader.selected = next.index;
            self.reveal_example(false);
        }
    }

    fn perform_at_desk(&mut self, action: Action) {
        let Screen::Desk(desk) = &mut self.screen else { return };
        let dialect = desk.data.dataset.engine;
        match action {
            Action::Run | Action::Plan | Action::Grade => self.start(action),
            Action::UseCounterexample => {
                desk.on_counterexample = !desk.on_counterexample;
                desk.scrolls[Pane::Tables as usize] = Default::default();
                self.start(Action::Run);
            }
            Action::NextPane => {
                desk.focus =
                    [Pane::Output, Pane::Task, Pane::Tables, Pane::Editor][desk.focus as usize]
            }
            Action::OutputDown => self.move_in_pane(Pane::Output, (3, 0)),
            Action::OutputUp => self.move_in_pane(Pane::Output, (-3, 0)),
            Action::Zoom => desk.is_zoomed = !desk.is_zoomed,
            Action::NextTab => {
                let tabs = desk.output.tabs();
                if let Output::Ran(run, tab) = std::mem::replace(&mut desk.output, Output::Nothing)
                {
                    desk.show(Output::Ran(run, (tab + 1) % tabs.max(1)));
                }
            }
            Action::ViewCell => {
                self.overlay = cell(desk).map(|(title, text)| Overlay::Text {
                    title,
                    text,
                    scroll: Default::default(),
                })
            }
            Action::Export => {
                self.notice =
                    Some(export(desk).unwrap_or_else(|error| format!("Cannot export: {error}.")))
            }
            Action::Hint => self.hint(),
            Action::Solution => self.solution(),
            Action::Reset => {
                let starter = desk.lab.as_ref().map_or("", |lab| lab.starter_text()).to_owned();
                self.replace_draft(&starter, "before reset");
            }
            Action::History => self.history(),
            Action::Scratchpad | Action::ReadLesson => {
                let course = desk.course;
                let lesson = desk.lesson.clone();
                let lab = desk.lab.clone();
                if action == Action::ReadLesson {
                    self.open_lesson(course, lesson)
                } else {
                    self.open_scratchpad(course, &lesson, lab)
                }
            }
            Action::Complete => self.overlay = complete(desk),
            Action::Undo | Action::Redo => desk.editor.step_history(action == Action::Undo),
            Action::SelectAll => {
                desk.focus = Pane::Editor;
                desk.editor.select_all();
            }
            Action::Copy | Action::Cut => {
                let selected = desk.editor.selected_text().map(str::to_owned);
                let text = cell(desk)
                    .filter(|_| desk.focus == Pane::Output && action == Action::Copy)
                    .map(|(_, text)| text)
                    .or(selected);
                if action == Action::Cut {
                    desk.editor.cut();
                }
                match text {
                    Some(text) => self.copy(text),
                    None => {
                        self.notice =
                            Some(format!("Nothing is selected. {} quits.", Action::Quit.key()))
                    }
                }
            }
            Action::Paste => update::paste(self, &self.clipboard.clone()),
            Action::Comment => desk.editor.toggle_comment(),
            Action::Format => {
                self.notice = (!desk.editor.format(dialect))
                    .then(|| "This cannot be formatted without changing it.".into())
            }
            Action::EditElsewhere => {
                self.effects.push(Effect::EditElsewhere(desk.editor.text.clone()));
                self.save_drafts();
            }
            Action::Save => {
                self.save_drafts();
                self.notice = Some("Drafts are saved as you type.".into());
            }
            _ => {}
        }
    }

    pub(super) fn copy(&mut self, text: String) {
        self.clipboard.clone_from(&text);
        self.effects.push(Effect::Copy(text));
        self.notice = Some("Copied.".into());
    }

    fn start(&mut self, action: Action) {
        self.save_drafts();
        let Screen::Desk(desk) = &mut self.screen else { return };
        let faults = &self.courses[desk.course].faults;
        let (effect, doing) = match &desk.lab {
            // A lesson with a fault could give a wrong verdict.
            Some(_) if action == Action::Grade && !faults.is_empty() => {
                return desk.show(Output::Broken(faults.clone()));
            }
            Some(lab) if action == Action::Grade => {
                (Effect::Grade(lab.clone(), desk.editor.text.clone()), "Grading")
            }
            lab => {
                let sql = desk.editor.to_run(
                    desk.data.dataset.engine,
                    lab.as_ref().is_some_and(|lab| lab.rules.writes.is_empty()),
                );
                let request = lab.as_ref().map_or_else(
                    || RunRequest::new(&sql, Access::Anything),
                    |lab| RunRequest::for_lab(&sql, lab),
                );
                let data = desk
                    .counterexample
                    .as_ref()
                    .filter(|_| desk.on_counterexample)
                    .map(|it| it.database.clone());
                (
                    Effect::Run(
                        desk.data.clone(),
                        Box::new(RunRequest { data, plan: action == Action::Plan, ..request }),
                        None,
                    ),
                    "Running",
                )
            }
        };
        // The output is about to matter, and a zoomed editor would hide it.
        desk.is_zoomed &= desk.focus == Pane::Output;
        if layout::is_cramped(self.size) {
            desk.focus = Pane::Output;
        }
        self.effects.push(effect);
        self.busy = Some(doing);
    }

    /// The draft that is replaced goes to the history, so this can be undone even after a restart.
    fn replace_draft(&mut self, text: &str, reason: &'static str) {
        let Screen::Desk(desk) = &mut self.screen else { return };
        let (key, old) = (desk.key.clone(), desk.editor.text.clone());
        desk.editor.replace_all(text);
        desk.focus = Pane::Editor;
        if old != desk.editor.text {
            self.store.keep(Change::attempt(key, old, reason, None));
            self.notice = Some(format!("{} brings back what was here.", Action::Undo.key()));
        }
    }

    fn history(&mut self) {
        let Some(key) = self.desk().map(|desk| desk.key.clone()) else { return };
        let entry = |attempt: crate::progress::Attempt| {
            let words = attempt.sql.split_whitespace().take(40).collect::<Vec<_>>().join(" ");
            let when = attempt.at.with_timezone(&chrono::Local).format("%b %d %H:%M").to_string();
            item(format!("{:14} {words}", attempt.outcome), when, Choice::Restore(attempt.sql))
        };
        match self
            .store
            .read(move |progress| progress.history(&key))
            .filter(|attempts| !attempts.is_empty())
        {
            Some(attempts) => {
                self.show_menu("History: Enter restores", attempts.into_iter().map(entry).collect())
            }
            None => {
                self.notice =
                    Some("There is no history yet. Each graded answer is kept here.".into())
            }
        }
    }

    fn hint(&mut self) {
        let Some((key, hints)) =
            self.desk().and_then(|desk| Some((desk.key.clone(), desk.lab.as_ref()?.hints.len())))
        else {
            return;
        };
        let standing = self.standings.entry(key.clone()).or_default();
        if standing.hints_shown >= hints {
            self.notice = Some(format!(
                "There are no more hints. The solution is in the menu ({}).",
                Action::Palette.key()
            ));
        }
        standing.hints_shown = hints.min(standing.hints_shown + 1);
        let shown = standing.hints_shown;
        self.store.keep(Change::HintsShown { key, hints: shown as u32 });
        self.reveal_guidance();
    }

    fn solution(&mut self) {
        let Some(desk) = self.desk() else { return };
        let standing = self.standing(&desk.key);
        if desk.lab.as_ref().is_none_or(|lab| lab.solution.is_none()) {
            self.notice = Some("This copy of the lab has no solution in it.".into());
        } else if standing.pass.is_none() && !standing.solution_shown {
            let choices = vec![
                item("Keep trying", "", Choice::Nothing),
                item("Show the solution", "this is recorded", Choice::RevealSolution),
            ];
            self.show_menu("You have not passed this lab yet", choices);
        } else if let Some(desk) = self.desk_mut() {
            desk.shows_solution = true;
            desk.focus = Pane::Task;
            desk.is_zoomed = true;
            self.reveal_guidance();
        }
    }

    /// Scrolls the task to the newest hint, or to the solution.
    fn reveal_guidance(&mut self) {
        let is_squeezed =
            self.desk().is_some_and(|desk| layout::pane(self, desk, Pane::Task).height < 5);
        if let Some(desk) = self.desk_mut() {
            desk.is_zoomed &= desk.focus == Pane::Task;
            desk.focus = if is_squeezed { Pane::Task } else { desk.focus };
        }
        let Some(desk) = self.desk() else { return };
        let page =
            view::desk::page(self, desk, Pane::Task, layout::pane(self, desk, Pane::Task).width);
        let by = page.newest as isize - desk.scrolls[Pane::Task as usize].line as isize;
        self.move_in_pane(Pane::Task, (by, 0));
    }
}

/// A title for the cell under the cursor, and its whole text.
fn cell(desk: &Desk) -> Option<(String, String)> {
    let (table, (row, column)) = (desk.result()?, desk.cell);
    let value = table.rows.get(row)?.get(column)?;
    let length = value
        .as_text()
        .map(|text| format!(", text of {}", count(text.chars().count(), "character")));
    Some((
        format!("{}, row {}{}", table.columns[column], row + 1, length.unwrap_or_default()),
        value.to_string(),
    ))
}

/// Writes to a new file in the current folder, and says where.
fn export(desk: &Desk) -> std::io::Result<String> {
    let Some(table) = desk.result() else { return Ok(String::new()) };
    let stem = desk.lab.as_ref().map_or("scratchpad", |lab| &lab.id);
    let names = (1..)
        .map(|copy| if copy == 1 { format!("{stem}.csv") } else { format!("{stem}-{copy}.csv") });
    let name = names
        .take(10_000)
        .find(|name| std::fs::symlink_metadata(name).is_err())
        .unwrap_or_default();
    write_whole(name.as_ref(), table.to_csv(spreadsheet_safe).as_bytes())?;
    Ok(format!("Wrote {} to {name}.", count(table.rows.len(), "row")))
}
