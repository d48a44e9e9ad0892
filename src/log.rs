//! The log of sqldrill's own failures. A worker's standard error goes there too.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tracing::Level;
use tracing_subscriber::fmt::MakeWriter;

/// A longer log makes way for a new one, and is kept beside it until the next does.
const MOST_BYTES: u64 = 1 << 20;

pub fn path(cache_folder: &Path) -> PathBuf {
    cache_folder.join("sqldrill.log")
}

pub fn open(cache_folder: &Path) -> io::Result<File> {
    let path = path(cache_folder);
    fs::create_dir_all(cache_folder)?;
    if path.metadata().is_ok_and(|it| it.len() > MOST_BYTES) {
        fs::rename(&path, path.with_extension("old.log"))?;
    }
    File::options().create(true).append(true).open(path)
}

/// The file is opened for each entry, since workers and other windows write to it too.
pub fn to_file(cache_folder: PathBuf) {
    start(move || -> Box<dyn Write> {
        match open(&cache_folder) {
            Ok(file) => Box::new(file),
            Err(_) => Box::new(io::sink()),
        }
    });
}

pub fn to_standard_error() {
    start(io::stderr);
}

fn start(writer: impl for<'a> MakeWriter<'a> + Send + Sync + 'static) {
    tracing_subscriber::fmt().with_max_level(Level::WARN).with_writer(writer).init();
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        tracing::error!(version = crate::VERSION, "{panic}");
        report(panic);
    }));
}
