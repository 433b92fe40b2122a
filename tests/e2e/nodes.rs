//! Several servers on one Postgres.

use std::{
    collections::BTreeSet,
    io::Write,
    process::{Command, Stdio},
};

use hookwright_tests::*;

fn cluster(size: usize) -> Option<Vec<Server>> {
    let mut nodes = vec![Server::start(Db::postgres()?)];
    while nodes.len() < size {
        nodes.push(nodes[0].node().start());
    }
    Some(nodes)
}

fn add_everywhere(nodes: &[Server], hook: Value) {
    let path = format!("/v1/hooks/{}", nodes[0].hook(hook)["name"].as_str().unwrap());
    for node in nodes {
        wait_until("the hook to spread", || node.request("GET", &path).send().status == 200);
    }
}

#[test]
fn hooks_tokens_and_files_spread() {
    let Some(nodes) = cluster(3) else { return };
    add_everywhere(&nodes, deny_hook("stop", "no"));
    assert_eq!(nodes[2].emit("custom.stop", json!({}))["decision"], "deny");
    nodes[1].post("/v1/hooks/stop/disable", json!({}), 200);
    wait_until("the switch", || nodes[0].emit("custom.stop", json!({}))["decision"] == "none");

    let token = nodes[2].post("/v1/tokens", json!({"name": "look", "role": "viewer"}), 201);
    let viewer = nodes[1].with_token(token["token"].as_str().unwrap());
    wait_until("the token", || viewer.request("GET", "/v1/stats").send().status == 200);
    nodes[0].delete("/v1/tokens/look", 204);
    wait_until("its end", || viewer.request("GET", "/v1/stats").send().status == 401);

    nodes[0].write(".hookwright/hooks/filed.json", deny_hook("filed", "no").to_string());
    nodes[1].post("/v1/files/trust", json!({}), 200);
    wait_until("the file's hook", || nodes[2].emit("custom.filed", json!({}))["decision"] == "deny");
}

#[test]
fn order_limits_repeats_and_the_stream_hold_across_nodes() {
    let Some(nodes) = cluster(3) else { return };
    let mut hook = command_hook("step", "mkdir busy || echo overlap >> log; echo $N >> log; rmdir busy");
    hook["then"]["env"] = json!({"N": "{{ event.data.n }}"});
    add_everywhere(&nodes, hook);
    let mut stream = nodes[2].stream("/v1/stream", None);
    let mut last = Value::Null;
    for n in 0..30 {
        let event = json!({"type": "custom.step", "data": {"n": n}});
        let send = |node: &Server| {
            let request = node.request("POST", "/v1/events").header("Idempotency-Key", &format!("key-{n}"));
            request.json(&event).expect(200).json()
        };
        let answers: Vec<Value> = std::thread::scope(|scope| {
            let senders: Vec<_> = nodes.iter().map(|node| scope.spawn(|| send(node))).collect();
            senders.into_iter().map(|sender| sender.join().unwrap()).collect()
        });
        assert!(answers.iter().all(|answer| *answer == answers[0]), "{answers:?}");
        last = answers[0]["runs"][0].clone();
    }
    nodes[1].wait_run(&last, "succeeded");
    assert_eq!(nodes[0].read("log"), (0..30).map(|n| format!("{n}\n")).collect::<String>());
    let seen = stream.until(|message| message.data["id"] == last && message.data["status"] == "succeeded");
    let events = seen.iter().filter(|message| message.name == "event").map(|message| message.data["data"]["n"].clone());
    assert_eq!(events.collect::<Vec<_>>(), (0..30).map(Value::from).collect::<Vec<_>>());
    assert_eq!(seen.len(), 30 * 4);
}

#[test]
fn another_node_shows_output_and_cancels() {
    let Some(nodes) = cluster(2) else { return };
    add_everywhere(&nodes, command_hook("long", "echo started; sleep 600"));
    let run = nodes[0].emit("custom.long", json!({}))["runs"][0].clone();
    wait_until("live output", || nodes[1].output(&run) == "started\n");
    nodes[1].post(&format!("/v1/runs/{}/cancel", run.as_str().unwrap()), json!({}), 200);
    nodes[1].wait_run(&run, "cancelled");
}

