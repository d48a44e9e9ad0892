//! A database pieced together from many small ones, each under keys of its own.
//!
//! In random rows few get past all of a solution's filters and joins. A piece is either a few rows
//! about one key, or rows known to get past with a cell or two disturbed. So one run tries dozens of
//! near misses, which matters most on DuckDB, where runs are few.

use std::collections::{HashMap, HashSet};

use fastrand::Rng;

use super::domain::{Domain, Role};
use super::fill::{Filler, Palette, pick, unique_keys};
use super::nudge::Nudger;
use crate::engine::Schema;
use crate::value::{Database, Value, key_text};

pub struct Mosaic<'a> {
    schema: &'a Schema,
    palette: &'a Palette,
    rng: &'a mut Rng,
    database: Database,
    /// For each table, the unique keys in use.
    taken: Vec<HashSet<(usize, String)>>,
    /// For each domain, how often a piece gets values of its own, and how many have been given out.
    labels: Vec<(f64, usize)>,
}

impl<'a> Mosaic<'a> {
    pub fn new(schema: &'a Schema, palette: &'a Palette, rng: &'a mut Rng) -> Self {
        let rate = |domain: &Domain| match domain.role {
            Role::Key => pick(rng, &[1.0, 1.0, 0.8, 0.5]),
            Role::Name => pick(rng, &[0.0, 0.3, 1.0]),
            Role::Other => 0.0,
        };
        let labels = palette.domains.iter().map(rate).map(|rate| (rate, 0)).collect();
        let tables = schema.tables.len();
        let taken = vec![HashSet::new(); tables];
        Self { schema, palette, rng, database: Database::empty(tables), taken, labels }
    }

    /// About `size` rows in the largest table. `seeds` are small databases on which the solution does something.
    pub fn assemble(mut self, mut seeds: Vec<Database>, size: usize) -> Database {
        // A change that all pieces share makes a large group of, say, rows with a NULL.
        for seed in &mut seeds {
            if self.rng.bool() {
                self.nudge(seed);
            }
        }
        for _ in 0..size {
            let seed = seeds.get(self.rng.u32(..seeds.len().max(1) as u32) as usize);
            let mut piece = match seed.filter(|_| self.rng.f64() < 0.6) {
                Some(seed) => self.near_miss(seed),
                None => self.story(),
            };
            self.relabel(&mut piece);
            self.add(piece);
            let is_full = self.database.0.iter().any(|rows| rows.len() >= size);
            if is_full || self.database.row_count() >= 3 * size {
                break;
            }
        }
        self.database
    }

    fn story(&mut self) -> Database {
        let mut piece = Database::empty(self.schema.tables.len());
        let sizes: Vec<_> = piece.0.iter().map(|_| pick(self.rng, &[1, 1, 2, 2, 3])).collect();
        let turn = self.rng.u16(..).into();
        let mut filler = Filler::new(self.schema, self.palette, self.rng, &piece, turn).narrowed();
        for (table, size) in sizes.into_iter().enumerate() {
            filler.fill(&mut piece, table, size, false);
        }
        piece
    }

    fn near_miss(&mut self, seed: &Database) -> Database {
        let mut piece = seed.clone();
        if self.rng.f64() < 0.3 {
            let table = self.rng.u32(..piece.0.len() as u32) as usize;
            let size = piece.0[table].len() + 1;
            let turn = self.rng.u16(..).into();
            let mut filler = Filler::new(self.schema, self.palette, self.rng, &piece, turn);
            filler.fill(&mut piece, table, size, false);
        }
        for _ in 0..pick(self.rng, &[1, 1, 2, 2, 3]) + piece.row_count() / 4 {
            self.nudge(&mut piece);
        }
        piece
    }

    fn nudge(&mut self, piece: &mut Database) {
        Nudger { schema: self.schema, palette: self.palette, rng: self.rng, piece }.nudge();
    }

    /// Swaps a piece's keys for unused ones, in the same order. The lab's own constants stay.
    fn relabel(&mut self, piece: &mut Database) {
        let Palette { domains, columns, .. } = self.palette;
        for (domain, (rate, given)) in domains.iter().zip(&mut self.labels) {
            if self.rng.f64() >= *rate {
                continue;
            }
            let is_constant = |cell: &Value| {
                let mut constants = domain.boundaries.iter().flatten();
                cell.as_text().is_some() && constants.any(|&at| domain.values[at] == *cell)
            };
            let cells =
                |&(table, at): &(usize, usize)| piece.0[table].iter().map(move |row| &row[at]);
            let mut old: Vec<_> = domain.members.iter().flat_map(cells).collect();
            old.retain(|cell| !cell.is_null() && !is_constant(cell));
            old.sort_by(|a, b| a.order(b));
            old.dedup_by(|a, b| a.same(b));
            let Some(fresh) = domain.spare.get(*given..*given + old.len()) else { continue };
            *given += old.len();
            let spelling = |cell: &Value| key_text(std::slice::from_ref(cell), &[0]);
            let new: HashMap<_, _> = old.into_iter().map(spelling).zip(fresh).collect();
            for &(table, at) in &domain.members {
                for row in &mut piece.0[table] {
                    let label = new.get(&spelling(&row[at]));
                    if let Some(value) =
                        label.and_then(|&&it| columns[table][at].values[it].clone())
                    {
                        row[at] = value;
                    }
                }
            }
        }
    }

    /// Adds the rows whose keys are free.
    fn add(&mut self, piece: Database) {
        for (table, rows) in piece.0.into_iter().enumerate() {
            for row in rows {
                let keys = unique_keys(&self.schema.tables[table], &row);
                if keys.iter().all(|key| !self.taken[table].contains(key)) {
                    self.taken[table].extend(keys);
                    self.database.0[table].push(row);
                }
            }
        }
    }
}
