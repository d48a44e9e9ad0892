//! The tables that a load writes, reduced to what has to match the solution's.

use std::collections::{HashMap, HashSet};

use crate::engine::{Schema, TableDef};
use crate::lesson::Target;
use crate::value::{Database, Row, Table, Value};

/// Stands for a surrogate key that was not there before, and so may be any unique value.
const NEW: &str = "new";

pub fn is_new_surrogate(cell: &Value) -> bool {
    matches!(cell, Value::Other(text) if &**text == NEW)
}

/// The cells at `columns` in a form that can be hashed. Here NULL is a value.
pub fn fingerprint(row: &[Value], columns: &[usize]) -> Vec<String> {
    let exact = |cell: &Value| {
        if let Value::Int(number) = cell { number.to_string() } else { cell.canonical() }
    };
    columns.iter().map(|&at| exact(&row[at])).collect()
}

/// The business key: the one given, else the first unique columns that are not the surrogate.
pub fn default_key(target: &Target, table: &TableDef) -> Vec<String> {
    if !target.key.is_empty() {
        return target.key.clone();
    }
    let surrogate = target.surrogate.as_ref().and_then(|name| table.position(name));
    let key = table.unique.iter().find(|key| surrogate.is_none_or(|at| !key.contains(&at)));
    key.into_iter().flatten().map(|&at| table.columns[at].name.clone()).collect()
}

pub fn written_tables(schema: &Schema, targets: &[Target], state: &Database) -> Vec<Table> {
    let tables = targets.iter().filter_map(|target| schema.position(&target.table));
    tables.map(|at| schema.tables[at].with_rows(&state.0[at])).collect()
}

/// Hides new surrogate keys, spells references to them by business key, and drops ignored columns.
pub fn normalise(
    schema: &Schema,
    targets: &[Target],
    before: &Database,
    mut tables: Vec<Table>,
) -> Vec<Table> {
    for (index, target) in targets.iter().enumerate().take(tables.len()) {
        let Some((name, owner)) = target.surrogate.as_ref().zip(schema.position(&target.table))
        else {
            continue;
        };
        let identity = [&target.key[..], std::slice::from_ref(name)].concat();
        let stored: Vec<_> =
            identity.iter().filter_map(|name| schema.tables[owner].position(name)).collect();
        let existing: HashSet<_> =
            before.0[owner].iter().map(|row| fingerprint(row, &stored)).collect();
        let positions = tables[index].positions(&identity);
        let Some((&surrogate, key)) =
            positions.split_last().filter(|_| positions.len() == identity.len())
        else {
            continue;
        };
        let mut labels = HashMap::new();
        for row in tables[index]
            .rows
            .iter_mut()
            .filter(|row| !existing.contains(&fingerprint(row, &positions)))
        {
            let key: Vec<_> = key.iter().map(|&at| row[at].to_string()).collect();
            labels.insert(
                fingerprint(row, &[surrogate]),
                Value::Other(format!("{NEW} for {}", key.join(" ")).into()),
            );
            row[surrogate] = Value::Other(NEW.into());
        }
        for (other, table) in targets.iter().zip(&mut tables) {
            for column in table.positions(&references(schema, other, target, name)) {
                for row in table.rows.iter_mut().filter(|row| !row[column].is_null()) {
                    if let Some(label) = labels.get(&fingerprint(row, &[column])) {
                        row[column] = label.clone();
                    }
                }
            }
        }
    }
    for (target, table) in
        targets.iter().zip(&mut tables).filter(|(target, _)| !target.ignore.is_empty())
    {
        let ignored = table.positions(&target.ignore);
        *table = table.select(
            &(0..table.columns.len()).filter(|at| !ignored.contains(at)).collect::<Vec<_>>(),
        );
    }
    tables
}

/// The columns of `child` that hold the surrogate keys of `parent`: by foreign key, or by name.
fn references(schema: &Schema, child: &Target, parent: &Target, surrogate: &str) -> Vec<String> {
    let from = schema.position(&child.table);
    let to = schema.position(&parent.table);
    let mut names = Vec::new();
    for link in
        schema.links().iter().filter(|link| Some(link.child) == from && Some(link.parent) == to)
    {
        let pairs = link.columns.iter().zip(&link.parent_columns);
        let to_surrogate =
            pairs.filter(|(_, at)| schema.tables[link.parent].position(surrogate) == Some(**at));
        names.extend(
            to_surrogate.map(|(&at, _)| schema.tables[link.child].columns[at].name.clone()),
        );
    }
    let is_own_key = from.is_some_and(|at| {
        schema.tables[at]
            .position(surrogate)
            .is_some_and(|it| schema.tables[at].primary_key == [it])
    });
    names.extend((from != to && !is_own_key).then(|| surrogate.to_owned()));
    names
}

/// A surrogate key that is NULL or is used twice.
pub fn bad_surrogate(target: &Target, table: &Table) -> Option<Value> {
    let column = table.position(target.surrogate.as_ref()?)?;
    let mut seen = HashSet::new();
    let is_bad = |row: &&Row| row[column].is_null() || !seen.insert(fingerprint(row, &[column]));
    table.rows.iter().find(is_bad).map(|row| row[column].clone())
}

/// Gives text read from CSV the types that the same columns have in `model`.
pub fn retype(written: &Table, model: &Table, is_migrated: bool) -> Table {
    let mut table = written.clone();
    for (at, name) in written.columns.iter().enumerate() {
        let source = model.position(name).unwrap_or(at);
        let cells =
            || model.rows.iter().filter_map(|row| row.get(source)).filter(|cell| !cell.is_null());
        let by_spelling: HashMap<_, _> = cells().map(|cell| (cell.to_string(), cell)).collect();
        let typical = cells().min_by_key(|cell| matches!(cell, Value::Other(_)));
        for row in &mut table.rows {
            let Some(text) = row[at].as_text() else { continue };
            let typed = match typical {
                Some(Value::Other(_)) | None => crate::value::parse_number(text),
                Some(typical) => typical.parse_alike(text),
            };
            let typed = match typed {
                Some(number @ Value::Decimal(..)) if is_migrated => {
                    number.as_f64().map(Value::Float)
                }
                Some(Value::Text(list)) if is_migrated && list.starts_with('[') => {
                    let is_it = |cell: &&Value| {
                        cell.as_text()
                            .is_some_and(|it| it.starts_with('{') && items(it) == items(&list))
                    };
                    cells().find(is_it).cloned().or(Some(Value::Text(list)))
                }
                other => other,
            };
            let placeholder = || {
                text.starts_with(NEW)
                    .then(|| Value::Other(text.into()))
                    .filter(|_| typical.is_none_or(|it| it.as_text().is_none()))
            };
            if let Some(value) =
                by_spelling.get(text).copied().cloned().or(typed).or_else(placeholder)
            {
                row[at] = value;
            }
        }
    }
    table
}

/// A list or an array, without the brackets, quotes and spaces that engines differ on.
fn items(list: &str) -> String {
    list.replace(['[', ']', '{', '}', '\'', '"', ' '], "")
}
