//! The built-in lessons, against their own checks and against answers written from the tasks alone.

use std::collections::BTreeMap;

use crate::support::*;

#[test]
fn every_lab_is_sound_strong_and_fair() {
    let place = Place::new();
    let report = place.run("check --format json").json();
    assert_eq!([&report["faults"], &report["warnings"]], [&serde_json::json!([]); 2]);
    let mut totals = BTreeMap::<_, (u64, u64)>::new();
    for lab in report["labs"].as_array().unwrap() {
        let total = totals.entry(text(&lab["lesson"])).or_default();
        *total =
            (total.0 + lab["caught"].as_u64().unwrap(), total.1 + lab["mutants"].as_u64().unwrap());
    }
    totals.iter().for_each(|(lesson, (caught, all))| {
        assert!(100 * caught >= 95 * all, "{lesson}: {caught} of {all}")
    });

    let answers = written_answers();
    let results = place
        .pipe(
            "batch -",
            answers.iter().map(|(lab, _, sql)| answer_line("s", lab, sql)).collect::<String>(),
        )
        .ok()
        .lines();
    let wrong = answers.iter().zip(&results).filter(|((_, is_right, _), result)| {
        result["verdict"] != if *is_right { "pass" } else { "fail" }
    });
    let wrong: Vec<_> = wrong
        .map(|((lab, _, sql), result)| {
            format!("{lab} {}: {}", sql.lines().next().unwrap(), result["findings"][0])
        })
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");

    for lab in sqldrill::lesson::Course::builtin().labs() {
        for is_right in [true, false] {
            assert!(
                answers.iter().filter(|it| it.0 == lab.id && it.1 == is_right).count() >= 5,
                "{} needs more written answers",
                lab.id
            );
        }
        let is_whole = lab.starter.is_some()
            && lab.hints.len() >= 2
            && lab.mistakes.len() >= 3
            && !lab.debrief.is_empty()
            && !lab.expected.is_empty();
        assert!(
            is_whole,
            "{} lacks a starter, hints, mistakes, a debrief or a pinned output",
            lab.id
        );
    }
}
