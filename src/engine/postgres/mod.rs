//! PostgreSQL 18, embedded. All scripts share one session, and none may notice the others.
//!
//! A tie is broken by the plan and by the order of the heap, and both follow a table's past. So
//! each small table is vacuumed back to one empty page before it is filled, and the planner is told
//! that it holds no rows and costs nothing to read. A plan then depends on the statement alone,
//! whenever it was made. Large tables are truncated instead, and planned for as on any server.

mod cells;
mod describe;
mod errors;
mod host;
mod instance;
mod session;
mod verbs;

use std::sync::Arc;

use instance::{Instance, USER};
use session::Session;

use super::traits::{Import, Traits};
use super::{Access, Caller, Effort, Engine, Purpose, Schema, SqlError, TableDef};
use crate::sql::{Dialect, Statement, Tokens, Verb, created};
use crate::value::{Database, Row, Table};

pub const TRAITS: Traits = Traits {
    name: "PostgreSQL",
    has_cheap_runs: true,
    answers_at_once: 512,
    reversal: None,
    has_loose_types: false,
    allows_own_parent: true,
    import: Import::Psql,
    plan_prefix: "EXPLAIN ",
    advice: &[
        ("function nvl(", "Use COALESCE."),
        ("function ifnull(", "Use COALESCE."),
        (
            "function round(double precision, integer)",
            "Cast the number first: round(x::numeric, 2).",
        ),
    ],
    lacks: &[("QUALIFY", "PostgreSQL has no QUALIFY. Compute the window in a WITH, then filter.")],
    own_memory: 128 << 20,
    sample: cells::sample,
    literal: cells::literal,
    verb: verbs::verb,
    folds_names: true,
    isolates_code: true,
    overriding: " OVERRIDING SYSTEM VALUE",
};

/// With nothing to checkpoint it, the log grows with all that is done, so it measures wear.
const MOST_LOG_BYTES: f64 = 24e6;

/// How far the log has got, and the tables that are not one page with no rows, as far as is known.
const MISSHAPEN: &str = "SELECT (pg_current_wal_insert_lsn() - '0/1000000')::float8, NULL, NULL
    UNION ALL SELECT NULL, oid::regclass::text, format(
        'SELECT pg_restore_relation_stats(''schemaname'', %L, ''relname'', %L, ''relpages'', 1, ''reltuples'', 0::real)',
        (SELECT nspname FROM pg_namespace n WHERE n.oid = relnamespace), relname)
    FROM pg_class WHERE oid >= 16384 AND relkind = 'r' AND (relpages <> 1 OR reltuples <> 0)";

pub struct Postgres {
    /// `None` only while one instance gives way to the next.
    instance: Option<Instance>,
    schema: Arc<Schema>,
    purpose: Purpose,
    effort: Effort,
    settings: Settings,
    /// The catalog as it was made, if a script could change it.
    catalog: Table,
    /// What the current script has done besides reading and writing rows.
    has_defined: bool,
    has_set: bool,
    /// Procedural code has run, which can leave things that no wiping finds.
    is_tainted: bool,
    log_bytes: f64,
}

/// The settings that are changed on the way, as they stand in the session.
#[derive(Clone, Copy, Default, PartialEq)]
struct Settings {
    plans_for_few_rows: bool,
    rules_sleep: bool,
    is_read_only: bool,
}

fn extensions(schema: &Schema) -> Vec<String> {
    let name = |sql: &String| created(sql, Dialect::Postgres, "EXTENSION")?.pop();
    schema.prelude.iter().filter_map(name).map(|name| name.to_lowercase()).collect()
}

impl Postgres {
    pub fn open(schema: Arc<Schema>, purpose: Purpose) -> Result<Self, SqlError> {
        let open = if purpose == Purpose::Private { Instance::fresh } else { Instance::empty };
        Ok(Self {
            instance: Some(open(extensions(&schema))?),
            schema,
            purpose,
            effort: Effort::default(),
            settings: Settings::default(),
            catalog: Table::default(),
            has_defined: false,
            has_set: false,
            is_tainted: purpose == Purpose::Private,
            log_bytes: 0.0,
        })
    }

