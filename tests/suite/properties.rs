//! Seeded property tests.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use sqldrill::batch::{match_lab, parse_download_name};
use sqldrill::grade::{Grader, Half, Verdict, build};
use sqldrill::lesson::Course;
use sqldrill::sql::{Dialect, split};
use sqldrill::value::{Database, Value, same_rows};

use crate::pty::Terminal;
use crate::support::*;

fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(85),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Config::default()
    }
}

const SCHEMA: &str = "
    CREATE TABLE site (region TEXT NOT NULL CHECK (region IN ('n', 's')), code INTEGER NOT NULL CHECK (code > 0), PRIMARY KEY (region, code));
    CREATE TABLE staff (id INTEGER PRIMARY KEY, boss INTEGER REFERENCES staff (id), region TEXT NOT NULL, code INTEGER NOT NULL,
        pay DECIMAL(6, 2), hired DATE NOT NULL, gone DATE, badge TEXT UNIQUE, CHECK (gone > hired), FOREIGN KEY (region, code) REFERENCES site (region, code));";
const ASSUME: &str = "SELECT id FROM staff WHERE pay > 50 AND boss IS NULL";
const SOLUTION: &str = "SELECT s.region, count(b.id) AS n FROM staff s LEFT JOIN staff b ON b.id = s.boss AND b.pay >= s.pay WHERE s.gone IS NULL GROUP BY s.region";

fn grader(engine: &str, seed: u64) -> Grader {
    let place = Place::with_lab(
        engine,
        &format!("schema: {SCHEMA:?}, assume: [{ASSUME:?}]"),
        &format!("solution: {SOLUTION:?}"),
    );
    build(Course::open(&place.path("l.yaml")).lab("lab").unwrap(), seed).0.unwrap()
}

/// Asks a plain SQLite connection, with foreign keys on, to take the rows one at a time.
fn loaded(inserts: &str) -> Option<rusqlite::Connection> {
    let connection = rusqlite::Connection::open_in_memory().unwrap();
    connection.execute_batch(&format!("PRAGMA foreign_keys = ON; {SCHEMA} {inserts}")).ok()?;
    let is_legal = !connection.prepare(ASSUME).unwrap().exists([]).unwrap();
    is_legal.then_some(connection)
}

fn differs(connection: &rusqlite::Connection, answer: &str) -> bool {
    let both_ways = format!(
        "SELECT * FROM ({SOLUTION} EXCEPT {answer}) UNION ALL SELECT * FROM ({answer} EXCEPT {SOLUTION})"
    );
    connection.prepare(&both_ways).unwrap().exists([]).unwrap()
}

fn wrong_answers() -> Vec<String> {
    [(">=", ">"), ("LEFT ", ""), ("count(b.id)", "count(*)"), ("s.gone IS NULL", "true")]
        .map(|(from, to)| SOLUTION.replace(from, to))
        .into()
}

