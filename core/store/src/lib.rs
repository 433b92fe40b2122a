//! Everything durable, on SQLite or Postgres.
//!
//! Reads use a pool. Writes are serial: a [`Tx`] holds this node's write lock and, on Postgres, the row of the position
//! counter, so positions commit in order and can be cursors. Events, run results and output go through one writer task
//! that commits whatever has arrived since its last commit, and claims runs in the same transaction.

mod cluster;
mod codec;
mod connect;
mod copy;
mod counters;
mod db;
mod documents;
mod events;
mod feed;
pub mod memory;
mod outputs;
mod postgres;
mod prune;
mod refusals;
mod runs;
mod sql;
mod sqlite;
mod threads;
mod tx;
mod view;
mod writer;

use std::{path::PathBuf, sync::Arc};

pub use cluster::Duty;
pub use copy::copy;
pub use db::Db;
pub use documents::{Document, DocumentKey};
pub use events::{Append, Appended, NewEvent, Receipt};
pub use feed::Message;
use hookwright_model::{Error, Result, Time};
pub use outputs::{Chunk, OutputUpdate};
pub use prune::Pruned;
pub use refusals::Refusals;
pub use runs::{Claim, Ending, Finish, NewRun, Replaces, RunRow};
use sea_orm::{DatabaseConnection, DbBackend};
pub use sql::{Sql, Value};
pub use threads::ThreadRow;
use tokio::sync::{Mutex, mpsc, watch};
use tokio_util::sync::CancellationToken;
pub use tx::Tx;
pub use view::{Own, View};

/// Where the data lives.
#[derive(Clone, Debug)]
pub enum Location {
    Sqlite(PathBuf),
    Postgres(String),
}

#[derive(Clone, Debug)]
pub struct Options {
    pub location: Location,
    /// Names this server among the nodes. It stays the same across restarts.
    pub node: String,
    /// How many runs may wait for one hook.
    pub waiting_runs: i64,
}

#[derive(Clone)]
pub struct Store(Arc<Shared>);

struct Shared {
    options: Options,
    db: connect::Connections,
    write_state: Arc<Mutex<tx::WriteState>>,
    jobs: mpsc::Sender<writer::Job>,
    held: parking_lot::Mutex<runs::Held>,
    unfiled: parking_lot::Mutex<events::Unfiled>,
    /// The last position known to be committed. It is also touched by commits that take none.
    head: watch::Sender<i64>,
    /// Touched when another node may have changed a document.
    foreign_documents: watch::Sender<()>,
    lease: watch::Sender<Option<tokio::time::Instant>>,
    closed: CancellationToken,
}

impl Store {
    /// Connects, migrates and starts the writer. No run is claimed before [`Store::start_claiming`].
    pub async fn open(options: Options) -> Result<Self> {
        let db = connect::open(&options.location).await?;
        let (jobs, inbox) = mpsc::channel(writer::QUEUE);
        let store = Self(Arc::new(Shared {
            options,
            db,
            write_state: Arc::default(),
            jobs,
            held: parking_lot::Mutex::default(),
            unfiled: parking_lot::Mutex::default(),
            head: watch::Sender::new(0),
            foreign_documents: watch::Sender::new(()),
            lease: watch::Sender::new(None),
            closed: CancellationToken::new(),
        }));
        store.0.write_state.lock().await.waiting = store.waiting_counts().await?;
        store.0.head.send_replace(store.position().await?);
        if store.is_postgres() {
            tokio::spawn(writer::run(store.clone(), inbox));
            tokio::spawn(cluster::listen(store.clone()));
        } else {
            store.recover_keys().await?;
            writer::run_on_own_thread(store.clone(), inbox).map_err(Error::internal)?;
        }
        Ok(store)
    }

    pub fn is_postgres(&self) -> bool {
        self.reader().get_database_backend() == DbBackend::Postgres
    }

    /// The pool for reads. Writes go through [`Store::begin`].
    pub fn reader(&self) -> &DatabaseConnection {
        &self.0.db.readers
    }

    /// Changes after every commit. Another node's commits show within a quarter of a second.
    pub fn head(&self) -> watch::Receiver<i64> {
        self.0.head.subscribe()
    }

    pub async fn close(&self) {
        self.0.closed.cancel();
        let _idle = self.0.write_state.lock().await;
        self.0.db.close().await;
    }
}

/// The present, to the millisecond that is stored.
pub fn now() -> Time {
    time_at(chrono::Utc::now().timestamp_millis())
}

pub fn time_at(milliseconds: i64) -> Time {
    Time::from_timestamp_millis(milliseconds).unwrap_or_default()
}
