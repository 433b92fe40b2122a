//! Reads what an agent writes to its hook, and turns it into events.

use std::{borrow::Cow, collections::HashMap, path::Path, sync::LazyLock};

use regex::{Captures, Regex};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use super::{
    Agent, Moment, Point,
    tools::{REAL_PATHS, full_paths, tool_kind, tool_of},
};
use crate::{
    Event,
    event::{AgentType, Creator},
    patch::normalise_path,
};

/// What says at which point an agent called, and so in which dialect to answer.
#[derive(Debug, Default, Deserialize)]
pub struct Peek {
    #[serde(default)]
    hook_event_name: String,
    #[serde(default)]
    cursor_version: Value,
}

impl Peek {
    /// Never fails: even a broken payload is recognised as a tool call, so that it can be denied.
    pub fn new(raw: &[u8]) -> Self {
        serde_json::from_slice(without_marks(raw)).unwrap_or_else(|_| {
            let text = String::from_utf8_lossy(raw);
            let name = text.split_once("\"hook_event_name\"").and_then(|(_, rest)| rest.split('"').nth(1));
            Self { hook_event_name: name.unwrap_or_default().to_owned(), ..Self::default() }
        })
    }

    /// The point at which `agent` called. Cursor also calls the adapter that is registered for Claude Code.
    pub fn point(&self, agent: Agent) -> Option<Point> {
        let agent = if self.cursor_version.is_null() { agent } else { Agent::Cursor };
        let name = &self.hook_event_name;
        // Settings get copied from one agent to another with their commands, and the guards must still hold.
        let mut calls = Agent::ALL.into_iter().filter_map(|other| other.point(name));
        agent.point(name).or_else(|| calls.find(|point| point.moment == Moment::PreTool))
    }
}

/// One call of an agent's hook, with its fields under Hookwright's names. Fields that have none keep their own.
#[derive(Debug)]
pub struct Payload {
    pub point: Point,
    data: Map<String, Value>,
}

impl Payload {
    /// `None` is an empty input, or an event that Hookwright does not map.
    pub fn parse(agent: Agent, raw: &[u8]) -> Result<Option<Self>, String> {
        let raw = without_marks(raw);
        if raw.is_empty() {
            return Ok(None);
        }
        let data: Map<String, Value> = serde_json::from_slice(raw)
            .or_else(|_| serde_json::from_str(&well_formed(&String::from_utf8_lossy(raw))))
            .map_err(|error| format!("the agent's payload is not a JSON object: {error}"))?;
        let field = |name| data.get(name).cloned().unwrap_or_default();
        let peek = Peek {
            hook_event_name: field("hook_event_name").as_str().unwrap_or_default().to_owned(),
            cursor_version: field("cursor_version"),
        };
        let Some(point) = peek.point(agent) else { return Ok(None) };
        if point.name == "Notification" && field("notification_type") != "ToolPermission" {
            return Ok(None);
        }
        let mut payload = Self { point, data };
        payload.set("agent_name", point.agent.name());
        match point.agent {
            Agent::Cursor => payload.rename_cursor(),
            Agent::Gemini => payload.rename_gemini(),
            Agent::ClaudeCode | Agent::Codex => {}
        }
        payload.rename_common();
        if let Some(folder) = payload.folder().map(str::to_owned) {
            payload.set("cwd", folder);
        }
        Ok(Some(payload))
    }

    /// The folder that the agent works in. Where a Cursor window has several, it is the one that the call is about.
    pub fn folder(&self) -> Option<&str> {
        let cwd = self.text("cwd").filter(|cwd| cwd.starts_with('/'));
        let roots = self.data.get("workspace_roots").and_then(Value::as_array).into_iter().flatten();
        let mut roots = roots.filter_map(Value::as_str).filter(|root| root.starts_with('/'));
        let input = self.data.get("tool_input").unwrap_or(&Value::Null);
        let about = ["file_path", "path", "working_directory"].into_iter().find_map(|name| input[name].as_str());
        let holder = roots.clone().find(|root| about.is_some_and(|path| Path::new(path).starts_with(root)));
        holder.filter(|root| cwd.is_none_or(|cwd| !Path::new(cwd).starts_with(root))).or(cwd).or_else(|| roots.next())
    }

