//! CSV text as records, and which of them is the header.

use crate::value::{Row, Value};

pub const SEPARATORS: &[u8] = b",;\t|";
/// How far down a file its header is looked for.
pub const MOST_TITLE_ROWS: usize = 30;

/// A line of CSV that is not blank. Its cells are text or NULL.
#[derive(Default)]
pub struct Record {
    /// From 0.
    pub line: usize,
    pub cells: Row,
    /// The line of a quote that does not end where its cell does.
    stray_quote: Option<usize>,
}

impl Record {
    /// Else the line at fault, and what is wrong. The csv crate would read on into the next rows.
    pub fn well_quoted(self) -> Result<Self, (usize, &'static str)> {
        match self.stray_quote {
            Some(line) => Err((
                line,
                "A double quote opens a value here, and none closes it at its end. Put the whole value in quotes, and write each quote inside it twice.",
            )),
            None => Ok(self),
        }
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().filter_map(Value::as_text).filter(|text| !text.trim().is_empty())
    }

    /// Whether it has a row's shape: as many cells, and digits where that row has them.
    pub fn is_like(&self, row: &Self) -> bool {
        let has_digits = |cell: &Value| {
            cell.as_text().is_some_and(|it| it.trim().starts_with(|c: char| c.is_ascii_digit()))
        };
        self.cells.len() == row.cells.len()
            && self.texts().count() > 1
            && self.cells.iter().zip(&row.cells).any(|(a, b)| has_digits(a) && has_digits(b))
            && self
                .cells
                .iter()
                .zip(&row.cells)
                .all(|(a, b)| a.is_null() || b.is_null() || has_digits(a) == has_digits(b))
    }

    /// Whether it could be a header with another separator.
    pub fn is_divided(&self) -> bool {
        self.texts().any(|text| text.trim().contains([';', '\t']) && !text.starts_with("sep="))
    }

    pub fn may_be_title_over(&self, header: &Self) -> bool {
        2 * self.texts().count() <= header.texts().count() && !self.is_divided()
    }
}

/// A header as people write it, made comparable: `Order ID` is `order_id`.
pub fn header_key(name: &str) -> String {
    let words = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("_").to_lowercase()
}

/// The separator and the index of the header: the record that best matches `names`, or, failing
/// that, the first of the widest that the next record agrees with.
pub fn find_header(text: &str, names: &[&str], separators: &[u8]) -> Option<(u8, usize)> {
    let keys: Vec<_> = names.iter().map(|name| header_key(name)).collect();
    let mut best = None;
    for &separator in separators {
        let top: Vec<_> = records(text, separator).take(MOST_TITLE_ROWS).collect();
        for (index, record) in top.iter().enumerate() {
            let cells = || record.cells.iter().filter_map(Value::as_text);
            let matches = cells().filter(|cell| keys.contains(&header_key(cell))).count();
            let agreed = match top.get(index + 1) {
                Some(next) => next.cells.len() == record.cells.len(),
                None => index == 0,
            };
            let score = (matches, if agreed { cells().count() } else { 0 });
            if best.is_none_or(|(best, _)| score > best) {
                best = Some((score, (separator, index)));
            }
        }
    }
    best.map(|(_, place)| place)
}

/// Reads rows of any length, taking none of them for a header.
pub fn csv_reader(text: &str, separator: u8) -> csv::Reader<&[u8]> {
    let mut builder = csv::ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(separator).from_reader(text.as_bytes())
}

pub fn records(text: &str, separator: u8) -> impl Iterator<Item = Record> {
    // Text in memory, in rows of any length, gives the reader nothing to fail on.
    csv_reader(text, separator).into_records().flatten().filter_map(move |record| {
        let position = record.position()?;
        let rest = text.get(position.byte() as usize..)?;
        let mut raw = rest.trim_start_matches(['\r', '\n']).as_bytes();
        let line =
            position.line() as usize - 1 + rest[..rest.len() - raw.len()].matches('\n').count();
        let (mut is_blank, mut stray_quote, mut cell_line) = (true, None, line);
        // The csv crate does not say which fields were quoted, so the raw text is followed too.
        let mut cell = |field: &str| {
            let is_quoted = raw.first() == Some(&b'"');
            let is_written = |inside: &str| {
                raw.starts_with(format!("\"{}\"", inside.replace('"', "\"\"")).as_bytes())
            };
            if is_quoted && !is_written(field) && !is_written(field.trim_end_matches(' ')) {
                stray_quote = stray_quote.or(Some(cell_line));
            }
            cell_line += field.matches('\n').count();
            let quotes = if is_quoted { 2 + field.matches('"').count() } else { 0 };
            raw = raw.get(field.len() + quotes + 1..).unwrap_or_default();
            is_blank &= field.trim().is_empty() && !(is_quoted && record.len() == 1);
            let is_null = !is_quoted && matches!(field, "" | "NULL" | "null" | "\\N");
            if is_null { Value::Null } else { Value::text(field) }
        };
        let cells = record.iter().map(&mut cell).collect();
        (!is_blank).then_some(Record { line, cells, stray_quote })
    })
}
