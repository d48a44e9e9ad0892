//! From a course site's download to its gradebook, and back to each student.

use crate::support::*;

/// Grades a download of right answers to `big-ids` into an export.
fn fill(export: &str, names: &[&str]) -> Ran {
    let place = two_labs();
    place.write("c.zip", zip(&names.iter().map(|name| (name, RIGHT_IDS)).collect::<Vec<_>>()));
    place.write("export.csv", export);
    let options = "--gradebook export.csv --column Grade";
    let direct = place.run(&format!("--labs l.yaml batch c.zip --lab big-ids {options}"));
    place.run("--labs l.yaml batch c.zip --lab big-ids -o r.jsonl").ok();
    assert_eq!(place.run(&format!("report r.jsonl {options}")).out, direct.out);
    direct
}

/// The last cell of each line after the header.
fn grades(ran: &Ran) -> Vec<&str> {
    ran.out.lines().skip(1).map(|line| line.rsplit(',').next().unwrap()).collect()
}

const CANVAS: &str =
    "Student,ID,Section,Grade (5)\n\"Ash, Io\",21,A,\n\"Birch, Lu\",22,A,\n\"Cole, Mo\",23,A,\n";

#[test]
fn a_moodle_group_s_id_is_no_participant_s() {
    let sheet = "Identifier,Full name,Group,Grade\nParticipant 1,Io Ash,R&D_2,\nParticipant 2,Lu Birch,R&D_2,\n\
        Participant 3,Mo Cole,Owls,\nParticipant 4,Jo Dale,Default group,\n";
    let recent =
        ["RD 2_3_assignsubmission_file/a.sql", "Default group_assignsubmission_file/a.sql"];
    assert_eq!(grades(&fill(sheet, &recent)), ["1", "1", "0", "1"]);
    assert_eq!(
        grades(&fill(sheet, &["Owls-Mo Cole_3_assignsubmission_file_/a.sql"])),
        ["0", "0", "1", "0"]
    );
    for without_groups in
        ["Identifier,Full name,Grade\nParticipant 3,Mo Cole,\n", "ID,Name,Grade\n3,Mo Cole,\n"]
    {
        let ran = fill(without_groups, &recent[..1]);
        assert_eq!((ran.code, ran.out.as_str()), (2, ""));
    }
}

#[test]
fn a_canvas_group_s_other_members_are_left_blank_and_listed() {
    for name in ["owls_23_700_a.sql", "team_22_23_700_a.sql", "team_22_LATE_23_700_a.sql"] {
        let ran = fill(CANVAS, &[name]);
        assert_eq!(grades(&ran), ["", "", "1"], "{name}");
        assert_has(&ran.err, "Ash, Io; Birch, Lu.");
    }
    for name in ["colemo_23_700_a.sql", "colemo_23_700_5550123_hw.sql", "colemo_23_700_1_a.sql"] {
        assert_eq!(grades(&fill(CANVAS, &[name])), ["0", "0", "1"], "{name}");
    }
}

#[test]
fn anonymous_work_is_matched_by_the_site_s_own_id_or_not_at_all() {
    let sheet = "Identifier,Grade\nParticipant 5,\nParticipant 6,\n";
    assert_eq!(grades(&fill(sheet, &["Participant_6_assignsubmission_file/a.sql"])), ["0", "1"]);
    let ran = fill(
        &CANVAS.replace("21", "10021"),
        &["anon_10021_700_a.sql", "LATE_anon_aB3dE_701_a.sql"],
    );
    assert_eq!((ran.code, ran.out.as_str()), (2, ""));
    assert_has(&ran.err, "anon_aB3dE is not on the roster");
}

#[test]
fn work_that_matches_nobody_turns_no_blank_into_a_zero() {
    let ran = fill("Name,Grade\nIo Ash,\nLu Birch,\n", &["Io Ash/a.sql", "lucy b/a.sql"]);
    assert_eq!(grades(&ran), ["1", ""]);
}

