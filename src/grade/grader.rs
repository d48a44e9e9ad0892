//! Grades a chunk of answers to one lab, a database at a time, so that each is loaded once for all.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::explain::Failure;
use super::help::error_findings;
use super::judge::{Conduct, Judge, Retry};
use super::ruling::{Evidence, Ruling};
use super::suite::{Expected, Suite, Trial};
use super::{Code, Finding, Grade, Verdict};
use crate::engine::{ErrorKind, Scan, Script, Series, SqlError, breakdown};
use crate::generate::{is_legal, shrink};
use crate::value::Database;

/// How a finding begins when it is about the visible rows, and not about the counterexample.
pub const ON_VISIBLE_ROWS: &str = "On the visible rows:";

/// A run costs about as much again as this many rows do.
const ROWS_LIKE_A_RUN: usize = 20;

/// Whose time is being spent. An answer goes by its index in the chunk.
#[derive(Clone, Copy)]
pub enum Account {
    Lesson,
    Grading(usize),
    Explaining(usize),
}

/// Told whenever the work moves to another account.
pub type Meter<'a> = &'a dyn Fn(Account);

/// Half of a suite's trials, so that two workers can share one answer. Each has the visible rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Half {
    First,
    Second,
}

pub struct Grader {
    pub suite: Suite,
    judge: Judge,
}

/// An answer on its way through the trials.
struct Candidate {
    index: usize,
    script: Script,
    /// How it behaved on the visible rows, less its output.
    first: Conduct,
    failed: Option<(usize, Conduct)>,
    smallest: Option<(Database, Expected)>,
    outputs: Vec<blake3::Hash>,
}

impl Grader {
    pub fn new(suite: Suite) -> Result<Self, SqlError> {
        let mut judge = Judge::new(suite.spec.clone())?;
        // An engine that cannot start must fail here, and not in some answer's name.
        judge.sandbox.stage(&Database::empty(suite.spec.schema.tables.len()), Scan::Forward)?;
        Ok(Self { judge, suite })
    }

    pub(super) fn with_judge(suite: Suite, judge: Judge) -> Self {
        Self { suite, judge }
    }

    /// An answer's grade does not depend on the others, or on what was graded before.
    pub fn grade(&mut self, answers: &[String], meter: Meter) -> Vec<Grade> {
        self.grade_on(&Vec::from_iter(0..self.suite.trials.len()), answers, meter)
    }

    /// The grade that the answer gets if it fails no trial of the other half.
    pub fn grade_half(&mut self, answer: String, half: Half, meter: Meter) -> Vec<Grade> {
        let trials: Vec<_> = match half {
            Half::First => (0..self.middle()).collect(),
            Half::Second => [0].into_iter().chain(self.middle()..self.suite.trials.len()).collect(),
        };
        self.grade_on(&trials, &[answer], meter)
    }

    /// Where the second half starts, so that both take about as long.
    fn middle(&self) -> usize {
        let costs = || self.suite.trials.iter().map(|it| it.database.row_count() + ROWS_LIKE_A_RUN);
        let half = costs().sum::<usize>() / 2;
        let so_far = costs().scan(0, |sum, cost| {
            *sum += cost;
            Some(*sum)
        });
        1 + so_far.take_while(|sum| *sum < half).count()
    }

    fn grade_on(&mut self, trials: &[usize], answers: &[String], meter: Meter) -> Vec<Grade> {
        let mut grades = BTreeMap::new();
        let mut candidates = Vec::new();
        for (index, sql) in answers.iter().enumerate() {
            meter(Account::Grading(index));
            match self.judge.admit(sql) {
                Ok(script) => candidates.push(Candidate {
                    index,
                    script,
                    first: Conduct::default(),
                    failed: None,
                    smallest: None,
                    outputs: vec![],
                }),
                Err(error) => drop(grades.insert(index, self.refusal(&error, sql))),
            }
        }
        let (alone, together): (Vec<_>, Vec<_>) =
            candidates.into_iter().partition(|it| it.script.needs_own_instance());
        for group in [together].into_iter().chain(alone.into_iter().map(|it| vec![it])) {
            self.grade_together(trials, group, &mut grades, meter);
            meter(Account::Lesson);
            self.judge.sandbox.end_private();
        }
        grades.into_values().collect()
    }

    fn grade_together(
        &mut self,
        trials: &[usize],
        mut candidates: Vec<Candidate>,
        grades: &mut BTreeMap<usize, Grade>,
        meter: Meter,
    ) {
        self.run_trials(trials, &mut candidates, meter);
        candidates.retain(|candidate| {
            let error = candidate
                .failed
                .as_ref()
                .and_then(|(trial, conduct)| Some((*trial, conduct.error.as_ref()?)));
            let is_final = |&(trial, error): &(usize, &SqlError)| {
                matches!(error.kind, ErrorKind::Limit | ErrorKind::NotAllowed)
                    || (trial == 0 && error.kind != ErrorKind::DuplicateKey)
            };
            let refusal = error.filter(is_final).map(|(trial, error)| Grade {
                quotes_hidden_rows: self.suite.trials[trial].is_hidden(),
                ..self.refusal(error, &candidate.script.text)
            });
            refusal.map(|grade| grades.insert(candidate.index, grade)).is_none()
        });
        self.shrink_failures(&mut candidates, meter);
        self.record_behaviour(&mut candidates, meter);
        for candidate in &candidates {
            meter(Account::Explaining(candidate.index));
            grades.insert(candidate.index, self.conclude(candidate));
        }
    }

