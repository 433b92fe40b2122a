//! The limits that an operator can change.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::Span;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    pub request_bytes: usize,
    /// All request bodies together.
    pub in_flight_bytes: usize,
    /// For each hook.
    pub waiting_runs: usize,
    pub hook_file_bytes: usize,
    /// What is stored of one attempt's output: its start and its end.
    pub output_bytes: usize,
    /// Child processes at once.
    pub children: usize,
    pub history_age: Span,
    pub history_bytes: u64,
    /// How long an approval waits for a person.
    pub approval_age: Span,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            request_bytes: 32 << 20,
            in_flight_bytes: 256 << 20,
            waiting_runs: 250_000,
            hook_file_bytes: 1 << 20,
            output_bytes: 4 << 20,
            children: 64,
            history_age: Span(Duration::from_secs(30 * 24 * 3600)),
            history_bytes: 10 << 30,
            approval_age: Span(Duration::from_secs(24 * 3600)),
        }
    }
}
