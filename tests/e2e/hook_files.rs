//! Hook files: loading, reloading and trust, and the commands for writing them.

use std::fs;

use hookwright_tests::*;

on_both!(changes_wait_for_trust, a_broken_file_keeps_its_last_good_version);

const FILE: &str = ".hookwright/hooks/guard.yaml";

fn guard(reason: &str) -> String {
    format!("when:\n  type: custom.go\nthen:\n  type: deny\n  reason: {reason}\n")
}

fn reason(server: &Server) -> Value {
    server.emit("custom.go", json!({}))["reason"].clone()
}

/// Listing the files reads them again first.
fn file(server: &Server) -> Value {
    server.items("/v1/files").into_iter().find(|file| file["path"] == FILE).unwrap_or_default()
}

fn changes_wait_for_trust(db: Db) {
    let mut server = Server::build(db).file(FILE, guard("one")).start();
    assert_eq!(reason(&server), "one");
    assert_eq!(server.delete("/v1/hooks/guard", 409)["code"], "HOOK_SOURCE_IMMUTABLE");

    server.write(FILE, guard("two"));
    let reviewed = file(&server);
    assert_has(reviewed["diff"].as_str().unwrap(), "+  reason: two");
    server.restart();
    assert_eq!(reason(&server), "one");

    server.write(FILE, guard("three"));
    server.post("/v1/files/trust", json!({"files": [{"path": FILE, "hash": reviewed["hash"]}]}), 409);
    server.as_role("agent").post("/v1/files/trust", json!({}), 403);
    server.cli(&["trust"]).ok();
    assert_eq!(reason(&server), "three");

    // Accepted content is remembered, so going back to an earlier branch needs no second look.
    server.write(FILE, guard("one"));
    wait_until("the earlier version", || reason(&server) == "one");

    fs::remove_file(server.workspace().join(FILE)).unwrap();
    assert_eq!((&file(&server)["state"], reason(&server)), (&json!("removed"), json!("one")));
    server.cli(&["trust"]).ok();
    assert_eq!(reason(&server), Value::Null);
}

fn a_broken_file_keeps_its_last_good_version(db: Db) {
    let mut server = Server::build(db).file(FILE, guard("one")).arg("--trust-changes").start();
    for broken in
        [guard("two").replace("reason", "raeson").into_bytes(), Vec::new(), vec![0xff, 0], vec![b'#'; 2 << 20]]
    {
        server.write(FILE, broken);
        assert_ne!(file(&server)["errors"], json!([]));
        assert_eq!(reason(&server), "one");
        assert_has(server.cli(&["check"]).stdout, "guard.yaml");
    }
    server.restart();
    assert_eq!(reason(&server), "one");
    server.write(FILE, guard("two"));
    wait_until("the mended file", || reason(&server) == "two");
}

#[test]
fn atomic_saves_reload_and_never_drop_the_guard() {
    let server = Server::build(Db::Sqlite).arg("--trust-changes").start();
    for folder in [server.workspace().join(".hookwright/hooks"), server.sandbox().config.join("hooks")] {
        let (path, draft) = (folder.join("guard.yaml"), folder.join("guard.yaml.tmp"));
        server.write(&path, guard("first"));
        wait_until("a file in a new folder", || reason(&server) == "first");
        for version in ["second", "third"] {
            server.write(&draft, guard(version));
            fs::rename(&draft, &path).unwrap();
            wait_until("the saved file", || reason(&server).as_str().expect("the guard is never gone") == version);
        }
        fs::remove_file(path).unwrap();
        wait_until("the removal", || reason(&server).is_null());
    }
}

#[test]
fn hooks_run_by_source_then_priority_then_position_then_name() {
    let note = |name: &str, priority: i32| json!({"name": name, "priority": priority, "when": {"type": "turn.start"}, "then": {"type": "addContext", "text": name}});
    let skill = "---\nname: skill\nmetadata:\n  agh:\n    hooks:\n      - {event: turn.start, mode: sync, priority: 99, command: 'true'}\n---\n";
    let server = Server::build(Db::Sqlite)
        .file(".hookwright/hooks/two.json", json!([note("z-first", 0), note("a-second", 0)]).to_string())
        .file(".codebolt/hooks/high.hook", format!("\u{feff}{:#}", note("high", 5)).replace('\n', "\r\n"))
        .file(".hookwright/skills/skill/SKILL.md", skill)
        .global_file("hooks/global.yml", note("global", 0).to_string())
        .start();
    server.hook(note("api", 0));
    let answer = server.emit("turn.start", json!({}));
    let order: Vec<_> = answer["chain"].as_array().unwrap().iter().map(|step| step["hook"].as_str().unwrap()).collect();
    assert_eq!(order, ["high", "api", "global", "z-first", "a-second", "skill"]);
}

