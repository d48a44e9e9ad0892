//! What sets each engine apart, so that no other folder need ask which one it has.

use std::borrow::Cow;

use super::{TableDef, duck, postgres, sqlite};
use crate::sql::{Dialect, Statement, Verb, is_bare_name};
use crate::value::{Row, Value};

/// Pieces of text, each with what to tell a person who meets it.
pub type Advice = &'static [(&'static str, &'static str)];

type Castable = for<'a> fn(&TableDef, &[String], &'a [Row]) -> Cow<'a, [Row]>;

pub struct Traits {
    pub name: &'static str,
    /// A run on a few rows takes microseconds, and not a millisecond.
    pub has_cheap_runs: bool,
    /// How many answers stay prepared together.
    pub answers_at_once: usize,
    /// A load is graded quicker on all databases in a `Series` than beside other answers.
    pub prefers_series: bool,
    /// Where rows are read in key order however they went in: the SQL that reverses that.
    pub reversal: Option<&'static str>,
    /// Flags are stored as integers, decimals as floats and dates as text.
    pub has_loose_types: bool,
    /// A row may refer to itself.
    pub allows_own_parent: bool,
    pub import: Import,
    pub plan_prefix: &'static str,
    /// By pieces of the engine's messages, in lower case.
    pub advice: Advice,
    /// By phrases of other dialects, which are syntax errors here.
    pub lacks: Advice,
    /// The bytes that the engine holds before any answer runs.
    pub own_memory: usize,
    /// The nth plausible value of a type that grading only ever compares.
    pub sample: fn(base: &str, number: usize) -> Option<Value>,
    /// What makes an INSERT take a value for a column that numbers itself.
    pub overriding: &'static str,
    /// The SQL that puts foreign keys and triggers to sleep, and that wakes them.
    pub rule_switch: Option<[&'static str; 2]>,
    /// Rows of some columns, with nested values as text that the engine casts back to them.
    pub castable: Castable,
    pub(super) literal: fn(&Value) -> String,
    /// What a statement sets out to do, where the engine knows better than `sql` does.
    pub(super) verb: fn(&Statement) -> Verb,
    /// A name without quotes means its lower case only.
    pub(super) folds_names: bool,
    /// Procedural code can be given an instance of its own.
    pub(super) isolates_code: bool,
}

/// How a dataset's script is read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Import {
    /// As psql would.
    Psql,
    /// As plain statements.
    Plain,
    /// As plain statements, with no `serial`, late foreign key or special index.
    Simplified,
}

impl Dialect {
    pub fn traits(self) -> &'static Traits {
        match self {
            Self::Sqlite => &sqlite::TRAITS,
            Self::DuckDb => &duck::TRAITS,
            Self::Postgres => &postgres::TRAITS,
        }
    }

    /// A name as an identifier, quoted only where it has to be.
    pub fn identifier(self, name: &str) -> String {
        let would_change =
            self.traits().folds_names && name.bytes().any(|it| it.is_ascii_uppercase());
        if is_bare_name(name) && !would_change {
            name.to_owned()
        } else {
            format!("\"{}\"", name.replace('"', "\"\""))
        }
    }

    pub fn identifiers<'a>(self, names: impl IntoIterator<Item = &'a String>) -> String {
        names.into_iter().map(|name| self.identifier(name)).collect::<Vec<_>>().join(", ")
    }

    /// `(1, 'a', NULL)`.
    pub fn tuple(self, row: &[Value]) -> String {
        format!("({})", row.iter().map(self.traits().literal).collect::<Vec<_>>().join(", "))
    }
}
