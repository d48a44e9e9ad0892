//! A schema in an engine, with rows that can be swapped and scripts that leave nothing behind.

use std::sync::Arc;

use super::schema::created;
use super::{Access, Effort, Engine, OWN, Schema, Script, SqlError};
use crate::sql::{Flavor, Verb, identifier, identifiers};
use crate::value::{Database, Row, Table};

/// Above this many rows, DuckDB's optimiser saves more than it costs.
const LARGE_ROWS: usize = 200;
/// DuckDB keeps deleted rows. Starting afresh before a table outgrows one 2,048-row vector keeps
/// the order of results independent of what ran before.
const ROWS_BEFORE_REBUILD: usize = 1_500;

/// The physical order in which tables are read.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    serde::Serialize,
    serde::Deserialize,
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

/// An engine, and what is known to be in it.
struct Bench {
    engine: Box<dyn Engine>,
    /// `None` when the catalog has to be made again.
    resident: Option<Database>,
    /// Rows may have changed since `resident` was read.
    written: bool,
    /// Sequences may have been drawn on, even if the rows are as they were.
    counters_moved: bool,
    /// Rows written to each table since the catalog was made. Empty before the first time.
    churn: Vec<usize>,
}

pub struct Sandbox {
    pub schema: Arc<Schema>,
    writable: bool,
    effort: Effort,
    /// SQLite scans an integer key in key order however rows went in, so it reverses with a second
    /// connection that has `reverse_unordered_selects` on. DuckDB is given the rows backwards.
    benches: Vec<Bench>,
    current: usize,
    /// `DELETE FROM` and `SELECT` for each table.
    own_sql: Vec<(String, String)>,
}

impl Sandbox {
    pub fn open(schema: Arc<Schema>, writable: bool) -> Result<Self, SqlError> {
        let own_sql = (schema.tables.iter())
            .map(|table| {
                let name = format!("main.{}", identifier(&table.name));
                let columns = if table.has_computed_columns {
                    identifiers(&table.column_names())
                } else {
                    "*".into()
                };
                (format!("DELETE FROM {name}"), format!("SELECT {columns} FROM {name}"))
            })
            .collect();
        let mut sandbox = Self {
            schema,
            writable,
            effort: Effort::default(),
            benches: vec![],
            current: 0,
            own_sql,
        };
        sandbox.add_bench(Scan::Forward)?;
        Ok(sandbox)
    }

    fn add_bench(&mut self, scan: Scan) -> Result<(), SqlError> {
        let engine = super::open(&self.schema, scan)?;
        self.benches.push(Bench {
            engine,
            resident: None,
            written: false,
            counters_moved: false,
            churn: vec![],
        });
        Ok(())
    }

    /// Makes the tables hold exactly these rows.
    pub fn stage(&mut self, database: &Database, scan: Scan) -> Result<(), SqlError> {
        let mut backwards = None;
        self.current = 0;
        match (scan, self.schema.flavor) {
            (Scan::Forward, _) => {}
            (Scan::Reversed, Flavor::Sqlite) => {
                if self.benches.len() == 1 {
                    self.add_bench(scan)?;
                }
                self.current = 1;
            }
            (Scan::Reversed, Flavor::DuckDb) => backwards = Some(database.reversed()),
        }
        self.effort.large = database.row_count() > LARGE_ROWS;
        let result = self.swap_rows(backwards.as_ref().unwrap_or(database));
        if result.is_err() {
            self.benches[self.current].resident = None;
        }
        result
    }

    fn swap_rows(&mut self, database: &Database) -> Result<(), SqlError> {
        let Self { schema, writable, own_sql, .. } = self;
        let bench = &mut self.benches[self.current];
        bench.engine.set_effort(self.effort);
        if !bench.written && !bench.counters_moved && bench.resident.as_ref() == Some(database) {
            return Ok(());
        }
        let is_duck = schema.flavor == Flavor::DuckDb;
        // SQLite's AUTOINCREMENT remembers rows that are gone, so a writable copy is always refilled.
        bench.written |= *writable && !is_duck;
        let is_worn = is_duck && bench.churn.iter().any(|&rows| rows > ROWS_BEFORE_REBUILD);
        let mut resident = match bench.resident.take().filter(|_| !is_worn) {
            Some(resident) => resident,
            None => bench.rebuild(schema)?,
        };
        let has_rules = *writable
            && (schema.tables.iter().any(|it| !it.foreign_keys.is_empty())
                || !schema.extras.is_empty());
        if has_rules {
            bench.engine.enforce(false)?;
        }
        if bench.written
            && !is_duck
            && schema.tables.iter().any(|it| it.sql.to_uppercase().contains("AUTOINCREMENT"))
        {
            bench.engine.run("DELETE FROM sqlite_sequence", OWN)?;
        }
        for (at, rows) in database.0.iter().enumerate() {
            if bench.written || resident.0[at] != *rows {
                if bench.written || !resident.0[at].is_empty() {
                    bench.engine.run(&own_sql[at].0, OWN)?;
                }
                bench.engine.insert(
                    &schema.tables[at].name,
                    &schema.tables[at].column_names(),
                    rows,
                )?;
                bench.churn[at] += rows.len();
                resident.0[at].clone_from(rows);
            }
        }
        if has_rules {
            bench.engine.enforce(true)?;
        }
        if *writable {
            bench.advance_sequences(schema, database);
        }
        bench.resident = Some(resident);
        bench.written = false;
        bench.counters_moved = false;
        Ok(())
    }

    /// Whether to give up early on a statement that runs away.
    pub fn set_impatient(&mut self, impatient: bool) {
        self.effort.impatient = impatient;
        self.benches[self.current].engine.set_effort(self.effort);
    }

