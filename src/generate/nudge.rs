//! One small change to a few rows, of a kind that puts them on or just past an edge.

use fastrand::Rng;

use super::domain::{Domain, REAL_MOMENTS, Role};
use super::fill::{Palette, pick};
use crate::engine::Schema;
use crate::value::{
    Database, MICROS_PER_DAY as DAY, MICROS_PER_SECOND as SECOND, Value, parse_moment,
};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    table: usize,
    row: usize,
    column: usize,
}

pub struct Nudger<'a> {
    pub schema: &'a Schema,
    pub palette: &'a Palette,
    pub rng: &'a mut Rng,
    pub piece: &'a mut Database,
}

impl Nudger<'_> {
    pub fn nudge(&mut self) {
        let places = self.places();
        let times = self.times();
        let gap_rate = if self.palette.intervals.is_empty() { 0.15 } else { 0.45 };
        match self.rng.f64() {
            chance if chance < gap_rate && times.len() > 1 => self.set_gap(&times),
            0.9.. if !times.is_empty() => self.straddle_midnight(&times),
            _ if !places.is_empty() => self.change_cell(&places),
            _ => {}
        }
    }

    /// Puts one column's times after all that it is compared with, as when a watermark is ahead of
    /// its source. Among many rows that never happens by chance.
    pub fn put_ahead(&mut self) {
        let times = self.times();
        let mut columns: Vec<_> = times.iter().map(|&it| Place { row: 0, ..it }).collect();
        columns.sort_unstable();
        columns.dedup();
        if columns.is_empty() {
            return;
        }
        let chosen = self.promising(&columns);
        let (own, others): (Vec<Place>, Vec<Place>) =
            times.iter().partition(|&&it| Place { row: 0, ..it } == chosen);
        let earliest = own.iter().filter_map(|&it| self.micros(it)).min();
        let kin = others.into_iter().filter(|&it| self.domain(it) == self.domain(chosen));
        if let Some((latest, earliest)) = kin.filter_map(|it| self.micros(it)).max().zip(earliest) {
            own.into_iter().for_each(|it| self.shift(it, ((latest - earliest) / DAY + 1) * DAY));
        }
    }

    fn places(&self) -> Vec<Place> {
        let mut places = Vec::new();
        for (table, rows) in self.piece.0.iter().enumerate() {
            for (row, cells) in rows.iter().enumerate() {
                places.extend((0..cells.len()).map(|column| Place { table, row, column }));
            }
        }
        places
    }

    fn times(&self) -> Vec<Place> {
        self.places().into_iter().filter(|&it| self.micros(it).is_some()).collect()
    }

    fn cell(&self, place: Place) -> &Value {
        &self.piece.0[place.table][place.row][place.column]
    }

    fn micros(&self, place: Place) -> Option<i64> {
        moment(self.cell(place))?.as_micros()
    }

    fn domain(&self, place: Place) -> usize {
        self.palette.columns[place.table][place.column].domain
    }

    /// Mostly a cell that the solution reads. Changing a key would just part rows that had met.
    fn promising(&mut self, places: &[Place]) -> Place {
        let tries = [(); 5].map(|()| pick(self.rng, places));
        let is_promising = |&place: &Place| {
            self.palette.is_read[place.table][place.column]
                && self.palette.domains[self.domain(place)].role != Role::Key
        };
        tries.into_iter().find(is_promising).unwrap_or(tries[0])
    }

    /// Another cell that this one may be compared with, mostly in another row.
    fn counterpart(&mut self, place: Place, places: &[Place]) -> Option<Place> {
        let is_kin = |&other: &Place| other != place && self.domain(other) == self.domain(place);
        let kin: Vec<_> = places.iter().copied().filter(is_kin).collect();
        let tries = (!kin.is_empty()).then(|| [(); 2].map(|()| pick(self.rng, &kin)))?;
        Some(if shares_row(tries[0], place) { tries[1] } else { tries[0] })
    }

    fn change_cell(&mut self, places: &[Place]) {
        let place = self.promising(places);
        let table = &self.schema.tables[place.table];
        let legal = &self.palette.columns[place.table][place.column].values;
        let new = match self.rng.f64() {
            ..0.2 if !table.columns[place.column].not_null => Some(Value::Null),
            ..0.45 if let Some(other) = self.counterpart(place, places) => {
                legal.iter().flatten().find(|it| it.same(self.cell(other))).cloned()
            }
            _ => edge_value(&self.palette.domains[self.domain(place)], self.rng)
                .and_then(|index| legal[index].clone()),
        };
        let Some(new) = new else { return };
        let takes_column = !table.unique.concat().contains(&place.column) && self.rng.f64() < 0.2;
        for (index, row) in self.piece.0[place.table].iter_mut().enumerate() {
            if takes_column || index == place.row {
                row[place.column] = new.clone();
            }
        }
    }

    /// Puts two times one of the lab's intervals apart, or together, give or take a little.
    fn set_gap(&mut self, times: &[Place]) {
        let place = self.promising(times);
        let Some(other) = self.counterpart(place, times) else { return };
        let Some((own, anchor)) = self.micros(place).zip(self.micros(other)) else { return };
        let is_date = matches!(moment(self.cell(place)), Some(Value::Date(_)));
        let little = if is_date { DAY } else { pick(self.rng, &[SECOND, SECOND, 60 * SECOND]) };
        let length = pick(self.rng, &[&self.palette.intervals[..], &[0]].concat());
        let gap = length + little * pick(self.rng, &[0, 0, 1, -1]);
        let is_later = own > anchor || (own == anchor && self.rng.bool());
        let by = anchor - own + if is_later { gap } else { -gap };
        // A row's other times often have to keep up with it, as an end does with its start.
        let moves_row = !shares_row(place, other) && self.rng.bool();
        for &it in times.iter().filter(|&&it| it == place || (moves_row && shares_row(it, place))) {
            self.shift(it, by);
        }
    }

    /// Moves all times alike, so that one of them is the last second of its day.
    fn straddle_midnight(&mut self, times: &[Place]) {
        let place = self.promising(times);
        if let Some(Value::Timestamp(micros)) = moment(self.cell(place)) {
            times.iter().for_each(|&it| self.shift(it, DAY - SECOND - micros.rem_euclid(DAY)));
        }
    }

    /// A date moves by whole days only.
    fn shift(&mut self, place: Place, by: i64) {
        let cell = &mut self.piece.0[place.table][place.row][place.column];
        let moved = match moment(cell) {
            Some(Value::Date(day)) => Value::Date(day + (by / DAY) as i32),
            Some(Value::Timestamp(micros)) => Value::Timestamp(micros + by),
            _ => return,
        };
        if moment(&moved).is_some() {
            *cell = if cell.as_text().is_some() { Value::text(moved.to_string()) } else { moved };
        }
    }
}

fn shares_row(one: Place, other: Place) -> bool {
    (one.table, one.row) == (other.table, other.row)
}

fn edge_value(domain: &Domain, rng: &mut Rng) -> Option<usize> {
    let choices = match rng.f64() {
        ..0.55 if !domain.boundaries.is_empty() => {
            &domain.boundaries[rng.u32(..domain.boundaries.len() as u32) as usize]
        }
        // For a number, the first is zero.
        ..0.7 if !domain.unusual.is_empty() => &domain.unusual[..1],
        ..0.85 if !domain.unusual.is_empty() => &domain.unusual,
        _ => &domain.ordinary[..],
    };
    (!choices.is_empty()).then(|| pick(rng, choices))
}

/// The date or time in a cell, though it be kept as text, unless it stands for "never".
fn moment(cell: &Value) -> Option<Value> {
    let moment = cell.as_text().map_or(Some(cell.clone()), parse_moment)?;
    REAL_MOMENTS.contains(&moment.as_micros()?).then_some(moment)
}
