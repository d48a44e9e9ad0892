//! Built suites on disk. The cache is only ever a saving: any trouble with it means building again.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use tempfile::TempDir;

use super::protocol::Encoded;
use crate::output::write_whole;

const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 3_600);

pub struct Cache {
    folder: PathBuf,

    engines: PathBuf,
    /// Stands in for a cache folder that cannot be written.
    stand_in: OnceLock<Option<TempDir>>,
}

impl Cache {
    pub fn new(folder: &Path) -> Self {
        let engines = folder.join("engines");
        Self {
            folder: folder.join("suites"),

            engines: std::path::absolute(&engines).unwrap_or(engines),
            stand_in: OnceLock::new(),
        }
    }

    /// Where an engine may unpack itself, which it cannot do without.
    pub fn engine_folder(&self) -> &Path {
        let stand_in = self.stand_in.get_or_init(|| {
            let trial = fs::create_dir_all(&self.engines)
                .and_then(|()| tempfile::tempfile_in(&self.engines));
            trial.err().and_then(|_| tempfile::tempdir().ok())
        });
        stand_in.as_ref().map_or(&self.engines, TempDir::path)
    }

    /// Another build of the program may make other suites.
    fn path(&self, key: &str) -> PathBuf {
        self.folder.join(&blake3::hash(format!("{} {key}", crate::BUILD).as_bytes()).to_hex()[..32])
    }

    pub fn get(&self, key: &str) -> Option<Encoded> {
        let bytes = fs::read(self.path(key)).ok()?;
        let (checksum, suite) = bytes.split_first_chunk::<32>()?;
        (blake3::hash(suite) == *checksum).then(|| suite.into())
    }

    pub fn put(&self, key: &str, suite: &[u8]) {
        let bytes = [blake3::hash(suite).as_bytes(), suite].concat();
        if let Err(error) = write_whole(&self.path(key), &bytes) {
            tracing::warn!("cannot keep a suite in {}: {error}", self.folder.display());
        }
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            let age =
                entry.metadata().and_then(|it| it.modified()).ok().and_then(|it| it.elapsed().ok());
            if age.is_some_and(|age| age > KEPT_FOR) {
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}
