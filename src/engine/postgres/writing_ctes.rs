//! A WITH whose parts write. In PostgreSQL every part reads the tables as they were before the
//! statement. In DuckDB it sees what the earlier parts did.

use super::spellings::Edit;
use crate::sql::{Span, Tokens};

/// One `name AS (body)` of the WITH that a statement starts with.
struct Cte {
    whole: Span,
    body: Span,
}

/// Where the list of CTEs starts, and those in it.
fn ctes(tokens: &Tokens) -> (usize, Vec<Cte>) {
    let first = 1 + usize::from(tokens.is(1, "RECURSIVE"));
    let mut ctes = Vec::new();
    let mut start = first;
    let opens_body = |&at: &usize| tokens.is(at, "(") && tokens.follows(at, "AS MATERIALIZED");
    while tokens.is(0, "WITH")
        && (start == first || tokens.follows(start, ","))
        && let Some(open) = tokens.outer(start..tokens.len()).find(opens_body)
    {
        ctes.push(Cte { whole: start..tokens.closer(open) + 1, body: tokens.inside(open) });
        start = tokens.closer(open) + 2;
    }
    (first, ctes)
}

/// The token that names the table which a CTE writes, if it writes.
fn target(tokens: &Tokens, cte: &Cte) -> Option<usize> {
    match cte.body.start {
        at if tokens.is(at, "UPDATE") => Some(at + 1),
        at if tokens.is_any(at, "INSERT DELETE MERGE") => Some(at + 2),
        _ => None,
    }
}

/// Each write of a statement as a statement of its own, with only the CTEs that read.
pub fn separate_writes(tokens: &Tokens) -> Vec<String> {
    let (first, all) = ctes(tokens);
    let main = all.last().map_or(0, |last| last.whole.end)..tokens.len();
    let (writes, reads): (Vec<_>, Vec<_>) = all.iter().partition(|it| target(tokens, it).is_some());
    let reads: Vec<_> = reads.iter().map(|cte| tokens.source(cte.whole.clone())).collect();
    let with = if reads.is_empty() { "" } else { tokens.source(0..first) };
    let bodies = writes.iter().map(|cte| cte.body.clone()).chain([main]);
    bodies.map(|body| format!("{with} {} {}", reads.join(", "), tokens.source(body))).collect()
}

fn copy_of(table: &str) -> String {
    format!("\"{} as it was\"", table.replace('"', ""))
}

/// Copies each table that a CTE writes at the head of the WITH, and reads the copy in its place.
pub fn read_as_before(tokens: &Tokens, at: usize) -> Edit {
    let may_be_read = tokens.follows(at, "FROM JOIN USING ,") && !tokens.is_any(at + 1, ". (");
    if !tokens.is(0, "WITH") || !(at == 0 || may_be_read) {
        return None;
    }
    let (first, all) = ctes(tokens);
    let targets = all.iter().filter_map(|cte| target(tokens, cte));
    let mut written: Vec<_> = targets.filter(|&at| !tokens.is(at + 1, ".")).collect();
    written.sort_by_key(|&at| tokens.name(at));
    written.dedup_by_key(|at| tokens.name(*at));
    if written.is_empty() || tokens.mentions("rowid") {
        return None;
    }
    if at == 0 {
        let copy = |&at: &usize| {
            let name = copy_of(&tokens.unquoted(at));
            format!(" {name} AS MATERIALIZED (SELECT * FROM {}),", tokens.text(at))
        };
        let copies: String = written.iter().map(copy).collect();
        let is_done = tokens.text(first).ends_with(" as it was\"");
        return (!is_done).then(|| (0..first, format!("{}{copies}", tokens.source(0..first))));
    }
    let table = written.iter().find(|&&it| tokens.name(it) == tokens.name(at))?;
    let copy = copy_of(&tokens.unquoted(*table));
    let is_listed = tokens.clause_of(at).is_some_and(|it| tokens.is_any(it, "FROM JOIN USING"));
    let is_copying =
        all.iter().any(|cte| cte.body.contains(&at) && tokens.is(cte.whole.start, &copy));
    if !is_listed || is_copying || tokens.follows(at - 1, "DELETE DISTINCT") {
        return None;
    }
    let alias = if tokens.alias(at) == at { tokens.text(at) } else { "" };
    Some((at..at + 1, format!("{copy} {alias}")))
}
