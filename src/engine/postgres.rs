//! Where DuckDB silently differs from PostgreSQL in ways that would change a verdict.

use super::{Schema, SqlError};
use crate::sql::{Flavor, Span, Tokens, identifiers};

const NUMERIC_SCALE: &str = "(28, 10)";

/// PostgreSQL's bare `::numeric` keeps every decimal, and DuckDB's keeps three, so that
/// `ROUND(x::numeric, 2)` would round twice. This is the one change ever made to an answer's text.
pub(super) struct BareNumerics {
    pub widened: String,
    /// Where each scale was added, in the original.
    places: Vec<usize>,
}

impl BareNumerics {
    pub fn find(sql: &str) -> Option<Self> {
        let is_named = |word: &[u8]| {
            word.eq_ignore_ascii_case(b"numeric") || word.eq_ignore_ascii_case(b"decimal")
        };
        let tokens =
            sql.as_bytes().windows(7).any(is_named).then(|| Tokens::new(sql, Flavor::DuckDb))?;
        let is_cast = |at| {
            tokens.follows(at, "::")
                || (tokens.follows(at, "AS")
                    && tokens.parent(at).is_some_and(|open| tokens.follows(open, "CAST")))
        };
        let is_column_type = |at: usize| {
            tokens.is_phrase(0, "CREATE TABLE")
                && at > 1
                && tokens.follows(at - 1, "( ,")
                && tokens.name(at - 1).is_some()
        };
        let bare = tokens.all().filter(|&at| {
            tokens.is_any(at, "numeric decimal")
                && (is_cast(at) || is_column_type(at))
                && !tokens.is(at + 1, "(")
        });
        let edits: Vec<_> = bare.map(|at| (at + 1..at + 1, NUMERIC_SCALE)).collect();
        let places = edits.iter().map(|(span, _)| tokens.bytes(span.clone()).start).collect();
        (!edits.is_empty()).then(|| Self { widened: tokens.rewrite(&edits), places })
    }

    pub fn place(&self, error: SqlError) -> SqlError {
        let back = |offset: usize, &place: &usize| {
            if offset > place {
                offset.saturating_sub(NUMERIC_SCALE.len()).max(place)
            } else {
                offset
            }
        };
        SqlError {
            offset: error.offset.map(|offset| self.places.iter().fold(offset, back)),
            ..error
        }
    }
}

/// Whether a DISTINCT ON is followed by an ORDER BY that plainly starts with some other column.
pub fn has_misordered_distinct_on(tokens: &Tokens) -> bool {
    let is_misordered = |at: usize| {
        let order = tokens.find(at..tokens.level(at).end, "ORDER BY")?;
        let first = tokens.split(tokens.clause(order + 2), ",").into_iter().next()?;
        let column = first.filter_map(|at| tokens.column_name(at)).next_back()?;
        let is_alias = (at..order).any(|at| tokens.follows(at, "AS") && tokens.is(at, &column));
        Some(
            !is_alias
                && !tokens
                    .inside(at + 2)
                    .any(|at| tokens.is(at, &column) || tokens.text(at).parse::<u8>().is_ok()),
        )
    };
    tokens.all().any(|at| tokens.is_phrase(at, "DISTINCT ON (") && is_misordered(at) == Some(true))
}

/// PostgreSQL refuses an upsert or MERGE that would change one row twice, where DuckDB picks a row.
/// These queries return the key of a row which the statement would change twice. The first of them
/// that runs decides.
pub fn double_touch_probes(sql: &str, schema: &Schema) -> Vec<String> {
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
    let alias = match () {
        () if tokens.is(name + 1, "AS") => name + 2,
        () if tokens.column_name(name + 1).is_some() => name + 1,
        () => name,
    };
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
