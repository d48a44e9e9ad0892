//! Written rows, CSV or inline, as tables.

pub use super::spelling::AMBIGUOUS;
use super::{Fault, RowSource, Rows, Snippet, Spot, spelling};
use crate::value::text::{count, suggestion};
use crate::value::{Kind, Row, Table, Value};

const SEPARATORS: [u8; 4] = *b",;\t|";
/// How far down a file its header is looked for.
const MOST_TITLE_ROWS: usize = 30;

/// A table whose cells are all text or NULL, and the place of each row.
pub struct Sheet {
    pub table: Table,
    origin: Spot,
    /// For CSV a line, and for inline rows an index.
    places: Vec<usize>,
    is_inline: bool,
    /// Spreadsheets separate with semicolons exactly where the comma is the decimal mark.
    pub separator: u8,
}

impl Sheet {
    pub fn place(&self, row: usize) -> Spot {
        let place = self.places.get(row).copied().unwrap_or(0);
        if self.is_inline { self.origin.child(place) } else { self.origin.on_line(place) }
    }

    /// Reads a column's text as values of `kind`.
    pub fn convert(&mut self, column: usize, kind: Kind) -> Result<(), Fault> {
        let cells: Vec<_> = self.table.rows.iter().map(|row| row[column].as_text()).collect();
        let values =
            spelling::read_column(&cells, kind, self.separator).map_err(|(row, problem)| {
                self.place(row).fault(format!("Column `{}`: {problem}", self.table.columns[column]))
            })?;
        self.table.rows.iter_mut().zip(values).for_each(|(row, value)| row[column] = value);
        Ok(())
    }
}

/// A header as people write it, made comparable: `Order ID` is `order_id`.
pub fn header_key(name: &str) -> String {
    let words = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("_").to_lowercase()
}

/// Reads rows for a table with these columns. Inline rows give a sheet per run of like rows.
pub fn read_typed(source: &RowSource, columns: &[(&str, Kind)]) -> Result<Vec<Sheet>, Fault> {
    let names: Vec<_> = columns.iter().map(|(name, _)| *name).collect();
    let mut sheets = read(source, &names)?;
    for sheet in &mut sheets {
        for column in 0..sheet.table.columns.len() {
            let written = &sheet.table.columns[column];
            let exact = columns.iter().find(|(name, _)| name == written);
            let loose = || columns.iter().find(|(name, _)| header_key(name) == header_key(written));
            let Some(&(name, kind)) = exact.or_else(loose) else {
                let hint = suggestion(written, names.iter().copied());
                let at = if sheet.is_inline { sheet.place(0) } else { sheet.origin.clone() };
                return Err(at.fault(format!(
                    "`{}` has no column `{written}`.{hint} Its columns are {}.",
                    source.table,
                    names.join(", ")
                )));
            };
            if sheet.table.columns[..column].iter().any(|earlier| earlier == name) {
                return Err(sheet.origin.fault(format!("Column `{name}` is given twice.")));
            }
            sheet.table.columns[column] = name.to_owned();
            sheet.convert(column, kind)?;
        }
    }
    Ok(sheets)
}

/// Reads rows as text. `names` are the columns to expect, if they are known.
pub fn read(source: &RowSource, names: &[&str]) -> Result<Vec<Sheet>, Fault> {
    let rows = match &source.rows {
        Rows::Csv(csv) => return Ok(vec![read_csv(csv, names)?]),
        Rows::Inline(rows) => rows,
    };
    let mut sheets: Vec<Sheet> = Vec::new();
    for (index, cells) in rows.iter().enumerate() {
        let given: Option<Vec<String>> = cells.iter().map(|(name, _)| name.clone()).collect();
        let columns = given.unwrap_or_else(|| names.iter().map(ToString::to_string).collect());
        if cells.is_empty() || cells.len() != columns.len() {
            let has = count(cells.len(), "value");
            let wants = names.join(", ");
            return Err(source.at.child(index).fault(format!("This row has {has}, for {wants}.")));
        }
        if sheets.last().is_none_or(|sheet| sheet.table.columns != columns) {
            let table = Table { columns, rows: vec![] };
            let origin = source.at.clone();
            sheets.push(Sheet { table, origin, places: vec![], is_inline: true, separator: b',' });
        }
        if let Some(sheet) = sheets.last_mut() {
            let cell =
                |(_, text): &(_, Option<String>)| text.as_ref().map_or(Value::Null, Value::text);
            sheet.table.rows.push(cells.iter().map(cell).collect());
            sheet.places.push(index);
        }
    }
    Ok(sheets)
}

