use super::*;

on_both!(
    recall_is_ranked,
    every_change_is_a_decision_that_can_be_reverted,
    secrets_are_refused_and_not_kept,
    racing_writers_leave_one_note
);

fn recall_is_ranked(db: Db) {
    let server = Server::start(db);
    note(&server, "a", "We deploy on Tuesdays, after the database migrations have been reviewed.");
    note(&server, "b", "The database is PostgreSQL 16.");
    note(&server, "c", "Lunch is at the café.");
    note(&server, "d", "部署在星期二进行");
    let found = |query: &str| each(&server.items(&format!("/v1/memory/notes?q={query}")), "/name");
    assert_eq!(found("when+is+a+database+migration+deployed%3F"), ["a", "b"]);
    assert_eq!(found("postgres"), ["b"]);
    assert_eq!(found("CAFE"), ["c"]);
    assert_eq!(found("%E6%98%9F%E6%9C%9F%E4%BA%8C"), ["d"]);
    assert_eq!(found("%22lunch%22+OR+*+%27%3B--+NEAR%28"), ["c"]);
    assert!(found("kubernetes").is_empty() && found("%25").is_empty());
    assert_eq!(found("database&type=user"), [""; 0]);
    assert_eq!(found(""), ["d", "c", "b", "a"]);

    server.as_role("viewer").get("/v1/memory/notes?q=lunch", 200);
    assert_eq!(server.get("/v1/memory/notes/c", 200)["recalls"], 2);
    let other = server.setup.sandbox.root.join("other");
    std::fs::create_dir(&other).unwrap();
    server.post("/v1/workspaces", json!({"path": other}), 201);
    assert!(found("database&workspace=other").is_empty());
    server.post("/v1/memory/notes?workspace=other", json!({"text": "Only here."}), 201);
    server.delete("/v1/workspaces/other", 204);
    server.post("/v1/workspaces", json!({"path": other}), 201);
    assert!(found("&workspace=other").is_empty());
}

fn every_change_is_a_decision_that_can_be_reverted(db: Db) {
    let server = Server::start(db);
    let revert = |decision: &Value, status| {
        server.post(&format!("/v1/memory/decisions/{}/revert", decision["id"].as_str().unwrap()), Value::Null, status)
    };
    let added = note(&server, "day", "We deploy on Tuesdays.");
    let repeated = server.post("/v1/memory/notes", json!({"text": "we  deploy on TUESDAYS."}), 200);
    assert_eq!((&repeated["op"], &repeated["noteId"]), (&json!("noop"), &added["noteId"]));
    let updated = server.cli(&["memory", "add", "--name", "day", "We deploy", "on Fridays.", "--json"]).json();
    assert!(server.items("/v1/memory/notes?q=tuesday").is_empty());
    let deleted = server.delete("/v1/memory/notes/day", 200);
    let log = server.items(&format!("/v1/memory/decisions?note={}", added["noteId"].as_str().unwrap()));
    assert_eq!(each(&log, "/op"), ["delete", "update", "noop", "add"]);
    assert_eq!(each(&log, "/origin"), ["http", "cli", "http", "http"]);

    revert(&updated, 409);
    revert(&repeated, 409);
    revert(&deleted, 200);
    assert_eq!(revert(&updated, 200)["reverts"], updated["id"]);
    assert_eq!(each(&server.items("/v1/memory/notes?q=tuesday"), "/text"), ["We deploy on Tuesdays."]);
    revert(&added, 200);
    server.get("/v1/memory/notes/day", 404);
    note(&server, "day", "We deploy on Tuesdays.");
    // Notes that only start alike do not replace each other.
    for end in ["Monday", "Sunday"] {
        server.post("/v1/memory/notes", json!({"text": format!("The team meets each week on {end}.")}), 201);
    }
    assert_eq!(server.get("/v1/memory", 200)["notes"], 3);
}

