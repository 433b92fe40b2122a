//! The agents in `examples/agents/`, as they are written there, and memory that keeps itself for them.

use super::*;

on_both!(a_fact_said_in_one_thread_reaches_a_later_one, the_optimizer_compacts_a_finished_thread);

fn with_examples(model: &Model, db: Db, paths: &[&str]) -> Server {
    let install = |setup: ServerBuilder, path: &&str| {
        let example = std::fs::read(repository(&format!("examples/{path}.yaml"))).unwrap();
        setup.file(format!(".hookwright/{}.yaml", path.replace("memory/", "hooks/")), example)
    };
    paths.iter().fold(model.server(db), install).start()
}

#[test]
fn a_long_task_keeps_the_defaults_is_warned_and_is_compacted() {
    let model = Model::start(Wire::Anthropic, |asked| match asked.index {
        0..5 => call("shell", json!({"command": "seq 100000"})),
        _ => say("Done."),
    });
    let server = with_examples(&model, Db::Sqlite, &["agents/long-task"]);
    let done = run(&server, "long-task", "Count.");
    assert_eq!(answer(&done), "Done.");
    let stored = entries(&server, &done["threadId"]);
    let changed: Vec<_> = stored.iter().filter_map(|entry| entry["change"]["processor"].as_str()).collect();
    assert_eq!(
        changed[..4],
        [
            "EnvironmentContextModifier",
            "DirectoryContextModifier",
            "LoopDetectionModifier",
            "ConversationCompactorModifier"
        ]
    );
    assert_has(&model.last().results[0], "lines omitted");
}

fn the_optimizer_compacts_a_finished_thread(db: Db) {
    let model = Model::start(Wire::OpenAi, |asked: &Asked| {
        let session = asked.texts[0].split('`').nth(3).unwrap();
        match &asked.results[..] {
            [] => call("memory_events", json!({"memoryId": session})),
            [read] if read.contains("Rename the crate.") => {
                call("memory_compact", json!({"memoryId": session, "summary": "Renamed."}))
            }
            _ => say("Compacted."),
        }
    });
    let server = with_examples(&model, db, &["agents/memory-optimizer-agent", "memory/compact-threads"]);
    server.emit("input.pre_submit", json!({"session_id": "s1", "message": "Rename the crate."}));
    server.wait_run(&server.emit("session.post_stop", json!({"session_id": "s1"}))["runs"][0], "succeeded");
    let left = server.items("/v1/memory/episodes/s1/events");
    assert_eq!((left.len(), text(&left[0]["payload"])), (1, "Renamed."));
    assert_eq!(server.items("/v1/runs").len(), 1);
}

fn a_fact_said_in_one_thread_reaches_a_later_one(db: Db) {
    const FACT: &str = "Staging runs in the Frankfurt region.";
    let model = Model::start(Wire::Anthropic, |asked| match &asked.system {
        task if task.contains("extract") && asked.all().contains("user: Staging is in Frankfurt.") => {
            say(&json!({"name": "staging-region", "content": FACT}).to_string())
        }
        task if task.contains("curate") => say(r#"{"name": "staging-region"}"#),
        context if context.contains(FACT) => say("I know where staging is."),
        _ => say("Understood."),
    });
    let server = with_examples(&model, db, &["agents/with-memory"]);
    server.put("/v1/memory/settings", json!({"extract": true, "dream": true, "minCandidates": 1}), 200);
    let ask = |instruction: &str| {
        let said = answer(&run(&server, "with-memory", instruction)).to_owned();
        wait_until("the upkeep", || {
            let runs = &server.get("/v1/stats", 200)["runs"];
            runs["queued"] == 0 && runs["running"] == 0
        });
        said
    };
    let gate = || server.get("/v1/memory/dreaming", 200)["blockedBy"].clone();

    assert_eq!(ask("Staging is in Frankfurt."), "Understood.");
    let extracted = server.items("/v1/memory/decisions?origin=extractor");
    assert_eq!(server.items("/v1/memory/inbox")[0]["decisionId"], extracted[0]["id"]);
    assert_eq!(ask("Which region is staging in?"), "I know where staging is.");
    assert_eq!(gate(), "sessions");
    assert_eq!(ask("Tell me a joke."), "Understood.");
    assert_eq!(gate(), "signal");
    assert_eq!(ask("Where does staging run?"), "I know where staging is.");
    assert_eq!(server.items("/v1/memory/decisions?origin=dreaming")[0]["after"]["name"], "staging-region");
    assert_eq!(server.items("/v1/events?type=session.post_create")[0]["data"]["agent_name"], "dreaming-curator");
    assert_eq!(gate(), "time");

    // The promoted note is there though the request does not match it.
    assert_eq!(ask("Tell me a joke."), "I know where staging is.");
}
