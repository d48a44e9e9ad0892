//! `new`, `check` and `pack`.

use crate::support::*;

const TEN_FAULTS: &str = "format: 1
title: Faults
dataset:
  engine: sqlite
  schema: CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER CHECK (n > 0));
  rows:
    t:
      - [1, 5]
      - [2, -1]
examples:
  - title: Broken
    sql: SELECT nope FROM t
labs:
  - id: a
    task: A
    hnits: [x]
    solution: SELECT id FROM t
    starter: SELECT id FROM t
    also_right: [SELECT n AS id FROM t]
    mistakes: [{sql: SELECT id + 0 AS id FROM t, message: M}]
  - id: a
    task: A
    solution: |
      SELECT id,
        missing FROM t
  - id: b
    task: B
    solution: SELECT id FROM t ORDER BY n LIMIT 1
  - id: c
    task: C
    solution: SELECT date('now') AS today
";

#[test]
fn ten_faults_get_ten_located_messages() {
    let place = Place::new();
    place.write("l.yaml", TEN_FAULTS);
    let ran = place.run("check l.yaml --format json");
    let faults = ran.json()["faults"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| format!("{} {}", it["line"], text(&it["message"])))
        .collect::<Vec<_>>()
        .join("\n");
    for wanted in [
        "9 This row breaks the schema",
        "12 This example fails",
        "16 Unknown field `hnits`. Did you mean `hints`?",
        "18 The starter passes",
        "19 This `also_right` answer does not pass",
        "20 This known mistake passes",
        "21 Duplicate id",
        "25 The solution fails",
        "28 On a legal database, the solution depends on row order",
        "31 On the visible rows, the solution depends on the clock",
    ] {
        assert_has(&faults, wanted);
    }
    assert_eq!(ran.code, 1);
    assert_has(&place.run("check l.yaml").out, "16 |     hnits: [x]");
}

#[test]
fn a_pin_is_written_then_held_to() {
    let place = two_labs();
    let pinned = TWO_LABS.replace("    debrief", "    expected: ids.csv\n    debrief");
    place.write("l.yaml", &pinned);
    assert_has(&place.run("check l.yaml").out, "check --update");
    assert_has(&place.run("check l.yaml --update").ok().out, "only in hidden data, t: NULL in n");
    assert_eq!(place.read("ids.csv"), "id\n2\n");
    place.write("l.yaml", pinned.replace("n > 5", "n > 4"));
    assert_has(&place.run("check l.yaml").out, "misses its pinned output");
    assert_eq!(place.pipe("--labs l.yaml grade big-ids -", RIGHT_IDS).code, 2);
}

#[test]
fn a_survivor_is_shown_where_it_differs() {
    let padding = "id + id, ".repeat(12);
    let lab =
        format!("columns: positional, solution: 'SELECT {padding} id FROM t WHERE id IS NOT NULL'");
    let place = Place::with_lab("sqlite", "schema: CREATE TABLE t (id INTEGER NOT NULL);", &lab);
    let report = place.run("check l.yaml --format json").json();
    let survivor = text(&report["labs"][0]["survivors"][0]);
    assert!(survivor.starts_with("- …") && survivor.ends_with("WHERE 1 = 1"), "{survivor}");
}

#[test]
fn a_lesson_cannot_reach_outside_its_folder() {
    let place = Place::new();
    place.write("secret.csv", "id,n\n1,1\n");
    let mut names = vec![
        "../secret.csv".to_owned(),
        place.path("secret.csv").display().to_string(),
        "none/../../secret.csv".into(),
    ];
    place.write("course/keep", "");
    #[cfg(unix)]
    names.extend(
        std::os::unix::fs::symlink("../secret.csv", place.path("course/link.csv"))
            .map(|()| "link.csv".to_owned()),
    );
    for name in names {
        place.write(
            "course/l.yaml",
            TWO_LABS
                .replace("[[1, 5], [2, 7]]", &name)
                .replace("    debrief", &format!("    expected: {name}\n    debrief")),
        );
        assert_has(&place.run("check course --update").out, "outside the course folder");
    }
    assert_eq!(place.read("secret.csv"), "id,n\n1,1\n");
}

