use serde::{Deserialize, Serialize};

use super::Value;

pub type Row = Vec<Value>;

/// Rows under column names: a result, or the contents of a table.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Table {
    pub columns: Vec<String>,
    pub rows: Vec<Row>,
}

impl Table {
    pub fn position(&self, column: &str) -> Option<usize> {
        self.columns.iter().position(|name| name.eq_ignore_ascii_case(column))
    }

    /// The positions of those of `columns` that the table has.
    pub fn positions(&self, columns: &[String]) -> Vec<usize> {
        columns.iter().filter_map(|column| self.position(column)).collect()
    }

    /// The table with just these columns, in this order.
    pub fn select(&self, positions: &[usize]) -> Self {
        let pick = |row: &Row| positions.iter().map(|&at| row[at].clone()).collect();
        Self {
            columns: positions.iter().map(|&at| self.columns[at].clone()).collect(),
            rows: self.rows.iter().map(pick).collect(),
        }
    }

    /// CSV in which NULL is an empty field and the empty string is `""`.
    ///
    /// The `csv` crate writes both the same way, so fields are quoted here.
    pub fn to_csv(&self, protect: impl Fn(&str) -> String) -> String {
        let field = |text: String| {
            let needs_quotes = text.is_empty()
                || text.trim() != text
                || text.eq_ignore_ascii_case("null")
                || text.contains([',', ';', '|', '\t', '"', '\n', '\r', '\\']);
            if needs_quotes { format!("\"{}\"", text.replace('"', "\"\"")) } else { text }
        };
        let cell = |value: &Value| match value {
            Value::Null => String::new(),
            Value::Text(text) => field(protect(text)),
            other => field(other.to_string()),
        };
        let header: Vec<_> = self.columns.iter().map(|name| field(protect(name))).collect();
        let mut csv = header.join(",") + "\n";
        for row in &self.rows {
            // A row of empty fields would be read back as a blank line.
            if row.iter().all(Value::is_null) {
                csv += &vec!["NULL"; row.len()].join(",");
            } else {
                csv += &row.iter().map(cell).collect::<Vec<_>>().join(",");
            }
            csv.push('\n');
        }
        csv
    }
}

/// The rows of every table of a schema, in the schema's order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Database(pub Vec<Vec<Row>>);

impl Database {
    pub fn empty(tables: usize) -> Self {
        Self(vec![Vec::new(); tables])
    }

    pub fn reversed(&self) -> Self {
        Self(self.0.iter().map(|rows| rows.iter().rev().cloned().collect()).collect())
    }

    pub fn row_count(&self) -> usize {
        self.0.iter().map(Vec::len).sum()
    }
}

/// A key's cells in a form that can be hashed, unless one is NULL. Type is ignored, as it is when
/// SQLite matches a text column with the integer key that it refers to.
pub fn key_text(row: &[Value], columns: &[usize]) -> Option<String> {
    let mut key = String::new();
    for cell in columns.iter().map(|&at| &row[at]) {
        if cell.is_null() {
            return None;
        }
        let text = cell.to_string();
        let is_fraction = cell.as_f64().is_some() && text.contains('.');
        key += if is_fraction { text.trim_end_matches('0').trim_end_matches('.') } else { &text };
        key.push('\0');
    }
    Some(key)
}
