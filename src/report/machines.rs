//! Reports for other programs: JUnit XML, and Gradescope's `results.json`.

use anyhow::{Result, ensure};
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use serde_json::json;

use super::class::Class;
use super::feedback::Feedback;
use crate::grade::Verdict;
use crate::value::text::printable;

/// A suite for each student, with a case for each lab. Missing work fails, and is not skipped.
pub fn junit(class: &Class, feedback: &mut Feedback) -> Result<String> {
    let mut report = Report::new("sqldrill");
    for (student, marks) in &class.students {
        let name = printable(&student.name).into_owned();
        let mut suite = TestSuite::new(name.as_str());
        for (lab, _, mark) in class.marks(marks) {
            let verdict = mark.map_or(Verdict::Missing, |mark| mark.verdict);
            let mut status = match verdict {
                Verdict::Pass => TestCaseStatus::success(),
                Verdict::Fail | Verdict::Missing => {
                    TestCaseStatus::non_success(NonSuccessKind::Failure)
                }
                Verdict::Error | Verdict::Limit => {
                    TestCaseStatus::non_success(NonSuccessKind::Error)
                }
            };
            let label = mark
                .and_then(|mark| mark.group)
                .map_or(verdict.headline(), |group| &class.groups[group].label);
            status
                .set_type(verdict.word())
                .set_message(printable(label).into_owned())
                .set_description(feedback.on(student, lab)?);
            let mut case = TestCase::new(printable(&lab.1).into_owned(), status);
            case.set_classname(name.as_str());
            suite.add_test_case(case);
        }
        report.add_test_suite(suite);
    }
    Ok(report.to_string()?)
}

pub fn gradescope(class: &Class, feedback: &mut Feedback) -> Result<String> {
    ensure!(
        class.students.len() <= 1,
        "Gradescope's format is for one student, and these results are for {}.",
        class.students.len()
    );
    let (mut tests, mut total) = (Vec::new(), 0.0);
    for (student, marks) in &class.students {
        total = class.earned(marks);
        for (lab, worth, mark) in class.marks(marks) {
            tests.push(json!({
                "name": lab.1,
                "name_format": "text",
                "score": worth * mark.map_or(0.0, |mark| mark.score),
                "max_score": worth,
                "status": if mark.is_some_and(|mark| mark.verdict == Verdict::Pass) { "passed" } else { "failed" },
                "output": feedback.on(student, lab)?,
                "output_format": "text",
                "visibility": "visible",
            }));
        }
    }
    let output = if tests.is_empty() {
        "No answers were found. Name each file after its lab, as LAB.sql.".into()
    } else {
        Vec::from_iter(class.strays.iter().map(String::as_str)).join("\n")
    };
    Ok(format!(
        "{:#}\n",
        json!({ "score": total, "output": output, "output_format": "text", "tests": tests })
    ))
}
