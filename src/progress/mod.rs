//! Drafts, attempts and passes, in a versioned SQLite file.
//!
//! No work is ever deleted from it, and a file that cannot be read is never written.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, OptionalExtension, TransactionBehavior, params};
use serde::Serialize;

use crate::lesson::Lab;

const FILE_NAME: &str = "progress.sqlite";
const APPLICATION_ID: i32 = i32::from_be_bytes(*b"SQDR");

/// One step for each format version. A released step is never edited.
const MIGRATIONS: &[&str] = &["
    CREATE TABLE drafts (
        course TEXT NOT NULL, lab TEXT NOT NULL, sql TEXT,
        hints_shown INTEGER NOT NULL DEFAULT 0, solution_shown INTEGER NOT NULL DEFAULT 0,
        opened_at REAL, PRIMARY KEY (course, lab));
    CREATE TABLE attempts (
        id INTEGER PRIMARY KEY, course TEXT NOT NULL, lab TEXT NOT NULL, sql TEXT NOT NULL,
        outcome TEXT NOT NULL, lab_hash TEXT, at INTEGER NOT NULL DEFAULT (unixepoch()));
    CREATE INDEX attempts_by_lab ON attempts (course, lab);
    CREATE TABLE courses (path TEXT PRIMARY KEY);"];

#[derive(Debug, thiserror::Error)]
#[error("Cannot use the progress file {}: {cause}. It has been left as it is.", path.display())]
pub struct ProgressError {
    path: PathBuf,
    cause: String,
}

pub type Result<T> = std::result::Result<T, ProgressError>;

/// What a draft is kept under: a lab, or a scratchpad.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    pub course: String,
    pub lab: String,
}

impl Key {
    pub fn of(lab: &Lab) -> Self {
        Self { course: lab.course.clone(), lab: lab.id.clone() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    New,
    Started,
    Passed,
}

#[derive(Clone, Debug, Default)]
pub struct Standing {
    pub draft: Option<String>,
    pub hints_shown: usize,
    /// The solution was shown before the lab had been passed.
    pub solution_shown: bool,
    pub opened_at: Option<f64>,
    pub last_attempt: Option<String>,
    /// The last passing answer, and the lab's content hash at the time.
    pub pass: Option<(String, String)>,
}

impl Standing {
    pub fn status(&self) -> Status {
        match self {
            Self { pass: Some(_), .. } => Status::Passed,
            Self { draft: None, last_attempt: None, .. } => Status::New,
            _ => Status::Started,
        }
    }

    pub fn is_pass_outdated(&self, lab: &Lab) -> bool {
        self.pass.as_ref().is_some_and(|(_, hash)| *hash != lab.content_hash())
    }
}

#[derive(Clone, Debug)]
pub struct Attempt {
    pub sql: String,
    /// A verdict, or why a draft was set aside.
    pub outcome: String,
    pub at: chrono::DateTime<chrono::Utc>,
}

pub struct Progress {
    connection: Connection,
    path: PathBuf,
}

impl Progress {
    pub fn open(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE_NAME);
        match open_checked(folder, &path) {
            Ok(connection) => Ok(Self { connection, path }),
            Err(cause) => Err(ProgressError { path, cause: cause.to_string() }),
        }
    }

    /// Opens the file only if there is one, so that looking does not create it.
    pub fn open_existing(folder: &Path) -> Result<Option<Self>> {
        folder.join(FILE_NAME).exists().then(|| Self::open(folder)).transpose()
    }

    fn with<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        work(&self.connection)
            .map_err(|cause| ProgressError { path: self.path.clone(), cause: cause.to_string() })
    }

    pub fn standings(&self) -> Result<HashMap<Key, Standing>> {
        self.with(|connection| {
            let mut all: HashMap<Key, Standing> = HashMap::new();
            let key = |row: &rusqlite::Row| {
                Ok::<_, rusqlite::Error>(Key { course: row.get(0)?, lab: row.get(1)? })
            };
            let mut drafts = connection.prepare(
                "SELECT course, lab, sql, hints_shown, solution_shown, opened_at FROM drafts",
            )?;
            let mut rows = drafts.query([])?;
            while let Some(row) = rows.next()? {
                let hints_shown = row.get::<_, u32>(3)? as usize;
                let standing = Standing {
                    draft: row.get(2)?,
                    hints_shown,
                    solution_shown: row.get(4)?,
                    opened_at: row.get(5)?,
                    ..Standing::default()
                };
                all.insert(key(row)?, standing);
            }
            let mut latest = connection.prepare(
                "SELECT course, lab, sql, outcome = 'pass', lab_hash, max(id) FROM attempts
                 WHERE lab_hash IS NOT NULL GROUP BY course, lab, outcome = 'pass' ORDER BY 6",
            )?;
            let mut rows = latest.query([])?;
            while let Some(row) = rows.next()? {
                let standing = all.entry(key(row)?).or_default();
                standing.last_attempt = row.get(2)?;
                if row.get(3)? {
                    standing.pass = Some((row.get(2)?, row.get(4)?));
                }
            }
            Ok(all)
        })
    }

