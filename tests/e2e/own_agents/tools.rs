//! What each kind of tool may reach.

use super::*;
use crate::blocks::upload;

fn results_of(server: &Server, model: &Model, definition: Value) -> Vec<String> {
    define(server, "a", definition);
    assert_eq!(answer(&run(server, "a", "Go.")), "Done.");
    model.last().results
}

#[test]
fn file_tools_stay_in_the_workspace_and_results_hide_secrets() {
    let calls = vec![
        ("read", json!({"path": "../outside/a.txt"})),
        ("read", json!({"path": "link/a.txt"})),
        ("search", json!({"pattern": "private", "path": "link"})),
        ("write", json!({"path": "link/new.txt", "content": "x"})),
        ("write", json!({"path": "missing/../../outside/new.txt", "content": "x"})),
        ("search", json!({"pattern": "private"})),
        ("read", json!({"path": "key.txt", "offset": 2, "limit": 1})),
    ];
    let model = Model::script(Wire::OpenAi, [Step::Call(calls), say("Done.")]);
    let server = model
        .server(Db::Sqlite)
        .file("../outside/a.txt", "private")
        .file("key.txt", "one\nkey a-secret-value\nthree")
        .start();
    std::os::unix::fs::symlink("../outside", server.workspace().join("link")).unwrap();
    server.post("/v1/secrets", json!({"name": "key", "value": "a-secret-value"}), 201);

    let results = results_of(&server, &model, json!({"tools": ["read", "search", "write"]}));
    results[..5].iter().for_each(|result| assert_has(result, "outside the workspace"));
    assert_eq!(results[5], "No line matches.");
    assert!(results[6].starts_with("key ") && results[6].contains("1 more lines"), "{}", results[6]);
    assert_lacks(model.last().all(), "a-secret-value");
    assert!(!server.workspace().join("../outside/new.txt").exists());
}

#[test]
fn memory_and_blocks_are_tools() {
    let calls = vec![
        ("memory_propose", json!({"content": "We deploy on Tuesdays."})),
        ("memory_search", json!({"query": "deploy"})),
        ("block__echo", json!({"text": "hi"})),
        ("block__echo", json!({})),
    ];
    let model = Model::script(Wire::Anthropic, [Step::Call(calls), say("Done.")]);
    let server = model.server(Db::Sqlite).start();
    upload(
        &server,
        "echo",
        "main.sh",
        "#!/bin/sh\ncat\n",
        json!({"inputs": [{"name": "text", "type": "string", "required": true}]}),
    );
    let results = results_of(&server, &model, json!({"tools": ["memory", "block:echo"]}));
    assert_eq!(model.last().tools, ["memory_search", "memory_propose", "block__echo"]);
    assert_has(&results[1], "We deploy on Tuesdays.");
    assert_has(&results[2], r#""params":{"text":"hi"}"#);
    assert_has(&results[3], "text");
    assert_eq!(server.items("/v1/memory/decisions")[0]["origin"], "tool");
}

/// Hookwright's own `mcp` command stands in for any server.
#[test]
fn an_mcp_server_gives_only_the_listed_tools() {
    let calls = vec![
        ("mcp__notes__memory_search", json!({"query": "deploy"})),
        ("mcp__notes__memory_propose", json!({"content": "No."})),
    ];
    let model = Model::script(Wire::OpenAi, [Step::Call(calls), say("Done.")]);
    let server = model.server(Db::Sqlite).start();
    server.post("/v1/memory/notes", json!({"text": "We deploy on Tuesdays."}), 201);
    let servers = json!({"notes": {"command": binary(), "args": ["mcp"]}, "broken": {"command": "echo no such package >&2; exit 1"}});

    let results = results_of(&server, &model, json!({"mcpServers": servers, "tools": ["mcp:notes/memory_search"]}));
    assert_eq!(model.last().tools, ["mcp__notes__memory_search"]);
    assert_has(&results[0], "We deploy on Tuesdays.");
    assert_has(&results[1], "not available");
    assert_eq!(server.items("/v1/events?type=tool.pre_call")[0]["data"]["tool_kind"], "mcp");

    define(&server, "b", json!({"mcpServers": servers, "tools": ["mcp:broken"]}));
    assert_has(failure(&run(&server, "b", "Go.")), "no such package");
}
