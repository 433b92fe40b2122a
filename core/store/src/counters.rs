//! Exact totals and recent activity, moved once per transaction.
//!
//! Bucket 0 holds totals. Any other bucket is a minute since 1970. A scope is a workspace, a hook's key, or empty.

use std::collections::HashMap;

use hookwright_model::{
    Result, Time,
    api::{Activity, ActivityPoint, Health, RunCounts, Stats},
};

use crate::{Db, Sql, Store, row, sql, time_at};

pub const POSITION: &str = "position";
/// The newest position that has been pruned.
pub const PRUNED: &str = "pruned";
/// About how much room history takes.
pub const BYTES: &str = "bytes";
pub const WAITING: &str = "waiting";
pub const TYPE_PREFIX: &str = "type:";

#[derive(Default)]
pub(crate) struct Tally(Vec<(i64, String, String, i64)>);

impl Tally {
    pub fn total(&mut self, scope: &str, name: &str, amount: i64) {
        self.add(0, scope, name, amount);
    }

    pub fn recent(&mut self, time: Time, workspace: &str, name: &str, amount: i64) {
        self.add(minute(time), workspace, name, amount);
    }

    /// Counts by the hour, since there can be many hooks.
    pub fn health(&mut self, time: Time, hook: &str, outcome: &str) {
        self.add(minute(time) / 60 * 60, hook, outcome, 1);
    }

    pub fn pending(&self, scope: &str, name: &str) -> i64 {
        self.0.iter().find(|row| row.0 == 0 && row.2 == name && row.1 == scope).map_or(0, |row| row.3)
    }

    fn add(&mut self, bucket: i64, scope: &str, name: &str, amount: i64) {
        match self.0.iter_mut().find(|row| row.0 == bucket && row.2 == name && row.1 == scope) {
            Some(row) => row.3 += amount,
            None => self.0.push((bucket, scope.to_owned(), name.to_owned(), amount)),
        }
    }

    /// Gives the new number of waiting runs for each hook where it changed.
    pub async fn write(mut self, db: &impl Db) -> Result<Vec<(String, i64)>> {
        const HEAD: &str = "INSERT INTO counters (bucket, scope, name, value)";
        const TAIL: &str = "ON CONFLICT (bucket, scope, name) DO UPDATE SET value = counters.value + excluded.value";
        self.0.retain(|row| row.3 != 0);
        let hooks: Vec<String> = self.0.iter().filter(|row| row.2 == WAITING).map(|row| row.1.clone()).collect();
        let rows = self.0.into_iter().map(|(bucket, scope, name, amount)| row![bucket, scope, name, amount]);
        Sql::insert(db, HEAD, rows.collect(), TAIL).await?;
        if hooks.is_empty() { Ok(Vec::new()) } else { waiting().then(sql!("AND scope IN")).list(hooks).all(db).await }
    }
}

pub fn minute(time: Time) -> i64 {
    time.timestamp() / 60
}

pub fn position() -> Sql {
    overall(POSITION)
}

pub fn overall(name: &str) -> Sql {
    sql!("SELECT value FROM counters WHERE bucket = 0 AND scope = '' AND name = ?", name)
}

pub fn waiting() -> Sql {
    sql!("SELECT scope, value FROM counters WHERE bucket = 0 AND name = 'waiting'")
}

impl Store {
    /// The last committed position.
    pub async fn position(&self) -> Result<i64> {
        Ok(position().one(self.reader()).await?.unwrap_or_default())
    }

    pub(crate) async fn waiting_counts(&self) -> Result<HashMap<String, i64>> {
        Ok(waiting().all::<(String, i64)>(self.reader()).await?.into_iter().collect())
    }

    pub async fn stats(&self, workspace: &str) -> Result<Stats> {
        let query = sql!("SELECT name, value FROM counters WHERE bucket = 0 AND scope = ? AND name IN", workspace);
        let names = ["events", "queued", "running", "succeeded", "failed", "cancelled", "skipped"];
        let found: Vec<(String, i64)> = query.list(names).all(self.reader()).await?;
        let [events, queued, running, succeeded, failed, cancelled, skipped] =
            names.map(|name| found.iter().find(|row| row.0 == name).map_or(0, |row| row.1));
        Ok(Stats { events, runs: RunCounts { queued, running, succeeded, failed, cancelled, skipped } })
    }

    /// The last 24 hours of each hook, by its key.
    pub async fn health(&self) -> Result<HashMap<String, Health>> {
        let hour = minute(crate::now()) / 60;
        let query = sql!("SELECT scope, name, value FROM counters WHERE scope LIKE '%/%' AND bucket IN");
        let rows: Vec<(String, String, i64)> =
            query.list((hour - 24..=hour).map(|hour| hour * 60)).all(self.reader()).await?;
        let mut hooks = HashMap::<String, Health>::new();
        for (hook, outcome, count) in rows {
            let health = hooks.entry(hook).or_default();
            match outcome.as_str() {
                "succeeded" => health.succeeded += count,
                "denied" => health.denied += count,
                _ => health.failed += count,
            }
        }
        Ok(hooks)
    }

    /// The last `minutes`, in at most about 120 steps.
    pub async fn activity(&self, workspace: &str, minutes: i64) -> Result<Activity> {
        let step = (minutes + 119) / 120;
        let last = minute(crate::now()) / step;
        let first = last + 1 - (minutes + step - 1) / step;
        let query = sql!(
            format!(
                "SELECT bucket / {step}, name, CAST(SUM(value) AS BIGINT) FROM counters
                 WHERE bucket >= ? AND scope = ? GROUP BY 1, 2"
            ),
            first * step,
            workspace
        );
        let rows: Vec<(i64, String, i64)> = query.all(self.reader()).await?;
        let sums: HashMap<(i64, &str), i64> = rows.iter().map(|(at, name, sum)| ((*at, name.as_str()), *sum)).collect();
        let mut queued = self.stats(workspace).await?.runs.queued;
        let mut points = Vec::new();
        for at in (first..=last).rev() {
            let sum = |name| sums.get(&(at, name)).copied().unwrap_or_default();
            let mean = |total, count| (sum(count) > 0).then(|| sum(total) as f64 / sum(count) as f64);
            points.push(ActivityPoint {
                time: time_at(at * step * 60_000),
                events: sum("events"),
                denied: sum("denied"),
                succeeded: sum("succeeded"),
                failed: sum("failed"),
                queued: queued.max(0),
                event_ms: mean("event_us", "events").map(|micros| micros / 1000.0),
                wait_ms: mean("wait_ms", "started"),
            });
            queued -= sum("queued");
        }
        points.reverse();
        Ok(Activity { step_seconds: step * 60, points })
    }
}
