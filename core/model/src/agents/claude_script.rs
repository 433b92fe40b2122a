//! `protocol: claude-code`: shows any event to a script as Claude Code would, and reads the script's reply.

use serde_json::{Map, Value, json};

use super::{Agent, Moment, tool_kind, tools::patch_header};
use crate::{
    Decision, Event,
    event::AgentType,
    hook::ToolKind,
    patch::{BadReply, MAX_REPLY_BYTES, Reply, normalise_path},
    text::{clip, tail},
};

/// What the script reads. For a patch of several files this shows the first; see [`inputs`].
pub fn input(event: &Event, root: Option<&str>) -> Vec<u8> {
    inputs(event, root).next().unwrap_or_default()
}

/// One input for each run of the script. Claude Code changes one file per call, so a Codex patch gives one per file.
pub fn inputs(event: &Event, root: Option<&str>) -> impl Iterator<Item = Vec<u8>> + use<> {
    let mut fields = event.data.as_object().cloned().unwrap_or_default();
    let moment = moment(event);
    let mut names = vec![("tool_id", "tool_name"), ("tool_call_id", "tool_use_id"), ("tool_result", "tool_response")];
    match moment {
        Some(Moment::Prompt) => names.push(("message", "prompt")),
        Some(Moment::PreCompact | Moment::PostCompact) => names.push(("reason", "trigger")),
        _ => {}
    }
    for (ours, theirs) in names {
        if let Some(value) = fields.shift_remove(ours) {
            fields.insert(theirs.to_owned(), value);
        }
    }
    let mut points = Agent::ClaudeCode.points().chain(Agent::Codex.points());
    let name = points.find(|point| Some(point.moment) == moment).map_or(event.kind.as_str(), |point| point.name);
    fields.insert("hook_event_name".to_owned(), name.into());
    let cwd = event.text("cwd").or(root).unwrap_or_default().to_owned();
    let mut defaults = vec![
        ("session_id", json!(event.session.as_deref().unwrap_or_default())),
        ("transcript_path", json!("")),
        ("cwd", json!(cwd)),
        ("permission_mode", json!("default")),
    ];
    match moment {
        Some(Moment::SessionStart) => defaults.push(("source", json!("startup"))),
        Some(Moment::PreTool | Moment::PostTool | Moment::ToolError) => defaults.push(("tool_use_id", json!(event.id))),
        Some(Moment::Stop | Moment::SubStop) => defaults.push(("stop_hook_active", json!(false))),
        _ => {}
    }
    for (name, value) in defaults {
        if fields.get(name).is_none_or(Value::is_null) {
            fields.insert(name.to_owned(), value);
        }
    }

    let mut calls = if is_patch(event) { patch_calls(&event.data["tool_input"]) } else { Vec::new() };
    if !calls.is_empty() {
        fields.shift_remove("paths");
    } else if let Some(tool) = event.text("tool_id") {
        calls.push((tool_name(tool, event).to_owned(), event.data["tool_input"].clone()));
    }
    let plain = calls.is_empty().then(|| to_bytes(&fields));
    plain.into_iter().chain(calls.into_iter().map(move |(tool, mut input)| {
        // Scripts expect `file_path`, and expect it to be absolute.
        let file = matches!(tool.as_str(), "Read" | "Write" | "Edit");
        let path = ["file_path", "path", "absolute_path"].into_iter().find_map(|name| input.get(name)?.as_str());
        if let Some(path) = path.filter(|_| file) {
            let relative = !super::tools::is_anchored(path) && !cwd.is_empty();
            input["file_path"] =
                if relative { normalise_path(&format!("{cwd}/{path}"), None) } else { path.into() }.into();
        }
        fields.insert("tool_name".to_owned(), tool.into());
        fields.insert("tool_input".to_owned(), input);
        to_bytes(&fields)
    }))
}

