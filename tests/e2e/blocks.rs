//! Blocks: where they come from, how they are called, and how they fail.

use hookwright_tests::*;

use crate::commands::{fire, is_alive, pid_in, run_path, shell_hook};

on_both!(a_block_is_managed_and_executed_as_a_run, a_hook_fills_params_from_its_event, blocks_call_blocks);

const ECHO: &str = "#!/bin/sh\necho working >&2\ncat\n";

/// Uploads a block of one file. `manifest` adds keys to the manifest.
pub fn upload(server: &Client, name: &str, entry: &str, code: &str, mut manifest: Value) {
    (manifest["name"], manifest["entryPoint"]) = (name.into(), entry.into());
    server.post("/v1/blocks", json!({"manifest": manifest, "files": {entry: code}}), 201);
}

/// Uploads a JavaScript block whose handler has this body.
pub fn handler(server: &Client, name: &str, body: &str, manifest: Value) {
    let start = "const codebolt = require('@codebolt/codeboltjs');";
    let code = format!("{start} codebolt.onActionBlockInvocation(async ({{ params, event }}) => {{ {body} }});");
    upload(server, name, "index.js", &code, manifest);
}

pub fn execute(server: &Client, name: &str, params: Value) -> Value {
    server.post(&format!("/v1/blocks/{name}/execute"), json!({"params": params}), 200)
}

#[track_caller]
pub fn result_of(server: &Client, name: &str, params: Value) -> Value {
    let answer = execute(server, name, params);
    assert_eq!(answer["status"], "succeeded", "{answer}\n{}", server.output(&answer["runId"]));
    answer["result"].clone()
}

#[track_caller]
pub fn error_of(server: &Client, name: &str) -> String {
    let answer = execute(server, name, json!({}));
    assert_eq!(answer["status"], "failed", "{answer}");
    answer["error"].as_str().unwrap().to_owned()
}

fn says(word: &str) -> String {
    format!("#!/bin/sh\necho '\"{word}\"'\n")
}

fn a_block_is_managed_and_executed_as_a_run(db: Db) {
    let mut server = Server::start(db);
    let inputs = json!([{"name": "text", "type": "string", "required": true}, {"name": "times", "type": "number", "default": 2}]);
    upload(&server, "echo", "bin/main.sh", ECHO, json!({"inputs": inputs}));
    server.restart();

    let answer = execute(&server, "echo", json!({"text": "hi"}));
    assert_eq!(answer["result"]["params"], json!({"text": "hi", "times": 2}));
    assert_eq!(server.wait_run(&answer["runId"], "succeeded")["result"], answer["result"]);
    assert_has(server.output(&answer["runId"]), "working");
    let refused = server.post("/v1/blocks/echo/execute", json!({"params": {"text": 5}}), 422);
    assert_eq!(refused["errors"][0]["pointer"], "/params/text");
    assert_eq!(server.items("/v1/runs").len(), 1);
    server.as_role("viewer").post("/v1/blocks/echo/execute", json!({"params": {"text": "hi"}}), 403);

    let changed = json!({"manifest": "name: echo\nentryPoint: main.sh", "files": {"main.sh": says("changed")}});
    server.post("/v1/blocks", changed.clone(), 409);
    server.as_role("agent").put("/v1/blocks/echo", changed.clone(), 403);
    server.put("/v1/blocks/echo", changed.clone(), 200);
    assert_eq!(server.get("/v1/blocks/echo", 200)["files"], changed["files"]);
    assert_eq!(result_of(&server, "echo", json!({})), "changed");

    let escaping = json!({"manifest": {"name": "out", "entryPoint": "a.sh"}, "files": {"a.sh": "", "../b.sh": ""}});
    assert_eq!(server.post("/v1/blocks", escaping, 422)["errors"][0]["pointer"], "/files/..~1b.sh");
    server.delete("/v1/blocks/echo", 204);
    server.post("/v1/blocks/echo/execute", json!({}), 404);
}

