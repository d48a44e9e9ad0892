//! Hearing that files have been saved.

use std::path::Path;
use std::time::Duration;

use notify::{EventKind, RecursiveMode, Watcher};
use tokio::sync::mpsc;

/// An editor's save is several events in quick succession.
const SETTLING: Duration = Duration::from_millis(60);

pub struct Changes {
    watcher: notify::RecommendedWatcher,
    events: mpsc::UnboundedReceiver<()>,
    is_settling: bool,
}

impl Changes {
    /// Listens for changes to the files that `matters` picks.
    pub fn new(matters: impl Fn(&Path) -> bool + Send + 'static) -> notify::Result<Self> {
        let (sender, events) = mpsc::unbounded_channel();
        let watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            if event.is_ok_and(|event| {
                !matches!(event.kind, EventKind::Access(_))
                    && event.paths.iter().any(|path| matters(path))
            }) {
                let _ = sender.send(());
            }
        })?;
        Ok(Self { watcher, events, is_settling: false })
    }

    /// Watches the folder that holds `file`, since editors save by replacing the file.
    pub fn watch_beside(&mut self, file: &Path) -> notify::Result<()> {
        let file = std::path::absolute(file)?;
        self.watcher.watch(file.parent().unwrap_or(&file), RecursiveMode::NonRecursive)
    }

    /// Safe to cancel: a change that was heard is reported by the next call.
    pub async fn next(&mut self) {
        if !self.is_settling && self.events.recv().await.is_none() {
            std::future::pending::<()>().await;
        }
        self.is_settling = true;
        tokio::time::sleep(SETTLING).await;
        while self.events.try_recv().is_ok() {}
        self.is_settling = false;
    }
}
