//! What PostgreSQL takes and DuckDB refuses or reads another way, and how to say it to DuckDB.
//!
//! Each rule looks at one token and may replace some from there on. None matches its own output.

use super::writing_ctes::read_as_before;
use crate::sql::{Span, TokenKind, Tokens};
use crate::value::Value;

pub type Edit = Option<(Span, String)>;

const RULES: [fn(&Tokens, usize) -> Edit; 13] = [
    read_as_before,
    bare_numeric,
    other_name,
    date_format,
    named_interval,
    empty_select_list,
    series_bounds,
    series_in_select_list,
    row_comparison,
    row_assignment,
    table_like,
    conflict_constraint,
    concurrency,
];

/// Longest first, where one starts another.
#[rustfmt::skip]
const DATE_PATTERNS: [(&str, &str); 19] = [
    ("YYYY", "%Y"), ("yyyy", "%Y"), ("YY", "%y"), ("IYYY", "%G"), ("IW", "%V"),
    ("FMMonth", "%B"), ("Mon", "%b"), ("MM", "%m"), ("mm", "%m"),
    ("FMDay", "%A"), ("Dy", "%a"), ("DD", "%d"), ("dd", "%d"),
    ("HH24", "%H"), ("hh24", "%H"), ("MI", "%M"), ("mi", "%M"), ("SS", "%S"), ("ss", "%S"),
];

pub fn respell(tokens: &Tokens, at: usize) -> Edit {
    RULES.iter().find_map(|rule| rule(tokens, at))
}

/// The comma-separated items between the bracket at `open` and its closer.
fn items<'a>(tokens: &Tokens<'a>, open: usize) -> Vec<&'a str> {
    tokens.split(tokens.inside(open), ",").into_iter().map(|item| tokens.source(item)).collect()
}

fn is_subquery(tokens: &Tokens, open: usize) -> bool {
    tokens.is(open, "(") && tokens.is_any(open + 1, "SELECT WITH VALUES FROM")
}

/// DuckDB's bare `numeric` keeps three decimals, so `ROUND(x::numeric, 2)` would round twice.
fn bare_numeric(tokens: &Tokens, at: usize) -> Edit {
    if !tokens.is_any(at, "numeric decimal") || tokens.is(at + 1, "(") {
        return None;
    }
    let is_in_cast = tokens.parent(at).is_some_and(|open| tokens.follows(open, "CAST"));
    let is_cast = tokens.follows(at, "::") || (tokens.follows(at, "AS") && is_in_cast);
    let is_column_type = tokens.is(0, "CREATE")
        && tokens
            .parent(at)
            .is_some_and(|open| open > 1 && tokens.follows(open - 1, "TABLE EXISTS"))
        && tokens.follows(at - 1, "( ,");
    (is_cast || is_column_type).then(|| (at..at + 1, "numeric(28, 10)".into()))
}

fn other_name(tokens: &Tokens, at: usize) -> Edit {
    // In DO UPDATE, DuckDB takes the clock's keywords for columns.
    let is_in_upsert = || tokens.find(0..at, "DO UPDATE").is_some() && !tokens.is(at + 1, "(");
    let name = match () {
        () if tokens.follows(at, "MACRO FUNCTION") => return None,
        () if tokens.is_call(at, "btrim") => "trim",
        () if tokens.is_call(at, "date_bin") => "time_bucket",
        () if tokens.is_call(at, "every") => "bool_and",
        () if tokens.is(at, "CURRENT_TIMESTAMP") && is_in_upsert() => "now()",
        () if tokens.is(at, "CURRENT_DATE") && is_in_upsert() => "today()",
        () => return None,
    };
    Some((at..at + 1, name.into()))
}

