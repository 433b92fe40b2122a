//! Shutdown, `kill -9`, and what is true afterwards.

use std::{collections::BTreeSet, thread};

use hookwright_tests::*;
use rustix::process::{Pid, Signal, kill_process};

use crate::commands::{fire, is_alive, pid_in, shell_hook};

on_both!(
    shutdown_lets_a_run_finish_and_keeps_the_rest,
    a_crash_ends_the_group_and_costs_no_retry,
    the_server_outlives_its_supervisor,
    nothing_acknowledged_is_lost_and_a_serial_hook_never_overlaps,
);

/// The first attempt hangs, with a child that ignores `TERM`. A later one fails if that child is still there.
const HANGS_ONCE: &str = r#"
if [ -e pid ]; then ! ps -o stat= -p "$(cat pid)" | grep -v Z; exit; fi
echo $PPID > supervisor; trap '' TERM; sleep 600 & echo $! > pid; wait"#;

fn kill(pid: u32) {
    kill_process(Pid::from_raw(pid.try_into().unwrap()).unwrap(), Signal::KILL).unwrap();
}

fn shutdown_lets_a_run_finish_and_keeps_the_rest(db: Db) {
    let mut server = Server::start(db);
    shell_hook(&server, "job", "echo $N >> log; until [ -e go ]; do sleep 0.05; done", json!({}));
    let runs = [0, 1].map(|n| fire(&server, "job", json!({"n": n})));
    wait_until("the first to start", || server.read("log") == "0\n");
    server.signal(Signal::TERM);
    wait_until("the shutdown to begin", || !server.request("GET", "/readyz").try_send().is_ok_and(|r| r.status == 200));
    server.write("go", "");
    assert!(server.wait_exit().success());
    assert_eq!(server.read("log"), "0\n");

    server.restart();
    assert_eq!(runs.map(|run| server.wait_run(&run, "succeeded")["attempt"].clone()), [1, 1]);
    assert_eq!(server.read("log"), "0\n1\n");
}

fn a_crash_ends_the_group_and_costs_no_retry(db: Db) {
    let mut server = Server::start(db);
    shell_hook(&server, "job", HANGS_ONCE, json!({}));
    let id = fire(&server, "job", json!({}));
    let pid = pid_in(&server, "pid");
    server.kill();
    wait_until("the group to end with no server running", || !is_alive(pid));
    server.restart();
    assert_eq!(server.wait_run(&id, "succeeded")["attempt"], 2);
}

fn the_server_outlives_its_supervisor(db: Db) {
    if !cfg!(target_os = "linux") {
        return skip("only on Linux are a dead supervisor's children found");
    }
    let mut server = Server::start(db);
    shell_hook(&server, "job", HANGS_ONCE, json!({}));
    for server_too in [false, true] {
        let id = fire(&server, "job", json!({}));
        pid_in(&server, "pid");
        if server_too {
            server.signal(Signal::STOP);
        }
        kill(pid_in(&server, "supervisor"));
        if server_too {
            server.kill();
            server.restart();
        }
        assert_eq!(server.wait_run(&id, "succeeded")["attempt"], 2);
        std::fs::remove_file(server.workspace().join("pid")).unwrap();
    }
}

fn nothing_acknowledged_is_lost_and_a_serial_hook_never_overlaps(db: Db) {
    let mut server = Server::start(db);
    let serial = "echo begin $$ $N >> serial; sleep 0.02; echo end $$ >> serial";
    shell_hook(&server, "serial", serial, json!({"when": {"type": "custom.load", "if": "event.data.n % 5 == 0"}}));
    let wide = json!({"when": {"type": "custom.load"}, "concurrency": {"limit": 8}});
    shell_hook(&server, "wide", "echo $N >> wide", wide);

    let mut acknowledged = Vec::new();
    let kills = std::env::var("HOOKWRIGHT_TEST_KILLS").map_or(5, |count| count.parse::<u64>().unwrap());
    for round in 0..kills {
        let senders = [0, 1, 2].map(|sender| {
            let client = Client::clone(&server);
            thread::spawn(move || send_until_gone(&client, (round * 3 + sender) * 1000))
        });
        let before = server.read("serial").len();
        wait_until("runs to be under way", || server.read("serial").len() > before + 60);
        server.kill();
        acknowledged.extend(senders.into_iter().flat_map(|sender| sender.join().unwrap()));
        server.restart();
    }

    assert!(!acknowledged.is_empty());
    for (n, answer) in &acknowledged {
        assert_eq!(server.get(&format!("/v1/events/{}", answer["id"].as_str().unwrap()), 200)["data"]["n"], *n);
        answer["runs"].as_array().unwrap().iter().for_each(|run| drop(server.wait_run(run, "succeeded")));
    }
    let ran: BTreeSet<u64> = server.read("wide").lines().map(|n| n.parse().unwrap()).collect();
    assert!(acknowledged.iter().all(|(n, _)| ran.contains(n)));

    let stats = wait_for("the queue to empty", || {
        Some(server.get("/v1/stats", 200)).filter(|stats| stats["runs"]["queued"] == 0 && stats["runs"]["running"] == 0)
    });
    assert_eq!(stats["events"], server.read("wide").lines().collect::<BTreeSet<_>>().len());
    // An attempt may be cut off before its end, but none may end after the next has begun.
    let (log, mut current) = (server.read("serial"), "");
    for line in log.lines() {
        match line.split(' ').collect::<Vec<_>>()[..] {
            ["begin", pid, _] => current = pid,
            _ => assert_eq!(line, format!("end {current}")),
        }
    }
}

fn send_until_gone(client: &Client, first: u64) -> Vec<(u64, Value)> {
    let send = |n| {
        let event = json!({"type": "custom.load", "data": {"n": n}});
        let response = client.request("POST", "/v1/events").json(&event).try_send().ok()?;
        assert_eq!(response.status, 200, "{}", response.text);
        Some((n, response.json()))
    };
    (first..first + 60).map_while(send).collect()
}
