//! What every engine has to do alike.

use serde_json::json;

use crate::support::*;

const DATA: &str = "schema: 'CREATE TABLE t (id INTEGER PRIMARY KEY, g INTEGER NOT NULL, note VARCHAR(60)); \
    CREATE TABLE u (g INTEGER PRIMARY KEY, id INTEGER); CREATE VIEW seen AS SELECT * FROM t;', \
    rows: {t: [[1, 5, a], [2, 7, null]]}";
const FIRSTS: &str = "SELECT g, min(id) AS id FROM t GROUP BY g";

fn query_lab(engine: &str) -> Place {
    Place::with_lab(engine, DATA, &format!("solution: '{FIRSTS}'"))
}

fn load_lab(engine: &str) -> Place {
    Place::with_lab(
        engine,
        DATA,
        &format!("kind: load, writes: u, solution: 'DELETE FROM u; INSERT INTO u {FIRSTS}'"),
    )
}

#[test]
fn values_come_back_as_they_went_in() {
    let schema = "CREATE TABLE t (n BIGINT, d DECIMAL(9, 2), f DOUBLE PRECISION, s TEXT, day DATE, moment TIMESTAMP);";
    let rows = r#"[[9007199254740993, -0.25, 1e-7, "a\tb\\N\n'é'", 1969-12-31, "2026-01-27 09:30:00.250"], [~, ~, ~, "", ~, ~]]"#;
    let wanted = json!([
        [9007199254740993i64, -0.25, 1e-7, "a\tb\\N\n'é'", "1969-12-31", "2026-01-27 09:30:00.250"],
        [null, null, null, "", null, null]
    ]);
    for engine in ENGINES {
        let place = Place::with_lab(
            engine,
            &format!("schema: '{schema}', rows: {{t: {rows}}}"),
            "solution: SELECT 1",
        );
        assert_eq!(place.run_sql("SELECT * FROM t")["rows"], wanted, "{engine}");
    }
}

#[test]
fn keys_and_links_are_read_and_generated_rows_keep_to_them() {
    let schema = "CREATE TABLE p (id INTEGER PRIMARY KEY, code VARCHAR(3) NOT NULL UNIQUE); \
        CREATE TABLE c (p INTEGER NOT NULL REFERENCES p (id), n INTEGER NOT NULL CHECK (n BETWEEN 3 AND 9));";
    for engine in ENGINES {
        let place =
            Place::with_lab(engine, &format!("schema: '{schema}'"), "solution: SELECT n FROM c");
        let shown = place.run("--labs l.yaml show lab").ok().out;
        ["primary key", "not null, unique", "not null, → p", "CHECK"]
            .iter()
            .for_each(|it| assert_has(&shown, it));
        place.expect(
            "lab",
            &[
                ("pass", "SELECT n FROM c JOIN p ON p.id = c.p WHERE n > 2 AND n < 10"),
                ("fail", "SELECT n FROM c WHERE n > 3"),
            ],
        );
    }
}

#[test]
fn an_error_is_placed_in_the_answer() {
    for engine in ENGINES {
        let error = &query_lab(engine).run_sql("SELECT 1;\nSELECT 'é',\n  nope FROM t")["error"];
        assert_eq!([&error["line"], &error["column"]], [3, 3], "{engine}");
    }
}

#[test]
fn a_query_may_have_views_of_its_own() {
    let view = |sql: &str| format!("CREATE VIEW v AS {sql}; SELECT * FROM v");
    for engine in ENGINES {
        let results = query_lab(engine).expect(
            "lab",
            &[
                ("pass", &view(FIRSTS)),
                // The same name and the same SELECT, in the same worker.
                ("fail", &view("SELECT g, max(id) AS id FROM t GROUP BY g")),
                ("pass", &format!("DROP VIEW IF EXISTS v; {}; DROP VIEW v", view(FIRSTS))),
                (
                    "pass",
                    &format!(
                        "{}; CREATE TEMP VIEW w AS SELECT * FROM v; SELECT * FROM w",
                        view(FIRSTS)
                    ),
                ),
                ("error:sql_error", "SELECT * FROM v"),
                (
                    "error:not_read_only",
                    "CREATE TEMP VIEW T AS SELECT 5 AS g, 1 AS id; SELECT * FROM t",
                ),
                ("error:not_read_only", &format!("DROP VIEW seen; {FIRSTS}")),
                ("error:not_read_only", &format!("CREATE VIEW v AS {FIRSTS}")),
                ("error:not_read_only", &format!("{}; DELETE FROM t", view(FIRSTS))),
            ],
        );
        assert!(results[0]["notes"].is_null(), "{}", results[0]);
        assert_eq!(query_lab(engine).run_sql(&view(FIRSTS))["rows"].as_array().unwrap().len(), 2);
    }
}

#[test]
fn a_technique_counts_in_a_view_too() {
    for engine in ENGINES {
        Place::with_lab(engine, DATA, "forbids: [join], solution: SELECT id FROM t").expect(
            "lab",
            &[(
                "fail:technique",
                "CREATE VIEW v AS SELECT a.id FROM t a JOIN t b ON a.id = b.id; SELECT id FROM v",
            )],
        );
    }
}

