//! A student copy: no solution, debrief, known mistake or hidden case, but a practice suite.
//!
//! It is an ordinary lesson whose labs have `expected` and written `cases`.

use std::sync::Arc;

use serde_json::{Value as Json, json};

use super::Files;
use super::check::in_turn;
use crate::engine::{Scan, Schema};
use crate::generate::mutants;
use crate::grade::{Expected, Origin, Spec, Suite, Verdict};
use crate::lesson::{
    Case, Course, Dataset, Example, FORMAT, Fault, Lab, Lesson, RowSource, Rows, Snippet, Spot,
};
use crate::sql::{Dialect, is_plain_name};
use crate::value::{Database, Table};
use crate::worker::{Audited, Pool};

/// Added to the seed, so that the copy gives away none of the databases of final grading.
pub const PRACTICE_SEED: u64 = 0x5eed_0000;
/// Whole generated databases, which follow the small ones.
const DENSE_CASES: usize = 8;

/// `pool` must have the practice seed.
pub async fn student_copy(course: &Course, pool: &Pool) -> Result<Files, Vec<Fault>> {
    let mut files = Files::new();
    for lesson in &course.lessons {
        let mut datasets = Datasets { lesson, files: &mut files, written: vec![] };
        let shared = match &lesson.dataset {
            Some(dataset) => Some(datasets.add(dataset, pool).await?),
            None => None,
        };
        let mut labs = Vec::new();
        for (lab, practice) in lesson
            .labs
            .iter()
            .zip(in_turn(pool, lesson.labs.iter().map(|lab| practice_suite(lab, pool))).await)
        {
            let (suite, visible) = practice?;
            let mut entry = lab_entry(lab, &suite);
            let pin = |(index, table): (usize, &Table)| {
                datasets.file(
                    &format!("expected/{}-{}.csv", lab.id, index + 1),
                    output_csv(&suite, table),
                )
            };
            entry["expected"] = by_target(lab, visible.iter().enumerate().map(pin));
            let own = datasets.add(&lab.dataset, pool).await?;
            if shared.as_ref() != Some(&own) {
                entry["dataset"] = own;
            }
            labs.push(entry);
        }
        let named_course = lesson.labs.first().and_then(|lab| lab.course.strip_prefix("course:"));
        let mut document = json!({
            "format": FORMAT,
            "practice": true,
            "title": lesson.title,
            "position": lesson.position,
            // Progress then survives a new copy in another folder.
            "course": named_course.map_or(format!("{}: {}", lesson.id, lesson.title), str::to_owned),
            "intro": lesson.intro,
            "partial_credit": lesson.labs.first().map(|lab| lab.rules.partial_credit),
            "dataset": shared,
            "examples": lesson.examples.chunk_by(|_, next| next.earlier.is_some()).map(example_entry).collect::<Vec<_>>(),
            "labs": labs,
        });
        prune(&mut document, 3);
        let yaml = serde_yaml::to_string(&document)
            .map_err(|error| vec![lesson.at.fault(error.to_string())])?;
        files.push((format!("{}/lesson.yaml", lesson.id), yaml));
    }
    Ok(files)
}

/// Drops the fields that say nothing, down to a depth that leaves inline rows alone.
fn prune(value: &mut Json, depth: usize) {
    match value {
        Json::Object(fields) if depth > 0 => {
            fields
                .retain(|_, field| !field.is_null() && *field != json!([]) && *field != json!({}));
            fields.values_mut().for_each(|field| prune(field, depth - 1));
        }
        Json::Array(items) if depth > 0 => items.iter_mut().for_each(|item| prune(item, depth - 1)),
        _ => {}
    }
}

pub fn without_hidden_cases(lab: &Lab) -> Lab {
    let shown = |cases: &[Case]| cases.iter().filter(|case| !case.hidden).cloned().collect();
    let dataset =
        Arc::new(Dataset { cases: shown(&lab.dataset.cases), ..Dataset::clone(&lab.dataset) });
    Lab { dataset, cases: shown(&lab.cases), ..lab.clone() }
}

