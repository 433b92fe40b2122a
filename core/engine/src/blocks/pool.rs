//! The processes of blocks that are kept alive.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant, SystemTime},
};

use hookwright_model::block::is_javascript;
use parking_lot::Mutex;
use tokio::sync::Semaphore;

use super::node::Worker;
use crate::Engine;

const SIZE: usize = 4;
const LONGEST_IDLE: Duration = Duration::from_secs(5 * 60);
/// A busy pool looks at its other code files no more often than this.
const RECHECK: Duration = Duration::from_millis(100);
const MOST_FILES: usize = 1000;

/// By workspace and block, so that no process serves two workspaces.
#[derive(Default)]
pub struct Pools(Mutex<HashMap<(String, String), Arc<Pool>>>);

pub struct Pool {
    /// What its processes were started from: the folder, the manifest's version and the entry point's time.
    origin: (PathBuf, i64, SystemTime),
    /// The time of the newest code file then, and when that was last seen to be so.
    code: (Option<SystemTime>, Mutex<Instant>),
    pub places: Semaphore,
    idle: Mutex<Vec<(Worker, Instant)>>,
}

impl Engine {
    /// A pool that was started from something else is dropped, and its processes end as they come free.
    pub(super) fn pool(&self, workspace: &str, block: &str, origin: (&Path, i64, SystemTime)) -> Arc<Pool> {
        let mut pools = self.blocks.pools.0.lock();
        let key = (workspace.to_owned(), block.to_owned());
        if let Some(pool) = pools.get(&key).filter(|pool| pool.is_current(origin)) {
            return pool.clone();
        }
        let code = (newest_code(origin.0), Mutex::new(Instant::now()));
        let origin = (origin.0.to_owned(), origin.1, origin.2);
        let pool = Arc::new(Pool { origin, code, places: Semaphore::new(SIZE), idle: Mutex::default() });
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

/// Installed packages are left out, and so is data, which a block may well write beside its code.
fn newest_code(folder: &Path) -> Option<SystemTime> {
    let mut walk = ignore::WalkBuilder::new(folder);
    walk.standard_filters(false).hidden(true).filter_entry(|entry| entry.file_name() != "node_modules");
    let files =
        walk.build().flatten().take(MOST_FILES).filter(|entry| is_javascript(&entry.file_name().to_string_lossy()));
    files.filter_map(|entry| entry.metadata().ok()?.modified().ok()).max()
}

impl Pool {
    fn is_current(&self, origin: (&Path, i64, SystemTime)) -> bool {
        if (&*self.origin.0, self.origin.1, self.origin.2) != origin {
            return false;
        }
        let mut checked = self.code.1.lock();
        if checked.elapsed() < RECHECK {
            return true;
        }
        *checked = Instant::now();
        newest_code(origin.0) == self.code.0
    }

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
