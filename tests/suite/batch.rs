//! A class's work, however it arrives.

use crate::support::*;

/// `student lab verdict` for each result, and what was said on standard error.
fn grade(place: &Place, arguments: &str) -> (Vec<String>, String) {
    let ran = place.run(&format!("--labs l.yaml batch --format jsonl {arguments}")).ok();
    (
        ran.lines()
            .iter()
            .map(|it| {
                format!("{} {} {}", text(&it["student"]), text(&it["lab"]), text(&it["verdict"]))
            })
            .collect(),
        ran.err,
    )
}

#[test]
fn a_folder_and_a_zip_of_it_give_the_same_results() {
    let files = [
        ("class/ana/project/sql/BIG_IDS.SQL", RIGHT_IDS),
        ("class/ana/totl.sql", RIGHT_TOTAL),
        ("class/ana/.DS_Store", "junk"),
        ("class/bo/big-ids.sql", RIGHT_IDS),
        ("class/bo/old/big ids.sql", LUCKY_IDS),
        ("class/bo/total.sql", RIGHT_TOTAL),
        ("class/__MACOSX/bo/._total.sql", "junk"),
    ];
    let place = two_labs();
    files.iter().for_each(|(name, sql)| place.write(name, sql));
    place.write("download.zip", zip(&files));
    for source in ["class", "download.zip"] {
        let (results, said) = grade(&place, source);
        assert_eq!(
            results,
            ["ana big-ids pass", "ana total missing", "bo big-ids error", "bo total pass"]
        );
        assert_has(&said, "totl.sql matches no lab, and was not graded. Did you mean `total`?");
        assert_has(&said, "rival files");
        assert_eq!(said.lines().count(), 2);
    }
}

#[test]
fn canvas_takes_the_newest_resubmission_and_opens_zips() {
    let place = two_labs();
    let own = zip(&[("work/total.sql", RIGHT_TOTAL)]);
    place.write(
        "c.zip",
        zip(&[
            ("limaana_11_99_big-ids.sql", LUCKY_IDS.as_bytes()),
            ("limaana_11_100_big-ids-1.sql", RIGHT_IDS.as_bytes()),
            ("ngbo_LATE_12_101_work.zip", &own),
        ]),
    );
    place.write("export.csv", "Student,ID,Section\n    Points Possible,,\n\"Lima, Ana\",11,A\n\"Ng, Bo\",12,A\n\"Oz, Cy\",13,A\n");
    let wanted = [
        "limaana big-ids pass",
        "limaana total missing",
        "ngbo big-ids missing",
        "ngbo total pass",
        "Oz, Cy big-ids missing",
        "Oz, Cy total missing",
    ];
    assert_eq!(grade(&place, "c.zip --roster export.csv").0, wanted);
    assert_eq!(place.run("--labs l.yaml batch c.zip --format jsonl").lines()[3]["late"], true);
}

#[test]
fn moodle_comes_in_folders_or_flat_and_one_lab_takes_any_name() {
    let place = two_labs();
    place.write(
        "m.zip",
        zip(&[
            ("Zoë Lima_7_assignsubmission_file_/answer.sql", RIGHT_IDS),
            ("Bo Ng_8_assignsubmission_file_hw_1.sql", LUCKY_IDS),
            ("Bo Ng_9_assignsubmission_file/a.sql", RIGHT_IDS),
            ("Bo Ng_9_assignsubmission_file/b.sql", LUCKY_IDS),
        ]),
    );
    assert_eq!(
        grade(&place, "m.zip --lab big-ids").0,
        ["Bo Ng (8) big-ids fail", "Bo Ng (9) big-ids error", "Zoë Lima big-ids pass"]
    );
}

#[test]
#[cfg(unix)]
fn a_link_to_another_student_s_work_is_not_followed() {
    let place = two_labs();
    place.write("class/ana/big-ids.sql", RIGHT_IDS);
    std::fs::create_dir(place.path("class/bo")).unwrap();
    std::os::unix::fs::symlink("../ana/big-ids.sql", place.path("class/bo/big-ids.sql")).unwrap();
    assert_eq!(grade(&place, "class --lab big-ids").0, ["ana big-ids pass", "bo big-ids error"]);
}

#[test]
fn rows_are_read_as_people_save_them_and_a_bad_line_costs_only_itself() {
    let place = two_labs();
    place.write("a.csv", utf16(&format!("Week 3\r\n\r\nSQL;Student;Lab\r\n\"{RIGHT_IDS};\";ana;Big_Ids\r\n;;\r\nSELECT 1; x;bo;total\r\n")));
    assert_eq!(grade(&place, "a.csv").0, ["ana big-ids pass", "x bo error"]);
    let cut_short = r#"{"student": "bo", "lab": "total", "sql": "SELE"#;
    place.write(
        "a.jsonl",
        format!(
            "\u{feff}{}{cut_short}\n[1]\n\n{}",
            answer_line("ana", "big-ids", RIGHT_IDS),
            answer_line("cy", "total", RIGHT_TOTAL)
        ),
    );
    assert_eq!(
        grade(&place, "a.jsonl").0,
        ["ana big-ids pass", "bo total error", "  error", "cy total pass"]
    );
}

