//! `tokens`, `secrets` and `workspaces`.

use std::path::PathBuf;

use clap::Subcommand;
use hookwright_model::{Result, Span};
use serde_json::json;

use super::{Context, client::segment, login::read_secret, print::cell};

#[derive(Subcommand)]
pub enum Tokens {
    /// List tokens
    List,
    /// Create a token, and print it once
    Create {
        name: String,
        #[arg(long, value_parser = ["admin", "agent", "sender", "viewer"])]
        role: String,
        /// The only workspaces that it may use [default: that of --workspace, or else all]
        #[arg(long, value_name = "NAMES", value_delimiter = ',')]
        workspaces: Option<Vec<String>>,
        /// Whose it is [default: your own token's owner]
        #[arg(long)]
        owner: Option<String>,
        /// Such as 90d [default: never]
        #[arg(long, value_name = "TIME")]
        expires_in: Option<Span>,
    },
    /// Revoke a token
    #[command(visible_alias = "revoke")]
    Delete { name: String },
}

impl Tokens {
    pub fn run(self, context: &Context) -> Result<()> {
        let client = context.client()?;
        match self {
            Self::List => {
                let columns = [
                    ("NAME", "/name"),
                    ("ROLE", "/role"),
                    ("OWNER", "/owner"),
                    ("ONLY IN", "/workspaces"),
                    ("CREATED", "/createdAt"),
                    ("EXPIRES", "/expiresAt"),
                ];
                context.list(&client.list_all("/v1/tokens")?, &columns, "There are no tokens.");
            }
            Self::Create { name, role, workspaces, owner, expires_in } => {
                let only = workspaces.or(context.workspace.clone().map(|name| vec![name]));
                let body =
                    json!({"name": name, "role": role, "workspaces": only, "owner": owner, "expiresIn": expires_in});
                context.show(&client.post("/v1/tokens", &body)?, |made| {
                    eprintln!("Created the {role} token `{name}`. It is shown only this once:");
                    say!("{}", cell(&made["token"]));
                });
            }
            Self::Delete { name } => {
                context.done(&client.delete(&format!("/v1/tokens/{}", segment(&name)))?, format!("Revoked `{name}`."));
            }
        }
        Ok(())
    }
}

#[derive(Subcommand)]
pub enum Secrets {
    /// List the names of the workspace's secrets
    List,
    /// Set a secret. Its value is never shown again
    #[command(alias = "create")]
    Set {
        name: String,
        /// Leave out to type it, or to read it from standard input, which keeps it out of your shell's history
        value: Option<String>,
    },
    /// Delete a secret
    Delete { name: String },
}

impl Secrets {
    pub fn run(self, context: &Context) -> Result<()> {
        let client = context.client()?;
        let path = |name: &str| format!("/v1/secrets/{}", segment(name));
        match self {
            Self::List => context.list(
                &client.list_all("/v1/secrets")?,
                &[("NAME", "/name"), ("WORKSPACE", "/workspace"), ("UPDATED", "/updatedAt")],
                "There are no secrets. Add one with `hookwright secrets set NAME`.",
            ),
            Self::Set { name, value } => {
                let value = value.map_or_else(|| read_secret("Value"), Ok)?;
                context.done(&client.put(&path(&name), &json!({"value": value}))?, format!("Set `{name}`."));
            }
            Self::Delete { name } => context.done(&client.delete(&path(&name))?, format!("Deleted `{name}`.")),
        }
        Ok(())
    }
}

#[derive(Subcommand)]
pub enum Workspaces {
    /// List workspaces
    List,
    /// Add a folder as a workspace, trusting its declaration files as they stand
    #[command(visible_alias = "create")]
    Add {
        /// A folder on the server's machine
        #[arg(default_value = ".")]
        folder: PathBuf,
        /// [default: the folder's name]
        #[arg(long)]
        name: Option<String>,
    },
    /// Remove a workspace and its memory. Its folder is left alone
    #[command(visible_alias = "delete")]
    Remove { name: String },
}

impl Workspaces {
    pub fn run(self, context: &Context) -> Result<()> {
        let client = context.client()?;
        match self {
            Self::List => context.list(
                &client.list_all("/v1/workspaces")?,
                &[("NAME", "/name"), ("DEFAULT", "/default"), ("FOLDER", "/path")],
                "There are no workspaces. Add this folder with `hookwright workspaces add`.",
            ),
            Self::Add { folder, name } => {
                let path = std::path::absolute(&folder).map_err(|error| crate::config::file_error(&folder, error))?;
                let added = client.post("/v1/workspaces", &json!({"name": name, "path": path.to_string_lossy()}))?;
                context.done(&added, format!("Added {} as `{}`.", cell(&added["path"]), cell(&added["name"])));
            }
            Self::Remove { name } => {
                let removed = client.delete(&format!("/v1/workspaces/{}", segment(&name)))?;
                context.done(&removed, format!("Removed `{name}`."));
            }
        }
        Ok(())
    }
}
