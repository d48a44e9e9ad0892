//! What a lab's SQL says about interesting data: its constants, and which columns meet.

use std::collections::{BTreeMap, BTreeSet};

use crate::engine::Schema;
use crate::sql::{Span, TokenKind, Tokens};
use crate::value::{MICROS_PER_DAY, MICROS_PER_SECOND as SECOND, parse_moment};

const COMPARISONS: &str =
    "= == <> != < <= > >= IN IS BETWEEN LIKE ILIKE GLOB NULLIF GREATEST LEAST";
const BREAKS: &str = "FROM WHERE AND OR ON WHEN THEN ELSE END HAVING QUALIFY GROUP ORDER PARTITION \
    JOIN SET LIMIT UNION EXCEPT INTERSECT VALUES ;";
const DATE_FUNCTIONS: &str = "date datetime julianday strftime unixepoch";

/// What is known of the columns of one name.
#[derive(Clone, Debug, Default)]
pub struct Constants {
    pub numbers: Vec<f64>,
    pub texts: Vec<String>,
    /// LIKE patterns.
    pub patterns: Vec<String>,
    pub moments: Vec<i64>,
    /// Its length is tested, so `numbers` are lengths.
    pub is_measured: bool,
    /// It is passed through LOWER, TRIM or the like, so untidy text is part of the task.
    pub is_tidied: bool,
    pub is_used_as_date: bool,
    /// It is compared with something that the SQL itself makes, such as a date spine.
    meets_derived: bool,
}

#[derive(Debug, Default)]
pub struct Facts {
    pub columns: BTreeMap<String, Constants>,
    /// Names of columns that are compared with each other.
    pub meetings: Vec<Vec<String>>,
    /// Lengths of time, in microseconds.
    pub intervals: BTreeSet<i64>,
    /// Numbers that a count of rows may be compared with.
    pub thresholds: BTreeSet<usize>,
    /// Constants that stand beside no column.
    loose: Constants,
}

impl Facts {
    pub fn gather<'a>(schema: &Schema, texts: impl Iterator<Item = &'a str>) -> Self {
        let columns = schema.tables.iter().flat_map(|table| &table.columns);
        let is_moment: BTreeMap<_, _> =
            columns.map(|it| (it.name.to_lowercase(), it.kind.is_moment())).collect();
        let mut facts = Self::default();
        for text in texts {
            let tokens = Tokens::new(text, schema.dialect);
            let reader =
                Reader { aliases: aliases(&tokens), tokens: &tokens, is_moment: &is_moment };
            segments(&tokens).into_iter().for_each(|segment| reader.read(segment, &mut facts));
            for insert in tokens.all().filter(|&at| tokens.is_phrase(at, "INSERT INTO")) {
                reader.read_insert(insert + 2, schema, &mut facts);
            }
        }
        facts.columns.values_mut().for_each(add_named_months);
        for known in facts.columns.values_mut().filter(|known| known.meets_derived) {
            known.moments.extend(&facts.loose.moments);
            known.numbers.extend(&facts.loose.numbers);
        }
        facts
    }
}

/// Stretches of SQL that are about one thing: a predicate, or an item of a list.
fn segments(tokens: &Tokens) -> Vec<Span> {
    let mut all = Vec::new();
    let mut start = 0;
    let mut in_between = false;
    for at in tokens.all() {
        let in_clause = || {
            tokens
                .parent(at)
                .is_none_or(|open| tokens.is_any(open + 1, "SELECT WITH PARTITION ORDER"))
        };
        let joins_two = (tokens.is(at, "AND") && std::mem::take(&mut in_between))
            || tokens.follows(at, "DISTINCT") && tokens.is(at, "FROM");
        let ends_clause = tokens.is(at, ")")
            && (tokens.is_any(at + 1, "SELECT INSERT UPDATE DELETE MERGE")
                || (tokens.is(at + 1, "AS") && tokens.follows(start, "WHERE AND OR")));
        if !joins_two
            && (ends_clause || tokens.is_any(at, BREAKS) || (tokens.is(at, ",") && in_clause()))
        {
            all.push(start..at);
            start = at + 1;
        }
        in_between |= tokens.is(at, "BETWEEN");
    }
    all.push(start..tokens.len());
    all
}

