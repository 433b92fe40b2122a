//! Counts and time series.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::Time;

/// Exact counts of what is stored.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Stats {
    pub events: i64,
    pub runs: RunCounts,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct RunCounts {
    pub queued: i64,
    pub running: i64,
    pub succeeded: i64,
    pub failed: i64,
    pub cancelled: i64,
    pub skipped: i64,
}

/// What happened in one stretch of time.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ActivityPoint {
    /// When the stretch begins.
    #[schema(value_type = String, format = DateTime)]
    pub time: Time,
    pub events: i64,
    pub denied: i64,
    pub succeeded: i64,
    pub failed: i64,
    /// How many runs were waiting at its end.
    pub queued: i64,
    /// The mean time from an event's arrival until it was handed to the database.
    pub event_ms: Option<f64>,
    /// The mean time that a run waited after it was due.
    pub wait_ms: Option<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Activity {
    pub step_seconds: i64,
    /// Oldest first, with no gaps.
    pub points: Vec<ActivityPoint>,
}
