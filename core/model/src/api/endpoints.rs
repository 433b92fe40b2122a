//! Endpoints: the addresses that webhooks are delivered to.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::Time;

/// Who sends to an endpoint. This fixes how a delivery is verified and read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Provider {
    Github,
    Gitlab,
    /// Gitea or Forgejo.
    #[serde(alias = "forgejo")]
    Gitea,
    /// Bitbucket Cloud or Data Center.
    Bitbucket,
    /// Standard Webhooks.
    Standard,
    /// Any sender that signs its body with an HMAC.
    Hmac,
    /// Any sender that can only send the secret itself.
    Token,
}

impl std::fmt::Display for Provider {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// For the providers `hmac` and `token`: where the proof is, and how it is written.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Proof {
    /// The header that holds it. Defaults to `X-Signature` or `X-Hub-Signature-256`, and for a token to `X-Token`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub header: Option<String>,
    /// Instead of a header: a query parameter.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub query: Option<String>,
    /// Instead of a header, for a token: a dotted path in the body.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    /// Text that may come before it. Defaults to the algorithm's name and `=`, and for a token to none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prefix: Option<String>,
    /// Defaults to `sha256`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub algorithm: Option<HmacAlgorithm>,
    /// Defaults to `hex`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub encoding: Option<SignatureEncoding>,
    /// The header that holds the delivery's id. Without one, every delivery is new.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id_header: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum HmacAlgorithm {
    Sha1,
    #[default]
    Sha256,
    Sha512,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum SignatureEncoding {
    #[default]
    Hex,
    Base64,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schema(examples(json!({"name": "app", "provider": "github"})))]
pub struct EndpointIn {
    /// Unique on the server. Not needed when the URL has it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    pub provider: Provider,
    /// Left out, a new endpoint gets a generated one and an existing endpoint keeps its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(write_only)]
    pub secret: Option<String>,
    /// Replace the secret with a generated one.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub rotate_secret: bool,
    /// A second address, such as `/hooks/deploy`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proof: Option<Proof>,
    /// The HTTP methods that it takes. Defaults to `POST`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub methods: Option<Vec<String>>,
    /// The only networks that may deliver, such as `192.0.2.0/24`. The secret is still needed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub allow_from: Option<Vec<String>>,
}

impl EndpointIn {
    pub fn new(name: impl Into<String>, provider: Provider) -> Self {
        Self {
            name: Some(name.into()),
            provider,
            secret: None,
            rotate_secret: false,
            path: None,
            proof: None,
            methods: None,
            allow_from: None,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Endpoint {
    #[schema(example = "app")]
    pub name: String,
    /// The workspace that its events belong to.
    pub workspace: String,
    pub provider: Provider,
    /// What to give the sender.
    #[schema(example = "https://hooks.example.com/webhooks/app")]
    pub url: String,
    pub path: Option<String>,
    pub proof: Option<Proof>,
    pub methods: Option<Vec<String>>,
    pub allow_from: Option<Vec<String>>,
    /// Shown once, when Hookwright generates it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub secret: Option<String>,
    /// How many deliveries were refused.
    pub refused: i64,
    pub last_refusal: Option<Refusal>,
    /// When it last took a delivery that is still stored.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub last_delivery_at: Option<Time>,
    #[schema(value_type = String, format = DateTime)]
    pub updated_at: Time,
}

impl Endpoint {
    /// The keys that are not settings.
    pub const ADDED_KEYS: &[&str] = &["workspace", "url", "refused", "lastRefusal", "lastDeliveryAt", "updatedAt"];
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Refusal {
    #[schema(example = "the header `x-hub-signature-256` does not match; give the sender this endpoint's secret")]
    pub reason: String,
    #[schema(value_type = String, format = DateTime)]
    pub time: Time,
}

/// A made-up delivery, to try hooks without the sender. Hooks that match it really run.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TestDelivery {
    /// Raise a `git.push` to this branch. Without one, a git host's endpoint raises `webhook.ping` and any other
    /// `webhook.received`.
    #[schema(example = "main")]
    pub branch: Option<String>,
    /// Defaults to `HEAD`.
    pub sha: Option<String>,
    pub repository: Option<String>,
}

/// The answer to a delivery.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Accepted {
    /// The ids of its events, in order.
    #[schema(example = json!(["evt_019b8c4e7a2f7c31a4d05e6f708192a3"]))]
    pub events: Vec<String>,
}
