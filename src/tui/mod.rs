//! The workbench: state, one update function, and views that only read.

mod actions;
mod commands;
mod completion;
mod editor;
mod layout;
mod mouse;
mod navigate;
mod runtime;
mod state;
mod store;
mod terminal;
mod update;
mod view;

pub use runtime::run;
