//! SQLite, DuckDB and PostgreSQL behind one trait, and the sandbox that guards them all.

mod bench;
pub mod breakdown;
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

pub use duck::set_memory_limit;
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

/// What a sandbox's scripts are meant to do to its tables.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Purpose {
    Reading,
    /// Writing to these tables, by their places in the schema.
    Loading(Vec<usize>),
    Anything,
}

impl Purpose {
    fn may_write(&self, table: usize) -> bool {
        match self {
            Self::Reading => false,
            Self::Loading(targets) => targets.contains(&table),
            Self::Anything => true,
        }
    }
}

/// Which of a sandbox's engines.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Seat {
    /// An engine that reads in key order is reversed by a second one that reads backwards.
    Shared(Scan),
    /// For the procedural code of one answer, which no guard can hold to its own business.
    Private(u64),
}

/// An embedded database in memory. Statements stay prepared while the rows under them change.
trait Engine {
    /// Runs exactly one statement, if the engine classifies it as one that the caller may run.
    fn run(&mut self, sql: &str, caller: Caller) -> Result<Table, SqlError>;

    /// The program's own reads in one go, where that is quicker and all of them work.
    fn read_all(&mut self, _selects: &[String]) -> Option<Vec<Table>> {
        None
    }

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

    /// Gives the `stale` tables these rows, and sequences their next numbers. If `is_new`, the
    /// tables have only just been defined.
    fn refill(&mut self, database: &Database, stale: &[bool], is_new: bool)
    -> Result<(), SqlError>;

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
    series: Series,
}

/// Some engines are slow to forget the rows that a load has written. They need not, between the
/// runs of one script on one list of databases, since all that they remember is that script's doing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Series {
    /// Each run starts as if it were the only one.
    #[default]
    Off,
    /// All tables start clean.
    First,
    /// Rows may be read in another order than they were given in.
    Later,
}

/// An engine for a schema, with nothing in it yet.
fn open(schema: &Arc<Schema>, seat: Seat, purpose: Purpose) -> Result<Box<dyn Engine>, SqlError> {
    let schema = schema.clone();
    let start = || -> Result<Box<dyn Engine>, SqlError> {
        Ok(match schema.dialect {
            Dialect::Sqlite => Box::new(sqlite::Sqlite::open(schema, seat, purpose)?),
            Dialect::DuckDb => Box::new(duck::Duck::open(schema, purpose)?),
            Dialect::Postgres => Box::new(postgres::Postgres::open(schema, seat, purpose)?),
        })
    };
    start().inspect_err(breakdown::note)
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
