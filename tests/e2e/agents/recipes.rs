//! The recipes in `examples/coding-agents/`, as they are written there.

use hookwright_tests::ServerBuilder;

use super::*;

on_both!(the_agent_keeps_working_until_the_tests_pass);

fn with_recipe(builder: ServerBuilder, name: &str) -> ServerBuilder {
    let recipe =
        std::fs::read(format!("{}/../examples/coding-agents/{name}.yaml", env!("CARGO_MANIFEST_DIR"))).unwrap();
    builder.file(format!(".hookwright/hooks/{name}.yaml"), recipe)
}

/// Puts a script on the server's `PATH`.
fn with_program(builder: ServerBuilder, name: &str, script: &str) -> ServerBuilder {
    let folder = builder.sandbox.root.join("bin");
    let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
    builder.file(folder.join(name), format!("#!/bin/sh\n{script}\n")).env("PATH", path)
}

#[test]
fn edited_files_are_formatted_before_the_agent_goes_on() {
    let sysroot = Output::of(std::process::Command::new("rustc").args(["--print", "sysroot"]), "").ok();
    let builder =
        with_program(Server::build(Db::Sqlite), "rustfmt", &format!("exec '{}/bin/rustfmt' \"$@\"", sysroot.trim()));
    let server = with_recipe(builder, "format-edits").file("src/a b.rs", "fn  a( ){}").file("bad.rs", "fn (").start();
    let patch = "*** Begin Patch\n*** Add File: src/a b.rs\n*** Delete File: gone.rs\n*** End Patch";
    let call = json!({"tool_name": "apply_patch", "tool_input": {"command": patch}});
    assert_eq!(send(server.sandbox(), "codex", "PostToolUse", call), json!({}));
    assert_eq!(server.read("src/a b.rs"), "fn a() {}\n");

    let reply = send(
        server.sandbox(),
        "claude-code",
        "PostToolUse",
        json!({"tool_name": "Edit", "tool_input": {"file_path": "bad.rs"}}),
    );
    assert_eq!(reply["decision"], "block");
    assert_has(reply["reason"].as_str().unwrap(), "bad.rs");
}

fn the_agent_keeps_working_until_the_tests_pass(db: Db) {
    let builder = with_program(Server::build(db), "make", "[ -e fixed ] || { echo '1 test failed'; exit 2; }");
    let builder = with_program(builder, "notify-send", "echo \"$2\" >> notified");
    let server = with_recipe(with_recipe(builder, "until-tests-pass"), "notify-when-done").start();
    let stop = |agent| send(server.sandbox(), agent, "Stop", json!({"stop_hook_active": true}));
    for (agent, key) in
        [("claude-code", "reason"), ("codex", "reason"), ("gemini", "reason"), ("cursor", "followup_message")]
    {
        assert_has(stop(agent)[key].as_str().unwrap(), "1 test failed");
    }
    assert_eq!([&stop("codex")["decision"], &stop("codex")["decision"]], ["block", "block"]);
    assert!(server.items("/v1/runs").is_empty());
    assert_eq!(stop("codex"), json!({}));
    assert_has(last_event(&server)["chain"].to_string(), "maxContinues");
    assert_eq!(stop("codex"), json!({}), "one of the agent's own hooks has kept the same turn going");
    assert_eq!(
        send(server.sandbox(), "codex", "Stop", json!({}))["decision"],
        "block",
        "a later turn has its own three"
    );
    assert_eq!(send(server.sandbox(), "cursor", "Stop", json!({"status": "aborted"})), json!({}));
    assert_has(last_event(&server)["chain"].to_string(), "the user stopped");

    server.write("fixed", "");
    assert_eq!(stop("gemini"), json!({}));
    // The adapter has long exited by the time that these run.
    let expected = ["codex", "codex", "cursor", "gemini"].map(|agent| format!("{agent} is done in app\n")).concat();
    wait_until("the notifications", || server.read("notified") == expected);
}

#[test]
fn a_claude_code_script_guards_every_agent() {
    let script = "#!/bin/sh\ninput=$(cat)\ncase $input in *'\"hook_event_name\":\"PreToolUse\"'*) ;; *) exit 0 ;; esac\n\
                  case $input in *\"\\\"file_path\\\":\\\"$CLAUDE_PROJECT_DIR/.env\\\"\"*) echo 'Leave .env alone.' >&2; exit 2 ;; esac\n";
    let server =
        with_recipe(Server::build(Db::Sqlite), "claude-script").file(".claude/hooks/protect-files.sh", script).start();
    for agent in AGENTS {
        let edit = |file: &str| {
            let (tool, input) = match agent {
                "codex" => (
                    "apply_patch",
                    json!({"command": format!("*** Add File: first.txt\n+x\n*** Update File: {file}\n")}),
                ),
                "gemini" => ("replace", json!({"file_path": file})),
                _ => ("Write", json!({"file_path": server.workspace().join(file)})),
            };
            send(server.sandbox(), agent, "PreToolUse", json!({"tool_name": tool, "tool_input": input}))
        };
        assert_eq!(denial(agent, &edit(".env")), "Leave .env alone.");
        assert_eq!(edit("notes.txt"), json!({}));
    }
}
