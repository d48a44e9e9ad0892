//! Removing rows from a failing database until none can go.

use std::ops::Range;

use crate::engine::Schema;
use crate::value::Database;

/// Answers that have shrunk alike so far, and where their search stands.
struct Search {
    database: Database,
    answers: Vec<usize>,
    /// How many rows to try removing at once, and from where.
    width: usize,
    at: usize,
    /// Single rows in a row that could not be removed.
    needed: usize,
}

/// Shrinks a database for each of the answers that fail on it.
///
/// `still_fail` says which of some answers fail on a candidate, and none if it is not legal. Answers
/// travel together for as long as they agree, so that a candidate is loaded once for all of them,
/// but each ends where it would have ended alone.
pub fn shrink(
    schema: &Schema,
    database: &Database,
    answers: Vec<usize>,
    mut still_fail: impl FnMut(&Database, &[usize]) -> Vec<usize>,
) -> Vec<(Database, Vec<usize>)> {
    let width = database.row_count();
    let mut searches =
        vec![Search { database: database.clone(), answers, width, at: 0, needed: 0 }];
    let mut done = Vec::new();
    while let Some(mut search) = searches.pop() {
        let rows = search.database.row_count();
        if search.needed >= rows {
            done.push((search.database, search.answers));
            continue;
        }
        if search.at >= rows {
            search.at = 0;
            search.width = search.width.min(rows).div_ceil(2);
        }
        let candidate =
            without_orphans(schema, without(&search.database, search.at..search.at + search.width));
        // Emptying the database was the very first thing tried.
        let is_repeat = candidate.row_count() == 0 && search.width < width;
        let failing = if is_repeat { Vec::new() } else { still_fail(&candidate, &search.answers) };
        search.answers.retain(|answer| !failing.contains(answer));
        if !failing.is_empty() {
            searches.push(Search { database: candidate, answers: failing, needed: 0, ..search });
        }
        if !search.answers.is_empty() {
            search.needed += usize::from(search.width == 1);
            search.at += search.width;
            searches.push(search);
        }
    }
    done
}

/// The fewest rows of a database for which something still holds.
pub fn smallest(
    schema: &Schema,
    database: &Database,
    mut holds: impl FnMut(&Database) -> bool,
) -> Database {
    let still_fail = |rows: &Database, _: &[usize]| Vec::from_iter(holds(rows).then_some(0));
    let mut ends = shrink(schema, database, vec![0], still_fail);
    ends.pop().map_or_else(|| database.clone(), |(rows, _)| rows)
}

/// The database without some rows, counted across its tables.
fn without(database: &Database, removed: Range<usize>) -> Database {
    let mut index = 0..;
    let mut keeps = |_: &&_| index.next().is_some_and(|at| !removed.contains(&at));
    Database(
        database.0.iter().map(|rows| rows.iter().filter(&mut keeps).cloned().collect()).collect(),
    )
}

pub(super) fn without_orphans(schema: &Schema, mut database: Database) -> Database {
    loop {
        let orphans: std::collections::HashSet<_> =
            schema.orphans(&database).into_iter().map(|(table, at, _)| (table, at)).collect();
        if orphans.is_empty() {
            return database;
        }
        for (table, rows) in database.0.iter_mut().enumerate() {
            let mut index = 0..;
            rows.retain(|_| index.next().is_some_and(|at| !orphans.contains(&(table, at))));
        }
    }
}
