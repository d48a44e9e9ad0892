//! What grading says about one answer.

use serde::{Deserialize, Serialize};

use super::{Comparison, NamedTable};
use crate::engine::Scan;
use crate::value::Database;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Pass,
    Fail,
    Error,
    Limit,
    Missing,
    /// sqldrill failed, and the answer did not. It has no score.
    Ungraded,
}

impl Verdict {
    pub fn word(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Fail => "fail",
            Self::Error => "error",
            Self::Limit => "limit",
            Self::Missing => "missing",
            Self::Ungraded => "ungraded",
        }
    }

    pub fn headline(self) -> &'static str {
        match self {
            Self::Pass => "Passed",
            Self::Fail => "Not yet",
            Self::Error => "Does not run",
            Self::Limit => "Over a limit",
            Self::Missing => "Not handed in",
            Self::Ungraded => "Not graded",
        }
    }
}

/// From most specific to least, which is the order that findings are given in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    /// A failure of sqldrill's own.
    InternalError,
    Empty,
    NotReadOnly,
    Limit,
    /// Batch only: the input did not hold one answer to a known lab.
    BadSubmission,
    Columns,
    DuplicateKey,
    SqlError,
    NullKey,
    SideEffect,
    SurrogateChanged,
    StaleUpdate,
    MixedRow,
    OrderDependent,
    DroppedKey,
    NotAtomic,
    NotIdempotent,
    Assertion,
    Technique,
    KnownMistake,
    Order,
    WrongValues,
    MissingRows,
    ExtraRows,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub code: Code,
    pub message: String,
    /// Line and column in the answer, from 1.
    pub place: Option<(usize, usize)>,
}

impl Finding {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), place: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckState {
    Held,
    Failed,
    NotReached,
}

impl CheckState {
    pub fn mark(self) -> &'static str {
        match self {
            Self::Held => "✓",
            Self::Failed => "✗",
            Self::NotReached => "·",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Check {
    pub name: String,
    pub state: CheckState,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Counterexample {
    pub rows: usize,
    /// Fills the lab's empty schema.
    pub sql: String,
    /// The same rows, to run on.
    pub database: (Database, Scan),
    /// The first rows of each table.
    pub tables: Vec<NamedTable>,
    pub comparisons: Vec<Comparison>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grade {
    pub verdict: Verdict,
    pub score: f64,
    pub findings: Vec<Finding>,
    pub counterexample: Option<Counterexample>,
    pub checks: Vec<Check>,
    /// Things worth knowing that are not faults.
    pub notes: Vec<String>,
    /// The same for wrong answers that give the same rows on a few telling databases.
    pub behaviour: Option<String>,
    /// The name of the known mistake that it behaves like.
    pub mistake: Option<String>,
    /// Its findings and counterexample may quote rows that a student has not been shown.
    pub quotes_hidden_rows: bool,
}

impl Grade {
    pub fn new(verdict: Verdict, findings: Vec<Finding>) -> Self {
        let score = if verdict == Verdict::Pass { 1.0 } else { 0.0 };
        Self {
            verdict,
            score,
            findings,
            counterexample: None,
            checks: vec![],
            notes: vec![],
            behaviour: None,
            mistake: None,
            quotes_hidden_rows: false,
        }
    }

    pub fn ungraded(message: impl Into<String>) -> Self {
        Self::new(Verdict::Ungraded, vec![Finding::new(Code::InternalError, message)])
    }

    /// For an answer whose worker died.
    pub fn stopped(cause: Finding) -> Self {
        let verdict = if cause.code == Code::Limit { Verdict::Limit } else { Verdict::Ungraded };
        Self::new(verdict, vec![cause])
    }

    pub fn over_limit(message: impl Into<String>) -> Self {
        Self::new(Verdict::Limit, vec![Finding::new(Code::Limit, message)])
    }
}
