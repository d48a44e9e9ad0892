//! What only the embedded PostgreSQL has: schemas, rich types, procedural code, and dumps.

use serde_json::json;

use crate::support::*;

fn lab(schema: &str, lab: &str) -> Place {
    let place = Place::with_lab("postgres", "schema: s.sql", lab);
    place.write("s.sql", schema);
    place
}

fn course(lab_fields: &str) -> Place {
    lab(include_str!("../fixtures/course.sql"), lab_fields)
}

#[test]
fn it_takes_what_postgresql_takes_and_nothing_else() {
    let results = lab(
        "CREATE TABLE t (id int PRIMARY KEY, name varchar(3) NOT NULL);",
        "solution: SELECT id FROM t",
    )
    .expect(
        "lab",
        &[
            (
                "pass",
                "SELECT id FROM t WHERE name LIKE ANY (ARRAY['%']) AND initcap(name) IS NOT NULL",
            ),
            ("pass", "SELECT id FROM t WHERE substr(name, 1, 3) = name AND 7 / 2 = 3"),
            ("pass", "SET search_path = public; SELECT id FROM public.t"),
            ("error:sql_error", "SELECT id FROM t QUALIFY row_number() OVER () > 0"),
            ("error:sql_error", "SELECT t.ide FROM t"),
            ("error:sql_error", "SELECT id FROM t WHERE '{1'::int[] IS NULL"),
        ],
    );
    assert_has(message(&results[3], "sql_error"), "PostgreSQL has no QUALIFY");
    assert_has(
        message(&results[4], "sql_error"),
        "Perhaps you meant to reference the column \"t.id\"",
    );
    assert_has(message(&results[5], "sql_error"), "Unexpected end of input");
}

#[test]
fn a_load_may_use_all_that_a_real_one_does() {
    let schema = "CREATE TABLE s (id int NOT NULL); CREATE TABLE t (k serial PRIMARY KEY, id int NOT NULL UNIQUE);";
    let add = "INSERT INTO t (id) SELECT DISTINCT id FROM s ON CONFLICT DO NOTHING";
    let fields = format!(
        "kind: load, atomic: true, requires: [ON CONFLICT], writes: {{t: {{key: id, surrogate: k}}}}, solution: '{add}'"
    );
    let results = lab(schema, &fields).expect("lab", &[
        ("pass", &format!("WITH i AS ({add} RETURNING xmax = 0) SELECT count(*) FROM i")),
        ("pass", &format!("BEGIN; SAVEPOINT a; DELETE FROM t; ROLLBACK TO a; {add}; COMMIT")),
        ("pass", &format!("BEGIN; SET LOCAL lock_timeout = '1s'; LOCK t; {add}; COMMIT; ANALYZE t")),
        ("pass", &format!("SELECT * INTO TEMP x FROM s; {}", add.replace("FROM s", "FROM x"))),
        ("pass", &format!("DO $$ BEGIN {add}; RAISE NOTICE 'done'; EXCEPTION WHEN OTHERS THEN RAISE; END $$")),
        ("pass", &format!("CREATE OR REPLACE PROCEDURE p() LANGUAGE sql AS $$ {add} $$; CALL p()")),
        ("fail:duplicate_key", "INSERT INTO t (id) SELECT id FROM s ON CONFLICT (id) DO UPDATE SET id = t.id"),
        ("error:sql_error", "DO $$ BEGIN\n  PERFORM 1;\n  PERFORM 1 / 0;\nEND $$"),
    ]);
    assert_eq!(results[6]["counterexample"]["rows"], 2);
    assert_eq!(results[7]["findings"][0]["line"], 3);
}

#[test]
fn equal_intervals_and_padded_text_are_equal() {
    let schema = "CREATE TABLE t (c char(8) NOT NULL, a timestamp NOT NULL, b timestamp NOT NULL);";
    lab(schema, "solution: 'SELECT c, b - a AS d FROM t'").expect(
        "lab",
        &[
            (
                "pass",
                "SELECT c::text AS c, make_interval(secs => extract(epoch FROM b - a)) AS d FROM t",
            ),
            ("fail", "SELECT c, a - b AS d FROM t"),
        ],
    );
}

