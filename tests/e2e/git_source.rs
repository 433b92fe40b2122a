//! Commit and push events, from real `git` with a bare remote.

use hookwright_tests::*;

on_both!(commits_and_pushes_are_events_and_nothing_else_is, a_linked_worktree_counts_and_an_agent_is_credited);

fn sh(server: &Server, script: &str) -> String {
    let mut command = server.sandbox().program("sh");
    command.args(["-ec", script]);
    for role in ["AUTHOR", "COMMITTER"] {
        command.env(format!("GIT_{role}_NAME"), "Test").env(format!("GIT_{role}_EMAIL"), "test@example.com");
    }
    Output::of(&mut command, "").ok().trim().into()
}

fn listen(server: &Server) {
    let then = json!({"type": "runCommand", "command": "pwd"});
    server.hook(json!({"name": "log", "when": {"type": ["gitCommit", "gitPush"]}, "then": then}));
}

/// Runs a script, and checks that these are the only events since the last check.
#[track_caller]
fn expect(server: &Server, seen: &mut usize, script: &str, expected: Value) -> Value {
    sh(server, script);
    let count = expected.as_array().unwrap().len();
    let new = wait_for("git events", || {
        let events = server.items("/v1/events").into_iter().rev().filter(|event| event["source"] == "git");
        Some(events.skip(*seen).collect::<Vec<_>>()).filter(|new| new.len() >= count)
    });
    let found: Value =
        new.iter().map(|event| json!([event["type"], event["data"]["branch"], event["data"]["paths"]])).collect();
    assert_eq!(found, expected, "{script}");
    *seen += count;
    new[count - 1].clone()
}

fn commits_and_pushes_are_events_and_nothing_else_is(db: Db) {
    if !have("git") {
        return;
    }
    let (mut server, seen) = (Server::start(db), &mut 0);
    listen(&server);
    assert_eq!(server.items("/v1/sources")[0]["state"], "standby");

    let start = "git init -qb main; echo > 'a é'; git add .; git commit -qm 'First' -m 'Why'";
    let commit = expect(&server, seen, start, json!([["git.commit", "main", ["a é"]]]));
    assert_eq!(commit["data"]["sha"], sh(&server, "git rev-parse HEAD"));
    assert_eq!(
        json!([commit["data"]["message"], commit["data"]["author"], commit["creator"]]),
        json!(["First\n\nWhy", "Test", "user"])
    );

    let publish =
        "git init -qb main --bare ../remote.git; git remote add origin ../remote.git; git push -qu origin main";
    let push = expect(&server, seen, publish, json!([["git.push", "main", ["a é"]]]));
    assert_eq!(json!([push["data"]["sha"], push["data"]["repository"]]), json!([commit["data"]["sha"], "remote"]));

    let branch =
        "git switch -qc fix/b; echo > b; git add .; git commit -qm b; git push -q origin fix/b; git switch -q main";
    expect(&server, seen, branch, json!([["git.commit", "fix/b", ["b"]], ["git.push", "fix/b", ["b"]]]));

    server.restart();
    let moves = "git clone -q ../remote.git ../other; (cd ../other; echo > c; git add .; git commit -qm c; git push -q)
        git fetch -q; git pull -q --ff-only; git push -q; git tag v1; git push -q origin v1; git branch -m fix/b fix/c
        git switch -q fix/c; git rebase -q main; git switch -q main; echo x > c; git stash -q; git reset -q --hard; git gc -q
        git remote rename origin up; git merge -q --no-ff -m merge fix/c";
    expect(&server, seen, moves, json!([["git.commit", "main", ["b"]]]));
    expect(&server, seen, "git push -q", json!([["git.push", "main", ["b"]]]));
    expect(
        &server,
        seen,
        "git switch -q --detach; git rm -q c; git commit -qm d",
        json!([["git.commit", null, ["c"]]]),
    );
}

fn a_linked_worktree_counts_and_an_agent_is_credited(db: Db) {
    if !have("git") {
        return;
    }
    let (server, seen) = (Server::start(db), &mut 0);
    sh(&server, "git init -qb main; git commit -q --allow-empty -m earlier");
    listen(&server);
    let script = "git worktree add -qb side ../side; cd ../side; echo > a; git add .; git commit -qm a";
    server.emit("tool.pre_call", json!({"tool_id": "Bash", "tool_input": {"command": script}}));
    let commit = expect(&server, seen, script, json!([["git.commit", "side", ["a"]]]));
    assert_eq!(commit["creator"], "agent");
    server.wait_run(&commit["runs"][0], "succeeded");
    assert!(server.output(&commit["runs"][0]).trim().ends_with("/side"));
}

#[test]
fn a_commit_keeps_its_branch_and_its_creator_whatever_follows_it() {
    if !have("git") {
        return;
    }
    let (server, seen) = (Server::start(Db::Sqlite), &mut 0);
    sh(&server, "git init -qb main; git commit -q --allow-empty -m earlier");
    listen(&server);
    server.signal(rustix::process::Signal::STOP);
    sh(
        &server,
        "git switch -qc brief; echo > a; git add .; git commit -qm a; git switch -q main; git branch -qD brief",
    );
    server.signal(rustix::process::Signal::CONT);
    expect(&server, seen, "true", json!([["git.commit", "brief", ["a"]]]));

    let call = json!({"tool_id": "Bash", "tool_input": {"command": "git commit -q --allow-empty -m b"}});
    server.emit("tool.pre_call", call.clone());
    sh(&server, "git commit -q --allow-empty -m b");
    server.emit("tool.post_call", call);
    expect(&server, seen, "git switch -qc next", json!([["git.commit", "main", []]]));
    assert_eq!(server.items("/v1/events?type=git.commit")[0]["creator"], "agent");
}

#[test]
fn a_hook_that_commits_on_each_commit_is_stopped() {
    if !have("git") {
        return;
    }
    let server = Server::start(Db::Sqlite);
    sh(&server, "git init -qb main; git config user.name Test; git config user.email test@example.com");
    let then = json!({"type": "runCommand", "command": "git commit -q --allow-empty -m again"});
    server.hook(json!({"name": "again", "when": {"type": "gitCommit"}, "then": then}));
    sh(&server, "git commit -q --allow-empty -m first");
    let last =
        wait_for("the chain to stop", || server.items("/v1/events").into_iter().find(|event| event["depth"] == 8));
    assert_eq!(last["runs"], json!([]));
}

#[test]
fn a_repository_that_cannot_be_watched_says_why() {
    if !have("git") {
        return;
    }
    let server = Server::start(Db::Sqlite);
    sh(&server, "git init -q; git config core.logAllRefUpdates false");
    listen(&server);
    assert_eq!(server.items("/v1/sources")[0]["state"], "trouble");
    assert_has(server.cli(&["sources"]).fails(), "git config core.logAllRefUpdates true");
    assert_has(server.cli(&["check"]).ok(), "keeps no reflog");
    sh(&server, "git config core.logAllRefUpdates true");
    wait_until("it to recover", || server.items("/v1/sources")[0]["state"] == "active");
}
