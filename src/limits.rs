//! Every limit, in one place. docs/limits.md is the table of them.

const MIB: usize = 1 << 20;

pub const ANSWER_BYTES: usize = MIB;
pub const ANSWER_STATEMENTS: usize = 200;
pub const RESULT_ROWS: usize = 250_000;
pub const RESULT_BYTES: usize = 128 * MIB;
pub const CPU_SECONDS: f64 = 5.0;
pub const MEMORY_MIB: usize = 512;
/// What PostgreSQL spills from sorts and the like, which is kept in memory too.
pub const TEMPORARY_FILE_BYTES: usize = 128 * MIB;

/// A lesson's own SQL is trusted further, since building a suite runs it thousands of times.
pub const LESSON_CPU_SECONDS: f64 = 120.0;
pub const LESSON_MEMORY_MIB: usize = 2_048;
pub const LESSON_BYTES: usize = 8 * MIB;
pub const DATA_FILE_BYTES: usize = 64 * MIB;
pub const MOST_NESTING: usize = 200;

pub const ZIP_ENTRIES: usize = 200_000;
/// A student's own zip inside a download, which has to be held in memory.
pub const INNER_ZIP_BYTES: usize = 32 * MIB;
pub const INNER_ZIP_ENTRIES: usize = 2_000;
/// One row of CSV or line of JSON Lines: room for an answer in which every byte is escaped.
pub const RECORD_BYTES: usize = 8 * MIB;

/// `1 MiB`.
pub fn mib(bytes: usize) -> String {
    format!("{} MiB", bytes / MIB)
}
