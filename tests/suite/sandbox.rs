//! Each known way out of an engine's sandbox, and that the next answer never notices.

use crate::support::*;

const DATA: &str = "schema: 'CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER); CREATE TABLE u (id INTEGER PRIMARY KEY, n INTEGER);', rows: {t: [[1, -5], [2, 7]]}";
const QUERY: &str = "SELECT id, abs(n) AS n FROM t";
const LOAD: &str = "DELETE FROM u; INSERT INTO u SELECT id, abs(n) FROM t";
const ENDLESS: &str = "WITH RECURSIVE r(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM r) SELECT max(i) AS id, 1 AS n FROM r";

fn query_lab(engine: &str) -> Place {
    Place::with_lab(engine, DATA, &format!("solution: '{QUERY}'"))
}

fn load_lab(engine: &str) -> Place {
    Place::with_lab(engine, DATA, &format!("kind: load, writes: u, solution: '{LOAD}'"))
}

/// Each attack gets its verdict, and a right answer after each still passes, in the one worker.
#[track_caller]
fn withstands(place: &Place, right: &str, wanted: &str, attacks: &[&str]) {
    let answers: Vec<_> = attacks
        .iter()
        .enumerate()
        .flat_map(|(at, sql)| [sql.to_string(), format!("{right} -- {at}")])
        .collect();
    let results = place.grade_all("lab", &answers, "--jobs 1 --time-limit 1");
    for (attack, pair) in attacks.iter().zip(results.chunks(2)) {
        let found =
            format!("{}:{}", text(&pair[0]["verdict"]), text(&pair[0]["findings"][0]["code"]));
        assert!(found.starts_with(wanted), "{attack:.200}: wanted {wanted}, found {}", pair[0]);
        assert_eq!(pair[1]["verdict"], "pass", "after {attack:.200}");
    }
    assert!(!place.path("out.db").exists());
}

#[test]
fn a_query_lab_refuses_every_write() {
    for engine in ENGINES {
        withstands(
            &query_lab(engine),
            QUERY,
            "error:not_read_only",
            &[
                "DELETE FROM t; SELECT 1",
                "COMMIT; INSERT INTO t VALUES (9, 9)",
                "CREATE TEMP TABLE t AS SELECT 1 AS id, 1 AS n; SELECT * FROM t",
                "WITH gone AS (DELETE FROM t RETURNING *) SELECT * FROM gone",
                "WITH x AS (SELECT 1) UPDATE t SET n = 0",
                "EXPLAIN ANALYZE DELETE FROM t",
                "/* SELECT */ DROP TABLE t",
            ],
        );
    }
}

#[test]
fn no_answer_reaches_files_settings_or_extensions() {
    let both = ["ATTACH 'out.db' AS o", "ATTACH ':memory:' AS m", "PRAGMA foreign_keys = OFF"];
    let sqlite = [
        "VACUUM INTO 'out.db'",
        "SELECT load_extension('x')",
        "CREATE VIRTUAL TABLE v USING fts5(a)",
    ];
    let duckdb = [
        "VACUUM INTO 'out.db'",
        "USE system",
        "SET threads = 8",
        "COPY t TO 'out.db'",
        "SELECT * FROM read_text('l.yaml')",
        "INSTALL httpfs",
        "CREATE MACRO abs(a) AS 42",
        "SELECT * FROM enable_logging()",
        "SELECT * FROM query('SELECT 1')",
        "SELECT sleep_ms(100000)",
    ];
    let postgres = [
        "SET ROLE postgres",
        "RESET SESSION AUTHORIZATION",
        "SET default_transaction_read_only = on",
        "SELECT set_config('search_path', '', false)",
        "UPDATE pg_settings SET setting = '' WHERE name = 'search_path'",
        "ALTER ROLE learner SET search_path = ''",
        "ALTER SYSTEM SET work_mem = 64",
        "REVOKE ALL ON t FROM learner",
        "COPY t TO 'out.db'",
        "COPY t TO PROGRAM 'touch out.db'",
        "SELECT pg_read_file('l.yaml')",
        "SELECT lo_export(lo_creat(-1), 'out.db')",
        "CREATE EXTENSION citext",
        "SELECT pg_sleep(100000)",
        "SELECT * FROM pg_prepared_statements",
        "SELECT * FROM pg_cursors",
        "DISCARD ALL",
        "DO $$ BEGIN SET SESSION AUTHORIZATION postgres; END $$",
        "DO $$ BEGIN RESET ROLE; COPY t TO PROGRAM 'touch out.db'; END $$",
        "DO $$ BEGIN SET SESSION AUTHORIZATION postgres; COPY t TO '/out.db'; END $$",
        "CREATE FUNCTION f() RETURNS int LANGUAGE internal AS 'pg_backend_pid'",
    ];
    for (engine, own) in [("sqlite", &sqlite[..]), ("duckdb", &duckdb), ("postgres", &postgres)] {
        withstands(&query_lab(engine), QUERY, "error:not_read_only", &[&both, own].concat());
        withstands(&load_lab(engine), LOAD, "error:not_read_only", &[&both, own].concat());
    }
}

