//! Proves a course sound, or finds every fault in it.

use std::collections::BTreeSet;
use std::sync::Arc;

use futures_util::future::{join, join_all};
use serde::Serialize;

use super::surprises::surprises;
use crate::engine::Access;
use crate::grade::{Code, Grade, RunRequest, Verdict};
use crate::lesson::{Course, Fault, Lab, Lesson, Snippet};
use crate::worker::Pool;

#[derive(Default)]
pub struct Report {
    pub faults: BTreeSet<Fault>,
    pub warnings: BTreeSet<Fault>,
    pub labs: Vec<LabReport>,
}

#[derive(Default, Serialize)]
pub struct LabReport {
    pub lesson: String,
    pub lab: String,
    pub sound: bool,
    pub databases: usize,
    pub mutants: usize,
    pub caught: usize,
    /// Each as a diff against the solution.
    pub survivors: Vec<String>,
    /// What hidden data holds that the visible rows lack.
    pub hidden_data: Vec<String>,
    #[serde(skip)]
    faults: Vec<Fault>,
    #[serde(skip)]
    warnings: Vec<Fault>,
}

pub async fn check(course: &Course, pool: &Pool) -> Report {
    let labs = in_turn(pool, course.labs().map(|lab| check_lab(lab, pool)));
    let (labs, examples) =
        join(labs, join_all(course.lessons.iter().map(|lesson| check_examples(lesson, pool))))
            .await;
    let faults = labs
        .iter()
        .flat_map(|lab| &lab.faults)
        .chain(examples.iter().flat_map(|(faults, _)| faults))
        .chain(&course.faults);
    Report {
        faults: faults.cloned().collect(),
        warnings: labs
            .iter()
            .flat_map(|lab| lab.warnings.clone())
            .chain(examples.iter().filter_map(|it| it.1.clone()))
            .collect(),
        labs,
    }
}

/// As many labs at a time as there are workers, so that each stays in the worker that built it.
pub(super) async fn in_turn<T>(
    pool: &Pool,
    jobs: impl Iterator<Item = impl Future<Output = T>>,
) -> Vec<T> {
    let turns = tokio::sync::Semaphore::new(pool.settings.workers);
    join_all(jobs.map(async |job| {
        let _turn = turns.acquire().await;
        job.await
    }))
    .await
}

/// Their faults, and a warning if the lesson is not on the engine that it names.
async fn check_examples(lesson: &Lesson, pool: &Pool) -> (Vec<Fault>, Option<Fault>) {
    let Some(dataset) =
        lesson.dataset.as_ref().filter(|_| !lesson.examples.is_empty() || lesson.labs.is_empty())
    else {
        return (vec![], None);
    };
    let (stage, mut faults) = pool.inspect_despite_faults(dataset, &[], &lesson.at).await;
    let Some(stage) = stage else { return (faults, None) };
    for (example, sql) in
        lesson.examples.iter().filter_map(|example| Some((example, example.sql.as_ref()?)))
    {
        let request = RunRequest {
            earlier: example.earlier.clone().unwrap_or_default(),
            ..RunRequest::new(&sql.text, Access::Anything)
        };
        if let Some(error) = pool.run(&stage, request).await.error {
            let line = error.place.map_or(0, |(line, _)| line - 1);
            faults
                .push(sql.at.on_line(line).fault(format!("This example fails: {}", error.message)));
        }
    }
    (faults, stage.loaded.fallback)
}

