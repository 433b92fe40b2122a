//! What agents get while the server is away, and which token the adapter uses.

use super::*;

on_both!(spooled_events_arrive_once_and_in_order);

#[test]
fn a_tool_call_is_denied_unless_the_user_opted_out() {
    let sandbox = Sandbox::new();
    for agent in AGENTS {
        let reason = denial(agent, &send(&sandbox, agent, "PreToolUse", shell(agent, "ls")));
        assert_has(&reason, "hookwright serve");
        assert_has(&reason, &format!("hookwright disconnect {agent}"));
        let call = payload(&sandbox, agent, "PreToolUse", shell(agent, "ls")).to_string();
        assert_eq!(sandbox.cli_with_input(&["adapter", agent, "--on-error", "allow"], call).json(), json!({}));
        assert_eq!(send(&sandbox, agent, "Stop", json!({})), json!({}));
    }
}

fn spooled_events_arrive_once_and_in_order(db: Db) {
    let mut server = Server::start(db);
    server.stop();
    send(server.sandbox(), "codex", "UserPromptSubmit", json!({"prompt": "Go"}));
    send(server.sandbox(), "codex", "PreToolUse", shell("codex", "ls"));
    send(server.sandbox(), "codex", "SessionEnd", json!({}));
    let spool = server.sandbox().data.join("spool");
    let waiting = || std::fs::read_dir(&spool).unwrap().map(|entry| entry.unwrap().path()).collect::<Vec<_>>();
    let copies: Vec<_> = waiting().into_iter().map(|path| (server.read(&path), path)).collect();

    server.restart();
    wait_until("the server to empty the spool", || waiting().is_empty());
    let expected = ["input.pre_submit", "turn.start", "session.message_persisted", "session.post_stop"];
    assert_eq!(history(&server, "codex"), expected);

    // As after a crash between sending and deleting. This time the next event sets off the sending.
    copies.iter().for_each(|(content, path)| drop(server.write(path, content)));
    wait_until("the adapter to empty the spool", || {
        send(server.sandbox(), "gemini", "SessionStart", json!({}));
        waiting().is_empty()
    });
    assert_eq!(history(&server, "codex"), expected);
}

#[test]
fn the_adapter_never_falls_back_on_the_admin_token() {
    let server = Server::start(Db::Sqlite);
    let sandbox = server.sandbox();
    let call = payload(sandbox, "codex", "PreToolUse", shell("codex", "ls")).to_string();
    std::fs::remove_file(sandbox.data.join("agent.token")).unwrap();
    assert_has(denial("codex", &sandbox.cli_with_input(&["adapter", "codex"], &call).json()), "agent.token");

    // A host name takes the path of a remote server.
    let url = server.url.replace("127.0.0.1", "localhost");
    let with_token = |token: &str| {
        let mut command = sandbox.command(&["adapter", "codex"]);
        Output::of(command.env("HOOKWRIGHT_URL", &url).env("HOOKWRIGHT_TOKEN", token), &call).json()
    };
    assert_eq!(with_token(&server.as_role("agent").token), json!({}));
    assert_has(denial("codex", &with_token("wrong")), "401");
    assert_has(denial("codex", &with_token(&server.as_role("viewer").token)), "403");

    sandbox.cli_with_input(&["login", &url], &server.token).ok();
    assert_eq!(sandbox.cli_with_input(&["adapter", "codex"], &call).json(), json!({}));
    let sender = last_event(&server)["sender"].clone();
    assert_eq!(server.items("/v1/tokens").iter().find(|token| token["name"] == sender).unwrap()["role"], "agent");
}

#[test]
fn the_token_that_login_creates_lasts_as_long_as_the_login() {
    let (mut server, other, laptop) = (Server::start(Db::Sqlite), Server::start(Db::Sqlite), Sandbox::new());
    let log_in = |server: &Server| laptop.cli_with_input(&["login", &server.url], &server.token).ok();
    let created = |server: &Server| {
        let names = server.items("/v1/tokens").into_iter().map(|token| token["name"].as_str().unwrap().to_owned());
        names.filter(|name| name.starts_with("agents_")).collect::<Vec<_>>()
    };
    log_in(&other);
    log_in(&server);
    log_in(&server);
    assert_eq!((created(&other).len(), created(&server).len()), (0, 1));

    server.cli(&["tokens", "delete", &created(&server)[0]]).ok();
    log_in(&server);
    assert_eq!(send(&laptop, "codex", "PreToolUse", shell("codex", "ls")), json!({}));
    assert_has(laptop.cli(&["logout"]).ok(), "revoked");
    assert!(created(&server).is_empty());

    log_in(&server);
    server.stop();
    assert_has(&laptop.cli(&["logout"]).stderr, "still valid");
    assert_has(laptop.cli(&["hooks", "list"]).fails(), "hookwright serve");
}

#[test]
fn a_spooled_stop_has_ended_its_turn() {
    let mut server = Server::start(Db::Sqlite);
    server.hook(json!({"name": "more", "when": {"type": "turn.end"}, "then": {"type": "deny"}}));
    server
        .hook(json!({"name": "done", "when": {"type": "turn.end"}, "then": {"type": "runCommand", "command": "true"}}));
    server.stop();
    send(server.sandbox(), "codex", "Stop", json!({}));
    server.restart();
    wait_until("the turn's run", || server.items("/v1/runs").len() == 1);
    assert_eq!(last_event(&server)["decision"], "none");
}
