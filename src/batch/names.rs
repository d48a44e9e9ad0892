//! What file names say: whose work a file is, and for which lab.

use std::sync::Arc;

use crate::lesson::{Lab, loose_id};
use crate::report::{MOODLE_MARK, Roster, Student};

/// Canvas gives each anonymous submission an id of this many letters and digits.
const ANONYMOUS_ID_LENGTH: usize = 5;

/// A name that a course site gave to a file or folder in its download.
#[derive(Debug, PartialEq)]
pub struct DownloadName {
    pub student: Student,
    pub late: bool,
    /// Canvas numbers files in the order in which they were uploaded.
    pub upload: Option<u64>,
    /// The student's own name for the file. Empty for a folder.
    pub rest: String,
    /// The name under which the site takes back a file of feedback, less its extension.
    pub feedback_stem: Option<String>,
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

pub fn parse_download_name(name: &str) -> Option<DownloadName> {
    read_download_name(name, None)
}

/// As [`parse_download_name`], with a roster to settle which number is the student's.
pub fn read_download_name(name: &str, roster: Option<&Roster>) -> Option<DownloadName> {
    match name.split_once(MOODLE_MARK) {
        Some((owner, kind_and_rest)) => moodle_name(owner, kind_and_rest),
        None => canvas_name(name, roster),
    }
}

fn numbered(name: &str, id: &str) -> Student {
    // A site can leave nothing of a name that is not in Latin letters.
    Student { id: Some(id.to_owned()), ..Student::named(if name.is_empty() { id } else { name }) }
}

/// `Full Name_<id>_assignsubmission_file_<name>`. A group's name and id may stand for a student's,
/// and the default group has no id.
fn moodle_name(owner: &str, kind_and_rest: &str) -> Option<DownloadName> {
    let student = match owner.rsplit_once('_') {
        Some((name, id)) if !name.is_empty() && is_number(id) => numbered(name, id),
        None if !owner.is_empty() => Student::named(owner),
        _ => return None,
    };
    Some(DownloadName {
        feedback_stem: student.id.as_ref().map(|_| format!("{owner}{MOODLE_MARK}file_feedback")),
        student,
        late: false,
        upload: None,
        rest: kind_and_rest.split_once('_').map_or("", |(_, rest)| rest).to_owned(),
    })
}

/// `lastfirst[_LATE]_<userid>_<fileid>_<name>`, or `[LATE_]anon_<anonymous id>_<fileid>_<name>`.
/// A group's name may stand for the student's, with one member's id.
fn canvas_name(name: &str, roster: Option<&Roster>) -> Option<DownloadName> {
    let mut parts: Vec<_> = name.split('_').collect();
    // A text entry or a link is saved as a page, with no file id.
    let is_page = parts.len() > 2 && matches!(parts.last(), Some(&("text.html" | "link.html")));
    if is_page {
        parts.insert(parts.len() - 1, "0");
    }
    let is_late = |part: &str| part.eq_ignore_ascii_case("late");
    let start = usize::from(is_late(parts[0]));
    let (student, late, at) = match parts[start..] {
        ["anon", id, file, _, ..] if id.len() == ANONYMOUS_ID_LENGTH && is_number(file) => {
            (Student::named(format!("anon_{id}")), start == 1, start + 1)
        }
        _ => {
            let at = user_id_place(&parts, roster)?;
            let late = at > 1 && is_late(parts[at - 1]);
            (numbered(&parts[..at - usize::from(late)].join("_"), parts[at]), late, at)
        }
    };
    Some(DownloadName {
        student,
        late,
        upload: Some(parts[at + 1].parse().ok()?),
        rest: parts[at + 2..].join("_"),
        feedback_stem: (!is_page).then(|| format!("{}_feedback", parts[..at + 2].join("_"))),
    })
}

/// Of three numbers in a row, the first may end a group's name, as in `team_2`, or the last may
/// start the file's.
fn user_id_place(parts: &[&str], roster: Option<&Roster>) -> Option<usize> {
    let starts_ids =
        |&at: &usize| at + 2 < parts.len() && is_number(parts[at]) && is_number(parts[at + 1]);
    let first = (1..parts.len()).find(starts_ids)?;
    if !starts_ids(&(first + 1)) || parts[first - 1].eq_ignore_ascii_case("late") {
        return Some(first);
    }
    let number = |at: usize| parts[at].parse::<u64>().unwrap_or(u64::MAX);
    let is_group = match roster {
        Some(roster) if roster.has_user(&numbered(&parts[..first].join("_"), parts[first])) => {
            false
        }
        Some(roster) if roster.has_id(parts[first + 1]) => true,
        // Groups are counted from 1, and a site has more files than users.
        _ => {
            parts[first + 2] == "0"
                || (number(first) < 1_000 && number(first + 1) < number(first + 2))
        }
    };
    Some(first + usize::from(is_group))
}

pub fn has_extension(name: &str, extension: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, found)| found.eq_ignore_ascii_case(extension))
}

