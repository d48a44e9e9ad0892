//! Where DuckDB differs from PostgreSQL in ways that would change a verdict.

mod double_touch;
mod implied;
mod spellings;
mod translation;
mod writing_ctes;

pub use double_touch::double_touch_probes;
pub(super) use translation::Translation;

use crate::sql::Tokens;

/// Whether a DISTINCT ON is followed by an ORDER BY that plainly starts with some other column.
pub fn has_misordered_distinct_on(tokens: &Tokens) -> bool {
    let is_misordered = |at: usize| {
        let order = tokens.find(at..tokens.level(at).end, "ORDER BY")?;
        let first = tokens.split(tokens.clause(order + 2), ",").into_iter().next()?;
        let column = first.filter_map(|at| tokens.column_name(at)).next_back()?;
        let is_alias = (at..order).any(|at| tokens.follows(at, "AS") && tokens.is(at, &column));
        Some(
            !is_alias
                && !tokens
                    .inside(at + 2)
                    .any(|at| tokens.is(at, &column) || tokens.text(at).parse::<u8>().is_ok()),
        )
    };
    tokens.all().any(|at| tokens.is_phrase(at, "DISTINCT ON (") && is_misordered(at) == Some(true))
}
