//! Going from screen to screen, and keeping each in step with the files and the progress.

use std::collections::HashMap;
use std::sync::Arc;

use ratatui::layout::Size;

use super::editor::Editor;
use super::state::{App, Data, Desk, Effect, Home, HomeRow, Output, Overlay, Pane, Reader, Screen};
use super::store::Store;
use crate::lesson::{Course, Lab};
use crate::progress::{Change, Key, Progress};

impl App {
    pub fn new(course: Course, store: Store, size: Size) -> Self {
        let mut courses = vec![course];
        match courses[0].path.as_ref().map(|path| path.canonicalize()) {
            Some(Ok(path)) if !courses[0].lessons.is_empty() => {
                store.keep(Change::CourseRemembered { path: path.to_string_lossy().into() })
            }
            Some(_) => {}
            None => courses.extend(
                store.read(Progress::courses).iter().flatten().map(|path| Course::open(path)),
            ),
        }
        Self {
            standings: store.read(Progress::standings).unwrap_or_default(),
            screen: Screen::Home,
            home: Home::default(),
            overlay: None,
            parked: HashMap::new(),
            busy: None,
            notice: None,
            save_problem: None,
            unsaved: HashMap::new(),
            clipboard: String::new(),
            effects: vec![Effect::WatchCourses],
            courses,
            store,
            size,
        }
    }

    pub fn open_named(&mut self, id: &str) -> Result<(), String> {
        let found = self
            .courses
            .iter()
            .enumerate()
            .find_map(|(index, course)| Some((index, course.lab(id).ok()?.clone())));
        match (found, self.courses[0].lesson(id).map(|lesson| lesson.id.clone())) {
            (Some((course, lab)), _) => self.open_lab(course, lab),
            (None, Ok(lesson)) => self.open_lesson(0, lesson),
            // The lab may be what is broken, and the home screen shows why.
            _ if !self.courses[0].faults.is_empty() => {}
            _ => return self.courses[0].lab(id).map(drop),
        }
        Ok(())
    }

    pub(super) fn save_drafts(&self) {
        self.unsaved.iter().for_each(|(key, sql)| self.store.save_draft(key.clone(), sql.clone()));
    }

    pub(super) fn leave_for(&mut self, screen: Screen) {
        self.save_drafts();
        self.busy = None;
        self.effects.push(Effect::Cancel);
        if let Screen::Desk(mut desk) = std::mem::replace(&mut self.screen, screen) {
            desk.show(Output::Nothing);
            self.parked.insert(desk.key.clone(), *desk);
        }
        // Another window may have saved since.
        if let Some(standings) = self.store.read(Progress::standings) {
            self.standings = standings;
        }
    }

    pub(super) fn go_home(&mut self) {
        let from = self.desk().and_then(|desk| desk.lab.clone());
        self.leave_for(Screen::Home);
        if let Some(from) = from {
            self.home.search.clear();
            let row = self.home_rows().iter().position(
                |row| matches!(row, HomeRow::Lab(_, lab) if Key::of(lab) == Key::of(&from)),
            );
            self.home.selected = row.unwrap_or(0);
        }
    }

    pub(super) fn open_selected(&mut self) {
        match self.home_rows().get(self.home.selected) {
            Some(&(HomeRow::Continue(course, lab) | HomeRow::Lab(course, lab))) => {
                self.open_lab(course, lab.clone())
            }
            Some(&HomeRow::Lesson(course, lesson)) => self.open_lesson(course, lesson.id.clone()),
            Some(&HomeRow::Scratchpad(course, lesson)) => {
                self.open_scratchpad(course, &lesson.id.clone(), None)
            }
            Some(&HomeRow::Faults(course)) => {
                let course = &self.courses[course];
                let text = course
                    .faults
                    .iter()
                    .map(|fault| course.sources.brief(fault))
                    .collect::<Vec<_>>()
                    .join("\n\n");
                self.overlay = Some(Overlay::Text {
                    title: "Faults".into(),
                    text,
                    scroll: Default::default(),
                });
            }
            None => {}
        }
    }

    pub(super) fn open_lesson(&mut self, course: usize, lesson: String) {
        let opened_from = self.desk().and_then(|desk| Some(desk.lab.as_ref()?.id.clone()));
        let found = self.lesson(course, &lesson);
        let selected = found
            .and_then(|it| it.examples.iter().position(|example| example.sql.is_some()))
            .unwrap_or(0);
        let data = found.and_then(|it| Some(Data::new(it.dataset.as_ref()?, &[], it.at.clone())));
        self.leave_for(Screen::Lesson(Reader {
            course,
            lesson,
            opened_from,
            data: data.clone(),
            scroll: Default::default(),
            selected,
            outputs: HashMap::new(),
        }));
        self.effects.extend(data.map(|data| Effect::Prepare(data, None)));
    }

    pub(super) fn open_lab(&mut self, course: usize, lab: Arc<Lab>) {
        let key = Key::of(&lab);
        let now = chrono::Utc::now().timestamp_micros() as f64 / 1e6;
        self.open_desk(course, lab.lesson.clone(), key.clone(), Data::of_lab(&lab), Some(lab));
        self.standings.entry(key.clone()).or_default().opened_at = Some(now);
        self.store.keep(Change::Opened { key, at: now });
    }

