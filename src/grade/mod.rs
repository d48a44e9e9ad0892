//! An answer in, a verdict out. Nothing here touches a terminal or a file.

mod budget;
mod build;
mod columns;
mod diff;
mod explain;
mod grader;
mod help;
mod judge;
mod load;
mod names;
mod ruling;
mod run;
mod select;
mod suite;
mod targets;
mod verdict;

pub use build::{Audit, Pin, build};
pub use diff::{Comparison, RowPair};
pub use grader::{Account, Grader, Half, Meter, ON_VISIBLE_ROWS};
pub use ruling::WEAK_NOTE;
pub use run::{
    Change, LoadStory, NamedTable, RunOutput, RunRequest, Runner, TableStory, plan_text, tally,
};
pub use select::Strength;
pub use suite::{DEFAULT_SEED, Expected, Origin, Spec, Suite, Trial};
pub use verdict::{Check, CheckState, Code, Counterexample, Finding, Grade, Verdict};
