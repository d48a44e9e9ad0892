//! Expected rows beside actual ones, and what their differences mean for a keyed table.

use serde::{Deserialize, Serialize};

use super::targets::is_new_surrogate;
use super::{Code, Finding};
use crate::value::text::{count, shorten};
use crate::value::{Row, Table, Value, compare_rows, pair_rows, same_row};

const SHOWN_PAIRS: usize = 40;
const SHOWN_CELL_WIDTH: usize = 200;
/// Pairing leftovers by likeness is quadratic.
const MOST_ROWS_TO_PAIR: usize = 500;

/// A row of one side, with the row of the other that corresponds to it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RowPair {
    pub left: Option<Row>,
    pub right: Option<Row>,
}

impl RowPair {
    pub fn is_equal(&self) -> bool {
        self.left
            .as_ref()
            .zip(self.right.as_ref())
            .is_some_and(|(left, right)| same_row(left, right))
    }

    pub fn differs_at(&self, column: usize) -> bool {
        self.left
            .as_ref()
            .zip(self.right.as_ref())
            .is_none_or(|(left, right)| !left[column].same(&right[column]))
    }

    fn either(&self) -> &[Value] {
        self.left.as_deref().or(self.right.as_deref()).unwrap_or_default()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    /// What the two sides are, such as "expected" and "yours".
    pub titles: [String; 2],
    pub columns: Vec<String>,
    pub pairs: Vec<RowPair>,
    /// How many pairs were left out for length.
    pub omitted: usize,
}

impl Comparison {
    pub fn new(titles: [String; 2], columns: &[String], mut pairs: Vec<RowPair>) -> Self {
        let all = pairs.len();
        if all > SHOWN_PAIRS {
            pairs.retain(|pair| !pair.is_equal());
            pairs.truncate(SHOWN_PAIRS);
        }
        let rows = pairs.iter_mut().flat_map(|pair| pair.left.iter_mut().chain(&mut pair.right));
        rows.flatten().for_each(abbreviate);
        Self { titles, columns: columns.to_vec(), omitted: all - pairs.len(), pairs }
    }
}

pub fn abbreviate(cell: &mut Value) {
    if cell.weight() > 4 * SHOWN_CELL_WIDTH {
        *cell = Value::text(shorten(&cell.head().to_string(), SHOWN_CELL_WIDTH));
    }
}

fn same_at(a: &[Value], b: &[Value], columns: &[usize]) -> bool {
    columns.iter().all(|&at| a[at].same(&b[at]))
}

fn pick(row: &[Value], columns: &[usize]) -> Row {
    columns.iter().map(|&at| row[at].clone()).collect()
}

/// Pairs equal rows, then rows with one key or, if there is no key, rows that are much alike.
pub fn align(left: &[Row], right: &[Row], key: &[usize]) -> Vec<RowPair> {
    let pair = |l: Option<usize>, r: Option<usize>| RowPair {
        left: l.map(|at| left[at].clone()),
        right: r.map(|at| right[at].clone()),
    };
    let found = pair_rows(left, right);
    let mut pairs: Vec<_> = found.equal.iter().map(|&(l, r)| pair(Some(l), Some(r))).collect();
    let mut lefts = found.left_only;
    let mut rights = found.right_only;
    if !key.is_empty() {
        let keys = |rows: &[Row], indexes: &[usize]| -> Vec<Row> {
            indexes.iter().map(|&at| pick(&rows[at], key)).collect()
        };
        let by_key = pair_rows(&keys(left, &lefts), &keys(right, &rights));
        pairs.extend(by_key.equal.iter().map(|&(l, r)| pair(Some(lefts[l]), Some(rights[r]))));
        lefts = by_key.left_only.iter().map(|&at| lefts[at]).collect();
        rights = by_key.right_only.iter().map(|&at| rights[at]).collect();
    } else if lefts.len().max(rights.len()) <= MOST_ROWS_TO_PAIR {
        let one_each = lefts.len() == 1 && rights.len() == 1;
        lefts.retain(|&l| {
            let likeness = |r: usize| {
                left[l]
                    .iter()
                    .zip(&right[r])
                    .filter(|(a, b)| a.same(b) || near_miss(a, b).is_some())
                    .count()
            };
            let best = (0..rights.len()).rev().max_by_key(|&at| likeness(rights[at]));
            let best = best.filter(|&at| one_each || 2 * likeness(rights[at]) >= left[l].len());
            pairs.extend(best.map(|at| pair(Some(l), Some(rights.remove(at)))));
            best.is_none()
        });
    }
    pairs.extend(lefts.into_iter().map(|l| pair(Some(l), None)));
    pairs.extend(rights.into_iter().map(|r| pair(None, Some(r))));
    pairs.sort_by(|a, b| {
        let by_key =
            key.iter().map(|&at| a.either()[at].order(&b.either()[at])).find(|it| it.is_ne());
        by_key.unwrap_or_else(|| compare_rows(a.either(), b.either()))
    });
    pairs
}

/// Why two unequal cells look alike.
fn near_miss(expected: &Value, actual: &Value) -> Option<&'static str> {
    if expected.weight().max(actual.weight()) > 4 * SHOWN_CELL_WIDTH {
        return None;
    }
    let (a, b) = (expected.to_string(), actual.to_string());
    let is_flag = |cell: &Value| matches!(cell, Value::Bool(_));
    let is_blank = |cell: &Value| cell.as_text() == Some("") || cell.as_f64() == Some(0.0);
    let reads_as = |typed: &Value, text: &Value| {
        text.as_text().and_then(|text| typed.parse_alike(text)).is_some_and(|it| it.same(typed))
    };
    Some(match (expected.as_text(), actual.as_text()) {
        (Some(_), Some(_)) if a.trim() == b.trim() => "They differ only in spaces at the ends.",
        (Some(_), Some(_)) if a.to_lowercase() == b.to_lowercase() => {
            "They differ only in letter case."
        }
        (None, Some(_)) if reads_as(expected, actual) || a == b => {
            "Yours is text that only looks the same: drop the quotes, or cast it."
        }
        (Some(_), None) if reads_as(actual, expected) => {
            "Text is expected here, and yours is not text."
        }
        _ if is_flag(expected) != is_flag(actual)
            && ["0", "1"].iter().any(|it| *it == a || *it == b)
            && expected.is_true() == actual.is_true() =>
        {
            "A boolean is not the same as 1 or 0."
        }
        _ if (expected.is_null() && is_blank(actual))
            || (actual.is_null() && is_blank(expected)) =>
        {
            "NULL, '' and 0 are three different values."
        }
        _ => return None,
    })
}

