mod describe;
mod handles;
mod nested;
mod vector;

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use handles::{Connection, Instance, Prepared, StatementType};

use super::traits::{Import, Traits};
use super::{Access, Caller, Effort, Engine, ErrorKind, OWN, Purpose, Schema, SqlError, TableDef};
use crate::limits::MEMORY_MIB;
use crate::sql::{self, Dialect, Statement, Tokens, Verb};
use crate::value::{Database, Row, Table, Value};

pub const TRAITS: Traits = Traits {
    name: "DuckDB",
    has_cheap_runs: false,
    answers_at_once: 160,
    prefers_series: false,
    reversal: None,
    has_loose_types: false,
    allows_own_parent: false,
    import: Import::Simplified,
    plan_prefix: "EXPLAIN ",
    advice: &[
        ("name to_char", "Use strftime, or printf."),
        ("name to_date", "Use strptime."),
        ("\"overlaps\"", "DuckDB has no OVERLAPS. Compare the starts and ends."),
        ("name daterange", "DuckDB has no range types. Compare the starts and ends."),
        ("name tsrange", "DuckDB has no range types. Compare the starts and ends."),
        ("invalid date field format", "Write a date as '2026-01-27'."),
        ("to interval", "Write an interval as '30 minutes'."),
        ("name make_interval", "Multiply: n * INTERVAL '1 day'."),
        ("\"savepoint\"", "DuckDB has no savepoints. Use one transaction."),
        ("\"column1\"", "Name the columns of VALUES: (VALUES ...) AS v (a, b)."),
        ("\"ctid\"", "Use rowid."),
        ("bigint[]", SERIES),
        ("timestamp[]", SERIES),
        ("name btrim", "Use trim."),
        ("name every", "Use bool_and."),
        ("name serial", "Use a sequence and DEFAULT nextval('name')."),
        ("name nvl", "Use COALESCE."),
        ("schema with name public", "Leave out `public.`: the tables have no schema here."),
        ("schema \"public\"", "Leave out `public.`: the tables have no schema here."),
        (
            "\"current_timestamp\"",
            "In DO UPDATE SET, DuckDB takes CURRENT_TIMESTAMP for a column. Write now().",
        ),
        ("near \"into\"", "Write CREATE TEMP TABLE name AS SELECT ... in place of SELECT INTO."),
    ],
    lacks: &[],
    own_memory: 0,
    sample: super::schema::sample,
    overriding: "",
    rule_switch: None,
    literal: Value::literal,
    castable: nested::castable_rows,
    verb: |statement| statement.verb,
    folds_names: false,
    isolates_code: false,
};

const SERIES: &str =
    "In a select list, generate_series gives a list. For rows, put it in FROM or in unnest().";

const SETTINGS: &[(&str, &str)] = &[
    ("threads", "1"),
    ("async_threads", "0"),
    ("temp_directory", ""),
    ("autoinstall_known_extensions", "false"),
    ("autoload_known_extensions", "false"),
    ("allow_persistent_secrets", "false"),
    // One answer that trips an internal error must not take the others in its chunk with it.
    ("disable_database_invalidation", "true"),
];

/// `SET GLOBAL`, or a retry's new connection would lose them.
const GUARDS: &str = "SET GLOBAL TimeZone = 'UTC'; SET GLOBAL enable_external_access = false;
    SET GLOBAL default_transaction_invalidation_policy = 'SYNTACTIC_ERRORS_DO_NOT_INVALIDATE';
    SET GLOBAL allowed_configs = ['enable_optimizer', 'errors_as_json', 'memory_limit'];
    SET GLOBAL lock_configuration = true";

/// Functions that act on the instance from inside a SELECT, or that run SQL given as a string.
const FORBIDDEN_FUNCTIONS: &str = "query json_execute_serialized_sql checkpoint force_checkpoint \
    enable_logging disable_logging truncate_duckdb_logs write_log enable_profiling \
    disable_profiling add_grammar_extension remove_grammar_extension create_external_resource \
    destroy_external_resource register_external_resource deregister_external_resource \
    register_external_resource_type arrow_scan arrow_scan_dumb sleep_ms pg_sleep";

const MOST_SESSIONS: usize = 256;
const MOST_PREPARED_IN_SESSION: usize = 256;
/// DuckDB keeps deleted rows. Starting afresh before a table outgrows one 2,048-row vector keeps
/// the order of results independent of what ran before.
const ROWS_BEFORE_REBUILD: usize = 1_500;
const PATIENCE: Duration = Duration::from_millis(150);

static MEMORY_LIMIT_MIB: AtomicUsize = AtomicUsize::new(MEMORY_MIB);

/// Left to itself, DuckDB plans for most of the machine's memory, and outgrows the process's limit.
pub fn set_memory_limit(mib: usize) {
    MEMORY_LIMIT_MIB.store(mib, Relaxed);
}

pub struct Duck {
    // Declared first, so that connections close before their instance.
    sessions: HashMap<u64, Session>,
    instance: Instance,
    schema: Arc<Schema>,
    purpose: Purpose,
    effort: Effort,
    /// Rows written to each table since the catalog was made.
    churn: HashMap<String, usize>,
    /// The limit that the instance was last told of.
    memory_mib: usize,
}

