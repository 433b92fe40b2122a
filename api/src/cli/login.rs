//! `login`, `logout` and `open`.

use std::{
    io::IsTerminal,
    process::{Command, Stdio},
};

use hookwright_model::{Code, Error, Result, id};
use rustix::termios::{LocalModes, OptionalActions, tcgetattr, tcsetattr};
use serde_json::json;

use super::{
    Context,
    client::{Client, segment},
    print::{cell, harmless},
    read_input,
};
use crate::config::{self, Access, Login};

#[derive(clap::Args)]
pub struct LogIn {
    /// Such as https://hooks.example.com
    url: String,
    /// Leave out to type it, or to read it from standard input
    #[arg(long, env = "HOOKWRIGHT_TOKEN", hide_env_values = true)]
    token: Option<String>,
}

impl LogIn {
    pub fn run(self, context: &Context) -> Result<()> {
        let url = config::base_url(&self.url)?;
        let token = self.token.map_or_else(|| read_secret("Token"), Ok)?.trim().to_owned();
        let client = Client::new(Access { url: url.clone(), token: token.clone() });
        let me = client.get("/v1/me")?;
        let path = Login::path()?;
        let mut login = config::read_json::<Login>(&path).ok().flatten().unwrap_or_default();
        let mut text = format!("Logged in to {url} as {} ({}).", cell(&me["name"]), cell(&me["role"]));
        // The token that an earlier login created would be left with no holder, or with nobody here who may revoke it.
        let is_admin = me["role"] == "admin" && me["workspaces"].is_null();
        if login.url != url || (!is_admin && login.agent_token.as_ref() != Some(&token)) {
            text += &revoke_created(&mut login);
        }
        if login.url != url {
            login = Login { url: url.clone(), ..Login::default() };
        }
        *if me["role"] == "agent" { &mut login.agent_token } else { &mut login.token } = Some(token);
        // Coding agents on this machine follow the login, and must not hold an admin's token.
        let works = |token: String| Client::new(Access { url, token }).get("/v1/me").is_ok();
        if is_admin && !login.agent_token.clone().is_some_and(works) {
            let made = client.post("/v1/tokens", &json!({"name": id::new("agents"), "role": "agent"}))?;
            login.agent_token = made["token"].as_str().map(str::to_owned);
            login.created = made["name"].as_str().map(str::to_owned);
            text += &format!(" Coding agents here use the new token {}.", cell(&made["name"]));
        }
        config::write_json(&path, &login)?;
        context.done(&me, text);
        Ok(())
    }
}

pub fn log_out(context: &Context) -> Result<()> {
    let path = Login::path()?;
    let revoked = revoke_created(&mut config::read_json(&path).ok().flatten().unwrap_or_default());
    if path.exists() {
        std::fs::remove_file(&path).map_err(|error| config::file_error(&path, error))?;
    }
    context.done(&json!({}), format!("Subcommands now use the local server.{revoked}"));
    Ok(())
}

/// Gives a sentence on what became of the token. A server that is gone must not keep a person from leaving it.
fn revoke_created(login: &mut Login) -> String {
    let (Some(name), Some(token)) = (login.created.take(), login.token.clone()) else { return String::new() };
    login.agent_token = None;
    match Client::new(Access { url: login.url.clone(), token }).delete(&format!("/v1/tokens/{}", segment(&name))) {
        Err(error) if error.code != Code::NotFound => {
            eprintln!(
                "warning: the token {name} is still valid; delete it on {} ({})",
                login.url,
                harmless(&error.detail)
            );
            String::new()
        }
        _ => format!(" The coding agents' token {name} is revoked."),
    }
}

#[derive(clap::Args)]
pub struct Open {
    /// Only print the link
    #[arg(long)]
    print: bool,
}

impl Open {
    pub fn run(self, context: &Context) -> Result<()> {
        let link = context.client()?.post("/v1/sign-in-links", &json!({}))?;
        let url = cell(&link["url"]);
        context.done(&link, &url);
        if !self.print && !context.json && std::io::stdout().is_terminal() && url.starts_with("http") {
            let opener = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };
            // With no browser here, the printed link serves.
            let _ = Command::new(opener).arg(url).stdin(Stdio::null()).stderr(Stdio::null()).spawn();
        }
        Ok(())
    }
}

/// A line typed with no echo, or all that is piped in, without its last line break.
pub fn read_secret(prompt: &str) -> Result<String> {
    let stdin = std::io::stdin();
    let mut text = String::new();
    if let Ok(usual) = tcgetattr(&stdin) {
        let mut quiet = usual.clone();
        quiet.local_modes = (usual.local_modes - LocalModes::ECHO) | LocalModes::ECHONL;
        tcsetattr(&stdin, OptionalActions::Now, &quiet).map_err(Error::internal)?;
        eprint!("{prompt}: ");
        let read = stdin.read_line(&mut text);
        tcsetattr(&stdin, OptionalActions::Now, &usual).map_err(Error::internal)?;
        read.map_err(Error::internal)?;
    } else {
        text = read_input("-".as_ref())?;
    }
    Ok(text.strip_suffix("\r\n").or(text.strip_suffix('\n')).unwrap_or(&text).to_owned())
}
