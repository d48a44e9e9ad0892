//! Changes that the progress file could not take yet: a line of JSON each, in a file beside it.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use super::records::Change;

const FILE_NAME: &str = "progress-waiting.jsonl";

/// The file, locked against other windows for as long as this lives.
pub struct Waiting(File);

impl Waiting {
    pub fn has_any(folder: &Path) -> bool {
        folder.join(FILE_NAME).metadata().is_ok_and(|it| it.len() > 0)
    }

    pub fn lock(folder: &Path) -> io::Result<Self> {
        let mut options = File::options();
        let file = options
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(folder.join(FILE_NAME))?;
        file.lock()?;
        Ok(Self(file))
    }

    /// Oldest first. A line that a crash or a full disk cut short is left out.
    pub fn changes(&mut self) -> io::Result<Vec<Change>> {
        let mut bytes = Vec::new();
        self.0.read_to_end(&mut bytes)?;
        Ok(bytes.split(|&it| it == b'\n').flat_map(serde_json::from_slice).collect())
    }

    pub fn add(&mut self, changes: &[Change]) -> io::Result<()> {
        self.0.seek(SeekFrom::End(0))?;
        for change in changes {
            // The break comes first, so that a line which was cut short spoils no other.
            self.0.write_all(format!("\n{}", serde_json::to_string(change)?).as_bytes())?;
        }
        self.0.sync_data()
    }

    /// It is emptied and not removed, since another window may be waiting for its lock.
    pub fn clear(self) -> io::Result<()> {
        self.0.set_len(0)
    }
}
