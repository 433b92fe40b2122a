//! `cron` events.
//!
//! The scheduler only wakes this module at the top of each minute. What is due is worked out here, since the scheduler's
//! own jobs keep a fixed offset across daylight saving and know nothing of downtime or of other nodes.

use std::sync::Arc;

use hookwright_model::{
    Event, Result, Time,
    api::{SourceKind, SourceState, SourceStatus},
    hook::Schedule,
    matching::Compiled,
};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::sync::Notify;
use tokio_cron_scheduler::{Job, JobScheduler, JobSchedulerError};

use crate::{
    Engine,
    documents::{Kind, Snapshot},
    hooks::HookDoc,
    space::Space,
};

/// The last time that the hook of the same name came due. It outlives the event, which may be pruned.
#[derive(Serialize, Deserialize)]
struct LastTick(Time);

impl Kind for LastTick {
    const KIND: &str = "cron-tick";
}

fn schedule(hook: &Compiled) -> Option<Schedule> {
    let hook = &hook.declared.hook;
    hook.when.cron.as_ref().filter(|_| hook.enabled).and_then(|_| Schedule::of(&hook.when).ok())
}

/// Nothing unless it is an enabled cron hook.
pub fn next_times(hook: &Compiled) -> Vec<Time> {
    schedule(hook).map(|schedule| schedule.upcoming(chrono::Utc::now())).unwrap_or_default()
}

pub fn statuses(space: &Space) -> Vec<SourceStatus> {
    let status = |hook: &Arc<Compiled>| {
        Some(SourceStatus {
            kind: SourceKind::Cron,
            workspace: hook.declared.workspace.clone(),
            hooks: vec![hook.name().to_owned()],
            state: SourceState::Active,
            cron: hook.declared.hook.when.cron.clone(),
            timezone: Some(schedule(hook)?.zone.to_string()),
            next_times: next_times(hook),
            ..SourceStatus::default()
        })
    };
    space.hooks.iter().filter_map(status).collect()
}

pub async fn keep_time(engine: Engine) {
    // The scheduler polls, so a server with no schedule does without it.
    let mut changes = engine.snapshots();
    while !engine.snapshot().spaces.values().any(|space| space.hooks.listens("cron")) {
        if changes.changed().await.is_err() {
            return;
        }
    }
    let minute = Arc::new(Notify::new());
    let _scheduler = match every_minute(minute.clone()).await {
        Ok(scheduler) => scheduler,
        Err(error) => return tracing::error!(%error, "the cron scheduler cannot start"),
    };
    loop {
        if let Err(error) = fire_due(&engine).await {
            tracing::warn!(%error, "cannot record cron ticks");
        }
        minute.notified().await;
    }
}

async fn every_minute(minute: Arc<Notify>) -> Result<JobScheduler, JobSchedulerError> {
    let scheduler = JobScheduler::new().await?;
    scheduler.add(Job::new("0 * * * * *", move |_, _| minute.notify_one())?).await?;
    scheduler.start().await.map(|()| scheduler)
}

/// Each hook that has come due since it last did or was last changed, with the latest such time.
fn due(snapshot: &Snapshot, now: Time) -> Vec<(Arc<Compiled>, Time)> {
    let docs = snapshot.spaces.keys().flat_map(|workspace| snapshot.list::<HookDoc>(workspace));
    let due = docs.filter_map(|doc| {
        let (hook, changed) = (doc.compiled()?, doc.meta.time);
        let last = snapshot.get::<LastTick>(&doc.meta.workspace, &doc.meta.name);
        let tick = schedule(&hook)?.last_between(last.map_or(changed, |last| last.0.max(changed)), now)?;
        Some((hook, tick))
    });
    due.collect()
}

async fn fire_due(engine: &Engine) -> Result<()> {
    let raising = due(&engine.snapshot(), chrono::Utc::now()).into_iter().map(|(hook, tick)| async move {
        let event = Event::new("cron", &hook.declared.workspace, "cron", json!({"scheduled_at": tick}));
        // Every node raises the tick, and the key lets one of them store it.
        let key = format!("cron:{}:{}", hook.declared.key(), tick.timestamp());
        let raised = engine.raise_all(vec![Event { target: Some(hook.declared.key()), ..event }], Some(key)).await;
        let failed = |error: &_| tracing::warn!(%error, hook = hook.name(), "cannot raise a cron tick; trying again in a minute");
        raised.inspect_err(failed).is_ok().then_some((hook, tick))
    });
    let fired: Vec<_> = futures_util::future::join_all(raising).await.into_iter().flatten().collect();
    if fired.is_empty() {
        return Ok(());
    }
    let mut edit = engine.edit("cron").await?;
    for (hook, tick) in fired {
        edit.put(&hook.declared.workspace, hook.name(), &LastTick(tick)).await?;
    }
    edit.commit().await.map(drop)
}
