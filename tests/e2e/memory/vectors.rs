use super::*;

on_both!(search_is_exact_on_every_node, a_collection_keeps_to_one_length_and_model);

fn cosine(a: &[f32], b: &[f32]) -> f64 {
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| f64::from(*a) * f64::from(*b)).sum::<f64>();
    dot(a, b) / (dot(a, a) * dot(b, b)).sqrt()
}

fn search_is_exact_on_every_node(db: Db) {
    let server = Server::start(db);
    let node = (db == Db::Postgres).then(|| server.node().start());
    let (reader, path): (&Client, _) = (node.as_ref().unwrap_or(&server), "/v1/memory/vectors/v");
    let (mut random, mut truth) = (fastrand::Rng::with_seed(11), std::collections::BTreeMap::new());
    for round in 0..4 {
        // In odd rounds the vectors are closer together than the index's rounding.
        let spread = if round % 2 == 0 { 4.0 } else { 0.004 };
        let mut vector = || (0..24).map(|_| 1.0 + (random.f32() - 0.5) * spread).collect::<Vec<f32>>();
        let added: Vec<_> = (round * 500..round * 500 + 1100).map(|id| (id, vector())).collect();
        let items = added
            .iter()
            .map(|(id, vector)| json!({"id": id.to_string(), "vector": vector, "metadata": {"part": id % 50}}));
        server.post(path, json!({"items": items.collect::<Vec<_>>()}), 200);
        truth.extend(added);
        for part in [None, Some(7), None] {
            let query = vector();
            let mut expected: Vec<_> = truth
                .iter()
                .filter(|(id, _)| part.is_none_or(|part| *id % 50 == part))
                .map(|(id, vector)| (cosine(vector, &query), *id))
                .collect();
            expected.sort_by(|a, b| b.0.total_cmp(&a.0));
            let filter = part.map_or(json!({}), |part| json!({"part": part}));
            let found = reader.post(&format!("{path}/query"), json!({"vector": query, "filter": filter}), 200);
            assert_eq!(
                each(found["items"].as_array().unwrap(), "/id"),
                expected[..10].iter().map(|(_, id)| id.to_string()).collect::<Vec<_>>()
            );
            server.delete(&format!("{path}/items/{}", expected[0].1), 204);
            truth.remove(&expected[0].1);
        }
    }
    assert_eq!(reader.items("/v1/memory/vectors")[0]["count"], truth.len());
    server.delete(path, 204);
    server.post(path, json!({"items": [{"id": "new", "vector": [1, 0]}, {"vector": [0, 1]}]}), 200);
    let found = reader.post(&format!("{path}/query"), json!({"vector": [1, 0.1], "minScore": 0.5}), 200);
    assert_eq!(each(found["items"].as_array().unwrap(), "/id"), ["new"]);
}

fn a_collection_keeps_to_one_length_and_model(db: Db) {
    let models = models(|_, _| String::new());
    let mut server = with_models(db, &models).start();
    for text in ["red apples", "blue whales", "red apples"] {
        server.cli(&["memory", "vectors", "add", "docs", text]).ok();
    }
    assert_eq!(
        server.items("/v1/memory/vectors"),
        [json!({"name": "docs", "model": "buckets", "dimensions": 64, "count": 2})]
    );
    assert_eq!(
        server.cli(&["memory", "vectors", "search", "docs", "whales", "--json"]).json()["items"][0]["text"],
        "blue whales"
    );
    let refused = |server: &Client, path: &str, body| {
        server.post(&format!("/v1/memory/vectors/docs{path}"), body, 422).to_string()
    };
    let wrong = json!({"items": [{"vector": vec![1; 64]}, {"vector": [1, 2]}]});
    assert_has(refused(&server, "", wrong), "/items/1/vector: this vector has 2 numbers, but the collection's have 64");
    assert_has(refused(&server, "/query", json!({"vector": [1]})), "have 64");
    assert_has(refused(&server, "", json!({"items": [{"vector": vec![0; 64]}]})), "zeros");
    assert_has(refused(&server, "", json!({"items": [{"vector": vec![1e300; 64]}]})), "32-bit");
    assert_eq!(server.items("/v1/memory/vectors/docs/items").len(), 2);

    server.kill();
    server.setup.env.insert("HOOKWRIGHT_EMBEDDING_MODEL".into(), "another".into());
    server.restart();
    assert_has(refused(&server, "/query", json!({"text": "whales"})), "holds vectors of `buckets`, not of `another`");
    assert_has(refused(&server, "", json!({"items": [{"text": "more"}]})), "holds vectors of `buckets`");
}
