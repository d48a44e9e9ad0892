//! Times each interface that users call, end to end, and prints a Markdown table.
//!
//! An argument keeps only the groups whose name holds it: `make bench ARGS=workbench`.

// The tests' own drivers, of which a benchmark needs only part.
#[allow(dead_code)]
#[path = "../tests/suite/pty.rs"]
mod pty;
#[allow(dead_code)]
#[path = "../tests/suite/support.rs"]
mod support;

use std::process::Stdio;
use std::sync::Arc;
use std::time::{Duration, Instant};

use pty::{F5, F6, Terminal};
use sqldrill::dataset::LoadedDataset;
use sqldrill::generate::mutants;
use sqldrill::lesson::{Course, Lab};
use support::{ENGINES, Place, answer_line, written_answers};

/// A query and a load on SQLite and on PostgreSQL.
const LABS: [&str; 4] = ["find-stale", "dedupe-staging", "guarded-upsert", "load-scd2-versions"];
const SIZE: (u16, u16) = (200, 50);

fn main() {
    let wanted =
        std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    let groups: [(&str, fn()); 6] = [
        ("start", start),
        ("workbench", workbench),
        ("typing", typing),
        ("grade", grade),
        ("batch", batch),
        ("check", check),
    ];
    println!("| What | Median | Slowest |\n|---|--:|--:|");
    groups.iter().filter(|(name, _)| name.contains(&wanted)).for_each(|(_, group)| group());
}

fn timed<T>(work: impl FnOnce() -> T) -> Duration {
    let started = Instant::now();
    work();
    started.elapsed()
}

fn report(what: &str, times: impl IntoIterator<Item = Duration>) {
    let mut times: Vec<_> = times.into_iter().collect();
    times.sort();
    let spell = |time: Duration| match time.as_secs_f64() {
        seconds @ 1.0.. => format!("{seconds:.1} s"),
        seconds => format!("{:.0} ms", seconds * 1e3),
    };
    println!("| {what} | {} | {} |", spell(times[times.len() / 2]), spell(times[times.len() - 1]));
}

fn answers(lab: &str, right: bool) -> Vec<String> {
    written_answers().into_iter().filter(|it| it.0 == lab && it.1 == right).map(|it| it.2).collect()
}

fn start() {
    let place = Place::new();
    report("`list`", (0..20).map(|_| timed(|| place.run("list").ok())));
    let open = |arguments: &str, until: &str| {
        let started = Instant::now();
        let mut terminal = Terminal::open(&place, arguments, SIZE);
        terminal.wait_for(until);
        started.elapsed()
    };
    report("first screen", (0..20).map(|_| open("", "Quit")));
    LABS[..2].iter().for_each(|lab| {
        report(&format!("start to tables shown, `{lab}`"), (0..10).map(|_| open(lab, "not null")))
    });
}

fn workbench() {
    for lab in LABS {
        let place = Place::new();
        let mut terminal = Terminal::open(&place, lab, SIZE);
        terminal.wait_for("not null");
        terminal.press(F6, "Verdict");
        let mut each = |right: bool, key: &str, until: &str| {
            let one = |sql: &String| {
                // Something else is put in the output first, so that the new result can be told apart.
                terminal.replace_text("nothing");
                terminal.press(F5, "syntax error");
                terminal.replace_text(sql);
                timed(|| {
                    terminal.send(key);
                    terminal.wait_until(until, |screen| {
                        screen.contains(until) && !screen.contains("syntax error")
                    });
                })
            };
            answers(lab, right).iter().map(one).collect::<Vec<_>>()
        };
        report(&format!("run, `{lab}`"), each(true, F5, " ms "));
        report(&format!("passing grade, `{lab}`"), each(true, F6, "Passed"));
        report(&format!("shrunk failure, `{lab}`"), each(false, F6, "Verdict"));
    }
}

fn typing() {
    let place = Place::new();
    let mut terminal = Terminal::open(&place, "dedupe-staging", SIZE);
    terminal.wait_for("not null");
    terminal.press(F6, "Verdict");
    let lines = "  AND n <> -1 AND 'some text' <> 'other text' -- and a comment\n".repeat(2_000);
    terminal.replace_text(&format!(
        "SELECT n, 'row ' || n, n / 7.0 FROM generate_series(1, 100000) n WHERE true\n{lines}-- "
    ));
    report("run giving 100,000 rows", [timed(|| terminal.press(F5, "100000 rows"))]);
    let key = |count: usize| timed(|| terminal.press("z", &format!("-- {}", "z".repeat(count))));
    report("keystroke, with 2,000 lines and 100,000 rows", (1..=80).map(key));
}

