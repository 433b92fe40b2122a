//! A write transaction, and the bookkeeping that it writes once as it commits.

use std::collections::HashMap;

use hookwright_model::{Error, Result, Time};
use tokio::sync::OwnedMutexGuard;

use crate::{
    Store, cluster, connect::Writer, counters, counters::Tally, db::Writing, runs::RunChanges, sqlite::Thread,
};

/// What the holder of the write lock remembers between transactions.
#[derive(Default)]
pub(crate) struct WriteState {
    /// Known only after a commit, and used only on SQLite, where nobody else writes.
    position: Option<i64>,
    /// Waiting runs by hook, as of the last commit here that changed them.
    pub waiting: HashMap<String, i64>,
}

/// Dropping it rolls back. Every other write waits while it is open, so keep it short.
pub struct Tx {
    db: Writing,
    pub(crate) state: OwnedMutexGuard<WriteState>,
    pub(crate) store: Store,
    first_position: i64,
    position: i64,
    pub(crate) now: Time,
    pub(crate) tally: Tally,
    pub(crate) runs: RunChanges,
    pub(crate) news: Vec<cluster::News>,
}

impl Store {
    pub async fn begin(&self) -> Result<Tx> {
        self.begin_on(Thread::Blocking).await
    }

    pub(crate) async fn begin_on(&self, thread: Thread) -> Result<Tx> {
        let mut state = self.0.write_state.clone().lock_owned().await;
        let (db, position) = match &self.0.db.writer {
            Writer::Postgres(writer) => {
                let (db, position) = Box::pin(writer.begin()).await?;
                (Writing::Postgres(db.into()), position)
            }
            Writer::Sqlite(writer) => {
                let db = Writing::Sqlite(writer.begin(thread).await?);
                let position = match state.position.take() {
                    Some(position) => position,
                    None => counters::position().one(&db).await?.unwrap_or_default(),
                };
                (db, position)
            }
        };
        Ok(Tx {
            db,
            state,
            store: self.clone(),
            first_position: position,
            position,
            now: crate::now(),
            tally: Tally::default(),
            runs: RunChanges::default(),
            news: Vec::new(),
        })
    }
}

impl Tx {
    pub fn db(&self) -> &Writing {
        &self.db
    }

    pub fn now(&self) -> Time {
        self.now
    }

    /// A number above all that were committed before, on any node.
    pub fn next_position(&mut self) -> i64 {
        self.position += 1;
        self.position
    }

    pub(crate) fn last_position(&self) -> i64 {
        self.position
    }

    pub(crate) fn took_positions(&self) -> bool {
        self.position > self.first_position
    }

    /// Returns once the changes are on disk.
    pub async fn commit(self) -> Result<()> {
        // A caller that goes away must not leave a commit without its consequences.
        tokio::spawn(async {
            let (store, look) = (self.store.clone(), self.runs.touches_lanes());
            self.commit_in_place().await?;
            if look {
                store.wake_writer();
            }
            Ok(())
        })
        .await
        .map_err(Error::internal)?
    }

    pub(crate) async fn commit_in_place(mut self) -> Result<()> {
        self.write_runs().await?;
        self.write_run_history().await?;
        self.tally.total("", counters::POSITION, self.position - self.first_position);
        let waiting = std::mem::take(&mut self.tally).write(&self.db).await?;
        if self.store.is_postgres() {
            self.announce().await?;
        }
        let Self { db, mut state, store, position, runs, .. } = self;
        db.commit().await?;
        state.position = Some(position);
        state.waiting.extend(waiting);
        store.0.held.lock().apply(runs);
        store.0.head.send_modify(|head| *head = position.max(*head));
        Ok(())
    }
}
