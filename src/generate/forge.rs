//! Makes legal databases for a lab: fill, check, repair, and remove what still breaks a rule.

use std::sync::Arc;

use fastrand::Rng;

use super::checks::{apply_column_checks, keep_allowed};
use super::domain::domains;
use super::facts::Facts;
use super::fill::{Filler, Palette};
use super::mosaic::Mosaic;
use super::nudge::Nudger;
use super::shrink::without_orphans;
use crate::dataset::LoadedDataset;
use crate::engine::{Access, Purpose, Sandbox, Scan, Schema, Script, SqlError, TableDef};
use crate::lesson::{Dataset, Fault};
use crate::sql::{self, Tokens};
use crate::value::{Database, Row, Table};

const SIZES: [usize; 8] = [12, 6, 16, 9, 4, 20, 12, 3];
const FILL_ROUNDS: usize = 3;
const PRUNE_ROUNDS: usize = 12;
/// Enough for each piece of a mosaic to have keys of its own.
const SPARE_VALUES: usize = 60;
const MOST_MODEL_ROWS: usize = 30;

/// How a database is made.
#[derive(Clone, Copy)]
pub enum Recipe {
    Random,
    /// Many small pieces, up to this many rows in a table.
    Mosaic(usize),
    /// A mosaic in which one column's times are later than all others.
    Lopsided(usize),
}

pub struct Forge {
    /// The lab's tables, and any others that its dataset's rules tie them to.
    schema: Arc<Schema>,
    lab_schema: Arc<Schema>,
    /// Needed only for repairs, or for tables that the lab's own sandbox lacks.
    workshop: Option<Sandbox>,
    palette: Palette,
    /// For each table, the checks that span columns.
    row_checks: Vec<Vec<String>>,
    repair: Option<Script>,
    assume: Vec<String>,
    largest_threshold: usize,
    rng: Rng,
    made: usize,
    /// Small databases on which the solution does something, to grow larger ones from.
    seeds: Vec<Database>,
    /// Further small databases for mosaics to vary: the visible rows, and some that catch a mutant.
    models: Vec<Database>,
    /// Why the latest database could not be made.
    pub last_problem: Option<String>,
}

impl Forge {
    pub fn new(
        whole: &LoadedDataset,
        dataset: &Dataset,
        solution: &str,
        sandbox: &mut Sandbox,
        seed: u64,
    ) -> Result<Self, Fault> {
        let lab_schema = sandbox.schema.clone();
        let repairs = dataset
            .repair
            .iter()
            .flat_map(|it| sql::split(&it.text, lab_schema.dialect))
            .map(|it| it.sql);
        let (mut repairs, mut assume): (Vec<_>, Vec<_>) =
            (repairs.collect(), dataset.assume.iter().map(|it| it.text.clone()).collect());
        let schema =
            Arc::new(entangled(&whole.schema, &lab_schema, &[&repairs[..], &assume].concat()));
        // A statement that names no table of the dataset works on the repair's own helper tables.
        let applies = |sql: &String| schema.covers(&whole.schema, sql);
        repairs.retain(applies);
        assume.retain(applies);

        let place = dataset.repair.as_ref().unwrap_or(&dataset.schema);
        let broken = |error: SqlError| place.at.fault(format!("Cannot generate data: {error}"));
        let repair = (!repairs.is_empty()).then(|| {
            Script::admit(&repairs.join(";\n"), &schema, Access::Write).map(Script::trusted)
        });
        let needs_workshop = repair.is_some() || schema.tables.len() > lab_schema.tables.len();
        let workshop = needs_workshop.then(|| Sandbox::new(schema.clone(), Purpose::Anything));

        let checks = schema.tables.iter().flat_map(|table| &table.checks);
        let views =
            schema.extras.iter().filter(|sql| Tokens::new(sql, schema.dialect).mentions("VIEW"));
        let texts =
            [solution].into_iter().chain(checks.chain(views).chain(&assume).map(String::as_str));
        let facts = Facts::gather(&schema, texts);
        let largest_threshold = facts.thresholds.last().copied().unwrap_or(0);
        let visible = schema.take_from(&whole.schema, &whole.visible);
        let (domains, columns) =
            domains(&schema, &visible, &facts, SPARE_VALUES.max(3 * largest_threshold));
        let samples = Database(
            visible.0.iter().map(|rows| rows.iter().take(50).cloned().collect()).collect(),
        );
        let words = Tokens::new(solution, schema.dialect);
        let read =
            |table: &TableDef| table.columns.iter().map(|it| words.mentions(&it.name)).collect();
        let is_read = schema.tables.iter().map(read).collect();
        let intervals = facts.intervals.into_iter().collect();
        let models = Vec::from_iter(
            Some(visible).filter(|it| (1..=MOST_MODEL_ROWS).contains(&it.row_count())),
        );
        let mut forge = Self {
            palette: Palette {
                domains,
                columns,
                links: schema.links(),
                samples,
                is_read,
                intervals,
            },
            repair: repair.transpose().map_err(broken)?,
            row_checks: Vec::new(),
            rng: Rng::with_seed(seed),
            made: 0,
            seeds: vec![],
            models,
            last_problem: None,
            schema,
            lab_schema,
            workshop,
            assume,
            largest_threshold,
        };
        sandbox
            .stage(&Database::empty(forge.lab_schema.tables.len()), Scan::Forward)
            .map_err(broken)?;
        forge.row_checks = apply_column_checks(&forge.schema, &mut forge.palette, sandbox);

        let checker = forge.workshop.as_mut().unwrap_or(sandbox);
        checker
            .stage(&Database::empty(forge.schema.tables.len()), Scan::Forward)
            .map_err(broken)?;
        if forge.assume.iter().any(|rule| checker.ask(rule).is_err()) {
            // One that fails on the visible rows has been reported, and must not hide other faults.
            // One that only fails on none, as by dividing by a count, is still a rule.
            let visible = forge.schema.take_from(&whole.schema, &whole.visible);
            checker.stage(&visible, Scan::Forward).map_err(broken)?;
            forge.assume.retain(|rule| checker.ask(rule).is_ok());
        }
        Ok(forge)
    }

