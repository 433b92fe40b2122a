//! Reloading declarations when their files change. One task watches each workspace, on one node at a time.

use std::{
    collections::{BTreeSet, HashMap},
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use hookwright_model::GLOBAL;
use notify::{
    EventKind, RecommendedWatcher, RecursiveMode, Watcher,
    event::{AccessKind, AccessMode},
};
use tokio::{
    sync::Notify,
    time::{sleep, timeout},
};
use tokio_util::task::AbortOnDropHandle;

use super::{Accept, scan};
use crate::Engine;

/// An editor's save is several steps, and the file may be missing between them.
const QUIET: Duration = Duration::from_millis(40);
const RETRY: Duration = Duration::from_secs(2);

pub async fn watch_all(engine: Engine) {
    let mut changes = engine.snapshots();
    let mut tasks = HashMap::new();
    loop {
        let snapshot = engine.snapshot();
        let wanted: Vec<_> = snapshot.spaces.values().map(|space| (space.name.clone(), space.folder.clone())).collect();
        tasks.retain(|key, _| wanted.contains(key));
        for key in wanted {
            let start =
                |key: &(String, _)| AbortOnDropHandle::new(tokio::spawn(take_turns(engine.clone(), key.0.clone())));
            tasks.entry(key).or_insert_with_key(start);
        }
        if changes.changed().await.is_err() {
            return;
        }
    }
}

async fn take_turns(engine: Engine, workspace: String) {
    while let Ok(root) = engine.declarations_root(&workspace) {
        if engine.store.is_postgres() && !root.is_dir() {
            sleep(RETRY).await;
            continue;
        }
        let mut duty = engine.store.duty(&format!("declarations {workspace}"), || ()).await;
        tokio::select!(() = duty.lost() => (), () = watch(&engine, &workspace, &root) => ());
    }
}

async fn watch(engine: &Engine, workspace: &str, root: &Path) {
    let (global, changed) = (workspace == GLOBAL, Arc::new(Notify::new()));
    let mut watcher = None;
    loop {
        // Watches come first, so that nothing changes unseen between a scan and the next wait.
        let watching = rewatch(&mut watcher, root, global, &changed);
        if let Err(error) = &watching {
            tracing::debug!(%error, workspace, "cannot watch declaration files, so they are read every 2 seconds");
        }
        let synced = engine.sync_files(workspace, Accept::Remembered, "file").await;
        if let Err(error) = &synced {
            tracing::warn!(%error, workspace, "cannot load declaration files");
        }
        if watching.is_err() || synced.is_err() {
            sleep(RETRY).await;
            continue;
        }
        changed.notified().await;
        let settle = async { while timeout(QUIET, changed.notified()).await.is_ok() {} };
        // A file that never stops changing must not hold up the others.
        let _ = timeout(RETRY / 2, settle).await;
    }
}

/// Watches the folders that matter now. One that was replaced has lost its watch, so each is added again.
fn rewatch(
    slot: &mut Option<RecommendedWatcher>,
    root: &Path,
    global: bool,
    changed: &Arc<Notify>,
) -> notify::Result<()> {
    let watcher = match slot {
        Some(watcher) => watcher,
        None => {
            let (root, changed) = (root.to_owned(), changed.clone());
            slot.insert(notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
                if event.ok().is_none_or(|event| matters(&event, &root, global)) {
                    changed.notify_one();
                }
            })?)
        }
    };
    let mut watched = BTreeSet::<PathBuf>::new();
    loop {
        let mut folders = scan::list(root, global).folders;
        folders.extend(root.ancestors().find(|folder| folder.is_dir()).map(Path::to_owned));
        if folders.is_subset(&watched) {
            return Ok(());
        }
        for folder in folders.difference(&watched) {
            watcher.watch(folder, RecursiveMode::NonRecursive)?;
        }
        watched.extend(folders);
    }
}

fn matters(event: &notify::Event, root: &Path, global: bool) -> bool {
    let only_read = matches!(event.kind, EventKind::Access(kind) if kind != AccessKind::Close(AccessMode::Write));
    let relevant = |path: &PathBuf| match path.parent() {
        Some(parent) if parent == root => global || scan::FOLDERS.iter().any(|name| path.ends_with(name)),
        Some(parent) if root.starts_with(parent) => root.starts_with(path),
        _ => true,
    };
    event.need_rescan() || (!only_read && event.paths.iter().any(relevant))
}
