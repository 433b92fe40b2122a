//! The order in which runs start, and which of them start at all.

use hookwright_tests::*;

use crate::commands::{fire, run_path, shell_hook};

on_both!(
    a_serial_hook_keeps_order,
    a_limit_is_filled_and_not_passed,
    each_key_has_its_own_line,
    latest_skips_what_waits,
    restart_also_cancels_what_runs,
    pushes_replace_only_their_own_branch,
    debounce_runs_the_last_of_a_burst,
    a_run_awaiting_retry_keeps_its_place,
    a_failed_run_can_be_retried_and_its_event_replayed,
    a_run_keeps_the_revision_it_was_queued_with,
    disabling_a_hook_cancels_what_waits,
    a_hook_that_is_switched_off_does_not_retry,
    finished_runs_raise_events_up_to_a_depth,
);

/// Notes its start, then waits for the file `go`.
const GATED: &str = "echo $N >> log; until [ -e go ]; do sleep 0.05; done";

fn log(server: &Server) -> Vec<u64> {
    server.read("log").lines().map(|line| line.parse().unwrap()).collect()
}

fn fire_each(server: &Server, numbers: impl IntoIterator<Item = u64>) -> Vec<Value> {
    numbers.into_iter().map(|n| fire(server, "job", json!({"n": n}))).collect()
}

/// Starts run 0 of a gated hook, then queues runs 1 and 2 behind it.
fn three_in_line(server: &Server, more: Value) -> Vec<Value> {
    shell_hook(server, "job", GATED, more);
    let first = fire_each(server, [0]);
    wait_until("the first to start", || log(server) == [0]);
    [first, fire_each(server, [1, 2])].concat()
}

fn wait_all(server: &Server, runs: &[Value], statuses: &[&str]) {
    for (run, status) in runs.iter().zip(statuses.iter().cycle()) {
        server.wait_run(run, status);
    }
}

fn a_serial_hook_keeps_order(db: Db) {
    let server = Server::start(db);
    shell_hook(&server, "job", "mkdir busy && echo $N >> log && rmdir busy", json!({}));
    wait_all(&server, &fire_each(&server, 0..40), &["succeeded"]);
    assert_eq!(log(&server), Vec::from_iter(0..40));
    assert_eq!(server.get("/v1/stats", 200)["runs"]["succeeded"], 40);
}

fn a_limit_is_filled_and_not_passed(db: Db) {
    let server = Server::start(db);
    shell_hook(&server, "job", GATED, json!({"concurrency": {"limit": 3}}));
    shell_hook(&server, "other", "true", json!({}));
    let runs = fire_each(&server, 0..8);
    wait_until("three to start", || log(&server).len() >= 3);
    server.wait_run(&fire(&server, "other", json!({})), "succeeded");
    assert!(log(&server).iter().all(|n| *n < 3), "{:?}", log(&server));
    let counts = &server.get("/v1/stats", 200)["runs"];
    assert_eq!((&counts["running"], &counts["queued"]), (&json!(3), &json!(5)));
    server.write("go", "");
    wait_all(&server, &runs, &["succeeded"]);
}

fn each_key_has_its_own_line(db: Db) {
    let server = Server::start(db);
    shell_hook(&server, "job", GATED, json!({"concurrency": {"key": "{{ event.data.n % 2 }}"}}));
    let runs = fire_each(&server, [0, 2, 4, 1, 3]);
    wait_until("one of each key", || log(&server).len() >= 2);
    assert!(log(&server).iter().all(|n| *n < 2), "{:?}", log(&server));
    server.write("go", "");
    wait_all(&server, &runs, &["succeeded"]);
    assert_eq!(log(&server).into_iter().partition(|n| n % 2 == 0), (vec![0, 2, 4], vec![1, 3]));
}

fn latest_skips_what_waits(db: Db) {
    let server = Server::start(db);
    let runs = three_in_line(&server, json!({"concurrency": {"policy": "latest"}}));
    server.write("go", "");
    wait_all(&server, &runs, &["succeeded", "skipped", "succeeded"]);
    assert_eq!(log(&server), [0, 2]);
}

fn restart_also_cancels_what_runs(db: Db) {
    let server = Server::start(db);
    let runs = three_in_line(&server, json!({"concurrency": {"policy": "restart"}}));
    server.wait_run(&runs[0], "cancelled");
    wait_until("the newest to start", || log(&server).last() == Some(&2));
    server.write("go", "");
    server.wait_run(&runs[2], "succeeded");
    assert_eq!(server.get("/v1/stats", 200)["runs"]["succeeded"], 1);
}

fn pushes_replace_only_their_own_branch(db: Db) {
    let server = Server::start(db);
    shell_hook(&server, "job", GATED, json!({"when": {"type": "git.push"}, "concurrency": {"policy": "latest"}}));
    let push = |n: u64, branch: &str| {
        let data = json!({"n": n, "branch": branch, "sha": "a".repeat(40), "repository": "acme/app", "paths": null, "actor": "ci"});
        server.emit("git.push", data)["runs"][0].clone()
    };
    let first = push(0, "main");
    wait_until("the first to start", || log(&server) == [0]);
    let runs = [first, push(1, "main"), push(2, "next"), push(3, "main")];
    server.write("go", "");
    wait_all(&server, &runs, &["succeeded", "skipped", "succeeded", "succeeded"]);
    assert_eq!(log(&server), [0, 2, 3]);
}

