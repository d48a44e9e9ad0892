//! Each limit of docs/limits.md, just under and just over.

use sqldrill::limits::*;

use crate::support::*;

fn padded(text: &str, filler: char, bytes: usize) -> String {
    text.to_owned() + &filler.to_string().repeat(bytes - text.len())
}

fn counting_to(rows: usize) -> String {
    format!("WITH RECURSIVE r(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM r WHERE i < {rows})")
}

#[test]
fn answer_size_and_statements() {
    two_labs().expect(
        "big-ids",
        &[
            ("pass", &padded(RIGHT_IDS, ' ', ANSWER_BYTES)),
            ("limit", &padded(RIGHT_IDS, ' ', ANSWER_BYTES + 1)),
            ("pass", &format!("{RIGHT_IDS};").repeat(ANSWER_STATEMENTS)),
            ("limit", &format!("{RIGHT_IDS};").repeat(ANSWER_STATEMENTS + 1)),
        ],
    );
}

#[test]
fn result_rows_and_bytes() {
    let rows = |count| format!("{} SELECT i AS id FROM r", counting_to(count));
    let mebibytes =
        |count| format!("{} SELECT zeroblob((1 << 20) - 100) AS id FROM r", counting_to(count));
    let most = RESULT_BYTES >> 20;
    two_labs().expect(
        "big-ids",
        &[
            ("fail", &rows(RESULT_ROWS)),
            ("limit", &rows(RESULT_ROWS + 1)),
            ("fail", &mebibytes(most)),
            ("limit", &mebibytes(most + 1)),
        ],
    );
}

#[test]
fn cpu_time() {
    let slow = format!("{} SELECT count(*) FROM r", counting_to(8_000_000));
    let run = |seconds: &str| {
        two_labs()
            .pipe(
                &format!("--labs l.yaml run total - --format json --time-limit {seconds}"),
                slow.clone(),
            )
            .json()
    };
    assert_eq!(run("60")["rows"][0][0], 8_000_000);
    assert_has(text(&run("0.1")["error"]["message"]), "0.1 s of CPU time");
}

#[test]
#[cfg(target_os = "linux")]
fn memory() {
    let hoard = |mebibytes| {
        format!(
            "{}, b AS MATERIALIZED (SELECT zeroblob(1 << 20) AS z, i FROM r) SELECT count(z) FROM b",
            counting_to(mebibytes)
        )
    };
    let run = |mebibytes| {
        two_labs()
            .pipe("--labs l.yaml run total - --format json --time-limit 60", hoard(mebibytes))
            .json()
    };
    assert_eq!(run(MEMORY_MIB * 3 / 4)["rows"][0][0], MEMORY_MIB * 3 / 4);
    assert_has(text(&run(MEMORY_MIB + 1)["error"]["message"]), "memory");
}

#[test]
fn lesson_size_nesting_and_data_size() {
    let place = Place::new();
    let list = |lesson: String| {
        place.write("l.yaml", lesson);
        place.run("--labs l.yaml list")
    };
    list(padded(TWO_LABS, '#', LESSON_BYTES)).ok();
    assert_has(&list(padded(TWO_LABS, '#', LESSON_BYTES + 1)).err, "larger than 8 MiB");
    list(format!("{TWO_LABS}intro: '{}'", "[".repeat(MOST_NESTING))).ok();
    assert_has(
        &list(format!("{TWO_LABS}intro: {}", "[".repeat(MOST_NESTING + 1))).err,
        "nest more than",
    );
    for (bytes, code) in [(DATA_FILE_BYTES, 0), (DATA_FILE_BYTES + 1, 2)] {
        place.write("t.csv", padded("id,n\n", '\n', bytes));
        assert_eq!(list(TWO_LABS.replace("[[1, 5], [2, 7]]", "t.csv")).code, code);
    }
}

