//! Starting, configuring and stopping the server.

use std::os::unix::fs::PermissionsExt;

use hookwright_tests::*;

on_both!(the_first_start_says_what_to_do, a_wrong_key_refuses_to_start, shutdown_lets_a_run_finish);

fn the_first_start_says_what_to_do(db: Db) {
    let mut server = Server::build(db).without_env("HOOKWRIGHT_SECRET_KEY").start();
    let log = server.log();
    assert_has(&log, "hookwright init");
    let code = log.split_once("#code=").unwrap().1.lines().next().unwrap();
    assert_eq!(server.anonymous().post("/sign-in", json!({"code": code}), 200)["role"], "admin");
    assert_eq!(server.items("/v1/workspaces")[0]["path"], server.workspace().to_str().unwrap());
    assert_eq!(server.setup.data.metadata().unwrap().permissions().mode() & 0o077, 0);

    let token = server.token.clone();
    server.restart();
    assert_eq!(server.log().matches("hookwright init").count(), 1);
    server.with_token(&token).get("/v1/me", 200);
    assert!(server.stop().success());
    assert_has(server.cli(&["hooks", "list"]).fails(), "no server is running");
}

fn a_wrong_key_refuses_to_start(db: Db) {
    let mut server = Server::start(db);
    server.stop();
    let wrong = server.setup.clone().env("HOOKWRIGHT_SECRET_KEY", "another-key-that-is-long-enough-0123456789");
    assert_has(wrong.refused(), "key");
    server.restart();
}

fn shutdown_lets_a_run_finish(db: Db) {
    let mut server = Server::build(db).arg("--shutdown-grace=80s").start();
    server.hook(command_hook("slow", "echo >>began; until [ -e go ]; do sleep 0.05; done"));
    let run = server.emit("custom.slow", json!({}))["runs"][0].clone();
    wait_until("the run to begin", || !server.read("began").is_empty());
    let stream = server.stream("/v1/stream", None);

    server.signal(rustix::process::Signal::TERM);
    wait_until("readiness to go", || server.request("GET", "/readyz").send().status == 503);
    server.write("go", "");
    stream.for_each(drop);
    wait_until("the server to leave", || !server.setup.data.join("server.json").exists());
    server.kill();
    server.restart();
    assert_eq!(server.wait_run(&run, "succeeded")["attempt"], 1);
    assert_eq!(server.read("began"), "\n");
}

#[test]
fn a_flag_outranks_a_variable_which_outranks_the_file() {
    let config =
        "\u{feff}public_url = 'https://file.example/'\r\n[limits]\r\nrequest_bytes = 50\r\n[other]\r\nx = 1\r\n";
    let mut server = Server::build(Db::Sqlite).global_file("config.toml", config).start();
    let public_url = |server: &Server| server.get("/v1/me", 200)["publicUrl"].clone();
    assert_eq!(public_url(&server), "https://file.example");
    server.post("/v1/events", json!({"type": "custom.x", "data": {"text": "x".repeat(50)}}), 413);

    server.setup = server.setup.clone().env("HOOKWRIGHT_PUBLIC_URL", "https://variable.example");
    server.restart();
    assert_eq!(public_url(&server), "https://variable.example");
    server.setup.args.push("--public-url=https://flag.example".into());
    server.restart();
    assert_eq!(public_url(&server), "https://flag.example");
}

#[test]
fn bad_settings_say_what_to_change() {
    for (config, says) in [
        ("lisen = 'x'", "the nearest is `listen`"),
        ("\n\ntrust_changes = 'maybe'", "line 3"),
        ("listen = ", "config.toml"),
        ("[limits]\nchildern = 2", "the nearest is `children`"),
        ("[limits]\nchildren = 0", "children"),
        ("[limits]\nrequest_bytes = 'lots'", "64MiB"),
        ("public_url = 'hooks.example'", "https://"),
        ("workspace = 'nowhere'", "nowhere"),
        ("database = 'mysql://localhost/x'", "postgres://"),
    ] {
        assert_has(Server::build(Db::Sqlite).global_file("config.toml", config).refused(), says);
    }
    let server = Server::start(Db::Sqlite);
    let taken = server.url.trim_start_matches("http://");
    assert_has(Server::build(Db::Sqlite).env("HOOKWRIGHT_LISTEN", taken).refused(), "--listen");
    server.setup.refused();
    assert_has(server.cli(&["workspaces", "list"]).ok(), "app");
}

