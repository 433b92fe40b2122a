//! What the file source and the git source share: their turn among the nodes, their hooks and their status.

use std::{path::Path, sync::Arc, time::Duration};

use hookwright_model::{
    Event,
    api::{SourceKind, SourceState, SourceStatus},
    matching::Compiled,
};
use parking_lot::Mutex;
use tokio::{sync::watch, time::sleep};

use super::{
    calls::Calls,
    echoes::Echoes,
    files, git,
    watch::{Batch, Inbox, Watch},
};
use crate::Engine;

/// How long to wait before trying again what failed.
const RETRY: Duration = Duration::from_secs(1);
/// The same for a problem that takes a whole scan to try again.
const RESCAN: Duration = Duration::from_secs(30);
const EVENTS_PER_COMMIT: usize = 500;

pub type Hooks = Vec<Arc<Compiled>>;

pub struct Watcher {
    pub kind: SourceKind,
    pub workspace: String,
    pub root: String,
    pub hooks: watch::Sender<Hooks>,
    pub calls: Mutex<Calls>,
    pub echoes: Mutex<Echoes>,
    report: watch::Sender<Report>,
}

#[derive(Default)]
struct Report {
    status: SourceStatus,
    /// The hooks that it is watching for. Nothing while it cannot watch, so that nobody waits for it.
    serves: Option<Hooks>,
}

pub enum Wake {
    Hooks,
    Paths(Batch),
}

impl Watcher {
    pub fn new(kind: SourceKind, workspace: &str, root: &str, hooks: &Hooks) -> Self {
        Self {
            kind,
            workspace: workspace.into(),
            root: root.into(),
            hooks: watch::Sender::new(hooks.clone()),
            calls: Mutex::default(),
            echoes: Mutex::default(),
            report: watch::Sender::new(Report { serves: Some(Vec::new()), ..Report::default() }),
        }
    }

    pub fn set_hooks(&self, hooks: Hooks) {
        if !are_same(&self.hooks.borrow(), &hooks) {
            self.hooks.send_replace(hooks);
        }
    }

    pub async fn caught_up(&self) {
        let is_current =
            |report: &Report| report.serves.as_ref().is_none_or(|hooks| are_same(hooks, &self.hooks.borrow()));
        _ = self.report.subscribe().wait_for(is_current).await;
    }

    pub fn status(&self) -> SourceStatus {
        let hooks = self.hooks.borrow().iter().map(|hook| hook.name().to_owned()).collect();
        SourceStatus {
            kind: self.kind,
            workspace: self.workspace.clone(),
            hooks,
            ..self.report.borrow().status.clone()
        }
    }

    pub fn report(&self, mut status: SourceStatus, serves: Option<Hooks>) {
        if let Some(problem) = &status.problem {
            status.state = SourceState::Trouble;
            if self.report.borrow().status.problem != status.problem {
                tracing::warn!(workspace = self.workspace, "{problem}");
            }
        }
        self.report.send_replace(Report { status, serves });
    }

    fn cannot_watch(&self, problem: Option<String>) {
        self.report(SourceStatus { problem, ..SourceStatus::default() }, None);
    }

    /// Watches whenever this node has both the folder and the duty.
    pub async fn take_turns(self: Arc<Self>, engine: Engine) {
        loop {
            if Path::new(&self.root).is_dir() {
                let name = format!("{:?} {}", self.kind, self.workspace);
                let mut duty = engine.store.duty(&name, || self.cannot_watch(None)).await;
                tokio::select! {
                    () = duty.lost() => self.cannot_watch(None),
                    ended = self.watch(&engine) => self.cannot_watch(ended.err()),
                }
            } else {
                let missing = format!("The folder {} is missing. Restore it, or remove the workspace.", self.root);
                self.cannot_watch((!engine.store.is_postgres()).then_some(missing));
            }
            sleep(RETRY).await;
        }
    }

    /// Returns when the folder is gone.
    async fn watch(&self, engine: &Engine) -> Result<(), String> {
        match self.kind {
            SourceKind::Git => git::watch(engine, self, Watch::new()?).await,
            _ => files::watch(engine, self, Watch::new()?).await,
        }
    }

    /// Waits for something to do. Nothing means that the folder is gone.
    pub async fn wake(&self, hooks: &mut watch::Receiver<Hooks>, inbox: &Inbox) -> Option<Wake> {
        let has_problem = self.report.borrow().status.problem.is_some();
        let wake = tokio::select! {
            biased;
            _ = hooks.changed() => Wake::Hooks,
            batch = inbox.next() => Wake::Paths(batch),
            () = sleep(RESCAN), if has_problem => Wake::Paths(Batch { overflowed: true, ..Batch::default() }),
        };
        Path::new(&self.root).is_dir().then_some(wake)
    }

    /// Nobody could send these events again, so this keeps trying until they are stored.
    pub async fn raise(&self, engine: &Engine, events: Vec<Event>) {
        for events in events.chunks(EVENTS_PER_COMMIT) {
            while let Err(error) = engine.raise_all(events.to_vec(), None).await {
                self.cannot_watch(Some(format!("Events are waiting to be stored: {}", error.detail)));
                sleep(RETRY).await;
            }
        }
    }
}

fn are_same(some: &Hooks, others: &Hooks) -> bool {
    some.len() == others.len() && some.iter().zip(others).all(|(one, other)| Arc::ptr_eq(one, other))
}

/// Lends a watcher's state to a thread that may wait for the disk.
pub async fn blocking<S: Send + 'static, T: Send + 'static>(
    mut state: S,
    work: impl FnOnce(&mut S) -> T + Send + 'static,
) -> Result<(T, S), String> {
    let task = tokio::task::spawn_blocking(move || (work(&mut state), state));
    task.await.map_err(|error| format!("Watching stopped, and starts again: {error}"))
}