    fn session(&mut self) -> Result<&mut Session, SqlError> {
        Ok(&mut self.instance.as_mut().ok_or_else(errors::crashed)?.session)
    }

    /// The session, ready for the program's own writes.
    fn writing(&mut self) -> Result<&mut Session, SqlError> {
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
        switch(
            had.rules_sleep,
            wanted.rules_sleep,
            ["RESET session_replication_role", "SET session_replication_role = replica"],
        )?;
        let plans = [had.plans_for_few_rows, wanted.plans_for_few_rows];
        switch(plans[0], plans[1], ["RESET seq_page_cost", "SET seq_page_cost = 0"])?;
        // Expecting one row, the planner would run a subquery again for each row that it joins.
        switch(plans[0], plans[1], ["RESET enable_nestloop", "SET enable_nestloop = off"])
    }

    fn run_script(&mut self, sql: &str, caller: Caller) -> Result<Table, SqlError> {
        let is_read = caller.access == Access::Read;
        if !self.session()?.in_transaction {
            self.apply(Settings { is_read_only: is_read, ..self.settings })?;
        }
        self.is_tainted |= caller.verb == Verb::Extend;
        self.has_defined |= matches!(caller.verb, Verb::Define | Verb::Extend)
            || (!is_read && self.schema.has_code);
        self.has_set |= matches!(caller.verb, Verb::Setting | Verb::Extend)
            || (!is_read && self.schema.has_code);
        // The same text may mean something else to the next script.
        let is_fleeting = self.has_defined || self.has_set;
        let is_hurried = self.effort.impatient
            && !self.effort.large
            && sql.as_bytes().windows(9).any(|word| word.eq_ignore_ascii_case(b"RECURSIVE"));
        let session = self.session()?;
        if caller.verb == Verb::Unknown {
            return session.parse(sql).and_then(|()| Err(SqlError::refused_by_engine()));
        }
        // There is no timer, but a recursion that runs away soon needs a file for its rows.
        let guard = if is_hurried {
            Some(["SET temp_file_limit = 0", "RESET temp_file_limit"])
        } else if is_read && session.in_transaction {
            Some(["SAVEPOINT reading; SET TRANSACTION READ ONLY", "ROLLBACK TO reading"])
        } else {
            None
        };
        if let Some([before, _]) = guard {
            session.batch(before)?;
        }
        let result = if is_fleeting { session.run_once(sql) } else { session.run(sql) };
        if session.user != USER {
            session.abandon();
            return Err(SqlError::out_of_reach());
        }
        let is_aborted = result.is_err() && session.in_transaction;
        if let Some([_, after]) = guard.filter(|_| !is_aborted && !session.is_broken()) {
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

    fn define(&mut self, schema: &Schema) -> Result<(), SqlError> {
        let session = self.writing()?;
        for sql in schema.working_definitions() {
            session.batch(sql).map_err(|error| {
                let first_line = sql.lines().next().unwrap_or_default().trim_end_matches(" (");
                SqlError::other(format!("`{first_line}` cannot be imported: {error}"))
            })?;
        }
        self.restore_settings()?;
        if self.purpose != Purpose::Reading {
            self.catalog = self.read_catalog()?;
        }
        Ok(())
    }

    fn keeps_catalog(&mut self) -> bool {
        self.read_catalog().is_ok_and(|it| it == self.catalog)
    }

    fn clear(&mut self, stale: &mut [bool], is_new: bool) -> Result<(), SqlError> {
        let schema = self.schema.clone();
        let is_small = !self.effort.large;
        let truncates = !is_small || !self.settings.plans_for_few_rows;
        self.apply(Settings { plans_for_few_rows: is_small, ..self.settings })?;
        if truncates {
            stale.fill(true);
        }
        let tables = || schema.tables.iter().zip(&*stale).filter(|it| *it.1).map(|it| it.0);
        let names = tables().map(|it| it.qualified.as_str()).collect::<Vec<_>>().join(", ");
        let session = self.writing()?;
        if names.is_empty() || is_new {
            // There is nothing to remove.
        } else if truncates {
            session.batch(&format!("TRUNCATE {names}"))?;
        } else {
            for table in tables() {
                session.run(&format!("DELETE FROM {}", table.own_rows))?;
            }
            session.run(&format!(
                "VACUUM (TRUNCATE false, INDEX_CLEANUP on, PROCESS_TOAST false, SKIP_DATABASE_STATS) {names}"
            ))?;
        }
        let found = session.run(MISSHAPEN)?.rows;
        for row in found.iter().skip(1).filter(|_| is_small) {
            session.batch(&format!("VACUUM (SKIP_DATABASE_STATS) {}", row[1]))?;
            session.batch(&row[2].to_string())?;
        }
        self.log_bytes = found.first().and_then(|row| row[0].as_f64()).unwrap_or(0.0);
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
        let columns = Dialect::Postgres.identifiers(columns);
        let sql = format!("COPY {} ({columns}) FROM STDIN", table.qualified);
        self.writing()?.copy(&sql, cells::copy_data(rows).as_bytes())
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
        self.writing()?.run_once(&sql).map(drop)
    }

    fn finish_filling(&mut self, database: &Database) -> Result<(), SqlError> {
        let schema = self.schema.clone();
        let session = self.writing()?;
        let views =
            schema.extras.iter().filter_map(|sql| sql.strip_prefix("CREATE MATERIALIZED VIEW "));
        for definition in views {
            let tokens = Tokens::new(definition, Dialect::Postgres);
            session.run(&format!(
                "REFRESH MATERIALIZED VIEW {}",
                tokens.source(0..tokens.path(0).1)
            ))?;
        }
        if self.purpose != Purpose::Reading && !schema.sequences.is_empty() {
            let moves = schema.sequence_moves(database);
            self.session()?.batch(&format!("{moves} DISCARD SEQUENCES"))?;
        }
        Ok(())
    }

    fn enforce(&mut self, on: bool) -> Result<(), SqlError> {
        self.apply(Settings { rules_sleep: !on, ..self.settings })
    }

    fn in_transaction(&self, _: Caller) -> bool {
        self.instance.as_ref().is_some_and(|it| it.session.in_transaction)
    }

    fn hang_up(&mut self, caller: Caller, _: bool) -> Result<(), SqlError> {
        let has_defined = std::mem::take(&mut self.has_defined);
        let has_set = std::mem::take(&mut self.has_set);
        let has_sequences = !self.schema.sequences.is_empty();
        let session = self.session()?;
        if session.is_broken() {
            return Ok(());
        }
        if session.in_transaction {
            session.batch("ROLLBACK")?;
        }
        if caller.access != Access::Read {
            if has_set {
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
        (is_refilling && self.log_bytes > MOST_LOG_BYTES)
            || self.instance.as_ref().is_none_or(|it| it.session.is_worn())
    }

    fn reset(&mut self) -> Result<(), SqlError> {
        let is_worn = self.is_worn(true);
        self.settings = Settings::default();
        if is_worn || self.instance.as_mut().is_none_or(|it| it.wipe().is_err()) {
            self.instance = None;
            self.instance = Some(Instance::fresh(extensions(&self.schema))?);
            self.log_bytes = 0.0;
        }
        Ok(())
    }

    fn set_effort(&mut self, effort: Effort) {
        self.effort = effort;
    }

    fn import(&mut self, statement: &Statement, data: Option<&str>) -> Result<(), SqlError> {
        self.is_tainted |= statement.sql.get(..2).is_some_and(|it| it.eq_ignore_ascii_case("DO"));
        match data {
            Some(data) => self.session()?.copy(&statement.sql, data.as_bytes()),
            None => self.session()?.run_once(&statement.sql).map(drop),
        }
    }

    fn describe(&mut self, _: &[Statement]) -> Result<Schema, SqlError> {
        describe::schema(self.session()?)
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        let is_reusable = !self.is_tainted && !self.is_worn(true);
        if let Some(instance) = self.instance.take().filter(|_| is_reusable) {
            instance.keep_as_spare();
        }
    }
}
