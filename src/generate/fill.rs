//! Random rows that keep to keys and foreign keys, and are dense in ties, NULLs and near-copies.

use std::collections::HashSet;

use fastrand::Rng;

use super::domain::{ColumnValues, Domain, Role};
use crate::engine::{Link, Schema, TableDef};

use crate::value::{Database, Row, Value, key_text};

const ATTEMPTS_PER_ROW: usize = 5;

/// What stays the same from one database to the next.
pub struct Palette {
    pub domains: Vec<Domain>,
    pub columns: Vec<Vec<ColumnValues>>,
    pub links: Vec<Link>,
    /// A few visible rows of each table, to copy from.
    pub samples: Database,
    /// For each column, whether the solution names it.
    pub is_read: Vec<Vec<bool>>,
    /// The lab's lengths of time, in microseconds.
    pub intervals: Vec<i64>,
}

/// The character of one database.
pub struct Filler<'a> {
    schema: &'a Schema,
    palette: &'a Palette,
    rng: &'a mut Rng,
    /// For each domain, the few values in use.
    pools: Vec<Vec<usize>>,
    null_rates: Vec<Vec<f64>>,
    copy_rate: f64,
    /// For each table, how many of its first rows are known to matter to the solution.
    seeded: Vec<usize>,
    /// Children crowd onto this many parents, leaving the others childless.
    favoured_parents: usize,
    /// Whether a key that others refer to may go beyond its pool to make more rows.
    keys_overflow: bool,
}

pub fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.u32(..choices.len() as u32) as usize]
}

/// Each of a row's unique keys that holds no NULL, with its index.
pub fn unique_keys(table: &TableDef, row: &Row) -> Vec<(usize, String)> {
    let keys = table.unique.iter().enumerate();
    keys.filter_map(|(at, key)| Some((at, key_text(row, key)?))).collect()
}

fn sample(rng: &mut Rng, from: &[usize], count: usize) -> Vec<usize> {
    let mut left = from.to_vec();
    (0..count.min(from.len()))
        .map(|_| left.swap_remove(rng.u32(..left.len() as u32) as usize))
        .collect()
}

/// `turn` counts the databases made, so that every boundary gets one.
fn pool(rng: &mut Rng, domain: &Domain, width: usize, turn: usize) -> Vec<usize> {
    let mut pool = Vec::new();
    let leans_on_constants = !domain.boundaries.is_empty() && rng.f64() < 0.75;
    for count in 0..if leans_on_constants { pick(rng, &[1, 2, 2, 3]) } else { 0 } {
        let choice = if count == 0 { turn } else { rng.u16(..).into() };
        let boundary = &domain.boundaries[choice % domain.boundaries.len()];
        let count = if rng.f64() < 0.7 { boundary.len().min(6) } else { width };
        pool.extend(sample(rng, boundary, count));
    }
    if rng.f64() < 0.4 {
        let count = pick(rng, &[1, 1, 2, 3]);
        pool.extend(sample(rng, &domain.unusual, count));
    }
    let wanted = width.saturating_sub(pool.len()).max(usize::from(rng.f64() < 0.6));
    // The first few values make ids of different kinds coincide, which shows a join on the wrong one.
    let reach = if rng.f64() < 0.5 { wanted + 1 } else { usize::MAX };
    pool.extend(sample(rng, &domain.ordinary[..reach.min(domain.ordinary.len())], wanted));
    // Few values make for many ties.
    if rng.f64() < 0.25 { sample(rng, &pool, width.max(2)) } else { pool }
}

