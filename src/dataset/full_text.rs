//! SQLite's virtual tables, which a dump writes as the hidden tables that hold them.
//!
//! A full-text table becomes a plain one with the same rows. No other kind can be imported.

use crate::sql::{self, Dialect, Statement, TokenKind, Tokens, Verb, created};

/// What follows a full-text table's name in those of its hidden tables.
const HIDDEN: [&str; 8] =
    ["content", "data", "idx", "docsize", "config", "segments", "segdir", "stat"];

/// Any other virtual table is left as its CREATE statement, which `refusal` knows.
pub fn as_plain_tables(mut statements: Vec<Statement>, dialect: Dialect) -> Vec<Statement> {
    for statement in &mut statements {
        if let Some(sql) = declared_in_catalog(statement, dialect) {
            *statement = Statement { sql, verb: Verb::Define, ..*statement };
        }
    }
    let definitions = statements.iter().filter(|it| it.verb == Verb::Define);
    let tables: Vec<_> =
        definitions.filter_map(|it| created(&it.sql, dialect, "TABLE")?.pop()).collect();
    let mut afterwards = Vec::new();
    for statement in statements.iter_mut().filter(|it| virtual_table(it, dialect).is_some()) {
        let Some((name, columns)) = full_text_table(&statement.sql, dialect) else { continue };
        let hidden = HIDDEN.map(|suffix| format!("{name}_{suffix}"));
        if !tables.contains(&hidden[0]) {
            continue;
        }
        let table = dialect.identifier(&name);
        let columns = dialect.identifiers(&columns);
        *statement = Statement {
            sql: format!("CREATE TABLE {table} (rowid INTEGER PRIMARY KEY, {columns})"),
            verb: Verb::Define,
            ..*statement
        };
        let mut script =
            format!("INSERT INTO {table} SELECT * FROM {};", dialect.identifier(&hidden[0]));
        for name in hidden.iter().filter(|name| tables.contains(name)) {
            script += &format!("DROP TABLE {};", dialect.identifier(name));
        }
        afterwards.extend(
            sql::split(&script, dialect)
                .into_iter()
                .map(|it| Statement { offset: statement.offset, ..it }),
        );
    }
    statements.extend(afterwards);
    statements
}

/// Why a statement cannot be imported, if it makes a virtual table.
pub fn refusal(statement: &Statement, dialect: Dialect) -> Option<String> {
    virtual_table(statement, dialect).map(|name| format!("`{name}` is a virtual table. Of those, only a dumped full-text table that holds its own text can be imported."))
}

fn virtual_table(statement: &Statement, dialect: Dialect) -> Option<String> {
    // Most of a dump is INSERTs, which are not worth lexing.
    if statement.verb == Verb::Write {
        return None;
    }
    let tokens = Tokens::new(&statement.sql[..statement.sql.floor_char_boundary(400)], dialect);
    let using =
        tokens.find(tokens.all(), "USING").filter(|_| tokens.is_phrase(0, "CREATE VIRTUAL"))?;
    Some(tokens.unquoted(using - 1))
}

/// The CREATE statement that a dump writes straight into the catalog.
fn declared_in_catalog(statement: &Statement, dialect: Dialect) -> Option<String> {
    statement.sql.strip_prefix("INSERT INTO sqlite_")?;
    let tokens = Tokens::new(&statement.sql, dialect);
    let last = tokens.all().rfind(|&at| tokens.kind(at) == Some(TokenKind::String))?;
    tokens.is_any(2, "sqlite_schema sqlite_master").then(|| tokens.unquoted(last))
}

/// Its name and columns.
fn full_text_table(sql: &str, dialect: Dialect) -> Option<(String, Vec<String>)> {
    let tokens = Tokens::new(sql, dialect);
    let using =
        tokens.find(tokens.all(), "USING").filter(|at| tokens.is_any(at + 1, "fts3 fts4 fts5"))?;
    let arguments = tokens.split(tokens.inside(using + 2), ",");
    let is_option = |argument: &sql::Span| {
        tokens.is(argument.start + 1, "=") || tokens.is(argument.start, "tokenize")
    };
    let columns = arguments.iter().filter(|it| !is_option(it)).map(|it| tokens.unquoted(it.start));
    Some((tokens.unquoted(using - 1), columns.collect()))
}
