//! Gradebook CSV: one of our own, or the instructor's export with a column filled in.

use anyhow::{Result, bail, ensure};

use super::class::Class;
use super::roster::identifying_columns;
use super::{Gradebook, Roster, in_points, points};
use crate::grade::Verdict;
use crate::lesson::sheet::header_key;
use crate::value::text::{count, printable, spreadsheet_safe};

const NEW_COLUMN: &str = "sqldrill";

/// Work that was not handed in is an empty cell, and adds nothing to the total.
pub fn plain(class: &Class) -> Result<Vec<u8>> {
    let text = |text: &str| spreadsheet_safe(&printable(text));
    let mut writer = csv::Writer::from_writer(Vec::new());
    let labs = class.labs.keys().map(|(_, lab)| text(lab));
    writer.write_record(
        ["student", "id"]
            .map(String::from)
            .into_iter()
            .chain(labs)
            .chain(["total points", "possible", "late"].map(String::from)),
    )?;
    for (student, marks) in &class.students {
        let mut row = vec![text(&student.name), text(student.id.as_deref().unwrap_or_default())];
        for (_, worth, mark) in class.marks(marks) {
            row.push(
                mark.filter(|mark| mark.verdict != Verdict::Missing)
                    .map(|mark| points(worth * mark.score))
                    .unwrap_or_default(),
            );
        }
        let late = if marks.iter().flatten().any(|mark| mark.late) { "late" } else { "" };
        writer.write_record(row.into_iter().chain([
            points(class.earned(marks)),
            points(class.possible()),
            late.into(),
        ]))?;
    }
    Ok(writer.into_inner()?)
}

/// The export's column that `wanted` names, or `None` if a new one is to be added.
pub fn column_to_fill(export: &Roster, wanted: Option<&str>) -> Result<Option<usize>> {
    let Some(header) = export.header.map(|at| &export.records[at]) else {
        bail!("The gradebook has no column that names students, such as `Student` or `Full name`.");
    };
    let Some(wanted) = wanted.map(str::to_lowercase) else {
        return Ok(export.column("grade").or(export.column(NEW_COLUMN)));
    };
    // Canvas writes `Homework 3 (1234)`, and Moodle `Assignment: Homework 3 (Real)`.
    let is_it = |name: &str| {
        let bare = name.rsplit_once(" (").map_or(name, |(bare, _)| bare);
        bare == wanted || bare.split_once(": ").is_some_and(|(_, title)| title == wanted)
    };
    let exact = header.iter().position(|name| name.to_lowercase() == wanted);
    let loose: Vec<_> = (0..header.len()).filter(|&at| is_it(&header[at].to_lowercase())).collect();
    ensure!(
        exact.is_some() || loose.len() <= 1,
        "More than one column is called `{wanted}`. Give its whole heading."
    );
    let found = exact.or(loose.first().copied());
    if let Some(at) = found {
        let is_read_only =
            |record: &Vec<String>| record.get(at).is_some_and(|it| it == "(read only)");
        let names_students = identifying_columns().contains(&header_key(&header[at]).as_str());
        ensure!(
            !names_students && !export.records.iter().any(is_read_only),
            "`{}` is not a column for grades.",
            header[at]
        );
    }
    Ok(found)
}

/// What the results say of one student of an export.
#[derive(Clone, Copy, PartialEq)]
enum Claim {
    NoWork,
    Earned(f64),
    Unclear,
}

fn claims(export: &Roster, class: &Class, warnings: &mut Vec<String>) -> Vec<Claim> {
    let mut claims = vec![Claim::NoWork; export.students.len()];
    for (student, marks) in &class.students {
        if marks.iter().flatten().all(|mark| mark.verdict == Verdict::Missing) {
            continue;
        }
        let earned = class.earned(marks);
        match export.candidates(student)[..] {
            [only] if claims[only] == Claim::NoWork => claims[only] = Claim::Earned(earned),
            ref several => {
                several.iter().for_each(|&at| claims[at] = Claim::Unclear);
                let name = &student.name;
                warnings
                    .push(format!("Not entered in the gradebook: {name}, {}.", in_points(earned)));
            }
        }
    }
    claims
}

/// Scores are scaled to the points that the export says the column is out of.
pub fn fill(
    Gradebook { export, column }: &Gradebook,
    class: &Class,
    warnings: &mut Vec<String>,
) -> Result<Vec<u8>> {
    let mut records = export.records.clone();
    let header = export.header.unwrap_or(0);
    let points_row = records
        .iter()
        .position(|record| record.first().is_some_and(|cell| cell.trim() == "Points Possible"));
    let existing = column_to_fill(export, column.as_deref())?;
    let at = existing.unwrap_or(records[header].len());
    let width = records[header].len() + usize::from(existing.is_none());
    records[header..]
        .iter_mut()
        .for_each(|record| record.resize(record.len().max(width), String::new()));
    let spell = |number: f64| {
        if export.separator == b';' { points(number).replace('.', ",") } else { points(number) }
    };
    if existing.is_none() {
        records[header][at] = column.clone().unwrap_or(NEW_COLUMN.into());
        if let Some(row) = points_row {
            records[row][at] = spell(class.possible());
        }
        warnings.push(format!(
            "The export has no column `{}`, so one was added. --column names an existing one.",
            records[header][at]
        ));
    }
    let mut zeroed = 0;
    for ((row, listed), claim) in export.students.iter().zip(claims(export, class, warnings)) {
        let earned = match claim {
            Claim::Earned(points) => points,
            Claim::NoWork if ["", "-"].contains(&records[*row][at].trim()) => {
                zeroed += 1;
                0.0
            }
            Claim::NoWork => {
                warnings.push(format!(
                    "{} has no answer to grade but has a grade already, which was left as it was.",
                    listed.name
                ));
                continue;
            }
            Claim::Unclear => {
                warnings.push(format!(
                    "It is not clear which work is {}'s, so that grade was left as it was.",
                    listed.name
                ));
                continue;
            }
        };
        let stated =
            points_row.map(|row| records[row][at].as_str()).or(export.cell(*row, "maximum_grade"));
        let out_of = stated
            .and_then(|text| text.trim().replace(',', ".").parse::<f64>().ok())
            .filter(|_| class.possible() > 0.0);
        // An excused student stays excused.
        if !records[*row][at].trim().eq_ignore_ascii_case("EX") {
            records[*row][at] =
                spell(out_of.map_or(earned, |out_of| earned * out_of / class.possible()));
        }
    }
    if zeroed > 0 {
        warnings.push(format!("{} with no answer to grade got 0.", count(zeroed, "student")));
    }
    let mut writer = csv::WriterBuilder::new()
        .flexible(true)
        .delimiter(export.separator)
        .from_writer(Vec::new());
    let is_harmless = |cell: &str| cell == "-" || cell.replace(',', ".").parse::<f64>().is_ok();
    for record in records {
        writer.write_record(
            record
                .into_iter()
                .map(|cell| if is_harmless(&cell) { cell } else { spreadsheet_safe(&cell) }),
        )?;
    }
    Ok(writer.into_inner()?)
}
