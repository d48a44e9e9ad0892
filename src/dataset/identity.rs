//! PostgreSQL's `serial` and identity columns, as DuckDB has them: a default from a sequence.

use crate::lesson::records::header_key;
use crate::sql::{Dialect, Span, Tokens, created};

const SERIALS: [(&str, &str); 3] =
    [("serial", "INTEGER"), ("bigserial", "BIGINT"), ("smallserial", "SMALLINT")];

/// Rewrites a CREATE TABLE or ALTER TABLE, and gives the statements that must come before it.
pub fn draw_on_sequences(sql: &mut String, dialect: Dialect) -> Vec<String> {
    let tokens = Tokens::new(sql, dialect);
    let mut sequences = Vec::new();
    let mut default = |table: &str, column: usize| {
        let name = header_key(&format!("{table} {} seq", tokens.unquoted(column)));
        sequences.push(format!("CREATE SEQUENCE {name}"));
        format!("DEFAULT nextval('{name}')")
    };
    let mut edits = Vec::new();
    if let Some(table) = created(sql, dialect, "TABLE").and_then(|mut path| path.pop()) {
        let list = tokens.find(tokens.all(), "(").filter(|&open| !tokens.follows(open, "AS"));
        for column in list.map_or(vec![], |open| tokens.split(tokens.inside(open), ",")) {
            let name = column.start;
            if let Some((_, plain)) = SERIALS.iter().find(|(it, _)| tokens.is(name + 1, it)) {
                let definition = format!("{plain} NOT NULL {}", default(&table, name));
                edits.push((name + 1..name + 2, definition));
            } else if let Some(clause) = identity_clause(&tokens, column) {
                edits.push((clause, format!("NOT NULL {}", default(&table, name))));
            }
        }
    } else if tokens.is_phrase(3, "ALTER COLUMN")
        && tokens.is(6, "ADD")
        && let Some(clause) = identity_clause(&tokens, tokens.all())
    {
        edits.push((6..clause.end, format!("SET {}", default(&tokens.unquoted(2), 5))));
    }
    *sql = tokens.rewrite(&edits);
    sequences
}

/// `GENERATED ... AS IDENTITY`, with its options.
fn identity_clause(tokens: &Tokens, within: Span) -> Option<Span> {
    let start = tokens.find(within.clone(), "GENERATED")?;
    let end = tokens.find(start..within.end, "AS IDENTITY")? + 2;
    Some(start..if tokens.is(end, "(") { tokens.closer(end) + 1 } else { end })
}
