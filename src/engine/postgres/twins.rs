//! Queries that differ only in spelling get the same plan, which then has to run only once.
//!
//! A class writes few different queries: of 3,610 right answers by people, a quarter had a plan of
//! their own. EXPLAIN leaves things out, such as a LIMIT's count, so the planner's own dump is used.

use std::collections::HashMap;

use crate::sql::{Dialect, TokenKind, lex};
use crate::value::{Row, Value};

/// Larger results are not worth their memory.
const MOST_BYTES: usize = 32 << 10;
/// The types `record` and `record[]`, whose values carry the names of their columns.
const RECORDS: [&str; 2] = ["2249", "2287"];

pub type PlanId = blake3::Hash;

/// Fields that say nothing about what a plan does.
const IDLE_FIELDS: [&str; 13] = [
    "aliasname",
    "resname",
    "ctename",
    "winname",
    "plan_name",
    "location",
    "list_start",
    "list_end",
    "varnosyn",
    "varattnosyn",
    "resorigtbl",
    "resorigcol",
    "total_cost",
];

/// What two plans share if they differ at most in names, in places in the text, and in how the
/// query's tables were numbered.
pub fn identify(sql: &str, dump: &str) -> Option<PlanId> {
    // A name with a colon or an escape in it could pass for part of the plan.
    let names = lex(sql, Dialect::Postgres).filter(|token| token.kind == TokenKind::QuotedName);
    let mut characters = names.flat_map(|token| sql[token.start..token.end].chars());
    if characters.any(|it| !it.is_alphanumeric() && !" _\"".contains(it)) || sql.contains("&\"") {
        return None;
    }
    let words: Vec<_> = dump.split_ascii_whitespace().collect();
    let place = |field| words.iter().position(|word| *word == field);
    let (list, after_list) = (place(":rtable")?, place(":resultRelations")?);
    // A function that the query calls adds plans of its own.
    if words.iter().filter(|word| word.contains("{PLANNEDSTMT")).count() > 1 {
        return None;
    }
    let entries =
        words.get(list..after_list)?.split(|word| word.ends_with("{RANGETBLENTRY")).skip(1);
    let tables: Vec<_> =
        entries.map(|entry| entry.iter().skip_while(|word| **word != ":relid").nth(1)).collect();

    let mut kept = String::with_capacity(dump.len());
    let mut words =
        words[..list].iter().chain(words.get(after_list..place(":relationOids")?)?).copied();
    while let Some(word) = words.next() {
        let field = word.strip_prefix(':').and_then(|path| path.rsplit('.').next());
        match field {
            _ if RECORDS.contains(&word.trim_end_matches([')', '}'])) => return None,
            Some(field) if IDLE_FIELDS.contains(&field) => {
                // A name goes on past an escaped space.
                let last = words.find(|it| !it.ends_with('\\'))?;
                kept += last.trim_start_matches(|it| it != '}');
            }
            Some("scanrelid") => {
                let number: usize = words.next()?.trim_end_matches([')', '}']).parse().ok()?;
                kept.extend([word, tables.get(number.checked_sub(1)?)?.unwrap_or(&""), " "]);
            }
            // Within a scan there is one table to mean. Elsewhere it is negative, and says which side.
            Some("varno") => kept.extend(words.next().filter(|it| it.starts_with('-'))),
            Some("varnullingrels") => drop(words.find(|it| it.contains(')'))),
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
