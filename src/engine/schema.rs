//! What an engine says about a dataset's tables.

use serde::{Deserialize, Serialize};

use super::Import;
use crate::sql::{Dialect, Tokens, created};
use crate::value::{Database, Kind, Row, Table, Value};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Schema {
    pub dialect: Dialect,

    /// Parents before children.
    pub tables: Vec<TableDef>,
    /// Sequences, types and macros, which come before the tables.
    pub prelude: Vec<String>,
    /// Indexes, views and triggers, which come after.
    pub extras: Vec<String>,
    pub sequences: Vec<Sequence>,
    /// It has functions or procedures, through which a write can do anything.
    pub has_code: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sequence {
    /// As SQL spells it.
    pub name: String,
    /// Its statement in the prelude, unless a table brings it along.
    pub sql: Option<String>,
    /// The least and the most that it may give next.
    pub first: i64,
    pub last: i64,
    /// The tables and columns that draw on it.
    pub columns: Vec<(String, String)>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TableDef {
    /// As lessons and people know it: `orders`, or `staging.orders`.
    pub name: String,
    /// Without its namespace.
    pub bare_name: String,
    /// As SQL spells it.
    pub sql_name: String,
    /// As SQL spells it so that no temporary table can hide it.
    pub qualified: String,
    /// What follows FROM to reach its own rows.
    pub(super) own_rows: String,
    /// The stored columns. Computed ones are left to the engine.
    pub columns: Vec<Column>,
    pub has_computed_columns: bool,
    pub primary_key: Vec<usize>,
    /// Every set of columns that is unique, the primary key included.
    pub unique: Vec<Vec<usize>>,
    pub foreign_keys: Vec<ForeignKey>,
    pub checks: Vec<String>,
    /// It has keys that only the engine can apply, or types whose values the engine respells.
    pub needs_sifting: bool,
    pub sql: String,
    /// The CREATE TABLE for working copies. On DuckDB it omits foreign keys, which refuse right loads.
    pub working_sql: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Column {
    pub name: String,
    pub declared: String,
    /// The declared type, or the one under it if that is a domain.
    pub base: String,
    pub kind: Kind,
    /// All the values of an enum.
    pub labels: Vec<String>,
    pub not_null: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ForeignKey {
    pub columns: Vec<usize>,
    pub parent: String,
    /// Empty means the parent's primary key.
    pub parent_columns: Vec<String>,
    /// What deleting the parent does to the row, unless it is refused.
    pub on_delete: Option<String>,
}

/// A foreign key with everything looked up.
pub struct Link {
    pub child: usize,
    pub columns: Vec<usize>,
    pub parent: usize,
    pub parent_columns: Vec<usize>,
}

impl TableDef {
    /// A table of an engine that keeps all of them in `main`.
    pub(super) fn in_main(name: String, dialect: Dialect) -> Self {
        let sql_name = dialect.identifier(&name);
        let qualified = format!("main.{sql_name}");
        Self {
            bare_name: name.clone(),
            name,
            sql_name,
            own_rows: qualified.clone(),
            qualified,
            ..Self::default()
        }
    }

    /// The SELECT that reads its stored columns. With `*`, a column that was added shows.
    pub(super) fn select(&self, dialect: Dialect) -> String {
        let columns = if self.has_computed_columns {
            dialect.identifiers(&self.column_names())
        } else {
            "*".into()
        };
        format!("SELECT {columns} FROM {}", self.own_rows)
    }

    /// Whether some SQL may be about this table.
    pub fn is_named_in(&self, tokens: &Tokens) -> bool {
        tokens.mentions(&self.bare_name)
    }

    pub fn position(&self, column: &str) -> Option<usize> {
        let exact = self.columns.iter().position(|it| it.name == column);
        exact.or_else(|| self.columns.iter().position(|it| it.name.eq_ignore_ascii_case(column)))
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
            let others = key.iter().filter(|&&at| at != column).map(|&at| &*self.columns[at].name);
            let others = others.collect::<Vec<_>>().join(", ");
            notes.push(if others.is_empty() {
                "unique".into()
            } else {
                format!("unique with {others}")
            });
        }
        let links = self.foreign_keys.iter().filter(|key| key.columns.contains(&column));
        notes.extend(links.map(|key| match &key.on_delete {
            Some(action) => format!("→ {} (on delete {action})", key.parent),
            None => format!("→ {}", key.parent),
        }));
        notes.join(", ")
    }
}

impl Schema {
    pub fn empty(dialect: Dialect) -> Self {
        Self {
            dialect,
            tables: vec![],
            prelude: vec![],
            extras: vec![],
            sequences: vec![],
            has_code: false,
        }
    }

    /// Finds a table by its name, in any letter case and with or without its namespace.
    pub fn position(&self, table: &str) -> Option<usize> {
        let find = |is_it: &dyn Fn(&TableDef) -> bool| self.tables.iter().position(is_it);
        find(&|it| it.name == table)
            .or_else(|| find(&|it| it.name.eq_ignore_ascii_case(table)))
            .or_else(|| find(&|it| it.qualified.eq_ignore_ascii_case(table)))
            .or_else(|| {
                let mut alike = (0..self.tables.len())
                    .filter(|&at| self.tables[at].bare_name.eq_ignore_ascii_case(table));
                alike.next().filter(|_| alike.next().is_none())
            })
    }

    /// The table whose name starts at a token, and the index of that name's last token.
    pub fn table_at(&self, tokens: &Tokens, at: usize) -> Option<(&TableDef, usize)> {
        let (path, end) = tokens.name(at).map(|_| tokens.path(at))?;
        Some((&self.tables[self.position(&path.join("."))?], end - 1))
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
            // Following parents for long enough ends on a cycle, and not on a table that only waits for one.
            let parent = |at: usize| {
                waiting.iter().position(|other| waits_for(&waiting[at], other)).unwrap_or(at)
            };
            let next = ready.unwrap_or_else(|| {
                let start = (0..waiting.len()).fold(0, |at, _| parent(at));
                let cycle =
                    std::iter::successors(Some(start), |&at| Some(parent(at))).take(waiting.len());
                let may_go_first = |at: &usize| {
                    let mut keys = waiting[*at]
                        .foreign_keys
                        .iter()
                        .filter(|key| key.parent.eq_ignore_ascii_case(&waiting[parent(*at)].name));
                    keys.all(|key| {
                        key.columns.iter().any(|&column| !waiting[*at].columns[column].not_null)
                    })
                };
                cycle.into_iter().find(may_go_first).unwrap_or(start)
            });
            self.tables.push(waiting.remove(next));
        }
    }

    /// What makes a working copy, in order.
    pub(super) fn working_definitions(&self) -> impl Iterator<Item = &String> {
        let tables = self.tables.iter().map(|table| &table.working_sql);
        self.prelude.iter().chain(tables).chain(&self.extras)
    }

    /// Whether some SQL may read a 4-byte float. Without SQL, whether any could.
    pub fn has_short_floats(&self, sql: Option<&str>) -> bool {
        let tokens = sql.map(|sql| Tokens::new(sql, self.dialect));
        let mut columns = self.tables.iter().flat_map(|table| &table.columns);
        !self.dialect.traits().has_loose_types
            && columns.any(|it| {
                ["real", "FLOAT"].contains(&it.base.as_str())
                    && tokens.as_ref().is_none_or(|sql| sql.mentions(&it.name))
            })
    }

    /// Whether a foreign key or a trigger could act on rows that are put in.
    pub(super) fn has_rules(&self) -> bool {
        self.extras.iter().any(|sql| created(sql, self.dialect, "TRIGGER RULE").is_some())
            || self.tables.iter().any(|it| !it.foreign_keys.is_empty())
    }

    /// Whether a table or a view has this name, in any namespace.
    pub(super) fn has_relation(&self, name: &str) -> bool {
        let views = self.extras.iter().filter_map(|sql| created(sql, self.dialect, "VIEW")?.pop());
        let mut names = self.tables.iter().map(|it| it.bare_name.clone()).chain(views);
        names.any(|it| it.to_lowercase() == name.to_lowercase())
    }

    /// The first number of a sequence that is past the keys which it could collide with: those of
    /// its own columns, or, if it has none, all primary keys.
    pub(super) fn next_number(&self, sequence: &Sequence, database: &Database) -> i64 {
        let mut next = sequence.first;
        for (table, rows) in self.tables.iter().zip(&database.0) {
            let own = sequence.columns.iter().filter(|(name, _)| *name == table.name);
            let columns = match &table.primary_key[..] {
                [only] if sequence.columns.is_empty() => vec![*only],
                _ => own.filter_map(|(_, column)| table.position(column)).collect(),
            };
            for cell in rows.iter().flat_map(|row| columns.iter().map(|&at| &row[at])) {
                let number = if let Value::Int(exact) = cell {
                    Some(*exact)
                } else {
                    cell.as_f64().map(|it| it as i64)
                };
                next = next.max(number.map_or(next, |it| it.saturating_add(1)));
            }
        }
        // One that counts down never meets them.
        if sequence.last < sequence.first { sequence.first } else { next.min(sequence.last) }
    }

    /// SQL that moves each sequence to its next number, where any client can run that.
    pub fn sequence_moves(&self, database: &Database) -> String {
        let movable =
            self.sequences.iter().filter(|_| self.dialect.traits().import == Import::Psql);
        let setval = |it: &Sequence| {
            let name = Value::text(&it.name).literal();
            format!("SELECT setval({name}, {}, false);\n", self.next_number(it, database))
        };
        movable.map(setval).collect()
    }
}

/// What a type declared to SQLite or DuckDB holds. SQLite's DATE and TIMESTAMP hold text, but in those shapes.
pub(super) fn kind_of(declared: &str, dialect: Dialect) -> Kind {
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
        () if dialect == Dialect::Sqlite && name.is_empty() => Kind::Text,
        () => Kind::Other,
    }
}

/// The nth value of one of the types that SQLite and DuckDB have no other use for.
pub(super) fn sample(declared: &str, number: usize) -> Option<Value> {
    match declared.to_uppercase().as_str() {
        "UUID" => Some(Value::text(format!("00000000-0000-4000-8000-{number:012}"))),
        "TIME" | "INTERVAL" if number < 24 => {
            Some(Value::Other(format!("{number:02}:30:00").into()))
        }
        "JSON" => Some(Value::text(format!("{{\"n\":{number}}}"))),
        "BLOB" => Some(Value::Blob(format!("b{number}").as_bytes().into())),
        list if list.ends_with("[]") => Some(Value::Other(format!("[{number}]").into())),
        _ => None,
    }
}
