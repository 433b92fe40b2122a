use super::*;

on_both!(records_are_kept_by_store_and_namespace, a_session_reads_as_an_episodic_memory, graphs_keep_nodes_and_edges);

fn records_are_kept_by_store_and_namespace(db: Db) {
    let mut server = Server::start(db);
    server.put("/v1/memory/kv/a%2Fb", json!({"value": 1}), 200);
    server.put("/v1/memory/kv/a%2Fb?namespace=n", json!({"value": {"x": null}}), 200);
    server.cli(&["memory", "kv", "set", "a/b", "two words"]).ok();
    server.put("/v1/memory/kv/z", json!({"value": false}), 200);
    server.put(&format!("/v1/memory/kv/{}", "k".repeat(1001)), json!({"value": 1}), 422);
    server.kill();
    server.restart();
    assert_eq!(server.get("/v1/memory/kv/a%2Fb", 200)["value"], "two words");
    assert_eq!(server.cli(&["memory", "kv", "get", "a/b", "--namespace", "n"]).json(), json!({"x": null}));
    assert_eq!(each(&server.items("/v1/memory/kv?prefix=a"), "/namespace"), ["default", "n"]);
    server.delete("/v1/memory/kv/z", 204);
    server.delete("/v1/memory/kv/z", 404);
}

fn a_session_reads_as_an_episodic_memory(db: Db) {
    let server = Server::start(db);
    let (agent, path) = (server.as_role("agent"), "/v1/memory/episodes/s1/events");
    for turn in 0..230 {
        match turn % 10 {
            0 => agent.post(path, json!({"type": "decision", "tags": ["a"], "payload": {"turn": turn}}), 201),
            _ => agent.emit("custom.step", json!({"session_id": "s1", "turn": turn})),
        };
    }
    let turns = |page: &Value| {
        page["items"]
            .as_array()
            .unwrap()
            .iter()
            .map(|event| event["payload"]["turn"].as_i64().unwrap())
            .collect::<Vec<_>>()
    };
    let first = agent.get(&format!("{path}?limit=215"), 200);
    let second = agent.get(&format!("{path}?after={}", first["next"].as_str().unwrap()), 200);
    assert_eq!([turns(&first), turns(&second)].concat(), (0..230).rev().collect::<Vec<_>>());
    assert_eq!(agent.items(&format!("{path}?tags=b,a")).len(), 23);
    // Another agent does not read this one's session.
    assert!(server.as_role("agent").items(&format!("{path}?type=custom.step")).is_empty());

    server.cli(&["memory", "episodes", "append", "s1", "memory.compacted", "All went well."]).ok();
    agent.emit("custom.step", json!({"session_id": "s1"}));
    assert_eq!(each(&agent.items(path), "/type"), ["custom.step", "memory.compacted"]);
    assert_eq!(agent.items(&format!("{path}?uncompacted=true&limit=1000")).len(), 232);
    assert_eq!(server.items("/v1/memory/episodes")[0]["eventCount"], 24);
}

fn graphs_keep_nodes_and_edges(db: Db) {
    let server = Server::start(db);
    let (path, node) = ("/v1/memory/graphs/team", |id: &str| json!({"id": id, "kind": "service"}));
    let edge = |from: &str, to: &str| json!({"from": from, "to": to, "kind": "uses"});
    let graph = json!({"nodes": [node("Web"), node("api"), node("db_1"), node("api")], "edges": [edge("Web", "api"), edge("api", "db_1")]});
    server.post(path, graph.clone(), 200);
    server.post(path, graph, 200);
    assert_has(
        server.post(path, json!({"nodes": [node("x")], "edges": [edge("x", "nowhere")]}), 422).to_string(),
        "/edges/0/to",
    );
    let ids = |query: &str| {
        let mut ids = each(server.get(&format!("{path}{query}"), 200)["nodes"].as_array().unwrap(), "/id");
        ids.sort();
        ids
    };
    assert_eq!(ids(""), ["Web", "api", "db_1"]);
    assert_eq!(ids("?around=db_1"), ["api", "db_1"]);
    assert_eq!([ids("?q=wE"), ids("?q=_")], [["Web"], ["db_1"]]);
    assert_has(server.cli(&["memory", "graph", "--graph", "team", "api"]).ok(), "service api\n  uses db_1");
    server.delete(&format!("{path}/nodes/api"), 204);
    assert_eq!(server.get(path, 200)["edges"], json!([]));
}
