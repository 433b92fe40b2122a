//! `runCommand`: what a command is given, and what is recorded of it.

use std::io::{BufRead, BufReader, Read};

use hookwright_tests::*;

on_both!(
    a_command_gets_its_event_as_data_and_a_clean_environment,
    awkward_commands_are_ordinary_runs,
    a_timeout_ends_the_whole_group,
    cancelling_ends_the_whole_group,
    a_program_that_leaves_the_group_is_ended_too,
    output_can_be_followed_live,
    secrets_are_masked,
    a_run_token_dies_with_its_run,
);

/// Creates an async hook on `custom.NAME` that runs a shell line. `more` adds keys to the hook.
pub fn shell_hook(server: &Client, name: &str, line: &str, more: Value) {
    let env = json!({"N": "{{ event.data.n | default('') }}"});
    let then = json!({"type": "runCommand", "command": line, "env": env});
    let mut hook = json!({"name": name, "when": {"type": format!("custom.{name}")}, "then": then});
    hook.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    server.hook(hook);
}

/// Sends `custom.NAME` and gives the id of its one run.
pub fn fire(server: &Client, name: &str, data: Value) -> Value {
    let answer = server.emit(&format!("custom.{name}"), data);
    assert_eq!(answer["runs"].as_array().unwrap().len(), 1, "{answer}");
    answer["runs"][0].clone()
}

pub fn run_path(id: &Value, rest: &str) -> String {
    format!("/v1/runs/{}{rest}", id.as_str().unwrap())
}

/// Waits for a command to write a process id to a file.
pub fn pid_in(server: &Server, file: &str) -> u32 {
    wait_for(file, || server.read(file).strip_suffix('\n')?.parse().ok())
}

pub fn is_alive(pid: u32) -> bool {
    let state = std::process::Command::new("ps").args(["-o", "stat=", "-p", &pid.to_string()]).output().unwrap();
    !matches!(state.stdout.trim_ascii().first(), None | Some(b'Z'))
}

fn a_command_gets_its_event_as_data_and_a_clean_environment(db: Db) {
    let script = "#!/bin/sh\ncat > event.json\nprintf '%s\\n' \"$@\"\nenv\nhookwright --version\n";
    let server = Server::build(db).file("show.sh", script).env("PRIVATE", "server-only").start();
    let then = json!({"type": "runCommand", "command": "./show.sh", "args": ["{{ event.data.word }}"]});
    server.hook(json!({"name": "show", "when": {"type": "custom.show"}, "then": then}));
    let data = json!({"word": "$(touch x); `touch x`", "large": "y".repeat(5_000_000)});
    let id = fire(&server, "show", data.clone());
    let run = server.wait_run(&id, "succeeded");

    let output = server.output(&id);
    assert!(output.starts_with("$(touch x); `touch x`\n") && !server.workspace().join("x").exists());
    assert!(serde_json::from_str::<Value>(&server.read("event.json")).unwrap()["data"] == data);
    assert_has(&output, &format!("HOOKWRIGHT_RUN_ID={}\n", id.as_str().unwrap()));
    assert_has(&output, &format!("HOOKWRIGHT_EVENT_ID={}\n", run["event"].as_str().unwrap()));
    assert_has(&output, "HOOKWRIGHT_EVENT_TYPE=custom.show\n");
    assert_has(&output, "HOOKWRIGHT_ATTEMPT=1\n");
    assert!(!output.contains("PRIVATE") && !output.contains("HOOKWRIGHT_SECRET_KEY"), "{output}");
}