    /// The paths that a tool's input names, in full.
    pub fn paths(&self) -> Vec<String> {
        full_paths(&self.data, tool_kind(tool_of(&self.data))).collect()
    }

    /// Records where the tool's paths really lead, so that a guard holds for every name of a file.
    /// `root` is the workspace's folder as the agent spells it, and `copies` are the real folders that stand for it.
    pub fn note_real_paths(&mut self, links: &HashMap<String, String>, root: Option<&str>, copies: &[&str]) {
        let mut found = Map::new();
        for named in self.paths() {
            let (shown, real) = (normalise_path(&named, root), links.get(&named).unwrap_or(&named));
            let mut relative = copies.iter().map(|copy| normalise_path(real, Some(copy)));
            let real = relative.find(|path| !path.starts_with('/')).unwrap_or_else(|| real.clone());
            // `/private/tmp/a` says no more than `/tmp/a`, nor `/home/me/a` than `~/a`.
            let respelled = shown == named && real.starts_with('/') && real.ends_with(named.trim_start_matches('~'));
            if real != shown && real != named && !respelled {
                found.insert(named, real.into());
            }
        }
        if !found.is_empty() {
            self.set(REAL_PATHS, found);
        }
    }

    /// The same for both copies of a call that Cursor sends to its own hooks and to Claude Code's.
    pub fn twin_key(&self) -> Option<String> {
        let twinned = self.point.agent == Agent::Cursor
            && match self.point.moment {
                Moment::PreTool | Moment::PostTool | Moment::ToolError => self.text("tool_call_id").is_some(),
                Moment::Prompt | Moment::Stop | Moment::SessionStart | Moment::SessionEnd => {
                    self.text("turn_id").is_some()
                }
                _ => false,
            };
        twinned.then(|| {
            let fields = ["session_id", "turn_id", "tool_call_id", "tool_id", "tool_input", "message", "loop_count"];
            let identity = json!([self.point.moment.kind(), fields.map(|name| self.data.get(name))]);
            const_hex::encode(&Sha256::digest(identity.to_string())[..16])
        })
    }

    /// The events to raise, in order. One that is denied ends the list.
    pub fn into_events(mut self, workspace: &str) -> Vec<Event> {
        let Point { agent, moment, .. } = self.point;
        let sub = matches!(moment, Moment::SubStart | Moment::SubStop) || self.text("agent_id").is_some();
        let session = self.text("session_id").map(str::to_owned);
        let event = |kind: &str, data: Map<String, Value>| {
            let by_user = matches!(moment, Moment::SessionStart | Moment::SessionEnd | Moment::Prompt | Moment::Stop);
            let mut event = Event::new(kind, workspace, agent.source(), data.into());
            event.session = session.clone();
            event.agent_type = if sub { AgentType::Sub } else { AgentType::Main };
            event.creator = if by_user && !sub { Creator::User } else { Creator::Agent };
            event
        };
        let message = |role: &str, field: &str| {
            let text = self.text(field).filter(|text| !text.trim().is_empty())?;
            let kept = ["session_id", "turn_id", "agent_name", "agent_id", "cwd"];
            let mut data: Map<_, _> =
                kept.into_iter().filter_map(|name| Some((name.to_owned(), self.data.get(name)?.clone()))).collect();
            data.extend([("role".to_owned(), role.into()), ("text".to_owned(), text.into())]);
            let mut message = event(Moment::Answer.kind(), data);
            message.creator = if role == "user" && !sub { Creator::User } else { Creator::Agent };
            Some(message)
        };
        match moment {
            Moment::Prompt => {
                let (message, submit) = (message("user", "message"), event(moment.kind(), self.data.clone()));
                self.rename("message", "user_message");
                [submit, event("turn.start", self.data)].into_iter().chain(message).collect()
            }
            Moment::Answer => message("assistant", "text").into_iter().collect(),
            // The answer comes first, so that hooks on the turn's end find it in the transcript.
            Moment::Stop => {
                let message = message("assistant", "last_assistant_message");
                message.into_iter().chain([event(moment.kind(), self.data)]).collect()
            }
            _ => vec![event(moment.kind(), self.data)],
        }
    }

