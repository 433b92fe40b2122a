//! Tokens, roles, workspaces and secrets.

use hookwright_tests::*;

on_both!(
    a_token_is_shown_once_and_revoked_at_once,
    a_token_stays_in_its_workspaces,
    an_agent_reads_only_its_own_sessions,
    a_sign_in_link_works_once,
    a_planted_secret_shows_nowhere,
    changes_are_guarded_by_etags,
    lists_page_with_no_gap,
);

fn a_token_is_shown_once_and_revoked_at_once(db: Db) {
    let mut server = Server::start(db);
    let made = server.post("/v1/tokens", json!({"name": "ci", "role": "sender"}), 201);
    let token = made["token"].as_str().unwrap();
    assert!(!server.text("/v1/tokens").contains(token));
    assert_eq!(server.post("/v1/tokens", json!({"name": "ci", "role": "admin"}), 409)["code"], "ALREADY_EXISTS");

    server.restart();
    let ci = server.with_token(token);
    let id = ci.emit("custom.built", json!({}))["id"].as_str().unwrap().to_owned();
    assert_eq!(server.get(&format!("/v1/events/{id}"), 200)["sender"], "ci");
    ci.post("/v1/events", json!({"type": "git.push", "data": {"branch": "main"}}), 403);

    server.delete("/v1/tokens/ci", 204);
    let refusal = ci.request("GET", "/v1/me").expect(401);
    assert_eq!(refusal.header("www-authenticate"), "Bearer");
}

fn a_token_stays_in_its_workspaces(db: Db) {
    let server = Server::start(db);
    let folder = server.write("../other/readme", "").with_file_name("");
    server.post("/v1/workspaces", json!({"name": "other", "path": folder}), 201);
    let made = server.post("/v1/tokens", json!({"name": "narrow", "role": "admin", "workspaces": ["other"]}), 201);
    let narrow = server.with_token(made["token"].as_str().unwrap());
    server.hook(command_hook("private", "true"));
    let answer = server.emit("custom.private", json!({}));

    narrow.get("/v1/hooks?workspace=app", 403);
    narrow.post("/v1/events?workspace=app", json!({"type": "custom.private"}), 403);
    narrow.post("/v1/hooks?workspace=*", deny_hook("global", "no"), 403);
    narrow.get(&format!("/v1/events/{}?workspace=other", answer["id"].as_str().unwrap()), 404);
    narrow.get(&format!("/v1/runs/{}/output?workspace=other", answer["runs"][0].as_str().unwrap()), 404);
    assert!(narrow.items("/v1/runs?workspace=other").is_empty());
    assert!(!narrow.text("/metrics").contains("\"app\""));
    narrow.post("/v1/tokens?workspace=other", json!({"name": "wide", "role": "admin", "workspaces": ["app"]}), 403);
    assert_eq!(server.get("/v1/hooks?workspace=nowhere", 404)["code"], "WORKSPACE_NOT_FOUND");
}

fn an_agent_reads_only_its_own_sessions(db: Db) {
    let server = Server::start(db);
    let (ours, theirs) = (server.as_role("agent"), server.as_role("agent"));
    let send =
        |client: &Client, session| client.post("/v1/events", json!({"type": "custom.x", "session": session}), 200);
    let (own, other) = (send(&ours, "ours"), send(&theirs, "theirs"));

    let seen = ours.items("/v1/events");
    assert_eq!(seen.iter().map(|event| &event["id"]).collect::<Vec<_>>(), [&own["id"]]);
    ours.get(&format!("/v1/events/{}", other["id"].as_str().unwrap()), 404);
    assert_eq!(ours.items("/v1/sessions").len(), 1);
    assert_eq!(server.as_role("viewer").items("/v1/sessions").len(), 2);
}

fn a_sign_in_link_works_once(db: Db) {
    let server = Server::start(db);
    let link = server.as_role("viewer").post("/v1/sign-in-links", Value::Null, 201);
    let (page, code) = link["url"].as_str().unwrap().split_once("#code=").unwrap();
    assert_eq!(page, format!("{}/", server.url));
    server.with_token(code).get("/v1/me", 401);

    let session = server.anonymous().post("/sign-in", json!({"code": code}), 200);
    assert_eq!(server.with_token(session["token"].as_str().unwrap()).get("/v1/me", 200)["role"], "viewer");
    server.anonymous().post("/sign-in", json!({"code": code}), 401);
}

