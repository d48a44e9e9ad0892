//! The schema, from SQLite's catalog.

use super::Sqlite;
use crate::engine::schema::kind_of;
use crate::engine::{Column, Engine, ForeignKey, OWN, Schema, SqlError, TableDef};
use crate::sql::{Dialect, Tokens};
use crate::value::Value;

pub fn schema(engine: &mut Sqlite) -> Result<Schema, SqlError> {
    let mut schema = Schema::empty(Dialect::Sqlite);
    let objects = r"SELECT type, name, sql FROM sqlite_master
        WHERE sql IS NOT NULL AND name NOT LIKE 'sqlite\_%' ESCAPE '\' ORDER BY rowid";
    for row in engine.run(objects, OWN)?.rows {
        match row[0].as_text() {
            Some("table") => schema.tables.push(table(engine, &row[1], row[2].to_string())?),
            _ => schema.extras.push(row[2].to_string()),
        }
    }
    Ok(schema)
}

fn table(engine: &mut Sqlite, name: &Value, sql: String) -> Result<TableDef, SqlError> {
    let mut ask =
        |query: &str| engine.run(&query.replace('?', &name.literal()), OWN).map(|it| it.rows);
    let tokens = Tokens::new(&sql, Dialect::Sqlite);
    let checks = tokens.all().filter(|&at| tokens.is_call(at, "CHECK"));
    let mut table = TableDef {
        checks: checks.map(|at| tokens.source(tokens.inside(at + 1)).to_owned()).collect(),
        working_sql: sql.clone(),
        sql,
        ..TableDef::in_main(name.to_string(), Dialect::Sqlite)
    };
    for row in ask("SELECT name, type, \"notnull\" OR pk, hidden FROM pragma_table_xinfo(?)")? {
        if row[3].is_true() {
            table.has_computed_columns = true;
            continue;
        }
        let declared = row[1].to_string();
        table.columns.push(Column {
            name: row[0].to_string(),
            kind: kind_of(&declared, Dialect::Sqlite),
            base: declared.clone(),
            declared,
            labels: vec![],
            not_null: row[2].is_true(),
        });
    }
    let positions = |rows: &[Vec<Value>], table: &TableDef| -> Option<Vec<usize>> {
        rows.iter().map(|row| table.position(row[0].as_text()?)).collect()
    };
    let key = ask("SELECT name FROM pragma_table_xinfo(?) WHERE pk ORDER BY pk")?;
    table.primary_key = positions(&key, &table).unwrap_or_default();
    table.unique.extend(Some(table.primary_key.clone()).filter(|key| !key.is_empty()));
    let indexed =
        ask("SELECT c.name, i.name FROM pragma_index_list(?) i, pragma_index_info(i.name) c
         WHERE i.\"unique\" AND NOT i.partial AND i.origin <> 'pk' ORDER BY i.seq, c.seqno")?;
    for index in indexed.chunk_by(|a, b| a[1] == b[1]) {
        table.unique.extend(positions(index, &table));
    }
    let links = ask(
        "SELECT \"from\", id, \"table\", \"to\", lower(on_delete) FROM pragma_foreign_key_list(?) ORDER BY id, seq",
    )?;
    for link in links.chunk_by(|a, b| a[1] == b[1]) {
        table.foreign_keys.extend(positions(link, &table).map(|columns| ForeignKey {
            columns,
            parent: link[0][2].to_string(),
            parent_columns:
                link.iter().filter_map(|row| row[3].as_text().map(str::to_owned)).collect(),
            on_delete:
                Some(link[0][4].to_string()).filter(|it| it != "no action" && it != "restrict"),
        }));
    }
    Ok(table)
}
