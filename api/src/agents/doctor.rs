//! `hookwright doctor`: proves each link from an agent's settings to the server's record.

use std::{
    io::Write,
    path::Path,
    process::{Command, Stdio},
    time::Instant,
};

use clap::Args;
use hookwright_model::{
    agents::{Agent, Moment, PROBE_REPLY, PROBE_TOOL, Point},
    id,
};
use serde::Serialize;
use serde_json::json;

use super::{
    connect::{is_this_program, project},
    link::{Failure, Link},
    settings::Settings,
    spool,
};
use crate::{
    cli::{Context, usage},
    config::Config,
};

#[derive(Args)]
pub struct Doctor {
    /// Check only this agent, and fail if it is not connected.
    agent: Option<Agent>,
}

#[derive(Serialize)]
struct Check {
    name: String,
    ok: bool,
    detail: String,
}

impl Check {
    fn new(name: &str, result: Result<String, String>) -> Self {
        Self { name: name.to_owned(), ok: result.is_ok(), detail: result.unwrap_or_else(|detail| detail) }
    }
}

impl Doctor {
    pub fn run(self, context: &Context) -> hookwright_model::Result<()> {
        let (data, project) = (Config::load()?.data_dir()?, project()?);
        let mut checks = vec![Check::new("server", server(&data)), Check::new("spool", spooled(&data))];
        for agent in Agent::ALL.into_iter().filter(|agent| self.agent.is_none_or(|only| only == *agent)) {
            let mut scopes = vec![Some(project.as_path()), None];
            scopes.dedup_by_key(|scope| Settings::path(agent, *scope));
            let mut results: Vec<_> =
                scopes.into_iter().filter_map(|scope| link(agent, scope, &project).transpose()).collect();
            if results.is_empty() {
                let advice = format!("not connected; `hookwright connect {agent}` does that");
                results.push(if self.agent.is_some() { Err(advice) } else { Ok(advice) });
            }
            checks.extend(results.into_iter().map(|result| Check::new(agent.name(), result)));
        }

        let failed = checks.iter().filter(|check| !check.ok).count();
        let line = |Check { name, ok, detail }: &Check| {
            format!("{:<6} {name:<11}  {detail}", if *ok { "ok" } else { "FAILED" })
        };
        let lines: Vec<_> = checks.iter().map(line).collect();
        context.done(&json!({"ok": failed == 0, "checks": checks}), lines.join("\n"));
        if failed == 0 { Ok(()) } else { Err(usage(format!("{failed} of {} checks failed", checks.len()))) }
    }
}

/// An empty payload passes the token check and raises nothing.
fn server(data: &Path) -> Result<String, String> {
    let reached = Link::find(data).and_then(|link| link.post("/v1/adapters/claude-code", None, b"").map(|_| link.url));
    reached
        .map(|url| format!("{url} accepts the adapter's token"))
        .map_err(|(Failure::Unavailable(why) | Failure::Refused(why))| why)
}

fn spooled(data: &Path) -> Result<String, String> {
    let count = spool::waiting(data).count();
    match spool::flush(data) {
        Ok(()) if count == 0 => Ok("no events are waiting".to_owned()),
        Ok(()) => Ok(format!("sent {count} waiting events")),
        Err(_) => Err(format!("{} events wait for the server", spool::waiting(data).count())),
    }
}

/// `None` when the file does not mention the adapter.
fn link(agent: Agent, scope: Option<&Path>, project: &Path) -> Result<Option<String>, String> {
    let settings = Settings::open(agent, scope).map_err(|error| error.detail)?;
    let (found, missing): (Vec<_>, Vec<_>) = agent.points().partition(|point| settings.adapter_at(*point).is_some());
    if found.is_empty() {
        return Ok(None);
    }
    let file = settings.path.display();
    let again = format!("run `hookwright connect {agent}{}` again", if scope.is_none() { " --global" } else { "" });
    let gate = found.into_iter().find(|point| point.moment == Moment::PreTool && missing.is_empty());
    let Some((point, words)) = gate.and_then(|point| Some((point, settings.adapter_at(point)?))) else {
        let names: Vec<_> = missing.iter().map(|point| point.name).collect();
        return Err(format!("{file} has no adapter for {}; {again}", names.join(", ")));
    };
    if let Some(other) = Settings::switched_off_by(agent, project) {
        return Err(format!("{} switches the hooks off", other.display()));
    }
    // A cloned project's settings could name any program, so no other is run.
    if !is_this_program(&words[0]) {
        return Err(format!("{file} runs `{}`, which is missing or is not this program; {again}", words[0]));
    }
    round_trip(point, &words, project)
        .map(|proof| Some(format!("{file}: {proof}")))
        .map_err(|why| format!("{file}: {why}"))
}

/// Runs the registered command with a made-up tool call, as the agent would.
fn round_trip(point: Point, words: &[String], project: &Path) -> Result<String, String> {
    let payload = json!({
        "hook_event_name": point.name, "session_id": id::new("doctor"), "cwd": project, "tool_name": PROBE_TOOL, "tool_input": {},
    });
    let began = Instant::now();
    let run = || {
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn()?;
        child.stdin.take().map(|mut input| input.write_all(payload.to_string().as_bytes())).transpose()?;
        child.wait_with_output()
    };
    let output = run().map_err(|error| format!("cannot run `{}`: {error}", words[0]))?;
    let reply = String::from_utf8_lossy(&output.stdout);
    match reply.split('"').find(|text| text.starts_with(PROBE_REPLY)) {
        Some(proof) if proof.contains("workspace `*`") => {
            let advice = format!("`hookwright workspaces add {}`", project.display());
            if [".hookwright/hooks", ".codebolt/hooks"].iter().any(|hooks| project.join(hooks).is_dir()) {
                Err(format!("this project is no workspace, so its hooks are not in force; run {advice}"))
            } else {
                Ok(format!("{proof}. Only global hooks apply here, until {advice}"))
            }
        }
        Some(proof) => Ok(format!("{proof} ({} ms)", began.elapsed().as_millis())),
        None => {
            Err(format!("a test call did not reach the server: {}", String::from_utf8_lossy(&output.stderr).trim()))
        }
    }
}
