//! Hooks govern the loop as they do any other agent.

use super::*;

on_both!(an_ask_waits_for_a_person);

fn shell(line: &str) -> (&'static str, Value) {
    ("shell", json!({"command": line}))
}

fn on_program(name: &str, program: &str, then: Value) -> Value {
    json!({"name": name, "when": {"type": "tool.pre_call", "shell": {"program": program}}, "then": then})
}

#[test]
fn hooks_deny_patch_and_add_context() {
    let model = Model::script(
        Wire::OpenAi,
        [Step::Call(vec![shell("touch made"), shell("echo old"), shell("mkdir own")]), say("Done.")],
    );
    let server = model.server(Db::Sqlite).start();
    server.hook(on_program("no-touch", "touch", json!({"type": "deny", "reason": "Hands off."})));
    server.hook(on_program(
        "reword",
        "echo",
        json!({"type": "patch", "patch": {"tool_input": {"command": "echo new"}}}),
    ));
    server.hook(json!({"name": "start", "when": {"type": "threadCreated"}, "then": {"type": "addContext", "text": "We use tabs."}}));
    let refuses = json!({"type": "input.pre_submit", "match": {"message": "forbidden"}});
    server.hook(json!({"name": "prompts", "when": refuses, "then": {"type": "deny", "reason": "Not that."}}));
    let own = on_program("no-folders", "mkdir", json!({"type": "deny", "reason": "No folders."}));
    define(&server, "a", json!({"tools": ["shell"], "hooks": [own]}));

    assert_eq!(answer(&run(&server, "a", "Go.")), "Done.");
    assert_eq!(model.last().results, ["Hands off. (matched: touch made)", "new\n", "No folders. (matched: mkdir own)"]);
    assert_has(model.last().system, "We use tabs.");
    assert!(!server.workspace().join("made").exists() && !server.workspace().join("own").exists());
    assert_eq!(
        server.emit("tool.pre_call", json!({"tool_id": "shell", "tool_input": {"command": "mkdir own"}}))["decision"],
        "none"
    );
    assert_has(failure(&run(&server, "a", "Do what is forbidden.")), "Not that.");
    assert_eq!(model.asked().len(), 2);
}

#[test]
fn a_denied_end_sends_the_agent_back_three_times() {
    let model = Model::script(Wire::Anthropic, [say("Done.")]);
    let server = model.server(Db::Sqlite).start();
    server.hook(
        json!({"name": "more", "when": {"type": "turn.end"}, "then": {"type": "deny", "reason": "The tests fail."}}),
    );
    define(&server, "a", json!({}));
    assert_eq!(run(&server, "a", "Go.")["result"]["turns"], 4);
    assert_eq!(model.last().all().matches("The tests fail.").count(), 3);
}

#[test]
fn an_agent_can_be_a_sync_hook() {
    let model = Model::start(Wire::OpenAi, |asked| match asked.texts.last().unwrap().as_str() {
        "Judge: rude" => say("```json\n{\"decision\": \"deny\", \"reason\": \"Be kind.\"}\n```"),
        "Judge: kind" => say("{}"),
        _ => say("I would rather chat."),
    });
    let server = model.server(Db::Sqlite).start();
    define(&server, "judge", json!({}));
    let then = json!({"type": "runAgent", "agentId": "judge", "instruction": "Judge: {{ event.data.message }}"});
    server.hook(
        json!({"name": "judged", "mode": "sync", "timeout": "60s", "when": {"type": "input.pre_submit"}, "then": then}),
    );
    let submit = |message: &str| server.emit("input.pre_submit", json!({"message": message}));
    assert_eq!(submit("rude")["reason"], "Be kind.");
    assert_eq!(submit("kind")["decision"], "none");
    let unclear = submit("odd");
    assert_eq!((text(&unclear["decision"]), text(&unclear["chain"][0]["outcome"])), ("deny", "failed"));
    assert_eq!(model.asked().len(), 3);
}

fn an_ask_waits_for_a_person(db: Db) {
    let calls = Step::Call(vec![shell("touch one"), shell("touch two")]);
    let model = Model::script(Wire::OpenAi, [calls, say("Done."), call("shell", shell("touch three").1)]);
    let mut server = model.server(db).start();
    server.hook(on_program("careful", "touch", json!({"type": "ask", "reason": "Sure?"})));
    define(&server, "a", json!({"tools": ["shell"]}));
    let pending = |server: &Client| server.items("/v1/approvals?status=pending");
    let question = |server: &Client, about: &str, old: &str| {
        let is_it = |approval: &Value| text(&approval["summary"]).contains(about) && approval["id"] != old;
        text(&wait_for(about, || pending(server).into_iter().find(is_it))["id"]).to_owned()
    };

    let started = queue(&server, "a", "Go.");
    let before_the_crash = question(&server, "touch one", "");
    server.kill();
    server.restart();
    let id = question(&server, "touch one", &before_the_crash);
    assert_eq!(pending(&server).len(), 1);
    assert!(!server.workspace().join("one").exists());
    server.post(&format!("/v1/approvals/{id}/approve"), Value::Null, 200);
    server.post(
        &format!("/v1/approvals/{}/reject", question(&server, "touch two", "")),
        json!({"note": "One is enough."}),
        200,
    );
    server.wait_run(&started["runId"], "succeeded");
    assert!(server.workspace().join("one").exists() && !server.workspace().join("two").exists());
    assert_has(&model.last().results[1], "One is enough.");

    let started = queue(&server, "a", "Again.");
    question(&server, "touch three", "");
    server.cli(&["runs", "cancel", text(&started["runId"])]).ok();
    wait_until("the question to be withdrawn", || pending(&server).is_empty());
}

#[test]
fn a_guard_on_a_path_holds_through_a_link() {
    let read = |path: &str| ("read", json!({"path": path}));
    let write = ("write", json!({"path": "folder/new", "content": "x"}));
    let calls = vec![read("./alias.txt"), read("folder/key"), write, read("plain.txt")];
    let model = Model::script(Wire::OpenAi, [Step::Call(calls), say("Done.")]);
    let server = model.server(Db::Sqlite).file("secrets/key", "hidden").file("plain.txt", "open").start();
    for (target, name) in [("secrets/key", "alias.txt"), ("secrets", "folder")] {
        std::os::unix::fs::symlink(target, server.workspace().join(name)).unwrap();
    }
    let when = json!({"type": "tool.pre_call", "patterns": ["secrets/**"]});
    server.hook(json!({"name": "private", "when": when, "then": {"type": "deny", "reason": "Private."}}));
    define(&server, "a", json!({"tools": ["read", "write"]}));
    assert_eq!(answer(&run(&server, "a", "Go.")), "Done.");
    assert_eq!(model.last().results, ["Private.", "Private.", "Private.", "open"]);
}
