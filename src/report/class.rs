//! A class's results in brief, the same whatever order they came in.

use std::collections::{BTreeMap, BTreeSet};

use super::record::Rank;
use super::student::squeezed;
use super::{Record, Roster, Student, in_points, points, points_or_ungraded};
use crate::grade::{Code, Verdict};
use crate::value::grid;
use crate::value::text::{count, printable, shorten};

/// A lab's position and id.
pub(super) type LabKey = (usize, String);

#[derive(Clone, Copy)]
pub(super) struct Mark {
    pub verdict: Verdict,
    score: Option<f64>,
    rank: Rank,
    pub late: bool,
    /// Its index in `Class::groups`, if it is wrong.
    pub group: Option<usize>,
    /// More than one result came in for this student and lab.
    repeated: bool,
}

impl Mark {
    /// None if it is ungraded.
    pub fn earned(self, worth: f64) -> Option<f64> {
        self.score.filter(|_| self.verdict != Verdict::Ungraded).map(|score| worth * score)
    }
}

/// As [`Mark::earned`]. Work that is not there earns nothing.
pub(super) fn earned(mark: Option<Mark>, worth: f64) -> Option<f64> {
    mark.map_or(Some(0.0), |mark| mark.earned(worth))
}

/// Wrong answers to one lab that behave alike.
pub(super) struct Group {
    pub label: String,
    /// The result that sorts first.
    pub sample: Option<Box<Record>>,
    sample_key: (String, String),
}

#[derive(Default)]
pub struct Class {
    /// Each lab's index in a student's marks, and its points.
    pub(super) labs: BTreeMap<LabKey, (usize, f64)>,
    pub(super) students: BTreeMap<Student, Vec<Option<Mark>>>,
    pub(super) groups: Vec<Group>,
    group_indexes: BTreeMap<(usize, Option<String>, Option<Code>), usize>,
    /// Input that named no student, or no lab that exists.
    pub(super) strays: BTreeSet<String>,
    keeps_samples: bool,
    roster: Option<Roster>,
}

impl Class {
    pub(super) fn new(keeps_samples: bool, roster: Option<Roster>) -> Self {
        Self { keeps_samples, roster, ..Self::default() }
    }

    /// What to call a student where a person reads it.
    pub(super) fn name_of(&self, student: &Student) -> String {
        let name =
            self.roster.as_ref().map_or_else(|| student.name.clone(), |it| it.name_of(student));
        printable(&name).into_owned()
    }

    pub(super) fn add(&mut self, record: &Record) {
        let Some(worth) = record.points.filter(|_| !record.student.is_empty()) else {
            self.strays.extend(record.findings.iter().map(|finding| {
                format!("{} {}", record.student, finding.message).trim().to_owned()
            }));
            return;
        };
        if record.verdict == Verdict::Missing {
            self.strays.extend(record.notes.iter().map(|it| format!("{}: {it}", record.student)));
        }
        let next = self.labs.len();
        let (lab, _) =
            *self.labs.entry((record.position, record.lab.clone())).or_insert((next, worth));
        let group = record.findings.first().map(|_| self.group(lab, record));
        let marks = self.students.entry(record.who()).or_default();
        marks.resize(marks.len().max(lab + 1), None);
        let mark = Mark {
            verdict: record.verdict,
            score: record.score,
            rank: record.rank(),
            late: record.late,
            group,
            repeated: false,
        };
        marks[lab] = Some(match marks[lab] {
            None => mark,
            Some(known) if known.verdict == Verdict::Missing => mark,
            Some(known) if mark.verdict == Verdict::Missing => known,
            Some(known) => {
                Mark { repeated: true, ..if mark.rank > known.rank { mark } else { known } }
            }
        });
    }

    fn group(&mut self, lab: usize, record: &Record) -> usize {
        let code = record
            .findings
            .first()
            .map(|finding| finding.code)
            .filter(|_| record.mistake.is_none());
        let sample_key = (record.student.clone(), record.answer.clone().unwrap_or_default());
        let index = *self
            .group_indexes
            .entry((lab, record.behaviour.clone(), code))
            .or_insert(self.groups.len());
        if self.groups.get(index).is_none_or(|group| sample_key < group.sample_key) {
            let label = record
                .mistake
                .clone()
                .unwrap_or_else(|| code.map_or("went wrong", deed).to_owned());
            let group = Group {
                label,
                sample: self.keeps_samples.then(|| Box::new(record.clone())),
                sample_key,
            };
            self.groups.splice(index..(index + 1).min(self.groups.len()), [group]);
        }
        index
    }

