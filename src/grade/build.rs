//! Builds a lab's suite, and finds out on the way what is wrong with the lab.

use serde::{Deserialize, Serialize};

use super::columns::{match_columns, unnamed};
use super::explain::Failure;
use super::judge::{Breach, Judge, Retry, SMALL_ROWS, Unfit};
use super::names::{checked_targets, unknown_columns};
use super::select::{Strength, select};
use super::suite::{Expected, KnownMistake, Origin, Spec, Suite, Trial};
use super::{Finding, Grade, Grader};
use crate::dataset::LoadedDataset;
use crate::engine::Scan;
use crate::generate::{Doubt, Forge, is_legal, probes, smallest};
use crate::lesson::{ColumnMatch, Fault, Lab, LabKind, RowSource, Snippet, Spot, sheet};
use crate::value::{Database, Table};

/// How many written trials, and how many generated ones, behaviour is compared on.
const TELLING_OF_EACH: usize = 3;

/// What a lab's author should know.
#[derive(Default, Serialize, Deserialize)]
pub struct Audit {
    /// Faults that make grades untrustworthy.
    pub fatal: Vec<Fault>,
    pub faults: Vec<Fault>,
    pub warnings: Vec<Fault>,
    pub strength: Strength,
    /// The solution's output on the visible rows.
    pub pins: Vec<Pin>,
    /// The solution misses its pinned output.
    pub stale_pin: Option<Fault>,
    pub mistakes: Vec<Grade>,
}

impl Audit {
    /// The faults that stop the lab being graded.
    pub fn blockers(&self) -> Vec<Fault> {
        self.fatal.iter().chain(&self.stale_pin).cloned().collect()
    }
}

#[derive(Serialize, Deserialize)]
pub struct Pin {
    /// Empty for a query.
    pub table: String,
    pub rows: Table,
}

/// A grader, unless the lab is too broken to have one. Building goes on past any fault that allows it.
pub fn build(lab: &Lab, seed: u64) -> (Option<Grader>, Audit) {
    let mut audit = Audit::default();
    let grader = try_build(lab, seed, &mut audit).map_err(|fault| audit.fatal.push(fault)).ok();
    (grader, audit)
}

fn try_build(lab: &Lab, seed: u64, audit: &mut Audit) -> Result<Grader, Fault> {
    let usable =
        lab.dataset.cases.iter().filter(|case| lab.solution.is_some() || !case.expected.is_empty());
    let (whole, cases) =
        LoadedDataset::read(&lab.dataset, &lab.tables, usable.chain(&lab.cases), &mut audit.fatal)?;
    audit.warnings.extend(whole.fallback.clone());
    let has_all_rows = audit.fatal.is_empty();
    let loaded = whole.cut_down(&lab.tables, &lab.at.child("tables"))?;
    let rules = checked_targets(lab, &loaded.schema, &mut audit.fatal)?;
    let solution = lab.solution.as_ref();
    let spec = Spec {
        schema: loaded.schema.clone(),
        rules,
        assume: vec![],
        solution: solution.map(|it| it.text.clone()),
        probes: vec![],
        columns: vec![],
        unnamed: vec![],
        has_migrated_pins: lab.dataset.migration.is_some(),
        keys_may_be_null: false,
    };
    let mut judge = Judge::new(spec).map_err(|error| {
        let place = solution.unwrap_or(&lab.dataset.schema);
        place.fault_at(error.offset.unwrap_or(0), format!("The solution cannot be run: {error}"))
    })?;
    let mut builder = Builder { lab, judge: &mut judge, audit, trials: vec![], reported: vec![] };
    builder.prepare(&loaded.visible)?;
    builder.add_written(Origin::Visible, loaded.visible, &lab.expected, &lab.at)?;
    for written in cases {
        let origin = Origin::Case { name: written.case.name.clone(), hidden: written.case.hidden };
        let database = loaded.schema.take_from(&whole.schema, &written.database);
        builder.add_written(origin, database, &written.case.expected, &written.case.at)?;
    }
    let (telling, weakness) = builder.generate(&whole, seed)?;
    let trials = builder.trials;
    audit.stale_pin.take_if(|_| !has_all_rows);
    let suite = Suite {
        spec: judge.spec.clone(),
        trials,
        telling,
        mistakes: vec![],
        starter: lab.starter_text().to_owned(),
        weakness,
    };
    let mut grader = Grader::with_judge(suite, judge);
    audit.mistakes = grader
        .grade(&lab.mistakes.iter().map(|it| it.sql.text.clone()).collect::<Vec<_>>(), &|_| {});
    let known = |(mistake, grade): (&crate::lesson::Mistake, &Grade)| {
        Some(KnownMistake {
            name: mistake.name.clone(),
            message: mistake.message.clone(),
            behaviour: grade.behaviour.clone()?,
        })
    };
    grader.suite.mistakes = lab.mistakes.iter().zip(&audit.mistakes).filter_map(known).collect();
    Ok(grader)
}