/// One script's connection.
struct Session {
    plans: HashMap<String, Plan>,
    connection: Connection,
    in_transaction: bool,
    optimising: Option<bool>,
}

/// A statement that has passed the guards.
struct Plan {
    prepared: Option<Prepared>,
    verb: Verb,
    is_recursive: bool,
    /// DuckDB turns this one statement into several.
    expands: bool,
    /// It asks for a plan, or unoptimised its joins would be one large cross product.
    needs_optimiser: bool,
    /// It has run in a read-only transaction, which refuses any write whatever the data.
    is_proven_read: bool,
}

impl Duck {
    pub fn open(schema: Arc<Schema>, purpose: Purpose) -> Result<Self, SqlError> {
        let instance = Instance::open(SETTINGS)?;
        instance.connect()?.batch(GUARDS)?;
        Ok(Self {
            sessions: HashMap::new(),
            instance,
            schema,
            purpose,
            effort: Effort::default(),
            churn: HashMap::new(),
            memory_mib: 0,
        })
    }

    fn session(&mut self, caller: Caller) -> Result<&mut Session, SqlError> {
        let memory_mib = MEMORY_LIMIT_MIB.load(Relaxed);
        if self.memory_mib != memory_mib {
            self.instance
                .connect()?
                .batch(&format!("SET GLOBAL memory_limit = '{memory_mib}MiB'"))?;
            self.memory_mib = memory_mib;
        }
        let is_new = !self.sessions.contains_key(&caller.session);
        if is_new && !caller.is_own() && self.sessions.len() > MOST_SESSIONS {
            self.sessions.retain(|session, _| *session == OWN.session);
        }
        Ok(match self.sessions.entry(caller.session) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let connection = self.instance.connect()?;
                new.insert(Session {
                    plans: HashMap::new(),
                    connection,
                    in_transaction: false,
                    optimising: None,
                })
            }
        })
    }
}

impl Plan {
    fn new(sql: &str) -> Result<Self, SqlError> {
        let tokens = Tokens::new(sql, Dialect::DuckDb);
        for at in tokens.all().filter(|&at| tokens.is(at + 1, "(")) {
            let name = tokens.unquoted(at).to_lowercase();
            let names_table = tokens.follows(at, "INTO TABLE EXISTS WITH");
            if !names_table && FORBIDDEN_FUNCTIONS.split(' ').any(|forbidden| forbidden == name) {
                let message = format!(
                    "`{name}` reaches outside the lab's tables, so it is not allowed here."
                );
                return Err(SqlError::new(ErrorKind::NotAllowed, message)
                    .within(tokens.bytes(at..at + 1).start));
            }
        }
        let table_lists = tokens.all().filter(|&at| tokens.is_any(at, "FROM USING"));
        let commas: usize = table_lists
            .map(|at| tokens.split(tokens.clause(at + 1), ",").len().saturating_sub(1))
            .sum();
        Ok(Self {
            prepared: None,
            verb: sql::split(sql, Dialect::DuckDb).first().map_or(Verb::Unknown, |it| it.verb),
            is_recursive: tokens.mentions("RECURSIVE"),
            expands: tokens.is(0, "ALTER")
                || tokens.mentions("PIVOT")
                || tokens.mentions("PIVOT_WIDER"),
            needs_optimiser: tokens.is(0, "EXPLAIN")
                || commas + tokens.all().filter(|&at| tokens.is(at, "CROSS")).count() >= 3,
            is_proven_read: false,
        })
    }
}

impl Session {
    fn run(&mut self, sql: &str, access: Access, effort: Effort) -> Result<Table, SqlError> {
        let (key, mut plan) = match self.plans.remove_entry(sql) {
            Some(known) => known,
            None => (sql.to_owned(), Plan::new(sql)?),
        };
        // A query that has views of its own is in a transaction, where it would get no second try.
        let optimise =
            effort.large || plan.needs_optimiser || (access == Access::Read && self.in_transaction);
        let mut result = self.attempt(sql, &mut plan, access, optimise, effort.impatient);
        // The optimiser drops unused expressions, so DuckDB as people run it does not fail on those.
        let may_retry = plan.prepared.is_some() && !optimise && !self.in_transaction;
        if may_retry && result.as_ref().is_err_and(|error| error.kind == ErrorKind::Other) {
            result = self.attempt(sql, &mut plan, access, true, effort.impatient);
        }
        // After a COMMIT that fails, the transaction may well be open still.
        if result.is_ok() && matches!(plan.verb, Verb::Begin | Verb::Finish) {
            self.in_transaction = plan.verb == Verb::Begin;
        }
        if self.plans.len() >= MOST_PREPARED_IN_SESSION && !self.in_transaction {
            self.plans.clear();
        }
        self.plans.insert(key, plan);
        result
    }

