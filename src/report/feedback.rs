//! What each student is told. The text waits in a temporary file, so a class's size costs no memory.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use anyhow::{Context, Result};

use super::class::{Class, LabKey, outranks};
use super::{Record, Student, in_points, points, text};
use crate::grade::Verdict;
use crate::output::write_whole;
use crate::value::text::printable;

#[derive(Default)]
pub struct Feedback {
    spool: Option<File>,
    places: HashMap<blake3::Hash, Place>,
}

struct Place {
    start: u64,
    length: usize,
    rank: (f64, Verdict),
}

fn key(student: &Student, lab: &str) -> blake3::Hash {
    blake3::hash(format!("{student:?} {lab}").as_bytes())
}

impl Feedback {
    pub fn add(&mut self, record: &Record) -> io::Result<()> {
        let key = key(&record.who(), &record.lab);
        let rank = (record.score, record.verdict);
        if self.places.get(&key).is_none_or(|known| outranks(rank, known.rank)) {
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

    /// Writes a file for each student into `folder`, or else all of it to standard output.
    pub fn write(&mut self, class: &Class, folder: Option<&Path>) -> Result<()> {
        let mut taken = HashSet::new();
        for (student, marks) in &class.students {
            let mut text = format!(
                "{}: {} of {}\n",
                printable(&student.name),
                points(class.earned(marks)),
                in_points(class.possible())
            );
            for lab in class.labs.keys() {
                text += &format!("\n{}\n{}", "─".repeat(72), self.on(student, lab)?);
            }
            match folder.map(|folder| folder.join(file_name(&student.name, &mut taken))) {
                Some(path) => write_whole(&path, text.as_bytes())
                    .with_context(|| format!("cannot write {}", path.display()))?,
                None => writeln!(io::stdout(), "{text}")?,
            }
        }
        Ok(())
    }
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
