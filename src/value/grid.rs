//! Tables as aligned text.

use unicode_width::UnicodeWidthStr;

use super::text::{printable, shorten};
use super::{Table, Value};

pub const MOST_CELL_WIDTH: usize = 48;

/// A cell on one line. Text that could be taken for NULL, for nothing or for other text is quoted.
pub fn cell_text(cell: &Value) -> String {
    let text = match cell {
        Value::Text(text)
            if text.is_empty() || text.trim() != &**text || text.eq_ignore_ascii_case("null") =>
        {
            cell.quoted()
        }
        Value::Text(text) | Value::Other(text) => shorten(text, MOST_CELL_WIDTH),
        _ => cell.head().to_string(),
    };
    shorten(&printable(&text), MOST_CELL_WIDTH)
}

pub fn pad(text: &str, width: usize, to_right: bool) -> String {
    let gap = " ".repeat(width.saturating_sub(text.width()));
    if to_right { gap + text } else { format!("{text}{gap}") }
}

/// Lines for a header, a rule and the rows. Each cell says whether it is set to the right.
pub fn lines(header: &[String], rows: &[Vec<(String, bool)>]) -> Vec<String> {
    let header: Vec<_> =
        header.iter().map(|name| (shorten(&printable(name), MOST_CELL_WIDTH), false)).collect();
    let width =
        |at: usize| rows.iter().chain([&header]).map(|row| row[at].0.width()).max().unwrap_or(0);
    let widths: Vec<_> = (0..header.len()).map(width).collect();
    let rule: Vec<_> = widths.iter().map(|&width| ("─".repeat(width), false)).collect();
    let line = |row: &Vec<(String, bool)>| {
        let cells: Vec<_> = row
            .iter()
            .zip(&widths)
            .map(|((text, to_right), &width)| pad(text, width, *to_right))
            .collect();
        cells.join("  ").trim_end().to_owned()
    };
    [&header, &rule].into_iter().chain(rows).map(line).collect()
}

impl Table {
    pub fn to_text(&self) -> String {
        let row = |row: &Vec<Value>| {
            row.iter().map(|cell| (cell_text(cell), cell.as_f64().is_some())).collect()
        };
        lines(&self.columns, &self.rows.iter().map(row).collect::<Vec<_>>()).join("\n") + "\n"
    }
}
