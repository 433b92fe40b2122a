//! A run's life: queued, started, and ended or queued again.

use hookwright_model::{
    Result,
    api::{Attempt, Run, RunStatus},
};
use sha2::{Digest, Sha256};

use super::{Ending, Finish, NewRun, Replaces, RunRow, load};
use crate::{Append, Tx, cluster::News, counters, prune, sql};

/// A run that retries for a day would otherwise grow without end.
const ATTEMPTS_KEPT: usize = 50;

impl Tx {
    pub(crate) async fn enqueue(&mut self, new: &NewRun, holder: i64) -> Result<()> {
        let new = new.clone();
        let hook = new.hook_key();
        let position = self.next_position();
        let failed = new.error.is_some();
        let run = Run {
            id: new.id,
            hook: new.hook,
            hook_workspace: new.hook_workspace,
            revision: new.revision,
            event: new.event,
            event_type: new.event_type,
            workspace: new.workspace,
            session: new.session,
            status: if failed { RunStatus::Failed } else { RunStatus::Queued },
            attempt: 0,
            max_attempts: new.max_attempts,
            attempts: Vec::new(),
            concurrency_key: new
                .concurrency_key
                .as_deref()
                .map(|key| hookwright_model::text::clip(key, 500).to_owned()),
            error: new.error,
            exit_code: None,
            result: None,
            waiting_for: None,
            created_at: self.now,
            due_at: self.now + new.delay,
            started_at: None,
            finished_at: failed.then_some(self.now),
        };
        let mut row = RunRow {
            position,
            run,
            failures: 0,
            trying_since: self.now,
            inline: new.inline,
            matched_paths: new.matched_paths,
            stop: None,
            replaced_by: None,
            withdrawn: None,
            nested: new.nested,
            holder,
            sender: new.sender,
            lane: new.concurrency_key.map_or_else(|| hook.clone(), |key| group_name(&hook, &key)),
            slots: new.limit.into(),
            rivals: new.replaces.as_ref().map(|(_, group)| group_name(&hook, group)),
            place: position,
        };
        self.tally.total("", counters::BYTES, prune::RUN_OVERHEAD);
        self.enter_status(&row, position)?;
        if !failed {
            self.runs.lane(&row).slots = row.slots;
            if let Some((replaces, _)) = new.replaces {
                self.replace_rivals(&row, replaces).await?;
            }
            if row.nested {
                self.start(&mut row)?;
            }
        }
        self.save(row);
        Ok(())
    }

    async fn replace_rivals(&mut self, newer: &RunRow, replaces: Replaces) -> Result<()> {
        let Some(group) = &newer.rivals else { return Ok(()) };
        if self.runs.rivals_read.insert(group.clone()) {
            for row in load(sql!("rivals IS NOT NULL AND rivals = ?", group), self.db()).await? {
                self.runs.rows.entry(row.position).or_insert(row);
            }
        }
        let rivals =
            self.runs.rows.extract_if(.., |_, row| row.rivals == newer.rivals && !row.run.status.is_finished());
        for (_, mut row) in rivals.collect::<Vec<_>>() {
            match (row.run.status, replaces) {
                (RunStatus::Queued, _) if replaces != Replaces::Unstarted || row.run.attempt == 0 => {
                    row.run.error = Some(replaced(&newer.run.id));
                    self.set_status(&mut row, RunStatus::Skipped)?;
                }
                (RunStatus::Running, Replaces::Waiting) => row.replaced_by = Some(newer.run.id.clone()),
                (RunStatus::Running, Replaces::WaitingAndRunning) => {
                    self.ask_to_stop(&mut row, replaced(&newer.run.id))
                }
                _ => {}
            }
            self.save(row);
        }
        Ok(())
    }

    pub(super) fn ask_to_stop(&mut self, row: &mut RunRow, reason: String) {
        row.stop.get_or_insert(reason);
        self.runs.stopped.push((row.position, row.run.attempt));
        self.tell(News::Stop);
    }

