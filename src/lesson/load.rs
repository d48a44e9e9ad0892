//! From files to a course, gathering every fault on the way.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::files::{self, LessonPath};
use super::resolve::Resolver;
use super::{Fault, Lab, Lesson, Sources, Spot};
use crate::value::text::suggestion;

/// Lessons read from one place. What could not be read is left out, and is among the faults.
#[derive(Debug, Default)]
pub struct Course {
    /// Where the lessons are, unless they are the built-in ones.
    pub path: Option<PathBuf>,
    pub lessons: Vec<Lesson>,
    pub faults: Vec<Fault>,
    pub sources: Sources,
    /// The real path of each file that is read as anything but a lab's pinned output.
    pub inputs: Vec<PathBuf>,
}

impl Course {
    pub fn builtin() -> Self {
        Self::read(None, files::builtin_lessons())
    }

    pub fn open(path: &Path) -> Self {
        let problem = match files::lessons_at(path) {
            Ok(lessons) if !lessons.is_empty() => return Self::read(Some(path), lessons),
            Ok(_) => "There is no NAME.yaml or NAME/lesson.yaml in this folder.".to_owned(),
            Err(error) => format!("Cannot read this: {error}."),
        };
        let faults = vec![Spot::file(path.to_string_lossy()).fault(problem)];
        Self { path: Some(path.to_owned()), faults, ..Self::default() }
    }

    fn read(path: Option<&Path>, mut files: Vec<LessonPath>) -> Self {
        files.sort_by(|a, b| a.id.cmp(&b.id));
        let mut resolver = Resolver::default();
        let mut lessons: Vec<_> = files.iter().filter_map(|file| resolver.lesson(file)).collect();
        lessons.sort_by_key(|lesson| lesson.position.unwrap_or(i64::MAX));
        for (position, lab) in lessons.iter_mut().flat_map(|lesson| &mut lesson.labs).enumerate() {
            Arc::make_mut(lab).position = position;
        }
        let Resolver { faults, sources, inputs, .. } = resolver;
        let mut course = Self { path: path.map(Path::to_owned), lessons, faults, sources, inputs };
        course.find_duplicate_ids();
        course
    }

    /// Ids that differ only in case or punctuation would be one id in a student's file name.
    fn find_duplicate_ids(&mut self) {
        let mut seen = HashMap::new();
        for lab in self.lessons.iter().flat_map(|lesson| &lesson.labs) {
            if let Some(first) = seen.insert(loose_id(&lab.id), lab) {
                let line = self.sources.line(&first.at);
                self.faults.push(lab.at.child("id").fault(format!(
                    "Duplicate id `{}`: the lab at {}:{line} has it already. Rename one of them.",
                    lab.id, first.at.file
                )));
            }
        }
    }

    pub fn labs(&self) -> impl Iterator<Item = &Arc<Lab>> {
        self.lessons.iter().flat_map(|lesson| &lesson.labs)
    }

    pub fn lab(&self, id: &str) -> Result<&Arc<Lab>, String> {
        let wanted = loose_id(id);
        self.labs().find(|lab| loose_id(&lab.id) == wanted).ok_or_else(|| {
            let hint = suggestion(id, self.labs().map(|lab| lab.id.as_str()));
            format!("There is no lab `{id}`.{hint} `sqldrill list` shows them all.")
        })
    }

    pub fn lesson(&self, id: &str) -> Result<&Lesson, String> {
        self.lessons.iter().find(|lesson| loose_id(&lesson.id) == loose_id(id)).ok_or_else(|| {
            let hint = suggestion(id, self.lessons.iter().map(|lesson| lesson.id.as_str()));
            format!("There is no lesson `{id}`.{hint} `sqldrill list` shows them all.")
        })
    }
}

/// An id without the differences that people do not notice: case, and `-` for `_` or a space.
pub fn loose_id(id: &str) -> String {
    id.trim().to_lowercase().replace(['_', ' '], "-")
}
