//! `login`, `logout` and `open`.

use std::{
    io::IsTerminal,
    process::{Command, Stdio},
};

use hookwright_model::{Error, Result, id};
use rustix::termios::{LocalModes, OptionalActions, tcgetattr, tcsetattr};
use serde_json::json;

use super::{Context, client::Client, print::cell, read_input};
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
        let earlier = config::read_json::<Login>(&path).ok().flatten().filter(|login| login.url == url);
        let mut login = earlier.unwrap_or(Login { url, ..Login::default() });
        *if me["role"] == "agent" { &mut login.agent_token } else { &mut login.token } = Some(token);
        let mut text = format!("Logged in to {} as {} ({}).", login.url, cell(&me["name"]), cell(&me["role"]));
        // Coding agents on this machine follow the login, and must not hold an admin's token.
        if me["role"] == "admin" && me["workspaces"].is_null() && login.agent_token.is_none() {
            let made = client.post("/v1/tokens", &json!({"name": id::new("agents"), "role": "agent"}))?;
            login.agent_token = made["token"].as_str().map(str::to_owned);
            text += &format!(" Coding agents here use the new token {}.", cell(&made["name"]));
        }
        config::write_json(&path, &login)?;
        context.done(&me, text);
        Ok(())
    }
}

pub fn log_out(context: &Context) -> Result<()> {
    let path = Login::path()?;
    if path.exists() {
        std::fs::remove_file(&path).map_err(|error| config::file_error(&path, error))?;
    }
    context.done(&json!({}), "Subcommands now use the local server.");
    Ok(())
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
