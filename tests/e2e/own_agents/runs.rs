//! Starting, following, cancelling and resuming runs.

use super::*;
use crate::commands::{is_alive, pid_in};

on_both!(
    a_resumed_run_repeats_no_finished_call,
    a_run_is_followed_and_cancelled,
    a_hook_runs_an_agent,
    a_long_thread_is_read_back_and_then_pruned
);

fn a_resumed_run_repeats_no_finished_call(db: Db) {
    let waits = "echo b$HOOKWRIGHT_ATTEMPT >> log; [ $HOOKWRIGHT_ATTEMPT != 1 ] || sleep 600";
    let calls = Step::Call(vec![
        ("shell", json!({"command": "echo a >> log; echo first"})),
        ("shell", json!({"command": waits})),
    ]);
    let model = Model::script(Wire::Anthropic, [calls, Step::Hang, say("Done.")]);
    let mut server = model.server(db).start();
    define(&server, "a", json!({"tools": ["shell"]}));
    let started = queue(&server, "a", "Go.");

    wait_until("the second call", || server.read("log").contains("b1"));
    server.kill();
    server.restart();
    model.mock.wait(2);
    server.kill();
    server.restart();

    assert_eq!(answer(&server.wait_run(&started["runId"], "succeeded")), "Done.");
    assert_eq!(server.read("log"), "a\nb1\nb2\n");
    assert_eq!((model.asked().len(), model.last().results[0].as_str()), (3, "first\n"));
    assert_eq!(model.last().all().matches("Go.").count(), 1);
    assert_eq!(entries(&server, &started["threadId"]).iter().filter(|entry| entry["kind"] == "message").count(), 5);
}

fn a_run_is_followed_and_cancelled(db: Db) {
    let model = Model::script(
        Wire::OpenAi,
        [call("shell", json!({"command": "echo $$ > pid; exec sleep 600"})), say("Hello.")],
    );
    let server = model.server(db).start();
    define(&server, "a", json!({"tools": ["shell"]}));
    let started = queue(&server, "a", "Go.");
    let pid = pid_in(&server, "pid");
    wait_until("live output", || server.output(&started["runId"]).contains("> shell"));
    assert_eq!(server.get(&format!("/v1/threads/{}", text(&started["threadId"])), 200)["status"], "running");

    server.cli(&["runs", "cancel", text(&started["runId"])]).ok();
    server.wait_run(&started["runId"], "cancelled");
    wait_until("the tool to end", || !is_alive(pid));
    assert_eq!(events(&server, &started["threadId"]).last().unwrap()["data"]["stop_reason"], "cancelled");

    let thread = text(&started["threadId"]);
    assert_has(server.cli(&["agents", "run", "a", "Say", "hello", "--thread", thread]).ok(), "Hello.");
    assert_has(&model.last().results[0], "not executed");
    assert_has(server.cli(&["agents", "threads"]).ok(), thread);
    let shown = server.cli(&["agents", "thread", thread]).ok();
    assert_has(&shown, "user: Say hello");
    assert_has(&shown, "[ChatHistoryMessageModifier] added 3 messages");
}

