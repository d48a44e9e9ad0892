//! A folder or a zip as a list of files. Zips are read in place, and never unpacked to disk.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, BufReader, Cursor, Read, Seek};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use zip::ZipArchive;

use super::names::{has_extension, is_litter};
use crate::limits::{INNER_ZIP_BYTES, INNER_ZIP_ENTRIES, ZIP_ENTRIES, mib};
use crate::sql::read_answer;

pub struct Archive {
    /// Its own name, for work that lies in it with no student's name on it.
    pub(super) name: String,
    pub(super) entries: Vec<Entry>,
    zip: Option<ZipArchive<BufReader<File>>>,
    /// The student's zip that was read last.
    inner: Option<(Place, ZipArchive<Cursor<Vec<u8>>>)>,
}

#[derive(Clone, PartialEq)]
enum Place {
    Disk(PathBuf),
    Zipped(usize),
}

#[derive(Clone)]
pub(super) struct Entry {
    /// Its path. The files of a student's zip lie under that zip's name.
    pub parts: Vec<String>,
    pub is_folder: bool,
    pub problem: Option<String>,
    place: Place,
    inner_index: Option<usize>,
}

impl Archive {
    pub fn open(path: &Path) -> Result<Self> {
        let name =
            path.canonicalize()?.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let mut archive = Self { name, entries: vec![], zip: None, inner: None };
        let mut outer = Vec::new();
        if path.is_dir() {
            walk(path, &[], &mut outer)?;
        } else {
            let mut zip = ZipArchive::new(BufReader::new(File::open(path)?))
                .context("it is not a readable zip")?;
            let entry = |(index, parts, is_folder)| Entry {
                parts,
                is_folder,
                problem: None,
                place: Place::Zipped(index),
                inner_index: None,
            };
            outer = list(&mut zip, ZIP_ENTRIES)?.into_iter().map(entry).collect();
            archive.zip = Some(zip);
        }
        for entry in outer {
            let is_zip = !entry.is_folder
                && entry.problem.is_none()
                && entry.parts.last().is_some_and(|name| has_extension(name, "zip"));
            match is_zip
                .then(|| archive.inner(&entry.place).and_then(|zip| list(zip, INNER_ZIP_ENTRIES)))
            {
                None => archive.entries.push(entry),
                Some(Err(error)) => {
                    archive.entries.push(Entry { problem: Some(error.to_string()), ..entry })
                }
                Some(Ok(files)) => {
                    let inside = |(index, parts, is_folder)| Entry {
                        parts: [entry.parts.clone(), parts].concat(),
                        is_folder,
                        inner_index: Some(index),
                        ..entry.clone()
                    };
                    archive.entries.extend(files.into_iter().map(inside));
                    archive.entries.push(Entry { is_folder: true, ..entry });
                }
            }
        }
        archive.entries.sort_by(|a, b| a.parts.cmp(&b.parts));
        Ok(archive)
    }

    pub(super) fn is_zip(&self) -> bool {
        self.zip.is_some()
    }

    fn outer(&mut self, place: &Place) -> Result<Box<dyn Read + '_>> {
        Ok(match (place, &mut self.zip) {
            (Place::Disk(path), _) => Box::new(File::open(path)?),
            (Place::Zipped(index), Some(zip)) => Box::new(zip.by_index(*index)?),
            (Place::Zipped(_), None) => bail!("there is no zip to read it from"),
        })
    }

    fn inner(&mut self, place: &Place) -> Result<&mut ZipArchive<Cursor<Vec<u8>>>> {
        let zip = match self.inner.take().filter(|(known, _)| known == place) {
            Some((_, zip)) => zip,
            None => {
                let mut bytes = Vec::new();
                self.outer(place)?.take(INNER_ZIP_BYTES as u64 + 1).read_to_end(&mut bytes)?;
                ensure!(
                    bytes.len() <= INNER_ZIP_BYTES,
                    "it is a zip larger than {}",
                    mib(INNER_ZIP_BYTES)
                );
                ZipArchive::new(Cursor::new(bytes)).context("it is not a readable zip")?
            }
        };
        Ok(&mut self.inner.insert((place.clone(), zip)).1)
    }

    /// However much an entry would expand to, only an answer's worth of it is read.
    pub(super) fn read(&mut self, entry: &Entry) -> Result<String> {
        if let Some(problem) = &entry.problem {
            bail!("{problem}");
        }
        Ok(match entry.inner_index {
            Some(index) => read_answer(self.inner(&entry.place)?.by_index(index)?)?,
            None => read_answer(self.outer(&entry.place)?)?,
        })
    }
}

fn list(
    zip: &mut ZipArchive<impl Read + Seek>,
    most: usize,
) -> Result<Vec<(usize, Vec<String>, bool)>> {
    ensure!(zip.len() <= most, "it is a zip of more than {most} entries");
    let mut files = Vec::new();
    for index in 0..zip.len() {
        let file = zip.by_index_raw(index)?;
        // macOS and Linux write UTF-8 names without setting the flag that says so.
        let name = match std::str::from_utf8(file.name_raw()) {
            Ok(name) => name.to_owned(),
            Err(_) => file.name()?.into_owned(),
        };
        let mut parts: Vec<_> = name
            .split(['/', '\\'])
            .filter(|part| !part.is_empty() && *part != ".")
            .map(str::to_owned)
            .collect();
        // Litter still shows that its folder is there, which may be all that a student handed in.
        let litter = parts.iter().position(|part| is_litter(part));
        parts.truncate(litter.unwrap_or(parts.len()));
        if !parts.is_empty() {
            files.push((index, parts, litter.is_some() || name.ends_with(['/', '\\'])));
        }
    }
    Ok(files)
}

/// Bytes that are not UTF-8 are spelled out, so that two such names stay two.
fn distinct_text(name: &OsStr) -> String {
    let chunks = name.as_encoded_bytes().utf8_chunks();
    chunks.map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii())).collect()
}

fn walk(folder: &Path, parts: &[String], entries: &mut Vec<Entry>) -> io::Result<()> {
    for found in fs::read_dir(folder)? {
        let found = found?;
        let name = distinct_text(&found.file_name());
        let kind = found.file_type()?;
        if is_litter(&name) {
            continue;
        }
        let parts = [parts, &[name]].concat();
        // A link could point at the solution, or at another student's work.
        let problem = match () {
            () if kind.is_dir() => {
                walk(&found.path(), &parts, entries).err().map(|error| error.to_string())
            }
            () => (!kind.is_file())
                .then(|| "it is a link or a device, and those are not followed".to_owned()),
        };
        entries.push(Entry {
            parts,
            is_folder: kind.is_dir() && problem.is_none(),
            problem,
            place: Place::Disk(found.path()),
            inner_index: None,
        });
    }
    Ok(())
}