fn a_hook_fills_params_from_its_event(db: Db) {
    let server = Server::start(db);
    let inputs =
        ["memoryId", "filePath", "label"].map(|name| json!({"name": name, "type": "string", "required": true}));
    upload(&server, "echo", "main.sh", ECHO, json!({"metadata": {"inputs": inputs}}));
    let then = json!({"type": "runActionBlock", "actionBlockId": "echo", "params": {"label": "{{ event.type }}"}});
    shell_hook(&server, "go", "", json!({"then": then}));

    let event = json!({"type": "custom.go", "session": "s1", "data": {"file_path": "a.ts", "label": "unused"}});
    let result = server.wait_run(&server.post("/v1/events", event, 200)["runs"][0], "succeeded")["result"].clone();
    assert_eq!(result["params"], json!({"label": "custom.go", "memoryId": "s1", "filePath": "a.ts"}));
    assert_eq!(result["event"]["session"], "s1");
    assert_has(server.wait_run(&fire(&server, "go", json!({})), "failed")["error"].as_str().unwrap(), "memoryId");
}

#[test]
fn project_hides_api_hides_global_and_changes_wait_for_trust() {
    let manifest = "name: which\nentryPoint: main.sh\n";
    let server = Server::build(Db::Sqlite)
        .global_file("actionblocks/one/actionblock.yml", manifest)
        .global_file("actionblocks/one/main.sh", says("global"))
        .start();
    assert_eq!(result_of(&server, "which", json!({})), "global");
    server.delete("/v1/blocks/which", 409);
    upload(&server, "which", "main.sh", &says("api"), json!({}));

    server.write(".codebolt/actionblocks/two/main.sh", says("project"));
    server.write(".codebolt/actionblocks/two/actionblock.yaml", manifest);
    server.get("/v1/files", 200);
    assert_eq!(result_of(&server, "which", json!({})), "api");
    server.cli(&["trust", "--yes"]).ok();
    assert_eq!(result_of(&server, "which", json!({})), "project");
    assert_eq!(server.get("/v1/blocks/which", 200)["shadows"], json!(["api", "global"]));
    assert_eq!(server.items("/v1/blocks").iter().filter(|block| block["name"] == "which").count(), 1);

    server
        .write(server.sandbox().config.join("actionblocks/one/actionblock.yml"), manifest.replace("which", "renamed"));
    wait_until("the reload", || server.items("/v1/blocks").iter().any(|block| block["name"] == "renamed"));
}

#[test]
fn a_sync_block_decides() {
    let server = Server::start(Db::Sqlite);
    upload(&server, "gate", "main.sh", "#!/bin/sh\necho '{\"decision\": \"deny\", \"reason\": \"closed\"}'", json!({}));
    let then = json!({"type": "runActionBlock", "actionBlockId": "gate"});
    shell_hook(&server, "go", "", json!({"then": then, "mode": "sync", "timeout": "60s"}));
    assert_eq!(server.emit("custom.go", json!({}))["reason"], "closed");
}

#[test]
fn each_way_to_fail_is_named() {
    if !have("node") {
        return;
    }
    let server = Server::start(Db::Sqlite);
    let programs = [
        ("a.sh", "#!/bin/sh\necho no disk >&2; exit 4", "status 4: no disk"),
        ("a.sh", "#!/bin/sh\necho hello", "not JSON"),
        ("a.js", "console.log('bye')", "without connecting"),
        ("a.js", "require('left-padding')", "`left-padding`"),
        ("a.js", "import 'left-padding'", "`left-padding`"),
        ("a.js", "let = = 1", "SyntaxError"),
        ("a.js", "setInterval(() => {}, 1000)", "did not connect"),
        ("a.js", "require('@codebolt/codeboltjs')", "without a result"),
    ];
    for (at, (entry, code, expected)) in programs.into_iter().enumerate() {
        upload(&server, &format!("p{at}"), entry, code, json!({}));
        assert_has(error_of(&server, &format!("p{at}")), expected);
    }
    let handlers = [
        ("throw new Error('no luck')", "no luck"),
        ("process.exit(3)", "status 3"),
        ("return { success: false, error: 'no luck' }", "no luck"),
        ("return { count: 'many' }", "/result/count"),
        ("await codebolt.browser.goToPage('x')", "codebolt.browser.goToPage is not supported"),
        ("await new Promise(() => {})", "never happen"),
    ];
    for (at, (body, expected)) in handlers.into_iter().enumerate() {
        handler(&server, &format!("h{at}"), body, json!({"outputs": [{"name": "count", "type": "number"}]}));
        assert_has(error_of(&server, &format!("h{at}")), expected);
    }
}

