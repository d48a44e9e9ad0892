//! When sqldrill itself fails, nobody gets a number for it. And a worker reaches only its own files.

use sqldrill::grade::Suite;

use crate::support::*;

/// Points the cached suite of `big-ids` at a trial that it lacks, so that grading with it panics.
fn plant_a_panic(place: &Place) {
    place.run("check l.yaml").ok();
    for file in std::fs::read_dir(place.path("home/cache/suites")).unwrap() {
        let path = file.unwrap().path();
        let mut suite: Suite = postcard::from_bytes(&std::fs::read(&path).unwrap()[32..]).unwrap();
        if suite.spec.columns == ["id"] {
            suite.telling.push(usize::MAX);
        }
        let bytes = postcard::to_vec(&suite).unwrap();
        std::fs::write(path, [blake3::hash(&bytes).as_bytes(), &bytes[..]].concat()).unwrap();
    }
}

#[test]
fn a_panic_is_ungraded_in_every_report_and_a_number_in_none() {
    let place = two_labs();
    plant_a_panic(&place);
    place.write("class/ana/big-ids.sql", LUCKY_IDS);
    place.write("export.csv", "Name,Grade\nana,\nbo,\n");
    let report = |options: &str| {
        let ran = place.run(&format!("--labs l.yaml batch class --lab big-ids {options}"));
        assert_eq!(ran.code, 2, "{options}");
        assert_has(&ran.err, "sqldrill failed on 1 answer");
        ran
    };
    let result = report("--format jsonl").json();
    assert_eq!((text(&result["verdict"]), result["score"].is_null()), ("ungraded", true));
    assert_has(message(&result, "internal_error"), "sqldrill.log");
    assert_has(&place.read("home/cache/sqldrill.log"), "index out of bounds");

    assert_has(&report("--format csv").out, "\nana,,ungraded,ungraded,1,\n");
    assert_has(&report("--format text").out, "1 student, 1 lab, some of it ungraded.");
    assert_has(&report("--format feedback").out, "ana: ungraded\n");
    assert_has(&report("--format junit").out, r#"type="ungraded""#);
    assert_has(&report("--format html").out, "<th>ana</th><td>ungraded</td>");
    assert_eq!(report("--gradebook export.csv").out, "Name,Grade\nana,\nbo,0\n");
    let gradescope = report("--format gradescope").out;
    assert!(gradescope.contains("Not graded") && !gradescope.contains("score\""), "{gradescope}");

    let again = place.pipe("report - --format csv", result.to_string());
    assert_eq!((again.code, again.out), (2, report("--format csv").out));
    assert_eq!(place.pipe("--labs l.yaml grade big-ids -", LUCKY_IDS).code, 2);
}

#[test]
fn a_failure_in_one_lab_costs_no_other_its_grades() {
    let place = two_labs();
    plant_a_panic(&place);
    let lines = [("big-ids", LUCKY_IDS), ("total", RIGHT_TOTAL)]
        .map(|(lab, sql)| answer_line("ana", lab, sql));
    let ran = place.pipe("--labs l.yaml batch - --jobs 1", lines.concat());
    let results = ran.lines();
    assert_eq!([&results[0]["verdict"], &results[1]["verdict"]], ["ungraded", "pass"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_jailed_worker_cannot_open_a_file_outside_its_folder() {
    let place = Place::with_lab(
        "postgres",
        "schema: 'CREATE TABLE t (n INT)'",
        "solution: SELECT n FROM t",
    );
    place.write("own/mine", "");
    place.write("outside", "");
    let [own, mine, outside] = ["own", "own/mine", "outside"].map(|name| place.path(name));
    let jailed = std::thread::spawn(move || {
        let is_enforced = sqldrill::platform::jail(&own).unwrap();
        is_enforced.then(|| [mine, outside].map(|path| std::fs::read(path).is_ok()))
    });
    let Some(reached) = jailed.join().unwrap() else {
        return eprintln!("This kernel has no Landlock.");
    };
    assert_eq!(reached, [true, false]);

    // A real worker opens this file as it starts PostgreSQL, and would write to it.
    let lock = format!("home/cache/engines/postgres-{}-.lock", sqldrill::VERSION);
    std::fs::create_dir_all(place.path("home/cache/engines")).unwrap();
    std::os::unix::fs::symlink(place.path("outside"), place.path(&lock)).unwrap();
    let ran = place.pipe("--labs l.yaml batch -", answer_line("ana", "lab", "SELECT n FROM t"));
    assert_eq!((ran.code, text(&ran.json()["verdict"])), (2, "ungraded"));
    assert_has(&place.read("home/cache/sqldrill.log"), "Permission denied");
    assert_eq!(place.read("outside"), "");

    std::fs::remove_file(place.path(&lock)).unwrap();
    place.expect("lab", &[("pass", "SELECT n FROM t")]);
    assert!(place.path(&lock).is_file());
}

#[test]
fn duckdb_is_told_the_memory_limit() {
    let place =
        Place::with_lab("duckdb", "schema: 'CREATE TABLE t (n INT)'", "solution: SELECT n FROM t");
    let sql = "SELECT current_setting('memory_limit')";
    assert_has(
        &place.pipe("--labs l.yaml --memory-limit 300 run lab -", sql).ok().out,
        "300.0 MiB",
    );
}

#[test]
fn an_assume_rule_that_fails_on_empty_tables_still_holds() {
    let place = Place::with_lab(
        "postgres",
        "schema: 'CREATE TABLE t (n INT NOT NULL)', rows: {t: [[1], [2]]}, \
        assume: ['SELECT n FROM t WHERE n < 1 UNION ALL SELECT 1 FROM t HAVING 1 / count(*) > 1']",
        "solution: SELECT n FROM t WHERE n > -1",
    );
    place.expect("lab", &[("pass", "SELECT n FROM t"), ("fail", "SELECT n FROM t WHERE n < 3")]);
}

#[test]
fn an_assertion_that_raises_an_error_has_not_held() {
    let place = Place::with_lab(
        "postgres",
        "schema: 'CREATE TABLE t (id INT PRIMARY KEY); CREATE TABLE u (id INT PRIMARY KEY, batch TEXT)', rows: {t: [[1]]}",
        "kind: load, writes: {u: {ignore: batch}}, solution: \"DELETE FROM u; INSERT INTO u SELECT id, '1' FROM t\", \
        assert: [{sql: 'SELECT * FROM u WHERE batch::int < 1', message: Batches count from 1.}]",
    );
    let load = |batch: &str| format!("DELETE FROM u; INSERT INTO u SELECT id, '{batch}' FROM t");
    place.expect("lab", &[("pass", &load("2")), ("fail:assertion", &load("two"))]);
}
