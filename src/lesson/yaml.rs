//! Reading one part of a YAML file, and finding its line.

use std::fmt;
use std::marker::PhantomData;

use serde::Deserializer;
use serde::de::{DeserializeOwned, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::format::{self, DatasetFile, ExampleFile, LabFile, LessonFile, TextOr};
use super::{Fault, Spot};
use crate::limits::MOST_NESTING;
use crate::value::text::suggestion;

/// Reads the value at `spot`. Unknown fields are faults, but do not stop the reading.
pub fn read<T: DeserializeOwned>(text: &str, spot: &Spot, faults: &mut Vec<Fault>) -> Option<T> {
    let mut unknown = Vec::new();
    let seed = Descend { path: &spot.path, leaf: Noting(&mut unknown, PhantomData) };
    let result = seed.deserialize(serde_yaml::Deserializer::from_str(text));
    for path in unknown {
        let name = path.last().cloned().unwrap_or_default();
        let at = path.iter().fold(spot.clone(), |at, step| at.child(step));
        faults.push(at.fault(unknown_field(&name)));
    }
    result.unwrap_or_else(|error| {
        let line = error.location().map_or(1, |location| location.line());
        faults.push(Spot::file(&spot.file).on_line(line.saturating_sub(1)).fault(reword(&error)));
        None
    })
}

/// Reads a lesson. After a fault each part is read alone, so that one does not hide the rest.
pub fn read_lesson(text: &str, root: &Spot, faults: &mut Vec<Fault>) -> Option<Parts> {
    if let Some(line) = too_deep(text) {
        let message = format!("Brackets nest more than {MOST_NESTING} deep.");
        faults.push(root.on_line(line).fault(message));
        return None;
    }
    let mut first_faults = Vec::new();
    if let Some(whole) = read(text, root, &mut first_faults) {
        faults.append(&mut first_faults);
        return Some(whole);
    }
    let outline: LessonFile<Skipped, Skipped, Skipped> = read(text, root, faults)?;
    Some(LessonFile {
        dataset: outline.dataset.map(|_| read(text, &root.child("dataset"), faults)),
        examples: read_each(text, &root.child("examples"), outline.examples, faults),
        labs: read_each(text, &root.child("labs"), outline.labs, faults),
        format: outline.format,
        title: outline.title,
        position: outline.position,
        course: outline.course,
        intro: outline.intro,
        partial_credit: outline.partial_credit,
        practice: outline.practice,
    })
}

/// A lesson in which any part that could not be read is `None`.
pub type Parts = LessonFile<Option<TextOr<DatasetFile>>, Option<ExampleFile>, Option<LabFile>>;

/// Unlike `IgnoredAny`, this does not count as an unknown field.
type Skipped = serde_yaml::Value;

fn read_each<T: DeserializeOwned>(
    text: &str,
    list: &Spot,
    items: Option<Vec<Skipped>>,
    faults: &mut Vec<Fault>,
) -> Option<Vec<Option<T>>> {
    Some((0..items?.len()).map(|index| read(text, &list.child(index), faults)).collect())
}

/// The parser's time grows with the square of the nesting, so it is measured beforehand.
fn too_deep(text: &str) -> Option<usize> {
    let mut depth = 0usize;
    text.lines().position(|line| {
        line.bytes().any(|byte| {
            match byte {
                b'[' | b'{' => depth += 1,
                b']' | b'}' => depth = depth.saturating_sub(1),
                _ => {}
            }
            depth > MOST_NESTING
        })
    })
}

fn unknown_field(name: &str) -> String {
    let schema = format::json_schema();
    let types = schema["$defs"].as_object().into_iter().flat_map(|types| types.values());
    let fields = types.chain([&schema]).filter_map(|it| it["properties"].as_object());
    let known: Vec<&str> = fields.flat_map(|fields| fields.keys()).map(String::as_str).collect();
    if known.contains(&name) {
        return format!("`{name}` does not belong here. Check its indentation.");
    }
    format!("Unknown field `{name}`.{}", suggestion(name, known))
}

fn reword(error: &serde_yaml::Error) -> String {
    let message = error
        .to_string()
        .replace("expected u32", "expected a whole number, without quotes")
        .replace("expected i64", "expected a whole number, without quotes")
        .replace("expected f64", "expected a number, without quotes");
    let advice = if message.contains("mapping values are not allowed") {
        " Text that holds `: ` needs quotes, or `|` and an indented line of its own."
    } else if message.contains("tab character") || message.contains("cannot start any token") {
        " Indent with spaces, and quote text that starts with a backtick, @ or %."
    } else if message.contains("invalid type: map, expected a string") {
        " Quote text that holds `: `."
    } else if message.contains("did not find expected") {
        " Check the indentation and the quotes."
    } else {
        ""
    };
    format!("{}.{advice}", message.split(" at line ").next().unwrap_or(&message))
}

/// The line of a spot, from 1, or of the nearest enclosing value that exists.
///
/// serde_yaml keeps no spans but its errors have positions, so this fails there on purpose.
pub fn line_of(text: &str, spot: &Spot) -> usize {
    let found = (1..=spot.path.len()).rev().find_map(|depth| {
        let seed = Descend { path: &spot.path[..depth], leaf: Refuse };
        seed.deserialize(serde_yaml::Deserializer::from_str(text)).err()?.location()
    });
    let Some(location) = found else { return 1 };
    let line = text.lines().nth(location.line().saturating_sub(1)).unwrap_or_default();
    let value: String = line.chars().skip(location.column().saturating_sub(1)).collect();
    let key = spot.path.last().map(|key| format!("{key}:")).unwrap_or_default();
    match spot.line {
        Some(lines) => location.line() + lines + usize::from(value.starts_with(['|', '>'])),
        // A nested value starts below its key, and the key is the better thing to point at.
        None => {
            let above: Vec<_> = text.lines().take(location.line()).collect();
            let key_line = above.iter().rev().take(4).position(|line| line.contains(&key));
            location.line() - key_line.unwrap_or(0)
        }
    }
}

/// Follows a path, and gives the value at its end to `leaf`.
struct Descend<'a, Leaf> {
    path: &'a [String],
    leaf: Leaf,
}