/// For each `expression AS name`, the names in the expression.
fn aliases(tokens: &Tokens) -> BTreeMap<String, Vec<String>> {
    let mut aliases: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for select in tokens.all().filter(|&at| tokens.is(at, "SELECT")) {
        for item in tokens.split(tokens.clause(select + 1), ",") {
            let last = item.end - 1;
            if let Some(alias) = tokens.name(last).filter(|_| tokens.follows(last, "AS ) END")) {
                // What a function is partitioned, ordered or filtered by is not what it returns.
                let end = tokens.outer(item.clone()).find(|&at| tokens.is_any(at, "OVER FILTER"));
                let value = item.start..end.unwrap_or(last);
                aliases
                    .entry(alias)
                    .or_default()
                    .extend(value.filter_map(|at| tokens.column_name(at)));
            }
        }
    }
    aliases
}

struct Reader<'a> {
    tokens: &'a Tokens<'a>,
    aliases: BTreeMap<String, Vec<String>>,
    /// Every column name of the schema.
    is_moment: &'a BTreeMap<String, bool>,
}

impl Reader<'_> {
    /// The schema's columns that a span reads, directly or through aliases.
    fn columns(&self, span: Span) -> Vec<String> {
        let name = |at| self.tokens.name(at).filter(|_| !self.tokens.is_any(at + 1, "( ."));
        let mut names: BTreeSet<String> = span.filter_map(name).collect();
        for _ in 0..3 {
            let behind: Vec<_> =
                names.iter().filter_map(|name| self.aliases.get(name)).flatten().cloned().collect();
            names.extend(behind);
        }
        names.into_iter().filter(|name| self.is_moment.contains_key(name)).collect()
    }

    fn read(&self, segment: Span, facts: &mut Facts) {
        let tokens = self.tokens;
        let has = |words: &str| segment.clone().any(|at| tokens.is_any(at, words));
        let mut columns = self.columns(segment.clone());
        let mut compares = has(COMPARISONS);
        // In `CASE x WHEN 'a'`, the constant is compared with a column outside its segment.
        if let Some(case) = tokens
            .parent(segment.start)
            .filter(|_| tokens.follows(segment.start, "WHEN") && !compares)
        {
            columns.extend(self.columns(tokens.clause(case + 1)));
            compares = true;
        }
        let mut found = self.constants(segment.clone(), compares, facts);
        found.is_tidied = has("lower upper trim ltrim rtrim btrim ILIKE NOCASE");
        found.is_used_as_date = segment.clone().any(|at| tokens.is_call(at, DATE_FUNCTIONS));

        if (compares && (columns.is_empty() || has("COUNT")))
            || has("PRECEDING FOLLOWING")
            || tokens.follows(segment.start, "LIMIT")
        {
            let counts = found.numbers.iter().filter(|number| (2.0..=100.0).contains(*number));
            facts.thresholds.extend(counts.map(|&count| count as usize));
        }
        let is_calendar_field =
            segment.start >= 2 && tokens.is_any(segment.start - 2, "year month quarter");
        if !is_calendar_field
            && (found.is_used_as_date || columns.iter().any(|name| self.is_moment[name]))
        {
            let unit = match () {
                () if has("epoch unixepoch") || tokens.source(segment.clone()).contains("%s") => {
                    SECOND
                }
                () => segment
                    .clone()
                    .find_map(|at| unit(&tokens.unquoted(at)))
                    .unwrap_or(MICROS_PER_DAY),
            };
            let lengths = found.numbers.iter().map(|number| (number.abs() * unit as f64) as i64);
            facts
                .intervals
                .extend(lengths.filter(|length| (SECOND..=800 * MICROS_PER_DAY).contains(length)));
        }
        if has("+ - * / % SUM AVG") {
            found.numbers = carried_back(&found.numbers, has("SUM"));
        }
        if columns.is_empty() {
            facts.loose.moments.extend(&found.moments);
            facts.loose.numbers.extend(found.numbers.iter().filter(|_| !compares && has("AS")));
        }
        let is_derived =
            |at| tokens.column_name(at).is_some() && self.columns(at..at + 1).is_empty();
        let meets_derived = compares && segment.clone().any(is_derived);
        for name in &columns {
            let known = facts.columns.entry(name.clone()).or_default();
            known.numbers.extend(&found.numbers);
            known.texts.extend(found.texts.clone());
            known.patterns.extend(found.patterns.clone());
            known.is_measured |= has("length char_length len");
            known.moments.extend(&found.moments);
            known.is_tidied |= found.is_tidied;
            known.meets_derived |= meets_derived;
            known.is_used_as_date |= found.is_used_as_date && columns.len() == 1;
        }
        if compares && columns.len() > 1 {
            facts.meetings.push(columns);
        }
    }

    /// A value that is inserted meets what its column holds already, as a conflict or a duplicate.
    fn read_insert(&self, target: usize, schema: &Schema, facts: &mut Facts) {
        let tokens = self.tokens;
        let Some((table, target)) = schema.table_at(tokens, target) else { return };
        let mut names = table.column_names();
        let mut source = tokens.alias(target) + 1;
        if tokens.is(source, "(") {
            names = tokens.inside(source).step_by(2).map(|at| tokens.unquoted(at)).collect();
            source = tokens.closer(source) + 1;
        }
        let values = tokens.inserted_values(source).map_or(vec![], |it| tokens.split(it, ","));
        for (name, value) in names.iter().map(|name| name.to_lowercase()).zip(values) {
            let text = tokens.unquoted(value.start);
            let is_text =
                tokens.kind(value.start) == Some(TokenKind::String) && moment(&text).is_none();
            match &self.columns(value.clone())[..] {
                [] if is_text && value.len() == 1 => {
                    facts.columns.entry(name).or_default().texts.push(text)
                }
                [only] if !value.clone().any(|at| tokens.is(at, "COUNT")) => {
                    facts.meetings.push(vec![name, only.clone()]);
                }
                _ => {}
            }
        }
    }

    fn constants(&self, segment: Span, compares: bool, facts: &mut Facts) -> Constants {
        let tokens = self.tokens;
        let mut found = Constants::default();
        for at in segment {
            let text = tokens.unquoted(at);
            let spelled_out = format!("{text} {}", tokens.text(at + 1));
            match tokens.kind(at) {
                Some(TokenKind::Number | TokenKind::String)
                    if let Some(length) = interval(&spelled_out) =>
                {
                    facts.intervals.insert(length);
                }
                _ if is_stand_in(tokens, at) => {}
                Some(TokenKind::Number) => {
                    let is_negative = tokens.follows(at, "-")
                        && tokens.follows(at - 1, &format!("{COMPARISONS} ( , AND"));
                    found
                        .numbers
                        .extend(text.parse::<f64>().map(|it| if is_negative { -it } else { it }));
                }
                Some(TokenKind::String) => match moment(&text) {
                    Some(micros) => found.moments.push(micros),
                    None if tokens.follows(at, "LIKE ILIKE GLOB") => found.patterns.push(text),
                    None if compares
                        && !text.contains('%')
                        && !tokens.follows(at, "||")
                        && !tokens.is(at + 1, "||") =>
                    {
                        found.numbers.extend(text.parse::<f64>().ok().filter(|it| it.is_finite()));
                        // The 'month' of date_trunc('month', day) is no value.
                        let is_unit = unit(&text).is_some()
                            && tokens.follows(at, "(")
                            && !tokens.follows(at - 1, "IN");
                        found.texts.extend((!is_unit).then_some(text));
                    }
                    None => {}
                },
                _ => {}
            }
        }
        let years =
            found.numbers.iter().filter(|it| (1980.0..2100.0).contains(*it) && it.fract() == 0.0);
        found.moments.extend(
            years
                .flat_map(|year| [*year, year + 1.0])
                .filter_map(|year| moment(&format!("{year}-01"))),
        );
        let months = found.moments.clone().into_iter().filter(|_| found.texts.is_empty());
        found.moments.extend(months.filter_map(next_month_if_first));
        found
    }
}

