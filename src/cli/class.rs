//! `batch`, `report` and `hand-in`.

use std::collections::HashSet;
use std::io::{self, BufRead, IsTerminal};
use std::path::Path;

use anyhow::{Context, Error, Result, bail, ensure};
use indicatif::{ProgressBar, ProgressStyle};

use super::args::{self, ReportOptions, Shared};
use super::{lesson_error, open, print, warn};
use crate::batch::{self, Archive, Assignment, Stopped, Submission};
use crate::grade::Code;
use crate::lesson::Course;
use crate::output::write_whole;
use crate::report::{Format, Gradebook, Record, Roster, Writer};
use crate::value::text::{ENCODING_ADVICE, decoding, printable};

type Submissions = Box<dyn Iterator<Item = io::Result<Submission>> + Send>;

fn assignment(course: &Course, named: &args::Assignment) -> Result<Assignment> {
    let mut labs = Vec::new();
    for id in &named.lessons {
        labs.extend(course.lesson(id).map_err(Error::msg)?.labs.iter().cloned());
    }
    for id in &named.lab_ids {
        labs.push(course.lab(id).map_err(Error::msg)?.clone());
    }
    labs.sort_by_key(|lab| lab.position);
    labs.dedup_by_key(|lab| lab.position);
    let is_named = !labs.is_empty();
    Ok(Assignment {
        labs: if is_named { labs } else { course.labs().cloned().collect() },
        is_named,
    })
}

fn writer(options: &ReportOptions, source: &Path, fallback: Format) -> Result<Writer> {
    let output = options.output.as_deref().filter(|path| *path != "-");
    let implied = match output.and_then(Format::of_file) {
        None | Some(Format::Text) if options.gradebook.is_some() => Some(Format::Csv),
        implied => implied,
    };
    let is_workbook = |path: &Path| path.extension().is_some_and(|it| it == "xlsx" || it == "xls");
    ensure!(!output.is_some_and(is_workbook), "Name a .csv, which any spreadsheet opens.");
    let format = options.format.or(implied).unwrap_or(fallback);
    ensure!(
        options.gradebook.is_none() || format == Format::Csv,
        "--gradebook fills in a CSV. For other formats, give the file as --roster."
    );
    let is_source = |path: &Path| {
        path.canonicalize()
            .is_ok_and(|path| source.canonicalize().is_ok_and(|source| source == path))
    };
    ensure!(
        !output.is_some_and(is_source),
        "The output would replace {}, which is being read.",
        source.display()
    );
    let export = options.gradebook.as_deref().map(Roster::read).transpose()?;
    Writer::new(
        format,
        output,
        export.map(|export| Gradebook { export, column: options.column.clone() }),
    )
}

fn caution(warning: impl AsRef<str>) {
    warn(format!("warning: {}", printable(warning.as_ref())));
}

fn finish(writer: Writer, options: &ReportOptions) -> Result<bool> {
    let (class, warnings) = writer.finish()?;
    warnings.iter().for_each(caution);
    if let Some(path) = options.output.as_deref().filter(|path| *path != "-") {
        warn(format!("{} Wrote {}.", class.headline(), path.display()));
    }
    Ok(true)
}

/// The submissions, and how many there are if that is known.
fn submissions(
    source: &Path,
    assignment: &Assignment,
    is_one_lesson: bool,
    is_one_student: bool,
) -> Result<(Submissions, Option<usize>)> {
    let extension = source.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    if source.is_dir() || extension == "zip" {
        let archive =
            Archive::open(source).with_context(|| format!("cannot read {}", source.display()))?;
        let assignment = Assignment {
            is_named: assignment.is_named || is_one_lesson || is_one_student,
            ..assignment.clone()
        };
        let (submissions, total, warnings) =
            batch::from_archive(archive, &assignment, is_one_student);
        warnings.iter().for_each(caution);
        ensure!(
            total > 0,
            "No student's work was found in {}. Each student needs a folder of LAB.sql files.",
            source.display()
        );
        return Ok((Box::new(submissions.map(Ok)), Some(total)));
    }
    match extension.as_str() {
        "csv" | "tsv" => Ok((Box::new(batch::from_csv(open(source)?, assignment.clone())?), None)),
        "sql" | "xlsx" | "xls" | "gz" | "tgz" | "rar" | "7z" => {
            bail!("batch reads a folder, a zip, a .csv or JSON Lines, and not a .{extension} file.")
        }
        _ => Ok((Box::new(batch::from_json_lines(open(source)?, assignment.clone())), None)),
    }
}

