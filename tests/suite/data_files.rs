//! Instructors' data, as it is really saved.

use crate::support::*;

const SCHEMA: &str = "schema: 'CREATE TABLE t (id INTEGER, note TEXT, amount DECIMAL(9, 2), day DATE);', rows: {t: t.csv}";
const ROWS: &str = r#"[[1,null,1234.5,"2026-01-27"],[2,"",-0.25,"2026-02-01"]]"#;

fn rows(place: &Place) -> Ran {
    place.pipe("--labs l.yaml run lab - --format json", "SELECT * FROM t")
}

#[track_caller]
fn assert_refused(place: &Place, csv: impl AsRef<[u8]>, line: &str, cause: &str) {
    place.write("t.csv", csv);
    let ran = rows(place);
    assert_has(&ran.err, line);
    assert_has(&ran.err, cause);
}

#[test]
fn every_spelling_gives_the_same_rows() {
    let clean = "id,note,amount,day\n1,,1234.50,2026-01-27\n2,\"\",-0.25,2026-02-01\n";
    let spellings = [
        clean.into(),
        "id, note, amount, day\n1, , 1234.5, 2026-01-27\n2,\"\", -0.25, 2026-02-01\n".into(),
        utf16(&clean.replace(',', "\t").replace('\n', "\r\n")),
        "\u{feff}sep=;\nSales, January\n\n ID ;Note;Amount;Day;\n1;;1.234,50;27.01.2026;\n;;;;\n2;\"\";-0,25;01.02.2026;\n".into(),
        "day,id,note,amount\n1/27/2026,1,NULL,\"$1,234.50\"\n2/1/26,2.0,\"\",(0.25)\n".into(),
        "id|note|amount|day\r1||1 234,5|27 Jan 2026\r2|\"\"|−0,25|2026-02-01T00:00:00\r".into(),
    ];
    for engine in ENGINES {
        let place = Place::with_lab(engine, SCHEMA, "solution: SELECT 1");
        for csv in &spellings {
            place.write("t.csv", csv);
            assert_eq!(
                rows(&place).json()["rows"].to_string(),
                ROWS,
                "{}",
                String::from_utf8_lossy(csv)
            );
        }
    }
}

#[test]
fn what_is_ambiguous_or_broken_is_refused_at_its_line() {
    let place = Place::with_lab("sqlite", SCHEMA, "solution: SELECT 1");
    for (csv, line, cause) in [
        (
            &b"id,day\n1,01/01/2026\n\n2,01/02/2026\n"[..],
            "t.csv:4",
            "could be either 2026-02-01 or 2026-01-02",
        ),
        (b"id;amount\n1;1.234\n", "t.csv:2", "could be either"),
        (b"id,amount\n1,2,50\n", "t.csv:2", "3 fields"),
        (b"id,nott\n1,x\n", "t.csv:1", "Did you mean `note`?"),
        (b"id,note\n1,caf\xe9\n", "line 2", "not UTF-8"),
    ] {
        assert_refused(&place, csv, line, cause);
    }
}

#[test]
fn inline_cells_stay_as_typed() {
    let place = Place::with_lab(
        "sqlite",
        "schema: 'CREATE TABLE t (a TEXT, b TEXT, c TEXT DEFAULT ''d'');', rows: {t: [[NO, 1.10, 007], {a: ~, b: 'null'}]}",
        "solution: SELECT 1",
    );
    assert_eq!(
        rows(&place).json()["rows"].to_string(),
        r#"[["NO","1.10","007"],[null,"null","d"]]"#
    );
}

