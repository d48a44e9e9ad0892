//! `check`, `new` and `pack`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use super::args::{Format, Shared};
use super::{print, print_json, warn};
use crate::author::{self, LabReport, Report};
use crate::lesson::{Course, Fault};
use crate::value::text::{count, printable_lines};

pub async fn check(
    shared: &Shared,
    path: Option<PathBuf>,
    update: bool,
    format: Format,
) -> Result<bool> {
    let path = path.or(shared.labs.clone());
    anyhow::ensure!(
        path.is_some() || !update,
        "--update needs the path of the lessons to rewrite."
    );
    let read = || path.as_deref().map_or_else(Course::builtin, Course::open);
    let pool = shared.pool();
    if update {
        author::update_pins(&read(), &pool)
            .await?
            .iter()
            .for_each(|file| warn(format!("Wrote {}", file.display())));
    }
    let course = read();
    let report = author::check(&course, &pool).await;
    let (faults, warnings) =
        (in_file_order(&course, &report.faults), in_file_order(&course, &report.warnings));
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
        let (caught, mutants) = (total(|lab| lab.caught), total(|lab| lab.mutants));
        let share = (1_000 * caught)
            .checked_div(mutants)
            .map(|share| format!(" ({}%)", share as f64 / 10.0));
        text += &format!(
            "{}: {caught} of {mutants} mutants caught{}\n",
            labs[0].lesson,
            share.unwrap_or_default()
        );
        for lab in labs {
            let (mark, databases) =
                (if lab.sound { "✓" } else { "✗" }, count(lab.databases, "generated database"));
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
pub async fn new(_: &Shared, _: &std::path::Path, _: &[PathBuf], _: author::EngineChoice) -> Result<bool> { todo!() }
pub async fn pack(_: &Shared, _: Option<PathBuf>, _: &std::path::Path, _: bool, _: Option<&std::path::Path>) -> Result<bool> { todo!() }
