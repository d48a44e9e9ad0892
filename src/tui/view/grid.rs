//! A result of any size. Only the rows in view are ever looked at.

use std::ops::Range;

use ratatui::Frame;
use ratatui::layout::{Position, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;
use unicode_width::UnicodeWidthStr;

use super::{page, theme};
use crate::tui::state::Scroll;
use crate::value::Table;
use crate::value::grid::{MOST_CELL_WIDTH, cell_text, pad};
use crate::value::text::{printable, shorten};

/// The first rows always count toward a column's width, so that it rarely jumps while scrolling.
const MEASURED_ROWS: usize = 50;

/// The part of a result that is in view. It always holds the cursor.
pub struct Window {
    /// Here `column` counts the table's columns.
    pub scroll: Scroll,
    rows: Range<usize>,
    /// Of the columns from `scroll.column` that are at least partly in view.
    widths: Vec<usize>,
    pub has_more_columns: bool,
}

fn heading(table: &Table, column: usize) -> String {
    shorten(&printable(&table.columns[column]), MOST_CELL_WIDTH)
}

impl Window {
    pub fn new(table: &Table, scroll: Scroll, (row, column): (usize, usize), area: Rect) -> Self {
        let height = usize::from(area.height.saturating_sub(1)).max(1);
        let room = usize::from(area.width);
        let top = scroll.line.min(row).max((row + 1).saturating_sub(height));
        let rows = top..table.rows.len().min(top + height);
        let width = |at: usize| {
            let measured = table.rows.iter().take(MEASURED_ROWS).chain(&table.rows[rows.clone()]);
            measured
                .map(|row| cell_text(&row[at]).width())
                .fold(heading(table, at).width(), usize::max)
                + 2
        };
        let mut used = 0;
        let mut fits = |at: &usize| {
            used += width(*at);
            used <= room + 2
        };
        let left = (scroll.column.min(column)..=column)
            .rev()
            .take_while(&mut fits)
            .last()
            .unwrap_or(column);
        let (mut widths, mut used) = (Vec::new(), 0);
        for at in left..table.columns.len() {
            if used < room {
                widths.push(width(at));
                used += widths[at - left];
            }
        }
        Self {
            scroll: Scroll { line: top, column: left },
            has_more_columns: used > room + 2 || left + widths.len() < table.columns.len(),
            rows,
            widths,
        }
    }

    pub fn cell_at(&self, at: Position, area: Rect) -> Option<(usize, usize)> {
        let row = self.rows.start + usize::from(at.y.checked_sub(area.y + 1)?);
        let mut edge = usize::from(area.x);
        let column = self.widths.iter().position(|width| {
            edge += width;
            usize::from(at.x) < edge
        })?;
        self.rows.contains(&row).then_some((row, self.scroll.column + column))
    }

    pub fn draw(
        &self,
        frame: &mut Frame,
        area: Rect,
        table: &Table,
        cursor: Option<(usize, usize)>,
    ) {
        let line = |cell: &dyn Fn(usize) -> page::Cell| {
            let padded = |(at, width): (usize, &usize)| {
                let (text, to_right) = cell(at);
                [Span::styled(pad(&text.content, width - 2, to_right), text.style), Span::raw("  ")]
            };
            Line::from_iter((self.scroll.column..).zip(&self.widths).flat_map(padded))
        };
        let is_numeric =
            |at: usize| table.rows.iter().take(MEASURED_ROWS).any(|row| row[at].as_f64().is_some());
        let mut lines = vec![line(&|at| {
            (Span::styled(heading(table, at), theme::TITLE.underlined()), is_numeric(at))
        })];
        for row in self.rows.clone() {
            lines.push(line(&|at| {
                let (text, to_right) = page::cell(&table.rows[row][at]);
                (
                    if cursor == Some((row, at)) {
                        text.patch_style(theme::SELECTED)
                    } else {
                        text
                    },
                    to_right,
                )
            }));
        }
        frame.render_widget(Paragraph::new(lines), area);
    }
}
