//! A learner's answers as a zip that `batch` reads.

use std::collections::HashMap;
use std::io::{Cursor, Write};
use std::sync::Arc;

use anyhow::Result;
use zip::write::{SimpleFileOptions, ZipWriter};

use crate::lesson::Lab;
use crate::progress::{Key, Standing};

pub const HAND_IN_FILE: &str = "sqldrill-answers.zip";
pub(super) const MANIFEST: &str = "sqldrill-hand-in.txt";

pub struct HandedIn {
    /// `None` if there is no work at all.
    pub zip: Option<Vec<u8>>,
    /// A line for each lab, saying which answer went in.
    pub manifest: String,
}

/// `lists_all` names the labs with no work too.
pub fn hand_in(
    labs: &[Arc<Lab>],
    lists_all: bool,
    standings: &HashMap<Key, Standing>,
) -> Result<HandedIn> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let mut manifest = String::new();
    let mut has_work = false;
    for lab in labs {
        let standing = standings.get(&Key::of(lab)).cloned().unwrap_or_default();
        let (sql, which) =
            match (&standing.pass, standing.draft.as_ref().or(standing.last_attempt.as_ref())) {
                (Some((sql, _)), _) if standing.is_pass_outdated(lab) => {
                    (sql, "last passing answer, though the lab has changed since")
                }
                (Some((sql, _)), _) => (sql, "last passing answer"),
                (None, Some(sql)) => (sql, "draft, which has not passed"),
                (None, None) => {
                    manifest.extend(lists_all.then(|| format!("{}: nothing to hand in\n", lab.id)));
                    continue;
                }
            };
        zip.start_file(format!("{}.sql", lab.id), SimpleFileOptions::default())?;
        zip.write_all(sql.as_bytes())?;
        manifest += &format!(
            "{}: {which}{}\n",
            lab.id,
            if standing.solution_shown { " (the solution was shown)" } else { "" }
        );
        has_work = true;
    }
    zip.start_file(MANIFEST, SimpleFileOptions::default())?;
    zip.write_all(manifest.as_bytes())?;
    Ok(HandedIn { zip: has_work.then_some(zip.finish()?.into_inner()), manifest })
}
