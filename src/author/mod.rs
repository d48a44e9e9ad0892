//! The instructor's tools: start a lesson, prove it sound, and make copies to hand out.

mod autograder;
mod check;
mod column_types;
mod csv_source;
mod infer;
mod new;
mod pack;
mod pins;
mod sqlite_file;
mod surprises;

use std::path::Path;

use anyhow::{Context, Result, ensure};
pub use autograder::autograder;
pub use check::{LabReport, Report, check};
pub use new::new_lesson;
pub use pack::{PRACTICE_SEED, student_copy, without_hidden_cases};
pub use pins::update_pins;

/// Files by their path within a folder.
pub type Files = Vec<(String, String)>;

/// Makes a new folder that appears whole or not at all. It never replaces anything.
pub fn write_folder(path: &Path, files: &Files) -> Result<()> {
    let is_free =
        !path.exists() || path.read_dir().is_ok_and(|mut entries| entries.next().is_none());
    ensure!(is_free, "{} already exists. Name a new folder.", path.display());
    let write = || -> std::io::Result<()> {
        let target = std::path::absolute(path)?;
        let parent = target.parent().unwrap_or(&target);
        std::fs::create_dir_all(parent)?;
        let draft = tempfile::Builder::new().prefix(".sqldrill-").tempdir_in(parent)?;
        let folder = draft.path().join("new");
        files.iter().try_for_each(|(name, text)| {
            crate::output::write_whole(&folder.join(name), text.as_bytes())
        })?;
        std::fs::rename(folder, &target)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
