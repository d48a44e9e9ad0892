//! One engine, and what is known to be in it.

use super::{Effort, Engine, Schema, Series, SqlError, breakdown};
use crate::value::Database;

pub struct Bench {
    pub engine: Box<dyn Engine>,
    is_writable: bool,
    has_rules: bool,
    catalog: Catalog,
    resident: Database,
    /// Whether `resident` went in as a large database.
    is_large: bool,
    /// Whether it went in as part of a series, and in which.
    series: Series,
    /// Rows may have changed since `resident` was read.
    written: bool,
    /// Sequences may have been drawn on, even if the rows are as they were.
    counters_moved: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Catalog {
    Unmade,
    Sound,
    /// A script may have changed it.
    InDoubt,
    Spoiled,
}

impl Bench {
    pub fn new(engine: Box<dyn Engine>, schema: &Schema, is_writable: bool) -> Self {
        Self {
            engine,
            is_writable,
            has_rules: schema.has_rules(),
            catalog: Catalog::Unmade,
            resident: Database::default(),
            is_large: false,
            series: Series::Off,
            written: false,
            counters_moved: false,
        }
    }

    /// Makes the tables hold exactly these rows.
    pub fn fill(
        &mut self,
        schema: &Schema,
        database: &Database,
        effort: Effort,
    ) -> Result<(), SqlError> {
        self.engine.set_effort(effort);
        let starts_over = self.is_large != effort.large
            || (self.series != effort.series && effort.series != Series::Later)
            || (self.counters_moved && effort.series == Series::First);
        let is_ready =
            !self.written && !starts_over && !self.counters_moved && self.resident == *database;

        let is_new = !self.keep_catalog(schema, !is_ready)?;
        if is_ready && !is_new {
            return Ok(());
        }
        let is_all_stale = self.written || starts_over;
        let tables = self.resident.0.iter().zip(&database.0);
        let stale: Vec<_> = tables.map(|(had, wanted)| is_all_stale || had != wanted).collect();
        // Until all is in, so that a refused row leaves nothing to be trusted.
        self.written = true;
        if self.has_rules {
            self.engine.enforce(false)?;
        }
        self.engine.refill(database, &stale, is_new)?;
        for at in (0..stale.len()).filter(|&at| stale[at]) {
            self.resident.0[at].clone_from(&database.0[at]);
        }
        if self.is_writable {
            self.engine.enforce(true)?;
        }
        (self.written, self.counters_moved) = (false, false);
        (self.is_large, self.series) = (effort.large, effort.series);
        Ok(())
    }

    /// Makes the catalog again unless it is fit as it stands, and says which.
    fn keep_catalog(&mut self, schema: &Schema, is_refilling: bool) -> Result<bool, SqlError> {
        let is_fit = match self.catalog {
            Catalog::Unmade | Catalog::Spoiled => false,
            _ if self.engine.is_worn(is_refilling) => false,
            Catalog::InDoubt => self.engine.keeps_catalog(),
            Catalog::Sound => true,
        };
        if !is_fit {
            if std::mem::replace(&mut self.catalog, Catalog::Spoiled) != Catalog::Unmade {
                self.engine.reset().inspect_err(breakdown::note)?;
            }
            // The first time, it may be the schema that is at fault.
            let has_worked = !self.resident.0.is_empty();
            self.engine.define(schema).inspect_err(|error| {
                if has_worked {
                    breakdown::note(error)
                }
            })?;
            self.resident = Database::empty(schema.tables.len());
            self.written = true;
        }
        self.catalog = Catalog::Sound;
        Ok(is_fit)
    }

    /// Rows may be about to change, and with `may_define` more than rows.
    pub fn expect_writes(&mut self, may_define: bool) {
        self.written = true;
        if may_define && self.catalog == Catalog::Sound {
            self.catalog = Catalog::InDoubt;
        }
    }

    /// Takes note of the rows that a script has left, where that saves refilling the other tables.
    pub fn holds(&mut self, database: &Database) {
        if self.written && self.engine.adopts(&self.resident, database) {
            self.resident.clone_from(database);
            (self.written, self.counters_moved) = (false, true);
        }
    }
}