fn awkward_commands_are_ordinary_runs(db: Db) {
    let server = Server::start(db);
    let missing = json!({"then": {"type": "runCommand", "command": "./missing", "args": []}});
    shell_hook(&server, "missing", "", missing);
    shell_hook(&server, "deaf", "echo heard nothing; exit 3", json!({}));
    shell_hook(&server, "loud", "echo first; yes | head -c 20000000; echo last", json!({}));
    shell_hook(&server, "endless", "yes", json!({"timeout": "1s"}));
    shell_hook(&server, "binary", r"printf 'a\377\000b'", json!({}));
    shell_hook(&server, "forks", "sleep 600 & echo $! > pid", json!({}));

    let run = server.wait_run(&fire(&server, "missing", json!({})), "failed");
    assert_has(run["error"].as_str().unwrap(), "`./missing` was not found");

    let id = fire(&server, "deaf", json!({"large": "y".repeat(5_000_000)}));
    assert_eq!(server.wait_run(&id, "failed")["exitCode"], 3);
    assert_eq!(server.output(&id), "heard nothing\n");

    let id = fire(&server, "loud", json!({}));
    server.wait_run(&id, "succeeded");
    let output = server.output(&id);
    assert!(output.starts_with("first\n") && output.ends_with("last\n"));
    assert!(output.len() < (4 << 20) + 1000, "{}", output.len());
    assert!(output.lines().any(|line| line.contains("bytes")), "the gap is marked");

    let run = server.wait_run(&fire(&server, "endless", json!({})), "failed");
    assert_has(run["error"].as_str().unwrap(), "timed out");

    let id = fire(&server, "binary", json!({}));
    server.wait_run(&id, "succeeded");
    assert!(server.output(&id).ends_with("\0b"));

    server.wait_run(&fire(&server, "forks", json!({})), "succeeded");
    assert!(!is_alive(pid_in(&server, "pid")));
}

fn a_timeout_ends_the_whole_group(db: Db) {
    let server = Server::start(db);
    shell_hook(&server, "slow", "trap '' TERM; sleep 600 & echo $! > pid; wait", json!({"timeout": "3s"}));
    let run = server.wait_run(&fire(&server, "slow", json!({})), "failed");
    assert_has(run["error"].as_str().unwrap(), "timed out");
    assert!(!is_alive(pid_in(&server, "pid")));
}

fn cancelling_ends_the_whole_group(db: Db) {
    let server = Server::start(db);
    let line = "trap 'echo tidied; exit 1' TERM; sleep 600 & echo $! > pid; wait";
    shell_hook(&server, "slow", line, json!({"retry": {"attempts": 3}}));
    let (running, waiting) = (fire(&server, "slow", json!({})), fire(&server, "slow", json!({})));
    let pid = pid_in(&server, "pid");

    server.post(&run_path(&waiting, "/cancel"), Value::Null, 200);
    assert_eq!(server.wait_run(&waiting, "cancelled")["attempt"], 0);
    server.post(&run_path(&running, "/cancel"), Value::Null, 200);
    assert_eq!(server.wait_run(&running, "cancelled")["attempt"], 1);
    assert!(!is_alive(pid));
    assert_has(server.output(&running), "tidied");
}

fn a_program_that_leaves_the_group_is_ended_too(db: Db) {
    if !cfg!(target_os = "linux") {
        return skip("only on Linux are other groups found");
    }
    let mut server = Server::start(db);
    // `timeout` makes a process group of its own.
    let line = r#"timeout 600 sh -c "trap '' TERM; echo \$\$ > pid$N; sleep 600"; echo unreached"#;
    shell_hook(&server, "slow", line, json!({}));
    let id = fire(&server, "slow", json!({"n": 1}));
    let pid = pid_in(&server, "pid1");
    server.post(&run_path(&id, "/cancel"), Value::Null, 200);
    server.wait_run(&id, "cancelled");
    assert!(!is_alive(pid));

    fire(&server, "slow", json!({"n": 2}));
    let pid = pid_in(&server, "pid2");
    server.kill();
    wait_until("it to end with no server running", || !is_alive(pid));
}

