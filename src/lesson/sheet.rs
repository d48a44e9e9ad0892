//! Written rows, CSV or inline, as tables.

use super::records::{Record, SEPARATORS, find_header, header_key, records};
use super::spelling::{self, Misspelling};
use super::{Fault, RowSource, Rows, Snippet, Spot};
use crate::value::text::{count, suggestion};
use crate::value::{Kind, Table, Value};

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
    pub fn header_place(&self) -> &Spot {
        &self.origin
    }

    pub fn place(&self, row: usize) -> Spot {
        let place = self.places.get(row).copied().unwrap_or(0);
        if self.is_inline { self.origin.child(place) } else { self.origin.on_line(place) }
    }

    /// Reads a column's text as values of `kind`.
    pub fn convert(&mut self, column: usize, kind: Kind) -> Result<(), Fault> {
        let values = self.read_as(column, kind).map_err(|it| self.fault(column, it))?;
        self.set_column(column, values);
        Ok(())
    }

    pub fn read_as(&self, column: usize, kind: Kind) -> Result<Vec<Value>, Misspelling> {
        let cells: Vec<_> = self.table.rows.iter().map(|row| row[column].as_text()).collect();
        spelling::read_column(&cells, kind, self.separator)
    }

    pub fn fault(&self, column: usize, Misspelling { row, problem, .. }: Misspelling) -> Fault {
        self.place(row).fault(format!("Column `{}`: {problem}", self.table.columns[column]))
    }

    pub fn set_column(&mut self, column: usize, values: Vec<Value>) {
        self.table.rows.iter_mut().zip(values).for_each(|(row, value)| row[column] = value);
    }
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

/// Reads a lesson's CSV, whose header is the line that best matches `names`.
pub fn read_csv(csv: &Snippet, names: &[&str]) -> Result<Sheet, Fault> {
    let Some((separator, header_at)) = find_header(&csv.text, names, SEPARATORS) else {
        return Err(csv.at.fault("This CSV is empty. It needs a header row, at least."));
    };
    let top: Vec<_> = records(&csv.text, separator).take(header_at + 2).collect();
    let is_known = top[header_at]
        .texts()
        .any(|cell| names.iter().any(|name| header_key(name) == header_key(cell)));
    let is_lost = |record: &&Record| match top.get(header_at + 1) {
        Some(row) if is_known => record.is_like(row),
        _ => !is_known && !record.may_be_title_over(&top[header_at]),
    };
    if let Some(lost) = top[..header_at].iter().find(is_lost) {
        let header = top[header_at].line + 1;
        return Err(csv.at.on_line(lost.line).fault(format!(
            "Line {header} reads as the header, so this line would be left out. Put the header first, and give every row its columns."
        )));
    }
    Sheet::of_records(&csv.at, separator, records(&csv.text, separator).skip(header_at), false)
}

impl Sheet {
    /// The first record is the header. With `takes_unnamed`, values under an empty heading are a
    /// column, as an index that pandas or R wrote is.
    pub fn of_records(
        file: &Spot,
        separator: u8,
        records: impl Iterator<Item = Record>,
        takes_unnamed: bool,
    ) -> Result<Self, Fault> {
        let mut records = records.map(|record| {
            record.well_quoted().map_err(|(line, problem)| file.on_line(line).fault(problem))
        });
        let Record { line, cells: header, .. } = records.next().transpose()?.unwrap_or_default();
        let name = |cell: &Value| cell.as_text().unwrap_or_default().trim().to_owned();
        let table = Table { columns: header.iter().map(name).collect(), rows: vec![] };
        let mut sheet =
            Self { table, origin: file.on_line(line), places: vec![], is_inline: false, separator };
        let mut is_column: Vec<_> =
            sheet.table.columns.iter().map(|name| !name.is_empty()).collect();
        let width = is_column.iter().rposition(|it| *it).map_or(0, |last| last + 1);
        // A header typed as `id, status` says that the space after each separator is not data.
        let is_spaced = header.len() > 1
            && header[1..].iter().all(|it| it.as_text().is_some_and(|it| it.starts_with(' ')));
        for record in records {
            let Record { line, cells: mut row, .. } = record?;
            for cell in row.iter_mut().skip(1).filter(|_| is_spaced) {
                if let Some(text) = cell.as_text().and_then(|text| text.strip_prefix(' ')) {
                    *cell =
                        if ["", "NULL"].contains(&text) { Value::Null } else { Value::text(text) };
                }
            }
            for (is_column, cell) in
                is_column[..width].iter_mut().zip(&row).filter(|_| takes_unnamed)
            {
                *is_column |= !cell.is_null();
            }
            let has_stray =
                (0..row.len()).any(|at| !row[at].is_null() && is_column.get(at) != Some(&true));
            if has_stray || row.len() < width {
                let has = count(row.len(), "field");
                let wants = count(is_column.iter().filter(|it| **it).count(), "column");
                let separator = printable_separator(separator);
                let advice = match has_stray {
                    true => {
                        format!("Quote any value that holds {separator}, or name every column.")
                    }
                    false => format!(
                        "Add {separator} for each value that is empty, or remove the line if it is a note."
                    ),
                };
                return Err(file
                    .on_line(line)
                    .fault(format!("This row has {has}, but the header names {wants}. {advice}")));
            }
            row.resize(header.len(), Value::Null);
            sheet.table.rows.push(row);
            sheet.places.push(line);
        }
        if is_column.contains(&false) {
            sheet.table =
                sheet.table.select(&Vec::from_iter((0..header.len()).filter(|&at| is_column[at])));
        }
        Ok(sheet)
    }
}

fn printable_separator(separator: u8) -> String {
    if separator == b'\t' { "a tab".into() } else { format!("`{}`", char::from(separator)) }
}
