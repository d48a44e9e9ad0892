//! Says, in the lab's own terms, what an answer did wrong on one database.

use super::diff::{Diagnosis, abbreviate, align, name_cells};
use super::help::error_findings;
use super::judge::{Breach, Conduct, Judge, Retry, other_orders, same_tables};
use super::suite::Expected;
use super::{Code, Comparison, Counterexample, Finding, NamedTable, RowPair};
use crate::engine::{Scan, Script};
use crate::generate::{Doubt, probes};
use crate::sql::line_and_column;
use crate::value::text::count;
use crate::value::{Database, Row, Table};

const SHOWN_INPUT_ROWS: usize = 50;
/// A lab without a solution cannot shrink its cases, and one may be far too large to hand back.
const MOST_COUNTEREXAMPLE_ROWS: usize = 1_000;

#[derive(Default)]
pub struct Explanation {
    pub findings: Vec<Finding>,
    pub comparisons: Vec<Comparison>,
}

/// An answer's failure on one database.
pub struct Failure<'a> {
    pub script: &'a Script,
    pub database: &'a Database,
    pub scan: Scan,
    pub expected: &'a Expected,
    pub conduct: &'a Conduct,
}

impl Judge {
    pub fn explain(&mut self, failure: &Failure) -> Explanation {
        let mut explanation = Explanation::default();
        for breach in &failure.conduct.breaches {
            self.explain_breach(breach, failure, &mut explanation);
        }
        if let Some(error) = &failure.conduct.error {
            explanation.findings.extend(error_findings(
                error,
                &failure.script.text,
                &self.spec.schema,
            ));
        } else if let Some(expected) =
            self.expected(failure.expected, failure.conduct, failure.database)
        {
            self.explain_rows(&expected, failure, &mut explanation);
        }
        explanation
    }

    fn inputs(&self, database: &Database) -> Vec<NamedTable> {
        let tables = self.spec.schema.tables.iter().zip(&database.0);
        tables
            .map(|(table, rows)| NamedTable {
                name: table.name.clone(),
                table: table.with_rows(rows),
            })
            .collect()
    }

    /// An output's table name if it has one, its key and its version columns.
    fn about_output(&self, index: usize) -> (Option<&str>, &[String], &[String]) {
        match self.spec.rules.writes.get(index) {
            Some(target) => (Some(&target.table), &target.key, &target.version),
            None => (None, &self.spec.rules.key, &self.spec.rules.version),
        }
    }

    /// A comparison for each output on which the two sides differ.
    fn compare(&self, titles: [&str; 2], left: &[Table], right: &[Table]) -> Vec<Comparison> {
        let compare = |(index, (left, right)): (usize, (&Table, &Table))| {
            let (table, key, _) = self.about_output(index);
            let pairs = align(&left.rows, &right.rows, &left.positions(key));
            let titles = titles
                .map(|title| table.map_or(title.to_owned(), |table| format!("{table}: {title}")));
            (!pairs.iter().all(RowPair::is_equal))
                .then(|| Comparison::new(titles, &left.columns, pairs))
        };
        left.iter().zip(right).enumerate().filter_map(compare).collect()
    }

