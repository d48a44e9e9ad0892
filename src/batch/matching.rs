//! Deciding which lab each of a student's files answers.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::archive::Archive;
use super::names::{has_extension, is_sql_file, lab_within, match_lab, stem};
use super::owners::{File, as_one_student, by_student};
use super::{Assignment, Submission, Work, homework, markers};
use crate::lesson::{Lab, LabKind, loose_id};
use crate::limits::ANSWER_BYTES;
use crate::report::Roster;
use crate::sql::Verb;
use crate::value::text::suggestion;

/// How a file comes to be a lab's answer. One that does so more plainly outranks the others.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Link {
    Name,
    PartOfName,
    /// It is a whole homework, and only a part of it is the answer.
    Marker,
    /// There is only the one lab.
    Default,
}

#[derive(Default)]
struct Folder {
    by_lab: BTreeMap<usize, (Link, Vec<File>)>,
    notes: Vec<String>,
    feedback_file: Option<String>,
}

/// The submissions, read as they are asked for; how many there are; and what could not be placed.
pub fn from_archive(
    mut archive: Archive,
    assignment: &Assignment,
    roster: Option<&Roster>,
    is_one_student: bool,
) -> (impl Iterator<Item = Submission> + use<>, usize, Vec<String>) {
    let mut warnings = Vec::new();
    let mut folders = BTreeMap::new();
    let students = if is_one_student {
        as_one_student(&archive)
    } else {
        by_student(&mut archive, assignment, roster, &mut warnings)
    };
    for (student, handed) in students {
        let folder = sort_into_labs(&mut archive, handed.files, assignment);
        warnings.extend(folder.notes.iter().map(|note| format!("{}: {note}", student.name)));
        let feedback_file = handed.feedback_files.into_values().next_back();
        folders.insert(student, Folder { feedback_file, ..folder });
    }
    let due = assignment.due(|lab| folders.values().any(|it| it.by_lab.contains_key(&lab)));
    let total = folders.len() * due.len();
    let assignment = assignment.clone();
    let submissions = folders.into_iter().flat_map(move |(student, folder)| {
        let has_gaps = folder.by_lab.len() < due.len();
        let submission = |(index, lab): (usize, &Arc<Lab>)| {
            let (link, files) = folder
                .by_lab
                .get(&lab.position)
                .map_or((Link::Name, &[][..]), |(link, files)| (*link, files));
            let answer = |text: String| match link {
                Link::Marker => part_of_homework(&text, lab, &assignment),
                _ => Ok(text),
            };
            // A file that matched nothing most likely belongs where work is missing.
            let is_told = if has_gaps { files.is_empty() } else { index == 0 };
            Submission {
                late: files.iter().any(|file| file.late),
                notes: if is_told { folder.notes.clone() } else { vec![] },
                feedback_file: folder.feedback_file.clone(),
                ..Submission::new(
                    student.clone(),
                    Ok(lab.clone()),
                    read(&mut archive, files, answer),
                )
            }
        };
        due.iter().enumerate().map(submission).collect::<Vec<_>>()
    });
    (submissions, total, warnings)
}

fn part_of_homework(text: &str, lab: &Lab, assignment: &Assignment) -> anyhow::Result<String> {
    let mut homework = homework::split(text, assignment);
    anyhow::ensure!(
        !homework.is_unclear,
        "its numbered comments repeat, so they do not say where each answer starts. Mark the answers `-- q1`, `-- q2` and so on"
    );
    Ok(homework.answers.remove(&lab.position).unwrap_or_default())
}

