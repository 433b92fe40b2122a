//! Workspaces, tokens and secrets.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Span, Time};

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct WorkspaceIn {
    /// Defaults to the folder's name.
    pub name: Option<String>,
    /// An absolute path on the server's machine.
    #[schema(example = "/srv/app")]
    pub path: String,
}

/// A named project folder.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Workspace {
    #[schema(example = "app")]
    pub name: String,
    #[schema(example = "/srv/app")]
    pub path: String,
    /// Whether requests that name no workspace mean this one.
    pub default: bool,
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Time,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Everything.
    Admin,
    /// Read, send events, use memory and propose changes.
    Agent,
    /// Send events.
    Sender,
    /// Read.
    Viewer,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct TokenIn {
    #[schema(example = "ci")]
    pub name: String,
    pub role: Role,
    /// The only workspaces that it may use. Leave out for all.
    pub workspaces: Option<Vec<String>>,
    /// Whose it is. Defaults to the owner of the token that creates it.
    pub owner: Option<String>,
    pub expires_in: Option<Span>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Token {
    #[schema(example = "ci")]
    pub name: String,
    pub role: Role,
    pub workspaces: Option<Vec<String>>,
    pub owner: String,
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Time,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub expires_at: Option<Time>,
    /// Shown once, when the token is created.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub token: Option<String>,
}

/// The caller, and the server that it reached.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Me {
    pub name: String,
    pub role: Role,
    pub owner: String,
    pub workspaces: Option<Vec<String>>,
    #[schema(example = "0.1.0")]
    pub version: String,
    #[schema(example = "sqlite")]
    pub database: String,
    #[schema(example = "http://127.0.0.1:7733")]
    pub public_url: String,
}

/// Opens the dashboard once, with the rights of the token that asked for it.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct SignInLink {
    #[schema(example = "http://127.0.0.1:7733/#code=hwl_4f1c")]
    pub url: String,
    #[schema(value_type = String, format = DateTime)]
    pub expires_at: Time,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SignIn {
    /// The `code` of a sign-in link.
    pub code: String,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SecretIn {
    /// Not needed when the URL has it.
    #[schema(example = "registry-token")]
    pub name: Option<String>,
    #[schema(write_only)]
    pub value: String,
}

/// A secret's value is never shown again.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Secret {
    #[schema(example = "registry-token")]
    pub name: String,
    pub workspace: String,
    #[schema(value_type = String, format = DateTime)]
    pub updated_at: Time,
}
