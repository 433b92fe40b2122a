//! Each limit just under and just over, and clients that are slow or vanish.

use std::{
    io::{Read, Write},
    net::TcpStream,
};

use hookwright_tests::*;

on_both!(request_size, nesting, waiting_runs, stored_output, children_at_once, a_stalled_reader_holds_nobody_up);

fn limited(db: Db, limit: &str) -> Server {
    Server::build(db).arg("--limit").arg(limit).start()
}

/// An event of exactly this many bytes.
fn event_of(bytes: usize) -> String {
    let empty = r#"{"type":"custom.big","data":{"text":""}}"#;
    empty.replace(r#""""#, &format!("\"{}\"", "x".repeat(bytes - empty.len())))
}

fn reply(mut socket: TcpStream) -> String {
    let mut text = String::new();
    socket.read_to_string(&mut text).unwrap();
    text
}

fn in_flight(server: &Server) -> usize {
    let metrics = server.text("/metrics");
    metrics.lines().find_map(|line| line.strip_prefix("hookwright_http_in_flight_bytes ")).unwrap().parse().unwrap()
}

fn request_size(db: Db) {
    const LIMIT: usize = 32 << 20;
    let server = Server::start(db);
    server.request("POST", "/v1/events").body(event_of(LIMIT)).expect(200);
    // The refusal does not wait for the body.
    let refusal = reply(server.begin("POST /v1/events", &format!("Content-Length: {}", LIMIT + 1)));
    assert!(refusal.starts_with("HTTP/1.1 413") && refusal.contains("request_bytes"), "{refusal}");
    assert_eq!(server.get("/v1/stats", 200)["events"], 1);
}

#[test]
fn request_size_holds_with_no_declared_length() {
    let server = limited(Db::Sqlite, "request_bytes=100000");
    for (bytes, status) in [(100_000, "200"), (100_001, "413")] {
        let mut socket = server.begin("POST /v1/events", "Transfer-Encoding: chunked");
        socket.write_all(format!("{bytes:x}\r\n{}\r\n0\r\n\r\n", event_of(bytes)).as_bytes()).unwrap();
        assert_has(reply(socket), &format!("HTTP/1.1 {status}"));
    }
    // A sender that reads nothing until it has written everything still sees why.
    server.request("POST", "/v1/events").body(event_of(8 << 20)).expect(413);
}

fn nesting(db: Db) {
    let server = Server::start(db);
    server.hook(command_hook("deep", "cat"));
    let data = |levels: usize| format!("{}1{}", r#"{"a":"#.repeat(levels - 1), "}".repeat(levels - 1));
    let send = |levels| {
        server.request("POST", "/v1/events").body(format!(r#"{{"type":"custom.deep","data":{}}}"#, data(levels)))
    };
    let answer = send(128).expect(200).json();
    server.wait_run(&answer["runs"][0], "succeeded");
    assert_has(server.output(&answer["runs"][0]), &data(128));
    assert_has(server.text("/v1/events"), &data(128));
    assert_has(server.cli(&["events", "list"]).ok(), "custom.deep");
    for levels in [129, 100_000] {
        assert_has(send(levels).expect(400).text, "128");
    }
}

#[test]
fn bodies_in_flight() {
    let server = limited(Db::Sqlite, "in_flight_bytes=300000");
    let mut stalled = server.begin("POST /v1/events", "Content-Length: 250000");
    stalled.write_all(&event_of(250_000).as_bytes()[..200_000]).unwrap();
    wait_until("the first part to be read", || in_flight(&server) == 200_000);

    let refusal = server.request("POST", "/v1/events").body(event_of(100_001)).expect(503);
    assert_has(&refusal.text, "in_flight_bytes");
    assert_eq!(refusal.header("retry-after"), "1");
    server.request("POST", "/v1/events").body(event_of(100_000)).expect(200);

    drop(stalled);
    wait_until("the vanished client's share to be freed", || in_flight(&server) == 0);
    server.request("POST", "/v1/events").body(event_of(300_000)).expect(200);
    assert_eq!(server.get("/v1/stats", 200)["events"], 2);
}

#[test]
fn a_dense_body_counts_as_what_it_takes_when_parsed() {
    let server = limited(Db::Sqlite, "in_flight_bytes=300000");
    let mut hook = command_hook("dense", "echo >began; until [ -e go ]; do sleep 0.05; done");
    (hook["mode"], hook["timeout"]) = ("sync".into(), "80s".into());
    server.hook(hook);
    std::thread::scope(|scope| {
        scope.spawn(|| assert_eq!(server.emit("custom.dense", json!({"zeros": vec![0; 20_000]}))["decision"], "none"));
        wait_until("the hook to begin", || !server.read("began").is_empty());
        server.request("POST", "/v1/events").body(event_of(20_000)).expect(503);
        server.emit("custom.small", json!({}));
        server.write("go", "");
    });
    server.request("POST", "/v1/events").body(event_of(20_000)).expect(200);
    server.anonymous().post("/sign-in", json!({"code": "x".repeat(5000)}), 413);
}

#[test]
fn slow_clients_are_cut_off_and_block_nobody() {
    let server = Server::start(Db::Sqlite);
    let slow: Vec<_> = (0..50).map(|_| server.begin("POST /v1/events", "Content-Length: 30000000")).collect();
    let mut headless = TcpStream::connect(server.url.trim_start_matches("http://")).unwrap();
    headless.set_read_timeout(Some(PATIENCE)).unwrap();
    headless.write_all(b"GET /healthz HTT").unwrap();
    server.request("POST", "/v1/events").body(event_of(1 << 20)).expect(200);
    for socket in slow {
        assert_has(reply(socket), "REQUEST_TIMEOUT");
    }
    assert_has(reply(headless), "408");
}

#[test]
fn a_sender_that_vanishes_mid_chain_leaves_no_process() {
    let server = Server::start(Db::Sqlite);
    let mut hook = command_hook("slow", "echo $$ >pid; exec sleep 600");
    (hook["mode"], hook["timeout"]) = ("sync".into(), "3s".into());
    server.hook(hook);
    let body = r#"{"type":"custom.slow"}"#;
    let mut socket = server.begin("POST /v1/events", &format!("Content-Length: {}", body.len()));
    socket.write_all(body.as_bytes()).unwrap();
    let pid = wait_for("the hook to start", || rustix::process::Pid::from_raw(server.read("pid").trim().parse().ok()?));
    drop(socket);
    wait_until("its process to end", || rustix::process::test_kill_process(pid).is_err());
    wait_until("its body to be freed", || in_flight(&server) == 0);
}

fn a_stalled_reader_holds_nobody_up(db: Db) {
    let server = Server::start(db);
    let _never_read = server.begin("GET /v1/stream", "Accept: text/event-stream");
    let late = server.stream("/v1/stream", None);
    // Far more than the sockets between them can hold.
    let sent: Vec<_> =
        (0..400).map(|_| server.emit("custom.big", json!({"text": "x".repeat(50_000)}))["id"].clone()).collect();
    assert_eq!(late.take(sent.len()).map(|message| message.data["id"].clone()).collect::<Vec<_>>(), sent);
}

fn waiting_runs(db: Db) {
    let server = limited(db, "waiting_runs=3");
    server.hook(command_hook("stuck", "sleep 600"));
    server.hook(command_hook("free", "true"));
    server.wait_run(&server.emit("custom.stuck", json!({}))["runs"][0], "running");
    let waiting: Vec<_> = (0..3).map(|_| server.emit("custom.stuck", json!({}))).collect();

    let refusal = server.request("POST", "/v1/events").json(&json!({"type": "custom.stuck"})).expect(429);
    assert_has(&refusal.text, "waiting_runs");
    assert_ne!(refusal.header("retry-after"), "");
    assert_eq!(server.get("/v1/stats", 200)["events"], 4);
    server.wait_run(&server.emit("custom.free", json!({}))["runs"][0], "succeeded");

    server.post(&format!("/v1/runs/{}/cancel", waiting[0]["runs"][0].as_str().unwrap()), Value::Null, 200);
    server.emit("custom.stuck", json!({}));
}

fn stored_output(db: Db) {
    const LIMIT: usize = 4 << 20;
    let server = Server::start(db);
    let output_of = |name: &str, bytes: usize| {
        server.hook(command_hook(name, &format!("printf A; head -c {} /dev/zero | tr '\\0' x; printf Z", bytes - 2)));
        let run = server.emit(&format!("custom.{name}"), json!({}))["runs"][0].clone();
        server.wait_run(&run, "succeeded");
        server.output(&run)
    };
    assert!(output_of("under", LIMIT) == format!("A{}Z", "x".repeat(LIMIT - 2)));
    let over = output_of("over", LIMIT + 1000);
    assert!(over.starts_with("Ax") && over.ends_with("xZ") && over.len() < LIMIT + 200);
    assert_has(over.replace('x', ""), "bytes omitted");
}

#[test]
fn hook_size() {
    const LIMIT: usize = 1 << 20;
    let hook = |name: &str, bytes: usize| {
        let text = format!("name: {name}\nwhen: {{type: custom.{name}}}\nthen: {{type: deny, reason: shut}}\n#");
        format!("{text}{}", "x".repeat(bytes - text.len()))
    };
    let server = Server::build(Db::Sqlite)
        .file(".hookwright/hooks/under.yaml", hook("under", LIMIT))
        .file(".hookwright/hooks/over.yaml", hook("over", LIMIT + 1))
        .start();
    assert_eq!(server.emit("custom.under", json!({}))["decision"], "deny");
    server.get("/v1/hooks/over", 404);
    assert_has(server.text("/v1/files"), "hook_file_bytes");
    server.request("POST", "/v1/hooks").body(hook("posted", LIMIT)).expect(201);
    assert_has(
        server.request("POST", "/v1/hooks").body(hook("refused", LIMIT + 1)).expect(413).text,
        "hook_file_bytes",
    );
}

#[test]
fn sync_reply_size() {
    const LIMIT: usize = 1 << 20;
    let server = Server::start(Db::Sqlite);
    let mut hook = command_hook("reply", "cat reply.json");
    (hook["mode"], hook["timeout"]) = ("sync".into(), "60s".into());
    server.hook(hook);
    for (bytes, decision) in [(LIMIT, "allow"), (LIMIT + 1, "deny")] {
        let reply = r#"{"decision":"allow"}"#;
        server.write("reply.json", format!("{}{reply}", " ".repeat(bytes - reply.len())));
        assert_eq!(server.emit("custom.reply", json!({}))["decision"], decision);
    }
}

fn children_at_once(db: Db) {
    let server = limited(db, "children=4");
    let mut hook = command_hook("many", "echo >>started; sleep 600");
    hook["concurrency"] = json!({"limit": 10});
    server.hook(hook);
    let mut guard = command_hook("guard", r#"echo '{"decision":"allow"}'"#);
    (guard["mode"], guard["timeout"]) = ("sync".into(), "60s".into());
    server.hook(guard);
    (0..10).for_each(|_| drop(server.emit("custom.many", json!({}))));
    wait_until("runs to start", || server.read("started").len() >= 2);

    assert_eq!(server.emit("custom.guard", json!({}))["decision"], "allow");
    assert!(server.read("started").len() < 4);
}
