//! A statement respelled for DuckDB, with the way back to its own text for an error's place.

use std::ops::Range;

use super::implied::spell_out;
use super::spellings::{Edit, respell};
use crate::engine::{Schema, SqlError};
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

    pub fn of(sql: &str) -> Self {
        let mut translation = Self::verbatim(sql);
        translation.apply(respell);
        translation
    }

    /// Adds what the schema implies, and says whether there was any. That takes guessing at the
    /// statement's structure, so it is only for one that DuckDB has refused.
    pub fn spell_out(&mut self, schema: &Schema) -> bool {
        let before = self.edits.len();
        self.apply(|tokens, at| spell_out(tokens, at, schema));
        self.edits.len() > before
    }

    /// An edit copies what is nested in it as it is, so the text is gone over until none is left.
    fn apply(&mut self, rule: impl Fn(&Tokens, usize) -> Edit) {
        loop {
            let tokens = Tokens::new(&self.sql, Flavor::DuckDb);
            let mut edits: Vec<(Span, String)> = Vec::new();
            for at in tokens.all() {
                if edits.last().is_none_or(|(span, _)| span.end <= at) {
                    edits.extend(rule(&tokens, at));
                }
            }
            if edits.is_empty() {
                return;
            }
            let made =
                edits.iter().rev().map(|(span, new)| (tokens.bytes(span.clone()), new.len()));
            self.edits.extend(made);
            self.sql = tokens.rewrite(&edits);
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
