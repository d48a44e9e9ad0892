//! What the lessons teach as PostgreSQL gives the same rows on PostgreSQL. `make test-postgres`.

use std::sync::{Arc, Mutex};

use sqldrill::dataset::LoadedDataset;
use sqldrill::engine::{Access, Scan};
use sqldrill::grade::{RunRequest, Runner, build};
use sqldrill::lesson::{Case, Course, Lab, RowSource, Rows, Snippet, Spot, sheet};
use sqldrill::sql::{Dialect, Tokens, Verb, split};
use sqldrill::value::{Database, Value, same_rows};

use crate::dialect::{SPELLINGS, TABLE};
use crate::support::Place;

/// A psql script that writes each result to a numbered file.
struct Session {
    script: String,
    outputs: usize,
    place: Place,
}

impl Session {
    fn new() -> Self {
        Self {
            script: "SET client_min_messages = error; SET TimeZone = 'UTC';\n".into(),
            outputs: 0,
            place: Place::new(),
        }
    }

    fn start(&mut self, schema: &sqldrill::engine::Schema, database: &Database) {
        // Each thread has a schema of its own.
        let own = format!("\"sqldrill {:?}\"", std::thread::current().id());
        self.script += &format!("DISCARD TEMP; DROP SCHEMA IF EXISTS {own} CASCADE;\n");
        self.script += &format!("CREATE SCHEMA {own}; SET search_path = {own};\n");
        self.script += &format!("BEGIN;\n{}COMMIT;\n", schema.script(database));
        for (table, column) in
            schema.tables.iter().flat_map(|table| table.columns.iter().map(move |it| (table, it)))
        {
            if let Some(sequence) = column
                .default
                .as_ref()
                .and_then(|it| it.split('\'').nth(1).filter(|_| it.contains("nextval")))
            {
                self.script += &format!(
                    "SELECT setval('{sequence}', greatest(1, max({}))) FROM {};\n",
                    column.name, table.name
                );
            }
        }
    }

    fn capture(&mut self, query: &str) -> usize {
        self.outputs += 1;
        self.script += &format!(
            "\\o {}.csv\nCOPY ({query}\n) TO STDOUT (FORMAT csv, HEADER, NULL 'NULL', FORCE_QUOTE *);\n\\o\n",
            self.outputs
        );
        self.outputs
    }

    fn run(&self, what: &str) {
        self.place.write("script.sql", &self.script);
        let mut psql = std::process::Command::new("psql");
        let output = psql
            .args(["-X", "-q", "-v", "ON_ERROR_STOP=1", "-f", "script.sql"])
            .current_dir(self.place.path(""))
            .output()
            .unwrap();
        assert!(output.status.success(), "{what}: {}", String::from_utf8_lossy(&output.stderr));
    }

    fn csv(&self, output: usize) -> Snippet {
        Snippet { text: self.place.read(&format!("{output}.csv")), at: Spot::default() }
    }
}

fn source(table: &str, csv: Snippet) -> RowSource {
    RowSource { table: table.to_owned(), rows: Rows::Csv(csv), at: Spot::default() }
}

/// PostgreSQL's output on every trial becomes a pinned case, which the solution then has to meet.
fn check_lab(lab: &Arc<Lab>) {
    let suite = build(&Lab { mistakes: vec![], ..Lab::clone(lab) }, 1).0.unwrap().suite;
    let schema = &suite.spec.schema;
    let solution = &lab.solution.as_ref().unwrap().text;
    let trials: Vec<_> = suite.trials.iter().filter(|trial| trial.scan == Scan::Forward).collect();
    let mut session = Session::new();
    let mut captured = Vec::new();
    for trial in &trials {
        session.start(schema, &trial.database);
        captured.push(if lab.rules.writes.is_empty() {
            vec![(
                String::new(),
                session.capture(&split(solution, Dialect::DuckDb).pop().unwrap().sql),
            )]
        } else {
            session.script += &format!("{solution}\n;DISCARD TEMP;\n")
                .repeat(if lab.rules.replay { 2 } else { 1 });
            lab.rules
                .writes
                .iter()
                .map(|it| (it.table.clone(), session.capture(&format!("TABLE {}", it.table))))
                .collect()
        });
    }
    session.run(&lab.id);
    let case = |(trial, outputs): (&&sqldrill::grade::Trial, Vec<(String, usize)>)| {
        let tables = schema.tables.iter().zip(&trial.database.0);
        let rows = tables.map(|(table, rows)| {
            source(
                &table.name,
                Snippet { text: table.with_rows(rows).to_csv(str::to_owned), at: Spot::default() },
            )
        });
        let expected =
            outputs.into_iter().map(|(table, output)| source(&table, session.csv(output)));
        Case {
            name: "PostgreSQL".into(),
            hidden: true,
            rows: rows.collect(),
            expected: expected.collect(),
            at: Spot::default(),
        }
    };
    let cases = trials.iter().zip(captured).map(case).collect();
    let (_, audit) = build(&Lab { cases, generate: false, mistakes: vec![], ..Lab::clone(lab) }, 1);
    assert!(
        trials.len() > 5 && audit.fatal.is_empty(),
        "{} differs on PostgreSQL: {:#?}",
        lab.id,
        audit.fatal.first()
    );
}

