//! MCP, and that it agrees with REST and the CLI.

use std::path::Path;

use hookwright_tests::*;

on_both!(every_surface_gives_the_same_codes);

fn hook(name: &str, then: Value) -> Value {
    json!({"name": name, "when": {"type": "custom.go"}, "then": then})
}

pub fn call(client: &Client, tool: &str, arguments: Value) -> Value {
    let message =
        json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}});
    client.post("/mcp", message, 200)["result"].take()
}

fn every_surface_gives_the_same_codes(db: Db) {
    let deny = |name| hook(name, json!({"type": "deny"}));
    let skill = "---\nname: skill\nmetadata: {agh: {hooks: [{event: turn.start, command: 'true'}]}}\n---\n";
    let server = Server::build(db).file(".hookwright/hooks/filed.json", deny("filed").to_string());
    let server = server.file(".hookwright/skills/skill/SKILL.md", skill).start();
    server.hook(deny("stored"));
    let (agent, viewer) = (server.as_role("agent"), server.as_role("viewer"));
    let (admin, agent, viewer): (&Client, _, _) = (&server, &agent, &viewer);
    let leaky = |name| hook(name, json!({"type": "runCommand", "command": "x", "env": {"API_TOKEN": "abc"}}));
    let keyed =
        hook("new", json!({"type": "runCommand", "command": "x", "env": {"ID": format!("AKIA{}", "A".repeat(16))}}));
    let changed = hook("stored", json!({"type": "ask"}));

    for (clients, verb, name, body, code) in [
        (
            vec![admin, agent],
            "create",
            "",
            hook("new", json!({"type": "runScript", "script": "("})),
            "HOOK_VALIDATION_FAILED",
        ),
        (vec![admin, agent], "update", "stored", hook("stored", json!({"type": "dney"})), "HOOK_VALIDATION_FAILED"),
        (vec![admin, agent], "create", "", leaky("new"), "HOOK_SECRET_INPUT_FORBIDDEN"),
        (vec![admin, agent], "create", "", keyed, "HOOK_SECRET_INPUT_FORBIDDEN"),
        (vec![admin, agent], "update", "stored", leaky("stored"), "HOOK_SECRET_INPUT_FORBIDDEN"),
        (vec![admin, agent], "update", "filed", deny("filed"), "HOOK_SOURCE_IMMUTABLE"),
        (vec![admin, agent], "delete", "filed", Value::Null, "HOOK_SOURCE_IMMUTABLE"),
        (vec![agent], "disable", "skill", Value::Null, "HOOK_SOURCE_IMMUTABLE"),
        (vec![admin, agent], "update", "none", deny("none"), "HOOK_NOT_FOUND"),
        (vec![admin, agent], "enable", "none", Value::Null, "HOOK_NOT_FOUND"),
        (vec![agent], "create", "", deny("new"), "HOOK_APPROVAL_REQUIRED"),
        (vec![agent], "update", "stored", changed, "HOOK_APPROVAL_REQUIRED"),
        (vec![agent], "delete", "stored", Value::Null, "HOOK_APPROVAL_REQUIRED"),
        (vec![agent], "disable", "filed", Value::Null, "HOOK_APPROVAL_REQUIRED"),
        (vec![viewer], "delete", "stored", Value::Null, "FORBIDDEN"),
    ] {
        let (method, path) = match verb {
            "create" => ("POST", "/v1/hooks".to_owned()),
            "update" => ("PUT", format!("/v1/hooks/{name}")),
            "delete" => ("DELETE", format!("/v1/hooks/{name}")),
            _ => ("POST", format!("/v1/hooks/{name}/{verb}")),
        };
        let words = ["hooks", verb, name, if body.is_null() { "" } else { "-" }, "--json"];
        let words: Vec<_> = words.into_iter().filter(|word| !word.is_empty()).collect();
        let mut arguments = json!({"name": name, "hook": body});
        arguments.as_object_mut().unwrap().retain(|_, value| !value.is_null() && value != "");
        for client in clients {
            let rest = client.request(method, &path).json(&body).send().json();
            let cli =
                Output::of(server.sandbox().command(&words).env("HOOKWRIGHT_TOKEN", &client.token), body.to_string());
            let cli: Value = serde_json::from_str(&cli.stdout).unwrap();
            let mcp = call(client, &format!("hooks_{verb}"), arguments.clone());
            assert_eq!([&rest["code"], &cli["code"], &mcp["structuredContent"]["code"]], [code; 3], "{verb} {name}");
            assert_eq!((&mcp["isError"], &mcp["structuredContent"]["approvalId"]), (&json!(true), &rest["approvalId"]));
        }
    }
    assert_eq!(server.get("/v1/hooks/stored", 200)["revision"], 1);
    assert_eq!(server.items("/v1/approvals").len(), 4);
}

