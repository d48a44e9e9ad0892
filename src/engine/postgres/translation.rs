//! A statement respelled for DuckDB, with the way back to its own text for an error's place.

use std::ops::Range;

use super::spellings::respell;
use crate::engine::SqlError;
use crate::sql::{Flavor, Span, Tokens};

pub struct Translation {
    /// Empty for a statement that has nothing to do here.
    pub sql: String,
    /// The bytes that each edit replaced and its own length, in the order they were made.
    edits: Vec<(Range<usize>, usize)>,
}

impl Translation {
    pub fn verbatim(sql: &str) -> Self {
        Self { sql: sql.to_owned(), edits: Vec::new() }
    }

    /// An edit copies what is nested in it as it is, so the text is gone over until none is left.
    pub fn of(sql: &str) -> Self {
        let mut translation = Self::verbatim(sql);
        loop {
            let tokens = Tokens::new(&translation.sql, Flavor::DuckDb);
            let mut edits: Vec<(Span, String)> = Vec::new();
            for at in tokens.all() {
                if edits.last().is_none_or(|(span, _)| span.end <= at) {
                    edits.extend(respell(&tokens, at));
                }
            }
            if edits.is_empty() {
                return translation;
            }
            let made =
                edits.iter().rev().map(|(span, new)| (tokens.bytes(span.clone()), new.len()));
            translation.edits.extend(made);
            translation.sql = tokens.rewrite(&edits);
        }
    }

    /// The error, placed in the statement as it was written.
    pub fn place(&self, error: SqlError) -> SqlError {
        let undo = |offset: usize, (old, length): &(Range<usize>, usize)| match offset
            .checked_sub(old.start + length)
        {
            Some(beyond) => old.end + beyond,
            None => offset.min(old.start),
        };
        SqlError { offset: error.offset.map(|at| self.edits.iter().rev().fold(at, undo)), ..error }
    }
}
