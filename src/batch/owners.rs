//! Deciding whose each file of a download is. What is unclear is reported, not guessed.

use std::collections::{BTreeMap, HashSet};

use super::archive::{Archive, Entry};
use super::layout::{Wrapper, has_sections, owner_within, wrapper};
use super::names::{
    DownloadName, has_extension, is_sql_file, lab_within, match_lab, parse_download_name,
    read_download_name, stem, without_resubmission,
};
use super::{Assignment, homework};
use crate::report::{Roster, Student};

#[derive(Clone)]
pub struct File {
    pub entry: Entry,
    /// Its path as the student named it.
    pub own: Vec<String>,
    pub late: bool,
    pub upload: Option<u64>,
    /// Canvas has put `-1` or the like on it.
    pub is_resubmission: bool,
}

impl File {
    fn new(entry: &Entry, own: &[String]) -> Self {
        Self {
            entry: entry.clone(),
            own: own.to_vec(),
            late: false,
            upload: None,
            is_resubmission: false,
        }
    }

    pub fn name(&self) -> &str {
        self.own.last().map_or("", String::as_str)
    }

    pub fn shown(&self) -> String {
        self.entry.parts.join("/")
    }
}

#[derive(Default)]
pub struct Handed {
    pub files: Vec<File>,
    /// What to call their feedback, for each upload that it could be tied to. The last is best.
    pub feedback_files: BTreeMap<(bool, Option<u64>), String>,
}

pub fn as_one_student(archive: &Archive) -> BTreeMap<Student, Handed> {
    let files = archive.entries.iter().filter(|entry| !entry.is_folder);
    let files = files.map(|entry| File::new(entry, &entry.parts)).collect();
    [(Student::named(&archive.name), Handed { files, ..Handed::default() })].into()
}

pub fn by_student(
    archive: &mut Archive,
    assignment: &Assignment,
    roster: Option<&Roster>,
    warnings: &mut Vec<String>,
) -> BTreeMap<Student, Handed> {
    let entries = archive.entries.clone();
    let Wrapper { parts: around, doubt } = wrapper(&entries, archive, &assignment.labs);
    let is_sectioned = has_sections(&entries, &around, &assignment.labs, roster);
    warnings.extend(doubt.filter(|_| !is_sectioned));
    let depth = around.len() + usize::from(is_sectioned);
    let nameless = |entry: &Entry| {
        format!("{} has no student's name on it, and was not graded.", entry.parts.join("/"))
    };
    let (inside, outside): (Vec<_>, Vec<_>) =
        entries.iter().partition(|it| it.parts.starts_with(&around) && it.parts.len() > depth);
    warnings.extend(outside.into_iter().filter(|it| !it.is_folder).map(nameless));
    // One student's own work, such as a hand-in, has lab files at the top and no SQL below.
    let is_lab_file = |entry: &&Entry| {
        entry.parts.len() == depth + 1
            && !entry.is_folder
            && match_lab(&entry.parts[depth], &assignment.labs).is_some()
    };
    let is_somebody_s = |entry: &&Entry| {
        parse_download_name(&entry.parts[depth]).is_some()
            || entry.parts[depth + 1..].last().is_some_and(|name| is_sql_file(name))
    };
    if inside.iter().any(is_lab_file) && !inside.iter().any(is_somebody_s) {
        return as_one_student(archive);
    }
    let mut students: BTreeMap<(Student, Option<&String>), Handed> = BTreeMap::new();
    for entry in inside {
        let (first, rest) = (&entry.parts[depth], &entry.parts[depth + 1..]);
        let is_loose = rest.is_empty() && !entry.is_folder;
        let is_zip = has_extension(first, "zip");
        let mut file = File::new(entry, rest);
        let mut feedback_file = None;
        let is_canvas_folder = |name: &DownloadName| name.upload.is_some() && !is_loose && !is_zip;
        let student = match read_download_name(first, roster).filter(|name| !is_canvas_folder(name))
        {
            Some(name) => {
                let own = if name.upload.is_some() {
                    without_resubmission(&name.rest, &assignment.labs)
                } else {
                    name.rest.clone()
                };
                (file.late, file.upload) = (name.late, name.upload);
                file.is_resubmission = own != name.rest;
                file.own.splice(0..0, Some(own).filter(|own| !own.is_empty()));
                // Canvas shows feedback under the name of the upload that it answers.
                let is_text = !(is_zip && name.upload.is_some());
                let extension = if is_text { "txt" } else { "zip" };
                feedback_file = name
                    .feedback_stem
                    .map(|stem| ((is_text, name.upload), format!("{stem}.{extension}")));
                let is_from_moodle = name.upload.is_none() && name.student.id.is_some();
                Student { is_from_moodle, ..name.student }
            }
            None if !is_loose || is_zip => Student::named(stem(first)),
            None if let Some(name) =
                owner_of_loose_file(archive, entry, first, assignment, roster) =>
            {
                file.own.push(first.clone());
                Student::named(name)
            }
            None => {
                warnings.push(nameless(entry));
                continue;
            }
        };
        let section = (is_sectioned && student.id.is_none()).then(|| &entry.parts[depth - 1]);
        let handed = students.entry((student, section)).or_default();
        handed.files.extend((!entry.is_folder).then_some(file));
        handed.feedback_files.extend(feedback_file);
    }
    tell_namesakes_apart(students)
}

/// `ana_find-stale.sql`, or `ana.sql` if that can be told to hold answers.
fn owner_of_loose_file(
    archive: &mut Archive,
    entry: &Entry,
    name: &str,
    assignment: &Assignment,
    roster: Option<&Roster>,
) -> Option<String> {
    if !is_sql_file(name) || match_lab(name, &assignment.labs).is_some() {
        return None;
    }
    if lab_within(name, &assignment.labs).is_some() {
        // With no name on it, as `hw3_find-stale.sql`, the whole source is one student's.
        return Some(owner_within(name, &assignment.labs, roster).unwrap_or(archive.name.clone()));
    }
    let is_homework = |text: String| !homework::split(&text, assignment).answers.is_empty();
    (assignment.only_lab().is_some() || archive.read(entry).is_ok_and(is_homework))
        .then(|| stem(name).to_owned())
}

/// By their ids, or else their sections.
fn tell_namesakes_apart(
    students: BTreeMap<(Student, Option<&String>), Handed>,
) -> BTreeMap<Student, Handed> {
    let mut seen = HashSet::new();
    let names = students.keys().map(|(student, _)| &student.name);
    let shared: HashSet<_> = names.filter(|name| !seen.insert(*name)).cloned().collect();
    let rename = |(student, section): (Student, Option<&String>)| match student
        .id
        .as_ref()
        .or(section)
        .cloned()
    {
        Some(id) if shared.contains(&student.name) => {
            Student { name: format!("{} ({id})", student.name), id: Some(id), ..student }
        }
        _ => student,
    };
    students.into_iter().map(|(student, handed)| (rename(student), handed)).collect()
}
