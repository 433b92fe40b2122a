//! The loop in both wire formats, and what goes wrong at a provider.

use super::*;

const WIRES: [Wire; 2] = [Wire::OpenAi, Wire::Anthropic];

on_both!(an_agent_uses_tools_and_goes_on_in_its_thread);

fn an_agent_uses_tools_and_goes_on_in_its_thread(db: Db) {
    for wire in WIRES {
        let looks = Step::Call(vec![("read", json!({"path": "a.txt"})), ("search", json!({"pattern": "ap+le"}))]);
        let writes = call("write", json!({"path": "out/b.txt", "content": "pear"}));
        let model =
            Model::script(wire, [looks, writes, call("shell", json!({"command": "cat out/b.txt"})), say("Done.")]);
        let server = model.server(db).file("a.txt", "apple\n").start();
        define(
            &server,
            "worker",
            json!({"instructions": "Be brief.", "model": "big", "tools": ["read", "search", "write", "shell"]}),
        );

        let first = run(&server, "worker", "Make fruit.");
        assert_eq!(
            (answer(&first), &first["result"]["turns"], &first["result"]["tokens"]),
            ("Done.", &json!(4), &json!(400))
        );
        let asked = model.last();
        assert_eq!(asked.system, "Be brief.");
        assert_eq!(asked.tools, ["read", "search", "write", "shell"]);
        assert_eq!(asked.results, ["apple\n", "a.txt:1: apple", "Wrote 4 bytes to out/b.txt.", "pear"]);
        assert_eq!(model.mock.received()[0].json()["model"], "big");
        assert_has(server.output(&first["runId"]), "> shell");

        let kinds: Vec<_> =
            events(&server, &first["threadId"]).iter().map(|event| text(&event["type"]).to_owned()).collect();
        let expected = format!(
            "custom.agent session.pre_create session.post_create input.pre_submit turn.start session.message_persisted \
             prompt.post_assemble {}session.message_persisted turn.end session.pre_stop session.post_stop",
            "tool.pre_call tool.post_call ".repeat(4)
        );
        assert_eq!(kinds.join(" "), expected);
        let stored = entries(&server, &first["threadId"]);
        assert_eq!(stored.iter().filter(|entry| entry["kind"] == "message").count(), 9);
        assert!(stored.iter().any(|entry| entry["change"]["processor"] == "DirectoryContextModifier"));

        let second =
            server.post("/v1/agents/worker/run", json!({"instruction": "More.", "threadId": first["threadId"]}), 200);
        assert_eq!(answer(&second), "Done.");
        assert_eq!(model.last().results, asked.results);
        assert_has(model.last().all(), "Done.\nMore.");
        let threads = server.items("/v1/threads?agent=worker");
        assert_eq!(
            (threads.len(), &threads[0]["runId"], text(&threads[0]["title"])),
            (1, &second["runId"], "Make fruit.")
        );
    }
}

#[test]
fn rate_limits_and_overload_are_waited_out_and_no_credit_is_not() {
    for wire in WIRES {
        let model =
            Model::script(wire, [Step::RateLimit, Step::Overload, say("The context window is fine."), Step::NoCredit]);
        let server = model.server(Db::Sqlite).start();
        define(&server, "a", json!({}));
        assert_eq!(answer(&run(&server, "a", "Go.")), "The context window is fine.");
        let failed = run(&server, "a", "Again.");
        assert_has(failure(&failed), "out of credit");
        assert_eq!(model.asked().len(), 4);
        assert_eq!(entries(&server, &failed["threadId"])[0]["message"]["content"], "Again.");
    }
}

