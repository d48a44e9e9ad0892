//! The embedded PostgreSQL against a native server of version 18. `make test-postgres`.

use std::process::Command;
use std::sync::Mutex;

use sqldrill::dataset::LoadedDataset;
use sqldrill::engine::{Access, Purpose, Sandbox, Scan, Schema, Script};
use sqldrill::grade::{build, plan_text};
use sqldrill::lesson::{Course, Lab};
use sqldrill::sql::Dialect;
use sqldrill::value::{Database, Row, Table, Value, same_rows};

use crate::support::*;

/// A database of its own on the server that psql reaches.
struct Native {
    name: String,
    place: Place,
}

/// A statement's rows as text, or its SQLSTATE.
type Outcome = Result<Vec<Row>, String>;

impl Native {
    fn new() -> Self {
        let mut native = Self { name: "postgres".into(), place: Place::new() };
        let name = format!("sqldrill_{:x}", fastrand::u64(..));
        let version = native.psql(&format!(
            "CREATE DATABASE {name} TEMPLATE template0 LC_COLLATE 'C'; SHOW server_version_num"
        ));
        assert!(version.starts_with("18"), "the server is {version}, not 18");
        native.name = name;
        native
    }

    fn tool(&self, program: &str, arguments: &str) -> String {
        let mut command = Command::new(program);
        command.args(shlex::split(arguments).unwrap()).current_dir(self.place.path(""));
        let output = command.env("PGDATABASE", &self.name).env("PGTZ", "UTC").output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    fn psql(&self, script: &str) -> String {
        self.place.write("script.sql", script);
        self.tool("psql", "-XqAt -F \x1f -R \x1e -P null=\x15 -f script.sql")
    }

    /// Runs each list of statements after its set-up, going on past errors.
    fn outcomes(&self, runs: &[(String, Vec<String>)]) -> Vec<Outcome> {
        let mut script = String::new();
        for (setup, statements) in runs {
            script +=
                "ROLLBACK;\nDISCARD ALL;\nDROP SCHEMA public CASCADE;\nCREATE SCHEMA public;\n";
            script += &format!(
                "\\set ON_ERROR_STOP on\n\\o setup.log\n{setup}\\o\n\\unset ON_ERROR_STOP\n"
            );
            statements
                .iter()
                .for_each(|sql| script += &format!("{sql}\n;\n\\echo '\x1d':SQLSTATE'\x1c'\n"));
        }
        let cell = |text: &str| if text == "\x15" { Value::Null } else { Value::text(text) };
        let outcome = |part: &str| match part.split_once('\x1d').unwrap() {
            ("", "00000") => Ok(vec![]),
            (rows, "00000") => {
                let rows = rows.strip_suffix('\n').unwrap().split('\x1e');
                Ok(rows.map(|row| row.split('\x1f').map(cell).collect()).collect())
            }
            (_, sqlstate) => Err(sqlstate.to_owned()),
        };
        self.psql(&script).split_terminator("\x1c\n").map(outcome).collect()
    }

    /// Asserts that each script does the same on its rows here as there: statement by statement
    /// up to the first error, and then table by table.
    fn compare(&self, schema: &Schema, runs: Vec<(&Database, Script)>) {
        let reads = || schema.tables.iter().map(|table| format!("TABLE {}", table.sql_name));
        let for_psql = |(database, script): &(&Database, Script)| {
            let statements = script.statements.iter().map(|it| it.sql.clone());
            (
                schema.script(database),
                statements.chain(["ROLLBACK".into()]).chain(reads()).collect(),
            )
        };
        let mut theirs = self.outcomes(&runs.iter().map(for_psql).collect::<Vec<_>>()).into_iter();
        let mut sandbox = Sandbox::new(schema.clone().into(), Purpose::Anything);
        for (database, script) in runs {
            let count = script.statements.len();
            let theirs: Vec<_> = theirs.by_ref().take(count + 1 + schema.tables.len()).collect();
            sandbox.stage_for(&script, database, Scan::Forward).unwrap();
            let ran = (0..count).try_for_each(|index| {
                let ours = sandbox.step(&script, index).map_err(|error| error.sqlstate.unwrap());
                assert_same(&ours, &theirs[index], &script);
                ours.map(drop)
            });
            sandbox.hang_up(&script).unwrap();
            let tables = ran.map_or(vec![], |()| sandbox.snapshot().unwrap().0);
            for (rows, theirs) in tables.into_iter().zip(&theirs[count + 1..]) {
                assert_same(&Ok(Table { columns: vec![], rows }), theirs, &script);
            }
        }
    }
}

impl Drop for Native {
    fn drop(&mut self) {
        let name = std::mem::replace(&mut self.name, "postgres".into());
        self.psql(&format!("DROP DATABASE {name}"));
    }
}

fn assert_same(ours: &Result<Table, String>, theirs: &Outcome, script: &Script) {
    let is_same = match (ours, theirs) {
        // Costs differ with the width of a pointer.
        (Ok(table), Ok(_)) if plan_text(table).is_some() => true,
        (Ok(table), Ok(rows)) => {
            let typed = |(at, cell): (usize, &Value)| {
                let model =
                    table.rows.iter().filter_map(|row| row.get(at)).find(|it| !it.is_null());
                model
                    .zip(cell.as_text())
                    .and_then(|(model, text)| model.parse_alike(text))
                    .unwrap_or(cell.clone())
            };
            let rows: Vec<Row> =
                rows.iter().map(|row| row.iter().enumerate().map(typed).collect()).collect();
            same_rows(&table.rows, &rows)
        }
        _ => ours.as_ref().err() == theirs.as_ref().err(),
    };
    assert!(is_same, "{}\nhere: {ours:?}\nthere: {theirs:?}", script.text);
}

/// A wrong answer may turn on its plan, so it is planned for as on any server.
fn admit(sql: &str, schema: &Schema, may_have_ties: bool) -> Option<Script> {
    let mut script = Script::admit(sql, schema, Access::Anything).ok()?;
    script.shows_plan |= may_have_ties;
    Some(script)
}

/// The solution on every database of the suite, and every other answer on the visible rows.
fn compare_lab(native: &Native, lab: &Lab) {
    let suite = build(&Lab { mistakes: vec![], ..lab.clone() }, 1).0.unwrap().suite;
    let schema = &suite.spec.schema;
    // New surrogate keys are given out in the order that the plan happens to take.
    let numbers_rows = lab.rules.writes.iter().any(|target| target.surrogate.is_some());
    let solution = admit(&lab.solution.as_ref().unwrap().text, schema, numbers_rows).unwrap();
    let mut runs: Vec<_> = suite.trials.iter().map(|it| (&it.database, solution.clone())).collect();
    let own =
        lab.also_right.iter().chain(&lab.starter).chain(lab.mistakes.iter().map(|it| &it.sql));
    let stored = written_answers().into_iter().filter(|it| it.0 == lab.id).map(|it| it.2);
    let answers = own.map(|it| it.text.clone()).chain(stored);
    runs.extend(
        answers.filter_map(|sql| Some((&suite.trials[0].database, admit(&sql, schema, true)?))),
    );
    assert!(runs.len() > suite.trials.len() + 10, "{}", lab.id);
    native.compare(schema, runs);
}

#[test]
#[ignore = "needs a PostgreSQL server"]
fn solutions_and_stored_answers_do_the_same_on_a_native_server() {
    let course = Course::builtin();
    let waiting = Mutex::new(course.labs().filter(|lab| lab.dataset.engine == Dialect::Postgres));
    let next = || waiting.lock().unwrap().next();
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().unwrap().get() {
            scope.spawn(|| {
                let native = Native::new();
                std::iter::from_fn(next).for_each(|lab| compare_lab(&native, lab));
            });
        }
    });
}

