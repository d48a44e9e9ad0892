//! The worker's side: read a job, do it, reply.

use std::io::{self, Read, Write};

use std::panic::{self, AssertUnwindSafe};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};

use super::protocol::{Encoded, Job, Limits, Reply, frame, frame_in};
use super::watchdog::{self, Watchdog};
use crate::dataset::LoadedDataset;
use crate::grade::{self, Grader, Runner};
use crate::{engine, log, platform};

/// Memory set aside for each byte of a suite or dataset: its rows decoded, and again in the engine.
const MEMORY_PER_BYTE: usize = 24;

#[derive(Default)]
enum Held {
    #[default]
    Nothing,
    Runner(Box<Runner>),
    Grader(Box<Grader>),
}

#[derive(Default)]
struct Worker {
    held: Held,
    held_bytes: usize,
}

/// Serves jobs until standard input ends.
pub fn serve() -> Result<()> {
    log::to_standard_error();
    // First of all, since it holds only for threads that start after it.
    let own_folder =
        std::env::var_os(platform::CACHE_VARIABLE).context("a worker needs a folder")?;
    platform::jail(Path::new(&own_folder))?;
    platform::on_abort(name_the_answer);
    let watchdog = Watchdog::start(|answer| {
        let _ = send(&Reply::Overran(answer));
        platform::exit_now()
    });
    let mut worker = Worker::default();
    let mut input = io::stdin().lock();
    let mut length = [0; 8];
    while input.read_exact(&mut length).is_ok() {
        platform::limit_memory(u64::MAX);
        let mut bytes = vec![0; u64::from_le_bytes(length).try_into()?];
        input.read_exact(&mut bytes)?;
        let (job, limits): (Job, Limits) = postcard::from_bytes(&bytes)?;
        let set_aside =
            worker.engine_bytes() + MEMORY_PER_BYTE * worker.held_bytes + 3 * bytes.len();
        let allowance_mib = limits.memory_mib.saturating_add(set_aside >> 20);
        platform::limit_memory((allowance_mib as u64).saturating_mul(1 << 20));
        engine::set_memory_limit(allowance_mib);
        drop(bytes);
        let is_inspection = matches!(job, Job::Inspect { .. });
        let reply = watchdog.watch(limits, || worker.handle_or_fail(job));
        send(&reply.unwrap_or_else(|error| Reply::Failed(format!("{error:#}"))))?;
        // While the tables are being looked at. If it fails, so does the first run, and says why.
        if is_inspection && let Held::Runner(runner) = &mut worker.held {
            let _ = runner.warm_up();
        }
    }
    platform::exit_now()
}

extern "C" fn name_the_answer(_: i32) {
    if let Some(bytes) = frame_in(&mut [0; 32], &Reply::Aborted(watchdog::current_answer())) {
        platform::write_unbuffered(bytes);
    }
    platform::exit_now()
}

fn send(reply: &Reply) -> Result<()> {
    let mut output = io::stdout().lock();
    output.write_all(&frame(reply)?)?;
    Ok(output.flush()?)
}

impl Worker {
    fn engine_bytes(&self) -> usize {
        match &self.held {
            Held::Nothing => 0,
            Held::Runner(runner) => runner.loaded.schema.dialect.traits().own_memory,
            Held::Grader(grader) => grader.suite.spec.schema.dialect.traits().own_memory,
        }
    }

    /// After an error the pool ends this worker, so nothing that a panic left half done is used.
    fn handle_or_fail(&mut self, job: Job) -> Result<Reply> {
        let reply = panic::catch_unwind(AssertUnwindSafe(|| self.handle(job)));
        match engine::breakdown::take() {
            Some(error) => Err(error.into()),
            None => reply.map_err(|_| anyhow!("a bug made it panic"))?,
        }
    }

    fn handle(&mut self, job: Job) -> Result<Reply> {
        if !matches!(job, Job::Run(_) | Job::Grade(_) | Job::GradeHalf(..)) {
            self.held = Held::Nothing;
        }
        Ok(match (job, &mut self.held) {
            (Job::Inspect { dataset, tables, at }, _) => {
                let mut faults = Vec::new();
                let whole = LoadedDataset::read(&dataset, &tables, std::iter::empty(), &mut faults);
                let loaded = whole
                    .and_then(|(whole, _)| whole.cut_down(&tables, &at))
                    .map_err(|fault| faults.push(fault))
                    .ok();
                let encoded = loaded.as_ref().map(|loaded| self.encode(loaded)).transpose()?;
                self.held =
                    loaded.map_or(Held::Nothing, |it| Held::Runner(Box::new(Runner::new(it))));
                Reply::Inspected(encoded, faults)
            }
            (Job::Build { lab, seed }, _) => {
                let (grader, audit) = grade::build(&lab, seed);
                let suite = grader.as_ref().map(|grader| self.encode(&grader.suite)).transpose()?;
                self.held = grader.map_or(Held::Nothing, |grader| Held::Grader(Box::new(grader)));
                Reply::Built(suite, Box::new(audit))
            }
            (Job::TakeDataset(bytes), _) => {
                self.held = Held::Runner(Box::new(Runner::new(postcard::from_bytes(&bytes)?)));
                self.held_bytes = bytes.len();
                Reply::Ready
            }
            (Job::TakeSuite(bytes), _) => {
                self.held = Held::Grader(Box::new(Grader::new(postcard::from_bytes(&bytes)?)?));
                self.held_bytes = bytes.len();
                Reply::Ready
            }
            (Job::Run(request), Held::Runner(runner)) => {
                Reply::Ran(Box::new(runner.run(&request, &watchdog::charge)))
            }
            (Job::Grade(answers), Held::Grader(grader)) => {
                Reply::Graded(grader.grade(&answers, &watchdog::charge))
            }
            (Job::GradeHalf(answer, half), Held::Grader(grader)) => {
                Reply::Graded(grader.grade_half(answer, half, &watchdog::charge))
            }
            _ => bail!("the worker was not set up for this job"),
        })
    }

    fn encode(&mut self, held: &impl serde::Serialize) -> Result<Encoded> {
        let bytes = postcard::to_vec(held)?;
        self.held_bytes = bytes.len();
        Ok(bytes.into())
    }
}