pub fn is_sql_file(name: &str) -> bool {
    has_extension(name, "sql") || name.to_lowercase().ends_with(".sql.txt")
}

/// The name without `.sql`, or the `.sql.txt` or `.sql.sql` that an editor makes of it.
pub fn stem(mut name: &str) -> &str {
    while ["sql", "txt", "zip"].iter().any(|extension| has_extension(name, extension)) {
        name = &name[..name.len() - 4];
    }
    name
}

/// The lab that a name stands for, whatever its case, `-` or `_`, or a browser's ` (1)`.
pub fn match_lab<'a>(name: &str, labs: &'a [Arc<Lab>]) -> Option<&'a Arc<Lab>> {
    let find = |name: &str| {
        let wanted = loose_id(name);
        labs.iter().find(|lab| lab.id.len() == wanted.len() && loose_id(&lab.id) == wanted)
    };
    let numbered =
        || stem(name).strip_suffix(')')?.rsplit_once('(').filter(|(_, copy)| is_number(copy));
    find(name).or_else(|| find(stem(name))).or_else(|| find(numbered()?.0))
}

/// The lab whose id is some of a name's words, as in `hw3_find-stale.sql`, and the other words.
pub fn lab_within<'a>(name: &str, labs: &'a [Arc<Lab>]) -> Option<(&'a Arc<Lab>, Vec<String>)> {
    let words = |name: &str| -> Vec<String> {
        name.split(['-', '_', ' ', '.']).filter(|it| !it.is_empty()).map(str::to_owned).collect()
    };
    let all = words(stem(name));
    let place = |lab: &'a Arc<Lab>| {
        let id = words(&lab.id);
        let is_id = |run: &[String]| run.iter().zip(&id).all(|(a, b)| loose_id(a) == loose_id(b));
        let start = all.windows(id.len().max(1)).position(is_id)?;
        Some((lab, start..start + id.len()))
    };
    let found: Vec<_> = labs.iter().filter_map(place).collect();
    let (lab, longest) = found.iter().max_by_key(|(_, run)| run.len())?;
    let is_only = found.iter().all(|(_, run)| longest.start <= run.start && run.end <= longest.end);
    is_only.then(|| (*lab, [&all[..longest.start], &all[longest.end..]].concat()))
}

/// The name without the `-1` that Canvas adds to a file that is uploaded again.
pub fn without_resubmission(name: &str, labs: &[Arc<Lab>]) -> String {
    match stem(name).rsplit_once('-') {
        Some((first, count)) if is_number(count) && match_lab(name, labs).is_none() => {
            format!("{first}{}", &name[stem(name).len()..])
        }
        _ => name.to_owned(),
    }
}

/// What operating systems, editors and version control leave lying about.
pub fn is_litter(part: &str) -> bool {
    let is_named =
        ["__MACOSX", "Thumbs.db", "desktop.ini", "$RECYCLE.BIN", super::handin::MANIFEST]
            .iter()
            .any(|it| it.eq_ignore_ascii_case(part));
    is_named
        || (part.starts_with('.') && part != "..")
        || part.starts_with("~$")
        || part.ends_with('~')
}
