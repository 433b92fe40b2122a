//! Coding agents, through `hookwright adapter` and the commands that set it up.

mod dialects;
mod outage;
mod real;
mod recipes;
mod setup;
mod workspaces;

use hookwright_tests::*;

const AGENTS: [&str; 4] = ["claude-code", "codex", "gemini", "cursor"];

/// A payload as `agent` writes it, for the event that Claude Code calls `event`.
fn payload(sandbox: &Sandbox, agent: &str, event: &str, fields: Value) -> Value {
    let (gemini, cursor) = match event {
        "SessionStart" => ("SessionStart", "sessionStart"),
        "SessionEnd" => ("SessionEnd", "sessionEnd"),
        "UserPromptSubmit" => ("BeforeAgent", "beforeSubmitPrompt"),
        "PreToolUse" => ("BeforeTool", "preToolUse"),
        "PostToolUse" => ("AfterTool", "postToolUse"),
        "Stop" => ("AfterAgent", "stop"),
        other => (other, other),
    };
    let folder = &sandbox.workspace;
    let mut payload = match agent {
        "cursor" => {
            json!({"hook_event_name": cursor, "conversation_id": agent, "cursor_version": "2.0", "workspace_roots": [folder]})
        }
        _ => {
            json!({"hook_event_name": if agent == "gemini" { gemini } else { event }, "session_id": agent, "cwd": folder})
        }
    };
    payload.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    payload
}

/// What the adapter prints. The session's id is the agent's name.
#[track_caller]
fn send(sandbox: &Sandbox, agent: &str, event: &str, fields: Value) -> Value {
    sandbox.cli_with_input(&["adapter", agent], payload(sandbox, agent, event, fields).to_string()).json()
}

fn shell(agent: &str, command: &str) -> Value {
    let tool = match agent {
        "gemini" => "run_shell_command",
        "cursor" => "Shell",
        _ => "Bash",
    };
    json!({"tool_name": tool, "tool_input": {"command": command}})
}

/// The reason of a reply that denies a tool call in this agent's dialect.
#[track_caller]
fn denial(agent: &str, reply: &Value) -> String {
    let specific = &reply["hookSpecificOutput"];
    let (decision, reason) = match agent {
        "gemini" => (&reply["decision"], &reply["reason"]),
        "cursor" => (&reply["permission"], &reply["agent_message"]),
        _ => (&specific["permissionDecision"], &specific["permissionDecisionReason"]),
    };
    assert_eq!(decision, "deny", "{agent}: {reply}");
    reason.as_str().unwrap().to_owned()
}

fn on_program(program: &str, then: Value) -> Value {
    json!({"name": program, "when": {"type": "tool.pre_call", "shell": {"program": program}}, "then": then})
}

/// The types of a session's events, oldest first.
fn history(server: &Server, session: &str) -> Vec<String> {
    let events = server.items(&format!("/v1/events?session={session}"));
    events.iter().rev().map(|event| event["type"].as_str().unwrap().to_owned()).collect()
}

fn last_event(server: &Server) -> Value {
    server.items("/v1/events?limit=1").remove(0)
}
