//! The processes of blocks that are kept alive.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant, SystemTime},
};

use parking_lot::Mutex;
use tokio::sync::Semaphore;

use super::node::Worker;
use crate::Engine;

const SIZE: usize = 4;
const LONGEST_IDLE: Duration = Duration::from_secs(5 * 60);

/// By workspace and block, so that no process serves two workspaces.
#[derive(Default)]
pub struct Pools(Mutex<HashMap<(String, String), Arc<Pool>>>);

pub struct Pool {
    /// What its processes were started from: the folder, the manifest's version and the entry point's time.
    origin: (PathBuf, i64, SystemTime),
    pub places: Semaphore,
    idle: Mutex<Vec<(Worker, Instant)>>,
}

impl Engine {
    /// A pool that was started from something else is dropped, and its processes end as they come free.
    pub(super) fn pool(&self, workspace: &str, block: &str, origin: (&Path, i64, SystemTime)) -> Arc<Pool> {
        let mut pools = self.blocks.pools.0.lock();
        let key = (workspace.to_owned(), block.to_owned());
        if let Some(pool) = pools.get(&key).filter(|pool| (&*pool.origin.0, pool.origin.1, pool.origin.2) == origin) {
            return pool.clone();
        }
        let origin = (origin.0.to_owned(), origin.1, origin.2);
        let pool = Arc::new(Pool { origin, places: Semaphore::new(SIZE), idle: Mutex::default() });
        pools.insert(key, pool.clone());
        let watched = Arc::downgrade(&pool);
        self.background(async move {
            loop {
                tokio::time::sleep(LONGEST_IDLE / 5).await;
                let Some(pool) = watched.upgrade() else { return };
                pool.idle.lock().retain(|(_, since)| since.elapsed() < LONGEST_IDLE);
            }
        });
        pool
    }
}

impl Pool {
    /// The process that was used last, since it is the warmest.
    pub fn take(&self) -> Option<Worker> {
        let mut idle = self.idle.lock();
        std::iter::from_fn(|| idle.pop()).map(|(worker, _)| worker).find(Worker::is_connected)
    }

    pub fn keep(&self, worker: Worker) {
        let mut idle = self.idle.lock();
        if idle.len() < SIZE {
            idle.push((worker, Instant::now()));
        }
    }
}