#[test]
fn new_passes_check_from_any_source() {
    let place = Place::new();
    place.write("Orders 2026.csv", "Order ID;Customer ID;Zip;Total;Day;Note\n1;7;01234;1.234,50;27.01.2026;\n2;7;99999;3,00;28.01.2026;x\n");
    place.write("customers.csv", "customer_id,group\n7,a\n");
    place.write(
        "dump.sql",
        "BEGIN; CREATE TABLE t (id INTEGER, v TEXT); INSERT INTO t VALUES (1, 'a;b'); COMMIT;",
    );
    rusqlite::Connection::open(place.path("my.db"))
        .unwrap()
        .execute_batch(&place.read("dump.sql"))
        .unwrap();
    for (index, options) in [
        "",
        "--from 'Orders 2026.csv' customers.csv",
        "--from 'Orders 2026.csv' --engine postgres",
        "--from dump.sql",
        "--from my.db",
    ]
    .iter()
    .enumerate()
    {
        place.run(&format!("new l{index} {options}")).ok();
        place.run(&format!("check l{index}")).ok();
    }
    let columns = "order_id INTEGER PRIMARY KEY,\n  customer_id INTEGER NOT NULL REFERENCES customers (customer_id),\n  zip TEXT NOT NULL,\n  total DECIMAL(18, 2) NOT NULL,\n  day DATE NOT NULL,\n  note TEXT\n";
    assert_has(&place.read("l1/schema.sql"), columns);
    assert_has(&place.read("l4/lesson.yaml"), "t.id never repeats");
    assert_has(&place.run("new l0").err, "already exists");
}

#[test]
fn a_student_copy_holds_no_secrets_and_still_gives_counterexamples() {
    let place = two_labs();
    place.write(
        "l.yaml",
        TWO_LABS.replace("    debrief", "    cases: [{rows: {t: [[424242, 6]]}}]\n    debrief"),
    );
    place.run("pack l.yaml -o copy").ok();
    let copy = place.read("copy/l/lesson.yaml");
    assert!(
        ["n > 5", "Secret", "424242", "COALESCE", "n = 7"]
            .iter()
            .all(|secret| !copy.contains(secret)),
        "{copy}"
    );
    let grade = |sql: &str| place.pipe("--labs copy grade big-ids - --format json", sql).json();
    assert_eq!(grade(LUCKY_IDS)["counterexample"]["rows"], 1);
    assert_eq!(grade(RIGHT_IDS)["verdict"], "pass");
    assert_has(text(&grade(RIGHT_IDS)["notes"][0]), "final grading uses more data");
    assert_has(
        &place.pipe("--labs copy batch -", answer_line("a", "big-ids", RIGHT_IDS)).err,
        "student copy",
    );
}

#[test]
fn a_student_copy_of_loads_fails_no_right_answer() {
    let place = Place::new();
    place.run(&format!("pack {}/labs/lesson-85 -o copy", env!("CARGO_MANIFEST_DIR"))).ok();
    let course = sqldrill::lesson::Course::builtin();
    for lab in &course.lesson("lesson-85").unwrap().labs {
        let answers: Vec<_> = lab
            .starter
            .iter()
            .chain(&lab.solution)
            .chain(&lab.also_right)
            .map(|it| &it.text)
            .collect();
        let results = place.grade_all(&lab.id, &answers, "--labs copy --practice");
        assert!(
            results[0]["verdict"] != "pass"
                && results[1..].iter().all(|it| it["verdict"] == "pass"),
            "{results:?}"
        );
    }
}

#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn the_autograder_runs_as_gradescope_would_run_it() {
    let place = two_labs();
    place.run("pack l.yaml --gradescope --time-limit 0.3 -o a.zip").ok();
    zip::ZipArchive::new(std::fs::File::open(place.path("a.zip")).unwrap())
        .unwrap()
        .extract(place.path("root/source"))
        .unwrap();
    place.write("root/submission/work/total.sql", RIGHT_TOTAL);
    place.write(
        "root/submission/big-ids.sql",
        "WITH RECURSIVE r(i) AS (SELECT 1 UNION ALL SELECT i FROM r) SELECT max(i) AS id FROM r",
    );
    let suites_after = |script: &str| {
        let ran = std::process::Command::new(place.path("root/source").join(script))
            .env("AUTOGRADER_ROOT", place.path("root"))
            .output()
            .unwrap();
        assert!(ran.status.success(), "{ran:?}");
        std::fs::read_dir(place.path("root/source/home/cache/suites")).unwrap().count()
    };
    assert_eq!(suites_after("setup.sh"), 4);
    // Building an image changes the times of its files.
    let program = std::fs::File::open(place.path("root/source/bin/sqldrill")).unwrap();
    program.set_modified(std::time::UNIX_EPOCH).unwrap();
    assert_eq!(suites_after("run_autograder"), 4);
    assert_has(&place.read("root/results/results.json"), "stopped after 0.3 s");
    let results: serde_json::Value =
        serde_json::from_str(&place.read("root/results/results.json")).unwrap();
    assert_eq!(
        [&results["score"], &results["tests"][0]["score"], &results["tests"][1]["max_score"]],
        [3.0, 0.0, 3.0]
    );
}

#[test]
fn the_json_schema_in_assets_is_current() {
    assert!(
        Place::new().run("schema").out == include_str!("../../assets/lesson.schema.json"),
        "run: sqldrill schema > assets/lesson.schema.json"
    );
}
