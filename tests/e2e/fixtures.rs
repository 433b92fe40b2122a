//! Databases that earlier versions wrote open whole.
//!
//! At each release, `tests/run --ignored write_fixtures` adds that version's two dumps to `tests/fixtures/`.
//! A released version's dumps never change.

use std::{fs, process::Command};

use hookwright_tests::*;

on_both!(every_version_opens_whole);

/// Stands for the sandbox in a dump.
const FOLDER: &str = "/srv/example";
const TOKEN: &str = "a-token-that-only-the-fixtures-use";
const PUSH: &str = r#"{"ref": "refs/heads/main", "after": "1f2e3d", "repository": {"full_name": "example/app"}}"#;
const DUMP: &str = "import sqlite3, sys; print(*sqlite3.connect(sys.argv[1]).iterdump(), sep='\\n')";
const LOAD: &str = "import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.stdin.read())";

fn setup(db: Db) -> ServerBuilder {
    Server::build(db).env("HOOKWRIGHT_ADMIN_TOKEN", TOKEN).arg("--limit=history_age=3000d")
}

fn suffix(db: Db) -> &'static str {
    if db == Db::Sqlite { "-sqlite.sql" } else { "-postgres.sql" }
}

fn push(server: &Server) -> Value {
    let request = server.request("POST", "/webhooks/app").header("X-GitHub-Event", "push");
    let request = request.header("X-Hub-Signature-256", &format!("sha256={}", hmac_hex("hush-hush", PUSH)));
    request.header("X-GitHub-Delivery", "first").body(PUSH).expect(202).json()["events"][0].clone()
}

/// One of most things, and a run that is under way.
fn fill(server: &Server) {
    server.post("/v1/secrets", json!({"name": "word", "value": "open-sesame"}), 201);
    server.post("/v1/tokens", json!({"name": "reader", "role": "viewer"}), 201);
    server.post("/v1/endpoints", json!({"name": "app", "provider": "github", "secret": "hush-hush"}), 201);
    server.hook(deny_hook("stop", "no"));
    server.hook(command_hook("say", "echo hello"));
    let mut waiting = command_hook("wait", r#"until [ -e go ]; do sleep 0.1; done; [ "$WORD" = open-sesame ]"#);
    waiting["then"]["secretEnv"] = json!({"WORD": "word"});
    server.hook(waiting);
    push(server);
    server.post("/v1/events", json!({"type": "custom.stop", "session": "one", "data": {"text": "é".repeat(900)}}), 200);
    server.wait_run(&server.emit("custom.say", json!({}))["runs"][0], "succeeded");
    server.wait_run(&server.emit("custom.wait", json!({}))["runs"][0], "running");
    server.post("/v1/memory/notes", json!({"name": "deploys", "text": "Deploys happen on Tuesdays."}), 201);
    server.post("/v1/memory/vectors/v", json!({"items": [{"id": "east", "vector": [1, 0]}]}), 200);
    server.post("/v1/agents", json!({"name": "helper"}), 201);
    server.post("/v1/agents/helper/run", json!({"instruction": "Greet."}), 200);
}

fn assert_whole(server: &Server) {
    let only = |path: &str| <[Value; 1]>::try_from(server.items(path)).expect(path)[0].clone();
    assert_eq!(push(server), only("/v1/events?type=git.push")["id"]);
    assert_eq!(only("/v1/events?session=one&decision=deny")["data"]["text"], "é".repeat(900));
    assert_eq!(server.output(&only("/v1/runs?hook=say")["id"]), "hello\n");
    assert_eq!(server.get("/v1/tokens/reader", 200)["role"], "viewer");
    assert_eq!(only("/v1/memory/notes?q=tuesday")["text"], "Deploys happen on Tuesdays.");
    assert_eq!(server.post("/v1/memory/vectors/v/query", json!({"vector": [2, 0]}), 200)["items"][0]["id"], "east");
    let thread = only("/v1/threads");
    assert_has(server.text(&format!("/v1/threads/{}/messages", thread["id"].as_str().unwrap())), "Good day.");
    assert_eq!(server.emit("custom.stop", json!({}))["reason"], "no");
    let cut_off = only("/v1/runs?hook=wait");
    server.write("go", "");
    server.wait_run(&cut_off["id"], "succeeded");
}

fn every_version_opens_whole(db: Db) {
    let files = fs::read_dir(repository("tests/fixtures")).unwrap().map(|file| file.unwrap().path());
    let dumps: Vec<_> = files.filter(|path| path.to_string_lossy().ends_with(suffix(db))).collect();
    assert!(!dumps.is_empty());
    for dump in dumps {
        let setup = setup(db);
        let dump = fs::read_to_string(dump).unwrap().replace(FOLDER, setup.sandbox.root.to_str().unwrap());
        fs::create_dir_all(&setup.data).unwrap();
        let mut load = Command::new(if db == Db::Sqlite { "python3" } else { "psql" });
        match &setup.database {
            Some(database) => load.args(["-Xq", "-v", "ON_ERROR_STOP=1", &database.url]),
            None => load.args(["-c", LOAD]).arg(setup.data.join("hookwright.db")),
        };
        Output::of(&mut load, dump).ok();
        assert_whole(&setup.start());
    }
}

#[test]
#[ignore = "writes to the repository"]
fn write_fixtures() {
    let greeting = json!({"choices": [{"message": {"role": "assistant", "content": "Good day."}}]});
    let model = Mock::start(move |_| MockReply::json(200, &greeting));
    for db in [Db::Sqlite, Db::Postgres] {
        let setup = setup(db).env("HOOKWRIGHT_LLM_PROVIDER", "openai").env("HOOKWRIGHT_LLM_MODEL", "scripted");
        let mut server = setup.env("HOOKWRIGHT_LLM_URL", format!("{}/v1", model.url)).start();
        fill(&server);
        server.kill();
        let mut dump = Command::new(if db == Db::Sqlite { "python3" } else { "pg_dump" });
        match &server.setup.database {
            Some(database) => {
                database.sql("DELETE FROM nodes");
                dump.args(["--no-owner", "--no-privileges", &database.url])
            }
            None => dump.args(["-c", DUMP]).arg(server.setup.data.join("hookwright.db")),
        };
        let dump = Output::of(&mut dump, "").ok();
        // Comments and `\restrict` belong to one version of pg_dump.
        let is_noise = |line: &str| line.is_empty() || line.starts_with("--") || line.contains("restrict ");
        let dump: String = dump.lines().filter(|line| !is_noise(line)).flat_map(|line| [line, "\n"]).collect();
        let root = server.sandbox().root.to_str().unwrap();
        let dump = dump.replace(root, FOLDER).replace(&const_hex::encode(root), &const_hex::encode(FOLDER));
        let dump = dump.replace(&const_hex::encode_upper(root), &const_hex::encode_upper(FOLDER));
        fs::write(repository(&format!("tests/fixtures/{}{}", env!("CARGO_PKG_VERSION"), suffix(db))), dump).unwrap();
    }
}