    fn explain_rows(
        &mut self,
        expected: &[Table],
        failure: &Failure,
        explanation: &mut Explanation,
    ) {
        let actual = &failure.conduct.output;
        if expected.len() != actual.len()
            || expected.iter().zip(actual).any(|(a, b)| a.columns.len() != b.columns.len())
        {
            return;
        }
        if same_tables(expected, actual) {
            if let Some(at) = self.first_out_of_order(expected, actual) {
                let columns = &self.spec.columns;
                let keys = self.order_columns();
                explanation.findings.push(Finding::new(Code::Order, format!(
                    "The rows are right but their order is not: row {} should have {}, and has {}. Order by {}.",
                    at + 1, name_cells(columns, &expected[0].rows[at], &keys), name_cells(columns, &actual[0].rows[at], &keys), self.spec.rules.order_by.join(", ")
                )));
                let pair = |(left, right): (&Row, &Row)| RowPair {
                    left: Some(left.clone()),
                    right: Some(right.clone()),
                };
                let pairs = expected[0].rows.iter().zip(&actual[0].rows).map(pair).collect();
                explanation.comparisons.push(Comparison::new(
                    ["expected".into(), "yours".into()],
                    columns,
                    pairs,
                ));
            }
            return;
        }
        let inputs = self.inputs(failure.database);
        for (index, (expected, actual)) in expected.iter().zip(actual).enumerate() {
            let (table, key, version) = self.about_output(index);
            let diagnosis = Diagnosis {
                table,
                expected,
                actual,
                key: expected.positions(key),
                version: expected.positions(version),
                inputs: &inputs,
                keys_may_be_null: self.spec.keys_may_be_null,
            };
            explanation.findings.extend(diagnosis.findings(&align(
                &expected.rows,
                &actual.rows,
                &diagnosis.key,
            )));
        }
        explanation.comparisons.splice(0..0, self.compare(["expected", "yours"], expected, actual));
        // A load's assertions run with it. A query's hold whenever its rows are right.
        for assertion in if self.is_load() { vec![] } else { self.spec.rules.assertions.clone() } {
            if self
                .assert_on_result(&assertion.sql.text, &actual[0])
                .is_ok_and(|found| !found.rows.is_empty())
            {
                explanation.findings.push(Finding::new(Code::Assertion, assertion.message));
            }
        }
    }

    fn explain_breach(&self, breach: &Breach, failure: &Failure, explanation: &mut Explanation) {
        let schema = &self.spec.schema;
        let rules = &self.spec.rules;
        let script = failure.script;
        let name = |table: &usize| &schema.tables[*table].name;
        let mut place = None;
        let (code, message) = match breach {
            Breach::Damage(what) => (
                Code::SideEffect,
                format!("{what} A load changes rows, not the lab's tables themselves."),
            ),
            Breach::Changed { table, after } => {
                let pairs = align(
                    &failure.database.0[*table],
                    &after.rows,
                    &schema.tables[*table].primary_key,
                );
                let titles =
                    ["before", "after your load"].map(|title| format!("{}: {title}", name(table)));
                explanation.comparisons.push(Comparison::new(titles, &after.columns, pairs));
                (
                    Code::SideEffect,
                    format!("The load changed `{}`, which it must leave alone.", name(table)),
                )
            }
            Breach::Orphan { table, parent } => (
                Code::SideEffect,
                format!(
                    "After the load, a row of `{}` refers to a row that `{}` does not have.",
                    name(table),
                    name(parent)
                ),
            ),
            Breach::BadSurrogate { target, value } => {
                let target = &rules.writes[*target];
                let fault = if value.is_null() {
                    "is NULL in a row".into()
                } else {
                    format!("{value} is used twice")
                };
                (
                    Code::SurrogateChanged,
                    format!(
                        "In `{}`, {} {fault}. Every row needs one of its own.",
                        target.table,
                        target.surrogate.as_deref().unwrap_or_default()
                    ),
                )
            }
            Breach::Assertion(index) => (Code::Assertion, rules.assertions[*index].message.clone()),
            Breach::AssertionFails(index, error) => {
                let rule = &rules.assertions[*index].message;
                (
                    Code::Assertion,
                    format!(
                        "The check for this rule fails on what the load left ({error}): {rule}"
                    ),
                )
            }
            Breach::NotAtomic { statement, partway } => {
                place = Some(line_and_column(&script.text, script.statements[*statement].offset));
                let partway = partway.as_deref().unwrap_or_default();
                explanation.comparisons.extend(self.compare(
                    ["finished", "stopped partway"],
                    &failure.conduct.output,
                    partway,
                ));
                (
                    Code::NotAtomic,
                    format!(
                        "If the load stops after statement {}, it is left half done: neither as before nor as after. Put BEGIN before the statements and COMMIT after them.",
                        statement + 1
                    ),
                )
            }
            Breach::RetryFails(error) => {
                let cause = error_findings(error, &script.text, schema).pop();
                place = cause.as_ref().and_then(|it| it.place);
                (
                    Code::NotIdempotent,
                    format!(
                        "The load works once, but a retry fails: {}",
                        cause.map(|it| it.message).unwrap_or_default()
                    ),
                )
            }
            Breach::RetryChanges { first, second } => {
                let comparisons = self.compare(["after one run", "after a retry"], first, second);
                let pairs =
                    || comparisons.iter().flat_map(|it| &it.pairs).filter(|pair| !pair.is_equal());
                let added = pairs().filter(|it| it.left.is_none()).count();
                let removed = pairs().filter(|it| it.right.is_none()).count();
                let effects = [
                    ("adds", added),
                    ("removes", removed),
                    ("changes", pairs().count() - added - removed),
                ];
                let effects: Vec<_> = effects
                    .iter()
                    .filter(|it| it.1 > 0)
                    .map(|(verb, rows)| format!("{verb} {}", count(*rows, "row")))
                    .collect();
                explanation.comparisons.extend(comparisons);
                (
                    Code::NotIdempotent,
                    format!(
                        "Running the load a second time {}. A retry must change nothing.",
                        effects.join(" and ")
                    ),
                )
            }
        };
        explanation.findings.push(Finding { code, message, place });
    }

