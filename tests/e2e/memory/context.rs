use super::*;

on_both!(a_session_starts_with_recent_notes, rules_pick_the_sources);

fn context_hook(server: &Client, kind: &str, memory: Value) {
    server.hook(json!({"name": kind, "when": {"type": kind}, "then": {"type": "addContext", "memory": memory}}));
}

fn a_session_starts_with_recent_notes(db: Db) {
    let server = Server::start(db);
    context_hook(&server, "session.post_create", json!({"maxTokens": 25}));
    context_hook(&server, "input.pre_submit", json!({"query": "{{ event.data.message }}"}));
    let start = || server.emit("session.post_create", json!({"session_id": "s"}))["context"].clone();
    assert_eq!(start(), Value::Null);
    note(&server, "old", "Invoices are rounded half to even, in cents.");
    note(&server, "new", "We use pnpm, and never npm or yarn.");
    assert_eq!(start(), "### Notes from earlier work\n- We use pnpm, and never npm or yarn.");

    let prompt =
        json!({"type": "input.pre_submit", "data": {"session_id": "s", "message": "How is an invoice rounded?"}});
    for query in ["", "?dryRun=true"] {
        let context = server.post(&format!("/v1/events{query}"), prompt.clone(), 200)["context"].to_string();
        assert!(context.contains("half to even") && !context.contains("pnpm"), "{context}");
    }
    assert_eq!(server.get("/v1/memory/notes/old", 200)["recalls"], 1);
}

fn rules_pick_the_sources(db: Db) {
    let server = Server::start(db);
    note(&server, "n", "A note about releases.");
    server.put("/v1/memory/kv/freeze?namespace=release", json!({"value": "until Monday"}), 200);
    let steps = json!([{"type": "kv_get", "namespace": "${addVar.phase}", "keys": ["freeze"]}]);
    server.put(
        "/v1/memory/sources/state",
        json!({"label": "State", "steps": steps, "contribution": {"section": "state"}}),
        200,
    );
    let when = |value: &str| json!([{"field": "addVar.phase", "operator": "matches", "value": value}]);
    server.put("/v1/memory/rules/r", json!({"rules": [{"when": when("(")}]}), 422);
    let rules = json!([{"name": "releasing", "when": when("^rel"), "include": ["state", "gone"]}, {"when": when("quiet"), "exclude": ["notes"]}]);
    server.put("/v1/memory/rules/r", json!({"rules": rules}), 200);
    let assemble =
        |phase: &str| server.post("/v1/memory/context", json!({"additionalVariables": {"phase": phase}}), 200);
    let context = assemble("release");
    assert_eq!(
        context["text"],
        "### State\n- freeze: until Monday\n\n### Notes from earlier work\n- A note about releases.\n"
    );
    assert_eq!(
        (&context["appliedRules"], &context["warnings"]),
        (&json!(["releasing"]), &json!(["gone: there is no context source `gone`"]))
    );
    assert_eq!(assemble("quiet")["text"], "");
}

#[test]
fn a_sync_hook_does_not_wait_for_the_embedding_model() {
    let (_hold, stalled) = std::sync::mpsc::channel::<()>();
    let stalled = std::sync::Mutex::new(stalled);
    let hub = Mock::start(move |_| {
        let _ = stalled.lock().unwrap().recv();
        MockReply::new(404, "")
    });
    let server = Server::build(Db::Sqlite).env("HF_ENDPOINT", &hub.url).start();
    note(&server, "n", "We deploy on Tuesdays.");
    let steps = json!([{"type": "vector_search", "collection": "diffs"}]);
    server.put("/v1/memory/sources/diffs", json!({"steps": steps}), 200);
    server.put("/v1/memory/rules/always", json!({"rules": [{"include": ["diffs"]}]}), 200);
    assert!(hub.received().is_empty());
    let context = server.post("/v1/memory/context", json!({"input": "deploy"}), 200);
    assert_has(context["warnings"].to_string(), "has not been fetched yet");
    context_hook(&server, "session.post_create", json!({"query": "deploy"}));
    assert_has(server.emit("session.post_create", json!({"session_id": "s"}))["context"].to_string(), "Tuesdays");
    assert_eq!(hub.wait(1)[0].path, "/sentence-transformers/all-MiniLM-L6-v2/resolve/main/config.json");
}
