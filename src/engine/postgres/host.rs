//! PostgreSQL compiled to WebAssembly, in this process, with its files in memory.
//!
//! This is the only file that knows the crate. All else speaks the wire protocol.

use anyhow::Result;
use oliphaunt_seed_wasix_standard::{seed_archive, seed_manifest};
use oliphaunt_wasix::session::{
    CatalogProfile, ClusterSeed, PostgresConfig, PreparedDatabase, ProtocolSession, StartupConfig,
};
use oliphaunt_wasix::{DatabaseStorage, Extension};

use crate::platform;

pub struct Host {
    session: ProtocolSession,
    files: PreparedDatabase,
}

impl Host {
    pub fn has_extension(name: &str) -> bool {
        Extension::by_sql_name(name).is_some()
    }

    /// An empty cluster, with a superuser's session on it and the files of some extensions.
    pub fn start(settings: &[(&str, &str)], extensions: &[&str]) -> Result<Self> {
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
        Ok(Self { session: session?, files })
    }

    /// Takes whole frontend messages, and gives all that the server says to them.
    pub fn exchange(&mut self, messages: &[u8]) -> Result<Vec<u8>> {
        self.session.send_buffered(messages)
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        // The crate keeps the memory of whatever it cannot close, and nothing more can be done.
        let _ = self.session.shutdown().and_then(|()| self.files.release());
    }
}
