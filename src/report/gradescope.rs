//! Gradescope's `results.json`. Students read it after every submission, so whatever may quote hidden
//! data waits until grades are published.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use serde_json::json;

use super::class::{Class, deed, earned};
use super::{Finding, Record, text};
use crate::grade::{Code, Verdict};

/// The result that counts for each lab.
#[derive(Default)]
pub struct Results(HashMap<String, Record>);

impl Results {
    pub fn add(&mut self, record: &Record) {
        if self.0.get(&record.lab).is_none_or(|known| record.rank() > known.rank()) {
            self.0.insert(record.lab.clone(), record.clone());
        }
    }

    pub fn report(&self, class: &Class) -> Result<String> {
        ensure!(
            class.students.len() <= 1,
            "Gradescope's format is for one student, and these results are for {}.",
            class.students.len()
        );
        let marks = class.students.values().next();
        let total = marks.map_or(Some(0.0), |marks| class.earned(marks));
        let (mut tests, mut withheld) = (Vec::new(), Vec::new());
        for ((_, lab), worth, mark) in marks.iter().flat_map(|marks| class.marks(marks)) {
            let Some(record) = self.0.get(lab) else { continue };
            let test = |name: &str, record: &Record, visibility: &str| {
                json!({
                    "name": name, "name_format": "text", "output": text::verdict(record), "output_format": "text",
                    "status": if record.verdict == Verdict::Pass { "passed" } else { "failed" }, "visibility": visibility,
                })
            };
            let mut shown = test(lab, &without_hidden_rows(record), "visible");
            // With no total of ours Gradescope adds up the tests, and would count ungraded work as 0.
            if total.is_some() {
                shown["score"] = earned(mark, worth).into();
                shown["max_score"] = worth.into();
            }
            tests.push(shown);
            if record.may_quote_hidden_rows() {
                withheld.push(test(&format!("{lab}, on hidden data"), record, "after_published"));
            }
        }
        let output = match total {
            _ if tests.is_empty() => {
                "No answers were found. Name each file after its lab, as LAB.sql.".into()
            }
            None => "The autograder failed, so this submission is ungraded. Tell your instructor."
                .into(),
            Some(_) => Vec::from_iter(class.strays.iter().map(String::as_str)).join("\n"),
        };
        tests.extend(withheld);
        let mut results = json!({ "output": output, "output_format": "text", "tests": tests });
        if let Some(total) = total {
            results["score"] = total.into();
        }
        Ok(format!("{results:#}\n"))
    }
}

/// The verdict and its cause, with rows only if the practice suite shows a fault too.
fn without_hidden_rows(record: &Record) -> Record {
    let mut shown = record.clone();
    if !record.may_quote_hidden_rows() {
        return shown;
    }
    // Even an error's text is held back, since an answer can put any rows into it.
    let cause = |finding: &Finding| match finding.code {
        Code::Columns | Code::Technique | Code::KnownMistake => finding.clone(),
        code => Finding {
            code,
            message: format!("On hidden data, your statements {}.", deed(code)),
            line: None,
            column: None,
        },
    };
    shown.findings = record.findings.iter().map(cause).collect();
    shown.findings.dedup();
    shown.counterexample = None;
    if let Some(practice) = record.practice.as_ref().filter(|it| it.counterexample.is_some()) {
        shown.findings.retain(|found| practice.findings.iter().all(|it| it.code != found.code));
        shown.findings.splice(0..0, practice.findings.iter().cloned());
        shown.counterexample.clone_from(&practice.counterexample);
        shown
            .notes
            .push("These rows are practice data, and not the data that is graded on.".into());
    }
    shown.notes.push("The hidden rows are shown when grades are published.".into());
    shown
}