#[test]
#[ignore = "needs a PostgreSQL server"]
fn the_dialect_s_expected_rows_are_postgresql_s() {
    for (sql, wanted) in SPELLINGS {
        let setup = format!("SET search_path = pg_temp; {TABLE}");
        let mut psql = std::process::Command::new("psql");
        psql.args(["-XAtq", "-P", "null=NULL", "-c", &setup, "-c", sql]);
        let output = psql.output().unwrap();
        let rows = String::from_utf8_lossy(&output.stdout).trim().replace('\n', " ");
        assert_eq!(rows, *wanted, "{sql}\n{}", String::from_utf8_lossy(&output.stderr));
    }
}

#[test]
#[ignore = "needs a PostgreSQL server"]
fn solutions_and_examples_give_the_same_rows_on_postgresql() {
    let course = Course::builtin();
    let labs: Vec<_> = course.labs().filter(|lab| lab.dataset.old_dialect.is_some()).collect();
    let waiting = Mutex::new(labs.into_iter());
    let next = || waiting.lock().unwrap().next();
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().unwrap().get() {
            scope.spawn(|| std::iter::from_fn(next).for_each(check_lab));
        }
    });
    for lesson in &course.lessons {
        let Some(dataset) = lesson.dataset.as_ref().filter(|dataset| dataset.old_dialect.is_some())
        else {
            continue;
        };
        let (loaded, _) =
            LoadedDataset::read(dataset, &[], std::iter::empty(), &mut vec![]).unwrap();
        let mut runner = Runner::new(loaded.clone()).unwrap();
        for (example, sql) in lesson
            .examples
            .iter()
            .filter_map(|example| Some((example, &example.sql.as_ref()?.text)))
        {
            let mut session = Session::new();
            let earlier = example.earlier.clone().unwrap_or_default();
            session.start(&loaded.schema, &loaded.visible);
            earlier.iter().for_each(|step| session.script += &format!("{step}\n;\n"));
            for statement in split(sql, Dialect::DuckDb) {
                let tokens = Tokens::new(&statement.sql, Dialect::DuckDb);
                if !tokens.is(0, "EXPLAIN")
                    && (statement.verb == Verb::Read || tokens.mentions("RETURNING"))
                {
                    session.capture(&statement.sql);
                } else {
                    session.script += &format!("{};\n", statement.sql);
                }
            }
            session.run(&example.title);
            let mut ours = runner
                .run(&RunRequest { earlier, ..RunRequest::new(sql, Access::Anything) })
                .results;
            ours.retain(|table| sqldrill::grade::plan_text(table).is_none());
            assert_eq!(ours.len(), session.outputs, "{}", example.title);
            for (index, table) in ours.iter().enumerate() {
                let mut theirs = sheet::read_csv(&session.csv(index + 1), &[&table.columns[0]])
                    .unwrap()
                    .table
                    .rows;
                for (at, cell) in theirs
                    .iter_mut()
                    .flat_map(|row| row.iter_mut().enumerate())
                    .filter(|(_, cell)| !cell.is_null())
                {
                    let model = table
                        .rows
                        .iter()
                        .map(|row| &row[at])
                        .find(|it| !it.is_null())
                        .unwrap_or(&Value::Null);
                    *cell = model.parse_alike(&cell.to_string()).unwrap_or(cell.clone());
                }
                assert!(
                    same_rows(&table.rows, &theirs),
                    "{}:\n{}\n{theirs:?}",
                    example.title,
                    table.to_text()
                );
            }
        }
    }
}
