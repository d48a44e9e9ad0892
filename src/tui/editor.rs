//! The SQL being written. ratatui-textarea holds the text; this adds what SQL needs.

use std::ops::Range;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::layout::Size;
use ratatui_textarea::{CursorMove, TextArea};
use unicode_width::UnicodeWidthChar;

use crate::sql::{self, Dialect, Statement, Verb};
use crate::value::text::{plain_line_ends, printable_char};

const INDENT: &str = "  ";
const MOST_UNDO_BYTES: usize = 32 << 20;

/// A line and a character in it, from 0.
pub type Place = (usize, usize);

pub struct Editor {
    area: TextArea<'static>,
    /// The lines, joined.
    pub text: String,
    /// The first line and screen column in view.
    pub scroll: (usize, usize),
    /// Whole texts, so that a word, a format or a reset is one step.
    undo: Vec<(String, Place)>,
    redo: Vec<(String, Place)>,
    /// Where the cursor was left by typing that the next letter would continue.
    typing_at: Option<Place>,
    pub error_at: Option<Place>,
}

/// How a character is drawn: tabs as a space, and control characters as pictures of themselves.
pub fn shown(character: char) -> char {
    if character == '\t' { ' ' } else { printable_char(character) }
}

fn cells(character: char) -> usize {
    shown(character).width().unwrap_or(1)
}

impl Editor {
    pub fn new(text: &str) -> Self {
        let mut editor = Self {
            area: TextArea::default(),
            text: String::new(),
            scroll: (0, 0),
            undo: vec![],
            redo: vec![],
            typing_at: None,
            error_at: None,
        };
        editor.load(plain_line_ends(text), (0, 0));
        editor
    }

    fn load(&mut self, text: String, cursor: Place) {
        self.area = TextArea::from(text.split('\n'));
        self.area.set_max_histories(0);
        self.text = text;
        self.error_at = None;
        self.typing_at = None;
        self.jump(cursor, false);
    }

    pub fn lines(&self) -> &[String] {
        self.area.lines()
    }

    pub fn cursor(&self) -> Place {
        let cursor = self.area.cursor();
        (cursor.0, cursor.1)
    }

    pub fn selection(&self) -> Option<(Place, Place)> {
        self.area.selection_range().filter(|(start, end)| start != end)
    }

    pub fn offset(&self, (line, column): Place) -> usize {
        let lines = self.lines();
        let within = lines
            .get(line)
            .map_or(0, |text| text.char_indices().nth(column).map_or(text.len(), |(at, _)| at));
        (lines.iter().take(line).map(|text| text.len() + 1).sum::<usize>() + within)
            .min(self.text.len())
    }

    fn selected_bytes(&self) -> Option<Range<usize>> {
        self.selection().map(|(start, end)| self.offset(start)..self.offset(end))
    }

    pub fn selected_text(&self) -> Option<&str> {
        self.selected_bytes().map(|bytes| &self.text[bytes])
    }

    /// The selection, else the query at the cursor with the views before it if `one_statement`, else
    /// everything. The rest is blanked, so that an error's place is right in the editor too.
    pub fn to_run(&self, dialect: Dialect, one_statement: bool) -> String {
        let at_cursor = || {
            let statements = sql::split(&self.text, dialect);
            let cursor = self.offset(self.cursor());
            let here = statements.iter().rposition(|it| it.offset <= cursor).unwrap_or(0);
            let is_query = |at: &usize| matches!(statements[*at].verb, Verb::Read | Verb::Unknown);
            let query = (here..statements.len()).chain((0..here).rev()).find(is_query)?;
            let kept = (0..=query.max(here)).filter(|at| *at == query || !is_query(at));
            let bytes = |it: &Statement| it.offset..it.offset + it.sql.len();
            one_statement.then(|| kept.map(|at| bytes(&statements[at])).collect())
        };
        let selected = self.selected_bytes().map(|bytes| vec![bytes]);
        let Some(parts) = selected.or_else(at_cursor) else { return self.text.clone() };
        let mut sql = String::new();
        let mut done = 0;
        for bytes in parts {
            let blank =
                |character| if character == '\n' || character == ';' { character } else { ' ' };
            sql.extend(self.text[done..bytes.start].chars().map(blank));
            sql += &self.text[bytes.clone()];
            done = bytes.end;
        }
        sql
    }

    pub fn screen_column(&self, (line, column): Place) -> usize {
        self.lines()[line].chars().take(column).map(cells).sum()
    }