    /// The `assume` rules that can be checked on the lab's tables alone.
    pub fn lab_rules(&self) -> Vec<String> {
        let is_within = |sql: &&String| self.lab_schema.covers(&self.schema, sql);
        self.assume.iter().filter(is_within).cloned().collect()
    }

    /// Makes later databases denser in rows like these, which get past the solution's filters.
    pub fn add_seed(&mut self, database: &Database) {
        self.seeds.push(self.widened(database));
    }

    /// Gives mosaics some rows to vary.
    pub fn add_model(&mut self, database: &Database) {
        if database.row_count() <= MOST_MODEL_ROWS {
            self.models.push(self.widened(database));
        }
    }

    /// A database of the lab's tables, with the forge's further tables empty.
    fn widened(&self, database: &Database) -> Database {
        without_orphans(&self.schema, self.schema.take_from(&self.lab_schema, database))
    }

    pub fn model_count(&self) -> usize {
        self.models.len()
    }

    pub fn seed_count(&self) -> usize {
        self.seeds.len()
    }

    /// How many of the first databases are the deliberately sparse ones.
    pub fn edge_cases(&self) -> usize {
        2 + if self.lab_schema.tables.len() > 1 { self.lab_schema.tables.len().min(4) } else { 0 }
    }

    /// The next database, unless this attempt could not be made legal.
    pub fn next(&mut self, recipe: Recipe, sandbox: &mut Sandbox) -> Option<Database> {
        let database = match recipe {
            Recipe::Random => self.random(sandbox),
            Recipe::Mosaic(size) => self.mosaic(size, false, sandbox),
            Recipe::Lopsided(size) => self.mosaic(size, true, sandbox),
        };
        let mut workshop = self.workshop.take();
        let legal = self.make_legal(database, workshop.as_mut().unwrap_or(sandbox));
        self.workshop = workshop;
        let database = legal.map_err(|error| self.last_problem = Some(error.message)).ok()?;
        Some(self.lab_schema.take_from(&self.schema, &database))
    }

    fn random(&mut self, sandbox: &mut Sandbox) -> Database {
        let sizes = self.sizes();
        self.made += 1;
        let seed = self.seeds.get(self.rng.u32(..2 * self.seeds.len() as u32 + 1) as usize);
        let mut database = seed.cloned().unwrap_or_else(|| Database::empty(sizes.len()));
        let mut filler =
            Filler::new(&self.schema, &self.palette, &mut self.rng, &database, self.made);
        for (table, &size) in sizes.iter().enumerate() {
            let checks = &self.row_checks[table];
            for round in 0..if checks.is_empty() { 1 } else { FILL_ROUNDS } {
                let is_starved = round > 0 && database.0[table].len() <= size / 8;
                filler.fill(&mut database, table, size, is_starved);
                keep_allowed(sandbox, &self.schema.tables[table], checks, &mut database.0[table]);
                database = without_orphans(&self.schema, database);
                if 3 * database.0[table].len() >= 2 * size {
                    break;
                }
            }
        }
        database
    }

    fn mosaic(&mut self, size: usize, is_lopsided: bool, sandbox: &mut Sandbox) -> Database {
        let Self { schema, palette, rng, .. } = self;
        let models = [&self.seeds[..], &self.models].concat();
        let mut database = Mosaic::new(schema, palette, rng).assemble(models, size);
        if is_lopsided {
            Nudger { schema, palette, rng, piece: &mut database }.put_ahead();
        }
        for (table, rows) in database.0.iter_mut().enumerate() {
            keep_allowed(sandbox, &schema.tables[table], &self.row_checks[table], rows);
        }
        without_orphans(schema, database)
    }

