use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ErrorKind {
    Empty,
    NotAllowed,
    Limit,
    DuplicateKey,
    Other,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct SqlError {
    pub kind: ErrorKind,
    pub message: String,
    /// The place in the SQL, in bytes.
    pub offset: Option<usize>,
    /// The standard five-character code, from an engine that gives one.
    pub sqlstate: Option<String>,
    /// The line of a COPY's rows that it is about, from 1.
    pub row: Option<usize>,
}

impl SqlError {
    pub fn new(kind: ErrorKind, message: impl AsRef<str>) -> Self {
        // An engine quotes the offending value, which an answer can make enormous.
        let message = message.as_ref();
        Self {
            kind,
            message: message[..message.floor_char_boundary(1_000)].to_owned(),
            offset: None,
            sqlstate: None,
            row: None,
        }
    }

    pub fn other(message: impl AsRef<str>) -> Self {
        Self::new(ErrorKind::Other, message)
    }

    pub fn out_of_memory() -> Self {
        Self::new(ErrorKind::Limit, "This needs more memory than the limit allows.")
    }

    pub fn runaway() -> Self {
        Self::new(ErrorKind::Limit, "This does not finish.")
    }

    pub(super) fn has_parameters() -> Self {
        Self::other("Nothing fills in parameters here. Write the value itself.")
    }

    pub fn dataset_reaches_out() -> Self {
        Self::other(
            "a dataset cannot reach files, settings or other databases. Give CSV files under `rows`.",
        )
    }

    pub(super) fn out_of_reach() -> Self {
        let message = "Files, settings, extensions and other databases are out of reach here.";
        Self::new(ErrorKind::NotAllowed, message)
    }

    /// Whether the engine could not make sense of the SQL, whatever rows it was run on.
    pub fn is_refusal(&self) -> bool {
        let codes = ["42", "0A", "3F", "22P02", "22007", "22023"];
        self.sqlstate.as_ref().is_some_and(|code| codes.iter().any(|it| code.starts_with(it)))
    }

    /// Whether the SQL is about something that is not there.
    pub fn is_about_nothing(&self) -> bool {
        matches!(self.sqlstate.as_deref(), Some("42P01" | "42704" | "42883" | "3F000"))
    }

    /// Whether a prepared statement's columns are no longer what they were.
    pub(super) fn is_reshaped(&self) -> bool {
        matches!(self.sqlstate.as_deref(), Some("0A000" | "42703"))
    }

    pub(super) fn refused_by_engine() -> Self {
        Self::new(ErrorKind::NotAllowed, "This kind of statement is not allowed here.")
    }

    /// The error, placed in a script in which its statement starts at `start`.
    pub fn within(self, start: usize) -> Self {
        Self { offset: Some(start + self.offset.unwrap_or(0)), ..self }
    }
}
