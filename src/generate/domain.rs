//! The values that each column may take. Columns that meet draw on one set, so that they match.

use std::ops::{Range, RangeInclusive};

use super::facts::{Constants, Facts};
use super::texts;
use crate::engine::{Column, Schema};
use crate::sql::Dialect;
use crate::value::{
    Database, Kind, MICROS_PER_DAY as DAY, MICROS_PER_SECOND as SECOND, Value, parse_moment,
};

const HOUR: i64 = 3_600 * SECOND;
/// 2026-01-19, for a lab that names no date.
const DEFAULT_DAY: i64 = 20_472 * DAY;
/// 09:17:23. Off the hour and the minute, so that cutting a time short shows.
const MORNING: i64 = 9 * HOUR + 1_043 * SECOND;
/// 1971 to 2200. Anything outside stands for "always" or "never", not for an event.
pub(super) const REAL_MOMENTS: Range<i64> = 365 * DAY..84_000 * DAY;
const ORDINARY_VALUES: usize = 12;

/// What some columns are for, as far as their schema and names tell.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Role {
    /// It identifies something, and any other value would do as well.
    Key,
    /// Other text, which rows may be grouped by.
    Name,
    #[default]
    Other,
}

/// The values shared by some columns, by index into `values`.
#[derive(Debug, Default)]
pub struct Domain {
    pub values: Vec<Value>,
    pub ordinary: Vec<usize>,
    /// Each is a constant with its neighbours.
    pub boundaries: Vec<Vec<usize>>,
    /// Legal but less usual: zero, negatives, a year later.
    pub unusual: Vec<usize>,
    /// Enough further values to give every row a key of its own.
    pub spare: Vec<usize>,
    pub members: Vec<(usize, usize)>,
    pub role: Role,
}

impl Domain {
    pub(super) fn add(&mut self, values: impl IntoIterator<Item = Value>) -> Vec<usize> {
        let mut indexes = Vec::new();
        for value in values {
            let known = self.values.iter().position(|known| *known == value);
            let index = known.unwrap_or(self.values.len());
            self.values.extend(known.is_none().then_some(value));
            indexes.extend((!indexes.contains(&index)).then_some(index));
        }
        indexes
    }

    pub(super) fn add_boundary(&mut self, values: impl IntoIterator<Item = Value>) {
        let boundary = self.add(values);
        if !self.boundaries.contains(&boundary) {
            self.boundaries.push(boundary);
        }
    }
}

/// A column's view of its domain: each value in the column's own type, or `None` if it is illegal.
#[derive(Clone, Debug, Default)]
pub struct ColumnValues {
    pub domain: usize,
    pub values: Vec<Option<Value>>,
}

pub(super) struct Member<'a> {
    pub column: &'a Column,
    /// What it holds in practice: a text column can hold dates, and an integer a flag.
    kind: Kind,
    pub seen: Vec<Value>,
    pub constants: Constants,
    is_identifier: bool,
}

