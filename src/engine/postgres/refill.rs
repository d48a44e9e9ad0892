//! Swapping rows so that no result depends on what the tables held before.
//!
//! A tie is broken by the plan and by the order of the heap, and both follow a table's past.
//!
//! The planner is therefore told that each small table holds no rows and costs nothing to read,
//! which makes a plan depend on the statement alone, whenever it was made. Rows go in after the
//! dead ones, and their order is checked. Only a table that a load is to write gets a clean page
//! each time, because VACUUM discards every plan that reads it.
//!
//! In a series none of that is needed after the first database.
//!
//! Large tables are truncated instead, and planned for as on any server.

use super::session::Step;
use super::{Postgres, Settings, cells};
use crate::engine::{Effort, Purpose, Series, SqlError, TableDef};
use crate::sql::{Dialect, Tokens};
use crate::value::{Database, Row, Table, same_row};

/// Dead rows slow each scan, and a VACUUM costs every plan. A whole suite leaves fewer than this.
const MOST_DEAD_ROWS: usize = 2_000;

/// How far the log has got. Then each table that the planner does not take to be empty, with its
/// pages and the SQL that makes it so.
const SURVEY: &str = "SELECT NULL, (pg_current_wal_insert_lsn() - '0/1000000')::bigint, NULL
    UNION ALL SELECT oid::regclass::text, relpages, format(
        'SELECT pg_restore_relation_stats(''schemaname'', %L, ''relname'', %L, ''relpages'', 1, ''reltuples'', 0::real)',
        (SELECT nspname FROM pg_namespace n WHERE n.oid = relnamespace), relname)
    FROM pg_class WHERE oid >= 16384 AND relkind = 'r' AND (relpages <> 1 OR reltuples <> 0)";

impl Postgres {
    pub(super) fn swap_rows(
        &mut self,
        database: &Database,
        stale: &[bool],
        is_new: bool,
    ) -> Result<(), SqlError> {
        let schema = self.schema.clone();
        let Effort { large, series, .. } = self.effort;
        let stays_small = !large && self.settings.plans_for_few_rows;
        self.apply(Settings { plans_for_few_rows: !large, ..self.settings })?;
        self.session()?.results.forget();
        let has_written = std::mem::take(&mut self.has_written);

        // Each table to fill, and whether that means clearing it first.
        let mut work = Vec::new();
        if is_new || !stays_small {
            if !is_new {
                self.writing()?.batch(&format!("TRUNCATE {}", names(&schema.tables)))?;
            }
            self.dead_rows = vec![0; stale.len()];
            work.extend((0..stale.len()).map(|at| (at, false)));
            self.clean(&[])?;
        } else {
            let mut cleaned = Vec::new();
            for at in (0..stale.len())
                .filter(|&at| stale[at] || (has_written && self.purpose.may_write(at)))
            {
                let must_be_clean = self.dead_rows[at] > MOST_DEAD_ROWS
                    || series == Series::First
                    || (series == Series::Off && self.purpose.may_write(at));
                cleaned.extend(must_be_clean.then_some(at));
                work.push((at, !must_be_clean));
            }
            // A script's own TRUNCATE or ANALYZE changes what the planner expects.
            if !cleaned.is_empty() || (has_written && series != Series::Later) {
                self.clean(&cleaned)?;
            }
        }
        let disordered = self.fill(database, &work)?;
        if !disordered.is_empty() {
            self.clean(&disordered)?;
            self.fill(database, &disordered.iter().map(|&at| (at, false)).collect::<Vec<_>>())?;
        }
        Ok(())
    }

    /// Gives the tables in which a short row has gone into a gap in an earlier page.
    fn fill(
        &mut self,
        database: &Database,
        work: &[(usize, bool)],
    ) -> Result<Vec<usize>, SqlError> {
        let schema = self.schema.clone();
        let mut steps: Vec<Step> = Vec::new();
        if self.settings.is_read_only {
            steps.push(("SET TRANSACTION READ WRITE".into(), None));
        }
        let mut checks = Vec::new();
        for &(at, has_past) in work {
            let (table, rows) = (&schema.tables[at], &database.0[at]);
            steps.extend(has_past.then(|| delete(table)));
            steps.extend(copy(table, &table.column_names(), rows));
            if has_past && rows.len() > 1 && self.effort.series == Series::Off {
                checks.push((at, steps.len()));
                steps.push((table.select(Dialect::Postgres), None));
            }
            // A load leaves about as many dead rows again on each of its two runs.
            self.dead_rows[at] += rows.len() * if self.purpose.may_write(at) { 3 } else { 1 };
        }
        let views =
            schema.extras.iter().filter_map(|sql| sql.strip_prefix("CREATE MATERIALIZED VIEW "));
        for definition in views {
            let tokens = Tokens::new(definition, Dialect::Postgres);
            let name = tokens.source(0..tokens.path(0).1);
            steps.push((format!("REFRESH MATERIALIZED VIEW {name}"), None));
        }
        if self.purpose != Purpose::Reading {
            steps.extend(schema.sequence_moves(database).lines().map(|sql| (sql.to_owned(), None)));
        }
        let found = self.session()?.run_all(&steps)?;
        let is_as_given = |found: &Table, given: &[Row]| {
            found.rows.iter().zip(given).all(|(a, b)| same_row(a, b))
        };
        checks.retain(|&(at, step)| !is_as_given(&found[step], &database.0[at]));
        Ok(checks.into_iter().map(|(at, _)| at).collect())
    }

    /// Leaves these tables one clean page at most, and has the planner expect no rows anywhere.
    fn clean(&mut self, places: &[usize]) -> Result<(), SqlError> {
        let schema = self.schema.clone();
        let tables: Vec<_> = places.iter().map(|&at| &schema.tables[at]).collect();
        places.iter().for_each(|&at| self.dead_rows[at] = 0);
        let is_small = !self.effort.large;
        let session = self.writing()?;
        if !tables.is_empty() {
            session.run_all(&tables.iter().map(|table| delete(table)).collect::<Vec<_>>())?;
            session.run(&format!(
                "VACUUM (TRUNCATE false, INDEX_CLEANUP on, PROCESS_TOAST false, SKIP_DATABASE_STATS) {}",
                names(tables.iter().copied())
            ))?;
        }
        let found = session.run(SURVEY)?.rows;
        for row in found.iter().skip(1).filter(|_| is_small) {
            if row[1].as_f64() > Some(1.0) {
                session.batch(&format!("VACUUM (SKIP_DATABASE_STATS) {}", row[0]))?;
            }
            session.batch(&row[2].to_string())?;
        }
        self.log_bytes = found.first().and_then(|row| row[1].as_f64()).unwrap_or(0.0);
        Ok(())
    }
}

fn names<'a>(tables: impl IntoIterator<Item = &'a TableDef>) -> String {
    tables.into_iter().map(|it| it.qualified.as_str()).collect::<Vec<_>>().join(", ")
}

fn delete(table: &TableDef) -> Step {
    (format!("DELETE FROM {}", table.own_rows), None)
}

pub fn copy(table: &TableDef, columns: &[String], rows: &[Row]) -> Option<Step> {
    let sql = || {
        format!("COPY {} ({}) FROM STDIN", table.qualified, Dialect::Postgres.identifiers(columns))
    };
    (!rows.is_empty()).then(|| (sql(), Some(cells::copy_data(rows))))
}
