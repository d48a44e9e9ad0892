//! Proposing tables for an instructor's own data.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result, bail};

use crate::lesson::sheet::{Sheet, header_key, read_csv};
use crate::lesson::{self, Fault, Snippet, Spot};
use crate::limits::{DATA_FILE_BYTES, mib};
use crate::sql::{Dialect, is_bare_name};
use crate::value::{Kind, Row, Table, Value, key_text};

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

pub fn from_csv(path: &Path, taken: &[String]) -> Result<Inferred> {
    let located = |fault: Fault| {
        anyhow::anyhow!("{}:{}: {}", path.display(), fault.at.line.unwrap_or(0) + 1, fault.message)
    };
    let mut sheet =
        read_csv(&Snippet { text: read_text(path)?, at: Spot::default() }, &[]).map_err(located)?;
    let mut types = Vec::new();
    for at in 0..sheet.table.columns.len() {
        types.push(convert(&mut sheet, at).map_err(located)?);
        sheet.table.columns[at] = plain_name(&sheet.table.columns[at], &sheet.table.columns[..at]);
    }
    let name = plain_name(&path.file_stem().unwrap_or_default().to_string_lossy(), taken);
    Ok(Inferred { name, table: sheet.table, types })
}

/// Converts a column to the narrowest type that all of it fits, and names that type.
fn convert(sheet: &mut Sheet, at: usize) -> Result<String, Fault> {
    let texts = || {
        sheet
            .table
            .rows
            .iter()
            .filter_map(|row| row[at].as_text())
            .map(str::trim)
            .filter(|text| !text.is_empty())
    };
    // Postcodes and phone numbers are not quantities.
    let is_code = texts().any(|text| {
        text.starts_with('+')
            || (text.len() > 1
                && text.starts_with('0')
                && text.bytes().all(|it| it.is_ascii_digit()))
    });
    let is_flag = texts().all(|text| {
        text.len() > 2 && text.chars().all(char::is_alphabetic) && !text.eq_ignore_ascii_case("yes")
    });
    let has_time = texts().any(|text| text.contains(':'));
    if is_code || texts().next().is_none() {
        return Ok("TEXT".into());
    }
    let moment = if has_time { (Kind::Timestamp, "TIMESTAMP") } else { (Kind::Date, "DATE") };
    for (kind, name) in [(Kind::Decimal(0), ""), moment]
        .into_iter()
        .chain(is_flag.then_some((Kind::Bool, "BOOLEAN")))
    {
        match sheet.convert(at, kind) {
            Ok(()) if kind.is_number() => {
                return Ok(number_type(sheet.table.rows.iter().map(|row| &row[at])));
            }
            Ok(()) => return Ok(name.into()),
            Err(fault) if fault.message.contains(crate::lesson::sheet::AMBIGUOUS) => {
                return Err(fault);
            }
            Err(_) => {}
        }
    }
    Ok("TEXT".into())
}

fn number_type<'a>(cells: impl Iterator<Item = &'a Value> + Clone) -> String {
    let scale = |cell: &Value| match cell {
        Value::Decimal(_, scale) => *scale,
        Value::Float(_) => u8::MAX,
        _ => 0,
    };
    let largest =
        cells.clone().filter_map(Value::as_f64).fold(0.0, |most: f64, it| most.max(it.abs()));
    match cells.map(scale).max().unwrap_or(0) {
        0 if largest < 1e9 => "INTEGER".into(),
        0 if largest < 1e18 => "BIGINT".into(),
        scale @ 1..=6 if largest < 1e12 => format!("DECIMAL(18, {scale})"),
        _ => "DOUBLE PRECISION".into(),
    }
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

/// A SQLite file as a script.
pub fn dump_sqlite(path: &Path) -> Result<String> {
    let connection =
        rusqlite::Connection::open_with_flags(path, rusqlite::OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    let mut objects = connection.prepare(r"SELECT type, name, sql FROM sqlite_schema WHERE sql NOTNULL AND name NOT LIKE 'sqlite\_%' ESCAPE '\' ORDER BY type <> 'table', rowid")?;
    let identifier = |name: &str| Dialect::STANDARD.identifier(name);
    let mut script = String::new();
    for object in objects.query_map([], |row| <(String, String, String)>::try_from(row))? {
        let (kind, name, sql) = object?;
        script += &format!("{sql};\n");
        if kind != "table" {
            continue;
        }
        let columns: Vec<String> = connection
            .prepare("SELECT name FROM pragma_table_info(?)")?
            .query_map([&name], |row| row.get(0))?
            .collect::<Result<_, _>>()?;
        let cells: Vec<_> =
            columns.iter().map(|column| format!("quote({})", identifier(column))).collect();
        let mut select = connection.prepare(&format!(
            "SELECT {} FROM {}",
            cells.join(" || ', ' || "),
            identifier(&name)
        ))?;
        for row in select.query_map([], |row| row.get::<_, String>(0))? {
            script += &format!(
                "INSERT INTO {} ({}) VALUES ({});\n",
                identifier(&name),
                Dialect::STANDARD.identifiers(&columns),
                row?
            );
            if script.len() > DATA_FILE_BYTES {
                bail!(
                    "{} holds more than the {} that a dataset may.",
                    path.display(),
                    mib(DATA_FILE_BYTES)
                );
            }
        }
    }
    Ok(script)
}
