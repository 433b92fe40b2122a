//! The exact top 10 of 100,000 vectors, beside numpy in its own process.

use std::process::Command;

use hookwright_tests::*;

use crate::{load::Load, report_times, side_by_side};

const VECTORS: usize = 100_000;
const WIDTH: usize = 384;
const QUERIES: usize = 50;

/// Prints its median time, then its answers.
const NUMPY: &str = "
import json, sys, time, numpy
numbers = numpy.fromfile(sys.argv[1], dtype='<f4').reshape(-1, 384)
numbers /= numpy.linalg.norm(numbers, axis=1, keepdims=True)
matrix, queries, times, answers = numbers[:100000], numbers[100000:], [], []
for query in list(queries) * 4:
    began = time.perf_counter()
    scores = matrix @ query
    best = numpy.argpartition(scores, -10)[-10:]
    best = best[numpy.argsort(-scores[best])]
    times.append(time.perf_counter() - began)
    answers.append([str(row) for row in best])
print(json.dumps([float(numpy.median(times)), answers]))
";

pub fn exact_top_ten() {
    let server = Server::start(Db::Sqlite);
    let mut random = fastrand::Rng::with_seed(12);
    // A sum of four even draws is close to normal, as the numbers of real embeddings are.
    let numbers: Vec<f32> =
        (0..(VECTORS + QUERIES) * WIDTH).map(|_| (0..4).map(|_| random.f32() - 0.5).sum()).collect();
    let file = server
        .setup
        .sandbox
        .write("numbers", numbers.iter().flat_map(|number| number.to_le_bytes()).collect::<Vec<_>>());
    let rows: Vec<&[f32]> = numbers.chunks(WIDTH).collect();
    for start in (0..VECTORS).step_by(1000) {
        let items: Value =
            (start..start + 1000).map(|row| json!({"id": row.to_string(), "vector": rows[row]})).collect();
        server.post("/v1/memory/vectors/bench", json!({"items": items}), 200);
    }
    let numpy = || Output::of(Command::new("python3").args(["-c", NUMPY]).arg(&file), "").json();
    let (path, expected) = ("/v1/memory/vectors/bench/query", numpy());
    let queries: Vec<Value> = rows[VECTORS..].iter().map(|vector| json!({"vector": vector, "limit": 10})).collect();
    for (at, query) in queries.iter().enumerate() {
        let found = server.post(path, query.clone(), 200);
        let ids: Value = found["items"].as_array().unwrap().iter().map(|item| item["id"].clone()).collect();
        assert_eq!(ids, expected[1][at], "the answers differ");
    }
    let load = Load::new(format!("{}{path}", server.url), queries.iter().map(Value::to_string).collect());
    let load = Load { connections: 1, ..load.header("Authorization", format!("Bearer {}", server.token)) };
    let times = side_by_side(|| load.run().median_latency, || numpy()[0].as_f64().unwrap());
    report_times("12", times, "numpy", 0.67);
}
