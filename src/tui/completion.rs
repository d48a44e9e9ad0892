//! Completing the lab's tables and columns, the answer's own names, and keywords.

use super::actions::item;
use super::state::{Choice, Desk, Menu, MenuItem, Overlay};
use crate::sql::{KEYWORDS, Tokens};

#[rustfmt::skip]
const FUNCTIONS: [&str; 16] = [
    "AVG", "COALESCE", "COUNT", "DENSE_RANK", "excluded", "FIRST_VALUE", "LAG", "LAST_VALUE", "LEAD",
    "MAX", "MIN", "NULLIF", "RANK", "ROUND", "ROW_NUMBER", "SUM",
];

/// Completes the word if only one thing fits, and otherwise offers a menu. With no word, indents.
pub fn complete(desk: &mut Desk) -> Option<Overlay> {
    let (word, is_qualified) = desk.editor.word_before_cursor();
    if desk.editor.selection().is_some() || (word.is_empty() && !is_qualified) {
        desk.editor.indent();
        return None;
    }
    let tables = desk.data.loaded().map_or(&[][..], |loaded| &loaded.schema.tables);
    let columns = tables
        .iter()
        .flat_map(|table| &table.columns)
        .map(|it| (desk.data.dataset.engine.identifier(&it.name), it.declared.to_lowercase()));
    let tokens = Tokens::new(&desk.editor.text, desk.data.dataset.engine);
    let own = tokens
        .all()
        .filter(|&at| tokens.follows(at, "AS") || tokens.is_phrase(at + 1, "AS ("))
        .filter_map(|at| tokens.column_name(at));
    let words = KEYWORDS.iter().chain(&FUNCTIONS).map(|word| (word.to_string(), String::new()));
    let unqualified = tables
        .iter()
        .map(|it| (it.sql_name.clone(), "table".to_owned()))
        .chain(words)
        .filter(|_| !is_qualified);
    let mut items: Vec<MenuItem> = Vec::new();
    for (name, detail) in
        columns.chain(unqualified).chain(own.map(|name| (name, "yours".to_owned())))
    {
        let fits = name.trim_start_matches('"').to_lowercase().starts_with(&word.to_lowercase())
            && name != word;
        if fits && items.iter().all(|known| !known.label.eq_ignore_ascii_case(&name)) {
            items.push(item(&name, detail, Choice::Complete(name.clone())));
        }
    }
    let before = desk.editor.text[..desk.editor.offset(desk.editor.cursor()) - word.len()]
        .split_whitespace()
        .next_back();
    if before.is_some_and(|before| {
        ["from", "join", "into"].iter().any(|it| it.eq_ignore_ascii_case(before))
    }) {
        items.sort_by_key(|item| item.detail != "table");
    }
    if let [only] = &items[..] {
        desk.editor.complete(&only.label);
    }
    (items.len() > 1).then_some(Overlay::Menu(Menu { title: "", search: None, items, selected: 0 }))
}