pub async fn batch(
    shared: &Shared,
    source: &Path,
    named: &args::Assignment,
    roster: Option<&Path>,
    practice: bool,
    options: &ReportOptions,
) -> Result<bool> {
    let (course, pool) = (shared.course()?, shared.pool());
    let assignment = assignment(&course, named)?;
    if let Some(lab) = assignment.labs.iter().find(|lab| lab.rules.practice && !practice) {
        bail!(
            "`{}` is a student copy made by `pack`, which tests less than the real lesson. Give the original with --labs, or add --practice.",
            lab.lesson
        );
    }
    let roster = roster.or(options.gradebook.as_deref()).map(Roster::read).transpose()?;
    let mut writer =
        writer(options, source, if source == "-" { Format::Jsonl } else { Format::Text })?;
    // Gradescope grades one student at a time, whatever folders their work is in.
    let (submissions, total) = submissions(
        source,
        &assignment,
        course.lessons.len() == 1,
        writer.format == Format::Gradescope,
    )?;

    let streams_to_screen = options.output.is_none()
        && io::stdout().is_terminal()
        && (source == "-" || options.format == Some(Format::Jsonl));
    let bar = match total {
        _ if streams_to_screen => ProgressBar::hidden(),
        Some(total) => ProgressBar::new(total as u64)
            .with_style(ProgressStyle::with_template("{wide_bar} {pos}/{len} answers, {elapsed}")?),
        None => ProgressBar::no_length()
            .with_style(ProgressStyle::with_template("{spinner} {pos} answers, {elapsed}")?),
    };
    bar.enable_steady_tick(std::time::Duration::from_millis(200));
    let mut told = HashSet::new();
    let emit = |record: Record| {
        let unusable = record.findings.iter().filter(|it| it.code == Code::BadSubmission);
        let weak = record.notes.iter().filter(|note| note.starts_with(crate::grade::WEAK_NOTE));
        let doubt = roster
            .as_ref()
            .filter(|_| !record.student.is_empty())
            .and_then(|roster| roster.doubt(&record.who()));
        let garbled = record
            .student
            .contains('\u{fffd}')
            .then(|| format!("The name {} is garbled: {ENCODING_ADVICE}.", record.student));
        let warnings = unusable
            .map(|it| format!("{} {}: {}", record.student, record.lab, it.message))
            .chain(weak.map(|it| format!("{}: {it}", record.lab)))
            .chain(doubt)
            .chain(garbled);
        for warning in warnings.filter(|warning| told.insert(blake3::hash(warning.as_bytes()))) {
            bar.suspend(|| caution(warning.trim_start_matches([' ', ':'])));
        }
        bar.inc(1);
        writer.add(&record)
    };
    let outcome =
        batch::grade_all(&pool, batch::with_missing(submissions, assignment, roster.clone()), emit)
            .await;
    let graded = bar.position();
    bar.finish_and_clear();
    match outcome {
        Ok(()) if graded == 0 && source != "-" => {
            bail!("There are no answers in {}.", source.display())
        }
        Ok(()) => finish(writer, options),
        Err(Stopped::Lesson(faults)) => Err(lesson_error(&course, &faults)),
        Err(Stopped::Input(error)) => {
            Err(error).with_context(|| format!("cannot read {}", source.display()))
        }
        Err(Stopped::Output(error)) => Err(error),
    }
}

pub fn report(results: &Path, options: &ReportOptions) -> Result<bool> {
    let mut writer = writer(options, results, Format::Text)?;
    for (index, line) in decoding(open(results)?).lines().enumerate() {
        let line = line?;
        if !line.trim().is_empty() {
            let context = || {
                format!(
                    "line {} of {} is not a result from `batch --format jsonl`",
                    index + 1,
                    results.display()
                )
            };
            writer.add(&serde_json::from_str(&line).with_context(context)?)?;
        }
    }
    finish(writer, options)
}

pub fn hand_in(shared: &Shared, named: &args::Assignment, output: &Path) -> Result<bool> {
    let assignment = assignment(&shared.course()?, named)?;
    let handed_in = batch::hand_in(
        &assignment.labs,
        assignment.is_named || shared.labs.is_some(),
        &super::learner::standings()?,
    )?;
    let zip = handed_in.zip.context(
        "There is no saved work to hand in. For a course of your teacher's, give it with --labs.",
    )?;
    write_whole(output, &zip).with_context(|| format!("cannot write {}", output.display()))?;
    print(handed_in.manifest)?;
    warn(format!("Wrote {}.", output.display()));
    Ok(true)
}
