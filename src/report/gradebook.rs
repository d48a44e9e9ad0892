//! A gradebook of our own, as CSV.

use anyhow::Result;

use super::class::Class;
use super::{points, points_or_ungraded};
use crate::grade::Verdict;
use crate::value::text::{printable, spreadsheet_safe};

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
                    .map(|mark| points_or_ungraded(mark.earned(worth)))
                    .unwrap_or_default(),
            );
        }
        let late = if marks.iter().flatten().any(|mark| mark.late) { "late" } else { "" };
        writer.write_record(row.into_iter().chain([
            points_or_ungraded(class.earned(marks)),
            points(class.possible()),
            late.into(),
        ]))?;
    }
    Ok(writer.into_inner()?)
}
