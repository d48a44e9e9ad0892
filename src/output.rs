//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::platform;

/// What is written to `file` reaches its destination only on [`Self::finish`].
pub struct Draft {
    pub file: NamedTempFile,
    destination: PathBuf,
    /// The destination is a device, a pipe or a dangling link, which must never be replaced.
    is_written_through: bool,
}

impl Draft {
    /// A link is followed, and a file that is replaced keeps its permissions.
    pub fn new(path: &Path) -> io::Result<Self> {
        let destination = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let existing = destination.symlink_metadata().ok();
        if existing.as_ref().is_some_and(fs::Metadata::is_dir) {
            return Err(io::Error::other("it is a folder. Name a file"));
        }
        let is_written_through = existing.as_ref().is_some_and(|it| !it.is_file());
        let file = if is_written_through {
            NamedTempFile::new()?
        } else {
            let whole = std::path::absolute(&destination)?;
            let folder = whole.parent().unwrap_or(&whole);
            fs::create_dir_all(folder)?;
            platform::ordinary_files().prefix(".sqldrill-").tempfile_in(folder)?
        };
        if let Some(existing) = existing.filter(fs::Metadata::is_file) {
            file.as_file().set_permissions(existing.permissions())?;
        }
        Ok(Self { file, destination, is_written_through })
    }

    pub fn finish(mut self) -> io::Result<()> {
        if self.is_written_through {
            self.file.rewind()?;
            return io::copy(&mut self.file, &mut File::create(&self.destination)?).map(drop);
        }
        self.file.persist(&self.destination).map(drop).map_err(|error| error.error)
    }
}

pub fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut draft = Draft::new(path)?;
    draft.file.write_all(bytes)?;
    draft.finish()
}
