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
pub use script::{Statement, Verb, split};
pub use tokens::{Span, Tokens};

/// Whose rules for quotes and comments apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Flavor {
    Sqlite,
    DuckDb,
}

/// A name as an identifier, quoted only where it has to be.
pub fn identifier(name: &str) -> String {
    if is_plain_name(name) && !is_keyword(name) && !lexer::is_reserved(name) {
        name.to_owned()
    } else {
        format!("\"{}\"", name.replace('"', "\"\""))
    }
}

pub fn identifiers<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    names.into_iter().map(|name| identifier(name)).collect::<Vec<_>>().join(", ")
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
