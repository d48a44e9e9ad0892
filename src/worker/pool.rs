//! Hands jobs to workers, and sees that a worker's death costs only the answer that caused it.
//!
//! Dropping one of these futures ends its worker, which is how a run is cancelled.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::{OnceCell, Semaphore};

use super::cache::Cache;
use super::process::{Death, Process};
use super::protocol::{Encoded, Job, Limits, Reply};
use crate::dataset::LoadedDataset;
use crate::grade::{Audit, Code, Finding, Grade, RunOutput, RunRequest, Suite, Verdict};
use crate::lesson::{Dataset, Fault, Lab, Spot};

/// A job is given up after this many of its workers have been killed from outside.
const MOST_KILLS: usize = 40;

#[derive(Clone, Debug)]
pub struct Settings {
    pub workers: usize,
    pub limits: Limits,
    pub seed: u64,
    pub cache_folder: PathBuf,
}

/// A suite or a dataset, as a worker takes it.
#[derive(Clone)]
struct Setup {
    key: String,
    bytes: Encoded,
}

/// A dataset that SQL can be run on.
pub struct Stage {
    pub loaded: LoadedDataset,
    setup: Setup,
}

/// A freshly built lab, with what its author should know.
pub struct Audited {
    pub audit: Audit,
    setup: Option<Setup>,
}

impl Audited {
    pub fn suite(&self) -> Option<Suite> {
        postcard::from_bytes(&self.setup.as_ref()?.bytes).ok()
    }
}

type SuiteCell = Arc<OnceCell<Result<Setup, Vec<Fault>>>>;

pub struct Pool {
    pub settings: Settings,
    slots: Semaphore,
    idle: Mutex<Vec<Process>>,
    /// Each lab is kept alive here, so that its address stays its own.
    suites: Mutex<HashMap<usize, (Arc<Lab>, SuiteCell)>>,
    cache: Cache,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn key_of(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex().to_string()
}

impl Pool {
    pub fn new(settings: Settings) -> Self {
        let slots = Semaphore::new(settings.workers);
        let cache = Cache::new(&settings.cache_folder);
        Self { settings, slots, idle: Mutex::default(), suites: Mutex::default(), cache }
    }

    /// One attempt. `fresh` asks for a worker that nothing has run in before.
    async fn attempt(&self, setup: Option<&Setup>, job: &Job, fresh: bool) -> Result<Reply, Death> {
        let slot = self.slots.acquire().await;
        let wanted = setup.map(|setup| setup.key.clone());
        let reused = {
            let mut idle = lock(&self.idle);
            let has_room = idle.len() <= self.slots.available_permits();
            let ready = idle.iter().position(|worker| wanted.is_some() && worker.holds == wanted);
            ready.or((!has_room).then_some(0)).map(|at| idle.remove(at)).filter(|_| !fresh)
        };
        let mut worker = reused
            .map_or_else(|| Process::spawn(self.cache.engine_folder()), Ok)
            .map_err(|error| Death::Failed(format!("cannot start a worker: {error}")))?;
        if let Some(Setup { bytes, .. }) = setup.filter(|_| worker.holds != wanted) {
            let take = if matches!(job, Job::Run(_)) { Job::TakeDataset } else { Job::TakeSuite };
            worker.call(&take(bytes.clone()), Limits::LESSON).await?;
        }
        let reply = worker
            .call(job, if setup.is_some() { self.settings.limits } else { Limits::LESSON })
            .await?;
        worker.holds = match &reply {
            Reply::Inspected(Some(bytes), _) | Reply::Built(Some(bytes), _) => Some(key_of(bytes)),
            _ => wanted,
        };
        // A worker that has run out of memory may still be holding on to it.
        let is_spent = match &reply {
            Reply::Graded(grades) => grades.iter().any(|grade| grade.verdict == Verdict::Limit),
            Reply::Ran(output) => {
                output.error.as_ref().is_some_and(|error| error.code == Code::Limit)
            }
            _ => false,
        };
        lock(&self.idle).extend((!is_spent).then_some(worker));
        drop(slot);
        Ok(reply)
    }

