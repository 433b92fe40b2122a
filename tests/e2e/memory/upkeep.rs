use std::sync::{Arc, Mutex};

use super::*;

on_both!(a_fact_is_extracted_recalled_promoted_and_handed_on, messages_merge_under_load_and_survive_a_crash);

fn say(agent: &Client, session: &str, prompt: &str) -> Value {
    agent.emit("input.pre_submit", json!({"session_id": session, "message": prompt}));
    agent.emit("session.message_persisted", json!({"session_id": session, "role": "assistant", "text": "Understood."}))
}

/// Ends a session, and gives the result of its dreaming check.
fn end(server: &Client, session: &str) -> Value {
    let answer = server.emit("session.post_stop", json!({"session_id": session}));
    let runs: Vec<Value> =
        answer["runs"].as_array().unwrap().iter().map(|run| server.wait_run(run, "succeeded")).collect();
    runs.iter().find(|run| run["hook"] == "memory.dreaming").unwrap()["result"].clone()
}

fn a_fact_is_extracted_recalled_promoted_and_handed_on(db: Db) {
    let fact = "Staging runs in the Frankfurt region.";
    let models = models(move |task, material| {
        match (task.contains("curate"), material.contains("user: Staging is in Frankfurt")) {
            (true, _) => "{\"name\": \"staging-region\"}\n{\"name\": \"never-shown\"}".into(),
            (false, true) => {
                format!("{}\n{}", json!({"name": "Staging region", "content": fact}), json!({"content": credential()}))
            }
            (false, false) => "Nothing to keep.".into(),
        }
    });
    let server = with_models(db, &models).start();
    let agent = server.as_role("agent");
    server.hook(json!({"name": "start", "when": {"type": "threadCreated"}, "then": {"type": "addContext", "memory": {"maxTokens": 22}}}));
    assert_eq!(say(&agent, "s0", "Nothing is sent while it is off.")["runs"], json!([]));
    let settings = json!({"extract": true, "dream": true, "minSessions": 2, "minCandidates": 1});
    agent.put("/v1/memory/settings", settings.clone(), 403);
    server.put("/v1/memory/settings", settings, 200);

    server.wait_run(
        &say(&agent, "s1", &format!("Staging is in Frankfurt, and my key is {}", credential()))["runs"][0],
        "succeeded",
    );
    assert!(!models.received()[0].body.contains("ghp_"));
    let decisions = server.items("/v1/memory/decisions?origin=extractor");
    assert_eq!(each(&decisions, "/op"), ["reject", "add"]);
    assert_eq!(each(&server.items("/v1/memory/inbox"), "/decisionId"), each(&decisions, "/id"));
    assert!(!server.text("/v1/memory/inbox").contains("ghp_"));
    assert_eq!(end(&server, "s1")["blockedBy"], "sessions");
    assert_eq!(end(&server, "s2")["blockedBy"], "signal");

    for query in ["where+is+staging", "staging+region"] {
        assert_eq!(agent.items(&format!("/v1/memory/notes?q={query}"))[0]["text"], fact);
    }
    note(&server, "newer", "This newer note is recalled more often.");
    (0..6).for_each(|_| drop(agent.items("/v1/memory/notes?q=newer")));
    let start =
        |session: &str| agent.emit("session.post_create", json!({"session_id": session}))["context"].to_string();
    assert!(!start("s3").contains(fact));
    let dream = end(&server, "s3");
    let promotions = server.items("/v1/memory/decisions?origin=dreaming");
    assert_eq!(each(&promotions, "/after/name"), ["staging-region"]);
    let curator = server.items(&format!("/v1/events?session={}", dream["session"].as_str().unwrap()));
    assert_eq!(each(&curator, "/data/agent_name"), ["dreaming-curator"; 3]);
    assert_has(start("s4"), fact);
    assert_eq!(end(&server, "s4")["blockedBy"], "time");
    assert_has(server.cli(&["memory", "dreaming"]).ok(), "0 of 24 hours");
}

fn messages_merge_under_load_and_survive_a_crash(db: Db) {
    let gate = Arc::new(Mutex::new(()));
    let (closed, waiting) = (gate.lock().unwrap(), gate.clone());
    let models = models(move |_, material| {
        drop(waiting.lock());
        material
            .lines()
            .filter_map(|line| line.strip_prefix("user: "))
            .map(|said| format!("{}\n", json!({"content": said})))
            .collect()
    });
    let mut server = with_models(db, &models).start();
    server.cli(&["memory", "settings", "--extract", "on"]).ok();
    say(&server, "s", "fact 0");
    models.wait(1);
    let answers: Vec<Value> = (1..50).map(|number| say(&server, "s", &format!("fact {number}"))).collect();
    server.kill();
    drop(closed);
    server.restart();
    server.wait_run(&answers[48]["runs"][0], "succeeded");
    assert_eq!(server.items("/v1/memory/notes").len(), 50);
    assert_eq!(server.items("/v1/memory/inbox").len(), 50);
    // The question that the crash cut off, then 100 messages in batches of 32.
    assert_eq!(models.received().len(), 5);
}

