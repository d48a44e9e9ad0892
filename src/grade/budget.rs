//! How many databases a suite gets, and of what kinds.
//!
//! A run costs a hundred times more on some engines whatever its rows, so there they are fewer and larger.

use crate::generate::Recipe;
use crate::lesson::LabKind;
use crate::sql::Dialect;

pub struct Budget {
    /// Kept for the errors that nobody predicted.
    pub varied: usize,
    /// Tried in all, while some known wrong answer is still uncaught.
    pub tried: usize,
    /// Tried before the goals that remain are taken to be out of reach.
    pub tried_for_goals: usize,
    /// Small databases to grow others from. Each costs a shrinking.
    pub seeds: usize,
    pub models: usize,
    /// One database in this many is a mosaic.
    mosaic_every: usize,
    mosaic_rows: usize,
}

const CHEAP_RUNS: Budget = Budget {
    varied: 80,
    tried: 250,
    tried_for_goals: 160,
    seeds: 3,
    models: 6,
    mosaic_every: 4,
    mosaic_rows: 16,
};

const SLOW_QUERY: Budget = Budget {
    varied: 20,
    tried: 64,
    tried_for_goals: 24,
    seeds: 2,
    models: 2,
    mosaic_every: 2,
    mosaic_rows: 36,
};

const SLOW_LOAD: Budget =
    Budget { varied: 14, tried: 40, tried_for_goals: 20, seeds: 1, ..SLOW_QUERY };

impl Budget {
    pub fn of(dialect: Dialect, kind: LabKind) -> Self {
        match (dialect.traits().has_cheap_runs, kind) {
            (true, _) => CHEAP_RUNS,
            (false, LabKind::Query) => SLOW_QUERY,
            (false, LabKind::Load) => SLOW_LOAD,
        }
    }

    /// `turn` counts from the last edge case, and `varied` is how many have been kept so far.
    pub fn recipe(&self, turn: Option<usize>, varied: usize) -> Recipe {
        let mosaic = Recipe::Mosaic(self.mosaic_rows);
        match turn {
            // Only known wrong answers are left to catch, and random rows have failed to.
            Some(turn) if varied >= self.varied => {
                let lopsided = Recipe::Lopsided(self.mosaic_rows / 4);
                [lopsided, mosaic, Recipe::Mosaic(1), mosaic, Recipe::Random][turn % 5]
            }
            Some(turn) if (turn + 1).is_multiple_of(self.mosaic_every) => mosaic,
            _ => Recipe::Random,
        }
    }
}
