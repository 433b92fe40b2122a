//! The subcommands that are clients of the server.

use hookwright_tests::*;

on_both!(a_hook_from_creation_to_deletion, runs_are_read_retried_and_cancelled, trust_shows_a_change_and_accepts_it);

fn a_hook_from_creation_to_deletion(db: Db) {
    let server = Server::start(db);
    let gate = |reason: &str| format!("when: {{type: custom.ship}}\nthen: {{type: deny, reason: {reason}}}\n");
    server.write("gate.yaml", gate("frozen"));
    assert_has(server.cli(&["hooks", "create", "gate.yaml"]).ok(), "`gate`");
    assert_has(server.cli(&["hooks", "create", "gate.yaml"]).fails(), "ALREADY_EXISTS");
    assert_has(server.cli(&["hooks", "list"]).ok(), "custom.ship");
    assert_has(server.cli(&["hooks", "info", "gate"]).ok(), "reason: frozen");
    assert_eq!(server.cli(&["emit", "custom.ship", "--json"]).json()["reason"], "frozen");
    assert_has(server.cli(&["emit", "custom.ship", "--wait"]).fails(), "denied: frozen");

    server.sandbox().cli_with_input(&["hooks", "update", "gate", "-", "--if-revision", "1"], gate("thawing")).ok();
    assert_has(
        server.cli(&["hooks", "update", "gate", "gate.yaml", "--if-revision", "1"]).fails(),
        "PRECONDITION_FAILED",
    );
    assert_has(server.cli(&["hooks", "revisions", "gate"]).ok(), "thawing");
    assert_eq!(server.cli(&["--json", "hooks", "disable", "gate"]).json()["enabled"], false);
    assert_has(server.cli(&["emit", "custom.ship", "--dry-run", "--explain"]).ok(), "enabled");
    server.cli(&["hooks", "enable", "gate"]).ok();

    let events = server.cli(&["events", "list", "--type", "custom.*", "--decision", "deny", "--json"]).json();
    assert_eq!(events["items"].as_array().unwrap().len(), 2);
    let id = events["items"][0]["id"].as_str().unwrap();
    assert_has(server.cli(&["events", "info", id]).ok(), "denied");
    assert_has(server.cli(&["events", "explain", id]).ok(), "gate");
    assert_has(server.cli(&["events", "replay", id]).ok(), "thawing");

    server.cli(&["hooks", "delete", "gate"]).ok();
    let missing = server.cli(&["hooks", "info", "gate", "--json"]);
    assert_eq!(serde_json::from_str::<Value>(&missing.stdout).unwrap()["code"], "HOOK_NOT_FOUND");
    missing.fails();
}