impl<'a> Filler<'a> {
    pub fn new(
        schema: &'a Schema,
        palette: &'a Palette,
        rng: &'a mut Rng,
        start: &Database,
        turn: usize,
    ) -> Self {
        let spread = pick(rng, &[2, 3, 3, 4, 6]);
        let pools = (palette.domains.iter())
            .map(|domain| {
                let width = pick(rng, &[spread, spread, spread, spread + 2, 2, 1, 8]);
                // Keys that meet need room for rows that match and rows that do not.
                let is_shared_key = domain.members.len() > 1
                    && domain
                        .members
                        .iter()
                        .any(|&(table, at)| schema.tables[table].unique.contains(&vec![at]));
                pool(rng, domain, if is_shared_key { width + spread } else { width }, turn)
            })
            .collect();
        let rates: &[f64] =
            pick(rng, &[&[0.0][..], &[0.0, 0.15, 0.3], &[0.1, 0.2], &[0.0, 0.2, 0.4, 0.7]]);
        let mut null_rate = |not_null| if not_null { 0.0 } else { pick(rng, rates) };
        let null_rates = schema
            .tables
            .iter()
            .map(|it| it.columns.iter().map(|it| null_rate(it.not_null)).collect())
            .collect();
        let copy_rate = pick(rng, &[0.1, 0.3, 0.5]);
        let favoured_parents = pick(rng, &[2, 3, 4, 6, 100]);
        let seeded = start.0.iter().map(Vec::len).collect();
        Self {
            schema,
            palette,
            seeded,
            pools,
            null_rates,
            copy_rate,
            favoured_parents,
            keys_overflow: rng.bool(),
            rng,
        }
    }

    /// Keeps to one or two values of each key, so that even a few rows meet.
    pub fn narrowed(mut self) -> Self {
        for (pool, domain) in self.pools.iter_mut().zip(&self.palette.domains) {
            if domain.role == Role::Key {
                let count = pick(self.rng, &[1, 1, 2]);
                *pool = sample(self.rng, pool, count);
            }
        }
        self
    }

    /// Adds rows to a table until it has `size`, or no more will fit its keys.
    pub fn fill(
        &mut self,
        database: &mut Database,
        table: usize,
        size: usize,
        lean_on_samples: bool,
    ) {
        let keys = &self.schema.tables[table].unique;
        let key_of = |row: &Row| unique_keys(&self.schema.tables[table], row);
        let mut taken: HashSet<_> = database.0[table].iter().flat_map(key_of).collect();
        for _ in database.0[table].len()..size {
            let Some(mut row) = self.row(database, table, lean_on_samples) else { continue };
            for attempt in 0..ATTEMPTS_PER_ROW {
                if !self.attach(database, table, &mut row, attempt > 0) {
                    break;
                }
                let own = key_of(&row);
                let Some(&(clash, _)) = own.iter().find(|key| taken.contains(key)) else {
                    taken.extend(own);
                    database.0[table].push(row);
                    break;
                };
                let column = pick(self.rng, &keys[clash]);
                let is_private =
                    self.palette.domains[self.palette.columns[table][column].domain].members.len()
                        == 1;
                let overflows =
                    attempt >= 2 && (self.keys_overflow || (is_private && keys[clash].len() == 1));
                row[column] =
                    self.cell(table, column, overflows).unwrap_or_else(|| row[column].clone());
            }
        }
    }

    fn cell(&mut self, table: usize, column: usize, overflows: bool) -> Option<Value> {
        if self.rng.f64() < self.null_rates[table][column] {
            return Some(Value::Null);
        }
        let ColumnValues { domain, values } = &self.palette.columns[table][column];
        let all = &self.palette.domains[*domain];
        let wider = if self.rng.bool() { &all.ordinary } else { &all.spare };
        let source = if overflows { wider } else { &self.pools[*domain] };
        let drawn = (0..4)
            .filter(|_| !source.is_empty())
            .find_map(|_| values[pick(self.rng, source)].clone());
        drawn.or_else(|| {
            let legal: Vec<_> =
                values.iter().flatten().take(if overflows { usize::MAX } else { 4 }).collect();
            if legal.is_empty() {
                return (!self.schema.tables[table].columns[column].not_null)
                    .then_some(Value::Null);
            }
            Some(pick(self.rng, &legal).clone())
        })
    }

