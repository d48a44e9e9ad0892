//! For SQLite and DuckDB: a dataset's SQL, with what dumps add to it put into plain statements.

use super::{full_text, identity};
use crate::engine::{ForeignKey, Import, Schema};
use crate::sql::{self, Dialect, Statement, Tokens, Verb, created};
use crate::value::Value;

pub struct Plain {
    /// The script with its lines where they were. The statements' offsets are into this.
    pub text: String,
    pub statements: Vec<Statement>,
    /// `ALTER TABLE ... FOREIGN KEY` statements, which DuckDB cannot run.
    pub late_keys: Vec<String>,
}

pub fn plain_statements(script: &str, dialect: Dialect) -> Plain {
    let simplifies = dialect.traits().import == Import::Simplified;
    let mut late_keys = Vec::new();
    let script = inline_copy_blocks(script);
    let mut kept: Vec<Statement> = Vec::new();
    for mut statement in full_text::as_plain_tables(sql::split(&script, dialect), dialect) {
        // Only a definition is worth reading whole, and an INSERT can be megabytes long.
        let head_length = if statement.verb == Verb::Write {
            statement.sql.floor_char_boundary(200)
        } else {
            statement.sql.len()
        };
        let head = Tokens::new(&statement.sql[..head_length], dialect);
        if is_housekeeping(&head, statement.verb, dialect)
            || (simplifies && is_special_index(&head))
        {
            continue;
        }
        let is_late_key = head.is(0, "ALTER") && head.find(head.all(), "FOREIGN KEY").is_some();
        statement.sql = plain(&head) + &statement.sql[head_length..];
        if simplifies && statement.verb == Verb::Define {
            let sequences = identity::draw_on_sequences(&mut statement.sql, dialect);
            kept.extend(sequences.into_iter().map(|sql| Statement { sql, ..statement.clone() }));
        }
        if is_late_key && simplifies {
            late_keys.push(statement.sql);
        } else if !fold_into_create(&statement.sql, &mut kept, dialect) {
            kept.push(statement);
        }
    }
    Plain { text: script, statements: kept, late_keys }
}

/// Tells the schema of a foreign key that was added after its table.
pub fn add_foreign_key(sql: &str, schema: &mut Schema) {
    let tokens = Tokens::new(sql, schema.dialect);
    let names = |open: usize| {
        tokens.inside(open).step_by(2).map(|at| tokens.unquoted(at)).collect::<Vec<_>>()
    };
    let key = tokens.find(tokens.all(), "FOREIGN KEY");
    let parent = tokens.find(tokens.all(), "REFERENCES");
    if let Some(((key, parent), table)) = key.zip(parent).zip(schema.position(&tokens.unquoted(2)))
    {
        let table = &mut schema.tables[table];
        let columns = names(key + 2).iter().filter_map(|name| table.position(name)).collect();
        table.foreign_keys.push(ForeignKey {
            columns,
            parent: tokens.unquoted(parent + 1),
            parent_columns: names(parent + 2),
            on_delete: None,
        });
    }
}

fn is_housekeeping(tokens: &Tokens, verb: Verb, dialect: Dialect) -> bool {
    matches!(verb, Verb::Begin | Verb::Finish | Verb::Read)
        || tokens.is_any(0, "PRAGMA SET GRANT REVOKE COMMENT ANALYZE VACUUM")
        || tokens.is_phrase(0, "ALTER SEQUENCE")
        || tokens.is_phrase(0, "CREATE EXTENSION")
        || (tokens.is(0, "ALTER") && tokens.find(tokens.all(), "OWNER TO").is_some())
        || (verb == Verb::Write && tokens.unquoted(2).starts_with("sqlite_"))
        || (verb == Verb::Define
            && created(tokens.sql, dialect, "TABLE")
                .is_some_and(|path| path[0].starts_with("sqlite_")))
}

/// An index of a kind that DuckDB lacks. Unless it is unique, it says nothing about the rows.
fn is_special_index(tokens: &Tokens) -> bool {
    let is_special = |at| {
        tokens.is_any(at, "WHERE INCLUDE")
            || (tokens.is(at, "USING") && !tokens.is(at + 1, "btree"))
    };
    tokens.is_phrase(0, "CREATE INDEX") && tokens.all().any(is_special)
}

