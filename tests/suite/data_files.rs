//! Instructors' data, as it is really saved.

use crate::support::*;

const SCHEMA: &str = "schema: 'CREATE TABLE t (id INTEGER, note TEXT, amount DECIMAL(9, 2), day DATE);', rows: {t: t.csv}";
const ROWS: &str = r#"[[1,null,1234.5,"2026-01-27"],[2,"",-0.25,"2026-02-01"]]"#;

fn rows(place: &Place) -> Ran {
    place.pipe("--labs l.yaml run lab - --format json", "SELECT * FROM t")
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
        place.write("t.csv", csv);
        let ran = rows(&place);
        assert_has(&ran.err, line);
        assert_has(&ran.err, cause);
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
