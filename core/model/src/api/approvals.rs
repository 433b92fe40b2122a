//! What agents have asked for, and a person decides.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::Backtest;
use crate::Time;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum ApprovalStatus {
    Pending,
    /// And applied.
    Approved,
    Rejected,
    Expired,
    /// The hook has changed since, so this can no longer be applied.
    Stale,
}

/// A change to a hook, or `proceed`: leave for an event on which a hook asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum ApprovalAction {
    Create,
    Update,
    Delete,
    Enable,
    Disable,
    Proceed,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Approval {
    #[schema(example = "apr_019b8c4e7a2f7c31a4d05e6f708192a3")]
    pub id: String,
    pub workspace: String,
    pub status: ApprovalStatus,
    pub action: ApprovalAction,
    /// The name of the hook that would change.
    pub hook: Option<String>,
    /// For `proceed`: the event that waits.
    pub event_id: Option<String>,
    /// One line that says what is asked.
    pub summary: String,
    /// A unified diff of the hook's YAML.
    pub diff: Option<String>,
    /// What the change would have done to stored events. Only where one pending approval is read by its id.
    pub backtest: Option<Backtest>,
    /// The name of the token that asked.
    pub requested_by: String,
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Time,
    #[schema(value_type = String, format = DateTime)]
    pub expires_at: Time,
    pub decided_by: Option<String>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub decided_at: Option<Time>,
    /// What the person who decided had to say.
    pub note: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ApprovalFilter {
    #[param(inline)]
    pub status: Option<ApprovalStatus>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"note": "Limit it to the web folder."})))]
pub struct Ruling {
    /// For the agent to read.
    #[serde(alias = "reason")]
    #[schema(max_length = 2000)]
    pub note: Option<String>,
}
