//! `gateways`.

use clap::Subcommand;
use hookwright_model::Result;
use serde_json::{Value, json};

use super::{Context, client::segment, login::read_secret};

const TYPES: [&str; 5] = ["slack", "discord", "telegram", "ntfy", "webhook"];

#[derive(Subcommand)]
pub enum Gateways {
    /// List gateways
    List,
    /// Create a gateway
    #[command(visible_alias = "add")]
    Create {
        name: String,
        #[arg(long = "type", value_name = "TYPE", value_parser = TYPES)]
        kind: String,
        #[command(flatten)]
        settings: Settings,
    },
    /// Change a gateway. What is not given stays as it is
    Update {
        name: String,
        #[command(flatten)]
        settings: Settings,
    },
    /// Send a message now
    Test { name: String, message: Option<String> },
    /// Delete a gateway
    Delete { name: String },
}

#[derive(clap::Args)]
pub struct Settings {
    /// The service's webhook URL, or the ntfy topic's. Give `-` to type it, out of your shell's history
    #[arg(long)]
    url: Option<String>,
    /// Telegram's bot token, or a bearer token for ntfy or a webhook. Give `-` to type it
    #[arg(long)]
    token: Option<String>,
    /// Telegram: a chat's id, or a channel's @name
    #[arg(long, value_name = "ID", allow_hyphen_values = true)]
    chat_id: Option<String>,
    /// A webhook: sign each request with this. Give `-` to type it
    #[arg(long)]
    secret: Option<String>,
}

impl Settings {
    fn body(self, name: &str, kind: Option<String>) -> Result<Value> {
        let mut body = json!({"name": name, "type": kind, "chatId": self.chat_id});
        for (key, given) in [("url", self.url), ("token", self.token), ("secret", self.secret)] {
            body[key] = if given.as_deref() == Some("-") { read_secret(key)?.into() } else { given.into() };
        }
        Ok(body)
    }
}

impl Gateways {
    pub fn run(self, context: &Context) -> Result<()> {
        let client = context.client()?;
        let path = |name: &str| format!("/v1/gateways/{}", segment(name));
        match self {
            Self::List => context.list(
                &client.list_all("/v1/gateways")?,
                &[("NAME", "/name"), ("TYPE", "/type"), ("HOST", "/host"), ("WORKSPACE", "/workspace")],
                "There are no gateways. Add one with `hookwright gateways create NAME --type slack --url -`.",
            ),
            Self::Create { name, kind, settings } => {
                let made = client.post("/v1/gateways", &settings.body(&name, Some(kind))?)?;
                context.done(&made, format!("Created `{name}`. Try it with `hookwright gateways test {name}`."));
            }
            Self::Update { name, settings } => {
                context.done(&client.put(&path(&name), &settings.body(&name, None)?)?, format!("Changed `{name}`."));
            }
            Self::Test { name, message } => {
                let answer = client.post(&(path(&name) + "/test"), &json!({"message": message}))?;
                context.done(&answer, format!("`{name}` took the message."));
            }
            Self::Delete { name } => context.done(&client.delete(&path(&name))?, format!("Deleted `{name}`.")),
        }
        Ok(())
    }
}
