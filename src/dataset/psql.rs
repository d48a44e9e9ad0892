//! A script as psql reads it: statements, the rows of each COPY, and backslash commands.
//!
//! What is about a server and not about its tables is left out: databases, roles, grants and the like.

use std::ops::Range;

use crate::engine::{Importer, SqlError};
use crate::sql::{self, Dialect, Statement, TokenKind, Tokens, Verb, created, lex, object_word};

/// Backslash commands that change no table. So do all that start with `d`.
const IDLE_COMMANDS: &str = "c connect restrict unrestrict encoding echo qecho warn set unset pset \
    timing x a t l list conninfo z";

/// The settings that bear on what a script means.
const MEANINGFUL_SETTINGS: &str = "search_path SCHEMA datestyle intervalstyle timezone TIME seed \
    standard_conforming_strings check_function_bodies session_replication_role CONSTRAINTS";

const SERVER_OBJECTS: &str =
    "DATABASE ROLE USER GROUP TABLESPACE PUBLICATION SUBSCRIPTION POLICY OWNED DEFAULT SYSTEM";

/// Runs the script. An error's offset is into it.
pub fn import(script: &str, dialect: Dialect) -> Result<Importer, SqlError> {
    let (sql, blocks) = without_data_and_commands(script, dialect)?;
    let statements = sql::split(&sql, dialect);
    let definitions = statements.iter().filter(|it| it.verb == Verb::Escape);
    let extensions = definitions.filter(|it| created(&it.sql, dialect, "EXTENSION").is_some());
    let mut importer = Importer::open(dialect, extensions.map(|it| it.sql.clone()).collect())?;
    // A script that makes its rows at random must make the same ones each time.
    importer.run(Statement { sql: "SET seed = 0".into(), offset: 0, verb: Verb::Setting }, None)?;
    let mut blocks = blocks.into_iter();
    let mut has_created = false;
    let mut later_path = None;
    for statement in statements {
        // Only a definition is worth reading whole, and an INSERT can be megabytes long.
        let length = if statement.verb == Verb::Write { 0 } else { statement.sql.len() };
        let tokens = Tokens::new(&statement.sql[..length], dialect);
        let data = reads_stdin(&tokens).then(|| blocks.next()).flatten();
        // As psql does, go on past the dropping of what is not there. `--clean` starts that way.
        let only_drops = tokens.is(0, "DROP")
            || (tokens.is(0, "ALTER") && tokens.find(tokens.all(), "DROP").is_some());
        if let Some(path) = default_search_path(&tokens) {
            later_path = Some(Statement { sql: path, ..statement.clone() });
        }
        if is_about_server(&tokens) || (only_drops && !has_created) {
            continue;
        }
        has_created |= tokens.is(0, "CREATE");
        let offset = statement.offset;
        if tokens.is(0, "COPY") && data.is_none() {
            return Err(SqlError::dataset_reaches_out().within(offset));
        }
        let sql = respelled(&tokens).unwrap_or_else(|| statement.sql.clone());
        match importer.run(Statement { sql, ..statement }, data.clone().map(|rows| &script[rows])) {
            Err(error) if only_drops && error.is_about_nothing() => {}
            Err(error) if let Some((row, rows)) = error.row.zip(data) => {
                let before = script[rows.clone()].split_inclusive('\n').take(row.saturating_sub(1));
                return Err(error.within(rows.start + before.map(str::len).sum::<usize>()));
            }
            result => result.map_err(|error| error.within(offset))?,
        }
    }
    later_path.map_or(Ok(()), |statement| importer.run(statement, None))?;
    Ok(importer)
}

/// The script with spaces in place of all that is not SQL, and where the rows of each COPY are.
fn without_data_and_commands(
    script: &str,
    dialect: Dialect,
) -> Result<(String, Vec<Range<usize>>), SqlError> {
    let line_end = |from: usize| script[from..].find('\n').map_or(script.len(), |at| from + at + 1);
    let mut sql = String::with_capacity(script.len());
    let mut blocks = Vec::new();
    let mut statement_start = None;
    let mut at = 0;
    while let Some(token) = lex(&script[at..], dialect).next() {
        let (start, end) = (at + token.start, at + token.end);
        at = end;
        let skipped = match &script[start..end] {
            "\\" => {
                let line = &script[end..line_end(end)];
                let name = line.split(|it: char| !it.is_alphanumeric()).next().unwrap_or_default();
                if matches!(name, "q" | "quit") {
                    start..script.len()
                } else if name.starts_with('d') || IDLE_COMMANDS.split(' ').any(|it| it == name) {
                    start..line_end(end)
                } else {
                    let message = format!(
                        "psql's `\\{name}` cannot be imported. Put its SQL here, or give CSV files under `rows`."
                    );
                    return Err(SqlError::other(message).within(start));
                }
            }
            ";" => {
                let statement = &script[statement_start.take().unwrap_or(start)..start];
                let is_copy = statement.get(..4).is_some_and(|it| it.eq_ignore_ascii_case("COPY"));
                if !is_copy || !reads_stdin(&Tokens::new(statement, dialect)) {
                    continue;
                }
                let first = line_end(end);
                let lines = script[first..].split_inclusive('\n');
                let length: usize =
                    lines.take_while(|it| it.trim_end() != "\\.").map(str::len).sum();
                if first + length == script.len() {
                    let message = "the rows of this COPY do not end with `\\.`, so the file may be cut short.";
                    return Err(SqlError::other(message).within(start));
                }
                blocks.push(first..first + length);
                first..line_end(first + length)
            }
            _ if token.kind == TokenKind::Comment => continue,
            _ => {
                statement_start.get_or_insert(start);
                continue;
            }
        };
        sql += &script[sql.len()..skipped.start];
        sql.extend(std::iter::repeat_n(' ', skipped.len()));
        at = skipped.end;
    }
    sql += &script[sql.len()..];
    Ok((sql, blocks))
}

