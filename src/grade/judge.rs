//! Runs one answer on one database, and sees how it behaves.

use std::borrow::Cow;

use super::columns::match_columns;
use super::suite::{Expected, Spec};
use super::targets::{normalise, retype, written_tables};
use crate::engine::{Access, ErrorKind, Purpose, Sandbox, Scan, Script, SqlError};
use crate::generate::Doubt;
use crate::lesson::{ColumnMatch, LabKind};
use crate::value::{Database, Table, Value, coarsen, same_rows};

/// A written database larger than this is graded on once, and is spared all further use.
pub const SMALL_ROWS: usize = 1_000;

/// A rule that a load breaks, whatever rows it leaves.
#[derive(Clone, Debug)]
pub enum Breach {
    Damage(String),
    Changed {
        table: usize,
        after: Table,
    },
    Orphan {
        table: usize,
        parent: usize,
    },
    BadSurrogate {
        target: usize,
        value: Value,
    },
    Assertion(usize),
    /// Its query raises an error on what the load left.
    AssertionFails(usize, SqlError),
    NotAtomic {
        statement: usize,
        partway: Option<Vec<Table>>,
    },
    RetryFails(SqlError),
    RetryChanges {
        first: Vec<Table>,
        second: Vec<Table>,
    },
}

#[derive(Clone, Debug, Default)]
pub struct Conduct {
    /// A query's result with its columns in the expected order, or each table that a load writes.
    pub output: Vec<Table>,
    pub error: Option<SqlError>,
    pub breaches: Vec<Breach>,
    /// The answer's own column names, if they are not the expected ones.
    pub wrong_columns: Option<Vec<String>>,
    /// It has too many columns or too few, so its rows cannot be compared.
    pub has_wrong_width: bool,
    pub left_open: bool,
}

impl Conduct {
    pub fn is_over_limit(&self) -> bool {
        self.error.as_ref().is_some_and(|error| error.kind == ErrorKind::Limit)
    }
}

/// Why a database cannot be used against an answer.
pub enum Unfit {
    SolutionFails(Box<Conduct>),
    Ambiguous(Doubt),
}

impl Unfit {
    pub fn doubt(&self) -> Option<Doubt> {
        if let Self::Ambiguous(doubt) = self { Some(*doubt) } else { None }
    }
}

/// When a load's retry is worth its cost.
#[derive(Clone, Copy)]
pub enum Retry<'a> {
    Never,
    IfRight(&'a Expected),
    Always,
}

pub struct Judge {
    pub spec: Spec,
    pub sandbox: Sandbox,
    /// What is worked out from 4-byte floats is no more exact than they are, whatever its type.
    is_coarse: bool,
    solution: Option<Script>,
    probes: Vec<(Doubt, Script)>,
}

impl Judge {
    pub fn new(spec: Spec) -> Result<Self, SqlError> {
        let targets = spec.rules.writes.iter().filter_map(|it| spec.schema.position(&it.table));
        let purpose = match spec.rules.kind {
            LabKind::Query => Purpose::Reading,
            LabKind::Load => Purpose::Loading(targets.collect()),
        };
        let sandbox = Sandbox::new(spec.schema.clone(), purpose);
        let is_coarse = spec.schema.has_short_floats(spec.solution.as_deref());
        let mut judge = Self { spec, sandbox, is_coarse, solution: None, probes: vec![] };
        judge.admit_references()?;
        Ok(judge)
    }

    /// Takes up the spec's solution and probes.
    pub fn admit_references(&mut self) -> Result<(), SqlError> {
        self.solution = self.spec.solution.as_ref().map(|sql| self.admit_own(sql)).transpose()?;
        self.probes = self
            .spec
            .probes
            .iter()
            .filter_map(|it| Some((it.doubt, self.admit_own(&it.sql).ok()?)))
            .collect();
        Ok(())
    }

    pub fn is_load(&self) -> bool {
        self.spec.rules.kind == LabKind::Load
    }

    pub fn admit(&self, sql: &str) -> Result<Script, SqlError> {
        Script::admit(
            sql,
            &self.spec.schema,
            if self.is_load() { Access::Write } else { Access::Read },
        )
    }

    /// As [`Self::admit`], for the lesson's own SQL and variants of it.
    pub fn admit_own(&self, sql: &str) -> Result<Script, SqlError> {
        self.admit(sql).map(Script::trusted)
    }

    pub fn observe(
        &mut self,
        script: &Script,
        database: &Database,
        scan: Scan,
        retry: Retry,
    ) -> Conduct {
        let mut conduct = Conduct::default();
        let result = self.sandbox.stage_for(script, database, scan).and_then(|()| {
            match self.spec.rules.kind {
                LabKind::Query => self.query(script, &mut conduct),
                LabKind::Load => self.load(script, database, retry, &mut conduct),
            }
        });
        conduct.error = result.err();
        conduct
    }