#[test]
#[ignore = "needs a PostgreSQL server"]
fn examples_do_the_same_on_a_native_server() {
    let native = Native::new();
    for lesson in &Course::builtin().lessons {
        let Some(dataset) = lesson.dataset.as_ref().filter(|it| it.engine == Dialect::Postgres)
        else {
            continue;
        };
        let (loaded, _) =
            LoadedDataset::read(dataset, &[], std::iter::empty(), &mut vec![]).unwrap();
        let runs = lesson.examples.iter().filter_map(|example| {
            let steps = example.earlier.iter().flatten().chain([&example.sql.as_ref()?.text]);
            let sql = steps.map(|sql| format!("{sql}\n;")).collect::<String>();
            Some((&loaded.visible, admit(&sql, &loaded.schema, true).unwrap()))
        });
        native.compare(&loaded.schema, runs.collect());
    }
}

#[test]
#[ignore = "needs a PostgreSQL server"]
fn what_pg_dump_writes_comes_back_with_the_same_values() {
    let original = Native::new();
    let is_about_server = |line: &&str| {
        line.contains("DATABASE") || line.starts_with("\\c") || line.contains("CREATE ROLE")
    };
    let lines =
        include_str!("../fixtures/course.sql").lines().filter(|line| !is_about_server(line));
    original.psql(&lines.collect::<Vec<_>>().join("\n").replace("librarian", "CURRENT_USER"));
    let values = |native: &Native| {
        let dump = native.tool("pg_dump", "--data-only --column-inserts");
        let rows =
            dump.lines().filter(|line| line.starts_with("INSERT") || line.contains("setval"));
        // A sequence may be told its last number or its next.
        rows.map(|line| line.replace("40, true", "41, false").replace("2, true", "3, false"))
            .collect::<Vec<_>>()
    };
    assert_eq!(values(&original).len(), 12);
    for options in [
        "",
        "--inserts --no-owner --no-privileges",
        "--column-inserts --rows-per-insert=5 --on-conflict-do-nothing",
        "--clean",
        "--clean --if-exists --create",
        "--quote-all-identifiers --use-set-session-authorization",
        "--statistics --load-via-partition-root --disable-dollar-quoting",
    ] {
        let place = Place::with_lab("postgres", "schema: dump.sql", "solution: SELECT 1");
        place.write("dump.sql", original.tool("pg_dump", options));
        let copy = Native::new();
        let script = place.run("--labs l.yaml show lab --sql").ok().out;
        copy.psql(&format!("\\set ON_ERROR_STOP on\n{script}"));
        assert_eq!(values(&copy), values(&original), "{options}");
    }
}