    /// A fresh row, or one that repeats most of an existing row of this table or of a similar one.
    fn row(&mut self, database: &Database, table: usize, lean_on_samples: bool) -> Option<Row> {
        let columns = &self.schema.tables[table].columns;
        let mut row: Row =
            (0..columns.len()).map(|at| self.cell(table, at, false)).collect::<Option<_>>()?;
        let shared = |other: usize| {
            columns
                .iter()
                .filter(|it| self.schema.tables[other].position(&it.name).is_some())
                .count()
        };
        let twin =
            (0..table).filter(|&other| shared(other) >= 3).max_by_key(|&other| shared(other));
        let (from, rows) = match self.rng.f64() {
            _ if lean_on_samples => (table, &self.palette.samples.0[table][..]),
            _ if self.seeded[table] > 0 && self.rng.f64() < 0.4 => {
                (table, &database.0[table][..self.seeded[table].min(database.0[table].len())])
            }
            // A staged row and its stored twin, alike in all but one column, are what a load turns on.
            chance if let Some(twin) = twin.filter(|_| chance > 0.65) => {
                (twin, &database.0[twin][..])
            }
            chance if chance >= self.copy_rate => return Some(row),
            _ => {
                let from =
                    if self.rng.bool() { table } else { self.rng.u32(..=table as u32) as usize };
                (from, &database.0[from][..])
            }
        };
        if rows.is_empty() {
            return Some(row);
        }
        let model = &rows[self.rng.u32(..rows.len() as u32) as usize];
        let change_rate = pick(self.rng, &[0.0, 0.0, 0.2, 0.4]);
        let changed = self.rng.u32(..=columns.len() as u32) as usize;
        for (at, column) in columns.iter().enumerate() {
            let Some(source) = self.schema.tables[from].position(&column.name) else { continue };
            let legal = &self.palette.columns[table][at].values;
            let fits = from == table
                || if model[source].is_null() {
                    !column.not_null
                } else {
                    legal.iter().flatten().any(|it| *it == model[source])
                };
            // NULL beside 0, in rows that are otherwise alike, is what tells them apart.
            let zero = legal
                .iter()
                .flatten()
                .find(|it| it.as_f64() == Some(0.0))
                .filter(|_| !column.not_null);
            match zero {
                Some(zero) if model[source].is_null() && self.rng.f64() < 0.3 => {
                    row[at] = zero.clone()
                }
                Some(zero) if model[source].same(zero) && self.rng.f64() < 0.3 => {
                    row[at] = Value::Null
                }
                _ if fits && at != changed && self.rng.f64() >= change_rate => {
                    row[at] = model[source].clone()
                }
                _ => {}
            }
        }
        Some(row)
    }

    /// Points the row's foreign keys at parents. Says whether that could be done.
    fn attach(&mut self, database: &Database, table: usize, row: &mut Row, may_move: bool) -> bool {
        let columns = &self.schema.tables[table].columns;
        let mut settled: Vec<usize> = Vec::new();
        for link in self.palette.links.iter().filter(|link| link.child == table) {
            let Some(wanted) = key_text(row, &link.columns) else { continue };
            let pairs = || link.columns.iter().zip(&link.parent_columns);
            let own_row = row.clone();

            let may_loop = link.parent == table
                && self.schema.dialect.traits().allows_own_parent
                && self.rng.f64() < 0.1;
            let candidates = database.0[link.parent].iter().chain(may_loop.then_some(&own_row));
            let agrees = |parent: &&Row| {
                pairs().all(|(at, &source)| {
                    !parent[source].is_null()
                        && (!settled.contains(at) || row[*at].same(&parent[source]))
                })
            };
            let parents: Vec<_> = candidates.filter(agrees).collect();
            let has_parent = parents
                .iter()
                .any(|parent| key_text(parent, &link.parent_columns).as_ref() == Some(&wanted));
            if parents.is_empty() {
                match link.columns.iter().find(|&&at| !columns[at].not_null) {
                    Some(&at) => row[at] = Value::Null,
                    None => return false,
                }
            } else if !has_parent || may_loop || (may_move && self.rng.f64() < 0.3) {
                let reach =
                    if may_move { parents.len() } else { parents.len().min(self.favoured_parents) };
                let parent = if may_loop {
                    parents[parents.len() - 1]
                } else {
                    pick(self.rng, &parents[..reach])
                };
                for (&at, &source) in pairs() {
                    let is_text = columns[at].kind == crate::value::Kind::Text
                        && !columns[at].declared.is_empty();
                    row[at] = if is_text {
                        Value::text(parent[source].to_string())
                    } else {
                        parent[source].clone()
                    };
                }
            }
            settled.extend(&link.columns);
        }
        true
    }
}
