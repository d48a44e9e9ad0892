//! Styled lines, wrapped to a width, that a pane scrolls over.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;
use unicode_width::UnicodeWidthStr;

use super::{editor, framed, theme};
use crate::sql::Dialect;
use crate::tui::state::Scroll;
use crate::value::grid::{cell_text, pad};
use crate::value::text::{count, printable, printable_lines};
use crate::value::{Table, Value};

pub struct Page {
    pub lines: Vec<Line<'static>>,
    pub width: usize,
    /// The line at which the latest addition worth scrolling to starts.
    pub newest: usize,
}

/// A table cell, and whether it is set to the right.
pub type Cell = (Span<'static>, bool);

pub fn cell(value: &Value) -> Cell {
    (
        Span::styled(cell_text(value), if value.is_null() { theme::NULL } else { theme::PLAIN }),
        value.as_f64().is_some(),
    )
}

pub fn label(text: &str, style: Style) -> Cell {
    (Span::styled(printable(text).into_owned(), style), false)
}

/// Rows of cells as lines of one width, with columns aligned, and closer if `room` is short.
pub fn aligned(rows: Vec<Vec<Cell>>, room: usize) -> Vec<Line<'static>> {
    let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
    let widths: Vec<_> = (0..columns)
        .map(|at| {
            rows.iter()
                .filter_map(|row| row.get(at))
                .map(|(text, _)| text.width())
                .max()
                .unwrap_or(0)
        })
        .collect();
    let space = Span::raw(if widths.iter().sum::<usize>() + 2 * columns > room.saturating_add(2) {
        " "
    } else {
        "  "
    });
    let line = |mut row: Vec<Cell>| {
        row.resize(columns, (Span::raw(""), false));
        let spans = row.into_iter().zip(&widths).flat_map(|((text, to_right), &width)| {
            let gap = Span::raw(pad("", width - text.width(), false));
            if to_right { [gap, text, space.clone()] } else { [text, gap, space.clone()] }
        });
        Line::from_iter(spans.take((3 * columns).saturating_sub(1)))
    };
    rows.into_iter().map(line).collect()
}

/// The spans cut into words, each with the space after it. A word may change style partway.
fn words(spans: &[Span], most_width: usize) -> Vec<Vec<Span<'static>>> {
    let (mut words, mut word) = (Vec::new(), Vec::new());
    for span in spans {
        for piece in printable(&span.content).split_inclusive(' ') {
            for part in textwrap::core::Word::from(piece).break_apart(most_width) {
                word.push(Span::styled(format!("{}{}", part.word, part.whitespace), span.style));
                if part.word.len() < piece.trim_end().len() || piece.ends_with(' ') {
                    words.push(std::mem::take(&mut word));
                }
            }
            if piece == " " {
                word.push(Span::raw(" "));
                words.push(std::mem::take(&mut word));
            }
        }
    }
    words.push(word);
    words
}

impl Page {
    pub fn new(width: u16) -> Self {
        Self { lines: Vec::new(), width: usize::from(width).max(12), newest: 0 }
    }

    /// One empty line, unless there is one already or nothing at all.
    pub fn gap(&mut self) {
        if self.lines.last().is_some_and(|line| line.width() > 0) {
            self.lines.push(Line::default());
        }
    }

    pub fn text(&mut self, text: &str, style: Style) {
        printable_lines(text)
            .lines()
            .for_each(|line| self.flow(&[Span::styled(line, style)], "", ""));
    }

    /// Wraps at spaces. The first line starts with `lead`, and the others with `indent`.
    pub fn flow(&mut self, spans: &[Span], lead: &str, indent: &str) {
        let words = words(spans, self.width.saturating_sub(indent.width()).max(4));
        let mut line = vec![Span::raw(lead.to_owned())];
        let mut used = lead.width();
        for word in words {
            let width: usize = word.iter().map(Span::width).sum();
            let trailing = usize::from(word.last().is_some_and(|it| it.content.ends_with(' ')));
            if line.len() > 1 && used + width - trailing > self.width {
                self.lines
                    .push(std::mem::replace(&mut line, vec![Span::raw(indent.to_owned())]).into());
                used = indent.width();
            }
            used += width;
            line.extend(word);
        }
        self.lines.push(line.into());
    }

    pub fn sql(&mut self, sql: &str) {
        let sql = printable_lines(sql.trim_end());
        for mut line in editor::highlighted(&sql, Dialect::STANDARD, 0..sql.len()) {
            line.spans.insert(0, Span::raw("  "));
            self.lines.push(line);
        }
    }

    pub fn grid(&mut self, rows: Vec<Vec<Cell>>) {
        self.lines.extend(aligned(rows, self.width));
    }

    /// The first `most` rows of a table, under its column names.
    pub fn table(&mut self, table: &Table, most: usize) {
        let header = table.columns.iter().map(|name| label(name, theme::TITLE)).collect();
        let rows = table.rows.iter().take(most).map(|row| row.iter().map(cell).collect());
        self.grid([header].into_iter().chain(rows).collect());
        match table.rows.len() {
            0 => self.text("no rows", theme::FAINT),
            rows if rows > most => {
                self.text(&format!("and {}", count(rows - most, "more row")), theme::FAINT)
            }
            _ => {}
        }
    }

    /// Draws the page in a frame whose border says in which directions there is more.
    pub fn draw(
        self,
        frame: &mut Frame,
        area: Rect,
        title: &str,
        scroll: Scroll,
        is_focused: bool,
    ) {
        let inner = crate::tui::layout::inside(area);
        let top = scroll.line.min(self.lines.len().saturating_sub(inner.height.into()));
        let has_more = self.lines.len() > top + usize::from(inner.height);
        let lines: Vec<_> = self.lines.into_iter().skip(top).take(inner.height.into()).collect();
        let is_cut =
            lines.iter().any(|line| line.width() > scroll.column + usize::from(inner.width) + 1);
        let arrows = [(scroll.column > 0, "←"), (top > 0, "↑"), (has_more, "↓"), (is_cut, "→")];
        let arrows: String =
            arrows.iter().filter(|(applies, _)| *applies).map(|(_, arrow)| *arrow).collect();
        framed(
            frame,
            area,
            title,
            &if arrows.is_empty() { arrows } else { format!("more {arrows}") },
            is_focused,
        );
        frame.render_widget(
            Paragraph::new(lines).scroll((0, scroll.column.min(30_000) as u16)),
            inner,
        );
    }
}