    /// A student's marks in the order of the labs, each with its lab and that lab's points.
    pub(super) fn marks<'a>(
        &'a self,
        marks: &'a [Option<Mark>],
    ) -> impl Iterator<Item = (&'a LabKey, f64, Option<Mark>)> {
        self.labs
            .iter()
            .map(|(lab, &(index, worth))| (lab, worth, marks.get(index).copied().flatten()))
    }

    /// None if any of it is ungraded.
    pub(super) fn earned(&self, marks: &[Option<Mark>]) -> Option<f64> {
        self.marks(marks).map(|(_, worth, mark)| earned(mark, worth)).sum()
    }

    pub(super) fn possible(&self) -> f64 {
        self.labs.values().map(|(_, worth)| worth).sum()
    }

    /// Each student's mark on a lab, by its index.
    pub(super) fn column(&self, lab: usize) -> impl Iterator<Item = (&Student, Mark)> {
        self.students
            .iter()
            .filter_map(move |(student, marks)| Some((student, (*marks.get(lab)?)?)))
    }

    /// A lab's groups of wrong answers, largest first, each with its students.
    pub(super) fn wrong_answers(&self, lab: usize) -> Vec<(usize, Vec<&Student>)> {
        let mut groups: BTreeMap<usize, Vec<_>> = BTreeMap::new();
        for (student, group) in
            self.column(lab).filter_map(|(student, mark)| Some((student, mark.group?)))
        {
            groups.entry(group).or_default().push(student);
        }
        let mut groups: Vec<_> = groups.into_iter().collect();
        groups.sort_by_key(|(_, students)| (std::cmp::Reverse(students.len()), students[0]));
        groups
    }

    /// Signs that one student has been taken for two, or two for one.
    pub(super) fn doubts(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        let mut spellings = BTreeMap::new();
        for (student, marks) in &self.students {
            if let Some(other) = spellings.insert((squeezed(&student.name), &student.id), student) {
                warnings
                    .push(format!("{} and {} count as two students.", other.name, student.name));
            }
            let repeated =
                self.marks(marks).filter(|(.., mark)| mark.is_some_and(|mark| mark.repeated));
            warnings.extend(repeated.map(|((_, lab), ..)| {
                format!("{} has more than one answer to {lab}. The best one counts.", student.name)
            }));
        }
        warnings
    }

    pub fn summary(&self) -> String {
        let mut verdicts =
            vec![Verdict::Pass, Verdict::Fail, Verdict::Error, Verdict::Limit, Verdict::Missing];
        if self.students.values().any(|marks| self.earned(marks).is_none()) {
            verdicts.push(Verdict::Ungraded);
        }
        let header: Vec<_> = ["lab"]
            .into_iter()
            .chain(verdicts.iter().map(|it| it.word()))
            .chain(["commonest fault"])
            .map(str::to_owned)
            .collect();
        let row = |((_, id), &(lab, _)): (&LabKey, &(usize, f64))| {
            let tally = |verdict| {
                (
                    self.column(lab)
                        .filter(|(_, mark)| mark.verdict == verdict)
                        .count()
                        .to_string(),
                    true,
                )
            };
            let commonest = self.wrong_answers(lab).first().map(|(group, students)| {
                format!("{} {}", students.len(), self.groups[*group].label)
            });
            let text = |text: &str| (shorten(&printable(text), 48), false);
            [text(id)]
                .into_iter()
                .chain(verdicts.iter().copied().map(tally))
                .chain([text(&commonest.unwrap_or_default())])
                .collect()
        };
        let labs = grid::lines(&header, &self.labs.iter().map(row).collect::<Vec<_>>()).join("\n");
        let total = |(student, marks): (&Student, &Vec<_>)| {
            vec![
                (shorten(&self.name_of(student), 48), false),
                (points_or_ungraded(self.earned(marks)), true),
            ]
        };
        let students = grid::lines(
            &["student".into(), "points".into()],
            &self.students.iter().map(total).collect::<Vec<_>>(),
        )
        .join("\n");
        format!("{students}\n\n{labs}\n\n{}\n", self.headline())
    }

    pub fn headline(&self) -> String {
        let total: Option<f64> = self.students.values().map(|marks| self.earned(marks)).sum();
        let outcome = match total.map(|total| total / self.students.len().max(1) as f64) {
            Some(mean) => format!("mean {} of {}", points(mean), in_points(self.possible())),
            None => "some of it ungraded".into(),
        };
        format!(
            "{}, {}, {outcome}.",
            count(self.students.len(), "student"),
            count(self.labs.len(), "lab")
        )
    }
}

/// Completes "3 students ...".
pub(super) fn deed(code: Code) -> &'static str {
    match code {
        Code::InternalError => "could not be graded",
        Code::Empty => "handed in no SQL",
        Code::NotReadOnly => "used a statement that is not allowed",
        Code::Limit => "went over a limit",
        Code::BadSubmission => "handed in files that could not be graded",
        Code::Columns => "returned the wrong columns",
        Code::DuplicateKey => "duplicated a key",
        Code::SqlError => "wrote SQL that fails",
        Code::NullKey => "kept a NULL key",
        Code::SideEffect => "changed another table",
        Code::SurrogateChanged => "renumbered surrogate keys",
        Code::StaleUpdate => "let a stale version win",
        Code::MixedRow => "mixed versions of a row",
        Code::OrderDependent => "had no tie-breaker",
        Code::DroppedKey => "dropped a key",
        Code::NotAtomic => "could leave the load half done",
        Code::NotIdempotent => "were not safe to retry",
        Code::Assertion => "broke one of the lab's rules",
        Code::Technique => "did not use the technique asked for",
        Code::KnownMistake => "made a known mistake",
        Code::Order => "had the wrong order",
        Code::WrongValues => "had wrong values",
        Code::MissingRows => "left rows out",
        Code::ExtraRows => "had extra rows",
    }
}
