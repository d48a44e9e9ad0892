//! A statement's tokens with their nesting, and the questions that analysis asks of them.

use std::ops::Range;

use super::{Dialect, Token, TokenKind, is_keyword, lex};

/// A run of tokens, by index.
pub type Span = Range<usize>;

/// Words that end the clause before them.
const CLAUSE_STARTS: &str = "SELECT FROM WHERE GROUP HAVING WINDOW QUALIFY ORDER LIMIT OFFSET \
    FETCH UNION INTERSECT EXCEPT JOIN INNER LEFT RIGHT FULL CROSS NATURAL ON USING WHEN THEN ELSE \
    END DO SET RETURNING ROWS RANGE GROUPS ; )";

/// The tokens of some SQL, without its comments. An index past the end matches nothing.
pub struct Tokens<'a> {
    pub sql: &'a str,
    tokens: Vec<Token>,
    /// For `(` and `CASE`, the index of the closing token; for any other token, its own.
    closers: Vec<usize>,
    /// The `(` or `CASE` that each token is inside.
    parents: Vec<Option<usize>>,
}

impl<'a> Tokens<'a> {
    pub fn new(sql: &'a str, dialect: Dialect) -> Self {
        let tokens: Vec<_> =
            lex(sql, dialect).filter(|token| token.kind != TokenKind::Comment).collect();
        let mut all = Self { sql, closers: (0..tokens.len()).collect(), parents: vec![], tokens };
        let mut open: Vec<usize> = Vec::new();
        for at in 0..all.len() {
            let closes = |opener| all.is(at, if all.is(opener, "CASE") { "END" } else { ")" });
            if let Some(opener) = open.pop_if(|opener| closes(*opener)) {
                all.closers[opener] = at;
            }
            all.parents.push(open.last().copied());
            if all.is(at, "(") || all.is(at, "CASE") {
                open.push(at);
            }
        }
        all
    }

    pub fn len(&self) -> usize {
        self.tokens.len()
    }

    pub fn is_empty(&self) -> bool {
        self.tokens.is_empty()
    }

    pub fn all(&self) -> Span {
        0..self.len()
    }

    pub fn kind(&self, at: usize) -> Option<TokenKind> {
        self.tokens.get(at).map(|token| token.kind)
    }