/// The practice suite, and the output on the visible rows.
///
/// Without a solution a failure cannot be shrunk, so the suite starts with databases that were
/// shrunk beforehand, one for each known mistake and mutant.
async fn practice_suite(lab: &Arc<Lab>, pool: &Pool) -> Result<(Suite, Vec<Table>), Vec<Fault>> {
    let mut lab = without_hidden_cases(lab);
    let sound = |audited: &Audited| {
        let faults = audited.audit.blockers();
        audited.suite().filter(|_| faults.is_empty()).ok_or(faults)
    };
    let audited = pool.audit(&Arc::new(lab.clone())).await;
    let mut suite = sound(&audited)?;
    let mut wrong: Vec<_> = lab.mistakes.iter().map(|it| it.sql.text.clone()).collect();
    wrong.extend(
        lab.solution.iter().flat_map(|it| mutants(&it.text, &suite.spec.schema, &lab.rules)),
    );
    let mut smallest: Vec<Database> = Vec::new();
    let grades = pool.grade_audited(&audited, &wrong).await;
    if let Some(grade) = grades.iter().find(|grade| grade.verdict == Verdict::Ungraded) {
        return Err(grade.findings.iter().map(|it| lab.at.fault(&it.message)).collect());
    }
    for example in grades.into_iter().filter_map(|grade| grade.counterexample) {
        if lab.solution.is_some() && !smallest.contains(&example.database.0) {
            smallest.push(example.database.0);
        }
    }
    let case = |database: &Database| {
        let source = |(table, text)| RowSource {
            table,
            rows: Rows::Csv(Snippet { text, at: lab.at.clone() }),
            at: lab.at.clone(),
        };
        Case {
            name: String::new(),
            hidden: false,
            rows: as_csv(&suite.spec.schema, database).map(source).collect(),
            expected: vec![],
            at: lab.at.clone(),
        }
    };
    lab.cases = lab.cases.iter().cloned().chain(smallest.iter().map(case)).collect();
    let written =
        sound(&pool.audit(&Arc::new(Lab { generate: false, mistakes: vec![], ..lab })).await)?;

    let visible = match &written.trials[0].expected {
        Expected::Rows(tables) | Expected::Written(tables) => tables.clone(),
        Expected::Anything => audited.audit.pins.iter().map(|pin| pin.rows.clone()).collect(),
    };
    let dense = suite
        .trials
        .into_iter()
        .filter(|it| it.origin == Origin::Generated)
        .rev()
        .take(DENSE_CASES);
    // Reading the copy adds the reversed order of each case again.
    let cases = written
        .trials
        .into_iter()
        .filter(|it| it.origin != Origin::Visible && it.scan == Scan::Forward);
    suite.trials = cases.chain(dense).collect();
    suite.trials.sort_by_key(|trial| trial.database.row_count());
    Ok((suite, visible))
}

fn as_csv<'a>(
    schema: &'a Schema,
    database: &'a Database,
) -> impl Iterator<Item = (String, String)> + 'a {
    let filled = schema.tables.iter().zip(&database.0).filter(|(_, rows)| !rows.is_empty());
    filled.map(|(table, rows)| (table.name.clone(), table.with_rows(rows).to_csv(str::to_owned)))
}

/// Without the solution, only a header that is no plain name shows that a column may have any name.
fn output_csv(suite: &Suite, output: &Table) -> String {
    let Spec { rules, unnamed, .. } = &suite.spec;
    let mut output = output.clone();
    for (name, _) in output.columns.iter_mut().zip(unnamed).filter(|(_, is_unnamed)| **is_unnamed) {
        let is_used =
            [&rules.order_by, &rules.key, &rules.version].iter().any(|it| it.contains(name));
        if is_plain_name(name) && !is_used {
            *name += "(...)";
        }
    }
    output.to_csv(str::to_owned)
}

fn by_target(lab: &Lab, mut outputs: impl Iterator<Item = String>) -> Json {
    match lab.rules.writes.len() {
        0 => outputs.next().into(),
        _ => lab.rules.writes.iter().map(|target| target.table.clone()).zip(outputs).collect(),
    }
}