/// A stand-in for NULL is chosen because the data never holds it. A date in mid-year is no such
/// thing: it is the day that a report is for.
fn is_stand_in(tokens: &Tokens, at: usize) -> bool {
    let text = tokens.unquoted(at);
    let is_day = moment(&text).is_some() && !text.contains("-01-01") && !text.contains("-12-31");
    let is_typed_or_signed = tokens.follows(at, "- DATE TIMESTAMP TIMESTAMPTZ");
    tokens.follows(at - usize::from(is_typed_or_signed), ",")
        && tokens.parent(at).is_some_and(|open| tokens.follows(open, "COALESCE IFNULL NVL"))
        && !is_day
}

/// Reads a date, a time, or the `2026-01` that a month is matched by.
fn moment(text: &str) -> Option<i64> {
    let text = text.trim_end_matches(['%', '-', '_']);
    parse_moment(text).or_else(|| parse_moment(&format!("{text}-01")))?.as_micros()
}

/// A year in one test and a small number in another, as with EXTRACT, may name a month.
fn add_named_months(known: &mut Constants) {
    let whole = |range: std::ops::Range<f64>| {
        known.numbers.iter().filter(move |it| range.contains(it) && it.fract() == 0.0).take(2)
    };
    let firsts: Vec<_> = whole(1980.0..2100.0)
        .flat_map(|year| {
            whole(1.0..13.0).filter_map(move |month| moment(&format!("{year}-{month:02}")))
        })
        .collect();
    known.moments.splice(
        0..0,
        firsts.iter().copied().chain(firsts.iter().copied().filter_map(next_month_if_first)),
    );
}

