//! From a class's download to a stream of results.

mod archive;
mod csv_rows;
mod dispatch;
mod handin;
mod homework;
mod layout;
mod markers;
mod matching;
mod names;
mod owners;
mod rows;

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

pub use archive::Archive;
pub use csv_rows::from_csv;
pub use dispatch::{Stopped, grade_all};
pub use handin::{HAND_IN_FILE, HandedIn, hand_in};
pub use matching::from_archive;
pub use names::{match_lab, parse_download_name};
pub use rows::from_json_lines;

use crate::lesson::Lab;
use crate::report::{Roster, Student};

/// One student's work on one lab, or the lack of it.
#[derive(Clone)]
pub struct Submission {
    pub student: Student,
    pub lab: Result<Arc<Lab>, String>,
    pub work: Work,
    pub late: bool,
    pub notes: Vec<String>,
    pub feedback_file: Option<String>,
}

#[derive(Clone)]
pub enum Work {
    Sql(String),
    Missing,
    TooLarge,
    /// Why there is no one answer to grade.
    Unusable(String),
}

impl Submission {
    fn new(student: Student, lab: Result<Arc<Lab>, String>, work: Work) -> Self {
        Self { student, lab, work, late: false, notes: Vec::new(), feedback_file: None }
    }
}

/// The labs that may be handed in.
#[derive(Clone)]
pub struct Assignment {
    /// In the order in which a homework numbers them.
    pub labs: Vec<Arc<Lab>>,
    /// Whether all of them are due. Otherwise those that anybody handed in are.
    pub is_named: bool,
}

impl Assignment {
    /// In the course's order. `is_handed_in` is asked about a lab by its position.
    fn due(&self, is_handed_in: impl Fn(usize) -> bool) -> Vec<Arc<Lab>> {
        let mut due = self.labs.clone();
        due.retain(|lab| self.is_named || is_handed_in(lab.position));
        due.sort_by_key(|lab| lab.position);
        due
    }

    fn only_lab(&self) -> Option<&Arc<Lab>> {
        self.labs.first().filter(|_| self.labs.len() == 1)
    }
}

/// The submissions, followed by `missing` for whatever a student seen or on the roster left out.
pub fn with_missing(
    submissions: impl Iterator<Item = io::Result<Submission>>,
    assignment: Assignment,
    roster: Option<Roster>,
) -> impl Iterator<Item = io::Result<Submission>> {
    let mut handed_in: BTreeMap<Student, Vec<usize>> = BTreeMap::new();
    let mut submissions = submissions.fuse();
    let mut missing = None;
    std::iter::from_fn(move || {
        let Some(next) = submissions.next() else {
            return missing
                .get_or_insert_with(|| {
                    absences(&mut handed_in, &assignment, roster.as_ref()).into_iter()
                })
                .next()
                .map(Ok);
        };
        if let Ok(next) = &next
            && (assignment.is_named || roster.is_some())
            && !next.student.name.is_empty()
        {
            handed_in
                .entry(next.student.clone())
                .or_default()
                .extend(next.lab.iter().map(|lab| lab.position));
        }
        Some(next)
    })
}

fn absences(
    handed_in: &mut BTreeMap<Student, Vec<usize>>,
    assignment: &Assignment,
    roster: Option<&Roster>,
) -> Vec<Submission> {
    let due = assignment.due(|lab| handed_in.values().any(|labs| labs.contains(&lab)));
    for student in roster.map(|roster| roster.absent(handed_in.keys())).unwrap_or_default() {
        handed_in.entry(student).or_default();
    }
    let mut missing = Vec::new();
    for (student, labs) in handed_in.iter() {
        let absent = due.iter().filter(|lab| !labs.contains(&lab.position));
        missing.extend(
            absent.map(|lab| Submission::new(student.clone(), Ok(lab.clone()), Work::Missing)),
        );
    }
    missing
}
