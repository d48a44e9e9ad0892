//! The column of a course site's export that grades go into, and how it spells them.

use anyhow::{Result, anyhow, bail, ensure};
use unicode_normalization::UnicodeNormalization;

use super::points;
use super::roster::{Roster, identifying_columns};
use crate::lesson::records::header_key;
use crate::lesson::spelling::read_column;
use crate::value::Kind;

pub const NEW_COLUMN: &str = "sqldrill";
/// What stands for no grade, and Canvas's marks for a student who is excused or was not set the work.
pub const NO_GRADE: [&str; 2] = ["", "-"];
const SPARED: [&str; 2] = ["EX", "N/A"];

/// The export's column that `wanted` names, or `None` if a new one is to be added.
pub fn column_to_fill(export: &Roster, wanted: Option<&str>) -> Result<Option<usize>> {
    let Some(header) = export.header.map(|at| &export.records[at]) else {
        bail!(
            "The gradebook has no column that names students, such as `Student` or `Full name`. If its headings are in another language, export it in English."
        );
    };
    ensure!(
        export.column("scale").is_none() || !export.is_moodle_worksheet(),
        "This assignment is graded on a scale, which takes no number. In Moodle, set its grade type to Point, and download the worksheet again."
    );
    let found = match wanted {
        Some(wanted) => named(export, header, &comparable(wanted))?,
        None => export.column("grade").or(export.column(NEW_COLUMN)),
    };
    if let Some(at) = found {
        // Canvas takes points in a column of letters too.
        let mut cells = export
            .students
            .iter()
            .filter_map(|(row, _)| export.records[*row].get(at))
            .map(|it| it.trim());
        let is_label = |cell: &&str| {
            !NO_GRADE.contains(cell)
                && !is_spared(cell)
                && !cell.contains(|c: char| c.is_ascii_digit())
        };
        if let Some(label) = cells.find(is_label).filter(|_| !export.is_canvas_export()) {
            bail!(
                "`{}` holds `{label}`, so it is a scale, which takes no number. Name a column of points.",
                header[at]
            );
        }
    }
    Ok(found)
}

pub fn is_spared(cell: &str) -> bool {
    SPARED.iter().any(|mark| mark.eq_ignore_ascii_case(cell))
}

fn comparable(heading: &str) -> String {
    heading.nfkc().collect::<String>().trim().to_lowercase()
}

fn named(export: &Roster, header: &[String], wanted: &str) -> Result<Option<usize>> {
    // Canvas writes `Homework 3 (1234)`, and Moodle `Assignment: Homework 3 (Real)`.
    let is_it = |name: &str| {
        let bare = name.rsplit_once(" (").map_or(name, |(bare, _)| bare);
        bare == wanted || bare.split_once(": ").is_some_and(|(_, title)| title == wanted)
    };
    let exact = header.iter().position(|name| comparable(name) == wanted);
    let mut loose: Vec<_> =
        (0..header.len()).filter(|&at| is_it(&comparable(&header[at]))).collect();
    let is_not_points = |at: usize| {
        ["(Letter)", "(Percentage)", "(Feedback)"].iter().any(|it| header[at].ends_with(it))
    };
    if loose.iter().any(|&at| !is_not_points(at)) {
        loose.retain(|&at| !is_not_points(at));
    }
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
            !names_students && !is_not_points(at) && !export.records.iter().any(is_read_only),
            "`{}` is not a column for grades.",
            header[at]
        );
    }
    Ok(found)
}

/// What a student's grade is out of, if the export says.
pub fn out_of(
    export: &Roster,
    row: usize,
    column: usize,
    points_row: Option<usize>,
) -> Result<Option<f64>> {
    let stated = points_row.and_then(|at| export.records[at].get(column)).map(String::as_str);
    let stated = stated.or(export.cell(row, "maximum_grade"));
    // Whatever the separator, a lone point is a decimal point to both sites.
    let number = read_column(&[stated], Kind::Float, b',')
        .map_err(|it| anyhow!("What the column is out of is not clear: {}", it.problem))?;
    Ok(number[0].as_f64().filter(|number| *number > 0.0))
}

/// Spells numbers with the export's own decimal mark. Where it shows none, both sites read a point.
pub fn speller(export: &Roster) -> impl Fn(f64) -> String + use<> {
    let mark_of = |cell: &String| {
        let cell = cell.trim();
        let (whole, fraction) = cell.rsplit_once(['.', ','])?;
        let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|it| it.is_ascii_digit());
        let mark = char::from(cell.as_bytes()[whole.len()]);
        let is_number = is_digits(fraction)
            && fraction.len() != 3
            && !whole.contains(mark)
            && is_digits(&whole.replace(['.', ','], ""));
        is_number.then_some(mark)
    };
    let mark = export.records.iter().flatten().find_map(mark_of).unwrap_or('.');
    move |number| points(number).replace('.', &mark.to_string())
}
