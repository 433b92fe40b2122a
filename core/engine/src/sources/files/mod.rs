//! `file.created`, `file.updated` and `file.deleted`.

mod ignored;
mod scope;
mod tree;

use std::{path::Path, time::SystemTime};

use hookwright_model::{
    Event,
    api::{SourceState, SourceStatus},
};
use serde_json::json;

use self::{
    scope::{Interest, Scope},
    tree::{Change, Tree},
};
use super::{
    calls::Deed,
    echoes::Echo,
    watch::Watch,
    watcher::{Wake, Watcher, blocking},
};
use crate::Engine;

pub async fn watch(engine: &Engine, watcher: &Watcher, watch: Watch) -> Result<(), String> {
    let (root, inbox) = (Path::new(&watcher.root), watch.inbox.clone());
    let data = engine.settings.data_dir.canonicalize().unwrap_or_default();
    let (mut tree, mut hooks, mut serves) = (Tree::new(root, watch), watcher.hooks.subscribe(), Vec::new());
    hooks.mark_changed();
    while let Some(wake) = watcher.wake(&mut hooks, &inbox).await {
        match wake {
            Wake::Hooks => {
                serves = hooks.borrow_and_update().clone();
                let scope =
                    Scope::new(root, &data, serves.iter().map(|hook| Interest::new(hook.clone(), root)).collect());
                ((), tree) = blocking(tree, |tree| tree.set_scope(scope)).await?;
            }
            Wake::Paths(batch) => {
                let changes;
                (changes, tree) = blocking(tree, |tree| tree.changes(batch)).await?;
                watcher.raise(engine, changes.into_iter().flat_map(|change| events(watcher, change)).collect()).await;
            }
        }
        let (folders, files) = tree.size();
        let (folders, files, problem) = (Some(folders), Some(files), tree.problem.clone());
        let status = SourceStatus { state: SourceState::Active, folders, files, problem, ..SourceStatus::default() };
        watcher.report(status, Some(serves.clone()));
    }
    Ok(())
}

/// One event, except that an ignored file has one for each hook that names it.
fn events(watcher: &Watcher, Change { kind, path, time, is_same, audience }: Change) -> Vec<Event> {
    let echo = watcher.echoes.lock().judge(&path, time, SystemTime::now());
    if is_same && !matches!(echo, Echo::None) {
        return Vec::new();
    }
    let hooks = audience.hooks.iter().filter(|hook| hook.listens(kind));
    let targets = hooks.map(|hook| audience.is_private.then(|| hook.declared.key()));
    let event = |target| {
        let mut event = Event { target, ..Event::new(kind, &watcher.workspace, "file", json!({"path": path})) };
        watcher.calls.lock().attribute(&mut event, Deed::File { root: &watcher.root, path: &path }, time);
        echo.mark(&mut event);
        event
    };
    targets.take(if audience.is_private { usize::MAX } else { 1 }).map(event).collect()
}