    /// Whether the same rows in another order, or a tie broken another way, change the answer's rows.
    pub fn order_dependence(&mut self, failure: &Failure) -> Option<Finding> {
        let Failure { script, database, scan, conduct, .. } = *failure;
        let differs =
            |other: Conduct| other.error.is_none() && !same_tables(&other.output, &conduct.output);
        let dialect = self.spec.schema.dialect;
        let mut try_sql = |sql: &str, rows: &Database, scan| {
            self.admit(sql)
                .ok()
                .map(|it| self.observe(&it.beside(script), rows, scan, Retry::Never))
        };
        let depends = conduct.error.is_none()
            && database.0.iter().any(|rows| rows.len() > 1)
            && (other_orders(database, scan)
                .iter()
                .filter_map(|(rows, scan)| try_sql(&script.text, rows, *scan))
                .any(differs)
                || {
                    let variants = probes(&script.text, dialect, &[Doubt::RowOrder], |sql| {
                        try_sql(sql, database, scan).is_some_and(|it| it.error.is_none())
                    });
                    variants
                        .iter()
                        .filter_map(|probe| try_sql(&probe.sql, database, scan))
                        .any(differs)
                });
        let message = "The outcome depends on the order in which the rows happen to be read: the same rows in another order give something else. It needs a tie-breaker, or one row picked for each key, so that the data alone decides.";
        depends.then(|| Finding::new(Code::OrderDependent, message))
    }

    pub fn counterexample(
        &mut self,
        failure: &Failure,
        comparisons: Vec<Comparison>,
    ) -> Option<Counterexample> {
        let rows = failure.database.row_count();
        if rows > MOST_COUNTEREXAMPLE_ROWS {
            return None;
        }
        let mut database = failure.database.clone();
        let mut scan = failure.scan;
        let reversal = self.spec.schema.dialect.traits().reversal;
        if scan == Scan::Reversed {
            // Rows that show the fault when read in the usual way are easier to take elsewhere.
            let backwards = database.reversed();
            let again = self.observe(failure.script, &backwards, Scan::Forward, Retry::Always);
            if reversal.is_none()
                || (self.is_wrong(&again, &backwards, failure.expected)
                    && again.output == failure.conduct.output)
            {
                database = backwards;
                scan = Scan::Forward;
            }
        }
        let mut sql = self.spec.schema.refill_script(&database);
        if self.is_load() {
            sql += &self.spec.schema.sequence_moves(&database);
        }
        sql.extend(reversal.filter(|_| scan == Scan::Reversed).map(|it| format!("{it};\n")));
        let mut tables = self.inputs(&database);
        for NamedTable { table, .. } in &mut tables {
            table.rows.truncate(SHOWN_INPUT_ROWS);
            table.rows.iter_mut().flatten().for_each(abbreviate);
        }
        Some(Counterexample { rows, sql, database: (database, scan), tables, comparisons })
    }
}
