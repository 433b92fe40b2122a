//! Signed GitHub pushes, beside adnanh/webhook.

use std::time::{Duration, Instant};

use hookwright_tests::{Db, Peer, Server, Value, hmac_hex, json};

use crate::{PEAKS, load::Load, note_peak, report, report_rates, side_by_side};

const SECRET: &str = "a-secret-for-the-benchmark";

/// About 7 KB in GitHub's shape, and about as compressible as a real one.
fn push() -> String {
    let mut random = fastrand::Rng::with_seed(7);
    let mut word = |length| (0..length).map(|_| random.lowercase()).collect::<String>();
    let sha = |text: String| const_hex::encode(<sha1::Sha1 as sha1::Digest>::digest(text));
    let person = json!({"name": "example", "email": "dev@example.com", "username": "example"});
    let commit = json!({
        "id": sha(word(9)), "tree_id": sha(word(9)), "distinct": true, "message": "Tidy the parser's error messages",
        "timestamp": "2026-03-01T10:00:00Z", "url": format!("https://git.example.com/example/app/commit/{}", sha(word(9))),
        "author": person, "committer": person, "added": ["src/errors.rs"], "removed": [], "modified": ["src/parse.rs"],
    });
    let mut links = |mut object: Value, count: usize, base: &str| {
        for _ in 0..count {
            let name = word(8);
            object[format!("{name}_url")] = format!("https://api.git.example.com/{base}/{name}{{/id}}").into();
        }
        object
    };
    let user = links(json!({"login": "example", "id": 4021, "type": "User", "site_admin": false}), 12, "users/example");
    let mut repository = json!({"id": 86_114_207, "name": "app", "full_name": "example/app", "owner": user});
    repository = links(repository, 40, "repos/example/app");
    for index in 0..36 {
        repository[format!("has_{}", word(7))] = if index % 2 == 0 { json!(index % 4 == 0) } else { json!(index * 37) };
    }
    let body = json!({
        "ref": "refs/heads/main", "before": sha(word(9)), "after": commit["id"], "created": false, "deleted": false,
        "forced": false, "commits": [commit], "head_commit": commit, "repository": repository, "pusher": person, "sender": user,
    });
    let body = body.to_string();
    assert!((7000..8000).contains(&body.len()), "the push has {} bytes", body.len());
    body
}

pub fn load(url: String) -> Load {
    let body = push();
    let signature = hmac_hex(SECRET, &body);
    Load { unique: Some("X-GitHub-Delivery"), ..Load::new(url, vec![body]) }
        .header("X-GitHub-Event", "push")
        .header("X-Hub-Signature-256", format!("sha256={signature}"))
}

/// Adds an endpoint and a hook for one branch, and gives the load for them.
pub fn deploy(server: &Server, branch: &str, action: Value) -> Load {
    server.post("/v1/endpoints", json!({"name": "app", "provider": "github", "secret": SECRET}), 201);
    let when = json!({"type": "git.push", "branches": [branch]});
    server.hook(json!({"name": "deploy", "when": when, "then": action, "concurrency": {"limit": 16}}));
    load(format!("{}/webhooks/app", server.url))
}

fn run_true() -> Value {
    json!({"type": "runCommand", "command": "/bin/true", "args": []})
}

/// It answers once its command has finished.
fn peer(branch: &str) -> (Peer, Load) {
    let signature = json!({"source": "header", "name": "X-Hub-Signature-256"});
    let rules = json!({"and": [
        {"match": {"type": "payload-hmac-sha256", "secret": SECRET, "parameter": signature}},
        {"match": {"type": "value", "value": format!("refs/heads/{branch}"), "parameter": {"source": "payload", "name": "ref"}}},
    ]});
    let hook = json!({"id": "app", "execute-command": "/bin/true", "include-command-output-in-response": true, "trigger-rule": rules});
    let peer = Peer::webhook(&json!([hook]).to_string());
    let load = load(format!("{}/hooks/app", peer.url));
    (peer, load)
}

/// The rate of a load, after checking that every acknowledged event was stored.
pub fn stored_rate(server: &Server, load: &Load) -> f64 {
    let stored = || server.get("/v1/stats", 200)["events"].as_f64().unwrap();
    let (before, measured) = (stored(), load.run());
    assert!(stored() - before >= measured.requests, "events were lost");
    measured.rate
}

fn stored(row: &'static str, db: Db, target: f64) {
    let (server, (_peer, theirs)) = (Server::start(db), peer("release"));
    let ours = deploy(&server, "release", run_true());
    report_rates(row, side_by_side(|| stored_rate(&server, &ours), || theirs.run().rate), "webhook", target);
    note_peak(row, &server);
}

pub fn stored_on_sqlite() {
    stored("1", Db::Sqlite, 2.0);
}

pub fn stored_on_postgres() {
    stored("2", Db::Postgres, 1.5);
}

/// Runs that succeed per second, from the first push of a burst to the end of its last run, beside the peer's rate.
pub fn finished_rates(server: &Server, action: Value) -> (f64, f64) {
    let (_peer, theirs) = peer("main");
    let burst = Load { connections: 16, seconds: 2, ..deploy(server, "main", action) };
    let runs = || server.get("/v1/stats", 200)["runs"].clone();
    let ours = || {
        let (before, began) = (runs()["succeeded"].as_f64().unwrap(), Instant::now());
        burst.run();
        loop {
            let now = runs();
            assert_eq!(now["failed"], 0, "runs failed");
            if now["queued"] == 0 && now["running"] == 0 {
                return (now["succeeded"].as_f64().unwrap() - before) / began.elapsed().as_secs_f64();
            }
            std::thread::sleep(Duration::from_millis(50));
        }
    };
    side_by_side(ours, || Load { connections: 16, ..theirs.clone() }.run().rate)
}

pub fn run_to_the_end() {
    let server = Server::start(Db::Sqlite);
    report_rates("3", finished_rates(&server, run_true()), "webhook", 1.0);
    note_peak("3", &server);
}

pub fn kept_alive_block() {
    let server = Server::start(Db::Sqlite);
    let code = "require('@codebolt/codeboltjs').onActionBlockInvocation(({ params }) => ({ sha: params.sha }));";
    let inputs = json!([{"name": "sha", "type": "string", "required": true}]);
    let manifest = json!({"name": "note", "entryPoint": "index.js", "keepAlive": true, "inputs": inputs});
    server.post("/v1/blocks", json!({"manifest": manifest, "files": {"index.js": code}}), 201);
    let action = json!({"type": "runActionBlock", "actionBlockId": "note"});
    report_rates("9", finished_rates(&server, action), "webhook", 2.0);
}

/// The peak of the rows that have run, and of a server with 100,000 runs waiting.
pub fn memory() {
    let server = Server::start(Db::Sqlite);
    let load = Load { seconds: 1, ..deploy(&server, "main", json!({"type": "runCommand", "command": "sleep 600"})) };
    while server.get("/v1/stats", 200)["runs"]["queued"].as_u64() < Some(100_000) {
        load.run();
    }
    note_peak("100,000 waiting", &server);
    for (row, megabytes) in PEAKS.lock().unwrap().iter() {
        report(&format!("13 ({row})"), &format!("{megabytes:.0} MB"), "", "", "96 MB", *megabytes <= 96.0);
    }
}