fn grade() {
    for lab in LABS {
        let right = &answers(lab, true)[0];
        let command = format!("grade {lab} -");
        report(
            &format!("`grade`, cold cache, `{lab}`"),
            (0..3).map(|_| timed(|| Place::new().pipe(&command, right.clone()).ok())),
        );
        let place = Place::new();
        place.pipe(&command, right.clone());
        report(
            &format!("`grade`, warm, `{lab}`"),
            (0..9).map(|_| timed(|| place.pipe(&command, right.clone()).ok())),
        );
    }
    for (engine, rows) in
        ENGINES.into_iter().flat_map(|engine| [(engine, 10_000), (engine, 100_000)])
    {
        let data = "schema: 'CREATE TABLE t (id INTEGER PRIMARY KEY, g INTEGER, x INTEGER);', rows: {t: t.csv}";
        let place =
            Place::with_lab(engine, data, "solution: 'SELECT g, max(x) AS x FROM t GROUP BY g'");
        place.write(
            "t.csv",
            (0..rows).fold("id,g,x\n".to_owned(), |csv, id| {
                csv + &format!("{id},{},{}\n", id % 997, id * 7_919 % 10_007)
            }),
        );
        let grade = |function: &str| {
            timed(|| {
                place.pipe(
                    "--labs l.yaml grade lab -",
                    format!("SELECT g, {function}(x) AS x FROM t GROUP BY 1"),
                )
            })
        };
        report(&format!("`grade`, cold, {rows} visible rows, {engine}"), [grade("max")]);
        report(
            &format!("`grade`, warm and failing, {rows} visible rows, {engine}"),
            (0..3).map(|_| grade("min")),
        );
    }
}

/// Answers to a lab that go wrong in many different ways: the written ones, and the right ones
/// with one bug put in.
fn wrong_answers(lab: &Lab) -> Vec<String> {
    let (loaded, _) =
        LoadedDataset::read(&lab.dataset, &[], std::iter::empty(), &mut vec![]).unwrap();
    let spoil = |right: &String| mutants(right, &loaded.schema, &lab.rules);
    let mut wrong = answers(&lab.id, false);
    wrong.extend(answers(&lab.id, true).iter().flat_map(spoil));
    fastrand::Rng::with_seed(1).shuffle(&mut wrong);
    wrong
}

/// The resident size of a process and its children. It is 0 where there is no /proc.
fn megabytes(process: &str) -> usize {
    let read = |file: &str| std::fs::read_to_string(format!("/proc/{process}/{file}"));
    let status = read("status").unwrap_or_default();
    let own = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.strip_suffix(" kB"));
    let children = read(&format!("task/{process}/children")).unwrap_or_default();
    own.map_or(0, |kilobytes| kilobytes.trim().parse::<usize>().unwrap() / 1_024)
        + children.split_whitespace().map(megabytes).sum::<usize>()
}

/// The first two lessons. Every other answer is right, and no two are the same text.
fn batch() {
    let course = Course::builtin();
    let pools = |lab: &Arc<Lab>| (lab.id.clone(), [answers(&lab.id, true), wrong_answers(lab)]);
    let labs: Vec<_> = course.labs().take(14).map(pools).collect();
    for students in [300, 3_000] {
        let mut class = String::new();
        for student in 0..students {
            for (index, (lab, pools)) in labs.iter().enumerate() {
                let pool = &pools[(student + index) % 2];
                let sql = format!("{}-- {student}", pool[student / 2 % pool.len()]);
                class += &answer_line(&format!("s{student}"), lab, &sql);
            }
        }
        let place = Place::new();
        place.write("class.jsonl", class);
        let mut peak = 0;
        let time = timed(|| {
            let mut command = place.command("batch class.jsonl -o results.jsonl");
            let mut batch = command.stderr(Stdio::null()).spawn().unwrap();
            while batch.try_wait().unwrap().is_none() {
                peak = peak.max(megabytes(&batch.id().to_string()));
                std::thread::sleep(Duration::from_millis(50));
            }
            assert!(batch.wait().unwrap().success());
        });
        report(&format!("`batch`, cold, {students} students on 14 labs, in {peak} MB"), [time]);
    }
}

fn check() {
    report("`check`, all built-in lessons, cold", [timed(|| Place::new().run("check").ok())]);
}
