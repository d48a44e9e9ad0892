//! Variants of the solution that must agree with it on any database that is fair to grade on.

use serde::{Deserialize, Serialize};

use crate::sql::{Dialect, Span, TokenKind, Tokens};

/// Why a database has more than one right answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Doubt {
    RowOrder,
    Rounding,
    Clock,
    Chance,
}

impl Doubt {
    pub const ALL: [Self; 4] = [Self::RowOrder, Self::Rounding, Self::Clock, Self::Chance];
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Probe {
    pub doubt: Doubt,
    pub sql: String,
}

/// `runs` says whether the engine accepts some SQL.
pub fn probes(
    solution: &str,
    dialect: Dialect,
    doubts: &[Doubt],
    mut runs: impl FnMut(&str) -> bool,
) -> Vec<Probe> {
    let tokens = Tokens::new(solution, dialect);
    let breakers = tie_breakers(&tokens, &mut runs);
    let mut edits = Vec::new();
    for direction in ["", " DESC"] {
        let spell = |(span, lead, keys): &(Span, &str, Vec<String>)| {
            (span.clone(), format!("{lead}{}{direction} ", keys.join(&format!("{direction}, "))))
        };
        edits.push((Doubt::RowOrder, breakers.iter().map(spell).collect()));
    }
    for nudge in ["1.000000000001e0", "0.999999999999e0"] {
        edits.push((Doubt::Rounding, nudged(&tokens, nudge)));
    }
    for moment in ["1980-02-03 04:05:06", "2190-08-09 10:11:12"] {
        edits.push((
            Doubt::Clock,
            tokens.all().filter_map(|at| stopped_clock(&tokens, at, moment, dialect)).collect(),
        ));
    }
    let mut probes = Vec::new();
    for (doubt, mut edits) in
        edits.into_iter().filter(|(doubt, edits): &(_, Vec<(Span, String)>)| {
            doubts.contains(doubt) && !edits.is_empty()
        })
    {
        edits.sort_by_key(|(span, _)| span.start);
        let sql = tokens.rewrite(&edits);
        probes.extend(runs(&sql).then_some(Probe { doubt, sql }));
    }
    if doubts.contains(&Doubt::Chance)
        && tokens.all().any(|at| {
            tokens.is_call(at, "random randomblob uuid uuidv4 uuidv7 gen_random_uuid")
                || tokens.is_any(at, "TABLESAMPLE SAMPLE")
        })
    {
        probes.extend(vec![Probe { doubt: Doubt::Chance, sql: solution.to_owned() }; 3]);
    }
    probes
}

/// Each place where rows are picked by an order, with the further sort keys that can go there.
///
/// Reversing the tables does not reorder groups, so `GROUP BY ... ORDER BY count(*) LIMIT 1` needs this.
fn tie_breakers(
    tokens: &Tokens,
    runs: &mut impl FnMut(&str) -> bool,
) -> Vec<(Span, &'static str, Vec<String>)> {
    let is_regrouped = ["GROUP", "DISTINCT", "UNION", "EXCEPT", "INTERSECT"]
        .iter()
        .any(|word| tokens.mentions(word));
    let mut places = Vec::new();
    for at in tokens.all() {
        let (end, level, candidates) = if tokens.is_any(at, "LIMIT FETCH") {
            let statement =
                tokens.split(tokens.level(at), ";").into_iter().find(|it| it.contains(&at));
            (
                at,
                statement.unwrap_or(at..at),
                (1..=8).map(|position| position.to_string()).collect(),
            )
        } else if is_regrouped
            && tokens.is_call(at, "ROW_NUMBER LAG LEAD NTILE FIRST_VALUE LAST_VALUE NTH_VALUE")
            && tokens.is_phrase(tokens.closer(at + 1) + 1, "OVER (")
        {
            let window = tokens.inside(tokens.closer(at + 1) + 2);
            let frame =
                tokens.outer(window.clone()).find(|&at| tokens.is_any(at, "ROWS RANGE GROUPS"));
            (frame.unwrap_or(window.end), window, grouping_columns(tokens))
        } else {
            continue;
        };
        let lead = if tokens.find(level, "ORDER BY").is_some() { ", " } else { " ORDER BY " };
        let keys: Vec<String> = candidates
            .into_iter()
            .filter(|key: &String| runs(&tokens.rewrite(&[(end..end, &format!("{lead}{key} "))])))
            .collect();
        if !keys.is_empty() {
            places.push((end..end, lead, keys));
        }
    }
    places
}

/// The columns that rows are grouped, made distinct or united by, with and without their qualifiers.
fn grouping_columns(tokens: &Tokens) -> Vec<String> {
    let lists = tokens.all().filter(|&at| {
        tokens.is_phrase(at, "GROUP BY")
            || tokens.is_phrase(at, "SELECT DISTINCT")
            || (tokens.is(at + 1, "SELECT") && tokens.is_any(at, "UNION ALL"))
    });
    let mut names = Vec::new();
    for at in
        lists.flat_map(|at| tokens.clause(at + 2)).filter(|&at| tokens.column_name(at).is_some())
    {
        names.push(tokens.text(at).to_owned());
        names.extend(
            tokens.follows(at, ".").then(|| tokens.source(at.saturating_sub(2)..at + 1).to_owned()),
        );
    }
    names.sort();
    names.dedup();
    names
}

/// Edits that move whatever is rounded by a hair, which changes the result only at a half.
fn nudged(tokens: &Tokens, factor: &str) -> Vec<(Span, String)> {
    let rounded = tokens.all().filter(|&at| tokens.is_call(at, "ROUND"));
    let firsts =
        rounded.filter_map(|at| tokens.split(tokens.inside(at + 1), ",").into_iter().next());
    firsts
        .flat_map(|it| {
            [(it.start..it.start, "(".into()), (it.end..it.end, format!(") * {factor}"))]
        })
        .collect()
}

fn stopped_clock(
    tokens: &Tokens,
    at: usize,
    moment: &str,
    dialect: Dialect,
) -> Option<(Span, String)> {
    let typed = |kind: &str, text: &str| {
        if dialect.traits().has_loose_types {
            format!("'{text}'")
        } else {
            format!("{kind} '{text}'")
        }
    };
    let span = at..at + if tokens.is_phrase(at + 1, "( )") { 3 } else { 1 };
    if tokens.is(at, "CURRENT_DATE") || tokens.is_call(at, "today") {
        Some((span, typed("DATE", &moment[..10])))
    } else if tokens.is_any(at, "CURRENT_TIMESTAMP LOCALTIMESTAMP")
        || tokens.is_call(
            at,
            "now transaction_timestamp get_current_timestamp clock_timestamp statement_timestamp",
        )
    {
        Some((span, typed("TIMESTAMP", moment)))
    } else {
        let is_now = tokens.kind(at) == Some(TokenKind::String) && tokens.is(at, "'now'");
        is_now.then(|| (span, format!("'{moment}'")))
    }
}
