//! Opening each kind of database, and bringing its tables up to date.

use std::{fs::File, path::Path, time::Duration};

use hookwright_migrations::{Migrator, MigratorTrait};
use hookwright_model::{Code, Error, Result};
use sea_orm::{
    DatabaseConnection, DbBackend, SqlxPostgresConnector, SqlxSqliteConnector, TransactionTrait,
    sqlx::{
        self, ConnectOptions,
        pool::PoolOptions,
        postgres::PgConnectOptions,
        sqlite::{SqliteAutoVacuum, SqliteConnectOptions, SqliteJournalMode, SqliteSynchronous},
    },
};

use crate::{Location, postgres, sql, sql::failure, sqlite};

pub const WAIT: Duration = Duration::from_secs(5);
pub const STATEMENT_CACHE: usize = 256;
const MIGRATION_LOCK: i64 = 0x686f_6f6b_0001;

pub struct Connections {
    pub readers: DatabaseConnection,
    /// For migrations and copies.
    pub bulk: DatabaseConnection,
    pub writer: Writer,
    _file_lock: Option<File>,
}

pub enum Writer {
    Sqlite(sqlite::Writer),
    Postgres(Box<postgres::Writer>),
}

impl Connections {
    pub async fn close(&self) {
        if let Writer::Sqlite(writer) = &self.writer {
            writer.close().await;
        }
        // The last connection to close folds SQLite's log into the file, and a reader may not do that.
        for pool in [&self.readers, &self.bulk] {
            if let Err(error) = pool.close_by_ref().await {
                tracing::warn!(%error, "the database did not close cleanly");
            }
        }
    }
}

pub async fn open(location: &Location) -> Result<Connections> {
    match location {
        Location::Sqlite(path) => sqlite(path).await,
        Location::Postgres(url) => postgres(url).await,
    }
}

async fn sqlite(path: &Path) -> Result<Connections> {
    let shown = path.display();
    let lock = File::create(path.with_added_extension("lock")).map_err(|error| refusal(format!("{shown}: {error}")))?;
    lock.try_lock().map_err(|_| {
        refusal(format!("another Hookwright is using {shown}; stop it, or give this one its own --data folder"))
    })?;
    let common = SqliteConnectOptions::new().filename(path).busy_timeout(WAIT).disable_statement_logging();
    let writing = common
        .clone()
        .create_if_missing(true)
        .auto_vacuum(SqliteAutoVacuum::Incremental)
        .journal_mode(SqliteJournalMode::Wal)
        .synchronous(SqliteSynchronous::Full);
    let bulk = pool(1).connect_with(writing).await.map_err(|error| refusal(format!("{shown}: {error}")))?;
    let bulk = SqlxSqliteConnector::from_sqlx_sqlite_pool(bulk);
    migrate(&bulk).await?;
    let readers = pool(4).connect_lazy_with(common.read_only(true));
    Ok(Connections {
        readers: SqlxSqliteConnector::from_sqlx_sqlite_pool(readers),
        bulk,
        writer: Writer::Sqlite(sqlite::Writer::open(path)?),
        _file_lock: Some(lock),
    })
}

async fn postgres(url: &str) -> Result<Connections> {
    let options: PgConnectOptions = url.parse().map_err(|error| refusal(format!("the URL is not valid: {error}")))?;
    let options = options.application_name("hookwright").statement_cache_capacity(STATEMENT_CACHE).options([
        // Every query has an index, and a plan made while a table was empty must still fit when it is full.
        ("enable_seqscan", "off"),
        ("enable_bitmapscan", "off"),
        ("jit", "off"),
        // A frozen node must not hold the position counter.
        ("idle_in_transaction_session_timeout", "10s"),
    ]);
    let options = options.disable_statement_logging();
    // A pool would retry a refused connection until its timeout, and then hide the cause.
    options.connect().await.map_err(|error| refusal(error.to_string()))?;
    // Most servers never use it again, so its connection is soon let go.
    let bulk = pool(1).idle_timeout(Duration::from_secs(1)).connect_lazy_with(options.clone());
    let bulk = SqlxPostgresConnector::from_sqlx_postgres_pool(bulk);
    migrate(&bulk).await?;
    let readers = pool(8).connect_lazy_with(options.clone());
    Ok(Connections {
        readers: SqlxPostgresConnector::from_sqlx_postgres_pool(readers),
        bulk,
        writer: Writer::Postgres(postgres::Writer::new(options).into()),
        _file_lock: None,
    })
}

fn pool<D: sqlx::Database>(size: u32) -> PoolOptions<D> {
    let options = PoolOptions::new().max_connections(size).acquire_timeout(WAIT).test_before_acquire(false);
    options.idle_timeout(None).max_lifetime(None)
}

async fn migrate(db: &DatabaseConnection) -> Result<()> {
    let tx = db.begin().await.map_err(failure)?;
    let has_history = if db.get_database_backend() == DbBackend::Postgres {
        sql!("SELECT pg_advisory_xact_lock(?)", MIGRATION_LOCK).run(&tx).await?;
        sql!("SELECT COUNT(to_regclass('seaql_migrations'))")
    } else {
        sql!("SELECT COUNT(*) FROM sqlite_master WHERE name = 'seaql_migrations'")
    };
    if has_history.one::<i64>(&tx).await? == Some(1) {
        let applied: Vec<String> = sql!("SELECT version FROM seaql_migrations").all(&tx).await?;
        let known = Migrator::migrations().iter().map(|known| known.name().to_owned()).collect::<Vec<_>>();
        if let Some(newer) = applied.iter().find(|name| !known.contains(name)) {
            return Err(refusal(format!("a newer Hookwright wrote it (it has `{newer}`); upgrade this one")));
        }
    }
    Migrator::up(&tx, None).await.map_err(failure)?;
    tx.commit().await.map_err(failure)
}

fn refusal(cause: String) -> Error {
    Error::new(Code::Unavailable, format!("cannot open the database: {cause}"))
}
