//! `list`, `show`, `run` and `grade`.

use std::collections::HashMap;
use std::io::{self, IsTerminal};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Error, Result, ensure};
use serde_json::json;

use super::args::{Format, Shared};
use super::{lesson_error, print, print_json, warn};
use crate::grade::{Code, RunOutput, RunRequest, Verdict, plan_text, tally};
use crate::lesson::{Course, Lab};
use crate::output::write_whole;
use crate::progress::{Change, Key, Progress, Standing, Status};
use crate::report::{self, Record, Sheet};
use crate::sql::read_answer;
use crate::value::text::{count, printable, printable_lines};
use crate::value::{Table, grid};
use crate::watch::Changes;
use crate::worker::Pool;
use crate::{limits, platform};

const SHOWN_ROWS: usize = 50;

pub(super) fn standings() -> Result<HashMap<Key, Standing>> {
    Ok(Progress::new(&platform::folders().data).standings()?)
}

pub fn list(shared: &Shared, format: Format) -> Result<bool> {
    let (course, standings) = (shared.course()?, standings()?);
    let standing = |lab: &Lab| standings.get(&Key::of(lab)).cloned().unwrap_or_default();
    if format == Format::Json {
        let entry = |lab: &Arc<Lab>| {
            let standing = standing(lab);
            json!({
                "lesson": lab.lesson, "lab": lab.id, "title": lab.title, "kind": lab.rules.kind, "status": standing.status(),
                "changed_since_pass": standing.is_pass_outdated(lab), "solution_shown": standing.solution_shown,
            })
        };
        return print_json(&course.labs().map(entry).collect::<Vec<_>>());
    }
    let width = course.labs().map(|lab| lab.id.len()).max().unwrap_or(0);
    let mut text = String::new();
    for lesson in &course.lessons {
        text += &format!("{}: {}\n", lesson.id, lesson.title);
        for lab in &lesson.labs {
            let status = match standing(lab).status() {
                Status::Passed if standing(lab).is_pass_outdated(lab) => "changed",
                Status::Passed => "passed",
                Status::Started => "started",
                Status::New => "new",
            };
            text += &format!(
                "  {status:7}  {}  {:5}  {}\n",
                grid::pad(&lab.id, width, false),
                lab.rules.kind,
                lab.title
            );
        }
        text.push('\n');
    }
    print(printable_lines(&text))
}

pub async fn show(shared: &Shared, id: &str, as_sql: bool) -> Result<bool> {
    let course = shared.course()?;
    let lab = course.lab(id).map_err(Error::msg)?;
    let loaded = shared
        .pool()
        .inspect_lab(lab)
        .await
        .map_err(|faults| lesson_error(&course, &faults))?
        .loaded;
    if as_sql {
        let sql = loaded.schema.script(&loaded.visible);
        return print(if io::stdout().is_terminal() { printable_lines(&sql) + "\n" } else { sql });
    }
    let mut text = format!(
        "{} ({}, {})\n\n{}\n",
        lab.title,
        lab.rules.kind,
        loaded.schema.dialect.traits().name,
        lab.briefing().trim_end()
    );
    for (table, rows) in loaded.schema.tables.iter().zip(&loaded.visible.0) {
        text += &format!("\n{} ({})\n", table.name, count(rows.len(), "row"));
        let column = |at: usize| {
            [&table.columns[at].name, &table.columns[at].declared, &table.notes(at)]
                .map(|it| (it.clone(), false))
                .to_vec()
        };
        let columns: Vec<_> = (0..table.columns.len()).map(column).collect();
        let lines = grid::lines(&vec![String::new(); 3], &columns);
        lines.iter().skip(2).for_each(|line| text += &format!("  {line}\n"));
        table.checks.iter().for_each(|check| text += &format!("  CHECK {check}\n"));
        text += &format!(
            "\n{}",
            textwrap::indent(&table.with_rows(&rows[..rows.len().min(SHOWN_ROWS)]).to_text(), "  ")
        );
    }
    if let Some(starter) = &lab.starter {
        text += &format!("\nStarter:\n\n{}", textwrap::indent(&starter.text, "  "));
    }
    print(printable_lines(&text) + "\n")
}

fn answer(file: &Path) -> Result<String> {
    read_answer(super::open(file)?).with_context(|| format!("cannot read {}", file.display()))
}

