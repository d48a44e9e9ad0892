//! PostgreSQL compiled to WebAssembly, in this process, with its files in memory.
//!
//! This is the only file that knows the crate. All else speaks the wire protocol.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use anyhow::Result;
use oliphaunt_seed_wasix_standard::{seed_archive, seed_manifest};
use oliphaunt_wasix::session::{
    CatalogProfile, ClusterSeed, PostgresConfig, PreparedDatabase, ProtocolSession, StartupConfig,
};
use oliphaunt_wasix::{DatabaseStorage, Extension};

use crate::platform;

/// Those that Cargo.toml turns on.
const EXTENSIONS: &str = "btree_gin btree_gist citext fuzzystrmatch hstore ltree pg_trgm pgcrypto \
    tablefunc unaccent uuid-ossp";

pub struct Host {
    session: ProtocolSession,
    files: PreparedDatabase,
}

impl Host {
    pub fn has_extension(name: &str) -> bool {
        EXTENSIONS.split(' ').any(|it| it == name)
    }

    /// An empty cluster, with a superuser's session on it and the files of some extensions.
    pub fn start(settings: &[(&str, &str)], extensions: &[&str]) -> Result<Self> {
        let unpacking = lock_for_unpacking(extensions)?;
        let startup = StartupConfig::default();
        let files = PreparedDatabase::prepare_with_seed(
            DatabaseStorage::Memory,
            CatalogProfile::Standard,
            &startup.username,
            Some(ClusterSeed::new(seed_archive(), seed_manifest())),
        )?;
        let mut config = PostgresConfig::default();
        for (name, value) in settings {
            config.insert(*name, *value);
        }
        let extensions: Vec<_> =
            extensions.iter().filter_map(|name| Extension::by_sql_name(name)).collect();
        let session = files.runtime()?.open_with_extensions(config, startup, &extensions);
        platform::publish_unwind_tables();
        let session = session?;
        if let Some(mut lock) = unpacking {
            lock.write_all(b"unpacked")?;
        }
        Ok(Self { session, files })
    }

    /// Takes whole frontend messages, and gives all that the server says to them.
    pub fn exchange(&mut self, messages: &[u8]) -> Result<Vec<u8>> {
        self.session.send_buffered(messages)
    }
}

/// On first use the crate unpacks its code into the cache folder, where two workers would delete
/// each other's half-written files. Gives a held lock, unless the unpacking has been done.
fn lock_for_unpacking(extensions: &[&str]) -> io::Result<Option<File>> {
    let Some(folder) = std::env::var_os(platform::CACHE_VARIABLE) else { return Ok(None) };
    let name = format!("postgres-{}-{}.lock", crate::VERSION, extensions.join("-"));
    let lock = File::options().create(true).append(true).open(Path::new(&folder).join(name))?;
    if lock.metadata()?.len() > 0 {
        return Ok(None);
    }
    lock.lock()?;
    Ok((lock.metadata()?.len() == 0).then_some(lock))
}

impl Drop for Host {
    fn drop(&mut self) {
        // The crate keeps the memory of whatever it cannot close, and nothing more can be done.
        let _ = self.session.shutdown().and_then(|()| self.files.release());
    }
}