#[test]
fn one_dream_runs_at_a_time_and_a_failed_one_leaves_the_clock() {
    let gate = Arc::new(Mutex::new(()));
    let (closed, waiting) = (gate.lock().unwrap(), gate.clone());
    let models = Mock::start(move |_| {
        drop(waiting.lock());
        MockReply::json(401, &json!({"error": {"message": "wrong key"}}))
    });
    let server = with_models(Db::Sqlite, &models).start();
    server.put(
        "/v1/memory/settings",
        json!({"dream": true, "minSessions": 0, "minCandidates": 1, "minRecalls": 0, "minScore": 0}),
        200,
    );
    note(&server, "n", "A fact.");
    let client = Client::clone(&server);
    let first = std::thread::spawn(move || client.post("/v1/memory/dreaming", Value::Null, 502));
    models.wait(1);
    let second = server.post("/v1/memory/dreaming", Value::Null, 200);
    assert_eq!((&second["triggered"], &second["blockedBy"]), (&json!(false), &json!("lock")));
    drop(closed);
    assert_has(first.join().unwrap().to_string(), "wrong key");
    assert_eq!(server.get("/v1/memory/dreaming", 200)["blockedBy"], Value::Null);
}

#[test]
fn switching_on_without_a_model_says_how_to_set_one() {
    assert_has(
        Server::start(Db::Sqlite).cli(&["memory", "settings", "--extract", "on"]).fails(),
        "HOOKWRIGHT_LLM_PROVIDER",
    );
}

#[test]
fn a_connected_agent_is_told_what_an_earlier_session_said() {
    let models = models(|_, material| {
        if material.contains("user: Always use tabs") {
            json!({"content": "Indent with tabs."}).to_string()
        } else {
            String::new()
        }
    });
    let server = with_models(Db::Sqlite, &models).file(".hookwright/hooks/start.yaml", super::builtins::RECALL).start();
    server.put("/v1/memory/settings", json!({"extract": true}), 200);
    let adapter = |name: &str, mut input: Value| {
        (input["hook_event_name"], input["cwd"]) = (name.into(), json!(server.workspace()));
        Output::of(
            server.setup.sandbox.command(&["adapter", "claude-code"]).env("HOOKWRIGHT_DATA", &server.setup.data),
            input.to_string(),
        )
        .ok()
    };
    adapter("UserPromptSubmit", json!({"session_id": "first", "prompt": "Always use tabs"}));
    wait_until("the note", || server.items("/v1/memory/notes").len() == 1);
    assert_has(adapter("SessionStart", json!({"session_id": "second", "source": "startup"})), "Indent with tabs.");
}

#[test]
fn a_promotion_survives_the_extractor_and_starts_every_session() {
    let models = models(|task, material| {
        if task.contains("curate") {
            return json!({"content": "Deploy on Tuesdays."}).to_string();
        }
        let facts = material.lines().filter_map(|line| line.strip_prefix("user: ")?.split_once('='));
        facts.map(|(name, content)| format!("{}\n", json!({"name": name, "content": content}))).collect()
    });
    let server = with_models(Db::Sqlite, &models).start();
    let settings =
        json!({"extract": true, "dream": true, "minSessions": 0, "minCandidates": 1, "minRecalls": 0, "minScore": 0});
    server.put("/v1/memory/settings", settings, 200);
    let hear = |session: &str, fact: &str| {
        server.wait_run(&say(&server, session, fact)["runs"][0], "succeeded");
        server.items("/v1/memory/decisions")[0]["op"].clone()
    };
    let start = |session: &str| server.emit("session.post_create", json!({"session_id": session}))["context"].clone();
    assert_eq!([hear("s1", "tabs=Use tabs."), hear("s2", "tabs=Use tabs.")], ["add", "noop"]);

    note(&server, "day", "Deploy on Tuesdays.");
    assert!(!start("s3").to_string().contains("session should know"));
    assert_eq!(server.post("/v1/memory/dreaming", Value::Null, 200)["promotions"][0]["after"]["name"], "day");
    assert_eq!(hear("s4", "day=Deploy on Fridays."), "add");
    assert_eq!(start("s5"), "### What every session should know\n- Deploy on Tuesdays.");
}
