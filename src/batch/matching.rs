//! Deciding whose each file is and which lab it answers. What is unclear is reported, not guessed.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::archive::{Archive, Entry};
use super::layout::{Wrapper, wrapper};
use super::names::{
    has_extension, is_sql_file, match_lab, parse_download_name, stem, without_resubmission,
};
use super::{Assignment, Submission, Work};
use crate::lesson::{Lab, loose_id};
use crate::report::Student;
use crate::value::text::suggestion;

struct File {
    entry: Entry,
    /// Its path as the student named it.
    own: Vec<String>,
    late: bool,
    upload: Option<u64>,
    /// Canvas has put `-1` or the like on it.
    is_resubmission: bool,
}

impl File {
    fn name(&self) -> &str {
        self.own.last().map_or("", String::as_str)
    }

    fn shown(&self) -> String {
        self.entry.parts.join("/")
    }
}

#[derive(Default)]
struct Folder {
    by_lab: BTreeMap<usize, Vec<File>>,
    notes: Vec<String>,
}

/// The submissions, read as they are asked for; how many there are; and what could not be placed.
pub fn from_archive(
    mut archive: Archive,
    assignment: &Assignment,
    is_one_student: bool,
) -> (impl Iterator<Item = Submission> + use<>, usize, Vec<String>) {
    let mut warnings = Vec::new();
    let mut folders = BTreeMap::new();
    let students = if is_one_student {
        as_one_student(&mut archive)
    } else {
        by_student(&mut archive, assignment, &mut warnings)
    };
    for (student, files) in students {
        let folder = sort_into_labs(files, assignment);
        warnings.extend(folder.notes.iter().map(|note| format!("{}: {note}", student.name)));
        folders.insert(student, folder);
    }
    let is_due = |lab: &&Arc<Lab>| {
        assignment.is_named || folders.values().any(|it| it.by_lab.contains_key(&lab.position))
    };
    let due: Vec<_> = assignment.labs.iter().filter(is_due).cloned().collect();
    let total = folders.len() * due.len();
    let submissions = folders.into_iter().flat_map(move |(student, folder)| {
        let has_gaps = folder.by_lab.len() < due.len();
        let submission = |(index, lab): (usize, &Arc<Lab>)| {
            let files = folder.by_lab.get(&lab.position).map_or(&[][..], Vec::as_slice);
            // A file that matched nothing most likely belongs where work is missing.
            let is_told = if has_gaps { files.is_empty() } else { index == 0 };
            Submission {
                late: files.iter().any(|file| file.late),
                notes: if is_told { folder.notes.clone() } else { vec![] },
                ..Submission::new(student.clone(), Ok(lab.clone()), read(&mut archive, files))
            }
        };
        due.iter().enumerate().map(submission).collect::<Vec<_>>()
    });
    (submissions, total, warnings)
}

fn read(archive: &mut Archive, files: &[File]) -> Work {
    let mut answer: Option<String> = None;
    for file in files {
        match archive.read(&file.entry) {
            Err(error) => return Work::Unusable(format!("Cannot read {}: {error}.", file.shown())),
            Ok(sql) if answer.as_ref().is_none_or(|other| *other == sql) => answer = Some(sql),
            Ok(_) => {
                let folders: HashSet<_> = files.iter().map(|file| file.own.first()).collect();
                let hint = if folders.len() > 1 && files.iter().all(|file| file.own.len() > 1) {
                    " If these are different students, grade the folder that holds them."
                } else {
                    ""
                };
                let names: Vec<_> = files.iter().take(5).map(File::shown).collect();
                return Work::Unusable(format!(
                    "There are rival files for this lab, so none was graded: {}.{hint}",
                    names.join(", ")
                ));
            }
        }
    }
    answer.map_or(Work::Missing, Work::Sql)
}

fn as_one_student(archive: &mut Archive) -> BTreeMap<Student, Vec<File>> {
    let files = archive.entries.drain(..).filter(|entry| !entry.is_folder);
    let files = files.map(|entry| File {
        own: entry.parts.clone(),
        entry,
        late: false,
        upload: None,
        is_resubmission: false,
    });
    [(Student::named(&archive.name), files.collect())].into()
}

