//! The learner's path through the workbench.

use crate::pty::{F5, F6, Terminal};
use crate::support::*;

const ESC: &str = "\x1b[27u";
const SMALL: (u16, u16) = (80, 24);
const LARGE: (u16, u16) = (120, 36);
const NO_TIE_BREAKER: &str = "SELECT DISTINCT ON (order_id) order_id, customer_id,\r  status, amount, order_date, updated_at\rFROM orders_stage\rWHERE order_id IS NOT NULL\rORDER BY order_id, updated_at DESC";

fn open_two_labs(place: &Place, settings: &str) -> Terminal {
    let mut terminal = Terminal::open(place, &format!("{settings} --labs l.yaml big-ids"), LARGE);
    terminal.wait_for("2 rows");
    terminal
}

fn status(place: &Place, arguments: &str) -> String {
    text(&place.run(&format!("{arguments} list --format json")).json()[0]["status"]).to_owned()
}

#[test]
fn a_learner_fails_sees_why_passes_and_finds_it_saved() {
    let place = Place::new();
    let mut terminal = Terminal::open(&place, "dedupe-staging", SMALL);
    terminal.wait_for("Task");
    terminal.press(&format!("\x01{NO_TIE_BREAKER}{F6}"), "tie-breaker");
    assert_has(&terminal.screen(), "It goes wrong on 2 rows");
    terminal.press("\x04", "on the counterexample: 1 row");
    terminal.press("\x04", "Output: 5 rows");
    terminal.press(&format!(", load_se\t DESC{F6}"), "Passed");
    terminal.press(" ", "earlier version");
    terminal.press("\x0e", "Detect upsert key violations");
    assert!(terminal.quit());
    assert!(!terminal.parser.screen().alternate_screen());
    assert_eq!(status(&place, ""), "passed");

    let mut terminal = Terminal::open(&place, "", SMALL);
    terminal.wait_for("Continue: Detect upsert key violations");
    terminal.press("dedupe-stag\r", "Your query");
    terminal.press("\x06", "load_seq DESC");
}

#[test]
fn each_screen_looks_as_it_should() {
    for size in [SMALL, LARGE] {
        let place = Place::new();
        let mut terminal = Terminal::open(&place, "", size);
        let mut snap = |name: &str, keys: &str, until: &[&str]| {
            terminal.send(keys);
            until.iter().for_each(|text| terminal.wait_for(text));
            // The time that a run took, and the border after it, vary.
            let steady = |line: &str| {
                line.split_once(" ms ")
                    .map_or(line, |(before, _)| before.trim_end_matches(char::is_numeric))
                    .to_owned()
                    + "\n"
            };
            insta::assert_snapshot!(
                format!("{name}-{}x{}", size.0, size.1),
                terminal.screen().lines().map(steady).collect::<String>()
            );
        };
        snap("home", "", &["Quit"]);
        snap("lesson", "\x1b[B\r\t\r", &["┏ Lesson ", "Enter runs this", "order_id  copies"]);
        snap("lab", &format!("\x0e{F5}"), &["8 rows,", "orders_stage  8 rows"]);
        snap("verdict", &format!("\x01{NO_TIE_BREAKER}{F6}"), &["tie-breaker"]);
        snap("help", "\x1bOP", &["Keys"]);
        snap("palette", &format!("{ESC}\x10"), &["Commands"]);
        snap(
            "scratchpad",
            &format!(
                "scratch\rSELECT NULL AS a, 'NULL' AS b, '' AS c, '表' || chr(27) AS d, 1.50 AS e{F5}"
            ),
            &["1 row,", "dw_orders"],
        );
        snap("load", &format!("{ESC}{ESC}guarded-upsert\r{F5}"), &["After the first run"]);
    }
}

#[test]
fn the_editor_edits() {
    let place = two_labs();
    let mut terminal = open_two_labs(&place, "");
    terminal.press("select id from t;\rselect nope from t", "nope");
    terminal.press(F5, "Line 2: no such column");
    assert_has(&terminal.screen(), " 2!select nope");
    terminal.press(&format!("\x1b[A{F5}"), "Output: 2 rows");
    terminal.press("\x1f", "-- select id");
    terminal.press("\x1a", " 1 select id");
    terminal.press("\x19", "-- select id");
    terminal.press("\x01\x03", "Copied");
    assert_has(&String::from_utf8_lossy(&terminal.written), "\x1b]52;c;LS0gc2VsZWN0");
    terminal.press("\x10reset\r", "brings back");
    terminal.press("\x15", "before reset");
    terminal.press("\r", " 2 select nope");
    terminal.press(&format!("\x01{}the end", "-- burst\r".repeat(500)), "501 the end");
    terminal.replace_text("select 1\x12\x11\nfrom t");
    terminal.wait_for("select 1␒␑");
}

