//! The instructor's tools: start a lesson, prove it sound, and make copies to hand out.

mod check;
mod surprises;

pub use check::{LabReport, Report, check, update_pins};

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum EngineChoice { #[default] Sqlite }
