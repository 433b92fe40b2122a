use super::*;

on_both!(a_pipeline_fills_every_store, a_trigger_runs_its_pipeline);

const EVERYTHING: &str = r#"
processors:
  - {id: chunks, type: chunker, input: input.text, params: {chunk_size: 30, overlap: 0}}
  - {id: embedded, type: vector_embed}
  - {id: facts, type: llm_extract_kb, input: input.text}
routing:
  - {from: embedded, writeTo: {type: vector, collection: docs, id: "{{ input.id }}:{{ item.index }}"}}
  - {from: chunks, foreach: true, condition: item.index == 1, writeTo: {type: note, name: "doc {{ input.id }}"}}
  - {from: facts, writeTo: {type: graph, graph: facts}}
  - {from: input.id, write_to: {type: kv, key_template: last}}
  - {from: input, writeTo: {type: log, episode: seen}}
"#;

fn a_pipeline_fills_every_store(db: Db) {
    let graph = json!({"nodes": [{"id": "billing"}, {"id": "postgres"}], "edges": [{"from": "billing", "kind": "uses", "to": "postgres"}, {"from": "x", "kind": "uses", "to": "y"}]});
    let models = models(move |_, _| format!("```json\n{graph}\n```"));
    let server = with_models(db, &models).file(".hookwright/pipelines/docs.yaml", EVERYTHING).start();
    server.hook(
        json!({"name": "ingest", "when": {"type": "custom.doc"}, "then": {"type": "runIngestion", "pipeline": "docs"}}),
    );
    for _ in 0..2 {
        let answer = server
            .emit("custom.doc", json!({"id": "d1", "text": "Billing uses Postgres.\n\nInvoices go out monthly."}));
        assert_eq!(server.wait_run(&answer["runs"][0], "succeeded")["result"]["routedCount"], 6);
    }
    assert_eq!(each(&server.items("/v1/memory/vectors/docs/items"), "/id"), ["d1:1", "d1:0"]);
    let note = server.get("/v1/memory/notes/doc-d1", 200);
    assert_eq!((&note["text"], &note["origin"]), (&json!("Invoices go out monthly."), &json!("pipeline")));
    assert_eq!(server.get("/v1/memory/graphs/facts", 200)["edges"].as_array().unwrap().len(), 1);
    assert_eq!(server.get("/v1/memory/kv/last", 200)["value"], "d1");
    assert_eq!(server.items("/v1/memory/episodes/seen/events").len(), 2);
    assert_has(
        server.cli(&["pipelines", "run", "docs", "{}"]).fails(),
        "processor 1 (chunker): there is nothing at `input.text`",
    );
    assert_has(server.delete("/v1/pipelines/docs", 409).to_string(), "docs.yaml");
}

fn a_trigger_runs_its_pipeline(db: Db) {
    let from_file = "trigger: onConversationStart\nrouting: [{from: event.session, writeTo: {type: kv, key: started}}]";
    let server = Server::build(db).file(".hookwright/pipelines/start.yaml", from_file).start();
    let mut pipeline = json!({"id": "end", "trigger": "onConversationEnd", "routing": [{"from": "event.payload.session_id", "writeTo": {"type": "kv", "key": "ended"}}]});
    server.post("/v1/pipelines", pipeline.clone(), 201);
    server.post("/v1/pipelines", pipeline.clone(), 409);
    for (kind, key) in [("session.post_create", "started"), ("session.post_stop", "ended")] {
        server.wait_run(&server.emit(kind, json!({"session_id": "s1"}))["runs"][0], "succeeded");
        assert_eq!(server.get(&format!("/v1/memory/kv/{key}"), 200)["value"], "s1");
    }
    pipeline["status"] = "disabled".into();
    server.put("/v1/pipelines/end", pipeline, 200);
    assert_eq!(server.emit("session.post_stop", json!({"session_id": "s2"}))["runs"], json!([]));
    server.post("/v1/pipelines/end/execute", json!({}), 409);
    server.delete("/v1/pipelines/end", 204);

    // A changed file waits to be trusted.
    server.setup.sandbox.write(".hookwright/pipelines/start.yaml", from_file.replace("started", "begun"));
    server.get("/v1/files", 200);
    assert_eq!(server.items("/v1/pipelines")[0]["routing"][0]["writeTo"]["key"], "started");
    server.post("/v1/files/trust", json!({}), 200);
    assert_eq!(server.items("/v1/pipelines")[0]["routing"][0]["writeTo"]["key"], "begun");
}

#[test]
fn a_step_can_be_a_block() {
    let pipeline = "processors: [{type: block, block: greet}]\nrouting: [{writeTo: {type: kv, key: out}}]";
    let script = "#!/bin/sh\ngrep -q '\"input\":\"world\"' && echo '{\"output\": \"hello\"}'";
    let server = Server::build(Db::Sqlite)
        .file(".hookwright/pipelines/p.yaml", pipeline)
        .file(".hookwright/actionblocks/greet/run.sh", script);
    let server =
        server.file(".hookwright/actionblocks/greet/actionblock.yaml", "{name: greet, entryPoint: run.sh}").start();
    server.as_role("agent").post("/v1/pipelines/p/execute", json!({"input": "world"}), 200);
    assert_eq!(server.get("/v1/memory/kv/out", 200)["value"], "hello");
}

#[test]
fn a_text_that_became_shorter_leaves_no_chunks_behind() {
    let pipeline = "processors: [{type: chunker, input: input.text, params: {chunk_size: 5, overlap: 0}}]
routing: [{writeTo: {type: vector, collection: docs, id: '{{ input.id }}:{{ item.index }}'}}]";
    let models = models(|_, _| String::new());
    let server = with_models(Db::Sqlite, &models).file(".hookwright/pipelines/p.yaml", pipeline).start();
    for (id, text) in [
        ("gone", "word ".repeat(3)),
        ("a", "word ".repeat(150)),
        ("b", "kept".into()),
        ("a", "short".into()),
        ("gone", String::new()),
    ] {
        server.post("/v1/pipelines/p/execute", json!({"input": {"id": id, "text": text}}), 200);
    }
    assert_eq!(each(&server.items("/v1/memory/vectors/docs/items"), "/id"), ["a:0", "b:0"]);
}

#[test]
fn the_documented_pipeline_is_stored_under_its_files_name() {
    let server = Server::start(Db::Sqlite);
    server.write("manuals.yaml", &code_blocks("docs/ingestion.md", "yaml")[0]);
    assert_has(server.cli(&["pipelines", "create", "manuals.yaml"]).ok(), "Stored `manuals`");
    server.write("next.yaml", server.read("manuals.yaml").replace("600", "700"));
    server.cli(&["pipelines", "update", "manuals", "next.yaml"]).ok();
    assert_eq!(server.get("/v1/pipelines/manuals", 200)["processors"][0]["params"]["chunk_size"], 700);
}
