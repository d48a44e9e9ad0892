//! The instructor's export from a course site, with one column filled in and all else as it was.

use anyhow::{Result, ensure};

use super::class::Class;
use super::column::{NEW_COLUMN, NO_GRADE, column_to_fill, is_spared, out_of, speller};
use super::in_points;
use super::owners::Owners;
use super::roster::Roster;
use crate::grade::Verdict;
use crate::value::text::{count, spreadsheet_safe};

/// An export from a course site, and the column of it to fill in.
pub struct Gradebook {
    pub export: Roster,
    pub column: Option<String>,
}

/// What the results say of one student of an export.
#[derive(Clone, Copy, PartialEq)]
enum Claim {
    NoWork,
    Earned(f64),
    Ungraded,
    Unclear,
}

struct Claims {
    of_each: Vec<Claim>,
    /// Why a student with no work of their own may still have handed some in.
    doubt: Option<&'static str>,
}

fn claims(export: &Roster, class: &Class, warnings: &mut Vec<String>) -> Result<Claims> {
    let mut claims = Claims { of_each: vec![Claim::NoWork; export.students.len()], doubt: None };
    let mut has_match = false;
    for (student, marks) in &class.students {
        let owners = export.owners(student);
        if marks.iter().flatten().all(|mark| mark.verdict == Verdict::Missing) {
            continue;
        }
        let earned = class.earned(marks);
        let candidates = owners.candidates();
        has_match |= !candidates.is_empty();
        match owners {
            Owners::GroupOf(_) => {
                claims.doubt =
                    Some("they may be in a group, and a Canvas download does not list its members")
            }
            Owners::Nobody if !export.rules_out(student) => {
                claims.doubt = claims.doubt.or(Some("some work matched nobody, and may be theirs"))
            }
            _ => {}
        }
        let is_clear = matches!(owners, Owners::Known(_) | Owners::GroupOf(_))
            && candidates.iter().all(|&at| claims.of_each[at] == Claim::NoWork);
        let claim =
            if is_clear { earned.map_or(Claim::Ungraded, Claim::Earned) } else { Claim::Unclear };
        candidates.iter().for_each(|&at| claims.of_each[at] = claim);
        if !is_clear {
            let earned = earned.map_or("ungraded".into(), in_points);
            warnings.push(format!("Not entered in the gradebook: {}, {earned}.", student.name));
        }
    }
    ensure!(
        has_match,
        "None of the work matches a student in the gradebook, so it was not written. Use this assignment's export. If marking is anonymous on Canvas, post the grades and download again; for groups on Moodle, use the grading worksheet."
    );
    Ok(claims)
}

/// Scores are scaled to the points that the export says the column is out of.
pub fn fill(
    Gradebook { export, column }: &Gradebook,
    class: &Class,
    warnings: &mut Vec<String>,
) -> Result<Vec<u8>> {
    let mut records = export.records.clone();
    let header = export.header.unwrap_or(0);
    let points_row = (header..records.len()).find(|&row| export.is_points_row(row));
    let existing = column_to_fill(export, column.as_deref())?;
    let at = existing.unwrap_or(records[header].len());
    let width = records[header].len() + usize::from(existing.is_none());
    records[header..]
        .iter_mut()
        .for_each(|record| record.resize(record.len().max(width), String::new()));
    let spell = speller(export);
    if existing.is_none() {
        records[header][at] = spreadsheet_safe(column.as_deref().unwrap_or(NEW_COLUMN));
        if let Some(row) = points_row {
            records[row][at] = spell(class.possible());
        }
        warnings.push(format!(
            "The export has no column `{}`, so one was added. --column names an existing one.",
            records[header][at]
        ));
    }
    let Claims { of_each, doubt } = claims(export, class, warnings)?;
    let (mut zeroed, mut left_blank) = (Vec::new(), Vec::new());
    for ((row, listed), claim) in export.students.iter().zip(of_each) {
        let (name, cell) = (&listed.name, &mut records[*row][at]);
        let mut leave =
            |why: &str| warnings.push(format!("{name}'s grade was left as it was: {why}."));
        match claim {
            _ if is_spared(cell.trim()) => {}
            Claim::Earned(earned) => {
                let out_of =
                    out_of(export, *row, at, points_row)?.filter(|_| class.possible() > 0.0);
                *cell = spell(out_of.map_or(earned, |out_of| earned * out_of / class.possible()));
            }
            Claim::Ungraded => leave("some of their work is ungraded"),
            Claim::Unclear => leave("it is not clear which work is theirs"),
            Claim::NoWork if !NO_GRADE.contains(&cell.trim()) => {
                leave("they have a grade already, and no answer to grade")
            }
            Claim::NoWork if doubt.is_some() => left_blank.push(name.as_str()),
            Claim::NoWork => {
                zeroed.push(name.as_str());
                *cell = spell(0.0);
            }
        }
    }
    if !zeroed.is_empty() {
        let students = count(zeroed.len(), "student");
        warnings.push(format!("{students} with no answer to grade got 0: {}.", zeroed.join("; ")));
    }
    if let Some(doubt) = doubt.filter(|_| !left_blank.is_empty()) {
        warnings.push(format!("Left blank, since {doubt}: {}.", left_blank.join("; ")));
    }
    as_it_was_saved(export, &records)
}

fn as_it_was_saved(export: &Roster, records: &[Vec<String>]) -> Result<Vec<u8>> {
    let start = if export.has_byte_order_mark { "\u{feff}" } else { "" };
    let line_end = if export.has_windows_line_ends {
        csv::Terminator::CRLF
    } else {
        csv::Terminator::Any(b'\n')
    };
    let mut writer = csv::WriterBuilder::new()
        .flexible(true)
        .delimiter(export.separator)
        .terminator(line_end)
        .from_writer(Vec::from(start));
    records.iter().try_for_each(|record| writer.write_record(record))?;
    Ok(writer.into_inner()?)
}
