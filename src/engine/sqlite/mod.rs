mod describe;
mod math;

use std::sync::Arc;
use std::sync::atomic::{AtomicU8, AtomicU32, Ordering::Relaxed};

use rusqlite::config::DbConfig;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::limits::Limit;
use rusqlite::types::{Assign, ToSql, ValueRef};
use rusqlite::{Connection, ErrorCode, ffi};

use super::{Access, Caller, Collector, Effort, Engine, ErrorKind, OWN, Scan, Schema, SqlError};
use crate::limits::RESULT_BYTES;
use crate::sql::{Statement, identifier, identifiers};
use crate::value::{Row, Table, Value};

/// Room for a whole chunk of answers to stay prepared.
const PREPARED_STATEMENTS: usize = 1_024;
const STEPS_PER_TICK: i32 = 10_000;
const IMPATIENT_TICKS: u32 = 200;
/// The authorizer's level for the program's own statements, one above any `Access`.
const TRUSTED: u8 = Access::Anything as u8 + 1;

pub struct Sqlite {
    connection: Connection,
    scan: Scan,
    effort: Effort,
    level: Arc<AtomicU8>,
    ticks_left: Arc<AtomicU32>,
}

impl Sqlite {
    pub fn open(scan: Scan) -> Result<Self, SqlError> {
        static CONFIGURED: std::sync::Once = std::sync::Once::new();
        // SAFETY: this option takes one int. If SQLite is already running the call is just refused.
        // Counting memory takes a lock on every allocation, and the process has its own limit.
        CONFIGURED.call_once(|| unsafe {
            ffi::sqlite3_config(ffi::SQLITE_CONFIG_MEMSTATUS, 0);
        });

        let mut connection = Connection::open_in_memory()?;
        connection.set_prepared_statement_cache_capacity(PREPARED_STATEMENTS);
        connection.pragma_update(None, "temp_store", "memory")?;
        connection.pragma_update(None, "reverse_unordered_selects", scan == Scan::Reversed)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DEFENSIVE, true)?;
        connection.set_limit(Limit::SQLITE_LIMIT_ATTACHED, 0)?;
        connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, RESULT_BYTES as i32)?;
        math::register(&mut connection)?;

        let level = Arc::new(AtomicU8::new(TRUSTED));
        let ticks_left = Arc::new(AtomicU32::new(u32::MAX));
        let (seen_level, ticks) = (level.clone(), ticks_left.clone());
        connection.authorizer(Some(move |asked: AuthContext| {
            if level_needed(&asked.action) <= seen_level.load(Relaxed) {
                Authorization::Allow
            } else {
                Authorization::Deny
            }
        }))?;
        connection
            .progress_handler(STEPS_PER_TICK, Some(move || ticks.fetch_sub(1, Relaxed) == 0))?;
        Ok(Self { connection, scan, effort: Effort::default(), level, ticks_left })
    }

    fn act_for(&self, caller: Caller) {
        self.level.store(if caller == OWN { TRUSTED } else { caller.access as u8 }, Relaxed);
        let is_hurried = self.effort.impatient && !self.effort.large;
        self.ticks_left.store(if is_hurried { IMPATIENT_TICKS } else { u32::MAX }, Relaxed);
    }
}

fn level_needed(action: &AuthAction) -> u8 {
    use AuthAction::*;
    const DESCRIBING: &str =
        "table_info table_xinfo table_list index_list index_info foreign_key_list";
    match action {
        Function { function_name: "load_extension" | "fts3_tokenizer" } => TRUSTED + 1,
        Select | Read { .. } | Function { .. } | Recursive => Access::Read as u8,
        Pragma { pragma_name, .. } if DESCRIBING.split(' ').any(|it| it == *pragma_name) => {
            Access::Read as u8
        }
        // Table-valued functions such as json_each declare themselves this way on first use.
        Update { table_name: "sqlite_master", .. } => Access::Read as u8,
        Pragma { .. } | Attach { .. } | Detach { .. } | CreateVtable { .. } | Unknown { .. } => {
            TRUSTED
        }
        CreateTrigger { .. } | CreateTempTrigger { .. } => Access::Anything as u8,
        _ => Access::Write as u8,
    }
}

