//! A result as it is written to JSON and read back. Every report is made from these.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::student::{MOODLE_MARK, Student};
use crate::grade::{Check, Code, Comparison, Counterexample, Grade, Verdict};
use crate::lesson::Lab;
use crate::value::grid::cell_text;
use crate::value::{Table, Value};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub student: String,
    pub lab: String,
    pub verdict: Verdict,
    /// Null when it is `ungraded`.
    pub score: Option<f64>,
    #[serde(default)]
    pub findings: Vec<Finding>,
    #[serde(default)]
    pub counterexample: Option<Example>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<Check>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub behaviour: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mistake: Option<String>,
    /// The answer itself, unless it passed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub answer: Option<String>,
    /// The course site's id for the student.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub student_id: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub late: bool,
    /// The name under which the course site takes back this student's feedback.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub feedback_file: Option<String>,
    /// Its findings and counterexample quote no row that students have not been shown.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub visible_rows_only: bool,
    /// The same answer's result on the practice suite, for a report that students see early.
    #[serde(skip)]
    pub practice: Option<Box<Record>>,
    /// What a pass is worth. Null when the input named no lab that exists.
    #[serde(default = "one_point")]
    pub points: Option<f64>,
    /// The lab's place in its course, which orders a report's columns.
    #[serde(default)]
    pub position: usize,
    #[serde(default)]
    pub lab_hash: Option<String>,
    #[serde(default)]
    pub seed: u64,
    #[serde(default)]
    pub version: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub code: Code,
    pub message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub column: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Example {
    pub rows: usize,
    pub sql: String,
    #[serde(default)]
    pub tables: Vec<Sheet>,
    #[serde(default)]
    pub expected: Vec<Sheet>,
    #[serde(default)]
    pub actual: Vec<Sheet>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sheet {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub name: String,
    pub columns: Vec<String>,
    pub rows: Vec<Vec<serde_json::Value>>,
    /// Each column's decimal places, which a JSON number does not keep.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub scales: Vec<u8>,
    /// The row and column, from 0, of each cell that differs from the other side.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub differing: Vec<(usize, usize)>,
}

pub(super) type Rank = (u8, Option<f64>, Reverse<Verdict>);

fn one_point() -> Option<f64> {
    Some(1.0)
}

const MOST_ANSWER_BYTES: usize = 8_000;

impl Record {
    pub fn new(student: &str, lab: &str, grade: &Grade, seed: u64) -> Self {
        Self {
            student: student.to_owned(),
            lab: lab.to_owned(),
            verdict: grade.verdict,
            score: (grade.verdict != Verdict::Ungraded).then_some(grade.score),
            findings: grade.findings.iter().map(Finding::from).collect(),
            counterexample: grade.counterexample.as_ref().map(Example::from),
            checks: grade.checks.clone(),
            notes: grade.notes.clone(),
            behaviour: grade.behaviour.clone(),
            mistake: grade.mistake.clone(),
            answer: None,
            student_id: None,
            late: false,
            feedback_file: None,
            visible_rows_only: !grade.findings.is_empty() && !grade.quotes_hidden_rows,
            practice: None,
            points: None,
            position: 0,
            lab_hash: None,
            seed,
            version: crate::VERSION.to_owned(),
        }
    }

    pub fn of_lab(self, lab: &Lab, lab_hash: &str, answer: Option<&str>) -> Self {
        let answer = answer
            .filter(|_| self.verdict != Verdict::Pass)
            .map(|sql| sql[..sql.floor_char_boundary(MOST_ANSWER_BYTES)].to_owned());
        Self {
            lab: lab.id.clone(),
            points: Some(lab.points),
            position: lab.position,
            lab_hash: Some(lab_hash.to_owned()),
            answer,
            ..self
        }
    }

    pub fn who(&self) -> Student {
        let is_from_moodle = self.feedback_file.as_ref().is_some_and(|it| it.contains(MOODLE_MARK));
        Student { name: self.student.clone(), id: self.student_id.clone(), is_from_moodle }
    }

    pub fn may_quote_hidden_rows(&self) -> bool {
        !self.findings.is_empty() && !self.visible_rows_only
    }

    /// Of two results for one student and lab, the higher is the one to keep. One that is `ungraded`
    /// might be a pass.
    pub(super) fn rank(&self) -> Rank {
        let standing = match self.verdict {
            Verdict::Pass => 2,
            Verdict::Ungraded => 1,
            _ => 0,
        };
        (standing, self.score, Reverse(self.verdict))
    }
}

impl From<&crate::grade::Finding> for Finding {
    fn from(finding: &crate::grade::Finding) -> Self {
        let (line, column) = finding.place.unzip();
        Self { code: finding.code, message: finding.message.clone(), line, column }
    }
}

impl From<&Counterexample> for Example {
    fn from(example: &Counterexample) -> Self {
        let side = |is_left| {
            example.comparisons.iter().map(|comparison| Sheet::side(comparison, is_left)).collect()
        };
        Self {
            rows: example.rows,
            sql: example.sql.clone(),
            tables: example.tables.iter().map(|it| Sheet::new(&it.name, &it.table)).collect(),
            expected: side(true),
            actual: side(false),
        }
    }
}

impl Sheet {
    pub fn new(name: &str, table: &Table) -> Self {
        let rows = table.rows.iter().map(|row| row.iter().map(Value::to_json).collect()).collect();
        // On PostgreSQL, the decimals of one column may differ in length.
        let scale = |at: usize| {
            let digits = table.rows.iter().map(|row| match row[at] {
                Value::Decimal(_, scale) => Some(scale),
                Value::LongDecimal(_) => None,
                _ => Some(0),
            });
            digits.collect::<Option<Vec<_>>>()?.into_iter().max()
        };
        let mut scales: Vec<_> =
            (0..table.columns.len()).map(|at| scale(at).unwrap_or(0)).collect();
        if scales.iter().all(|scale| *scale == 0) {
            scales.clear();
        }
        Self {
            name: name.to_owned(),
            columns: table.columns.clone(),
            rows,
            scales,
            differing: vec![],
        }
    }

    fn side(comparison: &Comparison, is_left: bool) -> Self {
        let mut table = Table { columns: comparison.columns.clone(), rows: vec![] };
        let mut differing = Vec::new();
        for pair in &comparison.pairs {
            let Some(row) = (if is_left { &pair.left } else { &pair.right }) else { continue };
            differing.extend(
                (0..row.len()).filter(|&at| pair.differs_at(at)).map(|at| (table.rows.len(), at)),
            );
            table.rows.push(row.clone());
        }
        Self { differing, ..Self::new(&comparison.titles[usize::from(!is_left)], &table) }
    }

    /// The rows as they are shown.
    pub fn cells(&self) -> Vec<Vec<Cell>> {
        let cell = |row: usize, column: usize| {
            let value = self.rows[row].get(column).unwrap_or_default();
            let text = match value {
                serde_json::Value::String(text) => cell_text(&Value::text(text)),
                serde_json::Value::Null => "NULL".to_owned(),
                _ if let Some((number, scale @ 1..)) =
                    value.as_f64().zip(self.scales.get(column).copied()) =>
                {
                    format!("{number:.*}", scale.into())
                }
                other => cell_text(&Value::Other(other.to_string().into())),
            };
            Cell {
                text,
                is_number: value.is_number(),
                is_null: value.is_null(),
                differs: self.differing.contains(&(row, column)),
            }
        };
        (0..self.rows.len())
            .map(|row| (0..self.columns.len()).map(|column| cell(row, column)).collect())
            .collect()
    }
}

#[derive(Serialize)]
pub struct Cell {
    pub text: String,
    pub is_number: bool,
    pub is_null: bool,
    pub differs: bool,
}
