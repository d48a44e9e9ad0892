//! An instructor's SQLite database, as a script.

use std::path::Path;

use anyhow::{Result, bail};

use crate::limits::{DATA_FILE_BYTES, mib};
use crate::sql::Dialect;

pub fn dump_sqlite(path: &Path) -> Result<String> {
    let connection =
        rusqlite::Connection::open_with_flags(path, rusqlite::OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    let mut objects = connection.prepare(r"SELECT type, name, sql FROM sqlite_schema WHERE sql NOTNULL AND name NOT LIKE 'sqlite\_%' ESCAPE '\' ORDER BY type <> 'table', rowid")?;
    let identifier = |name: &str| Dialect::STANDARD.identifier(name);
    let mut script = String::new();
    for object in objects.query_map([], |row| <(String, String, String)>::try_from(row))? {
        let (kind, name, sql) = object?;
        script += &format!("{sql};\n");
        // A virtual table's rows are in other tables, which are listed too.
        if kind != "table" || sql.starts_with("CREATE VIRTUAL") {
            continue;
        }
        let columns: Vec<String> = connection
            .prepare("SELECT name FROM pragma_table_info(?)")?
            .query_map([&name], |row| row.get(0))?
            .collect::<Result<_, _>>()?;
        let cells: Vec<_> =
            columns.iter().map(|column| format!("quote({})", identifier(column))).collect();
        let mut select = connection.prepare(&format!(
            "SELECT {} FROM {}",
            cells.join(" || ', ' || "),
            identifier(&name)
        ))?;
        for row in select.query_map([], |row| row.get::<_, String>(0))? {
            script += &format!(
                "INSERT INTO {} ({}) VALUES ({});\n",
                identifier(&name),
                Dialect::STANDARD.identifiers(&columns),
                // A script's line ends are made plain when it is read.
                row?.replace('\r', "' || char(13) || '")
            );
            if script.len() > DATA_FILE_BYTES {
                bail!(
                    "{} holds more than the {} that a dataset may.",
                    path.display(),
                    mib(DATA_FILE_BYTES)
                );
            }
        }
    }
    Ok(script)
}
