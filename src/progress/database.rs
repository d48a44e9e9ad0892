//! The progress file's tables, and the SQL on them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, OptionalExtension, Result, TransactionBehavior, params};

use super::records::{Attempt, Change, Key, Standing};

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

pub fn standings(connection: &Connection) -> Result<HashMap<Key, Standing>> {
    let mut all: HashMap<Key, Standing> = HashMap::new();
    let key = |row: &rusqlite::Row| {
        Ok::<_, rusqlite::Error>(Key { course: row.get(0)?, lab: row.get(1)? })
    };
    let mut drafts = connection
        .prepare("SELECT course, lab, sql, hints_shown, solution_shown, opened_at FROM drafts")?;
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
}

/// Newest first.
pub fn history(connection: &Connection, key: &Key) -> Result<Vec<Attempt>> {
    let mut select = connection.prepare(
        "SELECT sql, outcome, at FROM attempts WHERE course = ? AND lab = ? ORDER BY id DESC",
    )?;
    let attempt = |row: &rusqlite::Row| {
        let at = chrono::DateTime::from_timestamp(row.get(2)?, 0).unwrap_or_default();
        Ok(Attempt { sql: row.get(0)?, outcome: row.get(1)?, at })
    };
    select.query_map([&key.course, &key.lab], attempt)?.collect()
}

pub fn courses(connection: &Connection) -> Result<Vec<PathBuf>> {
    let mut select = connection.prepare("SELECT path FROM courses ORDER BY rowid")?;
    select.query_map([], |row| row.get::<_, String>(0).map(PathBuf::from))?.collect()
}

/// Says whether it sent another window's draft to the history.
pub fn apply(connection: &Connection, change: &Change) -> Result<bool> {
    match change {
        Change::Draft { key, sql, known } => return save_draft(connection, key, sql, known),
        Change::Attempt { key, sql, outcome, lab_hash, at } => connection.execute(
            "INSERT INTO attempts (course, lab, sql, outcome, lab_hash, at) VALUES (?, ?, ?, ?, ?, ?)",
            params![key.course, key.lab, sql, outcome, lab_hash, at],
        ),
        Change::Opened { key, at } => set(connection, key, "opened_at", at),
        Change::HintsShown { key, hints } => set(connection, key, "hints_shown", hints),
        Change::SolutionShown { key } => set(connection, key, "solution_shown", &true),
        Change::CourseRemembered { path } => connection.execute("INSERT OR IGNORE INTO courses VALUES (?)", [path]),
        Change::CourseForgotten { path } => connection.execute("DELETE FROM courses WHERE path = ?", [path]),
    }?;
    Ok(false)
}

fn save_draft(
    connection: &Connection,
    key: &Key,
    sql: &str,
    known: &Option<String>,
) -> Result<bool> {
    let select = "SELECT sql FROM drafts WHERE course = ? AND lab = ?";
    let stored: Option<String> = connection
        .query_row(select, [&key.course, &key.lab], |row| row.get(0))
        .optional()?
        .flatten();
    let rival = stored.filter(|stored| Some(stored) != known.as_ref() && stored != sql);
    if let Some(rival) = &rival {
        apply(connection, &Change::attempt(key.clone(), rival.clone(), "other window", None))?;
    }
    set(connection, key, "sql", &sql)?;
    Ok(rival.is_some())
}

fn set(
    connection: &Connection,
    key: &Key,
    column: &str,
    value: &dyn rusqlite::ToSql,
) -> Result<usize> {
    let upsert = format!(
        "INSERT INTO drafts (course, lab, {column}) VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET {column} = excluded.{column}"
    );
    connection.execute(&upsert, params![key.course, key.lab, value])
}

/// `patience` is how long to wait for another program to let go of it.
pub fn open(path: &Path, patience: Duration) -> anyhow::Result<Connection> {
    let mut connection = Connection::open(path)?;
    connection.busy_timeout(patience)?;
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