    /// An optimised plan is made again for every run, which on a few rows is most of the cost. An
    /// unoptimised one is kept, and its row order does not depend on table statistics.
    fn attempt(
        &mut self,
        sql: &str,
        plan: &mut Plan,
        access: Access,
        optimise: bool,
        impatient: bool,
    ) -> Result<Table, SqlError> {
        if self.optimising != Some(optimise) {
            self.connection
                .batch(&format!("SET enable_optimizer = {optimise}; SET errors_as_json = true"))?;
            self.optimising = Some(optimise);
        }
        let on_trial = access == Access::Read && !plan.is_proven_read && !self.in_transaction;
        if on_trial {
            self.connection.batch("BEGIN READ ONLY")?;
        }
        let patience = (impatient && plan.is_recursive && !optimise).then_some(PATIENCE);
        let result = self.connection.with_patience(patience, || {
            if let Some(prepared) = plan.prepared.as_ref().filter(|_| !optimise) {
                return prepared.execute();
            }
            let prepared = self.connection.prepare(sql)?;
            let is_allowed = match prepared.statement_type() {
                StatementType::Read => true,
                StatementType::Write => access != Access::Read,
                // PIVOT first creates a temporary type, which a read-only transaction takes back.
                StatementType::Several => plan.expands,
                StatementType::Other => false,
            };
            if !is_allowed {
                return Err(SqlError::refused_by_engine());
            }
            let result = prepared.execute();
            let is_repeatable =
                matches!(plan.verb, Verb::Read | Verb::Write | Verb::Begin | Verb::Finish);
            if is_repeatable && !optimise && !plan.expands {
                plan.prepared = Some(prepared);
            }
            result
        });
        if on_trial {
            self.connection.batch("ROLLBACK")?;
            plan.is_proven_read = result.is_ok() && !plan.expands;
        }
        result
    }
}

impl Engine for Duck {
    fn run(&mut self, sql: &str, caller: Caller) -> Result<Table, SqlError> {
        let effort = self.effort;
        self.session(caller)?.run(sql, caller.access, effort)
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
        *self.churn.entry(table.name.clone()).or_default() += rows.len();
        let rows = nested::castable_rows(table, columns, rows);
        self.session(OWN)?.connection.append(&table.name, columns, &rows)
    }

    fn refill(
        &mut self,
        database: &Database,
        stale: &[bool],
        is_new: bool,
    ) -> Result<(), SqlError> {
        let schema = self.schema.clone();
        for (at, table) in schema.tables.iter().enumerate().filter(|(at, _)| stale[*at]) {
            if !is_new {
                self.run(&format!("DELETE FROM {}", table.own_rows), OWN)?;
            }
            self.insert(table, &table.column_names(), &database.0[at])?;
        }
        let is_writable = self.purpose != Purpose::Reading;
        for sequence in schema.sequences.iter().filter(|_| is_writable) {
            let name = Value::text(&sequence.name).literal();
            let last = schema.next_number(sequence, database) - 1;
            // A sequence that starts above the keys refuses to move down to them, and need not.
            let _ = self.run(&format!("SELECT setval({name}, {last})"), OWN);
        }
        Ok(())
    }

    /// A swap is slow enough to be worth skipping for the tables that were left alone.
    fn adopts(&mut self, before: &Database, after: &Database) -> bool {
        for ((table, before), after) in self.schema.tables.iter().zip(&before.0).zip(&after.0) {
            // Counted twice, since a retry may write the same rows again without showing a change.
            let written = if before == after { 0 } else { 2 * after.len() };
            *self.churn.entry(table.name.clone()).or_default() += written;
        }
        true
    }

    fn is_worn(&self, is_refilling: bool) -> bool {
        is_refilling && self.churn.values().any(|&rows| rows > ROWS_BEFORE_REBUILD)
    }

    /// Working copies have no foreign keys: the grader checks them afterwards.
    fn enforce(&mut self, _: bool) -> Result<(), SqlError> {
        Ok(())
    }

    fn in_transaction(&self, caller: Caller) -> bool {
        self.sessions.get(&caller.session).is_some_and(|session| session.in_transaction)
    }

    fn hang_up(&mut self, caller: Caller, has_defined: bool) -> Result<(), SqlError> {
        if has_defined || self.in_transaction(caller) {
            self.sessions.remove(&caller.session);
        }
        Ok(())
    }

    /// A fresh catalog costs a twentieth of a fresh instance.
    fn reset(&mut self) -> Result<(), SqlError> {
        self.sessions.clear();
        self.churn.clear();
        let swap = "ATTACH ':memory:' AS spare; USE spare; DETACH memory;
            ATTACH ':memory:' AS memory; USE memory; DETACH spare";
        if self.instance.connect().and_then(|connection| connection.batch(swap)).is_err() {
            // After an internal error DuckDB refuses everything until it is opened again.
            *self = Self {
                effort: self.effort,
                ..Self::open(self.schema.clone(), self.purpose.clone())?
            };
        }
        Ok(())
    }

    fn set_effort(&mut self, effort: Effort) {
        self.effort = effort;
    }

    fn describe(&mut self, script: &[Statement]) -> Result<Schema, SqlError> {
        describe::schema(self, script)
    }
}