#[test]
fn results_can_be_explored_and_exported() {
    let place = two_labs();
    let mut terminal = open_two_labs(&place, "");
    terminal
        .replace_text("SELECT id, '=cmd' || char(10) || 'second line' AS note, NULL AS gap FROM t");
    terminal.press("\x0b", "SCAN t");
    terminal.press(F5, "Output: 2 rows");
    terminal.press("\x0f\x1b[C\r", "note, row 1");
    terminal.press(&format!("{ESC}\x10export\r"), "big-ids.csv");
    assert_has(&place.read("big-ids.csv"), "1,\"'=cmd\nsecond line\",\n");
}

#[test]
fn the_menu_hands_in_what_has_just_been_typed() {
    let place = two_labs();
    open_two_labs(&place, "").press(&format!("{RIGHT_IDS}\x10hand in\r"), "Wrote 1 answer");
    let results = place.run("--labs l.yaml batch sqldrill-answers.zip --format jsonl").lines();
    assert_eq!([&results[0]["verdict"], &results[1]["verdict"]], ["pass", "missing"]);
}

#[test]
fn the_footer_is_clickable_and_a_shown_solution_is_recorded() {
    let place = two_labs();
    let mut terminal = open_two_labs(&place, "NO_COLOR=1");
    terminal.press(&format!("{LUCKY_IDS}\x1b[<0;12;36M"), "Seven is not all");
    let screen = terminal.parser.screen();
    assert!((0..36).all(|row| {
        (0..120).all(|column| screen.cell(row, column).unwrap().fgcolor() == vt100::Color::Default)
    }));
    terminal.press("\x10solution\r", "not passed");
    terminal.press("\x1b[B\r", "Secret debrief");
    assert!(terminal.quit());
    assert_eq!(place.run("--labs l.yaml list --format json").json()[0]["solution_shown"], true);
}

#[test]
fn typing_stays_live_while_sql_runs_and_escape_cancels() {
    let place = two_labs();
    let mut terminal = open_two_labs(&place, "--time-limit 600");
    terminal.press(
        &format!(
            "WITH RECURSIVE r AS (SELECT 1 UNION ALL SELECT 1 FROM r) SELECT count(*) FROM r{F5}"
        ),
        "Running",
    );
    terminal.press("\r-- still typing", "still typing");
    terminal.press(ESC, "Cancelled");
    terminal.press(&format!("\x01{RIGHT_IDS}\x07"), "Passed");
}

#[test]
fn a_course_is_remembered_reloaded_and_marked_when_it_changes() {
    let place = two_labs();
    let mut terminal = open_two_labs(&place, "");
    terminal.press(&format!("{RIGHT_IDS}{F6}"), "Passed");
    place.write("l.yaml", TWO_LABS.replace("debrief", "debreif"));
    terminal.wait_for("l.yaml:11");
    place.write("l.yaml", TWO_LABS.replace("n > 5", "n > 6").replace("over 5", "over six"));
    terminal.wait_for("over six");
    assert!(terminal.quit());
    Terminal::open(&place, "", LARGE).press("big-ids", "changed since your pass");
}

#[test]
#[cfg(unix)]
fn an_outside_editor_gets_the_answer_and_gives_it_back() {
    let place = two_labs();
    place.write("edit.sh", "echo ' FROM t' >> \"$1\"");
    let mut terminal = open_two_labs(&place, "'VISUAL=sh edit.sh'");
    terminal.press("SELECT 7\x05", "SELECT 7 FROM t");
    terminal.press(F5, "Output: 2 rows");
}