#[test]
fn a_context_that_is_too_long_is_shortened_once() {
    for wire in WIRES {
        let read = call("read", json!({"path": "big.txt"}));
        let model = Model::script(wire, [read.clone(), read.clone(), Step::TooLong, say("Done."), read, Step::TooLong]);
        let server = model.server(Db::Sqlite).file("big.txt", "a line of the file\n".repeat(1000)).start();
        define(&server, "a", json!({"tools": ["read"]}));
        let done = run(&server, "a", "Read it twice.");
        assert_eq!(answer(&done), "Done.");
        let asked = model.asked();
        assert!(asked[3].all().len() < asked[2].all().len() / 4);
        assert_has(asked[3].all(), "Read it twice.");
        assert_eq!(
            events(&server, &done["threadId"])
                .iter()
                .filter(|event| text(&event["type"]).ends_with("_compact"))
                .count(),
            2
        );

        assert_has(failure(&run(&server, "a", "Read it.")), "too");
        assert_eq!(model.asked().len(), 7);
    }
}

#[test]
fn added_context_gives_way_when_the_first_request_is_too_long() {
    for wire in WIRES {
        let model = Model::script(wire, [Step::TooLong, say("Done.")]);
        let server = model.server(Db::Sqlite).file("big.md", "a line of the file\n".repeat(1000)).start();
        let listed = json!([{"EnvironmentContextModifier": {"enableFullContext": true}}, "DirectoryContextModifier"]);
        define(&server, "a", json!({"processors": {"messageModifiers": listed}}));
        assert_eq!(answer(&run(&server, "a", "Go.")), "Done.");
        assert_lacks(model.last().all(), "a line of the file");
        assert_has(model.last().all(), "big.md");
    }
}

#[test]
fn a_reply_that_is_cut_off_before_any_text_is_not_sent_back() {
    let model = Model::script(Wire::OpenAi, [Step::CutOff(""), say("Done.")]);
    let server = model.server(Db::Sqlite).start();
    define(&server, "a", json!({"tools": ["shell"]}));
    assert_eq!(answer(&run(&server, "a", "Go.")), "Done.");
    assert_lacks(model.mock.received()[1].json()["messages"].to_string(), r#""role":"assistant""#);
}

#[test]
fn a_cut_off_reply_goes_on_and_its_calls_never_run() {
    for wire in WIRES {
        let model = Model::script(wire, [Step::CutOff("One, "), say("two."), Step::CutOff("On ")]);
        let server = model.server(Db::Sqlite).start();
        define(&server, "a", json!({"tools": ["shell"]}));
        assert_eq!(answer(&run(&server, "a", "Count.")), "One, two.");
        assert_has(failure(&run(&server, "a", "Count.")), "maxOutputTokens");
        assert!(!server.workspace().join("cut").exists());
    }
}

#[test]
fn a_bad_call_gets_an_error_as_its_result() {
    for wire in WIRES {
        let calls =
            vec![("read", json!("{\"path\": ")), ("read", json!({})), ("shell", json!({"command": "touch made"}))];
        let model = Model::script(wire, [Step::Call(calls), say("Sorry.")]);
        let server = model.server(Db::Sqlite).start();
        define(&server, "a", json!({"tools": ["read"]}));
        assert_eq!(answer(&run(&server, "a", "Go.")), "Sorry.");
        let results = model.last().results;
        for (at, why) in ["not a valid JSON object", "path", "`shell` is not available"].into_iter().enumerate() {
            assert_has(&results[at], why);
        }
        assert!(!server.workspace().join("made").exists());
    }
}

#[test]
fn a_model_that_loops_is_stopped_by_each_limit() {
    let model = Model::start(Wire::OpenAi, |asked| {
        if asked.all().contains("Hang.") { Step::Hang } else { call("read", json!({"path": "."})) }
    });
    let server = model.server(Db::Sqlite).start();
    for (name, limit, turns) in [("maxTurns", Value::Null, 25), ("maxTurns", json!(3), 3), ("maxTokens", json!(150), 2)]
    {
        let (agent, before) = (format!("a{turns}"), model.asked().len());
        define(&server, &agent, json!({"tools": ["read"], name: limit}));
        assert_has(failure(&run(&server, &agent, "Go.")), name);
        assert_eq!(model.asked().len() - before, turns);
    }
    define(&server, "slow", json!({"timeout": "200ms"}));
    assert_has(failure(&run(&server, "slow", "Hang.")), "timed out after 200ms");
}
