//! Verdicts, scores and explanations.

use crate::support::*;

const UPSERT: &str = "INSERT INTO current_people (customer_id, name, updated_at) SELECT customer_id, name, updated_at FROM incoming_people WHERE true \
    ON CONFLICT (customer_id) DO UPDATE SET name = excluded.name, updated_at = excluded.updated_at";
const GUARD: &str = "WHERE excluded.updated_at > current_people.updated_at";

fn dedupe(rank: &str, order: &str, filter: &str) -> String {
    format!(
        "SELECT order_id, customer_id, status, amount, order_date, updated_at FROM (SELECT *, {rank}() OVER \
         (PARTITION BY order_id ORDER BY {order}) AS rn FROM orders_stage) r WHERE rn = 1 {filter}"
    )
}

#[test]
fn a_keyed_diff_names_the_cause() {
    let newest = "updated_at DESC, load_seq DESC";
    let keyed = "AND order_id IS NOT NULL ORDER BY order_id";
    let mixed = "SELECT order_id, max(customer_id) AS customer_id, max(status) AS status, max(amount) AS amount, max(order_date) AS order_date, \
        max(updated_at) AS updated_at FROM orders_stage WHERE order_id IS NOT NULL GROUP BY 1 ORDER BY 1";
    let results = Place::new().expect(
        "dedupe-staging",
        &[
            ("fail:duplicate_key", &dedupe("RANK", "updated_at DESC", keyed)),
            ("fail:stale_update", &dedupe("ROW_NUMBER", "load_seq DESC", keyed)),
            ("fail:order_dependent", &dedupe("ROW_NUMBER", "updated_at DESC", keyed)),
            ("fail:null_key", &dedupe("ROW_NUMBER", newest, "ORDER BY order_id")),
            (
                "fail:dropped_key",
                &dedupe("ROW_NUMBER", newest, &format!("AND amount IS NOT NULL {keyed}")),
            ),
            ("fail:order", &dedupe("ROW_NUMBER", newest, &format!("{keyed} DESC"))),
            ("fail:order", &dedupe("ROW_NUMBER", newest, "AND order_id IS NOT NULL")),
            ("fail", mixed),
            ("pass", &dedupe("ROW_NUMBER", newest, keyed)),
        ],
    );
    assert_has(message(&results[0], "duplicate_key"), "comes out twice");
    assert_eq!(results[0]["counterexample"]["rows"], 2);
    assert!(!message(&results[0], "known_mistake").is_empty());
    assert_eq!(message(&results[1], "stale_update").matches("updated_at 2026-").count(), 2);
    assert_has(message(&results[2], "order_dependent"), "tie-breaker");
    assert_eq!([&results[4]["score"], &results[5]["score"]], [0.5, 0.5]);
}

#[test]
fn a_row_assembled_from_several_versions_is_mixed() {
    let data = "schema: 'CREATE TABLE t (id INTEGER NOT NULL, v INTEGER NOT NULL, n INTEGER NOT NULL, UNIQUE (id, v));'";
    let place = Place::with_lab(
        "sqlite",
        data,
        "key: id, version: v, solution: 'SELECT id, max(v) AS v, n FROM t GROUP BY id'",
    );
    place.expect(
        "lab",
        &[("fail:mixed_row", "SELECT id, max(v) AS v, max(n) AS n FROM t GROUP BY id")],
    );
}

#[test]
fn loads_are_held_to_replay_surrogates_and_side_effects() {
    let right = format!("{UPSERT} {GUARD}");
    let results = Place::new().expect(
        "guarded-upsert",
        &[
            ("pass", &format!("{right}; {right}; SELECT * FROM current_people")),
            ("pass", &format!("CREATE TEMP TABLE note AS SELECT 1; {right}")),
            ("fail:stale_update", UPSERT),
            ("fail:stale_update", &right.replace('>', ">=")),
            ("fail:side_effect", &format!("{right}; DELETE FROM incoming_people")),
            ("fail:not_idempotent", &format!("CREATE TABLE note AS SELECT 1; {right}")),
            (
                "fail:surrogate_changed",
                &format!("{right}; UPDATE current_people SET customer_key = customer_key + 1000"),
            ),
            ("fail:not_atomic", &format!("BEGIN; {right}")),
            ("error:sql_error", &right.replace("WHERE true", "")),
            ("error:duplicate_key", UPSERT.split(" ON CONFLICT").next().unwrap()),
        ],
    );
    assert_has(message(&results[7], "not_atomic"), "COMMIT");
    assert_has(message(&results[8], "sql_error"), "WHERE true");
}

