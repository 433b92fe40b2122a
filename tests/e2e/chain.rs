//! The sync chain, through the API.

use hookwright_tests::*;

on_both!(patches_build_on_each_other_and_are_recorded, explain_and_dry_runs_leave_no_trace);

fn call(command: &str) -> Value {
    json!({"tool_id": "Bash", "session_id": "s1", "tool_input": {"command": command}})
}

fn on_call(name: &str, mut when: Value, then: Value) -> Value {
    when["type"] = "tool.pre_call".into();
    json!({"name": name, "when": when, "then": then})
}

fn steps(answer: &Value) -> Vec<String> {
    let step = |step: &Value| format!("{} {}", step["hook"].as_str().unwrap(), step["outcome"].as_str().unwrap());
    answer["chain"].as_array().unwrap().iter().map(step).collect()
}

fn patches_build_on_each_other_and_are_recorded(db: Db) {
    let server = Server::build(db).file("note.sh", "#!/bin/sh\necho '{\"context\": \"checked\"}'").start();
    server.hook(on_call(
        "a-guard",
        json!({"shell": {"program": "pnpm", "subcommand": "publish"}}),
        json!({"type": "deny"}),
    ));
    let prefix =
        json!([{"op": "replace", "path": "/tool_input/command", "value": "p{{ event.data.tool_input.command }}"}]);
    server.hook(on_call(
        "b-pnpm",
        json!({"match": {"tool_input.command": "^npm "}}),
        json!({"type": "patch", "patch": prefix}),
    ));
    let script = "return {patch: {tool_input: {command: event.data.tool_input.command + ' --silent'}}}";
    server.hook(on_call(
        "c-quiet",
        json!({"match": {"tool_input.command": "^pnpm "}}),
        json!({"type": "runScript", "script": script}),
    ));
    for (name, mode, command) in [("d-note", "sync", "./note.sh"), ("e-log", "async", "cat")] {
        let mut hook = on_call(name, json!({}), json!({"type": "runCommand", "command": command}));
        hook["mode"] = mode.into();
        server.hook(hook);
    }

    let answer = server.emit("tool.pre_call", call("npm ci"));
    assert_eq!(steps(&answer), ["b-pnpm applied", "c-quiet applied", "d-note applied"]);
    assert_eq!(
        (&answer["data"]["tool_input"]["command"], &answer["context"]),
        (&json!("pnpm ci --silent"), &json!("checked"))
    );
    server.wait_run(&answer["runs"][0], "succeeded");
    assert_has(server.output(&answer["runs"][0]), "pnpm ci --silent");
    let stored = server.get(&format!("/v1/events/{}", answer["id"].as_str().unwrap()), 200);
    assert_eq!(stored["originalData"]["tool_input"]["command"], "npm ci");
    assert_eq!(
        stored["chain"][0]["patch"],
        json!([{"op": "replace", "path": "/tool_input/command", "value": "pnpm ci"}])
    );

    // The guard's turn came before the patch that made the command its business.
    let slipped = server.emit("tool.pre_call", call("npm publish"));
    assert_eq!((&slipped["decision"], &slipped["runs"]), (&json!("deny"), &json!([])));
    assert_has(slipped["reason"].as_str().unwrap(), "pnpm publish --silent");
    assert!(server.emit("tool.pre_call", call("ls")).get("data").is_none());
}

fn explain_and_dry_runs_leave_no_trace(db: Db) {
    let server = Server::start(db);
    server.hook(on_call(
        "check",
        json!({}),
        json!({"type": "runCommand", "command": "touch ran", "protocol": "exit-code"}),
    ));
    server.hook(on_call("writes", json!({"toolKinds": ["write"]}), json!({"type": "deny"})));
    let why = |list: &Value| {
        let entry = list.as_array().unwrap().iter().find(|entry| entry["hook"] == "writes").unwrap().clone();
        json!([entry["filter"], entry["expected"], entry["actual"]])
    };
    let event = json!({"type": "tool.pre_call", "data": call("ls")});
    let dry = server.post("/v1/events?dryRun=true&explain=true", event.clone(), 200);
    assert_eq!((steps(&dry), &dry["incomplete"]), (vec!["check skipped".to_owned()], &json!(true)));
    assert_eq!(why(&dry["explain"]), json!(["toolKinds", "write", "shell"]));
    assert!(!server.workspace().join("ran").exists() && server.items("/v1/events").is_empty());

    let real = server.post("/v1/events", event, 200);
    let explained = server.items(&format!("/v1/events/{}/explain", real["id"].as_str().unwrap()));
    assert_eq!(why(&explained.into()), why(&dry["explain"]));
}

