//! Where lesson files come from: the binary itself, or one folder that they cannot leave.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use rust_embed::RustEmbed;

use crate::limits::mib;
use crate::value::text::{Decoded, ENCODING_ADVICE, decode, plain_line_ends};

#[derive(RustEmbed)]
#[folder = "labs"]
#[prefix = "labs/"]
struct Labs;

#[derive(RustEmbed)]
#[folder = "datasets"]
#[prefix = "datasets/"]
struct Datasets;

/// A folder to read from, and the folder that bounds it. No bound means the embedded files.
#[derive(Clone)]
pub struct Folder {
    pub path: PathBuf,
    bound: Option<PathBuf>,
}

pub enum Unreadable {
    Absent,
    Because(String),
}

impl Folder {
    fn on_disk(path: &Path, bound: &Path) -> io::Result<Self> {
        let bound = if bound.as_os_str().is_empty() { Path::new(".") } else { bound };
        Ok(Self { path: path.to_owned(), bound: Some(bound.canonicalize()?) })
    }

    pub fn is_embedded(&self) -> bool {
        self.bound.is_none()
    }

    /// The name of a file in this folder, as messages show it.
    pub fn shown(&self, name: &str) -> String {
        self.path.join(name).to_string_lossy().into_owned()
    }

    /// The real path of a file, which need not exist yet, if it lies within the bound.
    pub fn confined(&self, name: &str) -> Result<PathBuf, Unreadable> {
        let outside = || Unreadable::Because("it is outside the course folder".into());
        let path = Path::new(".").join(&self.path).join(name.replace('\\', "/"));
        // A dangling link counts as existing, so that nothing is ever written through one.
        let existing = path.ancestors().find(|part| part.symlink_metadata().is_ok());
        let existing = existing.ok_or_else(outside)?;
        let rest = path.strip_prefix(existing).map_err(|_| outside())?;
        let mut real = existing.canonicalize().map_err(|_| outside())?;
        real.extend(rest);
        let climbs = rest.components().any(|part| part == std::path::Component::ParentDir);
        let is_inside = self.bound.as_ref().is_some_and(|bound| real.starts_with(bound));
        if is_inside && !climbs { Ok(real) } else { Err(outside()) }
    }

    pub fn read(&self, name: &str, most_bytes: usize) -> Result<String, Unreadable> {
        let text = if self.is_embedded() {
            let name = self.shown(name).replace('\\', "/");
            let file = Labs::get(&name).or_else(|| Datasets::get(&name));
            as_text(&file.ok_or(Unreadable::Absent)?.data)
        } else {
            let path = self.confined(name)?;
            if !fs::metadata(&path).map_err(|_| Unreadable::Absent)?.is_file() {
                return Err(Unreadable::Because("it is not a file".into()));
            }
            read_text(&path, most_bytes)
        };
        text.map_err(|error| Unreadable::Because(error.to_string()))
    }

    /// The folder of a named dataset: beside the lesson or up to two levels above, else built in.
    pub fn dataset(&self, name: &str) -> Option<Self> {
        if name.starts_with('.') || name.contains(['/', '\\', ':']) {
            return None;
        }
        let on_disk = self.bound.as_ref().and_then(|bound| {
            let here = Path::new(".").join(&self.path).canonicalize().ok()?;
            // Above the course folder, only the other half of a labs/ and datasets/ pair counts.
            let is_course =
                |root: &&Path| root.starts_with(bound) || here.starts_with(root.join("labs"));
            let mut roots = here.ancestors().take(3).filter(is_course);
            let root = roots.find(|root| root.join("datasets").join(name).is_dir())?;
            let path = root.join("datasets").join(name);
            let bound = if root.starts_with(bound) { bound.clone() } else { root.join("datasets") };
            let relative = std::env::current_dir().ok().and_then(|cwd| path.strip_prefix(cwd).ok());
            Some(Self { path: relative.unwrap_or(&path).to_owned(), bound: Some(bound) })
        });
        on_disk.or_else(|| {
            Datasets::get(&format!("datasets/{name}/dataset.yaml"))?;
            Some(Self { path: Path::new("datasets").join(name), bound: None })
        })
    }
}

/// An instructor's file as text, with plain line ends.
pub fn read_text(path: &Path, most_bytes: usize) -> io::Result<String> {
    as_text(&read_bytes(path, most_bytes)?)
}

pub fn read_bytes(path: &Path, most_bytes: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    fs::File::open(path)?.take(most_bytes as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > most_bytes {
        return Err(io::Error::other(format!("it is larger than {}", mib(most_bytes))));
    }
    Ok(bytes)
}

fn as_text(bytes: &[u8]) -> io::Result<String> {
    Ok(plain_line_ends(&decoded(bytes)?))
}

/// Fails with the line of the first byte that is not text.
pub fn decoded(bytes: &[u8]) -> io::Result<String> {
    let Decoded { text, damaged } = decode(bytes);
    if damaged || text.contains('\0') {
        let line = text.lines().position(|line| line.contains(['\u{fffd}', '\0'])).unwrap_or(0) + 1;
        return Err(io::Error::other(format!("at line {line}, {ENCODING_ADVICE}")));
    }
    Ok(text)
}

pub struct LessonPath {
    pub id: String,
    pub folder: Folder,
    pub file: String,
}

pub fn builtin_lessons() -> Vec<LessonPath> {
    let lesson = |name: &str| {
        let path = Path::new(name.strip_suffix("/lesson.yaml")?);
        let id = path.file_name()?.to_string_lossy().into_owned();
        let folder = Folder { path: path.to_owned(), bound: None };
        Some(LessonPath { id, folder, file: "lesson.yaml".into() })
    };
    Labs::iter().filter_map(|name| lesson(&name)).collect()
}

/// The lessons at `path`: one file, one lesson's folder, or a course.
pub fn lessons_at(path: &Path) -> io::Result<Vec<LessonPath>> {
    let lesson_in = |folder: &Path| {
        ["lesson.yaml", "lesson.yml"].iter().map(|name| folder.join(name)).find(|it| it.is_file())
    };
    if !fs::metadata(path)?.is_dir() {
        return Ok(vec![lesson_path(path, path.parent().unwrap_or(path))?]);
    }
    if let Some(file) = lesson_in(path) {
        return Ok(vec![lesson_path(&file, path)?]);
    }
    let labs = path.join("labs");
    let mut lessons = Vec::new();
    for entry in fs::read_dir(if labs.is_dir() { &labs } else { path })? {
        let entry = entry?.path();
        let name = entry.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let is_yaml = name.ends_with(".yaml") || name.ends_with(".yml");
        let file = if is_yaml { Some(entry) } else { lesson_in(&entry) };
        if let Some(file) = file.filter(|_| !name.starts_with(['.', '#', '~'])) {
            lessons.push(lesson_path(&file, path)?);
        }
    }
    Ok(lessons)
}

fn lesson_path(file: &Path, course: &Path) -> io::Result<LessonPath> {
    let folder = Folder::on_disk(file.parent().unwrap_or(file), course)?;
    let real = file.canonicalize()?;
    let id = match file.file_stem() {
        Some(stem) if stem != "lesson" => Some(stem),
        _ => real.parent().and_then(Path::file_name),
    };
    let text =
        |name: Option<&std::ffi::OsStr>| name.unwrap_or_default().to_string_lossy().into_owned();
    Ok(LessonPath { id: text(id), folder, file: text(file.file_name()) })
}
