//! Engine errors, placed in the answer and with help for the usual traps.

use super::{Code, Finding};
use crate::engine::{ErrorKind, Schema, SqlError};
use crate::sql::{KEYWORDS, TokenKind, Tokens, line_and_column};
use crate::value::text::{nearest, suggestion};

/// A piece of an engine's message, and what to do about it.
const BY_MESSAGE: &[(&str, &str)] = &[
    (
        "misuse of window",
        "A window function cannot be filtered where it is computed. Compute it in a WITH, then filter.",
    ),
    (
        "misuse of aliased window",
        "A window function cannot be filtered where it is computed. Compute it in a WITH, then filter.",
    ),
    (
        "cannot contain window",
        "A window function cannot be filtered where it is computed. Compute it in a WITH, then filter.",
    ),
    (
        "window functions are not allowed in where",
        "A window function cannot be filtered where it is computed. Compute it in a WITH, then filter.",
    ),
    (
        "aggregate functions are not allowed in where",
        "Filter on an aggregate with HAVING, not WHERE.",
    ),
    ("misuse of aggregate", "Filter on an aggregate with HAVING, not WHERE."),
    ("cannot contain aggregates", "Filter on an aggregate with HAVING, not WHERE."),
    ("ambiguous column", "More than one table has it: put the table or its alias in front."),
    (
        "does not match any primary key",
        "The columns after ON CONFLICT must be exactly those of a key or UNIQUE constraint.",
    ),
    ("incomplete input", "Look for an unclosed bracket or quote."),
];

pub fn error_findings(error: &SqlError, answer: &str, schema: &Schema) -> Vec<Finding> {
    let code = match error.kind {
        ErrorKind::Empty => Code::Empty,
        ErrorKind::NotAllowed => Code::NotReadOnly,
        ErrorKind::Limit => Code::Limit,
        ErrorKind::DuplicateKey | ErrorKind::Other => Code::SqlError,
    };
    let mut message = error
        .message
        .split("\n\nLINE ")
        .next()
        .unwrap_or_default()
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
    let mut offset = error.offset;
    if code == Code::SqlError
        && let Some((advice, at)) = advice(&message, error.offset, answer, schema)
    {
        // The engine's own guess at a name would only distract from the advice.
        let cause = message.split(" Did you mean").next().unwrap_or_default();
        message = format!("{}. {}", cause.trim_end_matches(['.', '!']), advice.trim())
            .trim_end()
            .to_owned();
        offset = at.or(offset);
    }
    let place =
        offset.filter(|_| code != Code::Limit).map(|offset| line_and_column(answer, offset));
    let mut findings = vec![Finding { code, message, place }];
    if error.kind == ErrorKind::DuplicateKey {
        let message = "The load inserts a key that is already there, or writes one key twice, so the database refuses it.";
        findings.insert(0, Finding { place, ..Finding::new(Code::DuplicateKey, message) });
    }
    findings
}

/// What to do, and a better place for the error if there is one.
fn advice(
    message: &str,
    offset: Option<usize>,
    answer: &str,
    schema: &Schema,
) -> Option<(String, Option<usize>)> {
    let tokens = Tokens::new(answer, schema.dialect);
    let start = |at: usize| Some(tokens.bytes(at..at + 1).start);
    let stray = |characters: &str| {
        tokens.all().find(|&at| {
            tokens.kind(at) == Some(TokenKind::Symbol) && characters.contains(tokens.text(at))
        })
    };
    let lower = message.to_lowercase();
    let is_syntax = lower.contains("syntax error") || lower.contains("unrecognized token");
    if let Some(at) = stray("‘’“”„") {
        return Some(("These are curly quotes, as a word processor types them. SQL needs straight ones: 'like this'.".into(), start(at)));
    }
    if stray("\u{fffd}").is_some() {
        return Some((
            format!(
                "Some bytes of the file are not text: {}.",
                crate::value::text::ENCODING_ADVICE
            ),
            None,
        ));
    }
    if let Some(at) =
        answer.find(['\u{a0}', '\u{200b}']).filter(|_| is_syntax || lower.contains("no such"))
    {
        return Some(("There is an invisible space here, pasted from a document. Type a plain one in its place.".into(), Some(at)));
    }
    let quoted = tokens
        .all()
        .find(|&at| start(at) == offset && tokens.kind(at) == Some(TokenKind::QuotedName));
    if let Some(at) = quoted.filter(|_| {
        lower.contains("not found") || (lower.starts_with("column") && !lower.contains("perhaps"))
    }) {
        return Some((
            format!("Double quotes name a column. For text, write '{}'.", tokens.unquoted(at)),
            None,
        ));
    }
    let traits = schema.dialect.traits();
    if is_syntax || lower.ends_with("column: interval") {
        let used = |(phrase, advice): &(&str, &str)| {
            Some((
                advice.to_string(),
                start(tokens.all().find(|&at| tokens.is_phrase(at, phrase))?),
            ))
        };
        if let Some(found) = traits.lacks.iter().find_map(used) {
            return Some(found);
        }
    }
    if let Some((_, advice)) =
        traits.advice.iter().chain(BY_MESSAGE).find(|(piece, _)| lower.contains(piece))
    {
        return Some((advice.to_string(), None));
    }

    if let Some(name) =
        message.strip_prefix("no such column: ").or(message.strip_prefix("no such table: "))
    {
        let name = name.rsplit('.').next().unwrap_or(name);
        let columns = schema
            .tables
            .iter()
            .flat_map(|table| &table.columns)
            .map(|column| column.name.as_str());
        let known: Vec<_> = if lower.contains("table:") {
            schema.table_names().collect()
        } else {
            columns.collect()
        };
        let at = tokens.all().find(|&at| tokens.unquoted(at) == name && start(at) >= offset);
        let hint =
            suggestion(name, known.into_iter().filter(|known| !known.eq_ignore_ascii_case(name)));
        return Some((hint, at.and_then(start)));
    }
    let at = tokens.all().find(|&at| start(at) >= offset).filter(|_| is_syntax)?;

    if tokens.follows(at, ",") && tokens.is_any(at, "FROM WHERE GROUP ORDER SELECT )") {
        return Some(("There is one comma too many before this.".into(), start(at - 1)));
    }
    // A misspelt keyword is read as a name, so the engine complains at it or just after.
    [at, at.saturating_sub(1)].into_iter().find_map(|at| {
        let word = tokens.column_name(at).filter(|word| word.len() > 2)?;
        let is_known =
            schema.tables.iter().any(|table| table.name == word || table.position(&word).is_some());
        let keyword = nearest(&word, KEYWORDS.iter().copied()).filter(|_| !is_known)?;
        Some((format!("Did you mean {keyword} for `{}`?", tokens.text(at)), start(at)))
    })
}
