//! What is kept of a learner's work.

use serde::{Deserialize, Serialize};

use crate::lesson::Lab;

/// What a draft is kept under: a lab, or a scratchpad.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Key {
    pub course: String,
    pub lab: String,
}

impl Key {
    pub fn of(lab: &Lab) -> Self {
        Self { course: lab.course.clone(), lab: lab.id.clone() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    New,
    Started,
    Passed,
}

#[derive(Clone, Debug, Default)]
pub struct Standing {
    pub draft: Option<String>,
    pub hints_shown: usize,
    /// The solution was shown before the lab had been passed.
    pub solution_shown: bool,
    pub opened_at: Option<f64>,
    pub last_attempt: Option<String>,
    /// The last passing answer, and the lab's content hash at the time.
    pub pass: Option<(String, String)>,
}

impl Standing {
    pub fn status(&self) -> Status {
        match self {
            Self { pass: Some(_), .. } => Status::Passed,
            Self { draft: None, last_attempt: None, .. } => Status::New,
            _ => Status::Started,
        }
    }

    pub fn is_pass_outdated(&self, lab: &Lab) -> bool {
        self.pass.as_ref().is_some_and(|(_, hash)| *hash != lab.content_hash())
    }
}

#[derive(Clone, Debug)]
pub struct Attempt {
    pub sql: String,
    /// A verdict, or why a draft was set aside.
    pub outcome: String,
    pub at: chrono::DateTime<chrono::Utc>,
}

/// One step of a learner's work. Its JSON is a stored format: see `waiting.rs`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    /// `known` is the draft that this window last read or wrote. If another window has saved
    /// since, its text goes to the history first.
    Draft {
        key: Key,
        sql: String,
        known: Option<String>,
    },
    /// A graded answer with its lab's hash, or a draft that is being replaced.
    Attempt {
        key: Key,
        sql: String,
        outcome: String,
        lab_hash: Option<String>,
        at: i64,
    },
    Opened {
        key: Key,
        at: f64,
    },
    HintsShown {
        key: Key,
        hints: u32,
    },
    SolutionShown {
        key: Key,
    },
    CourseRemembered {
        path: String,
    },
    CourseForgotten {
        path: String,
    },
}

impl Change {
    pub fn attempt(key: Key, sql: String, outcome: &str, lab_hash: Option<String>) -> Self {
        let at = chrono::Utc::now().timestamp();
        Self::Attempt { key, sql, outcome: outcome.to_owned(), lab_hash, at }
    }
}