pub fn domains(
    schema: &Schema,
    visible: &Database,
    facts: &Facts,
    most_rows: usize,
) -> (Vec<Domain>, Vec<Vec<ColumnValues>>) {
    let members: Vec<Vec<_>> = (0..schema.tables.len())
        .map(|table| {
            (0..schema.tables[table].columns.len())
                .map(|at| member(schema, visible, facts, table, at))
                .collect()
        })
        .collect();
    let all = || members.iter().flatten();
    let named =
        all().flat_map(|it| &it.constants.moments).copied().find(|it| REAL_MOMENTS.contains(it));
    let seen = all()
        .flat_map(|it| &it.seen)
        .filter_map(Value::as_micros)
        .filter(|it| REAL_MOMENTS.contains(it))
        .max();
    let anchor = named.or(seen).unwrap_or(DEFAULT_DAY) / DAY * DAY;

    let mut columns: Vec<Vec<ColumnValues>> =
        members.iter().map(|it| vec![ColumnValues::default(); it.len()]).collect();
    let mut domains = Vec::new();
    for places in classes(schema, facts, &members) {
        let class: Vec<_> = places.iter().map(|&(table, at)| &members[table][at]).collect();
        let mut domain = Domain::default();
        match class[0].kind {
            Kind::Bool => domain.ordinary = domain.add([Value::Bool(false), Value::Bool(true)]),
            kind if kind.is_number() => add_numbers(&mut domain, &class, most_rows),
            kind if kind.is_moment() => add_moments(&mut domain, &class, facts, anchor, most_rows),
            Kind::Text => texts::add(&mut domain, &class, most_rows),
            _ => {
                let seen = class.iter().flat_map(|it| it.seen.iter().cloned());
                let exotic = |numbers: RangeInclusive<usize>| {
                    numbers.filter_map(|it| {
                        (schema.dialect.traits().sample)(&class[0].column.base, it)
                    })
                };
                domain.ordinary = domain.add(seen.chain(exotic(1..=20)));
                domain.spare = domain.add(exotic(21..=20 + most_rows));
            }
        }
        for (&(table, at), member) in places.iter().zip(&class) {
            let values =
                domain.values.iter().map(|value| fit(value, member, schema.dialect)).collect();
            columns[table][at] = ColumnValues { domain: domains.len(), values };
        }
        let is_in_key =
            |&(table, at): &(usize, usize)| schema.tables[table].unique.concat().contains(&at);
        let is_key = places.iter().any(is_in_key) || class.iter().any(|it| it.is_identifier);
        let role = match class[0].kind {
            Kind::Int | Kind::Text | Kind::Other if is_key => Role::Key,
            // Where the lab names some values they are codes, and a task may say there are no others.
            Kind::Text if domain.boundaries.is_empty() => Role::Name,
            _ => Role::Other,
        };
        domains.push(Domain { members: places, role, ..domain });
    }
    (domains, columns)
}

fn member<'a>(
    schema: &'a Schema,
    visible: &Database,
    facts: &Facts,
    table: usize,
    at: usize,
) -> Member<'a> {
    let column = &schema.tables[table].columns[at];
    let name = column.name.to_lowercase();
    let constants = facts.columns.get(&name).cloned().unwrap_or_default();
    let mut seen: Vec<Value> = Vec::new();
    for cell in visible.0[table].iter().take(1_000).map(|row| &row[at]) {
        if seen.len() < ORDINARY_VALUES && !cell.is_null() && !seen.contains(cell) {
            seen.push(cell.clone());
        }
    }
    let moments: Option<Vec<_>> = seen.iter().map(|cell| parse_moment(cell.as_text()?)).collect();
    let looks_dated = !seen.is_empty()
        || constants.is_used_as_date
        || (!constants.moments.is_empty() && constants.texts.is_empty());
    let is_flag = ["is_", "has_"].iter().any(|it| name.starts_with(it))
        && seen.iter().all(|it| matches!(it, Value::Int(0 | 1)));
    let kind = match (column.kind, &moments) {
        (Kind::Text, Some(moments)) if looks_dated => {
            let has_time = moments.iter().any(|it| matches!(it, Value::Timestamp(_)))
                || (seen.is_empty() && name.ends_with("_at"));
            if has_time { Kind::Timestamp } else { Kind::Date }
        }
        (Kind::Text, _)
            if column.declared.is_empty()
                && seen.first().is_some_and(|it| it.as_f64().is_some()) =>
        {
            Kind::Int
        }
        (Kind::Int, _) if is_flag => Kind::Bool,
        (kind, _) => kind,
    };
    let is_identifier = schema.tables[table].primary_key == [at]
        || ["id", "key", "seq", "_no"].iter().any(|it| name.ends_with(it));
    let seen = moments.filter(|_| kind.is_moment()).unwrap_or(seen);
    Member { column, kind, seen, constants, is_identifier }
}

