//! A run's events and entries on their way to the disk. They go in order, many to a commit, while the run goes on.

use std::{
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::Duration,
};

use hookwright_agent::api::{EntryKind, ThreadEntry};
use hookwright_model::{Error, Result};
use hookwright_store::{Append, Store, ThreadRow};
use tokio::sync::Notify;

/// A fast loop fills one commit for this long. Whatever must be on disk first commits at once.
const GATHERING: Duration = Duration::from_millis(10);

#[derive(Default)]
pub struct Journal {
    pending: parking_lot::Mutex<Option<Append>>,
    added: Notify,
    /// Held while a commit is under way.
    committing: tokio::sync::Mutex<()>,
    has_entries: AtomicBool,
}

impl Journal {
    pub fn add(&self, write: impl FnOnce(&mut Append) -> Result<()>) -> Result<()> {
        let mut pending = self.pending.lock();
        let append = pending.take().map_or_else(|| Append::new(None, None), Ok)?;
        self.added.notify_one();
        write(pending.insert(append))
    }

    pub fn add_entry(&self, thread: &ThreadRow, entry: &ThreadEntry) -> Result<()> {
        let first = !self.has_entries.swap(true, Relaxed);
        self.add(|append| append.push_entry(thread, entry, entry.kind != EntryKind::Finished, first))
    }

    pub async fn commit(&self, store: &Store) -> Result<()> {
        let _alone = self.committing.lock().await;
        let Some(append) = self.pending.lock().take() else { return Ok(()) };
        let stored = store.append(append).await;
        if stored.is_err() {
            // What came after a lost write would leave a gap.
            self.pending.lock().take();
        }
        stored.map(drop)
    }

    /// Ends only when a commit fails, which must end the run.
    pub async fn keep_committing(&self, store: &Store) -> Error {
        loop {
            self.added.notified().await;
            if let Err(error) = self.commit(store).await {
                return error;
            }
            tokio::time::sleep(GATHERING).await;
        }
    }
}
