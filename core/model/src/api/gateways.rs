//! Gateways: the named places that `sendToGateway` sends to.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::Time;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum GatewayKind {
    Slack,
    Discord,
    Telegram,
    Ntfy,
    /// Any URL that takes `{text, event}` as JSON.
    #[serde(alias = "generic")]
    Webhook,
}

/// A new gateway, or a change to one. In a change, what is left out stays as it is, and an empty text removes it.
#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct GatewayIn {
    /// Not needed when the URL has it.
    #[schema(example = "team-chat")]
    pub name: Option<String>,
    #[serde(rename = "type", alias = "kind", alias = "provider")]
    pub kind: Option<GatewayKind>,
    /// The service's webhook URL, or the ntfy topic's. For Telegram, only that of a self-hosted Bot API server.
    #[schema(write_only, example = "https://ntfy.example.com/deploys")]
    pub url: Option<String>,
    /// Telegram's bot token, or a bearer token for ntfy or a webhook.
    #[schema(write_only)]
    pub token: Option<String>,
    /// Telegram only: a chat's id, or a channel's `@name`.
    pub chat_id: Option<ChatId>,
    /// A webhook only: signs each request as Standard Webhooks do.
    #[schema(write_only)]
    pub secret: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(untagged)]
pub enum ChatId {
    Number(i64),
    Text(String),
}

/// Its URL, token and secret are never shown again.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Gateway {
    #[schema(example = "team-chat")]
    pub name: String,
    #[serde(rename = "type")]
    pub kind: GatewayKind,
    pub workspace: String,
    /// The host that messages go to.
    #[schema(example = "hooks.slack.com")]
    pub host: String,
    pub chat_id: Option<ChatId>,
    #[schema(value_type = String, format = DateTime)]
    pub updated_at: Time,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct GatewayTest {
    /// Defaults to a line that names the gateway.
    pub message: Option<String>,
}

/// The service took the message.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct GatewayTested {
    /// The service's HTTP status.
    #[schema(example = 200)]
    pub status: u16,
}