fn date_format(tokens: &Tokens, at: usize) -> Edit {
    if !tokens.is_call(at, "to_char to_date to_timestamp") {
        return None;
    }
    let close = tokens.closer(at + 1);
    if tokens.kind(close - 1) != Some(TokenKind::String) || !tokens.follows(close - 1, ",") {
        return None;
    }
    let value = tokens.source(at + 2..close - 2);
    let format = Value::text(strftime_format(&tokens.unquoted(close - 1))?).literal();
    let call = match () {
        () if tokens.is(at, "to_char") => format!("strftime({value}, {format})"),
        () if tokens.is(at, "to_date") => format!("CAST(strptime({value}, {format}) AS date)"),
        () => format!("strptime({value}, {format})"),
    };
    Some((at..close + 1, call))
}

/// `None` if the format has anything besides the known patterns and punctuation.
fn strftime_format(mut rest: &str) -> Option<String> {
    let mut format = String::new();
    while !rest.is_empty() {
        let punctuation = rest.get(..1).filter(|first| "-/:.,_ ".contains(first));
        let pattern = DATE_PATTERNS.into_iter().find(|(pattern, _)| rest.starts_with(pattern));
        let (written, meant) = pattern.or(punctuation.zip(punctuation))?;
        format += meant;
        rest = &rest[written.len()..];
    }
    Some(format)
}

/// `make_interval(days => 1)`.
fn named_interval(tokens: &Tokens, at: usize) -> Edit {
    if !tokens.is_call(at, "make_interval") {
        return None;
    }
    let term = |item: Span| {
        let unit = match tokens.name(item.start)?.as_str() {
            "mins" => "minutes".to_owned(),
            "secs" => "seconds".to_owned(),
            unit => unit.to_owned(),
        };
        let amount = tokens.source(item.start + 3..item.end);
        tokens.is_phrase(item.start + 1, "= >").then(|| format!("to_{unit}({amount})"))
    };
    let terms: Option<Vec<_>> =
        tokens.split(tokens.inside(at + 1), ",").into_iter().map(term).collect();
    Some((at..tokens.closer(at + 1) + 1, format!("({})", terms?.join(" + "))))
}

/// `EXISTS (SELECT FROM ...)`.
fn empty_select_list(tokens: &Tokens, at: usize) -> Edit {
    (tokens.is_phrase(at, "( SELECT FROM") && tokens.follows(at, "EXISTS"))
        .then(|| (at..at + 2, "(SELECT 1".into()))
}

/// With two bare strings for bounds, DuckDB cannot choose a type.
fn series_bounds(tokens: &Tokens, at: usize) -> Edit {
    let is_string = |at| tokens.kind(at) == Some(TokenKind::String) && tokens.is(at + 1, ",");
    (at > 1 && tokens.is_call(at - 2, "generate_series") && is_string(at) && is_string(at + 2))
        .then(|| (at..at + 1, format!("TIMESTAMP {}", tokens.text(at))))
}

/// There DuckDB gives one list, and PostgreSQL a row for each value.
fn series_in_select_list(tokens: &Tokens, at: usize) -> Edit {
    if !tokens.is_call(at, "generate_series") {
        return None;
    }
    let mut outermost = at;
    while let Some(open) = tokens.parent(outermost).filter(|&open| !is_subquery(tokens, open)) {
        outermost = open;
    }
    let is_selected = tokens.clause_of(outermost).is_some_and(|word| tokens.is(word, "SELECT"));
    // SQL that handles lists was written for DuckDB, and wants one.
    let handles_lists = tokens
        .all()
        .filter_map(|at| tokens.name(at))
        .any(|name| ["unnest", "len"].contains(&name.as_str()) || name.starts_with("list_"));
    let call = at..tokens.closer(at + 1) + 1;
    (is_selected && !handles_lists)
        .then(|| (call.clone(), format!("unnest({})", tokens.source(call))))
}

