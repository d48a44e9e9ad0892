//! Failures of the engine itself, and not of the SQL that it was given.
//!
//! Much of the program weeds out bad SQL and bad rows by trying them, and would take a broken engine
//! for more of those. So a breakdown is noted here, and spoils the whole job that it happened in.

use std::cell::RefCell;

use super::SqlError;

thread_local! {
    static FIRST: RefCell<Option<SqlError>> = const { RefCell::new(None) };
}

pub fn note(error: &SqlError) {
    FIRST.with_borrow_mut(|first| {
        first.get_or_insert_with(|| error.clone());
    });
}

/// The first since this was last called.
pub fn take() -> Option<SqlError> {
    FIRST.take()
}