#[test]
fn zip_entries_and_expansion() {
    let place = two_labs();
    let batch = |files: &[(String, Vec<u8>)]| {
        place.write("c.zip", zip(files));
        place.run("--labs l.yaml batch c.zip --lab big-ids --format jsonl")
    };
    let answer = || ("ana/big-ids.sql".to_owned(), RIGHT_IDS.into());
    let entries = |count: usize| {
        (1..count).map(|at| (format!(".git/{at}"), vec![])).chain([answer()]).collect::<Vec<_>>()
    };
    assert_eq!(batch(&entries(ZIP_ENTRIES)).json()["verdict"], "pass");
    assert_has(&batch(&entries(ZIP_ENTRIES + 1)).err, "more than 200000 entries");

    let inner = |padding: usize| {
        [("bo.zip".to_owned(), zip(&[answer(), (".pad".into(), vec![0; padding])]))]
    };
    let room = INNER_ZIP_BYTES - inner(0)[0].1.len();
    assert_eq!(batch(&inner(room)).json()["verdict"], "pass");
    assert_has(&batch(&inner(room + 1)).err, "larger than 32 MiB");
    assert_eq!(
        batch(&[("ana/big-ids.sql".into(), vec![b' '; 100 << 20])]).json()["verdict"],
        "limit"
    );
}

#[test]
fn csv_row_length() {
    let row = |bytes: usize| {
        let note = padded("\"\n", ' ', bytes - RIGHT_IDS.len() - "ana,big-ids,,\"\n".len());
        format!("ana,big-ids,{RIGHT_IDS},{note}\"\n")
    };
    let place = two_labs();
    let rows = [RECORD_BYTES, RECORD_BYTES + 1, 200].map(row).concat();
    place.write("a.csv", format!("student,lab,sql,note\n{rows}"));
    let results = place.run("--labs l.yaml batch a.csv --format jsonl").ok().lines();
    let verdicts: Vec<_> = results.iter().map(|it| &it["verdict"]).collect();
    assert_eq!(verdicts, ["pass", "limit", "pass"]);
}

#[test]
fn entries_in_a_student_s_own_zip() {
    let place = two_labs();
    for (count, verdict) in [(INNER_ZIP_ENTRIES, "pass"), (INNER_ZIP_ENTRIES + 1, "missing")] {
        let litter = (1..count).map(|at| (format!(".git/{at}"), ""));
        let files: Vec<_> = litter.chain([("big-ids.sql".into(), RIGHT_IDS)]).collect();
        place.write("class/ana.zip", zip(&files));
        let ran = place.run("--labs l.yaml batch class --lab big-ids --format jsonl");
        assert_eq!(ran.json()["verdict"], verdict);
    }
}

#[test]
fn json_line_length() {
    let line =
        |bytes| padded(answer_line("ana", "big-ids", RIGHT_IDS).trim_end(), ' ', bytes) + "\n";
    let results = two_labs()
        .pipe("--labs l.yaml batch -", line(RECORD_BYTES) + &line(RECORD_BYTES + 1) + &line(200))
        .ok()
        .lines();
    assert_eq!(
        results.iter().map(|it| &it["verdict"]).collect::<Vec<_>>(),
        ["pass", "limit", "pass"]
    );
}

#[test]
fn postgresql_s_stack_and_temporary_files() {
    let place =
        Place::with_lab("postgres", "schema: 'CREATE TABLE t (a int)'", "solution: TABLE t");
    let code = |sql: String| place.run_sql(&sql)["error"]["code"].clone();
    let sum = |terms| format!("SELECT 1{}", " + 1".repeat(terms));
    let spill = |bytes: usize| {
        format!(
            "WITH b AS MATERIALIZED (SELECT repeat('x', 1000 + i % 2) AS z FROM generate_series(1, {}) i) SELECT count(z) FROM b",
            bytes / 1_000
        )
    };
    assert!(code(sum(1_000)).is_null() && code(spill(TEMPORARY_FILE_BYTES * 9 / 10)).is_null());
    assert_eq!(
        [code(sum(30_000)), code(spill(TEMPORARY_FILE_BYTES * 11 / 10))],
        ["limit", "limit"]
    );
}
