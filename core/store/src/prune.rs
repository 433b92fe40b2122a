//! Retention: removing the oldest finished history, a little at a time.

use std::collections::BTreeMap;

use hookwright_model::{Result, Time};

use crate::{RunRow, Store, Tx, codec, counters, db::Writing, events::Key, sql};

/// About what the rows and index entries take, beside the values that are measured.
pub const EVENT_OVERHEAD: i64 = 300;
pub const RUN_OVERHEAD: i64 = 2000;
const STEP: usize = 500;
/// Charts look no further back.
const ACTIVITY_MINUTES: i64 = 31 * 24 * 60;

type EventRow = (i64, i64, i64, String, String, Option<String>, Option<String>, i64, Option<i64>);

/// How far one step came.
#[derive(Clone, Copy, Debug)]
pub struct Pruned {
    pub events: usize,
    /// Where to go on, if there may be more.
    pub next: Option<i64>,
}

impl Store {
    /// Prunes events after a position that are older than `cutoff`, or the oldest while history exceeds `max_bytes`.
    pub async fn prune(&self, after: i64, cutoff: Time, max_bytes: i64) -> Result<Pruned> {
        let mut tx = self.begin().await?;
        let mut excess = counters::overall(counters::BYTES).one::<i64>(tx.db()).await?.unwrap_or_default() - max_bytes;
        let columns = "position, holder, time, workspace, kind, session, decision,
            CAST(length(record) + COALESCE(length(delivery), 0) AS BIGINT), key_hash";
        let select = |condition| sql!(format!("SELECT {columns} FROM events WHERE position > ? {condition}"), after);
        let limit = format!("ORDER BY position LIMIT {STEP}");
        let mut rows: Vec<EventRow> = select(limit).all(tx.db()).await?;
        let mut more = rows.len() == STEP;
        // The events of one delivery go together, so the last group must be whole.
        if let Some(&(last, holder, ..)) = rows.last().filter(|_| more) {
            let end = "SELECT MIN(position) FROM events WHERE position > ? AND position = holder";
            let end = sql!(end, last).one::<Option<i64>>(tx.db()).await?.flatten().unwrap_or(i64::MAX);
            let rest = format!("AND position > {last} AND position < {end} AND holder = {holder} ORDER BY position");
            rows.extend(select(rest).all::<EventRow>(tx.db()).await?);
        }
        let mut runs = BTreeMap::<i64, Vec<RunRow>>::new();
        let last = rows.last().map_or(after, |row| row.0);
        let states = sql!("SELECT holder, state FROM runs WHERE holder > ? AND holder <= ?", after, last);
        for (holder, state) in states.all::<(i64, Vec<u8>)>(tx.db()).await? {
            runs.entry(holder).or_default().push(codec::decode(state)?);
        }
        let (mut events, mut gone_runs) = (Vec::new(), Vec::new());
        for group in rows.chunk_by(|a, b| a.1 == b.1) {
            if excess <= 0 && group[0].2 >= cutoff.timestamp_millis() {
                more = false;
                break;
            }
            let runs = runs.remove(&group[0].1).unwrap_or_default();
            if runs.iter().all(|row| row.run.finished_at.is_some_and(|finished| excess > 0 || finished < cutoff)) {
                let freed = tx.forget_runs(&runs).await? + group.iter().map(|row| row.7 + EVENT_OVERHEAD).sum::<i64>();
                tx.tally.total("", counters::BYTES, -freed);
                excess -= freed;
                events.extend(group);
                gone_runs.extend(runs.iter().map(|row| row.position));
            }
        }
        let keys: Vec<Key> = events.iter().filter_map(|row| Some((row.8?, row.0))).collect();
        tx.forget_keys(&keys).await?;
        tx.delete_history(&events, &gone_runs).await?;
        let old = counters::minute(tx.now) - ACTIVITY_MINUTES;
        sql!("DELETE FROM counters WHERE bucket > 0 AND bucket < ?", old).run(tx.db()).await?;
        if let Writing::Sqlite(db) = tx.db()
            && !events.is_empty()
        {
            db.script("PRAGMA incremental_vacuum").await?;
        }
        tx.commit().await?;
        self.drop_unfiled(&keys);
        Ok(Pruned { events: events.len(), next: more.then_some(last) })
    }
}

impl Tx {
    /// Drops the runs' output and counts. Gives the room that they took.
    async fn forget_runs(&mut self, runs: &[RunRow]) -> Result<i64> {
        let mut freed = 0;
        for row in runs {
            let delete =
                sql!("DELETE FROM outputs WHERE run = ? RETURNING CAST(length(bytes) AS BIGINT)", row.position);
            freed += RUN_OVERHEAD + delete.all::<i64>(self.db()).await?.iter().sum::<i64>();
            self.tally.total(&row.run.workspace, row.run.status.as_str(), -1);
        }
        Ok(freed)
    }

    async fn delete_history(&mut self, events: &[&EventRow], runs: &[i64]) -> Result<()> {
        let Some(last) = events.last().map(|row| row.0) else { return Ok(()) };
        let mut sessions = BTreeMap::<_, (i64, i64)>::new();
        for (_, _, _, workspace, kind, session, decision, ..) in events {
            self.tally.total(workspace, "events", -1);
            self.tally.total(workspace, &[counters::TYPE_PREFIX, kind].concat(), -1);
            if let Some(session) = session {
                let gone = sessions.entry((workspace, session)).or_default();
                *gone = (gone.0 + 1, gone.1 + i64::from(decision.as_deref() == Some("deny")));
            }
        }
        for ((workspace, id), (events, denied)) in sessions {
            let this = || sql!("WHERE workspace = ? AND id = ?", workspace, id);
            let update = sql!("UPDATE sessions SET events = events - ?, denied = denied - ?", events, denied);
            update.then(this()).run(self.db()).await?;
            if sql!("DELETE FROM sessions").then(this()).then(sql!("AND events <= 0")).run(self.db()).await? > 0 {
                self.forget_thread(workspace, id).await?;
            }
        }
        let positions: Vec<i64> = events.iter().map(|row| row.0).collect();
        for (table, positions) in [("events", positions.as_slice()), ("runs", runs)] {
            for some in positions.chunks(STEP) {
                let delete = sql!(format!("DELETE FROM {table} WHERE position IN"));
                delete.list(some.iter().copied()).run(self.db()).await?;
            }
        }
        sql!("DELETE FROM run_changes WHERE position < ?", last).run(self.db()).await?;
        let pruned: i64 = counters::overall(counters::PRUNED).one(self.db()).await?.unwrap_or_default();
        self.tally.total("", counters::PRUNED, (last - pruned).max(0));
        Ok(())
    }
}
