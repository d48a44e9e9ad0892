//! Everything that the workbench knows, and what it can ask of the world outside.

use std::collections::HashMap;
use std::sync::Arc;

use ratatui::layout::Size;

use super::commands::Action;
use super::editor::Editor;
use super::store::Store;
use crate::grade::{Counterexample, Grade, RunOutput, RunRequest};
use crate::lesson::{Course, Dataset, Fault, Lab, Lesson, Spot};
use crate::progress::{Key, Standing};
use crate::value::Table;
use crate::worker::Stage;

pub struct App {
    /// The first is the one that the program was started with.
    pub courses: Vec<Course>,
    pub standings: HashMap<Key, Standing>,
    pub store: Store,
    pub screen: Screen,
    pub home: Home,
    pub overlay: Option<Overlay>,
    /// Desks that were left, so that coming back finds the cursor and undo as they were.
    pub parked: HashMap<Key, Desk>,
    pub size: Size,
    /// What is running.
    pub busy: Option<&'static str>,
    /// Shown until the next key.
    pub notice: Option<String>,
    /// Why work is not being saved.
    pub save_problem: Option<String>,
    /// Drafts that the progress file does not have yet.
    pub unsaved: HashMap<Key, String>,
    pub clipboard: String,
    pub effects: Vec<Effect>,
}

pub enum Screen {
    Home,
    Lesson(Reader),
    Desk(Box<Desk>),
}

#[derive(Default)]
pub struct Home {
    pub search: String,
    pub selected: usize,
    pub top: usize,
}