#[test]
fn a_stray_quote_in_a_csv_costs_only_its_own_row() {
    let place = two_labs();
    let rows = [
        "student,lab,sql",
        "ana,big-ids,\"SELECT id,\n  n, 1, 2 FROM t",
        "bo,big-ids,\"SELECT \"\"id\"\"\nFROM t /*\ncy,total,x\n*/ WHERE n > 5\"",
        &format!("di,big-ids,{RIGHT_IDS} -- 5\" or more"),
        &format!("ed,total,\"{RIGHT_TOTAL}"),
        &format!("flo,total,{RIGHT_TOTAL}\n"),
    ];
    place.write("a.csv", rows.join("\n"));
    let (results, said) = grade(&place, "a.csv");
    let wanted = [
        "ana big-ids error",
        "bo big-ids pass",
        "di big-ids pass",
        "ed total error",
        "flo total pass",
    ];
    assert_eq!(results, wanted);
    assert_has(&said, "Line 9 has a stray or unclosed double quote");
}

#[test]
fn json_lines_may_end_in_carriage_returns() {
    let place = two_labs();
    let lines = ["ana", "bo"].map(|student| answer_line(student, "big-ids", RIGHT_IDS));
    place.write("a.jsonl", lines.concat().replace('\n', "\r"));
    assert_eq!(grade(&place, "a.jsonl").0, ["ana big-ids pass", "bo big-ids pass"]);
}

#[test]
fn a_json_array_is_refused_with_the_way_to_convert_it() {
    let array = format!("[\n{}]\n", answer_line("ana", "big-ids", RIGHT_IDS));
    let ran = two_labs().pipe("--labs l.yaml batch -", array);
    assert_eq!((ran.code, ran.out.as_str()), (2, ""));
    assert_has(&ran.err, "jq -c");
}

#[test]
fn an_id_that_is_somebody_else_s_on_the_roster_moves_no_grade() {
    let place = two_labs();
    place.write("m.zip", zip(&[("Bo Ng_1_assignsubmission_file/big-ids.sql", RIGHT_IDS)]));
    place.write("list.csv", "ID,Name,Grade\n1,Ana Lima,\n2,Bo Ng,\n");
    let filled = place.run("--labs l.yaml batch m.zip --gradebook list.csv").ok();
    assert_eq!(filled.out, "ID,Name,Grade\n1,Ana Lima,0\n2,Bo Ng,1\n");
}

#[test]
fn work_goes_to_the_right_line_of_an_export_or_to_none() {
    let place = two_labs();
    let fill = |export: &str, names: &[&str]| {
        place.write("c.zip", zip(&names.iter().map(|name| (name, RIGHT_IDS)).collect::<Vec<_>>()));
        place.write("export.csv", export);
        place.run("--labs l.yaml batch c.zip --lab big-ids -o r.jsonl").ok();
        let direct = place.run("--labs l.yaml batch c.zip --lab big-ids --gradebook export.csv");
        assert_eq!(place.run("report r.jsonl --gradebook export.csv").ok().out, direct.out);
        let grades = direct.out.lines().skip(1).map(|line| line.rsplit(',').next().unwrap());
        grades.collect::<Vec<_>>().join(" ")
    };
    let canvas = "Student,ID,Section\n\"Wei, Chen\",903,B\n\"王, 伟\",129,B\n";
    assert_eq!(fill(canvas, &["weichen_103_1_a.sql", "_129_2_a.sql"]), "0 1");
    let moodle = "Identifier,Full name,Grade\nParticipant 4,José,\nParticipant 8,Jose,\n";
    assert_eq!(fill(moodle, &["Jose\u{301}_4_assignsubmission_file_a.sql"]), "1 0");
    let names = "First name,Last name,Grade\nWei,Li,\nLi,Wei,\nJo,Ng,-\nJo,Ng,-\n";
    assert_eq!(fill(names, &["Wei Li/a.sql", "Jo Ng/a.sql"]), "1 0 - -");
    let ran = place.run("report r.jsonl --gradebook export.csv --column 'last name'");
    assert_has(&ran.err, "not a column for grades");
}

#[test]
fn a_later_canvas_upload_wins_lab_by_lab() {
    let place = two_labs();
    let first = zip(&[("big-ids.sql", LUCKY_IDS), ("total.sql", RIGHT_TOTAL)]);
    let second = zip(&[("big-ids.sql", RIGHT_IDS), ("big-ids.txt", "My notes")]);
    let files = [
        ("ana_1_10_answers.zip", &first[..]),
        ("ana_1_20_answers (1).zip", &second),
        ("bo_2_11_answers.zip", &first),
        ("bo_2_21_big_ids.sql", RIGHT_IDS.as_bytes()),
        ("cy_3_text.html", b"<p>SELECT 1</p>"),
    ];
    place.write("c.zip", zip(&files));
    let (results, said) = grade(&place, "c.zip");
    assert_eq!(
        results[..4],
        ["ana big-ids pass", "ana total pass", "bo big-ids pass", "bo total pass"]
    );
    assert_has(&said, "cy: cy_3_text.html matches no lab");
}

