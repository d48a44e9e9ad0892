//! The schema, from PostgreSQL's catalog. Working copies are made from this, not from the script.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::cells::kind_of;
use super::checks::readable;
use super::session::Session;
use crate::engine::{Column, ForeignKey, Schema, Sequence, SqlError, TableDef};
use crate::sql::{Dialect, Tokens, created};
use crate::value::Kind;

pub const SET_SEARCH_PATH: &str = "SET search_path = ";

/// The catalog's long names for types, and the short ones that people write.
const SHORT_NAMES: [(&str, &str); 4] = [
    ("character varying", "varchar"),
    ("character(", "char("),
    (" without time zone", ""),
    ("public.", ""),
];

#[derive(Deserialize)]
struct TableEntry {
    namespace: String,
    name: String,
    qualified: String,
    is_partitioned: bool,
    columns: Vec<ColumnEntry>,
    keys: Vec<KeyEntry>,
    has_other_keys: bool,
    links: Vec<LinkEntry>,
    checks: Vec<String>,
    bounds: Option<String>,
    sql: String,
}

#[derive(Deserialize)]
struct ColumnEntry {
    name: String,
    declared: String,
    base: String,
    not_null: bool,
    is_computed: bool,
    labels: Vec<String>,
    /// Those of its domain, about `VALUE`.
    checks: Vec<String>,
}

#[derive(Deserialize)]
struct KeyEntry {
    is_primary: bool,
    columns: Vec<String>,
}

#[derive(Deserialize)]
struct LinkEntry {
    parent: String,
    on_delete: char,
    columns: Vec<String>,
    parent_columns: Vec<String>,
}

#[derive(Deserialize)]
struct SequenceEntry {
    name: String,
    first: i64,
    last: i64,
    columns: Vec<(String, String)>,
}

pub fn schema(session: &mut Session) -> Result<Schema, SqlError> {
    if session.wire.in_transaction {
        session.batch("COMMIT")?;
    }
    drop_unmet_constraints(session)?;
    let path =
        "SELECT string_agg(quote_ident(name), ', ') FROM unnest(current_schemas(false)) AS name
        WHERE name !~ '^pg_'";
    let path = session.batch(path)?.rows.concat().pop();
    let path = path.as_ref().and_then(|it| it.as_text()).filter(|path| *path != "public");
    // With no search path, the catalog spells every name in full.
    session.batch("RESET ALL; SET search_path = ''")?;

    let mut schema = Schema::empty(Dialect::Postgres);
    for row in session.batch(include_str!("definitions.sql"))?.rows {
        match (row[0].as_text(), row[1].to_string()) {
            (Some("before"), sql) => schema.prelude.push(sql),
            (Some("after"), sql) => schema.extras.push(sql),
            (_, what) => return Err(SqlError::other(format!("the {what} cannot be imported."))),
        }
    }
    let is_code = |sql: &String| created(sql, Dialect::Postgres, "FUNCTION PROCEDURE").is_some();
    schema.has_code = schema.prelude.iter().chain(&schema.extras).any(is_code);
    schema.prelude.extend(path.map(|path| format!("{SET_SEARCH_PATH}{path}, public")));

    let entries: Vec<TableEntry> = json_rows(session, include_str!("tables.sql"))?;
    let name_of = |qualified: &str| {
        entries.iter().find(|it| it.qualified == qualified).map(TableEntry::full_name)
    };
    schema.tables = entries.iter().map(|it| it.table(path.is_some(), name_of)).collect();
    for entry in json_rows::<SequenceEntry>(session, include_str!("sequences.sql"))? {
        let start = format!("CREATE SEQUENCE {} AS ", entry.name);
        let column = |(table, column): (String, String)| Some((name_of(&table)?, column));
        schema.sequences.push(Sequence {
            sql: schema.prelude.iter().find(|sql| sql.starts_with(&start)).cloned(),
            columns: entry.columns.into_iter().filter_map(column).collect(),
            name: entry.name,
            first: entry.first,
            last: entry.last,
        });
    }
    Ok(schema)
}

/// A NOT VALID constraint that the script's own rows break is no rule of the data, and would
/// refuse those rows when they are put back.
fn drop_unmet_constraints(session: &mut Session) -> Result<(), SqlError> {
    let unproven = "SELECT conrelid::regclass, quote_ident(conname) FROM pg_constraint
        WHERE NOT convalidated AND conrelid <> 0 AND conislocal";
    for row in session.batch(unproven)?.rows {
        let alter = |how| format!("ALTER TABLE {} {how} CONSTRAINT {}", row[0], row[1]);
        session.batch(&alter("VALIDATE")).or_else(|_| session.batch(&alter("DROP")))?;
    }
    Ok(())
}