proptest! {
    #![proptest_config(seeded(6))]

    #[test]
    fn the_halves_of_a_suite_come_to_the_grade_of_the_whole(seed: u64, engine in prop::sample::select(&ENGINES[..])) {
        let mut grader = grader(engine, seed);
        for answer in wrong_answers().into_iter().chain([SOLUTION.into()]) {
            let [first, second] = [Half::First, Half::Second].map(|half| grader.grade_half(answer.clone(), half, &|_| {}));
            let deciding = if first[0].verdict == Verdict::Pass { second } else { first };
            prop_assert_eq!(deciding, grader.grade(&[answer], &|_| {}));
        }
    }

    #[test]
    fn generated_and_shrunk_databases_are_legal_and_the_shrunk_are_minimal(seed: u64, engine in prop::sample::select(&ENGINES[..])) {
        let mut grader = grader(engine, seed);
        let inserts = |database: &Database| grader.suite.spec.schema.inserts(database);
        prop_assert!(grader.suite.weakness.is_none());
        prop_assert!(grader.suite.trials.iter().all(|trial| loaded(&inserts(&trial.database)).is_some()));
        prop_assert_eq!(grader.grade(&[SOLUTION.into()], &|_| {})[0].verdict, Verdict::Pass);
        for (answer, grade) in wrong_answers().iter().zip(grader.grade(&wrong_answers(), &|_| {})) {
            let sql = grade.counterexample.unwrap().sql;
            prop_assert!(differs(&loaded(&sql).unwrap(), answer));
            for row in sql.lines().filter(|line| line.starts_with("INSERT")) {
                prop_assert!(loaded(&sql.replace(row, "")).is_none_or(|smaller| !differs(&smaller, answer)), "{} can go from {}", row, sql);
            }
        }
    }

    #[test]
    fn a_grade_depends_on_the_lab_and_seed_alone(seed: u64, engine in prop::sample::select(&ENGINES[..]), answers in Just(wrong_answers()).prop_shuffle()) {
        let together = grader(engine, seed).grade(&answers, &|_| {});
        let mut other = grader(engine, seed);
        for (answer, grade) in answers.iter().zip(together).rev() {
            prop_assert_eq!(&other.grade(std::slice::from_ref(answer), &|_| {})[0], &grade);
        }
    }

    #[test]
    fn built_in_solutions_pass_under_any_seed(seed: u64, id in prop::sample::select(&["scd2-changes", "atomic-checkpoint", "delete-events", "load-scd2-versions"][..])) {
        let course = Course::builtin();
        let lab = course.lab(id).unwrap();
        let answers: Vec<_> = lab.solution.iter().chain(&lab.also_right).map(|it| it.text.clone()).collect();
        let grades = build(lab, seed).0.unwrap().grade(&answers, &|_| ());
        prop_assert!(grades.iter().all(|grade| grade.verdict == Verdict::Pass));
    }

    #[test]
    fn the_workbench_survives_any_keys_and_sizes(steps in prop::collection::vec((0..KEYS.len(), 1..140u16, 1..50u16), 300)) {
        let place = Place::new();
        let mut terminal = Terminal::open(&place, "guarded-upsert", (80, 24));
        terminal.wait_for("Task");
        for (key, width, height) in steps {
            match KEYS[key] {
                "resize" => terminal.resize((width, height)),
                "click" => terminal.send(&format!("\x1b[<0;{width};{}M", height % 12 + 1)),
                "drag" => terminal.send(&format!("\x1b[<32;{width};{height}M")),
                "wheel" => terminal.send(&format!("\x1b[<{};{width};{height}M", 64 + width % 4)),
                key => terminal.send(key),
            }
            // Lets a frame be drawn now and then, since keys that arrive together are drawn once.
            std::thread::sleep(std::time::Duration::from_millis(2));
        }
        let has_quit = terminal.quit();
        let last_words = &terminal.written[terminal.written.len().saturating_sub(400)..];
        prop_assert!(has_quit, "{:?}", String::from_utf8_lossy(last_words));
    }
}

#[rustfmt::skip]
const KEYS: &[&str] = &[
    "resize", "resize", "click", "click", "drag", "wheel", "\r", "\t", " ", "a", "c.", "表", "e\u{301}", "'", "(", "/*", "\x7f", "\x1b[27u", "\x1b[27u",
    "\x1b[A", "\x1b[B", "\x1b[C", "\x1b[D", "\x1b[1;2A", "\x1b[1;6C", "\x1b[H", "\x1b[F", "\x1b[5~", "\x1b[6~", "\x1b[3~", "\x1b[Z", "\x1bOP", "\x1b[20~",
    "\x01", "\x03", "\x04", "\x06", "\x07", "\x0b", "\x0c", "\x0e", "\x0f", "\x12", "\x14", "\x15", "\x16", "\x18", "\x19", "\x1a", "\x1f", "\x00",
    "\x10reset\r", "\x10sol\r\x1b[B\r", "\x1b[200~SELECT 'é\t\u{202e}', NULL FROM\r\nincoming_people\x1b[201~",
];

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn statements_are_ordered_slices_of_their_script(script in r#"(SELECT|CREATE TRIGGER|END|EXPLAIN|WITH|CASE|é|--|/\*|\*/|\$a\$|e'|[ ;'"`()\[\]\\\n$1.])*"#, is_duck: bool) {
        let mut done = 0;
        for statement in split(&script, if is_duck { Dialect::DuckDb } else { Dialect::Sqlite }) {
            prop_assert!(statement.offset >= done && !statement.sql.is_empty());
            done = statement.offset + statement.sql.len();
            prop_assert_eq!(&script[statement.offset..done], statement.sql);
        }
    }

    #[test]
    fn a_damaged_lesson_loads_or_has_a_located_fault(at in 0..TWO_LABS.len(), cut in 0..12usize, junk in r#"[-:\[\]{}&*!|>'",#\n\t aé0]{0,4}"#) {
        let place = Place::new();
        place.write("l.yaml", format!("{}{junk}{}", &TWO_LABS[..at], &TWO_LABS[(at + cut).min(TWO_LABS.len())..]));
        let course = Course::open(&place.path("l.yaml"));
        prop_assert!(course.lessons.len() == 1 || !course.faults.is_empty());
        for fault in &course.faults {
            prop_assert!(course.sources.render(fault, true).contains("l.yaml"));
        }
    }

    #[test]
    fn download_names_come_apart_as_they_were_put_together(who in "[a-zé]{1,9}(_[a-z]{1,5})?", id: u32, upload: u32, late: bool, file in "(big|BIG)[-_ ](ids|Ids)\\.(sql|SQL)", noise in ".{0,30}") {
        let canvas = parse_download_name(&format!("{who}{}_{id}_{upload}_{file}", if late { "_LATE" } else { "" })).unwrap();
        let moodle = parse_download_name(&format!("{who}_{id}_assignsubmission_file_{file}")).unwrap();
        prop_assert_eq!((&canvas.student, canvas.late, &canvas.rest), (&moodle.student, late, &moodle.rest));
        prop_assert_eq!((canvas.student.name, canvas.student.id), (who, Some(id.to_string())));
        let labs: Vec<_> = Course::open(&two_labs().path("l.yaml")).labs().cloned().collect();
        prop_assert_eq!(&match_lab(&canvas.rest, &labs).unwrap().id, "big-ids");
        prop_assert!(match_lab(&noise, &labs).is_none() && parse_download_name(&noise).is_none_or(|_| noise.contains('_')));
    }
}