#[test]
fn folders_around_the_class_are_seen_through_or_called_unclear() {
    let place = two_labs();
    let students = |names: &[&str]| {
        place.write("c.zip", zip(&names.iter().map(|name| (name, RIGHT_IDS)).collect::<Vec<_>>()));
        grade(&place, "c.zip --lab big-ids")
    };
    let (results, said) =
        students(&["README.txt", "w/ana/big-ids.sql", "w/bo/big-ids.sql", "w/cy/.DS_Store"]);
    assert_eq!(results, ["ana big-ids pass", "bo big-ids pass", "cy big-ids missing"]);
    assert_eq!(said, "warning: README.txt has no student's name on it, and was not graded.\n");
    assert_has(&students(&["w/ana/big-ids.sql"]).1, "`w` was taken for one");
}

#[test]
fn namesakes_in_rows_are_told_apart_by_student_id() {
    let place = two_labs();
    place.write("a.csv", format!("student,Student ID,sql\nJo,1,{RIGHT_IDS}\nJo,2,{LUCKY_IDS}\n"));
    let gradebook = place.run("--labs l.yaml batch a.csv --lab big-ids --format csv").ok().out;
    assert_has(&gradebook, "Jo,1,1,1,1,\nJo,2,0.5,");
}

#[test]
fn a_hand_in_holds_the_last_pass_or_else_the_draft() {
    let place = two_labs();
    for (lab, sql) in
        [("big-ids", RIGHT_IDS), ("big-ids", LUCKY_IDS), ("total", "SELECT 12 AS total")]
    {
        place.pipe(&format!("--labs l.yaml grade {lab} -"), sql);
    }
    assert_eq!(
        place.run("--labs l.yaml hand-in -o class/ana.zip").ok().out,
        "big-ids: last passing answer\ntotal: draft, which has not passed\n"
    );
    for source in ["class", "class/ana.zip"] {
        assert_eq!(
            grade(&place, source),
            (vec!["ana big-ids pass".into(), "ana total fail".into()], String::new())
        );
    }
}

/// Each of 300 students has an answer of their own to a lab on each engine.
fn class(hostile: &[&str]) -> Vec<String> {
    let mut answers = written_answers();
    answers.retain(|(lab, ..)| ["guarded-upsert", "predict-merge"].contains(&lab.as_str()));
    answers.sort();
    let honest =
        answers.iter().cycle().take(600).enumerate().map(|(at, (lab, _, sql))| {
            answer_line(&format!("s{at}"), lab, &format!("{sql}-- {at}"))
        });
    let mut lines: Vec<_> = honest.collect();
    for (at, sql) in hostile.iter().enumerate() {
        lines.insert(
            97 * at,
            answer_line(
                "hostile",
                if at % 2 == 0 { "predict-merge" } else { "guarded-upsert" },
                sql,
            ),
        );
    }
    lines
}

fn sorted_honest(output: &str) -> Vec<&str> {
    let mut lines: Vec<_> = output.lines().filter(|line| !line.contains("hostile")).collect();
    lines.sort_unstable();
    lines
}

#[test]
#[cfg(target_os = "linux")]
fn jobs_order_hostile_answers_and_killed_workers_change_nobody_s_result() {
    let place = Place::new();
    let clean = place.pipe("batch - --jobs 1", class(&[]).concat()).ok();
    assert!(
        clean.lines().iter().enumerate().all(|(at, result)| result["student"] == format!("s{at}"))
    );

    let endless =
        "WITH RECURSIVE r(i) AS (SELECT 1 UNION ALL SELECT i FROM r) SELECT count(*), 1 FROM r";
    let mut lines = class(&[
        endless,
        endless,
        "SELECT repeat('x', 1500000000), 1",
        "DROP TABLE current_people",
        "\0\0",
    ]);
    lines.reverse();
    place.write("class.jsonl", lines.concat());
    let mut batch = place
        .command("batch class.jsonl --jobs 3 --time-limit 1 -o out.jsonl")
        .stderr(std::process::Stdio::null())
        .spawn()
        .unwrap();
    let (mut rng, mut kills) = (fastrand::Rng::with_seed(5), 0);
    while batch.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(rng.u64(20..200)));
        let workers = std::fs::read_to_string(format!("/proc/{0}/task/{0}/children", batch.id()))
            .unwrap_or_default();
        if let Some(worker) =
            rng.choice(workers.split_whitespace().collect::<Vec<_>>()).filter(|_| kills < 15)
        {
            kills += usize::from(
                std::process::Command::new("kill")
                    .args(["-KILL", worker])
                    .output()
                    .unwrap()
                    .status
                    .success(),
            );
        }
    }
    assert!(batch.wait().unwrap().success() && kills > 2, "{kills} workers were killed");
    let disturbed = place.read("out.jsonl");
    assert_eq!(disturbed.lines().count(), 605);
    sorted_honest(&clean.out)
        .iter()
        .zip(sorted_honest(&disturbed))
        .for_each(|(clean, disturbed)| assert_eq!(*clean, disturbed));
}