    fn rename_cursor(&mut self) {
        for (from, to) in [
            ("conversation_id", "session_id"),
            ("parent_conversation_id", "session_id"),
            ("generation_id", "turn_id"),
            ("tool_output", "tool_response"),
            ("error_message", "error"),
            ("subagent_id", "agent_id"),
            ("subagent_type", "agent_type"),
            ("task", "user_message"),
            ("summary", "last_assistant_message"),
        ] {
            self.rename(from, to);
        }
        self.data.shift_remove("user_email");
        self.unwrap_json("tool_response");
        if let Some(count) = self.data.get("loop_count").and_then(Value::as_u64) {
            self.set("stop_hook_active", count > 0);
        }
        let (tool, field) = match self.point.name {
            "beforeShellExecution" => ("Shell", "command"),
            "beforeReadFile" => ("Read", "file_path"),
            "beforeMCPExecution" => {
                let tool = self.text("tool_name").unwrap_or_default().trim_start_matches("MCP:");
                return self.set("tool_name", format!("MCP:{tool}"));
            }
            _ => return,
        };
        // A guard on a secret file must not store the file.
        self.data.shift_remove("content");
        let input = json!({field: self.data.shift_remove(field)});
        self.set("tool_name", tool);
        self.set("tool_input", input);
    }

    fn rename_gemini(&mut self) {
        self.rename("prompt_response", "last_assistant_message");
        let field = |name: &str, inner: &str| self.data.get(name).map_or(&Value::Null, |value| &value[inner]).clone();
        let (server, tool) = (field("mcp_context", "server_name"), field("mcp_context", "tool_name"));
        let (error, command) = (field("tool_response", "error"), field("details", "command"));
        // `mcp_<server>_<tool>` cannot be split again, so it takes the spelling of the other agents.
        if let (Some(server), Some(tool)) = (server.as_str(), tool.as_str()) {
            self.set("tool_name", format!("mcp__{server}__{tool}"));
        }
        if self.point.moment == Moment::PostTool && !error.is_null() {
            self.point.moment = Moment::ToolError;
            self.set("error", error.get("message").unwrap_or(&error).clone());
        }
        if self.point.moment == Moment::Permission && command.is_string() {
            self.set("tool_name", "run_shell_command");
            self.set("tool_input", json!({"command": command}));
        }
    }

    fn rename_common(&mut self) {
        self.unwrap_json("tool_input");
        for (from, to) in [
            ("prompt_id", "turn_id"),
            ("tool_name", "tool_id"),
            ("tool_use_id", "tool_call_id"),
            ("tool_response", "tool_result"),
        ] {
            self.rename(from, to);
        }
        match self.point.moment {
            Moment::Prompt => {
                self.rename("prompt", "message");
                self.set("input_class", "user_message");
            }
            Moment::Stop => self.rename("prompt", "user_message"),
            Moment::PreCompact | Moment::PostCompact => self.rename("trigger", "reason"),
            _ => {}
        }
    }

    /// Reads a field that holds JSON in a string.
    fn unwrap_json(&mut self, name: &str) {
        if let Some(value) = self.text(name).and_then(|text| serde_json::from_str::<Value>(text).ok()) {
            self.set(name, value);
        }
    }