#[test]
fn new_surrogates_are_free_and_references_follow_them() {
    let data = "schema: 'CREATE SEQUENCE s; CREATE TABLE dim (k INTEGER PRIMARY KEY DEFAULT nextval(''s''), code TEXT NOT NULL UNIQUE);
        CREATE TABLE fact (id INTEGER PRIMARY KEY, dim_k INTEGER NOT NULL REFERENCES dim (k)); CREATE TABLE src (id INTEGER PRIMARY KEY, code TEXT NOT NULL);',
        rows: {dim: [[1, a]], src: [[1, a], [2, b], [3, c]]}";
    let facts = "DELETE FROM fact; INSERT INTO fact SELECT id, k FROM src JOIN dim USING (code)";
    let codes = "SELECT code FROM src EXCEPT SELECT code FROM dim";
    let lab = format!(
        "kind: load, atomic: true, writes: {{dim: {{key: code, surrogate: k}}, fact: }}, solution: 'BEGIN; INSERT INTO dim (code) {codes}; {facts}; COMMIT'"
    );
    let own_keys = format!(
        "INSERT INTO dim SELECT (SELECT coalesce(max(k), 0) FROM dim) + 10 * row_number() OVER (ORDER BY code DESC), code FROM ({codes})"
    );
    Place::with_lab("duckdb", data, &lab).expect("lab", &[
        ("pass", &format!("BEGIN; {own_keys}; {facts}; COMMIT")),
        ("fail:not_atomic", &format!("{own_keys}; {facts}")),
        ("fail:wrong_values", &format!("BEGIN; {own_keys}; {facts}; UPDATE fact SET dim_k = (SELECT max(k) FROM dim); COMMIT")),
    ]);
}

#[test]
fn postgres_refuses_to_touch_a_row_twice() {
    let data = "schema: 'CREATE TABLE t (id INTEGER PRIMARY KEY, seen BOOLEAN NOT NULL); CREATE TABLE s (id INTEGER NOT NULL);'";
    let upsert = |source: &str| {
        format!(
            "INSERT INTO t SELECT {source}, true FROM s ON CONFLICT (id) DO UPDATE SET seen = true"
        )
    };
    let merge = "MERGE INTO t USING s ON s.id = t.id WHEN MATCHED THEN UPDATE SET seen = true; INSERT INTO t SELECT DISTINCT id, true FROM s ON CONFLICT DO NOTHING";
    let lab = format!("kind: load, writes: t, solution: '{}'", upsert("DISTINCT id"));
    Place::with_lab("postgres", data, &lab)
        .expect("lab", &[("fail:duplicate_key", &upsert("id")), ("fail:not_idempotent", merge)]);
    Place::with_lab("duckdb", data, &lab).expect("lab", &[("pass", &upsert("id"))]);
}

