//! Answers given a row each, and their reading from JSON Lines.

use std::io::{self, BufRead, Read};

use super::{Assignment, Submission, Work, match_lab};
use crate::limits::RECORD_BYTES;
use crate::report::Student;
use crate::value::text::{ENCODING_ADVICE, decoding, suggestion};

pub(super) const FIELDS: [&str; 4] = ["student", "lab", "sql", "student_id"];

pub(super) struct Line {
    /// From 1.
    pub number: u64,
    /// With its line break.
    pub text: String,
    /// It was over the limit, and this is only its start.
    pub is_cut: bool,
}

pub(super) fn lines(mut source: impl BufRead) -> impl Iterator<Item = io::Result<Line>> {
    let read = move |number| {
        let mut bytes = Vec::new();
        source.by_ref().take(RECORD_BYTES as u64 + 1).read_until(b'\n', &mut bytes)?;
        let is_cut = bytes.len() > RECORD_BYTES && bytes.last() != Some(&b'\n');
        if is_cut {
            source.skip_until(b'\n')?;
        }
        Ok(Line { number, text: String::from_utf8_lossy(&bytes).into_owned(), is_cut })
    };
    (1..).map(read).take_while(|line| !matches!(line, Ok(Line { text, .. }) if text.is_empty()))
}

pub(super) fn submission(
    [student, lab, sql, id]: [Option<String>; 4],
    line: u64,
    assignment: &Assignment,
) -> Submission {
    let student = Student {
        id: id.map(|id| id.trim().to_owned()).filter(|id| !id.is_empty()),
        ..Student::named(student.unwrap_or_default().trim())
    };
    let name = lab.unwrap_or_default();
    let lab = if name.trim().is_empty() {
        assignment.only_lab()
    } else {
        match_lab(&name, &assignment.labs)
    };
    let Some(lab) = lab else {
        let hint = suggestion(&name, assignment.labs.iter().map(|lab| lab.id.as_str()));
        let reason = if name.is_empty() {
            "names no `lab`.".into()
        } else {
            format!("names `{name}`, which is not a lab of this assignment.{hint}")
        };
        return Submission::new(
            student,
            Err(name),
            Work::Unusable(format!("Line {line} {reason}")),
        );
    };
    let work = match sql {
        _ if student.name.is_empty() => Work::Unusable(format!("Line {line} names no `student`.")),
        Some(sql) => Work::Sql(sql),
        None => Work::Unusable(format!("Line {line} has no `sql` text.")),
    };
    Submission::new(student, Ok(lab.clone()), work)
}

/// Names that differ only in their garbled letters would be taken for one student's.
pub(super) fn with_legible_name(submission: Submission, line: u64) -> io::Result<Submission> {
    let Student { name, id, .. } = &submission.student;
    if name.contains('\u{fffd}') || id.as_ref().is_some_and(|id| id.contains('\u{fffd}')) {
        return Err(io::Error::other(format!("at line {line}, {ENCODING_ADVICE}")));
    }
    Ok(submission)
}

/// A line that cannot be read costs that line alone. An error is one of reading the source itself.
pub fn from_json_lines(
    source: impl Read,
    assignment: Assignment,
) -> impl Iterator<Item = io::Result<Submission>> {
    let read = move |Line { number, text, is_cut }| {
        // Joining files that each start with a byte-order mark leaves marks in the middle.
        let text = text.trim_start_matches('\u{feff}').trim();
        if number == 1 && (text == "[" || text.starts_with("[{")) {
            return Err(io::Error::other(
                "it is one JSON array, and JSON Lines has an object on each line. `jq -c '.[]'` converts it",
            ));
        }
        // A file with only carriage returns comes as one line.
        let parts = text.split_inclusive("}\r").zip(number..);
        Ok(parts
            .map(|(text, number)| {
                with_legible_name(json_line(text, is_cut, number, &assignment), number)
            })
            .collect())
    };
    lines(decoding(source))
        .flat_map(move |line| line.and_then(&read).unwrap_or_else(|error| vec![Err(error)]))
}

fn json_line(line: &str, is_cut: bool, number: u64, assignment: &Assignment) -> Submission {
    let text = |value: serde_json::Value| match value {
        serde_json::Value::String(text) => Some(text),
        serde_json::Value::Number(number) => Some(number.to_string()),
        _ => None,
    };
    let cause = match serde_json::from_str::<serde_json::Map<_, _>>(line) {
        _ if is_cut => String::new(),
        Ok(object) if object.contains_key("verdict") && !object.contains_key("sql") => {
            "it is a result, which `sqldrill report` reads".into()
        }
        Ok(object) => {
            let mut fields = FIELDS.map(|_| None);
            for (name, value) in object {
                if let Some(at) =
                    FIELDS.iter().position(|field| field.eq_ignore_ascii_case(name.trim()))
                {
                    fields[at] = text(value);
                }
            }
            return submission(fields, number, assignment);
        }
        Err(error) => error.to_string().replace("line 1 ", ""),
    };
    // Whose answer it was can usually still be read from the start of the line.
    let salvage = |field: &str| {
        let rest = line.split_once(&format!("\"{field}\""))?.1.trim_start().strip_prefix(':')?;
        text(serde_json::Deserializer::from_str(rest).into_iter().next()?.ok()?)
    };
    let found = submission(
        [salvage("student"), salvage("lab"), None, salvage("student_id")],
        number,
        assignment,
    );
    let reason =
        format!("Line {number} is not a JSON object with `student`, `lab` and `sql`: {cause}.");
    Submission { work: if is_cut { Work::TooLarge } else { Work::Unusable(reason) }, ..found }
}
