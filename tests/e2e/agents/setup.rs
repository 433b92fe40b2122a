//! `connect`, `disconnect`, `doctor` and `service`.

use super::*;

const FILES: [&str; 4] = [".claude/settings.json", ".codex/hooks.json", ".gemini/settings.json", ".cursor/hooks.json"];

#[test]
fn connecting_keeps_everything_else_and_can_be_repeated() {
    let sandbox = Sandbox::new();
    let theirs = "\u{feff}{\r\n\t// Mine.\r\n\t\"model\": \"x\",\r\n\t\"hooks\": {\r\n\t\t\"Stop\": [\r\n\t\t\t\
                  {\"hooks\": [{\"type\": \"command\", \"command\": \"say done\"}]}\r\n\t\t]\r\n\t}\r\n}\r\n";
    let real = sandbox.write("dotfiles/claude.json", theirs);
    std::fs::create_dir(sandbox.workspace.join(".claude")).unwrap();
    std::os::unix::fs::symlink(&real, sandbox.workspace.join(FILES[0])).unwrap();

    sandbox.cli(&["connect", "claude-code"]).ok();
    let connected = sandbox.read(&real);
    assert_eq!(connected.matches("\"hookwright adapter claude-code\"").count(), 11);
    assert_eq!(connected.matches('\n').count(), connected.matches("\r\n").count());
    assert_has(sandbox.cli(&["connect", "claude-code"]).ok(), "already");
    assert_eq!(sandbox.read(&real), connected);

    sandbox.cli(&["connect", "claude-code", "--on-error", "allow"]).ok();
    assert_eq!(sandbox.read(&real), connected.replace("claude-code\"", "claude-code --on-error allow\""));
    for _ in 0..2 {
        sandbox.cli(&["disconnect", "claude-code"]).ok();
        assert_eq!(sandbox.read(&real), theirs);
    }
}

#[test]
fn settings_that_cannot_be_read_are_left_alone() {
    let sandbox = Sandbox::new();
    for (broken, message) in [
        ("{\n\"a\": }", "line 2"),
        (r#"{"hooks": {}, "hooks": {}}"#, "twice"),
        ("[]", "object"),
        (r#"{"hooks": {"AfterAgent": 1}}"#, "hooks.AfterAgent"),
    ] {
        sandbox.write(FILES[2], broken);
        assert_has(sandbox.cli(&["connect", "gemini"]).fails(), message);
        assert_eq!(sandbox.read(FILES[2]), broken);
    }
    sandbox.write(FILES[2], r#"{"hooks": null}"#);
    sandbox.cli(&["connect", "gemini-cli"]).ok();
    assert_has(sandbox.read(FILES[2]), "adapter gemini\"");
    sandbox.cli(&["disconnect", "codex"]).ok();
    assert!(!sandbox.workspace.join(".codex").exists());
}

#[test]
fn doctor_proves_each_link_and_names_a_broken_one() {
    let mut server = Server::start(Db::Sqlite);
    assert_has(server.cli(&["doctor", "codex"]).fails(), "hookwright connect codex");
    let token = server.read(server.sandbox().data.join("agent.token"));
    for (agent, file) in AGENTS.into_iter().zip(FILES) {
        server.cli(&["connect", agent, "--global"]).ok();
        let text = server.read(server.sandbox().home.join(file));
        assert!(!text.contains(token.trim()));
        let hooks = serde_json::from_str::<Value>(&text).unwrap()["hooks"].take();
        let seconds = match agent {
            "gemini" => hooks["BeforeTool"][0]["hooks"][0]["timeout"].as_u64().unwrap() / 1000,
            "cursor" => hooks["preToolUse"][0]["timeout"].as_u64().unwrap(),
            _ => hooks["PreToolUse"][0]["hooks"][0]["timeout"].as_u64().unwrap(),
        };
        assert!((601..1000).contains(&seconds), "{agent} must wait longer than any chain");
    }
    assert_eq!(server.cli(&["doctor"]).ok().matches("in workspace `app`").count(), 4);
    assert_eq!(server.items("/v1/events?type=tool.pre_call").len(), 4);

    let file = server.sandbox().home.join(FILES[1]);
    server.write(&file, server.read(&file).replace(binary().to_str().unwrap(), "/moved/hookwright"));
    assert_has(server.cli(&["doctor"]).fails(), "/moved/hookwright");
    server.cli(&["connect", "codex", "--global"]).ok();
    assert_eq!(server.cli(&["doctor", "--json"]).json()["ok"], true);

    for (file, off) in [
        (".claude/settings.local.json", r#"{"disableAllHooks": true}"#),
        (FILES[2], r#"{"hooksConfig": {"disabled": ["hookwright"]}}"#),
    ] {
        server.write(file, off);
        assert_has(server.cli(&["doctor"]).fails(), &format!("{file} switches the hooks off"));
        server.write(file, "{}");
    }
    server.write("../site/.hookwright/hooks/guard.yaml", "");
    let site = server.sandbox().root.join("site");
    assert_has(Output::of(server.sandbox().command(&["doctor"]).current_dir(site), "").fails(), "workspaces add");
    server.stop();
    assert_has(server.cli(&["doctor"]).fails(), "hookwright serve");
}

#[test]
#[cfg(target_os = "linux")]
fn the_service_is_handed_to_the_users_service_manager() {
    let sandbox = Sandbox::new();
    let stand_in = sandbox.write("100% bin/systemctl", "#!/bin/sh\necho \"$@\" >> calls\n");
    let service = |verb| {
        let mut command = sandbox.command(&["service", verb]);
        Output::of(command.env("PATH", stand_in.parent().unwrap()).env("HOOKWRIGHT_ADMIN_TOKEN", "hunter2"), "").ok()
    };
    let file = sandbox.home.join(".config/systemd/user/hookwright.service");
    assert_has(service("install"), "does not get HOOKWRIGHT_ADMIN_TOKEN");
    let unit = sandbox.read(&file);
    assert_has(&unit, &format!("ExecStart=\"{}\" serve\n", binary().display()));
    assert_has(&unit, "/100%% bin\"\n");
    assert!(!unit.contains("hunter2"));
    assert_has(sandbox.read("calls"), "--user enable hookwright.service\n--user restart hookwright.service\n");
    service("uninstall");
    assert_has(sandbox.read("calls"), "--user disable --now hookwright.service\n");
    assert!(!file.exists());
}
