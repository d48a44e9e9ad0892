//! Answers given a row each, as JSON Lines or CSV.

use std::io::{self, BufRead, Read};

use anyhow::{Result, bail};

use super::{Assignment, Submission, Work, match_lab};
use crate::lesson::sheet::{find_header, header_key};
use crate::limits::RECORD_BYTES;
use crate::report::Student;
use crate::value::text::{decoding, suggestion};

const FIELDS: [&str; 3] = ["student", "lab", "sql"];
/// Enough of a CSV file to find its header in.
const HEAD_BYTES: u64 = 64 << 10;

fn unusable(student: String, lab: String, reason: String) -> Submission {
    Submission::new(Student::named(student), Err(lab), Work::Unusable(reason))
}

fn submission(
    [student, lab, sql]: [Option<String>; 3],
    line: u64,
    assignment: &Assignment,
) -> Submission {
    let (student, name) = (student.unwrap_or_default().trim().to_owned(), lab.unwrap_or_default());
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
        return unusable(student, name, format!("Line {line} {reason}"));
    };
    let work = match sql {
        _ if student.is_empty() => Work::Unusable(format!("Line {line} names no `student`.")),
        Some(sql) => Work::Sql(sql),
        None => Work::Unusable(format!("Line {line} has no `sql` text.")),
    };
    Submission::new(Student::named(student), Ok(lab.clone()), work)
}

/// A line that cannot be read costs that line alone. An error is one of reading the source itself.
pub fn from_json_lines(
    source: impl Read,
    assignment: Assignment,
) -> impl Iterator<Item = io::Result<Submission>> {
    let (mut source, mut number) = (decoding(source), 0);
    let mut next = move || loop {
        let mut line = Vec::new();
        number += 1;
        if source.by_ref().take(RECORD_BYTES as u64 + 1).read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
        let is_cut = line.len() > RECORD_BYTES && line.last() != Some(&b'\n');
        if is_cut {
            source.skip_until(b'\n')?;
        }
        let line = String::from_utf8_lossy(&line);
        // Joining files that each start with a byte-order mark leaves marks in the middle.
        let line = line.trim_start_matches('\u{feff}').trim();
        if !line.is_empty() {
            return Ok(Some(json_line(line, is_cut, number, &assignment)));
        }
    };
    std::iter::from_fn(move || next().transpose())
}

fn json_line(line: &str, is_cut: bool, number: u64, assignment: &Assignment) -> Submission {
    let text = |value: serde_json::Value| match value {
        serde_json::Value::String(text) => Some(text),
        serde_json::Value::Number(number) => Some(number.to_string()),
        _ => None,
    };
    let cause = match serde_json::from_str::<serde_json::Map<_, _>>(line) {
        _ if is_cut => String::new(),
        Ok(object) => {
            let mut fields = [None, None, None];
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
    let found = submission([salvage("student"), salvage("lab"), None], number, assignment);
    let reason =
        format!("Line {number} is not a JSON object with `student`, `lab` and `sql`: {cause}.");
    Submission { work: if is_cut { Work::TooLarge } else { Work::Unusable(reason) }, ..found }
}

pub fn from_csv(
    source: impl Read,
    assignment: Assignment,
) -> Result<impl Iterator<Item = io::Result<Submission>>> {
    let (mut source, mut head) = (decoding(source), Vec::new());
    source.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
    let separator = find_header(&String::from_utf8_lossy(&head), &FIELDS)
        .map_or(b',', |(separator, _)| separator);
    let mut reader = csv::ReaderBuilder::new();
    let reader = reader
        .has_headers(false)
        .flexible(true)
        .delimiter(separator)
        .from_reader(io::Cursor::new(head).chain(source));
    let mut records = reader.into_records();
    let (columns, width) = loop {
        let Some(record) = records.next().transpose()? else {
            bail!("The CSV needs a header row with the columns `student`, `lab` and `sql`.");
        };
        let columns = FIELDS.map(|field| record.iter().position(|name| header_key(name) == field));
        if columns[0].is_some() && columns[2].is_some() {
            break (columns, record.len());
        }
    };
    let row = move |record: csv::StringRecord| {
        let line = record.position().map_or(0, csv::Position::line);
        let found =
            submission(columns.map(|at| record.get(at?).map(str::to_owned)), line, &assignment);
        // Unquoted SQL is cut at its first separator, and what is left would be graded unfairly.
        match record.iter().skip(width).all(str::is_empty) {
            true => found,
            false => Submission {
                work: Work::Unusable(format!(
                    "Line {line} has more fields than the header. Put its SQL in double quotes."
                )),
                ..found
            },
        }
    };
    let is_blank = |record: &csv::Result<csv::StringRecord>| {
        record.as_ref().is_ok_and(|it| it.iter().all(|field| field.trim().is_empty()))
    };
    Ok(records.filter(move |record| !is_blank(record)).map(move |record| Ok(row(record?))))
}