#[test]
fn an_export_keeps_its_own_spelling_and_all_its_other_cells() {
    for (before, after) in [
        ("Grade;Full name;Maximum grade\r\n;Io Ash;7,50\r\n", "\r\n7,5;Io Ash"),
        ("\u{feff}Grade;Full name;Maximum grade;Note\n;Io Ash;7.50;=1+1\n", "\n7.5;Io Ash"),
        (
            "Grade (5),ID,Section,LastName,FirstName\n\"1,250.50\",,,  Points Possible,\n,1,\"- a\r\nb\",Ash,Io\n",
            "\n1250.5,1,",
        ),
        ("Grade:First name:Last name\n:Io:Ash\n", "\n1:Io"),
    ] {
        let blank: String = after.chars().filter(|c| c.is_control()).collect();
        let cell_end = after.find([';', ':']).or(after.find(',')).unwrap();
        let wanted = before.replace(&format!("{blank}{}", &after[cell_end..]), after);
        assert_ne!(wanted, before);
        assert_eq!(fill(before, &["Io Ash/a.sql"]).ok().out, wanted);
    }
}

#[test]
fn a_column_that_takes_no_number_is_refused() {
    for (export, cause) in [
        ("Identifier,Full name,Grade,Scale\nParticipant 1,Io Ash,,\"No\nYes\"\n", "scale"),
        ("Name,Grade\nIo Ash,-\nLu Birch,Competent\n", "scale"),
        ("Name,Assignment: Grade (Letter)\nIo Ash,-\n", "not a column for grades"),
        ("Name,Grade,Maximum grade\nIo Ash,,\"1,000\"\n", "could be either"),
        ("Name,Grade\n\"Io Ash,\nLu Birch,\n", "export.csv:2"),
    ] {
        let ran = fill(export, &["Io Ash/a.sql"]);
        assert_eq!((ran.code, ran.out.as_str()), (2, ""));
        assert_has(&ran.err, cause);
    }
}

#[test]
fn names_that_are_not_utf_8_never_become_one_student() {
    let place = two_labs();
    place.write("a.csv", b"student,lab,sql\nM\xfcller,total,SELECT 1\nM\xf6ller,total,SELECT 2\n");
    let ran = place.run("--labs l.yaml batch a.csv");
    assert_eq!((ran.code, ran.out.as_str()), (2, ""));
    assert_has(&ran.err, "at line 2, it is not UTF-8");
}

/// `student verdict verdict` for each student of a zip, and what was said on standard error.
fn verdicts(files: &[(&str, &str)], options: &str) -> (Vec<String>, String) {
    let place = two_labs();
    place.write("c.zip", zip(files));
    let ran = place.run(&format!("--labs l.yaml batch c.zip --format jsonl {options}")).ok();
    let line = |pair: &[serde_json::Value]| {
        [&pair[0]["student"], &pair[0]["verdict"], &pair[1]["verdict"]].map(text).join(" ")
    };
    (ran.lines().chunks(2).map(line).collect(), ran.err)
}

#[test]
fn a_whole_homework_is_split_at_its_markers() {
    let homework = |first: &str, second: &str| {
        format!("-- Ana, week 3\n{first}\n{RIGHT_IDS}\n\n{second}\n{RIGHT_TOTAL};\n")
    };
    for text in [
        homework("-- q1", "-- Q2: the sum"),
        homework("-- 1.", "-- 2) add them up"),
        homework("/* Question 1 */", "---- Problem #2 ----").replace('\n', "\r\n"),
        homework("-- Big_Ids", "-- Q1: total"),
        homework("-- Lab 2\n-- (1)", "-- 2 - all of them"),
        homework("-- HW3 Q1", "-- 2."),
        homework("-- Query 1", "-- Query 2 adds them"),
        homework("-- q1\n-- Part 1\n-- Part 2\n/* left out:\n-- q2\n*/", "-- q2"),
        homework("/* Answer to question 1\n is below */", "-- Q2\n-- Q1 again, but summed"),
        format!("/* Q1 */ SELECT\n-- total\nid FROM t WHERE n > 5\n/* Q2 */ {RIGHT_TOTAL}"),
        homework(
            "-- q1\n-- 1. filter\n-- 2. project\n-- total of what is left\n-- q7",
            "-- lab: total",
        ),
    ] {
        for name in ["ana_1_2_hw3.sql", "ana.sql"] {
            assert_eq!(
                verdicts(&[(name, &text)], ""),
                (vec!["ana pass pass".into()], String::new()),
                "{text}"
            );
        }
    }
    let backwards = homework("-- q2", "-- q1");
    assert_eq!(
        verdicts(&[("ana/hw.sql", &backwards)], "--lab total --lab big-ids").0,
        ["ana pass pass"]
    );
    let open_quote = homework("-- q1\nSELECT 'oops", "-- q2");
    assert_eq!(verdicts(&[("ana/hw.sql", &open_quote)], "").0, ["ana error pass"]);
    let steps = homework("-- 1.\nSELECT 1;\n-- 2.\nSELECT 2;\n-- 1.", "-- 2.");
    assert_has(&verdicts(&[("ana/hw.sql", &steps)], "").1, "its numbered comments repeat");
}

