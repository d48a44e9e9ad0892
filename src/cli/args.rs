//! The command line. Its doc comments are the help and the man page.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum, ValueHint};

use crate::grade::DEFAULT_SEED;
use crate::limits;

const EXAMPLES: &str = "Examples:
  sqldrill                                     open the workbench
  sqldrill dedupe-staging                      open it at one lab
  sqldrill grade dedupe-staging answer.sql     grade a file
  sqldrill batch class.zip --lesson lesson-85 --format csv -o grades.csv
  sqldrill new my-lesson --from orders.csv     start a lesson of your own
  sqldrill check my-lesson                     prove it sound

SQLDRILL_HOME overrides the folders for progress and cache.";

/// An offline workbench and grader for the SQL that loads a warehouse.
#[derive(Parser)]
#[command(name = "sqldrill", version, after_help = EXAMPLES, max_term_width = 100)]
pub struct Cli {
    /// Open the workbench at this lab
    pub lab: Option<String>,
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub shared: Shared,
}

#[derive(Args)]
#[command(next_help_heading = "Options for every command")]
pub struct Shared {
    /// A lesson file or folder, in place of the built-in lessons
    #[arg(long, global = true, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    pub labs: Option<PathBuf>,
    /// Chooses the generated databases
    #[arg(long, global = true, default_value_t = DEFAULT_SEED)]
    pub seed: u64,
    /// CPU time allowed for one answer
    #[arg(long, global = true, value_name = "SECONDS", default_value_t = limits::CPU_SECONDS, value_parser = seconds)]
    pub time_limit: f64,
    /// Memory allowed for one answer
    #[arg(long, global = true, value_name = "MIB", default_value_t = limits::MEMORY_MIB as u32, value_parser = clap::value_parser!(u32).range(128..))]
    pub memory_limit: u32,
    /// How many workers to run [default: one for each core]
    #[arg(long, short, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=512))]
    pub jobs: Option<u16>,
}

fn seconds(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|seconds| (0.1..=86_400.0).contains(seconds))
        .ok_or("give a number of seconds from 0.1 to 86400")
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

#[derive(Subcommand)]
pub enum Command {
    /// List lessons, labs and your progress
    List {
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },
    /// Show a lab's task and tables
    #[command(after_help = "Example:\n  sqldrill show find-stale --sql | sqlite3 practice.db")]
    Show {
        lab: String,
        /// Print the schema and visible rows as SQL
        #[arg(long)]
        sql: bool,
    },
    /// Run SQL on a lab's visible data and print the rows
    #[command(
        after_help = "Example:\n  echo 'SELECT * FROM orders_stage' | sqldrill run dedupe-staging -"
    )]
    Run {
        lab: String,
        /// A SQL file, or - for standard input
        file: PathBuf,
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },
    /// Grade one answer: exits 0 if it passed, 1 if not, 2 if it could not be graded
    #[command(after_help = "Example:\n  sqldrill grade dedupe-staging answer.sql --watch")]
    Grade {
        lab: String,
        /// A SQL file, or - for standard input
        file: PathBuf,
        #[arg(long, value_enum, default_value_t)]
        format: Format,
        /// Grade again each time the file is saved
        #[arg(long)]
        watch: bool,
    },
    /// Prove lessons sound: exits 1 on any fault
    #[command(after_help = "Example:\n  sqldrill check my-lesson --update")]
    Check {
        /// A lesson file or folder [default: --labs, or the built-in lessons]
        path: Option<PathBuf>,
        /// First rewrite the pinned outputs from the solutions
        #[arg(long)]
        update: bool,
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },
    //MORE
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    Man,
    /// Print the JSON Schema of lesson files
    Schema,
}
