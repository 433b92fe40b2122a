//! Workers. The store decides which runs start; each claim becomes one task that makes the attempt and reports it.

mod attempt;
mod output;
mod retry;

use std::time::Duration;

pub use output::Output;
use tokio::time::{Instant, sleep, timeout};

use crate::Engine;

/// How long to wait before asking a database that is away again.
const PAUSE: Duration = Duration::from_millis(500);

pub async fn work(engine: Engine) {
    if engine.store.is_postgres() {
        leave_absent_workspaces(&engine);
        engine.background(watch_folders(engine.clone()));
    }
    let mut claims = loop {
        match engine.store.start_claiming(engine.supervisor.async_slots()).await {
            Ok(claims) => break claims,
            Err(error) => tracing::warn!(%error, "cannot start the queue yet"),
        }
        sleep(PAUSE).await;
    };
    if engine.stopping.is_cancelled() {
        engine.store.stop_claiming();
    }
    while let Some(claim) = claims.recv().await {
        tokio::spawn(attempt::make(engine.clone(), claim));
    }
}

/// Returns once no attempt is under way on this node.
pub async fn drained(engine: &Engine) {
    // A claim that is committing now shows only once the write lock is free.
    drop(engine.store.begin().await);
    while engine.store.attempts_held() > 0 {
        sleep(Duration::from_millis(10)).await;
    }
}

/// The process helper ends the children when the lease does, even if this process has frozen.
pub async fn pass_on_lease(engine: Engine) {
    let mut lease = engine.store.lease();
    lease.mark_changed();
    while lease.changed().await.is_ok() {
        if let Some(until) = *lease.borrow_and_update() {
            engine.supervisor.renew_lease(until.saturating_duration_since(Instant::now()));
        }
    }
}

async fn watch_folders(engine: Engine) {
    let mut changes = engine.snapshots();
    loop {
        let _ = timeout(Duration::from_secs(5), changes.changed()).await;
        leave_absent_workspaces(&engine);
    }
}

fn leave_absent_workspaces(engine: &Engine) {
    let snapshot = engine.snapshot();
    let is_absent = |folder: &String| !std::path::Path::new(folder).is_dir();
    let absent = snapshot.spaces.values().filter(|space| space.folder.as_ref().is_some_and(is_absent));
    engine.store.leave_workspaces(absent.map(|space| space.name.clone()).collect());
}