    /// The place drawn at a row and column of the view.
    pub fn place_at(&self, row: usize, screen_column: usize) -> Place {
        let line = (self.scroll.0 + row).min(self.lines().len() - 1);
        let mut used = 0;
        let is_before = |character: &char| {
            used += cells(*character);
            used <= self.scroll.1 + screen_column
        };
        (line, self.lines()[line].chars().take_while(is_before).count())
    }

    pub fn gutter(&self) -> u16 {
        self.lines().len().to_string().len().max(2) as u16 + 1
    }

    pub fn reveal_cursor(&mut self, view: Size) {
        let within = |first: usize, at: usize, length: u16| {
            first.min(at).max((at + 1).saturating_sub(length.max(1).into()))
        };
        let cursor = self.cursor();
        let width = view.width.saturating_sub(self.gutter());
        let column = self.screen_column(cursor);
        let top = self.scroll.0.min(self.lines().len().saturating_sub(view.height.into()));
        self.scroll = (within(top, cursor.0, view.height), within(0, column, width));
    }

    fn travel(&mut self, movement: CursorMove, selecting: bool) {
        match (selecting, self.area.is_selecting()) {
            (true, false) => self.area.start_selection(),
            (false, true) => self.area.cancel_selection(),
            _ => {}
        }
        self.area.move_cursor(movement);
    }

    pub fn jump(&mut self, (line, column): Place, selecting: bool) {
        let narrow = |number: usize| u16::try_from(number).unwrap_or(u16::MAX);
        self.travel(CursorMove::Jump(narrow(line), narrow(column)), selecting);
    }

    pub fn select_all(&mut self) {
        self.area.select_all();
    }

