//! Backups, moving a database, retention, and databases from other versions.

use hookwright_tests::*;

on_both!(
    a_backup_restores_whole,
    old_history_is_pruned_but_unfinished_work_stays,
    history_stays_under_its_size,
    a_key_is_known_as_long_as_its_event
);

/// A secret, a finished run with output, a denied event, and a run that waits for the file `go`.
fn fill(server: &Server) -> Value {
    server.post("/v1/secrets", json!({"name": "word", "value": "open-sesame"}), 201);
    server.hook(deny_hook("stop", "no"));
    server.hook(command_hook("say", "echo hello"));
    let mut waiting = command_hook("wait", r#"until [ -e go ]; do sleep 0.1; done; [ "$WORD" = open-sesame ]"#);
    waiting["then"]["secretEnv"] = json!({"WORD": "word"});
    server.hook(waiting);
    server.post(
        "/v1/events",
        json!({"type": "custom.stop", "session": "one", "data": {"text": "é\u{0}".repeat(900)}}),
        200,
    );
    server.wait_run(&server.emit("custom.say", json!({}))["runs"][0], "succeeded");
    server.emit("custom.wait", json!({}))["runs"][0].clone()
}

fn contents(server: &Server) -> Vec<Value> {
    let mut lists = ["events", "hooks", "secrets", "sessions", "runs?status=succeeded"]
        .map(|list| server.items(&format!("/v1/{list}")));
    lists[4].push(server.output(&lists[4][0]["id"]).into());
    lists.concat()
}

fn assert_goes_on(server: &Server, before: &[Value], waiting: &Value) {
    assert_eq!(contents(server), before);
    server.write("go", "");
    server.wait_run(waiting, "succeeded");
    assert_eq!(server.emit("custom.stop", json!({}))["decision"], "deny");
}

fn a_backup_restores_whole(db: Db) {
    let mut server = Server::start(db);
    let (waiting, before) = (fill(&server), contents(&server));
    assert_has(server.cli(&["backup", "saved.db"]).ok(), "secret key");
    assert_has(server.cli(&["backup", "saved.db"]).fails(), "exists");
    server.emit("custom.later", json!({}));
    server.kill();

    let mut restored = server.node();
    restored.database = restored.database.map(|_| Database::create().into());
    let mut restore = vec!["db", "restore", "saved.db", "--data", restored.data.to_str().unwrap()];
    restore.extend(restored.database.iter().flat_map(|database| ["--database", &database.url]));
    assert_has(server.cli(&restore).ok(), "secret key");
    assert_has(server.cli(&restore).fails(), "empty");
    assert_has(
        restored.clone().env("HOOKWRIGHT_SECRET_KEY", "another key, as long as the first one was").refused(),
        "secret key",
    );
    assert_goes_on(&restored.start(), &before, &waiting);
}

#[test]
fn an_install_moves_from_sqlite_to_postgres() {
    let Some(_) = Db::postgres() else { return };
    let (mut server, target) = (Server::start(Db::Sqlite), Database::create());
    let (waiting, before) = (fill(&server), contents(&server));
    let copy = ["db", "copy", "--to", &target.url];
    assert_has(server.cli(&copy).fails(), "stop it");
    server.kill();
    server.cli(&copy).ok();
    server.setup.database = Some(target.into());
    server.restart();
    assert_eq!(server.get("/v1/me", 200)["database"], "postgres");
    assert_goes_on(&server, &before, &waiting);
}

fn old_history_is_pruned_but_unfinished_work_stays(db: Db) {
    let mut server = Server::start(db);
    let waiting = fill(&server);
    server.kill();
    server.setup.args.push("--limit=history_age=1s".to_owned());
    server.restart();
    wait_until("pruning", || server.get("/v1/stats", 200)["events"] == 1);
    assert_eq!(server.items("/v1/events")[0]["runs"][0], waiting);
    assert_eq!((server.items("/v1/runs").len(), server.items("/v1/sessions").len()), (1, 0));
    server.request("GET", "/v1/stream").header("Last-Event-ID", "1").expect(410);
    server.write("go", "");
    wait_until("the rest", || server.get("/v1/stats", 200)["events"] == 0);
    assert!(server.get("/v1/stats", 200)["runs"].as_object().unwrap().values().all(|count| count == 0));
    server.get("/v1/hooks/say", 200);
}

fn history_stays_under_its_size(db: Db) {
    let mut server = Server::start(db);
    let noise = || (0..200_000).map(|_| fastrand::alphanumeric()).collect::<String>();
    let ids: Vec<Value> = (0..30).map(|_| server.emit("custom.big", json!({"noise": noise()}))["id"].clone()).collect();
    server.setup.args.push("--limit=history_bytes=1100000".to_owned());
    server.restart();
    wait_until("pruning", || server.get("/v1/stats", 200)["events"] == 5);
    assert!(server.items("/v1/events").iter().map(|event| &event["id"]).eq(ids.iter().rev().take(5)));
    server.stop();
    if db == Db::Sqlite {
        assert!(server.setup.data.join("hookwright.db").metadata().unwrap().len() < 2_000_000);
    }
}

/// SQLite files keys in bulk, so this asks after one that was filed, one that was not, and both in a copy.
fn a_key_is_known_as_long_as_its_event(db: Db) {
    let allow =
        |index| json!({"name": format!("a{index}"), "when": {"type": "custom.long"}, "then": {"type": "allow"}});
    let hooks: Value = (0..200).map(allow).collect();
    let mut server = Server::build(db).file(".hookwright/hooks/many.json", hooks.to_string()).start();
    let send = |server: &Server, key: &str| {
        let request = server.request("POST", "/v1/events").header("Idempotency-Key", key);
        request.json(&json!({"type": "custom.keyed"})).expect(200).json()["id"].clone()
    };
    let early = send(&server, "early");
    // Each step of a chain takes a position, and keys are filed every 16,384.
    (0..90).for_each(|_| drop(server.emit("custom.long", json!({}))));
    let first = [early, send(&server, "late")];
    let again = |server: &Server| ["early", "late"].map(|key| send(server, key));
    assert_eq!(again(&server), first);
    server.cli(&["backup", "saved.db"]).ok();
    server.kill();
    server.restart();
    assert_eq!(again(&server), first);

    let mut copy = server.node();
    copy.database = None;
    server.cli(&["db", "restore", "saved.db", "--data", copy.data.to_str().unwrap()]).ok();
    assert_eq!(again(&copy.start()), first);

    server.kill();
    server.setup.args.push("--limit=history_age=1s".to_owned());
    server.restart();
    wait_until("pruning", || server.get("/v1/stats", 200)["events"] == 0);
    assert_ne!(send(&server, "early"), first[0]);
}

#[test]
fn a_database_from_a_newer_version_is_refused_untouched() {
    let Some(db) = Db::postgres() else { return };
    let mut server = Server::start(db);
    server.stop();
    let database = server.setup.database.as_ref().unwrap();
    database.sql("INSERT INTO seaql_migrations VALUES ('m9999_later', 0)");
    let state = || database.sql("SELECT * FROM counters, seaql_migrations ORDER BY 1, 2, 3, 5");
    let before = state();
    assert_has(server.setup.refused(), "newer Hookwright");
    assert_eq!(state(), before);
}

#[test]
fn two_servers_cannot_share_an_sqlite_file() {
    assert_has(Server::start(Db::Sqlite).setup.refused(), "another Hookwright");
}
