//! A lesson as the rest of the program sees it: files read, defaults filled in.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{ColumnMatch, LabKind, Snippet, Spot};
use crate::sql::{Dialect, technique};

#[derive(Debug)]
pub struct Lesson {
    pub id: String,
    pub title: String,
    pub position: Option<i64>,
    pub intro: String,
    pub dataset: Option<Arc<Dataset>>,
    pub examples: Vec<Example>,
    pub labs: Vec<Arc<Lab>>,
    pub at: Spot,
}

/// An example or one of its steps.
#[derive(Clone, Debug)]
pub struct Example {
    pub title: String,
    pub text: String,
    pub sql: Option<Snippet>,
    /// For a step, the SQL of the steps before it.
    pub earlier: Option<Vec<String>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Dataset {
    pub engine: Dialect,
    /// It was written with `dialect: postgres`.
    pub migration: Option<Migration>,
    pub schema: Snippet,
    pub rows: Vec<RowSource>,
    pub assume: Vec<Snippet>,
    pub repair: Option<Snippet>,
    pub cases: Vec<Case>,
    pub at: Spot,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Migration {
    /// If PostgreSQL refuses any of this, the dataset opens on DuckDB.
    pub own_sql: Vec<OwnSql>,
}

/// Some of a lesson's SQL, with what has to stand around it for it to run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OwnSql {
    pub sql: Snippet,
    pub before: String,
    pub after: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RowSource {
    /// Empty for the one output of a lab.
    pub table: String,
    pub rows: Rows,
    pub at: Spot,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Rows {
    Csv(Snippet),
    /// Each cell is a column name, if it was given one, and its text, unless it is NULL.
    Inline(Vec<Vec<(Option<String>, Option<String>)>>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Case {
    pub name: String,
    pub hidden: bool,
    pub rows: Vec<RowSource>,
    pub expected: Vec<RowSource>,
    pub at: Spot,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Lab {
    pub id: String,
    pub lesson: String,
    /// Its place among the labs of its course.
    pub position: usize,
    /// What progress is kept under, together with `id`.
    pub course: String,
    pub title: String,
    pub task: String,
    pub hints: Vec<String>,
    pub debrief: String,
    pub points: f64,
    pub dataset: Arc<Dataset>,
    /// Empty means all.
    pub tables: Vec<String>,
    pub rules: Rules,
    pub solution: Option<Snippet>,
    pub expected: Vec<RowSource>,
    /// The files that `expected` names, by table, whether or not they exist yet.
    pub expected_files: Vec<(String, PathBuf)>,
    pub cases: Vec<Case>,
    pub generate: bool,
    pub starter: Option<Snippet>,
    pub also_right: Vec<Snippet>,
    pub mistakes: Vec<Mistake>,
    pub at: Spot,
}

/// What an answer is held to, besides giving the right rows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rules {
    pub kind: LabKind,
    pub columns: ColumnMatch,
    pub order_by: Vec<String>,
    pub key: Vec<String>,
    pub version: Vec<String>,
    pub writes: Vec<Target>,
    pub atomic: bool,
    pub replay: bool,
    pub assertions: Vec<Assertion>,
    pub requires: Vec<String>,
    pub forbids: Vec<String>,
    pub partial_credit: f64,
    pub practice: bool,
}

/// A table that a load may change.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Target {
    pub table: String,
    pub key: Vec<String>,
    pub version: Vec<String>,
    pub surrogate: Option<String>,
    pub ignore: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Assertion {
    pub sql: Snippet,
    pub message: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mistake {
    pub name: String,
    pub sql: Snippet,
    pub message: String,
}

impl Lab {
    /// A hash of all that decides a grade. Rewording a hint, or moving the files, leaves it alone.
    pub fn content_hash(&self) -> String {
        let mistakes: Vec<_> = self.mistakes.iter().map(|mistake| &mistake.sql).collect();
        let mut content = serde_json::json!([
            self.dataset.hashed(),
            self.tables,
            self.rules,
            self.solution,
            self.expected,
            self.cases,
            self.generate,
            self.starter,
            mistakes,
        ]);
        forget_places(&mut content);
        blake3::hash(content.to_string().as_bytes()).to_hex()[..16].to_owned()
    }

    pub fn starter_text(&self) -> &str {
        self.starter.as_ref().map_or("", |starter| &starter.text)
    }

    /// The task, followed by the rules that its fields add.
    pub fn briefing(&self) -> String {
        let rules = &self.rules;
        let mut notes = Vec::new();
        if rules.kind == LabKind::Load {
            let tables: Vec<_> = rules.writes.iter().map(|it| format!("`{}`", it.table)).collect();
            notes.push(format!("This is a load. It may change {}.", tables.join(", ")));
            notes.extend(rules.replay.then(|| "Running it twice must change nothing more.".into()));
            notes.extend(rules.atomic.then(|| "It must be all-or-nothing.".into()));
        }
        notes.extend(rules.requires.iter().map(|it| format!("Use {}.", technique::describe(it))));
        notes.extend(
            rules.forbids.iter().map(|it| format!("Do not use {}.", technique::describe(it))),
        );
        if rules.practice {
            notes.push("This is a practice copy: final grading uses more data.".into());
        }
        if notes.is_empty() {
            return self.task.clone();
        }
        format!("{}\n\n> {}\n", self.task.trim_end(), notes.join(" "))
    }
}

fn forget_places(content: &mut serde_json::Value) {
    match content {
        serde_json::Value::Object(fields) => {
            fields.shift_remove("at");
            fields.values_mut().for_each(forget_places);
        }
        serde_json::Value::Array(items) => items.iter_mut().for_each(forget_places),
        _ => {}
    }
}
