//! What the pool and a worker say to each other: postcard messages, each after its length.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::grade::{Audit, Grade, Half, RunOutput, RunRequest};
use crate::lesson::{Dataset, Fault, Lab, Spot};
use crate::limits;

/// What one answer may use.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Limits {
    pub cpu_seconds: f64,
    pub memory_mib: usize,
}

impl Limits {
    pub const LESSON: Self =
        Self { cpu_seconds: limits::LESSON_CPU_SECONDS, memory_mib: limits::LESSON_MEMORY_MIB };
}

/// An encoded `Suite` or `LoadedDataset`, which the pool passes on without reading.
pub type Encoded = Arc<[u8]>;

#[derive(Serialize, Deserialize)]
pub enum Job {
    /// Reads a dataset, and is then ready to `Run` on it.
    Inspect {
        dataset: Arc<Dataset>,
        tables: Vec<String>,
        at: Spot,
    },
    /// Builds a suite, and is then ready to `Grade` with it.
    Build {
        lab: Arc<Lab>,
        seed: u64,
    },
    TakeDataset(Encoded),
    TakeSuite(Encoded),
    Run(RunRequest),
    Grade(Vec<String>),
    GradeHalf(String, Half),
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    /// The dataset, unless its faults are too grave for there to be one.
    Inspected(Option<Encoded>, Vec<Fault>),
    Built(Option<Encoded>, Box<Audit>),
    Ready,
    Ran(Box<RunOutput>),
    Graded(Vec<Grade>),
    /// Time ran out, for this answer or else for the lesson's own SQL. The worker has ended.
    Overran(Option<usize>),
    /// Memory or stack ran out, in the same way.
    Aborted(Option<usize>),
    /// A failure of our own.
    Failed(String),
}

const LENGTH_BYTES: usize = size_of::<u64>();

pub fn frame(message: &impl Serialize) -> anyhow::Result<Vec<u8>> {
    let mut bytes = vec![0; LENGTH_BYTES];
    postcard::to_extend(message, &mut bytes)?;
    put_length(&mut bytes);
    Ok(bytes)
}

/// As [`frame`], for when no memory can be had.
pub fn frame_in<'a>(room: &'a mut [u8], reply: &Reply) -> Option<&'a [u8]> {
    let length = postcard::to_slice(reply, &mut room[LENGTH_BYTES..]).ok()?.len();
    let bytes = &mut room[..LENGTH_BYTES + length];
    put_length(bytes);
    Some(bytes)
}

fn put_length(frame: &mut [u8]) {
    let (length, message) = frame.split_at_mut(LENGTH_BYTES);
    length.copy_from_slice(&(message.len() as u64).to_le_bytes());
}
