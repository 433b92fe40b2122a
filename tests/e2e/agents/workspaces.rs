//! Which workspace an agent's events belong to.

use super::*;

on_both!(a_workspace_is_found_by_folder_worktree_or_remote);

fn a_workspace_is_found_by_folder_worktree_or_remote(db: Db) {
    let guard = |reason: &str| {
        let then =
            json!({"type": "runCommand", "protocol": "exit-code", "command": format!("echo {reason} in $PWD; exit 1")});
        json!({"when": {"type": "tool.pre_call", "patterns": [format!("{reason}.txt")]}, "then": then}).to_string()
    };
    let server = Server::build(db)
        .file(".hookwright/hooks/own.json", guard("own"))
        .global_file("hooks/all.json", guard("all"))
        .start();
    let sandbox = server.sandbox();
    let script = "git init -q . && git remote add origin git@example.com:acme/app.git \
        && git -c user.name=test -c user.email=test@example.com commit -q --allow-empty -m Start && git worktree add -q ../tree \
        && git init -q ../clone && git -C ../clone remote add up https://me:hunter2@example.com/Acme/app \
        && git init -q ../app2 && ln -s app ../link && mkdir src ../tree/src ../clone/src ../app2/src";
    Output::of(sandbox.program("sh").args(["-c", script]), "").ok();
    sandbox.write("../app2/.hookwright/hooks/own.json", guard("own"));

    let write = |folder: &str, file: &str| {
        let top = sandbox.root.join(folder);
        send(
            sandbox,
            "codex",
            "PreToolUse",
            json!({"cwd": top.join("src"), "tool_name": "Write", "tool_input": {"file_path": top.join(file)}}),
        )
    };
    for (folder, runs_in) in [("app", "app"), ("link", "app"), ("tree", "tree"), ("clone", "clone")] {
        assert_has(
            denial("codex", &write(folder, "own.txt")),
            &format!("own in {}", sandbox.root.join(runs_in).display()),
        );
        let event = last_event(&server);
        assert_eq!((&event["workspace"], &event["data"]["paths"]), (&json!("app"), &json!(["own.txt"])));
    }
    // Elsewhere only global hooks apply, and the folder does not become a workspace.
    assert_eq!(write("app2", "own.txt"), json!({}));
    assert_has(denial("codex", &write("app2", "all.txt")), &format!("all in {}", sandbox.root.join("app2").display()));
    assert_eq!(server.items("/v1/workspaces").len(), 1);
}
