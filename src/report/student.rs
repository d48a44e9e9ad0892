//! Who some work is from, as its source names them.

use unicode_normalization::UnicodeNormalization;

/// What Moodle puts after a name and an id.
pub const MOODLE_MARK: &str = "_assignsubmission_";

/// A student, or a group that handed in together.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Student {
    pub name: String,
    pub id: Option<String>,
    /// Then the id may be a group's, which is no student's.
    pub is_from_moodle: bool,
}

impl Student {
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), id: None, is_from_moodle: false }
    }

    /// Without the id that a download's namesakes have put after it.
    pub(super) fn bare_name(&self) -> &str {
        let id = self.id.as_ref().map(|id| format!(" ({id})"));
        id.and_then(|id| self.name.strip_suffix(&id)).unwrap_or(&self.name)
    }
}

/// A name as Canvas puts it in a file name: `O'Neil, Ana` is `oneilana`.
pub(super) fn squeezed(name: &str) -> String {
    name.nfc().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
