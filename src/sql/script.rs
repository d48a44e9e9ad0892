//! Splitting a script into statements, and saying what each sets out to do.

use super::{Flavor, Span, Tokens};

/// What a statement's opening words say. Each engine checks for itself as well.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    Read,
    Write,
    Begin,
    /// COMMIT or ROLLBACK.
    Finish,
    Savepoint,
    /// Creates, changes or drops a table, view, index or sequence.
    Define,
    /// Defines a macro, type, trigger or schema: something that changes what other SQL means.
    Extend,
    /// Reaches for files, settings or other databases.
    Escape,
    /// Most likely a typing error, which the engine will explain.
    Unknown,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    /// From the first token to the last, without the semicolon.
    pub sql: String,
    /// Where `sql` starts in the script, in bytes.
    pub offset: usize,
    pub verb: Verb,
}

/// The statements of a script. Empty and comment-only ones do not count.
pub fn split(script: &str, flavor: Flavor) -> Vec<Statement> {
    let tokens = Tokens::new(script, flavor);
    let mut statements = Vec::new();
    let mut start = 0;
    for at in 0..=tokens.len() {
        let ends = at == tokens.len()
            || (tokens.is(at, ";") && !is_unfinished_trigger(&tokens, start..at, flavor));
        if ends && start < at {
            statements.push(Statement {
                sql: tokens.source(start..at).to_owned(),
                offset: tokens.bytes(start..at).start,
                verb: verb(&tokens, start..at),
            });
        }
        if ends {
            start = at + 1;
        }
    }
    statements
}

/// The body of a SQLite trigger holds semicolons, and ends at `; END`.
fn is_unfinished_trigger(tokens: &Tokens, span: Span, flavor: Flavor) -> bool {
    flavor == Flavor::Sqlite
        && tokens.is(span.start, "CREATE")
        && tokens.is(object_word(tokens, span.start), "TRIGGER")
        && !tokens.is_phrase(span.end.saturating_sub(2), "; END")
}

/// Where a CREATE, DROP or ALTER says what kind of thing it is about.
fn object_word(tokens: &Tokens, start: usize) -> usize {
    let modifiers = "OR REPLACE TEMP TEMPORARY LOCAL GLOBAL UNLOGGED UNIQUE RECURSIVE PERSISTENT";
    (start + 1..).find(|&at| !tokens.is_any(at, modifiers)).unwrap_or(start)
}

fn verb(tokens: &Tokens, span: Span) -> Verb {
    let first = span.start;
    let is_write = |at| {
        tokens.is_any(at, "INSERT UPDATE DELETE MERGE") || tokens.is_phrase(at, "REPLACE INTO")
    };
    match tokens.text(first).to_ascii_uppercase().as_str() {
        "WITH" => {
            let opens_body = |at| tokens.follows(at, "( )");
            if span.clone().any(|at| opens_body(at) && is_write(at)) {
                Verb::Write
            } else {
                Verb::Read
            }
        }
        "SELECT" | "VALUES" | "FROM" | "TABLE" | "(" | "PIVOT" | "UNPIVOT" | "DESCRIBE"
        | "SHOW" | "SUMMARIZE" => Verb::Read,
        "EXPLAIN" => {
            // EXPLAIN ANALYZE runs its statement, so it counts as that statement.
            let is_option = |at| {
                tokens.is_any(at, "EXPLAIN QUERY PLAN ANALYZE ANALYSE VERBOSE")
                    || (tokens.is(at, "(") && !tokens.is_any(at + 1, "SELECT WITH FROM ("))
            };
            match tokens.outer(span.clone()).find(|&at| !is_option(at)) {
                Some(inner) => verb(tokens, inner..span.end),
                None => Verb::Unknown,
            }
        }
        "INSERT" | "UPDATE" | "DELETE" | "MERGE" | "REPLACE" | "TRUNCATE" => Verb::Write,
        "BEGIN" | "START" => Verb::Begin,
        "ROLLBACK" if tokens.find(span, "TO").is_some() => Verb::Savepoint,
        "COMMIT" | "END" | "ROLLBACK" | "ABORT" => Verb::Finish,
        "SAVEPOINT" | "RELEASE" => Verb::Savepoint,
        "ANALYZE" | "COMMENT" => Verb::Define,
        "CREATE" | "DROP" | "ALTER" => match object_word(tokens, first) {
            at if tokens.is_any(at, "TABLE VIEW INDEX SEQUENCE") => Verb::Define,
            at if tokens.is_any(at, "MACRO FUNCTION TYPE TRIGGER SCHEMA") => Verb::Extend,
            at if tokens.is_any(at, "SECRET DATABASE VIRTUAL EXTENSION") => Verb::Escape,
            _ => Verb::Unknown,
        },
        "ATTACH" | "DETACH" | "USE" | "PRAGMA" | "SET" | "RESET" | "VACUUM" | "COPY" | "EXPORT"
        | "IMPORT" | "INSTALL" | "LOAD" | "CALL" | "CHECKPOINT" | "FORCE" | "PREPARE"
        | "EXECUTE" | "DEALLOCATE" | "REINDEX" | "CONNECT" | "DISCONNECT" => Verb::Escape,
        _ => Verb::Unknown,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(script: &str, flavor: Flavor) -> Vec<String> {
        split(script, flavor).into_iter().map(|statement| statement.sql).collect()
    }

    #[test]
    fn semicolons_in_quotes_and_comments_do_not_split() {
        let script = "SELECT ';', \";\" -- ;\n; /* ; */ ;; SELECT 2 /* x";
        assert_eq!(texts(script, Flavor::Sqlite), ["SELECT ';', \";\"", "SELECT 2"]);
    }

    #[test]
    fn each_engine_keeps_its_own_quoting() {
        assert_eq!(texts("SELECT [a;b]", Flavor::Sqlite).len(), 1);
        assert_eq!(texts(r"SELECT $x$;$x$, e'\';' /* /* */ ; */", Flavor::DuckDb).len(), 1);
    }

    #[test]
    fn a_trigger_is_one_statement() {
        let script =
            "CREATE TRIGGER t AFTER INSERT ON a BEGIN SELECT CASE 1 WHEN 1 THEN 1 END; END; END";
        assert_eq!(texts(script, Flavor::Sqlite).len(), 2);
    }

    #[test]
    fn a_write_is_seen_behind_with_and_explain() {
        for sql in ["WITH d AS (DELETE FROM t) SELECT 1", "EXPLAIN ANALYZE DELETE FROM t"] {
            assert_eq!(split(sql, Flavor::DuckDb)[0].verb, Verb::Write, "{sql}");
        }
    }
}
