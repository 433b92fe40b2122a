//! `hookwright connect` and `hookwright disconnect`.

use std::path::{Path, PathBuf};

use clap::Args;
use hookwright_model::{Error, Result, agents::Agent};
use serde_json::json;

use super::{adapter::OnError, settings::Settings};
use crate::{cli::Context, config::variable};

#[derive(Args)]
pub struct Target {
    /// claude-code, codex, gemini or cursor.
    agent: Agent,
    /// Edit this user's settings, which hold in every project, not this project's.
    #[arg(long)]
    global: bool,
}

#[derive(Args)]
pub struct Connect {
    #[command(flatten)]
    target: Target,
    /// What a tool call gets when the server cannot answer.
    #[arg(long, value_enum, default_value_t)]
    on_error: OnError,
    /// Tell Cursor `allow` where no hook has an opinion. Only for a Cursor that blocks every call otherwise.
    #[arg(long)]
    explicit_allow: bool,
}

impl Connect {
    pub fn run(self, context: &Context) -> Result<()> {
        let Target { agent, global } = self.target;
        let settings = self.target.settings(global)?;
        settings.register(&self.command()?)?;
        let changed = settings.save()?;
        let state = if changed { "is now" } else { "was already" };
        let mut lines = vec![format!("{} {state} connected in {}", agent.title(), settings.path.display())];
        lines.push(
            match agent {
                Agent::Codex => "Codex skips new hooks until you trust them: start it and run /hooks.",
                Agent::Gemini => "Gemini CLI skips all hooks in a folder that you have not trusted.",
                Agent::ClaudeCode | Agent::Cursor => "Restart any session that is open.",
            }
            .to_owned(),
        );
        if let Some(other) = self.target.also_connected(&settings) {
            lines.push(format!(
                "It is also connected in {}, so it may send each event twice. Keep only one.",
                other.display()
            ));
        }
        if self.on_error == OnError::Deny {
            lines.push(
                "Tool calls are denied while the server is down: `hookwright service install` keeps it running."
                    .to_owned(),
            );
        }
        lines.push("Check the link with `hookwright doctor`.".to_owned());
        context.done(
            &json!({"agent": agent, "file": settings.path.to_string_lossy(), "changed": changed}),
            lines.join("\n"),
        );
        Ok(())
    }

    fn command(&self) -> Result<String> {
        // A project's settings are shared, and the program is in another place on each machine.
        let program = std::env::current_exe().map_err(Error::internal)?;
        let shared = !self.target.global && is_this_program("hookwright");
        let program = if shared { "hookwright".into() } else { program.to_string_lossy() };
        let mut words = vec![&*program, "adapter", self.target.agent.name()];
        if self.on_error == OnError::Allow {
            words.extend(["--on-error", "allow"]);
        }
        if self.explicit_allow {
            words.push("--explicit-allow");
        }
        // The agent may start without this shell's variables.
        let data = variable("HOOKWRIGHT_DATA").and_then(|data| std::path::absolute(data).ok());
        words.extend(data.iter().filter_map(|data| data.to_str()).flat_map(|data| ["--data", data]));
        shlex::try_join(words).map_err(Error::internal)
    }
}

impl Target {
    pub fn disconnect(self, context: &Context) -> Result<()> {
        let settings = self.settings(self.global)?;
        settings.unregister();
        let changed = settings.save()?;
        let state = if changed { "is no longer" } else { "was not" };
        let mut text = format!("{} {state} connected in {}", self.agent.title(), settings.path.display());
        if let Some(other) = self.also_connected(&settings) {
            let how = if self.global { "without" } else { "with" };
            text += &format!("\nIt is still connected in {}. To end that, run this {how} --global.", other.display());
        }
        context.done(&json!({"agent": self.agent, "file": settings.path.to_string_lossy(), "changed": changed}), text);
        Ok(())
    }

    fn settings(&self, global: bool) -> Result<Settings> {
        Settings::open(self.agent, (!global).then(project).transpose()?.as_deref())
    }

    fn also_connected(&self, edited: &Settings) -> Option<PathBuf> {
        let other = self.settings(!self.global).ok().filter(|other| other.path != edited.path)?;
        self.agent.points().any(|point| other.adapter_at(point).is_some()).then_some(other.path)
    }
}

/// The nearest folder, from the current one up, that has hooks or is a checkout. The home folder is no project.
pub(super) fn project() -> Result<PathBuf> {
    let here = std::env::current_dir().map_err(|error| Error::internal(format!("the current folder: {error}")))?;
    let home = etcetera::home_dir().ok();
    let mut above = here.ancestors().take_while(|folder| Some(*folder) != home.as_deref());
    Ok(above
        .find(|folder| folder.join(".hookwright").is_dir() || folder.join(".git").exists())
        .unwrap_or(&here)
        .to_owned())
}

/// Whether a shell would run this very program for that word.
pub(super) fn is_this_program(word: &str) -> bool {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let found = match word.contains('/') {
        true => Some(Path::new(word).to_owned()),
        false => std::env::split_paths(&path).map(|folder| folder.join(word)).find(|file| file.is_file()),
    };
    let real = |path: Option<PathBuf>| path?.canonicalize().ok();
    real(found).is_some_and(|found| Some(found) == real(std::env::current_exe().ok()))
}
