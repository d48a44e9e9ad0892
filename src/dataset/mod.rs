//! A schema and its rows: from a lesson's scripts, dumps and CSV files to typed values, and back.

mod dump;
mod full_text;
mod identity;
mod import;
mod loaded;
mod migration;
mod psql;
mod rows;
mod subset;

pub use loaded::{LoadedDataset, WrittenCase};
