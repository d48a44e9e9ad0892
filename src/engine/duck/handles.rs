//! Owners for the handles of DuckDB's C API.
//!
//! The crate's safe `Connection::prepare` runs every statement but the last, and does not tell a
//! statement's type, so the sandbox cannot be built on it.

use std::ffi::{CStr, CString, c_char};
use std::ptr::{null, null_mut};
use std::sync::mpsc;
use std::time::Duration;

use duckdb::ffi;

use super::vector;
use crate::engine::{Collector, ErrorKind, SqlError};
use crate::value::{Row, Table, Value};

// SAFETY, for every block in this file: each handle comes from DuckDB, is owned by exactly one of
// these structs and is destroyed once, in `drop`. Strings outlive the calls that borrow them.

pub struct Instance(ffi::duckdb_database);
pub struct Connection(ffi::duckdb_connection);
pub struct Prepared(ffi::duckdb_prepared_statement);
struct Parsed(ffi::duckdb_extracted_statements);
struct Outcome(ffi::duckdb_result);
struct Chunk(ffi::duckdb_data_chunk);
struct Appender(ffi::duckdb_appender);

#[derive(Clone, Copy)]
pub enum StatementType {
    Read,
    Write,
    /// One statement that DuckDB carries out as several.
    Several,
    Other,
}

macro_rules! destroy_on_drop {
    ($($owner:ty, $field:tt => $destroy:ident;)*) => {$(
        impl Drop for $owner {
            fn drop(&mut self) {
                unsafe { ffi::$destroy(&mut self.$field) };
            }
        }
    )*};
}

destroy_on_drop! {
    Instance, 0 => duckdb_close;
    Connection, 0 => duckdb_disconnect;
    Prepared, 0 => duckdb_destroy_prepare;
    Outcome, 0 => duckdb_destroy_result;
    Chunk, 0 => duckdb_destroy_data_chunk;
    Appender, 0 => duckdb_appender_destroy;
    Parsed, 0 => duckdb_destroy_extracted;
}

fn c_string(text: &str) -> Result<CString, SqlError> {
    CString::new(text).map_err(|_| SqlError::other("SQL cannot hold a NUL character."))
}

/// A copy of a string that DuckDB owns.
pub(super) unsafe fn copied(text: *const c_char) -> String {
    if text.is_null() {
        String::new()
    } else {
        unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
    }
}

/// Reads an error, which `errors_as_json` gives with its position.
fn failure(raw: String) -> SqlError {
    let json =
        raw.find('{').and_then(|at| serde_json::from_str::<serde_json::Value>(&raw[at..]).ok());
    let field = |name: &str| json.as_ref().and_then(|json| json[name].as_str());
    let message = field("exception_message").unwrap_or(&raw);
    let class =
        field("exception_type").unwrap_or_else(|| raw.split(" Error").next().unwrap_or_default());
    let is_read_only =
        message.contains("read-only mode") || message.contains("disabled by configuration");
    let kind = match class {
        _ if class.starts_with("Out of Memory") || message.contains("bad_alloc") => {
            return SqlError::out_of_memory();
        }
        "INTERRUPT" | "Interrupt" => return SqlError::runaway(),
        "Permission" => ErrorKind::NotAllowed,
        _ if is_read_only => ErrorKind::NotAllowed,
        _ if message.to_lowercase().contains("duplicate key")
            || message.contains("same target row") =>
        {
            ErrorKind::DuplicateKey
        }
        _ => ErrorKind::Other,
    };
    SqlError {
        offset: field("position").and_then(|at| at.parse().ok()),
        ..SqlError::new(kind, message)
    }
}

impl Instance {
    pub fn open(settings: &[(&str, &str)]) -> Result<Self, SqlError> {
        let mut config = null_mut();
        let mut database = null_mut();
        let mut error = null_mut();
        unsafe {
            ffi::duckdb_create_config(&mut config);
            for (name, value) in settings {
                ffi::duckdb_set_config(config, c_string(name)?.as_ptr(), c_string(value)?.as_ptr());
            }
            let state = ffi::duckdb_open_ext(null(), &mut database, config, &mut error);
            ffi::duckdb_destroy_config(&mut config);
            let message = copied(error);
            ffi::duckdb_free(error.cast());
            if state == ffi::DuckDBSuccess { Ok(Self(database)) } else { Err(failure(message)) }
        }
    }