#[test]
fn near_misses_and_traps_are_pointed_out() {
    let data = "schema: 'CREATE TABLE t (id INTEGER PRIMARY KEY, name TEXT NOT NULL);', rows: {t: [[1, Ana]]}";
    for engine in ENGINES {
        let place = Place::with_lab(engine, data, "solution: 'SELECT id, name FROM t'");
        let cases = [
            ("fail:wrong_values", "SELECT id, upper(name) AS name FROM t", "letter case"),
            ("fail:wrong_values", "SELECT id, name || ' ' AS name FROM t", "spaces"),
            (
                "fail:wrong_values",
                "SELECT CAST(id AS TEXT) AS id, name FROM t",
                "text that only looks",
            ),
            ("fail:columns", "SELECT id, name AS nome FROM t", "`nome` where `name`"),
            ("fail:columns", "SELECT id FROM t", "lacks `name`"),
            ("error:sql_error", "SELECT id,\n  nmae FROM t", "name"),
            ("error:sql_error", "SELECT id, name FROM t WHERE name <> ‘x’", "curly quotes"),
            ("error:sql_error", "SELECT id, name FORM t", "FROM"),
        ];
        let results = place.expect("lab", &cases.map(|(wanted, sql, _)| (wanted, sql)));
        cases.iter().zip(&results).for_each(|((.., hint), result)| {
            assert_has(text(&result["findings"][0]["message"]), hint)
        });
        assert_eq!([&results[3]["score"], &results[4]["score"]], [0.5, 0.0]);
        assert_eq!(
            [&results[5]["findings"][0]["line"], &results[5]["findings"][0]["column"]],
            [2, 3]
        );
        let results =
            place.expect("lab", &[("pass", "SELECT 1; SELECT NAME, id * 1.0 AS ID FROM t;;")]);
        assert_has(text(&results[0]["notes"][0]), "last one was graded");
    }
}

#[test]
fn luck_earns_a_share_and_ignoring_the_data_earns_nothing() {
    let results = two_labs().expect(
        "big-ids",
        &[
            ("fail:known_mistake", LUCKY_IDS),
            ("fail", "SELECT 2 AS id"),
            ("fail", "SELECT 2 AS id FROM (SELECT count(*) FROM t)"),
        ],
    );
    assert_eq!(results.iter().map(|it| &it["score"]).collect::<Vec<_>>(), [0.5, 0.0, 0.0]);
}

#[test]
fn techniques_and_assertions_are_checked() {
    let lab = "forbids: [subquery], requires: window, solution: 'SELECT id, count(*) OVER () AS n FROM t', assert: [{sql: 'SELECT * FROM result WHERE n < 1', message: Counts start at one.}]";
    let results = Place::with_lab("sqlite", "schema: CREATE TABLE t (id INTEGER);", lab).expect(
        "lab",
        &[
            ("fail:technique", "SELECT id, (SELECT count(*) FROM t) AS n FROM t -- OVER ()"),
            ("fail:assertion", "SELECT id, count(*) OVER () - 1 AS n FROM t"),
        ],
    );
    assert_eq!(results[0]["score"], 0.0);
}

#[test]
fn a_lab_without_a_solution_uses_its_written_cases() {
    let lab = r#"expected: "n\n2.50\n", cases: [{rows: {t: [[4], [null]]}, expected: "n\n4\n"}]"#;
    let place = Place::with_lab(
        "duckdb",
        "schema: CREATE TABLE t (x INTEGER);, rows: {t: [[2], [3]]}",
        lab,
    );
    place.expect(
        "lab",
        &[("pass", "SELECT avg(x) AS n FROM t"), ("fail", "SELECT sum(x) / count(*) AS n FROM t")],
    );
}

#[test]
fn grade_exits_by_outcome_and_reads_any_encoding() {
    let place = two_labs();
    let grade = |answer: Vec<u8>| place.pipe("grade big-ids - --labs l.yaml", answer);
    assert_has(&grade(utf16(RIGHT_IDS)).ok().out, "Passed");
    grade([b"-- caf\xe9\r\n", RIGHT_IDS.as_bytes()].concat()).ok();
    assert_eq!(grade(LUCKY_IDS.into()).code, 1);
    assert_has(&grade(b"SELECT id FROM t WHERE n > 5 AND 'caf\xe9' = 'x'".into()).out, "not UTF-8");
    let unknown = place.pipe("grade big-idz - --labs l.yaml", RIGHT_IDS);
    assert_eq!(unknown.code, 2);
    assert_has(&unknown.err, "Did you mean `big-ids`?");
}
