//! SQL as tokens: enough to split, colour and mutate it. The engine alone decides what is valid.

mod lexer;
mod script;
pub mod technique;
mod tokens;

use std::io::{self, Read};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::limits::ANSWER_BYTES;
use crate::value::text::decode;

pub use lexer::{KEYWORDS, Token, TokenKind, is_keyword, lex};
pub use script::{Statement, Verb, created, object_word, split, views_named};
pub use tokens::{Span, Tokens};

/// The database that SQL is written for and runs on.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
#[value(rename_all = "lowercase")]
pub enum Dialect {
    #[default]
    Sqlite,
    DuckDb,
    Postgres,
}

impl Dialect {
    /// How SQL is read where no engine is at hand, as in Markdown.
    pub const STANDARD: Self = Self::Postgres;

    /// Whether it has dollar quotes, `E''` and nested comments, and not brackets and backticks.
    fn quotes_like_postgres(self) -> bool {
        self != Self::Sqlite
    }
}

/// Whether no engine needs the name quoted, letter case aside.
pub fn is_bare_name(name: &str) -> bool {
    is_plain_name(name) && !is_keyword(name) && !lexer::is_reserved(name)
}

pub fn is_plain_name(name: &str) -> bool {
    name.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && name.chars().all(|character| character.is_alphanumeric() || character == '_')
}

/// Reads an answer, but no further than is needed to see that it is over the limit. Bytes that
/// are not text do not stop it, since they are usually an accent in a comment.
pub fn read_answer(source: impl Read) -> io::Result<String> {
    let mut bytes = Vec::new();
    // UTF-16 takes two bytes for each that the limit counts.
    source.take(2 * ANSWER_BYTES as u64 + 4).read_to_end(&mut bytes)?;
    let text = decode(&bytes).text;
    // To SQLite, a file with only carriage returns is one line, and so one comment.
    Ok(if text.contains('\n') { text } else { text.replace('\r', "\n") })
}

/// The line and column, from 1, of a byte offset.
pub fn line_and_column(text: &str, offset: usize) -> (usize, usize) {
    let before = &text[..text.floor_char_boundary(offset)];
    let line_start = before.rfind('\n').map_or(0, |at| at + 1);
    (before.matches('\n').count() + 1, before[line_start..].chars().count() + 1)
}
