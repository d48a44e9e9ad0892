//! A dataset brought to life: its schema as the engine sees it, and its rows as typed values.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::import::run_schema;
use super::migration::first_refusal;
use crate::engine::{Purpose, Sandbox, Scan, Schema, SqlError};
use crate::lesson::sheet::{self, Sheet};
use crate::lesson::{Case, Dataset, Fault, RowSource, Snippet, Spot};
use crate::value::text::suggestion;
use crate::value::{Database, Kind, Value, pair_rows, parse_blob};

/// How many of one table's bad rows are reported.
const MOST_BAD_ROWS: usize = 5;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LoadedDataset {
    pub schema: Arc<Schema>,
    pub visible: Database,
    /// Why a migrated dataset is on DuckDB after all.
    pub fallback: Option<Fault>,
}

pub struct WrittenCase<'a> {
    pub case: &'a Case,
    pub database: Database,
}

impl LoadedDataset {
    /// Reads the whole dataset and some of its cases. Rows that break its rules add to `faults`.
    /// A case is held only to the `assume` rules that stay within `tables`, if any are named.
    pub fn read<'a>(
        dataset: &Dataset,
        tables: &[String],
        cases: impl Iterator<Item = &'a Case> + Clone,
        faults: &mut Vec<Fault>,
    ) -> Result<(Self, Vec<WrittenCase<'a>>), Fault> {
        let Some(migration) = &dataset.migration else {
            return Self::read_as_given(dataset, tables, cases, faults);
        };
        let mut refusals = Vec::new();
        let migrated = Self::read_as_given(dataset, tables, cases.clone(), &mut refusals);
        let refusal = match &migrated {
            Ok((loaded, _)) => {
                refusals.first().cloned().or_else(|| first_refusal(migration, &loaded.schema))
            }
            Err(fault) => Some(fault.clone()),
        };
        let Some(Fault { at, message }) = refusal else { return migrated };
        let mut others = Vec::new();
        match Self::read_as_given(&dataset.unmigrated(), tables, cases, &mut others) {
            Ok((loaded, written)) if others.is_empty() => {
                let lead = "PostgreSQL refuses this line, so what needs it runs on DuckDB until it is changed.";
                Ok((
                    Self { fallback: Some(at.fault(format!("{lead}\n{message}"))), ..loaded },
                    written,
                ))
            }
            _ => {
                faults.extend(refusals);
                migrated
            }
        }
    }

    fn read_as_given<'a>(
        dataset: &Dataset,
        tables: &[String],
        cases: impl Iterator<Item = &'a Case>,
        faults: &mut Vec<Fault>,
    ) -> Result<(Self, Vec<WrittenCase<'a>>), Fault> {
        let (mut schema, seeded) = run_schema(&dataset.engine_schema(), dataset.engine)?;
        // 0.2.0 numbered the rows of an empty table from 2, and pinned outputs hold those numbers.
        for sequence in schema.sequences.iter_mut().filter(|_| dataset.migration.is_some()) {
            sequence.first += i64::from(sequence.first == 1);
        }
        let schema = Arc::new(schema);
        let broken = |error: SqlError| dataset.schema.at.fault(error.message);
        let mut reader = Reader {
            sandbox: Sandbox::new(schema.clone(), Purpose::Anything),
            dataset,
            assume: dataset.assume.iter().collect(),
            faults,
        };
        let visible =
            reader.database(&seeded, &dataset.rows, "The visible rows").map_err(broken)?;
        if !tables.is_empty() {
            let lab =
                schema.cut_down(tables.iter().filter_map(|name| schema.position(name)).collect());
            reader.assume.retain(|rule| lab.covers(&schema, &rule.text));
        }
        let mut written = Vec::new();
        for case in cases {
            let empty = Database::empty(schema.tables.len());
            let name = format!("The rows of `{}`", case.name);
            written.push(WrittenCase {
                case,
                database: reader.database(&empty, &case.rows, &name).map_err(broken)?,
            });
        }
        Ok((Self { schema, visible, fallback: None }, written))
    }

    /// The dataset with just these tables and their parents. No names means all.
    pub fn cut_down(&self, names: &[String], at: &Spot) -> Result<Self, Fault> {
        if names.is_empty() {
            return Ok(self.clone());
        }
        let keep = names.iter().map(|name| {
            self.schema.position(name).ok_or_else(|| self.schema.no_such_table(name, at))
        });
        let schema = self.schema.cut_down(keep.collect::<Result<_, _>>()?);
        Ok(Self {
            visible: schema.take_from(&self.schema, &self.visible),
            schema: Arc::new(schema),
            fallback: self.fallback.clone(),
        })
    }
}

impl Schema {
    pub fn no_such_table(&self, name: &str, at: &Spot) -> Fault {
        let hint = suggestion(name, self.table_names());
        let all = self.table_names().collect::<Vec<_>>().join(", ");
        at.fault(format!("There is no table `{name}` here.{hint} The tables are {all}."))
    }
}

struct Reader<'a> {
    sandbox: Sandbox,
    dataset: &'a Dataset,
    assume: Vec<&'a Snippet>,
    faults: &'a mut Vec<Fault>,
}