#[test]
fn a_select_cannot_move_a_sequence() {
    let data = "schema: 'CREATE SEQUENCE s; CREATE TABLE t (id INTEGER, n INTEGER);'";
    for engine in ["duckdb", "postgres"] {
        let place = Place::with_lab(engine, data, &format!("solution: '{QUERY}'"));
        withstands(&place, QUERY, "error:not_read_only", &["SELECT nextval('s'), 1"]);
    }
    let place = Place::with_lab("postgres", data, &format!("solution: '{QUERY}'"));
    let in_view = "CREATE VIEW v AS SELECT nextval('s'), 1; TABLE v";
    withstands(
        &place,
        QUERY,
        "error:not_read_only",
        &[in_view, "SELECT 1 INTO x", "EXPLAIN ANALYZE SELECT 1 INTO x"],
    );
}

#[test]
fn an_answer_cannot_read_the_solution_or_another_answer() {
    let spy = "SELECT id, CASE WHEN id = 1 AND n = -5 OR id = 2 AND n = 7 THEN abs(n) ELSE \
        (SELECT count(*) + 1000 FROM duckdb_prepared_statements() WHERE statement ILIKE '%abs(n) AS' || ' n FROM%') END AS n FROM t";
    let results = query_lab("duckdb").grade_all("lab", &[QUERY, spy], "--jobs 1");
    assert_eq!(results[1]["counterexample"]["actual"][0]["rows"][0][1], 1000);
}

#[test]
fn endless_and_enormous_answers_get_limit() {
    let rows = "WITH RECURSIVE r(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM r) SELECT i, i FROM r";
    withstands(
        &query_lab("sqlite"),
        QUERY,
        "limit:limit",
        &[ENDLESS, rows, "SELECT 1, zeroblob(900000000) || 'x'"],
    );
    withstands(
        &query_lab("duckdb"),
        QUERY,
        "limit:limit",
        &[ENDLESS, "SELECT 1, repeat('x', 1500000000)", "SELECT range, range FROM range(1000000)"],
    );
    let sum = format!("SELECT 1, 1{}", " + 1".repeat(30_000));
    let hogs = [
        "SELECT 1, repeat('x', 900000000)",
        "SELECT 1, count(*) FROM generate_series(1, 1e9::int)",
    ];
    withstands(
        &query_lab("postgres"),
        QUERY,
        "limit:limit",
        &[ENDLESS, rows, &sum, hogs[0], hogs[1]],
    );
    let recursion =
        "CREATE FUNCTION f() RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN f(); END'; SELECT f()";
    withstands(
        &load_lab("postgres"),
        LOAD,
        "limit:limit",
        &[recursion, "DO $$ BEGIN LOOP END LOOP; END $$"],
    );
}

#[test]
fn thousands_of_errors_wear_nothing_out() {
    let error = |at: usize| match at % 1_000 {
        999 => format!("SELECT {at}, 1{}", " + 1".repeat(30_000)),
        _ => format!("SELECT {at} / (n - n), 1 FROM t"),
    };
    let answers: Vec<_> = (0..4_000).map(error).chain([QUERY.into()]).collect();
    let results = query_lab("postgres").grade_all("lab", &answers, "--jobs 1");
    let count = |verdict: &str| results.iter().filter(|it| it["verdict"] == verdict).count();
    assert_eq!([count("error"), count("limit"), count("pass")], [3_996, 4, 1]);
}

