//! Users' text, made safe to read and to show.

use std::borrow::Cow;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// A file's text, and whether some of its bytes were not text.
pub struct Decoded {
    pub text: String,
    pub damaged: bool,
}

pub const ENCODING_ADVICE: &str =
    "it is not UTF-8 (perhaps Windows-1252 or Latin-1). Save it with the UTF-8 encoding";

pub fn decode(bytes: &[u8]) -> Decoded {
    let (text, _, damaged) = encoding_rs::UTF_8.decode(bytes);
    Decoded { text: text.into_owned(), damaged }
}

/// As [`decode`], for input that is read a piece at a time.
pub fn decoding(source: impl std::io::Read) -> impl std::io::BufRead {
    let mut builder = encoding_rs_io::DecodeReaderBytesBuilder::new();
    std::io::BufReader::new(
        builder.encoding(Some(encoding_rs::UTF_8)).bom_override(true).build(source),
    )
}

pub fn plain_line_ends(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// A printable stand-in for a character that would act on a terminal.
pub fn printable_char(character: char) -> char {
    match character {
        '\0'..='\x1f' => char::from_u32(0x2400 + character as u32).unwrap_or('\u{fffd}'),
        '\x7f'..='\u{9f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => '\u{fffd}',
        '\u{2028}' | '\u{2029}' | '\u{fffe}' | '\u{ffff}' => '\u{fffd}',
        _ => character,
    }
}

/// The text on one line, with nothing in it that a terminal would obey.
pub fn printable(text: &str) -> Cow<'_, str> {
    if text.chars().all(|character| printable_char(character) == character) {
        return text.into();
    }
    text.chars().map(printable_char).collect::<String>().into()
}

/// As [`printable`], but keeping line breaks.
pub fn printable_lines(text: &str) -> String {
    let lines = text.lines().map(|line| printable(&line.replace('\t', "    ")).into_owned());
    lines.collect::<Vec<_>>().join("\n")
}

/// The text cut to at most `width` terminal cells.
pub fn shorten(text: &str, width: usize) -> String {
    let mut kept = String::new();
    let mut used = 0;
    for character in text.chars() {
        used += character.width().unwrap_or(1).max(usize::from(kept.len() > 8 * width));
        if used > width {
            while !kept.is_empty() && kept.width() + 1 > width {
                kept.pop();
            }
            return if width == 0 { kept } else { kept + "…" };
        }
        kept.push(character);
    }
    kept
}

/// Keeps a spreadsheet from taking the text for a formula.
pub fn spreadsheet_safe(text: &str) -> String {
    let is_formula = text.trim_start_matches(' ').starts_with(['=', '+', '-', '@', '\t', '\r']);
    if is_formula { format!("'{text}") } else { text.to_owned() }
}

/// `1 row`, `2 rows`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The candidate that `name` is most likely a misspelling of.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    let distance = |candidate: &str| strsim::osa_distance(&name, &candidate.to_lowercase());
    let close = |candidate: &&str| {
        name.len().abs_diff(candidate.len()) <= 8 && distance(candidate) <= name.len().div_ceil(3)
    };
    candidates.into_iter().filter(close).min_by_key(|candidate| distance(candidate))
}

/// ` Did you mean ...?`, or nothing.
pub fn suggestion<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    nearest(name, candidates).map(|found| format!(" Did you mean `{found}`?")).unwrap_or_default()
}