/// A line of the home screen, with the index of its course.
pub enum HomeRow<'a> {
    Continue(usize, &'a Arc<Lab>),
    Faults(usize),
    Lesson(usize, &'a Lesson),
    Lab(usize, &'a Arc<Lab>),
    Scratchpad(usize, &'a Lesson),
}

/// The first line and column in view.
#[derive(Clone, Copy, Default)]
pub struct Scroll {
    pub line: usize,
    pub column: usize,
}

pub struct Reader {
    pub course: usize,
    pub lesson: String,
    /// The lab that it was opened from.
    pub opened_from: Option<String>,
    pub data: Option<Arc<Data>>,
    pub scroll: Scroll,
    pub selected: usize,
    pub outputs: HashMap<usize, RunOutput>,
}

/// Tables to run SQL on, which a worker reads when they are first needed.
pub struct Data {
    pub dataset: Arc<Dataset>,
    pub tables: Vec<String>,
    pub at: Spot,
    pub stage: tokio::sync::OnceCell<Result<Stage, Vec<Fault>>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pane {
    Editor,
    Output,
    Task,
    Tables,
}

/// A lab, or with no lab a scratchpad.
pub struct Desk {
    pub course: usize,
    pub lesson: String,
    pub lab: Option<Arc<Lab>>,
    /// For a scratchpad, the lab that it was opened from.
    pub opened_from: Option<String>,
    pub key: Key,
    pub data: Arc<Data>,
    pub editor: Editor,
    pub focus: Pane,
    pub is_zoomed: bool,
    /// By `Pane`. The editor keeps its own.
    pub scrolls: [Scroll; 4],
    pub output: Output,
    /// The row and column under the cursor in a result.
    pub cell: (usize, usize),
    pub counterexample: Option<Counterexample>,
    pub on_counterexample: bool,
    pub shows_solution: bool,
}

pub enum Output {
    Nothing,
    /// With the result being shown. One past the last is a load's story.
    Ran(Box<RunOutput>, usize),
    /// With the answer that was graded.
    Graded(Box<Grade>, String),
    Broken(Vec<Fault>),
}

pub enum Overlay {
    Help(Scroll),
    Text { title: String, text: String, scroll: Scroll },
    Menu(Menu),
}

pub struct Menu {
    pub title: &'static str,
    /// `None` for completions, where typing goes on in the editor.
    pub search: Option<String>,
    pub items: Vec<MenuItem>,
    pub selected: usize,
}

pub struct MenuItem {
    pub label: String,
    pub detail: String,
    pub choice: Choice,
}

#[derive(Clone)]
pub enum Choice {
    Do(Action),
    Restore(String),
    Complete(String),
    RevealSolution,
    Nothing,
}

pub enum Event {
    Terminal(crossterm::event::Event),
    /// With the example that it was for, if it was for one.
    Ran(Result<RunOutput, Vec<Fault>>, Option<usize>),
    Graded(Arc<Lab>, String, Result<Grade, Vec<Fault>>),
    /// A desk's tables or suite have been got ready.
    Prepared,
    Saved {
        key: Key,
        sql: String,
        displaced_rival: bool,
    },
    SaveFailed(String),
    SaveDue,
    FilesChanged,
    EditedElsewhere(anyhow::Result<String>),
}

pub enum Effect {
    Prepare(Arc<Data>, Option<Arc<Lab>>),
    Run(Arc<Data>, Box<RunRequest>, Option<usize>),
    Grade(Arc<Lab>, String),
    Cancel,
    ScheduleSave,
    Copy(String),
    EditElsewhere(String),
    WatchCourses,
    Quit,
}

impl Data {
    pub fn new(dataset: &Arc<Dataset>, tables: &[String], at: Spot) -> Arc<Self> {
        Arc::new(Self {
            dataset: dataset.clone(),
            tables: tables.to_vec(),
            at,
            stage: tokio::sync::OnceCell::new(),
        })
    }

    pub fn of_lab(lab: &Lab) -> Arc<Self> {
        Self::new(&lab.dataset, &lab.tables, lab.at.child("tables"))
    }

    /// A migrated dataset may turn out to be on another engine than it names.
    pub fn engine(&self) -> crate::sql::Dialect {
        self.loaded().map_or(self.dataset.engine, |it| it.schema.dialect)
    }

    pub fn loaded(&self) -> Option<&crate::dataset::LoadedDataset> {
        Some(&self.stage.get()?.as_ref().ok()?.loaded)
    }
}

impl Output {
    pub fn tabs(&self) -> usize {
        match self {
            Self::Ran(run, _) if run.error.is_none() => {
                run.results.len() + usize::from(run.story.is_some())
            }
            _ => 0,
        }
    }
}

impl Desk {
    /// The rows on show in the output pane.
    pub fn result(&self) -> Option<&Table> {
        match &self.output {
            Output::Ran(run, tab) if run.error.is_none() && run.plan.is_none() => {
                run.results.get(*tab).filter(|it| crate::grade::plan_text(it).is_none())
            }
            _ => None,
        }
    }

    /// Whether the output is a verdict on exactly what is in the editor.
    pub fn has_fresh_verdict(&self) -> bool {
        matches!(&self.output, Output::Graded(_, sql) if *sql == self.editor.text)
    }

    pub fn show(&mut self, output: Output) {
        self.output = output;
        self.cell = (0, 0);
        self.scrolls[Pane::Output as usize] = Scroll::default();
    }
}

/// Whether every word of a search is somewhere in the text.
pub fn is_found(search: &str, text: &str) -> bool {
    let text = text.to_lowercase();
    search.to_lowercase().split_whitespace().all(|word| text.contains(word))
}

impl Menu {
    pub fn matches(&self) -> Vec<&MenuItem> {
        self.items
            .iter()
            .filter(|item| is_found(self.search.as_deref().unwrap_or_default(), &item.label))
            .collect()
    }
}

impl App {
    pub fn desk(&self) -> Option<&Desk> {
        if let Screen::Desk(desk) = &self.screen { Some(desk) } else { None }
    }

    pub fn desk_mut(&mut self) -> Option<&mut Desk> {
        if let Screen::Desk(desk) = &mut self.screen { Some(desk) } else { None }
    }

    pub fn standing(&self, key: &Key) -> Standing {
        self.standings.get(key).cloned().unwrap_or_default()
    }

    pub fn has_passed(&self, lab: &Lab) -> bool {
        self.standings.get(&Key::of(lab)).is_some_and(|standing| standing.pass.is_some())
    }

    pub fn lesson(&self, course: usize, id: &str) -> Option<&Lesson> {
        self.courses.get(course)?.lessons.iter().find(|lesson| lesson.id == id)
    }

    /// The lab that was opened last or, if that has been passed, the next that has not.
    fn lab_to_continue(&self) -> Option<(usize, &Arc<Lab>)> {
        let labs: Vec<_> = self
            .courses
            .iter()
            .enumerate()
            .flat_map(|(index, course)| course.labs().map(move |lab| (index, lab)))
            .collect();
        let opened = |at: usize| Some((at, self.standings.get(&Key::of(labs[at].1))?.opened_at?));
        let last = (0..labs.len())
            .filter_map(opened)
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .map_or(0, |(at, _)| at);
        labs[last..].iter().chain(&labs).find(|(_, lab)| !self.has_passed(lab)).copied()
    }

    pub fn home_rows(&self) -> Vec<HomeRow<'_>> {
        let search = &self.home.search;
        let mut rows = Vec::from_iter(
            self.lab_to_continue()
                .filter(|_| search.is_empty())
                .map(|(course, lab)| HomeRow::Continue(course, lab)),
        );
        for (index, course) in self.courses.iter().enumerate() {
            rows.extend((!course.faults.is_empty()).then_some(HomeRow::Faults(index)));
            for lesson in &course.lessons {
                let is_wanted = is_found(search, &format!("{} {}", lesson.id, lesson.title));
                rows.extend(is_wanted.then_some(HomeRow::Lesson(index, lesson)));
                let labs = lesson.labs.iter().filter(|lab| {
                    is_wanted || is_found(search, &format!("{} {} {}", lab.id, lab.title, lab.task))
                });
                rows.extend(labs.map(|lab| HomeRow::Lab(index, lab)));
                let has_scratchpad =
                    lesson.dataset.is_some() && (is_wanted || is_found(search, "scratchpad"));
                rows.extend(has_scratchpad.then_some(HomeRow::Scratchpad(index, lesson)));
            }
        }
        // A lab that is named comes before those that merely mention the words.
        let is_named = |row: &HomeRow| !matches!(row, HomeRow::Lab(_, lab) if !is_found(search, &format!("{} {}", lab.id, lab.title)));
        rows.sort_by_key(|row| !is_named(row));
        rows
    }

    pub fn selected_course(&self) -> Option<usize> {
        use HomeRow::*;
        self.home_rows().get(self.home.selected).map(
            |(Continue(course, _)
             | Faults(course)
             | Lesson(course, _)
             | Lab(course, _)
             | Scratchpad(course, _))| *course,
        )
    }
}