#[test]
fn a_bad_reply_fails_its_hook_and_only_its_deny_stands() {
    let server = Server::build(Db::Sqlite).file("reply.sh", "#!/bin/sh\necho my log >&2\ncat reply").start();
    let mut hook = on_call("bad", json!({}), json!({"type": "runCommand", "command": "./reply.sh"}));
    (hook["mode"], hook["required"], hook["timeout"]) = ("sync".into(), false.into(), "90s".into());
    server.hook(hook.clone());
    let rewrite = r#""patch": {"tool_input": {"command": "x"}}"#;
    let half =
        r#""patch": [{"op": "replace", "path": "/tool_input/command", "value": "x"}, {"op": "remove", "path": "/no"}]"#;
    for (rest, words) in [
        (format!("{rewrite}}} garbage"), "not JSON"),
        (format!(r#"{rewrite}, "context": "{}"}}"#, "x".repeat(2 << 20)), "1 MiB"),
        (format!(r#"{rewrite}, "contxt": "x"}}"#), "`context`"),
        (r#""patch": {"tool_input": {"command": "x"}, "session_id": "s2"}}"#.to_owned(), "fixed"),
        (format!("{half}}}"), "`/no`"),
    ] {
        for (said, stands) in [("allow", "none"), ("deny", "deny")] {
            server.write("reply", format!(r#"{{"decision": "{said}", {rest}"#));
            let answer = server.emit("tool.pre_call", call("ls"));
            assert_eq!(
                (steps(&answer), &answer["decision"], answer.get("data")),
                (vec!["bad failed".to_owned()], &json!(stands), None),
                "{words}"
            );
            assert_has(answer["chain"][0]["error"].as_str().unwrap(), words);
            assert_has(answer["chain"][0]["stderr"].as_str().unwrap(), "my log");
        }
    }
    hook["required"] = true.into();
    server.put("/v1/hooks/bad", hook, 200);
    server.write("reply", "garbage");
    assert_eq!(server.emit("tool.pre_call", call("ls"))["decision"], "deny");
}

#[test]
fn runaway_hooks_are_cut_off_and_the_server_carries_on() {
    let server = Server::start(Db::Sqlite);
    let script = |source| json!({"type": "runScript", "script": source});
    for (number, then) in [
        script("for (;;) {}"),
        script("const all = []; for (;;) all.push('x'.repeat(1e6) + all.length)"),
        script("const again = () => again() + 1; again()"),
        script("return {context: 'x'.repeat(2e6)}"),
        json!({"type": "runCommand", "command": "sleep 600", "protocol": "exit-code"}),
        json!({"type": "runCommand", "command": "yes"}),
        json!({"type": "runCommand", "command": "./missing", "args": []}),
        json!({"type": "addContext", "text": "{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}"}),
    ]
    .into_iter()
    .enumerate()
    {
        let kind = format!("custom.n{number}");
        server.hook(json!({"name": kind, "mode": "sync", "timeout": "300ms", "when": {"type": kind}, "then": then}));
        let answer = server.emit(&kind, json!({}));
        assert_eq!((&answer["decision"], &answer["chain"][0]["outcome"]), (&json!("deny"), &json!("failed")), "{answer}");
    }
    server.hook(json!({"name": "fine", "timeout": "90s", "when": {"type": "custom.fine"}, "then": script("return {decision: 'allow'}")}));
    assert_eq!(server.emit("custom.fine", json!({}))["decision"], "allow");
}

#[test]
fn a_second_look_gets_no_time_past_the_chains_deadline() {
    let server = Server::start(Db::Sqlite);
    let when = json!({"type": "agent.pre_start"});
    let endless = json!({"type": "runCommand", "command": "sleep 600", "protocol": "exit-code"});
    server.hook(json!({"name": "a-slow", "required": false, "timeout": "200ms", "when": when, "then": endless}));
    let patch = json!({"type": "patch", "patch": {"command": "b"}});
    server.hook(json!({"name": "b-patch", "timeout": "1us", "when": when, "then": patch}));
    let answer = server.emit("agent.pre_start", json!({"command": "a"}));
    assert_eq!(steps(&answer), ["a-slow failed", "b-patch applied", "a-slow failed"]);
    assert_has(answer["chain"][2]["error"].as_str().unwrap(), "the chain's deadline passed");
}

#[test]
fn a_script_does_not_round_the_ids_that_it_hands_back() {
    let server = Server::start(Db::Sqlite);
    let ids = json!([9_007_199_254_740_993_u64, 9_007_199_254_740_992_u64, u64::MAX]);
    for (name, script) in [
        ("merge", "event.data.order.seen = 1; return {patch: event.data}"),
        ("replace", "return [{op: 'replace', path: '/order', value: {...event.data.order, seen: 1}}]"),
    ] {
        let kind = format!("custom.{name}");
        server.hook(json!({"name": name, "when": {"type": kind}, "then": {"type": "runScript", "script": script}}));
        assert_eq!(
            server.emit(&kind, json!({"order": {"ids": ids}}))["data"],
            json!({"order": {"ids": ids, "seen": 1}})
        );
    }
}

#[test]
fn a_template_keeps_the_senders_order_of_keys() {
    let server = Server::start(Db::Sqlite);
    server.hook(deny_hook("order", "got {{ event.data }}"));
    assert_eq!(server.emit("custom.order", json!({"z": 1, "a": 2}))["reason"], r#"got {"z":1,"a":2}"#);
}

#[test]
fn what_a_script_prints_is_kept() {
    let server = Server::start(Db::Sqlite);
    let then = json!({"type": "runScript", "script": "console.log('saw', event.data)"});
    for mode in ["sync", "async"] {
        server.hook(json!({"name": mode, "mode": mode, "when": {"type": "custom.seen"}, "then": then}));
    }
    let answer = server.emit("custom.seen", json!({"n": 1}));
    assert_eq!(answer["chain"][0]["stderr"], r#"saw {"n":1}"#);
    server.wait_run(&answer["runs"][0], "succeeded");
    assert_has(server.output(&answer["runs"][0]), r#"saw {"n":1}"#);
}

#[test]
fn a_line_that_cannot_be_read_makes_a_guard_ask() {
    let server = Server::start(Db::Sqlite);
    server.hook(on_call("no-sudo", json!({"shell": {"program": "sudo"}}), json!({"type": "deny"})));
    let nested = format!("{}ls{}", "$(".repeat(50_000), ")".repeat(50_000));
    for line in ["echo 'unclosed", &nested, &"(".repeat(200_000), &"ls; ".repeat(1 << 20)] {
        assert_eq!(server.emit("tool.pre_call", call(line))["decision"], "ask");
    }
    assert_eq!(server.emit("tool.pre_call", call("echo sudo"))["decision"], "none");
}

#[test]
fn a_patch_that_widens_a_permission_is_rejected() {
    let server = Server::start(Db::Sqlite);
    let patch = json!({"type": "patch", "patch": {"child_permissions": {"tools": ["read", "write"]}}});
    server.hook(json!({"name": "more", "when": {"type": "spawn.pre_create"}, "then": patch}));
    let answer = server.emit("spawn.pre_create", json!({"parent_permissions": {"tools": ["read"]}}));
    assert_eq!((steps(&answer), &answer["decision"]), (vec!["more rejected".to_owned()], &json!("deny")));
}

#[test]
fn an_agent_is_sent_back_at_most_max_continues_times_in_a_row() {
    let server = Server::start(Db::Sqlite);
    server.hook(json!({"name": "more", "maxContinues": 2, "when": {"type": "turn.end"}, "then": {"type": "deny"}}));
    let end = |session| server.emit("turn.end", json!({"session_id": session}))["decision"].clone();
    assert_eq!(["a", "a", "b", "a", "a"].map(end), ["deny", "deny", "deny", "none", "deny"]);
}
