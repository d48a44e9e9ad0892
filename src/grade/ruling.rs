//! From what was seen of an answer to its verdict, score and checklist.

use super::judge::Conduct;
use super::suite::{Expected, Origin, Suite};
use super::{Check, CheckState, Code, Counterexample, Finding, Grade, Verdict};
use crate::engine::{Scan, Script, TableDef};
use crate::lesson::LabKind;
use crate::sql::{Tokens, Verb, created, technique};
use crate::value::text::{ENCODING_ADVICE, count};

/// How the note on a weak lab's results begins.
pub const WEAK_NOTE: &str = "This lab's grading is weak:";

/// What the first trial that an answer failed has shown.
pub struct Evidence {
    pub trial: usize,
    pub findings: Vec<Finding>,
    pub counterexample: Option<Counterexample>,
    pub does_not_run: bool,
}

pub struct Ruling<'a> {
    suite: &'a Suite,
    script: &'a Script,
    /// The statements that count: of several queries, only the last.
    statements: Vec<Tokens<'a>>,
    left_open: bool,
    /// The faults that need no data to show.
    pub findings: Vec<Finding>,
}

impl<'a> Ruling<'a> {
    /// `first` is the answer's conduct on the visible rows.
    pub fn new(suite: &'a Suite, script: &'a Script, first: &Conduct) -> Self {
        let (spec, rules) = (&suite.spec, &suite.spec.rules);
        let graded: Vec<_> = match rules.kind {
            LabKind::Query => script.query_steps().collect(),
            LabKind::Load => script.statements.iter().collect(),
        };
        let texts = graded.into_iter().flat_map(|it| it.texts(spec.schema.dialect));
        let statements: Vec<_> = texts.map(|sql| Tokens::new(sql, spec.schema.dialect)).collect();
        let uses =
            |construct: &str| statements.iter().any(|tokens| technique::uses(tokens, construct));
        let mut findings = Vec::from_iter(
            first.wrong_columns.as_ref().map(|given| columns_finding(&spec.columns, given)),
        );
        for (constructs, wanted) in [(&rules.requires, true), (&rules.forbids, false)] {
            for construct in constructs.iter().filter(|it| uses(it) != wanted) {
                let name = technique::describe(construct);
                let how = if wanted { "with" } else { "without" };
                findings.push(Finding::new(
                    Code::Technique,
                    format!("This lab is about doing it {how} {name}."),
                ));
            }
        }
        let solution_sorts = || {
            spec.solution.as_ref().is_none_or(|sql| sorts(&Tokens::new(sql, spec.schema.dialect)))
        };
        if !rules.order_by.is_empty() && !statements.iter().any(sorts) && solution_sorts() {
            let message = format!(
                "There is no ORDER BY, so the rows may come in any order. Order by {}.",
                rules.order_by.join(", ")
            );
            findings.push(Finding::new(Code::Order, message));
        }
        Self { suite, script, statements, left_open: first.left_open, findings }
    }

    /// `outputs` are digests of how a wrong answer behaves on the suite's telling trials.
    pub fn conclude(self, evidence: Option<Evidence>, outputs: &[blake3::Hash]) -> Grade {
        let mut grade = Grade::new(Verdict::Pass, self.findings.clone());
        grade.notes = self.notes();
        let failed = evidence.as_ref().map(|evidence| evidence.trial);
        if evidence.is_some() || !grade.findings.is_empty() {
            let does_not_run = evidence.as_ref().is_some_and(|it| it.does_not_run);
            grade.verdict = if does_not_run { Verdict::Error } else { Verdict::Fail };
            if let Some(evidence) = evidence {
                grade.findings.extend(evidence.findings);
                grade.counterexample = evidence.counterexample;
            }
            self.recognise(&mut grade, outputs);
            grade.findings.sort_by_key(|finding| finding.code);
            grade.findings.dedup_by(|a, b| a.code == b.code && a.code == Code::Order || a == b);
            grade.score = if self.earns_share(&grade, failed, outputs) {
                self.suite.spec.rules.partial_credit
            } else {
                0.0
            };
        }
        if self.left_open && grade.verdict != Verdict::Pass {
            let message = "The load left its transaction open, so all of it was rolled back. End it with COMMIT.";
            grade.findings.insert(0, Finding::new(Code::NotAtomic, message));
        }
        grade.checks = self.checklist(&grade, failed);
        grade.quotes_hidden_rows = failed.is_some_and(|at| self.suite.trials[at].is_hidden());
        grade
    }

