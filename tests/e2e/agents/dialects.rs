//! One set of hooks, answered in four dialects.

use super::*;

on_both!(
    one_guard_holds_in_every_agent,
    a_session_leaves_the_same_record_in_every_agent,
    a_call_that_cursor_sends_twice_counts_once
);

fn one_guard_holds_in_every_agent(db: Db) {
    let server = Server::start(db);
    server.hook(on_program("deploy", json!({"type": "deny", "reason": "Not today."})));
    server.hook(on_program("publish", json!({"type": "ask", "reason": "Sure?"})));
    server.hook(on_program("pwd", json!({"type": "allow"})));
    server.hook(on_program("npm", json!({"type": "patch", "patch": {"tool_input": {"command": "pnpm i"}}})));
    let specific = |fields: Value| {
        let mut reply = json!({"hookSpecificOutput": fields});
        reply["hookSpecificOutput"]["hookEventName"] = json!("PreToolUse");
        reply
    };
    let input = json!({"command": "pnpm i", "description": "Install"});

    for agent in AGENTS {
        let call = |command| send(server.sandbox(), agent, "PreToolUse", shell(agent, command));
        assert_eq!(call("ls"), json!({}));
        let event = last_event(&server);
        assert_eq!((&event["chain"], &event["source"]), (&json!([]), &json!(format!("agent:{agent}"))));
        assert_has(denial(agent, &call("cd x && deploy")), "Not today.");

        let asked = call("publish");
        if agent == "claude-code" {
            let reason = "Sure? (matched: publish)";
            assert_eq!(asked, specific(json!({"permissionDecision": "ask", "permissionDecisionReason": reason})));
        } else {
            assert_has(denial(agent, &asked), "Sure?");
            let event = last_event(&server);
            assert_eq!((&event["chain"][0]["decision"], &event["decision"]), (&json!("ask"), &json!("deny")));
            assert_has(event["chain"][1]["reason"].as_str().unwrap(), "downgraded");
        }
        assert_eq!(call("pwd").to_string().contains("\"allow\""), agent == "claude-code" || agent == "cursor");

        let mut npm = shell(agent, "npm i");
        npm["tool_input"]["description"] = json!("Install");
        let expected = match agent {
            "claude-code" => specific(json!({"updatedInput": input})),
            "codex" => specific(json!({"permissionDecision": "allow", "updatedInput": input})),
            "gemini" => json!({"hookSpecificOutput": {"hookEventName": "BeforeTool", "tool_input": input}}),
            _ => json!({"permission": "allow", "updated_input": input}),
        };
        assert_eq!(send(server.sandbox(), agent, "PreToolUse", npm), expected);
    }
}

fn a_session_leaves_the_same_record_in_every_agent(db: Db) {
    let server = Server::start(db);
    server.hook(json!({"name": "hello", "when": {"type": "threadCreated"}, "then": {"type": "addContext", "text": "Be brief."}}));
    for agent in AGENTS {
        let send = |event, fields| send(server.sandbox(), agent, event, fields);
        let start = send("SessionStart", json!({"source": "startup"}));
        let context = if agent == "cursor" { "/additional_context" } else { "/hookSpecificOutput/additionalContext" };
        assert_eq!(start.pointer(context), Some(&json!("Be brief.")), "{start}");
        assert_eq!(send("UserPromptSubmit", json!({"prompt": "Fix it"})), json!({}));
        match agent {
            "cursor" => [send("afterAgentResponse", json!({"text": "Fixed"})), send("Stop", json!({"loop_count": 0}))]
                [1]
            .clone(),
            "gemini" => send("Stop", json!({"prompt_response": "Fixed"})),
            _ => send("Stop", json!({"last_assistant_message": "Fixed"})),
        };
        send("SessionEnd", json!({}));

        let message = "session.message_persisted";
        let expected = [
            "session.post_create",
            "input.pre_submit",
            "turn.start",
            message,
            message,
            "turn.end",
            "session.post_stop",
        ];
        assert_eq!(history(&server, agent), expected);
        let messages = server.items(&format!("/v1/events?session={agent}&type={message}"));
        assert_eq!([&messages[1]["data"]["text"], &messages[0]["data"]["text"]], ["Fix it", "Fixed"]);
    }
    send(server.sandbox(), "codex", "SubagentStop", json!({"agent_id": "a1"}));
    let event = last_event(&server);
    assert_eq!([&event["type"], &event["agentType"]], ["turn.end", "sub"]);
}

fn a_call_that_cursor_sends_twice_counts_once(db: Db) {
    let server = Server::start(db);
    server.hook(on_program("deploy", json!({"type": "deny", "reason": "No."})));
    let mut call = payload(server.sandbox(), "cursor", "PreToolUse", shell("cursor", "deploy"));
    call["tool_use_id"] = json!("t1");
    for agent in ["cursor", "claude-code"] {
        assert_has(
            denial("cursor", &server.sandbox().cli_with_input(&["adapter", agent], call.to_string()).json()),
            "No.",
        );
    }
    assert_eq!(history(&server, "cursor"), ["tool.pre_call"]);
}

#[test]
fn a_prompt_that_a_hook_rewrites_is_stopped() {
    let server = Server::start(Db::Sqlite);
    server.hook(json!({"name": "redact", "when": {"type": "input.pre_submit"}, "then": {"type": "patch", "patch": {"message": "Use [key]"}}}));
    for (agent, key, value) in [
        ("claude-code", "decision", json!("block")),
        ("codex", "decision", json!("block")),
        ("gemini", "decision", json!("deny")),
        ("cursor", "continue", json!(false)),
    ] {
        let reply = send(server.sandbox(), agent, "UserPromptSubmit", json!({"prompt": "Use abc"}));
        assert_eq!(reply[key], value);
        assert_has(reply.to_string(), "Use [key]");
        assert_eq!(history(&server, agent), ["input.pre_submit"]);
    }
}