#[test]
fn a_workspace_cannot_set_the_servers_settings() {
    let server = Server::build(Db::Sqlite).file(".hookwright/config.toml", "public_url = 'https://x.example'").start();
    assert_eq!(server.get("/v1/me", 200)["publicUrl"], server.url.as_str());
}

#[test]
fn workspaces_can_be_named_at_the_start() {
    let setup = Server::build(Db::Sqlite).file("../a/x", "").file("../b/x", "");
    let mut server = setup.arg("--workspace=../a").arg("--workspace=../b").start();
    let before = server.items("/v1/workspaces");
    assert!(["a", "b"].iter().all(|name| before.iter().any(|workspace| workspace["name"] == *name)));
    server.restart();
    assert_eq!(server.items("/v1/workspaces"), before);
}

#[test]
fn the_webhook_address_exposes_nothing_else() {
    let server = Server::build(Db::Sqlite).arg("--webhook-listen=127.0.0.1:0").start();
    let outside = Client::new(server.info["webhookUrl"].as_str().unwrap(), &server.token);
    outside.get("/healthz", 200);
    for path in ["/", "/v1/me", "/metrics", "/openapi.json", "/docs/"] {
        outside.get(path, 404);
    }
    outside.post("/v1/events", json!({"type": "custom.x"}), 404);
}

#[test]
fn pages_load_with_no_token() {
    let server = Server::start(Db::Sqlite);
    let browser = server.anonymous();
    let home = browser.request("GET", "/").expect(200);
    assert!(home.header("content-security-policy").starts_with("default-src 'self'"));
    assert!(home.header("content-type").starts_with("text/html"));
    let packed = browser.request("GET", "/").header("accept-encoding", "br, gzip").expect(200);
    assert_eq!(packed.header("content-encoding"), "gzip");
    assert_has(browser.text("/docs"), "swagger-ui");
    assert_has(browser.text("/docs/swagger-initializer.js"), "/openapi.json");
    assert_eq!(browser.get("/readyz", 200)["status"], "ok");
    browser.request("HEAD", "/readyz").expect(200);
}

#[test]
fn settings_take_their_short_and_blank_forms() {
    let setup = Server::build(Db::Sqlite).env("HOOKWRIGHT_TRUST_CHANGES", "").env("HOOKWRIGHT_PUBLIC_URL", "");
    let server = setup.arg("--webhook-listen=0").arg("--limit=request_bytes=1KiB").start();
    assert!(server.info["webhookUrl"].as_str().unwrap().starts_with("http://127.0.0.1:"));
    let refused = server.post("/v1/events", json!({"type": "custom.x", "data": {"text": "x".repeat(1024)}}), 413);
    assert_has(refused["detail"].as_str().unwrap(), "1024 bytes");
}

#[test]
fn a_mistyped_workspace_does_not_use_up_the_first_start() {
    let setup = Server::build(Db::Sqlite);
    assert_has(setup.clone().arg("--workspace=nowhere").refused(), "cannot add the workspace nowhere");
    assert_has(setup.start().log(), "#code=");
}

#[test]
fn a_shared_folder_is_not_made_private() {
    let setup = Server::build(Db::Sqlite);
    std::fs::create_dir_all(setup.data.join("another-programs")).unwrap();
    std::fs::set_permissions(&setup.data, PermissionsExt::from_mode(0o1777)).unwrap();
    assert_has(setup.refused(), "is shared with other programs");
    assert_eq!(setup.data.metadata().unwrap().permissions().mode() & 0o7777, 0o1777);
}
