//! A lexer that accepts anything, half-typed SQL included, and gives byte offsets.

use super::Dialect;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Word,
    QuotedName,
    String,
    Number,
    Symbol,
    Comment,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    pub kind: TokenKind,
    pub start: usize,
    pub end: usize,
}

/// Sorted, for the binary search.
#[rustfmt::skip]
pub const KEYWORDS: &[&str] = &[
    "ALL", "ALTER", "AND", "ANY", "AS", "ASC", "BEGIN", "BETWEEN", "BY", "CASE", "CAST", "CHECK",
    "COLLATE", "COMMIT", "CONFLICT", "CREATE", "CROSS", "CURRENT", "DEFAULT", "DELETE", "DESC",
    "DISTINCT", "DO", "DROP", "ELSE", "END", "EXCEPT", "EXISTS", "EXPLAIN", "FALSE", "FILTER",
    "FIRST", "FOLLOWING", "FOREIGN", "FROM", "FULL", "GROUP", "HAVING", "IF", "ILIKE", "IN",
    "INDEX", "INNER", "INSERT", "INTERSECT", "INTERVAL", "INTO", "IS", "JOIN", "KEY", "LAST",
    "LATERAL", "LEFT", "LIKE", "LIMIT", "MATCHED", "MERGE", "NATURAL", "NOT", "NOTHING", "NULL",
    "NULLS", "OFFSET", "ON", "OR", "ORDER", "OUTER", "OVER", "PARTITION", "PRECEDING", "PRIMARY",
    "QUALIFY", "RANGE", "RECURSIVE", "REFERENCES", "REPLACE", "RETURNING", "RIGHT", "ROLLBACK",
    "ROW", "ROWS", "SELECT", "SET", "TABLE", "TEMP", "TEMPORARY", "THEN", "TRANSACTION", "TRUE",
    "TRUNCATE", "UNBOUNDED", "UNION", "UNIQUE", "UPDATE", "USING", "VALUES", "VIEW", "WHEN",
    "WHERE", "WINDOW", "WITH",
];

/// Words that some engine refuses as a bare name, beyond [`KEYWORDS`].
const RESERVED: &str = "add analyse analyze anti array asof asymmetric at authorization \
    autoincrement binary both collation column concurrently constraint deferrable describe escape \
    fetch for freeze glob grant initially isnull lambda leading notnull only overlaps pivot \
    pivot_longer pivot_wider placing positional semi show similar some summarize symmetric \
    tablesample to trailing unpack unpivot user variadic verbose current_catalog current_date \
    current_role current_schema current_time current_timestamp current_user localtime \
    localtimestamp session_user system_user";

pub fn is_keyword(word: &str) -> bool {
    let upper = || word.bytes().map(|byte| byte.to_ascii_uppercase());
    KEYWORDS.binary_search_by(|keyword| keyword.bytes().cmp(upper())).is_ok()
}

pub(super) fn is_reserved(word: &str) -> bool {
    RESERVED.split(' ').any(|reserved| reserved.eq_ignore_ascii_case(word))
}

pub fn lex(sql: &str, dialect: Dialect) -> impl Iterator<Item = Token> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let rest = sql[at..].trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
        let start = sql.len() - rest.len();
        let (kind, length) = first_token(rest, dialect)?;
        at = start + length;
        Some(Token { kind, start, end: at })
    })
}

fn first_token(rest: &str, dialect: Dialect) -> Option<(TokenKind, usize)> {
    let like_postgres = dialect.quotes_like_postgres();
    let past = |needle: &str, from: usize| {
        rest[from..].find(needle).map_or(rest.len(), |at| from + at + needle.len())
    };
    let in_word = |c: char| c.is_alphanumeric() || c == '_';
    let word = || rest.find(|c| !in_word(c) && c != '$').unwrap_or(rest.len());
    let first = rest.chars().next()?;
    Some(match rest.as_bytes() {
        [b'-', b'-', ..] => {
            let ends_line = |c| c == '\n' || (like_postgres && c == '\r');
            (TokenKind::Comment, rest.find(ends_line).unwrap_or(rest.len()))
        }
        [b'/', b'*', ..] if like_postgres => (TokenKind::Comment, nested_comment(rest.as_bytes())),
        [b'/', b'*', ..] => (TokenKind::Comment, past("*/", 2)),
        [b'\'', ..] => (TokenKind::String, quoted(rest.as_bytes(), false)),
        [b'e' | b'E', b'\'', ..] if like_postgres => {
            (TokenKind::String, 1 + quoted(&rest.as_bytes()[1..], true))
        }
        [b'"', ..] => (TokenKind::QuotedName, quoted(rest.as_bytes(), false)),
        [b'`', ..] if !like_postgres => (TokenKind::QuotedName, quoted(rest.as_bytes(), false)),
        [b'[', ..] if !like_postgres => (TokenKind::QuotedName, past("]", 1)),
        [b'$', ..] if like_postgres => match rest[1..].find(|c| !in_word(c)) {
            Some(tag) if rest.as_bytes()[tag + 1] == b'$' => {
                (TokenKind::String, past(&rest[..tag + 2], tag + 2))
            }
            _ => (TokenKind::Symbol, 1),
        },
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (TokenKind::Number, number(rest.as_bytes())),
        _ if in_word(first) => (TokenKind::Word, word()),
        [b'<', b'=' | b'>', ..] | [b'>' | b'!' | b'=', b'=', ..] => (TokenKind::Symbol, 2),
        [b'|', b'|', ..] | [b':', b':', ..] | [b'-', b'>', ..] => (TokenKind::Symbol, 2),
        _ => (TokenKind::Symbol, first.len_utf8()),
    })
}

fn quoted(bytes: &[u8], backslash_escapes: bool) -> usize {
    let mut at = 1;
    while at < bytes.len() {
        let closes = bytes[at] == bytes[0];
        if closes && bytes.get(at + 1) != Some(&bytes[0]) {
            return at + 1;
        }
        at += if closes || (backslash_escapes && bytes[at] == b'\\') { 2 } else { 1 };
    }
    bytes.len()
}

fn nested_comment(bytes: &[u8]) -> usize {
    let (mut at, mut depth) = (2, 1);
    while at < bytes.len() && depth > 0 {
        let (step, change) = match bytes[at..] {
            [b'/', b'*', ..] => (2, 1),
            [b'*', b'/', ..] => (2, -1),
            _ => (1, 0),
        };
        at += step;
        depth += change;
    }
    at
}

fn number(bytes: &[u8]) -> usize {
    let mut at = 0;
    loop {
        at += match bytes[at..] {
            [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => 3,
            [b'e' | b'E' | b'_', b'0'..=b'9', ..] => 2,
            [b'0'..=b'9' | b'.', ..] => 1,
            _ => return at,
        };
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn keywords_are_sorted_for_the_search() {
        assert!(super::KEYWORDS.is_sorted());
    }
}
