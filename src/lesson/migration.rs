//! `engine: duckdb` with `dialect: postgres`, which 0.2.0 stored and which now means PostgreSQL.

use std::sync::Arc;

use serde_json::Value as Json;

use super::format::DatasetFile;
use super::{Dataset, Example, Lab, LabKind, Migration, OwnSql, Snippet};
use crate::sql::{self, Dialect, Tokens};

/// DuckDB's names for column types, and PostgreSQL's.
const TYPES: [(&str, &str); 11] = [
    ("FLOAT", "REAL"),
    ("DOUBLE", "DOUBLE PRECISION"),
    ("TINYINT INT1 SHORT UTINYINT", "SMALLINT"),
    ("SIGNED INT32 USMALLINT", "INTEGER"),
    ("LONG INT64 UINTEGER", "BIGINT"),
    ("HUGEINT UHUGEINT UBIGINT INT128", "NUMERIC(38)"),
    ("DATETIME TIMESTAMP_S TIMESTAMP_MS TIMESTAMP_US TIMESTAMP_NS", "TIMESTAMP"),
    ("STRING", "TEXT"),
    ("NVARCHAR", "VARCHAR"),
    ("BLOB BINARY VARBINARY", "BYTEA"),
    ("LOGICAL", "BOOLEAN"),
];

pub fn read_engine(written: &DatasetFile) -> (Dialect, Option<Migration>) {
    match (written.engine, &written.dialect) {
        (Dialect::DuckDb, Some(_)) => (Dialect::Postgres, Some(Migration::default())),
        (engine, _) => (engine, None),
    }
}

impl Dataset {
    /// The schema as its engine is given it. A migrated one has its column types respelled.
    pub fn engine_schema(&self) -> Snippet {
        let Snippet { text, at } = &self.schema;
        Snippet {
            text: if self.migration.is_some() { respelled(text) } else { text.clone() },
            at: at.clone(),
        }
    }

    /// A migrated dataset as it was written for: DuckDB.
    pub fn unmigrated(&self) -> Self {
        Self { engine: Dialect::DuckDb, migration: None, ..self.clone() }
    }

    /// What a lab's content hash is made of. Passes are stored with that hash, so PostgreSQL is
    /// spelled here as 0.2.0 spelled it, and moving a lesson over makes no pass outdated.
    pub(super) fn hashed(&self) -> Json {
        let is_postgres = self.engine == Dialect::Postgres;
        serde_json::json!({
            "engine": if is_postgres { Dialect::DuckDb } else { self.engine },
            "dialect": is_postgres.then_some(self.engine),
            "schema": self.schema, "rows": self.rows, "assume": self.assume, "repair": self.repair,
            "cases": self.cases,
        })
    }
}

fn respelled(script: &str) -> String {
    // Statement by statement, since a quote in a dump's rows would hide all that follows it.
    let lower = script.to_ascii_lowercase();
    let mut starts: Vec<_> = lower.match_indices("table").map(|(at, _)| at).collect();
    starts.retain(|&at| {
        let word = lower[..at].split_whitespace().next_back().unwrap_or_default();
        word.ends_with("create") || word.ends_with("alter")
    });
    let mut done = 0;
    let mut text = String::new();
    for start in starts {
        let rest = &script[start..];
        let end = sql::lex(rest, Dialect::DuckDb).find(|it| &rest[it.start..it.end] == ";");
        let tokens = Tokens::new(&rest[..end.map_or(rest.len(), |it| it.start)], Dialect::DuckDb);
        let edits: Vec<_> =
            tokens.all().filter_map(|at| Some((at..at + 1, column_type(&tokens, at)?))).collect();
        if start >= done && !edits.is_empty() {
            text += &script[done..start];
            text += &tokens.rewrite(&edits);
            done = start + tokens.sql.len();
        }
    }
    text + &script[done..]
}

fn column_type(tokens: &Tokens, at: usize) -> Option<&'static str> {
    let is_outermost = tokens.parent(at).is_none_or(|open| tokens.parent(open).is_none());
    let follows_column = at > 1
        && tokens.follows(at - 1, "( , ADD COLUMN")
        && !tokens.follows(at, "COLUMN CONSTRAINT");
    let (_, name) = TYPES.iter().find(|(names, _)| tokens.is_any(at, names))?;
    (is_outermost
        && follows_column
        && !tokens.is(at + 1, "PRECISION")
        && !tokens.is_call(at, "FLOAT"))
    .then_some(name)
}

/// Tells each migrated dataset of the SQL that runs on it. Each lab gets its own, so that one which
/// has to stay on DuckDB, where division differs, takes no other with it.
pub fn gather_own_sql(shared: &mut Option<Arc<Dataset>>, examples: &[Example], labs: &mut [Lab]) {
    for lab in labs.iter_mut().filter(|lab| lab.dataset.migration.is_some()) {
        lab.dataset = with_own_sql(&lab.dataset, of_lab(lab));
    }
    if let Some(dataset) = shared.as_mut().filter(|it| it.migration.is_some()) {
        let of_example = |example: &Example| {
            let before = example.earlier.iter().flatten().map(|sql| format!("{sql}\n;")).collect();
            Some(OwnSql { sql: example.sql.clone()?, before, after: String::new() })
        };
        *dataset = with_own_sql(dataset, examples.iter().filter_map(of_example).collect());
    }
}

fn alone(sql: &Snippet) -> OwnSql {
    OwnSql { sql: sql.clone(), before: String::new(), after: String::new() }
}

fn with_own_sql(dataset: &Dataset, more: Vec<OwnSql>) -> Arc<Dataset> {
    let own_sql = dataset.assume.iter().chain(&dataset.repair).map(alone).chain(more).collect();
    Arc::new(Dataset { migration: Some(Migration { own_sql }), ..dataset.clone() })
}

fn of_lab(lab: &Lab) -> Vec<OwnSql> {
    let mistakes = lab.mistakes.iter().map(|it| &it.sql);
    let mut all: Vec<_> =
        lab.solution.iter().chain(&lab.also_right).chain(mistakes).map(alone).collect();
    let result = lab.solution.as_ref().and_then(|it| sql::split(&it.text, Dialect::DuckDb).pop());
    for sql in lab.rules.assertions.iter().map(|it| &it.sql) {
        all.extend(match lab.rules.kind {
            LabKind::Load => Some(alone(sql)),
            LabKind::Query => result.as_ref().map(|result| OwnSql {
                before: format!("WITH result AS ({}) SELECT * FROM (", result.sql),
                after: ") AS found".into(),
                sql: sql.clone(),
            }),
        });
    }
    all
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_column_types_are_respelled() {
        let schema = "CREATE TABLE t (double DOUBLE, a double precision, long TINYINT[], s STRING
            CHECK (s IN (a, long))); INSERT INTO t (a, long) VALUES ('x DOUBLE'); ALTER TABLE t ADD b BLOB";
        let wanted = "CREATE TABLE t (double DOUBLE PRECISION, a double precision, long SMALLINT[], s TEXT
            CHECK (s IN (a, long))); INSERT INTO t (a, long) VALUES ('x DOUBLE'); ALTER TABLE t ADD b BYTEA";
        assert_eq!(super::respelled(schema), wanted);
    }
}
