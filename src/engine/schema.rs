//! What an engine says about a dataset's tables.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::lesson::Dialect;
use crate::sql::{Flavor, Tokens, identifier, identifiers};
use crate::value::{Database, Kind, Row, Table, Value};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Schema {
    pub flavor: Flavor,
    pub dialect: Option<Dialect>,
    /// Parents before children.
    pub tables: Vec<TableDef>,
    /// Sequences, types and macros, which come before the tables.
    pub prelude: Vec<String>,
    /// Indexes, views and triggers, which come after.
    pub extras: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TableDef {
    pub name: String,
    /// The stored columns. Computed ones are left to the engine.
    pub columns: Vec<Column>,
    pub has_computed_columns: bool,
    pub primary_key: Vec<usize>,
    /// Every set of columns that is unique, the primary key included.
    pub unique: Vec<Vec<usize>>,
    pub foreign_keys: Vec<ForeignKey>,
    pub checks: Vec<String>,
    pub sql: String,
    /// The CREATE TABLE for working copies. On DuckDB it omits foreign keys, which refuse right loads.
    pub working_sql: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Column {
    pub name: String,
    pub declared: String,
    pub kind: Kind,
    pub not_null: bool,
    pub default: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ForeignKey {
    pub columns: Vec<usize>,
    pub parent: String,
    /// Empty means the parent's primary key.
    pub parent_columns: Vec<String>,
}

/// A foreign key with everything looked up.
pub struct Link {
    pub child: usize,
    pub columns: Vec<usize>,
    pub parent: usize,
    pub parent_columns: Vec<usize>,
}

impl TableDef {
    pub fn position(&self, column: &str) -> Option<usize> {
        self.columns.iter().position(|it| it.name.eq_ignore_ascii_case(column))
    }

    pub fn column_names(&self) -> Vec<String> {
        self.columns.iter().map(|column| column.name.clone()).collect()
    }

    pub fn with_rows(&self, rows: &[Row]) -> Table {
        Table { columns: self.column_names(), rows: rows.to_vec() }
    }

    /// A column's constraints in a few words: `key`, `not null`, `→ customers`.
    pub fn notes(&self, column: usize) -> String {
        let mut notes = Vec::new();
        if self.primary_key.contains(&column) {
            notes.push("primary key".to_owned());
        } else if self.columns[column].not_null {
            notes.push("not null".to_owned());
        }
        for key in
            self.unique.iter().filter(|key| key.contains(&column) && **key != self.primary_key)
        {
            let others = key.iter().filter(|&&at| at != column).map(|&at| &self.columns[at].name);
            let others = identifiers(others);
            notes.push(if others.is_empty() {
                "unique".into()
            } else {
                format!("unique with {others}")
            });
        }
        let links = self.foreign_keys.iter().filter(|key| key.columns.contains(&column));
        notes.extend(links.map(|key| format!("→ {}", key.parent)));
        notes.join(", ")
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

impl Schema {
    pub fn empty(flavor: Flavor, dialect: Option<Dialect>) -> Self {
        Self { flavor, dialect, tables: vec![], prelude: vec![], extras: vec![] }
    }

    pub fn position(&self, table: &str) -> Option<usize> {
        self.tables.iter().position(|it| it.name.eq_ignore_ascii_case(table))
    }

    pub fn table_names(&self) -> impl Iterator<Item = &str> {
        self.tables.iter().map(|table| table.name.as_str())
    }

    pub fn links(&self) -> Vec<Link> {
        let link = |child: usize, key: &ForeignKey| {
            let parent = self.position(&key.parent)?;
            let named = key.parent_columns.iter().map(|name| self.tables[parent].position(name));
            let parent_columns = match named.collect::<Option<Vec<_>>>()? {
                none if none.is_empty() => self.tables[parent].primary_key.clone(),
                named => named,
            };
            let fits = parent_columns.len() == key.columns.len();
            fits.then(|| Link { child, columns: key.columns.clone(), parent, parent_columns })
        };
        let keys = self
            .tables
            .iter()
            .enumerate()
            .flat_map(|(at, it)| it.foreign_keys.iter().map(move |key| (at, key)));
        keys.filter_map(|(child, key)| link(child, key)).collect()
    }

    /// The table and row of each row whose parent is missing, with the parent table.
    pub fn orphans(&self, database: &Database) -> Vec<(usize, usize, usize)> {
        let mut orphans = Vec::new();
        for link in self.links() {
            let parents = database.0[link.parent].iter();
            let keys: HashSet<_> =
                parents.filter_map(|row| key_text(row, &link.parent_columns)).collect();
            for (at, row) in database.0[link.child].iter().enumerate() {
                if key_text(row, &link.columns).is_some_and(|key| !keys.contains(&key)) {
                    orphans.push((link.child, at, link.parent));
                }
            }
        }
        orphans
    }

    pub(super) fn sort_parents_first(&mut self) {
        let mut waiting = std::mem::take(&mut self.tables);
        while !waiting.is_empty() {
            let waits_for = |table: &TableDef, other: &TableDef| {
                other.name != table.name
                    && table
                        .foreign_keys
                        .iter()
                        .any(|key| key.parent.eq_ignore_ascii_case(&other.name))
            };
            let ready =
                waiting.iter().position(|it| !waiting.iter().any(|other| waits_for(it, other)));
            self.tables.push(waiting.remove(ready.unwrap_or(0)));
        }
    }

    /// The schema with just these tables and their foreign-key parents.
    pub fn cut_down(&self, mut keep: Vec<usize>) -> Self {
        let links = self.links();
        while let Some(link) =
            links.iter().find(|it| keep.contains(&it.child) && !keep.contains(&it.parent))
        {
            keep.push(link.parent);
        }
        let (kept, dropped): (Vec<_>, Vec<_>) =
            (0..self.tables.len()).partition(|at| keep.contains(at));
        let mentions = |sql: &str, name: &str| Tokens::new(sql, self.flavor).mentions(name);
        let mut gone: Vec<String> =
            dropped.iter().map(|&at| self.tables[at].name.clone()).collect();
        let mut extras = self.extras.clone();
        extras.retain(|sql| {
            let stays = !gone.iter().any(|name| mentions(sql, name));
            gone.extend(created(sql, self.flavor, "VIEW").filter(|_| !stays));
            stays
        });
        // A sequence goes with the tables that draw on it.
        let serves = |tables: &[usize], name: &str| {
            tables.iter().any(|&at| self.tables[at].sql.contains(name))
        };
        let mut prelude = self.prelude.clone();
        prelude.retain(|sql| {
            created(sql, self.flavor, "SEQUENCE")
                .is_none_or(|name| serves(&kept, &name) || !serves(&dropped, &name))
        });
        let tables = kept.iter().map(|&at| self.tables[at].clone()).collect();
        Self { tables, prelude, extras, ..*self }
    }

    pub fn tables_named_in(&self, sql: &str) -> Vec<usize> {
        let tokens = Tokens::new(sql, self.flavor);
        (0..self.tables.len()).filter(|&at| tokens.mentions(&self.tables[at].name)).collect()
    }

    /// Whether this schema has every table of `whole` that some SQL names.
    pub fn covers(&self, whole: &Self, sql: &str) -> bool {
        whole.tables_named_in(sql).iter().all(|&at| self.position(&whole.tables[at].name).is_some())
    }

    /// The part of a database of the schema `whole` that belongs to this one.
    pub fn take_from(&self, whole: &Self, database: &Database) -> Database {
        let rows = |name| whole.position(name).map(|at| database.0[at].clone()).unwrap_or_default();
        Database(self.table_names().map(rows).collect())
    }

    /// SQL that makes the schema with these rows. Triggers come last, so that no row sets one off.
    pub fn script(&self, database: &Database) -> String {
        let ended = |sql: &String| format!("{};\n", sql.trim_end_matches(';'));
        let tables = self.prelude.iter().chain(self.tables.iter().map(|table| &table.sql));
        tables
            .map(ended)
            .chain([self.inserts(database)])
            .chain(self.extras.iter().map(ended))
            .collect()
    }

    /// SQL that fills the empty schema, one row a statement, parents first.
    pub fn inserts(&self, database: &Database) -> String {
        let links = self.links();
        let mut sql = String::new();
        for (at, table) in self.tables.iter().enumerate() {
            let head = format!(
                "INSERT INTO {} ({})",
                identifier(&table.name),
                identifiers(&table.column_names())
            );
            let own: Vec<_> = links.iter().filter(|it| it.child == at && it.parent == at).collect();
            for row in parents_first(&database.0[at], &own) {
                let cells: Vec<_> = row.iter().map(Value::literal).collect();
                sql += &format!("{head} VALUES ({});\n", cells.join(", "));
            }
        }
        sql
    }
}

/// The rows of a table that refers to itself, each after the row that it refers to.
fn parents_first<'a>(rows: &'a [Row], links: &[&Link]) -> Vec<&'a Row> {
    let by_key = |link: &&Link| -> std::collections::HashMap<_, _> {
        (0..rows.len())
            .filter_map(|at| Some((key_text(&rows[at], &link.parent_columns)?, at)))
            .collect()
    };
    let indexes: Vec<_> = links.iter().map(by_key).collect();
    let mut ordered = Vec::new();
    let mut seen = vec![false; rows.len()];
    for start in 0..rows.len() {
        let mut stack = if seen[start] { vec![] } else { vec![start] };
        while let Some(&at) = stack.last() {
            seen[at] = true;
            let parent = |(link, index): (&&Link, &std::collections::HashMap<_, usize>)| {
                index
                    .get(&key_text(&rows[at], &link.columns)?)
                    .copied()
                    .filter(|&parent| !seen[parent])
            };
            match links.iter().zip(&indexes).find_map(parent) {
                Some(parent) => stack.push(parent),
                None => ordered.extend(stack.pop().map(|at| &rows[at])),
            }
        }
    }
    ordered
}

/// The name of the `what` that a CREATE statement makes, if it makes one.
pub(super) fn created(sql: &str, flavor: Flavor, what: &str) -> Option<String> {
    let tokens = Tokens::new(sql, flavor);
    let at = tokens.find(0..5, what).filter(|_| tokens.is(0, "CREATE"))? + 1;
    Some(tokens.unquoted(if tokens.is_phrase(at, "IF NOT EXISTS") { at + 3 } else { at }))
}

/// What a declared type holds. SQLite's DATE and TIMESTAMP hold text, but in those shapes.
pub(super) fn kind_of(declared: &str, flavor: Flavor) -> Kind {
    let declared = declared.to_uppercase();
    let name = declared.split('(').next().unwrap_or_default();
    let has = |parts: &str| parts.split(' ').any(|part| name.contains(part));
    let scale =
        declared.split_once(',').and_then(|(_, rest)| rest.trim_matches([' ', ')']).parse().ok());
    match () {
        () if declared.ends_with(']') || has("INTERVAL BLOB STRUCT MAP") => Kind::Other,
        () if has("INT SERIAL") => Kind::Int,
        () if has("CHAR TEXT CLOB STRING ENUM") => Kind::Text,
        () if has("BOOL") => Kind::Bool,
        () if has("TIMESTAMP DATETIME") => Kind::Timestamp,
        () if has("DATE") => Kind::Date,
        () if has("DEC NUM MONEY") => {
            Kind::Decimal(scale.unwrap_or(if declared.contains('(') { 0 } else { 2 }))
        }
        () if has("REAL FLOA DOUB") => Kind::Float,
        () if flavor == Flavor::Sqlite && name.is_empty() => Kind::Text,
        () => Kind::Other,
    }
}
