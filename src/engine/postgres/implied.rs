//! What PostgreSQL works out from the schema, and DuckDB has to be told.

use super::spellings::Edit;
use crate::engine::{Schema, TableDef};
use crate::sql::{Span, Tokens, identifier, identifiers};

pub fn spell_out(tokens: &Tokens, at: usize, schema: &Schema) -> Edit {
    grouped_by_key(tokens, at, schema).or_else(|| leading_columns(tokens, at, schema))
}

/// The table named at `at`, unless a WITH has taken its name.
fn table_at<'a>(tokens: &Tokens, at: usize, schema: &'a Schema) -> Option<&'a TableDef> {
    let name = tokens.name(at)?;
    let table = &schema.tables[schema.position(&name)?];
    let redefines = |at| {
        let after = if tokens.is(at + 1, "(") { tokens.closer(at + 1) + 1 } else { at + 1 };
        tokens.is(at, &name)
            && tokens.is(after, "AS")
            && tokens.is_any(after + 1, "( NOT MATERIALIZED")
    };
    (!tokens.all().any(redefines)).then_some(table)
}

/// Grouping by a table's primary key lets its other columns be selected.
fn grouped_by_key(tokens: &Tokens, at: usize, schema: &Schema) -> Edit {
    if !tokens.is_phrase(at, "GROUP BY") {
        return None;
    }
    let level = tokens.level(at);
    let select = tokens.outer(level.start..at).filter(|&at| tokens.is(at, "SELECT")).last()?;
    let outputs = tokens.split(tokens.select_list(select), ",");
    let list = tokens.clause(at + 2);
    let by_number = |item: Span| match tokens.source(item.clone()).parse::<usize>() {
        Ok(number) => outputs.get(number.wrapping_sub(1)).cloned().unwrap_or(item),
        Err(_) => item,
    };
    let groups: Vec<_> = tokens.split(list.clone(), ",").into_iter().map(by_number).collect();
    let from = outputs.last()?.end;

    let mut further = String::new();
    for source in tokens.outer(from..at).filter(|&at| tokens.follows(at, "FROM JOIN ,")) {
        let Some(table) = table_at(tokens, source, schema) else { continue };
        let alias = tokens.text(tokens.alias(source));
        let is_grouped = |&column: &usize| {
            let is_it = |at| tokens.unquoted(at).eq_ignore_ascii_case(&table.columns[column].name);
            groups.iter().any(|item| match item.len() {
                // A bare name that several tables have is the first one's.
                1 => is_it(item.start) && source == from + 1,
                3 => {
                    tokens.is(item.start, alias)
                        && tokens.is(item.start + 1, ".")
                        && is_it(item.start + 2)
                }
                _ => false,
            })
        };
        let is_renamed = tokens.is(tokens.alias(source) + 1, "(");
        if is_renamed || table.primary_key.is_empty() || !table.primary_key.iter().all(is_grouped) {
            continue;
        }
        let takes_all = outputs.iter().any(|item| tokens.is(item.end - 1, "*"));
        for column in (0..table.columns.len()).filter(|column| !is_grouped(column)) {
            let name = &table.columns[column].name;
            if takes_all || tokens.mentions(name) {
                further += &format!(", {alias}.{}", identifier(name));
            }
        }
    }
    (!further.is_empty())
        .then(|| (at..list.end, format!("{}{further}", tokens.source(at..list.end))))
}

/// An INSERT with no column list and too few values fills the table's first columns.
fn leading_columns(tokens: &Tokens, at: usize, schema: &Schema) -> Edit {
    if at < 2 || !tokens.is_phrase(at - 2, "INSERT INTO") {
        return None;
    }
    let table = table_at(tokens, at, schema).filter(|table| !table.has_computed_columns)?;
    let source = tokens.alias(at) + 1;
    let values = tokens.inserted_values(source)?;
    let may_be_several = |at| {
        tokens.is_any(at, "[ { COLUMNS unnest EXCLUDE REPLACE")
            || (tokens.is(at, "*") && (tokens.is(at + 1, ",") || at + 1 == values.end))
    };
    let count = tokens.split(values.clone(), ",").len();
    let is_whole = values.end == tokens.len() || tokens.is_any(values.end, "FROM WHERE ON UNION )");
    if !is_whole || count == 0 || count >= table.columns.len() || values.clone().any(may_be_several)
    {
        return None;
    }
    let columns = identifiers(&table.column_names()[..count]);
    Some((at..source, format!("{} ({columns})", tokens.source(at..source))))
}
