//! Keeps every worker busy with chunks of like answers, and gives results back in input order.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::io;
use std::sync::Arc;

use futures_util::future::LocalBoxFuture;
use futures_util::stream::{FuturesUnordered, StreamExt};
use tokio::sync::mpsc;

use super::{Submission, Work};
use crate::grade::{Code, Finding, Grade, Verdict};
use crate::lesson::{Fault, Lab};
use crate::limits::{ANSWER_BYTES, mib};
use crate::report::Record;
use crate::worker::{Pool, Unbuilt};

/// How far input is read ahead of output. This, and not the size of the class, sets memory use.
const WINDOW: usize = 4_096;
const WINDOW_BYTES: usize = 32 << 20;
const CHUNK_BYTES: usize = 2 << 20;
/// How many grades are kept, twice over, for identical answers that come later.
const REMEMBERED: usize = 1_024;

pub enum Stopped {
    Lesson(Vec<Fault>),
    Input(io::Error),
    Output(anyhow::Error),
}

type Cell = Arc<std::sync::OnceLock<Grade>>;

struct LabQueue {
    lab: Arc<Lab>,
    hash: String,
    is_ready: bool,
    /// Each with its number in the input.
    waiting: VecDeque<(usize, String, Cell)>,
}

enum Done {
    Prepared(usize),
    Graded,
}

struct Dispatcher<'a> {
    pool: &'a Pool,
    window: VecDeque<(Submission, Cell)>,
    window_bytes: usize,
    received: usize,
    labs: BTreeMap<usize, LabQueue>,
    recent: [HashMap<(usize, blake3::Hash), Cell>; 2],
    running: FuturesUnordered<LocalBoxFuture<'a, Result<Done, Vec<Fault>>>>,
}

/// `source` is read on a thread of its own, so that waiting for input holds nothing up.
pub async fn grade_all(
    pool: &Pool,
    mut source: impl Iterator<Item = io::Result<Submission>> + Send + 'static,
    mut emit: impl FnMut(Record) -> anyhow::Result<()>,
) -> Result<(), Stopped> {
    let (sender, mut input) = mpsc::channel(64);
    std::thread::spawn(move || {
        source.try_for_each(|next| sender.blocking_send(next).map_err(drop))
    });
    let mut dispatcher = Dispatcher {
        pool,
        window: VecDeque::new(),
        window_bytes: 0,
        received: 0,
        labs: BTreeMap::new(),
        recent: Default::default(),
        running: FuturesUnordered::new(),
    };
    let mut is_open = true;
    while is_open || !dispatcher.window.is_empty() {
        let has_room =
            is_open && dispatcher.window.len() < WINDOW && dispatcher.window_bytes < WINDOW_BYTES;
        if !has_room || input.is_empty() {
            dispatcher.start_chunks();
        }
        tokio::select! {
            biased;
            Some(done) = dispatcher.running.next() => {
                if let Done::Prepared(position) = done.map_err(Stopped::Lesson)? {
                    dispatcher.labs.entry(position).and_modify(|queue| queue.is_ready = true);
                }
            }
            next = input.recv(), if has_room => match next {
                Some(submission) => dispatcher.accept(submission.map_err(Stopped::Input)?),
                None => is_open = false,
            },
            else => return Err(Stopped::Output(anyhow::anyhow!("some answers were never graded"))),
        }
        while let Some(record) = dispatcher.next_record() {
            emit(record).map_err(Stopped::Output)?;
        }
    }
    Ok(())
}

