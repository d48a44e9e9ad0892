mod describe;
mod math;

use std::sync::Arc;
use std::sync::atomic::{AtomicU8, AtomicU32, Ordering::Relaxed};

use rusqlite::config::DbConfig;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::limits::Limit;
use rusqlite::types::{Assign, ToSql, ValueRef};
use rusqlite::{Connection, ErrorCode, ffi};

use super::traits::{Import, Traits};
use super::{
    AUTHOR, Access, Caller, Collector, Effort, Engine, ErrorKind, OWN, Purpose, Scan, Schema, Seat,
    SqlError, TableDef,
};
use crate::limits::RESULT_BYTES;
use crate::sql::{Dialect, Statement};
use crate::value::{Database, Row, Table, Value};

pub const TRAITS: Traits = Traits {
    name: "SQLite",
    has_cheap_runs: true,
    answers_at_once: 512,
    prefers_series: false,
    reversal: Some("PRAGMA reverse_unordered_selects = ON"),
    has_loose_types: true,
    allows_own_parent: true,
    import: Import::Plain,
    plan_prefix: "EXPLAIN QUERY PLAN ",
    advice: &[
        ("function: nvl", "Use COALESCE."),
        (
            "function: greatest",
            "In SQLite, max(a, b) is GREATEST. It gives NULL if either is NULL.",
        ),
        ("function: least", "In SQLite, min(a, b) is LEAST. It gives NULL if either is NULL."),
        ("function: now", "In SQLite, use datetime('now')."),
        ("function: date_trunc", "In SQLite, use date(day, 'start of month') or strftime."),
        ("function: datediff", "In SQLite, use julianday(a) - julianday(b)."),
        (
            "near \"do\"",
            "SQLite reads the ON of ON CONFLICT as the start of a join. Put `WHERE true` between the SELECT and ON CONFLICT.",
        ),
    ],
    lacks: &[
        ("MERGE INTO", "SQLite has no MERGE. Use INSERT ... ON CONFLICT DO UPDATE."),
        ("QUALIFY", "SQLite has no QUALIFY. Compute the window in a WITH, then filter."),
        ("DISTINCT ON", "SQLite has no DISTINCT ON. Use ROW_NUMBER."),
        ("INTERVAL", "SQLite has no INTERVAL. Use datetime(moment, '-1 day')."),
        ("::", "SQLite has no `::`. Use CAST(value AS type)."),
        ("TRUNCATE", "SQLite has no TRUNCATE. Use DELETE FROM."),
    ],
    own_memory: 0,
    sample: super::schema::sample,
    overriding: "",
    rule_switch: None,
    literal: Value::literal,
    castable: |_, _, rows| rows.into(),
    verb: |statement| statement.verb,
    folds_names: false,
    isolates_code: false,
};

/// Room for a whole chunk of answers to stay prepared.
const PREPARED_STATEMENTS: usize = 1_024;
const STEPS_PER_TICK: i32 = 10_000;
const IMPATIENT_TICKS: u32 = 200;
/// The authorizer's level for the program's own statements, one above any `Access`.
const TRUSTED: u8 = Access::Anything as u8 + 1;

pub struct Sqlite {
    connection: Connection,
    schema: Arc<Schema>,
    purpose: Purpose,
    seat: Seat,
    effort: Effort,
    level: Arc<AtomicU8>,
    ticks_left: Arc<AtomicU32>,
}

impl Sqlite {
    pub fn open(schema: Arc<Schema>, seat: Seat, purpose: Purpose) -> Result<Self, SqlError> {
        static CONFIGURED: std::sync::Once = std::sync::Once::new();
        // SAFETY: this option takes one int. If SQLite is already running the call is just refused.
        // Counting memory takes a lock on every allocation, and the process has its own limit.
        CONFIGURED.call_once(|| unsafe {
            ffi::sqlite3_config(ffi::SQLITE_CONFIG_MEMSTATUS, 0);
        });

        let mut connection = Connection::open_in_memory()?;
        connection.set_prepared_statement_cache_capacity(PREPARED_STATEMENTS);
        connection.pragma_update(None, "temp_store", "memory")?;
        connection.pragma_update(
            None,
            "reverse_unordered_selects",
            seat == Seat::Shared(Scan::Reversed),
        )?;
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
        Ok(Self { connection, schema, purpose, seat, effort: Effort::default(), level, ticks_left })
    }

    fn act_for(&self, caller: Caller) {
        self.level.store(if caller.is_own() { TRUSTED } else { caller.access as u8 }, Relaxed);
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
            return Err(SqlError::has_parameters());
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

    fn refill(&mut self, database: &Database, stale: &[bool], _: bool) -> Result<(), SqlError> {
        let schema = self.schema.clone();
        // AUTOINCREMENT remembers rows that are gone.
        let counts = |table: &TableDef| table.sql.to_uppercase().contains("AUTOINCREMENT");
        let forgets = self.purpose != Purpose::Reading && schema.tables.iter().any(counts);
        if forgets {
            self.run("DELETE FROM sqlite_sequence", OWN)?;
        }
        for (at, table) in schema.tables.iter().enumerate().filter(|(at, _)| forgets || stale[*at])
        {
            self.run(&format!("DELETE FROM {}", table.own_rows), OWN)?;
            self.insert(table, &table.column_names(), &database.0[at])?;
        }
        Ok(())
    }

    fn insert(
        &mut self,
        table: &TableDef,
        columns: &[String],
        rows: &[Row],
    ) -> Result<(), SqlError> {
        if rows.is_empty() {
            return Ok(());
        }
        let marks = vec!["?"; columns.len()].join(",");
        let sql = format!(
            "INSERT INTO {} ({}) VALUES ({marks})",
            table.qualified,
            Dialect::Sqlite.identifiers(columns)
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

    fn hang_up(&mut self, caller: Caller, has_defined: bool) -> Result<(), SqlError> {
        if self.in_transaction(caller) {
            self.run("ROLLBACK", OWN)?;
        }
        if !has_defined {
            return Ok(());
        }
        let temporary = "SELECT type, name FROM temp.sqlite_master WHERE name NOT LIKE 'sqlite%' ORDER BY rowid DESC";
        for row in self.run(temporary, OWN)?.rows {
            self.run(
                &format!(
                    "DROP {} IF EXISTS temp.{}",
                    row[0],
                    Dialect::Sqlite.identifier(&row[1].to_string())
                ),
                OWN,
            )?;
        }
        Ok(())
    }

    fn reset(&mut self) -> Result<(), SqlError> {
        *self = Self {
            effort: self.effort,
            ..Self::open(self.schema.clone(), self.seat, self.purpose.clone())?
        };
        Ok(())
    }

    fn set_effort(&mut self, effort: Effort) {
        self.effort = effort;
    }

    fn import(&mut self, statement: &Statement, _: Option<&str>) -> Result<(), SqlError> {
        // A dump's rows come in any order. Their references are checked once all are in.
        self.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_FKEY, false)?;
        self.run(&statement.sql, AUTHOR).map(drop)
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