/// Reads a script's exit code and output by Claude Code's rules.
pub fn reply(event: &Event, exit_code: i32, stdout: &[u8], stderr: &str) -> Result<Reply, BadReply> {
    let moment = moment(event);
    let stderr = Some(tail(stderr.trim(), 4096).to_owned()).filter(|text| !text.is_empty());
    if exit_code == 2 {
        let blocks = !matches!(moment, Some(Moment::SessionStart | Moment::SessionEnd | Moment::SubStart));
        let (decision, reason) = if blocks { (Decision::Deny, stderr.clone()) } else { (Decision::None, None) };
        return Ok(Reply { decision, reason, stderr, ..Reply::default() });
    }
    let failed = |error: String| BadReply { error, deny: None, stderr: stderr.clone() };
    if stdout.len() > MAX_REPLY_BYTES {
        return Err(failed("the reply is larger than the limit of 1 MiB".to_owned()));
    }
    let text = String::from_utf8_lossy(stdout);
    let text = text.trim_start_matches('\u{feff}').trim();
    let reply = match serde_json::from_str(text) {
        Ok(output @ Value::Object(_)) => read(&output, moment).map_err(&failed)?,
        _ if exit_code != 0 => Reply::default(),
        Err(error) if text.starts_with('{') && text.contains("ecision\"") => {
            return Err(failed(format!("the reply is not JSON ({error})")));
        }
        // Plain text is context at these two moments, and a log at the others.
        _ => {
            let context = matches!(moment, Some(Moment::SessionStart | Moment::Prompt)) && !text.is_empty();
            Reply { context: context.then(|| text.to_owned()), ..Reply::default() }
        }
    };
    if exit_code != 0 && reply.decision < Decision::Ask {
        return Err(failed(format!("the script exited with code {exit_code}")));
    }
    if reply.decision != Decision::Deny && reply.patch.is_some() && is_patch(event) && moment == Some(Moment::PreTool) {
        return Err(failed("the script rewrote an edit, which cannot be turned back into a Codex patch".to_owned()));
    }
    Ok(Reply { stderr, ..reply })
}

fn read(output: &Value, moment: Option<Moment>) -> Result<Reply, String> {
    let specific = &output["hookSpecificOutput"];
    let text = |value: &Value| value.as_str().filter(|text| !text.is_empty()).map(str::to_owned);
    let mut reply = Reply { context: text(&specific["additionalContext"]), ..Reply::default() };
    for (word, reason) in [
        (&specific["permissionDecision"], &specific["permissionDecisionReason"]),
        (&specific["decision"]["behavior"], &specific["decision"]["message"]),
        (&output["decision"], &output["reason"]),
    ] {
        let decision = match word.as_str() {
            None | Some("" | "defer") => Decision::None,
            Some("allow" | "approve") => Decision::Allow,
            Some("ask") => Decision::Ask,
            Some("deny" | "block") => Decision::Deny,
            Some(other) => {
                return Err(format!("`{}` is not a decision; use allow, ask, deny or block", clip(other, 80)));
            }
        };
        if decision > reply.decision {
            (reply.decision, reply.reason) = (decision, text(reason));
        }
    }
    // At the end of a turn, a deny means "keep working": added context asks for that, and `continue: false` forbids it.
    let ending = matches!(moment, Some(Moment::Stop | Moment::SubStop));
    if output["continue"] == false {
        let stop = Reply {
            decision: Decision::Deny,
            reason: text(&output["stopReason"]).or(reply.reason),
            ..Reply::default()
        };
        return Ok(if ending { Reply::default() } else { stop });
    }
    if ending && reply.context.is_some() && reply.decision != Decision::Deny {
        (reply.decision, reply.reason) = (Decision::Deny, reply.context.take());
    }
    let (path, value) = match moment {
        Some(Moment::PreTool) => ("/tool_input", specific.get("updatedInput")),
        Some(Moment::PostTool) => {
            ("/tool_result", specific.get("updatedToolOutput").or(specific.get("updatedMCPToolOutput")))
        }
        _ => return Ok(reply),
    };
    reply.patch =
        value.filter(|value| !value.is_null()).map(|value| json!([{"op": "add", "path": path, "value": value}]));
    Ok(reply)
}

fn moment(event: &Event) -> Option<Moment> {
    match (event.kind.as_str(), event.agent_type) {
        ("turn.end", AgentType::Sub) => Some(Moment::SubStop),
        ("turn.start", AgentType::Main) => None,
        (kind, _) => {
            let points = Agent::ClaudeCode.points().chain(Agent::Codex.points());
            points.map(|point| point.moment).find(|moment| moment.kind() == kind)
        }
    }
}