#[test]
fn dumps_load() {
    let sqlite = "PRAGMA foreign_keys=OFF;\nBEGIN TRANSACTION;\nCREATE TABLE t (id INTEGER PRIMARY KEY AUTOINCREMENT, v TEXT, p INTEGER REFERENCES p);
        INSERT INTO t VALUES(1,'a\tb',5),(2,NULL,5);\nCREATE TABLE p (id INTEGER PRIMARY KEY);\nINSERT INTO p VALUES(5);
        DELETE FROM sqlite_sequence;\nINSERT INTO sqlite_sequence VALUES('t',2);\nCOMMIT;\n";
    let postgres = "\\restrict abc\nSET statement_timeout = 0;\nSELECT pg_catalog.set_config('search_path', '', false);
CREATE TABLE public.p (id integer NOT NULL);\nCREATE TABLE public.t (id integer NOT NULL, v character varying(9), p integer, CHECK (((v)::text = ANY ((ARRAY['a\tb'::character varying, 'c'::character varying])::text[]))));\nALTER TABLE public.t OWNER TO me;
CREATE SEQUENCE public.t_id_seq AS integer START WITH 1 INCREMENT BY 1 NO MINVALUE NO MAXVALUE CACHE 1;\nALTER SEQUENCE public.t_id_seq OWNED BY public.t.id;
ALTER TABLE ONLY public.t ALTER COLUMN id SET DEFAULT nextval('public.t_id_seq'::regclass);
COPY public.t (id, v, p) FROM stdin;\n1\ta\\tb\t5\n2\t\\N\t5\n\\.\nCOPY public.p (id) FROM stdin;\n5\n\\.
ALTER TABLE ONLY public.p ADD CONSTRAINT p_pkey PRIMARY KEY (id);\nCREATE INDEX by_v ON public.t USING btree (v);
ALTER TABLE ONLY public.t ADD CONSTRAINT t_p FOREIGN KEY (p) REFERENCES public.p(id) ON DELETE CASCADE;\n";
    for (engine, dump) in [("sqlite", sqlite), ("duckdb", postgres), ("postgres", postgres)] {
        let place = Place::with_lab(engine, "schema: dump.sql", "solution: SELECT v FROM t");
        place.write("dump.sql", dump);
        assert_eq!(rows(&place).json()["rows"].to_string(), r#"[[1,"a\tb",5],[2,null,5]]"#);
        // Only the foreign key makes this join right.
        place.expect(
            "lab",
            &[(
                "pass",
                "SELECT v FROM t LEFT JOIN p ON p.id = t.p WHERE t.p IS NULL OR p.id IS NOT NULL",
            )],
        );
    }
}

#[test]
fn a_failure_on_100_000_visible_rows_shrinks_to_one() {
    let csv: String =
        (0..100_000).map(|id| format!("{id},n{},{}.25,2026-01-27\n", id % 7, id % 1_000)).collect();
    for engine in ENGINES {
        let place = Place::with_lab(engine, SCHEMA, "solution: SELECT id FROM t WHERE amount > 5");
        place.write("t.csv", format!("id,note,amount,day\n{csv}"));
        let results = place.expect(
            "lab",
            &[
                ("pass", "SELECT id FROM t WHERE 5 < amount"),
                ("fail", "SELECT id FROM t WHERE amount > 5 AND id <> 77777"),
            ],
        );
        assert_eq!(results[1]["counterexample"]["rows"], 1);
    }
}

/// The column types and the CSV that `new` makes of a file, or else what it says.
fn imported(csv: &str) -> Result<(String, String), String> {
    let place = Place::new();
    place.write("t.csv", csv);
    let ran = place.run("new x --from t.csv");
    if ran.code != 0 {
        return Err(ran.err);
    }
    let schema = place.read("x/schema.sql");
    let columns = schema.lines().filter(|line| line.starts_with("  "));
    let types = columns.map(|line| line.trim().split([' ', '(', ',']).nth(1).unwrap().to_owned());
    Ok((types.collect::<Vec<_>>().join(" "), place.read("x/t.csv")))
}

#[test]
fn new_finds_the_separator_and_the_header() {
    let wanted = "town,price,day\nNew York,1.50,2026-01-27\n\"a|b|c\",20.25,2026-02-13\nLeeds,3.75,2026-03-14\n";
    let european =
        "Town;Price;Day\nNew York;1,50;27.01.2026\na|b|c;20,25;13.02.2026\nLeeds;3,75;14.03.2026\n";
    for csv in [
        wanted.replace('"', ""),
        european.into(),
        format!("Price list\n\n{european}"),
        format!("sep=;\nPrice list;;\n;;\n{european}"),
        format!("Prices, January\n{}", wanted.replace(',', "\t")),
    ] {
        assert_eq!(imported(&csv), Ok(("TEXT DECIMAL DATE".into(), wanted.into())), "{csv}");
    }
    for (csv, wanted) in [
        (",a,b\n0,x,y\n1,z,w\n", "column_1,a,b\n0,x,y\n1,z,w\n"),
        ("home town\nNew York\nSan Jose\n", "home_town\nNew York\nSan Jose\n"),
        ("Stock,,Printed today\na,b,c\nx,y,1\n", "a,b,c\nx,y,1\n"),
        ("Stock, January\na,b\nx,1\n", "a,b\nx,1\n"),
        ("Account:,123\nPeriod:,May\n\na,b,c\nx,y,z\n", "a,b,c\nx,y,z\n"),
        ("a,b\n\nx,y\n\nz,w\n", "a,b\nx,y\nz,w\n"),
        (",a,b\nx,none,none\ny,1,2\n", "column_1,a,b\nx,none,none\ny,1,2\n"),
        ("a,b,c\nNA,1.0,NA\nNO,,2.5\n", "a,b,c\nNA,1,\nNO,,2.5\n"),
        ("Guest list\n\nname\nIo\n", "name\nIo\n"),
        ("area,2025,2026\nN,1,2\n", "area,n_2025,n_2026\nN,1,2\n"),
    ] {
        assert_eq!(imported(csv).unwrap().1, wanted);
    }
}

#[test]
fn new_gives_a_type_only_where_no_value_changes() {
    for (wanted, cells) in [
        ("TEXT", ["007", "12"]),
        ("TEXT", ["-01.5", "2"]),
        ("TEXT", ["12345678901234567890", "1"]),
        ("TEXT", ["0.12345678901234567890123", "1"]),
        ("TEXT", ["2.3.11", "4.5.12"]),
        ("TEXT", ["1.1", "1.10"]),
        ("TEXT", ["27/01/26", "13/02/58"]),
        ("TEXT", ["7E2", "1E5"]),
        ("TEXT", ["$5", "€5"]),
        ("TEXT", ["555 123 456", "555 987 654"]),
        ("TEXT", ["2026-01-27 09:00:00+02:00", "2026-01-27 09:00:00-05:00"]),
        ("BIGINT", ["9223372036854775807", "-1"]),
        ("DOUBLE", ["0.30000000000000004", "1e-5"]),
    ] {
        let csv = format!("k,v\na,{}\nb,{}\n", cells[0], cells[1]);
        assert_eq!(imported(&csv), Ok((format!("TEXT {wanted}"), csv)));
    }
}

#[test]
fn new_drops_no_row_and_names_the_line_instead() {
    for (csv, line, cause) in [
        ("a,b\n1,x\n2,\"y\n3,z\n", 3, "double quote"),
        ("a,b\n1,\"6 in\" nail\n2,z\n", 2, "double quote"),
        ("a,b,c\n1,x\n2,y,z\n3,y,z\n", 2, "2 fields"),
        ("a,b\n1,x, y, z\n2,x, y, w\n3,p, q, r\n", 2, "4 fields"),
        ("Name\nAsh, Io\nBirch, Lu\n", 2, "2 fields"),
        ("1,x\n2,y\n", 1, "reads as a row"),
        ("x,2026-01-27\ny,2026-01-28\n", 1, "reads as a row"),
    ] {
        let said = imported(csv).unwrap_err();
        assert_has(&said, &format!("t.csv:{line}: "));
        assert_has(&said, cause);
    }
}

#[test]
fn new_says_what_it_left_out_and_what_kept_a_column_text() {
    let place = Place::new();
    place.write("t.csv", "May sales\nid,sum\n1,2\n2,3\nTotal,5\n");
    let said = place.run("new x --from t.csv").ok().err;
    assert_has(&said, "t.csv:1: This was taken for a title");
    assert_has(&said, "t.csv:5: 'Total' makes `id` a column of text");
}

#[test]
fn a_lesson_s_csv_that_would_lose_a_row_or_a_digit_is_refused() {
    let place = Place::with_lab("sqlite", SCHEMA, "solution: SELECT 1");
    for (csv, line, cause) in [
        ("id,note\n1,\"open\n2,b\n", "t.csv:2", "double quote"),
        ("1,a\nid,note\n2,b\n", "t.csv:1", "would be left out"),
        ("id,amount\n1,12345678901234567891\n", "t.csv:2", "more digits"),
        ("id,day\n1,25/12/65\n", "t.csv:2", "is not a date"),
    ] {
        assert_refused(&place, csv, line, cause);
    }
}

#[test]
fn sqlite_s_own_tables_are_left_out_and_full_text_rows_kept() {
    let dump = "CREATE TABLE a (id INTEGER PRIMARY KEY AUTOINCREMENT, jsonb TEXT);\nINSERT INTO a VALUES(1,json(jsonb('[1]')));
PRAGMA writable_schema=ON;\nCREATE TABLE IF NOT EXISTS sqlite_sequence(name,seq);
INSERT INTO sqlite_schema(type,name,tbl_name,rootpage,sql)VALUES('table','n','n',0,'CREATE VIRTUAL TABLE n USING fts5(words, tokenize = ''porter'')');
CREATE TABLE IF NOT EXISTS 'n_content'(id INTEGER PRIMARY KEY, c0);\nINSERT INTO n_content VALUES(4,'it''s');
CREATE TABLE IF NOT EXISTS 'n_config'(k PRIMARY KEY, v) WITHOUT ROWID;\nCREATE VIEW t AS SELECT jsonb, n.* FROM a, n;";
    let place = Place::with_lab("sqlite", "schema: dump.sql", "solution: SELECT 1");
    place.write("dump.sql", dump);
    let found = rows(&place).json();
    assert_eq!(
        format!("{}{}", found["columns"], found["rows"]),
        r#"["jsonb","rowid","words"][["[1]",4,"it's"]]"#
    );
    assert!(!place.run("--labs l.yaml show lab").ok().out.contains("n_con"));
    place.write("dump.sql", dump.replace("fts5", "rtree"));
    assert_has(&rows(&place).err, "`n` is a virtual table");
}

#[test]
fn duckdb_s_nested_values_and_intervals_come_back_as_they_were() {
    let values = r"['it''s', 'a\b', 'c, d'], MAP {'k''s': [1, 2], 'x=y': []}, MAP {}::MAP(INT, INT), [{'key': 1, 'value': 'v'}], INTERVAL '1 month 2 hours'";
    let place = Place::with_lab("duckdb", "schema: dump.sql", "solution: SELECT 1");
    place.write("dump.sql", format!("CREATE TABLE t (l TEXT[], m MAP(TEXT, INT[]), e MAP(INT, INT), s STRUCT(key INT, value TEXT)[], i INTERVAL);\nINSERT INTO t VALUES ({values});"));
    let same = format!(
        "SELECT count(*) FROM (SELECT * FROM t INTERSECT SELECT {values}) WHERE month(i) = 1"
    );
    assert_eq!(place.run_sql(&same)["rows"].to_string(), "[[1]]");
    place.write("dump.sql", place.run("--labs l.yaml show lab --sql").ok().out);
    assert_eq!(place.run_sql(&same)["rows"].to_string(), "[[1]]");
}

#[test]
fn update_writes_over_no_input_and_no_other_lab_s_output() {
    let place = Place::new();
    let rows = "n\n1\n2\n";
    place.write("t.csv", rows);
    place.write("theirs.csv", rows);
    place.write("other.yaml", "format: 1\ntitle: O\ndataset: {engine: sqlite, schema: 'CREATE TABLE t (n INT)', rows: {t: theirs.csv}}");
    for (second, cause) in [
        ("./t.csv", "reads it as an input"),
        ("theirs.csv", "reads it as an input"),
        ("l.yaml", "reads it as an input"),
        ("a.csv", "named twice"),
    ] {
        let lesson = format!(
            "format: 1\ntitle: T\ndataset: {{engine: sqlite, schema: 'CREATE TABLE t (n INT)', rows: {{t: t.csv}}}}\nlabs:
  - {{id: a, task: x, solution: SELECT max(n) AS n FROM t, expected: a.csv}}
  - {{id: b, task: x, solution: SELECT min(n) AS n FROM t, expected: {second}}}\n"
        );
        place.write("l.yaml", &lesson);
        let ran = place.run("check l.yaml --update");
        assert_has(&ran.err, cause);
        assert_eq!((ran.code, place.read("t.csv"), place.read("l.yaml")), (2, rows.into(), lesson));
        assert!(!place.path("a.csv").exists());
    }
}