    fn refusal(&self, error: &SqlError, sql: &str) -> Grade {
        let verdict = if error.kind == ErrorKind::Limit { Verdict::Limit } else { Verdict::Error };
        Grade::new(verdict, error_findings(error, sql, &self.suite.spec.schema))
    }

    fn run_trials(&mut self, trials: &[usize], candidates: &mut [Candidate], meter: Meter) {
        let prefers_series = self.suite.spec.schema.dialect.traits().prefers_series;
        let is_series = prefers_series && self.judge.is_load();
        let middle = self.middle();
        let together = if is_series { 1 } else { candidates.len().max(1) };
        for group in candidates.chunks_mut(together) {
            for &index in trials {
                let series = match index {
                    // Queries gain too, from shedding dead rows before any of them is planned.
                    0 if prefers_series => Series::First,
                    // Each half is a series of its own, whether or not one worker does both.
                    _ if is_series && index == middle => Series::First,
                    _ if is_series => Series::Later,
                    _ => Series::Off,
                };
                for candidate in group.iter_mut().filter(|it| it.failed.is_none()) {
                    self.run_trial(candidate, index, series, meter);
                    // A failure counts only as it can be shown again: on tables with no past.
                    if series == Series::Later
                        && candidate.failed.take_if(|(_, it)| !it.is_over_limit()).is_some()
                    {
                        self.run_trial(candidate, index, Series::Off, meter);
                    }
                }
            }
        }
        self.judge.sandbox.set_series(Series::Off);
    }

    fn run_trial(&mut self, candidate: &mut Candidate, index: usize, series: Series, meter: Meter) {
        let Trial { database, scan, expected, .. } = &self.suite.trials[index];
        self.judge.sandbox.set_series(series);
        self.judge.set_up(&candidate.script, database, *scan, meter);
        meter(Account::Grading(candidate.index));
        let retry = if index == 0 { Retry::Always } else { Retry::IfRight(expected) };
        let mut conduct = self.judge.observe(&candidate.script, database, *scan, retry);
        if index == 0 {
            candidate.first = Conduct {
                wrong_columns: conduct.wrong_columns.clone(),
                has_wrong_width: conduct.has_wrong_width,
                left_open: conduct.left_open,
                ..Conduct::default()
            };
        }
        if self.judge.is_wrong(&conduct, database, expected) {
            // A chunk's enormous results must not add up. One is fetched again when needed.
            conduct.output.clear();
            conduct.breaches.clear();
            candidate.failed = Some((index, conduct));
        }
    }

    fn shrink_failures(&mut self, candidates: &mut [Candidate], meter: Meter) {
        let mut by_trial: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for (at, candidate) in
            candidates.iter().enumerate().filter(|(_, it)| !it.first.has_wrong_width)
        {
            if let Some((trial, _)) =
                candidate.failed.as_ref().filter(|_| self.suite.spec.solution.is_some())
            {
                by_trial.entry(*trial).or_default().push(at);
            }
        }
        for (trial, group) in by_trial {
            let Trial { database, scan, .. } = &self.suite.trials[trial];
            // Ambiguity is rare and costly to rule out, so it is checked at the end, and only if
            // it turns up there is the search repeated with the check at every step.
            let mut searches = vec![(group, false)];
            while let Some((group, careful)) = searches.pop() {
                let answers: Vec<_> = candidates.iter().map(|it| (it.index, &it.script)).collect();
                let ends = self.judge.shrink(database, *scan, &answers, group, careful, meter);
                for (smallest, group) in ends {
                    meter(Account::Lesson);
                    match self.judge.sure_reference(&smallest, *scan) {
                        Ok(output) => group.iter().for_each(|&at| {
                            candidates[at].smallest =
                                Some((smallest.clone(), Expected::Rows(output.clone())))
                        }),
                        Err(_) => searches.extend((!careful).then_some((group, true))),
                    }
                }
            }
        }
    }

    fn ruling<'a>(&'a self, candidate: &'a Candidate) -> Ruling<'a> {
        Ruling::new(&self.suite, &candidate.script, &candidate.first)
    }

    fn record_behaviour(&mut self, candidates: &mut [Candidate], meter: Meter) {
        let mut wrong: Vec<_> = candidates
            .iter_mut()
            .filter(|it| it.failed.is_some() || !self.ruling(it).findings.is_empty())
            .collect();
        for Trial { database, scan, .. } in
            self.suite.telling.iter().map(|&at| &self.suite.trials[at])
        {
            for candidate in &mut wrong {
                self.judge.set_up(&candidate.script, database, *scan, meter);
                meter(Account::Explaining(candidate.index));
                let conduct = self.judge.observe(&candidate.script, database, *scan, Retry::Always);
                candidate.outputs.push(self.judge.digest(&conduct));
            }
        }
    }

