//! What users stored with a released version still opens whole.

use crate::pty::Terminal;
use crate::support::*;

const LESSON: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1");

fn with_old_progress() -> Place {
    let place = Place::new();
    place.write("home/progress.sqlite", include_bytes!("../fixtures/format-1/progress.sqlite"));
    place
}

#[test]
fn a_lesson_and_progress_of_format_1_open() {
    let place = with_old_progress();
    place.run(&format!("check {LESSON}")).ok();
    let list = place.run(&format!("--labs {LESSON} list --format json")).json();
    assert_eq!([&list[0]["status"], &list[1]["status"]], ["passed", "started"]);
    assert_eq!(list[0]["changed_since_pass"], false);
    Terminal::open(&place, &format!("--labs {LESSON} upsert"), (80, 24))
        .wait_for("-- a draft, café");
}

#[test]
fn progress_from_a_later_version_is_left_alone() {
    let place = with_old_progress();
    rusqlite::Connection::open(place.path("home/progress.sqlite"))
        .unwrap()
        .pragma_update(None, "user_version", 999)
        .unwrap();
    let before = std::fs::read(place.path("home/progress.sqlite")).unwrap();
    assert_has(&place.pipe("grade find-stale -", "SELECT 1").err, "a later sqldrill wrote it");
    assert_eq!(std::fs::read(place.path("home/progress.sqlite")).unwrap(), before);
}

/// A lesson from `new --engine postgres`, its student copy, results and progress, all from 0.2.0.
const MIGRATED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/dialect-postgres");
const MEANS: &str = "SELECT station, avg(celsius) AS mean_celsius, sum(litres) / count(litres) AS mean_litres, \
    sum(litres / 3) AS third FROM readings WHERE initcap(station) IS NOT NULL GROUP BY 1";

#[test]
fn a_lesson_and_a_copy_in_the_postgres_dialect_open_on_postgresql() {
    let place = Place::new();
    assert_has(&place.run(&format!("check {MIGRATED}/readings")).ok().out, "0 faults, 0 warnings");
    place.run(&format!("pack {MIGRATED}/readings -o copy")).ok();
    assert!(!place.read("copy/readings/lesson.yaml").contains("dialect"));
    for labs in [&format!("{MIGRATED}/readings"), &format!("{MIGRATED}/handout"), "copy"] {
        let grade = |lab: &str, sql: &str| place.pipe(&format!("--labs {labs} grade {lab} -"), sql);
        assert_has(&place.run(&format!("--labs {labs} show drop-frost")).out, "(load, PostgreSQL)");
        grade("station-means", MEANS).ok();
        assert_eq!(grade("station-means", &MEANS.replace("/ 3", "/ 3.001")).code, 1);
        grade("drop-frost", "DELETE FROM readings WHERE 0 > celsius").ok();
    }
}

#[test]
fn progress_and_results_from_the_postgres_dialect_carry_over() {
    let place = Place::new();
    place.write(
        "home/progress.sqlite",
        include_bytes!("../fixtures/dialect-postgres/progress.sqlite"),
    );
    for (labs, lab) in [
        (format!("--labs {MIGRATED}/readings"), "station-means"),
        (String::new(), "key-violations"),
    ] {
        let list = place.run(&format!("{labs} list --format json")).json();
        let entry = list.as_array().unwrap().iter().find(|it| it["lab"] == lab).unwrap();
        assert_eq!(
            (text(&entry["status"]), &entry["changed_since_pass"]),
            ("passed", &false.into())
        );
    }
    place.run(&format!("report {MIGRATED}/results.jsonl -o grades.csv")).ok();
    assert_eq!(place.read("grades.csv"), include_str!("../fixtures/dialect-postgres/grades.csv"));
}

#[test]
fn a_stored_lab_that_postgresql_refuses_opens_on_duckdb() {
    let place = Place::new();
    place.write("l.yaml", "format: 1
title: T
dataset: {engine: duckdb, dialect: postgres, schema: 'CREATE TABLE t (id serial PRIMARY KEY, g TINYINT);'}
labs:
  - {id: lab, task: Do it., solution: SELECT 7 / 2 AS n, expected: \"n\\n3\"}
  - id: first
    task: Do it.
    solution: |
      SELECT id FROM t
      QUALIFY id = min(id) OVER (PARTITION BY g)
");
    let report = place.run("check l.yaml --format json").ok().json();
    assert_eq!(report["warnings"].as_array().unwrap().len(), 1);
    assert_eq!(report["warnings"][0]["line"], 10);
    place.run("pack l.yaml -o copy").ok();
    for labs in ["l.yaml", "copy"] {
        assert_has(&place.run(&format!("--labs {labs} show first")).out, "(query, DuckDB)");
        place
            .pipe(&format!("--labs {labs} grade first -"), "FROM t SELECT min(id) AS id GROUP BY g")
            .ok();
        place.pipe(&format!("--labs {labs} grade lab -"), "SELECT 10 / 3 AS n").ok();
    }
}

#[test]
fn outputs_that_duckdb_pinned_are_met_on_postgresql() {
    let data = "dialect: postgres, rows: {t: [{g: 1}, {g: 2}]}, schema: 'CREATE TABLE t (id serial, g INTEGER);'";
    let solution = "SELECT count(*), max(g)::text, sum(g * 0.1) / 1 AS tenth, array_agg(id ORDER BY id) AS ids FROM t";
    let pinned =
        r#""count_star(),CAST(max(g) AS VARCHAR),tenth,ids\n2,2,0.30000000000000004,\"[2, 3]\"\n""#;
    Place::with_lab("duckdb", data, &format!("solution: '{solution}', expected: {pinned}"))
        .expect("lab", &[("pass", solution)]);
}
