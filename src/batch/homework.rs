//! One file for a whole homework, split at comments such as `-- q1`, `-- Q2: totals` or `-- 3.`.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Assignment;
use crate::lesson::{Lab, loose_id};
use crate::sql::{self, Dialect};

/// What may stand before a question's number. The longer of two that start alike comes first.
const LEADS: [&str; 10] =
    ["question", "query", "problem", "exercise", "answer", "task", "part", "lab", "ex", "q"];

#[derive(Default)]
pub struct Homework {
    /// By each lab's position. Lines keep their numbers, so that an error points into the file.
    pub answers: BTreeMap<usize, String>,
    /// There is SQL above the first marker.
    pub has_unmarked_sql: bool,
    /// A bare number comes twice, so some of them are steps, and there is no telling which.
    pub is_unclear: bool,
    /// Nothing but bare numbers marks it, and those may be the steps of one answer.
    pub has_bare_markers: bool,
}

struct Marker<'a> {
    line: usize,
    lab: &'a Arc<Lab>,
    is_bare: bool,
}

/// It goes by lines, so that an unclosed quote in one answer does not swallow the next.
pub fn split(text: &str, assignment: &Assignment) -> Homework {
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    let mut markers: Vec<_> =
        lines.iter().enumerate().filter_map(|(at, line)| marker(at, line, assignment)).collect();
    let has_bare_markers = markers.iter().all(|it| it.is_bare);
    markers.retain(|it| has_bare_markers || !it.is_bare);
    let Some(first) = markers.first() else { return Homework::default() };
    let has_sql = |text: &str| !sql::split(text, Dialect::STANDARD).is_empty();
    let mut homework = Homework {
        has_unmarked_sql: has_sql(&lines[..first.line].concat()),
        has_bare_markers,
        ..Homework::default()
    };
    let ends = markers.iter().skip(1).map(|it| it.line).chain([lines.len()]);
    for (Marker { line, lab, is_bare }, end) in markers.iter().zip(ends) {
        let section = lines[*line..end].concat();
        if has_sql(&section) {
            let answer = homework.answers.entry(lab.position).or_default();
            homework.is_unclear |= *is_bare && !answer.is_empty();
            *answer += &"\n".repeat(line.saturating_sub(answer.matches('\n').count()));
            *answer += &section;
        }
    }
    homework
}

fn marker<'a>(line: usize, text: &str, assignment: &'a Assignment) -> Option<Marker<'a>> {
    let comment = text
        .trim()
        .strip_prefix("--")
        .or_else(|| text.trim().strip_prefix("/*")?.strip_suffix("*/"))?;
    let comment =
        comment.trim_matches(|c: char| c.is_whitespace() || "-=*#[]".contains(c)).to_lowercase();
    // An id counts as a whole phrase only: `-- total of all rows` does not name the lab `total`.
    let by_id = |text: &str| {
        let phrase = text.split([':', '(', ')']).next()?.split(" - ").next()?;
        let id = loose_id(super::names::stem(phrase.trim().trim_end_matches('.')));
        assignment.labs.iter().find(|lab| loose_id(&lab.id) == id)
    };
    let lead = LEADS.iter().find_map(|lead| comment.strip_prefix(lead));
    let rest = lead.unwrap_or(&comment).trim_start_matches([' ', '#', '.', ':']);
    let after = rest.trim_start_matches(|c: char| c.is_ascii_digit());
    let number = rest[..rest.len() - after.len()].parse::<usize>().ok().filter(|_| {
        let ends_number = after.starts_with([':', ')']) || after == "." || after.starts_with(". ");
        after.is_empty() || ends_number || (lead.is_some() && after.starts_with(' '))
    });
    let title = after.trim_start_matches([' ', ':', ')', '.', '-']);
    let is_titled = number.is_some() || comment.starts_with("lab");
    let by_short_id = || by_id(&format!("q{}", number?));
    if let Some(lab) = by_id(&comment)
        .or_else(|| by_id(title).filter(|_| is_titled))
        .or_else(|| by_short_id().filter(|_| lead.is_some()))
    {
        return Some(Marker { line, lab, is_bare: false });
    }
    // An indented number is a step within an answer.
    let is_bare = lead.is_none();
    let has_places = assignment.is_named && !(is_bare && text.starts_with([' ', '\t']));
    let lab =
        by_short_id().or(assignment.labs.get(number?.checked_sub(1)?)).filter(|_| has_places)?;
    Some(Marker { line, lab, is_bare })
}