pub fn read_csv(csv: &Snippet, names: &[&str]) -> Result<Sheet, Fault> {
    let Some((separator, header_at)) = find_header(&csv.text, names) else {
        return Err(csv.at.fault("This CSV is empty. It needs a header row, at least."));
    };
    let mut records = records(&csv.text, separator).skip(header_at);
    let (header_line, header) = records.next().unwrap_or_default();
    let name = |cell: &Value| cell.as_text().unwrap_or_default().trim().to_owned();
    let table = Table { columns: header.iter().map(name).collect(), rows: vec![] };
    let origin = csv.at.on_line(header_line);
    let mut sheet = Sheet { table, origin, places: vec![], is_inline: false, separator };
    let named: Vec<usize> = (0..header.len()).filter(|&at| !name(&header[at]).is_empty()).collect();
    let width = named.last().map_or(0, |last| last + 1);
    // A header typed as `id, status` says that the space after each separator is not data.
    let is_spaced = header.len() > 1
        && header[1..].iter().all(|it| it.as_text().is_some_and(|it| it.starts_with(' ')));
    for (line, mut row) in records {
        for cell in row.iter_mut().skip(1).filter(|_| is_spaced) {
            if let Some(text) = cell.as_text().and_then(|text| text.strip_prefix(' ')) {
                *cell = if ["", "NULL"].contains(&text) { Value::Null } else { Value::text(text) };
            }
        }
        let has_stray = (0..row.len()).any(|at| !row[at].is_null() && !named.contains(&at));
        if has_stray || row.len() < width {
            let has = count(row.len(), "field");
            let wants = count(named.len(), "column");
            return Err(csv.at.on_line(line).fault(format!(
                "This row has {has}, but the header names {wants}. Quote any value that holds `{}`.",
                char::from(separator)
            )));
        }
        row.resize(header.len(), Value::Null);
        sheet.table.rows.push(row);
        sheet.places.push(line);
    }
    if named.len() < header.len() {
        sheet.table = sheet.table.select(&named);
    }
    Ok(sheet)
}

/// The separator and the index of the header: the record that best matches `names`, or, failing
/// that, the first of the widest that the next record agrees with.
pub fn find_header(text: &str, names: &[&str]) -> Option<(u8, usize)> {
    let keys: Vec<_> = names.iter().map(|name| header_key(name)).collect();
    let mut best = None;
    for separator in SEPARATORS {
        let top: Vec<_> = records(text, separator).take(MOST_TITLE_ROWS).collect();
        for (index, (_, record)) in top.iter().enumerate() {
            let cells = || record.iter().filter_map(Value::as_text);
            let matches = cells().filter(|cell| keys.contains(&header_key(cell))).count();
            let agreed = match top.get(index + 1) {
                Some((_, next)) => next.len() == record.len(),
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

/// The records that are not blank, each with its line from 0.
fn records(text: &str, separator: u8) -> impl Iterator<Item = (usize, Row)> {
    let records = csv_reader(text, separator).into_records().map_while(Result::ok);
    records.filter_map(move |record| {
        let position = record.position()?;
        let rest = text.get(position.byte() as usize..)?;
        let mut raw = rest.trim_start_matches(['\r', '\n']).as_bytes();
        let blank_lines = rest[..rest.len() - raw.len()].matches('\n').count();
        let mut is_blank = true;
        // The csv crate does not say which fields were quoted, so the raw text is followed too.
        let mut cell = |field: &str| {
            let is_quoted = raw.first() == Some(&b'"');
            let quotes = if is_quoted { 2 + field.matches('"').count() } else { 0 };
            raw = raw.get(field.len() + quotes + 1..).unwrap_or_default();
            is_blank &= field.trim().is_empty() && !(is_quoted && record.len() == 1);
            let is_null = !is_quoted && matches!(field, "" | "NULL" | "null" | "\\N");
            if is_null { Value::Null } else { Value::text(field) }
        };
        let row = record.iter().map(&mut cell).collect();
        (!is_blank).then_some((position.line() as usize - 1 + blank_lines, row))
    })
}
