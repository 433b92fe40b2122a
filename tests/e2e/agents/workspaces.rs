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
        && git init -q ../app2 && git clone -q . ../copy && ln -s app ../link && mkdir ../copy/src src ../tree/src ../clone/src ../app2/src";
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
    for (folder, runs_in) in [("app", "app"), ("link", "app"), ("tree", "tree"), ("clone", "clone"), ("copy", "copy")] {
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

#[test]
fn a_guard_holds_for_every_name_of_a_file() {
    let server = Server::start(Db::Sqlite);
    for (action, folder) in [("deny", "secrets"), ("allow", "docs")] {
        let when = json!({"type": "tool.pre_call", "patterns": [format!("{folder}/**")]});
        server.hook(json!({"name": action, "when": when, "then": {"type": action}}));
    }
    let sandbox = server.sandbox();
    let script = "git init -q . && git -c user.name=test -c user.email=test@example.com commit -q --allow-empty -m Start \
        && git worktree add -q ../tree && mkdir secrets docs ../other && ln -s secrets alias && ln -s app ../link \
        && ln -s ../../other docs/out && ln -s \"$PWD\" ~/app && mkdir .claude && ln -s .claude settings";
    Output::of(sandbox.program("sh").args(["-c", script]), "").ok();
    let at = |path: &str| sandbox.root.join(path).display().to_string();
    let call = |file: &str| json!({"tool_name": "Write", "tool_input": {"file_path": file}});

    for (cwd, file, decision) in [
        ("app", "alias/new/key".to_owned(), json!("deny")),
        ("app", at("link/secrets/key"), json!("deny")),
        ("link", at("app/secrets/key"), json!("deny")),
        ("tree", at("app/secrets/key"), json!("deny")),
        ("app", "~/app/secrets/key".to_owned(), json!("deny")),
        ("app", "settings/settings.json".to_owned(), json!("ask")),
        ("link", "docs/a.md".to_owned(), json!("allow")),
        ("app", "docs/out/a.md".to_owned(), Value::Null),
    ] {
        let mut call = call(&file);
        call["cwd"] = json!(at(cwd));
        let reply = send(sandbox, "claude-code", "PreToolUse", call);
        assert_eq!(reply["hookSpecificOutput"]["permissionDecision"], decision, "{file} from {cwd}");
    }
    let mut in_second_root = call(&at("app/secrets/key"));
    in_second_root["workspace_roots"] = json!([at("other"), at("app")]);
    denial("cursor", &send(sandbox, "cursor", "PreToolUse", in_second_root));
}

#[test]
fn a_subcommand_in_a_worktree_means_its_workspace() {
    let server = Server::start(Db::Sqlite);
    let sandbox = server.sandbox();
    let script = "git init -q ../site && cd ../site \
        && git -c user.name=test -c user.email=test@example.com commit -q --allow-empty -m Start && git worktree add -q ../tree";
    Output::of(sandbox.program("sh").args(["-c", script]), "").ok();
    server.cli(&["workspaces", "add", sandbox.root.join("site").to_str().unwrap()]).ok();
    Output::of(sandbox.command(&["emit", "custom.here"]).current_dir(sandbox.root.join("tree")), "").ok();
    assert_eq!(server.items("/v1/events?workspace=site&type=custom.here").len(), 1);
}
