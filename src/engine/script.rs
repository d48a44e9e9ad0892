//! A script that has been split and checked against the allow-list.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde::{Deserialize, Serialize};

use super::{Caller, ErrorKind, SqlError};
use crate::limits::{ANSWER_BYTES, ANSWER_STATEMENTS, mib};
use crate::sql::{self, Flavor, Statement, Verb};

/// What a script may do. Nothing may touch files, settings or extensions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Access {
    Read,
    /// Also change rows, use transactions, and keep helper tables.
    Write,
    /// Also define macros, types and triggers.
    Anything,
}

#[derive(Clone, Debug)]
pub struct Script {
    pub text: String,
    /// Never empty.
    pub statements: Vec<Statement>,
    pub(super) caller: Caller,
}

impl Script {
    pub fn admit(text: &str, flavor: Flavor, access: Access) -> Result<Self, SqlError> {
        let too_much = |what: String| {
            SqlError::new(ErrorKind::Limit, format!("The SQL is longer than the limit of {what}."))
        };
        if text.len() > ANSWER_BYTES {
            return Err(too_much(mib(ANSWER_BYTES)));
        }
        if let Some(at) = text.find('\0') {
            return Err(SqlError::other(
                "This is binary data, not SQL text. Save the SQL as plain UTF-8.",
            )
            .within(at));
        }
        let statements = sql::split(text, flavor);
        if statements.is_empty() {
            return Err(SqlError::new(ErrorKind::Empty, "There is no SQL here yet."));
        }
        if statements.len() > ANSWER_STATEMENTS {
            return Err(too_much(format!("{ANSWER_STATEMENTS} statements")));
        }
        for statement in &statements {
            if let Some(reason) = refusal(statement.verb, access) {
                return Err(SqlError::new(ErrorKind::NotAllowed, reason).within(statement.offset));
            }
        }
        let mut hasher = DefaultHasher::new();
        (text, access).hash(&mut hasher);
        Ok(Self {
            text: text.to_owned(),
            statements,
            caller: Caller { session: hasher.finish() | 1, access },
        })
    }

    /// Whether running it can leave anything behind besides rows.
    pub(super) fn alters_catalog(&self) -> bool {
        self.statements
            .iter()
            .any(|it| matches!(it.verb, Verb::Define | Verb::Extend | Verb::Unknown))
    }
}

fn refusal(verb: Verb, access: Access) -> Option<&'static str> {
    match (verb, access) {
        (Verb::Read | Verb::Unknown, _) => None,
        (Verb::Escape, _) => {
            Some("Files, settings, extensions and other databases are out of reach here.")
        }
        (_, Access::Read) => {
            Some("This lab's database is read-only: answer with a SELECT. WITH can name the steps.")
        }
        (Verb::Extend, Access::Write) => Some(
            "A load may change rows and keep helper tables, but not define macros, types, triggers or schemas.",
        ),
        _ => None,
    }
}
