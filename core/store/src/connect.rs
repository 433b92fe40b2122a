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

use crate::{Location, sql, sql::failure, sqlite};

pub const WAIT: Duration = Duration::from_secs(5);
pub const STATEMENT_CACHE: usize = 256;
const MIGRATION_LOCK: i64 = 0x686f_6f6b_0001;

pub struct Connections {
    pub readers: DatabaseConnection,
    /// On SQLite, only for migrations and copies.
    pub writer: DatabaseConnection,
    pub sqlite: Option<sqlite::Writer>,
    _file_lock: Option<File>,
}

impl Connections {
    pub async fn close(&self) {
        if let Some(writer) = &self.sqlite {
            writer.close().await;
        }
        // The last connection to close folds SQLite's log into the file, and only the writer may do that.
        for pool in [&self.readers, &self.writer] {
            if let Err(error) = pool.close_by_ref().await {
                tracing::warn!(%error, "the database did not close cleanly");
            }
        }
    }
}

pub async fn open(location: &Location) -> Result<Connections> {
    let mut connections = match location {
        Location::Sqlite(path) => sqlite(path).await?,
        Location::Postgres(url) => postgres(url).await?,
    };
    migrate(&connections.writer).await?;
    if let Location::Sqlite(path) = location {
        connections.sqlite = Some(sqlite::Writer::open(path)?);
    }
    Ok(connections)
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
        // A commit writes a page of every index that it touches, and waits for the disk by the byte.
        .page_size(2048)
        .auto_vacuum(SqliteAutoVacuum::Incremental)
        .journal_mode(SqliteJournalMode::Wal)
        .synchronous(SqliteSynchronous::Full);
    let writer = pool(1).connect_with(writing).await.map_err(|error| refusal(format!("{shown}: {error}")))?;
    let readers = pool(4).connect_lazy_with(common.read_only(true));
    Ok(Connections {
        readers: SqlxSqliteConnector::from_sqlx_sqlite_pool(readers),
        writer: SqlxSqliteConnector::from_sqlx_sqlite_pool(writer),
        sqlite: None,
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
    let readers = pool(8).test_before_acquire(false).connect_lazy_with(options.clone());
    Ok(Connections {
        readers: SqlxPostgresConnector::from_sqlx_postgres_pool(readers),
        writer: SqlxPostgresConnector::from_sqlx_postgres_pool(pool(1).connect_lazy_with(options)),
        sqlite: None,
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
