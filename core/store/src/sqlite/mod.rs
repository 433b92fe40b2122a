//! SQLite's one write connection.
//!
//! It is called directly, since sea-orm hands every statement to another thread and back, and on a busy machine that
//! costs more than most statements do.

mod log;

use std::{path::Path, sync::Arc};

use hookwright_model::{Code, Error, Result};
use parking_lot::Mutex;
use rusqlite::{Connection, ErrorCode, OpenFlags, params_from_iter, types::ToSqlOutput, types::ValueRef};
use tokio::sync::OwnedMutexGuard;

use crate::{
    Sql, Value,
    connect::{STATEMENT_CACHE, WAIT},
    db::{Columns, Db, insert_text},
    sql::unavailable,
};

const SETTINGS: &str = "PRAGMA synchronous = FULL; PRAGMA cache_size = -4096; PRAGMA temp_store = MEMORY;
    PRAGMA wal_autocheckpoint = 4096; PRAGMA journal_size_limit = 67108864";

/// Empty once it is closed.
pub struct Writer(Arc<tokio::sync::Mutex<Option<Connection>>>);

/// Where a transaction's statements run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Thread {
    /// The caller's, which has nothing else to do.
    Own,
    Blocking,
}

pub struct Transaction {
    /// Shared with a statement on a blocking thread, so that no other transaction begins before that has ended.
    open: Arc<Mutex<Open>>,
    thread: Thread,
}

struct Open(OwnedMutexGuard<Option<Connection>>);

impl Writer {
    /// The file is there already, with its tables.
    pub fn open(path: &Path) -> Result<Self> {
        let connection =
            Connection::open_with_flags_and_vfs(path, OpenFlags::default(), log::layer()).map_err(failure)?;
        connection.busy_timeout(WAIT).and_then(|()| connection.execute_batch(SETTINGS)).map_err(failure)?;
        connection.set_prepared_statement_cache_capacity(STATEMENT_CACHE);
        Ok(Self(Arc::new(Some(connection).into())))
    }

    pub async fn begin(&self, thread: Thread) -> Result<Transaction> {
        let transaction = Transaction { open: Arc::new(Open(self.0.clone().lock_owned().await).into()), thread };
        transaction.script("BEGIN IMMEDIATE").await.map(|()| transaction)
    }

    pub async fn close(&self) {
        self.0.lock().await.take();
    }
}

impl Drop for Open {
    fn drop(&mut self) {
        if let Some(connection) = self.0.as_ref().filter(|connection| !connection.is_autocommit())
            && let Err(error) = connection.execute_batch("ROLLBACK")
        {
            tracing::error!(%error, "cannot roll back");
        }
    }
}

impl Transaction {
    /// Runs a statement with no values to its end, whatever rows it gives.
    pub async fn script(&self, text: &'static str) -> Result<()> {
        self.with(|db| db.prepare_cached(text)?.query_map([], |_| Ok(()))?.collect()).await
    }

    async fn with<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T> {
        let open = self.open.clone();
        let work = move || match open.lock().0.as_ref() {
            Some(connection) => work(connection).map_err(failure),
            None => Err(Error::new(Code::Unavailable, "the server is stopping; try again")),
        };
        match self.thread {
            Thread::Own => work(),
            Thread::Blocking => tokio::task::spawn_blocking(work).await.map_err(Error::internal)?,
        }
    }
}

impl Db for Transaction {
    async fn change(&self, Sql { text, values }: Sql) -> Result<u64> {
        self.with(move |db| Ok(db.prepare_cached(&text)?.execute(bound(&values))? as u64)).await
    }

    async fn select<T: Columns>(&self, Sql { text, values }: Sql) -> Result<Vec<T>> {
        self.with(move |db| db.prepare_cached(&text)?.query_map(bound(&values), T::read)?.collect()).await
    }

    async fn insert(&self, head: &str, tail: &str, width: usize, values: Vec<Value>) -> Result<()> {
        // Row by row, since a statement with many would keep a journal of its own.
        let text = insert_text(head, tail, width, 1);
        self.with(move |db| {
            let mut statement = db.prepare_cached(&text)?;
            values.chunks(width).try_for_each(|row| statement.execute(bound(row)).map(drop))
        })
        .await
    }
}

fn bound(values: &[Value]) -> impl rusqlite::Params {
    params_from_iter(values.iter().map(|value| {
        ToSqlOutput::Borrowed(match value {
            Value::BigInt(Some(number)) => ValueRef::Integer(*number),
            Value::Int(Some(number)) => ValueRef::Integer((*number).into()),
            Value::Double(Some(number)) => ValueRef::Real(*number),
            Value::String(Some(text)) => ValueRef::Text(text.as_bytes()),
            Value::Bytes(Some(bytes)) => ValueRef::Blob(bytes),
            other if other.is_some() => unreachable!("no table has a column for {other:?}"),
            _ => ValueRef::Null,
        })
    }))
}

fn failure(error: rusqlite::Error) -> Error {
    use ErrorCode::{CannotOpen, DatabaseBusy, DiskFull, SystemIoFailure};
    match error.sqlite_error_code() {
        Some(CannotOpen | DatabaseBusy | DiskFull | SystemIoFailure) => unavailable(error),
        _ => Error::internal(error),
    }
}