/// Columns grouped by sharing a name, a foreign key or a comparison. A key comes before its users.
fn classes(schema: &Schema, facts: &Facts, members: &[Vec<Member>]) -> Vec<Vec<(usize, usize)>> {
    let links = schema.links();
    let meet = |a: (usize, usize), b: (usize, usize)| {
        let (one, other) = (&members[a.0][a.1], &members[b.0][b.1]);
        let name = one.column.name.to_lowercase();
        let other_name = other.column.name.to_lowercase();
        let compared =
            facts.meetings.iter().any(|names| names.contains(&name) && names.contains(&other_name));
        let refers = |child: (usize, usize), parent: (usize, usize)| {
            let between =
                links.iter().filter(|link| link.child == child.0 && link.parent == parent.0);
            between
                .flat_map(|link| link.columns.iter().zip(&link.parent_columns))
                .any(|pair| pair == (&child.1, &parent.1))
        };
        (one.kind.is_like(other.kind) && (name == other_name || compared))
            || refers(a, b)
            || refers(b, a)
    };
    let mut waiting: Vec<_> = (0..members.len())
        .flat_map(|table| (0..members[table].len()).map(move |at| (table, at)))
        .collect();
    let mut classes = Vec::new();
    while !waiting.is_empty() {
        let mut class = vec![waiting.remove(0)];
        let mut next = 0;
        while let Some(&known) = class.get(next) {
            class.extend(waiting.extract_if(.., |other| meet(known, *other)));
            next += 1;
        }
        classes.push(class);
    }
    classes
}

fn add_numbers(domain: &mut Domain, class: &[&Member], most_rows: usize) {
    let step = |member: &&Member| match member.kind {
        Kind::Decimal(scale) => 0.1f64.powi(scale.min(4).into()),
        Kind::Float => 0.25,
        _ => 1.0,
    };
    let step = class.iter().map(step).fold(1.0, f64::min);
    let seen: Vec<f64> = class.iter().flat_map(|it| &it.seen).filter_map(Value::as_f64).collect();
    // Where the visible rows show ids that count up from 1, nobody expects a 0 or a negative one.
    let counts_up = class.iter().any(|it| it.is_identifier)
        && !seen.is_empty()
        && seen.iter().all(|it| *it > 0.0);
    let small = (1..=ORDINARY_VALUES).map(|it| it as f64 * if step < 1.0 { 2.5 } else { 1.0 });
    let mut ordinary: Vec<_> = seen.iter().copied().chain(small).collect();
    ordinary.truncate(seen.len().clamp(ORDINARY_VALUES, 2 * ORDINARY_VALUES));
    let highest = ordinary.iter().copied().fold(0.0, f64::max).ceil();
    if step < 1.0 {
        domain.add_boundary([ordinary[0], ordinary[0] + step].map(Value::Float));
    }
    domain.ordinary = domain.add(ordinary.into_iter().map(Value::Float));
    for &constant in class.iter().flat_map(|it| &it.constants.numbers) {
        let near = [constant, constant - step, constant + step].into_iter();
        domain.add_boundary(
            near.filter(|it| !counts_up || *it > 0.0 || constant < 0.0).map(Value::Float),
        );
    }
    let unusual: &[f64] = match (counts_up, step < 1.0) {
        (true, _) => &[],
        (_, true) => &[0.0, -2.5, 0.37, 10.256, 99.99, 1250.75],
        (_, false) => &[0.0, 0.0, -2.0, -7.0, 25.0, 100.0, 1250.0],
    };
    domain.unusual = domain.add(unusual.iter().copied().map(Value::Float));
    domain.spare = domain.add((1..=most_rows).map(|it| Value::Float(highest + it as f64)));
}