#[test]
fn answers_share_a_result_only_if_their_plans_are_the_same() {
    let schema = "CREATE TABLE t (id int PRIMARY KEY);";
    let json =
        |name: &str| format!("SELECT to_jsonb(x) ->> 'a' AS a FROM (SELECT id AS {name} FROM t) x");
    lab(schema, "solution: SELECT id::text AS a FROM t").expect(
        "lab",
        &[
            ("pass", "SELECT id::text AS a FROM t LIMIT 900"),
            ("fail", "SELECT id::text AS a FROM t LIMIT 2"),
            ("fail:columns", "SELECT id::text AS b FROM t LIMIT 900"),
            ("pass", &json("a")),
            ("fail", &json("b")),
        ],
    );
    let two = "CREATE TABLE t (id int); CREATE TABLE u (id int);";
    lab(two, "solution: SELECT t.id FROM t LEFT JOIN u ON t.id = u.id").expect(
        "lab",
        &[
            ("pass", "SELECT b.id FROM u a RIGHT JOIN t b ON a.id = b.id"),
            ("fail", "SELECT u.id FROM t LEFT JOIN u ON t.id = u.id"),
            ("fail", "SELECT t.id FROM u t LEFT JOIN t u ON t.id = u.id"),
        ],
    );
    let report =
        lab(schema, "solution: 'SELECT id FROM t WHERE random() < 0.5'").run("check l.yaml");
    assert_has(&report.out, "depends on chance");
}

#[test]
fn what_is_worked_out_from_4_byte_floats_gets_their_tolerance() {
    let schema = "CREATE TABLE t (g int, x real NOT NULL CHECK (x > 0));";
    lab(schema, "solution: 'SELECT g, avg(x) AS a FROM t GROUP BY g'").expect(
        "lab",
        &[
            ("pass", "SELECT g, sum(x) / count(x) AS a FROM t GROUP BY g"),
            ("fail", "SELECT g, avg(x) * 1.0001 AS a FROM t GROUP BY g"),
        ],
    );
}

#[test]
fn tables_that_refer_to_each_other_are_filled() {
    let schema = "CREATE TABLE sale (clerk int NOT NULL); CREATE TABLE clerk (id int PRIMARY KEY, shop int NOT NULL);
        CREATE TABLE shop (id int PRIMARY KEY, boss int REFERENCES clerk);
        ALTER TABLE clerk ADD FOREIGN KEY (shop) REFERENCES shop; ALTER TABLE sale ADD FOREIGN KEY (clerk) REFERENCES clerk;";
    let results = lab(schema, "solution: TABLE sale")
        .expect("lab", &[("fail", "SELECT DISTINCT * FROM sale")]);
    assert!(text(&results[0]["counterexample"]["sql"]).starts_with("SET session_replication_role"));
}

#[test]
fn a_script_s_random_rows_are_the_same_each_time() {
    let schema = "DO $$ BEGIN CREATE ROLE tutor; EXCEPTION WHEN duplicate_object THEN NULL; END $$;
        SELECT pg_terminate_backend(pid) FROM pg_stat_activity;
        CREATE TABLE t AS SELECT random() AS r FROM generate_series(1, 3);";
    let place = lab(schema, "solution: TABLE t");
    let rows = || place.run_sql("TABLE t")["rows"].as_array().unwrap().clone();
    assert_eq!((rows().len(), rows()), (3, rows()));
}

#[test]
fn a_course_script_imports_whole() {
    let place = course("kind: load, writes: [loan, staging.loan], solution: DELETE FROM loan");
    for (sql, wanted) in [
        (
            "SELECT \"Full Name\", (home).street FROM \"Reader\"",
            json!([["Zoë O'Neil", "1 \"High\" St, A"], ["tab\there\\", null]]),
        ),
        (
            "SELECT title, taxed::text, ratio::text, tags[2], cover::text, added::text, term::text FROM book WHERE id = 1",
            json!([[
                "It's a \\ \"test\"; /* $$",
                "11.880",
                "1.00000000000000000000000000000000000000001",
                "b c",
                "\\x00ff27",
                "2026-01-27 07:30:00.125+00",
                "1 year 2 mons -3 days +04:05:06"
            ]]),
        ),
        (
            "SELECT chain(note), count(*) FROM staging.loan_2026",
            json!([["lent; noted+lent; noted", 2]]),
        ),
        (
            "SELECT count(*), (TABLE lent), (SELECT id FROM dear(5)) FROM staging.event",
            json!([[2, 1, 1]]),
        ),
        (
            "INSERT INTO book (title, printed) VALUES ('', 2000) RETURNING id, place",
            json!([[41, "open"]]),
        ),
        ("DELETE FROM book WHERE id = 1; SELECT book FROM loan", json!([[2]])),
        (
            "INSERT INTO loan VALUES (1, 2, 'empty', false); SELECT count(*) FROM staging.loan",
            json!([[3]]),
        ),
    ] {
        let output = place.run_sql(sql);
        assert_eq!(output["rows"], wanted, "{sql}: {}", output["error"]);
    }
    assert_has(&place.run("--labs l.yaml show lab").out, "→ book (on delete cascade)");
}