#[test]
fn work_that_one_node_has_no_room_for_goes_to_another() {
    let Some(db) = Db::postgres() else { return };
    let first = Server::build(db).arg("--limit=children=4").start();
    let nodes = [first.node().start(), first];
    let mut hook = command_hook("wide", "sleep 600");
    hook["concurrency"] = json!({"limit": 5});
    add_everywhere(&nodes, hook);
    (0..8).for_each(|_| drop(nodes[0].emit("custom.wide", json!({}))));
    wait_until("the limit to fill", || nodes[0].get("/v1/stats", 200)["runs"]["running"] == 5);
    let running = nodes[0].items("/v1/runs?status=running");
    let homes: BTreeSet<String> = running.iter().map(|run| run["attempts"][0]["node"].to_string()).collect();
    assert_eq!((running.len(), homes.len()), (5, 2));
}

#[test]
fn a_dead_nodes_run_moves() {
    let Some(mut nodes) = cluster(1) else { return };
    nodes[0].hook(command_hook("job", "echo $HOOKWRIGHT_ATTEMPT >> log; [ $HOOKWRIGHT_ATTEMPT = 2 ] || sleep 600"));
    let run = nodes[0].emit("custom.job", json!({}))["runs"][0].clone();
    wait_until("the first attempt", || nodes[0].read("log") == "1\n");
    let heir = nodes[0].node().start();
    nodes[0].kill();
    let attempts = heir.wait_run(&run, "succeeded")["attempts"].clone();
    assert_ne!(attempts[0]["node"], attempts[1]["node"]);
    assert_eq!(heir.read("log"), "1\n2\n");
}

#[test]
fn a_frozen_nodes_run_has_stopped_before_it_moves() {
    let Some(nodes) = cluster(1) else { return };
    let line = "if [ -e pid ]; then ! kill -0 $(cat pid); else echo $$ > pid; exec sleep 600; fi";
    nodes[0].hook(command_hook("job", line));
    let run = nodes[0].emit("custom.job", json!({}))["runs"][0].clone();
    wait_until("the first attempt", || !nodes[0].read("pid").is_empty());
    let heir = nodes[0].node().start();
    nodes[0].signal(rustix::process::Signal::STOP);
    assert_eq!(heir.wait_run(&run, "succeeded")["attempt"], 2);
    nodes[0].signal(rustix::process::Signal::CONT);
    wait_until("the node to come back", || nodes[0].request("GET", "/readyz").send().status == 200);
    assert_eq!(nodes[0].wait_run(&run, "succeeded")["attempt"], 2);
}

#[test]
fn a_node_whose_database_goes_silent_still_answers() {
    let Some(db) = Db::postgres() else { return };
    let node = Server::start(db);
    node.hook(deny_hook("stop", "no"));
    // While this lock is held, renewing the lease neither ends nor fails, as over a cut link.
    let url = &node.setup.database.as_ref().unwrap().url;
    let mut psql = Command::new("psql").args(["-Xq", url]).stdin(Stdio::piped()).spawn().unwrap();
    psql.stdin.as_ref().unwrap().write_all(b"BEGIN; LOCK TABLE nodes;\n").unwrap();
    wait_until("the lease to lapse", || node.request("GET", "/readyz").send().status == 503);
    assert_eq!(node.emit("custom.stop", json!({}))["decision"], "deny");
    assert_eq!(node.post("/v1/events", json!({"type": "custom.other"}), 503)["code"], "UNAVAILABLE");

    // Waiting closes its input, which ends the transaction.
    psql.wait().unwrap();
    wait_until("the node to come back", || node.request("GET", "/readyz").send().status == 200);
    node.emit("custom.other", json!({}));
    assert_eq!(node.items("/v1/events?type=custom.other").len(), 1);
}
