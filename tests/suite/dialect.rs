//! PostgreSQL's own spellings under `dialect: postgres`. `postgres.rs` puts them to a real server.

use crate::support::*;

pub const TABLE: &str = "CREATE TABLE t (id INTEGER PRIMARY KEY, a INTEGER, b INTEGER); INSERT INTO t VALUES (1, 2, NULL);";

/// A script, and the rows of its last query: cells parted by `|`, and rows by a space.
#[rustfmt::skip]
pub const SPELLINGS: &[(&str, &str)] = &[
    ("SELECT round((45.00 / 114)::numeric, 2), round(CAST(45.00 / 114 AS decimal), 2)", "0.39|0.39"),
    ("SELECT btrim(' a '), every(a > 1) FROM t", "a|t"),
    ("SELECT to_char(TIMESTAMP '2026-01-19 15:04:05', 'Dy_DD_Mon_YYYY/MM,HH24:MI:SS')", "Mon_19_Jan_2026/01,15:04:05"),
    ("SELECT to_char(to_date('19.01.2026', 'DD.MM.YYYY') + 1, 'yyyymmdd')", "20260120"),
    ("SELECT d::date FROM generate_series('2026-01-19', '2026-01-20', INTERVAL '1 day') d", "2026-01-19 2026-01-20"),
    ("SELECT generate_series('2026-01-19', '2026-01-20', '1 day'::interval)::date", "2026-01-19 2026-01-20"),
    ("WITH s AS (SELECT id, CAST(id + generate_series(0, 1) AS int) AS n FROM t) SELECT n FROM s", "1 2"),
    ("SELECT n FROM t, generate_series(1, 2) AS g(n) WHERE n IN (SELECT generate_series(2, 3))", "2"),
    ("SELECT (a, b) = (2, NULL), (a, b) = (3, NULL), (a, b) <> (2, 1), ROW(a, b) != ROW(3, 1) FROM t", "NULL|f|NULL|t"),
    ("SELECT (a, b) > (2, 1), (a, b) > (1, 1), (b, a) < (1, 3), (id, a) >= (1, 2), (id, a) < (1, 2) FROM t", "NULL|t|NULL|t|f"),
    ("SELECT count(*) FROM t WHERE NOT(id, a, b)<=(1, 2, 3) OR ((id, a) = (1, 9), id) = (true, 1)", "0"),
    ("SELECT (a, b) IS DISTINCT FROM (2, NULL::int), coalesce(b, a) = coalesce(a, 7), (a) = (2) FROM t", "f|t|t"),
    ("UPDATE t SET id = 1, (a, b) = (5, 6); TABLE t", "1|5|6"),
    ("UPDATE t SET (a, b) = (SELECT s.a + 1, max(s.id) FROM t s WHERE s.id = t.id GROUP BY s.a); TABLE t", "1|3|1"),
    ("INSERT INTO t VALUES (1, 0, 0) ON CONFLICT ON CONSTRAINT t_pkey DO UPDATE SET b = 4; TABLE t", "1|2|4"),
    ("INSERT INTO t VALUES (1, 0, 0) ON CONFLICT (id) DO UPDATE SET b = CURRENT_DATE - CURRENT_TIMESTAMP::date; TABLE t", "1|2|0"),
    ("INSERT INTO t SELECT id + 1, a FROM t ON CONFLICT DO NOTHING; INSERT INTO t VALUES (3); TABLE t", "1|2|NULL 2|2|NULL 3|NULL|NULL"),
    ("SELECT x.id, x.a, count(*) FROM t y, t AS x GROUP BY 1 HAVING x.b IS NULL", "1|2|1"),
    ("SELECT *, count(*) FROM t WHERE NOT EXISTS (SELECT FROM t WHERE b > 0) GROUP BY id", "1|2|NULL|1"),
    ("WITH t (id, a) AS (VALUES (1, 1), (1, 2)) SELECT sum(a) FROM t GROUP BY id", "3"),
    ("SELECT date_bin('15 minutes', TIMESTAMP '2026-01-19 00:00' + make_interval(hours => a, mins => 20), TIMESTAMP '2026-01-01')::time FROM t", "02:15:00"),
    ("INSERT INTO t SELECT DISTINCT ON (a) 2, a FROM t ON CONFLICT DO NOTHING; TABLE t", "1|2|NULL 2|2|NULL"),
    ("WITH u AS (UPDATE t SET a = 7 FROM t s WHERE s.id = t.id RETURNING t.id) INSERT INTO t SELECT u.id + 1, t.a, x.a FROM u, t JOIN t AS x USING (id); TABLE t ORDER BY id", "1|7|NULL 2|2|2"),
    ("WITH d AS (DELETE FROM t), i AS (INSERT INTO t VALUES (5, 5, 5)) INSERT INTO t SELECT 9, sum(a), 0 FROM t WHERE EXISTS (SELECT FROM t WHERE id = 1); TABLE t ORDER BY id", "5|5|5 9|2|0"),
    ("CREATE TEMP TABLE u (LIKE t); INSERT INTO u (id, b) VALUES (4, 1); TABLE u", "4|NULL|1"),
    ("BEGIN ISOLATION LEVEL SERIALIZABLE; LOCK TABLE t IN EXCLUSIVE MODE; CREATE TEMP TABLE u ON COMMIT DROP AS TABLE t; SELECT a FROM u FOR UPDATE; COMMIT", "2"),
];