fn a_planted_secret_shows_nowhere(db: Db) {
    const SECRET: &str = "planted-7c1f9e4b2a6d8035";
    let mut server = Server::build(db).env("HOOKWRIGHT_LOG", "debug").start();
    let mut stream = server.stream("/v1/stream", None);
    let mut seen = server.sandbox().cli_with_input(&["secrets", "set", "planted"], format!("{SECRET}\n")).ok();
    let token = server.as_role("viewer").token;
    let line = r#"printf %s "$KEY" >../got; echo "out $KEY"; echo "err $KEY" >&2; exit 3"#;
    for mode in ["async", "sync"] {
        let then = json!({"type": "runCommand", "command": line, "secretEnv": {"KEY": "planted"}});
        server.hook(json!({"name": mode, "mode": mode, "when": {"type": format!("custom.{mode}")}, "then": then}));
    }
    let run = server.emit("custom.async", json!({}))["runs"][0].clone();
    server.wait_run(&run, "failed");
    assert_eq!(server.read("../got"), SECRET);
    assert_has(server.output(&run), "out ");
    let checked = server.emit("custom.sync", json!({}));
    assert_has(checked["chain"][0]["stderr"].as_str().unwrap(), "err ");

    seen += &format!("{checked} {:?} {}", stream.until(|message| message.name == "hook"), server.output(&run));
    seen += &server.post("/v1/secrets", json!({"name": "a b", "value": SECRET}), 422).to_string();
    for (path, item) in server.get("/openapi.json", 200)["paths"].as_object().unwrap() {
        if item.get("get").is_some() && !path.contains('{') {
            seen += &server.request("GET", path).send().text;
        }
    }
    assert!(server.stop().success());
    seen += &server.log();
    if let Some(database) = &server.setup.database {
        let rows = "query_to_xml(format('SELECT * FROM %I', tablename), true, false, '')";
        seen +=
            &database.sql(&format!("SET xmlbinary = hex; SELECT {rows} FROM pg_tables WHERE schemaname = 'public'"));
    }
    for file in std::fs::read_dir(&server.setup.data).unwrap() {
        seen += &server.read(file.unwrap().path());
    }
    assert_has(&seen, "custom.async");
    for hidden in [SECRET, &token] {
        assert!(!seen.contains(hidden) && !seen.contains(&const_hex::encode_upper(hidden)), "{hidden} shows");
    }
    assert!(!server.log().contains(&server.token));
}

fn changes_are_guarded_by_etags(db: Db) {
    let server = Server::start(db);
    let first = server.request("POST", "/v1/hooks").json(&deny_hook("gate", "one")).expect(201);
    let change = |tag: &str, reason| {
        server.request("PUT", "/v1/hooks/gate").header("if-match", tag).json(&deny_hook("gate", reason))
    };
    let second = change(first.header("etag"), "two").expect(200);
    assert_ne!(second.header("etag"), first.header("etag"));
    assert_eq!(server.request("GET", "/v1/hooks/gate").expect(200).header("etag"), second.header("etag"));

    change(first.header("etag"), "lost").expect(412);
    change("nonsense", "lost").expect(412);
    server.request("DELETE", "/v1/hooks/gate").header("if-match", first.header("etag")).expect(412);
    assert_eq!(server.emit("custom.gate", json!({}))["reason"], "two");
    change(&format!("W/{}", second.header("etag")), "three").expect(200);
    change("*", "four").expect(200);
    server.put("/v1/hooks/gate", server.get("/v1/hooks/gate", 200), 200);
    assert_eq!(server.emit("custom.gate", json!({}))["reason"], "four");
}

fn lists_page_with_no_gap(db: Db) {
    let server = Server::start(db);
    let mut sent: Vec<_> = (0..7).map(|n| server.emit("custom.n", json!({"n": n}))["id"].clone()).collect();
    sent.reverse();
    let mut page = server.get("/v1/events?limit=3", 200);
    let mut seen = Vec::new();
    loop {
        seen.extend(page["items"].as_array().unwrap().iter().map(|event| event["id"].clone()));
        server.emit("custom.later", json!({}));
        let Some(next) = page["next"].as_str() else { break };
        page = server.get(&format!("/v1/events?limit=3&after={next}"), 200);
    }
    assert_eq!(seen, sent);
}

#[test]
fn one_token_or_secret_can_be_read_without_its_value() {
    let server = Server::start(Db::Sqlite);
    let made = server.post("/v1/tokens", json!({"name": "agent", "role": "agent"}), 201);
    let read = server.get("/v1/tokens/agent", 200);
    assert_eq!((&read["role"], &read["token"]), (&json!("agent"), &Value::Null));
    server.with_token(made["token"].as_str().unwrap()).get("/v1/tokens/agent", 403);

    server.get("/v1/secrets/key", 404);
    let set = server.put("/v1/secrets/key", json!({"value": "not-to-be-seen"}), 200);
    assert_eq!(server.get("/v1/secrets/key", 200), set);
}

#[test]
fn a_blank_filter_is_not_set() {
    let server = Server::start(Db::Sqlite);
    server.emit("custom.go", json!({}));
    assert_eq!(server.items("/v1/events?type=custom.go&session=&after=").len(), 1);
    server.post("/v1/events?dryRun=", json!({"type": "custom.go"}), 422);
}
