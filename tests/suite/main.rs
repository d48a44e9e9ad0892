//! The program as its users meet it: the real binary, the real engines and a real terminal.

mod authoring;
mod batch;
mod course_sites;
mod curriculum;
mod data_files;
mod engines;
mod failures;
mod generation;
mod grading;
mod limits;
mod native;
mod postgres;
mod properties;
mod pty;
mod reports;
mod sandbox;
mod stored;
mod structure;
mod support;
mod workbench;