    fn text(&self, name: &str) -> Option<&str> {
        self.data.get(name)?.as_str().filter(|text| !text.is_empty())
    }

    fn set(&mut self, name: &str, value: impl Into<Value>) {
        self.data.insert(name.to_owned(), value.into());
    }

    fn rename(&mut self, from: &str, to: &str) {
        if let Some(value) = self.data.shift_remove(from).filter(|value| !value.is_null()) {
            self.set(to, value);
        }
    }
}

/// Cursor on Windows sends one or two byte-order marks.
fn without_marks(mut raw: &[u8]) -> &[u8] {
    while let Some(rest) = raw.trim_ascii().strip_prefix("\u{feff}".as_bytes()) {
        raw = rest;
    }
    raw.trim_ascii()
}

/// Replaces half a surrogate pair, which JavaScript writes when it cuts a string inside an emoji.
pub fn well_formed(json: &str) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})|\\\\")
            .expect("a valid pattern")
    });
    ESCAPE.replace_all(json, |found: &Captures| if found.get(1).is_some() { "\u{fffd}" } else { &found[0] }.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn events(agent: Agent, payload: Value) -> Vec<Event> {
        Payload::parse(agent, payload.to_string().as_bytes()).unwrap().unwrap().into_events("app")
    }

    #[test]
    fn an_answer_precedes_the_end_of_its_turn() {
        let stop =
            json!({"hook_event_name": "AfterAgent", "session_id": "s", "prompt": "p", "prompt_response": "done"});
        let [answer, end] = &events(Agent::Gemini, stop)[..] else { panic!("two events") };
        assert_eq!((answer.text("role"), answer.text("text")), (Some("assistant"), Some("done")));
        assert_eq!((end.kind.as_str(), end.session.as_deref()), ("turn.end", Some("s")));
    }

    #[test]
    fn gemini_reports_failures_and_mcp_tools_in_its_own_way() {
        let payload = json!({"hook_event_name": "AfterTool", "tool_name": "mcp_my_db_run", "tool_response": {"error": {"message": "no"}},
            "mcp_context": {"server_name": "my_db", "tool_name": "run"}});
        let event = events(Agent::Gemini, payload).remove(0);
        assert_eq!(event.kind, "tool.post_error");
        assert_eq!((event.text("tool_id"), event.text("error")), (Some("mcp__my_db__run"), Some("no")));
    }

    #[test]
    fn a_file_that_cursor_reads_is_not_kept() {
        let payload = json!({"hook_event_name": "beforeReadFile", "file_path": "/w/.env", "content": "KEY=1", "workspace_roots": ["/w"]});
        let data = events(Agent::Cursor, payload).remove(0).data;
        assert_eq!((&data["tool_input"]["file_path"], &data["cwd"]), (&json!("/w/.env"), &json!("/w")));
        assert!(!data.to_string().contains("KEY"));
    }

    #[test]
    fn broken_text_is_mended() {
        let raw = b"\xef\xbb\xbf\xef\xbb\xbf{\"hook_event_name\":\"PreToolUse\",\"cwd\":\"/w\",\"x\":\"\\ud83d \\\\ud83d \\ud83d\\ude00 \xff\"}";
        let event = Payload::parse(Agent::Codex, raw).unwrap().unwrap().into_events("app").remove(0);
        assert_eq!(event.text("x"), Some("\u{fffd} \\ud83d \u{1f600} \u{fffd}"));
        assert_eq!(Peek::new(raw).point(Agent::Codex).unwrap().moment, Moment::PreTool);
    }

    #[test]
    fn a_tool_call_that_is_cut_short_is_still_recognised() {
        let raw = br#"{"hook_event_name": "BeforeTool", "tool_input": {"comm"#;
        assert!(Payload::parse(Agent::Gemini, raw).is_err());
        assert_eq!(Peek::new(raw).point(Agent::Gemini).unwrap().moment, Moment::PreTool);
    }
}