#[test]
fn init_writes_hooks_that_are_in_force_and_pass_their_tests() {
    let server = Server::start(Db::Sqlite);
    server.cli(&["init"]).ok();
    assert_has(server.cli(&["emit", "custom.hello", "--wait"]).ok(), "Hello, world!");
    server.cli(&["init", "--guards", "--global"]).ok();
    let call = json!({"tool_id": "Bash", "tool_input": {"command": "git push -f"}});
    assert_eq!(server.emit("tool.pre_call", call)["decision"], "deny");

    server.write(".hookwright/hooks/hello.yaml", "# mine");
    assert_has(server.cli(&["init"]).ok(), "Kept");
    assert_eq!(server.read(".hookwright/hooks/hello.yaml"), "# mine");

    let offline = Sandbox::new();
    offline.cli(&["init"]).ok();
    offline.cli(&["init", "--guards"]).ok();
    assert_has(offline.cli(&["check"]).ok(), "nothing connected");
    offline.cli(&["connect", "codex"]).ok();
    assert!(!offline.cli(&["check"]).ok().contains("warning"));
    let report = offline.cli(&["test", "--json"]).json();
    assert!(report["passed"].as_u64() > Some(20) && report["failed"] == 0, "{report}");
}

#[test]
fn check_names_the_file_the_line_and_the_fix() {
    let sandbox = Sandbox::new();
    sandbox.write(FILE, guard("one").replace("reason", "raeson"));
    sandbox
        .write(".hookwright/hooks/script.yaml", "when: {type: custom.go}\nthen:\n  type: runScript\n  script: 'if ('");
    for name in ["a", "b"] {
        sandbox.write(format!(".codebolt/hooks/{name}.hook"), format!("name: twin\n{}", guard(name)));
    }
    let checked = sandbox.cli(&["check"]);
    assert_eq!(checked.code, Some(1));
    for part in ["guard.yaml:5:", "did you mean `reason`?", "script.yaml", "`twin`"] {
        assert_has(&checked.stdout, part);
    }
    sandbox.cli(&["check", ".codebolt/hooks/a.hook"]).ok();
    sandbox.cli(&["check", "missing.yaml"]).fails();
}

#[test]
fn test_runs_real_commands_and_reports_what_differs() {
    let sandbox = Sandbox::new();
    let hook =
        |then: Value, tests: Value| json!({"when": {"type": "custom.go"}, "then": then, "tests": tests}).to_string();
    let case = |ok: bool, expect: Value| json!({"event": {"data": {"ok": ok}}, "expect": expect});
    let check = json!({"type": "runCommand", "protocol": "exit-code", "command": "./check.sh"});
    sandbox.write("check.sh", "#!/bin/sh\ngrep -q '\"ok\":true' || { echo not ok; exit 1; }\n");
    let cases =
        json!([case(true, json!({"decision": "none"})), case(false, json!({"decision": "deny", "reason": "not ok"}))]);
    sandbox.write(".hookwright/hooks/check.json", hook(check, cases));
    let later = json!({"type": "runCommand", "command": "touch ran"});
    sandbox.write(".hookwright/hooks/later.json", hook(later, json!([case(true, json!({"matches": true}))])));
    assert_has(sandbox.cli(&["test"]).ok(), "3 passed");
    assert!(!sandbox.workspace.join("ran").exists() && !sandbox.data.exists());

    let patch = json!({"type": "patch", "patch": {"n": 1}});
    sandbox.write(".hookwright/hooks/patch.json", hook(patch, json!([case(true, json!({"data": {"n": 2}}))])));
    // A required hook that crashes also denies, which must not pass for the deny that was meant.
    let crash = json!({"type": "runScript", "script": "throw new Error('oops')"});
    sandbox.write(".hookwright/hooks/crash.json", hook(crash, json!([case(true, json!({"decision": "deny"}))])));
    let tested = sandbox.cli(&["test"]);
    assert_eq!(tested.code, Some(1));
    for part in ["data.n: expected 2, got 1", "oops", "2 failed"] {
        assert_has(&tested.stdout, part);
    }
}

#[test]
fn a_file_that_waits_is_named_where_its_hook_is_missed() {
    let server = Server::start(Db::Sqlite);
    server.write(FILE, guard("one"));
    for command in [&["hooks", "list"][..], &["emit", "custom.go"]] {
        assert_has(server.cli(command).stderr, "guard.yaml (new) waits for `hookwright trust`");
    }
    assert_has(server.cli(&["hooks", "info", "guard"]).fails(), "until `hookwright trust` accepts");
}
