//! Changes to runs from outside their attempts: cancel, retry, and recovery after a crash.

use hookwright_model::{
    Code, Error, Result, Time,
    api::{Run, RunStatus},
};

use super::{Ending, RunRow, load};
use crate::{Store, Tx, sql};

/// Bulk changes take this many runs at a time, so that other writes get their turn.
const STEP: usize = 500;

impl Tx {
    fn cancel(&mut self, row: &mut RunRow, reason: &str) -> Result<()> {
        if row.run.status == RunStatus::Running {
            self.ask_to_stop(row, reason.to_owned());
            return Ok(());
        }
        row.run.error = Some(reason.to_owned());
        self.set_status(row, RunStatus::Cancelled)
    }

    /// Puts a finished run at the back of its lane, with all its retries.
    fn requeue(&mut self, row: &mut RunRow) -> Result<()> {
        (row.failures, row.trying_since, row.nested) = (0, self.now, false);
        (row.run.due_at, row.place) = (self.now, self.next_position());
        self.runs.lane(row).slots = row.slots;
        self.set_status(row, RunStatus::Queued)
    }
}

impl Store {
    /// A waiting run is cancelled at once, and a running one as soon as it has stopped.
    pub async fn cancel_run(&self, position: i64, reason: &str) -> Result<Run> {
        self.change_run(position, |tx, row| match row.run.status {
            status if status.is_finished() => Err(conflict(row, "only a queued or running run can be cancelled")),
            _ => tx.cancel(row, reason),
        })
        .await
    }

    pub async fn retry_run(&self, position: i64) -> Result<Run> {
        self.change_run(position, |tx, row| match row.run.status {
            status if status.is_finished() => tx.requeue(row),
            _ => Err(conflict(row, "only a finished run can be retried")),
        })
        .await
    }

    async fn change_run(&self, position: i64, change: impl FnOnce(&mut Tx, &mut RunRow) -> Result<()>) -> Result<Run> {
        let mut tx = self.begin().await?;
        let row = load(sql!("position = ?", position), tx.db()).await?.pop();
        let mut row = row.ok_or_else(|| Error::new(Code::NotFound, "that run has been pruned"))?;
        change(&mut tx, &mut row)?;
        let run = row.run.clone();
        tx.save(row);
        tx.commit().await.map(|()| run)
    }

    /// Cancels the waiting runs of a hook that were queued before a position. A running one finishes its attempt, and
    /// is cancelled if it would then wait for another.
    pub async fn cancel_waiting(&self, hook_key: &str, before: i64, reason: &str) -> Result<()> {
        // A hook's lanes are named by its key, alone or followed by `#`.
        let (keyed, end) = (format!("{hook_key}#"), format!("{hook_key}$"));
        for lanes in [sql!("lane = ?", hook_key), sql!("lane > ? AND lane < ?", keyed, end)] {
            loop {
                let mut tx = self.begin().await?;
                let running = sql!("AND status = 'running' AND place <= ?", before);
                for row in load(lanes.clone().then(running), tx.db()).await? {
                    tx.save(RunRow { withdrawn: Some(reason.to_owned()), ..row });
                }
                let waiting = sql!(format!("AND status = 'queued' AND place <= ? LIMIT {STEP}"), before);
                let rows = load(lanes.clone().then(waiting), tx.db()).await?;
                let done = rows.len() < STEP;
                for mut row in rows {
                    tx.cancel(&mut row, reason)?;
                    tx.save(row);
                }
                tx.commit().await?;
                if done {
                    break;
                }
            }
        }
        Ok(())
    }

    /// Queues again, oldest first, the runs that failed at or after a time.
    pub async fn retry_failures(&self, workspace: &str, hook: Option<&str>, since: Time) -> Result<u64> {
        let (mut after, mut retried) = (0, 0);
        loop {
            let mut tx = self.begin().await?;
            let failed = sql!("workspace = ? AND status = 'failed' AND position > ?", workspace, after);
            let page = failed.and("hook = ?", hook).then(sql!(format!("ORDER BY position LIMIT {STEP}")));
            let rows = load(page, tx.db()).await?;
            let Some(last) = rows.last() else { return Ok(retried) };
            after = last.position;
            for mut row in rows.into_iter().filter(|row| row.run.finished_at >= Some(since) && !row.nested) {
                tx.requeue(&mut row)?;
                tx.save(row);
                retried += 1;
            }
            tx.commit().await?;
        }
    }

    /// Queues again the runs that nobody is running, and stops the attempts here that should not go on.
    pub(crate) async fn recover(&self) -> Result<()> {
        let mut tx = self.begin().await?;
        let living = if self.is_postgres() { crate::cluster::living_nodes(tx.db()).await? } else { Vec::new() };
        let mut unwanted: Vec<_> = self.0.held.lock().attempts.keys().copied().collect();
        for mut row in load(sql!("status = 'running'"), tx.db()).await? {
            let attempt = (row.position, row.run.attempt);
            if unwanted.contains(&attempt) {
                unwanted.retain(|held| *held != attempt || row.stop.is_some());
            } else if !row.node().is_some_and(|node| node != self.0.options.node && living.iter().any(|id| id == node))
            {
                tx.end_attempt(&mut row, Ending::Interrupted, Some("its server stopped".to_owned()))?;
                tx.save(row);
            }
        }
        tx.runs.stopped = unwanted;
        tx.commit().await
    }
}

fn conflict(row: &RunRow, rule: &str) -> Error {
    Error::new(Code::Conflict, format!("{} is {}; {rule}", row.run.id, row.run.status.as_str()))
}
