//! A class list: plain names, or a gradebook exported from Canvas or Moodle.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use unicode_normalization::UnicodeNormalization;

use crate::lesson::read_text;
use crate::lesson::sheet::{csv_reader, find_header, header_key};
use crate::limits::DATA_FILE_BYTES;

/// The columns that can name a student, the ones to show first.
const NAME_COLUMNS: [&str; 12] = [
    "student",
    "full_name",
    "name",
    "student_name",
    "username",
    "login",
    "sis_login_id",
    "email_address",
    "email",
    "sis_user_id",
    "id_number",
    "student_id",
];
const FIRST_NAMES: [&str; 2] = ["first_name", "given_name"];
const LAST_NAMES: [&str; 3] = ["last_name", "surname", "family_name"];
/// The ids in Canvas's and Moodle's file names. Moodle's is written `Participant 123`.
const ID_COLUMNS: [&str; 2] = ["id", "identifier"];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Student {
    pub name: String,
    pub id: Option<String>,
}

impl Student {
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), id: None }
    }
}

#[derive(Clone)]
pub struct Roster {
    pub(super) records: Vec<Vec<String>>,
    pub(super) separator: u8,
    /// The index of the header among `records`, unless this is a bare list of names.
    pub(super) header: Option<usize>,
    /// Each student, with the index of their record.
    pub(super) students: Vec<(usize, Student)>,
    by_id: HashMap<String, Vec<usize>>,
    by_name: HashMap<String, Vec<usize>>,
}

/// A name as Canvas puts it in a file name: `O'Neil, Ana` is `oneilana`.
pub(super) fn squeezed(name: &str) -> String {
    name.nfc().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

pub(super) fn identifying_columns() -> Vec<&'static str> {
    [&NAME_COLUMNS[..], &FIRST_NAMES, &LAST_NAMES, &ID_COLUMNS].concat()
}

impl Roster {
    pub fn read(path: &Path) -> Result<Self> {
        let text = read_text(path, DATA_FILE_BYTES)
            .with_context(|| format!("cannot read {}", path.display()))?;
        let known = identifying_columns();
        let separator = find_header(&text, &known).map_or(b',', |(separator, _)| separator);
        let records: Vec<Vec<String>> =
            csv_reader(&text, separator).deserialize().collect::<Result<_, _>>()?;
        let header = records.iter().take(30).position(|record| {
            record.iter().any(|cell| known.contains(&header_key(cell).as_str()))
        });
        let mut roster = Self {
            records,
            separator,
            header,
            students: vec![],
            by_id: HashMap::new(),
            by_name: HashMap::new(),
        };
        (header.map_or(0, |at| at + 1)..roster.records.len()).for_each(|row| roster.enrol(row));
        ensure!(!roster.students.is_empty(), "{} lists no students.", path.display());
        Ok(roster)
    }

    pub(super) fn column(&self, key: &str) -> Option<usize> {
        self.records[self.header?].iter().position(|name| header_key(name) == key)
    }

    pub(super) fn cell(&self, row: usize, key: &str) -> Option<&str> {
        Some(self.records[row].get(self.column(key)?)?.trim()).filter(|cell| !cell.is_empty())
    }

    fn enrol(&mut self, row: usize) {
        let first_of = |keys: &[&str]| keys.iter().find_map(|key| self.cell(row, key));
        let mut names: Vec<String> = match first_of(&FIRST_NAMES).zip(first_of(&LAST_NAMES)) {
            Some((first, last)) => vec![format!("{first} {last}"), format!("{last} {first}")],
            None if self.header.is_none() => vec![
                self.records[row].join(",").trim_matches([',', ' ']).to_owned(),
                self.records[row][0].clone(),
            ],
            None => vec![],
        };
        names.extend(NAME_COLUMNS.iter().filter_map(|key| self.cell(row, key)).map(str::to_owned));
        let id = first_of(&ID_COLUMNS).and_then(|id| id.rsplit(' ').next()).map(str::to_owned);
        names.extend(id.clone());
        // Canvas adds these two rows of its own.
        let Some(name) = names
            .first()
            .filter(|name| !["", "Points Possible", "Student, Test"].contains(&name.as_str()))
            .cloned()
        else {
            return;
        };
        // A namesake needs something to be told apart by.
        let is_namesake = self.spelled_as(&name).iter().any(|&at| self.students[at].1.name == name);
        let id = id.or_else(|| is_namesake.then(|| format!("row {}", row + 1)));
        let turned = names
            .iter()
            .filter_map(|name| name.split_once(','))
            .map(|(last, first)| format!("{first}{last}"));
        let mailboxes = names
            .iter()
            .filter_map(|name| name.split_once('@'))
            .map(|(mailbox, _)| mailbox.to_owned());
        let spellings: HashSet<_> =
            turned.chain(mailboxes).chain(names.clone()).map(|name| squeezed(&name)).collect();
        spellings.into_iter().for_each(|spelling| {
            self.by_name.entry(spelling).or_default().push(self.students.len())
        });
        if let Some(id) = &id {
            self.by_id.entry(id.clone()).or_default().push(self.students.len());
        }
        self.students.push((row, Student { name, id }));
    }

    fn spelled_as(&self, name: &str) -> &[usize] {
        self.by_name.get(&squeezed(name)).map_or(&[], Vec::as_slice)
    }

    /// The index of each student on the roster who can be this one.
    pub(super) fn candidates(&self, student: &Student) -> Vec<usize> {
        let id = student.id.as_deref().unwrap_or_default();
        // A download's namesakes have their id put after their name.
        let name = student.name.strip_suffix(&format!(" ({id})")).unwrap_or(&student.name);
        let mut named = self.spelled_as(name).to_vec();
        let is_canvas_export =
            ["student", "id", "section"].iter().all(|it| self.column(it).is_some());
        let mut numbered = self.by_id.get(id).cloned().unwrap_or_default();
        if is_canvas_export && student.id.is_some() {
            // The id is Canvas's own, or else one of the other ids on the student's line.
            return if numbered.is_empty() { self.spelled_as(id).to_vec() } else { numbered };
        }
        // Elsewhere the download's ids may not be the roster's, and can point at somebody else.
        numbered.retain(|at| named.is_empty() || named.contains(at));
        if !numbered.is_empty() {
            return numbered;
        }
        let is_exact = |&at: &usize| self.students[at].1.name.nfc().eq(name.nfc());
        if named.iter().any(is_exact) {
            named.retain(is_exact);
        }
        named
    }

    /// Those who cannot be any of the students present.
    pub fn absent<'a>(&self, present: impl Iterator<Item = &'a Student>) -> Vec<Student> {
        let present: HashSet<_> = present.flat_map(|student| self.candidates(student)).collect();
        let absent = self.students.iter().enumerate().filter(|(index, _)| !present.contains(index));
        absent.map(|(_, (_, student))| student.clone()).collect()
    }

    /// A warning if the student is not on the roster, or could be more than one of those who are.
    pub fn doubt(&self, student: &Student) -> Option<String> {
        let problem = match self.candidates(student).len() {
            0 => "is not on the roster",
            1 => return None,
            _ => "could be more than one student on the roster",
        };
        Some(format!("{} {problem}.", student.name))
    }
}
