//! The one result type, and every format that it can be written in.

mod appeals;
mod class;
mod column;
mod export;
mod feedback;
mod gradebook;
mod gradescope;
mod html;
mod junit;
mod owners;
mod record;
mod roster;
mod student;
pub mod text;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
pub use appeals::Merged;
pub use class::Class;
pub use export::Gradebook;
pub use record::{Finding, Record, Sheet};
pub use roster::Roster;
pub use student::{MOODLE_MARK, Student};

use crate::grade::Verdict;
use crate::output::Draft;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// A summary for the terminal
    Text,
    /// One result a line
    #[value(alias = "json")]
    Jsonl,
    /// A gradebook
    #[value(alias = "gradebook")]
    Csv,
    /// JUnit XML
    Junit,
    /// Gradescope's results.json, for one student
    Gradescope,
    /// A text file for each student, in a folder, or in a .zip for Moodle or Canvas
    Feedback,
    /// One page for the class
    Html,
}

impl Format {
    pub fn of_file(path: &Path) -> Option<Self> {
        Some(match path.extension()?.to_str()?.to_lowercase().as_str() {
            "jsonl" | "ndjson" => Self::Jsonl,
            "csv" => Self::Csv,
            "xml" => Self::Junit,
            "json" => Self::Gradescope,
            "html" | "htm" => Self::Html,
            "txt" => Self::Text,
            "zip" => Self::Feedback,
            _ => return None,
        })
    }
}

/// Takes results one at a time, keeping no more of each than its format needs.
pub struct Writer {
    pub format: Format,
    path: Option<PathBuf>,
    draft: Option<Draft>,
    gradebook: Option<Gradebook>,
    feedback: feedback::Feedback,
    gradescope: gradescope::Results,
    class: Class,
    /// How many answers sqldrill failed on.
    pub ungraded: usize,
}

impl Writer {
    /// Fails now, and not after the grading, if the output cannot be written.
    pub fn new(
        format: Format,
        path: Option<&Path>,
        roster: Option<Roster>,
        gradebook: Option<Gradebook>,
    ) -> Result<Self> {
        if let Some(Gradebook { export, column }) = &gradebook {
            column::column_to_fill(export, column.as_deref())?;
        }
        let open = |path: &Path| {
            Draft::new(path).with_context(|| format!("cannot write {}", path.display()))
        };
        let is_file =
            |path: &&Path| format != Format::Feedback || Format::of_file(path) == Some(format);
        let draft = path.filter(is_file).map(open).transpose()?;
        let class = Class::new(format == Format::Html, roster);
        Ok(Self {
            format,
            path: path.map(Path::to_owned),
            draft,
            gradebook,
            feedback: feedback::Feedback::default(),
            gradescope: gradescope::Results::default(),
            class,
            ungraded: 0,
        })
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        match &mut self.draft {
            Some(draft) => draft.file.write_all(bytes),
            None => io::stdout().write_all(bytes),
        }
    }

    pub fn add(&mut self, record: &Record) -> Result<()> {
        match self.format {
            Format::Jsonl => self.write((serde_json::to_string(record)? + "\n").as_bytes())?,
            Format::Junit | Format::Feedback => self.feedback.add(record)?,
            Format::Gradescope => self.gradescope.add(record),
            Format::Text | Format::Csv | Format::Html => {}
        }
        self.ungraded += usize::from(record.verdict == Verdict::Ungraded);
        // A plain filter remembers nothing, however long its input.
        if self.format != Format::Jsonl || self.path.is_some() {
            self.class.add(record);
        }
        Ok(())
    }

    /// Gives the class, and anything that the instructor should look into.
    pub fn finish(mut self) -> Result<(Class, Vec<String>)> {
        let mut warnings = self.class.doubts();
        let body = match (self.format, &self.gradebook) {
            (Format::Jsonl, _) => Vec::new(),
            (Format::Text, _) => self.class.summary().into_bytes(),
            (Format::Csv, None) => gradebook::plain(&self.class)?,
            (Format::Csv, Some(gradebook)) => export::fill(gradebook, &self.class, &mut warnings)?,
            (Format::Junit, _) => junit::report(&self.class, &mut self.feedback)?.into_bytes(),
            (Format::Gradescope, _) => self.gradescope.report(&self.class)?.into_bytes(),
            (Format::Feedback, _) => {
                match &mut self.draft {
                    Some(draft) => {
                        self.feedback.zip(&self.class, &mut draft.file, &mut warnings)?
                    }
                    None => self.feedback.write(&self.class, self.path.as_deref())?,
                }
                Vec::new()
            }
            (Format::Html, _) => html::page(&self.class)?.into_bytes(),
        };
        self.write(&body)?;
        if let Some((draft, path)) = self.draft.zip(self.path) {
            draft.finish().with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok((self.class, warnings))
    }
}

/// `1 point`, `2.5 points`.
fn in_points(number: f64) -> String {
    format!("{} point{}", points(number), if number == 1.0 { "" } else { "s" })
}

/// A number of points, without float dust or needless zeros.
fn points(number: f64) -> String {
    format!("{}", (number * 100.0).round() / 100.0 + 0.0)
}

fn points_or_ungraded(number: Option<f64>) -> String {
    number.map_or(Verdict::Ungraded.word().to_owned(), points)
}