    async fn call(&self, setup: Option<&Setup>, job: &Job, fresh: bool) -> Result<Reply, Death> {
        for _ in 1..MOST_KILLS {
            match self.attempt(setup, job, fresh).await {
                Err(Death::Killed) => {}
                result => return result,
            }
        }
        Err(Death::Killed)
    }

    fn cause(&self, death: &Death) -> String {
        let Limits { cpu_seconds, memory_mib } = self.settings.limits;
        match death {
            Death::Overran(Some(_)) => format!(
                "It was stopped after {cpu_seconds} s of CPU time. Look for endless recursion, or a join without a condition."
            ),
            Death::Overran(None) => format!(
                "The lesson's own SQL was stopped after {} s of CPU time.",
                Limits::LESSON.cpu_seconds
            ),
            Death::Crashed => format!(
                "It needed more than the {memory_mib} MiB of memory allowed, or crashed the engine."
            ),
            Death::Killed => {
                "The process running it was killed again and again, perhaps for lack of memory."
                    .into()
            }
            Death::Failed(reason) => format!("sqldrill could not run it: {reason}."),
        }
    }

    fn lesson_fault(&self, at: &Spot, outcome: Result<Reply, Death>) -> Fault {
        let death = outcome.err().unwrap_or(Death::Failed("unexpected reply".into()));
        at.fault(match death {
            Death::Crashed => format!(
                "The lesson's SQL needs more than {} MiB of memory, or crashes the engine.",
                Limits::LESSON.memory_mib
            ),
            _ => self.cause(&death),
        })
    }

    /// Reads a dataset, cut down to some of its tables. `at` is where those were named.
    pub async fn inspect(
        &self,
        dataset: &Arc<Dataset>,
        tables: &[String],
        at: &Spot,
    ) -> Result<Stage, Vec<Fault>> {
        let (stage, faults) = self.inspect_despite_faults(dataset, tables, at).await;
        stage.filter(|_| faults.is_empty()).ok_or(faults)
    }

    /// As [`Self::inspect`], leaving out the rows that are at fault.
    pub async fn inspect_despite_faults(
        &self,
        dataset: &Arc<Dataset>,
        tables: &[String],
        at: &Spot,
    ) -> (Option<Stage>, Vec<Fault>) {
        let job =
            Job::Inspect { dataset: dataset.clone(), tables: tables.to_vec(), at: at.clone() };
        let stage = |bytes: Encoded| {
            Some(Stage {
                loaded: postcard::from_bytes(&bytes).ok()?,
                setup: Setup { key: key_of(&bytes), bytes },
            })
        };
        match self.call(None, &job, false).await {
            Ok(Reply::Inspected(bytes, faults)) => (bytes.and_then(stage), faults),
            other => (None, vec![self.lesson_fault(&dataset.schema.at, other)]),
        }
    }

    pub async fn inspect_lab(&self, lab: &Lab) -> Result<Stage, Vec<Fault>> {
        self.inspect(&lab.dataset, &lab.tables, &lab.at.child("tables")).await
    }

    pub async fn run(&self, stage: &Stage, request: RunRequest) -> RunOutput {
        match self.call(Some(&stage.setup), &Job::Run(request), false).await {
            Ok(Reply::Ran(output)) => *output,
            other => {
                let cause = self.cause(&other.err().unwrap_or(Death::Crashed));
                RunOutput { error: Some(Finding::new(Code::Limit, cause)), ..RunOutput::default() }
            }
        }
    }

    /// Builds a lab's suite, whatever the cache holds.
    pub async fn audit(&self, lab: &Arc<Lab>) -> Audited {
        let (suite, audit) = match self
            .call(None, &Job::Build { lab: lab.clone(), seed: self.settings.seed }, false)
            .await
        {
            Ok(Reply::Built(suite, audit)) => (suite, *audit),
            other => {
                (None, Audit { fatal: vec![self.lesson_fault(&lab.at, other)], ..Audit::default() })
            }
        };
        if let Some(suite) = suite.as_ref().filter(|_| audit.blockers().is_empty()) {
            self.cache.put(&self.cache_key(lab), suite);
        }
        Audited { audit, setup: suite.map(|bytes| Setup { key: key_of(&bytes), bytes }) }
    }

