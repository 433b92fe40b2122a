//! Statements in the SQL that both databases share, with `?` for each value.

use std::fmt::Write;

use hookwright_model::{Code, Error, Result};
pub use sea_orm::Value;
use sea_orm::{ConnectionTrait, DbBackend, DbErr, QueryResult, RuntimeErr, Statement, sqlx};

use crate::db::{Columns, Db};

/// `sql!("SELECT name FROM t WHERE id = ?", id)`
#[macro_export]
macro_rules! sql {
    ($text:expr $(, $value:expr)* $(,)?) => {
        $crate::Sql::new($text, vec![$($crate::Value::from($value)),*])
    };
}

/// One row for [`Sql::insert`].
#[macro_export]
macro_rules! row {
    ($($value:expr),* $(,)?) => { [$($crate::Value::from($value)),*] };
}

#[derive(Clone, Debug)]
#[must_use]
pub struct Sql {
    pub(crate) text: String,
    pub(crate) values: Vec<Value>,
}

impl Sql {
    pub fn new(text: impl Into<String>, values: Vec<Value>) -> Self {
        Self { text: text.into(), values }
    }

    pub fn then(mut self, next: Sql) -> Self {
        self.text.push(' ');
        self.text.push_str(&next.text);
        self.values.extend(next.values);
        self
    }

    /// Adds `AND condition` if there is a value for its `?`.
    pub fn and(self, condition: &str, value: Option<impl Into<Value>>) -> Self {
        match value {
            Some(value) => self.then(Self::new(format!("AND {condition}"), vec![value.into()])),
            None => self,
        }
    }

    /// Adds `(?, ?, ...)`.
    pub fn list(mut self, values: impl IntoIterator<Item = impl Into<Value>>) -> Self {
        let before = self.values.len();
        self.values.extend(values.into_iter().map(Into::into));
        let marks = vec!["?"; self.values.len() - before].join(",");
        let _ = write!(self.text, " ({})", if marks.is_empty() { "NULL" } else { &marks });
        self
    }

    /// The greatest `limit` positions that any branch selects. Each branch can walk its own index.
    pub(crate) fn newest_of(branches: impl IntoIterator<Item = Sql>, limit: usize) -> Self {
        let order = format!("ORDER BY position DESC LIMIT {limit}");
        let branches = branches.into_iter().enumerate().map(|(index, branch)| {
            let start = if index == 0 { "SELECT position FROM (" } else { "UNION ALL SELECT position FROM (" };
            sql!(start).then(branch).then(sql!(format!("{order}) AS branch{index}")))
        });
        branches.fold(sql!("SELECT position FROM ("), Sql::then).then(sql!(format!(") AS merged {order}")))
    }

    /// Gives the number of rows changed.
    pub async fn run(self, db: &impl Db) -> Result<u64> {
        db.change(self).await
    }

    /// Reads each row as a value or a tuple.
    pub async fn all<T: Columns>(self, db: &impl Db) -> Result<Vec<T>> {
        db.select(self).await
    }

    pub async fn one<T: Columns>(self, db: &impl Db) -> Result<Option<T>> {
        Ok(self.all(db).await?.pop())
    }

    /// Runs `{head} VALUES (...), ... {tail}` for any number of rows.
    pub async fn insert<R>(db: &impl Db, head: &str, rows: Vec<R>, tail: &str) -> Result<()>
    where
        R: AsRef<[Value]> + IntoIterator<Item = Value>,
    {
        let Some(width) = rows.first().map(|row| row.as_ref().len()) else { return Ok(()) };
        let mut values = Vec::with_capacity(rows.len() * width);
        values.extend(rows.into_iter().flatten());
        db.insert(head, tail, width, values).await
    }

    pub(crate) async fn rows(self, db: &impl ConnectionTrait) -> Result<Vec<QueryResult>> {
        db.query_all_raw(self.statement(db)).await.map_err(failure)
    }

    pub(crate) fn statement(self, db: &impl ConnectionTrait) -> Statement {
        let backend = db.get_database_backend();
        let text = if backend == DbBackend::Postgres { numbered(&self.text) } else { self.text };
        Statement { sql: text, values: Some(sea_orm::Values(self.values)), db_backend: backend }
    }
}

pub(crate) fn numbered(text: &str) -> String {
    let mut parts = text.split('?');
    let mut numbered = String::with_capacity(text.len() * 3);
    numbered.extend(parts.next());
    for (index, part) in parts.enumerate() {
        let _ = write!(numbered, "${}{part}", index + 1);
    }
    numbered
}

/// Tells a database that is away, full or busy from a fault in a statement.
pub(crate) fn failure(error: DbErr) -> Error {
    let cause = match &error {
        DbErr::Exec(RuntimeErr::SqlxError(cause)) | DbErr::Query(RuntimeErr::SqlxError(cause)) => Some(&**cause),
        _ => None,
    };
    let passing = match cause {
        Some(sqlx::Error::Database(cause)) => {
            let code = cause.code().unwrap_or_default();
            if cause.try_downcast_ref::<sqlx::sqlite::SqliteError>().is_some() {
                // Busy, I/O error, full, cannot open.
                code.parse::<u32>().is_ok_and(|code| [5, 10, 13, 14].contains(&(code & 0xff)))
            } else {
                // Connection, transaction state, rollback, resources, shutdown, system.
                ["08", "25", "40", "53", "57", "58"].iter().any(|class| code.starts_with(class))
            }
        }
        Some(cause) => !matches!(cause, sqlx::Error::ColumnDecode { .. } | sqlx::Error::Encode(_)),
        None => matches!(error, DbErr::Conn(_) | DbErr::ConnectionAcquire(_)),
    };
    if passing { unavailable(error) } else { Error::internal(error) }
}

pub(crate) fn unavailable(cause: impl std::fmt::Display) -> Error {
    Error::new(Code::Unavailable, format!("the database is not available: {cause}"))
}
