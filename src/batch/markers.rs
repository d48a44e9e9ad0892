//! What a comment or a file's name says about which question it is.

use std::sync::Arc;

use super::Assignment;
use super::names::{match_lab, stem};
use crate::lesson::Lab;

/// What may stand before a question's number.
const LEADS: &str = "q question problem exercise ex task answer solution";
/// These may as well number the steps of one answer.
const STEP_LEADS: &str = "part query";
/// What may stand before that, as in `HW3 Q1` or `Answer to question 1`.
const FILLERS: &str = "hw homework assignment lab week ps to for";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// `Q2`, `Question 2` or `2. find-stale`, which can mean nothing else.
    Plain,
    /// A lab's id alone, which may just be a word.
    Id,
    /// `2.`, which may be a step.
    Number(usize),
}

pub struct Marker<'a> {
    pub lab: &'a Arc<Lab>,
    pub form: Form,
}

/// The marker in a line that starts with a comment.
pub fn in_line<'a>(line: &str, assignment: &'a Assignment) -> Option<Marker<'a>> {
    let line = line.trim();
    let comment =
        line.strip_prefix("--").or_else(|| line.strip_prefix("/*")?.split("*/").next())?;
    read(comment, assignment)
}

/// The lab that `q2.sql` or `hw3_problem_2.sql` names.
pub fn in_file_name<'a>(name: &str, assignment: &'a Assignment) -> Option<&'a Arc<Lab>> {
    read(&stem(name).replace(['_', '-'], " "), assignment).map(|marker| marker.lab)
}

/// Whether a word of a file's name is about the homework, and so is nobody's name.
pub fn is_about_homework(word: &str) -> bool {
    let letters = word.trim_end_matches(|c: char| c.is_ascii_digit());
    [LEADS, STEP_LEADS, FILLERS, "final fixed v"].iter().any(|words| is_among(letters, words))
}

fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|it| it.eq_ignore_ascii_case(word))
}

fn read<'a>(text: &str, assignment: &'a Assignment) -> Option<Marker<'a>> {
    let text = text.trim_matches(|c: char| c.is_whitespace() || "-=*#[]".contains(c));
    // An id counts as a whole phrase only: `total of all rows` does not name the lab `total`.
    let by_id = |text: &str| {
        let phrase =
            text.trim_start_matches([' ', ':', ')', '.', '-']).split([':', '(', ')']).next()?;
        match_lab(phrase.split(" - ").next()?.trim().trim_end_matches('.'), &assignment.labs)
    };
    if let Some(lab) = by_id(text) {
        return Some(Marker { lab, form: Form::Id });
    }
    let (mut rest, mut lead, mut is_filled) = (text, "", false);
    let (number, after) = loop {
        let start = rest.trim_start_matches([' ', '#', '.', ':', ',', '(', '-']);
        let (word, after_word) = split_run(start, |c| c.is_alphabetic());
        if word.is_empty() {
            let (digits, after) = split_run(start, |c| c.is_ascii_digit());
            if !is_filled || digits.is_empty() {
                break (digits.parse::<usize>().ok()?, after);
            }
            // That was the homework's own number.
            (rest, is_filled) = (after, false);
        } else if let Some(lab) = by_id(start).filter(|_| rest != text) {
            return Some(Marker { lab, form: Form::Plain });
        } else {
            (lead, is_filled) = (word, is_among(word, FILLERS));
            rest = (is_filled || is_among(word, LEADS) || is_among(word, STEP_LEADS))
                .then_some(after_word)?;
        }
    };
    let has_lead = is_among(lead, LEADS) || is_among(lead, STEP_LEADS);
    let is_ended = [":", ")", ". ", " -"].iter().any(|it| after.starts_with(it));
    if !(matches!(after, "" | ".") || is_ended || (has_lead && after.starts_with(' '))) {
        return None;
    }
    if let Some(lab) = by_id(after) {
        return Some(Marker { lab, form: Form::Plain });
    }
    let by_place = assignment.labs.get(number.checked_sub(1)?).filter(|_| assignment.is_named);
    let lab = by_id(&format!("q{number}")).or(by_place)?;
    Some(Marker {
        lab,
        form: if is_among(lead, LEADS) { Form::Plain } else { Form::Number(number) },
    })
}

fn split_run(text: &str, belongs: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|c| !belongs(c)).unwrap_or(text.len()))
}