impl Dispatcher<'_> {
    fn accept(&mut self, mut submission: Submission) {
        if matches!(&submission.work, Work::Sql(sql) if sql.len() > ANSWER_BYTES) {
            submission.work = Work::TooLarge;
        }
        if let Ok(lab) = &submission.lab {
            self.labs.entry(lab.position).or_insert_with(|| {
                let (pool, building) = (self.pool, lab.clone());
                self.running.push(Box::pin(async move {
                    match pool.prepare(&building).await {
                        Err(Unbuilt::Lesson(faults)) => Err(faults),
                        // After a failure of ours, grading tries again, and then says `ungraded`.
                        _ => Ok(Done::Prepared(building.position)),
                    }
                }));
                LabQueue {
                    lab: lab.clone(),
                    hash: lab.content_hash(),
                    is_ready: false,
                    waiting: VecDeque::new(),
                }
            });
        }
        let settled = |grade: Grade| Arc::new(grade.into());
        let cell = match (&submission.work, &submission.lab) {
            (Work::Sql(sql), Ok(lab)) => self.enqueue(lab.position, sql),
            (Work::TooLarge, _) => settled(Grade::over_limit(format!(
                "The SQL is longer than the limit of {}.",
                mib(ANSWER_BYTES)
            ))),
            (Work::Unusable(reason), _) => {
                settled(Grade::new(Verdict::Error, vec![Finding::new(Code::BadSubmission, reason)]))
            }
            _ => settled(Grade::new(Verdict::Missing, vec![])),
        };
        self.received += 1;
        self.window_bytes += submission.sql().map_or(0, str::len);
        self.window.push_back((submission, cell));
    }

    /// Identical answers share one cell, and so are graded once.
    fn enqueue(&mut self, position: usize, sql: &str) -> Cell {
        let key = (position, blake3::hash(sql.as_bytes()));
        let cell =
            self.recent.iter().find_map(|known| known.get(&key)).cloned().unwrap_or_else(|| {
                let cell = Cell::default();
                self.labs.entry(position).and_modify(|queue| {
                    queue.waiting.push_back((self.received, sql.to_owned(), cell.clone()))
                });
                cell
            });
        if self.recent[0].len() >= REMEMBERED {
            self.recent = [HashMap::new(), std::mem::take(&mut self.recent[0])];
        }
        self.recent[0].insert(key, cell.clone());
        cell
    }

    /// Gives each free worker a chunk from the lab whose answer has waited longest.
    fn start_chunks(&mut self) {
        let workers = self.pool.settings.workers;
        while self.running.len() < workers {
            let fair_share = self
                .labs
                .values()
                .map(|queue| queue.waiting.len())
                .sum::<usize>()
                .div_ceil(workers);
            let ready =
                self.labs.values_mut().filter(|queue| queue.is_ready && !queue.waiting.is_empty());
            let Some(queue) = ready.min_by_key(|queue| queue.waiting[0].0) else { return };
            let most = queue.lab.dataset.engine.traits().answers_at_once;
            let mut bytes = 0;
            let fits = queue.waiting.iter().take(fair_share.min(most)).take_while(|(_, sql, _)| {
                bytes += sql.len();
                bytes <= CHUNK_BYTES
            });
            let size = fits.count().max(1);
            let (answers, cells): (Vec<_>, Vec<_>) =
                queue.waiting.drain(..size).map(|(_, sql, cell)| (sql, cell)).unzip();
            let (pool, lab) = (self.pool, queue.lab.clone());
            self.running.push(Box::pin(async move {
                for (cell, grade) in cells.iter().zip(pool.grade(&lab, &answers).await?) {
                    cell.get_or_init(|| grade);
                }
                Ok(Done::Graded)
            }));
        }
    }

    fn next_record(&mut self) -> Option<Record> {
        let (submission, cell) = self.window.pop_front_if(|(_, cell)| cell.get().is_some())?;
        self.window_bytes -= submission.sql().map_or(0, str::len);
        let named = submission.lab.as_ref().err().map_or("", String::as_str);
        let mut record =
            Record::new(&submission.student.name, named, cell.get()?, self.pool.settings.seed);
        if let Some(queue) =
            submission.lab.as_ref().ok().and_then(|lab| self.labs.get(&lab.position))
        {
            record = record.of_lab(&queue.lab, &queue.hash, submission.sql());
        }
        record.notes.extend(submission.notes);
        let Submission { student, late, feedback_file, .. } = submission;
        Some(Record { student_id: student.id, late, feedback_file, ..record })
    }
}

impl Submission {
    fn sql(&self) -> Option<&str> {
        if let Work::Sql(sql) = &self.work { Some(sql) } else { None }
    }
}
