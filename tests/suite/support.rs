//! A scratch folder with a home of its own, and the binary run inside it.

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_sqldrill");
pub const ENGINES: [&str; 3] = ["sqlite", "duckdb", "postgres"];

pub struct Place(tempfile::TempDir);

pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Ran {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out)
            .unwrap_or_else(|_| panic!("not JSON: {}\n{}", self.out, self.err))
    }

    pub fn lines(&self) -> Vec<Value> {
        self.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.code, 0, "{}\n{}", self.out, self.err);
        self
    }
}

impl Place {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A place whose `l.yaml` has this dataset and one lab, `lab`. Both are YAML flow fields.
    pub fn with_lab(engine: &str, dataset: &str, lab: &str) -> Self {
        let place = Self::new();
        place.write("l.yaml", format!("format: 1\ntitle: T\ndataset: {{engine: {engine}, {dataset}}}\nlabs:\n  - {{id: lab, task: Do it., {lab}}}\n"));
        place
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, arguments: &str) -> std::process::Command {
        let mut command = std::process::Command::new(PROGRAM);
        command
            .current_dir(self.path(""))
            .env("SQLDRILL_HOME", self.path("home"))
            .args(shlex::split(arguments).unwrap());
        command
    }

    pub fn pipe(&self, arguments: &str, input: impl Into<Vec<u8>>) -> Ran {
        let mut command = assert_cmd::Command::from_std(self.command(arguments));
        let output = command.write_stdin(input).timeout(Duration::from_secs(400)).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran {
            code: output.status.code().unwrap_or(-1),
            out: text(output.stdout),
            err: text(output.stderr),
        }
    }

    pub fn run(&self, arguments: &str) -> Ran {
        self.pipe(arguments, "")
    }

    /// What `run` says of some SQL, in the lab `lab` of `l.yaml`.
    pub fn run_sql(&self, sql: &str) -> Value {
        self.pipe("--labs l.yaml run lab - --format json", sql).json()
    }

    /// Grades answers to one lab in one batch, against `l.yaml` if there is one.
    pub fn grade_all(&self, lab: &str, answers: &[impl AsRef<str>], options: &str) -> Vec<Value> {
        let input: String = answers
            .iter()
            .enumerate()
            .map(|(at, sql)| answer_line(&format!("s{at}"), lab, sql.as_ref()))
            .collect();
        let labs = if self.path("l.yaml").exists() { "--labs l.yaml" } else { "" };
        let results = self.pipe(&format!("{labs} batch - {options}"), input).ok().lines();
        assert_eq!(results.len(), answers.len());
        results
    }

    /// Asserts of each answer its verdict, or `verdict:code` for its leading finding too.
    #[track_caller]
    pub fn expect(&self, lab: &str, cases: &[(&str, &str)]) -> Vec<Value> {
        let results =
            self.grade_all(lab, &cases.iter().map(|(_, sql)| sql).collect::<Vec<_>>(), "");
        for ((wanted, sql), result) in cases.iter().zip(&results) {
            let found =
                format!("{}:{}", text(&result["verdict"]), text(&result["findings"][0]["code"]));
            assert!(
                found.starts_with(wanted),
                "wanted {wanted}, found {found}, for {sql:.300}\n{}",
                result["findings"]
            );
        }
        results
    }
}

pub fn answer_line(student: &str, lab: &str, sql: &str) -> String {
    format!("{}\n", json!({ "student": student, "lab": lab, "sql": sql }))
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The message of a result's finding with this code.
#[track_caller]
pub fn message<'a>(result: &'a Value, code: &str) -> &'a str {
    let found =
        result["findings"].as_array().unwrap().iter().find(|finding| finding["code"] == code);
    text(&found.unwrap_or_else(|| panic!("no {code} in {}", result["findings"]))["message"])
}

#[track_caller]
pub fn assert_has(whole: &str, part: &str) {
    assert!(whole.contains(part), "{part:?} is not in:\n{whole}");
}

pub fn zip(files: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, bytes) in files {
        let method = if bytes.as_ref().len() > 40 << 20 {
            zip::CompressionMethod::Deflated
        } else {
            zip::CompressionMethod::Stored
        };
        zip.start_file(
            name.as_ref(),
            zip::write::SimpleFileOptions::default().compression_method(method),
        )
        .unwrap();
        zip.write_all(bytes.as_ref()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

pub fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

/// Two small labs: `ids` and `total`.
pub const TWO_LABS: &str = "format: 1
title: Two labs
dataset:
  engine: sqlite
  schema: CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER);
  rows: {t: [[1, 5], [2, 7]]}
labs:
  - id: big-ids
    task: Return `id` where `n` is over 5.
    solution: SELECT id FROM t WHERE n > 5
    debrief: Secret debrief.
    mistakes: [{name: stopped at 7, sql: SELECT id FROM t WHERE n = 7, message: Seven is not all.}]
  - id: total
    points: 3
    task: Return the sum of `n` as `total`, or 0.
    solution: SELECT COALESCE(SUM(n), 0) AS total FROM t
";
pub const RIGHT_IDS: &str = "SELECT id FROM t WHERE 5 < n";
pub const LUCKY_IDS: &str = "SELECT id FROM t WHERE 7 = n";
pub const RIGHT_TOTAL: &str = "SELECT TOTAL(n) AS total FROM t";

pub fn two_labs() -> Place {
    let place = Place::new();
    place.write("l.yaml", TWO_LABS);
    place
}

/// Each file of tests/answers holds answers to one lab, each under `-- pass:` or `-- fail:`.
pub fn written_answers() -> Vec<(String, bool, String)> {
    let mut answers: Vec<(String, bool, String)> = Vec::new();
    for file in std::fs::read_dir("tests/answers").unwrap().map(|entry| entry.unwrap().path()) {
        for line in std::fs::read_to_string(&file).unwrap().lines() {
            if line.starts_with("-- pass:") || line.starts_with("-- fail:") {
                answers.push((
                    file.file_stem().unwrap().to_string_lossy().into(),
                    line.starts_with("-- pass:"),
                    String::new(),
                ));
            }
            answers.last_mut().unwrap().2 += &format!("{line}\n");
        }
    }
    answers
}
