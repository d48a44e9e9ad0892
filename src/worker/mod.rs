//! All SQL runs in worker processes: this same binary, under limits, supervised by a pool.

mod cache;
mod child;
mod grading;
mod pool;
mod process;
mod protocol;
mod watchdog;

pub use child::serve;
pub use pool::{Audited, Pool, Settings, Stage, Unbuilt};
pub use protocol::Limits;

/// The hidden first argument that makes the binary a worker.
pub const WORKER_ARGUMENT: &str = "--worker";
