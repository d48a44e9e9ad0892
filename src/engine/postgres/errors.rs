//! The server's errors, with their place, detail and hint.

use std::io;

use fallible_iterator::FallibleIterator;
use postgres_protocol::message::backend::ErrorResponseBody;

use crate::engine::{ErrorKind, SqlError};

const OUT_OF_MEMORY: &str = "53200";
const STACK_DEPTH: &str = "54001";
const INTERNAL: &str = "XX000";

/// What a trap in the host comes to. Deep recursion is the only known way to one.
pub fn crashed() -> SqlError {
    let message = "This nests or recurses too deeply, or crashes the engine.";
    SqlError { sqlstate: Some(STACK_DEPTH.into()), ..SqlError::new(ErrorKind::Limit, message) }
}

/// Whether the instance is unsound after an error, or holds memory that it can never give back.
pub fn spoils_instance(error: &SqlError) -> bool {
    matches!(error.sqlstate.as_deref(), Some(OUT_OF_MEMORY | STACK_DEPTH))
}

pub fn from_server(body: &ErrorResponseBody, sql: &str) -> io::Result<SqlError> {
    let fields: Vec<_> = body
        .fields()
        .map(|it| Ok((it.type_(), String::from_utf8_lossy(it.value_bytes()).into_owned())))
        .collect()?;
    let field = |code| fields.iter().find(|it| it.0 == code).map_or("", |it| &it.1);
    let sqlstate = field(b'C');
    let mut message = field(b'M').to_owned();
    for more in [field(b'D'), field(b'H')].into_iter().filter(|it| !it.is_empty()) {
        message = format!("{}. {more}", message.trim_end_matches('.'));
    }
    let error = match sqlstate {
        INTERNAL | STACK_DEPTH => return Ok(crashed()),
        // Its detail gives sizes that depend on what ran before.
        OUT_OF_MEMORY => SqlError::out_of_memory(),
        "08P01" => SqlError::has_parameters(),
        "23505" => SqlError::new(ErrorKind::DuplicateKey, message),
        "21000" if message.contains("a second time") => {
            SqlError::new(ErrorKind::DuplicateKey, message)
        }
        "25006" | "42501" => SqlError::new(ErrorKind::NotAllowed, message),
        _ if sqlstate.starts_with("53") || sqlstate.starts_with("54") => {
            SqlError::new(ErrorKind::Limit, message)
        }
        _ => SqlError::other(message),
    };
    let at_character = |position: usize| {
        sql.char_indices().nth(position.saturating_sub(1)).map_or(sql.len(), |(at, _)| at)
    };
    let offset = field(b'P').parse().ok().map(at_character).or_else(|| in_block(field(b'W'), sql));

    let row = field(b'W').strip_prefix("COPY ").and_then(|it| it.split_once(", line "));
    let row = row.and_then(|(_, rest)| rest.split([',', ':']).next()?.parse().ok());
    Ok(SqlError { row, sqlstate: Some(sqlstate.to_owned()), offset, ..error })
}

/// The start of the line of a DO block that an error's context names.
fn in_block(context: &str, sql: &str) -> Option<usize> {
    let (_, rest) = context.rsplit_once("inline_code_block line ")?;
    let line: usize = rest.split(' ').next()?.parse().ok()?;
    let body = sql.find(['$', '\''])?;
    let start = body + sql[body..].match_indices('\n').nth(line.checked_sub(2)?)?.0 + 1;
    Some(sql.len() - sql[start..].trim_start().len())
}
