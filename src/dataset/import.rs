//! Runs a dataset's script once, for its schema and for the rows that it adds itself.

use super::{dump, full_text, psql};
use crate::engine::{Import, Importer, Schema, SqlError};
use crate::lesson::{Fault, Snippet};
use crate::sql::{Dialect, Verb};
use crate::value::Database;

pub fn run_schema(script: &Snippet, dialect: Dialect) -> Result<(Schema, Database), Fault> {
    let broken = |script: &Snippet, error: SqlError| match error.offset {
        Some(offset) => {
            let engine = dialect.traits().name;
            let advice = format!("Rewrite this statement for {engine}, or remove it.");
            script.fault_at(offset, format!("The schema does not run: {error}\n{advice}"))
        }
        None => script.at.fault(format!("The schema does not run: {error}")),
    };
    let imported = if dialect.traits().import == Import::Psql {
        let importer = psql::import(&script.text, dialect);
        importer.and_then(|it| it.finish(|_| {})).map_err(|error| broken(script, error))?
    } else {
        let dump::Plain { text, statements, late_keys } =
            dump::plain_statements(&script.text, dialect);
        let run = || {
            let mut importer = Importer::open(dialect, vec![])?;
            for statement in statements {
                let offset = statement.offset;
                let result = match statement.verb {
                    _ if let Some(refusal) = full_text::refusal(&statement, dialect) => {
                        Err(SqlError::other(refusal))
                    }
                    Verb::Escape => Err(SqlError::dataset_reaches_out()),
                    _ => importer.run(statement, None),
                };
                result.map_err(|error| error.within(offset))?;
            }
            importer.finish(|schema| {
                late_keys.iter().for_each(|sql| dump::add_foreign_key(sql, schema))
            })
        };
        run().map_err(|error| broken(&Snippet { text, at: script.at.clone() }, error))?
    };
    if imported.0.tables.is_empty() {
        return Err(script.at.fault("The schema creates no table."));
    }
    Ok(imported)
}
