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

Exit status:
  0  done: the answer passed or ran, the lessons are sound, or the class is graded
  1  the answer did not pass or run, or a lesson has a fault
  2  it could not be done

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

#[derive(Args)]
pub struct Assignment {
    /// The assignment is this lesson (may be repeated)
    #[arg(long = "lesson", value_name = "LESSON")]
    pub lessons: Vec<String>,
    /// The assignment is this lab (may be repeated)
    #[arg(long = "lab", value_name = "LAB")]
    pub lab_ids: Vec<String>,
}

#[derive(Args)]
pub struct ReportOptions {
    /// The kind of report [default: by the output's extension; else text, or jsonl for `batch -`]
    #[arg(long, value_enum)]
    pub format: Option<crate::report::Format>,
    /// Write to this file, or for feedback this folder or .zip, and not to standard output
    #[arg(long, short, value_name = "PATH")]
    pub output: Option<PathBuf>,
    /// A class list or gradebook export, for students' names. In `batch`, whoever handed in nothing is `missing`
    #[arg(long, value_name = "FILE")]
    pub roster: Option<PathBuf>,
    /// Fill in this Canvas or Moodle export, which also serves as the roster
    #[arg(long, value_name = "FILE")]
    pub gradebook: Option<PathBuf>,
    /// The export's column to fill in, or the name for a new one
    #[arg(long, value_name = "NAME", requires = "gradebook")]
    pub column: Option<String>,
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
        /// A lab's id, as `list` shows it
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
        /// A lab's id, as `list` shows it
        lab: String,
        /// A SQL file, or - for standard input
        file: PathBuf,
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },
    /// Grade one answer: exits 0 if it passed, 1 if not, 2 if it could not be graded
    #[command(after_help = "Example:\n  sqldrill grade dedupe-staging answer.sql --watch")]
    Grade {
        /// A lab's id, as `list` shows it
        lab: String,
        /// A SQL file, or - for standard input
        file: PathBuf,
        #[arg(long, value_enum, default_value_t)]
        format: Format,
        /// Grade again each time the file is saved
        #[arg(long)]
        watch: bool,
    },
    /// Zip your answers: for each lab the last that passed, else your draft
    #[command(
        alias = "handin",
        after_help = "Example:\n  sqldrill hand-in --lesson lesson-85 -o answers.zip"
    )]
    HandIn {
        #[command(flatten)]
        assignment: Assignment,
        /// The zip to write
        #[arg(long, short, value_name = "FILE", default_value = crate::batch::HAND_IN_FILE)]
        output: PathBuf,
    },
    /// Grade a class
    #[command(after_help = "Examples:
  sqldrill batch submissions.zip --lesson lesson-85
  sqldrill batch submissions.zip --lesson lesson-85 -o results.jsonl
  sqldrill batch submissions.zip --lesson lesson-85 --gradebook export.csv -o filled.csv
  sqldrill batch - < answers.jsonl")]
    Batch {
        /// A folder, a zip, a .csv, a .jsonl, or - for JSON Lines on standard input
        source: PathBuf,
        #[command(flatten)]
        assignment: Assignment,

        /// Grade against a student copy made by `pack`, which cannot give final grades
        #[arg(long)]
        practice: bool,
        #[command(flatten)]
        report: ReportOptions,
    },
    /// Turn saved JSON Lines results into another format
    #[command(
        after_help = "Examples:\n  sqldrill report results.jsonl -o class.html\n  sqldrill report results.jsonl -o feedback.zip\n  sqldrill report results.jsonl appeals.jsonl --gradebook export.csv -o filled.csv"
    )]
    Report {
        /// What `batch --format jsonl` wrote, or - for standard input. For a student and lab, a later file replaces an earlier one
        #[arg(required = true)]
        results: Vec<PathBuf>,
        #[command(flatten)]
        report: ReportOptions,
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
    /// Start a lesson that already passes `check`
    #[command(after_help = "Example:\n  sqldrill new my-lesson --from orders.csv customers.csv")]
    New {
        /// The folder to create
        path: PathBuf,
        /// CSV files, one SQL script or one SQLite database to take the tables from
        #[arg(long, num_args = 1.., value_name = "FILE")]
        from: Vec<PathBuf>,
        #[arg(long, value_enum, default_value_t)]
        engine: crate::sql::Dialect,
    },
    /// Make a student copy with no solutions, or a Gradescope autograder
    #[command(
        after_help = "Examples:\n  sqldrill pack my-lesson -o handout\n  sqldrill pack my-lesson --gradescope --wheel sqldrill-*.whl -o autograder.zip"
    )]
    Pack {
        /// A lesson file or folder [default: --labs]
        path: Option<PathBuf>,
        /// The folder to create, or with --gradescope the zip
        #[arg(long, short, value_name = "PATH")]
        output: PathBuf,
        /// Make a Gradescope autograder, which holds the real lessons
        #[arg(long)]
        gradescope: bool,
        /// The sqldrill wheel for the autograder to install [default: this program itself]
        #[arg(long, value_name = "FILE", requires = "gradescope")]
        wheel: Option<PathBuf>,
    },
    /// Build the graded and the practice suites, so that an autograder finds them ready
    #[command(hide = true)]
    Prepare,
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    Man,
    /// Print the JSON Schema of lesson files
    Schema,
}
