//! Variants of the solution that each ignore one awkward kind of row, at one place where it is read.
//!
//! A database that tells such a variant from the solution is one on which those rows matter, and so
//! is worth keeping for the wrong answers that mishandle them. Many variants are equivalent to the
//! solution, so unlike mutants they say nothing about a lab's strength.

use crate::engine::Schema;
use crate::sql::{Flavor, Tokens, identifier};

pub fn goals(solution: &str, schema: &Schema) -> Vec<String> {
    let tokens = Tokens::new(solution, schema.flavor);
    let mut goals = Vec::new();
    for at in tokens.all().filter(|&at| {
        tokens.follows(at, "FROM JOIN USING ,")
            && !tokens.follows(at - 1, "DELETE")
            && !tokens.is(at + 1, ".")
    }) {
        let Some(table) =
            tokens.name(at).and_then(|name| schema.position(&name)).map(|at| &schema.tables[at])
        else {
            continue;
        };
        let name = identifier(&table.name);
        let mut sources = Vec::from_iter(
            table.unique.is_empty().then(|| format!("SELECT DISTINCT * FROM {name}")),
        );
        for column in table.columns.iter().filter(|column| tokens.mentions(&column.name)) {
            let rows = format!("SELECT * FROM {name} WHERE");
            let column_name = identifier(&column.name);
            sources.extend((!column.not_null).then(|| format!("{rows} {column_name} IS NOT NULL")));
            // Each goal costs a run on every database tried, which only SQLite can spare for these.
            if column.kind.is_number() && schema.flavor == Flavor::Sqlite {
                sources.extend(
                    ["<> 0", ">= 0"].map(|test| {
                        format!("{rows} {column_name} {test} OR {column_name} IS NULL")
                    }),
                );
            }
        }
        let alias = if tokens.is(at + 1, "AS") || tokens.column_name(at + 1).is_some() {
            ""
        } else {
            &name
        };
        goals.extend(
            sources
                .iter()
                .map(|source| tokens.rewrite(&[(at..at + 1, &format!("({source}) {alias}"))])),
        );
    }
    goals
}