    /// There is one scratchpad for each dataset: the lesson's, or a lab's own.
    pub(super) fn open_scratchpad(&mut self, course: usize, lesson: &str, from: Option<Arc<Lab>>) {
        let Some(lesson) = self.lesson(course, lesson) else { return };
        let Some(dataset) = from.as_ref().map(|lab| &lab.dataset).or(lesson.dataset.as_ref())
        else {
            return;
        };
        let shares = |other: &Arc<_>| Arc::ptr_eq(other, dataset);
        let owner = self.courses[course]
            .lessons
            .iter()
            .find(|it| it.dataset.as_ref().is_some_and(shares))
            .map(|it| &it.id);
        let owner = owner.or(from.as_ref().map(|lab| &lab.id)).unwrap_or(&lesson.id);
        let key = Key {
            course: lesson.labs.first().map_or(lesson.at.file.clone(), |lab| lab.course.clone()),
            lab: format!("scratchpad:{owner}"),
        };
        self.open_desk(
            course,
            lesson.id.clone(),
            key,
            Data::new(dataset, &[], lesson.at.clone()),
            None,
        );
        if let Some(desk) = self.desk_mut() {
            desk.opened_from = from.as_ref().map(|lab| lab.id.clone());
        }
    }

    fn open_desk(
        &mut self,
        course: usize,
        lesson: String,
        key: Key,
        data: Arc<Data>,
        lab: Option<Arc<Lab>>,
    ) {
        self.leave_for(Screen::Home);
        let standing = self.standing(&key);
        if let Some(draft) = &standing.draft {
            self.store.note_draft(key.clone(), draft.clone());
        }
        let saved = self.unsaved.get(&key).cloned().or(standing.draft).or(standing.last_attempt);
        let text =
            saved.as_deref().or(lab.as_ref().map(|lab| lab.starter_text())).unwrap_or_default();
        let parked = self.parked.remove(&key);
        let counterexample = parked
            .as_ref()
            .filter(|it| Arc::ptr_eq(&it.data.dataset, &data.dataset))
            .and_then(|it| it.counterexample.clone());
        let mut editor = parked.map_or_else(|| Editor::new(text), |desk| desk.editor);
        editor.replace_all(text);
        self.effects.push(Effect::Prepare(data.clone(), lab.clone()));
        self.screen = Screen::Desk(Box::new(Desk {
            opened_from: None,
            focus: Pane::Editor,
            is_zoomed: false,
            scrolls: Default::default(),
            output: Output::Nothing,
            cell: (0, 0),
            on_counterexample: false,
            shows_solution: false,
            course,
            lesson,
            lab,
            key,
            data,
            editor,
            counterexample,
        }));
    }

    pub(super) fn next_lab(&mut self) {
        let (course, next) = match &self.screen {
            Screen::Lesson(reader) => {
                let labs = self
                    .lesson(reader.course, &reader.lesson)
                    .map_or(&[][..], |lesson| &lesson.labs);
                (reader.course, labs.iter().find(|lab| !self.has_passed(lab)).or(labs.first()))
            }
            Screen::Desk(desk) => (
                desk.course,
                self.courses[desk.course].labs().skip_while(|lab| lab.id != desk.key.lab).nth(1),
            ),
            Screen::Home => return,
        };
        match next.cloned() {
            Some(lab) => self.open_lab(course, lab),
            None => self.notice = Some("That was the last lab of this course.".into()),
        }
    }

    /// Reads the courses again. A lab that no longer loads stays on screen, under its faults.
    pub(super) fn reload(&mut self) {
        let mut has_changed = false;
        for course in &mut self.courses {
            let fresh =
                course.path.as_deref().map(Course::open).filter(|fresh| {
                    fresh.sources != course.sources || fresh.faults != course.faults
                });
            has_changed |= fresh.map(|fresh| *course = fresh).is_some();
        }
        if !has_changed {
            return;
        }
        self.effects.push(Effect::WatchCourses);
        self.notice = Some("The lesson's files changed, and were read again.".into());
        match &mut self.screen {
            Screen::Desk(desk) => {
                let course = &self.courses[desk.course];
                let is_faulty = !self.courses[desk.course].faults.is_empty();
                let owner = desk
                    .lab
                    .as_ref()
                    .map(|lab| &lab.id)
                    .or(desk.opened_from.as_ref())
                    .and_then(|id| course.lab(id).ok());
                let lesson = course.lesson(&desk.lesson).ok();
                let data = match (
                    &desk.lab,
                    owner.map(|lab| &lab.dataset).or(lesson.and_then(|it| it.dataset.as_ref())),
                ) {
                    (Some(_), _) => owner.map(|lab| Data::of_lab(lab)),
                    (None, dataset) => {
                        dataset.map(|dataset| Data::new(dataset, &[], desk.data.at.clone()))
                    }
                };
                if let Some(data) = data {
                    desk.lab = desk.lab.take().and(owner.cloned());
                    desk.data = data.clone();
                    desk.counterexample = None;
                    desk.on_counterexample = false;
                    self.busy = None;
                    self.effects.extend([Effect::Cancel, Effect::Prepare(data, desk.lab.clone())]);
                }
                desk.show(if is_faulty {
                    Output::Broken(course.faults.clone())
                } else {
                    Output::Nothing
                });
            }
            Screen::Lesson(reader) => {
                let lesson = self.courses[reader.course].lesson(&reader.lesson).ok();
                reader.data =
                    lesson.and_then(|it| Some(Data::new(it.dataset.as_ref()?, &[], it.at.clone())));
                reader.outputs.clear();
            }
            Screen::Home => {
                self.home.selected =
                    self.home.selected.min(self.home_rows().len().saturating_sub(1))
            }
        }
    }
}