    /// Saves a draft. `known` is the one that this window last read or wrote: if another window has
    /// saved since, its text goes to the history first, and this returns true.
    pub fn save_draft(&self, key: &Key, sql: &str, known: Option<&str>) -> Result<bool> {
        self.with(|connection| {
            let transaction =
                rusqlite::Transaction::new_unchecked(connection, TransactionBehavior::Immediate)?;
            let select = "SELECT sql FROM drafts WHERE course = ? AND lab = ?";
            let stored: Option<String> = transaction
                .query_row(select, [&key.course, &key.lab], |row| row.get(0))
                .optional()?
                .flatten();
            let rival = stored.filter(|stored| Some(stored.as_str()) != known && stored != sql);
            if let Some(rival) = &rival {
                add_attempt(&transaction, key, rival, "other window", None)?;
            }
            set(&transaction, key, "sql", &sql)?;
            transaction.commit().map(|()| rival.is_some())
        })
    }

    /// Adds to the history: a graded answer with its lab's hash, or a draft that is being replaced.
    pub fn record(
        &self,
        key: &Key,
        sql: &str,
        outcome: &str,
        lab_hash: Option<&str>,
    ) -> Result<()> {
        self.with(|connection| add_attempt(connection, key, sql, outcome, lab_hash))
    }

    pub fn mark_opened(&self, key: &Key, at: f64) -> Result<()> {
        self.with(|connection| set(connection, key, "opened_at", &at))
    }

    pub fn mark_hints_shown(&self, key: &Key, hints: usize) -> Result<()> {
        self.with(|connection| set(connection, key, "hints_shown", &(hints as i64)))
    }

    pub fn mark_solution_shown(&self, key: &Key) -> Result<()> {
        self.with(|connection| set(connection, key, "solution_shown", &true))
    }

    /// Newest first.
    pub fn history(&self, key: &Key) -> Result<Vec<Attempt>> {
        self.with(|connection| {
            let mut select = connection.prepare("SELECT sql, outcome, at FROM attempts WHERE course = ? AND lab = ? ORDER BY id DESC")?;
            let attempt = |row: &rusqlite::Row| {
                Ok(Attempt { sql: row.get(0)?, outcome: row.get(1)?, at: chrono::DateTime::from_timestamp(row.get(2)?, 0).unwrap_or_default() })
            };
            select.query_map([&key.course, &key.lab], attempt)?.collect()
        })
    }

    pub fn remember_course(&self, path: &Path) -> Result<()> {
        self.with(|connection| {
            connection
                .execute("INSERT OR IGNORE INTO courses VALUES (?)", [path.to_string_lossy()])
                .map(drop)
        })
    }

    pub fn forget_course(&self, path: &Path) -> Result<()> {
        self.with(|connection| {
            connection
                .execute("DELETE FROM courses WHERE path = ?", [path.to_string_lossy()])
                .map(drop)
        })
    }

    pub fn courses(&self) -> Result<Vec<PathBuf>> {
        self.with(|connection| {
            let mut select = connection.prepare("SELECT path FROM courses ORDER BY rowid")?;
            select.query_map([], |row| row.get::<_, String>(0).map(PathBuf::from))?.collect()
        })
    }
}

fn set(
    connection: &Connection,
    key: &Key,
    column: &str,
    value: &dyn rusqlite::ToSql,
) -> rusqlite::Result<()> {
    let upsert = format!(
        "INSERT INTO drafts (course, lab, {column}) VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET {column} = excluded.{column}"
    );
    connection.execute(&upsert, params![key.course, key.lab, value]).map(drop)
}

fn add_attempt(
    connection: &Connection,
    key: &Key,
    sql: &str,
    outcome: &str,
    lab_hash: Option<&str>,
) -> rusqlite::Result<()> {
    let insert =
        "INSERT INTO attempts (course, lab, sql, outcome, lab_hash) VALUES (?, ?, ?, ?, ?)";
    connection.execute(insert, params![key.course, key.lab, sql, outcome, lab_hash]).map(drop)
}

fn open_checked(folder: &Path, path: &Path) -> anyhow::Result<Connection> {
    std::fs::create_dir_all(folder)?;
    let mut connection = Connection::open(path)?;
    connection.busy_timeout(Duration::from_secs(5))?;
    let health: String = connection.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
    anyhow::ensure!(health == "ok", "it is damaged");
    if version(&connection)? < MIGRATIONS.len() {
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        // Another window may have got here first.
        MIGRATIONS[version(&transaction)?..]
            .iter()
            .try_for_each(|step| transaction.execute_batch(step))?;
        transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
        transaction.pragma_update(None, "user_version", MIGRATIONS.len() as i64)?;
        transaction.commit()?;
    }
    Ok(connection)
}

fn version(connection: &Connection) -> anyhow::Result<usize> {
    let about = "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_schema) FROM pragma_user_version, pragma_application_id";
    let (version, owner, objects): (u32, i32, i64) =
        connection.query_row(about, [], |row| row.try_into())?;
    anyhow::ensure!(
        owner == APPLICATION_ID || (objects == 0 && version == 0),
        "it belongs to another program"
    );
    anyhow::ensure!(version as usize <= MIGRATIONS.len(), "a later sqldrill wrote it");
    Ok(version as usize)
}
