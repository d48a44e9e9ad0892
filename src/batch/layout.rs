//! Finding the level of a folder or zip at which the students are.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use super::archive::{Archive, Entry};
use super::names::{is_sql_file, match_lab, parse_download_name};
use crate::lesson::Lab;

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
