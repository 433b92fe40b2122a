//! Postgres's one write connection.
//!
//! Every other write waits while a transaction is open, so this spares it what a pool and sea-orm would add: round
//! trips to begin and to hand the connection back, and copies of every value.

use std::sync::Arc;

use hookwright_model::Result;
use sea_orm::{
    DbErr, QueryResult, RuntimeErr,
    sqlx::{
        self, AssertSqlSafe, ConnectOptions, Executor, PgConnection, Postgres, Row,
        postgres::{PgArguments, PgConnectOptions},
        query::Query,
    },
};
use tokio::{
    sync::{Mutex, OwnedMutexGuard},
    time::timeout,
};

use crate::{
    Sql, Value,
    connect::WAIT,
    db::{self, Columns, Db},
    sql::{self, numbered, unavailable},
};

/// Locking the position counter makes writes serial across nodes.
const BEGIN: &str =
    "BEGIN; SELECT value FROM counters WHERE bucket = 0 AND scope = '' AND name = 'position' FOR UPDATE";

pub struct Writer {
    options: PgConnectOptions,
    /// Holds a connection only while it is sound and outside a transaction.
    idle: Arc<Mutex<Option<PgConnection>>>,
}

/// Empty once it has committed.
pub struct Transaction(Mutex<Option<Open>>);

struct Open {
    connection: PgConnection,
    home: OwnedMutexGuard<Option<PgConnection>>,
}

impl Writer {
    pub fn new(options: PgConnectOptions) -> Self {
        Self { options, idle: Arc::default() }
    }

    /// Gives the last position too.
    pub async fn begin(&self) -> Result<(Transaction, i64)> {
        let mut home = self.idle.clone().lock_owned().await;
        let mut connection = match home.take() {
            Some(connection) => connection,
            None => timeout(WAIT, self.options.connect()).await.map_err(unavailable)?.map_err(unavailable)?,
        };
        let rows = connection.fetch_all(BEGIN).await.map_err(failure)?;
        let position = rows.first().map_or(Ok(0), |row| row.try_get(0)).map_err(failure)?;
        Ok((Transaction(Some(Open { connection, home }).into()), position))
    }
}

impl Open {
    /// After a failure the connection is dropped, which rolls back.
    async fn end(mut self, how: &'static str) -> Result<()> {
        self.connection.execute(how).await.map_err(failure)?;
        *self.home = Some(self.connection);
        Ok(())
    }
}

impl Transaction {
    pub async fn commit(mut self) -> Result<()> {
        self.0.get_mut().take().expect("it commits once").end("COMMIT").await
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        if let (Some(open), Ok(runtime)) = (self.0.get_mut().take(), tokio::runtime::Handle::try_current()) {
            runtime.spawn(async move { timeout(WAIT, open.end("ROLLBACK")).await });
        }
    }
}

impl Db for Transaction {
    async fn change(&self, sql: Sql) -> Result<u64> {
        let mut open = self.0.lock().await;
        let connection = &mut open.as_mut().expect("it is open").connection;
        Ok(connection.execute(bound(&sql)).await.map_err(failure)?.rows_affected())
    }

    async fn select<T: Columns>(&self, sql: Sql) -> Result<Vec<T>> {
        let mut open = self.0.lock().await;
        let connection = &mut open.as_mut().expect("it is open").connection;
        db::read(connection.fetch_all(bound(&sql)).await.map_err(failure)?.into_iter().map(QueryResult::from))
    }
}

fn bound(Sql { text, values }: &Sql) -> Query<'static, Postgres, PgArguments> {
    values.iter().fold(sqlx::query(AssertSqlSafe(numbered(text))), |query, value| match value {
        Value::BigInt(number) => query.bind(number),
        Value::Int(number) => query.bind(number),
        Value::Double(number) => query.bind(number),
        Value::String(text) => query.bind(text.as_deref()),
        Value::Bytes(bytes) => query.bind(bytes.as_deref()),
        other => unreachable!("no table has a column for {other:?}"),
    })
}

fn failure(error: sqlx::Error) -> hookwright_model::Error {
    sql::failure(DbErr::Exec(RuntimeErr::SqlxError(error.into())))
}
