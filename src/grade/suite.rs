//! Everything needed to grade a lab. It depends on the lab and the seed alone.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::engine::{Scan, Schema};
use crate::generate::Probe;
use crate::lesson::Rules;
use crate::value::{Database, Table};

pub const DEFAULT_SEED: u64 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Suite {
    pub spec: Spec,
    /// The visible rows come first.
    pub trials: Vec<Trial>,
    /// The trials on which wrong answers are compared with each other and with known mistakes.
    pub telling: Vec<usize>,
    pub mistakes: Vec<KnownMistake>,
    pub starter: String,
    /// Why the generated databases test less than they should, if they do.
    pub weakness: Option<String>,
}

/// What makes an answer right on any one database.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Spec {
    pub schema: Arc<Schema>,
    pub rules: Rules,
    pub assume: Vec<String>,
    pub solution: Option<String>,
    pub probes: Vec<Probe>,
    /// A query's result columns.
    pub columns: Vec<String>,
    /// For each, whether it may have any name.
    pub unnamed: Vec<bool>,
    /// Written outputs are as DuckDB gave them, which divides in floats and spells lists its own way.
    pub has_migrated_pins: bool,
    /// The solution itself returns a NULL key on the visible rows, so one is no fault.
    pub keys_may_be_null: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Origin {
    Visible,
    Case { name: String, hidden: bool },
    Generated,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trial {
    pub origin: Origin,
    pub database: Database,
    pub scan: Scan,
    pub expected: Expected,
}

impl Trial {
    pub fn is_hidden(&self) -> bool {
        matches!(self.origin, Origin::Generated | Origin::Case { hidden: true, .. })
    }
}

/// A query's result, or each table that a load writes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Expected {
    Rows(Vec<Table>),
    /// From CSV, so its cells are text until there is an answer to take types from.
    Written(Vec<Table>),
    /// The solution is ambiguous here, so an answer only has to run.
    Anything,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KnownMistake {
    pub name: String,
    pub message: String,
    pub behaviour: String,
}
