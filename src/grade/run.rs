//! Running SQL to look at what it does, with no verdict.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::diff::align;
use super::help::error_findings;
use super::targets::default_key;
use super::{Account, Finding, Meter, RowPair};
use crate::dataset::LoadedDataset;
use crate::engine::{Access, Purpose, Sandbox, Scan, Script, SqlError};
use crate::lesson::Target;
use crate::sql::{Statement, Verb};
use crate::value::{Database, Row, Table};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NamedTable {
    pub name: String,
    pub table: Table,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunRequest {
    pub sql: String,
    pub access: Access,
    /// Scripts to run first, whose results are not shown.
    pub earlier: Vec<String>,
    /// Rows to use in place of the visible ones.
    pub data: Option<(Database, Scan)>,
    /// For a load, the tables to follow through a first run and a retry.
    pub watch: Vec<Target>,
    /// Give the plan of the last query or write, and do not run it.
    pub plan: bool,
}

impl RunRequest {
    pub fn new(sql: impl Into<String>, access: Access) -> Self {
        Self { sql: sql.into(), access, earlier: vec![], data: None, watch: vec![], plan: false }
    }

    pub fn for_lab(sql: impl Into<String>, lab: &crate::lesson::Lab) -> Self {
        let access = if lab.rules.kind == crate::lesson::LabKind::Load {
            Access::Write
        } else {
            Access::Read
        };
        Self { watch: lab.rules.writes.clone(), ..Self::new(sql, access) }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RunOutput {
    /// The rows of each statement that returns any.
    pub results: Vec<Table>,
    pub story: Option<LoadStory>,
    pub plan: Option<String>,
    pub error: Option<Finding>,
    pub notes: Vec<String>,
    pub elapsed: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Change {
    Inserted,
    Updated,
    Deleted,
    Unchanged,
}

impl Change {
    pub const ALL: [Self; 4] = [Self::Inserted, Self::Updated, Self::Deleted, Self::Unchanged];

    pub fn of(pair: &RowPair) -> Self {
        match pair {
            RowPair { left: None, .. } => Self::Inserted,
            RowPair { right: None, .. } => Self::Deleted,
            _ if pair.is_equal() => Self::Unchanged,
            _ => Self::Updated,
        }
    }

    pub fn word(self) -> &'static str {
        ["inserted", "updated", "deleted", "unchanged"][self as usize]
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct LoadStory {
    pub tables: Vec<TableStory>,
    pub retry_error: Option<String>,
}

/// One table through a load. Each pair is a row before and after that run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TableStory {
    pub name: String,
    pub columns: Vec<String>,
    pub first: Vec<RowPair>,
    pub retry: Vec<RowPair>,
}

impl TableStory {
    pub fn after(&self) -> Table {
        let rows: Vec<Row> = self.first.iter().filter_map(|pair| pair.right.clone()).collect();
        Table { columns: self.columns.clone(), rows }
    }
}

/// `1 inserted, 2 unchanged`.
pub fn tally(pairs: &[RowPair]) -> String {
    let counts = Change::ALL.map(|change| {
        (pairs.iter().filter(|pair| Change::of(pair) == change).count(), change.word())
    });
    let parts: Vec<_> = counts
        .iter()
        .filter(|(rows, _)| *rows > 0)
        .map(|(rows, word)| format!("{rows} {word}"))
        .collect();
    if parts.is_empty() { "no rows".into() } else { parts.join(", ") }
}

pub struct Runner {
    pub loaded: LoadedDataset,
    sandbox: Sandbox,
}

impl Runner {
    pub fn new(loaded: LoadedDataset) -> Self {
        Self { sandbox: Sandbox::new(loaded.schema.clone(), Purpose::Anything), loaded }
    }

    /// Gets the engine started and the visible rows in, ahead of the first run.
    pub fn warm_up(&mut self) -> Result<(), SqlError> {
        self.sandbox.stage(&self.loaded.visible, Scan::Forward)
    }

    pub fn run(&mut self, request: &RunRequest, meter: Meter) -> RunOutput {
        let mut output = RunOutput::default();
        if let Err(error) = self.try_run(request, &mut output, meter) {
            output.error = error_findings(&error, &request.sql, &self.loaded.schema).pop();
        }
        self.sandbox.end_private();
        output
    }

    fn try_run(
        &mut self,
        request: &RunRequest,
        output: &mut RunOutput,
        meter: Meter,
    ) -> Result<(), SqlError> {
        let schema = &self.loaded.schema;
        let script = Script::admit(&request.sql, schema, request.access)?;
        let (before, scan) = request
            .data
            .as_ref()
            .map_or((&self.loaded.visible, Scan::Forward), |(rows, scan)| (rows, *scan));

        // Steps share one connection, so that a temporary table lasts from one to the next.
        let earlier = request.earlier.join("\n;\n");
        let session =
            Script::admit(&format!("{earlier}\n;\n{}", request.sql), schema, request.access);
        let mut session = if earlier.is_empty() { script.clone() } else { session? };
        session.shows_plan |= request.plan;
        self.sandbox.stage_for(&session, before, scan)?;
        meter(Account::Grading(0));
        let skipped = session.statements.len() - script.statements.len();

        let started = Instant::now();
        let ran = (0..skipped).try_for_each(|index| {
            self.sandbox
                .step(&session, index)
                .map(drop)
                .map_err(|error| SqlError::other(format!("An earlier step fails: {error}")))
        });
        let ran = ran.and_then(|()| match request.plan {
            true => plan(&mut self.sandbox, &script).map(|plan| output.plan = Some(plan)),
            false => script.statements.iter().try_for_each(|statement| {
                let table = self.sandbox.run_for(&session, statement)?;
                output.results.extend((!table.columns.is_empty()).then_some(table));
                Ok(())
            }),
        });
        output.elapsed = started.elapsed();
        if self.sandbox.hang_up(&session)? && ran.is_ok() && !request.plan {
            output.notes.push(
                "The transaction was left open, so it was rolled back. End it with COMMIT.".into(),
            );
        }
        ran?;
        let writes = request.access != Access::Read
            && script.statements.iter().any(|it| !matches!(it.verb, Verb::Read | Verb::Setting));
        if writes && !request.plan && !request.watch.is_empty() {
            output.story = Some(story(&mut self.sandbox, &script, before, &request.watch)?);
        } else if writes && !request.plan && output.results.is_empty() {
            // Outside a lab, dropping a table is no fault: there is just no story to tell.
            output.story = story(&mut self.sandbox, &script, before, &[])
                .ok()
                .filter(|it| !it.tables.is_empty());
        }
        Ok(())
    }
}

fn story(
    sandbox: &mut Sandbox,
    script: &Script,
    before: &Database,
    watch: &[Target],
) -> Result<LoadStory, SqlError> {
    let after = sandbox.snapshot()?;
    let retry_error = sandbox.execute(script).err().map(|error| error.message);
    let again = sandbox.snapshot()?;
    let mut tables = Vec::new();
    for (at, table) in sandbox.schema.tables.iter().enumerate() {
        let target = watch.iter().find(|target| sandbox.schema.position(&target.table) == Some(at));
        if target.is_some() || before.0[at] != after.0[at] {
            let names = target.map(|target| default_key(target, table));
            let key = names.map_or(table.primary_key.clone(), |names| {
                names.iter().filter_map(|name| table.position(name)).collect()
            });
            let first = align(&before.0[at], &after.0[at], &key);
            let retry = align(&after.0[at], &again.0[at], &key);
            tables.push(TableStory {
                name: table.name.clone(),
                columns: table.column_names(),
                first,
                retry,
            });
        }
    }
    Ok(LoadStory { tables, retry_error })
}

fn plan(sandbox: &mut Sandbox, script: &Script) -> Result<String, SqlError> {
    let last = script
        .statements
        .iter()
        .rposition(|it| matches!(it.verb, Verb::Read | Verb::Write | Verb::Unknown));
    let last =
        last.ok_or_else(|| SqlError::other("There is no query or write here to show a plan for."))?;
    (0..last).try_for_each(|index| sandbox.step(script, index).map(drop))?;
    let statement = &script.statements[last];
    let prefix = sandbox.schema.dialect.traits().plan_prefix;
    let explain = Statement { sql: format!("{prefix}{}", statement.sql), offset: 0, ..*statement };
    let unprefixed = |error: SqlError| {
        SqlError { offset: error.offset.map(|at| at.saturating_sub(prefix.len())), ..error }
            .within(statement.offset)
    };
    Ok(plan_text(&sandbox.run_for(script, &explain).map_err(unprefixed)?).unwrap_or_default())
}

/// The result of an EXPLAIN as an indented tree, if that is what the table is.
pub fn plan_text(table: &Table) -> Option<String> {
    let names: Vec<_> = table.columns.iter().map(String::as_str).collect();
    let mut depths = std::collections::HashMap::new();
    let line = |row: &Row| match names[..] {
        ["explain_key", "explain_value"] => Some(format!("{}\n", row[1])),
        ["QUERY PLAN"] => Some(format!("{}\n", row[0])),
        ["id", "parent", "notused", "detail"] => {
            let depth = depths.get(&row[1].to_string()).map_or(0, |depth| depth + 1);
            depths.insert(row[0].to_string(), depth);
            Some(format!("{}{}\n", "  ".repeat(depth), row[3]))
        }
        _ => None,
    };
    table.rows.iter().map(line).collect::<Option<String>>().filter(|text| !text.is_empty())
}
