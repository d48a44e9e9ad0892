//! The commands. Data goes to standard output, and all else to standard error.

mod args;
mod author;
mod class;
mod learner;
mod manual;

use std::io::{self, IsTerminal, Read, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow};
use args::{Cli, Command, Shared};
use clap::{CommandFactory, Parser};

use crate::author::PRACTICE_SEED;
use crate::lesson::{Course, Fault};
use crate::platform;
use crate::value::text::printable_lines;
use crate::worker::{self, Limits, Pool, Settings};

/// The exit code for "could not do it", as opposed to "did it, and the answer is no".
const TROUBLE: u8 = 2;

pub fn main() -> ExitCode {
    let result = if std::env::args_os().nth(1).is_some_and(|first| first == worker::WORKER_ARGUMENT)
    {
        worker::serve().map(|()| true)
    } else {
        let cli = Cli::parse();
        crate::log::to_file(platform::folders().cache);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        runtime.map_err(Into::into).and_then(|runtime| {
            let result = runtime.block_on(dispatch(cli));
            // A thread may still be waiting on standard input.
            runtime.shutdown_background();
            result
        })
    };
    match result {
        Ok(is_success) => ExitCode::from(u8::from(!is_success)),
        // The reader has left, as `head` does, and wants no complaint about it.
        Err(error)
            if error
                .downcast_ref::<io::Error>()
                .is_some_and(|it| it.kind() == io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::from(TROUBLE)
        }
        Err(error) => {
            match error.downcast_ref::<Rendered>() {
                Some(Rendered(text)) => drop(writeln!(anstream::stderr(), "{text}")),
                None => warn(format!("error: {error:#}")),
            }
            ExitCode::from(TROUBLE)
        }
    }
}

/// Says whether the outcome was a success.
async fn dispatch(Cli { lab, command, shared }: Cli) -> Result<bool> {
    let Some(command) = command else {
        return workbench(&shared, lab.as_deref()).await;
    };
    anyhow::ensure!(lab.is_none(), "Give either a lab to open or a command, not both.");
    match command {
        Command::List { format } => learner::list(&shared, format),
        Command::Show { lab, sql } => learner::show(&shared, &lab, sql).await,
        Command::Run { lab, file, format } => learner::run(&shared, &lab, &file, format).await,
        Command::Grade { lab, file, format, watch } => {
            learner::grade(&shared, &lab, &file, format, watch).await
        }
        Command::Check { path, update, format } => {
            author::check(&shared, path, update, format).await
        }
        Command::HandIn { assignment, output } => class::hand_in(&shared, &assignment, &output),
        Command::Batch { source, assignment, practice, report } => {
            class::batch(&shared, &source, &assignment, practice, &report).await
        }
        Command::Report { results, report } => class::report(&results, &report),
        Command::New { path, from, engine } => author::new(&shared, &path, &from, engine).await,
        Command::Pack { path, output, gradescope, wheel } => {
            author::pack(&shared, path, &output, gradescope, wheel.as_deref()).await
        }
        Command::Prepare => author::prepare(&shared).await,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "sqldrill", &mut script);
            print(String::from_utf8(script)?)
        }
        Command::Man => Ok(manual::write(Cli::command(), &mut io::stdout()).map(|()| true)?),
        Command::Schema => print(format!("{:#}\n", crate::lesson::json_schema())),
    }
}

async fn workbench(shared: &Shared, lab: Option<&str>) -> Result<bool> {
    let has_terminal = io::stdin().is_terminal()
        && io::stdout().is_terminal()
        && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
    // With a terminal, faults in a lesson are shown in place, so that its author can mend it live.
    let course = if has_terminal { shared.read_course(None) } else { shared.course()? };
    if shared.labs.as_ref().is_some_and(|path| !path.exists()) {
        return Err(lesson_error(&course, &course.faults));
    }
    anyhow::ensure!(
        has_terminal,
        "The workbench needs a terminal. Without one, use:
  sqldrill list               to see the labs
  sqldrill show LAB           to read a task
  sqldrill run LAB FILE       to run SQL
  sqldrill grade LAB FILE     to be graded"
    );
    // One worker for running, and two for grading.
    crate::tui::run(course, lab, Pool::new(Settings { workers: 3, ..shared.settings() }))
        .await
        .map(|()| true)
}

/// A file, or standard input for `-`.
fn open(path: &Path) -> Result<Box<dyn Read + Send>> {
    if path == "-" {
        return Ok(Box::new(io::stdin()));
    }
    Ok(Box::new(
        std::fs::File::open(path).with_context(|| format!("cannot read {}", path.display()))?,
    ))
}

fn print(text: impl AsRef<str>) -> Result<bool> {
    io::stdout().write_all(text.as_ref().as_bytes())?;
    Ok(true)
}

fn print_json(value: &impl serde::Serialize) -> Result<bool> {
    print(serde_json::to_string(value)? + "\n")
}

fn warn(text: impl AsRef<str>) {
    let _ = writeln!(io::stderr(), "{}", printable_lines(text.as_ref()));
}

/// An error that has been laid out for the terminal already.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Rendered(String);

fn lesson_error(course: &Course, faults: &[Fault]) -> anyhow::Error {
    let rendered: Vec<_> = faults.iter().map(|fault| course.sources.render(fault, true)).collect();
    anyhow!(Rendered(rendered.join("\n\n")))
}

/// Refuses a course with any fault: even a misspelt field could change a grade.
fn sound(course: Course) -> Result<Course> {
    if course.faults.is_empty() { Ok(course) } else { Err(lesson_error(&course, &course.faults)) }
}

impl Shared {
    /// The course at `path`, or else at `--labs`, or else the built-in one. It may have faults.
    fn read_course(&self, path: Option<&Path>) -> Course {
        path.or(self.labs.as_deref()).map_or_else(Course::builtin, Course::open)
    }

    fn course(&self) -> Result<Course> {
        sound(self.read_course(None))
    }

    fn settings(&self) -> Settings {
        Settings {
            workers: self.jobs.map_or_else(
                || std::thread::available_parallelism().map_or(1, usize::from),
                usize::from,
            ),
            limits: Limits { cpu_seconds: self.time_limit, memory_mib: self.memory_limit as usize },
            seed: self.seed,
            cache_folder: platform::folders().cache,
        }
    }

    fn practice_pool(&self) -> Pool {
        Pool::new(Settings { seed: self.seed.wrapping_add(PRACTICE_SEED), ..self.settings() })
    }

    fn pool(&self) -> Pool {
        Pool::new(self.settings())
    }
}
