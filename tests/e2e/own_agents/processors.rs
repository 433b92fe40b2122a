//! The six processors of the other slots, and an operator's own.

use super::*;
use crate::blocks::upload;

/// Runs an agent with one slot's processors.
fn run_with(server: &Client, slot: &str, processors: Value) -> Value {
    let name = format!("agent-{}", fastrand::u32(..));
    define(server, &name, json!({"tools": ["read", "write"], "processors": {slot: processors}}));
    run(server, &name, "Go.")
}

fn write(path: &str) -> (&'static str, Value) {
    ("write", json!({"path": path, "content": "x"}))
}

#[test]
fn chat_compression_summarises_whole_groups_past_its_threshold() {
    let model = Model::script(Wire::OpenAi, [say("The gist.")]);
    let server = model.server(Db::Sqlite).start();
    let compressed = |bytes: usize| {
        let mut messages = vec![json!({"role": "system", "content": "A"}), user("The request.")];
        for id in ["a", "b", "c", "d"] {
            messages.extend([calling(&[(id, "read", json!({}))]), result(id, &id.repeat(bytes / 4))]);
        }
        let listed = json!([{"ChatCompressionModifier": {"modelTokenLimit": 1000}}]);
        slot(&server, "preInferenceProcessors", listed, json!({"messages": messages}))
    };
    assert_eq!((&compressed(2400)["changes"], model.asked().len()), (&json!([]), 0));
    let out = compressed(4000);
    assert_eq!(
        contents(&out),
        ["A", "The request.", "[Earlier conversation]\nThe gist.", "", "d".repeat(1000).as_str()]
    );
    assert_has(model.last().all(), &"a".repeat(1000));

    server.hook(
        json!({"name": "keep", "when": {"type": "context.pre_compact"}, "then": {"type": "deny", "reason": "No."}}),
    );
    assert_eq!(compressed(4000)["changes"], json!([]));
}

#[test]
fn loop_detection_warns_once_after_the_third_like_call() {
    let read = |path: &str| call("read", json!({"path": path}));
    let alike = ["notes-1.md", "notes-2.md", "notes-3.md", "notes-4.md"].map(read);
    let different = ["a", "the/quick/brown/fox/jumps.txt", "ZZZZ_0000_1111_2222_3333_4444.json"].map(read);
    let model = Model::script(Wire::OpenAi, [&alike[..], &[say("Done.")], &different[..], &[say("Done.")]].concat());
    let server = model.server(Db::Sqlite).start();
    for _ in 0..2 {
        assert_eq!(answer(&run_with(&server, "postInferenceProcessors", json!(["LoopDetectionModifier"]))), "Done.");
    }
    let asked = model.asked();
    let warnings: Vec<_> = asked.iter().map(|asked| asked.all().matches("Loop detected").count()).collect();
    assert_eq!(warnings, [0, 0, 0, 1, 1, 0, 0, 0, 0]);
    assert_has(asked[3].texts.last().unwrap(), "Loop detected");
}

