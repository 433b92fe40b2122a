//! A database that crashes or fills up, and floods. `tests/faults` runs these at full size.

use std::{
    process::Command,
    sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
};

use hookwright_tests::*;
use rustix::process::{Pid, Resource, Rlimit, prlimit};

on_both!(a_flood_on_one_hook_holds_up_no_other);

/// A Postgres of this test's own.
struct Cluster(tempfile::TempDir);

impl Cluster {
    fn ask(&self, verb: &str) -> Output {
        Output::of(Command::new(repository("tests/postgres")).arg(verb).arg(self.0.path()), "")
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.ask("crash");
    }
}

/// Sends events from several threads while `during` runs, and gives the runs of those that were acknowledged.
fn under_load(client: &Client, during: impl FnOnce(&dyn Fn(u16))) -> Vec<Value> {
    let (done, accepted, refused) = (AtomicBool::new(false), AtomicUsize::new(0), AtomicUsize::new(0));
    let send = || {
        let mut runs = Vec::new();
        while !done.load(Relaxed) {
            let reply = client.request("POST", "/v1/events").json(&json!({"type": "custom.job"})).send();
            match reply.status {
                200 => runs.push(reply.json()["runs"][0].clone()),
                503 => assert_ne!(reply.header("retry-after"), ""),
                _ => panic!("{}", reply.json()),
            }
            (if reply.status == 200 { &accepted } else { &refused }).fetch_add(1, Relaxed);
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        runs
    };
    let until_answered = |status| {
        let count = if status == 200 { &accepted } else { &refused };
        let enough = count.load(Relaxed) + if status == 200 { 20 } else { 2 };
        wait_until(&format!("answers of {status}"), || count.load(Relaxed) >= enough);
    };
    std::thread::scope(|scope| {
        let senders = [(); 4].map(|()| scope.spawn(send));
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| during(&until_answered)));
        done.store(true, Relaxed);
        let runs = senders.into_iter().flat_map(|sender| sender.join().unwrap()).collect();
        outcome.map_or_else(|panic| std::panic::resume_unwind(panic), |()| runs)
    })
}

fn with_job(server: Server) -> Server {
    let mut hook = command_hook("job", "echo done");
    hook["concurrency"] = json!({"limit": 4});
    server.hook(hook);
    server.hook(deny_hook("guarded", "no"));
    server
}

fn assert_all_finish(server: &Server, runs: &[Value]) {
    runs.iter().for_each(|run| drop(server.wait_run(run, "succeeded")));
    wait_until("an empty queue", || {
        let stats = server.get("/v1/stats", 200);
        stats["runs"]["succeeded"] == stats["events"]
    });
}

#[test]
fn postgres_crashes_and_comes_back() {
    if !have("initdb") {
        return;
    }
    let cluster = Cluster(tempfile::tempdir_in("/tmp").unwrap());
    let url = cluster.ask("start").ok();
    let server = with_job(Server::build(Db::Sqlite).env("HOOKWRIGHT_DATABASE", url.trim()).start());
    let runs = under_load(&server, |until_answered| {
        for _ in 0..2 {
            until_answered(200);
            cluster.ask("crash").ok();
            until_answered(503);
            assert_eq!(server.emit("custom.guarded", json!({}))["decision"], "deny");
            cluster.ask("resume").ok();
        }
        until_answered(200);
    });
    wait_until("readiness", || (0..20).all(|_| server.request("GET", "/readyz").send().status == 200));
    assert_all_finish(&server, &runs);
}

#[test]
fn the_disk_fills_up_and_is_freed() {
    let server = with_job(Server::start(Db::Sqlite));
    let room = |bytes| {
        let limit = Rlimit { current: bytes, maximum: None };
        prlimit(Pid::from_raw(server.pid() as i32), Resource::Fsize, limit).unwrap();
    };
    let runs = under_load(&server, |until_answered| {
        until_answered(200);
        room(Some(1));
        until_answered(503);
        assert_eq!(server.emit("custom.guarded", json!({}))["decision"], "deny");
        server.get("/v1/stats", 200);
        room(None);
        until_answered(200);
    });
    assert_all_finish(&server, &runs);
}

fn a_flood_on_one_hook_holds_up_no_other(db: Db) {
    let backlog: usize = std::env::var("HOOKWRIGHT_TEST_BACKLOG").map_or(600, |count| count.parse().unwrap());
    let server = with_job(Server::build(db).arg("--limit=children=16").start());
    let mut flood = command_hook("flood", "sleep 600");
    flood["concurrency"] = json!({"key": "{{ event.id }}"});
    server.hook(flood);
    std::thread::scope(|scope| {
        for _ in 0..20 {
            scope.spawn(|| (0..backlog / 20).for_each(|_| drop(server.emit("custom.flood", json!({})))));
        }
    });
    assert_eq!(server.emit("custom.guarded", json!({}))["decision"], "deny");
    server.wait_run(&server.emit("custom.job", json!({}))["runs"][0], "succeeded");

    server.post("/v1/hooks/flood/disable", json!({}), 200);
    let runs = server.get("/v1/stats", 200)["runs"].clone();
    assert_eq!(runs["queued"], 0);
    assert_eq!(runs["cancelled"].as_u64().unwrap() + runs["running"].as_u64().unwrap(), backlog as u64);
}
