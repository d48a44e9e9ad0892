//! The progress file, on a thread of its own so that a slow disk never holds up typing.

use std::collections::HashMap;
use std::sync::mpsc;
use std::thread::JoinHandle;

use tokio::sync::mpsc::UnboundedSender;

use super::state::Event;
use crate::platform;
use crate::progress::{self, Key, Progress};

/// The draft that this window last read or wrote, for each key.
type Known = HashMap<Key, String>;

type Task = Box<dyn FnOnce(&Progress, &mut Known) -> progress::Result<Option<Event>> + Send>;

pub struct Store {
    tasks: mpsc::Sender<Task>,
    thread: JoinHandle<()>,
}

impl Store {
    pub fn start(events: UnboundedSender<Event>) -> Self {
        let (tasks, queue) = mpsc::channel::<Task>();
        let thread = std::thread::spawn(move || {
            let (mut open, mut known) = (None, Known::new());
            for task in queue {
                // Opening is tried again each time, so that saving resumes once the cause is gone.
                let opened =
                    open.take().map_or_else(|| Progress::open(&platform::folders().data), Ok);
                let outcome = opened.and_then(|progress| task(open.insert(progress), &mut known));
                if let Some(event) =
                    outcome.unwrap_or_else(|error| Some(Event::SaveFailed(error.to_string())))
                {
                    let _ = events.send(event);
                }
            }
        });
        Self { tasks, thread }
    }

    pub fn write(&self, change: impl FnOnce(&Progress) -> progress::Result<()> + Send + 'static) {
        let _ = self.tasks.send(Box::new(|progress, _| change(progress).map(|()| None)));
    }

    /// Waits for the answer, which is `None` if the file cannot be read.
    pub fn read<T: Send + 'static>(
        &self,
        query: impl FnOnce(&Progress) -> progress::Result<T> + Send + 'static,
    ) -> Option<T> {
        let (reply, answer) = mpsc::channel();
        self.write(move |progress| query(progress).map(|found| drop(reply.send(found))));
        answer.recv().ok()
    }

    /// Notes the draft that an editor started from.
    pub fn note_draft(&self, key: Key, sql: String) {
        let _ = self.tasks.send(Box::new(|_, known| Ok(known.insert(key, sql).and(None))));
    }

    pub fn save_draft(&self, key: Key, sql: String) {
        let _ = self.tasks.send(Box::new(move |progress, known| {
            let displaced_rival =
                progress.save_draft(&key, &sql, known.get(&key).map(String::as_str))?;
            known.insert(key.clone(), sql.clone());
            Ok(Some(Event::Saved { key, sql, displaced_rival }))
        }));
    }

    /// Waits until all that was asked for is done.
    pub fn finish(self) {
        drop(self.tasks);
        let _ = self.thread.join();
    }
}
