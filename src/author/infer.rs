//! Proposing tables for an instructor's own data.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result};

use super::{column_types, csv_source};
use crate::lesson::records::header_key;
use crate::lesson::{self, Fault};
use crate::limits::DATA_FILE_BYTES;
use crate::sql::is_bare_name;
use crate::value::{Row, Table, key_text};

pub struct Inferred {
    pub name: String,
    pub table: Table,
    types: Vec<String>,
}

pub fn read_text(path: &Path) -> Result<String> {
    lesson::read_text(path, DATA_FILE_BYTES)
        .with_context(|| format!("cannot read {}", path.display()))
}

/// A name that needs no quotes and is not yet taken.
fn plain_name(written: &str, taken: &[String]) -> String {
    let mut name = header_key(written);
    if !name.starts_with(char::is_alphabetic) {
        name.insert_str(0, "n_");
    }
    while !is_bare_name(&name) || taken.contains(&name) {
        name.push('_');
    }
    name
}

/// `notes` is told of any line that is left out, or that may not be data.
pub fn from_csv(path: &Path, taken: &[String], notes: &mut Vec<String>) -> Result<Inferred> {
    let told = |fault: Fault| {
        format!("{}:{}: {}", path.display(), fault.at.line.unwrap_or(0) + 1, fault.message)
    };
    let located = |fault| anyhow::Error::msg(told(fault));
    let (mut sheet, titles) = csv_source::read(&read_text(path)?).map_err(located)?;
    notes.extend(titles.into_iter().map(told));
    let mut types = Vec::new();
    for at in 0..sheet.table.columns.len() {
        types.push(column_types::convert(&mut sheet, at).map_err(located)?);
        if let Some(row) = column_types::odd_row(&sheet, at) {
            let (column, cell) = (&sheet.table.columns[at], sheet.table.rows[row][at].quoted());
            notes.push(told(sheet.place(row).fault(format!("{cell} makes `{column}` a column of text. If it is a total or stands for no value, remove it."))));
        }
    }
    csv_source::check_header(&sheet).map_err(located)?;
    for at in 0..sheet.table.columns.len() {
        let written = match &*sheet.table.columns[at] {
            "" => format!("column_{}", at + 1),
            name => name.to_owned(),
        };
        sheet.table.columns[at] = plain_name(&written, &sheet.table.columns[..at]);
    }
    let name = plain_name(&path.file_stem().unwrap_or_default().to_string_lossy(), taken);
    Ok(Inferred { name, table: sheet.table, types })
}

fn keys(rows: &[Row], column: usize) -> HashSet<String> {
    rows.iter().filter_map(|row| key_text(row, &[column])).collect()
}

/// A column that reads like an id, and that the data never repeats or leaves out.
pub fn proposed_key(table: &Table) -> Option<usize> {
    let is_id = |name: &str| {
        ["id", "key", "code", "no", "number", "sku"]
            .iter()
            .any(|it| name.to_lowercase().rsplit('_').next() == Some(it))
    };
    (0..table.columns.len()).take(1).find(|&at| {
        is_id(&table.columns[at])
            && !table.rows.is_empty()
            && keys(&table.rows, at).len() == table.rows.len()
    })
}

pub fn never_null(table: &Table, column: usize) -> bool {
    !table.rows.is_empty() && table.rows.iter().all(|row| !row[column].is_null())
}

/// CREATE TABLE statements with the keys, links and NOT NULLs that the data bears out.
pub fn schema(tables: &mut [Inferred]) -> String {
    // A parent usually has fewer rows than its children, and has to be created first.
    tables.sort_by_key(|it| it.table.rows.len());
    let mut sql = String::from(
        "-- Keys and NOT NULL are proposed from the data. Remove any that are not rules:\n-- generated databases hold whatever this schema allows, and nothing that it forbids.\n",
    );
    for (index, Inferred { name, table, types }) in tables.iter().enumerate() {
        let column = |at: usize| {
            let is_parent = |parent: &&Inferred| {
                proposed_key(&parent.table).is_some_and(|key| {
                    parent.table.columns[key] == table.columns[at]
                        && parent.types[key] == types[at]
                        && keys(&table.rows, at).is_subset(&keys(&parent.table.rows, key))
                })
            };
            let rule = match tables[..index].iter().find(is_parent) {
                _ if proposed_key(table) == Some(at) => " PRIMARY KEY".into(),
                parent => {
                    let link = parent.map(|parent| {
                        format!(" REFERENCES {} ({})", parent.name, table.columns[at])
                    });
                    format!(
                        "{}{}",
                        if never_null(table, at) { " NOT NULL" } else { "" },
                        link.unwrap_or_default()
                    )
                }
            };
            format!("  {} {}{rule}", table.columns[at], types[at])
        };
        sql += &format!(
            "CREATE TABLE {name} (\n{}\n);\n",
            (0..types.len()).map(column).collect::<Vec<_>>().join(",\n")
        );
    }
    sql
}