    /// As [`Self::observe`], for the lesson's own SQL: one that runs away is given up on early.
    pub fn observe_impatiently(
        &mut self,
        script: &Script,
        database: &Database,
        scan: Scan,
        retry: Retry,
    ) -> Conduct {
        self.sandbox.set_impatient(true);
        let conduct = self.observe(script, database, scan, retry);
        self.sandbox.set_impatient(false);
        conduct
    }

    /// Whether the engine makes sense of some SQL: it runs on no rows, or else on the visible ones.
    pub fn runs(&mut self, script: &Script, visible: &Database) -> bool {
        let empty = Database::empty(visible.0.len());
        [&empty, visible].into_iter().filter(|rows| rows.row_count() <= SMALL_ROWS).any(|rows| {
            let conduct = self.observe_impatiently(script, rows, Scan::Forward, Retry::Never);
            conduct.error.is_none_or(|it| it.kind != ErrorKind::Other)
        })
    }

    fn query(&mut self, script: &Script, conduct: &mut Conduct) -> Result<(), SqlError> {
        let mut table = self.sandbox.query(script)?;
        let wanted = &self.spec.columns;
        let is_named = self.spec.rules.columns == ColumnMatch::Named;
        if wanted.len() != table.columns.len() {
            // While a suite is being built, nothing is wanted yet.
            conduct.has_wrong_width = !wanted.is_empty();
            conduct.wrong_columns = conduct.has_wrong_width.then(|| table.columns.clone());
        } else if is_named
            && wanted.iter().zip(&table.columns).any(|(a, b)| !a.eq_ignore_ascii_case(b))
        {
            let (order, all_named) = match_columns(&self.spec, &table.columns);
            conduct.wrong_columns = (!all_named).then(|| table.columns.clone());
            table = table.select(&order);
        }
        conduct.output = self.as_compared(vec![table]);
        Ok(())
    }

    pub(super) fn as_compared(&self, mut tables: Vec<Table>) -> Vec<Table> {
        if self.is_coarse {
            tables.iter_mut().for_each(coarsen);
        }
        tables
    }

    /// The rows that a query's assertion finds in a result.
    pub fn assert_on_result(&mut self, assertion: &str, result: &Table) -> Result<Table, SqlError> {
        let cell = |value: &Value| match value {
            Value::Date(_) => format!("DATE {}", value.literal()),
            Value::Timestamp(_) => format!("TIMESTAMP {}", value.literal()),
            Value::Interval(_) => format!("INTERVAL {}", value.literal()),
            _ => value.literal(),
        };
        let tuples: Vec<_> = result
            .rows
            .iter()
            .map(|row| format!("({})", row.iter().map(cell).collect::<Vec<_>>().join(", ")))
            .collect();
        let rows = match tuples.is_empty() {
            true => {
                format!("SELECT {} WHERE 1 = 0", vec!["NULL"; self.spec.columns.len()].join(", "))
            }
            false => format!("VALUES {}", tuples.join(", ")),
        };
        self.assert_on_query(assertion, &rows)
    }

    /// The rows that a query's assertion finds in the solution's result.
    pub fn assert_on_solution(
        &mut self,
        assertion: &str,
        result: &Table,
    ) -> Result<Table, SqlError> {
        // Where it can, the query stands for its rows, since a column of NULLs has lost its type.
        match self.solution.as_ref().map(|it| it.statements.clone()).as_deref() {
            Some([only]) => self.assert_on_query(assertion, &only.sql),
            _ => self.assert_on_result(assertion, result),
        }
    }

    fn assert_on_query(&mut self, assertion: &str, rows: &str) -> Result<Table, SqlError> {
        let columns = self.spec.schema.dialect.identifiers(&self.spec.columns);
        let query = assertion.trim_end().trim_end_matches(';');
        self.sandbox
            .ask(&format!("WITH result ({columns}) AS ({rows}) SELECT * FROM ({query}\n) AS found"))
    }

