//! A CSV file of which nothing is known beforehand: its separator, its titles and its header.

use super::column_types::{is_value, reads_as};
use crate::lesson::records::{MOST_TITLE_ROWS, Record, SEPARATORS, records};
use crate::lesson::sheet::Sheet;
use crate::lesson::{Fault, Spot};
use crate::value::{Kind, Value};

/// Plenty to tell a separator by.
const SAMPLE_BYTES: usize = 64 << 10;

/// Its cells as text, and a note on each title.
pub fn read(text: &str) -> Result<(Sheet, Vec<Fault>), Fault> {
    let separator = separator(text)?;
    let top: Vec<_> = records(text, separator).take(MOST_TITLE_ROWS).collect();
    let header_at = (1..top.len()).find(|&at| is_header_under_titles(&top, at)).unwrap_or(0);
    let rows = records(text, separator).skip(header_at);
    let sheet = Sheet::of_records(&Spot::default(), separator, rows, true)?;
    if sheet.table.columns.is_empty() {
        return Err(Spot::default().fault("This CSV is empty. It needs a header row, at least."));
    }
    let note = |title: &Record| {
        Spot::default().on_line(title.line).fault("This was taken for a title, and left out.")
    };
    Ok((sheet, top[..header_at].iter().map(note).collect()))
}

fn is_header_under_titles(top: &[Record], at: usize) -> bool {
    let (titles, header, rows) = (&top[..at], &top[at], &top[at + 1..]);
    let is_value_cell = |cell: &Value| cell.as_text().is_some_and(is_value);
    if rows.is_empty()
        || is_value_cell(&header.cells[0])
        || rows.iter().any(|row| shares_a_cell(header, row))
    {
        return false;
    }
    let is_set_apart = titles[at - 1].line + 1 < header.line && header.line + 1 == rows[0].line;
    let heads_values =
        |column: usize| rows.iter().all(|row| row.cells.get(column).is_some_and(is_value_cell));
    let is_sure = header.texts().count() == header.cells.len()
        && !header.texts().any(is_value)
        && (is_set_apart || (0..header.cells.len()).any(heads_values));
    let is_prose = |record: &Record| {
        record.cells[1..].iter().any(|it| it.as_text().is_some_and(|it| it.starts_with(' ')))
    };
    let has_words = |record: &Record| record.texts().any(|text| text.contains(' '));
    titles.iter().all(|title| {
        // A lone `name` straight above `Smith, Jo` is a header. So is `,a,b` above an index.
        let is_a_name =
            title.texts().all(|text| text.chars().all(|c| c.is_lowercase() || c == '_'));
        let is_a_header = (!is_set_apart && (is_a_name || (is_prose(header) && !has_words(title))))
            || (title.cells[0].is_null() && title.texts().count() + 1 == header.cells.len());
        let is_shorter = title.texts().count() < header.texts().count();
        let is_over_one_column = header.cells.len() == 1 && has_words(title);
        let is_unlike = is_shorter || is_over_one_column || (is_prose(title) && !is_prose(header));
        !is_a_header
            && !title.is_divided()
            && (title.may_be_title_over(header) || (is_sure && is_unlike))
    })
}

fn separator(text: &str) -> Result<u8, Fault> {
    // The lines before the first separator say nothing about it.
    let Some(first) = text.bytes().position(|byte| SEPARATORS.contains(&byte)) else {
        return Ok(b',');
    };
    let table = &text[text[..first].rfind('\n').map_or(0, |end| end + 1)..];
    let sample = &table.as_bytes()[..table.floor_char_boundary(SAMPLE_BYTES)];
    let found = csv_nose::Sniffer::new().quote(csv_nose::Quote::Some(b'"')).sniff_bytes(sample);
    let found =
        found.map_err(|error| Spot::default().fault(format!("This is not CSV: {error}.")))?;
    // It also tries spaces and slashes, which here are part of a value.
    Ok(Some(found.dialect.delimiter).filter(|it| SEPARATORS.contains(it)).unwrap_or(b','))
}

fn shares_a_cell(header: &Record, row: &Record) -> bool {
    header.cells.iter().zip(&row.cells).any(|(name, cell)| !name.is_null() && name == cell)
}

/// Refuses a header that is a row like the others. The sheet's columns must have their types.
pub fn check_header(sheet: &Sheet) -> Result<(), Fault> {
    let table = &sheet.table;
    let is_like_its_column =
        |&at: &usize| match table.rows.iter().map(|row| &row[at]).find(|cell| !cell.is_null()) {
            Some(Value::Date(_) | Value::Timestamp(_)) => {
                reads_as(&table.columns[at], Kind::Timestamp)
            }
            Some(cell) => cell.as_f64().is_some() && reads_as(&table.columns[at], Kind::Float),
            None => false,
        };
    let alike: Vec<_> = (0..table.columns.len()).filter(is_like_its_column).collect();
    // Years, or columns that are just numbered.
    let numbers: Vec<i64> = alike.iter().filter_map(|&at| table.columns[at].parse().ok()).collect();
    let are_years = alike.first() != Some(&0) && numbers.iter().all(|it| (1900..2100).contains(it));
    let count_up = numbers.len() > 1
        && numbers.windows(2).all(|pair| pair[0].checked_add(1) == Some(pair[1]))
        && (numbers[0] == 0 || alike[0] > 0);
    match alike.first() {
        Some(&at) if numbers.len() < alike.len() || !(are_years || count_up) => Err(sheet.header_place().fault(format!(
            "This line reads as a row, not as a header: `{}` is like the values below it. Add a line that names the columns.",
            table.columns[at]
        ))),
        _ => Ok(()),
    }
}
