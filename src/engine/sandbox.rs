//! A schema in an engine, with rows that can be swapped and scripts that leave nothing behind.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use super::bench::Bench;
use super::{
    Access, Caller, Effort, ErrorKind, OWN, Purpose, Scan, Schema, Script, Seat, Series, SqlError,
};
use crate::sql::{Statement, Verb};
use crate::value::{Database, Row, Table};

/// Above this many rows, planning for the data saves more than it costs.
const LARGE_ROWS: usize = 200;

pub struct Sandbox {
    pub schema: Arc<Schema>,
    purpose: Purpose,
    effort: Effort,
    benches: BTreeMap<Seat, Bench>,
    seat: Seat,
    /// For each table, the SELECT that reads it.
    selects: Vec<String>,
}

impl Sandbox {
    pub fn new(schema: Arc<Schema>, purpose: Purpose) -> Self {
        let selects = schema.tables.iter().map(|table| table.select(schema.dialect)).collect();
        Self {
            schema,
            purpose,
            effort: Effort::default(),
            benches: BTreeMap::new(),
            seat: Seat::Shared(Scan::Forward),
            selects,
        }
    }

    fn bench(&mut self) -> Result<&mut Bench, SqlError> {
        Ok(match self.benches.entry(self.seat) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let engine = super::open(&self.schema, self.seat, self.purpose.clone())?;
                new.insert(Bench::new(engine, &self.schema, self.purpose != Purpose::Reading))
            }
        })
    }

    /// Makes the tables hold exactly these rows, for the lesson's own SQL.
    pub fn stage(&mut self, database: &Database, scan: Scan) -> Result<(), SqlError> {
        self.stage_at(None, database, scan, false)
    }

    /// Makes the tables hold exactly these rows, for a script.
    pub fn stage_for(
        &mut self,
        script: &Script,
        database: &Database,
        scan: Scan,
    ) -> Result<(), SqlError> {
        self.stage_at(script.private_owner, database, scan, script.shows_plan)
    }

    fn stage_at(
        &mut self,
        owner: Option<u64>,
        database: &Database,
        scan: Scan,
        shows_plan: bool,
    ) -> Result<(), SqlError> {
        let reverses_itself = self.schema.dialect.traits().reversal.is_some();
        let backwards = (scan == Scan::Reversed && !reverses_itself).then(|| database.reversed());
        self.seat = Seat::Shared(if reverses_itself { scan } else { Scan::Forward });
        if let Some(seat) = owner.map(Seat::Private) {
            if !self.benches.contains_key(&seat) {
                self.end_private();
            }
            self.seat = seat;
        }
        self.effort.large = shows_plan || database.row_count() > LARGE_ROWS;
        let (schema, effort) = (self.schema.clone(), self.effort);
        self.bench()?.fill(&schema, backwards.as_ref().unwrap_or(database), effort)
    }

    /// Throws away the instance that an answer's procedural code has run in.
    pub fn end_private(&mut self) {
        self.benches.retain(|seat, _| matches!(seat, Seat::Shared(_)));
        self.seat = Seat::Shared(Scan::Forward);
    }

    /// The rows that the engine takes, as it spells them, in the tables where only it can tell.
    pub fn sift(&mut self, database: &Database) -> Result<Database, SqlError> {
        let schema = self.schema.clone();
        let mut certain = database.clone();
        let doubtful = || schema.tables.iter().enumerate().filter(|(_, it)| it.needs_sifting);
        doubtful().for_each(|(at, _)| certain.0[at].clear());
        self.stage(&certain, Scan::Forward)?;
        let bench = self.bench()?;
        bench.expect_writes(false);
        bench.engine.enforce(false)?;
        for (at, table) in doubtful().filter(|(at, _)| !database.0[*at].is_empty()) {
            bench.engine.insert_what_fits(table, &database.0[at])?;
        }
        self.snapshot()
    }

    /// Whether to give up early on a statement that runs away.
    pub fn set_impatient(&mut self, impatient: bool) {
        self.effort.impatient = impatient;
        self.benches.values_mut().for_each(|bench| bench.engine.set_effort(self.effort));
    }

    pub fn set_series(&mut self, series: Series) {
        self.effort.series = series;
    }

    /// Runs one of a script's statements. An error's offset is into the whole script.
    pub fn step(&mut self, script: &Script, index: usize) -> Result<Table, SqlError> {
        self.run_for(script, &script.statements[index])
    }

    /// Runs a statement on a script's connection, where it sees that script's uncommitted work.
    pub fn run_for(&mut self, script: &Script, statement: &Statement) -> Result<Table, SqlError> {
        let may_define = script.alters_catalog() || self.schema.has_code;
        let bench = self.bench()?;
        let mut caller = Caller { verb: statement.verb, ..script.caller };
        if caller.access != Access::Read {
            bench.expect_writes(may_define);
        } else if matches!(statement.verb, Verb::Define | Verb::Setting) {
            // A query's own views and settings last until it hangs up, which rolls them back.
            caller.access = Access::Write;
            if !bench.engine.in_transaction(caller) {
                bench.engine.run("BEGIN", Caller { verb: Verb::Begin, ..caller })?;
            }
        }
        bench.engine.run(&statement.sql, caller).map_err(|error| error.within(statement.offset))
    }

    /// Runs a query lab's script: its last read is the answer.
    pub fn query(&mut self, script: &Script) -> Result<Table, SqlError> {
        if let [only] = &script.statements[..] {
            return self.run_for(script, only);
        }
        let mut answer = Table::default();
        let ran = script.query_steps().try_for_each(|statement| {
            answer = self.run_for(script, statement)?;
            Ok(())
        });
        self.hang_up(script)?;
        ran.map(|()| answer)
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
        self.query(&Script::admit(sql, &self.schema, Access::Read)?)
    }

    pub fn in_transaction(&self, script: &Script) -> bool {
        self.benches.get(&self.seat).is_some_and(|it| it.engine.in_transaction(script.caller))
    }

    /// Ends a script's connection, and says whether it had left a transaction to be rolled back.
    pub fn hang_up(&mut self, script: &Script) -> Result<bool, SqlError> {
        let was_open = self.in_transaction(script);
        self.bench()?.engine.hang_up(script.caller, script.alters_catalog())?;
        Ok(was_open && script.caller.access != Access::Read)
    }

    /// The committed rows of every table.
    pub fn snapshot(&mut self) -> Result<Database, SqlError> {
        let Some(bench) = self.benches.get_mut(&self.seat) else {
            return Ok(Database::empty(self.schema.tables.len()));
        };
        let mut database = Database::default();
        let mut ready = bench.engine.read_all(&self.selects).into_iter().flatten();
        for (table, select) in self.schema.tables.iter().zip(&self.selects) {
            let changed =
                || SqlError::other(format!("The columns of `{}` have changed.", table.name));
            let found = ready.next().map_or_else(|| bench.engine.run(select, OWN), Ok).map_err(
                |error| match error.kind {
                    ErrorKind::Limit => error,
                    _ if error.is_reshaped() => changed(),
                    _ => SqlError::other(format!("The table `{}` is gone.", table.name)),
                },
            )?;
            let is_same = |(found, column): (&String, &super::Column)| {
                found.eq_ignore_ascii_case(&column.name)
            };
            if found.columns.len() != table.columns.len()
                || !found.columns.iter().zip(&table.columns).all(is_same)
            {
                return Err(changed());
            }
            database.0.push(found.rows);
        }
        bench.holds(&database);
        Ok(database)
    }

    /// Adds rows that may leave columns to their defaults.
    pub fn insert(
        &mut self,
        table: usize,
        columns: &[String],
        rows: &[Row],
    ) -> Result<(), SqlError> {
        let schema = self.schema.clone();
        let bench = self.bench()?;
        bench.expect_writes(false);
        bench.engine.enforce(false)?;
        bench.engine.insert(&schema.tables[table], columns, rows)
    }
}
