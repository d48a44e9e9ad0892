//! Databases from a schema, wrong answers from a solution, and small failures from large ones.

mod checks;
mod domain;
mod facts;
mod fill;
mod forge;
mod goals;
mod mosaic;
mod mutants;
mod nudge;
mod probes;
mod shrink;
mod texts;

pub use forge::{Forge, Recipe, is_legal};
pub use goals::goals;
pub use mutants::mutants;
pub use probes::{Doubt, Probe, probes};
pub use shrink::{shrink, smallest};