fn by_student(
    archive: &mut Archive,
    assignment: &Assignment,
    warnings: &mut Vec<String>,
) -> BTreeMap<Student, Vec<File>> {
    let entries = std::mem::take(&mut archive.entries);
    let Wrapper { parts: around, doubt } = wrapper(&entries, archive, &assignment.labs);
    warnings.extend(doubt);
    let nameless = |entry: &Entry| {
        format!("{} has no student's name on it, and was not graded.", entry.parts.join("/"))
    };
    let outside = entries.iter().filter(|it| !it.is_folder && !it.parts.starts_with(&around));
    warnings.extend(outside.map(nameless));
    let inside = || {
        entries
            .iter()
            .filter_map(|it| Some((it, it.parts.strip_prefix(&around[..])?.split_first()?)))
    };
    let is_loose = |entry: &Entry, rest: &[String]| rest.is_empty() && !entry.is_folder;
    // One student's own work, such as a hand-in, has lab files at the top and no SQL below.
    if inside().any(|(entry, (first, rest))| {
        is_loose(entry, rest) && match_lab(first, &assignment.labs).is_some()
    }) && !inside().any(|(_, (first, rest))| {
        parse_download_name(first).is_some() || rest.last().is_some_and(|name| is_sql_file(name))
    }) {
        archive.entries = entries;
        return as_one_student(archive);
    }
    let mut students: BTreeMap<Student, Vec<File>> = BTreeMap::new();
    for (entry, (first, rest)) in inside() {
        let mut file = File {
            entry: entry.clone(),
            own: rest.to_vec(),
            late: false,
            upload: None,
            is_resubmission: false,
        };
        let is_canvas_folder = |name: &super::names::DownloadName| {
            name.upload.is_some() && !is_loose(entry, rest) && !has_extension(first, "zip")
        };
        let student = match parse_download_name(first).filter(|name| !is_canvas_folder(name)) {
            Some(name) => {
                let own = if name.upload.is_some() {
                    without_resubmission(&name.rest, &assignment.labs)
                } else {
                    name.rest.clone()
                };
                file.late = name.late;
                file.upload = name.upload;
                file.is_resubmission = own != name.rest;
                file.own.splice(0..0, Some(own).filter(|own| !own.is_empty()));
                name.student
            }
            None if !is_loose(entry, rest) || has_extension(first, "zip") => {
                Student::named(stem(first))
            }
            None if is_sql_file(first)
                && assignment.only_lab().is_some()
                && match_lab(first, &assignment.labs).is_none() =>
            {
                file.own.push(first.clone());
                Student::named(stem(first))
            }
            None => {
                warnings.push(nameless(entry));
                continue;
            }
        };
        students.entry(student).or_default().extend((!entry.is_folder).then_some(file));
    }
    tell_namesakes_apart(students)
}

fn tell_namesakes_apart(students: BTreeMap<Student, Vec<File>>) -> BTreeMap<Student, Vec<File>> {
    let mut seen = HashSet::new();
    let shared: HashSet<_> =
        students.keys().filter(|it| !seen.insert(&it.name)).map(|it| it.name.clone()).collect();
    let rename = |student: Student| match &student.id {
        Some(id) if shared.contains(&student.name) => {
            Student { name: format!("{} ({id})", student.name), ..student }
        }
        _ => student,
    };
    students.into_iter().map(|(student, files)| (rename(student), files)).collect()
}

fn sort_into_labs(files: Vec<File>, assignment: &Assignment) -> Folder {
    let lab_of = |file: &File| {
        match_lab(file.name(), &assignment.labs)
            .filter(|_| is_sql_file(file.name()) || has_extension(file.name(), "txt"))
    };
    let sql_files = files.iter().filter(|file| is_sql_file(file.name())).count();
    let takes_any = assignment
        .only_lab()
        .filter(|_| !files.iter().any(|file| lab_of(file).is_some()) && sql_files > 0);
    let mut folder = Folder::default();
    for file in files {
        match lab_of(&file).or(takes_any.filter(|_| is_sql_file(file.name()))) {
            Some(lab) => folder.by_lab.entry(lab.position).or_default().push(file),
            None => folder.notes.push(match &file.entry.problem {
                Some(problem) => format!("Cannot read {}: {problem}.", file.shown()),
                None => {
                    let hint = suggestion(
                        stem(file.name()),
                        assignment.labs.iter().map(|lab| lab.id.as_str()),
                    );
                    format!("{} matches no lab, and was not graded.{hint}", file.shown())
                }
            }),
        }
    }
    for rivals in folder.by_lab.values_mut() {
        keep_newest(rivals);
        // Beside a .sql file, a .txt of the same name is notes.
        if rivals.iter().any(|file| is_sql_file(file.name())) {
            let notes = rivals.extract_if(.., |file| !is_sql_file(file.name()));
            folder.notes.extend(notes.map(|file| format!("{} was not graded.", file.shown())));
        }
    }
    folder
}

/// Of a lab's files, keeps those of Canvas's latest upload, if that is a resubmission. Loose files
/// under different names may have been handed in together, and stay rivals.
fn keep_newest(rivals: &mut Vec<File>) {
    let Some(newest) = rivals.iter().max_by_key(|file| file.upload) else { return };
    let upload = newest.upload;
    let is_zipped = |file: &File| file.own.len() > 1;
    let replaces = |old: &File| loose_id(old.name()) == loose_id(newest.name()) || is_zipped(old);
    if newest.is_resubmission || is_zipped(newest) || rivals.iter().all(replaces) {
        rivals.retain(|file| file.upload == upload);
    }
}
