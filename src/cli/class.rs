//! `batch`, `report` and `hand-in`.

use std::collections::HashSet;
use std::io::{self, BufRead, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Error, Result, bail, ensure};
use indicatif::{ProgressBar, ProgressStyle};

use super::args::{self, ReportOptions, Shared};
use super::{lesson_error, open, print, warn};
use crate::author::without_hidden_cases;
use crate::batch::{self, Archive, Assignment, Stopped, Submission, Work};
use crate::grade::Code;
use crate::lesson::Course;
use crate::output::write_whole;
use crate::report::{Format, Gradebook, Merged, Record, Roster, Writer};
use crate::value::text::{count, decoding, printable};

type Submissions = Box<dyn Iterator<Item = io::Result<Submission>> + Send>;

fn assignment(course: &Course, named: &args::Assignment) -> Result<Assignment> {
    let mut labs = Vec::new();
    for id in &named.lessons {
        labs.extend(course.lesson(id).map_err(Error::msg)?.labs.iter().cloned());
    }
    for id in &named.lab_ids {
        labs.push(course.lab(id).map_err(Error::msg)?.clone());
    }
    let mut seen = HashSet::new();
    labs.retain(|lab| seen.insert(lab.position));
    let is_named = !labs.is_empty();
    Ok(Assignment {
        labs: if is_named { labs } else { course.labs().cloned().collect() },
        is_named,
    })
}

fn roster(options: &ReportOptions) -> Result<Option<Roster>> {
    options.roster.as_deref().or(options.gradebook.as_deref()).map(Roster::read).transpose()
}

fn writer(
    options: &ReportOptions,
    sources: &[PathBuf],
    roster: Option<Roster>,
    fallback: Format,
) -> Result<Writer> {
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
    let real_output = output.and_then(|path| path.canonicalize().ok());
    if let Some(source) =
        sources.iter().find(|it| real_output.is_some() && it.canonicalize().ok() == real_output)
    {
        bail!("The output would replace {}, which is being read.", source.display());
    }
    let export = match (&options.gradebook, &options.roster) {
        (Some(export), Some(_)) => Some(Roster::read(export)?),
        // It has been read already, to serve as the roster.
        (Some(_), None) => roster.clone(),
        (None, _) => None,
    };
    Writer::new(
        format,
        output,
        roster,
        export.map(|export| Gradebook { export, column: options.column.clone() }),
    )
}

fn caution(warning: impl AsRef<str>) {
    warn(format!("warning: {}", printable(warning.as_ref())));
}

fn finish(writer: Writer, options: &ReportOptions) -> Result<bool> {
    let ungraded = writer.ungraded;
    let (class, warnings) = writer.finish()?;
    warnings.iter().for_each(caution);
    if let Some(path) = options.output.as_deref().filter(|path| *path != "-") {
        warn(format!("{} Wrote {}.", class.headline(), path.display()));
    }
    ensure!(
        ungraded == 0,
        "sqldrill failed on {}, now `ungraded`. Each result says where to find the cause.",
        count(ungraded, "answer")
    );
    Ok(true)
}

