//! One self-contained page for a class. The template escapes everything that it is given.

use anyhow::Result;
use serde_json::json;

use super::class::{Class, LabKey, earned};
use super::{Record, Sheet, points, points_or_ungraded};
use crate::grade::Verdict;
use crate::value::text::{count, printable, printable_lines};

const TEMPLATE: &str = include_str!("../../assets/class.html");

pub fn page(class: &Class) -> Result<String> {
    // Anchors are numbered in the order of the page, which does not depend on the order of input.
    let mut anchors = vec![0; class.groups.len()];
    let mut next_anchor = 1..;
    let mut lab = |((_, id), &(index, worth)): (&LabKey, &(usize, f64))| {
        let tally =
            |verdict| class.column(index).filter(|(_, mark)| mark.verdict == verdict).count();
        let (passed, graded) =
            (tally(Verdict::Pass), class.students.len() - tally(Verdict::Ungraded));
        let group = |(group, students): (usize, Vec<&super::Student>)| {
            anchors[group] = next_anchor.next().unwrap_or(0);
            json!({
                "anchor": anchors[group],
                "title": printable(&format!("{} {}", count(students.len(), "student"), class.groups[group].label)),
                "students": students.iter().map(|it| class.name_of(it)).collect::<Vec<_>>(),
                "sample": class.groups[group].sample.as_deref().map(|record| sample(class, record)),
            })
        };
        let groups: Vec<_> = class.wrong_answers(index).into_iter().map(group).collect();
        json!({ "id": printable(id), "points": points(worth), "passed": passed, "percent": 100 * passed / graded.max(1), "groups": groups })
    };
    let labs: Vec<_> = class.labs.iter().map(&mut lab).collect();
    let students = class.students.iter().map(|(student, marks)| {
        let cell = |(_, worth, mark): (_, f64, Option<super::class::Mark>)| {
            let verdict = mark.map_or(Verdict::Missing, |mark| mark.verdict);
            (verdict.word(), points_or_ungraded(earned(mark, worth)), mark.and_then(|mark| mark.group).map(|group| anchors[group]))
        };
        let is_late = marks.iter().flatten().any(|mark| mark.late);
        json!({ "name": class.name_of(student), "late": is_late, "total": points_or_ungraded(class.earned(marks)), "cells": class.marks(marks).map(cell).collect::<Vec<_>>() })
    });
    let strays: Vec<_> = class.strays.iter().map(|it| printable(it)).collect();
    let context = json!({ "headline": class.headline(), "labs": labs, "students": students.collect::<Vec<_>>(), "strays": strays });
    Ok(minijinja::Environment::new().render_named_str(
        "class.html",
        TEMPLATE,
        minijinja::value::Serde(&context),
    )?)
}

fn sample(class: &Class, record: &Record) -> serde_json::Value {
    let sheet = |sheet: &Sheet| json!({ "name": sheet.name, "columns": sheet.columns, "rows": sheet.cells() });
    let example = record.counterexample.as_ref();
    let inputs = example.iter().flat_map(|it| &it.tables);
    let outputs = example.iter().flat_map(|it| it.expected.iter().zip(&it.actual));
    json!({
        "student": class.name_of(&record.who()),
        "answer": record.answer.as_deref().map(printable_lines),
        "findings": record.findings.iter().map(|it| printable(&it.message)).collect::<Vec<_>>(),
        "inputs": inputs.map(sheet).collect::<Vec<_>>(),
        "outputs": outputs.flat_map(|(expected, actual)| [sheet(expected), sheet(actual)]).collect::<Vec<_>>(),
    })
}
