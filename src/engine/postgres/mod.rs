//! PostgreSQL 18, embedded. All scripts share one session, and none may notice the others.

mod cells;
mod checks;
mod describe;
mod errors;
mod host;
mod instance;
mod refill;
mod session;
mod twins;
mod verbs;
mod wire;

use std::sync::Arc;

use instance::{Instance, USER};
use session::Session;

use super::traits::{Import, Traits};
use super::{Access, Caller, Effort, Engine, Purpose, Schema, Seat, Series, SqlError, TableDef};
use crate::sql::{Dialect, Statement, Verb};
use crate::value::{Database, Row, Table};

pub const TRAITS: Traits = Traits {
    name: "PostgreSQL",
    has_cheap_runs: true,
    answers_at_once: 1_024,
    prefers_series: true,
    reversal: None,
    has_loose_types: false,
    allows_own_parent: true,
    import: Import::Psql,
    plan_prefix: "EXPLAIN ",
    advice: &[
        ("function nvl(", "Use COALESCE."),
        ("function if(", "Use CASE WHEN ... THEN ... ELSE ... END."),
        ("function ifnull(", "Use COALESCE."),
        (
            "function round(double precision, integer)",
            "Cast the number first: round(x::numeric, 2).",
        ),
    ],
    lacks: &[
        ("QUALIFY", "PostgreSQL has no QUALIFY. Compute the window in a WITH, then filter."),
        ("INSERT OR", "PostgreSQL has no INSERT OR. Use INSERT ... ON CONFLICT."),
        ("ASOF", "PostgreSQL has no ASOF JOIN. Use a LATERAL subquery with ORDER BY and LIMIT 1."),
        ("* EXCLUDE", "PostgreSQL has no `* EXCLUDE`. List the columns."),
        ("* REPLACE", "PostgreSQL has no `* REPLACE`. List the columns."),
        ("GROUP BY ALL", "PostgreSQL has no GROUP BY ALL. List the columns."),
    ],
    own_memory: 128 << 20,
    sample: cells::sample,
    literal: cells::literal,
    castable: |_, _, rows| rows.into(),
    verb: verbs::verb,
    folds_names: true,
    isolates_code: true,
    overriding: " OVERRIDING SYSTEM VALUE",
    rule_switch: Some([RULES_SLEEP, RULES_WAKE]),
};

const RULES_SLEEP: &str = "SET session_replication_role = replica";
const RULES_WAKE: &str = "RESET session_replication_role";

/// With nothing to checkpoint it, the log grows with all that is done, so it measures wear.
const MOST_LOG_BYTES: f64 = 24e6;

pub struct Postgres {
    /// `None` only while one instance gives way to the next.
    instance: Option<Instance>,
    schema: Arc<Schema>,
    purpose: Purpose,
    effort: Effort,
    settings: Settings,
    /// The catalog as it was made, read before the first script that could change it.
    catalog: Option<Table>,
    /// What the current script has done besides reading and writing rows.
    has_defined: bool,
    has_set: bool,
    /// Procedural code has run, which can leave things that no wiping finds.
    is_tainted: bool,
    log_bytes: f64,
    /// For each table, the rows that have been put in since it was last clean.
    dead_rows: Vec<usize>,
    /// A script that may write has run since the last refill.
    has_written: bool,
}

/// The settings that are changed on the way, as they stand in the session.
#[derive(Clone, Copy, Default, PartialEq)]
struct Settings {
    plans_for_few_rows: bool,
    rules_sleep: bool,
    is_read_only: bool,
}

impl Postgres {
    pub fn open(schema: Arc<Schema>, seat: Seat, purpose: Purpose) -> Result<Self, SqlError> {
        let is_private = matches!(seat, Seat::Private(_));
        let open = if is_private { Instance::fresh } else { Instance::empty };
        Ok(Self {
            instance: Some(open(&schema)?),
            schema,
            purpose,
            effort: Effort::default(),
            settings: Settings::default(),
            catalog: None,
            has_defined: false,
            has_set: false,
            is_tainted: is_private,
            log_bytes: 0.0,
            dead_rows: vec![],
            has_written: false,
        })
    }

    fn session(&mut self) -> Result<&mut Session, SqlError> {
        Ok(&mut self.instance.as_mut().ok_or_else(errors::crashed)?.session)
    }

    /// The session, ready for the program's own writes.
    fn writing(&mut self) -> Result<&mut Session, SqlError> {
        self.session()?.results.forget();
        self.apply(Settings { is_read_only: false, ..self.settings })?;
        self.session()
    }

