//! `check`, `new` and `pack`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use futures_util::future::try_join_all;
use serde_json::json;

use super::args::{Format, Shared};
use super::{lesson_error, print, print_json, sound, warn};
use crate::author::{self, LabReport, Report};
use crate::lesson::{Course, Fault, Lab};
use crate::output::Draft;
use crate::sql::Dialect;
use crate::value::text::{count, printable_lines};
use crate::worker::Pool;

pub async fn check(
    shared: &Shared,
    path: Option<PathBuf>,
    update: bool,
    format: Format,
) -> Result<bool> {
    ensure!(
        path.is_some() || shared.labs.is_some() || !update,
        "--update needs the path of the lessons to rewrite."
    );
    let pool = shared.pool();
    if update {
        for file in author::update_pins(&shared.read_course(path.as_deref()), &pool).await? {
            warn(format!("Wrote {}", file.display()));
        }
    }
    let course = shared.read_course(path.as_deref());
    let report = author::check(&course, &pool).await;
    let faults = in_file_order(&course, &report.faults);
    let warnings = in_file_order(&course, &report.warnings);
    if format == Format::Json {
        let entry = |&(line, fault): &(usize, &Fault)| json!({ "file": fault.at.file, "line": line, "message": fault.message });
        let [faults, warnings] =
            [&faults, &warnings].map(|list| list.iter().map(entry).collect::<Vec<_>>());
        print_json(
            &json!({ "sound": faults.is_empty(), "faults": faults, "warnings": warnings, "labs": report.labs }),
        )?;
    } else {
        print(printable_lines(&strengths(&report)) + "\n")?;
        for (list, is_error) in [(&warnings, false), (&faults, true)] {
            list.iter().try_for_each(|(_, fault)| {
                writeln!(anstream::stdout(), "{}\n", course.sources.render(fault, is_error))
            })?;
        }
        print(format!(
            "{} checked: {}, {}.\n",
            count(report.labs.len(), "lab"),
            count(faults.len(), "fault"),
            count(warnings.len(), "warning")
        ))?;
    }
    Ok(faults.is_empty())
}

fn in_file_order<'a>(
    course: &Course,
    faults: impl IntoIterator<Item = &'a Fault>,
) -> Vec<(usize, &'a Fault)> {
    let mut located: Vec<_> =
        faults.into_iter().map(|fault| (course.sources.line(&fault.at), fault)).collect();
    located.sort_by_key(|(line, fault)| (&fault.at.file, *line));
    located
}

fn strengths(report: &Report) -> String {
    let mut text = String::new();
    for labs in report.labs.chunk_by(|a, b| a.lesson == b.lesson) {
        let total = |count: fn(&LabReport) -> usize| labs.iter().map(count).sum::<usize>();
        let caught = total(|lab| lab.caught);
        let mutants = total(|lab| lab.mutants);
        let share = (1_000 * caught)
            .checked_div(mutants)
            .map(|share| format!(" ({}%)", share as f64 / 10.0));
        text += &format!(
            "{}: {caught} of {mutants} mutants caught{}\n",
            labs[0].lesson,
            share.unwrap_or_default()
        );
        for lab in labs {
            let mark = if lab.sound { "✓" } else { "✗" };
            let databases = count(lab.databases, "generated database");
            text += &format!(
                "  {mark} {}: {} of {} mutants caught, {databases}\n",
                lab.lab, lab.caught, lab.mutants
            );
            lab.hidden_data
                .iter()
                .for_each(|it| text += &format!("      only in hidden data, {it}\n"));
            lab.survivors.iter().for_each(|it| {
                text += &format!("      survivor:\n{}\n", textwrap::indent(it, "        "))
            });
        }
        text.push('\n');
    }
    text
}

pub async fn new(
    shared: &Shared,
    path: &Path,
    sources: &[PathBuf],
    engine: Dialect,
) -> Result<bool> {
    let name = std::path::absolute(path)?;
    let pool = shared.pool();
    let name = name.file_name().context("Name a folder for the lesson.")?.to_string_lossy();
    let mut notes = Vec::new();
    author::write_folder(
        path,
        &author::new_lesson(&name, sources, engine, &pool, &mut notes).await?,
    )?;
    notes.iter().for_each(warn);
    author::update_pins(&Course::open(path), &pool).await?;
    let path = shlex::try_quote(&path.to_string_lossy())?.into_owned();
    warn(format!(
        "Wrote {path}/lesson.yaml. Edit it and {path}/schema.sql, then:
  sqldrill check {path} --update    to prove it sound
  sqldrill --labs {path}            to try it as a learner"
    ));
    Ok(true)
}

async fn build_suites(
    course: &Course,
    labs: impl Iterator<Item = Arc<Lab>>,
    pool: &Pool,
) -> Result<()> {
    let build =
        async |lab: Arc<Lab>| pool.prepare(&lab).await.map_err(|it| it.into_faults(&lab.at));
    try_join_all(labs.map(build)).await.map(drop).map_err(|faults| lesson_error(course, &faults))
}

pub async fn prepare(shared: &Shared) -> Result<bool> {
    let course = shared.course()?;
    build_suites(&course, course.labs().cloned(), &shared.pool()).await?;
    let practice = course.labs().map(|lab| Arc::new(author::without_hidden_cases(lab)));
    build_suites(&course, practice, &shared.practice_pool()).await?;
    Ok(true)
}

pub async fn pack(
    shared: &Shared,
    path: Option<PathBuf>,
    output: &Path,
    for_gradescope: bool,
    wheel: Option<&Path>,
) -> Result<bool> {
    let course = sound(shared.read_course(path.as_deref()))?;
    ensure!(
        course.labs().all(|lab| !lab.rules.practice),
        "This is a student copy already. Pack the original."
    );
    if for_gradescope {
        build_suites(&course, course.labs().cloned(), &shared.pool()).await?;
        let mut draft =
            Draft::new(output).with_context(|| format!("cannot write {}", output.display()))?;
        author::autograder(&course, &shared.settings(), wheel, &mut draft.file)?;
        draft.finish()?;
        warn(format!(
            "Wrote {}. It holds the solutions: upload it to Gradescope, and give it to nobody else.",
            output.display()
        ));
    } else {
        let pool = shared.practice_pool();
        author::write_folder(
            output,
            &author::student_copy(&course, &pool)
                .await
                .map_err(|faults| lesson_error(&course, &faults))?,
        )?;
        warn(format!("Wrote {0}. Students open it with: sqldrill --labs {0}", output.display()));
    }
    Ok(true)
}