fn lab_entry(lab: &Lab, suite: &Suite) -> Json {
    let rules = &lab.rules;
    let case = |(index, trial): (usize, &crate::grade::Trial)| {
        let (Expected::Rows(tables) | Expected::Written(tables)) = &trial.expected else {
            return None;
        };
        Some(json!({
            "name": format!("practice {}", index + 1),
            "hidden": false,
            "rows": as_csv(&suite.spec.schema, &trial.database).collect::<Json>(),
            "expected": by_target(lab, tables.iter().map(|table| output_csv(suite, table))),
        }))
    };
    let target = |it: &crate::lesson::Target| {
        (
            it.table.clone(),
            json!({ "key": it.key, "version": it.version, "surrogate": it.surrogate, "ignore": it.ignore }),
        )
    };
    json!({
        "id": lab.id, "title": lab.title, "task": lab.task, "kind": rules.kind, "points": lab.points, "tables": lab.tables,
        "columns": rules.columns, "order_by": rules.order_by, "key": rules.key, "version": rules.version,
        "writes": Json::Object(rules.writes.iter().map(target).collect()), "atomic": rules.atomic, "replay": rules.replay,
        "assert": rules.assertions.iter().map(|it| json!({ "sql": it.sql.text, "message": it.message })).collect::<Vec<_>>(),
        "requires": rules.requires, "forbids": rules.forbids,
        "starter": lab.starter.as_ref().map(|it| &it.text), "hints": lab.hints,
        "cases": suite.trials.iter().enumerate().filter_map(case).collect::<Vec<_>>(),
    })
}

/// An example and its steps.
fn example_entry(parts: &[Example]) -> Json {
    let one = |it: &Example| json!({ "title": it.title, "text": it.text, "sql": it.sql.as_ref().map(|sql| &sql.text) });
    let mut entry = one(&parts[0]);
    entry["steps"] = parts[1..].iter().map(one).collect();
    entry
}

struct Datasets<'a> {
    lesson: &'a Lesson,
    files: &'a mut Files,
    /// Where each dataset was defined, and on what engine its copy is.
    written: Vec<(Spot, Dialect, Json)>,
}

impl Datasets<'_> {
    fn file(&mut self, name: &str, text: String) -> String {
        self.files.push((format!("{}/{name}", self.lesson.id), text));
        name.to_owned()
    }

    async fn add(&mut self, dataset: &Arc<Dataset>, pool: &Pool) -> Result<Json, Vec<Fault>> {
        // The copy has no solutions by which to tell that a migrated lesson has to stay on DuckDB.
        let falls_back = dataset.migration.is_some()
            && pool.inspect(dataset, &[], &self.lesson.at).await?.loaded.fallback.is_some();
        let dataset = if falls_back { &dataset.unmigrated() } else { &**dataset };
        let place = &dataset.at;
        let is_it =
            |(at, engine, _): &&(Spot, Dialect, Json)| at == place && *engine == dataset.engine;
        if let Some((.., entry)) = self.written.iter().find(is_it) {
            return Ok(entry.clone());
        }
        let folder = format!("data-{}", self.written.len() + 1);
        let inline_row = |cells: &Vec<(Option<String>, Option<String>)>| match cells.first() {
            Some((Some(_), _)) => cells
                .iter()
                .map(|(name, text)| (name.clone().unwrap_or_default(), json!(text)))
                .collect::<Json>(),
            _ => cells.iter().map(|(_, text)| json!(text)).collect(),
        };
        let schema = self.file(&format!("{folder}/schema.sql"), dataset.engine_schema().text);
        let source = |(index, source): (usize, &RowSource)| match &source.rows {
            Rows::Csv(csv) => (
                source.table.clone(),
                self.file(&format!("{folder}/{}.csv", index + 1), csv.text.clone()).into(),
            ),
            Rows::Inline(rows) => {
                (source.table.clone(), rows.iter().map(inline_row).collect::<Json>())
            }
        };
        let entry = json!({ "engine": dataset.engine, "schema": schema, "rows": Json::Object(dataset.rows.iter().enumerate().map(source).collect()) });
        self.written.push((place.clone(), dataset.engine, entry.clone()));
        Ok(entry)
    }
}
