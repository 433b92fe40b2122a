//! The queue.
//!
//! A run waits in a *lane*: its hook and concurrency key. Only the first runs of a lane may start, so a run that awaits
//! a retry keeps its place. A lane's `ready_at` says when it is next worth a look. Runs that can replace each other are
//! *rivals*.

mod changes;
mod claim;
mod control;
mod query;
mod transitions;

use std::time::Duration;

pub(crate) use changes::RunChanges;
pub use claim::Claim;
pub(crate) use claim::Held;
use hookwright_model::{Result, Time, api::Run, hook::Declared};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Append, Db, OutputUpdate, Sql, codec, sql};

/// A run to queue with its event.
#[derive(Clone, Debug)]
pub struct NewRun {
    pub id: String,
    pub hook: String,
    pub hook_workspace: String,
    pub revision: i64,
    /// The hook itself, for a run that no stored hook stands behind.
    pub inline: Option<Box<Declared>>,
    pub event: String,
    pub event_type: String,
    pub workspace: String,
    pub session: Option<String>,
    pub sender: Option<String>,
    pub matched_paths: Option<Vec<String>>,
    pub concurrency_key: Option<String>,
    pub limit: u32,
    /// What it does to the unfinished runs of its hook that are in the same group.
    pub replaces: Option<(Replaces, String)>,
    pub delay: Duration,
    pub max_attempts: Option<u32>,
    /// Why it cannot run. It is recorded as failed.
    pub error: Option<String>,
    /// Start on this node at once, in the place of the run that waits for it.
    pub nested: bool,
    /// Queue it even if its hook has too many runs waiting, because nobody could send it again.
    pub past_limit: bool,
}

impl NewRun {
    pub(crate) fn hook_key(&self) -> String {
        [&self.hook_workspace, "/", &self.hook].concat()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Replaces {
    Unstarted,
    Waiting,
    WaitingAndRunning,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RunRow {
    pub position: i64,
    pub run: Run,
    /// Attempts that failed by their own fault. One cut off by a crash is not among them.
    pub failures: u32,
    /// When it was queued, or last retried by hand.
    pub trying_since: Time,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub inline: Option<Box<Declared>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub matched_paths: Option<Vec<String>>,
    /// Why it has been asked to stop.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    stop: Option<String>,
    /// The newer run that makes a retry pointless.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    replaced_by: Option<String>,
    /// Why the attempt under way is its last: its hook has been switched off or deleted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    withdrawn: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub nested: bool,
    holder: i64,
    sender: Option<String>,
    lane: String,
    slots: i64,
    rivals: Option<String>,
    place: i64,
}

impl RunRow {
    pub fn hook_key(&self) -> String {
        [&self.run.hook_workspace, "/", &self.run.hook].concat()
    }

    fn node(&self) -> Option<&str> {
        self.run.attempts.last().map(|attempt| attempt.node.as_str())
    }
}

/// The end of an attempt.
#[derive(Debug)]
pub struct Finish {
    pub ending: Ending,
    pub error: Option<String>,
    pub exit_code: Option<i32>,
    pub result: Option<Value>,
    /// Names the run and the attempt, and holds what is not stored yet.
    pub output: OutputUpdate,
    /// An event to store if the run ends here as succeeded or failed.
    pub raises: Option<Append>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Succeeded,
    Failed,
    /// It failed, and may try again after this long.
    Retry(Duration),
    /// It was stopped from outside. It runs again, unless someone cancelled it.
    Interrupted,
}

/// The runs that a condition on the `runs` table selects.
async fn load(condition: Sql, db: &impl Db) -> Result<Vec<RunRow>> {
    let states = sql!("SELECT state FROM runs WHERE").then(condition).all(db).await?;
    states.into_iter().map(codec::decode).collect()
}