    /// Makes a change, as an undo step of its own unless it continues the word being typed.
    fn edit<T>(&mut self, is_typing: bool, change: impl FnOnce(&mut TextArea<'static>) -> T) {
        let cursor = self.cursor();
        if self.selection().is_none() {
            self.area.cancel_selection();
        }
        change(&mut self.area);
        let before = std::mem::replace(&mut self.text, self.area.lines().join("\n"));
        if before != self.text {
            if !is_typing || self.typing_at != Some(cursor) {
                self.undo.push((before, cursor));
            }
            if self.undo.len() * self.text.len() > MOST_UNDO_BYTES && self.undo.len() > 1 {
                self.undo.remove(0);
            }
            self.redo.clear();
            self.typing_at = is_typing.then(|| self.cursor());
            self.error_at = None;
        }
    }

    pub fn insert(&mut self, text: &str) {
        self.edit(false, |area| area.insert_str(plain_line_ends(text)));
    }

    pub fn cut(&mut self) {
        self.edit(false, TextArea::cut);
    }

    pub fn replace_all(&mut self, text: &str) {
        let (text, cursor) = (plain_line_ends(text), self.cursor());
        if text != self.text {
            self.undo.push((self.text.clone(), cursor));
            self.redo.clear();
            self.load(text, cursor);
        }
    }

    pub fn step_history(&mut self, backwards: bool) {
        let now = (self.text.clone(), self.cursor());
        let (from, to) = if backwards {
            (&mut self.undo, &mut self.redo)
        } else {
            (&mut self.redo, &mut self.undo)
        };
        if let Some((text, cursor)) = from.pop() {
            to.push(now);
            self.load(text, cursor);
        }
    }

    fn selected_lines(&self) -> Range<usize> {
        match self.selection() {
            Some((start, end)) => start.0..end.0 + usize::from(end.1 > 0),
            None => self.cursor().0..self.cursor().0 + 1,
        }
    }

    fn change_lines(&mut self, change: impl Fn(&str) -> String) {
        let range = self.selected_lines();
        let had_selection = self.selection().is_some();
        let (line, column) = self.cursor();
        let mut lines = self.lines().to_vec();
        lines[range.clone()].iter_mut().for_each(|text| *text = change(text));
        let column = (column + lines[line].len()).saturating_sub(self.lines()[line].len());
        self.replace_all(&lines.join("\n"));
        self.jump(if had_selection { (range.start, 0) } else { (line, column) }, false);
        if had_selection {
            self.jump((range.end - 1, usize::MAX), true);
        }
    }

    pub fn toggle_comment(&mut self) {
        let mut written = self.lines()[self.selected_lines()]
            .iter()
            .map(|line| line.trim_start())
            .filter(|line| !line.is_empty());
        let is_commented = written.all(|line| line.starts_with("--"));
        self.change_lines(|line| match line.split_once("--").filter(|_| is_commented) {
            Some((indent, rest)) => indent.to_owned() + rest.strip_prefix(' ').unwrap_or(rest),
            None if line.trim().is_empty() => line.to_owned(),
            None => format!("-- {line}"),
        });
    }

    pub fn indent(&mut self) {
        match self.selection() {
            Some(_) => self.change_lines(|line| format!("{INDENT}{line}")),
            None => self.insert(INDENT),
        }
    }

    /// Says whether it could be done without changing what the SQL means.
    pub fn format(&mut self, dialect: Dialect) -> bool {
        let options = sqlformat::FormatOptions {
            lines_between_queries: 2,
            max_inline_top_level: Some(72),
            max_inline_arguments: Some(72),
            ..Default::default()
        };
        let formatted =
            sqlformat::format(&self.text, &sqlformat::QueryParams::None, &options) + "\n";
        let is_same = sql::Tokens::new(&formatted, dialect)
            .reads_like(&sql::Tokens::new(&self.text, dialect));
        if is_same {
            self.replace_all(&formatted);
            self.jump((self.cursor().0, 0), false);
        }
        is_same
    }

    /// The part of a name that is just before the cursor, and whether a `.` comes before that.
    pub fn word_before_cursor(&self) -> (&str, bool) {
        let before = &self.text[..self.offset(self.cursor())];
        let rest = before.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_');
        (&before[rest.len()..], rest.ends_with('.'))
    }

    pub fn complete(&mut self, word: &str) {
        let (line, column) = self.cursor();
        self.jump((line, column - self.word_before_cursor().0.chars().count()), true);
        self.insert(word);
    }

    pub fn press(&mut self, key: KeyEvent, page: usize) {
        let held = |modifier| key.modifiers.contains(modifier);
        let selecting = held(KeyModifiers::SHIFT);
        let by_word = held(KeyModifiers::CONTROL) != held(KeyModifiers::ALT);
        let (line, column) = self.cursor();
        let indent = self.lines()[line].chars().take_while(|c| *c == ' ').count();
        match (key.code, by_word) {
            (KeyCode::Left, false)
                if let Some((start, _)) = self.selection().filter(|_| !selecting) =>
            {
                self.jump(start, false)
            }
            (KeyCode::Right, false)
                if let Some((_, end)) = self.selection().filter(|_| !selecting) =>
            {
                self.jump(end, false)
            }
            (KeyCode::Left, false) => self.travel(CursorMove::Back, selecting),
            (KeyCode::Right, false) => self.travel(CursorMove::Forward, selecting),
            (KeyCode::Left | KeyCode::Char('b'), true) => {
                self.travel(CursorMove::WordBack, selecting)
            }
            (KeyCode::Right | KeyCode::Char('f'), true) => {
                self.travel(CursorMove::WordForward, selecting)
            }
            (KeyCode::Up, _) => self.travel(CursorMove::Up, selecting),
            (KeyCode::Down, _) => self.travel(CursorMove::Down, selecting),
            (KeyCode::Home, false) => {
                self.jump((line, if column == indent { 0 } else { indent }), selecting)
            }
            (KeyCode::End, false) => self.travel(CursorMove::End, selecting),
            (KeyCode::Home, true) => self.jump((0, 0), selecting),
            (KeyCode::End, true) => self.jump((usize::MAX, usize::MAX), selecting),
            (KeyCode::PageUp, _) => self.jump((line.saturating_sub(page), column), selecting),
            (KeyCode::PageDown, _) => self.jump((line + page, column), selecting),
            (KeyCode::Enter, _) | (KeyCode::Char('j'), true) => {
                let opens = self.lines()[line].chars().take(column).last() == Some('(');
                self.insert(&format!(
                    "\n{}{}",
                    " ".repeat(indent.min(column)),
                    if opens { INDENT } else { "" }
                ));
            }
            (KeyCode::BackTab, _) => self.change_lines(|line| {
                line.strip_prefix(INDENT)
                    .or(line.strip_prefix([' ', '\t']))
                    .unwrap_or(line)
                    .to_owned()
            }),
            (KeyCode::Backspace, false) | (KeyCode::Char('h'), true) => {
                self.edit(true, TextArea::delete_char)
            }
            (KeyCode::Backspace | KeyCode::Char('w'), true) => {
                self.edit(false, TextArea::delete_word)
            }
            (KeyCode::Delete, false) => self.edit(false, TextArea::delete_next_char),
            (KeyCode::Delete, true) => self.edit(false, TextArea::delete_next_word),
            (KeyCode::Char(character), false) => {
                self.typing_at.take_if(|_| character == ' ' || self.area.is_selecting());
                self.edit(true, |area| area.insert_char(character));
            }
            _ => {}
        }
    }
}
