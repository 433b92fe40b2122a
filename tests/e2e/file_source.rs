//! File events, from real files.

use std::{fs, io::Write};

use hookwright_tests::*;
use rustix::process::Signal;

on_both!(one_save_is_one_event, a_hook_that_rewrites_its_file_settles, changes_during_a_tool_call_are_the_agents);

fn watch(server: &Server, name: &str, patterns: &[&str], command: &str) {
    let when = json!({"type": "file.*", "patterns": patterns});
    server.hook(json!({"name": name, "when": when, "then": {"type": "runCommand", "command": command}}));
}

fn events(server: &Server) -> Vec<Value> {
    server.items("/v1/events?limit=1000").into_iter().rev().filter(|event| event["source"] == "file").collect()
}

/// Does something, and checks that exactly these events follow.
#[track_caller]
fn expect(server: &Server, expected: &[&str], act: impl FnOnce()) -> Vec<Value> {
    let before = events(server).len();
    act();
    let new =
        wait_for("file events", || Some(events(server).split_off(before)).filter(|new| new.len() >= expected.len()));
    let name = |event: &Value| {
        format!("{} {}", &event["type"].as_str().unwrap()[5..], event["data"]["path"].as_str().unwrap())
    };
    let mut found: Vec<_> = new.iter().map(name).collect();
    found.sort();
    assert_eq!(found, expected);
    new
}