#[test]
fn generated_rows_obey_all_that_the_catalog_says() {
    let solution = "SELECT title, l.reader FROM book b JOIN loan l ON l.book = b.id JOIN staging.loan s USING (book)";
    let place = course(&format!("tables: [loan, staging.loan], solution: '{solution}'"));
    assert_has(&place.run("check l.yaml").ok().out, "0 faults, 0 warnings");
    place.expect("lab", &[
        ("pass", &format!("{solution} WHERE printed > 1449 AND (language IS NULL OR length(language) < 4) AND day > '2025-12-31'")),
        ("fail", &format!("{solution} WHERE place = 'open'")),
        ("fail", &format!("{solution} WHERE l.is_open OR l.reader NOT IN (SELECT reader FROM loan WHERE is_open)")),
        ("error:sql_error", "SELECT what, 1 FROM staging.event"),
    ]);
}

#[test]
fn tables_of_one_name_in_two_schemas_stay_apart() {
    let schema = "CREATE SCHEMA staging; CREATE SCHEMA dw; SET search_path = dw;
        CREATE TABLE staging.orders (id int PRIMARY KEY, n int NOT NULL); CREATE TABLE orders (LIKE staging.orders INCLUDING ALL);";
    let load = "DELETE FROM orders; INSERT INTO dw.orders TABLE staging.orders";
    let place = lab(schema, &format!("kind: load, writes: dw.orders, solution: '{load}'"));
    let results = place.expect(
        "lab",
        &[("pass", load), ("fail:side_effect", &format!("{load}; DELETE FROM staging.orders"))],
    );
    assert_has(text(&results[1]["counterexample"]["sql"]), "INSERT INTO staging.orders");
    place.run("pack l.yaml -o copy").ok();
    place.pipe("--labs copy grade lab -", load).ok();

    let data = "schema: s.sql, assume: [SELECT * FROM staging.orders WHERE n < 3]";
    let place = Place::with_lab(
        "postgres",
        data,
        "tables: [staging.orders], solution: SELECT id FROM staging.orders",
    );
    place.write("s.sql", schema);
    place.expect("lab", &[("pass", "SELECT id FROM staging.orders WHERE n > 2")]);
}

#[test]
fn every_extension_that_the_manual_names_is_there() {
    let manual = include_str!("../../docs/postgresql.md");
    let row = manual.lines().find(|line| line.starts_with("| Extensions")).unwrap();
    let names: Vec<_> = row.split('`').skip(1).step_by(2).collect();
    let schema: String = names.iter().map(|name| format!("CREATE EXTENSION \"{name}\";")).collect();
    let place = lab(&format!("{schema} CREATE TABLE t (a int);"), "solution: TABLE t");
    let sql = "SELECT count(*) - 1, levenshtein(unaccent('é'), 'ex') FROM pg_extension";
    assert_eq!(place.run_sql(sql)["rows"], json!([[names.len(), 1]]));
}

#[test]
fn what_cannot_be_imported_is_refused_by_name() {
    let table = "CREATE TABLE t (a int);\n";
    for (rest, named) in [
        ("CREATE EXTENSION postgis;", "s.sql:2: The schema does not run: extension \"postgis\""),
        ("\\copy t FROM 'rows.csv'", "s.sql:2: The schema does not run: psql's `\\copy`"),
        ("\\i more.sql", "`\\i`"),
        ("COPY t FROM 'rows.csv';", "cannot reach files"),
        ("COPY t FROM stdin;\n1\n2", "cut short"),
        (
            "COPY t FROM stdin;\n1\nx\n\\.\n",
            "s.sql:4: The schema does not run: invalid input syntax",
        ),
        (
            "CREATE OPERATOR === (LEFTARG = int, RIGHTARG = int, FUNCTION = int4eq);",
            "operator public.===",
        ),
    ] {
        let place = Place::new();
        place.write("s.sql", format!("{table}{rest}"));
        assert_has(&place.run("new x --from s.sql --engine postgres").err, named);
    }
    let place = Place::new();
    place.write("s.dump", b"PGDMP\x01\x0e\x00\x04");
    assert_has(&place.run("new x --from s.dump --engine postgres").err, "pg_restore");
}

#[test]
fn it_unpacks_itself_under_our_own_cache_folder() {
    let place = lab("CREATE TABLE t (a int);", "solution: TABLE t");
    let mut command = place.command("--labs l.yaml show lab");
    let output =
        command.env("HOME", place.path("user")).env_remove("XDG_CACHE_HOME").output().unwrap();
    assert!(output.status.success() && !place.path("user").exists());
    assert!(place.path("home/cache/engines").read_dir().unwrap().count() > 0);
}
