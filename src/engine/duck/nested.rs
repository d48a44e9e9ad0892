//! Lists, structs, maps and intervals on their way back in. A cell spells them as SQL would, with a
//! map as a list of `key` and `value`, and DuckDB's cast from text reads another spelling.

use std::borrow::Cow;

use crate::engine::TableDef;
use crate::sql::{Dialect, Span, Tokens};
use crate::value::{Row, Value};

pub fn castable_rows<'a>(table: &TableDef, columns: &[String], rows: &'a [Row]) -> Cow<'a, [Row]> {
    let mut rows = Cow::Borrowed(rows);
    for (at, name) in columns.iter().enumerate() {
        let Some(base) = table.position(name).map(|at| &table.columns[at].base) else { continue };
        if base != "INTERVAL"
            && !base.ends_with(']')
            && !base.starts_with("STRUCT(")
            && !base.starts_with("MAP(")
        {
            continue;
        }
        for cell in rows.to_mut().iter_mut().map(|row| &mut row[at]) {
            // A CSV may hold either spelling, and only DuckDB's escapes with a backslash.
            let is_escaped =
                |text: &str| ["\\'", "\\\"", "\\\\"].iter().any(|it| text.contains(it));
            match &*cell {
                Value::Text(text) if is_escaped(text) => {}
                Value::Text(text) | Value::Other(text)
                    if **text == *"[]" && base.starts_with("MAP(") =>
                {
                    *cell = Value::text("{}")
                }
                Value::Text(text) | Value::Other(text) => {
                    *cell = Value::Other(castable(text, base.contains("MAP(")).into())
                }
                _ => {}
            }
        }
    }
    rows
}

fn castable(text: &str, has_maps: bool) -> String {
    let tokens = Tokens::new(text, Dialect::DuckDb);
    let escaped = |at: usize| {
        let inside = tokens.unquoted(at);
        // A struct holds a list or another struct as a string.
        let is_nested = tokens.follows(at, ":") && inside.starts_with(['[', '{']);
        let inside = if is_nested && has_maps { castable(&inside, has_maps) } else { inside };
        format!("'{}'", inside.replace('\\', "\\\\").replace('\'', "\\'"))
    };
    let starts_entry = |at: usize| has_maps && tokens.is_phrase(at, "{ 'key' :");
    let mut edits: Vec<(Span, String)> = Vec::new();
    // For each open bracket, what closes it if it is a map's or an entry's.
    let mut closers: Vec<Option<&str>> = Vec::new();
    let mut at = 0;
    while at < tokens.len() {
        let (length, replacement) = match tokens.text(at) {
            "[" | "{" => {
                let (length, brackets) = match closers.last() {
                    _ if tokens.is(at, "[") && starts_entry(at + 1) => (1, Some(("{", "}"))),
                    Some(Some("}")) if starts_entry(at) => (3, Some(("", ""))),
                    _ => (1, None),
                };
                let (opener, closer) = brackets.unzip();
                closers.push(closer);
                (length, opener.map(str::to_owned))
            }
            "]" | "}" => (1, closers.pop().flatten().map(str::to_owned)),
            "," if closers.last() == Some(&Some("")) => (3, Some("=".to_owned())),
            text => (1, text.starts_with('\'').then(|| escaped(at))),
        };
        edits.extend(replacement.map(|text| (at..at + length, text)));
        at += length;
    }
    tokens.rewrite(&edits)
}
