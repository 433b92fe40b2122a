//! Schedules.

use hookwright_tests::*;

fn cron_hook(name: &str, cron: &str, zone: &str) -> Value {
    json!({"name": name, "when": {"type": "cron", "cron": cron, "timezone": zone}, "then": {"type": "runCommand", "command": "true"}})
}

#[test]
fn a_schedule_shows_its_next_times_and_a_bad_one_is_refused() {
    let server = Server::start(Db::Sqlite);
    let times = server.hook(cron_hook("tea", "0 9 * * *", "Asia/Kolkata"))["nextTimes"].clone();
    assert_eq!(
        times.as_array().unwrap().iter().filter(|time| time.as_str().unwrap().ends_with("T03:30:00Z")).count(),
        5
    );
    assert_has(server.items("/v1/sources")[0]["nextTimes"].to_string(), times[1].as_str().unwrap());
    assert_has(server.cli(&["sources"]).ok(), "0 9 * * *");
    for (cron, zone, pointer) in [("61 * * * *", "UTC", "/when/cron"), ("0 9 * * *", "Asia/Kolkatta", "/when/timezone")]
    {
        assert_eq!(server.post("/v1/hooks", cron_hook("bad", cron, zone), 422)["errors"][0]["pointer"], pointer);
    }
}

#[test]
fn a_tick_fires_once_on_two_nodes_and_only_for_its_hook() {
    let Some(db) = Db::postgres() else { return };
    let mut first = Server::start(db);
    let mut second = first.node().start();
    first.hook(cron_hook("one", "* * * * *", "UTC"));
    first.hook(cron_hook("two", "* * * * *", "Europe/Oslo"));
    wait_until("both hooks", || {
        ["one", "two"].iter().all(|hook| !first.items(&format!("/v1/runs?hook={hook}")).is_empty())
    });
    first.restart();
    second.restart();
    let events = first.items("/v1/events?type=cron");
    let ticks: std::collections::HashSet<_> =
        events.iter().map(|event| format!("{} {}", event["target"], event["data"])).collect();
    assert_eq!(ticks.len(), events.len());
    assert!(events.iter().all(|event| event["runs"].as_array().unwrap().len() == 1));
}

#[test]
fn one_catch_up_fires_after_downtime() {
    let Some(db) = Db::postgres() else { return };
    let mut server = Server::start(db);
    server.hook(cron_hook("new-year", "0 0 1 1 *", "UTC"));
    let next = server.get("/v1/hooks/new-year", 200)["nextTimes"][0].as_str().unwrap()[..4].parse::<u32>().unwrap();
    server.stop();
    // As if the hook had been saved in 1970, and the server had been down ever since.
    server.setup.database.as_ref().unwrap().sql("UPDATE documents SET time = 0 WHERE kind = 'hook'");
    server.restart();
    let event = wait_for("the catch-up", || server.items("/v1/events?type=cron").pop());
    assert_eq!(event["data"]["scheduled_at"], format!("{}-01-01T00:00:00Z", next - 1));
    server.restart();
    server.wait_run(&event["runs"][0], "succeeded");
    assert_eq!(server.items("/v1/events?type=cron").len(), 1);
}
