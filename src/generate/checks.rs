//! Keeping generated rows to the schema's CHECKs, by asking the engine.

use super::fill::Palette;
use crate::engine::{Sandbox, Schema, TableDef};
use crate::sql::Tokens;
use crate::value::{Row, Table, Value};

/// Strikes out the values that a column's own checks refuse, once, and gives each table's other checks.
pub fn apply_column_checks(
    schema: &Schema,
    palette: &mut Palette,
    sandbox: &mut Sandbox,
) -> Vec<Vec<String>> {
    let mut remaining = Vec::new();
    for (table, columns) in schema.tables.iter().zip(&mut palette.columns) {
        let mut row_checks = Vec::new();
        for check in &table.checks {
            let tokens = Tokens::new(check, schema.dialect);
            let named: Vec<_> =
                (0..columns.len()).filter(|&at| tokens.mentions(&table.columns[at].name)).collect();
            let [column] = named[..] else {
                row_checks.push(check.clone());
                continue;
            };
            let mut slots: Vec<_> =
                columns[column].values.iter_mut().filter(|it| it.is_some()).collect();
            let rows: Vec<Row> = slots.iter().map(|slot| slot.iter().cloned().collect()).collect();
            for at in refused(sandbox, table, &[column], &rows, check) {
                *slots[at] = None;
            }
            // Only a check that speaks of NULL can refuse one.
            row_checks.extend(
                (tokens.mentions("NULL") || tokens.mentions("typeof")).then(|| check.clone()),
            );
        }
        remaining.push(row_checks);
    }
    let Palette { domains, columns, .. } = palette;
    for domain in domains {
        let members = domain.members.clone();
        let is_legal = |value: &usize| {
            members.iter().any(|&(table, at)| columns[table][at].values[*value].is_some())
        };
        let lists = [&mut domain.ordinary, &mut domain.unusual, &mut domain.spare];
        lists.into_iter().chain(&mut domain.boundaries).for_each(|list| list.retain(is_legal));
        domain.boundaries.retain(|boundary| !boundary.is_empty());
        if domain.ordinary.is_empty() {
            domain.ordinary = domain.boundaries.concat();
        }
    }
    remaining
}

pub fn keep_allowed(
    sandbox: &mut Sandbox,
    table: &TableDef,
    checks: &[String],
    rows: &mut Vec<Row>,
) {
    if !checks.is_empty() {
        let columns: Vec<_> = (0..table.columns.len()).collect();
        let condition = format!("({})", checks.join(") AND ("));
        for at in refused(sandbox, table, &columns, rows, &condition).into_iter().rev() {
            rows.remove(at);
        }
    }
}

/// The rows, in order, for which a CHECK is false. If it cannot be asked, inserting will tell.
fn refused(
    sandbox: &mut Sandbox,
    table: &TableDef,
    columns: &[usize],
    rows: &[Row],
    check: &str,
) -> Vec<usize> {
    let dialect = sandbox.schema.dialect;
    let tuple =
        |(at, row): (usize, &Row)| dialect.tuple(&[&[Value::Int(at as i64)], &row[..]].concat());
    let typed = |(index, &at): (usize, &usize)| {
        let column = &table.columns[at];
        let name = dialect.identifier(&column.name);
        match dialect.traits().has_loose_types {
            true => format!("c{index} AS {name}"),
            false => format!("CAST(c{index} AS {}) AS {name}", column.base),
        }
    };
    let sql = format!(
        "WITH candidate (row_index, {}) AS (VALUES {}) SELECT row_index FROM (SELECT row_index, {} FROM candidate) AS {} WHERE NOT ({check}\n) ORDER BY 1",
        (0..columns.len()).map(|index| format!("c{index}")).collect::<Vec<_>>().join(", "),
        rows.iter().enumerate().map(tuple).collect::<Vec<_>>().join(", "),
        columns.iter().enumerate().map(typed).collect::<Vec<_>>().join(", "),
        dialect.identifier(&table.bare_name),
    );
    let found =
        if rows.is_empty() { Table::default() } else { sandbox.ask(&sql).unwrap_or_default() };
    found.rows.iter().filter_map(|row| row[0].as_f64()).map(|at| at as usize).collect()
}
