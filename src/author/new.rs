//! Starting a lesson that already passes `check`.

use std::collections::HashSet;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::{Files, infer, sqlite_file};
use crate::dataset::LoadedDataset;
use crate::engine::{Import, TableDef};
use crate::lesson::records::header_key;
use crate::lesson::{Dataset, RowSource, Rows, Snippet, Spot, json_schema};
use crate::sql::Dialect;
use crate::value::Kind;
use crate::value::text::printable;
use crate::worker::Pool;

const TEMPLATE: &str = include_str!("../../assets/new-lesson.yaml");
const SAMPLE_SCHEMA: &str = "CREATE TABLE orders (\n  order_id INTEGER PRIMARY KEY,\n  status TEXT,\n  amount DECIMAL(10, 2) CHECK (amount >= 0)\n);\n";
const SAMPLE_ROWS: &str =
    "order_id,status,amount\n1,paid,20.00\n2,paid,35.50\n3,shipped,12.25\n4,,8.00\n";

/// The files of a lesson called `name`, but for its pinned output. `notes` is told of any
/// line that is left out.
pub async fn new_lesson(
    name: &str,
    sources: &[PathBuf],
    engine: Dialect,
    pool: &Pool,
    notes: &mut Vec<String>,
) -> Result<Files> {
    let (schema, csvs) = read_sources(sources, notes)?;
    let origin = sources.first().map_or("schema.sql".into(), |path| path.to_string_lossy());
    let snippet = |text: &String| Snippet { text: text.clone(), at: Spot::file(&*origin) };
    let dataset = Dataset {
        engine,
        migration: None,
        schema: snippet(&schema),
        rows: csvs
            .iter()
            .map(|(table, text)| RowSource {
                table: table.clone(),
                rows: Rows::Csv(snippet(text)),
                at: Spot::file(&*origin),
            })
            .collect(),
        assume: vec![],
        repair: None,
        cases: vec![],
        at: Spot::file(&*origin),
    };

    let inspected = pool.inspect(&Arc::new(dataset), &[], &Spot::default()).await;
    let advice = if engine.traits().import != Import::Psql
        && csvs.is_empty()
        && !sources.iter().any(|it| is_database(it))
    {
        "\nIf this is PostgreSQL's SQL, add --engine postgres."
    } else {
        ""
    };
    let loaded = inspected
        .map_err(|faults| {
            anyhow!(
                "{origin}:{}: {}{advice}",
                faults[0].at.line.unwrap_or(0) + 1,
                faults[0].message
            )
        })?
        .loaded;

    let (table, column) = column_to_count(&loaded).context("The tables have no columns.")?;
    let context = serde_json::json!({
        "title": name,
        "engine": engine,
        "tables": csvs.iter().map(|(table, _)| table).collect::<Vec<_>>(),
        "proposals": if csvs.is_empty() { proposals(&loaded) } else { vec![] },
        "id": header_key(&format!("count {table} by {column}", table = table.name)).replace('_', "-"),
        "table": table.sql_name,
        "column": engine.identifier(column),
        "column_name": column,
    });
    let mut templates = minijinja::Environment::new();
    templates.add_filter("tojson", |text: &str| serde_json::Value::from(text).to_string());
    let lesson = templates.render_str(TEMPLATE, minijinja::value::Serde(&context))? + "\n";
    let fixed = [
        ("lesson.yaml", lesson),
        ("schema.sql", schema),
        ("lesson.schema.json", format!("{:#}\n", json_schema())),
    ];
    let fixed = fixed.into_iter().map(|(name, text)| (name.to_owned(), text));
    Ok(fixed.chain(csvs.into_iter().map(|(table, text)| (format!("{table}.csv"), text))).collect())
}

fn starts_with(path: &Path, mark: &[u8]) -> bool {
    let mut start = vec![0; mark.len()];
    std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == mark
}

fn is_database(path: &Path) -> bool {
    starts_with(path, b"SQLite format 3")
}

/// The schema, and each table's rows as CSV if they are not in the schema.
fn read_sources(sources: &[PathBuf], notes: &mut Vec<String>) -> Result<(String, Files)> {
    let is_script = |path: &Path| {
        let extension = path.extension().unwrap_or_default();
        ["sql", "ddl", "dump", "pgsql", "psql"].iter().any(|it| extension.eq_ignore_ascii_case(it))
    };
    let is_archive = |path: &&PathBuf| {
        starts_with(path, b"PGDMP")
            || starts_with(path, b"toc.dat\0")
            || path.join("toc.dat").exists()
    };
    if let Some(path) = sources.iter().find(is_archive) {
        let path = path.display();
        bail!(
            "{path} is a pg_dump archive (custom, tar or directory format), not plain SQL. Convert it: pg_restore -f dump.sql {path}"
        );
    }
    match sources {
        [] => return Ok((SAMPLE_SCHEMA.into(), vec![("orders".into(), SAMPLE_ROWS.into())])),
        [path] if is_database(path) => return Ok((sqlite_file::dump_sqlite(path)?, vec![])),
        [path] if is_script(path) => return Ok((infer::read_text(path)?, vec![])),
        _ => {}
    }
    let mut tables: Vec<infer::Inferred> = Vec::new();
    for path in sources {
        ensure!(
            !is_script(path) && !is_database(path),
            "Give CSV files, or else one SQL script or one SQLite database."
        );
        ensure!(
            path.extension().is_none_or(|it| it != "xlsx" && it != "xls"),
            "Save {} as CSV first.",
            path.display()
        );
        tables.push(infer::from_csv(
            path,
            &tables.iter().map(|it| it.name.clone()).collect::<Vec<_>>(),
            notes,
        )?);
    }
    Ok((
        infer::schema(&mut tables),
        tables.into_iter().map(|it| (it.name, it.table.to_csv(str::to_owned))).collect(),
    ))
}

/// In the fullest table, the column with the fewest different values, but more than one.
fn column_to_count(loaded: &LoadedDataset) -> Option<(&TableDef, &str)> {
    let (table, rows) = loaded
        .schema
        .tables
        .iter()
        .zip(&loaded.visible.0)
        .rev()
        .max_by_key(|(_, rows)| rows.len())?;
    let rank = |at: usize| {
        let values = rows.iter().map(|row| row[at].canonical()).collect::<HashSet<_>>().len();
        (
            // Not every type can be grouped by.
            table.columns[at].kind == Kind::Other,
            table.unique.contains(&vec![at]),
            table.columns[at].name == "row_count",
            values < 2,
            values,
        )
    };
    Some((table, &table.columns[(0..table.columns.len()).min_by_key(|&at| rank(at))?].name))
}

/// The instructor's own schema is left as it is, so what the data suggests is only mentioned.
fn proposals(loaded: &LoadedDataset) -> Vec<String> {
    let mut proposals = Vec::new();
    for (definition, rows) in loaded.schema.tables.iter().zip(&loaded.visible.0) {
        let table = definition.with_rows(rows);
        let name = &definition.name;
        let key = infer::proposed_key(&table).filter(|_| definition.unique.is_empty());
        proposals.extend(key.map(|at| {
            format!("{name}.{} never repeats: consider PRIMARY KEY.", table.columns[at])
        }));
        let full = (0..table.columns.len())
            .filter(|&at| !definition.columns[at].not_null && infer::never_null(&table, at));
        let full: Vec<_> = full.map(|at| table.columns[at].as_str()).collect();
        proposals
            .extend((!full.is_empty()).then(|| {
                format!("In {name}, never NULL: {}. Consider NOT NULL.", full.join(", "))
            }));
    }
    proposals.iter().map(|line| printable(line).into_owned()).collect()
}
