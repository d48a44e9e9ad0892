//! Which of a result's columns stands for which of the solution's.

use super::suite::Spec;
use crate::engine::Schema;
use crate::sql::{Tokens, is_plain_name};

/// Whether the solution left a column unnamed, so that its name is the engine's own: the text of
/// the expression, or just its function or type.
pub fn is_unnamed(name: &str, solution: Option<&str>, schema: &Schema) -> bool {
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
