//! Typed cells and tables, and what it means for two of them to be equal.

mod cell;
mod compare;
pub mod grid;
mod interval;
mod numbers;
mod parse;
mod table;
pub mod text;

pub use cell::{MICROS_PER_DAY, MICROS_PER_SECOND, Value};
pub use compare::{Pairing, coarsen, compare_rows, pair_rows, same_row, same_rows};
pub use interval::{Interval, clock_micros};
pub use parse::{Kind, parse_blob, parse_moment, parse_number, parse_numeric};
pub use table::{Database, Row, Table, key_text};