    fn conclude(&mut self, candidate: &Candidate) -> Grade {
        let evidence = candidate.failed.as_ref().map(|(trial, _)| self.evidence(candidate, *trial));
        self.ruling(candidate).conclude(evidence, &candidate.outputs)
    }

    fn evidence(&mut self, candidate: &Candidate, index: usize) -> Evidence {
        let judge = &mut self.judge;
        let trial = &self.suite.trials[index];
        let script = &candidate.script;
        let (database, expected) = candidate
            .smallest
            .as_ref()
            .map_or((&trial.database, &trial.expected), |(rows, output)| (rows, output));
        let conduct = judge.observe(script, database, trial.scan, Retry::Always);
        let failure = Failure { script, database, scan: trial.scan, expected, conduct: &conduct };
        let mut explanation = judge.explain(&failure);
        explanation.findings.extend(judge.order_dependence(&failure));
        let has_wrong_width = conduct.has_wrong_width;
        let counterexample =
            judge.counterexample(&failure, explanation.comparisons).filter(|_| !has_wrong_width);
        let mut findings = explanation.findings;
        if findings.is_empty() && !has_wrong_width {
            findings.push(Finding::new(Code::OrderDependent, "The answer was wrong on these rows once and right the next time, so it depends on chance or the clock."));
        }

        // Shrinking isolates one fault, and the visible rows may show others.
        if index == 0 && candidate.smallest.is_some() {
            let conduct = judge.observe(script, &trial.database, trial.scan, Retry::Always);
            let visible = judge.explain(&Failure {
                database: &trial.database,
                expected: &trial.expected,
                conduct: &conduct,
                ..failure
            });
            let is_news = |it: &Finding| {
                it.code < Code::KnownMistake && findings.iter().all(|known| known.code != it.code)
            };
            let mut more: Vec<_> = visible.findings.into_iter().filter(is_news).collect();
            more.dedup_by_key(|it| it.code);
            findings.extend(
                more.into_iter().map(|it| Finding {
                    message: format!("{ON_VISIBLE_ROWS} {}", it.message),
                    ..it
                }),
            );
        }
        let does_not_run = index == 0
            && candidate.failed.as_ref().is_some_and(|(_, conduct)| conduct.error.is_some());
        Evidence { trial: index, findings, counterexample, does_not_run }
    }
}

impl Judge {
    /// Stages rows at the lesson's cost, since that can mean starting an engine.
    fn set_up(&mut self, script: &Script, database: &Database, scan: Scan, meter: Meter) {
        meter(Account::Lesson);
        // A suite's rows have gone in before. Only an answer's own code can have spoiled that.
        if let Err(error) = self.sandbox.stage_for(script, database, scan)
            && !script.needs_own_instance()
        {
            breakdown::note(&error);
        }
    }

    /// Shrinks a database for the `group` of `answers` that fail on it.
    pub(super) fn shrink(
        &mut self,
        database: &Database,
        scan: Scan,
        answers: &[(usize, &Script)],
        group: Vec<usize>,
        careful: bool,
        meter: Meter,
    ) -> Vec<(Database, Vec<usize>)> {
        let schema = self.spec.schema.clone();
        shrink(&schema, database, group, |candidate, group| {
            meter(Account::Lesson);
            let reference = if careful {
                self.sure_reference(candidate, scan)
            } else {
                self.reference(candidate, scan, Retry::Never)
            };
            let Ok(expected) = reference.map(Expected::Rows) else { return vec![] };
            let mut fails = |at: &usize| {
                meter(Account::Explaining(answers[*at].0));
                let conduct =
                    self.observe(answers[*at].1, candidate, scan, Retry::IfRight(&expected));
                self.is_wrong(&conduct, candidate, &expected)
            };
            let failing: Vec<_> = group.iter().copied().filter(|at| fails(at)).collect();
            meter(Account::Lesson);
            if !failing.is_empty() && is_legal(&mut self.sandbox, &self.spec.assume, candidate) {
                failing
            } else {
                vec![]
            }
        })
    }

    /// A hash that two answers share if they behaved alike.
    fn digest(&self, conduct: &Conduct) -> blake3::Hash {
        let mut hasher = blake3::Hasher::new();
        let breaches: Vec<_> = conduct.breaches.iter().map(std::mem::discriminant).collect();
        hasher.update(
            format!("{breaches:?}{:?}", conduct.error.as_ref().map(|error| error.kind)).as_bytes(),
        );
        let keys = self.order_columns();
        for table in &conduct.output {
            let spell = |row: &Vec<crate::value::Value>| {
                row.iter().map(|cell| cell.canonical() + "\0").collect::<String>()
            };
            let mut rows: Vec<_> = table.rows.iter().map(spell).collect();
            rows.sort();
            let order = table
                .rows
                .iter()
                .flat_map(|row| keys.iter().filter_map(|&at| Some(row.get(at)?.canonical())));
            for text in rows.into_iter().chain(order) {
                hasher.update(text.as_bytes()).update(b"\n");
            }
            hasher.update(b"|");
        }
        hasher.finalize()
    }
}