impl Engine for Sqlite {
    fn run(&mut self, sql: &str, caller: Caller) -> Result<Table, SqlError> {
        self.act_for(caller);
        let mut statement = self.connection.prepare_cached(sql)?;
        if caller.access == Access::Read && !statement.readonly() {
            return Err(SqlError::refused_by_engine());
        }
        if statement.parameter_count() > 0 {
            return Err(SqlError::other(
                "Nothing fills in parameters here. Write the value itself.",
            ));
        }
        let mut result = Collector::new(Vec::new());
        let mut rows = statement.raw_query();
        while let Some(row) = rows.next()? {
            let cells = (0..row.as_ref().column_count())
                .map(|at| row.get_ref(at).map_or(Value::Null, cell));
            result.push(cells.collect())?;
        }
        drop(rows);
        // Read last, since a statement is prepared again when the schema has changed.
        result.table.columns = statement.column_names().map(str::to_owned).collect();
        Ok(result.table)
    }

    fn insert(&mut self, table: &str, columns: &[String], rows: &[Row]) -> Result<(), SqlError> {
        if rows.is_empty() {
            return Ok(());
        }
        let marks = vec!["?"; columns.len()].join(",");
        let sql = format!(
            "INSERT INTO main.{} ({}) VALUES ({marks})",
            identifier(table),
            identifiers(columns)
        );
        self.run("BEGIN", OWN)?;
        let inserted = self.connection.prepare_cached(&sql).and_then(|mut insert| {
            rows.iter()
                .try_for_each(|row| insert.execute(rusqlite::params_from_iter(row)).map(drop))
        });
        self.run(if inserted.is_ok() { "COMMIT" } else { "ROLLBACK" }, OWN)?;
        Ok(inserted?)
    }

    fn enforce(&mut self, on: bool) -> Result<(), SqlError> {
        self.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_FKEY, on)?;
        self.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER, on)?;
        Ok(())
    }

    fn in_transaction(&self, _: Caller) -> bool {
        !self.connection.is_autocommit()
    }

    fn reconnect(&mut self, caller: Caller) -> Result<(), SqlError> {
        if self.in_transaction(caller) {
            self.run("ROLLBACK", OWN)?;
        }
        let temporary = "SELECT type, name FROM temp.sqlite_master WHERE name NOT LIKE 'sqlite%' ORDER BY rowid DESC";
        for row in self.run(temporary, OWN)?.rows {
            self.run(
                &format!("DROP {} IF EXISTS temp.{}", row[0], identifier(&row[1].to_string())),
                OWN,
            )?;
        }
        Ok(())
    }

    fn reset(&mut self) -> Result<(), SqlError> {
        *self = Self { effort: self.effort, ..Self::open(self.scan)? };
        Ok(())
    }

    fn set_effort(&mut self, effort: Effort) {
        self.effort = effort;
    }

    fn describe(&mut self, _: &[Statement]) -> Result<Schema, SqlError> {
        describe::schema(self)
    }
}

fn cell(value: ValueRef) -> Value {
    match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => Value::Int(number),
        ValueRef::Real(number) => Value::Float(number),
        ValueRef::Text(bytes) => Value::text(String::from_utf8_lossy(bytes)),
        ValueRef::Blob(bytes) => Value::Blob(bytes.into()),
    }
}

impl ToSql for Value {
    fn to_sql(&self, slot: Assign) -> rusqlite::Result<()> {
        match self {
            Self::Null => ValueRef::Null.to_sql(slot),
            Self::Bool(flag) => flag.to_sql(slot),
            Self::Int(number) => number.to_sql(slot),
            Self::Text(text) | Self::Other(text) => text.to_sql(slot),
            Self::Blob(bytes) => bytes.to_sql(slot),
            Self::Date(_) | Self::Timestamp(_) => self.to_string().to_sql(slot),
            _ => self.as_f64().to_sql(slot),
        }
    }
}

impl From<rusqlite::Error> for SqlError {
    fn from(error: rusqlite::Error) -> Self {
        let (code, message, offset) = match error {
            rusqlite::Error::SqlInputError { error, msg, offset, .. } => {
                (error, msg, offset.try_into().ok())
            }
            rusqlite::Error::SqliteFailure(code, message) => {
                (code, message.unwrap_or_else(|| code.to_string()), None)
            }
            other => return Self::other(other.to_string()),
        };
        let kind = match (code.code, code.extended_code.get()) {
            (ErrorCode::OutOfMemory, _) => return Self::out_of_memory(),
            (ErrorCode::OperationInterrupted, _) => return Self::runaway(),
            (ErrorCode::AuthorizationForStatementDenied, _) => return Self::refused_by_engine(),
            (ErrorCode::TooBig, _) => ErrorKind::Limit,
            (_, ffi::SQLITE_CONSTRAINT_UNIQUE | ffi::SQLITE_CONSTRAINT_PRIMARYKEY) => {
                ErrorKind::DuplicateKey
            }
            _ if message.starts_with("not authorized") => ErrorKind::NotAllowed,
            _ => ErrorKind::Other,
        };
        Self { offset, ..Self::new(kind, message) }
    }
}
