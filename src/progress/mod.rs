//! Drafts, attempts and passes, in a versioned SQLite file.
//!
//! No work is ever deleted from it, and a file that cannot be read is never written. What it cannot
//! take waits beside it, and goes in when any sqldrill next can write.

mod database;
mod records;
mod waiting;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use records::{Attempt, Change, Key, Standing, Status};
use rusqlite::{Connection, ErrorCode, TransactionBehavior};
use waiting::Waiting;

const FILE_NAME: &str = "progress.sqlite";
/// Enough for another window to finish a write, and not for a backup.
const PATIENCE: Duration = Duration::from_millis(150);

#[derive(Debug, thiserror::Error)]
#[error("Cannot use the progress file {}: {cause}. It has been left as it is.", path.display())]
pub struct ProgressError {
    path: PathBuf,
    cause: String,
}

pub type Result<T> = std::result::Result<T, ProgressError>;

pub struct Progress {
    folder: PathBuf,
    connection: Option<Connection>,
    /// Changes that are on no disk yet.
    unwritten: Vec<Change>,
}

impl Progress {
    /// No file is made until there is something to keep.
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), connection: None, unwritten: vec![] }
    }

    /// Says whether it sent another window's draft to the history. After an error the change is
    /// still held, and goes in with the next one or with [`Self::flush`].
    pub fn keep(&mut self, change: Change) -> Result<bool> {
        self.unwritten.push(change);
        self.flush()
    }

    pub fn flush(&mut self) -> Result<bool> {
        if self.unwritten.is_empty() && !Waiting::has_any(&self.folder) {
            return Ok(false);
        }
        let refusal = match self.write() {
            Ok(has_displaced) => return Ok(has_displaced),
            Err(refusal) => refusal,
        };
        let put_aside = Waiting::lock(&self.folder).and_then(|mut it| it.add(&self.unwritten));
        if put_aside.is_ok() {
            self.unwritten.clear();
        }
        // Only a file that is merely in use is sure to take them later.
        if put_aside.is_ok() && is_busy(&refusal) { Ok(false) } else { Err(self.error(&refusal)) }
    }

    pub fn standings(&mut self) -> Result<HashMap<Key, Standing>> {
        self.read(database::standings)
    }

    /// Newest first.
    pub fn history(&mut self, key: &Key) -> Result<Vec<Attempt>> {
        self.read(|connection| database::history(connection, key))
    }

    pub fn courses(&mut self) -> Result<Vec<PathBuf>> {
        self.read(database::courses)
    }

    fn error(&self, cause: &anyhow::Error) -> ProgressError {
        ProgressError { path: self.folder.join(FILE_NAME), cause: cause.to_string() }
    }

    fn connect(&mut self) -> anyhow::Result<Connection> {
        // If changes are waiting then the file was held a moment ago, and waiting again would add up.
        let patience = if Waiting::has_any(&self.folder) { Duration::ZERO } else { PATIENCE };
        if let Some(connection) = self.connection.take() {
            connection.busy_timeout(patience)?;
            return Ok(connection);
        }
        std::fs::create_dir_all(&self.folder)?;
        database::open(&self.folder.join(FILE_NAME), patience)
    }

    fn write(&mut self) -> anyhow::Result<bool> {
        let mut connection = self.connect()?;
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Exclusive)?;
        let (has_displaced, waiting) = self.catch_up(&transaction)?;
        transaction.commit()?;
        self.unwritten.clear();
        self.connection = Some(connection);
        waiting.map_or(Ok(()), Waiting::clear)?;
        Ok(has_displaced)
    }

    /// Applies every change that the file lacks, and gives the waiting ones' file, still locked.
    fn catch_up(&self, connection: &Connection) -> anyhow::Result<(bool, Option<Waiting>)> {
        let mut waiting =
            Waiting::has_any(&self.folder).then(|| Waiting::lock(&self.folder)).transpose()?;
        let earlier = waiting.as_mut().map_or(Ok(vec![]), Waiting::changes)?;
        let mut has_displaced = false;
        for change in earlier.iter().chain(&self.unwritten) {
            has_displaced |= database::apply(connection, change)?;
        }
        Ok((has_displaced, waiting))
    }

    fn read<T: Default>(
        &mut self,
        query: impl Fn(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T> {
        let is_up_to_date = self.flush().is_ok() && !Waiting::has_any(&self.folder);
        if is_up_to_date && !self.folder.join(FILE_NAME).exists() {
            return Ok(T::default());
        }
        let mut read_in_place = || -> anyhow::Result<T> {
            let connection = self.connect()?;
            Ok(query(self.connection.insert(connection))?)
        };
        let found = match is_up_to_date.then(&mut read_in_place) {
            Some(Ok(found)) => Ok(found),
            _ => self.read_a_copy(query),
        };
        found.map_err(|cause| self.error(&cause))
    }

    /// A copy can be read while the file is held, and can take the changes that are waiting.
    fn read_a_copy<T>(
        &self,
        query: impl Fn(&Connection) -> rusqlite::Result<T>,
    ) -> anyhow::Result<T> {
        let scratch = tempfile::tempdir()?;
        let (original, copy) = (self.folder.join(FILE_NAME), scratch.path().join(FILE_NAME));
        if original.exists() {
            // Not `fs::copy`, which would make the copy of a read-only file read-only.
            std::fs::write(&copy, std::fs::read(original)?)?;
        }
        let mut connection = database::open(&copy, Duration::ZERO)?;
        let transaction = connection.transaction()?;
        self.catch_up(&transaction)?;
        Ok(query(&transaction)?)
    }
}

fn is_busy(error: &anyhow::Error) -> bool {
    let code = error.downcast_ref().and_then(rusqlite::Error::sqlite_error_code);
    code == Some(ErrorCode::DatabaseBusy)
}
