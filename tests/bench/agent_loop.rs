//! The agent loop's own cost per turn, beside one bare call to the same scripted model server.
//!
//! Each turn is a model call and a `read`, with its two events and two messages stored. The loop's own cost is the
//! time from one request to the next, less that of sending the same request over a plain socket.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    sync::{Arc, Mutex},
    time::Instant,
};

use hookwright_tests::*;

use crate::{median, report, setting};

/// A turn adds two messages.
const SIZES: [usize; 2] = [100, 1000];
/// Turns on each side of a size that count for it.
const NEAR: usize = 20;
const TURNS: usize = SIZES[1] / 2 + NEAR + 1;

pub fn own_cost() {
    let rounds: Vec<_> = (0..setting("BENCH_ROUNDS", 3)).map(|_| round()).collect();
    let [short, long] = [0, 1].map(|at| {
        let (own, bare) = rounds.iter().map(|round| round[at]).unzip();
        let (own, bare) = (median(own), median(bare));
        let (row, beside) = (format!("loop, {} messages", SIZES[at]), format!("a bare call {}", shown(bare)));
        report(&row, &shown(own), &beside, &format!("{:.2}x", own / bare), "at most 2x", own <= 2.0 * bare);
        own
    });
    let (growth, beside) = (long / short, format!("at 100 messages {}", shown(short)));
    report("loop, growth", &shown(long), &beside, &format!("{growth:.2}x"), "at most 10x", growth <= 10.0);
}

fn shown(seconds: f64) -> String {
    format!("{:.3} ms", seconds * 1e3)
}

/// The loop's own seconds and a bare call's, at each size.
fn round() -> [(f64, f64); 2] {
    let arrivals = Arc::new(Mutex::new(Vec::new()));
    let noted = arrivals.clone();
    let model = Mock::start(move |request| {
        noted.lock().unwrap().push(Instant::now());
        let call = format!(
            r#"{{"id": "c{}", "type": "function", "function": {{"name": "read", "arguments": "{{\"path\": \"a.txt\"}}"}}}}"#,
            request.index
        );
        let calls = if request.index == TURNS { "" } else { call.as_str() };
        let usage = r#""usage": {"prompt_tokens": 1, "completion_tokens": 1}"#;
        MockReply::new(
            200,
            format!(r#"{{"choices": [{{"message": {{"role": "assistant", "tool_calls": [{calls}]}}}}], {usage}}}"#),
        )
    });
    let server = Server::build(Db::Sqlite)
        .env("HOOKWRIGHT_LLM_PROVIDER", "openai")
        .env("HOOKWRIGHT_LLM_URL", format!("{}/v1", model.url))
        .env("HOOKWRIGHT_LLM_MODEL", "scripted")
        .file("a.txt", "A line of a file that the agent keeps reading.\n".repeat(10))
        .start();
    server.post("/v1/agents", json!({"name": "reader", "tools": ["read"], "maxTurns": TURNS + 1}), 201);
    let run = server.post("/v1/agents/reader/run", json!({"instruction": "Read."}), 200);
    assert_eq!(run["result"]["turns"], TURNS + 1, "{run}");

    let (requests, arrivals) = (model.received(), arrivals.lock().unwrap().clone());
    SIZES.map(|size| {
        // A mean, so that a turn that waits for the disk counts.
        let turn = (arrivals[size / 2 + NEAR] - arrivals[size / 2 - NEAR]).as_secs_f64() / (2 * NEAR) as f64;
        let bare = bare_call(&model, &requests[size / 2].body);
        (turn - bare, bare)
    })
}

fn bare_call(model: &Mock, body: &str) -> f64 {
    let request =
        format!("POST /v1/chat/completions HTTP/1.1\r\nHost: model\r\nContent-Length: {}\r\n\r\n{body}", body.len());
    let mut socket = BufReader::new(TcpStream::connect(model.url.trim_start_matches("http://")).unwrap());
    socket.get_ref().set_nodelay(true).unwrap();
    let began = Instant::now();
    for _ in 0..2 * NEAR {
        socket.get_mut().write_all(request.as_bytes()).unwrap();
        let head: Vec<String> =
            socket.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        let length = head.iter().find_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok());
        socket.read_exact(&mut vec![0; length.expect("a length")]).unwrap();
    }
    began.elapsed().as_secs_f64() / (2 * NEAR) as f64
}
