//! Queries that differ only in spelling get the same plan, which then has to run only once.
//!
//! A class writes few different queries: of 3,610 right answers by people, a third had a plan of
//! their own. EXPLAIN leaves things out, such as a LIMIT's count, so the planner's own dump is used.

use std::collections::HashMap;

use crate::value::{Row, Value};

/// Larger results are not worth their memory.
const MOST_BYTES: usize = 32 << 10;
/// The types `record` and `record[]`, whose values carry the names of their columns.
const RECORDS: [&str; 2] = ["2249", "2287"];

pub type PlanId = blake3::Hash;

/// What two plans share if they differ at most in names and in places in the text.
pub fn identify(dump: &str) -> Option<PlanId> {
    // The planner's own names have escaped spaces. Any other escape could hide part of the plan.
    let dump = dump.replace("\\ ", "\0").replace("\\\n", "\0");
    if dump.is_empty() || dump.contains('\\') {
        return None;
    }
    let mut kept = String::with_capacity(dump.len());
    let mut words = dump.split_ascii_whitespace();
    while let Some(word) = words.next() {
        match word {
            _ if RECORDS.contains(&word.trim_end_matches([')', '}'])) => return None,
            ":alias" => drop(words.find(|it| *it == ":eref")),
            ":colnames" => drop(words.find(|it| it.starts_with("<>") || it.contains(')'))),
            ":aliasname" | ":resname" | ":ctename" | ":winname" | ":location" | ":list_start"
            | ":list_end" | ":plan_name" | ":varnosyn" | ":varattnosyn" | ":resorigtbl"
            | ":resorigcol" => kept += words.next()?.trim_start_matches(|it| it != '}'),
            _ => kept.extend([word, " "]),
        }
    }
    Some(blake3::hash(kept.as_bytes()))
}

/// What each plan has given on the rows that are in the tables now.
#[derive(Default)]
pub struct Results {
    rows: HashMap<PlanId, Vec<Row>>,
    /// Counts the times that the rows have changed.
    pub turn: u64,
}

impl Results {
    pub fn forget(&mut self) {
        self.rows.clear();
        self.turn += 1;
    }

    pub fn get(&self, plan: &PlanId) -> Option<Vec<Row>> {
        self.rows.get(plan).cloned()
    }

    pub fn keep(&mut self, plan: PlanId, rows: &[Row]) {
        if rows.iter().flatten().map(Value::weight).sum::<usize>() <= MOST_BYTES {
            self.rows.insert(plan, rows.to_vec());
        }
    }
}