    /// First no rows, then one row each, then each table empty in turn, then anything.
    fn sizes(&mut self) -> Vec<usize> {
        let is_edge = self.made < self.edge_cases();
        let emptied = self
            .made
            .checked_sub(2)
            .filter(|_| is_edge)
            .and_then(|at| self.schema.position(&self.lab_schema.tables[at].name));
        // A slow run costs much the same whatever the rows, so the few databases are larger.
        let scale = if self.schema.dialect.traits().has_cheap_runs { 1 } else { 2 };
        let usual = scale * SIZES[self.made % SIZES.len()];
        let size = if self.made % 3 == 2 { usual.max(3 * self.largest_threshold) } else { usual };
        let size_of = |table| match self.rng.u32(..20) {
            _ if self.made < 2 => self.made,
            _ if emptied == Some(table) => 0,
            0 | 1 if !is_edge && self.schema.tables.len() > 1 => self.rng.u32(1..3) as usize,
            _ => self.rng.u32(size as u32 * 2 / 3..=size as u32) as usize,
        };
        (0..self.schema.tables.len()).map(size_of).collect()
    }

    fn make_legal(
        &mut self,
        mut database: Database,
        sandbox: &mut Sandbox,
    ) -> Result<Database, SqlError> {
        // Only the engine knows of partial indexes, collations and the like.
        if self.schema.tables.iter().any(|table| table.needs_sifting)
            && let Ok(sifted) = sandbox.sift(&database)
        {
            database = without_orphans(&self.schema, sifted);
        }
        let mut rounds = 0..PRUNE_ROUNDS;
        while let Err(error) = sandbox.stage(&database, Scan::Forward) {
            rounds.next().ok_or(error.clone())?;
            let named = self.schema.tables_named_in(&error.message.replace(['\'', '"'], " "));
            database = self.thinned(database, &named);
        }
        if let Some(repair) = &self.repair {
            sandbox
                .execute(repair)
                .map_err(|error| SqlError::other(format!("`repair` fails: {error}")))?;
            database = without_orphans(&self.schema, sandbox.snapshot()?);
        }
        for _ in 0..PRUNE_ROUNDS {
            let Some((rule, offenders)) = first_breach(sandbox, &self.assume, &database)? else {
                return Ok(database);
            };
            let suspects = self.schema.tables_named_in(&self.assume[rule]);
            let before = database.row_count();
            remove_offenders(&self.schema, &mut database, &suspects, &offenders);
            database = if database.row_count() < before {
                without_orphans(&self.schema, database)
            } else {
                self.thinned(database, &suspects)
            };
        }
        Err(SqlError::other("random rows do not meet the `assume` rules. Add a `repair`"))
    }

    /// The database without about a third of the rows of these tables, or of all if none is named.
    fn thinned(&mut self, mut database: Database, tables: &[usize]) -> Database {
        for (at, rows) in database.0.iter_mut().enumerate() {
            rows.retain(|_| !(tables.is_empty() || tables.contains(&at)) || self.rng.u32(..3) > 0);
        }
        without_orphans(&self.schema, database)
    }
}

/// Whether a database, whose rows already fit the DDL, meets the `assume` rules.
pub fn is_legal(sandbox: &mut Sandbox, assume: &[String], database: &Database) -> bool {
    assume.is_empty() || matches!(first_breach(sandbox, assume, database), Ok(None))
}

fn first_breach(
    sandbox: &mut Sandbox,
    assume: &[String],
    database: &Database,
) -> Result<Option<(usize, Table)>, SqlError> {
    sandbox.stage(database, Scan::Forward)?;
    for (index, rule) in assume.iter().enumerate() {
        let offenders = sandbox.ask(rule)?;
        if !offenders.rows.is_empty() {
            return Ok(Some((index, offenders)));
        }
    }
    Ok(None)
}

/// For each row that a rule returned, removes the stored row that it most resembles.
fn remove_offenders(
    schema: &Schema,
    database: &mut Database,
    suspects: &[usize],
    offenders: &Table,
) {
    for offender in &offenders.rows {
        let likeness = |table: usize, row: &Row| {
            let shared = offenders
                .columns
                .iter()
                .zip(offender)
                .filter_map(|(name, cell)| Some((schema.tables[table].position(name)?, cell)));
            shared
                .map(|(at, cell)| row[at].same(cell).then_some(1))
                .sum::<Option<usize>>()
                .unwrap_or(0)
        };
        let rows = suspects
            .iter()
            .flat_map(|&table| (0..database.0[table].len()).map(move |at| (table, at)));
        let best =
            rows.map(|(table, at)| (likeness(table, &database.0[table][at]), table, at)).max();
        if let Some((1.., table, at)) = best {
            database.0[table].remove(at);
        }
    }
}

/// The lab's tables, and all that `rules` name together with one of them.
fn entangled(whole: &Schema, lab: &Schema, rules: &[String]) -> Schema {
    let groups: Vec<_> = rules.iter().map(|rule| whole.tables_named_in(rule)).collect();
    let mut schema = lab.clone();
    loop {
        let kept: Vec<_> = schema.table_names().filter_map(|name| whole.position(name)).collect();
        let touching = groups.iter().filter(|group| group.iter().any(|table| kept.contains(table)));
        schema = whole.cut_down(touching.flatten().chain(&kept).copied().collect());
        if schema.tables.len() == kept.len() {
            return schema;
        }
    }
}
