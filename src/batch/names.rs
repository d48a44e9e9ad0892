//! What file names say: whose work a file is, and for which lab.

use std::sync::Arc;

use crate::lesson::{Lab, loose_id};
use crate::report::Student;

const MOODLE_MARK: &str = "_assignsubmission_";

/// A name that a course site gave to a file or folder in its download.
#[derive(Debug, PartialEq)]
pub struct DownloadName {
    pub student: Student,
    pub late: bool,
    /// Canvas numbers files in the order in which they were uploaded.
    pub upload: Option<u64>,
    /// The student's own name for the file. Empty for a folder.
    pub rest: String,
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Reads Moodle's `Full Name_<id>_assignsubmission_file_<name>` or Canvas's
/// `lastfirst[_LATE]_<userid>_<fileid>_<name>`.
pub fn parse_download_name(name: &str) -> Option<DownloadName> {
    // A site can leave nothing of a name that is not in Latin letters.
    let student = |name: &str, id: &str| Student {
        name: if name.is_empty() { id } else { name }.to_owned(),
        id: Some(id.to_owned()),
    };
    if let Some((owner, kind_and_rest)) = name.split_once(MOODLE_MARK) {
        let (name, id) =
            owner.rsplit_once('_').filter(|(name, id)| !name.is_empty() && is_number(id))?;
        let rest = kind_and_rest.split_once('_').map_or("", |(_, rest)| rest);
        return Some(DownloadName {
            student: student(name, id),
            late: false,
            upload: None,
            rest: rest.to_owned(),
        });
    }
    let mut parts: Vec<_> = name.split('_').collect();
    // Canvas saves a text entry or a link as a page, with no file id.
    if matches!(parts[..], [_, .., id, "text.html" | "link.html"] if is_number(id)) {
        parts.insert(parts.len() - 1, "0");
    }
    let at = (1..parts.len().saturating_sub(2))
        .find(|&at| is_number(parts[at]) && is_number(parts[at + 1]))?;
    let late = at > 1 && parts[at - 1].eq_ignore_ascii_case("late");
    let student = student(&parts[..at - usize::from(late)].join("_"), parts[at]);
    Some(DownloadName {
        student,
        late,
        upload: Some(parts[at + 1].parse().ok()?),
        rest: parts[at + 2..].join("_"),
    })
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
