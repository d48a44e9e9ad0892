//! The pool's handle on one worker. Dropping it ends the process.

use std::io;
use std::path::Path;
use std::process::Stdio;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};

use super::WORKER_ARGUMENT;
use super::protocol::{Job, Limits, Reply, frame};
use crate::platform;

pub struct Process {
    child: Child,
    input: ChildStdin,
    output: ChildStdout,
    /// The key of the suite or dataset that it is set up for.
    pub holds: Option<String>,
}

/// Why a job got no proper reply.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Death {
    /// From outside, so the job is not to blame.
    Killed,
    /// With no word of what it was doing.
    Crashed,
    /// Out of memory or stack, while working for this answer or else for the lesson.
    Aborted(Option<usize>),
    Overran(Option<usize>),
    /// A failure of our own.
    Failed(String),
    /// As `Failed`, before the job was even begun.
    Unready(String),
}

impl Death {
    /// What an outcome comes to that is not the reply which was asked for.
    pub fn of(outcome: Result<Reply, Self>) -> Self {
        outcome.err().unwrap_or(Self::Failed("a worker gave the wrong kind of reply".into()))
    }
}

impl Process {
    /// It can reach no file but those in `own_folder`, where PostgreSQL unpacks itself.
    pub fn spawn(own_folder: &Path, log: Stdio) -> io::Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        command
            .arg(WORKER_ARGUMENT)
            .env(platform::CACHE_VARIABLE, own_folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(log);
        let mut child = command.envs(platform::WORKER_ENVIRONMENT).kill_on_drop(true).spawn()?;
        let pipes = child.stdin.take().zip(child.stdout.take());
        let (input, output) = pipes.ok_or_else(|| io::Error::other("the worker has no pipes"))?;
        Ok(Self { child, input, output, holds: None })
    }

    pub async fn call(&mut self, job: &Job, limits: Limits) -> Result<Reply, Death> {
        match self.exchange(job, limits).await {
            Ok(Reply::Overran(answer)) => Err(Death::Overran(answer)),
            Ok(Reply::Aborted(answer)) => Err(Death::Aborted(answer)),
            Ok(Reply::Failed(reason)) => Err(Death::Failed(reason)),
            Ok(reply) => Ok(reply),
            Err(error) if error.kind() == io::ErrorKind::Other => {
                Err(Death::Failed(error.to_string()))
            }
            Err(_) => match self.child.wait().await {
                Ok(status) if platform::was_killed(status) => Err(Death::Killed),

                Ok(status) if platform::has_exited(status) => {
                    Err(Death::Failed(format!("a worker ended with {status}")))
                }
                _ => Err(Death::Crashed),
            },
        }
    }

    async fn exchange(&mut self, job: &Job, limits: Limits) -> io::Result<Reply> {
        self.input.write_all(&frame(&(job, limits)).map_err(io::Error::other)?).await?;
        let mut bytes = vec![0; self.output.read_u64_le().await? as usize];
        self.output.read_exact(&mut bytes).await?;
        let decode = move || postcard::from_bytes(&bytes).map_err(io::Error::other);
        // A large result takes long enough to decode that typing would stutter.
        if matches!(job, Job::Run(_)) {
            tokio::task::spawn_blocking(decode).await?
        } else {
            decode()
        }
    }
}