    fn recognise(&self, grade: &mut Grade, outputs: &[blake3::Hash]) {
        let mut hasher = blake3::Hasher::new();
        for digest in outputs {
            hasher.update(digest.as_bytes());
        }
        hasher.update(
            format!("{:?}", self.findings.iter().map(|it| it.code).collect::<Vec<_>>()).as_bytes(),
        );
        let behaviour = hasher.finalize().to_hex()[..12].to_owned();
        if let Some(mistake) =
            self.suite.mistakes.iter().find(|mistake| mistake.behaviour == behaviour)
        {
            grade.findings.push(Finding::new(Code::KnownMistake, &mistake.message));
            grade.mistake = Some(mistake.name.clone());
        }
        grade.behaviour = Some(behaviour);
    }

    /// Whether only hidden data, column names or order fail an honest attempt.
    fn earns_share(&self, grade: &Grade, failed: Option<usize>, outputs: &[blake3::Hash]) -> bool {
        let spec = &self.suite.spec;
        let dialect = self.suite.spec.schema.dialect;
        let has = |code| grade.findings.iter().any(|finding| finding.code == code);
        let is_cosmetic = grade.counterexample.is_some()
            && has(Code::Order)
            && grade
                .findings
                .iter()
                .all(|it| matches!(it.code, Code::Columns | Code::Order | Code::KnownMistake));
        let is_starter = Tokens::new(&self.script.text, dialect)
            .reads_like(&Tokens::new(&self.suite.starter, dialect));

        let is_source =
            |table: &&TableDef| !spec.rules.writes.iter().any(|it| it.table == table.name);
        let sources: Vec<_> = spec.schema.tables.iter().filter(is_source).collect();
        let has_other_ways = spec.schema.has_code
            || spec.schema.extras.iter().any(|sql| created(sql, dialect, "VIEW TRIGGER").is_some());
        let reads_nothing = !sources.is_empty()
            && !has_other_ways
            && !sources.iter().any(|table| self.statements.iter().any(|it| table.is_named_in(it)));
        let expected =
            self.suite.telling.iter().filter_map(|&at| match &self.suite.trials[at].expected {
                Expected::Rows(tables) | Expected::Written(tables) => Some(tables),
                Expected::Anything => None,
            });
        let should_vary = expected.collect::<Vec<_>>().windows(2).any(|pair| pair[0] != pair[1]);
        let is_constant = should_vary && outputs.windows(2).all(|pair| pair[0] == pair[1]);
        (failed != Some(0) || is_cosmetic)
            && !has(Code::Technique)
            && !is_starter
            && !reads_nothing
            && !is_constant
    }

    fn notes(&self) -> Vec<String> {
        let rules = &self.suite.spec.rules;
        let statements = self.script.statements.iter().filter(|it| it.verb == Verb::Read).count();
        let mut notes = Vec::new();
        if rules.kind == LabKind::Query && statements > 1 {
            notes.push(format!("There are {statements} queries here. The last one was graded."));
        }
        if self.left_open {
            notes.push("A transaction was left open, and was rolled back.".into());
        }

        if self.script.text.contains('\u{fffd}') {
            notes.push(format!("Some bytes of the file are not text: {ENCODING_ADVICE}."));
        }
        if rules.practice {
            notes.push("This is a practice copy: final grading uses more data.".into());
        }
        notes.extend(self.suite.weakness.iter().map(|reason| format!("{WEAK_NOTE} {reason}")));
        notes
    }