    pub fn connect(&self) -> Result<Connection, SqlError> {
        let mut connection = Connection(null_mut());
        match unsafe { ffi::duckdb_connect(self.0, &mut connection.0) } {
            ffi::DuckDBSuccess => Ok(connection),
            _ => Err(SqlError::other("DuckDB refused a connection.")),
        }
    }
}

impl Connection {
    /// Runs the program's own statements, with no guard.
    pub fn batch(&self, sql: &str) -> Result<(), SqlError> {
        let sql = c_string(sql)?;
        Outcome::of(|result| unsafe { ffi::duckdb_query(self.0, sql.as_ptr(), result) }).map(drop)
    }

    /// Prepares exactly one statement, and runs nothing.
    pub fn prepare(&self, sql: &str) -> Result<Prepared, SqlError> {
        let sql = c_string(sql)?;
        let mut parsed = Parsed(null_mut());
        let mut prepared = Prepared(null_mut());
        unsafe {
            match ffi::duckdb_extract_statements(self.0, sql.as_ptr(), &mut parsed.0) {
                0 => return Err(failure(copied(ffi::duckdb_extract_statements_error(parsed.0)))),
                1 => {}
                _ => return Err(SqlError::other("This has to be exactly one statement.")),
            }
            match ffi::duckdb_prepare_extracted_statement(self.0, parsed.0, 0, &mut prepared.0) {
                ffi::DuckDBSuccess => Ok(prepared),
                _ => Err(failure(copied(ffi::duckdb_prepare_error(prepared.0)))),
            }
        }
    }

    /// Does `work`, interrupting it once it has used `patience` of CPU time.
    pub fn with_patience<T>(&self, patience: Option<Duration>, work: impl FnOnce() -> T) -> T {
        let Some(patience) = patience else { return work() };
        let (finished, waiting) = mpsc::channel::<()>();
        let handle = self.0 as usize;
        let started = cpu_time::ProcessTime::now();
        std::thread::scope(|scope| {
            scope.spawn(move || {
                while waiting.recv_timeout(patience / 8) == Err(mpsc::RecvTimeoutError::Timeout) {
                    if started.elapsed() > patience {
                        // This is the one call that DuckDB allows from another thread.
                        unsafe { ffi::duckdb_interrupt(handle as ffi::duckdb_connection) };
                    }
                }
            });
            let result = work();
            drop(finished);
            result
        })
    }

    pub fn append(&self, table: &str, columns: &[String], rows: &[Row]) -> Result<(), SqlError> {
        // The appender writes as it goes, so a large insert needs a transaction to be undone whole.
        let is_large = rows.len() > 2_048;
        if is_large {
            self.batch("BEGIN")?;
        }
        let result = self.append_rows(table, columns, rows);
        if is_large {
            self.batch(if result.is_ok() { "COMMIT" } else { "ROLLBACK" })?;
        }
        result
    }

    fn append_rows(&self, table: &str, columns: &[String], rows: &[Row]) -> Result<(), SqlError> {
        let mut appender = Appender(null_mut());
        let state = unsafe {
            ffi::duckdb_appender_create(self.0, null(), c_string(table)?.as_ptr(), &mut appender.0)
        };
        appender.check(state)?;
        for column in columns {
            appender.check(unsafe {
                ffi::duckdb_appender_add_column(appender.0, c_string(column)?.as_ptr())
            })?;
        }
        for row in rows {
            row.iter().try_for_each(|cell| appender.check(appender.push(cell)))?;
            appender.check(unsafe { ffi::duckdb_appender_end_row(appender.0) })?;
        }
        appender.check(unsafe { ffi::duckdb_appender_close(appender.0) })
    }
}

impl Appender {
    fn push(&self, cell: &Value) -> ffi::duckdb_state {
        unsafe {
            match cell {
                Value::Null => ffi::duckdb_append_null(self.0),
                Value::Int(number) => ffi::duckdb_append_int64(self.0, *number),
                Value::Blob(bytes) => {
                    ffi::duckdb_append_blob(self.0, bytes.as_ptr().cast(), bytes.len() as u64)
                }
                // Unlike a plain string, a value is cast to whatever its column holds.
                Value::Interval(_) | Value::Other(_) => {
                    let text = cell.to_string();
                    let mut value =
                        ffi::duckdb_create_varchar_length(text.as_ptr().cast(), text.len() as u64);
                    let state = ffi::duckdb_append_value(self.0, value);
                    ffi::duckdb_destroy_value(&mut value);
                    state
                }
                other => {
                    let text = other.to_string();
                    ffi::duckdb_append_varchar_length(
                        self.0,
                        text.as_ptr().cast(),
                        text.len() as u64,
                    )
                }
            }
        }
    }