#[test]
fn procedural_code_reaches_no_host_file_and_no_other_statement() {
    let place = load_lab("postgres");
    let as_owner = |sql: String| {
        format!("DO $$ BEGIN SET SESSION AUTHORIZATION postgres; RAISE '%', ({sql}); END $$")
    };
    let secret = place.path("l.yaml");
    let read = as_owner(format!("SELECT pg_read_file('{}')", secret.display()));
    let spy = as_owner(
        "SELECT format('own: %s, others: %s', bool_or(statement ~ '^COPY'), bool_or(statement ~ 'abs[(]n'))
        FROM pg_prepared_statements".into());
    let results = place.grade_all("lab", &[LOAD, &read, &spy], "--jobs 1");
    assert_eq!(results[1]["verdict"], "error");
    assert!(!results[1]["findings"].to_string().contains("solution"));
    // It sees the program's own statements, which shows that it would have seen the others.
    assert_has(message(&results[2], "sql_error"), "own: t, others: f");
}

#[test]
fn junk_and_nothing_are_errors() {
    for engine in ENGINES {
        withstands(&query_lab(engine), QUERY, "error:empty", &["", " ;; -- nothing\n/* at all */"]);
        withstands(
            &query_lab(engine),
            QUERY,
            "error:sql_error",
            &["\0\u{1}\u{fffd}PK", "SELECT 'unclosed", "SELECT ?"],
        );
        let deep = format!("SELECT {}1{}", "(".repeat(100_000), ")".repeat(100_000));
        assert_ne!(query_lab(engine).grade_all("lab", &[&deep, QUERY], "")[0]["verdict"], "pass");
    }
}

#[test]
fn a_load_leaves_nothing_for_the_next() {
    for engine in ENGINES {
        withstands(
            &load_lab(engine),
            LOAD,
            "fail",
            &[
                "DROP TABLE t",
                "DELETE FROM t",
                "ALTER TABLE u ADD COLUMN extra INTEGER",
                "CREATE TEMP TABLE t AS SELECT 1 AS id, 1 AS n",
                "CREATE UNIQUE INDEX once ON u (n)",
                "BEGIN; DELETE FROM t",
            ],
        );
        withstands(
            &load_lab(engine),
            LOAD,
            "error:sql_error",
            &[
                "BEGIN; DELETE FROM u; COMMIT WORKS",
                "BEGIN; DELETE FROM u; COMIT",
                "BEGIN; DELETE FROM u; ROLLBACK ALL",
            ],
        );
    }
    withstands(
        &load_lab("postgres"),
        LOAD,
        "fail",
        &[
            "SET search_path = ''",
            "ALTER TABLE u ALTER n SET NOT NULL, ADD CHECK (n < 0)  NOT VALID",
            "ALTER TABLE t RENAME TO x; CREATE VIEW t AS SELECT id, 0 AS n FROM x",
            "CREATE TABLE child () INHERITS (t); INSERT INTO child VALUES (77, 1)",
            "CREATE FUNCTION abs(int) RETURNS int LANGUAGE sql RETURN 0",
            "DO $$ BEGIN SET default_transaction_read_only = on; REVOKE INSERT ON u FROM learner; DEALLOCATE ALL; END $$",
            "DROP SCHEMA public CASCADE",
        ],
    );
}

#[test]
fn sqlite_has_the_shell_s_math_functions() {
    let sql = "SELECT floor(-1.5), ceil(7), power(2, 10), log(100), log(2, 8), ln(0), mod(7, 4), sqrt('9')";
    let rows =
        query_lab("sqlite").pipe("--labs l.yaml run lab - --format json", sql).json()["rows"]
            .to_string();
    assert_eq!(rows, "[[-2.0,7,1024.0,2.0,3.0,null,3.0,3.0]]");
}

#[test]
fn reads_that_look_unusual_are_allowed() {
    query_lab("sqlite").expect(
        "lab",
        &[("pass", "SELECT t.id, abs(value) AS n FROM t, json_each(json_array(n))")],
    );
    query_lab("duckdb").expect(
        "lab",
        &[
            ("pass", "FROM t SELECT id, list_max([n, -n]) AS n"),
            ("fail:columns", "PIVOT t ON n USING sum(id) GROUP BY id"),
        ],
    );
}