/// The statement without the `public` schema and the other spellings that only PostgreSQL takes.
fn plain(tokens: &Tokens) -> String {
    let is_sequence = tokens.is_phrase(0, "CREATE SEQUENCE");
    let mut edits = Vec::new();
    for at in tokens.all() {
        if edits.last().is_some_and(|(span, _): &(sql::Span, _)| span.end > at) {
            continue;
        }
        let is_noise =
            ["public .", ":: regclass", "USING btree"].iter().any(|it| tokens.is_phrase(at, it));
        if is_noise || (is_sequence && tokens.is_any(at, "AS CACHE")) {
            edits.push((at..at + 2, String::new()));
        } else if tokens.is_phrase(at, "OVERRIDING SYSTEM VALUE") {
            edits.push((at..at + 3, String::new()));
        } else if let Some((end, list)) = any_array(tokens, at) {
            edits.push((at..end, format!("IN ({list})")));
        } else if is_jsonb_type(tokens, at) {
            edits.push((at..at + 1, "json".into()));
        } else if tokens.is(at, "ONLY") && tokens.follows(at, "TABLE") {
            edits.push((at..at + 1, String::new()));
        } else if at > 1 && tokens.is_call(at - 2, "nextval") {
            edits.push((at..at + 1, tokens.text(at).replace("public.", "")));
        }
    }
    tokens.rewrite(&edits)
}

/// Whether the word is a type, and not a column or one of SQLite's functions.
fn is_jsonb_type(tokens: &Tokens, at: usize) -> bool {
    let follows_column =
        at > 1 && tokens.follows(at - 1, "( , ADD COLUMN") && tokens.is_any(0, "CREATE ALTER");
    let is_cast = tokens.follows(at, "::")
        || (tokens.follows(at, "AS")
            && tokens.parent(at).is_some_and(|open| tokens.follows(open, "CAST")));
    tokens.is(at, "jsonb")
        && !tokens.is(at + 1, "(")
        && (is_cast || (follows_column && !tokens.follows(at, "( , ADD COLUMN")))
}

/// pg_dump writes `IN ('a', 'b')` as `= ANY (ARRAY['a'::text, 'b'::text])`, which a DuckDB CHECK
/// refuses. Gives the end of that, and its constants.
fn any_array(tokens: &Tokens, at: usize) -> Option<(usize, String)> {
    let inside = tokens.is_phrase(at, "= ANY (").then(|| tokens.inside(at + 2))?;
    let constants = inside.clone().filter(|&at| {
        matches!(tokens.kind(at), Some(sql::TokenKind::String | sql::TokenKind::Number))
    });
    let list = constants.map(|at| tokens.text(at)).collect::<Vec<_>>().join(", ");
    (tokens.is(0, "CREATE") && inside.clone().take(2).any(|at| tokens.is(at, "ARRAY")))
        .then_some((inside.end + 1, list))
}

/// Moves `ALTER TABLE t ADD CONSTRAINT` into the CREATE TABLE, where both engines take any kind.
fn fold_into_create(sql: &str, earlier: &mut [Statement], dialect: Dialect) -> bool {
    if !sql.get(..5).is_some_and(|word| word.eq_ignore_ascii_case("ALTER")) {
        return false;
    }
    let alter = Tokens::new(sql, dialect);
    let is_constraint =
        alter.is(3, "ADD") && alter.is_any(4, "CONSTRAINT PRIMARY FOREIGN UNIQUE CHECK");
    let creates = |name: &str, it: &Statement| {
        it.verb == Verb::Define
            && created(&it.sql, dialect, "TABLE")
                .is_some_and(|path| path[0].eq_ignore_ascii_case(name))
    };
    let Some(at) = earlier.iter().position(|it| is_constraint && creates(&alter.unquoted(2), it))
    else {
        return false;
    };
    let constraint = format!(", {})", alter.source(4..alter.len()));
    let create = Tokens::new(&earlier[at].sql, dialect);
    let Some(close) = create.find(create.all(), "(").map(|open| create.closer(open)) else {
        return false;
    };
    earlier[at].sql = create.rewrite(&[(close..close + 1, &constraint)]);
    true
}

/// Turns each line of a `COPY ... FROM stdin` block into a row of an INSERT, keeping line numbers.
fn inline_copy_blocks(script: &str) -> String {
    let mut out = String::with_capacity(script.len());
    let (mut copying, mut rows) = (None, 0);
    for line in script.lines() {
        match copying {
            None if line.starts_with("COPY ") && line.ends_with(" FROM stdin;") => {
                copying = Some(&line[5..line.len() - 12]);
                rows = 0;
            }
            None if ["\\restrict", "\\unrestrict", "\\connect"]
                .iter()
                .any(|it| line.starts_with(it)) => {}
            None => out += line,
            Some(_) if line == "\\." => (copying, out) = (None, out + ";"),
            Some(target) => {
                let cells: Vec<_> = line.split('\t').map(copy_cell).collect();
                out += &if rows % 500 == 0 {
                    format!("; INSERT INTO {target} VALUES ")
                } else {
                    ",".into()
                };
                out += &format!("({})", cells.join(", "));
                rows += 1;
            }
        }
        out.push('\n');
    }
    out
}

fn copy_cell(cell: &str) -> String {
    if cell == "\\N" {
        return "NULL".into();
    }
    let unescape = |part: &str| part.replace("\\t", "\t").replace("\\n", "\n").replace("\\r", "\r");
    Value::text(cell.split("\\\\").map(unescape).collect::<Vec<_>>().join("\\")).literal()
}