/// DuckDB takes two NULLs within rows to be equal, and a NULL to be greater than any value.
fn row_comparison(tokens: &Tokens, at: usize) -> Edit {
    let opening = |at: usize| at + usize::from(tokens.is(at, "ROW"));
    let left = opening(at);
    let operator = tokens.closer(left) + 1;
    let right = opening(operator + 1);
    let end = tokens.closer(right) + 1;
    let is_row = |open| tokens.is(open, "(") && !is_subquery(tokens, open);
    let compares_rows = is_row(left)
        && tokens.is_any(operator, "= <> != < <= > >=")
        && is_row(right)
        && tokens.follows(at, "SELECT WHERE ON HAVING QUALIFY WHEN THEN ELSE AND OR NOT ( ,")
        && !tokens.is_any(end, ":: .");
    if !compares_rows || is_assigned(tokens, at) || (at..end).any(|at| tokens.is_any(at, "[ {")) {
        return None;
    }
    let (lefts, rights) = (items(tokens, left), items(tokens, right));
    if lefts.len() < 2 || lefts.len() != rights.len() {
        return None;
    }
    let operator = tokens.text(operator);
    let mut pairs = lefts.iter().zip(&rights).rev();
    let last = pairs.next().map(|(a, b)| format!("({a}) {operator} ({b})"))?;
    let test = pairs.fold(last, |rest, (a, b)| match operator {
        "=" => format!("({a}) = ({b}) AND {rest}"),
        "<>" | "!=" => format!("({a}) <> ({b}) OR {rest}"),
        // The first pair that is unequal or holds a NULL decides.
        _ => format!(
            "CASE WHEN ({a}) = ({b}) THEN {rest} ELSE ({a}) {} ({b}) END",
            operator.trim_end_matches('=')
        ),
    });
    Some((at..end, format!(" ({test})")))
}

fn is_assigned(tokens: &Tokens, at: usize) -> bool {
    tokens.follows(at, "SET ,") && tokens.clause_of(at).is_some_and(|word| tokens.is(word, "SET"))
}

/// `SET (a, b) = (SELECT ...)`.
fn row_assignment(tokens: &Tokens, at: usize) -> Edit {
    let query = tokens.closer(at) + 2;
    let sets_row = tokens.is(at, "(") && tokens.is(query - 1, "=") && is_subquery(tokens, query);
    if !sets_row || !is_assigned(tokens, at) {
        return None;
    }
    let span = query..tokens.closer(query) + 1;
    let one = |(index, column): (usize, &&str)| {
        format!(" {column} = (SELECT #{} FROM {})", index + 1, tokens.source(span.clone()))
    };
    let assignments: Vec<_> = items(tokens, at).iter().enumerate().map(one).collect();
    Some((at..span.end, assignments.join(",")))
}

/// `CREATE TABLE copy (LIKE original)`.
fn table_like(tokens: &Tokens, at: usize) -> Edit {
    (tokens.is(0, "CREATE") && tokens.is_phrase(at, "( LIKE") && tokens.closer(at) == at + 3)
        .then(|| (at..at + 4, format!(" AS SELECT * FROM {} LIMIT 0", tokens.text(at + 2))))
}

/// DuckDB's constraints have no names, but where a table has only one it needs none.
fn conflict_constraint(tokens: &Tokens, at: usize) -> Edit {
    (tokens.is_phrase(at, "ON CONSTRAINT") && tokens.follows(at, "CONFLICT"))
        .then(|| (at..at + 3, String::new()))
}

/// Nothing else runs on a working copy, and its temporary tables go when the script ends.
fn concurrency(tokens: &Tokens, at: usize) -> Edit {
    let end = match () {
        () if at == 0 && tokens.is(at, "LOCK") => tokens.len(),
        () if tokens.is_phrase(at, "ISOLATION LEVEL") && tokens.is_any(0, "BEGIN START") => {
            tokens.len()
        }
        () if tokens.is_phrase(at, "ON COMMIT DROP") => at + 3,
        () if tokens.is_phrase(at, "FOR UPDATE") => at + 2,
        () => return None,
    };
    Some((at..end, String::new()))
}