fn add_moments(
    domain: &mut Domain,
    class: &[&Member],
    facts: &Facts,
    anchor: i64,
    most_rows: usize,
) {
    let has_time = class.iter().any(|it| it.kind == Kind::Timestamp);
    let tick = if has_time { SECOND } else { DAY };
    let at = |offsets: Vec<i64>, from: i64| {
        offsets.into_iter().map(move |offset| Value::Timestamp(from + offset))
    };
    let hours = [9, 15, 24, 33, -9, 0, 47, 10, -15, 57, -39, 81]
        .map(|hour| hour * HOUR + if hour % 24 == 9 { MORNING % HOUR } else { 0 });
    let days = [0, 1, 2, -1, 3, -2, 4, 5, -3, 6, 8, 9].map(|day| day * DAY);
    domain.ordinary = domain.add(at(if has_time { hours } else { days }.to_vec(), anchor));
    for &constant in class.iter().flat_map(|it| &it.constants.moments) {
        if !REAL_MOMENTS.contains(&constant) {
            domain.add_boundary([Value::Timestamp(constant)]);
            continue;
        }
        domain.add_boundary(at(vec![0, -tick, tick, DAY, DAY - tick, DAY / 2], constant));
        for &length in &facts.intervals {
            domain.add_boundary(at(
                vec![-length, -length - tick, -length + tick, length, length + tick, length - tick],
                constant,
            ));
        }
    }
    for &length in &facts.intervals {
        let steps = vec![
            0,
            length,
            length + tick,
            length - tick,
            2 * length,
            2 * length + tick,
            -length,
            -tick,
            tick,
        ];
        domain.add_boundary(at(steps, anchor + if has_time { MORNING } else { 0 }));
    }
    if has_time {
        domain.add_boundary(at(vec![0, SECOND, 60 * SECOND, -SECOND], anchor + MORNING));
    }
    domain.unusual =
        domain.add(at([31, -31, 365, -365, 13, -30].map(|day| day * DAY).to_vec(), anchor));
    domain.spare =
        domain.add(at((0..most_rows as i64).map(|day| (day + 7) * DAY).collect(), anchor));
}

/// The value as the column would store it, if it can.
fn fit(value: &Value, member: &Member, dialect: Dialect) -> Option<Value> {
    let declared = member.column.base.to_uppercase();
    let size =
        declared.split(['(', ',', ')']).nth(1).and_then(|size| size.trim().parse::<i32>().ok());
    let is_loose = dialect.traits().has_loose_types;
    let fitted = match (value, member.kind) {
        (Value::Bool(flag), _) if is_loose || member.column.kind == Kind::Int => {
            Value::Int((*flag).into())
        }
        (&Value::Float(number), kind) => {
            // Half of the type's range at most, so that adding two never overflows.
            let most = match kind {
                Kind::Decimal(scale) => 10f64.powi(size.unwrap_or(15) - i32::from(scale)),
                _ if declared.contains("TINY") => 64.0,
                _ if declared.contains("SMALL") => 16_000.0,
                _ if is_loose || declared.contains("BIG") => 1e15,
                _ => 1e9,
            };
            if number.abs() >= most || (number < 0.0 && declared.starts_with('U')) {
                return None;
            }
            match kind {
                Kind::Decimal(scale) => {
                    let exact =
                        Value::Decimal((number * 10f64.powi(scale.into())).round() as i128, scale);
                    if is_loose { Value::Float(exact.as_f64()?) } else { exact }
                }
                Kind::Float => Value::Float((number * 1e4).round() / 1e4),
                _ => Value::Int(number.floor() as i64),
            }
        }
        (&Value::Timestamp(micros), kind) => {
            // A sentinel goes only where the lab looks for it and the visible rows do not say otherwise.
            let may_hold = member.seen.is_empty()
                || member.seen.iter().any(|it| it.as_micros() == Some(micros));
            let is_wanted = may_hold && member.constants.moments.contains(&micros);
            if !REAL_MOMENTS.contains(&micros) && !is_wanted {
                return None;
            }
            if kind == Kind::Date {
                Value::Date(micros.div_euclid(DAY) as i32)
            } else {
                value.clone()
            }
        }
        (Value::Text(text), Kind::Text) => {
            let labels = &member.column.labels;
            let is_label = labels.is_empty() || labels.iter().any(|label| **label == **text);
            let fits = size.is_none_or(|most| text.chars().count() <= most as usize);
            (is_label && fits).then(|| value.clone())?
        }
        _ => value.clone(),
    };
    let is_text = (member.column.kind == Kind::Text && !declared.is_empty())
        || (is_loose && fitted.as_micros().is_some());
    Some(if is_text { Value::text(fitted.to_string()) } else { fitted })
}
