//! A workbench and grader for the SQL that loads a warehouse. ARCHITECTURE.md is the map.

pub mod author;
pub mod batch;
pub mod cli;
pub mod dataset;
pub mod engine;
pub mod generate;
pub mod grade;
pub mod lesson;
pub mod limits;
pub mod log;
pub mod output;
pub mod platform;
pub mod progress;
pub mod report;
pub mod sql;
pub mod tui;
pub mod value;
pub mod watch;
pub mod worker;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
/// A hash of the source that this program was built from.
pub const BUILD: &str = env!("SQLDRILL_BUILD");
