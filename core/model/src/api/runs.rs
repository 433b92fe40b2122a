//! Runs: the durable executions of async hooks.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::{IntoParams, ToSchema};

use crate::Time;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum RunStatus {
    Queued,
    Running,
    Succeeded,
    Failed,
    Cancelled,
    /// A newer run took its place.
    Skipped,
}

impl RunStatus {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Queued => "queued",
            Self::Running => "running",
            Self::Succeeded => "succeeded",
            Self::Failed => "failed",
            Self::Cancelled => "cancelled",
            Self::Skipped => "skipped",
        }
    }

    pub fn is_finished(self) -> bool {
        !matches!(self, Self::Queued | Self::Running)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    #[schema(example = "run_019b8c4e7a307d52b1c2d3e4f5a6b7c8")]
    pub id: String,
    #[schema(example = "deploy")]
    pub hook: String,
    /// The workspace of the hook: the run's own, or `*`.
    pub hook_workspace: String,
    /// The revision of the hook that it was queued with.
    pub revision: i64,
    /// The id of its event.
    pub event: String,
    #[schema(example = "git.push")]
    pub event_type: String,
    pub workspace: String,
    pub session: Option<String>,
    pub status: RunStatus,
    /// How many attempts have started.
    pub attempt: u32,
    /// How many failures it may have in all. Null when it keeps trying for a day.
    pub max_attempts: Option<u32>,
    /// The latest attempts, oldest first.
    pub attempts: Vec<Attempt>,
    pub concurrency_key: Option<String>,
    /// Why it, or its last attempt, did not succeed.
    pub error: Option<String>,
    pub exit_code: Option<i32>,
    /// What a block, an agent or an HTTP call gave back.
    pub result: Option<Value>,
    /// Why a queued run has not started. Only when one run is asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub waiting_for: Option<String>,
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Time,
    /// A queued run does not start before this.
    #[schema(value_type = String, format = DateTime)]
    pub due_at: Time,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub started_at: Option<Time>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub finished_at: Option<Time>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Attempt {
    /// From 1.
    pub number: u32,
    pub node: String,
    #[schema(value_type = String, format = DateTime)]
    pub started_at: Time,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub finished_at: Option<Time>,
    pub exit_code: Option<i32>,
    pub error: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct RunFilter {
    pub hook: Option<String>,
    pub status: Option<RunStatus>,
    /// An event's id.
    pub event: Option<String>,
    pub session: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct OutputOptions {
    /// Just this attempt. By default the latest, and with `follow` those after it too.
    pub attempt: Option<u32>,
    /// Keep sending output until the run finishes.
    #[serde(default)]
    pub follow: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RetryFailures {
    /// Runs that failed at or after this time.
    #[schema(value_type = String, format = DateTime)]
    pub since: Time,
    pub hook: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Retried {
    pub retried: u64,
}

/// The data of a `run` message in a stream: a run has changed its status.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunNotice {
    pub id: String,
    pub hook: String,
    pub event: String,
    pub session: Option<String>,
    pub status: RunStatus,
    pub attempt: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[schema(value_type = String, format = DateTime)]
    pub time: Time,
}