fn read(
    archive: &mut Archive,
    files: &[File],
    answer_in: impl Fn(String) -> anyhow::Result<String>,
) -> Work {
    let mut answer: Option<String> = None;
    for file in files {
        match archive.read(&file.entry).and_then(&answer_in) {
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

/// The labs that a file answers, by position, or else why it answers none.
fn link(
    archive: &mut Archive,
    file: &File,
    assignment: &Assignment,
    notes: &mut Vec<String>,
) -> Result<(Link, Vec<usize>), String> {
    let unplaced = || unplaced(file, assignment);
    let is_sql = is_sql_file(file.name());
    if !is_sql && !has_extension(file.name(), "txt") {
        return Err(unplaced());
    }
    if let Some(lab) = match_lab(file.name(), &assignment.labs) {
        return Ok((Link::Name, vec![lab.position]));
    }
    let numbered = || {
        markers::in_file_name(file.name(), assignment).filter(|_| assignment.only_lab().is_none())
    };
    let named = lab_within(file.name(), &assignment.labs).map(|(lab, _)| lab).or_else(numbered);
    let named = named.filter(|_| is_sql).map(|lab| (Link::PartOfName, vec![lab.position]));
    if let Some(lab) = assignment.only_lab() {
        return named.or(is_sql.then(|| (Link::Default, vec![lab.position]))).ok_or_else(unplaced);
    }
    // Whatever is wrong with a file that its name places is reported when it is read again.
    let text = match archive.read(&file.entry) {
        Ok(text) if text.len() <= ANSWER_BYTES => text,
        Ok(_) => {
            return named
                .ok_or_else(|| format!("{} is too large to split into answers.", file.shown()));
        }
        Err(error) => {
            return named.ok_or_else(|| format!("Cannot read {}: {error}.", file.shown()));
        }
    };
    let homework = homework::split(&text, assignment);
    if homework.answers.is_empty()
        || (named.is_some() && (homework.has_only_numbers || homework.answers.len() == 1))
    {
        return named.ok_or_else(unplaced);
    }
    if homework.has_unmarked_sql {
        notes.push(format!("In {}, the SQL above the first marker was not graded.", file.shown()));
    }
    for lab in assignment.labs.iter().filter(|lab| lab.rules.kind == LabKind::Query) {
        let statements = homework.answers.get(&lab.position).map(|sql| homework::statements(sql));
        if statements.iter().flatten().filter(|it| it.verb == Verb::Read).count() > 1 {
            notes.push(format!("In {}, several queries stand under `{}`, and the last was graded. A marker may be missing.", file.shown(), lab.id));
        }
    }
    Ok((Link::Marker, homework.answers.into_keys().collect()))
}

fn sort_into_labs(archive: &mut Archive, files: Vec<File>, assignment: &Assignment) -> Folder {
    let mut folder = Folder::default();
    let mut candidates: BTreeMap<usize, Vec<(Link, File)>> = BTreeMap::new();
    for file in files {
        match link(archive, &file, assignment, &mut folder.notes) {
            Ok((link, labs)) => labs
                .into_iter()
                .for_each(|lab| candidates.entry(lab).or_default().push((link, file.clone()))),
            Err(why) => folder.notes.push(why),
        }
    }
    for (lab, mut files) in candidates {
        // Beside a .sql file, a .txt is notes.
        let has_sql = files.iter().any(|(_, file)| is_sql_file(file.name()));
        let rank = |(link, file): &(Link, File)| (has_sql && !is_sql_file(file.name()), *link);
        let Some(best) = files.iter().map(rank).min() else { continue };
        let outranked = files.extract_if(.., |it| rank(it) > best);
        let id = assignment.labs.iter().find(|it| it.position == lab).map_or("", |it| &it.id);
        folder.notes.extend(outranked.map(|(_, file)| {
            format!("{} was not graded for `{id}`, which has a file of its own.", file.shown())
        }));
        let mut rivals = files.into_iter().map(|(_, file)| file).collect();
        keep_newest(&mut rivals);
        folder.by_lab.insert(lab, (best.1, rivals));
    }
    folder
}

fn unplaced(file: &File, assignment: &Assignment) -> String {
    if let Some(problem) = &file.entry.problem {
        return format!("Cannot read {}: {problem}.", file.shown());
    }
    let hint = suggestion(stem(file.name()), assignment.labs.iter().map(|lab| lab.id.as_str()));
    let can_number = assignment.is_named || !is_sql_file(file.name());
    let hint = if hint.is_empty() && !can_number {
        " If it numbers its answers, name the assignment with --lesson.".into()
    } else {
        hint
    };
    format!("{} matches no lab, and was not graded.{hint}", file.shown())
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
