//! The real agents, against a scripted model on loopback. These tests are opt-in, and need the agent on the `PATH`:
//! `tests/run agents::real --ignored`.

use std::process::Command;

use super::*;

const COMMAND: &str = "touch marker";
const REASON: &str = "Markers are off limits.";

/// Runs the agent three times: with no hook, with a deny and with a rewrite. The model always asks for [`COMMAND`].
fn obeys(agent: &str, script: fn(&str) -> String, start: impl Fn(&Sandbox, &str) -> Command) {
    let rewrite = json!({"type": "patch", "patch": {"tool_input": {"command": "touch rewritten"}}});
    for (then, made) in [
        (None, Some("marker")),
        (Some(json!({"type": "deny", "reason": REASON})), None),
        (Some(rewrite), Some("rewritten")),
    ] {
        let server = Server::start(Db::Sqlite);
        let model = Mock::start(move |request| {
            MockReply::new(200, script(&request.body)).header("content-type", "text/event-stream")
        });
        then.map(|then| server.hook(on_program("touch", then)));
        let mut command = start(server.sandbox(), &model.url);
        server.cli(&["connect", agent, "--global"]).ok();
        let output = Output::of(&mut command, "").ok();

        let found: Vec<_> =
            ["marker", "rewritten"].into_iter().filter(|file| server.workspace().join(file).exists()).collect();
        assert_eq!(found, Vec::from_iter(made), "{output}");
        assert_eq!(model.received().iter().any(|request| request.body.contains(REASON)), made.is_none());
        let history = history(&server, server.items("/v1/sessions")[0]["id"].as_str().unwrap());
        for kind in
            ["session.post_create", "input.pre_submit", "tool.pre_call", "session.message_persisted", "turn.end"]
        {
            assert!(history.iter().any(|seen| seen == kind), "no {kind} in {history:?}");
        }
    }
}

fn headless(sandbox: &Sandbox, line: &str) -> Command {
    let mut command = sandbox.program("timeout");
    command.arg(PATIENCE.as_secs().to_string()).args(line.split(' '));
    command
}

fn named_events(events: &[Value]) -> String {
    events.iter().map(|event| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap())).collect()
}

#[test]
#[ignore = "needs @google/gemini-cli"]
fn gemini_cli_obeys() {
    let script = |request: &str| {
        let call = json!({"functionCall": {"name": "run_shell_command", "args": {"command": COMMAND}}});
        let part = if request.contains("\"functionResponse\"") { json!({"text": "Done."}) } else { call };
        format!(
            "data: {}\n\n",
            json!({"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]})
        )
    };
    obeys("gemini", script, |sandbox, url| {
        let settings = json!({
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": false},
            "telemetry": {"enabled": false},
            "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
        });
        sandbox.write(sandbox.home.join(".gemini/settings.json"), settings.to_string());
        let mut command = headless(sandbox, "gemini -m gemini-2.5-flash --approval-mode yolo -p go");
        command.envs([
            ("GEMINI_API_KEY", "none"),
            ("GOOGLE_GEMINI_BASE_URL", url),
            ("GEMINI_CLI_TRUST_WORKSPACE", "true"),
        ]);
        command
    });
}

#[test]
#[ignore = "needs @openai/codex"]
fn codex_obeys() {
    let script = |request: &str| {
        let item = match request.contains("\"function_call_output\"") {
            true => {
                json!({"type": "message", "role": "assistant", "id": "m", "content": [{"type": "output_text", "text": "Done."}]})
            }
            false => {
                json!({"type": "function_call", "call_id": "c", "name": "exec_command", "arguments": json!({"cmd": COMMAND}).to_string()})
            }
        };
        let usage = json!({"input_tokens": 1, "output_tokens": 1, "total_tokens": 2});
        named_events(&[
            json!({"type": "response.created", "response": {"id": "r"}}),
            json!({"type": "response.output_item.done", "item": item}),
            json!({"type": "response.completed", "response": {"id": "r", "usage": usage}}),
        ])
    };
    obeys("codex", script, |sandbox, url| {
        let config = format!(
            "model = 'scripted'\nmodel_provider = 'scripted'\napproval_policy = 'never'\ncheck_for_update_on_startup = false\n\
             analytics.enabled = false\nfeatures = {{ apps = false, plugins = false }}\n\
             model_providers.scripted = {{ name = 'scripted', base_url = '{url}/v1', wire_api = 'responses' }}\n"
        );
        sandbox.write(sandbox.home.join(".codex/config.toml"), config);
        headless(
            sandbox,
            "codex exec --ephemeral --skip-git-repo-check --dangerously-bypass-hook-trust -s workspace-write go",
        )
    });
}

#[test]
#[ignore = "needs @anthropic-ai/claude-code"]
fn claude_code_obeys() {
    let script = |request: &str| {
        let (block, delta, stop) = match request.contains("\"tool_result\"") {
            true => (json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": "Done."}), "end_turn"),
            false => (
                json!({"type": "tool_use", "id": "toolu_1", "name": "Bash", "input": {}}),
                json!({"type": "input_json_delta", "partial_json": json!({"command": COMMAND}).to_string()}),
                "tool_use",
            ),
        };
        let usage = json!({"input_tokens": 1, "output_tokens": 1});
        let message = json!({"id": stop, "type": "message", "role": "assistant", "model": "scripted", "content": [], "usage": usage});
        named_events(&[
            json!({"type": "message_start", "message": message}),
            json!({"type": "content_block_start", "index": 0, "content_block": block}),
            json!({"type": "content_block_delta", "index": 0, "delta": delta}),
            json!({"type": "content_block_stop", "index": 0}),
            json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}),
            json!({"type": "message_stop"}),
        ])
    };
    obeys("claude-code", script, |sandbox, url| {
        let mut command = headless(sandbox, "claude -p go --permission-mode default --allowedTools Bash");
        command.envs([("ANTHROPIC_BASE_URL", url), ("ANTHROPIC_API_KEY", "none")]);
        command.envs(
            ["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER"]
                .map(|name| (name, "1")),
        );
        command
    });
}