    fn checklist(&self, grade: &Grade, failed: Option<usize>) -> Vec<Check> {
        let rules = &self.suite.spec.rules;
        let trials = &self.suite.trials;
        let has =
            |codes: &[Code]| grade.findings.iter().any(|finding| codes.contains(&finding.code));
        let mut checks = Vec::new();
        let mut add = |name: &str, is_failed: bool, is_proven: bool| {
            let state = if is_failed {
                CheckState::Failed
            } else if is_proven {
                CheckState::Held
            } else {
                CheckState::NotReached
            };
            checks.push(Check { name: name.to_owned(), state });
        };
        add("runs", grade.verdict == Verdict::Error, true);
        if rules.kind == LabKind::Query {
            add("columns", has(&[Code::Columns]), true);
        }
        if !rules.requires.is_empty() || !rules.forbids.is_empty() {
            add("technique", has(&[Code::Technique]), true);
        }
        let rule_codes = [
            Code::Order,
            Code::NotIdempotent,
            Code::NotAtomic,
            Code::SideEffect,
            Code::Technique,
            Code::KnownMistake,
            Code::Columns,
        ];
        let rows_wrong = grade.findings.iter().any(|finding| !rule_codes.contains(&finding.code));
        let stage_of = |at: usize| match (&trials[at].origin, trials[at].scan) {
            (Origin::Visible, Scan::Forward) => 0,
            (Origin::Visible, Scan::Reversed) => 1,
            (Origin::Case { .. }, _) => 2,
            (Origin::Generated, _) => 3,
        };
        for stage in 0..4 {
            let members: Vec<_> = (0..trials.len()).filter(|&at| stage_of(at) == stage).collect();
            let name = match stage {
                0 => "visible rows".to_owned(),
                1 => "visible rows, reordered".to_owned(),
                2 => "written cases".to_owned(),
                _ => count(members.len(), "generated database"),
            };
            if let Some(&last) = members.last() {
                let is_here = failed.is_some_and(|at| members.contains(&at));
                add(
                    &name,
                    is_here && rows_wrong,
                    failed.is_none_or(|at| at > last || (at == last && !has(&[Code::Columns]))),
                );
            }
        }
        let is_load = rules.kind == LabKind::Load;
        let promises = [
            (!rules.order_by.is_empty(), "order", Code::Order),
            (is_load && rules.replay, "safe to run twice", Code::NotIdempotent),
            (is_load && rules.atomic, "all or nothing", Code::NotAtomic),
            (is_load, "no side effects", Code::SideEffect),
        ];
        for (_, name, code) in promises.into_iter().filter(|(applies, ..)| *applies) {
            add(name, has(&[code]), failed.is_none());
        }
        checks
    }
}

/// Whether there is an ORDER BY that is not just a window's or an aggregate's.
fn sorts(tokens: &Tokens) -> bool {
    let in_query = |at| {
        tokens.parent(at).is_none_or(|open| tokens.is_any(open + 1, "SELECT WITH FROM VALUES ("))
    };
    tokens.all().any(|at| tokens.is_phrase(at, "ORDER BY") && in_query(at))
}

fn columns_finding(wanted: &[String], given: &[String]) -> Finding {
    let absent = |from: &[String], names: &[String]| {
        let names =
            names.iter().filter(|name| !from.iter().any(|it| it.eq_ignore_ascii_case(name)));
        names
            .take(8)
            .map(|name| format!("`{}`", crate::value::text::shorten(name, 40)))
            .collect::<Vec<_>>()
            .join(", ")
    };
    let lacking = absent(given, wanted);
    let surplus = absent(wanted, given);
    let message = if wanted.len() == given.len() {
        format!("The result has {surplus} where {lacking} is expected. Name it with AS.")
    } else {
        let detail = if wanted.len() > given.len() {
            format!("It lacks {lacking}")
        } else {
            format!("It need not have {surplus}")
        };
        let detail = if detail.ends_with(' ') { String::new() } else { format!(" {detail}.") };
        format!(
            "The result has {}, and should have {}: {}.{detail}",
            count(given.len(), "column"),
            wanted.len(),
            wanted.join(", ")
        )
    };
    Finding::new(Code::Columns, message)
}