#[test]
fn a_lab_s_own_file_outranks_one_that_only_mentions_it() {
    let homework = format!("-- q1\n{LUCKY_IDS};\n-- q2\n{RIGHT_TOTAL}");
    let files = [
        ("ana/hw3_big-ids.sql", RIGHT_IDS),
        ("ana/all.sql", &homework),
        ("bo/total.sql", RIGHT_TOTAL),
        ("bo/total_old.sql", "SELECT 1"),
        ("cy_big_ids_final.sql", RIGHT_IDS),
        ("hw3_cy_total.sql", RIGHT_TOTAL),
        ("di/Q1.sql", RIGHT_IDS),
        ("di/hw3_problem_2.sql", RIGHT_TOTAL),
    ];
    let (results, said) = verdicts(&files, "");
    assert_eq!(results, ["ana pass pass", "bo missing pass", "cy pass pass", "di pass pass"]);
    assert_has(&said, "bo/total_old.sql was not graded for `total`");
}

#[test]
fn section_folders_are_not_students() {
    let students = |names: &[&str]| {
        let files: Vec<_> = names.iter().map(|name| (*name, RIGHT_IDS)).collect();
        verdicts(&files, "").0.iter().map(|it| it.replace(" pass missing", "")).collect::<Vec<_>>()
    };
    assert_eq!(
        students(&["mon/ana/big-ids.sql", "mon/bo/big-ids.sql", "tue/cy/big-ids.sql"]),
        ["ana", "bo", "cy"]
    );
    assert_eq!(
        students(&["w/Section 1/ana/big-ids.sql", "w/Section 2/ana/big-ids.sql"]),
        ["ana (Section 1)", "ana (Section 2)"]
    );
    assert_eq!(
        students(&["a/ash_1_9_big-ids.sql", "b/Lu B_2_assignsubmission_file/big-ids.sql"]),
        ["Lu B", "ash"]
    );
    assert_eq!(
        students(&["mon/ana_big-ids.sql", "mon/bo_big-ids.sql", "tue/cy_big-ids.sql"]),
        ["ana", "bo", "cy"]
    );
    let versions =
        ["ana/v1/big-ids.sql", "ana/v2/big-ids.sql", "bo/v1/big-ids.sql", "bo/v2/big-ids.sql"];
    assert_eq!(students(&versions), ["ana", "bo"]);
    assert_eq!(students(&["ana/sql/big-ids.sql", "bo/work/big-ids.sql"]), ["ana", "bo"]);
}

#[test]
fn an_appeal_replaces_just_the_scores_that_it_is_about() {
    let place = two_labs();
    let files = [
        ("ashio_21_700_big-ids.sql", LUCKY_IDS),
        ("ashio_21_701_total.sql", RIGHT_TOTAL),
        ("birchlu_22_702_big-ids.sql", RIGHT_IDS),
    ];
    place.write("c.zip", zip(&files));
    place.write("appeals/Io Ash/big-ids.sql", RIGHT_IDS);
    place.write("appeals/birchlu/big-ids.sql", LUCKY_IDS);
    place.write("export.csv", CANVAS);
    place.run("--labs l.yaml batch c.zip -o first.jsonl").ok();
    place.run("--labs l.yaml batch appeals -o second.jsonl").ok();
    let ran =
        place.run("report first.jsonl second.jsonl --gradebook export.csv --column Grade").ok();
    assert_eq!(grades(&ran), ["4", "0.5", "0"]);
    assert_has(
        &ran.err,
        "ashio, big-ids: score 0.5 is now 1.\nbirchlu, big-ids: score 1 is now 0.5.\n",
    );
    let page =
        place.run("report first.jsonl second.jsonl --roster export.csv --format html").ok().out;
    assert_has(&page, "<th>Ash, Io</th><td>4</td>");
}