    pub fn text(&self, at: usize) -> &'a str {
        self.tokens.get(at).map_or("", |token| &self.sql[token.start..token.end])
    }

    /// Whether the token before `at` is one of the space-separated `words`.
    pub fn follows(&self, at: usize, words: &str) -> bool {
        at > 0 && self.is_any(at - 1, words)
    }

    pub fn is(&self, at: usize, word: &str) -> bool {
        self.text(at).eq_ignore_ascii_case(word)
    }

    /// Whether the token is one of the space-separated `words`.
    pub fn is_any(&self, at: usize, words: &str) -> bool {
        let text = self.text(at).as_bytes();
        words.as_bytes().split(|byte| *byte == b' ').any(|word| word.eq_ignore_ascii_case(text))
    }

    /// Whether the space-separated `words` start here, in order.
    pub fn is_phrase(&self, at: usize, words: &str) -> bool {
        words.split(' ').enumerate().all(|(step, word)| self.is(at + step, word))
    }

    pub fn is_call(&self, at: usize, functions: &str) -> bool {
        self.is(at + 1, "(") && self.is_any(at, functions)
    }

    /// The contents of a string or name, without its quotes.
    pub fn unquoted(&self, at: usize) -> String {
        let text = self.text(at);
        match (self.kind(at), text.get(1..text.len().saturating_sub(1))) {
            (Some(TokenKind::String | TokenKind::QuotedName), Some(inside)) => {
                inside.replace(&text[..1].repeat(2), &text[..1])
            }
            _ => text.to_owned(),
        }
    }

    /// The token as a lower-case name, if it can be one.
    pub fn name(&self, at: usize) -> Option<String> {
        let is_name = matches!(self.kind(at), Some(TokenKind::Word | TokenKind::QuotedName));
        is_name.then(|| self.unquoted(at).to_lowercase())
    }

    /// As [`Self::name`], for what looks like a column: no keyword, function or qualifier.
    pub fn column_name(&self, at: usize) -> Option<String> {
        self.name(at).filter(|_| !self.is_any(at + 1, "( .") && !is_keyword(self.text(at)))
    }

    /// The token that the table named at `at` goes by: its alias, or else that name.
    pub fn alias(&self, at: usize) -> usize {
        match () {
            () if self.is(at + 1, "AS") => at + 2,
            () if self.column_name(at + 1).is_some() => at + 1,
            () => at,
        }
    }

    /// Whether the token is this name, with or without quotes.
    pub fn is_name(&self, at: usize, name: &str) -> bool {
        match self.kind(at) {
            Some(TokenKind::QuotedName) => self.unquoted(at).eq_ignore_ascii_case(name),
            _ => self.is(at, name),
        }
    }

    pub fn mentions(&self, name: &str) -> bool {
        self.all().any(|at| self.is_name(at, name))
    }

    /// The parts of the dotted name that starts at `at`, and the index just past it.
    pub fn path(&self, at: usize) -> (Vec<String>, usize) {
        let mut parts = vec![self.unquoted(at)];
        let mut end = at + 1;
        while self.is(end, ".") {
            parts.push(self.unquoted(end + 1));
            end += 2;
        }
        (parts, end)
    }

    /// Whether these parts of a name come one after the other, with dots between.
    pub fn mentions_path(&self, path: &[String]) -> bool {
        let is_part = |at, step: usize| {
            self.is_name(at + 2 * step, &path[step])
                && (step == 0 || self.is(at + 2 * step - 1, "."))
        };
        self.all().any(|at| (0..path.len()).all(|step| is_part(at, step)))
    }

    pub fn closer(&self, at: usize) -> usize {
        self.closers.get(at).copied().unwrap_or(at)
    }

    pub fn parent(&self, at: usize) -> Option<usize> {
        self.parents.get(at).copied().flatten()
    }

    /// The tokens between the bracket at `at` and its closer.
    pub fn inside(&self, at: usize) -> Span {
        at + 1..self.closer(at).max(at + 1)
    }

    /// All tokens at the nesting level of `at`.
    pub fn level(&self, at: usize) -> Span {
        self.parent(at).map_or(self.all(), |opener| self.inside(opener))
    }

    /// The indexes in `span`, stepping over whatever is nested.
    pub fn outer(&self, span: Span) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(span.start), |&at| Some(self.closer(at) + 1))
            .take_while(move |&at| at < span.end)
    }

    /// The first un-nested place in `span` where `phrase` starts.
    pub fn find(&self, span: Span, phrase: &str) -> Option<usize> {
        self.outer(span).find(|&at| self.is_phrase(at, phrase))
    }

    fn starts_clause(&self, at: usize) -> bool {
        let means_something_else = || {
            self.is_call(at, "LEFT RIGHT RANGE")
                || self.follows(at, ". AS")
                || (self.is(at, "FROM") && self.follows(at, "DISTINCT"))
        };
        self.is_any(at, CLAUSE_STARTS) && !means_something_else()
    }

    /// The tokens from `start` up to the next clause or closing bracket.
    pub fn clause(&self, start: usize) -> Span {
        let end = self.len().max(start);
        start..self.outer(start..end).find(|&at| self.starts_clause(at)).unwrap_or(end)
    }

    /// The word that starts the clause which `at` is in, at its own level of nesting.
    pub fn clause_of(&self, at: usize) -> Option<usize> {
        self.outer(self.level(at).start..at).filter(|&at| self.starts_clause(at)).last()
    }

    pub fn select_list(&self, select: usize) -> Span {
        let has_distinct_on = self.is_phrase(select + 1, "DISTINCT ON (");
        self.clause(if has_distinct_on { self.closer(select + 3) + 1 } else { select + 1 })
    }

    /// The first row of values, or the select list, of an INSERT's source.
    pub fn inserted_values(&self, source: usize) -> Option<Span> {
        if self.is_phrase(source, "VALUES (") {
            return Some(self.inside(source + 1));
        }
        let select = self.find(source..self.level(source).end, "SELECT")?;
        self.is_any(source, "SELECT WITH").then(|| self.select_list(select))
    }

    /// Splits at un-nested separators. The AND of a BETWEEN is not one.
    pub fn split(&self, span: Span, separators: &str) -> Vec<Span> {
        let mut parts = Vec::new();
        let mut start = span.start;
        let mut in_between = false;
        for at in self.outer(span.clone()) {
            if in_between && self.is(at, "AND") {
                in_between = false;
            } else if self.is_any(at, separators) {
                parts.push(start..at);
                start = at + 1;
            }
            in_between |= self.is(at, "BETWEEN");
        }
        parts.push(start..span.end);
        parts.retain(|part| !part.is_empty());
        parts
    }

    /// The bytes that `span` covers. An empty span lies at the end of the token before it.
    pub fn bytes(&self, span: Span) -> Range<usize> {
        let end_of =
            |count: usize| self.tokens[..count.min(self.len())].last().map_or(0, |t| t.end);
        match self.tokens.get(span.start) {
            Some(first) if !span.is_empty() => first.start..end_of(span.end),
            _ => end_of(span.start)..end_of(span.start),
        }
    }

    pub fn source(&self, span: Span) -> &'a str {
        &self.sql[self.bytes(span)]
    }

    /// The SQL with each span replaced. The spans are in order and do not overlap.
    pub fn rewrite(&self, edits: &[(Span, impl AsRef<str>)]) -> String {
        let mut sql = String::with_capacity(self.sql.len());
        let mut done = 0;
        for (span, text) in edits {
            let bytes = self.bytes(span.clone());
            sql += &self.sql[done..bytes.start.max(done)];
            sql += text.as_ref();
            done = bytes.end.max(done);
        }
        sql + &self.sql[done..]
    }

    /// Whether two texts differ only in comments, spacing, semicolons and the case of words.
    pub fn reads_like(&self, other: &Tokens) -> bool {
        fn spelling<'t>(tokens: &'t Tokens) -> impl Iterator<Item = String> + 't {
            let word = |at| tokens.name(at).unwrap_or_else(|| tokens.text(at).to_owned());
            tokens.all().filter(|&at| !tokens.is(at, ";")).map(word)
        }
        spelling(self).eq(spelling(other))
    }
}
