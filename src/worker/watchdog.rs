//! Charges a worker's CPU time to the answer that it is working for, and ends it at the limit.
//!
//! Time is sampled, which costs the hot loop nothing. A busy machine slows the wall clock but not
//! this one.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use cpu_time::ProcessTime;

use super::protocol::Limits;
use crate::grade::Account;

const TICK: Duration = Duration::from_millis(20);
/// The backstop for SQL that waits without computing: this many ticks in a row with no CPU used.
const MOST_IDLE_TICKS: u32 = 3_000;
const LESSON: usize = usize::MAX;

/// An [`Account`], packed so that it can be atomic.
static ACCOUNT: AtomicUsize = AtomicUsize::new(LESSON);

pub fn charge(account: Account) {
    let packed = match account {
        Account::Lesson => LESSON,
        Account::Grading(index) => 2 * index,
        Account::Explaining(index) => 2 * index + 1,
    };
    ACCOUNT.store(packed, Relaxed);
}

/// The answer that is being worked for, if one is.
pub fn current_answer() -> Option<usize> {
    answer_of(ACCOUNT.load(Relaxed))
}

fn answer_of(account: usize) -> Option<usize> {
    (account != LESSON).then_some(account / 2)
}

#[derive(Default)]
pub struct Watchdog {
    job: Mutex<Option<Job>>,
    job_started: Condvar,
}

struct Job {
    cpu_seconds: f64,
    spent: HashMap<usize, f64>,
    last_reading: ProcessTime,
    idle_ticks: u32,
}

impl Watchdog {
    /// `overran` is given the answer at fault, if it was one, and must end the process.
    pub fn start(overran: fn(Option<usize>) -> !) -> Arc<Self> {
        let watchdog = Arc::new(Self::default());
        let shared = watchdog.clone();
        std::thread::spawn(move || {
            loop {
                std::thread::sleep(TICK);
                let job = shared.job.lock().unwrap_or_else(PoisonError::into_inner);
                let mut job = shared
                    .job_started
                    .wait_while(job, |job| job.is_none())
                    .unwrap_or_else(PoisonError::into_inner);
                let account = ACCOUNT.load(Relaxed);
                if job.as_mut().is_some_and(|job| job.is_over(account)) {
                    overran(answer_of(account));
                }
            }
        });
        watchdog
    }

    pub fn watch<T>(&self, limits: Limits, work: impl FnOnce() -> T) -> T {
        let set = |job| *self.job.lock().unwrap_or_else(PoisonError::into_inner) = job;
        charge(Account::Lesson);
        set(Some(Job {
            cpu_seconds: limits.cpu_seconds,
            spent: HashMap::new(),
            last_reading: ProcessTime::now(),
            idle_ticks: 0,
        }));
        self.job_started.notify_one();
        let result = work();
        set(None);
        charge(Account::Lesson);
        result
    }
}

impl Job {
    fn is_over(&mut self, account: usize) -> bool {
        let now = ProcessTime::now();
        let used = now.duration_since(std::mem::replace(&mut self.last_reading, now));
        self.idle_ticks = if used < TICK / 50 { self.idle_ticks + 1 } else { 0 };
        let spent = self.spent.entry(account).or_default();
        *spent += used.as_secs_f64();
        let allowed = match account {
            LESSON => Limits::LESSON.cpu_seconds,
            // An answer that was within the limit must not lose its verdict to being shrunk.
            _ if account % 2 == 1 => 4.0 * self.cpu_seconds,
            _ => self.cpu_seconds,
        };
        *spent > allowed || self.idle_ticks > MOST_IDLE_TICKS
    }
}
