//! Statements that stay prepared, by their text.

use std::collections::HashMap;

use super::errors;
use super::twins::{self, PlanId, Results};
use super::wire::{Handle, Wire};
use crate::engine::SqlError;
use crate::value::Table;

/// Room for a whole chunk of answers to stay prepared.
const MOST_PREPARED: usize = 1_536;

pub struct Session {
    pub wire: Wire,
    pub results: Results,
    prepared: HashMap<String, Prepared>,
}

struct Prepared {
    handle: Handle,
    plan: Option<PlanId>,
    /// The turn of `results` in which it last ran.
    turn: Option<u64>,
}

/// A statement, with its rows if it is a `COPY ... FROM STDIN`.
pub type Step = (String, Option<String>);

impl Session {
    pub fn new(wire: Wire) -> Self {
        Self { wire, results: Results::default(), prepared: HashMap::new() }
    }

    /// Runs any number of the program's own statements, and gives the last result.
    pub fn batch(&mut self, sql: &str) -> Result<Table, SqlError> {
        self.wire.batch(sql)
    }

    /// Runs exactly one statement, keeping its plan for the next time.
    pub fn run(&mut self, sql: &str) -> Result<Table, SqlError> {
        match self.prepared.get(sql) {
            Some(known) => execute(&mut self.wire, known, sql),
            None => self.admit(sql).and_then(|()| self.run(sql)),
        }
    }

    /// As [`Self::run`], for several of the program's own statements in one transaction.
    pub fn run_all(&mut self, steps: &[Step]) -> Result<Vec<Table>, SqlError> {
        self.make_room()?;
        for (sql, _) in steps {
            if !self.prepared.contains_key(sql) {
                self.prepare(sql)?;
            }
        }
        let handles: Vec<_> =
            steps.iter().map(|(sql, data)| (&self.prepared[sql].handle, data.as_deref())).collect();
        if handles.is_empty() { Ok(vec![]) } else { self.wire.execute(&handles, "") }
    }

    /// As [`Self::run`], for a read, which need not run if another with the same plan has.
    pub fn share(&mut self, sql: &str) -> Result<Table, SqlError> {
        let Some(known) = self.prepared.get_mut(sql) else {
            return self.admit(sql).and_then(|()| self.share(sql));
        };
        let last_turn = known.turn.replace(self.results.turn);
        // One that is asked again is being tried for chance, and has to run again.
        let twin = known.plan.filter(|_| last_turn != known.turn);
        if let Some(rows) = twin.and_then(|plan| self.results.get(&plan)) {
            return Ok(Table { columns: known.handle.shape.names.clone(), rows });
        }
        if last_turn.is_none() {
            self.wire.batch("SET debug_print_plan = on; SET client_min_messages = log")?;
        }
        let result = execute(&mut self.wire, known, sql);
        if last_turn.is_none() && !self.wire.is_broken {
            known.plan = twins::identify(sql, &self.wire.notices).filter(|_| result.is_ok());
            self.wire.batch("RESET debug_print_plan; RESET client_min_messages")?;
        }
        if let Some((plan, table)) = known.plan.zip(result.as_ref().ok()) {
            self.results.keep(plan, &table.rows);
        }
        result
    }

    fn admit(&mut self, sql: &str) -> Result<(), SqlError> {
        self.make_room()?;
        self.prepare(sql)
    }

    fn prepare(&mut self, sql: &str) -> Result<(), SqlError> {
        // `EXPLAIN EXECUTE name` would show another script to one that guessed its name.
        let handle = self.wire.prepare(format!("s{:032x}", fastrand::u128(..)), sql)?;
        self.prepared.insert(sql.to_owned(), Prepared { handle, plan: None, turn: None });
        Ok(())
    }

    fn make_room(&mut self) -> Result<(), SqlError> {
        let is_full = self.prepared.len() >= MOST_PREPARED && !self.wire.in_transaction;
        if is_full { self.forget_statements() } else { Ok(()) }
    }

    pub fn forget_statements(&mut self) -> Result<(), SqlError> {
        self.prepared.clear();
        self.batch("DEALLOCATE ALL").map(drop)
    }
}

fn execute(wire: &mut Wire, prepared: &Prepared, sql: &str) -> Result<Table, SqlError> {
    wire.execute(&[(&prepared.handle, None)], sql)?.pop().ok_or_else(errors::crashed)
}
