//! SQLite, DuckDB and PostgreSQL behind one trait, and the sandbox that guards them all.

mod bench;
mod duck;
mod error;
mod importer;
mod postgres;
mod sandbox;
mod schema;
mod script;
mod sqlite;
mod traits;

use std::sync::Arc;

pub use error::{ErrorKind, SqlError};
pub use importer::Importer;
pub use sandbox::Sandbox;
pub use schema::{Column, ForeignKey, Link, Schema, Sequence, TableDef};
pub use script::{Access, Script};
use serde::{Deserialize, Serialize};
pub use traits::Import;

use crate::limits::{RESULT_BYTES, RESULT_ROWS, mib};
use crate::sql::{Dialect, Statement, Verb};
use crate::value::{Database, Row, Table, Value};

/// The physical order in which tables are read.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub enum Scan {
    #[default]
    Forward,
    Reversed,
}

impl Scan {
    pub fn other(self) -> Self {
        if self == Self::Forward { Self::Reversed } else { Self::Forward }
    }
}

/// Who a statement runs for, and what it sets out to do. No script can see another's text.
#[derive(Clone, Copy, Debug)]
struct Caller {
    session: u64,
    access: Access,
    verb: Verb,
}

/// The program's own statements.
const OWN: Caller = Caller { session: 0, access: Access::Anything, verb: Verb::Unknown };
/// Those of a dataset's script.
const AUTHOR: Caller = Caller { session: 1, ..OWN };

impl Caller {
    fn is_own(self) -> bool {
        self.session == OWN.session
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Purpose {
    Reading,
    Writing,
    /// Writing, for one answer that must share nothing.
    Private,
}

/// An embedded database in memory. Statements stay prepared while the rows under them change.
trait Engine {
    /// Runs exactly one statement, if the engine classifies it as one that the caller may run.
    fn run(&mut self, sql: &str, caller: Caller) -> Result<Table, SqlError>;

    fn in_transaction(&self, caller: Caller) -> bool;

    /// Ends a caller's connection: its transaction, and if it `has_defined`, its temporary tables.
    fn hang_up(&mut self, caller: Caller, has_defined: bool) -> Result<(), SqlError>;

    fn set_effort(&mut self, effort: Effort);

    /// Creates a schema's tables, empty.
    fn define(&mut self, schema: &Schema) -> Result<(), SqlError> {
        schema.working_definitions().try_for_each(|sql| self.run(sql, OWN).map(drop))
    }

    /// Whether the catalog is known to be as `define` left it, after a script that could change it.
    fn keeps_catalog(&mut self) -> bool {
        false
    }

    /// Whether so much has been done that it must start afresh: now, or if rows are to be swapped.
    fn is_worn(&self, _is_refilling: bool) -> bool {
        false
    }

    /// Drops everything.
    fn reset(&mut self) -> Result<(), SqlError>;

    /// Empties the tables that are marked, and marks any others that it empties too. If `is_new`, all
    /// have only just been defined.
    fn clear(&mut self, stale: &mut [bool], is_new: bool) -> Result<(), SqlError>;

    /// Adds all of the rows, or none.
    fn insert(
        &mut self,
        table: &TableDef,
        columns: &[String],
        rows: &[Row],
    ) -> Result<(), SqlError>;

    /// Adds those of the rows that clash with no other.
    fn insert_what_fits(&mut self, table: &TableDef, rows: &[Row]) -> Result<(), SqlError> {
        self.insert(table, &table.column_names(), rows)
    }

    /// Brings up to date whatever follows from the rows, such as sequences.
    fn finish_filling(&mut self, _: &Database) -> Result<(), SqlError> {
        Ok(())
    }

    /// Whether rows that a script has left are as good as ones that were just put in.
    fn adopts(&mut self, _before: &Database, _after: &Database) -> bool {
        false
    }

    /// Switches the schema's foreign keys and triggers, which must sleep while rows are swapped.
    fn enforce(&mut self, on: bool) -> Result<(), SqlError>;

    /// Runs a statement of a dataset's script, with the rows that follow it if it is a COPY.
    fn import(&mut self, statement: &Statement, _data: Option<&str>) -> Result<(), SqlError> {
        self.run(&statement.sql, AUTHOR).map(drop)
    }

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
fn open(schema: &Arc<Schema>, scan: Scan, purpose: Purpose) -> Result<Box<dyn Engine>, SqlError> {
    let schema = schema.clone();
    Ok(match schema.dialect {
        Dialect::Sqlite => Box::new(sqlite::Sqlite::open(schema, scan, purpose)?),
        Dialect::DuckDb => Box::new(duck::Duck::open(schema, purpose)?),
        Dialect::Postgres => Box::new(postgres::Postgres::open(schema, purpose)?),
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