fn a_hook_runs_an_agent(db: Db) {
    let model = Model::script(Wire::OpenAi, [say("Seen.")]);
    let server = model.server(db).file(".hookwright/agents/reviewer.yaml", "instructions: Review.\n").start();
    let hook = |name: &str, mut then: Value| {
        (then["type"], then["agentId"]) = ("runAgent".into(), "reviewer".into());
        server.hook(json!({"name": name, "when": {"type": format!("custom.{name}")}, "then": then}));
        let sent = json!({"type": format!("custom.{name}"), "session": "s1", "data": {"file": "a.rs"}});
        server.wait_run(&server.post("/v1/events", sent, 200)["runs"][0], "succeeded")["result"]["threadId"].clone()
    };
    server.emit("session.message_persisted", json!({"session_id": "s1", "role": "user", "text": "Said earlier."}));

    assert_ne!(hook("apart", json!({"instruction": "Look at {{ event.data.file }}."})), "s1");
    assert_eq!(model.last().texts.last().unwrap(), "Look at a.rs.");
    assert_lacks(model.last().all(), "Said earlier.");
    assert_eq!(hook("same", json!({"runInSameThread": true})), "s1");
    assert_has(model.last().all(), "Said earlier.");
    assert_has(model.last().all(), r#"{"file":"a.rs"}"#);
    server.emit("session.message_persisted", json!({"session_id": "s1", "role": "user", "text": "Said since."}));
    hook("later", json!({"instruction": "Again.", "runInSameThread": true}));
    assert!(model.last().all().ends_with("Seen.\nSaid since.\nAgain."), "{}", model.last().all());
    assert!(events(&server, &json!("s1")).iter().all(|event| event["type"] != "session.post_stop"));
}

fn a_long_thread_is_read_back_and_then_pruned(db: Db) {
    let reads = Step::Call(vec![("read", json!({"path": "."})); 150]);
    let model = Model::script(Wire::OpenAi, [reads, say("Done.")]);
    let mut server = model.server(db).start();
    let modifiers = json!([{"ChatHistoryMessageModifier": {"maxHistoryMessages": 1000}}]);
    define(&server, "a", json!({"tools": ["read"], "processors": {"messageModifiers": modifiers}}));
    let again = json!({"instruction": "More.", "threadId": run(&server, "a", "First.")["threadId"]});
    server.post("/v1/agents/a/run", again.clone(), 200);
    assert_eq!((model.last().texts[0].as_str(), model.last().results.len()), ("First.", 150));

    server.setup.args.push("--limit=history_age=1s".to_owned());
    server.restart();
    wait_until("pruning", || server.items("/v1/threads").is_empty());
    server.post("/v1/agents/a/run", again, 200);
    assert_eq!(model.last().texts, ["More."]);
}

#[test]
fn a_request_may_be_spelled_as_other_frameworks_do() {
    let model = Model::start(Wire::OpenAi, |asked| say(asked.texts.last().unwrap()));
    let server = model.server(Db::Sqlite).start();
    define(&server, "echo", json!({}));
    let post = |body: Value, status| server.post("/v1/agents/echo/run", body, status);
    for key in ["userMessage", "message", "prompt", "input", "task"] {
        assert_eq!(answer(&post(json!({key: "Hi", "instruction": null, "messageId": "m1"}), 200)), "Hi");
    }
    let all = post(json!({"messages": [user("Hi")], "instruction": "Hi", "prompt": "Hi", "session": "mine"}), 200);
    assert_eq!((answer(&all), text(&all["threadId"])), ("Hi", "mine"));
    assert_eq!(post(json!({"instruction": "Hi", "prompt": "Bye"}), 422)["errors"][0]["pointer"], "/prompt");
    assert_eq!(post(json!({}), 422)["errors"][0]["pointer"], "/instruction");
    assert_has(post(json!({"instrction": "Hi"}), 422).to_string(), "the nearest is `instruction`");
}

#[test]
fn a_token_reaches_only_its_own_threads() {
    let model = Model::script(Wire::OpenAi, [say("Hello.")]);
    let server = model.server(Db::Sqlite).start();
    define(&server, "a", json!({}));
    let (owner, other) = (server.as_role("agent"), server.as_role("agent"));
    let thread = run(&owner, "a", "Private.")["threadId"].clone();
    let again = json!({"instruction": "More.", "threadId": thread});
    owner.post("/v1/agents/a/run", again.clone(), 200);
    other.post("/v1/agents/a/run", again.clone(), 403);
    other.post("/v1/agents/a/slots/messageModifiers", again, 403);
    other.get(&format!("/v1/threads/{}/messages", text(&thread)), 404);
    assert_eq!((owner.items("/v1/threads").len(), other.items("/v1/threads").len()), (1, 0));
}

#[test]
fn an_outside_command_takes_the_place_of_the_loop() {
    let server = Server::start(Db::Sqlite);
    server.post("/v1/secrets", json!({"name": "key", "value": "a-secret-value"}), 201);
    define(
        &server,
        "a",
        json!({"instructions": "Be brief.", "command": "cat > given; echo Used $KEY", "secretEnv": {"KEY": "key"}}),
    );
    let first = run(&server, "a", "Say $(hello).");
    assert!(answer(&first).starts_with("Used ") && !first.to_string().contains("a-secret-value"));
    assert_eq!(server.read("given"), "Be brief.\n\nSay $(hello).\n");
    server.post("/v1/agents/a/run", json!({"instruction": "More.", "threadId": first["threadId"]}), 200);
    assert_has(server.read("given"), "Say $(hello).\n\nYou answered: Used");

    define(&server, "broken", json!({"command": "sh", "args": ["-c", "echo not signed in >&2; exit 3"]}));
    assert_has(failure(&run(&server, "broken", "Go.")), "not signed in");
    define(&server, "modelless", json!({}));
    assert_has(failure(&run(&server, "modelless", "Go.")), "HOOKWRIGHT_LLM_PROVIDER");
}

#[test]
fn the_files_that_an_agent_changes_are_the_agents() {
    let calls = vec![("write", json!({"path": "a.txt", "content": "a"})), ("shell", json!({"command": "./make"}))];
    let model = Model::script(Wire::OpenAi, [Step::Call(calls), say("Done.")]);
    let server = model.server(Db::Sqlite).file("make", "#!/bin/sh\necho ${1:-b} > ${1:-b}.txt\n").start();
    define(&server, "own", json!({"tools": ["write", "shell"]}));
    define(&server, "outside", json!({"command": "./make c"}));
    server.hook(json!({"name": "watch", "when": {"type": "fileCreated", "patterns": ["*.txt"]}, "then": {"type": "runCommand", "command": "true"}}));
    let created = |path: &str| {
        wait_for(path, || {
            server.items("/v1/events?type=file.created").into_iter().find(|event| event["data"]["path"] == path)
        })
    };
    for (agent, paths) in [("own", &["a.txt", "b.txt"][..]), ("outside", &["c.txt"][..])] {
        server.hook(json!({"name": agent, "when": {"type": format!("custom.{agent}")}, "then": {"type": "runAgent", "agentId": agent}}));
        let run = server.wait_run(&server.emit(&format!("custom.{agent}"), json!({}))["runs"][0], "succeeded");
        for event in paths.iter().map(|path| created(path)) {
            assert_eq!((text(&event["creator"]), &event["cause"]), ("agent", &run["id"]), "{event}");
        }
    }
    server.write("d.txt", "d");
    assert_eq!(created("d.txt")["creator"], "user");
}