impl<'de, Leaf: DeserializeSeed<'de>> DeserializeSeed<'de> for Descend<'_, Leaf> {
    type Value = Option<Leaf::Value>;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<Self::Value, D::Error> {
        if self.path.is_empty() {
            return self.leaf.deserialize(input).map(Some);
        }
        input.deserialize_any(self)
    }
}

impl<'de, Leaf: DeserializeSeed<'de>> Visitor<'de> for Descend<'_, Leaf> {
    type Value = Option<Leaf::Value>;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a list or fields")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Self::Value, A::Error> {
        let mut rest = Some(Descend { path: &self.path[1..], leaf: self.leaf });
        let mut found = None;
        while let Some(key) = fields.next_key::<String>()? {
            match rest.take_if(|_| key == self.path[0]) {
                Some(rest) => found = fields.next_value_seed(rest)?,
                None => drop(fields.next_value::<IgnoredAny>()?),
            }
        }
        Ok(found)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        for _ in 0..self.path[0].parse().unwrap_or(0usize) {
            items.next_element::<IgnoredAny>()?;
        }
        let found = items.next_element_seed(Descend { path: &self.path[1..], leaf: self.leaf })?;
        while items.next_element::<IgnoredAny>()?.is_some() {}
        Ok(found.flatten())
    }
}

struct Refuse;

impl<'de> DeserializeSeed<'de> for Refuse {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        input.deserialize_any(self)
    }
}

impl Visitor<'_> for Refuse {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("nothing")
    }
}

/// Reads a `T`, noting the path of each field that it has no use for.
struct Noting<'a, T>(&'a mut Vec<Vec<String>>, PhantomData<T>);

impl<'de, T: DeserializeOwned> DeserializeSeed<'de> for Noting<'_, T> {
    type Value = T;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<T, D::Error> {
        serde_ignored::deserialize(input, |path| {
            if matches!(path, serde_ignored::Path::Map { .. }) {
                self.0.push(steps(&path));
            }
        })
    }
}

fn steps(path: &serde_ignored::Path) -> Vec<String> {
    use serde_ignored::Path;
    match path {
        Path::Root => Vec::new(),
        Path::Seq { parent, index } => [steps(parent), vec![index.to_string()]].concat(),
        Path::Map { parent, key } => [steps(parent), vec![key.clone()]].concat(),
        Path::Some { parent }
        | Path::NewtypeStruct { parent }
        | Path::NewtypeVariant { parent } => steps(parent),
    }
}
