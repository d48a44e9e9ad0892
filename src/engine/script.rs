//! A script that has been split and checked against the allow-list.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde::{Deserialize, Serialize};

use super::{Caller, ErrorKind, Schema, SqlError};
use crate::limits::{ANSWER_BYTES, ANSWER_STATEMENTS, mib};
use crate::sql::{self, Statement, Verb, views_named};

/// What a script may do. Nothing may touch files, extensions or settings that last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Access {
    /// Query, with views of its own if it likes.
    Read,
    /// Also change rows, use transactions, and keep helper tables.
    Write,
    /// Also define macros, types and triggers, as a load may where it can have an instance of its own.
    Anything,
}

#[derive(Clone, Debug)]
pub struct Script {
    pub text: String,
    /// Never empty.
    pub statements: Vec<Statement>,
    pub(super) caller: Caller,
    /// Whose instance it runs in, if it must not share one.
    pub(super) private_owner: Option<u64>,
    /// It is run for a plan, which should be the one that any server would make.
    pub shows_plan: bool,
}

impl Script {
    pub fn admit(text: &str, schema: &Schema, access: Access) -> Result<Self, SqlError> {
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
        let traits = schema.dialect.traits();
        let mut statements = sql::split(text, schema.dialect);
        if statements.is_empty() {
            return Err(SqlError::new(ErrorKind::Empty, "There is no SQL here yet."));
        }
        if statements.len() > ANSWER_STATEMENTS {
            return Err(too_much(format!("{ANSWER_STATEMENTS} statements")));
        }
        for statement in &mut statements {
            statement.verb = (traits.verb)(statement);
            allow(statement, schema, access).map_err(|error| error.within(statement.offset))?;
        }
        let has = |verb| statements.iter().any(|it| it.verb == verb);
        if access == Access::Read && !has(Verb::Read) && !has(Verb::Unknown) {
            let message = "There is no SELECT here. End with the one that gives the answer.";
            return Err(SqlError::new(ErrorKind::NotAllowed, message));
        }
        let mut hasher = DefaultHasher::new();
        (text, access).hash(&mut hasher);
        let session = hasher.finish() | 2;
        Ok(Self {
            text: text.to_owned(),
            caller: Caller { session, access, verb: Verb::Unknown },
            private_owner: (traits.isolates_code && has(Verb::Extend)).then_some(session),
            shows_plan: statements
                .iter()
                .any(|it| it.sql.get(..7).is_some_and(|word| word.eq_ignore_ascii_case("EXPLAIN"))),
            statements,
        })
    }

    /// The script as the lesson's own, which needs no keeping apart.
    pub fn trusted(self) -> Self {
        Self { private_owner: None, ..self }
    }

    /// The script as a variant of another, whose instance it may share.
    pub fn beside(self, original: &Self) -> Self {
        Self { private_owner: original.private_owner.or(self.private_owner), ..self }
    }

    pub fn needs_own_instance(&self) -> bool {
        self.private_owner.is_some()
    }

    /// What runs when it answers a query lab: its last read, and what that rests on. A statement
    /// that seems mistyped runs too, for its error.
    pub fn query_steps(&self) -> impl Iterator<Item = &Statement> {
        let last =
            self.statements.iter().rposition(|it| matches!(it.verb, Verb::Read | Verb::Unknown));
        let (before, rest) = self.statements.split_at(last.unwrap_or(0));
        before.iter().filter(|it| it.verb != Verb::Read).chain(rest.first())
    }

    /// Whether running it can leave anything behind besides rows.
    pub(super) fn alters_catalog(&self) -> bool {
        self.statements
            .iter()
            .any(|it| matches!(it.verb, Verb::Define | Verb::Extend | Verb::Unknown))
    }
}

fn allow(statement: &Statement, schema: &Schema, access: Access) -> Result<(), SqlError> {
    let refuse = |reason: &str| Err(SqlError::new(ErrorKind::NotAllowed, reason));
    match (statement.verb, access) {
        (Verb::Read | Verb::Unknown | Verb::Setting, _) => Ok(()),
        (Verb::Escape, _) => Err(SqlError::out_of_reach()),
        (Verb::Define, Access::Read)
            if let Some(views) = views_named(&statement.sql, schema.dialect) =>
        {
            match views.iter().find(|name| schema.has_relation(name)) {
                Some(name) => {
                    refuse(&format!("`{name}` belongs to the lab. Give your view another name."))
                }
                None => Ok(()),
            }
        }
        (_, Access::Read) => refuse(
            "This lab's database is read-only: answer with a SELECT. WITH can name the steps.",
        ),
        (Verb::Extend, Access::Write) if !schema.dialect.traits().isolates_code => refuse(
            "A load may change rows and keep helper tables, but not define macros, types, triggers or schemas.",
        ),
        _ => Ok(()),
    }
}