/// The first of a month often stands for the whole month, whose far end matters as much.
fn next_month_if_first(micros: i64) -> Option<i64> {
    let moment = chrono::DateTime::from_timestamp_micros(micros)
        .filter(|it| chrono::Datelike::day(it) == 1)?;
    Some(moment.checked_add_months(chrono::Months::new(1))?.timestamp_micros())
}

fn unit(word: &str) -> Option<i64> {
    let seconds = match word.to_lowercase().trim_end_matches('s') {
        "second" => 1,
        "minute" => 60,
        "hour" => 3_600,
        "day" => 86_400,
        "week" => 7 * 86_400,
        "month" => 30 * 86_400,
        "year" => 365 * 86_400,
        _ => return None,
    };
    Some(seconds * SECOND)
}

/// Reads `30 minutes` or `-1 day`.
fn interval(text: &str) -> Option<i64> {
    let mut words = text.split_whitespace();
    let amount: f64 = words.next()?.parse().ok()?;
    Some((amount.abs() * unit(words.next()?)? as f64) as i64)
        .filter(|length| (1..=40_000 * MICROS_PER_DAY).contains(length))
}

/// The values that put a column on a boundary once arithmetic has been done to it: for
/// `x / 100 < 3`, among others, 300.
fn carried_back(numbers: &[f64], is_summed: bool) -> Vec<f64> {
    let mut all = numbers.to_vec();
    for (at, &a) in numbers.iter().enumerate().take(4) {
        all.extend(is_summed.then_some(a / 2.0));
        for &b in &numbers[..at] {
            all.extend([a * b, (a + 1.0) * b, a / b, a + b, a - b]);
        }
    }
    all.retain(|number| number.is_finite());
    all
}
