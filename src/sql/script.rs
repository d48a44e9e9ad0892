//! Splitting a script into statements, and saying what each sets out to do.

use super::{Dialect, Span, Tokens, lex};

/// What a statement's opening words say. Each engine checks for itself as well.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    Read,
    Write,
    Begin,
    /// COMMIT or ROLLBACK.
    Finish,
    Savepoint,
    /// Changes a setting that is the script's own business, until the script ends.
    Setting,
    /// Creates, changes or drops a table, view, index or sequence.
    Define,
    /// Holds procedural code, or defines something that changes what other SQL means: a function,
    /// type, trigger or schema.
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

impl Statement {
    /// Its SQL, and the code between its dollar quotes if it is procedural.
    pub fn texts(&self, dialect: Dialect) -> impl Iterator<Item = &str> {
        let tokens = lex(&self.sql, dialect).filter(|_| self.verb == Verb::Extend);
        let bodies = tokens.filter_map(|token| {
            let (tag, rest) =
                self.sql[token.start..token.end].strip_prefix('$')?.split_once('$')?;
            rest.strip_suffix(&format!("${tag}$"))
        });
        [self.sql.as_str()].into_iter().chain(bodies)
    }
}

/// The statements of a script. Empty and comment-only ones do not count.
pub fn split(script: &str, dialect: Dialect) -> Vec<Statement> {
    let tokens = Tokens::new(script, dialect);
    let mut statements = Vec::new();
    let mut start = 0;
    for at in 0..=tokens.len() {
        let ends = at == tokens.len() || (tokens.is(at, ";") && !is_in_body(&tokens, start..at));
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

/// Whether a statement that has got this far is inside a body that holds semicolons: that of a
/// SQLite trigger, a `BEGIN ATOMIC` function, or a rule with several actions.
fn is_in_body(tokens: &Tokens, span: Span) -> bool {
    let is_unended = || !tokens.is_phrase(span.end.saturating_sub(2), "; END");
    let has = |phrase| tokens.find(span.clone(), phrase).is_some();
    tokens.is(span.start, "CREATE")
        && match object_word(tokens, span.start) {
            at if tokens.is(at, "TRIGGER") => is_unended() && has("BEGIN"),
            at if tokens.is_any(at, "FUNCTION PROCEDURE") => is_unended() && has("BEGIN ATOMIC"),
            at => tokens.is(at, "RULE") && tokens.parent(span.end).is_some(),
        }
}

/// Where a CREATE, DROP or ALTER says what kind of thing it is about.
pub fn object_word(tokens: &Tokens, start: usize) -> usize {
    let modifiers = "OR REPLACE TEMP TEMPORARY LOCAL GLOBAL UNLOGGED UNIQUE RECURSIVE PERSISTENT \
        MATERIALIZED CONSTRAINT";
    (start + 1..).find(|&at| !tokens.is_any(at, modifiers)).unwrap_or(start)
}

/// Where a CREATE or DROP names the thing, if it is of one of the space-separated `kinds`.
fn object_name(tokens: &Tokens, kinds: &str) -> Option<usize> {
    let at = Some(object_word(tokens, 0)).filter(|&at| tokens.is_any(at, kinds))? + 1;
    let guard = ["IF NOT EXISTS", "IF EXISTS"].into_iter().find(|it| tokens.is_phrase(at, it));
    Some(at + guard.map_or(0, |words| words.split(' ').count()))
}

/// The dotted name of what a CREATE statement makes, if that is of one of the `kinds`.
pub fn created(sql: &str, dialect: Dialect, kinds: &str) -> Option<Vec<String>> {
    let tokens = Tokens::new(sql, dialect);
    let at = object_name(&tokens, kinds).filter(|_| tokens.is(0, "CREATE"))?;
    Some(tokens.path(at).0)
}

/// The views that a statement creates or drops, by the last parts of their names, if it does only that.
pub fn views_named(sql: &str, dialect: Dialect) -> Option<Vec<String>> {
    let tokens = Tokens::new(sql, dialect);
    let mut at = object_name(&tokens, "VIEW").filter(|_| tokens.is_any(0, "CREATE DROP"))?;
    let mut names = Vec::new();
    loop {
        let (mut path, end) = tokens.path(at);
        names.extend(path.pop());
        if !tokens.is(end, ",") {
            // `U&"..."` would spell a name that cannot be seen here.
            return (!tokens.is(end, "&")).then_some(names);
        }
        at = end + 1;
    }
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

    fn texts(script: &str, dialect: Dialect) -> Vec<String> {
        split(script, dialect).into_iter().map(|statement| statement.sql).collect()
    }

    #[test]
    fn semicolons_in_quotes_and_comments_do_not_split() {
        let script = "SELECT ';', \";\" -- ;\n; /* ; */ ;; SELECT 2 /* x";
        assert_eq!(texts(script, Dialect::Sqlite), ["SELECT ';', \";\"", "SELECT 2"]);
    }

    #[test]
    fn each_engine_keeps_its_own_quoting() {
        assert_eq!(texts("SELECT [a;b]", Dialect::Sqlite).len(), 1);
        assert_eq!(texts(r"SELECT $x$;$x$, e'\';' /* /* */ ; */", Dialect::DuckDb).len(), 1);
    }

    #[test]
    fn a_trigger_is_one_statement() {
        let script =
            "CREATE TRIGGER t AFTER INSERT ON a BEGIN SELECT CASE 1 WHEN 1 THEN 1 END; END; END";
        assert_eq!(texts(script, Dialect::Sqlite).len(), 2);
    }

    #[test]
    fn bodies_and_rules_keep_their_semicolons() {
        let script = "CREATE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT 1; SELECT 2; END;
            CREATE TRIGGER g AFTER INSERT ON a EXECUTE FUNCTION h();
            CREATE RULE r AS ON INSERT TO a DO (DELETE FROM b; DELETE FROM c); SELECT (1; SELECT 2";
        assert_eq!(texts(script, Dialect::Postgres).len(), 5);
    }

    #[test]
    fn views_are_found_by_their_own_names() {
        let names = |sql| views_named(sql, Dialect::Postgres).map(|names| names.join(" "));
        assert_eq!(
            names("CREATE OR REPLACE TEMP VIEW s.\"V\" (a, b) AS SELECT 1, 2").unwrap(),
            "V"
        );
        assert_eq!(names("DROP VIEW IF EXISTS a, s.b CASCADE").unwrap(), "a b");
        assert_eq!(names("CREATE TABLE view (a int)"), None);
    }

    #[test]
    fn a_write_is_seen_behind_with_and_explain() {
        for sql in ["WITH d AS (DELETE FROM t) SELECT 1", "EXPLAIN ANALYZE DELETE FROM t"] {
            assert_eq!(split(sql, Dialect::DuckDb)[0].verb, Verb::Write, "{sql}");
        }
    }
}
