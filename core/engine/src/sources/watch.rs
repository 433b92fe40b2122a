//! The kernel's file notifications, as paths that have gone quiet.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, SystemTime},
};

use notify::{
    Config, ErrorKind, EventKind, EventKindMask, PathOp, RecommendedWatcher, Watcher,
    event::{AccessKind, CreateKind, ModifyKind, RenameMode},
};
use parking_lot::Mutex;
use tokio::{
    sync::Notify,
    time::{Instant, sleep_until},
};

/// The steps of one save come closer together than this.
const QUIET: Duration = Duration::from_millis(50);
/// A file that is gone may be about to come back, as when an editor moves it aside to save.
const QUIET_WHEN_GONE: Duration = Duration::from_millis(200);
/// Linux says when a writer closes a file, so one that is still open gets longer.
const QUIET_WHEN_OPEN: Duration = if cfg!(target_os = "linux") { Duration::from_secs(1) } else { QUIET };
/// A file that is named as temporary is likely to be renamed into place, even on a busy machine, within this time.
const QUIET_WHEN_TEMPORARY: Duration = Duration::from_secs(1);
/// A path that never goes quiet is reported this often.
const LONGEST_WAIT: Duration = Duration::from_secs(5);
/// Past this many waiting paths, a rescan replaces them.
const MOST_WAITING: usize = 200_000;

pub struct Watch {
    watcher: RecommendedWatcher,
    pub inbox: Arc<Inbox>,
}

#[derive(Default)]
pub struct Inbox {
    waiting: Mutex<Waiting>,
    arrived: Notify,
}

#[derive(Default)]
struct Waiting {
    paths: HashMap<PathBuf, Noticed>,
    overflowed: bool,
}

struct Noticed {
    first: Instant,
    due: Instant,
    last: SystemTime,
}

#[derive(Default)]
pub struct Batch {
    /// In order, each with the time of its last notification.
    pub paths: Vec<(PathBuf, SystemTime)>,
    /// Notifications were lost, so anything may have changed.
    pub overflowed: bool,
}

impl Watch {
    pub fn new() -> Result<Self, String> {
        let inbox = Arc::new(Inbox::default());
        let receiver = inbox.clone();
        let config = Config::default().with_event_kinds(EventKindMask::CORE | EventKindMask::ACCESS_CLOSE);
        match RecommendedWatcher::new(move |event| receiver.receive(event), config) {
            Ok(watcher) => Ok(Self { watcher, inbox }),
            Err(error) => Err(format!(
                "Watching could not start ({error}). On Linux, raise the limit: `sudo sysctl fs.inotify.max_user_instances=1024`."
            )),
        }
    }

    /// Watches each folder, but not the folders in it. One that has gone or cannot be read is passed over.
    pub fn add(&mut self, folders: impl IntoIterator<Item = PathBuf>) -> Result<(), String> {
        let mut operations: Vec<_> = folders.into_iter().map(PathOp::watch_non_recursive).collect();
        while let Err(error) = self.watcher.update_paths(operations) {
            if matches!(error.source.kind, ErrorKind::MaxFilesWatch) {
                return Err(
                    "The system's limit on watched folders is too low, so some changes are missed. Raise it with \
                    `sudo sysctl fs.inotify.max_user_watches=524288`, or narrow the hooks' `patterns`."
                        .into(),
                );
            } else if error.origin.is_none() {
                return Err(format!("Watching failed: {}.", error.source));
            }
            operations = error.remaining;
        }
        Ok(())
    }

    pub fn remove(&mut self, folder: &Path) {
        // The watch of a deleted or moved folder has gone with it.
        _ = self.watcher.unwatch(folder);
    }
}

impl Inbox {
    fn receive(&self, event: notify::Result<notify::Event>) {
        let Some(event) = event.ok().filter(|event| !event.need_rescan()) else { return self.overflow() };
        let quiet = match event.kind {
            EventKind::Create(CreateKind::Folder) => Duration::ZERO,
            EventKind::Create(_) | EventKind::Modify(ModifyKind::Data(_)) => QUIET_WHEN_OPEN,
            EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(RenameMode::From)) => QUIET_WHEN_GONE,
            // Each half of a rename has an event of its own.
            EventKind::Modify(ModifyKind::Name(RenameMode::Both)) | EventKind::Access(AccessKind::Open(_)) => return,
            _ => QUIET,
        };
        event.paths.into_iter().for_each(|path| self.notice(path, quiet));
    }

    fn notice(&self, path: PathBuf, quiet: Duration) {
        let (now, last) = (Instant::now(), SystemTime::now());
        let quiet = if is_temporary(&path) { quiet.max(QUIET_WHEN_TEMPORARY) } else { quiet };
        let mut waiting = self.waiting.lock();
        if waiting.paths.len() >= MOST_WAITING {
            waiting.overflowed = true;
        } else {
            let noticed = waiting.paths.entry(path).or_insert(Noticed { first: now, due: now, last });
            (noticed.due, noticed.last) = ((now + quiet).min(noticed.first + LONGEST_WAIT), last);
        }
        self.arrived.notify_one();
    }

    /// Has a path looked at soon, unless it is waiting already.
    pub fn look_at(&self, path: PathBuf, last: SystemTime) {
        let now = Instant::now();
        self.waiting.lock().paths.entry(path).or_insert(Noticed { first: now, due: now + QUIET, last });
        self.arrived.notify_one();
    }

    pub fn overflow(&self) {
        self.waiting.lock().overflowed = true;
        self.arrived.notify_one();
    }

    /// Waits for paths that have gone quiet. Nothing is lost if it is cancelled, and no timer runs while nothing waits.
    pub async fn next(&self) -> Batch {
        loop {
            let now = Instant::now();
            let (mut batch, next_due) = {
                let mut waiting = self.waiting.lock();
                let due = waiting.paths.extract_if(|_, noticed| noticed.due <= now);
                let paths = due.map(|(path, noticed)| (path, noticed.last)).collect();
                if waiting.paths.is_empty() {
                    waiting.paths.shrink_to(64);
                }
                let batch = Batch { paths, overflowed: std::mem::take(&mut waiting.overflowed) };
                (batch, waiting.paths.values().map(|noticed| noticed.due).min())
            };
            if batch.overflowed || !batch.paths.is_empty() {
                batch.paths.sort_unstable();
                return batch;
            }
            match next_due {
                Some(due) => sleep_until(due.clamp(now + QUIET / 10, now + QUIET / 2)).await,
                None => self.arrived.notified().await,
            }
        }
    }
}

/// Such as `a.ts.tmp`, `a.ts.tmp.41.1700` and `.tmpX4ab9Q`, but not `page.tmpl`.
fn is_temporary(path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    name.starts_with(".tmp") || name.split(['.', '-', '_']).skip(1).any(|part| part == "tmp")
}
