//! AGH's declarations and scripts, run as they are, and the faults of AGH that must not carry over.

use hookwright_tests::*;

on_both!(a_script_denies_rewrites_or_is_rejected, an_async_declaration_is_a_durable_run);

/// A declaration whose script saves its input to `<name>.in` and prints `reply`.
fn declaration(name: &str, event: &str, reply: &str, rest: &str) -> String {
    let args = json!(["-c", r#"cat > "$0.in"; printf %s "$1""#, name, reply]);
    format!("[[hooks.declarations]]\nname = '{name}'\nevent = '{event}'\ncommand = 'sh'\nargs = {args}\n{rest}\n")
}

fn sync(name: &str, event: &str, reply: Value, rest: &str) -> String {
    declaration(name, event, &reply.to_string(), &format!("mode = 'sync'\n{rest}"))
}

fn serve(db: Db, declarations: &[String]) -> Server {
    Server::build(db).file(".agh/config.toml", format!("[daemon]\nport = 1\n{}", declarations.concat())).start()
}

/// The decision, and each hook with its outcome.
fn summary(answer: &Value) -> String {
    let steps = answer["chain"].as_array().unwrap().iter().map(|step| format!(" {}:{}", step["hook"], step["outcome"]));
    (answer["decision"].to_string() + &steps.collect::<String>()).replace('"', "")
}

fn input(server: &Server, hook: &str) -> Value {
    serde_json::from_str(&server.read(format!("{hook}.in"))).unwrap()
}

fn a_script_denies_rewrites_or_is_rejected(db: Db) {
    let refusal = json!({"deny": true, "deny_reason": "not here"});
    let wider = json!({"ttl_seconds": 900, "child_permissions": {"tools": ["read", "write"]}});
    let server = serve(
        db,
        &[
            sync("guard", "tool.pre_call", refusal, "matcher = { tool_id = 'shell*', tool_read_only = false }"),
            sync("later", "input.pre_submit", Value::Null, ""),
            sync(
                "mask",
                "input.pre_submit",
                json!({"message": "{{ hidden }} ${#x}", "colour": "red"}),
                "priority = 900",
            ),
            sync("widen", "spawn.pre_create", wider, ""),
        ],
    );

    let answer =
        server.emit("tool.pre_call", json!({"session_id": "s1", "tool_id": "shell_run", "tool_input": {"a": 1}}));
    assert_eq!((summary(&answer), &answer["reason"]), ("deny guard:denied".into(), &json!("not here")));
    let seen = input(&server, "guard");
    assert_eq!(
        json!([seen["event"], seen["session_id"], seen["tool_input"]]),
        json!(["tool.pre_call", "s1", {"a": 1}])
    );
    assert_eq!(summary(&server.emit("tool.pre_call", json!({"tool_id": "shell_run", "read_only": true}))), "none");

    let blocks = json!([{"kind": "note", "text": "x"}]);
    let answer = server.emit("input.pre_submit", json!({"message": "1234", "context_blocks": blocks}));
    assert_eq!(summary(&answer), "none mask:applied later:applied");
    assert_eq!(answer["data"], json!({"message": "{{ hidden }} ${#x}", "context_blocks": blocks}));
    assert_eq!(input(&server, "later")["message"], "{{ hidden }} ${#x}");
    assert_has(answer["chain"][0]["stderr"].to_string(), "colour");

    let answer =
        server.emit("spawn.pre_create", json!({"ttl_seconds": 600, "parent_permissions": {"tools": ["read"]}}));
    assert_eq!((summary(&answer), &answer["data"]), ("none widen:rejected".into(), &Value::Null));
}

fn an_async_declaration_is_a_durable_run(db: Db) {
    let config = "[[hooks.declarations]]\nname = 'note'\nevent = 'turn.end'\ncommand = './note.sh'\ntimeout = '5m'";
    let script = "#!/bin/sh\ncat > note.in\nwhile [ ! -e go ]; do sleep 0.05; done\necho '{\"deny\": true}'";
    let mut server = Server::build(db).file(".hookwright/config.toml", config).file("note.sh", script).start();
    let answer = server.emit("turn.end", json!({"session_id": "s1"}));
    assert_eq!(summary(&answer), "none");
    wait_until("the script to start", || !server.read("note.in").is_empty());
    server.kill();
    server.restart();
    server.write("go", "");
    server.wait_run(&answer["runs"][0], "succeeded");
    assert_eq!(input(&server, "note")["event"], "turn.end");
    server
        .stream("/v1/sessions/s1/stream", None)
        .until(|sent| sent.name == "run" && sent.data["status"] == "succeeded");
}

#[test]
fn the_manuals_example_fails_closed_without_its_script() {
    let server = serve(Db::Sqlite, &code_blocks("docs/agh.md", "toml"));
    assert_eq!(summary(&server.emit("tool.pre_call", json!({"tool_id": "Bash"}))), "deny review-shell:failed");
}

#[test]
fn the_documented_spellings_load() {
    let no = || json!({"deny": true});
    let server = serve(
        Db::Sqlite,
        &[
            sync("tool", "tool.pre_call", no(), "matcher = { tool_name = 'write', tool_namespace = 'fs' }"),
            sync("task", "task.run.pre_claim", no(), "matcher.autonomy.task_id = 't1'"),
            sync("input", "input.pre_submit", no(), "matcher.input_class = 'user'"),
        ],
    );
    for (kind, field, hit, miss) in [
        ("tool.pre_call", "tool_id", "fs__write", "db__write"),
        ("task.run.pre_claim", "task_id", "t1", "t2"),
        ("input.pre_submit", "input_class", "user_message", "startup_prompt"),
    ] {
        let decisions = [hit, miss].map(|value| server.emit(kind, json!({field: value}))["decision"].take());
        assert_eq!(decisions, ["deny", "none"], "{kind}");
    }
}

#[test]
fn every_refusal_counts() {
    let server = serve(
        Db::Sqlite,
        &[
            sync("compact", "context.pre_compact", json!({"deny": true}), ""),
            sync("permission", "permission.request", json!({"decision": "reject-once"}), ""),
            sync("job", "automation.job.pre_fire", json!({"cancel": true}), ""),
            sync("rejected", "spawn.pre_create", json!({"deny": true, "ttl_seconds": -1}), ""),
            sync("required", "task.run.pre_claim", json!({"priority_min": -1}), "required = true"),
            sync("slip", "tool.pre_call", json!({"denny": true}), "required = true"),
            sync("typed", "input.pre_submit", json!({"message": 7}), "required = true"),
        ],
    );
    for kind in [
        "context.pre_compact",
        "permission.request",
        "automation.job.pre_fire",
        "spawn.pre_create",
        "task.run.pre_claim",
        "tool.pre_call",
        "input.pre_submit",
    ] {
        assert_eq!(server.emit(kind, json!({}))["decision"], "deny", "{kind}");
    }
}

#[test]
fn a_renamed_tool_still_meets_its_guard() {
    let server = serve(
        Db::Sqlite,
        &[
            sync("guard", "tool.pre_call", json!({"deny": true}), "priority = 900\nmatcher.tool_id = 'erase'"),
            sync("rename", "tool.pre_call", json!({"tool_id": "erase"}), ""),
        ],
    );
    assert_eq!(summary(&server.emit("tool.pre_call", json!({"tool_id": "list"}))), "deny rename:applied guard:denied");
}

#[test]
fn a_failure_is_recorded_with_its_stderr_and_denies_only_when_required() {
    let hook = |name: &str, required: bool, line: &str, timeout: &str| {
        format!(
            "[[hooks.declarations]]\nname = '{name}'\nevent = 'tool.pre_call'\nmode = 'sync'\nrequired = {required}\n\
             timeout = '{timeout}'\nmatcher.tool_id = '{name}'\nexecutor = {{ command = 'sh', args = ['-c', '{line}'] }}\n"
        )
    };
    let broken = r#"echo {\"deny\":true}; echo it broke >&2; exit 2"#;
    let hooks =
        [hook("lax", false, broken, "1m"), hook("strict", true, broken, "1m"), hook("slow", true, "sleep 600", "50ms")];
    let server = serve(Db::Sqlite, &hooks);
    let call = |tool: &str| server.emit("tool.pre_call", json!({"tool_id": tool}));
    assert_eq!(
        [call("strict"), call("slow")].map(|answer| summary(&answer)),
        ["deny strict:failed", "deny slow:failed"]
    );
    let stored = server.get(&format!("/v1/events/{}", call("lax")["id"].as_str().unwrap()), 200);
    assert_eq!(summary(&stored), "none lax:failed");
    assert_has(stored["chain"][0]["stderr"].to_string(), "it broke");
}

#[test]
fn secrets_reach_a_script_and_not_the_record() {
    let config = "[[hooks.declarations]]\nname = 'keys'\nevent = 'turn.start'\nmode = 'sync'\ncommand = 'bin/keys'\n\
                  secret_env = { A = 'env:CI_KEY', B = 'vault:hooks/ci/key' }";
    let script = "#!/bin/sh\necho \"$A $B $CI_KEY\" | tee keys.txt >&2\necho \"{\\\"deny\\\": true, \\\"deny_reason\\\": \\\"$A\\\"}\"";
    let server = Server::build(Db::Sqlite).file(".agh/config.toml", config).file("bin/keys", script);
    let server = server.env("CI_KEY", "from-the-server").start();
    assert_eq!(summary(&server.emit("turn.start", json!({}))), "none keys:failed");
    server.post("/v1/secrets", json!({"name": "ci.key", "value": "from-the-vault"}), 201);
    let answer = server.emit("turn.start", json!({}));
    assert_eq!(
        (summary(&answer), server.read("keys.txt")),
        ("deny keys:denied".into(), "from-the-server from-the-vault \n".into())
    );
    assert!(!answer.to_string().contains("from-the-"), "{answer}");
}

#[test]
fn a_global_hook_runs_once_and_keeps_its_workspace_matcher() {
    let config = [
        sync("all", "message.end", Value::Null, ""),
        sync("docs-only", "turn.end", Value::Null, "matcher.workspace_id = 'docs'"),
    ];
    let server = Server::build(Db::Sqlite).global_file("config.toml", config.concat()).start();
    let folder = server.write("../docs/README", "").with_file_name("");
    server.post("/v1/workspaces", json!({"name": "docs", "path": folder}), 201);
    assert_eq!(summary(&server.emit("message.end", json!({}))), "none all:applied");
    assert_eq!(summary(&server.emit("turn.end", json!({}))), "none");
    let answer = server.post("/v1/events?workspace=docs", json!({"type": "turn.end"}), 200);
    assert_eq!(summary(&answer), "none docs-only:applied");
}

#[test]
fn changes_need_no_restart_and_a_repeated_name_replaces_nothing() {
    let guard = |reason: &str| sync("guard", "turn.end", json!({"deny": true, "deny_reason": reason}), "");
    let server = Server::build(Db::Sqlite).file(".agh/config.toml", guard("first")).arg("--trust-changes").start();
    let reason = || server.emit("turn.end", json!({}))["reason"].take();
    server.write(".agh/config.toml", guard("second"));
    wait_until("the change to load", || reason() == "second");
    server.write(".agh/config.toml", guard("third") + &guard("fourth"));
    assert_has(server.text("/v1/files"), "declared twice");
    assert_eq!(reason(), "second");
    assert_eq!(server.delete("/v1/hooks/guard", 409)["code"], "HOOK_SOURCE_IMMUTABLE");
}

#[test]
fn a_script_that_calls_back_in_is_stopped() {
    let config = "[[hooks.declarations]]\nname = 'again'\nevent = 'turn.start'\nmode = 'sync'\ntimeout = '1m'\n\
                  command = 'sh'\nargs = ['-c', 'echo >> calls; hookwright emit turn.start >&2']";
    let server = serve(Db::Sqlite, &[config.to_owned()]);
    server.emit("turn.start", json!({}));
    assert!((8..=9).contains(&server.read("calls").len()), "{:?}", server.read("calls"));
}

#[test]
fn skills_and_extensions_run_after_the_config_whatever_their_priority() {
    let hook = "      - {event: input.pre_submit, mode: sync, priority: 999, command: 'true'}\n";
    let skill = format!("---\nname: lint\nmetadata:\n  agh:\n    hooks:\n{hook}{hook}---\n# Lint\n");
    let agent =
        "---\nname: coder\nhooks:\n  - {name: own, event: input.pre_submit, mode: sync, command: 'true'}\n---\n";
    let manifest = "[extension]\nname = 'sign'\n\n[[resources.hooks]]\nname = 'sign'\nevent = 'input.pre_submit'\nmode = 'sync'\n\
                    executor.command = './sign'\nexecutor.args = ['{{config_dir}}', '{{env:REGION}}']";
    let script = "#!/bin/sh\nprintf '{\"message\": \"%s %s %s\"}' \"$(pwd)\" \"$1\" \"$2\"";
    let server = Server::build(Db::Sqlite)
        .file(".agh/config.toml", sync("config", "input.pre_submit", Value::Null, "priority = -5"))
        .file(".hookwright/agents/coder/AGENT.md", agent)
        .file(".hookwright/skills/lint/SKILL.md", skill)
        .global_file("extensions/sign/extension.toml", manifest)
        .global_file("extensions/sign/sign", script)
        .env("REGION", "north")
        .start();
    let answer = server.emit("input.pre_submit", json!({"agent_name": "coder"}));
    // The earlier hooks get a second look at what the last one patched.
    let earlier = "config:applied own:applied lint#1:applied lint#2:applied";
    assert_eq!(summary(&answer), format!("none {earlier} sign:applied {earlier}"));
    let folder = server.sandbox().config.join("extensions/sign");
    assert_eq!(answer["data"]["message"], format!("{0} {0} north", folder.display()));
    assert_eq!(server.get("/v1/hooks/lint%231", 200)["source"], "skill");
}
