//! The wire protocol: statements in, tables and errors out.

use std::collections::HashMap;
use std::io;

use bytes::BytesMut;
use fallible_iterator::FallibleIterator;
use postgres_protocol::IsNull;
use postgres_protocol::message::backend::Message;
use postgres_protocol::message::frontend;

use super::cells::ColumnType;
use super::errors;
use super::host::Host;
use crate::engine::{Collector, SqlError};
use crate::limits::RESULT_ROWS;
use crate::value::{Table, Value};

/// Room for a whole chunk of answers to stay prepared.
const MOST_PREPARED: usize = 1_024;
/// Each error leaks some of the server's stack, and about 1,800 use it up.
const MOST_ERRORS: usize = 500;

pub struct Session {
    host: Host,
    prepared: HashMap<String, Prepared>,
    errors: usize,
    /// Nothing that the server says can be trusted any more.
    is_broken: bool,
    pub in_transaction: bool,
    /// Whom the server takes the session for, once that has changed.
    pub user: String,
}

struct Prepared {
    name: String,
    shape: Shape,
}

#[derive(Default)]
struct Shape {
    names: Vec<String>,
    types: Vec<ColumnType>,
}

impl Session {
    pub fn new(host: Host) -> Self {
        Self {
            host,
            prepared: HashMap::new(),
            errors: 0,
            is_broken: false,
            in_transaction: false,
            user: String::new(),
        }
    }

    pub fn is_worn(&self) -> bool {
        self.is_broken || self.errors > MOST_ERRORS
    }

    pub fn is_broken(&self) -> bool {
        self.is_broken
    }

    pub fn abandon(&mut self) {
        self.is_broken = true;
    }

    /// Runs any number of the program's own statements, and gives the last result.
    pub fn batch(&mut self, sql: &str) -> Result<Table, SqlError> {
        self.exchange(sql, &mut Shape::default(), |out| frontend::query(sql, out))
    }

    /// Runs `COPY ... FROM STDIN`.
    pub fn copy(&mut self, sql: &str, data: &[u8]) -> Result<(), SqlError> {
        let write = |out: &mut BytesMut| {
            frontend::query(sql, out)?;
            frontend::CopyData::new(data)?.write(out);
            frontend::copy_done(out);
            Ok(())
        };
        self.exchange(sql, &mut Shape::default(), write).map(drop)
    }

    /// Has the server read a statement without running it.
    pub fn parse(&mut self, sql: &str) -> Result<(), SqlError> {
        self.prepare("", sql).map(drop)
    }

    /// Runs exactly one statement.
    pub fn run_once(&mut self, sql: &str) -> Result<Table, SqlError> {
        self.exchange(sql, &mut Shape::default(), |out| {
            frontend::parse("", sql, [], out)?;
            frontend::describe(b'S', "", out)?;
            execute("", out)
        })
    }

    /// As [`Self::run_once`], keeping the plan for the next time.
    pub fn run(&mut self, sql: &str) -> Result<Table, SqlError> {
        let (key, mut prepared) = match self.prepared.remove_entry(sql) {
            Some(known) => known,
            None => {
                if self.prepared.len() >= MOST_PREPARED && !self.in_transaction {
                    self.forget_statements()?;
                }
                // `EXPLAIN EXECUTE name` would show another script to one that guessed its name.
                let name = format!("s{:032x}", fastrand::u128(..));
                (sql.to_owned(), Prepared { shape: self.prepare(&name, sql)?, name })
            }
        };
        let result = self.exchange(sql, &mut prepared.shape, |out| execute(&prepared.name, out));
        self.prepared.insert(key, prepared);
        result
    }

    pub fn forget_statements(&mut self) -> Result<(), SqlError> {
        self.prepared.clear();
        self.batch("DEALLOCATE ALL").map(drop)
    }

    fn prepare(&mut self, name: &str, sql: &str) -> Result<Shape, SqlError> {
        let mut shape = Shape::default();
        self.exchange(sql, &mut shape, |out| {
            frontend::parse(name, sql, [], out)?;
            frontend::describe(b'S', name, out)?;
            frontend::sync(out);
            Ok(())
        })?;
        Ok(shape)
    }

    /// `shape` is that of the rows to come, unless the server describes them.
    fn exchange(
        &mut self,
        sql: &str,
        shape: &mut Shape,
        write: impl FnOnce(&mut BytesMut) -> io::Result<()>,
    ) -> Result<Table, SqlError> {
        if self.is_broken {
            return Err(errors::crashed());
        }
        let mut request = BytesMut::with_capacity(128);
        write(&mut request).map_err(|error| SqlError::other(error.to_string()))?;
        let reply = self.host.exchange(&request).map_err(io::Error::other);
        let outcome =
            reply.and_then(|reply| self.read(bytes::Bytes::from(reply).into(), sql, shape));
        let result = outcome.unwrap_or_else(|_| Err(errors::crashed()));
        if let Err(error) = &result {
            self.errors += 1;
            self.is_broken = errors::spoils_instance(error);
        }
        result
    }

    /// The outer error is a reply that no sound server would give.
    fn read(
        &mut self,
        mut reply: BytesMut,
        sql: &str,
        shape: &mut Shape,
    ) -> io::Result<Result<Table, SqlError>> {
        let mut rows = Collector::new(Vec::new());
        let mut failure = None;
        // A trap that the host swallows leaves a statement with neither an end nor an error.
        let (mut is_done, mut is_ready) = (false, false);
        while let Some(message) = Message::parse(&mut reply)? {
            match message {
                Message::RowDescription(body) => {
                    let fields: Vec<_> = body.fields().collect()?;
                    shape.names = fields.iter().map(|it| it.name().to_owned()).collect();
                    shape.types = fields.iter().map(ColumnType::of).collect();
                    rows = Collector::new(Vec::new());
                    is_done = true;
                }
                Message::DataRow(body) if failure.is_none() => {
                    let mut row = Vec::with_capacity(shape.types.len());
                    let mut ranges = body.ranges();
                    for column in &shape.types {
                        let text = |range| String::from_utf8_lossy(&body.buffer()[range]);
                        let range = ranges.next()?.flatten();
                        row.push(range.map_or(Value::Null, |range| column.cell(&text(range))));
                    }
                    failure = rows.push(row).err();
                }
                Message::BindComplete => is_done = false,
                Message::NoData
                | Message::CommandComplete(_)
                | Message::PortalSuspended
                | Message::EmptyQueryResponse => is_done = true,
                Message::ErrorResponse(body) if failure.is_none() => {
                    failure = Some(errors::from_server(&body, sql)?);
                }
                Message::ParameterStatus(body) if body.name()? == "session_authorization" => {
                    self.user = body.value()?.to_owned();
                }
                Message::ReadyForQuery(body) => {
                    self.in_transaction = body.status() != b'I';
                    is_ready = true;
                }
                _ => {}
            }
        }
        match failure {
            Some(error) if is_ready => Ok(Err(error)),
            None if is_ready && is_done => {
                Ok(Ok(Table { columns: shape.names.clone(), ..rows.table }))
            }
            _ => Err(io::ErrorKind::UnexpectedEof.into()),
        }
    }
}

/// Asks for one row more than a result may have, which stops an endless one.
fn execute(statement: &str, out: &mut BytesMut) -> io::Result<()> {
    frontend::bind("", statement, [], None::<()>, |(), _| Ok(IsNull::Yes), [], out)
        .map_err(|_| io::ErrorKind::InvalidInput)?;
    frontend::execute("", RESULT_ROWS as i32 + 1, out)?;
    frontend::sync(out);
    Ok(())
}