#[test]
fn a_column_that_the_solution_leaves_unnamed_may_have_any_name() {
    for engine in ENGINES {
        let lab = "solution: 'SELECT g, sum(id), sum(id + 1), CAST(max(id) AS TEXT), count(*) AS count FROM t GROUP BY g'";
        let place = Place::with_lab(engine, DATA, lab);
        let answer = |last: &str| {
            format!(
                "SELECT g, sum(id) AS a, sum(id + 1), CAST(max(id) AS TEXT) AS c, count(*) AS {last} FROM t GROUP BY g"
            )
        };
        place.expect("lab", &[("pass", &answer("count")), ("fail:columns", &answer("n"))]);
        place.run("pack l.yaml -o copy").ok();
        place.pipe("--labs copy grade lab -", answer("count")).ok();
    }
}

#[test]
fn a_quotient_is_right_however_it_is_written() {
    for engine in ENGINES {
        Place::with_lab(engine, DATA, "solution: 'SELECT g, avg(id) / 7 AS a FROM t GROUP BY g'")
            .expect(
                "lab",
                &[
                    ("pass", "SELECT g, sum(id) / 7.0 / count(*) AS a FROM t GROUP BY g"),
                    ("fail", "SELECT g, round(avg(id) / 7, 4) AS a FROM t GROUP BY g"),
                ],
            );
    }
}

#[test]
fn the_order_of_a_class_changes_no_result() {
    let picks = [
        "SELECT g, id FROM (SELECT *, row_number() OVER (PARTITION BY g) AS n FROM t) x WHERE n = 1",
        "SELECT g, id FROM (SELECT *, row_number() OVER (PARTITION BY g ORDER BY note) AS n FROM t) x WHERE n = 1",
        "SELECT DISTINCT g, (SELECT id FROM t b WHERE b.g = a.g LIMIT 1) AS id FROM t a",
        "SELECT g, min(id) AS id FROM t GROUP BY g LIMIT 3",
        "SELECT g, min(id) AS id FROM t GROUP BY g LIMIT 300",
        "SELECT x.g, min(x.id) AS id FROM t x GROUP BY 1",
        "SELECT g, min(id) AS g2 FROM t GROUP BY g",
        "SELECT g, id FROM t",
        FIRSTS,
    ];
    let loads = picks.iter().flat_map(|pick| {
        [
            format!("DELETE FROM u; INSERT INTO u {pick}"),
            format!("CREATE TEMP TABLE x AS {pick}; UPDATE u SET id = 0; DELETE FROM u; INSERT INTO u SELECT * FROM x"),
            format!("BEGIN; DELETE FROM u; INSERT INTO u {pick}; COMMIT WORKS"),
            format!("UPDATE u SET id = id + 1 WHERE g > 3; DELETE FROM u WHERE g IN (SELECT g FROM u LIMIT 9); INSERT INTO u {pick}"),
        ]
    });
    let (queries, loads): (Vec<_>, Vec<_>) = (picks.map(String::from).into(), loads.collect());
    for engine in ENGINES {
        for (place, answers) in [(query_lab(engine), &queries), (load_lab(engine), &loads)] {
            let results = |seed: u64, jobs: &str| {
                let mut lines: Vec<_> = answers
                    .iter()
                    .enumerate()
                    .map(|(at, sql)| answer_line(&format!("s{at}"), "lab", sql))
                    .collect();
                fastrand::Rng::with_seed(seed).shuffle(&mut lines);
                let mut results = place
                    .pipe(&format!("--labs l.yaml batch - {jobs}"), lines.concat())
                    .ok()
                    .lines();
                results.sort_by_key(|result| result["student"].to_string());
                results
            };
            let first = results(1, "--jobs 1");
            assert!(
                first.iter().any(|it| it["verdict"] == "pass")
                    && first.iter().any(|it| it["verdict"] == "fail")
            );
            assert_eq!(first, results(2, "--jobs 1"), "{engine}");
            assert_eq!(first, results(3, "--jobs 3"), "{engine}");
        }
    }
}

#[test]
fn a_plan_is_shown_as_text() {
    for (engine, sql, word) in [
        ("sqlite", "EXPLAIN QUERY PLAN SELECT * FROM t WHERE id = 1", "SEARCH t"),
        ("duckdb", "EXPLAIN SELECT * FROM t WHERE id = 1", "Scan"),
        ("postgres", "EXPLAIN SELECT * FROM t WHERE id = 1", "Index Scan using t_pkey"),
    ] {
        assert_has(&query_lab(engine).pipe("--labs l.yaml run lab -", sql).ok().out, word);
    }
}

#[test]
fn a_cache_that_cannot_be_written_stops_no_engine() {
    for engine in ENGINES {
        let place = query_lab(engine);
        place.write("home/cache", "a file, where the folder should be");
        place.expect("lab", &[("pass", FIRSTS)]);
    }
}
