//! What each student is told. The text waits in a temporary file, so a class's size costs no memory.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, Cursor, Read, Seek, SeekFrom, Write};
use std::path::Path;

use anyhow::{Context, Result};
use zip::write::{SimpleFileOptions, ZipWriter};

use super::class::{Class, LabKey, Mark};
use super::record::Rank;
use super::{Record, Student, in_points, points, text};
use crate::grade::Verdict;
use crate::output::write_whole;
use crate::value::text::printable;

#[derive(Default)]
pub struct Feedback {
    spool: Option<File>,
    places: HashMap<blake3::Hash, Place>,
    /// What the course site wants each student's file to be called.
    site_names: HashMap<Student, String>,
}

struct Place {
    start: u64,
    length: usize,
    rank: Rank,
}

fn key(student: &Student, lab: &str) -> blake3::Hash {
    blake3::hash(format!("{student:?} {lab}").as_bytes())
}

impl Feedback {
    pub fn add(&mut self, record: &Record) -> io::Result<()> {
        let key = key(&record.who(), &record.lab);
        let rank = record.rank();
        self.site_names.extend(record.feedback_file.clone().map(|name| (record.who(), name)));
        if self.places.get(&key).is_none_or(|known| rank > known.rank) {
            let spool = self.spool.take().map_or_else(tempfile::tempfile, Ok)?;
            let spool = self.spool.insert(spool);
            let text = text::verdict(record);
            self.places.insert(
                key,
                Place { start: spool.seek(SeekFrom::End(0))?, length: text.len(), rank },
            );
            spool.write_all(text.as_bytes())?;
        }
        Ok(())
    }

    pub(super) fn on(&mut self, student: &Student, (_, lab): &LabKey) -> io::Result<String> {
        let Some((place, spool)) = self.places.get(&key(student, lab)).zip(self.spool.as_mut())
        else {
            return Ok(format!("{}: {}\n", Verdict::Missing.headline(), printable(lab)));
        };
        spool.seek(SeekFrom::Start(place.start))?;
        io::read_to_string(spool.take(place.length as u64))
    }

    fn for_student(
        &mut self,
        class: &Class,
        student: &Student,
        marks: &[Option<Mark>],
    ) -> io::Result<String> {
        let total = match class.earned(marks) {
            Some(earned) => format!("{} of {}", points(earned), in_points(class.possible())),
            None => Verdict::Ungraded.word().to_owned(),
        };
        let mut text = format!("{}: {total}\n", class.name_of(student));
        for lab in class.labs.keys() {
            text += &format!("\n{}\n{}", "─".repeat(72), self.on(student, lab)?);
        }
        Ok(text)
    }

    /// Writes a file for each student into `folder`, or else all of it to standard output.
    pub fn write(&mut self, class: &Class, folder: Option<&Path>) -> Result<()> {
        let mut taken = HashSet::new();
        for (student, marks) in &class.students {
            let text = self.for_student(class, student, marks)?;
            match folder.map(|folder| folder.join(file_name(&student.name, &mut taken))) {
                Some(path) => write_whole(&path, text.as_bytes())
                    .with_context(|| format!("cannot write {}", path.display()))?,
                None => writeln!(io::stdout(), "{text}")?,
            }
        }
        Ok(())
    }

    /// The zip that the course site takes back, or, for work that came from none, a file for each student.
    pub fn zip(
        &mut self,
        class: &Class,
        output: impl Write + Seek,
        warnings: &mut Vec<String>,
    ) -> Result<()> {
        let mut zip = ZipWriter::new(output);
        let (mut taken, mut unreachable) = (HashSet::new(), Vec::new());
        for (student, marks) in &class.students {
            let name = match self.site_names.get(student) {
                // A results file may have been edited, and nothing is to lead out of the zip.
                Some(name) => name.replace(['/', '\\'], " "),
                None if self.site_names.is_empty() => file_name(&student.name, &mut taken),
                None => {
                    unreachable.push(class.name_of(student));
                    continue;
                }
            };
            let mut bytes = self.for_student(class, student, marks)?.into_bytes();
            if name.ends_with(".zip") {
                let mut own = ZipWriter::new(Cursor::new(Vec::new()));
                add_file(&mut own, "feedback.txt", &bytes)?;
                bytes = own.finish()?.into_inner();
            }
            add_file(&mut zip, &name, &bytes)?;
        }
        if !unreachable.is_empty() {
            warnings.push(format!("The course site has no upload to tie their feedback to, so the zip leaves out: {}.", unreachable.join("; ")));
        }
        zip.finish()?;
        Ok(())
    }
}

fn add_file(zip: &mut ZipWriter<impl Write + Seek>, name: &str, bytes: &[u8]) -> Result<()> {
    zip.start_file(name, SimpleFileOptions::default())?;
    Ok(zip.write_all(bytes)?)
}

/// A name that stays inside the folder and is nobody else's, even where case is ignored.
fn file_name(student: &str, taken: &mut HashSet<String>) -> String {
    let safe: String = student
        .chars()
        .take(50)
        .map(|c| if c.is_alphanumeric() || "-_ ".contains(c) { c } else { '_' })
        .collect();
    let numbered = (1..)
        .map(|copy| if copy == 1 { format!("{safe}.txt") } else { format!("{safe}-{copy}.txt") });
    numbered
        .take(taken.len() + 1)
        .find(|name| taken.insert(name.to_lowercase()))
        .unwrap_or_default()
}
