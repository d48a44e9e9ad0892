//! What generated databases catch with no help from an author's cases or known mistakes.

use crate::support::*;

/// The answers made by each edit to the solution fail, whatever the seed.
#[track_caller]
fn catches(engine: &str, schema: &str, fields: &str, solution: &str, edits: &[(&str, &str)]) {
    let lab = format!("{fields} solution: {solution:?}");
    let place = Place::with_lab(engine, &format!("schema: {schema:?}"), &lab);
    let answers: Vec<_> = edits.iter().map(|(from, to)| solution.replace(from, to)).collect();
    for seed in 1..=3 {
        for (result, edit) in
            place.grade_all("lab", &answers, &format!("--seed {seed}")).iter().zip(edits)
        {
            assert_eq!(result["verdict"], "fail", "{edit:?} with seed {seed}");
        }
    }
}

#[test]
fn the_exact_gap_between_two_rows_is_tried_behind_a_join_and_filters() {
    catches(
        "sqlite",
        "CREATE TABLE shift (id INTEGER PRIMARY KEY, nurse INTEGER NOT NULL, ward TEXT NOT NULL, kind TEXT,
            starts TIMESTAMP NOT NULL, ends TIMESTAMP NOT NULL, CHECK (ends > starts));",
        "",
        "SELECT a.id FROM shift a JOIN shift b ON b.nurse = a.nurse AND b.ward <> a.ward AND a.kind = 'night'
            WHERE b.starts >= datetime(a.ends, '+20 minutes') AND b.starts <= datetime(a.ends, '+11 hours')",
        &[(">=", ">"), ("<=", "<"), ("'night'", "'night' AND date(a.ends) = date(b.starts)")],
    );
}

#[test]
fn a_constant_compared_inside_coalesce_is_a_boundary() {
    let solution = "SELECT id, COALESCE(n > 4711, 0) AS big FROM t";
    let schema = "CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER);";
    catches("sqlite", schema, "", solution, &[("> 4711", ">= 4711")]);
}

#[test]
fn a_watermark_is_put_ahead_of_all_its_source() {
    catches(
        "duckdb",
        "CREATE TABLE feed (id INTEGER PRIMARY KEY, seen TIMESTAMP NOT NULL); CREATE TABLE mark (job TEXT PRIMARY KEY, high TIMESTAMP NOT NULL);",
        "kind: load, writes: mark,",
        "INSERT INTO mark SELECT 'feed', max(seen) FROM feed HAVING count(*) > 0
            ON CONFLICT (job) DO UPDATE SET high = greatest(mark.high, excluded.high)",
        &[("greatest(mark.high, excluded.high)", "excluded.high")],
    );
}

#[test]
fn a_newer_row_brings_a_null_to_each_column() {
    let table = |name| {
        format!(
            "CREATE TABLE {name} (site TEXT, sku TEXT, v INTEGER NOT NULL, bin TEXT, qty INTEGER, PRIMARY KEY (site, sku));"
        )
    };
    catches(
        "duckdb",
        &(table("stock") + &table("feed")),
        "kind: load, writes: stock,",
        "INSERT INTO stock FROM feed ON CONFLICT DO UPDATE SET v = excluded.v, bin = excluded.bin, qty = excluded.qty WHERE excluded.v > stock.v",
        &[
            ("= excluded.bin", "= coalesce(excluded.bin, stock.bin)"),
            ("= excluded.qty", "= coalesce(excluded.qty, stock.qty)"),
        ],
    );
}

#[test]
fn a_column_of_codes_holds_only_the_codes_that_the_lab_shows() {
    let data = "schema: 'CREATE TABLE t (id INTEGER PRIMARY KEY, op TEXT NOT NULL);', rows: {t: [[1, I], [2, U], [3, D]]}";
    for engine in ENGINES {
        Place::with_lab(engine, data, "solution: SELECT id FROM t WHERE op <> 'D'")
            .expect("lab", &[("pass", "SELECT id FROM t WHERE op IN ('I', 'U')")]);
    }
}

#[test]
fn boundaries_are_carried_back_through_arithmetic() {
    let place = Place::with_lab(
        "sqlite",
        "schema: CREATE TABLE t (x INTEGER);",
        "solution: SELECT x FROM t WHERE x / 100 < 3",
    );
    let results = place.expect(
        "lab",
        &[
            ("pass", "SELECT x FROM t WHERE x < 300"),
            ("fail", "SELECT x FROM t WHERE x < 299"),
            ("fail", "SELECT x FROM t WHERE x <= 300"),
        ],
    );
    assert_eq!(results[2]["counterexample"]["sql"], "INSERT INTO t (x) VALUES (300);\n");
}

#[test]
fn generated_text_and_times_suit_the_lab() {
    let lab = |rows: &str, test: &str| {
        Place::with_lab(
            "duckdb",
            &format!("schema: 'CREATE TABLE t (v TEXT, ts TIMESTAMP);', rows: {{t: {rows}}}"),
            &format!("solution: \"FROM t WHERE {test}\""),
        )
    };
    lab("[{v: 2024-02}, {v: 2023-11}]", "substr(v, 1, 4) = '2024'").expect(
        "lab",
        &[("pass", "FROM t WHERE v LIKE '2024-%'"), ("fail", "FROM t WHERE v = '2024-02'")],
    );
    lab("[]", "v LIKE '%@uni.edu'").expect(
        "lab",
        &[
            ("fail", "FROM t WHERE v LIKE '%uni.edu'"),
            ("pass", "FROM t WHERE ends_with(v, '@uni.edu')"),
        ],
    );
    for test in [
        "date_trunc('month', ts) = DATE '2024-02-01'",
        "extract(year FROM ts) = 2024 AND extract(month FROM ts) = 2",
    ] {
        lab("[]", test).expect(
            "lab",
            &[
                ("fail", "FROM t WHERE ts BETWEEN '2024-02-01' AND '2024-02-29'"),
                ("pass", "FROM t WHERE strftime(ts, '%Y%m') = '202402'"),
            ],
        );
    }
}

#[test]
fn a_database_with_two_right_answers_is_never_used() {
    let top = |tie: &str| format!("SELECT x FROM t GROUP BY x ORDER BY count(*) DESC{tie} LIMIT 1");
    for engine in ENGINES {
        let place = Place::with_lab(
            engine,
            "schema: CREATE TABLE t (x INTEGER);",
            &format!("solution: '{}'", top("")),
        );
        place.expect(
            "lab",
            &[
                ("pass", &top(", x")),
                ("pass", &top(", x DESC")),
                ("fail", "SELECT x FROM t ORDER BY x LIMIT 1"),
            ],
        );
    }
}

#[test]
fn a_lab_that_cannot_be_filled_says_so() {
    let place = Place::with_lab(
        "sqlite",
        "schema: 'CREATE TABLE t (x INTEGER NOT NULL CHECK (length(hex(x)) = 34));'",
        "solution: SELECT x FROM t",
    );
    assert_has(text(&place.grade_all("lab", &["SELECT x FROM t"], "")[0]["notes"][0]), "weak");
    assert_eq!(place.run("check l.yaml").code, 1);
}
