//! The progress file, on a thread of its own so that a slow disk never holds up typing.

use std::collections::HashMap;
use std::sync::mpsc;
use std::thread::JoinHandle;

use tokio::sync::mpsc::UnboundedSender;

use super::state::Event;
use crate::platform;
use crate::progress::{self, Change, Key, Progress};

/// The draft that this window last read or wrote, for each key.
type Known = HashMap<Key, String>;

type Task = Box<dyn FnOnce(&mut Progress, &mut Known) -> progress::Result<Option<Event>> + Send>;

pub struct Store {
    tasks: mpsc::Sender<Task>,
    thread: JoinHandle<()>,
}

impl Store {
    pub fn start(events: UnboundedSender<Event>) -> Self {
        let (tasks, queue) = mpsc::channel::<Task>();
        let thread = std::thread::spawn(move || {
            let (mut progress, mut known) =
                (Progress::new(&platform::folders().data), Known::new());
            for task in queue {
                let outcome = task(&mut progress, &mut known);
                if let Some(event) =
                    outcome.unwrap_or_else(|error| Some(Event::SaveFailed(error.to_string())))
                {
                    let _ = events.send(event);
                }
            }
        });
        Self { tasks, thread }
    }

    pub fn keep(&self, change: Change) {
        self.send(|progress, _| progress.keep(change).map(|_| None));
    }

    fn send(
        &self,
        task: impl FnOnce(&mut Progress, &mut Known) -> progress::Result<Option<Event>> + Send + 'static,
    ) {
        let _ = self.tasks.send(Box::new(task));
    }

    /// Waits for the answer, which is `None` if the file cannot be read.
    pub fn read<T: Send + 'static>(
        &self,
        query: impl FnOnce(&mut Progress) -> progress::Result<T> + Send + 'static,
    ) -> Option<T> {
        let (reply, answer) = mpsc::channel();
        self.send(move |progress, _| query(progress).map(|found| reply.send(found).ok().and(None)));
        answer.recv().ok()
    }

    /// Notes the draft that an editor started from.
    pub fn note_draft(&self, key: Key, sql: String) {
        self.send(|_, known| Ok(known.insert(key, sql).and(None)));
    }

    pub fn save_draft(&self, key: Key, sql: String) {
        self.send(move |progress, known| {
            let known = known.insert(key.clone(), sql.clone());
            let displaced_rival =
                progress.keep(Change::Draft { key: key.clone(), sql: sql.clone(), known })?;
            Ok(Some(Event::Saved { key, sql, displaced_rival }))
        });
    }

    /// Waits until all that was asked for is done.
    pub fn finish(self) {
        self.send(|progress, _| progress.flush().map(|_| None));
        drop(self.tasks);
        let _ = self.thread.join();
    }
}