fn runs_are_read_retried_and_cancelled(db: Db) {
    let server = Server::start(db);
    server.hook(command_hook("build", "cat; test -e fixed"));
    server.write("data.json", "\u{feff}{\"version\": \"1.4.0\"}\r\n");
    let failure = server.cli(&["emit", "custom.build", "@data.json", "--wait"]).fails();
    assert_has(&failure, "1.4.0");
    assert_has(&failure, "build failed");

    let run = server.cli(&["hooks", "runs", "build", "--status", "failed", "--json"]).json()["items"][0].clone();
    let id = run["id"].as_str().unwrap();
    server.write("fixed", "");
    let retried = server.cli(&["runs", "retry", id, "--json"]).json();
    server.wait_run(&retried["id"], "succeeded");
    assert_has(server.cli(&["runs", "logs", id, "--follow"]).ok(), "1.4.0");
    assert_has(server.cli(&["runs", "info", id]).ok(), "ATTEMPT");
    assert_has(
        server.cli(&["hooks", "run", "build", "--event", run["event"].as_str().unwrap(), "--wait"]).ok(),
        "1.4.0",
    );
    assert_has(server.cli(&["hooks", "run", "build", "--data", r#"{"version": "2.0"}"#, "--wait"]).ok(), "\"2.0\"");
    assert_eq!(server.cli(&["runs", "retry", "--failed-within", "1h", "--json"]).json()["retried"], 0);

    server.hook(command_hook("stuck", "sleep 600"));
    let stuck = server.cli(&["emit", "custom.stuck", "--json"]).json()["runs"][0].clone();
    server.cli(&["runs", "cancel", stuck.as_str().unwrap()]).ok();
    server.wait_run(&stuck, "cancelled");
    assert_has(server.cli(&["runs", "list", "--limit", "1"]).ok(), "cancelled");
}

fn trust_shows_a_change_and_accepts_it(db: Db) {
    let server = Server::start(db);
    for name in ["one", "two"] {
        server.write(format!(".hookwright/hooks/{name}.json"), deny_hook(name, "reviewed").to_string());
    }
    let decisions = || ["one", "two"].map(|name| server.emit(&format!("custom.{name}"), json!({}))["decision"].clone());
    assert_has(server.cli(&["trust", "--dry-run"]).ok(), "reviewed");
    assert_eq!(decisions(), ["none", "none"]);
    server.cli(&["trust", ".hookwright/hooks/one.json"]).ok();
    assert_eq!(decisions(), ["deny", "none"]);
    assert_has(server.cli(&["trust"]).ok(), "Trusted .hookwright/hooks/two.json");
    assert_eq!(decisions(), ["deny", "deny"]);
    server.write(".hookwright/hooks/two.json", "{");
    assert_has(server.cli(&["trust"]).stderr, "two.json: line 1");
    assert_has(server.cli(&["trust", "nothing.yaml"]).fails(), "not a declaration file");
}

#[test]
fn the_folder_means_its_workspace() {
    let server = Server::start(Db::Sqlite);
    let inner = server.write("../other/src/file", "").with_file_name("");
    server.cli(&["workspaces", "add", "../other"]).ok();
    Output::of(server.sandbox().command(&["secrets", "set", "key", "some-value"]).current_dir(inner), "").ok();

    assert_has(server.cli(&["secrets", "list"]).ok(), "no secrets");
    assert_has(server.cli(&["secrets", "list", "--workspace", "other"]).ok(), "key");
    server.cli(&["secrets", "delete", "key", "-w", "other"]).ok();
    server.cli(&["workspaces", "remove", "other"]).ok();
    assert!(!server.cli(&["workspaces", "list"]).ok().contains("other"));
}

#[test]
fn logging_in_from_another_machine() {
    let server = Server::start(Db::Sqlite);
    let laptop = Sandbox::new();
    assert_has(laptop.cli(&["hooks", "list"]).fails(), "hookwright serve");
    assert_has(laptop.cli(&["login", "example", "--token", "x"]).fails(), "not a server's URL");
    assert_has(laptop.cli(&["login", &server.url, "--token", "wrong"]).fails(), "UNAUTHORIZED");

    let token = server.cli(&["tokens", "create", "laptop", "--role", "sender"]).ok();
    assert_has(laptop.cli_with_input(&["login", &format!("{}/", server.url)], &token).ok(), "laptop (sender)");
    laptop.cli(&["emit", "custom.hello"]).ok();
    assert_has(laptop.cli(&["tokens", "list"]).fails(), "FORBIDDEN");
    laptop.cli(&["logout"]).ok();
    laptop.cli(&["emit", "custom.hello"]).fails();

    let mut by_variables = laptop.command(&["emit", "custom.hello"]);
    by_variables.env("HOOKWRIGHT_URL", &server.url).env("HOOKWRIGHT_TOKEN", token.trim());
    Output::of(&mut by_variables, "").ok();
    server.cli(&["tokens", "revoke", "laptop"]).ok();
    Output::of(&mut by_variables, "").fails();
    assert_has(server.cli(&["open"]).ok(), "/#code=");
}

#[test]
fn the_local_token_goes_to_no_other_server() {
    let server = Server::start(Db::Sqlite);
    let other = Mock::start(|_| MockReply::new(502, "Bad Gateway"));
    let mut command = server.sandbox().command(&["hooks", "list"]);
    assert_has(Output::of(command.env("HOOKWRIGHT_URL", &other.url), "").fails(), "no token");
    assert!(other.received().is_empty());
    assert_has(Output::of(command.env("HOOKWRIGHT_TOKEN", "theirs"), "").fails(), "502 Bad Gateway");
}

#[test]
fn some_subcommands_need_no_server() {
    let sandbox = Sandbox::new();
    assert_has(sandbox.cli(&["hooks", "events"]).ok(), "tool.pre_call");
    assert_has(sandbox.cli(&["hooks", "events", "gitPush"]).ok(), "\"branch\"");
    for shell in ["bash", "zsh", "fish"] {
        assert_has(sandbox.cli(&["completions", shell]).ok(), "workspaces");
    }
    let piped = Output::of(sandbox.program("sh").args(["-c", "hookwright openapi | head -n 1"]), "");
    assert_eq!((piped.stdout.as_str(), piped.stderr.as_str()), ("{\n", ""));
}
