//! A database against its schema: rows without parents, and the SQL that makes it elsewhere.

use std::collections::HashSet;

use crate::engine::{Link, Schema, TableDef};
use crate::sql::created;
use crate::value::{Database, Row, key_text};

impl Schema {
    /// The table and row of each row whose parent is missing, with the parent table.
    pub fn orphans(&self, database: &Database) -> Vec<(usize, usize, usize)> {
        let mut orphans = Vec::new();
        for link in self.links() {
            let parents = database.0[link.parent].iter();
            let keys: HashSet<_> =
                parents.filter_map(|row| key_text(row, &link.parent_columns)).collect();
            for (at, row) in database.0[link.child].iter().enumerate() {
                if key_text(row, &link.columns).is_some_and(|key| !keys.contains(&key)) {
                    orphans.push((link.child, at, link.parent));
                }
            }
        }
        orphans
    }

    /// SQL that makes the schema with these rows. Triggers come last, so that no row sets one off.
    pub fn script(&self, database: &Database) -> String {
        let ended = |sql: &String| format!("{};\n", sql.trim_end_matches(';'));
        let tables = self.prelude.iter().chain(self.tables.iter().map(|table| &table.sql));
        tables
            .map(ended)
            .chain([self.inserts(database), self.sequence_moves(database)])
            .chain(self.extras.iter().map(ended))
            .collect()
    }

    /// SQL that fills a copy of the whole schema, foreign keys and triggers and all.
    pub fn refill_script(&self, database: &Database) -> String {
        let inserts = self.inserts(database);
        let is_triggered =
            self.extras.iter().any(|sql| created(sql, self.dialect, "TRIGGER RULE").is_some());
        let has_cycle = self.links().iter().any(|link| link.parent > link.child);
        match self.dialect.traits().rule_switch {
            Some([off, on]) if is_triggered || has_cycle => format!("{off};\n{inserts}{on};\n"),
            _ => inserts,
        }
    }

    /// SQL that fills the empty schema, one row a statement, parents first.
    pub fn inserts(&self, database: &Database) -> String {
        let links = self.links();
        let is_zoned = |(table, rows): (&TableDef, &Vec<Row>)| {
            !rows.is_empty() && table.columns.iter().any(|it| it.base.starts_with("timestamptz"))
        };
        let has_zones = self.tables.iter().zip(&database.0).any(is_zoned);
        let mut sql = String::from(if has_zones { "SET TIME ZONE 'UTC';\n" } else { "" });
        for (at, table) in self.tables.iter().enumerate() {
            let numbers_itself = table.sql.contains("ALWAYS AS IDENTITY");
            let head = format!(
                "INSERT INTO {} ({}){}",
                table.sql_name,
                self.dialect.identifiers(&table.column_names()),
                if numbers_itself { self.dialect.traits().overriding } else { "" }
            );
            let own: Vec<_> = links.iter().filter(|it| it.child == at && it.parent == at).collect();
            let rows =
                (self.dialect.traits().castable)(table, &table.column_names(), &database.0[at]);
            for row in parents_first(&rows, &own) {
                sql += &format!("{head} VALUES {};\n", self.dialect.tuple(row));
            }
        }
        sql
    }
}

/// The rows of a table that refers to itself, each after the row that it refers to.
fn parents_first<'a>(rows: &'a [Row], links: &[&Link]) -> Vec<&'a Row> {
    let by_key = |link: &&Link| -> std::collections::HashMap<_, _> {
        (0..rows.len())
            .filter_map(|at| Some((key_text(&rows[at], &link.parent_columns)?, at)))
            .collect()
    };
    let indexes: Vec<_> = links.iter().map(by_key).collect();
    let mut ordered = Vec::new();
    let mut seen = vec![false; rows.len()];
    for start in 0..rows.len() {
        let mut stack = if seen[start] { vec![] } else { vec![start] };
        while let Some(&at) = stack.last() {
            seen[at] = true;
            let parent = |(link, index): (&&Link, &std::collections::HashMap<_, usize>)| {
                index
                    .get(&key_text(&rows[at], &link.columns)?)
                    .copied()
                    .filter(|&parent| !seen[parent])
            };
            match links.iter().zip(&indexes).find_map(parent) {
                Some(parent) => stack.push(parent),
                None => ordered.extend(stack.pop().map(|at| &rows[at])),
            }
        }
    }
    ordered
}