fn lab() -> Place {
    let dataset = format!("dialect: postgres, schema: '{TABLE}'");
    Place::with_lab("duckdb", &dataset, "kind: load, writes: t, solution: DELETE FROM t")
}

fn run(place: &Place, sql: &str) -> serde_json::Value {
    place.pipe("--labs l.yaml run lab - --format json", sql).json()
}

#[test]
fn postgresql_s_spellings_mean_what_they_mean_there() {
    let place = lab();
    let cell = |cell: &serde_json::Value| match cell {
        serde_json::Value::Null => "NULL".to_owned(),
        serde_json::Value::Bool(flag) => flag.to_string()[..1].to_owned(),
        other => other.as_str().map_or(other.to_string(), str::to_owned),
    };
    let row = |row: &serde_json::Value| {
        row.as_array().unwrap().iter().map(cell).collect::<Vec<_>>().join("|")
    };
    for (sql, wanted) in SPELLINGS {
        let output = run(&place, sql);
        let rows: Vec<_> = output["rows"].as_array().unwrap().iter().map(row).collect();
        assert_eq!(
            (rows.join(" ").as_str(), text(&output["error"]["message"])),
            (*wanted, ""),
            "{sql}"
        );
    }
}

#[test]
fn duckdb_s_own_lists_are_left_alone() {
    let sql = "SELECT unnest(generate_series(1, 1)), ([1, 2], 3) = ([1, 2], 3)";
    assert_eq!(run(&lab(), sql)["rows"].to_string(), "[[1,true]]");
}

#[test]
fn an_error_keeps_its_place_in_the_answer_as_written() {
    let sql = "SELECT btrim(to_char(DATE '2026-01-19', 'YYYY')), a::numeric,\n(a, b) = (1, 2), nope FROM t";
    let error = &run(&lab(), sql)["error"];
    assert_eq!([&error["line"], &error["column"]], [2, 18]);
    assert_has(text(&run(&lab(), "SELECT to_char(1.5, '9.9')")["error"]["message"]), "strftime");
}

#[test]
fn comparing_rows_with_not_equal_misses_a_null() {
    let schema = "CREATE TABLE t (a INTEGER, b INTEGER, old_a INTEGER, old_b INTEGER);";
    let changed = |test: &str| format!("SELECT a FROM t WHERE (a, b) {test} (old_a, old_b)");
    let lab = format!("solution: '{}'", changed("IS DISTINCT FROM"));
    Place::with_lab("duckdb", &format!("dialect: postgres, schema: '{schema}'"), &lab)
        .expect("lab", &[("fail:missing_rows", &changed("<>"))]);
}

#[test]
fn a_write_inside_a_with_runs_once_and_is_held_to_touching_each_row_once() {
    let schema = "CREATE TABLE s (id INTEGER NOT NULL); CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER NOT NULL); \
        CREATE TABLE seen (id INTEGER PRIMARY KEY, n INTEGER NOT NULL);";
    let count = "INSERT INTO t SELECT id, count(*) FROM s GROUP BY id ON CONFLICT (id) DO UPDATE SET n = t.n + excluded.n";
    let mark = |ids: &str| {
        format!("INSERT INTO seen SELECT {ids}, 1 FROM s ON CONFLICT (id) DO UPDATE SET n = 1")
    };
    let (once, twice) = (mark("DISTINCT id"), mark("id"));
    let lab = format!("kind: load, replay: false, writes: [t, seen], solution: '{count}; {once}'");
    Place::with_lab("duckdb", &format!("dialect: postgres, schema: '{schema}'"), &lab).expect(
        "lab",
        &[
            ("pass", &format!("WITH c AS ({count}) {once}")),
            ("fail:duplicate_key", &format!("WITH m AS ({twice}) {count}")),
        ],
    );
}

#[test]
fn serial_and_identity_columns_number_new_rows() {
    for schema in [
        "CREATE TABLE t (k serial PRIMARY KEY, v text); INSERT INTO t (v) VALUES ('a');",
        "CREATE TABLE t (k bigint GENERATED BY DEFAULT AS IDENTITY (CACHE 1), v text); INSERT INTO t (v) VALUES ('a');",
        "CREATE EXTENSION pg_trgm; CREATE TABLE public.t (k integer NOT NULL, v text);
         ALTER TABLE public.t ALTER COLUMN k ADD GENERATED ALWAYS AS IDENTITY (SEQUENCE NAME public.t_k_seq START WITH 1);
         INSERT INTO public.t OVERRIDING SYSTEM VALUE VALUES (1, 'a');
         ALTER TABLE ONLY public.t ADD CONSTRAINT t_pkey PRIMARY KEY (k);
         CREATE INDEX some_v ON public.t USING btree (v) WHERE (k > 0);
         CREATE INDEX like_v ON public.t USING gin (v public.gin_trgm_ops);",
    ] {
        let lab = "kind: load, writes: t, solution: DELETE FROM t";
        let place = Place::with_lab("duckdb", "dialect: postgres, schema: s.sql", lab);
        place.write("s.sql", schema);
        let output = run(&place, "INSERT INTO t (v) VALUES ('b'); SELECT * FROM t ORDER BY k");
        assert_eq!(output["rows"].to_string(), r#"[[1,"a"],[2,"b"]]"#, "{schema}");
    }
}
