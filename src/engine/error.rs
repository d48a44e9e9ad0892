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
}

impl SqlError {
    pub fn new(kind: ErrorKind, message: impl AsRef<str>) -> Self {
        // An engine quotes the offending value, which an answer can make enormous.
        let message = message.as_ref();
        Self {
            kind,
            message: message[..message.floor_char_boundary(1_000)].to_owned(),
            offset: None,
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

    pub(super) fn refused_by_engine() -> Self {
        Self::new(ErrorKind::NotAllowed, "This kind of statement is not allowed here.")
    }

    /// The error, placed in a script in which its statement starts at `start`.
    pub fn within(self, start: usize) -> Self {
        Self { offset: Some(start + self.offset.unwrap_or(0)), ..self }
    }
}
