//! Faults in a lesson, and the places they point at.

use std::collections::BTreeMap;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer};
use serde::{Deserialize, Serialize};

use super::yaml;
use crate::value::text::{printable, printable_lines};

/// A place in a lesson's files. Finding its line means parsing again, so that waits for a fault.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Spot {
    pub file: String,
    /// Field names and list indexes. Empty for a file that is not YAML.
    pub path: Vec<String>,
    /// Lines into the value, or into the file, from 0.
    pub line: Option<usize>,
}

impl Spot {
    pub fn file(file: impl Into<String>) -> Self {
        Self { file: file.into(), ..Self::default() }
    }

    pub fn child(&self, step: impl ToString) -> Self {
        let mut child = self.clone();
        child.path.push(step.to_string());
        child
    }

    pub fn on_line(&self, line: usize) -> Self {
        Self { line: Some(line), ..self.clone() }
    }

    pub fn fault(&self, message: impl Into<String>) -> Fault {
        Fault { at: self.clone(), message: message.into() }
    }
}

/// SQL or CSV, with where it was written.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Snippet {
    pub text: String,
    pub at: Spot,
}

impl Snippet {
    /// A fault on the line that holds a byte offset of the text.
    pub fn fault_at(&self, offset: usize, message: impl Into<String>) -> Fault {
        self.at.on_line(crate::sql::line_and_column(&self.text, offset).0 - 1).fault(message)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Fault {
    pub at: Spot,
    pub message: String,
}

/// The text of every file that a course was read from.
#[derive(Debug, Default, PartialEq)]
pub struct Sources(pub(super) BTreeMap<String, Arc<str>>);

impl Sources {
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// The line of a spot, from 1.
    pub fn line(&self, spot: &Spot) -> usize {
        match self.0.get(&spot.file) {
            Some(text) if !spot.path.is_empty() => yaml::line_of(text, spot),
            _ => spot.line.unwrap_or(0) + 1,
        }
    }

    /// `file:line: message`.
    pub fn brief(&self, fault: &Fault) -> String {
        format!("{}:{}: {}", fault.at.file, self.line(&fault.at), fault.message)
    }

    /// The fault with the line that it is about.
    pub fn render(&self, fault: &Fault, is_error: bool) -> String {
        let level = if is_error { Level::ERROR } else { Level::WARNING };
        let message = printable_lines(&fault.message);
        let (title, detail) = message.split_once('\n').unwrap_or((&message, ""));
        let path = printable(&fault.at.file);
        let number = self.line(&fault.at);
        let text = self.0.get(&fault.at.file);
        let line = text.map(|text| printable(text.lines().nth(number - 1).unwrap_or_default()));
        let mut group = match &line {
            Some(line) => {
                let indent = line.len() - line.trim_start().len();
                let snippet = annotate_snippets::Snippet::source(line.as_ref())
                    .line_start(number)
                    .path(path)
                    .annotation(AnnotationKind::Primary.span(indent..line.len()));
                level.primary_title(title).element(snippet)
            }
            None => level.primary_title(title).element(Origin::path(path)),
        };
        if !detail.is_empty() {
            group = group.element(Level::NOTE.no_name().message(detail));
        }
        Renderer::styled().render(&[group])
    }
}
