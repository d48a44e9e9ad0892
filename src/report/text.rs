//! One result as plain text, for the terminal and for feedback.

use super::record::{Cell, Finding};
use super::{Record, Sheet};
use crate::value::grid;
use crate::value::text::{count, printable, printable_lines};

const WIDTH: usize = 96;

pub fn verdict(record: &Record) -> String {
    let mut text = format!("{}: {}", record.verdict.headline(), printable(&record.lab));
    if let Some(score) = record.score.filter(|score| *score > 0.0 && *score < 1.0) {
        text += &format!(" (score {score})");
    }
    text += if record.late { " (handed in late)\n" } else { "\n" };
    for check in &record.checks {
        text += &format!("  {} {}\n", check.state.mark(), printable(&check.name));
    }
    for found in &record.findings {
        text += &format!("\n{}", finding(found, record.answer.as_deref().unwrap_or_default()));
    }
    if let Some(example) = &record.counterexample {
        text += &match example.rows {
            0 => "\nIt goes wrong when the tables are empty.\n".to_owned(),
            rows => format!("\nIt goes wrong on {}:\n", count(rows, "row")),
        };
        let outputs =
            example.expected.iter().zip(&example.actual).flat_map(|(left, right)| [left, right]);
        let inputs = example.tables.iter().filter(|_| example.rows > 0);
        inputs
            .chain(outputs)
            .for_each(|it| text += &format!("\n{}", textwrap::indent(&sheet(it), "  ")));
        if example.rows > 0 {
            text += &format!(
                "\nThe same rows as SQL:\n\n{}\n",
                textwrap::indent(&printable_lines(&example.sql), "  ")
            );
        }
    }
    record.notes.iter().for_each(|note| text += &format!("\n{}\n", wrapped(note)));
    text
}

/// A finding, and under it the line of the answer that it points at.
pub fn finding(finding: &Finding, answer: &str) -> String {
    let mut text = wrapped(&finding.message) + "\n";
    let line = finding.line.and_then(|number| answer.lines().nth(number.checked_sub(1)?));
    if let Some(((number, column), line)) = finding.line.zip(finding.column).zip(line) {
        let skipped = column.saturating_sub(WIDTH * 3 / 4);
        let shown = printable(&line.replace('\t', " "))
            .chars()
            .skip(skipped)
            .take(WIDTH)
            .collect::<String>();
        let before: String = shown.chars().take(column.saturating_sub(skipped + 1)).collect();
        let indent = " ".repeat(unicode_width::UnicodeWidthStr::width(before.as_str()));
        text += &format!("  {number:>4} | {shown}\n       | {indent}^\n");
    }
    text
}

/// Breaks only at spaces, so that a date stays whole.
fn wrapped(text: &str) -> String {
    let options = textwrap::Options::new(WIDTH).word_separator(textwrap::WordSeparator::AsciiSpace);
    textwrap::fill(
        &printable_lines(text),
        options.word_splitter(textwrap::WordSplitter::NoHyphenation),
    )
}

fn sheet(sheet: &Sheet) -> String {
    let name = printable(&sheet.name);
    if sheet.rows.is_empty() {
        return format!("{name}: no rows\n");
    }
    let cell = |cell: Cell| {
        (if cell.differs { format!("«{}»", cell.text) } else { cell.text }, cell.is_number)
    };
    let rows: Vec<_> =
        sheet.cells().into_iter().map(|row| row.into_iter().map(cell).collect()).collect();
    format!("{name}\n{}\n", grid::lines(&sheet.columns, &rows).join("\n"))
}
