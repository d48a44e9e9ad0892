//! A class list: plain names, or a gradebook exported from Canvas or Moodle.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use unicode_normalization::UnicodeNormalization;

use super::student::{Student, squeezed};
use crate::lesson::records::{MOST_TITLE_ROWS, csv_reader, find_header, header_key, records};
use crate::lesson::{decoded, read_bytes};
use crate::limits::DATA_FILE_BYTES;

/// Moodle offers the colon.
const SEPARATORS: &[u8] = b",;\t|:";
/// Canvas's label for the row that says what each column is out of.
const POINTS_POSSIBLE: &str = "Points Possible";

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
const FIRST_NAMES: [&str; 3] = ["first_name", "firstname", "given_name"];
const LAST_NAMES: [&str; 4] = ["last_name", "lastname", "surname", "family_name"];
/// The ids in Canvas's and Moodle's file names. Moodle's is written `Participant 123`.
const ID_COLUMNS: [&str; 2] = ["id", "identifier"];

#[derive(Clone)]
pub struct Roster {
    pub(super) records: Vec<Vec<String>>,
    pub(super) separator: u8,
    pub(super) has_byte_order_mark: bool,
    pub(super) has_windows_line_ends: bool,
    /// The index of the header among `records`, unless this is a bare list of names.
    pub(super) header: Option<usize>,
    /// Each student, with the index of their record.
    pub(super) students: Vec<(usize, Student)>,
    pub(super) by_id: HashMap<String, Vec<usize>>,
    by_name: HashMap<String, Vec<usize>>,
    /// By the group's name, as Moodle writes it in a file's.
    pub(super) by_group: HashMap<String, Vec<usize>>,
}

pub(super) fn identifying_columns() -> Vec<&'static str> {
    [&NAME_COLUMNS[..], &FIRST_NAMES, &LAST_NAMES, &ID_COLUMNS].concat()
}

impl Roster {
    pub fn read(path: &Path) -> Result<Self> {
        let unreadable = || format!("cannot read {}", path.display());
        let bytes = read_bytes(path, DATA_FILE_BYTES).with_context(unreadable)?;
        let text = decoded(&bytes).with_context(unreadable)?;
        let known = identifying_columns();
        let names_columns = |&(separator, at): &(u8, usize)| {
            records(&text, separator)
                .nth(at)
                .is_some_and(|it| it.texts().any(|cell| known.contains(&header_key(cell).as_str())))
        };
        let separator =
            find_header(&text, &known, SEPARATORS).filter(names_columns).map_or(b',', |it| it.0);
        if let Some((line, problem)) =
            records(&text, separator).find_map(|it| it.well_quoted().err())
        {
            bail!("{}:{}: {problem}", path.display(), line + 1);
        }
        let records: Vec<Vec<String>> =
            csv_reader(&text, separator).deserialize().collect::<Result<_, _>>()?;
        let header = records.iter().take(MOST_TITLE_ROWS).position(|record| {
            record.iter().any(|cell| known.contains(&header_key(cell).as_str()))
        });
        let mut roster = Self {
            records,
            separator,
            has_byte_order_mark: encoding_rs::Encoding::for_bom(&bytes).is_some(),
            has_windows_line_ends: text
                .lines()
                .next()
                .is_some_and(|first| text[first.len()..].starts_with("\r\n")),
            header,
            students: vec![],
            by_id: HashMap::new(),
            by_name: HashMap::new(),
            by_group: HashMap::new(),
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

    pub(super) fn is_points_row(&self, row: usize) -> bool {
        self.records[row].iter().any(|cell| cell.trim().eq_ignore_ascii_case(POINTS_POSSIBLE))
    }

    pub(super) fn is_canvas_export(&self) -> bool {
        let has = |key: &str| self.column(key).is_some();
        has("id") && has("section") && (has("student") || has("lastname"))
    }

    pub(super) fn is_moodle_worksheet(&self) -> bool {
        self.column("identifier").is_some()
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
        let id = first_of(&ID_COLUMNS).and_then(|id| id.split_whitespace().next_back());
        // A spreadsheet may have saved 101 as 101.0.
        let id = id.map(|id| id.strip_suffix(".0").unwrap_or(id).to_owned());
        // Under anonymous marking, that is all that there is.
        names.extend(first_of(&ID_COLUMNS).filter(|_| names.is_empty()).map(str::to_owned));
        names.extend(id.clone());
        let is_test_student =
            self.is_canvas_export() && names.iter().any(|it| squeezed(it) == "studenttest");
        let Some(name) = names.first().cloned() else { return };
        let is_no_name = !name.contains(char::is_alphanumeric);
        if is_no_name || is_test_student || name == "Student, Test" || self.is_points_row(row) {
            return;
        }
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
        if let Some(group) = self.cell(row, "group").map(group_key) {
            self.by_group.entry(group).or_default().push(self.students.len());
        }
        self.students.push((row, Student { id, ..Student::named(name) }));
    }

    pub(super) fn spelled_as(&self, name: &str) -> &[usize] {
        self.by_name.get(&squeezed(name)).map_or(&[], Vec::as_slice)
    }
}

/// Moodle writes a space for an underscore, and drops what a file's name cannot hold.
pub(super) fn group_key(name: &str) -> String {
    let kept = name.replace('_', " ").replace(|c| "&<>\"`|':\\/".contains(c), "");
    kept.nfc().collect::<String>().trim().to_lowercase()
}
