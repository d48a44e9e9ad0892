//! Values for text columns: the visible ones, the lab's constants, and near misses of its patterns.

use super::domain::{Domain, Member};
use crate::value::Value;

const WORDS: &str = "amber birch cedar dune elm fern grove heath iris jade kelp larch";

pub fn add(domain: &mut Domain, class: &[&Member], most_rows: usize) {
    let seen = class
        .iter()
        .flat_map(|it| it.seen.iter().cloned().chain(it.column.labels.iter().map(Value::text)));
    let seen: Vec<_> = seen.map(|value| value.to_string()).collect();
    let constants: Vec<_> = class.iter().flat_map(|it| it.constants.texts.clone()).collect();
    let patterns = class.iter().flat_map(|it| &it.constants.patterns);
    domain.ordinary = domain.add(seen.iter().map(Value::text));

    // Dates and codes that are kept as text have a layout, on which right answers may rely.
    let is_laid_out = |text: &String| {
        text.starts_with(|c: char| c.is_ascii_digit())
            && text.is_ascii()
            && layout(text) == layout(&seen[0])
    };
    if !seen.is_empty() && seen.iter().all(is_laid_out) {
        let fitted = constants
            .iter()
            .chain(patterns)
            .flat_map(|piece| seen.iter().take(3).filter_map(|sample| overlay(sample, piece)));
        domain.add_boundary(fitted.map(Value::text));
        return;
    }
    if seen.len() < 3 {
        domain.ordinary =
            domain.add(seen.iter().map(String::as_str).chain(WORDS.split(' ')).map(Value::text));
    }
    domain.add_boundary(constants.iter().map(Value::text));
    patterns.for_each(|pattern| {
        domain.add_boundary(like_examples(pattern).into_iter().map(Value::text))
    });
    let lengths =
        class.iter().filter(|it| it.constants.is_measured).flat_map(|it| &it.constants.numbers);
    for length in lengths.filter(|it| (1.0..300.0).contains(*it)).map(|it| *it as usize) {
        let lengths = [
            ("A", length),
            ("B", length),
            ("C", length),
            ("D", length + 1),
            ("E", (length - 1).max(1)),
        ];
        domain.add_boundary(lengths.map(|(letter, length)| Value::text(letter.repeat(length))));
    }
    if class.iter().any(|it| it.constants.is_tidied) {
        let samples: Vec<_> = constants
            .into_iter()
            .chain(domain.values.iter().map(Value::to_string))
            .take(3)
            .collect();
        for text in samples {
            domain.add_boundary(
                [
                    text.to_uppercase(),
                    text.to_lowercase(),
                    format!("{text} "),
                    format!(" {text}"),
                    text,
                ]
                .map(Value::text),
            );
        }
    }
    // Spare values keep the shape of a real one, so that they pass the checks that it passes.
    let model = seen.first().map_or("item", String::as_str);
    let numbered = |number: usize| match model.split_once('@') {
        Some((user, host)) => format!("{user}{number}@{host}"),
        None => format!("{}{number}", model.trim_end_matches(|c: char| c.is_ascii_digit())),
    };
    domain.spare = domain.add((1..=most_rows).map(|number| Value::text(numbered(number))));
}

fn layout(text: &str) -> String {
    text.replace(|c: char| c.is_ascii_digit(), "9")
}

/// The sample with each part of a constant or pattern written in where it fits the layout.
fn overlay(sample: &str, pattern: &str) -> Option<String> {
    let (mut text, mut done) = (sample.to_owned(), 0);
    for piece in pattern.split(['%', '_', '*']).filter(|piece| !piece.is_empty()) {
        let is_whole = |&at: &usize| layout(&sample[at..]).starts_with(&layout(piece));
        let at = (done..sample.len()).find(is_whole)?;
        done = at + piece.len();
        text.replace_range(at..done, piece);
    }
    Some(text)
}

/// Texts that match a pattern, and texts that nearly do.
fn like_examples(pattern: &str) -> Vec<String> {
    let fill = |pattern: &str, any: &str| pattern.replace(['%', '*'], any).replace(['_', '?'], "a");
    let bare = fill(pattern, "");
    let first = bare.chars().next().map(String::from).unwrap_or_default();
    let broken = fill(&pattern.replacen(&first, &format!("{first}x"), 1), "ab");
    let mut examples = vec![
        fill(pattern, "ab"),
        broken,
        format!("{bare}ab"),
        format!("ab{bare}"),
        format!("a {bare} b"),
        bare,
    ];
    examples.retain(|example| !example.is_empty());
    examples
}