/// Cells of every kind, crowded where exact and floating numbers are hard to tell apart.
fn cell() -> impl Strategy<Value = Value> {
    let near = prop::sample::select(vec![0, 1, 1 << 24, 1 << 53, i64::MAX - 2]);
    let whole = (near, -2..=2_i64, any::<bool>())
        .prop_map(|(near, step, is_negative)| (near + step) * if is_negative { -1 } else { 1 });
    let odd =
        prop::sample::select(vec![f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0, 0.1, 1e300]);
    let long = prop::sample::select(vec![
        "NaN",
        "Infinity",
        "0.1000",
        "0.10000000000000000001",
        "9007199254740993.0",
    ]);
    prop_oneof![
        whole.clone().prop_map(Value::Int),
        whole.clone().prop_map(|it| Value::Float(it as f64)),
        whole.clone().prop_map(|it| Value::Real(it as f32)),
        (whole, 0..19_u8, -1..=1_i128).prop_map(|(it, scale, step)| Value::Decimal(
            i128::from(it) * 10_i128.pow(scale.into()) + step,
            scale
        )),
        (0..3_i128, 0..39_u8).prop_map(|(digits, scale)| Value::Decimal(digits, scale)),
        odd.prop_map(Value::Float),
        long.prop_map(|it| Value::LongDecimal(it.into())),
        (0..2).prop_map(Value::Date),
        (0..2_i64).prop_map(Value::Timestamp),
        prop::sample::select(vec![
            Value::Null,
            Value::Bool(true),
            Value::text("2026-01-27"),
            Value::text("2026-01-27 00:00:00")
        ]),
    ]
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn cells_have_one_total_order_and_equality_agrees_with_it(cells in prop::collection::vec(cell(), 30)) {
        for (a, b) in cells.iter().flat_map(|a| cells.iter().map(move |b| (a, b))) {
            prop_assert_eq!(a.order(b), b.order(a).reverse(), "{:?} {:?}", a, b);
            prop_assert_eq!(a.same(b), b.same(a), "{:?} {:?}", a, b);
            prop_assert!(a.order(b).is_ne() || a.same(b), "{:?} {:?}", a, b);
            for c in cells.iter().filter(|c| a.order(b).is_le() && b.order(c).is_le()) {
                prop_assert_eq!(a.order(c), a.order(b).then(b.order(c)), "{:?} {:?} {:?}", a, b, c);
            }
        }
        let rows: Vec<_> = cells.chunks(2).map(<[Value]>::to_vec).collect();
        prop_assert!(same_rows(&rows, &rows.iter().rev().cloned().collect::<Vec<_>>()));
    }
}