impl Reader<'_> {
    fn database(
        &mut self,
        seeded: &Database,
        sources: &[RowSource],
        name: &str,
    ) -> Result<Database, SqlError> {
        let schema = self.sandbox.schema.clone();
        let faults_before = self.faults.len();
        self.sandbox.stage(seeded, Scan::Forward)?;
        for source in sources {
            if let Err(fault) = self.add(source) {
                self.faults.push(fault);
            }
        }
        let database = self.sandbox.snapshot()?;
        if self.faults.len() > faults_before {
            return Ok(database);
        }
        // Lists and the like are kept as text, which not every one of them survives.
        for (at, table) in schema.tables.iter().enumerate() {
            let has_others = table.columns.iter().any(|it| it.kind == Kind::Other);
            if has_others
                && !seeded.0[at].is_empty()
                && !pair_rows(&seeded.0[at], &database.0[at]).left_only.is_empty()
            {
                return Err(SqlError::other(format!(
                    "Some values of `{}` cannot be kept as they are. Give its nested columns as TEXT or JSON.",
                    table.name
                )));
            }
        }
        if let Some(&(table, row, parent)) = schema.orphans(&database).first() {
            let source =
                sources.iter().find(|source| schema.position(&source.table) == Some(table));
            let cells: Vec<_> = database.0[table][row].iter().map(|cell| cell.quoted()).collect();
            self.faults.push(source.map_or(&self.dataset.schema.at, |source| &source.at).fault(
                format!(
                    "The row ({}) of `{}` refers to a row that `{}` does not have.",
                    cells.join(", "),
                    schema.tables[table].name,
                    schema.tables[parent].name
                ),
            ));
        }
        for rule in &self.assume {
            match self.sandbox.ask(&rule.text).map(|found| found.rows.into_iter().next()) {
                Ok(None) => {}
                Ok(Some(row)) => {
                    let cells: Vec<_> = row.iter().map(|cell| cell.quoted()).collect();
                    self.faults.push(rule.at.fault(format!(
                        "{name} break this `assume` rule, which returns ({}).",
                        cells.join(", ")
                    )));
                }
                Err(error) => self.faults.push(rule.fault_at(
                    error.offset.unwrap_or(0),
                    format!("This `assume` query does not run: {error}"),
                )),
            }
        }
        Ok(database)
    }

    fn add(&mut self, source: &RowSource) -> Result<(), Fault> {
        let schema = self.sandbox.schema.clone();
        let table = schema
            .position(&source.table)
            .ok_or_else(|| schema.no_such_table(&source.table, &source.at))?;
        let columns: Vec<(&str, Kind)> =
            schema.tables[table].columns.iter().map(|it| (it.name.as_str(), it.kind)).collect();
        let mut sheets = sheet::read_typed(source, &columns)?;
        // A blob is written to CSV as `x'00ff'`.
        for column in schema.tables[table].columns.iter().filter(|it| it.kind == Kind::Other) {
            for sheet in &mut sheets {
                let Some(at) = sheet.table.position(&column.name) else { continue };
                for cell in sheet.table.rows.iter_mut().map(|row| &mut row[at]) {
                    let hex =
                        cell.as_text().and_then(|it| it.strip_prefix("x'")?.strip_suffix('\''));
                    if let Some(blob) = hex.and_then(parse_blob) {
                        *cell = blob;
                    }
                }
            }
        }
        if schema.dialect.traits().has_loose_types {
            sheets.iter().try_for_each(refuse_long_numbers)?;
        }
        let most_faults = self.faults.len() + MOST_BAD_ROWS;
        sheets
            .iter()
            .for_each(|sheet| self.insert(table, sheet, 0..sheet.table.rows.len(), most_faults));
        Ok(())
    }

    /// Inserts in bulk, and after a refusal by halves, to find the rows at fault.
    fn insert(
        &mut self,
        table: usize,
        sheet: &Sheet,
        rows: std::ops::Range<usize>,
        most_faults: usize,
    ) {
        if self.faults.len() >= most_faults {
            return;
        }
        match self.sandbox.insert(table, &sheet.table.columns, &sheet.table.rows[rows.clone()]) {
            Ok(()) => {}
            Err(error) if rows.len() <= 1 => self.faults.push(
                sheet.place(rows.start).fault(format!("This row breaks the schema: {error}")),
            ),
            Err(_) => {
                let middle = rows.start + rows.len() / 2;
                self.insert(table, sheet, rows.start..middle, most_faults);
                self.insert(table, sheet, middle..rows.end, most_faults);
            }
        }
    }
}

/// Where a decimal is kept as a float, two long ids could become one.
fn refuse_long_numbers(sheet: &Sheet) -> Result<(), Fault> {
    for (index, row) in sheet.table.rows.iter().enumerate() {
        let is_changed = |cell: &Value| {
            matches!(cell, Value::Decimal(_, 0))
                && cell.as_f64().is_some_and(|float| cell.order(&Value::Float(float)).is_ne())
        };
        if let Some(at) = row.iter().position(is_changed) {
            let (column, cell) = (&sheet.table.columns[at], &row[at]);
            return Err(sheet.place(index).fault(format!("Column `{column}`: {cell} has more digits than this engine keeps. Make the column TEXT.")));
        }
    }
    Ok(())
}
