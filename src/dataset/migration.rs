//! Whether PostgreSQL takes a lesson that was stored with `dialect: postgres`.

use std::sync::Arc;

use crate::engine::{Access, Purpose, Sandbox, Scan, Schema, Script};
use crate::lesson::{Fault, Migration};
use crate::value::Database;

/// The first of the lesson's own SQL that the engine can make no sense of.
pub fn first_refusal(migration: &Migration, schema: &Arc<Schema>) -> Option<Fault> {
    let mut sandbox = Sandbox::new(schema.clone(), Purpose::Anything);
    // A refusal does not depend on rows, and a lesson may have very many.
    let empty = Database::empty(schema.tables.len());
    migration.own_sql.iter().find_map(|own| {
        let sql = format!(
            "{}{}\n{}",
            own.before,
            own.sql.text.trim_end().trim_end_matches(';'),
            own.after
        );
        let script = Script::admit(&sql, schema, Access::Anything).ok()?.trusted();
        let ran = sandbox.stage(&empty, Scan::Forward).and_then(|()| sandbox.execute(&script));
        let error = ran.err().filter(|error| error.is_refusal())?;
        let offset = error.offset.unwrap_or(0).saturating_sub(own.before.len());
        Some(own.sql.fault_at(offset, error.message))
    })
}