/// The submissions, and how many there are if that is known.
fn submissions(
    source: &Path,
    assignment: &Assignment,
    roster: Option<&Roster>,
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
            batch::from_archive(archive, &assignment, roster, is_one_student);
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
    practice: bool,
    options: &ReportOptions,
) -> Result<bool> {
    let course = shared.course()?;
    let assignment = assignment(&course, named)?;
    if let Some(lab) = assignment.labs.iter().find(|lab| lab.rules.practice && !practice) {
        bail!(
            "`{}` is a student copy made by `pack`, which tests less than the real lesson. Give the original with --labs, or add --practice.",
            lab.lesson
        );
    }
    let roster = roster(options)?;
    let mut writer = writer(
        options,
        &[source.into()],
        roster.clone(),
        if source == "-" { Format::Jsonl } else { Format::Text },
    )?;
    let is_for_gradescope = writer.format == Format::Gradescope;
    // Gradescope grades one student at a time, whatever folders their work is in.
    let (submissions, total) = submissions(
        source,
        &assignment,
        roster.as_ref(),
        course.lessons.len() == 1,
        is_for_gradescope,
    )?;
    let submissions = batch::with_missing(submissions, assignment, roster.clone());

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
        let unusable = record
            .findings
            .iter()
            .filter(|it| matches!(it.code, Code::BadSubmission | Code::InternalError));
        let weak = record.notes.iter().filter(|note| note.starts_with(crate::grade::WEAK_NOTE));
        let doubt = roster
            .as_ref()
            .filter(|_| !record.student.is_empty())
            .and_then(|roster| roster.doubt(&record.who()));
        let warnings = unusable
            .map(|it| format!("{} {}: {}", record.student, record.lab, it.message))
            .chain(weak.map(|it| format!("{}: {it}", record.lab)))
            .chain(doubt);
        for warning in warnings.filter(|warning| told.insert(blake3::hash(warning.as_bytes()))) {
            bar.suspend(|| caution(warning.trim_start_matches([' ', ':'])));
        }
        bar.inc(1);
        writer.add(&record)
    };
    let outcome = if is_for_gradescope {
        grade_with_practice(shared, submissions, emit).await
    } else {
        batch::grade_all(&shared.pool(), submissions, emit).await
    };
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

/// Grades again, on the practice suite, each answer that fails on hidden data.
async fn grade_with_practice(
    shared: &Shared,
    submissions: impl Iterator<Item = io::Result<Submission>>,
    mut emit: impl FnMut(Record) -> Result<()>,
) -> Result<(), Stopped> {
    let submissions: Vec<_> = submissions.collect::<io::Result<_>>().map_err(Stopped::Input)?;
    let mut records = Vec::new();
    let keep = |record| {
        records.push(record);
        Ok(())
    };
    batch::grade_all(&shared.pool(), submissions.clone().into_iter().map(Ok), keep).await?;
    let pool = shared.practice_pool();
    for (submission, mut record) in submissions.into_iter().zip(records) {
        if let (Ok(lab), Work::Sql(sql)) = (submission.lab, submission.work)
            && record.may_quote_hidden_rows()
        {
            let grade = pool
                .grade_one(&Arc::new(without_hidden_cases(&lab)), &sql)
                .await
                .map_err(Stopped::Lesson)?;
            record.practice = Some(Box::new(Record::new("", "", &grade, pool.settings.seed)));
        }
        emit(record).map_err(Stopped::Output)?;
    }
    Ok(())
}

fn read_results(path: &Path) -> Result<impl Iterator<Item = Result<Record>>> {
    let lines = decoding(open(path)?).lines().zip(1..);
    let mut lines =
        lines.filter(|(line, _)| !line.as_ref().is_ok_and(|it| it.trim().is_empty())).peekable();
    ensure!(lines.peek().is_some(), "There are no results in {}.", path.display());
    Ok(lines.map(move |(line, number)| {
        // Joining files that each start with a byte-order mark leaves marks in the middle.
        serde_json::from_str(line?.trim_start_matches('\u{feff}')).with_context(|| {
            format!(
                "line {number} of {} is not a result from `batch --format jsonl`",
                path.display()
            )
        })
    }))
}

pub fn report(files: &[PathBuf], options: &ReportOptions) -> Result<bool> {
    let roster = roster(options)?;
    let mut writer = writer(options, files, roster.clone(), Format::Text)?;
    if let [only] = files {
        read_results(only)?.try_for_each(|record| writer.add(&record?))?;
        return finish(writer, options);
    }
    let mut merged = Merged::default();
    for file in files {
        merged.add_file(read_results(file)?.collect::<Result<_>>()?, roster.as_ref());
    }
    if merged.changes.is_empty() {
        warn("No score changed.");
    }
    merged.changes.iter().for_each(|change| warn(printable(change)));
    merged.into_records().try_for_each(|record| writer.add(&record))?;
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