    /// The expected tables in the answer's own types, unless anything will do.
    pub fn expected<'a>(
        &self,
        expected: &'a Expected,
        conduct: &Conduct,
        before: &Database,
    ) -> Option<Cow<'a, [Table]>> {
        let Spec { schema, rules, columns, has_migrated_pins, .. } = &self.spec;
        let retype = |written: &Table, model: &Table| retype(written, model, *has_migrated_pins);
        match expected {
            Expected::Anything => None,
            Expected::Rows(tables) => Some(tables.into()),
            Expected::Written(tables) if self.is_load() => {
                let models =
                    conduct.output.iter().zip(written_tables(schema, &rules.writes, before));
                let typed = tables.iter().zip(models).map(|(table, (model, stored))| {
                    retype(table, if model.rows.is_empty() { &stored } else { model })
                });
                let typed = normalise(schema, &rules.writes, before, typed.collect());
                Some(
                    typed
                        .iter()
                        .zip(&conduct.output)
                        .map(|(table, model)| table.select(&table.positions(&model.columns)))
                        .collect(),
                )
            }
            Expected::Written(tables) => {
                let named =
                    |model: &Table| Table { columns: columns.clone(), rows: model.rows.clone() };
                Some(
                    tables
                        .iter()
                        .zip(&conduct.output)
                        .map(|(table, model)| retype(table, &named(model)))
                        .collect(),
                )
            }
        }
    }

    pub fn is_wrong(&self, conduct: &Conduct, before: &Database, expected: &Expected) -> bool {
        conduct.error.is_some()
            || conduct.has_wrong_width
            || self.expected(expected, conduct, before).is_some_and(|tables| {
                !conduct.breaches.is_empty() || !self.agree(&tables, &conduct.output)
            })
    }

    /// Whether two outputs have the same rows, and the same order where that is checked.
    pub fn agree(&self, one: &[Table], other: &[Table]) -> bool {
        same_tables(one, other) && self.first_out_of_order(one, other).is_none()
    }

    /// Ties may come in any order, so only the `order_by` columns are followed.
    pub fn first_out_of_order(&self, one: &[Table], other: &[Table]) -> Option<usize> {
        let keys = self.order_columns();
        let mut rows =
            one.first().filter(|_| !keys.is_empty())?.rows.iter().zip(&other.first()?.rows);
        rows.position(|(a, b)| {
            keys.iter().any(|&at| a.get(at).zip(b.get(at)).is_some_and(|(a, b)| !a.same(b)))
        })
    }

    pub fn order_columns(&self) -> Vec<usize> {
        let position =
            |name: &String| self.spec.columns.iter().position(|it| it.eq_ignore_ascii_case(name));
        self.spec.rules.order_by.iter().filter_map(position).collect()
    }

    /// What the solution gives, on a database where it keeps the lab's own rules.
    pub fn reference(
        &mut self,
        database: &Database,
        scan: Scan,
        retry: Retry,
    ) -> Result<Vec<Table>, Unfit> {
        let solution = self.solution.take().ok_or_else(|| Unfit::SolutionFails(Box::default()))?;
        let conduct = self.observe_impatiently(&solution, database, scan, retry);
        self.solution = Some(solution);
        if conduct.error.is_some() || !conduct.breaches.is_empty() {
            return Err(Unfit::SolutionFails(Box::new(conduct)));
        }
        Ok(conduct.output)
    }

    /// As [`Self::reference`], having made sure that there is only one right answer.
    pub fn sure_reference(&mut self, database: &Database, scan: Scan) -> Result<Vec<Table>, Unfit> {
        let output = self.reference(database, scan, Retry::Always)?;
        let probes = std::mem::take(&mut self.probes);
        let doubted = probes.iter().filter(|(_, probe)| {
            let conduct = self.observe(probe, database, scan, Retry::Never);
            conduct.error.is_none() && !self.agree(&output, &conduct.output)
        });
        let doubt = doubted.map(|(doubt, _)| *doubt).last();
        self.probes = probes;
        if let Some(doubt) = doubt {
            return Err(Unfit::Ambiguous(doubt));
        }
        for (rows, scan) in other_orders(database, scan) {
            let other = self.reference(&rows, scan, Retry::Never)?;
            if !self.agree(&output, &other) {
                return Err(Unfit::Ambiguous(Doubt::RowOrder));
            }
        }
        Ok(output)
    }
}

/// The same rows backwards, and, where that leaves a row in the middle, interleaved.
pub fn other_orders(database: &Database, scan: Scan) -> Vec<(Cow<'_, Database>, Scan)> {
    let mut orders = vec![(Cow::Borrowed(database), scan.other())];
    if database.0.iter().any(|rows| (3..1_000).contains(&rows.len())) {
        let interleave = |rows: &Vec<_>| {
            rows.iter().skip(1).step_by(2).chain(rows.iter().step_by(2)).cloned().collect()
        };
        orders.push((Cow::Owned(Database(database.0.iter().map(interleave).collect())), scan));
    }
    orders
}

pub fn same_tables(one: &[Table], other: &[Table]) -> bool {
    one.len() == other.len() && one.iter().zip(other).all(|(a, b)| same_rows(&a.rows, &b.rows))
}
