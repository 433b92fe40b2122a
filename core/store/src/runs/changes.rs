//! What a transaction has done to runs, gathered so that each table is written in one statement.

use std::collections::{BTreeMap, HashMap, HashSet};

use hookwright_model::{
    Error, Result,
    api::{RunNotice, RunStatus},
};

use super::RunRow;
use crate::{Sql, Tx, Value, codec, counters, events::WholeRow, row};

const RUNS: &str =
    "INSERT INTO runs (position, id, workspace, hook, holder, session, sender, lane, rivals, status, place, state)";
const RUNS_TAIL: &str = "ON CONFLICT (position) DO UPDATE
    SET rivals = excluded.rivals, status = excluded.status, place = excluded.place, state = excluded.state";
const LANES: &str = "INSERT INTO lanes (name, hook, slots, running, ready_at)";
const LANES_TAIL: &str = "ON CONFLICT (name) DO UPDATE SET
    slots = CASE WHEN excluded.slots > 0 THEN excluded.slots ELSE lanes.slots END,
    running = lanes.running + excluded.running,
    ready_at = CASE WHEN lanes.ready_at < excluded.ready_at THEN lanes.ready_at ELSE excluded.ready_at END";

#[derive(Default)]
pub(crate) struct RunChanges {
    /// Changed, and not written yet.
    pub(super) rows: BTreeMap<i64, RunRow>,
    /// Groups whose stored members have been read into `rows`.
    pub(super) rivals_read: HashSet<String>,
    pub(super) lanes: BTreeMap<String, LaneChange>,
    history: Vec<[Value; 5]>,
    /// These take effect on this node once the transaction has committed.
    pub(super) claimed: Vec<RunRow>,
    /// The events of some of those, by id.
    pub(super) events: HashMap<String, WholeRow>,
    pub(super) released: Vec<(i64, u32)>,
    pub(super) stopped: Vec<(i64, u32)>,
}

pub(super) struct LaneChange {
    hook: String,
    /// Zero leaves the limit as it is.
    pub slots: i64,
    running: i64,
}

impl RunChanges {
    pub fn touches_lanes(&self) -> bool {
        !self.lanes.is_empty()
    }

    pub(super) fn lane(&mut self, row: &RunRow) -> &mut LaneChange {
        let untouched = || LaneChange { hook: row.hook_key(), slots: 0, running: 0 };
        self.lanes.entry(row.lane.clone()).or_insert_with(untouched)
    }
}

impl Tx {
    pub(super) fn save(&mut self, row: RunRow) {
        self.runs.rows.insert(row.position, row);
    }

    /// The one way to change a status. It keeps the counts, the lane and the stream in step.
    pub(super) fn set_status(&mut self, row: &mut RunRow, status: RunStatus) -> Result<()> {
        self.count_status(row, -1);
        row.run.status = status;
        row.run.finished_at = status.is_finished().then_some(self.now);
        let position = self.next_position();
        self.enter_status(row, position)
    }

    pub(super) fn enter_status(&mut self, row: &RunRow, position: i64) -> Result<()> {
        self.count_status(row, 1);
        let run = &row.run;
        if matches!(run.status, RunStatus::Succeeded | RunStatus::Failed) {
            self.tally.recent(self.now, &run.workspace, run.status.as_str(), 1);
            self.tally.health(self.now, &row.hook_key(), run.status.as_str());
        }
        let notice = RunNotice {
            id: run.id.clone(),
            hook: run.hook.clone(),
            event: run.event.clone(),
            session: run.session.clone(),
            status: run.status,
            attempt: run.attempt,
            error: run.error.clone(),
            time: self.now,
        };
        let notice = serde_json::to_string(&notice).map_err(Error::internal)?;
        self.runs.history.push(row![position, &run.workspace, run.session.clone(), row.sender.clone(), notice]);
        Ok(())
    }

    fn count_status(&mut self, row: &RunRow, amount: i64) {
        let run = &row.run;
        self.tally.total(&run.workspace, run.status.as_str(), amount);
        match run.status {
            RunStatus::Queued => {
                self.tally.total(&self.runs.lane(row).hook, counters::WAITING, amount);
                self.tally.recent(self.now, &run.workspace, "queued", amount);
            }
            RunStatus::Running => self.runs.lane(row).running += amount,
            _ => {}
        }
    }

    /// Writes the changed runs, and marks their lanes as worth a look.
    pub(crate) async fn write_runs(&mut self) -> Result<()> {
        let mut rows = Vec::with_capacity(self.runs.rows.len());
        self.runs.rivals_read.clear();
        for row in std::mem::take(&mut self.runs.rows).into_values() {
            let (state, _) = codec::encode(&row)?;
            let RunRow { position, run, holder, sender, lane, rivals, place, .. } = row;
            let (status, rivals) = (run.status.as_str(), rivals.filter(|_| !run.status.is_finished()));
            rows.push(row![
                position,
                run.id,
                run.workspace,
                run.hook,
                holder,
                run.session,
                sender,
                lane,
                rivals,
                status,
                place,
                state
            ]);
        }
        Sql::insert(self.db(), RUNS, rows, RUNS_TAIL).await?;
        let now = self.now.timestamp_millis();
        let lanes = std::mem::take(&mut self.runs.lanes).into_iter();
        let lanes = lanes.map(|(name, lane)| row![name, lane.hook, lane.slots, lane.running, now]).collect();
        Sql::insert(self.db(), LANES, lanes, LANES_TAIL).await
    }

    pub(crate) async fn write_run_history(&mut self) -> Result<()> {
        let rows = std::mem::take(&mut self.runs.history);
        Sql::insert(self.db(), "INSERT INTO run_changes (position, workspace, session, sender, notice)", rows, "").await
    }
}