fn secrets_are_refused_and_not_kept(db: Db) {
    let server = Server::start(db);
    server.put("/v1/secrets/door", json!({"value": "correct horse battery"}), 200);
    for body in [
        json!({"text": format!("Use {}", credential())}),
        json!({"text": "ok", "metadata": {"a": "correct horse battery"}}),
    ] {
        assert_has(server.post("/v1/memory/notes", body, 422)["detail"].as_str().unwrap(), "secret");
    }
    let log = server.text("/v1/memory/decisions?op=reject");
    assert_eq!(log.matches("\"reject\"").count(), 2);
    assert!(!log.contains("ghp_") && !log.contains("horse"), "{log}");
    server.post("/v1/memory/notes", json!({"text": " \n"}), 422);
    server.post("/v1/memory/notes", json!({"text": "x", "name": "../x"}), 422);
    server.post("/v1/memory/notes", json!({"text": "x".repeat(300_000)}), 422);
    note(&server, "odd", "A NUL \0 and the password is in the vault.");
}

fn racing_writers_leave_one_note(db: Db) {
    let server = Server::start(db);
    let node = (db == Db::Postgres).then(|| server.node().start());
    let clients: [&Client; 2] = [&server, node.as_ref().unwrap_or(&server)];
    std::thread::scope(|scope| {
        for client in clients.repeat(4) {
            scope.spawn(|| client.request("POST", "/v1/memory/notes").json(&json!({"text": "One fact."})).send());
        }
    });
    assert_eq!(server.items("/v1/memory/notes").len(), 1);
    assert_eq!(server.items("/v1/memory/decisions?op=noop").len(), 7);
}

#[test]
fn notes_go_to_a_folder_and_back() {
    let (from, to) = (Server::start(Db::Sqlite), Server::start(Db::Sqlite));
    let sent = json!({"name": "day", "text": "# Deploys\n\nOn Tuesdays.", "type": "user", "description": "When: weekly", "metadata": {"n": 1}});
    from.post("/v1/memory/notes", sent.clone(), 201);
    let folder = from.setup.sandbox.root.join("notes");
    let path = folder.to_str().unwrap();
    from.cli(&["memory", "export", path]).ok();
    from.setup
        .sandbox
        .write(folder.join("Team/Lunch Spot.MD"), "\u{feff}---\r\ntype: reference\r\n---\r\nThe café.\r\n");
    from.setup.sandbox.write(folder.join("broken.md"), "---\ntype: [\n---\nText");
    from.setup.sandbox.write(folder.join("key.md"), credential());
    let said = to.cli(&["memory", "import", path]).fails();
    assert_has(&said, "2 of 4 files were rejected");
    assert_has(&said, "broken.md");
    let day = to.get("/v1/memory/notes/day", 200);
    assert!(sent.as_object().unwrap().iter().all(|(key, value)| day[key] == *value), "{day}");
    assert_eq!(to.cli(&["memory", "show", "team--lunch-spot"]).ok(), "The café.\n");
    let again = to.cli(&["memory", "import", &format!("{path}/day.md"), "--json"]).json();
    assert_eq!((&again["items"][0]["op"], &day["origin"]), (&json!("noop"), &json!("file")));
}

#[test]
fn notes_in_any_script_are_exported_and_no_imported_file_replaces_another() {
    let server = Server::start(Db::Sqlite);
    server.post("/v1/memory/notes", json!({"text": "Мы выпускаем по вторникам"}), 201);
    note(&server, "Café Rules", "No laptops after six.");
    assert_has(server.cli(&["memory", "export", "out"]).ok(), "Wrote 2 notes");
    assert_has(server.read("out/café-rules.md"), "No laptops");
    assert_eq!(server.cli(&["memory", "import", "out"]).ok().matches("noop").count(), 2);

    for (path, text) in [("in/a/b.md", "first"), ("in/a-b.markdown", "second"), ("in/a-b.md", "third")] {
        server.write(path, text);
    }
    assert_has(server.cli(&["memory", "import", "in"]).fails(), "1 of 3 files");
    assert_eq!(server.get("/v1/memory/notes/a--b", 200)["text"], "first");
    assert_eq!(server.get("/v1/memory/notes/a-b", 200)["text"], "second");
}
