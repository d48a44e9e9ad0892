//! JUnit XML.

use anyhow::Result;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::class::Class;
use super::feedback::Feedback;
use crate::grade::Verdict;
use crate::value::text::printable;

/// A suite for each student, with a case for each lab. Missing work fails, and is not skipped.
pub fn report(class: &Class, feedback: &mut Feedback) -> Result<String> {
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
                Verdict::Error | Verdict::Limit | Verdict::Ungraded => {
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
