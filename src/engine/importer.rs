//! An empty engine, in which a dataset's script runs once so that its tables can be read back.

use std::sync::Arc;

use super::{Engine, OWN, Purpose, Scan, Schema, Seat, SqlError};
use crate::sql::{Dialect, Statement};
use crate::value::Database;

pub struct Importer {
    engine: Box<dyn Engine>,
    done: Vec<Statement>,
}

impl Importer {
    /// `needs` are the script's CREATE EXTENSION statements, which must be known beforehand.
    pub fn open(dialect: Dialect, needs: Vec<String>) -> Result<Self, SqlError> {
        let schema = Arc::new(Schema { prelude: needs, ..Schema::empty(dialect) });
        Ok(Self {
            engine: super::open(&schema, Seat::Shared(Scan::Forward), Purpose::Anything)?,
            done: vec![],
        })
    }

    /// `data` is the rows of a `COPY ... FROM stdin`.
    pub fn run(&mut self, statement: Statement, data: Option<&str>) -> Result<(), SqlError> {
        self.engine.import(&statement, data)?;
        self.done.push(statement);
        Ok(())
    }

    /// The schema that the script has made, and the rows that it has added.
    pub fn finish(
        mut self,
        mend: impl FnOnce(&mut Schema),
    ) -> Result<(Schema, Database), SqlError> {
        let mut schema = self.engine.describe(&self.done)?;
        mend(&mut schema);
        schema.sort_parents_first();
        let tables = schema.tables.iter();
        let rows = tables.map(|table| match self.engine.run(&table.select(schema.dialect), OWN) {
            Ok(found) => Ok(found.rows),
            Err(error) => Err(SqlError::other(format!("`{}` cannot be read: {error}", table.name))),
        });
        let database = Database(rows.collect::<Result<_, SqlError>>()?);
        Ok((schema, database))
    }
}