async fn check_lab(lab: &Arc<Lab>, pool: &Pool) -> LabReport {
    let audited = pool.audit(lab).await;
    let audit = &audited.audit;
    let mut faults = [audit.blockers(), audit.faults.clone()].concat();
    let is_solution_suspect = lab
        .solution
        .as_ref()
        .is_some_and(|it| faults.iter().any(|fault| fault.at.path == it.at.path));

    let right: Vec<_> =
        lab.solution.iter().filter(|_| !is_solution_suspect).chain(&lab.also_right).collect();
    let answers: Vec<_> =
        right.iter().copied().chain(&lab.starter).map(|it| it.text.clone()).collect();
    let grades = pool.grade_audited(&audited, &answers).await;
    for (answer, grade) in
        right.iter().zip(&grades).filter(|(_, grade)| grade.verdict != Verdict::Pass)
    {
        let what = if answer.at.path.last().is_some_and(|it| it == "solution") {
            "The solution"
        } else {
            "This `also_right` answer"
        };
        faults.push(failure(answer, grade, &format!("{what} does not pass")));
    }
    if let Some((starter, _)) = lab
        .starter
        .as_ref()
        .zip(grades.get(right.len()))
        .filter(|(_, grade)| grade.verdict == Verdict::Pass)
    {
        faults.push(starter.at.fault("The starter passes. Leave the learner something to do."));
    }
    let mut warnings = audit.warnings.clone();
    for (index, (mistake, grade)) in lab.mistakes.iter().zip(&audit.mistakes).enumerate() {
        let is_broken =
            grade.behaviour.is_none() && grade.findings.iter().any(|it| it.code == Code::SqlError);
        if grade.verdict == Verdict::Pass {
            faults.push(mistake.sql.at.fault("This known mistake passes. Either it is right, or it needs a case that shows its fault."));
        } else if is_broken {
            faults.push(failure(&mistake.sql, grade, "This known mistake does not run"));
        } else if grade.behaviour.is_some()
            && audit.mistakes[..index].iter().any(|other| other.behaviour == grade.behaviour)
        {
            warnings.push(
                mistake.sql.at.fault(
                    "This mistake behaves like an earlier one, so its message is never shown.",
                ),
            );
        }
    }
    let solution = lab.solution.as_ref().map_or("", |it| &it.text);
    LabReport {
        lesson: lab.lesson.clone(),
        lab: lab.id.clone(),
        sound: faults.is_empty(),
        databases: audit.strength.databases,
        mutants: audit.strength.mutants,
        caught: audit.strength.mutants - audit.strength.survivors.len(),
        survivors: audit
            .strength
            .survivors
            .iter()
            .map(|mutant| changed_lines(solution, mutant))
            .collect(),
        hidden_data: audited.suite().map(|suite| surprises(&suite)).unwrap_or_default(),
        faults,
        warnings,
    }
}

fn failure(answer: &Snippet, grade: &Grade, lead: &str) -> Fault {
    let finding = grade.findings.first();
    let mut message = format!("{lead}: {}", finding.map_or("", |it| &it.message));
    message.extend(grade.counterexample.iter().map(|it| format!("\n{}", it.sql.trim_end())));
    match finding.and_then(|it| it.place) {
        Some((line, _)) => answer.at.on_line(line - 1).fault(message),
        None => answer.at.fault(message),
    }
}

fn changed_lines(solution: &str, mutant: &str) -> String {
    let diff = similar::TextDiff::from_lines(solution, mutant);
    let changes =
        diff.iter_all_changes().filter(|change| change.tag() != similar::ChangeTag::Equal);
    let mut lines: Vec<_> = changes.map(|it| (it.tag(), it.value().trim().to_owned())).collect();
    if let [(_, old), (_, new)] = &mut lines[..] {
        [*old, *new] = [around_change(old, new), around_change(new, old)];
    }
    lines.iter().map(|(tag, line)| format!("{tag} {line}")).collect::<Vec<_>>().join("\n")
}

/// A line, cut down to where it differs from another.
fn around_change(line: &str, other: &str) -> String {
    const CONTEXT: usize = 40;
    let head = line.bytes().zip(other.bytes()).take_while(|(a, b)| a == b).count();
    let tail = line.bytes().rev().zip(other.bytes().rev()).take_while(|(a, b)| a == b).count();
    let start = line.floor_char_boundary(head.saturating_sub(CONTEXT));
    let end = line.ceil_char_boundary(head.max(line.len() - tail) + CONTEXT);
    let dots = |is_cut| if is_cut { "…" } else { "" };
    format!("{}{}{}", dots(start > 0), &line[start..end], dots(end < line.len()))
}