    pub(super) fn start(&mut self, row: &mut RunRow) -> Result<()> {
        let run = &mut row.run;
        run.attempt += 1;
        run.started_at.get_or_insert(self.now);
        if run.attempts.len() == ATTEMPTS_KEPT {
            run.attempts.remove(0);
        }
        run.attempts.push(Attempt {
            number: run.attempt,
            node: self.store.0.options.node.clone(),
            started_at: self.now,
            finished_at: None,
            exit_code: None,
            error: None,
        });
        self.tally.recent(self.now, &run.workspace, "started", 1);
        self.tally.recent(self.now, &run.workspace, "wait_ms", (self.now - run.due_at).num_milliseconds().max(0));
        self.set_status(row, RunStatus::Running)?;
        self.runs.claimed.push(row.clone());
        Ok(())
    }

    /// Gives the events that the ends of these runs raise.
    pub(crate) async fn finish<'a>(&mut self, finishes: &[&'a Finish]) -> Result<Vec<&'a Append>> {
        let mut raised = Vec::new();
        if finishes.is_empty() {
            return Ok(raised);
        }
        self.runs.released.extend(finishes.iter().map(|finish| (finish.output.run, finish.output.attempt)));
        let positions = sql!("position IN").list(finishes.iter().map(|finish| finish.output.run));
        for mut row in load(positions, self.db()).await? {
            let current = finishes
                .iter()
                .find(|finish| (finish.output.run, finish.output.attempt) == (row.position, row.run.attempt));
            let Some(finish) = current.filter(|_| row.run.status == RunStatus::Running) else { continue };
            row.run.exit_code = finish.exit_code;
            row.run.result = finish.result.clone();
            self.end_attempt(&mut row, finish.ending, finish.error.clone())?;
            if matches!(row.run.status, RunStatus::Succeeded | RunStatus::Failed) {
                raised.extend(&finish.raises);
            }
            self.save(row);
        }
        Ok(raised)
    }

    pub(super) fn end_attempt(&mut self, row: &mut RunRow, ending: Ending, error: Option<String>) -> Result<()> {
        let stop = row.stop.take().filter(|_| ending != Ending::Succeeded);
        let stopped = stop.is_some();
        row.run.error = stop.or(error);
        if let Some(attempt) = row.run.attempts.last_mut() {
            attempt.finished_at = Some(self.now);
            attempt.exit_code = row.run.exit_code;
            attempt.error = row.run.error.clone();
        }
        row.failures += u32::from(matches!(ending, Ending::Failed | Ending::Retry(_)));
        let withdrawn = row.withdrawn.take();
        let status = match (ending, row.replaced_by.take()) {
            _ if stopped => RunStatus::Cancelled,
            (Ending::Succeeded, _) => RunStatus::Succeeded,
            (Ending::Failed, _) => RunStatus::Failed,
            _ if withdrawn.is_some() => {
                row.run.error = withdrawn;
                RunStatus::Cancelled
            }
            // Its parent runs again, and makes the call afresh.
            _ if row.nested => RunStatus::Cancelled,
            (Ending::Retry(_), Some(newer)) => {
                row.run.error = Some(replaced(&newer));
                RunStatus::Skipped
            }
            (Ending::Retry(wait), None) => {
                row.run.due_at = self.now + wait;
                RunStatus::Queued
            }
            (Ending::Interrupted, newer) => {
                row.replaced_by = newer;
                row.run.due_at = self.now;
                RunStatus::Queued
            }
        };
        self.set_status(row, status)
    }
}

fn replaced(newer: &str) -> String {
    format!("replaced by {newer}")
}

/// Keys come from event data, so they are hashed to a fixed size.
fn group_name(hook: &str, key: &str) -> String {
    let hash = u128::from_le_bytes(Sha256::digest(key).first_chunk().copied().unwrap_or_default());
    format!("{hook}#{hash:032x}")
}