fn json_rows<T: DeserializeOwned>(session: &mut Session, sql: &str) -> Result<Vec<T>, SqlError> {
    let rows = session.batch(sql)?.rows;
    let entries = rows.iter().map(|row| serde_json::from_str(&row[0].to_string()));
    entries.collect::<Result<_, _>>().map_err(|error| SqlError::other(error.to_string()))
}

fn short_name(long: &str) -> String {
    let name = SHORT_NAMES.iter().fold(long.to_owned(), |name, (from, to)| name.replace(from, to));
    match name.split_once(" with time zone") {
        Some((name, brackets)) => {
            let (word, precision) = name.split_at(name.find('(').unwrap_or(name.len()));
            format!("{word}tz{precision}{brackets}")
        }
        None => name,
    }
}

impl TableEntry {
    fn full_name(&self) -> String {
        match self.namespace.as_str() {
            "public" => self.name.clone(),
            other => format!("{other}.{}", self.name),
        }
    }

    fn table(&self, has_own_path: bool, name_of: impl Fn(&str) -> Option<String>) -> TableDef {
        let stored = || self.columns.iter().filter(|it| !it.is_computed);
        let mut table = TableDef {
            name: self.full_name(),
            bare_name: self.name.clone(),
            sql_name: match self.qualified.strip_prefix("public.") {
                Some(bare) if !has_own_path => bare.to_owned(),
                _ => self.qualified.clone(),
            },
            qualified: self.qualified.clone(),
            // Without ONLY, a table also stands for those that inherit from it.
            own_rows: format!(
                "{}{}",
                if self.is_partitioned { "" } else { "ONLY " },
                self.qualified
            ),
            columns: stored().map(ColumnEntry::column).collect(),
            has_computed_columns: self.columns.iter().any(|it| it.is_computed),
            sql: self.sql.clone(),
            working_sql: self.sql.clone(),
            ..TableDef::default()
        };
        let checks = self.checks.iter().chain(&self.bounds).cloned();
        let checks = checks.chain(stored().flat_map(ColumnEntry::domain_checks));
        table.checks = checks.map(|check| readable(&check)).collect();
        let is_respelled = |it: &Column| {
            it.kind == Kind::Other || it.base.starts_with("char") || it.base == "citext"
        };
        table.needs_sifting = self.has_other_keys || table.columns.iter().any(is_respelled);

        let positions = |names: &[String]| -> Option<Vec<usize>> {
            names.iter().map(|name| stored().position(|it| it.name == *name)).collect()
        };
        for key in &self.keys {
            match positions(&key.columns) {
                Some(columns) if table.unique.contains(&columns) => {}
                Some(columns) => {
                    if key.is_primary {
                        table.primary_key.clone_from(&columns);
                    }
                    table.unique.push(columns);
                }
                None => table.needs_sifting = true,
            }
        }
        let foreign_key = |link: &LinkEntry| {
            Some(ForeignKey {
                columns: positions(&link.columns)?,
                parent: name_of(&link.parent)?,
                parent_columns: link.parent_columns.clone(),
                on_delete: match link.on_delete {
                    'c' => Some("cascade".into()),
                    'n' => Some("set null".into()),
                    'd' => Some("set default".into()),
                    _ => None,
                },
            })
        };
        for key in self.links.iter().filter_map(foreign_key) {
            // Each partition may have the same key of its own.
            if !table.foreign_keys.contains(&key) {
                table.foreign_keys.push(key);
            }
        }
        table
    }
}

impl ColumnEntry {
    fn column(&self) -> Column {
        let base = short_name(&self.base);
        Column {
            name: self.name.clone(),
            declared: short_name(&self.declared),
            kind: if self.labels.is_empty() { kind_of(&base) } else { Kind::Text },
            base,
            labels: self.labels.clone(),
            not_null: self.not_null,
        }
    }

    fn domain_checks(&self) -> impl Iterator<Item = String> {
        self.checks.iter().map(|check| {
            let tokens = Tokens::new(check, Dialect::Postgres);
            let name = Dialect::Postgres.identifier(&self.name);
            let values = tokens.all().filter(|&at| tokens.text(at) == "VALUE");
            tokens.rewrite(&values.map(|at| (at..at + 1, &name)).collect::<Vec<_>>())
        })
    }
}
