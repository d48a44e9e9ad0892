//! Variants of the solution that each mishandle one awkward kind of row.
//!
//! A database that tells such a variant from the solution is one on which those rows matter, and so
//! is worth keeping for the wrong answers that mishandle them. Many variants are equivalent to the
//! solution, so unlike mutants they say nothing about a lab's strength.

use crate::engine::Schema;
use crate::sql::{Span, Tokens};

type Edit = (Span, String);

pub fn goals(solution: &str, schema: &Schema) -> Vec<String> {
    let tokens = Tokens::new(solution, schema.dialect);
    let kinds = [careless_updates, careless_sums, ignored_rows];
    let edits = kinds.iter().flat_map(|kind| tokens.all().flat_map(|at| kind(&tokens, at, schema)));
    edits.map(|edit| tokens.rewrite(&[edit])).collect()
}

/// Where a table is read, leaves out its repeated rows, or those with an awkward value in a column.
fn ignored_rows(tokens: &Tokens, at: usize, schema: &Schema) -> Vec<Edit> {
    let is_read = tokens.follows(at, "FROM JOIN USING ,") && !tokens.follows(at - 1, "DELETE");
    let Some((table, last)) = schema.table_at(tokens, at).filter(|_| is_read) else {
        return vec![];
    };
    let name = tokens.source(at..last + 1);
    let mut sources = Vec::new();
    if table.unique.is_empty() {
        sources.push(format!("SELECT DISTINCT * FROM {name}"));
    }
    for column in table.columns.iter().filter(|column| tokens.mentions(&column.name)) {
        let rows = format!("SELECT * FROM {name} WHERE");
        let cell = schema.dialect.identifier(&column.name);
        if !column.not_null {
            sources.push(format!("{rows} {cell} IS NOT NULL"));
        }
        // Each goal costs a run on every database tried, which only a quick engine can spare for these.
        if column.kind.is_number() && schema.dialect.traits().has_cheap_runs {
            sources
                .extend(["<> 0", ">= 0"].map(|it| format!("{rows} {cell} {it} OR {cell} IS NULL")));
        }
    }
    let alias = if tokens.alias(last) == last { tokens.text(last) } else { "" };
    sources.iter().map(|source| (at..last + 1, format!("({source}) {alias}"))).collect()
}

/// Where a stored row is updated, keeps its value when the new one is NULL.
fn careless_updates(tokens: &Tokens, at: usize, schema: &Schema) -> Vec<Edit> {
    if !tokens.is(at, "SET") {
        return vec![];
    }
    let names_target = |at: &usize| tokens.follows(*at, "INTO UPDATE");
    let target = (0..at).rev().filter(names_target).find_map(|at| schema.table_at(tokens, at));
    let Some((table, last)) = target else { return vec![] };
    let alias = tokens.text(tokens.alias(last));
    let keep_old = |item: Span| {
        let column = &table.columns[table.position(&tokens.name(item.start)?)?];
        let value = item.start + 2..item.end;
        let kept = format!(
            "COALESCE({}, {alias}.{})",
            tokens.source(value.clone()),
            tokens.text(item.start)
        );
        (!column.not_null).then_some((value, kept))
    };
    tokens.split(tokens.clause(at + 1), ",").into_iter().filter_map(keep_old).collect()
}

/// Gets a sum of zero wrong.
fn careless_sums(tokens: &Tokens, at: usize, _: &Schema) -> Vec<Edit> {
    let call = at..tokens.closer(at + 1) + 1;
    if !tokens.is_call(at, "SUM") || tokens.is_any(call.end, "OVER FILTER") {
        return vec![];
    }
    let sum = tokens.source(call.clone());
    vec![(call, format!("CASE WHEN {sum} = 0 THEN 1 ELSE {sum} END"))]
}