#[test]
fn a_member_s_appeal_is_the_group_s() {
    let place = two_labs();
    place.write("c.zip", zip(&[("Owls_2_assignsubmission_file/big-ids.sql", LUCKY_IDS)]));
    place.write("appeals/Lu Birch/big-ids.sql", RIGHT_IDS);
    place.write("sheet.csv", "Identifier,Full name,Group,Grade\nParticipant 1,Io Ash,Owls,\nParticipant 2,Lu Birch,Owls,\n");
    place.run("--labs l.yaml batch c.zip --lab big-ids -o first.jsonl").ok();
    place.run("--labs l.yaml batch appeals --lab big-ids -o second.jsonl").ok();
    assert_eq!(
        grades(&place.run("report first.jsonl second.jsonl --gradebook sheet.csv").ok()),
        ["1", "1"]
    );
}

#[test]
fn feedback_is_named_as_the_site_takes_it_back() {
    let own = zip(&[("big-ids.sql", LUCKY_IDS)]);
    let answer = LUCKY_IDS.as_bytes();
    for (name, bytes, wanted) in [
        (
            "Io Ash_7_assignsubmission_file_/a.sql",
            answer,
            "Io Ash_7_assignsubmission_file_feedback.txt",
        ),
        ("ashio_LATE_21_700_my_links.sql", answer, "ashio_LATE_21_700_feedback.txt"),
        ("anon_aB3dE_700_work.zip", &own, "anon_aB3dE_700_feedback.zip"),
    ] {
        let place = two_labs();
        place.write("c.zip", zip(&[(name, bytes)]));
        place.run("--labs l.yaml batch c.zip --lab big-ids -o r.jsonl").ok();
        place.run("report r.jsonl -o feedback.zip").ok();
        let mut feedback =
            zip::ZipArchive::new(std::fs::File::open(place.path("feedback.zip")).unwrap()).unwrap();
        assert_eq!(feedback.len(), 1);
        let mut bytes = Vec::new();
        std::io::copy(&mut feedback.by_name(wanted).unwrap(), &mut bytes).unwrap();
        let mark = if wanted.ends_with(".zip") { "feedback.txt" } else { "Seven is not all." };
        assert_has(&String::from_utf8_lossy(&bytes), mark);
    }
}

#[test]
fn gradescope_shows_no_hidden_row_until_grades_are_published() {
    let place = Place::with_lab(
        "postgres",
        "schema: 'CREATE TABLE t (n INT)', rows: {t: [[1]]}, cases: [{rows: {t: [[424242], [-424242]]}}]",
        "solution: SELECT n FROM t",
    );
    let shown = |sql: &str| {
        place.write("work/lab.sql", sql);
        let results = place.run("--labs l.yaml batch work --format gradescope").ok().json();
        let saved = place.run("--labs l.yaml batch work --format jsonl").ok().out;
        let reported = place.pipe("report - --format gradescope", saved).ok().json();
        for results in [&results, &reported] {
            let [now, later] = &results["tests"].as_array().unwrap()[..] else {
                panic!("{results}")
            };
            assert_eq!([&now["visibility"], &later["visibility"]], ["visible", "after_published"]);
            assert!(
                !now.to_string().contains("424242") && later.to_string().contains("424242"),
                "{results}"
            );
        }
        text(&results["tests"][0]["output"]).to_owned()
    };
    assert_has(&shown("SELECT n FROM t WHERE n BETWEEN 1 AND 1"), "These rows are practice data");
    assert_has(
        &shown("SELECT n FROM t WHERE abs(n) IS DISTINCT FROM 212121 * 2"),
        "your statements left rows out",
    );
    shown("SELECT CASE WHEN abs(n) > 400000 THEN ('x' || n)::int ELSE n END AS n FROM t");

    place.write("work/lab.sql", "SELECT m FROM t");
    let results = place.run("--labs l.yaml batch work --format gradescope").ok().json();
    assert_has(text(&results["tests"][0]["output"]), "column \"m\" does not exist");
}