struct Builder<'a> {
    lab: &'a Lab,
    judge: &'a mut Judge,
    audit: &'a mut Audit,
    trials: Vec<Trial>,
    /// The kinds of unfitness that the author has been told of.
    reported: Vec<Option<Doubt>>,
}

impl Builder<'_> {
    /// Learns the result's columns, and checks whatever names them.
    fn prepare(&mut self, visible: &Database) -> Result<(), Fault> {
        let lab = self.lab;
        let output = match &lab.solution {
            Some(solution) => {
                let output = self.judge.reference(visible, Scan::Forward, Retry::Always);
                output.map_err(|unfit| {
                    self.describe(solution, "the visible rows", visible, Scan::Forward, &unfit)
                })?
            }
            None => self.written(&lab.expected, &lab.at)?,
        };
        let mut faults = Vec::new();
        if lab.rules.kind == LabKind::Query {
            let spec = &mut self.judge.spec;
            spec.unnamed = unnamed(&output[0].columns, spec.solution.as_deref(), &spec.schema);
            spec.columns = output[0].columns.clone();
            let keys = output[0].select(&output[0].positions(&lab.rules.key));
            self.judge.spec.keys_may_be_null =
                keys.rows.iter().flatten().any(|cell| cell.is_null());
            for (field, names) in [
                ("order_by", &lab.rules.order_by),
                ("key", &lab.rules.key),
                ("version", &lab.rules.version),
            ] {
                faults.extend(unknown_columns(
                    names,
                    &output[0].columns,
                    "The result",
                    &lab.at.child(field),
                ));
            }
        }
        for assertion in &lab.rules.assertions {
            let found = match lab.rules.kind {
                LabKind::Load => self
                    .judge
                    .sandbox
                    .stage(visible, Scan::Forward)
                    .and_then(|()| self.judge.sandbox.ask(&assertion.sql.text))
                    .map(|_| false),
                LabKind::Query if lab.solution.is_none() => continue,
                LabKind::Query => self
                    .judge
                    .assert_on_solution(&assertion.sql.text, &output[0])
                    .map(|found| !found.rows.is_empty()),
            };
            match found {
                Ok(false) => {}
                Ok(true) => faults.push(
                    assertion.sql.at.fault("The solution's own result breaks this assertion."),
                ),
                Err(error) => faults
                    .push(assertion.sql.at.fault(format!("This assertion does not run: {error}"))),
            }
        }
        if let Some(solution) = &lab.solution {
            let judge = &mut *self.judge;
            judge.spec.probes =
                probes(&solution.text, judge.spec.schema.dialect, &Doubt::ALL, |sql| {
                    judge.admit_own(sql).is_ok_and(|script| judge.runs(&script, visible))
                });
            judge.admit_references().map_err(|error| solution.at.fault(error.message))?;
            let names =
                lab.rules.writes.iter().map(|target| target.table.clone()).chain([String::new()]);
            self.audit.pins = names.zip(output).map(|(table, rows)| Pin { table, rows }).collect();
        }
        self.audit.fatal.extend(faults);
        Ok(())
    }

    /// Written outputs as text, in the order of the lab's own.
    fn written(&self, sources: &[RowSource], owner: &Spot) -> Result<Vec<Table>, Fault> {
        let Spec { rules, schema, columns, .. } = &self.judge.spec;
        let read = |table: &str, names: Vec<String>| {
            let is_for = |it: &&RowSource| {
                it.table.eq_ignore_ascii_case(table)
                    || (it.table.is_empty() && rules.writes.len() <= 1)
            };
            let lacking = || {
                owner.child("expected").fault(format!(
                    "An `expected` output is needed here{}.",
                    if table.is_empty() { String::new() } else { format!(", for `{table}`") }
                ))
            };
            let source = sources.iter().find(is_for).ok_or_else(lacking)?;
            let sheet = sheet::read(source, &names.iter().map(String::as_str).collect::<Vec<_>>())?
                .pop()
                .ok_or_else(lacking)?;
            let order = sheet.table.positions(&names);
            let is_result = table.is_empty() && sheet.table.columns.len() == names.len();
            match order.len() == names.len() {
                _ if names.is_empty() || sheet.table.columns == names => Ok(sheet.table),
                true => Ok(sheet.table.select(&order)),
                false if is_result && rules.columns == ColumnMatch::Positional => Ok(sheet.table),
                false
                    if is_result
                        && let (order, true) =
                            match_columns(&self.judge.spec, &sheet.table.columns) =>
                {
                    Ok(sheet.table.select(&order))
                }
                false => Err(source.at.fault(format!(
                    "This output needs the columns {}. `sqldrill check --update` rewrites it.",
                    names.join(", ")
                ))),
            }
        };
        let empty = Database::empty(schema.tables.len());
        match rules.kind {
            LabKind::Query => read("", columns.clone()).map(|table| vec![table]),
            LabKind::Load => rules
                .writes
                .iter()
                .zip(self.judge.output(&empty, &empty))
                .map(|(target, shape)| read(&target.table, shape.columns))
                .collect(),
        }
    }

    fn add_written(
        &mut self,
        origin: Origin,
        database: Database,
        pinned: &[RowSource],
        owner: &Spot,
    ) -> Result<(), Fault> {
        let expected = match &self.lab.solution {
            None => Expected::Written(self.written(pinned, owner)?),
            Some(solution) => {
                let name = match &origin {
                    Origin::Case { name, .. } => format!("the case `{name}`"),
                    _ => "the visible rows".to_owned(),
                };
                if !pinned.is_empty()
                    && let Some(fault) = self.missed_pin(solution, &database, pinned, owner)
                {
                    if origin == Origin::Visible {
                        self.audit.stale_pin = Some(fault)
                    } else {
                        self.audit.fatal.push(fault)
                    }
                }
                match self.judge.sure_reference(&database, Scan::Forward) {
                    Ok(output) => Expected::Rows(output),
                    Err(unfit) => {
                        self.report(solution, &name, &database, Scan::Forward, &unfit, true);
                        if origin != Origin::Visible {
                            return Ok(());
                        }
                        Expected::Anything
                    }
                }
            }
        };
        let trial = Trial { origin, database, scan: Scan::Forward, expected };
        let can_reorder = trial.database.row_count() <= SMALL_ROWS
            && trial.database.0.iter().any(|rows| rows.len() > 1);
        let reversed = can_reorder.then(|| Trial { scan: Scan::Reversed, ..trial.clone() });
        self.trials.extend([trial].into_iter().chain(reversed));
        Ok(())
    }

    fn missed_pin(
        &mut self,
        solution: &Snippet,
        database: &Database,
        pinned: &[RowSource],
        owner: &Spot,
    ) -> Option<Fault> {
        let expected = match self.written(pinned, owner) {
            Ok(tables) => Expected::Written(tables),
            Err(fault) => return Some(fault),
        };
        let finding = self.first_finding(solution, database, Scan::Forward, &expected)?;
        Some(owner.child("expected").fault(format!(
            "The solution misses its pinned output. {}\nIf the solution is right, run `sqldrill check --update`.",
            finding.message.replace("your result", "the solution's result")
        )))
    }

    fn first_finding(
        &mut self,
        solution: &Snippet,
        database: &Database,
        scan: Scan,
        expected: &Expected,
    ) -> Option<Finding> {
        let script = self.judge.admit_own(&solution.text).ok()?;
        let conduct = self.judge.observe_impatiently(&script, database, scan, Retry::Always);
        let failure = Failure { script: &script, database, scan, expected, conduct: &conduct };
        let findings = self.judge.explain(&failure).findings.into_iter();
        findings
            .filter(|it| it.code != super::Code::DuplicateKey || conduct.error.is_none())
            .min_by_key(|it| it.code)
    }

    fn describe(
        &mut self,
        solution: &Snippet,
        data: &str,
        database: &Database,
        scan: Scan,
        unfit: &Unfit,
    ) -> Fault {
        let cause = match unfit.doubt() {
            Some(Doubt::RowOrder) => {
                "depends on row order: add a tie-breaker, or rule the tie out with a key or `assume`"
            }
            Some(Doubt::Rounding) => "rounds an exact half, so that data is not graded on",
            Some(Doubt::Clock) => "depends on the clock: read the time from a table",
            Some(Doubt::Chance) => "depends on chance",
            None => {
                let finding = self.first_finding(solution, database, scan, &Expected::Anything);
                let (line, _) = finding.as_ref().and_then(|it| it.place).unwrap_or((1, 1));
                return solution.at.on_line(line - 1).fault(format!(
                    "The solution fails on {data}: {}",
                    finding.map(|it| it.message).unwrap_or_default()
                ));
            }
        };
        solution.at.fault(format!("On {data}, the solution {cause}."))
    }

    /// Records that the solution is unfit on a database, with the fewest rows that show it.
    fn report(
        &mut self,
        solution: &Snippet,
        data: &str,
        database: &Database,
        scan: Scan,
        unfit: &Unfit,
        is_written: bool,
    ) {
        if self.reported.contains(&unfit.doubt())
            || (unfit.doubt() == Some(Doubt::Rounding) && !is_written)
        {
            return;
        }
        self.reported.push(unfit.doubt());
        let judge = &mut *self.judge;
        let fewest = smallest(&judge.spec.schema.clone(), database, |rows| {
            judge.sure_reference(rows, scan).is_err_and(|other| other.doubt() == unfit.doubt())
                && is_legal(&mut judge.sandbox, &judge.spec.assume, rows)
        });
        let mut fault = self.describe(solution, data, &fewest, scan, unfit);
        fault.message += &format!("\n{}", self.judge.spec.schema.inserts(&fewest).trim_end());
        let only_errs = matches!(unfit, Unfit::SolutionFails(conduct) if conduct.error.is_some() || matches!(conduct.breaches[..], [Breach::AssertionFails(..), ..]))
            && !is_written;
        let list = if only_errs || unfit.doubt() == Some(Doubt::Rounding) {
            &mut self.audit.warnings
        } else {
            &mut self.audit.faults
        };
        list.push(fault);
    }

    /// Adds the generated trials. Gives the telling trials, and the suite's weakness if it has one.
    fn generate(
        &mut self,
        whole: &LoadedDataset,
        seed: u64,
    ) -> Result<(Vec<usize>, Option<String>), Fault> {
        let lab = self.lab;
        let forge = lab
            .solution
            .as_ref()
            .map(|it| Forge::new(whole, &lab.dataset, &it.text, &mut self.judge.sandbox, seed))
            .transpose()?;
        self.judge.spec.assume = forge.as_ref().map(Forge::lab_rules).unwrap_or_default();
        let selection =
            select(self.judge, &mut self.trials, forge.filter(|_| lab.generate), &lab.mistakes);
        for ((database, scan, unfit), solution) in
            selection.unfit.iter().zip(lab.solution.iter().cycle())
        {
            self.report(solution, "a legal database", database, *scan, unfit, false);
        }
        self.audit.strength = selection.strength;
        self.audit.faults.extend(
            selection
                .weakness
                .iter()
                .map(|reason| lab.at.child("id").fault(format!("This lab is weak: {reason}"))),
        );

        let size = |at: &usize| self.trials[*at].database.row_count();
        let mut telling: Vec<_> = (0..self.trials.len())
            .filter(|at| size(at) <= SMALL_ROWS && self.trials[*at].scan == Scan::Forward)
            .collect();
        telling.sort_by_key(|at| std::cmp::Reverse(size(at)));
        let (generated, written): (Vec<_>, Vec<_>) =
            telling.into_iter().partition(|at| self.trials[*at].origin == Origin::Generated);
        let largest = [generated, written].map(|trials| trials.into_iter().take(TELLING_OF_EACH));
        let mut telling: Vec<_> =
            largest.into_iter().flatten().chain(selection.witnesses).collect();
        telling.sort_unstable();
        telling.dedup();
        Ok((telling, selection.weakness))
    }
}
