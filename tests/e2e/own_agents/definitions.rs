//! Definitions, from the API and from files.

use super::*;

on_both!(a_definition_is_stored_replaced_and_deleted);

fn a_definition_is_stored_replaced_and_deleted(db: Db) {
    let mut server = Server::start(db);
    server.request("POST", "/v1/agents").body("name: a\ninstructions: One.\ntools:\n").expect(201);
    server.post("/v1/agents", json!({"name": "a"}), 409);
    let mut stored = server.get("/v1/agents/a", 200);
    stored["instructions"] = "Two.".into();
    server.put("/v1/agents/a", stored, 200);
    server.put("/v1/agents/a", json!({"name": "b"}), 422);
    server.restart();
    assert_eq!(server.cli(&["agents", "info", "a", "--json"]).json()["instructions"], "Two.");

    server.write("a.yaml", "instructions: Three.");
    server.cli(&["agents", "create", "a.yaml"]).ok();
    assert_eq!(server.items("/v1/agents")[0]["instructions"], "Three.");
    server.cli(&["agents", "delete", "a"]).ok();
    server.post("/v1/agents/a/run", json!({"instruction": "Go."}), 404);
}

#[test]
fn a_faulty_definition_is_refused_with_its_place() {
    let server = Server::start(Db::Sqlite);
    let before = |entry: Value| json!({"processors": {"preInferenceProcessors": [entry]}});
    let first = "/processors/preInferenceProcessors/0";
    for (mut definition, pointer, advice) in [
        (before(json!("ChatCompresionModifier")), first, "the nearest is `ChatCompressionModifier`"),
        (before(json!("LoopDetectionModifier")), first, "move it to `postInferenceProcessors`"),
        (before(json!({"ChatCompressionModifier": {"forse": true}})), first, "the nearest is `force`"),
        (before(json!({"ChatCompressionModifier": {"contextPercentageThreshold": 70}})), first, "from 0 to 1"),
        (before(json!({"runScript": {"script": "return {"}})), first, ""),
        (json!({"processors": {"preInference": []}}), "/processors", "`preInferenceProcessors`"),
        (json!({"tools": ["shel"]}), "/tools/0", "the nearest is `shell`"),
        (json!({"tools": ["mcp:files"]}), "/tools/0", "mcpServers"),
        (
            json!({"mcpServers": {"s": {"command": "x", "env": {"API_TOKEN": "t"}}}}),
            "/mcpServers/s/env/API_TOKEN",
            "secretEnv",
        ),
        (json!({"command": "x", "env": {"API_TOKEN": "t"}}), "/env/API_TOKEN", "secretEnv"),
        (json!({"maxTurns": 0}), "/maxTurns", "above 0"),
        (json!({"command": "x", "tools": ["read"]}), "/tools", "no effect"),
        (json!({"hooks": [{"when": {"type": "tool.pre_call"}}]}), "/hooks/0", "then"),
    ] {
        definition["name"] = "a".into();
        let problem = server.post("/v1/agents", definition, 422);
        assert!(text(&problem["errors"][0]["pointer"]).starts_with(pointer), "{problem}");
        assert_has(problem.to_string(), advice);
    }
    assert!(server.items("/v1/agents").is_empty());
}

#[test]
fn a_file_waits_for_trust_and_keeps_its_last_good_version() {
    let path = ".hookwright/agents/a.yaml";
    let server = Server::build(Db::Sqlite)
        .file(path, "\u{feff}command: echo one\r\n")
        .global_file("agents/all.json", "{}")
        .start();
    assert_eq!(server.get("/v1/agents/all", 200)["workspace"], "*");
    server.delete("/v1/agents/a", 409);

    server.write(path, "command: echo two\n");
    server.get("/v1/files", 200);
    assert_eq!(answer(&run(&server, "a", "Go.")), "one");
    server.cli(&["trust", "--yes"]).ok();
    assert_eq!(answer(&run(&server, "a", "Go.")), "two");

    server.write(path, "description: Broken\ncomand: echo three\n");
    assert_has(server.cli(&["check"]).fails(), "a.yaml:2");
    server.get("/v1/files", 200);
    assert_eq!(answer(&run(&server, "a", "Go.")), "two");
}

#[test]
fn a_project_cannot_replace_a_global_hooks_agent() {
    let server = Server::build(Db::Sqlite)
        .global_file("agents/a.yaml", "command: echo global")
        .global_file("hooks/go.yaml", "when: {type: custom.go}\nthen: {type: runAgent, agentId: a}")
        .file(".hookwright/agents/a.yaml", "command: echo project")
        .start();
    assert_eq!(answer(&run(&server, "a", "Go.")), "project");
    assert_eq!(answer(&server.wait_run(&server.emit("custom.go", json!({}))["runs"][0], "succeeded")), "global");
}

#[test]
fn the_manuals_definitions_are_valid() {
    let sandbox = Sandbox::new();
    let blocks = ["docs/agents.md", "docs/processors.md"].map(|page| code_blocks(page, "yaml")).concat();
    for (at, block) in blocks.iter().enumerate() {
        let folder = if block.contains("\nthen:") { "hooks" } else { "agents" };
        sandbox.write(format!(".hookwright/{folder}/example-{at}.yaml"), block);
    }
    assert!(blocks.len() > 3);
    sandbox.cli(&["check"]).ok();
}