    fn apply(&mut self, wanted: Settings) -> Result<(), SqlError> {
        let had = std::mem::replace(&mut self.settings, wanted);
        let session = self.session()?;
        let mut switch = |was: bool, is: bool, [off, on]: [&str; 2]| match was == is {
            true => Ok(()),
            false => session.run(if is { on } else { off }).map(drop),
        };
        switch(
            had.is_read_only,
            wanted.is_read_only,
            ["SET default_transaction_read_only = off", "SET default_transaction_read_only = on"],
        )?;
        switch(had.rules_sleep, wanted.rules_sleep, [RULES_WAKE, RULES_SLEEP])?;
        let plans = [had.plans_for_few_rows, wanted.plans_for_few_rows];
        switch(plans[0], plans[1], ["RESET seq_page_cost", "SET seq_page_cost = 0"])?;
        switch(plans[0], plans[1], ["RESET random_page_cost", "SET random_page_cost = 0"])?;
        // Expecting one row, the planner would run a subquery again for each row that it joins.
        switch(plans[0], plans[1], ["RESET enable_nestloop", "SET enable_nestloop = off"])
    }

    fn run_script(&mut self, sql: &str, caller: Caller) -> Result<Table, SqlError> {
        let is_read = caller.access == Access::Read;
        if !self.session()?.wire.in_transaction {
            self.apply(Settings { is_read_only: is_read, ..self.settings })?;
        }
        self.has_written |= !is_read && self.purpose != Purpose::Reading;
        self.is_tainted |= caller.verb == Verb::Extend;
        let may_run_code = caller.verb == Verb::Extend || (!is_read && self.schema.has_code);
        self.has_defined |= may_run_code || caller.verb == Verb::Define;
        self.has_set |= may_run_code || caller.verb == Verb::Setting;
        // The same text may mean something else to the next script.
        let is_fleeting = self.has_defined || self.has_set;
        let is_hurried = self.effort.impatient
            && !self.effort.large
            && sql.as_bytes().windows(9).any(|word| word.eq_ignore_ascii_case(b"RECURSIVE"));
        // Only answers come in crowds, and only on small tables does a plan stay what it was.
        let may_have_twins =
            self.purpose == Purpose::Reading && !self.effort.large && !self.effort.impatient;
        if self.has_defined
            && !is_read
            && self.catalog.is_none()
            && self.purpose != Purpose::Reading
        {
            self.catalog = Some(self.read_catalog()?);
        }
        let session = self.session()?;
        if caller.verb == Verb::Unknown {
            return session
                .wire
                .prepare(String::new(), sql)
                .and_then(|_| Err(SqlError::refused_by_engine()));
        }
        // There is no timer, but a recursion that runs away soon needs a file for its rows.
        let guard = if is_hurried {
            Some(["SET temp_file_limit = 0", "RESET temp_file_limit"])
        } else if is_read && session.wire.in_transaction {
            Some(["SAVEPOINT reading; SET TRANSACTION READ ONLY", "ROLLBACK TO reading"])
        } else {
            None
        };
        if let Some([before, _]) = guard {
            session.batch(before)?;
        }
        let result = if is_fleeting {
            session.wire.run_once(sql, None)
        } else if may_have_twins {
            session.share(sql)
        } else {
            session.run(sql)
        };
        if session.wire.user != USER {
            session.wire.is_broken = true;
            return Err(SqlError::out_of_reach());
        }
        let is_aborted = result.is_err() && session.wire.in_transaction;
        if let Some([_, after]) = guard.filter(|_| !is_aborted && !session.wire.is_broken) {
            session.batch(after)?;
        }
        result
    }

    /// Takes back whatever a script has set.
    fn restore_settings(&mut self) -> Result<(), SqlError> {
        let settings = std::mem::take(&mut self.settings);
        let path =
            self.schema.prelude.iter().find(|sql| sql.starts_with(describe::SET_SEARCH_PATH));
        let sql = format!("RESET ALL; {}", path.map_or("", String::as_str));
        self.session()?.batch(&sql)?;
        self.apply(settings)
    }

    fn read_catalog(&mut self) -> Result<Table, SqlError> {
        self.session()?.run(include_str!("fingerprint.sql"))
    }
}

impl Engine for Postgres {
    fn run(&mut self, sql: &str, caller: Caller) -> Result<Table, SqlError> {
        if caller.is_own() { self.session()?.run(sql) } else { self.run_script(sql, caller) }
    }

    fn read_all(&mut self, selects: &[String]) -> Option<Vec<Table>> {
        let steps: Vec<_> = selects.iter().map(|sql| (sql.clone(), None)).collect();
        self.session().ok()?.run_all(&steps).ok()
    }