/// One output table, and what is known about its rows.
pub struct Diagnosis<'a> {
    /// The table's name for a load, and nothing for a query.
    pub table: Option<&'a str>,
    pub expected: &'a Table,
    pub actual: &'a Table,
    pub key: Vec<usize>,
    pub version: Vec<usize>,
    pub keys_may_be_null: bool,
    /// The lab's tables as the answer found them.
    pub inputs: &'a [super::NamedTable],
}

impl Diagnosis<'_> {
    /// One finding of each kind of difference.
    pub fn findings(&self, pairs: &[RowPair]) -> Vec<Finding> {
        let mut findings: Vec<(Finding, usize)> = Vec::new();
        for pair in pairs.iter().filter(|pair| !pair.is_equal()).take(MOST_ROWS_TO_PAIR) {
            let found = match (&pair.left, &pair.right) {
                (Some(expected), Some(actual)) => self.changed(expected, actual),
                (Some(expected), None) => vec![self.missing(expected)],
                (None, Some(actual)) => vec![self.extra(actual)],
                (None, None) => vec![],
            };
            for finding in found {
                match findings.iter_mut().find(|(known, _)| known.code == finding.code) {
                    Some((_, others)) => *others += 1,
                    None => findings.push((finding, 0)),
                }
            }
        }
        let with_others = |(finding, others): (Finding, usize)| match others {
            0 => finding,
            _ => Finding {
                message: format!(
                    "{} The same goes for {}.",
                    finding.message,
                    count(others, "other row")
                ),
                ..finding
            },
        };
        findings.into_iter().map(with_others).collect()
    }

    fn named(&self, row: &[Value], columns: &[usize]) -> String {
        name_cells(&self.expected.columns, row, columns)
    }

    fn subject(&self, row: &[Value]) -> String {
        if !self.key.is_empty() {
            return self.named(row, &self.key);
        }
        format!(
            "The row ({})",
            row.iter().take(12).map(Value::quoted).collect::<Vec<_>>().join(", ")
        )
    }

    fn place(&self) -> String {
        self.table.map_or("your result".into(), |table| format!("`{table}`"))
    }

    fn times(&self, table: &Table, row: &[Value]) -> usize {
        table
            .rows
            .iter()
            .filter(|other| {
                if self.key.is_empty() {
                    same_row(row, other)
                } else {
                    same_at(row, other, &self.key)
                }
            })
            .count()
    }

    fn missing(&self, row: &[Value]) -> Finding {
        let (subject, place) = (self.subject(row), self.place());
        match (self.times(self.actual, row), self.times(self.expected, row)) {
            (0, _) if !self.key.is_empty() => {
                Finding::new(Code::DroppedKey, format!("{subject} is missing from {place}."))
            }
            (0, _) => {
                Finding::new(Code::MissingRows, format!("{subject} is missing from {place}."))
            }
            (has, wants) => Finding::new(
                Code::MissingRows,
                format!(
                    "{subject} should be in {place} {}, but is there {}.",
                    times(wants),
                    times(has)
                ),
            ),
        }
    }

    fn extra(&self, row: &[Value]) -> Finding {
        let (subject, place) = (self.subject(row), self.place());
        let has = self.times(self.actual, row);
        let wants = self.times(self.expected, row);
        if wants == 0 && !self.keys_may_be_null && self.key.iter().any(|&at| row[at].is_null()) {
            return Finding::new(
                Code::NullKey,
                format!(
                    "A row with {subject} is in {place}. A NULL key identifies nothing, so that row must be left out."
                ),
            );
        }
        match wants {
            0 => Finding::new(
                Code::ExtraRows,
                format!("{subject} is in {place}, but should not be."),
            ),
            _ => {
                let code = if self.key.is_empty() { Code::ExtraRows } else { Code::DuplicateKey };
                let is = self.table.map_or("comes out".into(), |table| format!("is in `{table}`"));
                Finding::new(
                    code,
                    format!("{subject} {is} {}: it should be there {}.", times(has), times(wants)),
                )
            }
        }
    }

    fn changed(&self, expected: &[Value], actual: &[Value]) -> Vec<Finding> {
        let subject = self.subject(expected);
        let differing = (0..expected.len()).filter(|&at| !expected[at].same(&actual[at]));
        let (renumbered, differing): (Vec<_>, Vec<_>) =
            differing.partition(|&at| is_new_surrogate(&actual[at]));
        let mut findings = Vec::new();
        if !renumbered.is_empty() {
            findings.push(Finding::new(Code::SurrogateChanged, format!(
                "{subject} had {} and now has a new one, so whatever refers to it is cut loose. Update the row in place: deleting and inserting it again renumbers it.",
                self.named(expected, &renumbered)
            )));
        }
        let Some(&first) = differing.first() else { return findings };
        let has = self.named(actual, &self.version);
        let wants = self.named(expected, &self.version);
        let age = compare_rows(&pick(actual, &self.version), &pick(expected, &self.version));
        let is_versioned = !self.key.is_empty() && !self.version.is_empty();
        let was_stored =
            |row: &[Value]| self.versions(row, true).iter().any(|it| resembles(it, row));
        let wrong = self.named(actual, &differing);
        let right = self.named(expected, &differing);
        findings.push(if self.is_mixed(actual) && !self.is_mixed(expected) {
            Finding::new(Code::MixedRow, format!("{subject} is pieced together from several versions: no single input row has these values. It has {wrong} where it should have {right}."))
        } else if is_versioned && age.is_lt() && was_stored(actual) {
            Finding::new(Code::StaleUpdate, format!("{subject} is left stale: it still has {has}, though the newer {wants} arrived."))
        } else if is_versioned && age.is_lt() {
            Finding::new(Code::StaleUpdate, format!("{subject} took a stale update: the older {has} won over the newer {wants}."))
        } else if is_versioned && age.is_eq() && was_stored(expected) && self.versions(actual, false).iter().any(|it| resembles(it, actual)) {
            Finding::new(Code::StaleUpdate, format!("{subject} took a stale update: a row with {has} replaced the stored one with {wants}, though it is no newer. It has {wrong} where it should keep {right}."))
        } else {
            let hint = near_miss(&expected[first], &actual[first]).map(|hint| format!(" {hint}")).unwrap_or_default();
            let subject = if self.key.is_empty() { "A row".into() } else { subject };
            Finding::new(Code::WrongValues, format!("{subject} has {wrong} in {}, where {right} is expected.{hint}", self.place()))
        });
        findings
    }

    /// The input rows with this row's key, each with `None` for the columns that its table lacks.
    fn versions(&self, row: &[Value], stored_only: bool) -> Vec<Vec<Option<Value>>> {
        let mut versions = Vec::new();
        for input in self.inputs.iter().filter(|it| {
            !stored_only || self.table.is_some_and(|name| name.eq_ignore_ascii_case(&it.name))
        }) {
            let sources: Vec<_> =
                self.expected.columns.iter().map(|name| input.table.position(name)).collect();
            let has_key = |other: &&Row| {
                self.key
                    .iter()
                    .all(|&at| sources[at].is_some_and(|source| other[source].same(&row[at])))
            };
            let is_whole = self.version.iter().all(|&at| sources[at].is_some());
            let rows = input
                .table
                .rows
                .iter()
                .filter(|_| is_whole && !self.key.is_empty())
                .filter(has_key);
            versions.extend(rows.map(|other| {
                sources.iter().map(|source| source.map(|at| other[at].clone())).collect()
            }));
        }
        versions
    }

    /// Whether every cell comes from some version of the row, but no version has them all.
    fn is_mixed(&self, row: &[Value]) -> bool {
        let versions = self.versions(row, false);
        let is_found = |at: usize| {
            is_new_surrogate(&row[at])
                || versions.iter().all(|it| it[at].is_none())
                || versions.iter().flat_map(|it| &it[at]).any(|cell| cell.same(&row[at]))
        };
        versions.len() > 1
            && (0..row.len()).all(is_found)
            && !versions.iter().any(|it| resembles(it, row))
    }
}

fn resembles(version: &[Option<Value>], row: &[Value]) -> bool {
    version.iter().zip(row).all(|(known, cell)| {
        is_new_surrogate(cell) || known.as_ref().is_none_or(|known| known.same(cell))
    })
}

/// `order_id 7, status 'paid'`.
pub fn name_cells(names: &[String], row: &[Value], columns: &[usize]) -> String {
    columns
        .iter()
        .take(6)
        .map(|&at| format!("{} {}", names[at], row[at].quoted()))
        .collect::<Vec<_>>()
        .join(", ")
}

fn times(number: usize) -> String {
    match number {
        1 => "once".into(),
        2 => "twice".into(),
        _ => format!("{number} times"),
    }
}
