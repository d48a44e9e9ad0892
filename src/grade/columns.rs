//! Which of a result's columns stands for which of the solution's.

use super::suite::Spec;
use crate::engine::Schema;
use crate::sql::{Tokens, Verb, is_plain_name, split};

/// For each of a result's columns, whether the solution left it unnamed.
pub fn unnamed(names: &[String], solution: Option<&str>, schema: &Schema) -> Vec<bool> {
    let query = solution
        .and_then(|sql| split(sql, schema.dialect).into_iter().rfind(|it| it.verb == Verb::Read));
    let tokens = Tokens::new(query.as_ref().map_or("", |it| &it.sql), schema.dialect);
    let items =
        tokens.find(tokens.all(), "SELECT").map(|at| tokens.split(tokens.select_list(at), ","));
    let items = items.filter(|items| items.len() == names.len());
    // A cast may take the name of the column inside it.
    let is_cast = |at: usize| {
        items.as_ref().is_some_and(|items| {
            tokens.follows(items[at].end - 1, "::") || tokens.is(items[at].end - 1, ")")
        })
    };
    names
        .iter()
        .enumerate()
        .map(|(at, name)| is_cast(at) || is_made_up(name, solution, schema))
        .collect()
}

/// Whether a name is the engine's own: the text of an expression, or just its function or type.
fn is_made_up(name: &str, solution: Option<&str>, schema: &Schema) -> bool {
    let is_chosen = |sql: &str| {
        let tokens = Tokens::new(sql, schema.dialect);
        let is_star =
            |at| tokens.is(at, "TABLE") || (tokens.is(at, "*") && !tokens.follows(at, "("));
        let is_stored = || {
            schema.tables.iter().any(|table| table.position(name).is_some())
                || schema.extras.iter().any(|sql| Tokens::new(sql, schema.dialect).mentions(name))
        };
        tokens
            .all()
            .any(|at| tokens.unquoted(at).eq_ignore_ascii_case(name) && is_a_name(&tokens, at))
            || (tokens.all().any(is_star) && is_stored())
    };
    !name.split(' ').all(is_plain_name) || !solution.is_none_or(is_chosen)
}

/// Whether a word is a column or an alias, and not a function, type or keyword.
fn is_a_name(tokens: &Tokens, at: usize) -> bool {
    if tokens.follows(at, "AS") {
        return tokens.parent(at).is_none_or(|open| !tokens.follows(open, "CAST"));
    }
    !tokens.follows(at, "::") && !tokens.is(at + 1, "(") && !tokens.is(at, "CASE")
}

/// For each wanted column, the given one that stands for it, and whether all names were right.
/// Those that do not match by name are paired in order. An unnamed one may have any name.
pub fn match_columns(spec: &Spec, given: &[String]) -> (Vec<usize>, bool) {
    let mut free: Vec<usize> = (0..given.len()).collect();
    let mut take = |name: &String| {
        free.iter().position(|&at| given[at].eq_ignore_ascii_case(name)).map(|at| free.remove(at))
    };
    let wanted = || spec.columns.iter().zip(&spec.unnamed);
    // Two sums are both called `sum`, so such a name says nothing about which is which.
    let is_telling = |name: &String| spec.columns.iter().filter(|it| *it == name).count() == 1;
    let by_name: Vec<_> = wanted()
        .map(|(name, &is_unnamed)| if is_unnamed && !is_telling(name) { None } else { take(name) })
        .collect();
    let all_named =
        by_name.iter().zip(&spec.unnamed).all(|(found, &is_unnamed)| found.is_some() || is_unnamed);
    let mut free = free.into_iter();
    (by_name.into_iter().filter_map(|found| found.or_else(|| free.next())).collect(), all_named)
}