fn debounce_runs_the_last_of_a_burst(db: Db) {
    let server = Server::start(db);
    shell_hook(&server, "job", "echo $N >> log", json!({"debounce": "1h"}));
    wait_all(&server, &fire_each(&server, 0..3), &["skipped", "skipped", "queued"]);
    shell_hook(&server, "soon", "echo $N >> log", json!({"debounce": "300ms"}));
    let run = server.wait_run(&fire(&server, "soon", json!({"n": 9})), "succeeded");
    let time = |field: &str| run[field].as_str().unwrap().parse::<chrono::DateTime<chrono::Utc>>().unwrap();
    assert!((time("startedAt") - time("createdAt")).num_milliseconds() >= 299, "{run}");
    assert_eq!(log(&server), [9]);
}

fn a_run_awaiting_retry_keeps_its_place(db: Db) {
    let server = Server::start(db);
    let line = "echo $N$HOOKWRIGHT_ATTEMPT | tee -a log; [ $N = 2 ] && [ $HOOKWRIGHT_ATTEMPT = 2 ]";
    shell_hook(&server, "job", line, json!({"retry": {"attempts": 3, "backoff": "100ms"}}));
    let runs = fire_each(&server, [1, 2]);
    assert_eq!(server.wait_run(&runs[0], "failed")["attempt"], 3);
    assert_eq!(server.wait_run(&runs[1], "succeeded")["error"], Value::Null);
    assert_eq!(log(&server), [11, 12, 13, 21, 22]);
    assert_eq!(server.text(&run_path(&runs[0], "/output?attempt=2")), "12\n");
}

fn a_failed_run_can_be_retried_and_its_event_replayed(db: Db) {
    let server = Server::start(db);
    shell_hook(&server, "job", "echo $N >> log; [ -e mended ]", json!({}));
    let id = fire(&server, "job", json!({"n": 7}));
    let event = server.wait_run(&id, "failed")["event"].clone();
    server.write("mended", "");
    let again = server.post(&run_path(&id, "/retry"), Value::Null, 200);
    server.wait_run(&again["id"], "succeeded");

    let replay = server.post(&format!("/v1/events/{}/replay", event.as_str().unwrap()), Value::Null, 200);
    assert_ne!(replay["id"], event);
    server.wait_run(&replay["runs"][0], "succeeded");
    assert_eq!(log(&server), [7, 7, 7]);
}

fn a_run_keeps_the_revision_it_was_queued_with(db: Db) {
    let mut server = Server::start(db);
    let runs = three_in_line(&server, json!({}));
    let then = json!({"type": "runCommand", "command": "echo 99 >> log"});
    server.put("/v1/hooks/job", json!({"name": "job", "when": {"type": "custom.job"}, "then": then}), 200);
    let runs = [runs, fire_each(&server, [3])].concat();
    server.kill();
    server.write("go", "");
    server.restart();
    wait_all(&server, &runs, &["succeeded"]);
    assert_eq!(log(&server), [0, 0, 1, 2, 99]);
}

fn disabling_a_hook_cancels_what_waits(db: Db) {
    let server = Server::start(db);
    let runs = three_in_line(&server, json!({}));
    server.post("/v1/hooks/job/disable", Value::Null, 200);
    server.write("go", "");
    wait_all(&server, &runs, &["succeeded", "cancelled", "cancelled"]);
}

fn a_hook_that_is_switched_off_does_not_retry(db: Db) {
    let server = Server::start(db);
    shell_hook(&server, "job", &format!("{GATED}; false"), json!({"retry": {"attempts": 2, "backoff": "10ms"}}));
    let id = fire(&server, "job", json!({"n": 0}));
    wait_until("it to start", || log(&server) == [0]);
    server.post("/v1/hooks/job/disable", Value::Null, 200);
    server.write("go", "");
    assert_eq!(server.wait_run(&id, "cancelled")["error"], "its hook was disabled");
    assert_eq!(log(&server), [0]);

    server.post("/v1/hooks/job/enable", Value::Null, 200);
    server.post(&run_path(&id, "/retry"), Value::Null, 200);
    assert_eq!(server.wait_run(&id, "failed")["attempt"], 3);
}

fn finished_runs_raise_events_up_to_a_depth(db: Db) {
    let server = Server::start(db);
    shell_hook(&server, "job", "true", json!({}));
    server.wait_run(&fire(&server, "job", json!({})), "succeeded");
    assert!(server.items("/v1/events?type=run.succeeded").is_empty(), "nobody listens yet");

    shell_hook(&server, "again", "true", json!({"when": {"type": "run.succeeded"}}));
    fire(&server, "job", json!({}));
    wait_until("the chain to stop", || {
        let deep = server.items("/v1/events?type=run.succeeded").iter().any(|event| event["depth"] == 8);
        let counts = &server.get("/v1/stats", 200)["runs"];
        deep && counts["queued"] == 0 && counts["running"] == 0
    });
    assert!(server.items("/v1/runs?hook=again&status=succeeded").len() <= 8);
}
