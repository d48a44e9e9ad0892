//! PostgreSQL refuses an upsert or MERGE that would change one row twice. DuckDB picks a row.

use super::writing_ctes::separate_writes;
use crate::engine::Schema;
use crate::sql::{Flavor, Span, Tokens, identifiers};

/// For each write of a statement, queries that return the key of a row which it would change twice.
/// The first of them that runs decides. None of them writes.
pub fn double_touch_probes(sql: &str, schema: &Schema) -> Vec<Vec<String>> {
    let writes = separate_writes(&Tokens::new(sql, Flavor::DuckDb));
    writes.iter().map(|write| probes(write, schema)).collect()
}

fn probes(sql: &str, schema: &Schema) -> Vec<String> {
    let tokens = Tokens::new(sql, Flavor::DuckDb);
    let probes =
        match (tokens.find(tokens.all(), "INSERT INTO"), tokens.find(tokens.all(), "MERGE INTO")) {
            (_, Some(merge)) => merge_probe(&tokens, merge, schema).map(|probe| vec![probe]),
            (Some(insert), _) => upsert_probes(&tokens, insert, schema),
            _ => None,
        };
    probes.unwrap_or_default()
}

/// A statement's target: its table's index, the name it goes by, and the token after it.
fn target<'a>(
    tokens: &Tokens<'a>,
    start: usize,
    schema: &Schema,
) -> Option<(usize, &'a str, usize)> {
    let mut name = start;
    while tokens.is(name + 1, ".") {
        name += 2;
    }
    let alias = tokens.alias(name);
    Some((schema.position(&tokens.unquoted(name))?, tokens.text(alias), alias + 1))
}

fn until_returning(tokens: &Tokens, start: usize) -> Span {
    start..tokens.find(start..tokens.len(), "RETURNING").unwrap_or(tokens.len())
}

fn upsert_probes(tokens: &Tokens, insert: usize, schema: &Schema) -> Option<Vec<String>> {
    let conflict = tokens.find(insert..tokens.len(), "ON CONFLICT")?;
    let update = tokens.find(conflict..tokens.len(), "DO UPDATE")?;
    let (table, alias, mut source) = target(tokens, insert + 2, schema)?;
    let target = tokens.source(insert + 2..source);
    let table = &schema.tables[table];
    let mut columns = format!("({})", identifiers(&table.column_names()));
    if tokens.is(source, "(") && !tokens.is_any(source + 1, "SELECT WITH VALUES FROM (") {
        columns = tokens.source(source..tokens.closer(source) + 1).to_owned();
        source = tokens.closer(source) + 1;
    } else if tokens.is(source, "BY") {
        columns = if tokens.is(source + 1, "NAME") { String::new() } else { columns };
        source += 2;
    }
    let keys: Vec<String> = if tokens.is(conflict + 2, "(") {
        tokens
            .split(tokens.inside(conflict + 2), ",")
            .into_iter()
            .map(|key| tokens.source(key).to_owned())
            .collect()
    } else {
        table.unique.first()?.iter().map(|&at| identifiers([&table.columns[at].name])).collect()
    };
    let each = |pattern: &dyn Fn(&str) -> String, joint| {
        keys.iter().map(|key| pattern(key)).collect::<Vec<_>>().join(joint)
    };
    let incoming = each(&|key| format!("excluded.{key}"), ", ");
    let guard = tokens
        .find(update..tokens.len(), "WHERE")
        .map_or("true", |at| tokens.source(until_returning(tokens, at + 1)));
    let probe = |guard: &str| {
        format!(
            "{} SELECT {incoming} FROM ({}) AS excluded {columns} LEFT JOIN {target} ON {} \
             WHERE {} AND ({alias}.{} IS NULL OR ({guard})) \
             GROUP BY {incoming} HAVING count(*) > 1 ORDER BY {incoming} LIMIT 1",
            tokens.source(0..insert),
            tokens.source(source..conflict),
            each(&|key| format!("{alias}.{key} = excluded.{key}"), " AND "),
            each(&|key| format!("excluded.{key} IS NOT NULL"), " AND "),
            keys.first().map_or("", String::as_str),
        )
    };
    // A guard that only DuckDB can bind still leaves the new keys to be checked.
    Some(vec![probe(guard), probe("false")])
}

fn merge_probe(tokens: &Tokens, merge: usize, schema: &Schema) -> Option<String> {
    let (table, alias, using) = target(tokens, merge + 2, schema)?;
    let clauses = tokens.split(until_returning(tokens, using + 1), "WHEN");
    let mut acts = String::new();
    for clause in clauses.iter().skip(1).filter(|clause| tokens.is(clause.start, "MATCHED")) {
        let then = tokens.find(clause.clone(), "THEN")?;
        let condition =
            if then > clause.start + 1 { tokens.source(clause.start + 2..then) } else { "true" };
        acts += &format!("WHEN {condition} THEN {} ", !tokens.is(then + 1, "DO"));
    }
    let table = &schema.tables[table];
    let shown = table.unique.first().cloned().unwrap_or(vec![0]);
    let shown: Vec<_> = shown
        .iter()
        .map(|&at| format!("{alias}.{}", identifiers([&table.columns[at].name])))
        .collect();
    (!acts.is_empty()).then(|| {
        format!(
            "{} SELECT {shown} FROM {} JOIN {} WHERE CASE {acts} END \
             GROUP BY {alias}.rowid, {shown} HAVING count(*) > 1 ORDER BY {shown} LIMIT 1",
            tokens.source(0..merge),
            tokens.source(merge + 2..using),
            tokens.source(clauses[0].clone()),
            shown = shown.join(", "),
        )
    })
}