#[test]
#[cfg(unix)]
fn a_signal_restores_the_terminal_and_a_kill_keeps_the_draft() {
    let place = two_labs();
    let signal = |terminal: &Terminal, name: &str| {
        std::process::Command::new("kill")
            .args([name, &terminal.child.process_id().unwrap().to_string()])
            .status()
            .unwrap()
    };
    let mut terminal = open_two_labs(&place, "");
    terminal.press("SELECT 'kept'", "kept");
    while status(&place, "--labs l.yaml") != "started" {}
    signal(&terminal, "-KILL");

    let mut terminal = open_two_labs(&place, "");
    terminal.press("\x1b[F, 'too'", "'kept', 'too'");
    signal(&terminal, "-TERM");
    assert!(terminal.ended());
    assert!(
        !terminal.parser.screen().alternate_screen() && !terminal.parser.screen().bracketed_paste()
    );
    open_two_labs(&place, "").wait_for("'kept', 'too'");
}

#[test]
fn two_workbenches_keep_each_other_s_work() {
    let place = two_labs();
    let [mut one, mut other] = [(); 2].map(|()| open_two_labs(&place, ""));
    one.press("SELECT 'from one'", "from one");
    assert!(one.quit());
    other.press("SELECT 'from the other'", "Another window");
    other.press("\x15", "from one");
}

#[test]
fn a_damaged_progress_file_is_reported_and_left_alone() {
    let place = two_labs();
    let damaged = "not a database, but somebody's work ".repeat(200);
    place.write("home/progress.sqlite", &damaged);
    let mut terminal = open_two_labs(&place, "");
    terminal.wait_for("NOT SAVING");
    terminal.press(&format!("{RIGHT_IDS}{F6}"), "Passed");
    assert!(terminal.quit());
    assert_has(&terminal.screen(), RIGHT_IDS);
    assert_eq!(place.read("home/progress.sqlite"), damaged);
}

#[test]
fn work_done_while_the_progress_file_is_held_is_all_kept() {
    // A viewer stops writes, and a backup may stop reads too.
    for hold in ["BEGIN; SELECT * FROM attempts", "BEGIN EXCLUSIVE"] {
        let place = two_labs();
        place.pipe("--labs l.yaml grade big-ids -", LUCKY_IDS);
        let holder = rusqlite::Connection::open(place.path("home/progress.sqlite")).unwrap();
        let (begin, read) = hold.split_once("; ").unwrap_or((hold, "SELECT 1"));
        holder.execute_batch(begin).unwrap();
        holder.prepare(read).unwrap().exists([]).unwrap();

        let mut terminal = open_two_labs(&place, "");
        terminal.wait_for(LUCKY_IDS);
        terminal.replace_text(RIGHT_IDS);
        terminal.press(F6, "Passed");
        assert!(!terminal.screen().contains("NOT SAVING") && terminal.quit());
        assert_eq!(place.pipe("--labs l.yaml grade total -", RIGHT_TOTAL).ok().err, "");
        let passes = || place.run("--labs l.yaml list").ok().out.matches("passed").count();
        assert_eq!(passes(), 2);

        holder.execute_batch("ROLLBACK").unwrap();
        assert_eq!(passes(), 2);
        let stored = "SELECT group_concat(outcome), (SELECT max(sql) FROM drafts) FROM attempts";
        let stored: (String, String) = holder.query_row(stored, [], |row| row.try_into()).unwrap();
        assert_eq!(stored, ("fail,pass,pass".into(), RIGHT_IDS.into()));
    }
}

#[test]
fn without_a_terminal_it_names_the_commands() {
    let ran = Place::new().run("");
    assert_eq!(ran.code, 2);
    assert_has(&ran.err, "sqldrill grade LAB FILE");
}

#[test]
fn the_man_page_and_completions_hold_each_command_s_options() {
    let place = Place::new();
    assert_has(&place.run("man").ok().out, r"\-\-gradebook <FILE>");
    assert_has(&place.run("completions bash").ok().out, "--gradebook");
}

#[test]
fn watch_grades_each_save() {
    use std::io::BufRead;
    let place = two_labs();
    place.write("a.sql", LUCKY_IDS);
    let mut command = place.command("--labs l.yaml grade big-ids a.sql --watch --format json");
    let mut child = command
        .stdout(std::process::Stdio::piped())
        .stderr(std::process::Stdio::null())
        .spawn()
        .unwrap();
    let mut lines =
        std::io::BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    let first = lines.next();
    place.write("b.sql", RIGHT_IDS);
    std::fs::rename(place.path("b.sql"), place.path("a.sql")).unwrap();
    let second = lines.next();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_has(&first.unwrap(), r#""verdict":"fail""#);
    assert_has(&second.unwrap(), r#""verdict":"pass""#);
}
