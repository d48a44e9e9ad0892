//! What hidden data holds that the visible rows lack, so that a task can state it or rule it out.

use std::collections::HashSet;

use crate::engine::Schema;
use crate::grade::Suite;
use crate::sql::Tokens;
use crate::value::{Database, Row, key_text};

type Trait<'a> = (&'a str, &'a dyn Fn(&[Row], usize) -> bool);

pub fn surprises(suite: &Suite) -> Vec<String> {
    let schema = &suite.spec.schema;
    let Some((visible, hidden)) = suite.trials.split_first() else { return vec![] };
    let is_news = |holds: &dyn Fn(&Database) -> bool| {
        !holds(&visible.database) && hidden.iter().any(|trial| holds(&trial.database))
    };
    let solution = Tokens::new(suite.spec.solution.as_deref().unwrap_or_default(), schema.dialect);
    let is_read = |name: &str| solution.mentions(name);
    let traits: [Trait; 4] = [
        ("NULL in", &|rows, at| rows.iter().any(|row| row[at].is_null())),
        ("repeated", &|rows, at| has_repeats(rows, &[at])),
        ("zero in", &|rows, at| rows.iter().any(|row| row[at].as_f64() == Some(0.0))),
        ("negative", &|rows, at| {
            rows.iter().any(|row| row[at].as_f64().is_some_and(|it| it < 0.0))
        }),
    ];
    let mut all = Vec::new();
    for (index, table) in
        schema.tables.iter().enumerate().filter(|(_, table)| is_read(&table.bare_name))
    {
        let columns: Vec<_> = (0..table.columns.len()).collect();
        let mut found = Vec::new();
        for (label, holds) in traits {
            let affected = columns.iter().filter(|&&at| {
                is_read(&table.columns[at].name)
                    && is_news(&|database| holds(&database.0[index], at))
            });
            let names: Vec<_> = affected.map(|&at| table.columns[at].name.as_str()).collect();
            found.extend((!names.is_empty()).then(|| format!("{label} {}", names.join(", "))));
        }
        found.extend(
            is_news(&|database| has_repeats(&database.0[index], &columns))
                .then(|| "identical rows".to_owned()),
        );
        for (other, at, other_at) in shared_keys(schema, index)
            .into_iter()
            .filter(|(other, ..)| is_read(&schema.tables[*other].bare_name))
        {
            let is_unmatched = |database: &Database| {
                let keys: HashSet<_> =
                    database.0[other].iter().filter_map(|row| key_text(row, &[other_at])).collect();
                database.0[index]
                    .iter()
                    .filter_map(|row| key_text(row, &[at]))
                    .any(|key| !keys.contains(&key))
            };
            found.extend(is_news(&is_unmatched).then(|| {
                format!("{} not in {}", table.columns[at].name, schema.tables[other].name)
            }));
        }
        found.extend(
            is_news(&|database| database.0[index].is_empty()).then(|| "no rows".to_owned()),
        );
        all.extend((!found.is_empty()).then(|| format!("{}: {}", table.name, found.join("; "))));
    }
    all
}

fn has_repeats(rows: &[Row], columns: &[usize]) -> bool {
    let mut seen = HashSet::new();
    rows.iter().filter_map(|row| key_text(row, columns)).any(|key| !seen.insert(key))
}

/// Other tables' columns that share a name with one of this table's, where either is a key.
fn shared_keys(schema: &Schema, table: usize) -> Vec<(usize, usize, usize)> {
    let is_key = |table: usize, at: usize| schema.tables[table].unique.contains(&vec![at]);
    let mut shared = Vec::new();
    for (at, column) in schema.tables[table].columns.iter().enumerate() {
        let others = (0..schema.tables.len()).filter(|&other| other != table);
        let named = others
            .filter_map(|other| Some((other, at, schema.tables[other].position(&column.name)?)));
        shared.extend(
            named.filter(|&(other, at, other_at)| is_key(table, at) || is_key(other, other_at)),
        );
    }
    shared
}