#[test]
fn missing_node_is_named() {
    let server = Server::build(Db::Sqlite).env("PATH", "/nonexistent").start();
    handler(&server, "js", "", json!({}));
    assert_has(error_of(&server, "js"), "Node.js");
}

#[test]
fn a_kept_alive_block_serves_many_calls_until_it_breaks_or_changes() {
    if !have("node") {
        return;
    }
    let mut server = Server::start(Db::Sqlite);
    let body = "console.log('call', params.n); if (params.crash) process.exit(1); \
        if (params.hang) { require('fs').writeFileSync(params.hang, process.pid + '\\n'); for (;;); } return process.pid";
    handler(&server, "once", body, json!({}));
    handler(&server, "kept", body, json!({"keepAlive": true}));
    let pid = |name| u32::try_from(result_of(&server, name, json!({})).as_u64().unwrap()).unwrap();
    assert!(!is_alive(pid("once")));
    let first = pid("kept");
    let second = execute(&server, "kept", json!({"n": 2}));
    assert_eq!((&second["result"], server.output(&second["runId"]).as_str()), (&json!(first), "call 2\n"));

    assert_eq!(execute(&server, "kept", json!({"crash": true}))["status"], "failed");
    let params = json!({"hang": server.workspace().join("pid")});
    shell_hook(
        &server,
        "hang",
        "",
        json!({"then": {"type": "runActionBlock", "actionBlockId": "kept", "params": params}}),
    );
    let id = fire(&server, "hang", json!({}));
    let hanging = pid_in(&server, "pid");
    let beside = pid("kept");
    server.post(&run_path(&id, "/cancel"), Value::Null, 200);
    server.wait_run(&id, "cancelled");
    assert!(!is_alive(hanging) && beside != hanging);

    let mut block = server.get("/v1/blocks/kept", 200);
    block["files"]["more.txt"] = "changed".into();
    server.put("/v1/blocks/kept", json!({"manifest": block["manifest"], "files": block["files"]}), 200);
    let last = pid("kept");
    wait_until("the old process to end", || !is_alive(beside));
    server.kill();
    wait_until("the process to end with the server", || !is_alive(last));
}

fn blocks_call_blocks(db: Db) {
    if !have("node") {
        return;
    }
    let server = Server::start(db);
    let body = "if (params.n === 0) return 0; \
        return 1 + await codebolt.actionBlock.execute({ actionBlockId: 'count', params: { n: params.n - 1 } })";
    handler(&server, "count", body, json!({"keepAlive": true}));
    assert_eq!(result_of(&server, "count", json!({"n": 5})), 5);
    assert_eq!(server.get("/v1/stats", 200)["runs"]["succeeded"], 6);
    assert_has(execute(&server, "count", json!({"n": -1}))["error"].as_str().unwrap(), "deep");
}

#[test]
fn a_new_block_runs_from_the_command_line() {
    if !have("node") || !have("python3") {
        return;
    }
    let server = Server::start(Db::Sqlite);
    for language in ["js", "python", "sh"] {
        server.cli(&["blocks", "new", language, "--language", language]).ok();
        assert_has(server.cli(&["blocks", "run", language, "who=you"]).ok(), "Hello");
        server.cli(&["blocks", "new", language]).fails();
    }
    assert_has(server.cli(&["blocks", "list"]).ok(), "python");
    assert_has(server.cli(&["blocks", "run", "js", "--params", r#"{"who": 5}"#]).fails(), "/params/who");

    server.write("mine/actionblock.yml", "name: mine\nentryPoint: bin/a.sh");
    server.write("mine/bin/a.sh", says("uploaded"));
    server.cli(&["blocks", "upload", "mine"]).ok();
    server.cli(&["blocks", "upload", "mine"]).ok();
    assert_eq!(server.cli(&["blocks", "run", "mine", "--json"]).json()["result"], "uploaded");
}