    /// Runs one of a script's statements. An error's offset is into the whole script.
    pub fn step(&mut self, script: &Script, index: usize) -> Result<Table, SqlError> {
        let statement = &script.statements[index];
        self.run_for(script, &statement.sql).map_err(|error| error.within(statement.offset))
    }

    /// Runs SQL on a script's connection, where it sees that script's uncommitted work.
    pub fn run_for(&mut self, script: &Script, sql: &str) -> Result<Table, SqlError> {
        let bench = &mut self.benches[self.current];
        if script.caller.access != Access::Read {
            bench.written = true;
            if script.alters_catalog() {
                bench.resident = None;
            }
        }
        bench.engine.run(sql, script.caller)
    }

    /// Runs a query lab's script: its last read is the answer.
    pub fn query(&mut self, script: &Script) -> Result<Table, SqlError> {
        let mut statements = script.statements.iter();
        let mistyped = statements.position(|statement| statement.verb == Verb::Unknown);
        if let Some(index) = mistyped {
            self.step(script, index)?;
        }
        self.step(script, script.statements.len() - 1)
    }

    /// Runs a whole script on a connection of its own.
    pub fn execute(&mut self, script: &Script) -> Result<(), SqlError> {
        let result =
            (0..script.statements.len()).try_for_each(|index| self.step(script, index).map(drop));
        self.hang_up(script)?;
        result
    }

    /// Runs a read on the program's behalf.
    pub fn ask(&mut self, sql: &str) -> Result<Table, SqlError> {
        self.query(&Script::admit(sql, self.schema.flavor, Access::Read)?)
    }

    pub fn in_transaction(&self, script: &Script) -> bool {
        self.benches[self.current].engine.in_transaction(script.caller)
    }

    /// Ends a script's connection, and says whether a transaction had to be rolled back.
    pub fn hang_up(&mut self, script: &Script) -> Result<bool, SqlError> {
        let was_open = self.in_transaction(script);
        if was_open || script.alters_catalog() {
            self.benches[self.current].engine.reconnect(script.caller)?;
        }
        Ok(was_open)
    }

    /// The committed rows of every table.
    pub fn snapshot(&mut self) -> Result<Database, SqlError> {
        let bench = &mut self.benches[self.current];
        let mut database = Database::default();
        for (table, (_, select)) in self.schema.tables.iter().zip(&self.own_sql) {
            let found = bench.engine.run(select, OWN).map_err(|error| match error.kind {
                super::ErrorKind::Limit => error,
                _ => SqlError::other(format!("The table `{}` is gone.", table.name)),
            })?;
            if found.columns.len() != table.columns.len()
                || found.positions(&table.column_names()) != Vec::from_iter(0..table.columns.len())
            {
                return Err(SqlError::other(format!(
                    "The columns of `{}` have changed.",
                    table.name
                )));
            }
            database.0.push(found.rows);
        }
        // On DuckDB a swap is slow enough to be worth skipping for the tables that were left alone.
        if let Some(resident) = bench
            .resident
            .as_mut()
            .filter(|_| self.schema.flavor == Flavor::DuckDb && bench.written)
        {
            // Counted twice, since a retry may write the same rows again without showing a change.
            for (at, rows) in
                database.0.iter().enumerate().filter(|(at, rows)| resident.0[*at] != **rows)
            {
                bench.churn[at] += 2 * rows.len();
            }
            resident.clone_from(&database);
            bench.written = false;
            bench.counters_moved = true;
        }
        Ok(database)
    }

    /// Adds rows that may leave columns to their defaults.
    pub(super) fn insert(
        &mut self,
        table: usize,
        columns: &[String],
        rows: &[Row],
    ) -> Result<(), SqlError> {
        let bench = &mut self.benches[self.current];
        bench.written = true;
        bench.engine.enforce(false)?;
        bench.engine.insert(&self.schema.tables[table].name, columns, rows)
    }
}

impl Bench {
    fn rebuild(&mut self, schema: &Schema) -> Result<Database, SqlError> {
        if !self.churn.is_empty() {
            self.engine.reset()?;
        }
        self.churn = vec![0; schema.tables.len() + 1];
        self.written = false;
        let tables = schema.tables.iter().map(|table| &table.working_sql);
        for sql in schema.prelude.iter().chain(tables).chain(&schema.extras) {
            self.engine.run(sql, OWN)?;
        }
        self.engine.enforce(false)?;
        Ok(Database::empty(schema.tables.len()))
    }

    /// Moves each sequence just past the keys that it could collide with.
    fn advance_sequences(&mut self, schema: &Schema, database: &Database) {
        for name in schema.prelude.iter().filter_map(|sql| created(sql, schema.flavor, "SEQUENCE"))
        {
            let columns = (schema.tables.iter().enumerate()).flat_map(|(at, table)| {
                table.columns.iter().enumerate().map(move |(column, it)| (at, column, it))
            });
            let (fed, others): (Vec<_>, Vec<_>) = columns
                .partition(|(.., it)| it.default.as_ref().is_some_and(|sql| sql.contains(&name)));
            let keys = others
                .into_iter()
                .filter(|(at, column, _)| schema.tables[*at].primary_key == [*column]);
            let columns = if fed.is_empty() { keys.collect() } else { fed };
            let used = columns.iter().flat_map(|&(at, column, _)| {
                database.0[at].iter().filter_map(move |row| row[column].as_f64())
            });
            let name = crate::value::Value::text(identifier(&name)).literal();
            let highest = used.fold(1.0, f64::max);
            // A sequence that starts above the keys refuses to move down to them, and need not.
            let _ = self.engine.run(&format!("SELECT setval({name}, {highest})"), OWN);
        }
    }
}