fn one_save_is_one_event(db: Db) {
    let server = Server::build(db).file("src/old.txt", "0").start();
    assert!(server.items("/v1/sources").is_empty());
    watch(&server, "log", &["src/**/*.txt"], r#"echo "$HOOKWRIGHT_EVENT_TYPE $HOOKWRIGHT_PATH" >> seen.log"#);
    let at = |path: &str| server.workspace().join(path);

    expect(&server, &["updated src/old.txt"], || {
        let mut file = fs::File::create(at("src/old.txt")).unwrap();
        (0..100).for_each(|_| file.write_all(b"in place\n").unwrap());
    });
    wait_until("the command", || server.read("seen.log") == "file.updated src/old.txt\n");
    expect(&server, &["updated src/old.txt"], || {
        fs::rename(server.write("src/old.tmp", "renamed"), at("src/old.txt")).unwrap()
    });
    expect(&server, &["updated src/old.txt"], || {
        fs::rename(at("src/old.txt"), at("src/old.txt~")).unwrap();
        fs::write(at("src/old.txt"), "moved aside").unwrap();
    });
    expect(&server, &["created src/a/b/c é.txt"], || _ = server.write("src/a/b/c é.txt", "new"));
    expect(&server, &["created src/z/b/c é.txt", "deleted src/a/b/c é.txt"], || {
        fs::rename(at("src/a"), at("src/z")).unwrap()
    });
    expect(&server, &["updated src/z/b/c é.txt"], || _ = server.write("src/z/b/c é.txt", "in the moved folder"));
    expect(&server, &["deleted src/old.txt", "deleted src/z/b/c é.txt"], || fs::remove_dir_all(at("src")).unwrap());
    expect(&server, &["created src/back.txt"], || _ = server.write("src/back.txt", "again"));

    assert_eq!(events(&server).len(), 10);
    assert_has(server.cli(&["sources"]).ok(), "active");
    server.delete("/v1/hooks/log", 204);
    assert!(server.items("/v1/sources").is_empty());
}

#[test]
fn ignored_files_are_seen_only_by_a_pattern_that_names_them() {
    let server = Server::build(Db::Sqlite)
        .file(".gitignore", "dist/\r\nnode_modules\r\n*.log\r\n")
        .file("dist/old.js", "")
        .start();
    watch(&server, "all", &["**"], "true");
    watch(&server, "named", &["dist/**", "**/*.log"], "true");
    let events = expect(&server, &["created a.js", "created a.log", "created dist/a.js"], || {
        for path in [".git/a", "node_modules/x/a.log", ".a.js.swp", "dist/a.js", "a.log", "a.js"] {
            server.write(path, "x");
        }
    });
    assert!(events.iter().all(|event| event["runs"].as_array().unwrap().len() == 1));
    assert_eq!(server.items("/v1/runs?hook=all").len(), 1);

    // A file that stops being ignored is not new.
    expect(&server, &["updated .gitignore"], || _ = server.write(".gitignore", "dist/\n*.log\n"));
    expect(&server, &["created node_modules/x/b.js"], || _ = server.write("node_modules/x/b.js", "x"));
}

fn a_hook_that_rewrites_its_file_settles(db: Db) {
    let server = Server::start(db);
    watch(
        &server,
        "format",
        &["*.txt"],
        r#"text=$(tr a-z A-Z < "$HOOKWRIGHT_PATH"); echo "$text" > "$HOOKWRIGHT_PATH""#,
    );
    watch(&server, "append", &["*.md"], r#"echo more >> "$HOOKWRIGHT_PATH""#);
    server.write("a.txt", "text");
    server.write("a.md", "");
    wait_until("the chain to stop", || events(&server).iter().any(|event| event["depth"] == 8));
    wait_for_runs(&server);
    assert_eq!(server.read("a.txt"), "TEXT\n");
    assert_eq!(server.items("/v1/runs?hook=format").len(), 2);
    assert_eq!(server.read("a.md"), "more\n".repeat(8));
}

fn wait_for_runs(server: &Server) {
    wait_until("the runs", || {
        let runs = server.get("/v1/stats", 200)["runs"].take();
        runs["queued"] == 0 && runs["running"] == 0
    });
}

#[test]
fn hooks_that_write_each_others_files_are_stopped() {
    let server = Server::start(Db::Sqlite);
    watch(&server, "ping", &["a.txt"], "echo more >> b.txt");
    watch(&server, "pong", &["b.txt"], "echo more >> a.txt");
    server.write("a.txt", "");
    let last = wait_for("the chain to stop", || events(&server).into_iter().find(|event| event["depth"] == 8));
    assert_eq!(last["runs"], json!([]));
}

#[test]
fn a_hook_that_formats_every_file_settles() {
    let server = Server::build(Db::Sqlite).file("a.txt", "x").file("b.txt", "x").start();
    watch(&server, "format", &["*.txt"], "sed -i s/x/y/ a.txt b.txt");
    watch(&server, "mark", &["mark"], "true");
    server.write("a.txt", "x");
    // Changes are reported in order, so nothing is on its way once two marks have followed each other.
    wait_until("it to settle", || {
        let before = events(&server).len();
        wait_for_runs(&server);
        server.write("mark", before.to_string());
        wait_until("the mark", || events(&server)[before..].iter().any(|event| event["data"]["path"] == "mark"));
        events(&server).len() == before + 1 && server.read("b.txt") == "y"
    });
}

#[test]
fn a_server_that_restarts_on_each_save_goes_on_restarting() {
    let server = Server::start(Db::Sqlite);
    let then = json!({"type": "runCommand", "command": "cat a.txt > serving; exec sleep 600"});
    let when = json!({"type": "file.*", "patterns": ["*.txt"]});
    server.hook(json!({"name": "serve", "when": when, "then": then, "concurrency": {"policy": "restart"}}));
    for save in (0..12).map(|save| save.to_string()) {
        server.write("a.txt", &save);
        wait_until("the restart", || server.read("serving") == save);
    }
}

#[test]
fn the_rules_of_the_repository_around_a_workspace_count() {
    let setup =
        Server::build(Db::Sqlite).file("../.git/info/exclude", "").file("../.gitignore", "built\n.env\n*.log\n");
    let server = setup.start();
    watch(&server, "all", &["**"], "true");
    watch(&server, "named", &[".env*", "*.{log,csv}"], "true");
    expect(&server, &["created .env", "created a.log", "created b"], || {
        ["built/a", ".env", "a.log", "b"].iter().for_each(|path| _ = server.write(path, "x"))
    });
    assert_eq!(server.items("/v1/runs?hook=all").len(), 1);
    expect(&server, &["created c"], || {
        server.write("../.git/info/exclude", "private\n");
        ["private", "c"].iter().for_each(|path| _ = server.write(path, "x"))
    });
}

#[test]
fn too_few_watches_are_reported_with_the_setting_to_raise() {
    let sandbox = Sandbox::new();
    // A user namespace has a limit of its own.
    let limited = |then: &str| {
        let mut command = sandbox.program("unshare");
        command.args(["-Ur", "sh", "-c", &format!("echo 20 > /proc/sys/user/max_inotify_watches && exec {then}")]);
        command
    };
    if !limited("true").output().is_ok_and(|output| output.status.success()) {
        return skip("user namespaces are not available");
    }
    (0..30).for_each(|folder| _ = sandbox.write(format!("{folder}/a"), ""));
    sandbox.write(
        ".codebolt/hooks/a.hook",
        r#"{"when": {"type": "fileUpdated"}, "then": {"type": "runCommand", "command": "true"}}"#,
    );
    let port = free_port();
    let _server = Peer::start(limited(&format!("\"$0\" serve --listen 127.0.0.1:{port}")).arg(binary()), port);
    wait_until("the report", || {
        let output = sandbox.command(&["sources"]).output().unwrap();
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).contains("fs.inotify.max_user_watches")
    });
}

#[test]
fn a_save_during_a_run_is_not_lost() {
    let server = Server::start(Db::Sqlite);
    watch(&server, "slow", &["*.txt"], "cat a.txt >> seen.log; until rm go 2>/dev/null; do sleep 0.02; done");
    server.write("go", "");
    let first = expect(&server, &["created a.txt"], || _ = server.write("a.txt", "first\n"));
    server.wait_run(&first[0]["runs"][0], "succeeded");
    // More saves than a chain of causes may be long, each during the run for the one before.
    for save in 0..12 {
        expect(&server, &["updated a.txt"], || _ = server.write("a.txt", format!("{save}\n")));
        if save > 0 {
            server.write("go", "");
        }
        wait_until("its run", || server.read("seen.log").ends_with(&format!("\n{save}\n")));
    }
}

fn changes_during_a_tool_call_are_the_agents(db: Db) {
    let server = Server::start(db);
    let when = json!({"type": "file.*", "patterns": ["**/*.txt"], "creatorFilter": "agent"});
    server.hook(json!({"name": "agents", "when": when, "then": {"type": "runCommand", "command": "true"}}));
    let report =
        |kind: &str, data: &Value| server.post("/v1/events", json!({"type": kind, "session": "s1", "data": data}), 200);
    let write = json!({"tool_id": "Write", "tool_input": {"file_path": server.workspace().join("a.txt")}});
    let shell = json!({"tool_id": "Bash", "tool_input": {"command": "cd docs && echo hi > c.txt"}});

    report("tool.pre_call", &write);
    report("tool.pre_call", &shell);
    report("tool.pre_call", &json!({"tool_id": "Read", "tool_input": {"file_path": "b.txt"}}));
    let events = expect(&server, &["created a.txt", "created b.txt", "created docs/c.txt"], || {
        ["a.txt", "b.txt", "docs/c.txt"].iter().for_each(|path| _ = server.write(path, "1"));
        report("tool.post_call", &write);
    });
    for event in events {
        let expected =
            if event["data"]["path"] == "b.txt" { json!(["user", null, 0]) } else { json!(["agent", "s1", 1]) };
        assert_eq!(json!([event["creator"], event["session"], event["runs"].as_array().unwrap().len()]), expected);
    }
    let later = expect(&server, &["updated a.txt"], || _ = server.write("a.txt", "22"));
    assert_eq!(later[0]["creator"], "user");

    report("tool.post_call", &shell);
    let rename = json!({"tool_id": "Bash", "tool_input": {"command": "mv docs guide"}});
    report("tool.pre_call", &rename);
    let moved = expect(&server, &["created guide/c.txt", "deleted docs/c.txt"], || {
        fs::rename(server.workspace().join("docs"), server.workspace().join("guide")).unwrap()
    });
    assert!(moved.iter().all(|event| event["creator"] == "agent"), "{moved:?}");
}

#[test]
fn an_overflow_of_the_kernels_queue_loses_nothing() {
    let server = Server::build(Db::Sqlite).file("gone.txt", "").file("kept.txt", "").file("changed.txt", "").start();
    watch(&server, "log", &["**/*.txt"], "true");
    let queue =
        fs::read_to_string("/proc/sys/fs/inotify/max_queued_events").map_or(0, |size| size.trim().parse().unwrap());
    expect(&server, &["created new/a.txt", "deleted gone.txt", "updated changed.txt"], || {
        server.signal(Signal::STOP);
        (0..queue).for_each(|n: u32| fs::write(server.workspace().join(format!("noise{}", n % 2)), "x").unwrap());
        fs::remove_file(server.workspace().join("gone.txt")).unwrap();
        server.write("changed.txt", "1");
        server.write("new/a.txt", "1");
        server.signal(Signal::CONT);
    });
}

#[test]
fn one_node_watches_and_another_takes_over() {
    let Some(db) = Db::postgres() else { return };
    let mut first = Server::start(db);
    watch(&first, "log", &["*.txt"], "true");
    let second = first.node().start();
    assert_eq!(second.items("/v1/sources")[0]["state"], "standby");
    expect(&second, &["created a.txt"], || _ = first.write("a.txt", "1"));
    first.stop();
    wait_until("the other node", || second.items("/v1/sources")[0]["state"] == "active");
    expect(&second, &["updated a.txt"], || _ = second.write("a.txt", "22"));
    assert_eq!(events(&second).len(), 2);
}
