//! `git.commit` and `git.push` from a workspace's own repository.

mod reflog;
mod repository;

use std::{
    path::PathBuf,
    time::{SystemTime, UNIX_EPOCH},
};

use hookwright_model::{
    Event,
    api::{SourceState, SourceStatus},
};

use self::reflog::{Entry, Kind, Reflogs};
use super::{
    calls::Deed,
    echoes,
    watch::{Batch, Watch},
    watcher::{Wake, Watcher, blocking},
};
use crate::Engine;

const COMMITTING: &[&str] = &["commit", "merge", "pull", "cherry-pick", "revert", "am"];

struct State {
    root: PathBuf,
    workspace: String,
    watch: Watch,
    reflogs: Option<Reflogs>,
    /// When the repository was last looked for in vain.
    absent_at: Option<SystemTime>,
    problem: Option<String>,
}

pub async fn watch(engine: &Engine, watcher: &Watcher, watch: Watch) -> Result<(), String> {
    let (root, workspace, inbox) = (PathBuf::from(&watcher.root), watcher.workspace.clone(), watch.inbox.clone());
    let mut state = State { root, workspace, watch, reflogs: None, absent_at: None, problem: None };
    let (mut hooks, mut serves) = (watcher.hooks.subscribe(), Vec::new());
    hooks.mark_changed();
    while let Some(wake) = watcher.wake(&mut hooks, &inbox).await {
        let batch = match wake {
            Wake::Hooks => {
                serves = hooks.borrow_and_update().clone();
                Batch { overflowed: true, ..Batch::default() }
            }
            Wake::Paths(batch) => batch,
        };
        let found;
        (found, state) = blocking(state, move |state| state.look(&batch)).await?;
        let heard = found.into_iter().filter(|(event, _)| serves.iter().any(|hook| hook.listens(&event.kind)));
        let events = heard.map(|(mut event, time)| {
            let deed = Deed::Git(if event.kind == "git.push" { &["push"] } else { COMMITTING });
            watcher.calls.lock().attribute(&mut event, deed, time);
            watcher.echoes.lock().judge(&echoes::subject(&event), time, SystemTime::now()).mark(&mut event);
            event
        });
        watcher.raise(engine, events.collect()).await;
        let active = if state.reflogs.is_some() { SourceState::Active } else { SourceState::Standby };
        let status = SourceStatus { state: active, problem: state.problem.clone(), ..SourceStatus::default() };
        watcher.report(status, Some(serves.clone()));
    }
    Ok(())
}

impl State {
    fn look(&mut self, batch: &Batch) -> Vec<(Event, SystemTime)> {
        let dot_git = self.root.join(".git");
        // The folder itself is watched only for `.git` to come or go.
        let matters = |path: &PathBuf| *path == dot_git || path.parent() != Some(&self.root);
        if !batch.overflowed && !batch.paths.iter().any(|(path, _)| matters(path)) {
            return Vec::new();
        }
        let entries = self.entries();
        self.problem = entries.as_ref().err().cloned();
        entries.iter().flatten().map(|entry| (self.event(entry), self.time(entry))).collect()
    }

    fn entries(&mut self) -> Result<Vec<Entry>, String> {
        self.watch.add([self.root.clone(), self.root.join(".git")])?;
        if let Some(reflogs) = self.reflogs.as_mut().filter(|reflogs| reflogs.common.join("HEAD").exists()) {
            return reflogs.read(&mut self.watch);
        }
        self.reflogs = None;
        let now = SystemTime::now();
        let Some(common) = repository::find(&self.root)? else {
            self.absent_at.get_or_insert(now);
            return Ok(Vec::new());
        };
        let mut entries = self.reflogs.insert(Reflogs::new(common)).read(&mut self.watch)?;
        // What a repository holds when it is first seen is history, unless it was made since it was looked for.
        let since = self.absent_at.take().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        entries.retain(|entry| since.is_some_and(|since| entry.logged >= since.as_secs()));
        Ok(entries)
    }

    /// A log has the time of its last line, but a commit's object has the commit's own.
    fn time(&self, entry: &Entry) -> SystemTime {
        let made = || {
            let reflogs = self.reflogs.as_ref().filter(|_| matches!(entry.kind, Kind::Commit(_)))?;
            let (folder, name) = entry.new.split_at_checked(2)?;
            reflogs.common.join("objects").join(folder).join(name).metadata().ok()?.modified().ok()
        };
        made().unwrap_or(entry.time)
    }

    fn event(&self, entry: &Entry) -> Event {
        let (kind, data) = repository::describe(&self.root, entry);
        let root = match &entry.kind {
            Kind::Commit(Some(git_folder)) => repository::folder_in_worktree(&self.root, git_folder),
            _ => None,
        };
        Event { root: root.map(|root| root.display().to_string()), ..Event::new(kind, &self.workspace, "git", data) }
    }
}
