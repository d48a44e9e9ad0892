//! Hands jobs to workers, and sees that a worker's death costs only the answer that caused it.
//!
//! Dropping one of these futures ends its worker, which is how a run is cancelled.

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::{OnceCell, Semaphore};

use super::cache::Cache;
use super::grading::{Blame, Groups};
use super::process::{Death, Process};
use super::protocol::{Encoded, Job, Limits, Reply};
use crate::dataset::LoadedDataset;
use crate::grade::{Audit, Code, Finding, Grade, Half, RunOutput, RunRequest, Suite, Verdict};
use crate::lesson::{Dataset, Fault, Lab, Spot};
use crate::log;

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
    /// Why it is not the lab's fault that there is no suite.
    own_failure: Option<String>,
}

impl Audited {
    pub fn suite(&self) -> Option<Suite> {
        postcard::from_bytes(&self.setup.as_ref()?.bytes).ok()
    }
}

/// Why a lab has no suite.
pub enum Unbuilt {
    Lesson(Vec<Fault>),
    /// A failure of our own, which trying again may get past.
    Failed(String),
}

impl Unbuilt {
    /// For where either kind stops the work. `at` is what was being built.
    pub fn into_faults(self, at: &Spot) -> Vec<Fault> {
        match self {
            Self::Lesson(faults) => faults,
            Self::Failed(message) => vec![at.fault(message)],
        }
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

    fn spawn(&self) -> Result<Process, Death> {
        let log = log::open(&self.settings.cache_folder).map_or(Stdio::null(), Stdio::from);
        Process::spawn(self.cache.engine_folder(), log)
            .map_err(|error| Death::Unready(format!("cannot start a worker: {error}")))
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
        let mut worker = reused.map_or_else(|| self.spawn(), Ok)?;
        if let Some(Setup { bytes, .. }) = setup.filter(|_| worker.holds != wanted) {
            let take = if matches!(job, Job::Run(_)) { Job::TakeDataset } else { Job::TakeSuite };
            worker.call(&take(bytes.clone()), Limits::LESSON).await.map_err(
                |death| match death {
                    Death::Killed => death,
                    Death::Failed(reason) => Death::Unready(reason),
                    _ => Death::Unready("a worker died as it was set up".into()),
                },
            )?;
        }
        let limits = self.settings.limits;
        let limits = match job {
            _ if setup.is_none() => Limits::LESSON,
            Job::GradeHalf(..) => Limits { cpu_seconds: limits.cpu_seconds / 2.0, ..limits },
            _ => limits,
        };
        let reply = worker.call(job, limits).await?;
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

    /// Tries again after a kill, and after a failure that a used worker's past may have caused.
    async fn call(
        &self,
        setup: Option<&Setup>,
        job: &Job,
        mut fresh: bool,
    ) -> Result<Reply, Death> {
        let is_chunk = matches!(job, Job::Grade(answers) if answers.len() > 1);
        for _ in 1..MOST_KILLS {
            match self.attempt(setup, job, fresh).await {
                // A chunk is split instead, in case one of its answers is the cause.
                Err(death @ (Death::Killed | Death::Failed(_))) if is_chunk => return Err(death),
                Err(Death::Killed) => {}
                Err(Death::Failed(_) | Death::Unready(_)) if !fresh => fresh = true,
                result => return result,
            }
        }
        Err(Death::Killed)
    }

    /// What to say of a death, which is logged if it is ours.
    fn explain(&self, death: &Death) -> Finding {
        match Blame::of(death, self.settings.limits) {
            Blame::Answer(message) => Finding::new(Code::Limit, message),
            Blame::Ours(reason) => {
                tracing::error!(version = crate::VERSION, "{reason}");
                let log = log::path(&self.settings.cache_folder);
                let lead = "sqldrill failed, and the SQL is not at fault";
                let message = match log.exists() {
                    true => format!("{lead}. The cause is in {}", log.display()),
                    false => format!("{lead}: {reason}."),
                };
                Finding::new(Code::InternalError, message)
            }
        }
    }

    /// Why a job on a lesson's own SQL gave no proper reply.
    fn unbuilt(&self, at: &Spot, outcome: Result<Reply, Death>) -> Unbuilt {
        let Limits { cpu_seconds, memory_mib } = Limits::LESSON;
        let message = match Death::of(outcome) {
            Death::Crashed | Death::Aborted(_) => format!(
                "The lesson's SQL needs more than {memory_mib} MiB of memory, or crashes the engine."
            ),
            Death::Overran(_) => {
                format!("The lesson's own SQL was stopped after {cpu_seconds} s of CPU time.")
            }
            death => return Unbuilt::Failed(self.explain(&death).message),
        };
        Unbuilt::Lesson(vec![at.fault(message)])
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
            other => {
                (None, self.unbuilt(&dataset.schema.at, other).into_faults(&dataset.schema.at))
            }
        }
    }

    pub async fn inspect_lab(&self, lab: &Lab) -> Result<Stage, Vec<Fault>> {
        self.inspect(&lab.dataset, &lab.tables, &lab.at.child("tables")).await
    }

    pub async fn run(&self, stage: &Stage, request: RunRequest) -> RunOutput {
        match self.call(Some(&stage.setup), &Job::Run(request), false).await {
            Ok(Reply::Ran(output)) => *output,
            other => {
                RunOutput { error: Some(self.explain(&Death::of(other))), ..RunOutput::default() }
            }
        }
    }

    /// Builds a lab's suite, whatever the cache holds.
    pub async fn audit(&self, lab: &Arc<Lab>) -> Audited {
        let mut own_failure = None;
        let (suite, audit) = match self
            .call(None, &Job::Build { lab: lab.clone(), seed: self.settings.seed }, false)
            .await
        {
            Ok(Reply::Built(suite, audit)) => (suite, *audit),
            other => {
                let unbuilt = self.unbuilt(&lab.at, other);
                if let Unbuilt::Failed(message) = &unbuilt {
                    own_failure = Some(message.clone());
                }
                (None, Audit { fatal: unbuilt.into_faults(&lab.at), ..Audit::default() })
            }
        };
        if let Some(suite) = suite.as_ref().filter(|_| audit.blockers().is_empty()) {
            self.cache.put(&self.cache_key(lab), suite);
        }
        Audited {
            audit,
            own_failure,
            setup: suite.map(|bytes| Setup { key: key_of(&bytes), bytes }),
        }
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

    async fn suite(&self, lab: &Arc<Lab>) -> Result<Setup, Unbuilt> {
        let cell = lock(&self.suites)
            .entry(Arc::as_ptr(lab) as usize)
            .or_insert_with(|| (lab.clone(), Arc::default()))
            .1
            .clone();
        let fetch = async || {
            if let Some(bytes) = self.cache.get(&self.cache_key(lab)) {
                return Ok(Ok(Setup { key: key_of(&bytes), bytes }));
            }
            let Audited { audit, setup, own_failure } = self.audit(lab).await;
            let faults = audit.blockers();
            match own_failure {
                Some(message) => Err(Unbuilt::Failed(message)),
                None => Ok(setup.filter(|_| faults.is_empty()).ok_or(faults)),
            }
        };
        cell.get_or_try_init(fetch).await?.clone().map_err(Unbuilt::Lesson)
    }

    /// Lets go of the suites of labs that have been replaced.
    pub fn forget_suites(&self) {
        lock(&self.suites).clear();
    }

    /// Gets a lab's suite built, or says why the lab cannot be graded.
    pub async fn prepare(&self, lab: &Arc<Lab>) -> Result<(), Unbuilt> {
        self.suite(lab).await.map(drop)
    }

    pub async fn grade(
        &self,
        lab: &Arc<Lab>,
        answers: &[String],
    ) -> Result<Vec<Grade>, Vec<Fault>> {
        match self.suite(lab).await {
            Ok(setup) => Ok(self.grade_with(&setup, answers).await),
            Err(Unbuilt::Failed(message)) => Ok(vec![Grade::ungraded(message); answers.len()]),
            Err(Unbuilt::Lesson(faults)) => Err(faults),
        }
    }

    pub async fn grade_one(&self, lab: &Arc<Lab>, answer: &str) -> Result<Grade, Vec<Fault>> {
        self.grade(lab, &[answer.to_owned()]).await?.pop().ok_or_else(Vec::new)
    }

    /// As [`Self::grade_one`], and sooner where workers stay warm: two take half the trials each.
    pub async fn grade_in_halves(&self, lab: &Arc<Lab>, answer: &str) -> Result<Grade, Vec<Fault>> {
        let Ok(setup) = self.suite(lab).await else { return self.grade_one(lab, answer).await };
        let grade = async |half| {
            let job = Job::GradeHalf(answer.into(), half);
            let Ok(Reply::Graded(mut grades)) = self.attempt(Some(&setup), &job, false).await
            else {
                return None;
            };
            grades.pop().filter(|it| it.verdict != Verdict::Limit)
        };
        match tokio::join!(grade(Half::First), grade(Half::Second)) {
            (Some(first), Some(second)) if first.verdict == Verdict::Pass => Ok(second),
            (Some(first), _)
                if first.counterexample.is_some() || first.verdict == Verdict::Error =>
            {
                Ok(first)
            }
            // It takes the whole suite to tell, or the whole of a limit.
            _ => self.grade_one(lab, answer).await,
        }
    }

    /// Grades against a suite that may have faults, which is how `check` finds the rest of them.
    /// With no suite there are no grades.
    pub async fn grade_audited(&self, audited: &Audited, answers: &[String]) -> Vec<Grade> {
        match &audited.setup {
            Some(setup) => self.grade_with(setup, answers).await,
            None => vec![],
        }
    }

    async fn grade_with(&self, setup: &Setup, answers: &[String]) -> Vec<Grade> {
        let mut groups = Groups::new(answers.len());
        while let Some(group) = groups.next_group() {
            let job = Job::Grade(group.members.iter().map(|&at| answers[at].clone()).collect());
            match self.call(Some(setup), &job, group.is_on_trial).await {
                Ok(Reply::Graded(grades)) => groups.graded(group, grades),
                other => {
                    let death = Death::of(other);
                    groups.died(group, &death, || Grade::stopped(self.explain(&death)));
                }
            }
        }
        groups.finish()
    }
}
