//! What came of a grade or a run: the verdict, and a load's story.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::page::{Cell, Page, aligned, cell, label};
use super::theme;
use crate::grade::{
    Change, CheckState, Comparison, Finding, Grade, LoadStory, ON_VISIBLE_ROWS, RowPair, RunOutput,
    Verdict, plan_text, tally,
};
use crate::lesson::Lab;
use crate::tui::commands::Action;
use crate::value::text::{count, printable, printable_lines};

const MOST_STORY_ROWS: usize = 100;
const MOST_EXAMPLE_ROWS: usize = 30;

/// One side of a pair, with the cells that differ from the other side between marks.
fn side(pair: &RowPair, is_left: bool, columns: usize, style: Style) -> Vec<Cell> {
    let Some(row) = (if is_left { &pair.left } else { &pair.right }) else {
        return vec![label("·", theme::FAINT); columns];
    };
    let is_paired = pair.left.is_some() && pair.right.is_some();
    let marked = |(at, value)| match cell(value) {
        (text, to_right) if is_paired && pair.differs_at(at) => {
            (Span::styled(format!("«{}»", text.content), style), to_right)
        }
        plain => plain,
    };
    row.iter().enumerate().map(marked).collect()
}

fn header(columns: &[String]) -> Vec<Cell> {
    [label("", theme::PLAIN)]
        .into_iter()
        .chain(columns.iter().map(|name| label(name, theme::TITLE)))
        .collect()
}

impl Page {
    pub fn finding(&mut self, finding: &Finding, style: Style) {
        let place = finding.place.map(|(line, _)| format!("Line {line}: ")).unwrap_or_default();
        self.flow(&[Span::styled(place + &finding.message, style)], "▸ ", "  ");
    }

    pub fn verdict(&mut self, grade: &Grade, lab: &Lab) {
        let has_passed = grade.verdict == Verdict::Pass;
        let mut spans = vec![Span::styled(
            grade.verdict.headline().replace(' ', "\u{a0}"),
            if has_passed { theme::GOOD } else { theme::BAD }.reversed(),
        )];
        // In a narrow pane, what was not reached gives way to the rows.
        for check in grade
            .checks
            .iter()
            .filter(|check| self.width > 100 || check.state != CheckState::NotReached)
        {
            let style = [theme::GOOD.not_bold(), theme::BAD, theme::FAINT][check.state as usize];
            spans.extend([
                Span::raw("  "),
                Span::styled(
                    format!("{} {}", check.state.mark(), check.name).replace(' ', "\u{a0}"),
                    style,
                ),
            ]);
        }
        let first = self.lines.len();
        self.flow(&spans, "", "");
        self.lines[first..]
            .iter_mut()
            .flat_map(|line| &mut line.spans)
            .for_each(|span| span.content = span.content.replace('\u{a0}', " ").into());

        // The rows are the point, so only the leading finding comes before them.
        let leading = grade.findings.iter().find(|it| !it.message.starts_with(ON_VISIBLE_ROWS));
        if let Some(finding) = leading {
            self.finding(finding, theme::TITLE);
        }
        if let Some(example) = &grade.counterexample {
            let rows = if example.rows == 0 {
                "empty tables".to_owned()
            } else {
                count(example.rows, "row")
            };
            self.text(
                &format!(
                    "It goes wrong on {rows} ({} runs your SQL there):",
                    Action::UseCounterexample.key()
                ),
                theme::FAINT,
            );
            let (empty, filled): (Vec<_>, Vec<_>) =
                example.tables.iter().partition(|it| it.table.rows.is_empty());
            for input in filled {
                self.text(&input.name, theme::HEADING);
                self.table(&input.table, usize::MAX);
            }
            if !empty.is_empty() && example.rows > 0 {
                self.text(
                    &format!(
                        "No rows in {}.",
                        empty.iter().map(|it| it.name.as_str()).collect::<Vec<_>>().join(", ")
                    ),
                    theme::FAINT,
                );
            }
            example.comparisons.iter().for_each(|comparison| self.comparison(comparison));
            self.gap();
        }
        grade
            .findings
            .iter()
            .filter(|it| Some(*it) != leading)
            .for_each(|finding| self.finding(finding, theme::PLAIN));
        grade.notes.iter().for_each(|note| self.text(note, theme::FAINT));
        if has_passed {
            self.gap();
            self.markdown(&lab.debrief);
            if let Some(solution) = &lab.solution {
                self.gap();
                self.text("The lab's own solution", theme::HEADING);
                self.sql(&solution.text);
            }
        }
    }

