//! Each report format, and that names and SQL stay text in all of them.

use crate::support::*;

const NASTY: &str = "=cmd|<script>\x1b[2J/../x";

fn graded() -> Place {
    let place = two_labs();
    let answers = [
        ("Ana Lima", "big-ids", RIGHT_IDS),
        ("Ana Lima", "total", RIGHT_TOTAL),
        ("Bo Ng", "big-ids", LUCKY_IDS),
        (NASTY, "big-ids", "SELECT id FROM t WHERE n = 7 -- </pre><img>"),
    ];
    place.write(
        "a.jsonl",
        answers.map(|(student, lab, sql)| answer_line(student, lab, sql)).concat(),
    );
    place.run("--labs l.yaml batch a.jsonl --lesson l -o results.jsonl").ok();
    place
}

#[test]
fn report_gives_what_batch_gives_whatever_the_order() {
    let place = graded();
    let backwards: String =
        place.read("results.jsonl").lines().rev().map(|line| format!("{line}\n")).collect();
    for format in ["text", "csv", "junit", "feedback", "html"] {
        let direct = place
            .run(&format!("--labs l.yaml batch a.jsonl --lesson l --format {format}"))
            .ok()
            .out;
        assert_eq!(
            place.pipe(&format!("report - --format {format}"), backwards.clone()).ok().out,
            direct,
            "{format}"
        );
        assert!(!direct.contains('\x1b'), "{format}");
    }
}

#[test]
fn the_gradebook_weighs_labs_and_disarms_formulas() {
    let wanted = "student,id,big-ids,total,total points,possible,late\n'=cmd|<script>␛[2J/../x,,0.5,,0.5,4,\nAna Lima,,1,3,4,4,\nBo Ng,,0.5,,0.5,4,\n";
    assert_eq!(graded().run("report results.jsonl --format csv").ok().out, wanted);
}

#[test]
fn an_export_is_filled_in_and_scaled() {
    let place = graded();
    place.write("canvas.csv", "Student,ID,Section,HW 3 (77),Quiz (78)\n    Points Possible,,,20.00,5\n\"Lima, Ana\",11,A,,4\n\"Ng, Bo\",12,A,,-1\n");
    let canvas = place.run("report results.jsonl --gradebook canvas.csv --column 'hw 3'").ok();
    assert_eq!(
        canvas.out,
        "Student,ID,Section,HW 3 (77),Quiz (78)\n    Points Possible,,,20.00,5\n\"Lima, Ana\",11,A,20,4\n\"Ng, Bo\",12,A,2.5,-1\n"
    );
    assert_has(&canvas.err, "Not entered in the gradebook");
    place.write(
        "moodle.csv",
        "\u{feff}Identifier,Full name,Grade,Maximum Grade\nParticipant 7,Bo Ng,,100.00\n",
    );
    assert_has(
        &place.run("report results.jsonl --gradebook moodle.csv").ok().out,
        "Participant 7,Bo Ng,12.5,100.00",
    );
}

#[test]
fn the_page_groups_by_behaviour_and_escapes() {
    let place = graded();
    let page = place.run("report results.jsonl --format html").ok().out;
    assert_has(&page, "2 students stopped at 7");
    assert!(!page.contains("<script") && !page.contains("<img"));
    let junit = place.run("report results.jsonl --format junit").ok().out;
    assert_has(&junit, r#"tests="6""#);
    assert_has(&junit, r#"failures="4""#);
    assert!(!junit.contains("<script"));
}

#[test]
fn feedback_stays_inside_its_folder() {
    let place = graded();
    place.run("report results.jsonl --format feedback -o notes").ok();
    assert_eq!(std::fs::read_dir(place.path("notes")).unwrap().count(), 3);
    assert_has(&place.read("notes/Bo Ng.txt"), "INSERT INTO t");
}

#[test]
#[cfg(unix)]
fn an_output_that_is_a_link_or_a_pipe_stays_one_and_a_private_file_stays_private() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let place = graded();
    place.write("real.csv", "old");
    std::fs::set_permissions(place.path("real.csv"), PermissionsExt::from_mode(0o600)).unwrap();
    symlink("real.csv", place.path("link.csv")).unwrap();
    place.run("report results.jsonl -o link.csv").ok();
    assert_has(&place.read("real.csv"), "Ana Lima");
    assert_eq!(place.path("real.csv").metadata().unwrap().permissions().mode() & 0o777, 0o600);

    let pipe = place.path("pipe.csv");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let reader = std::thread::spawn(move || std::fs::read_to_string(pipe).unwrap());
    place.run("report results.jsonl -o pipe.csv").ok();
    assert!(!place.path("pipe.csv").is_file());
    assert_eq!(reader.join().unwrap(), place.read("real.csv"));
}

#[test]
fn a_failed_report_leaves_the_old_file() {
    let place = graded();
    place.write("results.json", "old");
    let ran = place.run("report results.jsonl -o results.json");
    assert_has(&ran.err, "for one student");
    assert_eq!((ran.code, place.read("results.json").as_str()), (2, "old"));
}
