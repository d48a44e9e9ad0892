//! The statements that only PostgreSQL has.

use crate::sql::{Dialect, Statement, Tokens, Verb, object_word};

/// What a load or a query may fairly set for itself.
const OWN_SETTINGS: &str = "CONSTRAINTS TRANSACTION SCHEMA search_path TIME timezone work_mem \
    maintenance_work_mem temp_buffers statement_timeout lock_timeout client_min_messages jit \
    synchronous_commit application_name idle_in_transaction_session_timeout";

pub fn verb(statement: &Statement) -> Verb {
    let tokens = Tokens::new(&statement.sql, Dialect::Postgres);
    let makes_table = |at| tokens.is(at, "INTO") && !tokens.follows(at, ". AS INSERT MERGE");
    match tokens.text(0).to_ascii_uppercase().as_str() {
        // A comment outlasts the script, where another could read it.
        "DO" | "COMMENT" => Verb::Extend,
        "CALL" | "LOCK" | "REFRESH" => Verb::Write,
        "VACUUM" | "REINDEX" | "CLUSTER" | "ANALYSE" => Verb::Define,
        "SET" | "RESET" => {
            let name = if tokens.is_any(1, "LOCAL SESSION") { 2 } else { 1 };
            let is_own = tokens.is_any(name, OWN_SETTINGS)
                || tokens.text(name).to_ascii_lowercase().starts_with("enable_");
            if is_own { Verb::Setting } else { Verb::Escape }
        }
        "CREATE" | "DROP" | "ALTER" if statement.verb == Verb::Unknown => {
            let kinds =
                "PROCEDURE ROUTINE AGGREGATE DOMAIN RULE OPERATOR CAST COLLATION STATISTICS";
            if tokens.is_any(object_word(&tokens, 0), kinds) { Verb::Extend } else { Verb::Unknown }
        }
        _ if matches!(statement.verb, Verb::Read | Verb::Write)
            && tokens.all().any(makes_table) =>
        {
            Verb::Define
        }
        _ => statement.verb,
    }
}
