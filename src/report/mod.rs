//! The one result type, and every format that it can be written in.

mod record;
pub mod text;

pub use record::{Finding, Record, Sheet};
