//! Server-sent events, and output that is followed live.

use std::io::{BufRead, BufReader};

use hookwright_tests::*;

on_both!(a_session_is_told_in_order, resuming_leaves_no_gap, output_arrives_while_the_run_goes, tail_follows_a_session);

fn summary(message: &Message) -> String {
    let detail = ["status", "outcome", "type"].iter().find_map(|key| message.data[key].as_str()).unwrap();
    format!("{} {detail}", message.name)
}

fn a_session_is_told_in_order(db: Db) {
    let server = Server::start(db);
    server.hook(command_hook("work", "true"));
    server.hook(json!({"name": "note", "when": {"type": "custom.work"}, "then": {"type": "addContext", "text": "hi"}}));
    server.post("/v1/events", json!({"type": "custom.before", "session": "other"}), 200);
    let mut live = server.stream("/v1/stream", None);
    server.post("/v1/events", json!({"type": "custom.work", "session": "a/b c"}), 200);

    let is_last = |message: &Message| message.data["status"] == "succeeded";
    let messages = live.until(is_last);
    let expected = ["event custom.work", "hook applied", "run queued", "run running", "run succeeded"];
    assert_eq!(messages.iter().map(summary).collect::<Vec<_>>(), expected);
    assert_eq!(server.stream("/v1/sessions/a%2Fb%20c/stream", None).until(is_last), messages);
    for (seen, message) in messages.iter().enumerate().take(4) {
        assert_eq!(server.stream("/v1/stream", Some(&message.id)).until(is_last), messages[seen + 1..]);
    }
    server.request("GET", "/v1/stream").header("last-event-id", "soon").expect(400);
    server.request("GET", "/v1/stream").header("last-event-id", "99999999").expect(410);
}

fn resuming_leaves_no_gap(db: Db) {
    let mut server = Server::start(db);
    let mut stream = server.stream("/v1/stream", None);
    let mut seen = Vec::new();
    std::thread::scope(|scope| {
        for sender in 0..4 {
            let server = &server;
            scope.spawn(move || (0..25).for_each(|n| drop(server.emit("custom.n", json!({"n": sender * 25 + n})))));
        }
        for _ in 0..10 {
            seen.extend(stream.by_ref().take(7));
            stream = server.stream("/v1/stream", Some(&seen.last().unwrap().id));
        }
    });
    server.restart();
    seen.extend(server.stream(&format!("/v1/stream?after={}", seen.last().unwrap().id), None).take(30));

    let mut stored: Vec<_> = server.items("/v1/events?limit=1000").iter().map(|event| event["id"].clone()).collect();
    stored.reverse();
    assert_eq!(seen.iter().map(|message| message.data["id"].clone()).collect::<Vec<_>>(), stored);
}

fn output_arrives_while_the_run_goes(db: Db) {
    let server = Server::start(db);
    server.hook(command_hook("talk", "echo first; until [ -e go ]; do sleep 0.05; done; echo second"));
    let answer = server.emit("custom.talk", json!({}));
    let path = format!("/v1/runs/{}/output?follow=true", answer["runs"][0].as_str().unwrap());
    let mut lines = BufReader::new(server.request("GET", &path).open()).lines().map(Result::unwrap);
    assert_eq!(lines.next().unwrap(), "first");
    server.write("go", "");
    assert_eq!(lines.collect::<Vec<_>>(), ["second"]);
}

fn tail_follows_a_session(db: Db) {
    let mut server = Server::start(db);
    server.hook(deny_hook("gate", "shut \u{1b}[2J"));
    server.post("/v1/events", json!({"type": "custom.gate", "session": "s1"}), 200);
    let shown = server.cli(&["tail", "--session", "s1", "-n", "2"]).ok();
    assert_has(&shown, "gate  denied  shut");
    assert!(!shown.contains('\u{1b}'));

    let mut tail = server.sandbox().command(&["tail", "--session", "s1", "-n", "3", "--json"]);
    let mut tail = tail.stdout(std::process::Stdio::piped()).stderr(std::process::Stdio::null()).spawn().unwrap();
    let mut lines = BufReader::new(tail.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_has(lines.nth(1).unwrap(), r#""event":"hook""#);
    server.restart();
    server.post("/v1/events", json!({"type": "custom.after", "session": "s1"}), 200);
    assert_has(lines.next().unwrap(), "custom.after");
    assert!(tail.wait().unwrap().success());
}

#[test]
fn a_quiet_stream_is_kept_alive() {
    let server = Server::start(Db::Sqlite);
    let mut lines = BufReader::new(server.request("GET", "/v1/stream").open()).lines().map(Result::unwrap);
    assert!(lines.any(|line| line == ": keep-alive"));
}