    /// The two sides beside each other if they fit, and otherwise row under row.
    fn comparison(&mut self, comparison: &Comparison) {
        let Comparison { titles, columns, pairs, omitted } = comparison;
        let row = |pair: &RowPair, is_left: bool, name: &str| {
            let style = if is_left { theme::GOOD } else { theme::DIFFERENT };
            [label(name, if is_left { theme::GOOD } else { theme::BAD })]
                .into_iter()
                .chain(side(pair, is_left, columns.len(), style))
                .collect::<Vec<_>>()
        };
        let half = |is_left: bool| {
            let mark = |pair: &RowPair| match Change::of(pair) {
                _ if is_left => "",
                change => ["+", "≠", "−", "="][change as usize],
            };
            aligned(
                [header(columns)]
                    .into_iter()
                    .chain(pairs.iter().map(|pair| row(pair, is_left, mark(pair))))
                    .collect(),
                usize::MAX,
            )
        };
        let (left, right) = (half(true), half(false));
        if left[0].width().max(titles[0].len()) + right[0].width() + 3 <= self.width {
            let width = left[0].width().max(titles[0].len() + 2);
            let heads = [0, 1].map(|at| {
                Line::from(Span::styled(format!("  {}", printable(&titles[at])), theme::HEADING))
            });
            for (left, right) in [heads.into()].into_iter().chain(left.into_iter().zip(right)) {
                let divider = Span::styled(
                    format!("{} │ ", " ".repeat(width.saturating_sub(left.width()))),
                    theme::FAINT,
                );
                self.lines.push(Line::from([left.spans, vec![divider], right.spans].concat()));
            }
        } else {
            let (table, _) = titles[0].rsplit_once(": ").unwrap_or_default();
            let [one, other] =
                titles.each_ref().map(|title| title.rsplit(": ").next().unwrap_or(title));
            let mut rows = vec![header(columns)];
            for pair in pairs {
                rows.extend(match pair.is_equal() {
                    true => vec![
                        [label("both", theme::FAINT)]
                            .into_iter()
                            .chain(side(pair, true, columns.len(), theme::PLAIN))
                            .collect(),
                    ],
                    false => vec![row(pair, true, one), row(pair, false, other)],
                });
            }
            // Columns on which the two sides agree are the first to go when room is short.
            for at in
                (1..columns.len()).rev().filter(|&at| pairs.iter().all(|pair| !pair.differs_at(at)))
            {
                if aligned(rows.clone(), self.width)[0].width() > self.width {
                    rows.iter_mut().for_each(|row| drop(row.remove(at + 1)));
                }
            }
            rows[0][0] = label(if table.is_empty() { "result" } else { table }, theme::HEADING);
            self.grid(rows);
        }
        if *omitted > 0 {
            self.text(&format!("and {}", count(*omitted, "more row")), theme::FAINT);
        }
    }

    pub fn story(&mut self, story: &LoadStory) {
        for table in &story.tables {
            let is_safe = story.retry_error.is_none() && table.retry.iter().all(RowPair::is_equal);
            let retry = match &story.retry_error {
                Some(error) => format!("✗ a retry fails: {error}"),
                None if is_safe => "✓ a retry changes nothing".to_owned(),
                None => format!("✗ a retry changes it again: {}", tally(&table.retry)),
            };
            self.gap();
            self.flow(
                &[
                    Span::styled(format!("{}  ", table.name), theme::HEADING),
                    Span::styled(retry, if is_safe { theme::GOOD } else { theme::BAD }),
                ],
                "",
                "  ",
            );
            let stored = table.first.iter().filter(|pair| pair.left.is_some());
            let before: Vec<_> = stored
                .take(MOST_STORY_ROWS)
                .map(|pair| RowPair { left: pair.left.clone(), right: pair.left.clone() })
                .collect();
            let stages = [
                ("After the first run", &table.first),
                ("After the retry", &table.retry),
                ("Before", &before),
            ];
            for (index, (title, pairs)) in stages.into_iter().enumerate() {
                let is_before = index == 2;
                if index > 0 {
                    self.gap();
                }
                self.text(
                    &if is_before {
                        title.to_owned()
                    } else {
                        format!("{title}: {}", tally(pairs))
                    },
                    theme::TITLE,
                );
                let row = |pair: &RowPair| {
                    let change = Change::of(pair);
                    let (mark, style) = [
                        ("+", theme::GOOD),
                        ("~", theme::KEY),
                        ("−", theme::BAD),
                        (" ", theme::FAINT),
                    ][change as usize];
                    let word =
                        if is_before { String::new() } else { format!("{mark} {}", change.word()) };
                    [label(&word, style)]
                        .into_iter()
                        .chain(side(pair, change == Change::Deleted, table.columns.len(), style))
                        .collect()
                };
                let shown = pairs
                    .iter()
                    .filter(|pair| is_before || pairs.len() <= MOST_STORY_ROWS || !pair.is_equal())
                    .take(MOST_STORY_ROWS);
                self.grid([header(&table.columns)].into_iter().chain(shown.map(row)).collect());
            }
        }
    }

    pub fn plan(&mut self, plan: &str) {
        self.lines.extend(printable_lines(plan).lines().map(|line| Line::raw(line.to_owned())));
    }

    /// All that an example gave, in place.
    pub fn example_output(&mut self, output: &RunOutput) {
        for table in &output.results {
            self.gap();
            match plan_text(table) {
                Some(plan) => self.plan(&plan),
                None => self.table(table, MOST_EXAMPLE_ROWS),
            }
        }
        match &output.error {
            Some(error) => self.finding(error, theme::BAD),
            None if output.results.is_empty() => {
                self.text("It ran, and returned no rows.", theme::FAINT)
            }
            None => {}
        }
    }
}