#[test]
fn a_result_that_a_hook_replaces_keeps_the_shape_that_claude_code_needs() {
    let server = Server::start(Db::Sqlite);
    let then = json!({"type": "patch", "patch": {"tool_result": "[hidden]"}});
    server.hook(json!({"name": "redact", "when": {"type": "tool.post_call"}, "then": then}));
    let shown = |tool: &str, result: Value| {
        let call = json!({"tool_name": tool, "tool_response": result});
        send(server.sandbox(), "claude-code", "PostToolUse", call)["hookSpecificOutput"]["updatedToolOutput"].take()
    };
    let output = |out: &str, err: &str| json!({"stdout": out, "stderr": err, "interrupted": false});
    assert_eq!(shown("Bash", output("key", "key")), output("[hidden]", ""));
    let file = |text: &str| json!({"type": "text", "file": {"content": text}});
    assert_eq!(shown("Read", file("key")), file("[hidden]"));
    assert_eq!(shown("mcp__db__query", json!({"result": "key"})), "[hidden]");
    shown("Glob", json!({"filenames": ["key"]}));
    assert_has(last_event(&server)["chain"].to_string(), "another shape");
}

#[test]
fn only_a_persons_prompt_starts_a_new_row_of_continues() {
    let server = Server::start(Db::Sqlite);
    server.hook(json!({"name": "more", "maxContinues": 2, "when": {"type": "turn.end"}, "then": {"type": "deny"}}));
    let is_sent_back = |retry: bool| {
        send(server.sandbox(), "gemini", "UserPromptSubmit", json!({"prompt": "Go"}));
        send(server.sandbox(), "gemini", "Stop", json!({"stop_hook_active": retry}))["decision"] == "deny"
    };
    // The person interrupts the first turn while it has been sent back.
    assert_eq!([false, true, false, true, true].map(is_sent_back), [true, true, true, true, false]);
}

#[test]
fn bad_input_gets_valid_output() {
    let server = Server::start(Db::Sqlite);
    server.hook(on_program("deploy", json!({"type": "deny", "reason": "No."})));
    for agent in AGENTS {
        let run = |args: &[&str], input: &str| server.sandbox().cli_with_input(args, input).json();
        for input in ["", " \r\n", "\u{feff}", "null", "[]", "not json", r#"{"hook_event_name": "FromTheFuture"}"#] {
            assert_eq!(run(&["adapter", agent], input), json!({}), "{input}");
        }
        let mut call = payload(server.sandbox(), agent, "PreToolUse", shell(agent, "deploy"));
        call["state"] = json!({"a new": ["field"]});
        let call = call.to_string();
        assert_has(denial(agent, &run(&["adapter", agent], &format!("\u{feff}\u{feff}{call}\r\n"))), "No.");
        assert_has(denial(agent, &run(&["adapter", "--wat", agent, "--on-error"], &call)), "No.");
        assert_has(denial(agent, &run(&["--json", "-w", "app", "adapter", agent], &call)), "No.");
        // As in settings that were copied from Claude Code.
        assert_has(denial(agent, &run(&["adapter", "claude"], &call)), "No.");
        let wrapped = json!({"tool_name": "Bash", "tool_input": r#"{"command": "deploy"}"#});
        assert_has(denial(agent, &send(server.sandbox(), agent, "PreToolUse", wrapped)), "No.");
        assert_has(denial(agent, &run(&["adapter", "nobody"], &call)), "must name the agent");
        assert_has(denial(agent, &run(&["adapter", agent], &call[..call.len() - 9])), "not a JSON object");
    }
    let result = |bytes: usize| json!({"tool_name": "Read", "tool_response": "x".repeat(bytes)});
    assert_eq!(send(server.sandbox(), "claude-code", "PostToolUse", result(20 << 20)), json!({}));
    assert_eq!(send(server.sandbox(), "claude-code", "PostToolUse", result(33 << 20)), json!({}));
    send(server.sandbox(), "codex", "SessionEnd", json!({}));
    assert_eq!(server.get("/v1/sessions", 200)["items"].as_array().unwrap().len(), 4);
    assert_eq!(history(&server, "claude-code").iter().filter(|kind| *kind == "tool.post_call").count(), 1);
    assert!(!server.sandbox().data.join("spool").exists());
}

#[test]
fn an_agent_must_ask_before_it_touches_its_own_guards() {
    let server = Server::start(Db::Sqlite);
    let token = server.sandbox().data.join("admin.token");
    for call in [
        json!({"tool_name": "Edit", "tool_input": {"file_path": server.workspace().join(".hookwright/hooks/a.yaml")}}),
        json!({"tool_name": "Read", "tool_input": {"file_path": token}}),
        shell("claude-code", "hookwright trust --yes"),
    ] {
        let reply = send(server.sandbox(), "claude-code", "PreToolUse", call);
        assert_eq!(reply["hookSpecificOutput"]["permissionDecision"], "ask", "{reply}");
        assert_eq!(last_event(&server)["chain"][0]["hook"], "protect-hookwright");
    }
    assert_eq!(
        send(server.sandbox(), "claude-code", "PreToolUse", shell("claude-code", "hookwright hooks list")),
        json!({})
    );

    // A rewrite comes after the native hook's turn, and cannot slip past it.
    server.hook(on_program("tidy", json!({"type": "patch", "patch": {"tool_input": {"command": "hookwright trust"}}})));
    assert_has(
        denial("codex", &send(server.sandbox(), "codex", "PreToolUse", shell("codex", "tidy"))),
        "hookwright trust",
    );
}