    fn check(&self, state: ffi::duckdb_state) -> Result<(), SqlError> {
        if state == ffi::DuckDBSuccess {
            return Ok(());
        }
        let error = failure(unsafe { copied(ffi::duckdb_appender_error(self.0)) });
        // Otherwise destroying the appender would write the rows before the bad one.
        unsafe { ffi::duckdb_appender_clear(self.0) };
        Err(error)
    }
}

impl Prepared {
    pub fn statement_type(&self) -> StatementType {
        use ffi::{
            duckdb_statement_type_DUCKDB_STATEMENT_TYPE_ALTER as ALTER,
            duckdb_statement_type_DUCKDB_STATEMENT_TYPE_CREATE as CREATE,
            duckdb_statement_type_DUCKDB_STATEMENT_TYPE_DELETE as DELETE,
            duckdb_statement_type_DUCKDB_STATEMENT_TYPE_DROP as DROP,
            duckdb_statement_type_DUCKDB_STATEMENT_TYPE_EXPLAIN as EXPLAIN,
            duckdb_statement_type_DUCKDB_STATEMENT_TYPE_INSERT as INSERT,
            duckdb_statement_type_DUCKDB_STATEMENT_TYPE_MERGE_INTO as MERGE,
            duckdb_statement_type_DUCKDB_STATEMENT_TYPE_MULTI as MULTI,
            duckdb_statement_type_DUCKDB_STATEMENT_TYPE_SELECT as SELECT,
            duckdb_statement_type_DUCKDB_STATEMENT_TYPE_TRANSACTION as TRANSACTION,
            duckdb_statement_type_DUCKDB_STATEMENT_TYPE_UPDATE as UPDATE,
            duckdb_statement_type_DUCKDB_STATEMENT_TYPE_VACUUM as ANALYZE,
        };
        match unsafe { ffi::duckdb_prepared_statement_type(self.0) } {
            SELECT | EXPLAIN => StatementType::Read,
            INSERT | UPDATE | DELETE | MERGE | TRANSACTION | ANALYZE | ALTER | CREATE | DROP => {
                StatementType::Write
            }
            MULTI => StatementType::Several,
            _ => StatementType::Other,
        }
    }

    /// The rows of a query. Any other statement gives a table with no columns.
    pub fn execute(&self) -> Result<Table, SqlError> {
        let mut outcome =
            Outcome::of(|result| unsafe { ffi::duckdb_execute_prepared(self.0, result) })?;
        unsafe {
            if ffi::duckdb_result_return_type(outcome.0)
                != ffi::duckdb_result_type_DUCKDB_RESULT_TYPE_QUERY_RESULT
            {
                return Ok(Table::default());
            }
            let width = ffi::duckdb_column_count(&mut outcome.0);
            let mut result = Collector::new(
                (0..width).map(|at| copied(ffi::duckdb_column_name(&mut outcome.0, at))).collect(),
            );
            loop {
                let chunk = Chunk(ffi::duckdb_fetch_chunk(outcome.0));
                if chunk.0.is_null() {
                    return Ok(result.table);
                }
                let column =
                    |at| vector::Vector::new(ffi::duckdb_data_chunk_get_vector(chunk.0, at));
                let columns: Vec<_> = (0..width).map(column).collect();
                for row in 0..ffi::duckdb_data_chunk_get_size(chunk.0) as usize {
                    result.push(
                        columns.iter().map(|column| column.cell(row)).collect::<Result<_, _>>()?,
                    )?;
                }
            }
        }
    }
}

impl Outcome {
    fn of(
        run: impl FnOnce(*mut ffi::duckdb_result) -> ffi::duckdb_state,
    ) -> Result<Self, SqlError> {
        let mut outcome = Self(unsafe { std::mem::zeroed() });
        match run(&mut outcome.0) {
            ffi::DuckDBSuccess => Ok(outcome),
            _ => Err(failure(unsafe { copied(ffi::duckdb_result_error(&mut outcome.0)) })),
        }
    }
}
