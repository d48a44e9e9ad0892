//! Answers given a row each, as CSV. A row whose quote is never closed costs that row alone.

use std::collections::VecDeque;
use std::io::{self, BufRead, Read};

use anyhow::{Result, bail};
use csv::StringRecord;

use super::rows::{FIELDS, Line, lines, submission, with_legible_name};
use super::{Assignment, Submission, Work};
use crate::lesson::records::{SEPARATORS, csv_reader, find_header, header_key};
use crate::limits::RECORD_BYTES;
use crate::value::text::decoding;

/// Enough of a file to find its header in.
const HEAD_BYTES: u64 = 64 << 10;

struct Row {
    line: u64,
    fields: StringRecord,
    flaw: Option<Flaw>,
}

#[derive(Clone, Copy, PartialEq)]
enum Flaw {
    UnclosedQuote,
    TooLarge,
}

/// The csv crate reads on from an unclosed quote into other students' rows, and cannot go back. So
/// it is given the lines of one row at a time.
struct Rows<Lines> {
    lines: Lines,
    /// Lines that an unclosed quote had taken, to be read again.
    returned: VecDeque<Line>,
    ready: VecDeque<Row>,
    separator: u8,
    /// The header's, once it is known.
    width: usize,
    /// The lines in hand may be the rest of a flawed row's SQL.
    is_adrift: bool,
}

pub fn from_csv(
    source: impl Read,
    assignment: Assignment,
) -> Result<impl Iterator<Item = io::Result<Submission>>> {
    let mut source = decoding(source);
    let mut head = Vec::new();
    source.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
    let header = find_header(&String::from_utf8_lossy(&head), &FIELDS, SEPARATORS);
    let mut rows = Rows::new(io::Cursor::new(head).chain(source), header.map_or(b',', |it| it.0));
    let columns = loop {
        let Some(Row { fields, .. }) = rows.next()? else {
            bail!("The CSV needs a header row with the columns `student`, `lab` and `sql`.");
        };
        let columns = FIELDS.map(|field| fields.iter().position(|name| header_key(name) == field));
        if let [Some(_), _, Some(_), _] = columns {
            rows.width = fields.len();
            break columns;
        }
    };
    let width = rows.width;
    let read = move |Row { line, fields, flaw }| {
        let cells = columns.map(|at| fields.get(at?).map(str::to_owned));
        let found = with_legible_name(submission(cells, line, &assignment), line)?;
        let work = match flaw {
            Some(Flaw::TooLarge) => Work::TooLarge,
            Some(Flaw::UnclosedQuote) => Work::Unusable(format!(
                "Line {line} has a stray or unclosed double quote. Inside quotes, write each one twice."
            )),
            // Unquoted SQL is cut at its first separator, and what is left would be graded unfairly.
            None if fields.iter().skip(width).any(|it| !it.is_empty()) => Work::Unusable(format!(
                "Line {line} has more fields than the header. Put its SQL in double quotes."
            )),
            None => return Ok(found),
        };
        Ok(Submission { work, ..found })
    };
    Ok(std::iter::from_fn(move || rows.next().transpose()).map(move |row| row.and_then(&read)))
}

impl Rows<()> {
    fn new(source: impl BufRead, separator: u8) -> Rows<impl Iterator<Item = io::Result<Line>>> {
        Rows {
            lines: lines(source),
            returned: VecDeque::new(),
            ready: VecDeque::new(),
            separator,
            width: 0,
            is_adrift: false,
        }
    }
}

impl<Lines: Iterator<Item = io::Result<Line>>> Rows<Lines> {
    fn next(&mut self) -> io::Result<Option<Row>> {
        while self.ready.is_empty() {
            let Some(first) = self.next_line()? else { return Ok(None) };
            self.is_adrift &= !self.starts_row(&first.text);
            if !self.is_adrift {
                self.read_row(first)?;
            }
        }
        Ok(self.ready.pop_front())
    }

    fn next_line(&mut self) -> io::Result<Option<Line>> {
        self.returned.pop_front().map(Ok).or_else(|| self.lines.next()).transpose()
    }

    fn parse(&self, text: &str) -> Vec<StringRecord> {
        csv_reader(text, self.separator).into_records().flatten().collect()
    }

    /// Whether a line has the header's fields, with no indent as a line of SQL would have.
    fn starts_row(&self, line: &str) -> bool {
        let has_all_fields = self.parse(line).first().is_some_and(|it| it.len() == self.width);
        has_all_fields && !line.starts_with([' ', '\t'])
    }

    fn read_row(&mut self, first: Line) -> io::Result<()> {
        let toggles = |line: &Line| line.text.matches('"').count() % 2 == 1;
        let runs_on = || self.parse(&first.text).iter().flatten().any(|it| it.ends_with('\n'));
        let mut is_open = toggles(&first) && !first.is_cut && runs_on();
        let mut is_too_large = first.is_cut;
        let mut text = first.text.clone();
        let mut taken = Vec::new();
        while is_open && let Some(line) = self.next_line()? {
            is_open ^= toggles(&line);
            is_too_large |= text.len() + line.text.len() > RECORD_BYTES;
            if !is_too_large {
                text += &line.text;
                taken.push(line);
            }
        }
        let mut records = self.parse(&text);
        let is_well_quoted = |field: &str| {
            !field.contains('\n') || text.contains(&format!("\"{}\"", field.replace('"', "\"\"")))
        };
        let flaw = if is_too_large {
            Some(Flaw::TooLarge)
        } else if !records.iter().flatten().all(is_well_quoted) {
            Some(Flaw::UnclosedQuote)
        } else {
            None
        };
        if flaw.is_some() {
            records = self.parse(first.text.trim_end());
            self.is_adrift = true;
        }
        if flaw == Some(Flaw::UnclosedQuote) {
            taken.into_iter().rev().for_each(|line| self.returned.push_front(line));
        }
        records.retain(|fields| fields.iter().any(|field| !field.trim().is_empty()));
        self.ready.extend(records.into_iter().map(|fields| Row {
            line: first.number + fields.position().map_or(0, |it| it.line() - 1),
            fields,
            flaw,
        }));
        Ok(())
    }
}
