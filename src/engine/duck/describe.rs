//! The schema, from DuckDB's catalog.

use super::Duck;
use crate::engine::schema::kind_of;
use crate::engine::{Column, Engine, ForeignKey, OWN, Schema, Sequence, SqlError, TableDef};
use crate::sql::{Dialect, Statement, TokenKind, Tokens, created};
use crate::value::Value;

const TABLES: &str = "SELECT table_name, sql, schema_name FROM duckdb_tables() WHERE NOT temporary ORDER BY table_oid";
const COLUMNS: &str =
    "SELECT table_name, column_name, data_type, is_nullable, column_default, is_generated
    FROM duckdb_columns() WHERE database_name = 'memory' AND NOT internal ORDER BY column_index";
const CONSTRAINTS: &str = "SELECT table_name, constraint_type, constraint_column_names, expression,
    referenced_table, referenced_column_names, constraint_text FROM duckdb_constraints()";

pub fn schema(engine: &mut Duck, script: &[Statement]) -> Result<Schema, SqlError> {
    let creating = |kinds: &str| -> Vec<String> {
        let creates = |sql: &&String| created(sql, Dialect::DuckDb, kinds).is_some();
        script.iter().map(|statement| &statement.sql).filter(creates).cloned().collect()
    };
    let mut schema = Schema {
        prelude: creating("SEQUENCE TYPE MACRO FUNCTION"),
        extras: creating("INDEX VIEW"),
        ..Schema::empty(Dialect::DuckDb)
    };
    let columns = engine.run(COLUMNS, OWN)?.rows;
    let constraints = engine.run(CONSTRAINTS, OWN)?.rows;
    for row in engine.run(TABLES, OWN)?.rows {
        if row[2].as_text() != Some("main") {
            return Err(SqlError::other(format!(
                "`{}` is in the schema `{}`. Keep all tables in one.",
                row[0], row[2]
            )));
        }
        let mut table = TableDef {
            working_sql: row[1].to_string(),
            ..TableDef::in_main(row[0].to_string(), Dialect::DuckDb)
        };
        table.sql = as_written(&table.name, script).unwrap_or_else(|| row[1].to_string());
        for column in columns.iter().filter(|column| column[0] == row[0]) {
            table.has_computed_columns |= column[5].is_true();
            table.columns.extend((!column[5].is_true()).then(|| Column {
                name: column[1].to_string(),
                declared: column[2].to_string(),
                base: column[2].to_string(),
                labels: enum_labels(&column[2].to_string()),
                kind: kind_of(&column[2].to_string(), Dialect::DuckDb),
                not_null: !column[3].is_true(),
            }));
        }
        constraints.iter().filter(|it| it[0] == row[0]).for_each(|it| constrain(&mut table, it));
        for sql in &schema.extras {
            table.unique.extend(unique_index(sql, &table));
        }
        schema.tables.push(table);
    }
    for sql in &schema.prelude {
        let Some(name) = created(sql, Dialect::DuckDb, "SEQUENCE").and_then(|mut path| path.pop())
        else {
            continue;
        };
        let fed =
            columns.iter().filter(|it| it[4].as_text().is_some_and(|sql| sql.contains(&name)));
        schema.sequences.push(Sequence {
            columns: fed.map(|it| (it[0].to_string(), it[1].to_string())).collect(),
            name: Dialect::DuckDb.identifier(&name),
            sql: Some(sql.clone()),
            // DuckDB's setval can only say that a number has been given.
            first: 2,
            last: i64::MAX,
        });
    }
    Ok(schema)
}

fn enum_labels(declared: &str) -> Vec<String> {
    let tokens = Tokens::new(declared, Dialect::DuckDb);
    let labels = tokens
        .all()
        .filter(|&at| tokens.is(0, "ENUM") && tokens.kind(at) == Some(TokenKind::String));
    labels.map(|at| tokens.unquoted(at)).collect()
}

fn constrain(table: &mut TableDef, constraint: &[Value]) {
    let columns: Vec<_> =
        strings(&constraint[2]).iter().filter_map(|name| table.position(name)).collect();
    match constraint[1].as_text() {
        Some("PRIMARY KEY") => {
            table.primary_key.clone_from(&columns);
            table.unique.push(columns);
        }
        Some("UNIQUE") => table.unique.push(columns),
        Some("CHECK") => table.checks.push(constraint[3].to_string()),
        Some("FOREIGN KEY") => {
            table.working_sql = table.working_sql.replace(&format!(", {}", constraint[6]), "");
            let parent = constraint[4].to_string();
            let parent_columns = strings(&constraint[5]);
            table.foreign_keys.push(ForeignKey {
                columns,
                parent,
                parent_columns,
                on_delete: None,
            });
        }
        _ => {}
    }
}

/// The strings of a list cell.
fn strings(list: &Value) -> Vec<String> {
    let text = list.to_string();
    let tokens = Tokens::new(&text, Dialect::DuckDb);
    tokens
        .all()
        .filter(|&at| !tokens.is_any(at, "[ , ] NULL"))
        .map(|at| tokens.unquoted(at))
        .collect()
}

/// The author's own CREATE TABLE, with its comments, if it still tells the whole story.
fn as_written(table: &str, script: &[Statement]) -> Option<String> {
    let is_altered = script
        .iter()
        .any(|it| it.sql.get(..5).is_some_and(|word| word.eq_ignore_ascii_case("ALTER")));
    let creates = |it: &&Statement| {
        created(&it.sql, Dialect::DuckDb, "TABLE").is_some_and(|path| path == [table])
    };
    let sql = &script.iter().rfind(creates).filter(|_| !is_altered)?.sql;
    let tokens = Tokens::new(sql, Dialect::DuckDb);
    tokens.find(tokens.all(), "AS").is_none().then(|| sql.clone())
}

fn unique_index(sql: &str, table: &TableDef) -> Option<Vec<usize>> {
    let tokens = Tokens::new(sql, Dialect::DuckDb);
    let on = tokens.find(tokens.all(), "ON").filter(|_| tokens.is(1, "UNIQUE"))?;
    let list = tokens
        .find(on..tokens.len(), "(")
        .filter(|_| tokens.unquoted(on + 1).eq_ignore_ascii_case(&table.name))?;
    let columns = tokens.split(tokens.inside(list), ",");
    columns.iter().map(|column| table.position(&tokens.column_name(column.start)?)).collect()
}
