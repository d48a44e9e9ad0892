mod describe;
mod handles;
mod vector;

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;
use std::time::Duration;

use handles::{Connection, Instance, Prepared, StatementType};

use super::postgres::Translation;
use super::{Access, Caller, Effort, Engine, ErrorKind, OWN, Schema, SqlError};
use crate::sql::{self, Flavor, Statement, Tokens, Verb};
use crate::value::{Row, Table};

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
    SET GLOBAL allowed_configs = ['enable_optimizer', 'errors_as_json'];
    SET GLOBAL lock_configuration = true";

const POSTGRES: &str = "SET GLOBAL integer_division = true;
    SET GLOBAL default_null_order = 'NULLS_LAST_ON_ASC_FIRST_ON_DESC';
    SET GLOBAL ieee_floating_point_ops = false";

/// Functions that act on the instance from inside a SELECT, or that run SQL given as a string.
const FORBIDDEN_FUNCTIONS: &str = "query json_execute_serialized_sql checkpoint force_checkpoint \
    enable_logging disable_logging truncate_duckdb_logs write_log enable_profiling \
    disable_profiling add_grammar_extension remove_grammar_extension create_external_resource \
    destroy_external_resource register_external_resource deregister_external_resource \
    register_external_resource_type arrow_scan arrow_scan_dumb sleep_ms pg_sleep";

const MOST_SESSIONS: usize = 256;
const MOST_PREPARED_IN_SESSION: usize = 256;
const PATIENCE: Duration = Duration::from_millis(150);

pub struct Duck {
    // Declared first, so that connections close before their instance.
    sessions: HashMap<u64, Session>,
    instance: Instance,
    schema: Arc<Schema>,
    effort: Effort,
}

/// One script's connection.
struct Session {
    plans: HashMap<String, Plan>,
    connection: Connection,
    schema: Arc<Schema>,
    in_transaction: bool,
    optimising: Option<bool>,
}

/// A statement that has passed the guards.
struct Plan {
    text: Translation,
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
    pub fn open(schema: Arc<Schema>) -> Result<Self, SqlError> {
        let instance = Instance::open(SETTINGS)?;
        let setup = instance.connect()?;
        if schema.dialect.is_some() {
            setup.batch(POSTGRES)?;
        }
        setup.batch(GUARDS)?;
        Ok(Self { sessions: HashMap::new(), instance, schema, effort: Effort::default() })
    }

    fn session(&mut self, caller: Caller) -> Result<&mut Session, SqlError> {
        let is_new = !self.sessions.contains_key(&caller.session);
        if is_new && caller != OWN && self.sessions.len() > MOST_SESSIONS {
            self.sessions.retain(|session, _| *session == OWN.session);
        }
        Ok(match self.sessions.entry(caller.session) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let connection = self.instance.connect()?;
                new.insert(Session {
                    plans: HashMap::new(),
                    connection,
                    schema: self.schema.clone(),
                    in_transaction: false,
                    optimising: None,
                })
            }
        })
    }
}

impl Plan {
    fn new(sql: &str, schema: &Schema) -> Result<Self, SqlError> {
        let tokens = Tokens::new(sql, Flavor::DuckDb);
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
            text: if schema.dialect.is_some() {
                Translation::of(sql)
            } else {
                Translation::verbatim(sql)
            },
            prepared: None,
            verb: sql::split(sql, Flavor::DuckDb).first().map_or(Verb::Unknown, |it| it.verb),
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
            None => (sql.to_owned(), Plan::new(sql, &self.schema)?),
        };
        if plan.text.sql.is_empty() {
            return Ok(Table::default());
        }
        let optimise = effort.large || plan.needs_optimiser;
        let mut result = self.attempt(&mut plan, access, optimise, effort.impatient);
        // The optimiser drops unused expressions, and PostgreSQL would not fail on those either.
        let may_retry = plan.prepared.is_some() && !optimise && !self.in_transaction;
        if may_retry && result.as_ref().is_err_and(|error| error.kind == ErrorKind::Other) {
            result = self.attempt(&mut plan, access, true, effort.impatient);
        }
        match plan.verb {
            Verb::Begin => self.in_transaction |= result.is_ok(),
            Verb::Finish => self.in_transaction = false,
            _ => {}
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
        let on_trial = access == Access::Read && !plan.is_proven_read;
        if on_trial {
            self.connection.batch("BEGIN READ ONLY")?;
        }
        let patience = (impatient && plan.is_recursive && !optimise).then_some(PATIENCE);
        let result = self.connection.with_patience(patience, || {
            if let Some(prepared) = plan.prepared.as_ref().filter(|_| !optimise) {
                return prepared.execute();
            }
            let prepared = match self.connection.prepare(&plan.text.sql) {
                Err(_) if self.schema.dialect.is_some() && plan.text.spell_out(&self.schema) => {
                    self.connection.prepare(&plan.text.sql)
                }
                first_try => first_try,
            }?;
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
        result.map_err(|error| plan.text.place(error))
    }
}

impl Engine for Duck {
    fn run(&mut self, sql: &str, caller: Caller) -> Result<Table, SqlError> {
        let effort = self.effort;
        self.session(caller)?.run(sql, caller.access, effort)
    }

    fn insert(&mut self, table: &str, columns: &[String], rows: &[Row]) -> Result<(), SqlError> {
        if rows.is_empty() {
            return Ok(());
        }
        self.session(OWN)?.connection.append(table, columns, rows)
    }

    /// Working copies have no foreign keys: the grader checks them afterwards.
    fn enforce(&mut self, _: bool) -> Result<(), SqlError> {
        Ok(())
    }

    fn in_transaction(&self, caller: Caller) -> bool {
        self.sessions.get(&caller.session).is_some_and(|session| session.in_transaction)
    }

    fn reconnect(&mut self, caller: Caller) -> Result<(), SqlError> {
        self.sessions.remove(&caller.session);
        Ok(())
    }

    /// A fresh catalog costs a twentieth of a fresh instance.
    fn reset(&mut self) -> Result<(), SqlError> {
        self.sessions.clear();
        let swap = "ATTACH ':memory:' AS spare; USE spare; DETACH memory;
            ATTACH ':memory:' AS memory; USE memory; DETACH spare";
        if self.instance.connect().and_then(|connection| connection.batch(swap)).is_err() {
            // After an internal error DuckDB refuses everything until it is opened again.
            *self = Self { effort: self.effort, ..Self::open(self.schema.clone())? };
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
