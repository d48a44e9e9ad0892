//! Instances with no superuser left in them, and the spare ones that a thread keeps.

use std::cell::RefCell;
use std::mem::ManuallyDrop;

use super::host::Host;
use super::session::Session;
use super::wire::Wire;
use crate::engine::{Schema, SqlError};
use crate::limits::TEMPORARY_FILE_BYTES;
use crate::sql::{Dialect, Tokens, created};
use crate::value::Value;

/// The role that owns a lab's tables and runs every statement.
pub const USER: &str = "learner";

/// Nothing here outlives the process, and nobody reads a log.
const SETTINGS: &[(&str, &str)] = &[
    ("shared_buffers", "8MB"),
    ("wal_buffers", "512kB"),
    ("wal_level", "minimal"),
    ("full_page_writes", "off"),
    ("synchronous_commit", "off"),
    ("max_connections", "1"),
    ("max_locks_per_transaction", "512"),
    ("track_counts", "off"),
    ("track_activities", "off"),
    ("allow_system_table_mods", "off"),
    ("jit", "off"),
    ("debug_pretty_print", "off"),
    ("log_min_messages", "panic"),
    ("log_min_error_statement", "panic"),
    ("client_min_messages", "error"),
];

/// Functions that show other statements, wait, or leave something behind.
const WITHHELD: &str = "set_config, pg_prepared_statement, pg_cursor, pg_sleep, pg_sleep_for, \
    pg_sleep_until,  pg_notify, pg_cancel_backend, pg_terminate_backend, lo_creat, \
    lo_create, lo_from_bytea, pg_logical_emit_message(bool, text, text, bool), \
    pg_logical_emit_message(bool, text, bytea, bool)";

/// A suite is built with two at once.
const MOST_SPARES: usize = 2;

thread_local! {
    /// Starting an instance takes ten times as long as emptying one. They are never dropped with
    /// the thread, whose other locals they would need.
    static SPARES: ManuallyDrop<RefCell<Vec<Instance>>> = const {
        ManuallyDrop::new(RefCell::new(Vec::new()))
    };
}

pub struct Instance {
    pub session: Session,
    extensions: Vec<Extension>,
}

/// Only a superuser can install one, so that is done first, and it stays for the instance's life.
#[derive(PartialEq)]
struct Extension {
    name: String,
    /// As SQL spells it.
    namespace: String,
}

/// Those that the host lacks are left for their own statements to report.
fn extensions(schema: &Schema) -> Vec<Extension> {
    let extension = |sql: &String| {
        let name = created(sql, Dialect::Postgres, "EXTENSION")?.pop()?.to_lowercase();
        let tokens = Tokens::new(sql, Dialect::Postgres);
        let namespace = tokens.find(tokens.all(), "SCHEMA").and_then(|at| tokens.name(at + 1));
        let namespace = Dialect::Postgres.identifier(namespace.as_deref().unwrap_or("public"));
        Host::has_extension(&name).then_some(Extension { name, namespace })
    };
    schema.prelude.iter().filter_map(extension).collect()
}

impl Instance {
    /// One in which nothing has ever run. It takes the place of a spare one in memory.
    pub fn fresh(schema: &Schema) -> Result<Self, SqlError> {
        let extensions = extensions(schema);
        let names: Vec<_> = extensions.iter().map(|it| it.name.as_str()).collect();
        drop(SPARES.with(|spares| spares.borrow_mut().pop()));
        let kilobytes = (TEMPORARY_FILE_BYTES >> 10).to_string();
        let settings = [SETTINGS, &[("temp_file_limit", &kilobytes)]].concat();
        let host = Host::start(&settings, &names)
            .map_err(|error| SqlError::other(format!("PostgreSQL does not start: {error:#}")))?;
        let mut session = Session::new(Wire::new(host));
        for Extension { name, namespace } in &extensions {
            if namespace != "pg_catalog" {
                session.batch(&format!("CREATE SCHEMA IF NOT EXISTS {namespace}; GRANT ALL ON SCHEMA {namespace} TO PUBLIC"))?;
            }
            session
                .batch(&format!("CREATE EXTENSION IF NOT EXISTS \"{name}\" SCHEMA {namespace}"))?;
        }
        // The session began as `postgres` and can always return there, so that role is demoted too.
        session.batch(&format!(
            "CREATE ROLE {USER} SUPERUSER;
            ALTER DATABASE postgres OWNER TO {USER};
            GRANT SET ON PARAMETER session_replication_role, temp_file_limit TO PUBLIC;
            REVOKE EXECUTE ON FUNCTION {WITHHELD} FROM PUBLIC;
            SET SESSION AUTHORIZATION {USER};
            UPDATE pg_authid SET rolsuper = false, rolcreaterole = false, rolcreatedb = false,
                rolreplication = false, rolbypassrls = false"
        ))?;
        Ok(Self { session, extensions })
    }

    /// One with nothing in it.
    pub fn empty(schema: &Schema) -> Result<Self, SqlError> {
        let fits = |spare: &mut Self| spare.extensions == extensions(schema);
        let spare = SPARES.with(|spares| spares.borrow_mut().pop_if(fits));
        match spare.and_then(|mut spare| spare.wipe().ok().map(|()| spare)) {
            Some(wiped) => Ok(wiped),
            None => Self::fresh(schema),
        }
    }

    pub fn keep_as_spare(self) {
        SPARES.with(|spares| {
            let mut spares = spares.borrow_mut();
            if spares.len() < MOST_SPARES {
                spares.push(self);
            }
        });
    }

    pub fn wipe(&mut self) -> Result<(), SqlError> {
        self.session.forget_statements()?;
        self.session.batch("ROLLBACK")?;
        self.session.batch("RESET ALL")?;
        let wipe = "DISCARD TEMP; DROP OWNED BY CURRENT_USER CASCADE;
            SELECT 'public'::regnamespace, count(*) FROM pg_extension WHERE oid >= 16384";
        let installed = self.session.batch(wipe)?.rows.concat().pop();
        match installed == Some(Value::Int(self.extensions.len() as i64)) {
            true => Ok(()),
            false => Err(SqlError::other("an extension has been dropped")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn even_a_superuser_reaches_no_file_or_program_of_the_host() {
        let folder = tempfile::tempdir().unwrap();
        let [old, new] = ["old", "new"].map(|name| folder.path().join(name));
        std::fs::write(&old, "text").unwrap();
        let mut wire = Wire::new(Host::start(SETTINGS, &[]).unwrap());
        wire.batch("SELECT pg_read_file('PG_VERSION')").unwrap();
        for sql in [
            format!("SELECT pg_read_file('{}')", old.display()),
            format!("COPY (SELECT 1) TO '{}'", new.display()),
            format!("COPY (SELECT 1) TO PROGRAM 'touch {}'", new.display()),
        ] {
            assert!(wire.batch(&sql).is_err() && !new.exists(), "{sql}");
        }
    }
}