fn reads_stdin(tokens: &Tokens) -> bool {
    tokens.is(0, "COPY") && tokens.find(tokens.all(), "FROM stdin").is_some()
}

fn is_about_server(tokens: &Tokens) -> bool {
    let has = |phrase| tokens.find(tokens.all(), phrase).is_some();
    let setting = if tokens.is_any(1, "LOCAL SESSION") { 2 } else { 1 };
    tokens.is_any(0, "GRANT REVOKE REASSIGN COMMENT SECURITY ANALYZE VACUUM CLUSTER PRAGMA")
        || (tokens.is_any(0, "SET RESET") && !tokens.is_any(setting, MEANINGFUL_SETTINGS))
        || (tokens.is_any(0, "CREATE ALTER DROP")
            && tokens.is_any(object_word(tokens, 0), SERVER_OBJECTS))
        || (tokens.is(0, "ALTER") && (has("OWNER TO") || has("ROW LEVEL SECURITY")))
        || (tokens.is(0, "DO") && makes_only_roles(tokens.sql))
        || tokens.mentions("pg_terminate_backend")
        || tokens.mentions("pg_restore_relation_stats")
        || tokens.mentions("pg_restore_attribute_stats")
}

/// CREATE ROLE has no IF NOT EXISTS, so scripts wrap it in a block.
fn makes_only_roles(block: &str) -> bool {
    let tokens = block.replace('$', " ");
    let tokens = Tokens::new(&tokens, Dialect::STANDARD);
    let mut kinds = tokens.all().filter(|&at| tokens.follows(at, "CREATE DROP ALTER")).peekable();
    kinds.peek().is_some()
        && kinds.all(|at| tokens.is_any(at, SERVER_OBJECTS))
        && !tokens.mentions("INSERT")
}

/// `ALTER DATABASE ... SET search_path`, as it applies to those who connect later.
fn default_search_path(tokens: &Tokens) -> Option<String> {
    let is_default = tokens.is(0, "ALTER") && tokens.is_any(1, "DATABASE ROLE USER");
    let start = tokens.find(tokens.all(), "SET search_path").filter(|_| is_default)?;
    Some(tokens.source(start..tokens.len()).to_owned())
}

/// What does the same for a role that is no superuser, on a server with no other roles or disks.
fn respelled(tokens: &Tokens) -> Option<String> {
    let find = |phrase| tokens.find(tokens.all(), phrase);
    if let Some(call) = find("set_config (").filter(|_| tokens.is(0, "SELECT")) {
        let path = Some(tokens.unquoted(call + 4)).filter(|path| !path.is_empty());
        return Some(match tokens.is(call + 2, "'search_path'") {
            true => format!("SET search_path = {}", path.as_deref().unwrap_or("''")),
            false => "SELECT".into(),
        });
    }
    if tokens.is(0, "ALTER")
        && let Some(at) = find("TRIGGER ALL")
    {
        let role = if tokens.follows(at, "DISABLE") { "replica" } else { "origin" };
        return Some(format!("SET session_replication_role = {role}"));
    }
    // Extensions, their schemas and `public` are there already.
    if tokens.is(0, "CREATE") && tokens.is_any(1, "SCHEMA EXTENSION") {
        let name = if tokens.is_phrase(2, "IF NOT EXISTS") { 5 } else { 2 };
        let name = name + usize::from(tokens.is(name, "AUTHORIZATION"));
        let rest = name + if tokens.is(name + 1, "AUTHORIZATION") { 3 } else { 1 };
        let has_elements = tokens.is(rest, "CREATE");
        let guard = if has_elements { "" } else { " IF NOT EXISTS" };
        let (kind, name) = (tokens.text(1), tokens.text(name));
        return Some(format!("CREATE {kind}{guard} {name} {}", tokens.source(rest..tokens.len())));
    }
    let place = find("TABLESPACE").filter(|_| tokens.is(0, "CREATE"))?;
    Some(tokens.rewrite(&[(place..place + 2, "")]))
}