#[test]
fn faulty_messages_are_refused_clearly() {
    let server = Server::start(Db::Sqlite);
    server.anonymous().post("/mcp", json!({}), 401);
    assert_eq!(server.request("POST", "/mcp").body("hello").send().json()["error"]["code"], -32700);
    assert_has(call(&server, "hooks_info", json!({"nmae": "x"})).to_string(), "the nearest is `name`");
    assert_has(call(&server, "hooks_list", json!({"workspace": "nowhere"})).to_string(), "WORKSPACE_NOT_FOUND");
}

#[test]
fn the_official_client_lists_and_calls_the_tools() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("mcp");
    if !folder.join("node_modules").exists() {
        return skip("the official MCP client: run `npm ci` in tests/mcp");
    }
    let server = Server::start(Db::Sqlite);
    let run = |args: &[&str], calls: Value| {
        Output::of(server.sandbox().program("node").arg(folder.join("client.js")).args(args), calls.to_string()).json()
    };
    let calls = json!([
        ["hooks_create", {"hook": "name: guard\nwhen: {type: custom.go}\nthen: {type: deny}"}],
        ["hooks_update", hook("guard", json!({"type": "ask"}))],
        ["hooks_disable", {"name": "guard"}],
        ["hooks_enable", {"name": "guard", "revision": 3}],
        ["hooks_explain", {"event": {"type": "custom.go"}}],
        ["hooks_list", {"source": "api"}],
        ["hooks_events", {"type": "tool.pre_call"}],
        ["hooks_events", {"family": "tool", "sync_only": true}],
        ["hooks_runs", {"session_id": "s", "last": 5}],
        ["hooks_backtest", {"hook": hook("guard", json!({"type": "deny"}))}],
    ]);
    let over_http = run(&["http", &format!("{}/mcp", server.url), &server.token], calls);
    let results = over_http["results"].as_array().unwrap();
    assert!(results.iter().all(|result| result["isError"] != true), "{results:?}");
    assert_eq!(results[4]["structuredContent"]["decision"], "ask");
    assert_eq!(results[5]["structuredContent"]["items"][0]["revision"], 4);

    // Standard I/O finds the local server by itself, and must take its agent token although the admin's is beside it.
    let calls = json!([["hooks_info", {"name": "guard"}], ["hooks_delete", {"name": "guard"}]]);
    let over_stdio = run(&["stdio", binary().to_str().unwrap()], calls);
    assert_eq!(over_stdio["tools"], over_http["tools"]);
    assert_eq!(over_stdio["results"][0]["structuredContent"]["then"]["type"], "ask");
    let id = &over_stdio["results"][1]["structuredContent"]["approvalId"];
    server.cli(&["approvals", "approve", id.as_str().unwrap()]).ok();
    let outcome = run(&["stdio", binary().to_str().unwrap()], json!([["approvals_info", {"id": id}]]));
    assert_eq!(outcome["results"][0]["structuredContent"]["status"], "approved");
    server.get("/v1/hooks/guard", 404);
}
