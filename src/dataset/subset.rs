//! A schema cut down to the tables that one lab needs.

use crate::engine::{Import, Schema, TableDef};
use crate::sql::{Tokens, created};
use crate::value::Database;

impl Schema {
    /// The schema with just these tables and their foreign-key parents.
    pub fn cut_down(&self, mut keep: Vec<usize>) -> Self {
        let links = self.links();
        while let Some(link) =
            links.iter().find(|it| keep.contains(&it.child) && !keep.contains(&it.parent))
        {
            keep.push(link.parent);
        }
        let (kept, dropped): (Vec<_>, Vec<_>) =
            (0..self.tables.len()).partition(|at| keep.contains(at));
        let tables: Vec<_> = kept.iter().map(|&at| self.tables[at].clone()).collect();

        let mut gone: Vec<_> =
            dropped.iter().flat_map(|&at| self.paths(&self.tables[at])).collect();
        let mut extras = self.extras.clone();
        extras.retain(|sql| {
            let tokens = Tokens::new(sql, self.dialect);
            let stays = !gone.iter().any(|path| tokens.mentions_path(path));
            gone.extend(created(sql, self.dialect, "VIEW FUNCTION").filter(|_| !stays));
            stays
        });
        // A sequence goes with the tables that draw on it.
        let (sequences, unused): (Vec<_>, Vec<_>) =
            self.sequences.iter().cloned().partition(|it| {
                it.columns.is_empty()
                    || it
                        .columns
                        .iter()
                        .any(|(name, _)| tables.iter().any(|table| table.name == *name))
            });
        let mut prelude = self.prelude.clone();
        prelude.retain(|sql| unused.iter().all(|it| it.sql.as_ref() != Some(sql)));
        Self { tables, prelude, extras, sequences, ..*self }
    }

    /// What a table and its partitions are called in the schema's other definitions.
    fn paths(&self, table: &TableDef) -> Vec<Vec<String>> {
        if self.dialect.traits().import != Import::Psql {
            return vec![vec![table.name.clone()]];
        }
        let statements = crate::sql::split(&table.sql, self.dialect);
        statements.iter().filter_map(|it| created(&it.sql, self.dialect, "TABLE")).collect()
    }

    pub fn tables_named_in(&self, sql: &str) -> Vec<usize> {
        let tokens = Tokens::new(sql, self.dialect);
        // Where two namespaces have a table of one name, a qualifier says which is meant.
        let meant = |at: usize| {
            let start = if tokens.follows(at, ".") { at.saturating_sub(2) } else { at };
            self.table_at(&tokens, start)
                .filter(|(_, last)| *last == at)
                .map(|(table, _)| &table.name)
        };
        let is_named = |table: &TableDef| {
            let mut places = tokens.all().filter(|&at| tokens.is_name(at, &table.bare_name));
            places.any(|at| meant(at).is_none_or(|name| *name == table.name))
        };
        (0..self.tables.len()).filter(|&at| is_named(&self.tables[at])).collect()
    }

    /// Whether this schema has every table of `whole` that some SQL names.
    pub fn covers(&self, whole: &Self, sql: &str) -> bool {
        whole.tables_named_in(sql).iter().all(|&at| self.place_of(&whole.tables[at]).is_some())
    }

    /// The part of a database of the schema `whole` that belongs to this one.
    pub fn take_from(&self, whole: &Self, database: &Database) -> Database {
        let rows =
            |table| whole.place_of(table).map(|at| database.0[at].clone()).unwrap_or_default();
        Database(self.tables.iter().map(rows).collect())
    }

    fn place_of(&self, table: &TableDef) -> Option<usize> {
        self.tables.iter().position(|it| it.name == table.name)
    }
}
