//! Managing stored hooks.

use hookwright_tests::*;

on_both!(a_hook_lives_through_its_revisions, a_bad_hook_changes_nothing, a_backtest_shows_what_a_draft_would_change);

fn guard(reason: &str) -> Value {
    json!({"name": "guard", "when": {"type": "custom.go"}, "then": {"type": "deny", "reason": reason}})
}

fn a_hook_lives_through_its_revisions(db: Db) {
    let mut server = Server::start(db);
    let reason = |server: &Server| server.emit("custom.go", json!({}))["reason"].clone();
    let created = server.request("POST", "/v1/hooks").json(&guard("one")).expect(201);
    assert_eq!((reason(&server), &created.json()["mode"]), (json!("one"), &json!("sync")));
    assert_eq!(server.post("/v1/hooks", guard("again"), 409)["code"], "ALREADY_EXISTS");

    // What was read can be sent back as it is, but only by whoever has seen the newest revision.
    let mut edited = created.json();
    edited["then"]["reason"] = "two".into();
    let put = || server.request("PUT", "/v1/hooks/guard").header("if-match", created.header("etag")).json(&edited);
    assert_eq!(put().expect(200).json()["revision"], 2);
    put().expect(412);
    assert_eq!(reason(&server), "two");

    server.post("/v1/hooks/guard/disable", json!({}), 200);
    server.restart();
    assert_eq!(reason(&server), Value::Null);
    server.post("/v1/hooks/guard/enable", json!({}), 200);
    assert_eq!(reason(&server), "two");

    let revisions = server.items("/v1/hooks/guard/revisions");
    assert_eq!(revisions.len(), 4);
    assert_has(revisions[2]["diff"].as_str().unwrap(), "+  reason: two");
    server.delete("/v1/hooks/guard", 204);
    assert_eq!((reason(&server), &server.get("/v1/hooks/guard", 404)["code"]), (Value::Null, &json!("HOOK_NOT_FOUND")));
}

fn a_bad_hook_changes_nothing(db: Db) {
    let server = Server::start(db);
    server.hook(guard("one"));
    for (body, pointer, words) in [
        ("name: guard\nwhen: {type: custom.go, patern: [a]}\nthen: {type: deny}", "/when/patern", "`patterns`"),
        (
            "name: guard\nwhen: {type: gitPush}\nthen: {type: runCommand, command: 'x {{ event.id }}'}",
            "/then/command",
            "`args`",
        ),
        ("name: guard\nwhen: {type: custom.go}\nthen: {type: runScript, script: 'return ('}", "/then/script", "yntax"),
        (
            "name: guard\nwhen: {type: gitPush}\nmode: sync\nthen: {type: runCommand, command: x}",
            "/mode",
            "nobody waits",
        ),
        ("{\"name\": \"guard\", ", "", "not valid"),
    ] {
        for (method, path) in [
            ("POST", "/v1/hooks"),
            ("PUT", "/v1/hooks/guard"),
            ("POST", "/v1/hooks/validate"),
            ("POST", "/v1/hooks/backtest"),
        ] {
            let problem = server.request(method, path).body(body).expect(422).json();
            assert_eq!(
                (&problem["code"], &problem["errors"][0]["pointer"]),
                (&json!("HOOK_VALIDATION_FAILED"), &json!(pointer))
            );
            assert_has(problem["errors"][0]["message"].as_str().unwrap(), words);
        }
    }
    assert_eq!(server.get("/v1/hooks/guard", 200)["revision"], 1);
}

fn a_backtest_shows_what_a_draft_would_change(db: Db) {
    let server = Server::start(db);
    let call = |command| json!({"tool_id": "Bash", "tool_input": {"command": command}});
    let ids = ["ls", "sudo ls", "npm ci", "sudo npm ci"]
        .map(|command| server.emit("tool.pre_call", call(command))["id"].clone());
    let on = |name, program, action| json!({"name": name, "when": {"type": "tool.pre_call", "shell": {"program": program}}, "then": {"type": action}});
    // This one came after the events, and what it does is not the draft's doing.
    server.hook(on("no-npm", "npm", "ask"));

    let result = server.post("/v1/hooks/backtest", on("no-sudo", "sudo", "deny"), 200);
    assert_eq!([&result["scanned"], &result["matched"], &result["changed"]], [4, 2, 2]);
    let rows: Vec<_> =
        result["items"].as_array().unwrap().iter().map(|row| json!([row["id"], row["before"], row["after"]])).collect();
    assert_eq!(rows, [json!([ids[3], "ask", "deny"]), json!([ids[1], "none", "deny"])]);

    let narrowed = server.post("/v1/hooks/backtest", json!({"hook": on("no-npm", "pnpm", "ask"), "limit": 1}), 200);
    assert_eq!(json!([narrowed["matched"], narrowed["changed"], narrowed["truncated"]]), json!([0, 1, true]));

    let sample = json!({"hook": on("no-sudo", "sudo", "deny").to_string(), "event": {"type": "tool.pre_call", "data": call("pwd")}});
    assert_eq!(server.post("/v1/hooks/backtest", sample, 200)["items"][0]["explanation"]["actual"], "pwd");

    let command = json!({"type": "runCommand", "command": "touch ran", "protocol": "exit-code"});
    server.write("draft.json", json!({"when": {"type": "tool.pre_call"}, "then": command}).to_string());
    let printed = server.cli(&["hooks", "backtest", "draft.json"]).ok();
    assert_has(&printed, "fires for 4");
    assert_has(&printed, "were skipped");
    assert!(!server.workspace().join("ran").exists());
    assert_eq!(server.get("/v1/stats", 200)["events"], 4);
    server.get("/v1/hooks/no-sudo", 404);
}

#[test]
fn a_hook_can_name_its_workspace() {
    let server = Server::start(Db::Sqlite);
    let placed = |workspace: &str| {
        let mut hook = guard("no");
        hook["workspace"] = workspace.into();
        hook
    };
    server.post("/v1/hooks", placed("nowhere"), 404);
    assert_eq!(server.post("/v1/hooks?workspace=app", placed("*"), 422)["errors"][0]["pointer"], "/workspace");
    let limited = server.post("/v1/tokens", json!({"name": "limited", "role": "admin", "workspaces": ["app"]}), 201);
    server.with_token(limited["token"].as_str().unwrap()).post("/v1/hooks", placed("*"), 403);
    assert_eq!(server.post("/v1/hooks", placed("*"), 201)["workspace"], "*");
    assert_eq!(server.put("/v1/hooks/guard", placed("*"), 200)["workspace"], "*");
}

#[test]
fn a_file_updates_the_hook_that_it_names() {
    let server = Server::start(Db::Sqlite);
    server.hook(guard("one"));
    server.write("draft.json", guard("two").to_string());
    assert_has(server.cli(&["hooks", "update", "draft.json"]).ok(), "`guard` is at revision 2");
}

#[test]
fn a_call_cannot_take_the_name_or_the_source_of_a_fixed_hook() {
    let server = Server::build(Db::Sqlite).file(".hookwright/hooks/guard.json", guard("no").to_string()).start();
    let with = |name: &str, source: &str| {
        let mut hook = guard("other");
        (hook["name"], hook["source"]) = (name.into(), source.into());
        hook
    };
    for (name, source) in [("guard", "api"), ("protect-hookwright", "api"), ("free", "skill")] {
        assert_eq!(server.post("/v1/hooks", with(name, source), 409)["code"], "HOOK_SOURCE_IMMUTABLE", "{name}");
    }
    server.post("/v1/hooks", with("free", "api"), 201);
}