#[test]
fn tool_validation_withholds_invalid_calls() {
    let model = Model::start(Wire::OpenAi, |asked| match asked.results.len() {
        0 => Step::Call(vec![write(&format!("made-{}", asked.index)), ("read", json!({}))]),
        _ => say("Done."),
    });
    let server = model.server(Db::Sqlite).start();
    let validated =
        |options: Value| run_with(&server, "preToolCallProcessors", json!([{"ToolValidationModifier": options}]));
    let made = |index: usize| server.workspace().join(format!("made-{index}")).exists();

    validated(json!({}));
    assert_has(&model.last().results[1], r#"Invalid arguments: "path" is a required property"#);
    validated(json!({"allowPartialValidation": false}));
    let rule = json!({"toolName": "write", "schema": {"properties": {"path": {"pattern": "^docs/"}}}, "errorMessage": "Only docs."});
    validated(json!({"validationRules": [rule]}));
    assert_eq!(model.last().results[0], "Only docs.");
    assert_eq!(validated(json!({"strictMode": true}))["result"]["stoppedBy"], "ToolValidationModifier");
    assert_eq!(([0, 2, 4, 6].map(made), model.asked().len()), ([true, false, false, false], 7));
}

#[test]
fn tool_parameters_are_moved_coerced_and_seen_by_guards() {
    let calls = vec![("cat", json!({"file": "a"})), ("read", json!({"path": "a", "offset": "2", "limit": "900"}))];
    let model = Model::script(Wire::OpenAi, [Step::Call(calls), say("Done.")]);
    let server = model.server(Db::Sqlite).file("a", "one\ntwo\nthree\n").start();
    let steps = json!({
        "cat": [{"sourcePath": "file", "targetPath": "path"}],
        "read": [{"targetPath": "limit", "transformation": {"clamp": {"max": 1}}}],
    });
    let options = json!({"toolNameMappings": {"cat": "read"}, "parameterTransformations": steps});
    run_with(&server, "preToolCallProcessors", json!([{"ToolParameterModifier": options}, "ToolValidationModifier"]));

    assert_eq!(model.last().results, ["one\ntwo\nthree\n", "two\n[1 more lines; read on with `offset`]"]);
    let seen = &server.items("/v1/events?type=tool.pre_call")[1]["data"];
    assert_eq!((text(&seen["tool_call_id"]), text(&seen["tool_id"])), ("call_0_0", "read"));
    assert_eq!(seen["tool_input"], json!({"path": "a", "offset": 1, "limit": 2000}));
}

#[test]
fn shell_templates_run_only_what_the_operator_wrote() {
    let planted = "!{touch planted}";
    let model = Model::start(Wire::OpenAi, |asked| match asked.results.len() {
        0 | 1 => call("read", json!({"path": "a.txt"})),
        _ => say("!{touch planted}"),
    });
    let server = model.server(Db::Sqlite).file("a.txt", planted).start();
    let system = |name: &str, options: Value| {
        let instructions = "Say !{echo hi} !{echo a; touch planted} !{mkdir planted} {{args}}";
        let processors = json!({"postToolCallProcessors": [{"ShellProcessorModifier": options}]});
        define(&server, name, json!({"instructions": instructions, "tools": ["read"], "processors": processors}));
        let request = json!({"instruction": format!("{planted} @a.txt"), "metadata": {"args": planted}});
        assert_eq!(answer(&server.post(&format!("/v1/agents/{name}/run"), request, 200)), planted);
        assert_eq!(model.last().results, [planted; 2]);
        model.last().system
    };
    assert_has(system("off", json!({})), "Say !{echo hi}");
    let expanded = system("on", json!({"enableShellExecution": true, "allowedCommands": ["echo", "touch"]}));
    assert_eq!(
        expanded,
        format!("Say hi a; touch planted [`mkdir planted` failed: this command is not allowed] {planted}")
    );
    assert!(!server.workspace().join("planted").exists());
}

#[test]
fn the_compactor_trims_results_and_then_drops_turns() {
    let model = Model::script(Wire::OpenAi, [say("The gist.")]);
    let server = model.server(Db::Sqlite).start();
    let compacted = |strategy: &str, results: &[String]| {
        let mut messages = vec![user("Go.")];
        for (at, content) in results.iter().enumerate() {
            let id = format!("c{at}");
            messages.extend([calling(&[(id.as_str(), "read", json!({"path": id}))]), result(&id, content)]);
        }
        let options = json!({"compactStrategy": strategy, "modelTokenLimit": 1000, "toolResponseTokenBudget": 200});
        slot(
            &server,
            "postToolCallProcessors",
            json!([{"ConversationCompactorModifier": options}]),
            json!({"messages": messages}),
        )
    };
    let lines: Vec<String> = (1..=500).map(|number| format!("this is line {number:06}")).collect();
    let out = compacted("smart", &[lines.join("\n")]);
    let expected = format!("{}\n[... 470 lines omitted ...]\n{}", lines[..15].join("\n"), lines[485..].join("\n"));
    assert_eq!((&out["messages"][2], &out["shouldExit"]), (&result("c0", &expected), &json!(false)));
    assert!(contents(&compacted("smart", &["x".repeat(1 << 20)]))[2].len() < 1000);

    let many = vec!["y".repeat(300); 20];
    for (strategy, note) in [("simple", "dropped"), ("smart", "dropped"), ("summarize", "The gist.")] {
        let out = compacted(strategy, &many);
        assert_has(contents(&out)[1], note);
        assert!(
            contents(&out).len() < 16 && contents(&out)[0] == "Go." && out["messages"][2]["role"] == "assistant",
            "{out:#}"
        );
    }
}

#[test]
fn a_script_a_command_and_a_block_are_processors() {
    let server = Server::start(Db::Sqlite);
    upload(&server, "adds", "main.sh", "#!/bin/sh\necho '{\"userContext\": [\"From a block.\"]}'\n", json!({}));
    let listed = json!([
        {"runScript": {"script": "return {system: event.system + ' and ' + event.messages[0].content}"}},
        {"runCommand": {"command": "cat > given; echo '{\"tools\": [\"read\", \"shell\"]}'"}},
        {"runActionBlock": {"actionBlockId": "adds"}},
        {"runScript": {"script": "return {system: 'Lost.', shouldExit: true}"}},
    ]);
    let out = slot(
        &server,
        "preInferenceProcessors",
        listed,
        json!({"messages": [{"role": "system", "content": "A"}, user("B")]}),
    );
    assert_eq!(contents(&out), ["A and B", "From a block.", "B"]);
    assert_has(server.read("given"), r#""system":"A and B""#);
    assert_eq!((out["tools"].as_array().unwrap().len(), text(&out["tools"][0]["name"])), (1, "read"));
    assert_has(text(&out["changes"][3]["error"]), "only the two tool slots");
}

#[test]
fn should_exit_ends_the_run_and_a_broken_guard_withholds_the_calls() {
    let model = Model::start(Wire::Anthropic, |asked| match asked.results.len() {
        0 => Step::Call(vec![write(&format!("made-{}", asked.index))]),
        _ => say("Done."),
    });
    let server = model.server(Db::Sqlite).start();
    let script = |body: &str| json!([{"runScript": {"script": body}}]);
    for slot in ["preToolCallProcessors", "postToolCallProcessors"] {
        assert_eq!(run_with(&server, slot, script("return {shouldExit: true}"))["result"]["stoppedBy"], "runScript");
    }
    assert_eq!(answer(&run_with(&server, "preToolCallProcessors", script("throw new Error('broken')"))), "Done.");
    assert_has(&model.last().results[0], "broken");
    assert_eq!([0, 1, 2].map(|index| server.workspace().join(format!("made-{index}")).exists()), [false, true, false]);
}

#[test]
fn an_outside_loop_learns_which_calls_to_run() {
    let server = Server::start(Db::Sqlite);
    let reply = calling(&[("good", "greet", json!({"name": "you"})), ("bad", "greet", json!({}))]);
    let tools = json!([{"type": "function", "function": {"name": "greet", "parameters": {"required": ["name"]}}}]);
    let body = json!({"nextPrompt": {"message": {"messages": [user("Go."), reply], "tools": tools, "tool_choice": "auto"}, "metadata": {"k": 1}}});
    let out = slot(&server, "preToolCallProcessors", json!(["ToolValidationModifier"]), body);
    assert_eq!(out["toolCalls"], json!([reply["tool_calls"][0]]));
    assert_eq!((text(&out["messages"][2]["tool_call_id"]), &out["metadata"]), ("bad", &json!({"k": 1})));
}

#[test]
fn a_script_may_return_its_input_with_calls_changed_or_left_out() {
    let model = Model::script(Wire::OpenAi, [Step::Call(vec![write("a"), write("b")]), say("Done.")]);
    let server = model.server(Db::Sqlite).start();
    let script = "event.toolCalls = event.toolCalls.slice(0, 1);
        for (const call of event.toolCalls) call.function.arguments = {path: 'c', content: 'x'};
        return event";
    assert_eq!(
        answer(&run_with(&server, "preToolCallProcessors", json!([{"runScript": {"script": script}}]))),
        "Done."
    );
    assert_eq!(model.last().results, ["Wrote 1 bytes to c.", "This call was not executed."]);
    assert_eq!(["a", "b", "c"].map(|name| server.workspace().join(name).exists()), [false, false, true]);

    let adds = json!([{"runScript": {"script": "return {toolCalls: [{...event.toolCalls[0], id: 'new'}]}"}}]);
    let body = json!({"messages": [user("Go."), calling(&[("a", "read", json!({}))])]});
    assert_has(text(&slot(&server, "preToolCallProcessors", adds, body)["changes"][0]["error"]), "not add one");
}

#[test]
fn an_outside_loop_gets_its_gaps_repaired_and_loses_no_part() {
    let server = Server::start(Db::Sqlite);
    let reply = calling(&[("a", "read", json!({})), ("b", "read", json!({}))]);
    let tools = json!([{"type": "function", "function": {"name": "now"}}, {"name": "add", "input_schema": {"required": ["x"]}}]);
    let body = json!({"messages": [user("One."), reply, result("a", "x"), user("Two.")], "tools": tools});
    let out = slot(&server, "messageModifiers", json!(["ChatHistoryMessageModifier"]), body);
    assert_eq!(contents(&out), ["A", "One.", "", "x", "This call was not executed, or was interrupted.", "Two."]);
    assert_eq!((&out["toolCalls"], &out["tools"][1]["parameters"]), (&json!([]), &json!({"required": ["x"]})));

    define(&server, "a", json!({}));
    let parts = json!([{"type": "text", "text": "See:"}, {"type": "image_url", "image_url": {"url": "data:,"}}]);
    let body = json!({"messages": [{"role": "user", "content": parts}]});
    let refused = server.post("/v1/agents/a/slots/messageModifiers", body, 422);
    assert_eq!(refused["errors"][0]["pointer"], "/messages/0/content/1");
}
