//! SQLite and DuckDB behind one trait, and the sandbox that guards both.

mod duck;
mod dump;
mod error;
mod identity;
pub mod postgres;
mod sandbox;
mod schema;
mod script;
mod sqlite;
mod world;

use std::sync::Arc;

pub use error::{ErrorKind, SqlError};
pub use sandbox::{Sandbox, Scan};
pub use schema::{Column, ForeignKey, Link, Schema, TableDef, key_text};
pub use script::{Access, Script};
pub use world::{World, WrittenCase};

use crate::limits::{RESULT_BYTES, RESULT_ROWS, mib};
use crate::sql::{Flavor, Statement};
use crate::value::{Row, Table, Value};

/// Who a statement runs for. Scripts never share a session, so none can see another's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Caller {
    session: u64,
    access: Access,
}

/// The program's own statements.
const OWN: Caller = Caller { session: 0, access: Access::Anything };

/// An embedded database in memory. Statements stay prepared while the rows under them change.
trait Engine {
    /// Runs exactly one statement, if the engine classifies it as one that the caller may run.
    fn run(&mut self, sql: &str, caller: Caller) -> Result<Table, SqlError>;

    /// Adds all of the rows, or none.
    fn insert(&mut self, table: &str, columns: &[String], rows: &[Row]) -> Result<(), SqlError>;

    /// Switches the schema's foreign keys and triggers, which must sleep while rows are swapped.
    fn enforce(&mut self, on: bool) -> Result<(), SqlError>;

    fn in_transaction(&self, caller: Caller) -> bool;

    /// Drops what a caller's connection holds, such as temporary tables.
    fn reconnect(&mut self, caller: Caller) -> Result<(), SqlError>;

    /// Drops everything.
    fn reset(&mut self) -> Result<(), SqlError>;

    fn set_effort(&mut self, effort: Effort);

    /// The tables that `script` has created.
    fn describe(&mut self, script: &[Statement]) -> Result<Schema, SqlError>;
}

#[derive(Clone, Copy, Debug, Default)]
struct Effort {
    /// The tables are large enough for query optimisation to pay.
    large: bool,
    /// Give up early on a statement that runs away, as a mutant of a recursive query can.
    impatient: bool,
}

/// An engine for a schema, with nothing in it yet.
fn open(schema: &Arc<Schema>, scan: Scan) -> Result<Box<dyn Engine>, SqlError> {
    Ok(match schema.flavor {
        Flavor::Sqlite => Box::new(sqlite::Sqlite::open(scan)?),
        Flavor::DuckDb => Box::new(duck::Duck::open(schema.clone())?),
    })
}

/// Gathers a result, and refuses one that outgrows the limits.
struct Collector {
    table: Table,
    bytes: usize,
}

impl Collector {
    fn new(columns: Vec<String>) -> Self {
        Self { table: Table { columns, rows: Vec::new() }, bytes: 0 }
    }

    fn push(&mut self, row: Row) -> Result<(), SqlError> {
        self.bytes += row.iter().map(Value::weight).sum::<usize>();
        self.table.rows.push(row);
        let limit = if self.table.rows.len() > RESULT_ROWS {
            format!("{RESULT_ROWS} rows")
        } else if self.bytes > RESULT_BYTES {
            mib(RESULT_BYTES)
        } else {
            return Ok(());
        };
        Err(SqlError::new(
            ErrorKind::Limit,
            format!("The result is larger than the limit of {limit}."),
        ))
    }
}
