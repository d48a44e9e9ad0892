//! Finding the level of a folder or zip at which the students are.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use super::archive::{Archive, Entry};
use super::markers::is_about_homework;
use super::names::{is_sql_file, lab_within, match_lab, parse_download_name, stem};
use crate::lesson::Lab;
use crate::report::{Roster, Student};

const SECTION_WORDS: [&str; 5] = ["section", "sec", "tutorial", "recitation", "period"];

#[derive(Default)]
pub struct Wrapper {
    /// The folders around the whole class, as when the class's folder was zipped.
    pub parts: Vec<String>,
    /// What was assumed, where the names could be read either way.
    pub doubt: Option<String>,
}

pub fn wrapper(entries: &[Entry], archive: &Archive, labs: &[Arc<Lab>]) -> Wrapper {
    // A README beside the class's folder does not make that folder a student.
    let is_work = |entry: &&Entry| match &entry.parts[..] {
        [name] => !entry.is_folder && (is_sql_file(name) || parse_download_name(name).is_some()),
        _ => !entry.is_folder,
    };
    let files = || entries.iter().filter(is_work).map(|entry| &entry.parts);
    let Some(sample) = files().next() else { return Wrapper::default() };
    let is_shared = |&depth: &usize| {
        files().all(|parts| parts.len() > depth + 1 && parts[depth] == sample[depth])
            && parse_download_name(&sample[depth]).is_none()
    };
    let shared = (0..).take_while(is_shared).count();
    let certain = |depth: usize| Wrapper { parts: sample[..depth].to_vec(), doubt: None };
    if shared == 0 || files().any(|parts| parse_download_name(&parts[shared]).is_some()) {
        return certain(shared);
    }

    let mut folders = BTreeSet::new();
    let mut answered = HashSet::new();
    let mut has_repeats = false;
    let mut has_loose_answers = false;
    for parts in files().map(|parts| &parts[shared..]) {
        if let Some(lab) = parts.last().and_then(|name| match_lab(name, labs)) {
            has_loose_answers |= parts.len() == 1 || match_lab(&parts[0], labs).is_some();
            has_repeats |= !answered.insert(lab.position);
            folders.insert(&parts[0]);
        }
    }
    let has_folders = files().any(|parts| parts[shared] != sample[shared]);
    let depth = match () {
        () if has_repeats && !has_loose_answers => return certain(shared),
        // A folder is given by name, so what is in it is the students.
        () if !archive.is_zip() || (has_loose_answers && shared == 1) => return certain(0),
        () if !has_loose_answers && (folders.len() > 1 || (labs.len() == 1 && has_folders)) => {
            shared
        }
        () => usize::from(sample[0] == archive.name && !folders.is_empty()),
    };
    let doubt = format!(
        "It is not clear which folders are students. `{}` was taken for one. If that is wrong, \
         unzip the download, and grade the folder that holds a folder for each student.",
        sample[..=depth].join("/")
    );
    Wrapper { doubt: Some(doubt), ..certain(depth) }
}

/// The name in `ana_hw3_find-stale.sql`: the words that the roster knows, or else those that are
/// not about the homework.
pub fn owner_within(name: &str, labs: &[Arc<Lab>], roster: Option<&Roster>) -> Option<String> {
    let (_, mut words) = lab_within(name, labs)?;
    let mut runs =
        (1..=words.len()).rev().flat_map(|length| words.windows(length)).map(|run| run.join("_"));
    if let Some(listed) = runs.find(|run| is_listed(run, roster)) {
        return Some(listed);
    }
    words.retain(|word| !is_about_homework(word));
    (!words.is_empty()).then(|| words.join("_"))
}

fn is_listed(name: &str, roster: Option<&Roster>) -> bool {
    roster.is_some_and(|roster| roster.doubt(&Student::named(name)).is_none())
}

/// Whether the folders inside `around` are a course's sections, and not students.
pub fn has_sections(
    entries: &[Entry],
    around: &[String],
    labs: &[Arc<Lab>],
    roster: Option<&Roster>,
) -> bool {
    let is_work = |parts: &&[String]| {
        parts.len() > 1
            && (parts.last().is_some_and(|name| is_sql_file(name))
                || parse_download_name(&parts[1]).is_some())
    };
    let files = entries.iter().filter(|entry| !entry.is_folder);
    let work: Vec<_> =
        files.filter_map(|entry| entry.parts.strip_prefix(around)).filter(is_work).collect();
    let is_a_student_s = |parts: &&[String]| {
        parse_download_name(&parts[0]).is_some() || match_lab(&parts[1], labs).is_some()
    };
    if work.is_empty() || work.iter().any(is_a_student_s) {
        return false;
    }
    let folders: BTreeSet<_> = work.iter().map(|parts| &parts[0]).collect();
    let owner = |name: &str| owner_within(name, labs, roster);
    let inner_name = |parts: &[String]| {
        if parts.len() == 2 {
            owner(&parts[1]).unwrap_or_else(|| stem(&parts[1]).into())
        } else {
            stem(&parts[1]).into()
        }
    };
    let inner: BTreeSet<_> = work.iter().map(|parts| (&parts[0], inner_name(parts))).collect();
    if folders.iter().any(|name| is_listed(stem(name), roster)) {
        return false;
    }
    if inner.iter().any(|(_, name)| is_listed(name, roster)) {
        return true;
    }
    // In a section several folders answer one lab. A student's `v1` and `v2` do too, but then
    // other students have folders of those names.
    let mut answered = HashSet::new();
    let mut crowded = HashSet::new();
    for parts in work.iter().filter(|parts| parts.len() > 2) {
        let lab = parts.last().and_then(|name| match_lab(name, labs)).map(|lab| lab.position);
        if answered.insert((&parts[0], lab, Some(&parts[1])))
            && !answered.insert((&parts[0], lab, None))
        {
            crowded.insert(&parts[0]);
        }
    }
    // Or its files have several people's names on them.
    let mut owners = HashMap::new();
    for parts in work.iter().filter(|parts| parts.len() == 2) {
        if let Some(name) = owner(&parts[1])
            && *owners.entry(&parts[0]).or_insert(name.clone()) != name
        {
            crowded.insert(&parts[0]);
        }
    }
    let names: HashSet<_> = inner.iter().map(|(_, name)| name).collect();
    let is_called_section = |name: &&String| {
        let first_word = name.split(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
        SECTION_WORDS.iter().any(|word| word.eq_ignore_ascii_case(first_word))
    };
    work.iter().all(|parts| parse_download_name(&parts[1]).is_some())
        || folders.iter().all(is_called_section)
        || (folders.len() > 1
            && 2 * crowded.len() >= folders.len()
            && 4 * names.len() >= 3 * inner.len())
}
