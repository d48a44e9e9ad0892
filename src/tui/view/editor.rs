//! The editor's lines in SQL colours, with the selection and the place of an error.

use std::ops::Range;

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;

use super::theme;
use crate::sql::{Dialect, TokenKind, is_keyword, lex};
use crate::tui::editor::{Editor, shown};

/// The lines that `bytes` covers. Lexing starts at the top, where a string or comment may open.
pub fn highlighted(sql: &str, dialect: Dialect, bytes: Range<usize>) -> Vec<Line<'static>> {
    let mut lines = vec![Line::default()];
    let mut add = |text: &str, style: Style| {
        for (index, part) in text.split('\n').enumerate() {
            lines.extend((index > 0).then(Line::default));
            if let Some(line) = lines.last_mut() {
                line.push_span(Span::styled(part.chars().map(shown).collect::<String>(), style));
            }
        }
    };
    let mut done = bytes.start;
    for token in lex(sql, dialect)
        .skip_while(|it| it.end <= bytes.start)
        .take_while(|it| it.start < bytes.end)
    {
        let style = match token.kind {
            TokenKind::Word if is_keyword(&sql[token.start..token.end]) => theme::KEYWORD,
            TokenKind::String => theme::STRING,
            TokenKind::Number => theme::NUMBER,
            TokenKind::Comment => theme::COMMENT,
            _ => continue,
        };
        let start = token.start.max(done);
        let end = token.end.min(bytes.end);
        add(&sql[done..start], theme::PLAIN);
        add(&sql[start..end], style);
        done = end;
    }
    add(&sql[done..bytes.end], theme::PLAIN);
    lines
}

pub fn draw(frame: &mut Frame, area: Rect, editor: &Editor, dialect: Dialect, has_cursor: bool) {
    let gutter = editor.gutter().min(area.width);
    let (top, left) = editor.scroll;
    let rows =
        top.min(editor.lines().len() - 1)..editor.lines().len().min(top + usize::from(area.height));
    let text = Rect { x: area.x + gutter, width: area.width - gutter, ..area };
    if text.is_empty() {
        return;
    }
    let margin = if left > 0 { '←' } else { ' ' };
    let number = |line: usize| {
        let is_wrong = editor.error_at.is_some_and(|(at, _)| at == line);
        let (mark, style) = if is_wrong { ('!', theme::BAD) } else { (margin, theme::FAINT) };
        Line::styled(format!("{:>1$}{mark}", line + 1, usize::from(gutter) - 1), style)
    };
    frame.render_widget(Paragraph::new(rows.clone().map(number).collect::<Vec<_>>()), area);
    let lines = highlighted(
        &editor.text,
        dialect,
        editor.offset((rows.start, 0))..editor.offset((rows.end - 1, usize::MAX)),
    );
    let is_cut: Vec<_> =
        lines.iter().map(|line| line.width() > left + usize::from(text.width)).collect();
    frame.render_widget(Paragraph::new(lines).scroll((0, left.min(30_000) as u16)), text);
    for (y, _) in (text.y..).zip(is_cut).filter(|(_, is_cut)| *is_cut) {
        frame.buffer_mut().set_string(text.right(), y, "→", theme::KEY);
    }

    let stretch = |line: usize, columns: Range<usize>| {
        let x = |column: usize| text.x + column.saturating_sub(left).min(text.width.into()) as u16;
        Rect::new(
            x(columns.start),
            text.y + (line - rows.start) as u16,
            x(columns.end) - x(columns.start),
            1,
        )
    };
    if let Some((start, end)) = editor.selection() {
        for line in rows.start.max(start.0)..rows.end.min(end.0 + 1) {
            let from = if line == start.0 { editor.screen_column(start) } else { 0 };
            let to = if line == end.0 {
                editor.screen_column(end)
            } else {
                editor.screen_column((line, usize::MAX)) + 1
            };
            frame.buffer_mut().set_style(stretch(line, from..to), theme::SELECTED);
        }
    }
    if let Some((line, column)) = editor.error_at.filter(|(line, _)| rows.contains(line)) {
        let word = editor.lines()[line]
            .chars()
            .skip(column)
            .take_while(|c| c.is_alphanumeric() || *c == '_')
            .count();
        let from = editor.screen_column((line, column));
        frame.buffer_mut().set_style(
            stretch(line, from..editor.screen_column((line, column + word)).max(from + 1)),
            theme::ALARM,
        );
    }
    let cursor = editor.cursor();
    let column = editor.screen_column(editor.cursor());
    if has_cursor && rows.contains(&cursor.0) {
        frame.set_cursor_position(stretch(cursor.0, column..column).as_position());
    }
}
