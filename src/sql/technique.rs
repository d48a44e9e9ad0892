//! The constructs that a lab can require or forbid.

use super::Tokens;

/// Whether the SQL uses `construct`: one of the named kinds, or else keywords or a function.
pub fn uses(tokens: &Tokens, construct: &str) -> bool {
    let construct = construct.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
    let opens_cte = |at| tokens.follows(at, "AS MATERIALIZED");
    tokens.all().any(|at| match construct.as_str() {
        "window" => tokens.is(at, "OVER") && tokens.follows(at, ") NULLS"),
        "cte" => tokens.is(at, "WITH") && !tokens.is_any(at + 1, "TIME TIES ORDINALITY"),
        "transaction" => {
            tokens.is_any(at, "BEGIN SAVEPOINT") || tokens.is_phrase(at, "START TRANSACTION")
        }
        "subquery" => {
            let is_table = tokens.follows(at, "FROM JOIN USING") || opens_cte(at);
            tokens.is_phrase(at, "( SELECT") && at > 0 && !is_table && !is_set_operand(tokens, at)
        }
        phrase => tokens.is_phrase(at, phrase),
    })
}

fn is_set_operand(tokens: &Tokens, at: usize) -> bool {
    let operators = "UNION INTERSECT EXCEPT";
    tokens.follows(at, operators)
        || (tokens.follows(at, "ALL") && tokens.follows(at - 1, operators))
        || tokens.is_any(tokens.closer(at) + 1, operators)
}

/// The construct as a task or a verdict names it.
pub fn describe(construct: &str) -> String {
    match construct.to_lowercase().as_str() {
        "window" => "a window function".into(),
        "cte" => "a WITH clause".into(),
        "recursive" => "a recursive CTE".into(),
        "subquery" => "a subquery in an expression".into(),
        "join" => "a JOIN".into(),
        "transaction" => "a transaction".into(),
        _ => construct.to_uppercase(),
    }
}
