//! The wire protocol: statements in, tables and errors out.

use std::io;

use bytes::{Bytes, BytesMut};
use fallible_iterator::FallibleIterator;
use postgres_protocol::IsNull;
use postgres_protocol::message::backend::{DataRowBody, Message};
use postgres_protocol::message::frontend;

use super::cells::ColumnType;
use super::errors;
use super::host::Host;
use crate::engine::{Collector, SqlError};
use crate::limits::RESULT_ROWS;
use crate::value::{Row, Table, Value};

/// Each error leaks some of the server's stack, and about 1,800 use it up.
const MOST_ERRORS: usize = 500;

pub struct Wire {
    host: Host,
    errors: usize,
    /// Nothing that the server says can be trusted any more.
    pub is_broken: bool,
    pub in_transaction: bool,
    /// Whom the server takes the session for, once that has changed.
    pub user: String,
    /// The details of the notices that came with the last reply.
    pub notices: String,
}

/// A statement that the server has prepared.
pub struct Handle {
    name: String,
    pub shape: Shape,
}

#[derive(Default)]
pub struct Shape {
    pub names: Vec<String>,
    types: Vec<ColumnType>,
}

#[derive(Default)]
struct Reply {
    /// One for each statement that ended.
    tables: Vec<Table>,
    /// That of a statement which was described and not run.
    shape: Option<Shape>,
}

impl Wire {
    pub fn new(host: Host) -> Self {
        Self {
            host,
            errors: 0,
            is_broken: false,
            in_transaction: false,
            user: String::new(),
            notices: String::new(),
        }
    }

    pub fn is_worn(&self) -> bool {
        self.errors > MOST_ERRORS
    }

    /// Runs any number of statements, and gives the last result.
    pub fn batch(&mut self, sql: &str) -> Result<Table, SqlError> {
        self.exchange(sql, &[], |out| frontend::query(sql, out))?.last()
    }

    /// Runs exactly one statement. `data` is for `COPY ... FROM STDIN`.
    pub fn run_once(&mut self, sql: &str, data: Option<&str>) -> Result<Table, SqlError> {
        let write = |out: &mut BytesMut| {
            describe("", sql, out)?;
            execute("", data, out)?;
            frontend::sync(out);
            Ok(())
        };
        self.exchange(sql, &[], write)?.last()
    }

    pub fn prepare(&mut self, name: String, sql: &str) -> Result<Handle, SqlError> {
        let write = |out: &mut BytesMut| describe(&name, sql, out).map(|()| frontend::sync(out));
        let shape = self.exchange(sql, &[], write)?.shape.ok_or_else(|| self.give_up())?;
        Ok(Handle { name, shape })
    }

    /// Runs prepared statements in one transaction. `sql` is the text that an error is about.
    pub fn execute(
        &mut self,
        steps: &[(&Handle, Option<&str>)],
        sql: &str,
    ) -> Result<Vec<Table>, SqlError> {
        let write = |out: &mut BytesMut| {
            steps.iter().try_for_each(|(handle, data)| execute(&handle.name, *data, out))?;
            frontend::sync(out);
            Ok(())
        };
        Ok(self.exchange(sql, steps, write)?.tables)
    }

    fn give_up(&mut self) -> SqlError {
        self.is_broken = true;
        errors::crashed()
    }

    fn exchange(
        &mut self,
        sql: &str,
        steps: &[(&Handle, Option<&str>)],
        write: impl FnOnce(&mut BytesMut) -> io::Result<()>,
    ) -> Result<Reply, SqlError> {
        if self.is_broken {
            return Err(errors::crashed());
        }
        let mut request = BytesMut::with_capacity(128);
        write(&mut request).map_err(|error| SqlError::other(error.to_string()))?;
        let bytes = self.host.exchange(&request).map_err(io::Error::other);
        let outcome = bytes.and_then(|bytes| self.read(Bytes::from(bytes).into(), sql, steps));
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
        mut bytes: BytesMut,
        sql: &str,
        steps: &[(&Handle, Option<&str>)],
    ) -> io::Result<Result<Reply, SqlError>> {
        let mut reply = Reply::default();
        let mut rows = Collector::new(Vec::new());
        let mut failure = None;
        // A trap that the host swallows leaves a statement with neither an end nor an error.
        let (mut is_running, mut is_ready) = (false, false);
        self.notices.clear();
        while let Some(message) = Message::parse(&mut bytes)? {
            let known = steps.get(reply.tables.len()).map(|(handle, _)| &handle.shape);
            match message {
                Message::DataRow(body) if failure.is_none() => {
                    let shape = reply.shape.as_ref().or(known).ok_or(io::ErrorKind::InvalidData)?;
                    failure = rows.push(shape.row(&body)?).err();
                }
                Message::RowDescription(body) => {
                    let fields: Vec<_> = body.fields().collect()?;
                    let names = fields.iter().map(|it| it.name().to_owned()).collect();
                    reply.shape =
                        Some(Shape { names, types: fields.iter().map(ColumnType::of).collect() });
                }
                Message::NoData => reply.shape = Some(Shape::default()),
                Message::BindComplete => is_running = true,
                Message::CommandComplete(_)
                | Message::PortalSuspended
                | Message::EmptyQueryResponse => {
                    let described = reply.shape.take().map(|it| it.names);
                    let columns =
                        described.or_else(|| known.map(|it| it.names.clone())).unwrap_or_default();
                    let done = std::mem::replace(&mut rows, Collector::new(Vec::new()));
                    reply.tables.push(Table { columns, ..done.table });
                    is_running = false;
                }
                Message::ErrorResponse(body) if failure.is_none() => {
                    failure = Some(errors::from_server(&body, sql)?);
                }
                Message::NoticeResponse(body) => {
                    if let Some(detail) = body.fields().find(|it| Ok(it.type_() == b'D'))? {
                        self.notices += &String::from_utf8_lossy(detail.value_bytes());
                    }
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
        let has_result = reply.shape.is_some() || reply.tables.len() >= steps.len().max(1);
        match failure {
            Some(error) if is_ready => Ok(Err(error)),
            None if is_ready && has_result && !is_running => Ok(Ok(reply)),
            _ => Err(io::ErrorKind::UnexpectedEof.into()),
        }
    }
}

impl Reply {
    fn last(mut self) -> Result<Table, SqlError> {
        self.tables.pop().ok_or_else(errors::crashed)
    }
}

impl Shape {
    fn row(&self, body: &DataRowBody) -> io::Result<Row> {
        let mut ranges = body.ranges();
        let mut row = Vec::with_capacity(self.types.len());
        for column in &self.types {
            let cell = |range| column.cell(&String::from_utf8_lossy(&body.buffer()[range]));
            row.push(ranges.next()?.flatten().map_or(Value::Null, cell));
        }
        Ok(row)
    }
}

fn describe(name: &str, sql: &str, out: &mut BytesMut) -> io::Result<()> {
    frontend::parse(name, sql, [], out)?;
    frontend::describe(b'S', name, out)
}

/// Asks for one row more than a result may have, which stops an endless one.
fn execute(name: &str, data: Option<&str>, out: &mut BytesMut) -> io::Result<()> {
    frontend::bind("", name, [], None::<()>, |(), _| Ok(IsNull::Yes), [], out)
        .map_err(|_| io::ErrorKind::InvalidInput)?;
    frontend::execute("", RESULT_ROWS as i32 + 1, out)?;
    if let Some(data) = data {
        frontend::CopyData::new(data.as_bytes())?.write(out);
        frontend::copy_done(out);
    }
    Ok(())
}