    fn cache_key(&self, lab: &Lab) -> String {
        let words: Vec<_> = lab.mistakes.iter().map(|it| (&it.name, &it.message)).collect();
        // More of its SQL than the hash covers decides the engine of a migrated lab.
        format!(
            "{} {} {words:?} {:?}",
            lab.content_hash(),
            self.settings.seed,
            lab.dataset.migration
        )
    }

    async fn suite(&self, lab: &Arc<Lab>) -> Result<Setup, Vec<Fault>> {
        let cell = lock(&self.suites)
            .entry(Arc::as_ptr(lab) as usize)
            .or_insert_with(|| (lab.clone(), Arc::default()))
            .1
            .clone();
        let fetch = async || {
            if let Some(bytes) = self.cache.get(&self.cache_key(lab)) {
                return Ok(Setup { key: key_of(&bytes), bytes });
            }
            let Audited { audit, setup } = self.audit(lab).await;
            let faults = audit.blockers();
            setup.filter(|_| faults.is_empty()).ok_or(faults)
        };
        cell.get_or_init(fetch).await.clone()
    }

    /// Lets go of the suites of labs that have been replaced.
    pub fn forget_suites(&self) {
        lock(&self.suites).clear();
    }

    /// Gets a lab's suite built, or says why the lab cannot be graded.
    pub async fn prepare(&self, lab: &Arc<Lab>) -> Result<(), Vec<Fault>> {
        self.suite(lab).await.map(drop)
    }

    pub async fn grade(
        &self,
        lab: &Arc<Lab>,
        answers: &[String],
    ) -> Result<Vec<Grade>, Vec<Fault>> {
        let setup = self.suite(lab).await?;
        self.grade_with(&setup, answers)
            .await
            .map_err(|death| vec![self.lesson_fault(&lab.at, Err(death))])
    }

    pub async fn grade_one(&self, lab: &Arc<Lab>, answer: &str) -> Result<Grade, Vec<Fault>> {
        self.grade(lab, &[answer.to_owned()]).await?.pop().ok_or_else(Vec::new)
    }

    /// Grades against a suite that may have faults, which is how `check` finds the rest of them.
    pub async fn grade_audited(&self, audited: &Audited, answers: &[String]) -> Option<Vec<Grade>> {
        self.grade_with(audited.setup.as_ref()?, answers).await.ok()
    }

    async fn grade_with(&self, setup: &Setup, answers: &[String]) -> Result<Vec<Grade>, Death> {
        let mut grades = vec![None; answers.len()];
        // An answer gets `limit` for memory or a crash only when it is alone in a fresh worker.
        let mut groups = vec![(Vec::from_iter(0..answers.len()), false)];
        while let Some((mut group, on_trial)) = groups.pop() {
            let job = Job::Grade(group.iter().map(|&at| answers[at].clone()).collect());
            let outcome = if group.len() > 1 {
                self.attempt(Some(setup), &job, false).await
            } else {
                self.call(Some(setup), &job, on_trial).await
            };
            match outcome {
                Ok(Reply::Graded(results)) => {
                    for (at, grade) in group.into_iter().zip(results) {
                        groups.extend(
                            (grade.verdict == Verdict::Limit && !on_trial)
                                .then(|| (vec![at], true)),
                        );
                        grades[at] = Some(grade);
                    }
                }
                Err(death @ Death::Overran(Some(culprit))) if culprit < group.len() => {
                    grades[group.remove(culprit)] = Some(Grade::over_limit(self.cause(&death)));
                    groups.extend((!group.is_empty()).then_some((group, false)));
                }
                Err(Death::Crashed | Death::Killed | Death::Overran(_)) if group.len() > 1 => {
                    let second = group.split_off(group.len() / 2);
                    groups.extend([(second, false), (group, false)]);
                }
                Err(Death::Crashed) if !on_trial => groups.push((group, true)),
                Err(death @ (Death::Crashed | Death::Killed)) => {
                    grades[group[0]] = Some(Grade::over_limit(self.cause(&death)))
                }
                other => return Err(other.err().unwrap_or(Death::Crashed)),
            }
        }
        Ok(grades.into_iter().flatten().collect())
    }
}
