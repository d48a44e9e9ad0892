//! The lesson file format, its loading, and errors that say where.

mod fault;
mod files;
mod format;
mod load;
mod migration;
mod model;
pub mod records;
mod resolve;
pub mod sheet;
pub mod spelling;
mod yaml;

pub use fault::{Fault, Snippet, Sources, Spot};
pub use files::{decoded, read_bytes, read_text};
pub use format::{ColumnMatch, FORMAT, LabKind, json_schema};
pub use load::{Course, loose_id};
pub use model::{
    Assertion, Case, Dataset, Example, Lab, Lesson, Migration, Mistake, OwnSql, RowSource, Rows,
    Rules, Target,
};