    fn define(&mut self, schema: &Schema) -> Result<(), SqlError> {
        let session = self.writing()?;
        for sql in schema.working_definitions() {
            session.batch(sql).map_err(|error| {
                let first_line = sql.lines().next().unwrap_or_default().trim_end_matches(" (");
                SqlError::other(format!("`{first_line}` cannot be imported: {error}"))
            })?;
        }
        self.catalog = None;
        self.restore_settings()
    }

    fn keeps_catalog(&mut self) -> bool {
        self.catalog.clone().is_none_or(|made| self.read_catalog().is_ok_and(|it| it == made))
    }

    fn refill(
        &mut self,
        database: &Database,
        stale: &[bool],
        is_new: bool,
    ) -> Result<(), SqlError> {
        self.swap_rows(database, stale, is_new)
    }

    fn insert(
        &mut self,
        table: &TableDef,
        columns: &[String],
        rows: &[Row],
    ) -> Result<(), SqlError> {
        let step = refill::copy(table, columns, rows);
        self.writing()?.run_all(step.as_slice()).map(drop)
    }

    fn insert_what_fits(&mut self, table: &TableDef, rows: &[Row]) -> Result<(), SqlError> {
        let values: Vec<_> = rows.iter().map(|row| Dialect::Postgres.tuple(row)).collect();
        let sql = format!(
            "INSERT INTO {} ({}){} VALUES {} ON CONFLICT DO NOTHING",
            table.qualified,
            Dialect::Postgres.identifiers(&table.column_names()),
            TRAITS.overriding,
            values.join(", ")
        );
        self.writing()?.wire.run_once(&sql, None).map(drop)
    }

    /// The tables that a load is to write are refilled whatever they hold.
    fn adopts(&mut self, _: &Database, _: &Database) -> bool {
        self.has_written
    }

    fn enforce(&mut self, on: bool) -> Result<(), SqlError> {
        self.apply(Settings { rules_sleep: !on, ..self.settings })
    }

    fn in_transaction(&self, _: Caller) -> bool {
        self.instance.as_ref().is_some_and(|it| it.session.wire.in_transaction)
    }

    fn hang_up(&mut self, caller: Caller, _: bool) -> Result<(), SqlError> {
        let has_defined = std::mem::take(&mut self.has_defined);
        let has_set = std::mem::take(&mut self.has_set);
        let has_run_code = self.is_tainted && has_defined;
        let has_sequences = !self.schema.sequences.is_empty();
        let session = self.session()?;
        if session.wire.is_broken {
            return Ok(());
        }
        if session.wire.in_transaction {
            session.batch("ROLLBACK")?;
        }
        if caller.access != Access::Read {
            if has_set {
                // Procedural code may even have deallocated them.
                if has_run_code {
                    self.session()?.forget_statements()?;
                }
                self.restore_settings()?;
            }
            let session = self.session()?;
            if has_defined {
                session.batch("DISCARD TEMP; SELECT pg_advisory_unlock_all()")?;
            }
            if has_sequences || has_defined {
                session.run("DISCARD SEQUENCES")?;
            }
        }
        Ok(())
    }

    fn is_worn(&self, is_refilling: bool) -> bool {
        let Some(Instance { session, .. }) = &self.instance else { return true };
        // When an instance wears out depends on its past, so a series is not interrupted for that.
        let is_old = session.wire.is_worn() || (is_refilling && self.log_bytes > MOST_LOG_BYTES);
        session.wire.is_broken || (is_old && self.effort.series != Series::Later)
    }

    fn reset(&mut self) -> Result<(), SqlError> {
        let is_worn = self.is_worn(true);
        self.settings = Settings::default();
        if is_worn || self.instance.as_mut().is_none_or(|it| it.wipe().is_err()) {
            self.instance = None;
            self.instance = Some(Instance::fresh(&self.schema)?);
            self.log_bytes = 0.0;
        }
        Ok(())
    }

    fn set_effort(&mut self, effort: Effort) {
        self.effort = effort;
    }

    fn import(&mut self, statement: &Statement, data: Option<&str>) -> Result<(), SqlError> {
        self.is_tainted |= statement.sql.get(..2).is_some_and(|it| it.eq_ignore_ascii_case("DO"));
        self.session()?.wire.run_once(&statement.sql, data).map(drop)
    }

    fn describe(&mut self, _: &[Statement]) -> Result<Schema, SqlError> {
        describe::schema(self.session()?)
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.effort = Effort::default();
        let is_reusable = !self.is_tainted && !self.is_worn(true);
        if let Some(instance) = self.instance.take().filter(|_| is_reusable) {
            instance.keep_as_spare();
        }
    }
}
