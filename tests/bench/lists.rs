//! Each list with each filter, at 1,000,000 events and runs beside 10,000.

use std::time::Instant;

use hookwright_tests::{Db, Server, Value, json};

use crate::{load::Load, median, report, side_by_side};

/// A hundred old events of each rare kind lie under the rest, so a filter that scans has far to go.
fn filled(db: Db, count: u64) -> (Server, Value) {
    let server = Server::start(db);
    let script = |text| json!({"type": "runScript", "script": text});
    let hook = |name: &str, kind, then| json!({"name": name, "when": {"type": kind}, "then": then, "mode": "async"});
    server.hook(hook("rare", "custom.rare", script("throw 'no'")));
    server.hook(json!({"name": "guard", "when": {"type": "custom.denied"}, "then": {"type": "deny"}}));
    let mut bulk = hook("bulk", "custom.bulk", script("return"));
    bulk["debounce"] = "1h".into();
    server.hook(bulk);
    let mut oldest = Value::Null;
    for _ in 0..100 {
        oldest = server.post("/v1/events", json!({"type": "custom.rare", "session": "rare"}), 200);
        server.emit("custom.denied", json!({}));
        server.emit("turn.start", json!({}));
    }
    server.wait_run(&oldest["runs"][0], "failed");
    let bodies = (0..200).map(|index| json!({"type": "custom.bulk", "session": format!("s{index}")}).to_string());
    let load = Load::new(format!("{}/v1/events", server.url), bodies.collect());
    let connections = if count > 100_000 { 256 } else { 2 };
    let load = Load { seconds: 1, connections, ..load.header("Authorization", format!("Bearer {}", server.token)) };
    while server.get("/v1/stats", 200)["events"].as_u64() < Some(count) {
        load.run();
    }
    (server, oldest)
}

pub fn on_sqlite() {
    at_a_million("11", Db::Sqlite);
}

pub fn on_postgres() {
    at_a_million("11 on Postgres", Db::Postgres);
}

fn at_a_million(row: &str, db: Db) {
    let (small, large) = (filled(db, 10_000), filled(db, 1_000_000));
    let time = |(server, oldest): &(Server, Value), path: &str| {
        let path = path.replace("ID", oldest["id"].as_str().unwrap());
        let times = (0..40).map(|_| {
            let began = Instant::now();
            server.text(&path);
            began.elapsed().as_secs_f64()
        });
        median(times.collect())
    };
    let events =
        ["", "?type=custom.rare", "?type=turn.*", "?session=rare", "?decision=deny", "?source=api", "?source=cron"];
    let runs = ["", "?hook=rare", "?status=failed", "?status=skipped", "?status=running", "?event=ID", "?session=rare"];
    let paths = (events.map(|query| format!("/v1/events{query}")).into_iter())
        .chain(runs.map(|query| format!("/v1/runs{query}")))
        .chain(["/v1/sessions", "/v1/stats", "/v1/stats/activity", "/v1/hooks"].map(String::from));
    let timed = paths.map(|path| (side_by_side(|| time(&large, &path), || time(&small, &path)), path));
    let ((ours, beside), path) = timed.max_by(|(a, _), (b, _)| (a.0 / a.1).total_cmp(&(b.0 / b.1))).unwrap();
    let (ratio, shown) = (ours / beside, |seconds: f64| format!("{:.2} ms", seconds * 1e3));
    report(
        &format!("{row} (worst: {path})"),
        &shown(ours),
        &shown(beside),
        &format!("{ratio:.2}x"),
        "within 2x",
        ratio <= 2.0,
    );
}