fn output_can_be_followed_live(db: Db) {
    let server = Server::start(db);
    shell_hook(&server, "steps", "echo one; until [ -e go ]; do sleep 0.05; done; echo two >&2", json!({}));
    let id = fire(&server, "steps", json!({}));
    let mut live = BufReader::new(server.request("GET", &run_path(&id, "/output?follow=true")).open());
    let mut seen = String::new();
    live.read_line(&mut seen).unwrap();
    assert_eq!(seen, "one\n");
    wait_until("the output so far", || server.output(&id) == "one\n");
    server.write("go", "");
    live.read_to_string(&mut seen).unwrap();
    assert_eq!(seen, "one\ntwo\n");
}

fn secrets_are_masked(db: Db) {
    let server = Server::start(db);
    server.post("/v1/secrets", json!({"name": "key", "value": "hunter2-hunter3"}), 201);
    let line = "echo $KEY > seen; echo $KEY >&2; printf hunter2; sleep 0.2; echo -hunter3; exit 1";
    let then = json!({"type": "runCommand", "command": line, "secretEnv": {"KEY": "key"}});
    shell_hook(&server, "leak", "", json!({"then": then}));
    let id = fire(&server, "leak", json!({}));
    let run = server.wait_run(&id, "failed");
    assert_eq!(server.read("seen"), "hunter2-hunter3\n");
    assert_eq!(server.output(&id), "***\n***\n");
    assert!(!format!("{run}{}", server.log()).contains("hunter"));
}

fn a_run_token_dies_with_its_run(db: Db) {
    let server = Server::start(db);
    shell_hook(&server, "hold", "echo $HOOKWRIGHT_TOKEN > token; until [ -e go ]; do sleep 0.05; done", json!({}));
    let id = fire(&server, "hold", json!({}));
    let as_run =
        server.with_token(&wait_for("the token", || server.read("token").strip_suffix('\n').map(String::from)));
    let caused = as_run.emit("custom.next", json!({}));
    let caused = server.get(&format!("/v1/events/{}", caused["id"].as_str().unwrap()), 200);
    assert_eq!((&caused["cause"], &caused["depth"]), (&id, &json!(1)));
    as_run.post("/v1/tokens", json!({"name": "more", "role": "admin"}), 403);

    server.write("go", "");
    server.wait_run(&id, "succeeded");
    as_run.get("/v1/me", 401);
}

#[test]
fn output_and_errors_keep_their_order() {
    let server = Server::start(Db::Sqlite);
    let line = "for n in $(seq 50); do echo out $n; echo error $n >&2; done";
    shell_hook(&server, "mixed", line, json!({}));
    let id = fire(&server, "mixed", json!({}));
    server.wait_run(&id, "succeeded");
    assert_eq!(server.output(&id), (1..=50).map(|n| format!("out {n}\nerror {n}\n")).collect::<String>());
}

#[test]
#[cfg(target_os = "linux")]
fn a_file_that_the_server_was_left_does_not_reach_a_command() {
    let marker = std::fs::File::open(repository("LICENSE-MIT")).unwrap();
    rustix::io::fcntl_setfd(&marker, rustix::io::FdFlags::empty()).unwrap();
    let server = Server::start(Db::Sqlite);
    drop(marker);
    shell_hook(&server, "list", "ls -l /proc/self/fd", json!({}));
    let run = fire(&server, "list", json!({}));
    server.wait_run(&run, "succeeded");
    let listing = server.output(&run);
    assert!(listing.contains("pipe:") && !listing.contains("LICENSE"), "{listing}");
}

#[test]
#[cfg(target_os = "linux")]
fn a_program_that_cannot_start_leaves_no_zombie() {
    let children = |pid: &str| {
        let threads = std::fs::read_dir(format!("/proc/{pid}/task")).unwrap().flatten();
        threads.filter_map(|thread| std::fs::read_to_string(thread.path().join("children")).ok()).collect::<String>()
    };
    let server = Server::start(Db::Sqlite);
    shell_hook(&server, "gone", "", json!({"then": {"type": "runCommand", "command": "./missing", "args": []}}));
    for _ in 0..3 {
        server.wait_run(&fire(&server, "gone", json!({})), "failed");
    }
    let helper = children(&server.pid().to_string());
    assert_eq!(children(helper.trim()), "");
}
