//! A CHECK as its author would have written it, from the catalog's spelling.

use crate::sql::{Dialect, Span, TokenKind, Tokens};

const LIKES: [(&str, &str); 4] =
    [(" ~~ ", " LIKE "), (" !~~ ", " NOT LIKE "), (" ~~* ", " ILIKE "), (" !~~* ", " NOT ILIKE ")];
const COMPARISONS: &str = "= <> < <= > >= LIKE ILIKE ~";

/// The same condition with IN and LIKE, and without the casts that a comparison implies.
pub fn readable(check: &str) -> String {
    let check = LIKES.iter().fold(check.to_owned(), |text, (from, to)| text.replace(from, to));
    let edit_all = |sql: &str, edit: fn(&Tokens, usize) -> Option<(Span, String)>| {
        let tokens = Tokens::new(sql, Dialect::Postgres);
        tokens.rewrite(&tokens.all().filter_map(|at| edit(&tokens, at)).collect::<Vec<_>>())
    };
    edit_all(&edit_all(&check, in_list), compared_constant)
}

/// `= ANY (ARRAY['a'::text, 'b'::text])`.
fn in_list(tokens: &Tokens, at: usize) -> Option<(Span, String)> {
    let forms = [("= ANY ( ARRAY [", "IN"), ("<> ALL ( ARRAY [", "NOT IN")];
    let (_, word) = forms.into_iter().find(|(phrase, _)| tokens.is_phrase(at, phrase))?;
    let end = tokens.closer(at + 2);
    let items = tokens.split(at + 5..tokens.find(at + 5..end, "]")?, ",");
    let constants = items.iter().map(|item| {
        constant(tokens, item.start).filter(|(end, _)| *end == item.end).map(|(_, text)| text)
    });
    let list = constants.collect::<Option<Vec<_>>>()?.join(", ");
    Some((at..end + 1, format!("{word} ({list})")))
}

fn compared_constant(tokens: &Tokens, at: usize) -> Option<(Span, String)> {
    let (end, text) = constant(tokens, at).filter(|_| tokens.follows(at, COMPARISONS))?;
    (end == tokens.len() || tokens.is_any(end, "AND OR )")).then_some((at..end, text))
}

/// The end of a constant with its casts, and the constant alone.
fn constant(tokens: &Tokens, at: usize) -> Option<(usize, String)> {
    if !matches!(tokens.kind(at)?, TokenKind::String | TokenKind::Number) {
        return None;
    }
    let mut end = at + 1;
    while tokens.is(end, "::") {
        end = tokens.path(end + 1).1;
        while tokens.is_any(end, "varying precision with without time zone") {
            end += 1;
        }
    }
    let is_number = tokens.is_any(at + 2, "integer bigint smallint numeric double real");
    let is_plain = is_number && tokens.unquoted(at).parse::<f64>().is_ok_and(f64::is_finite);
    Some((end, if is_plain { tokens.unquoted(at) } else { tokens.text(at).to_owned() }))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_what_a_comparison_implies_is_left_out() {
        for (catalog, written) in [
            ("s = ANY (ARRAY['a'::text, 'b'::public.mood])", "s IN ('a', 'b')"),
            ("n >= '-1'::integer AND m <> ALL (ARRAY[1, 2])", "n >= -1 AND m NOT IN (1, 2)"),
            (
                "at < '2026-01-01 00:00:00'::timestamp without time zone",
                "at < '2026-01-01 00:00:00'",
            ),
            ("mail ~~ '%@%'::text", "mail LIKE '%@%'"),
            (
                "(n / 2::numeric) > 1::numeric / m::numeric",
                "(n / 2::numeric) > 1::numeric / m::numeric",
            ),
        ] {
            assert_eq!(super::readable(catalog), written);
        }
    }
}
