//! The sources that the server runs itself: file changes, a workspace's repository, and schedules.
//!
//! A source only turns what happened into an event. It runs only while an enabled hook asks for such events.

mod calls;
pub mod cron;
mod echoes;
mod files;
mod git;
mod stamp;
mod watch;
mod watcher;

use std::{collections::HashMap, sync::Arc, time::Duration, time::SystemTime};

use arc_swap::ArcSwapOption;
use hookwright_model::{
    Event, GLOBAL, Result,
    api::{SourceKind, SourceStatus},
    hook::Policy,
    matching::Compiled,
};
use parking_lot::Mutex;
use tokio_util::sync::DropGuard;

use self::watcher::Watcher;
use crate::{Caller, Engine, space::Space};

/// A change to hooks is acknowledged after this long, even if its watcher is still scanning.
const LONGEST_START: Duration = Duration::from_secs(10);

const WATCHED: [(SourceKind, &[&str]); 2] = [
    (SourceKind::Files, &["file.created", "file.updated", "file.deleted"]),
    (SourceKind::Git, &["git.commit", "git.push"]),
];

/// Each workspace's watchers, with what stops them.
type Watchers = HashMap<String, Vec<(Arc<Watcher>, Arc<DropGuard>)>>;

#[derive(Default)]
pub struct Sources {
    /// Nothing until the engine starts.
    watchers: ArcSwapOption<Watchers>,
    changing: Mutex<()>,
}

impl Sources {
    fn each(&self, workspace: &str, mut visit: impl FnMut(&Arc<Watcher>)) {
        let all = self.watchers.load();
        all.iter().filter_map(|all| all.get(workspace)).flatten().for_each(|(watcher, _)| visit(watcher));
    }

    /// Takes note of an agent's tool calls, so that the changes they make are credited to it.
    pub fn observe(&self, event: &Event) {
        self.each(&event.workspace, |watcher| watcher.calls.lock().observe(event));
    }

    /// Takes note of a run that a change may have led to, until the result is dropped.
    pub fn running(&self, run: &str, hook: &Compiled, event: &Event) -> Option<Running> {
        if event.depth == 0 && !matches!(event.source.as_str(), "file" | "git") {
            return None;
        }
        let concurrency = hook.declared.hook.concurrency.as_ref();
        let mut watchers = Vec::new();
        self.each(&event.workspace, |watcher| {
            watcher.echoes.lock().begin(echoes::Run {
                id: run.to_owned(),
                hook: stamp::hash(&(hook.declared.key(), hook.revision)),
                subject: echoes::subject(event),
                depth: event.depth,
                restarts: concurrency.is_some_and(|concurrency| concurrency.policy == Policy::Restart),
                from: SystemTime::now(),
                until: None,
                saw_changes: false,
            });
            watchers.push(watcher.clone());
        });
        Some(Running { watchers, id: run.to_owned() })
    }
}

pub struct Running {
    watchers: Vec<Arc<Watcher>>,
    id: String,
}

impl Drop for Running {
    fn drop(&mut self) {
        self.watchers.iter().for_each(|watcher| watcher.echoes.lock().end(&self.id, SystemTime::now()));
    }
}

impl Engine {
    /// The workspace's sources, with the global schedules.
    pub async fn sources(&self, caller: &Caller) -> Result<Vec<SourceStatus>> {
        caller.reads()?;
        let mut sources = Vec::new();
        self.sources.each(caller.workspace(), |watcher| sources.push(watcher.status()));
        sources.extend(cron::statuses(self.snapshot().space(caller.workspace())?));
        Ok(sources)
    }

    pub(crate) fn start_sources(&self) {
        self.sources.watchers.store(Some(Arc::default()));
        let (engine, mut changes) = (self.clone(), self.snapshots());
        self.background(cron::keep_time(self.clone()));
        self.background(async move {
            changes.mark_changed();
            while changes.changed().await.is_ok() {
                engine.assign_watchers();
            }
        });
    }

    /// Returns once every change to a file or a repository from now on will be seen by the hooks in force.
    pub async fn watching(&self) {
        let Some(assigned) = self.assign_watchers() else { return };
        let watchers: Vec<_> = assigned.values().flatten().map(|(watcher, _)| watcher.clone()).collect();
        drop(assigned);
        let all = async {
            for watcher in watchers {
                watcher.caught_up().await;
            }
        };
        _ = tokio::time::timeout(LONGEST_START, self.stopping.run_until_cancelled(all)).await;
    }

    /// Starts, updates and stops watchers to suit the hooks in force.
    fn assign_watchers(&self) -> Option<Arc<Watchers>> {
        let _alone = self.sources.changing.lock();
        let before = self.sources.watchers.load_full()?;
        let mut after = Watchers::new();
        for space in self.snapshot().spaces.values().filter(|space| space.name != GLOBAL) {
            for (kind, types) in WATCHED {
                let hooks = listeners(space, types);
                let Some(root) = space.folder.as_ref().filter(|_| !hooks.is_empty()) else { continue };
                let mut running = before.get(&space.name).into_iter().flatten();
                let entry = running.find(|(watcher, _)| watcher.kind == kind && watcher.root == *root).cloned();
                let entry = entry.unwrap_or_else(|| {
                    let (watcher, stop) =
                        (Arc::new(Watcher::new(kind, &space.name, root, &hooks)), self.stopping.child_token());
                    let task = stop.clone().run_until_cancelled_owned(watcher.clone().take_turns(self.clone()));
                    self.background(async move { _ = task.await });
                    (watcher, Arc::new(stop.drop_guard()))
                });
                entry.0.set_hooks(hooks);
                after.entry(space.name.clone()).or_default().push(entry);
            }
        }
        let after = Some(Arc::new(after));
        self.sources.watchers.store(after.clone());
        after
    }
}

/// A hook that is limited to webhook endpoints asks for no local source.
fn listeners(space: &Space, types: &[&str]) -> Vec<Arc<Compiled>> {
    let asks = |hook: &&Arc<Compiled>| {
        let declared = &hook.declared.hook;
        declared.enabled && declared.when.endpoints.is_none() && types.iter().any(|kind| hook.listens(kind))
    };
    space.hooks.iter().filter(asks).cloned().collect()
}