/// The name of Claude Code's tool for the same job.
fn tool_name<'a>(tool: &'a str, event: &Event) -> &'a str {
    if event.source == Agent::ClaudeCode.source() {
        return tool;
    }
    let stated = serde_json::from_value(event.data["tool_kind"].clone());
    match (tool.to_ascii_lowercase().as_str(), stated.unwrap_or_else(|_| tool_kind(tool))) {
        ("multiedit" | "notebookedit", _) => tool,
        ("glob", _) => "Glob",
        ("list_directory", _) => "LS",
        ("websearch" | "web_search" | "google_web_search", _) => "WebSearch",
        (_, ToolKind::Shell) => "Bash",
        (_, ToolKind::Read) => "Read",
        (_, ToolKind::Write) => "Write",
        (_, ToolKind::Edit) => "Edit",
        (_, ToolKind::Search) => "Grep",
        (_, ToolKind::Fetch) => "WebFetch",
        (_, ToolKind::Mcp | ToolKind::Other) => tool,
    }
}

fn is_patch(event: &Event) -> bool {
    event.text("tool_id") == Some("apply_patch")
}

/// A Codex patch as one `Write` or `Edit` for each file.
fn patch_calls(input: &Value) -> Vec<(String, Value)> {
    let mut files: Vec<(bool, &str, String, String)> = Vec::new();
    for line in input.as_str().or(input["command"].as_str()).unwrap_or_default().lines() {
        if let Some((verb, path)) = patch_header(line) {
            files.push((verb == "Add File", path, String::new(), String::new()));
        } else if let (Some((_, _, old, new)), Some((mark, text))) = (files.last_mut(), line.split_at_checked(1)) {
            if mark == "-" || mark == " " {
                old.extend([text, "\n"]);
            }
            if mark == "+" || mark == " " {
                new.extend([text, "\n"]);
            }
        }
    }
    let call = |(added, path, old, new)| match added {
        true => ("Write".to_owned(), json!({"file_path": path, "content": new})),
        false => ("Edit".to_owned(), json!({"file_path": path, "old_string": old, "new_string": new})),
    };
    files.into_iter().map(call).collect()
}

fn to_bytes(fields: &Map<String, Value>) -> Vec<u8> {
    serde_json::to_vec(fields).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn event(kind: &str, data: Value) -> Event {
        Event::new(kind, "app", "agent:codex", data)
    }

    #[test]
    fn a_patch_is_shown_one_file_at_a_time() {
        let patch =
            "*** Begin Patch\n*** Add File: a.txt\n+hi\n*** Update File: ../.env\n@@\n-A=1\n+A=2\n*** End Patch";
        let event = event(
            "tool.pre_call",
            json!({"tool_id": "apply_patch", "cwd": "/w/src", "tool_input": {"command": patch}}),
        );
        let seen: Vec<Value> =
            inputs(&event, Some("/w")).map(|input| serde_json::from_slice(&input).unwrap()).collect();
        assert_eq!((&seen[0]["hook_event_name"], &seen[0]["tool_name"]), (&json!("PreToolUse"), &json!("Write")));
        assert_eq!(seen[0]["tool_input"], json!({"file_path": "/w/src/a.txt", "content": "hi\n"}));
        assert_eq!(
            seen[1]["tool_input"],
            json!({"file_path": "/w/.env", "old_string": "A=1\n", "new_string": "A=2\n"})
        );
    }

    #[test]
    fn replies_follow_the_rules_of_claude_code() {
        let ask = r#"{"hookSpecificOutput": {"permissionDecision": "ask", "permissionDecisionReason": "why"}}"#;
        for (kind, code, stdout, decision, reason, context) in [
            ("tool.pre_call", 0, "checked", Decision::None, None, None),
            ("tool.pre_call", 2, ask, Decision::Deny, Some("oops"), None),
            ("tool.pre_call", 1, ask, Decision::Ask, Some("why"), None),
            ("tool.pre_call", 0, r#"{"continue": false, "stopReason": "why"}"#, Decision::Deny, Some("why"), None),
            ("input.pre_submit", 0, "note\n", Decision::None, None, Some("note")),
            ("session.post_create", 2, "", Decision::None, None, None),
            ("turn.end", 0, r#"{"decision": "block", "reason": "why"}"#, Decision::Deny, Some("why"), None),
            ("turn.end", 0, r#"{"decision": "block", "continue": false}"#, Decision::None, None, None),
        ] {
            let got = reply(&event(kind, json!({})), code, stdout.as_bytes(), "oops\n").unwrap();
            assert_eq!(
                (got.decision, got.reason.as_deref(), got.context.as_deref()),
                (decision, reason, context),
                "{stdout}"
            );
        }
        for (code, stdout) in [(1, ""), (0, r#"{"decision": "nope"}"#), (0, r#"{"decision": "block", "#)] {
            assert!(reply(&event("tool.pre_call", json!({})), code, stdout.as_bytes(), "").is_err(), "{stdout}");
        }
    }
}