pub async fn run(shared: &Shared, id: &str, file: &Path, format: Format) -> Result<bool> {
    let (course, pool) = (shared.course()?, shared.pool());
    let lab = course.lab(id).map_err(Error::msg)?;
    let sql = answer(file)?;
    let stage = pool.inspect_lab(lab).await.map_err(|faults| lesson_error(&course, &faults))?;
    let output = pool.run(&stage, RunRequest::for_lab(&sql, lab)).await;
    output.notes.iter().for_each(warn);
    if let Some(error) = &output.error {
        warn(format!("error: {}", report::text::finding(&error.into(), &sql)));
    }
    match format {
        Format::Json => print_json(&run_json(&output))?,
        Format::Text => print(run_text(&output))?,
    };
    let has_failed = output.error.as_ref().is_some_and(|error| error.code == Code::InternalError);
    ensure!(!has_failed, "The SQL could not be run.");
    Ok(output.error.is_none())
}

/// The last result, or for a load with none the first table that it writes, is at the top level.
fn run_json(output: &RunOutput) -> serde_json::Value {
    let stories = output.story.iter().flat_map(|story| &story.tables);
    let tables: Vec<_> = stories.map(|it| Sheet::new(&it.name, &it.after())).collect();
    let main = output.results.last().map(|table| Sheet::new("", table)).or(tables.first().cloned());
    let main = main.unwrap_or_else(|| Sheet::new("", &Table::default()));
    let error = output.error.as_ref().map(report::Finding::from);
    json!({ "columns": main.columns, "rows": main.rows, "tables": tables, "error": error, "milliseconds": output.elapsed.as_millis() })
}

fn run_text(output: &RunOutput) -> String {
    let result = |table: &Table| match plan_text(table) {
        Some(plan) => printable_lines(&plan) + "\n",
        None => format!("{}({})\n", table.to_text(), count(table.rows.len(), "row")),
    };
    let mut parts: Vec<_> = output.results.iter().map(result).collect();
    if let Some(story) = &output.story {
        for table in &story.tables {
            let retry = story
                .retry_error
                .as_ref()
                .map_or_else(|| tally(&table.retry), |error| format!("fails: {error}"));
            let name = printable(&table.name);
            let first = tally(&table.first);
            parts.push(format!(
                "{name} after the load: {first}\n{}A retry: {}\n",
                table.after().to_text(),
                printable(&retry)
            ));
        }
    }
    parts.join("\n")
}

pub async fn grade(
    shared: &Shared,
    id: &str,
    file: &Path,
    format: Format,
    watch: bool,
) -> Result<bool> {
    let (course, pool) = (shared.course()?, shared.pool());
    let lab = course.lab(id).map_err(Error::msg)?;
    if !watch {
        return grade_once(&course, &pool, lab, &answer(file)?, format).await;
    }
    ensure!(file != "-", "--watch needs a file to watch.");
    if !file.exists() {
        write_whole(file, lab.starter_text().as_bytes())?;
        warn(format!("Created {} from the lab's starter.", file.display()));
    }
    let file = file.canonicalize()?;
    let name = file.file_name().map(ToOwned::to_owned);
    let mut changes = Changes::new(move |path| path.file_name() == name.as_deref())?;
    changes.watch_beside(&file)?;
    let mut graded = None;
    loop {
        // While an editor replaces the file it is briefly absent, and another event follows.
        if let Some(sql) = answer(&file).ok().filter(|sql| graded.as_ref() != Some(sql)) {
            if format == Format::Text && io::stdout().is_terminal() {
                use crossterm::{cursor, terminal};
                crossterm::execute!(
                    io::stdout(),
                    terminal::Clear(terminal::ClearType::All),
                    cursor::MoveTo(0, 0)
                )?;
            }
            grade_once(&course, &pool, lab, &sql, format).await?;
            warn(format!("\nWatching {}. Ctrl+C stops.", file.display()));
            graded = Some(sql);
        }
        changes.next().await;
    }
}

async fn grade_once(
    course: &Course,
    pool: &Pool,
    lab: &Arc<Lab>,
    sql: &str,
    format: Format,
) -> Result<bool> {
    let grade = pool.grade_one(lab, sql).await.map_err(|faults| lesson_error(course, &faults))?;
    let hash = lab.content_hash();
    if sql.len() <= limits::ANSWER_BYTES {
        let attempt =
            Change::attempt(Key::of(lab), sql.into(), grade.verdict.word(), Some(hash.clone()));
        if let Err(error) = Progress::new(&platform::folders().data).keep(attempt) {
            warn(format!("warning: this attempt is not in your progress. {error}"));
        }
    }
    let record = Record::new("", &lab.id, &grade, pool.settings.seed).of_lab(lab, &hash, Some(sql));
    match format {
        Format::Json => print_json(&record)?,
        Format::Text if grade.verdict == Verdict::Pass && !lab.debrief.is_empty() => print(
            format!("{}\n{}\n", report::text::verdict(&record), printable_lines(&lab.debrief)),
        )?,
        Format::Text => print(report::text::verdict(&record))?,
    };
    ensure!(grade.verdict != Verdict::Ungraded, "The answer could not be graded.");
    Ok(grade.verdict == Verdict::Pass)
}
