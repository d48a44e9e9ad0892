//! One file for a whole homework, split at comments such as `-- q1`, `-- Q2: totals` or `-- 3.`.

use std::collections::{BTreeMap, HashSet};

use super::Assignment;
use super::markers::{self, Form, Marker};
use crate::sql::{self, Dialect, Tokens, Verb};

#[derive(Default)]
pub struct Homework {
    /// By each lab's position. Lines keep their numbers, so that an error points into the file.
    pub answers: BTreeMap<usize, String>,
    /// There is SQL above the first marker.
    pub has_unmarked_sql: bool,
    /// A bare number comes twice, so some of them are steps, and there is no telling which.
    pub is_unclear: bool,
    /// Nothing but bare numbers marks it, and those may be the steps of one answer.
    pub has_only_numbers: bool,
}

/// A marker, and the lines from it to the next.
struct Part<'a> {
    marker: Marker<'a>,
    line: usize,
    text: String,
    has_sql: bool,
}

/// The text above the first marker, and the parts.
fn parts<'a>(text: &str, assignment: &'a Assignment) -> (String, Vec<Part<'a>>) {
    let quoted = quoted_lines(text);
    let mut above = String::new();
    let mut parts: Vec<Part> = Vec::new();
    for (line, text) in text.split_inclusive('\n').enumerate() {
        // An indented number is a step within an answer.
        let is_step =
            |it: &Marker| matches!(it.form, Form::Number(_)) && text.starts_with([' ', '\t']);
        let marker =
            markers::in_line(text, assignment).filter(|it| !is_step(it) && !quoted.contains(&line));
        parts.extend(marker.map(|marker| Part {
            marker,
            line,
            text: String::new(),
            has_sql: false,
        }));
        *parts.last_mut().map_or(&mut above, |part| &mut part.text) += text;
    }
    parts.iter_mut().for_each(|part| part.has_sql = !statements(&part.text).is_empty());
    (above, parts)
}

/// The lines that start inside a string or a block comment. There are none if one is never closed,
/// so that a slip in one answer does not swallow the next.
fn quoted_lines(text: &str) -> HashSet<usize> {
    let text = format!("{text}\n;");
    let (mut quoted, mut line, mut done, mut last) = (HashSet::new(), 0, 0, "");
    for token in sql::lex(&text, Dialect::STANDARD) {
        line += text[done..token.start].matches('\n').count();
        (last, done) = (&text[token.start..token.end], token.start);
        quoted.extend(line + 1..=line + last.trim_end().matches('\n').count());
    }
    if last == ";" { quoted } else { HashSet::new() }
}

pub fn split(text: &str, assignment: &Assignment) -> Homework {
    let (mut above, parts) = parts(text, assignment);
    let is_numbered = |part: &Part| matches!(part.marker.form, Form::Number(_));
    let is_named =
        |lab: usize| parts.iter().any(|it| it.marker.lab.position == lab && !is_numbered(it));
    let named: Vec<_> =
        assignment.labs.iter().map(|lab| lab.position).filter(|lab| is_named(*lab)).collect();

    let mut homework = Homework { has_only_numbers: named.is_empty(), ..Homework::default() };
    let mut current: Option<usize> = None;
    let mut lengths = BTreeMap::new();
    let (mut is_in_steps, mut follows_sql, mut is_cut_short) = (false, true, false);
    for Part { marker: Marker { lab, form }, line, text, has_sql } in &parts {
        let is_answered = homework.answers.contains_key(&lab.position);
        let opens_statement = statements(text).first().is_none_or(|it| it.verb != Verb::Unknown);
        is_in_steps = matches!(form, Form::Number(number) if is_in_steps || (*number == 1 && current.is_some() && !named.is_empty()));
        let counts = match form {
            // Under another marker, `-- Q2 without the sum` only refers to an earlier answer.
            _ if is_answered && !follows_sql => false,
            Form::Plain => true,
            _ if is_cut_short || is_in_steps => false,
            Form::Id => opens_statement || current.is_none(),
            Form::Number(_) => !named.contains(&lab.position),
        };
        if counts {
            homework.is_unclear |= is_answered && *has_sql && matches!(form, Form::Number(_));
            current = Some(lab.position);
        }
        match current {
            Some(lab) if *has_sql => {
                let answer = homework.answers.entry(lab).or_default();
                let length = lengths.entry(lab).or_insert(0);
                *answer += &"\n".repeat(line - *length);
                *length = line + text.matches('\n').count();
                *answer += text;
            }
            Some(_) => {}
            None => above += text,
        }
        follows_sql = *has_sql || (follows_sql && !counts);
        is_cut_short = if *has_sql { goes_on(text) } else { is_cut_short && !counts };
    }
    homework.has_unmarked_sql = !statements(&above).is_empty();
    homework
}

pub fn statements(text: &str) -> Vec<sql::Statement> {
    sql::split(text, Dialect::STANDARD)
}

/// Whether SQL stops where no statement can.
fn goes_on(text: &str) -> bool {
    let tokens = Tokens::new(text, Dialect::STANDARD);
    tokens.follows(tokens.len(), "( , SELECT FROM JOIN WHERE AND OR AS UNION ALL EXCEPT INTERSECT")
}
