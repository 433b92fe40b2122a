//! The 13 message modifiers.

use super::*;

/// The prompt's texts after one modifier.
#[track_caller]
fn modified(server: &Client, name: &str, options: Value, request: Value) -> Vec<String> {
    let out = slot(server, "messageModifiers", json!([{name: options}]), request);
    assert!(out["changes"].as_array().unwrap().iter().all(|change| change["error"].is_null()), "{out:#}");
    contents(&out).into_iter().map(String::from).collect()
}

fn asking(instruction: &str) -> Value {
    json!({"instruction": instruction})
}

/// A context source that gives its own name.
fn source(server: &Client, name: &str) {
    server.put(&format!("/v1/memory/kv/{name}"), json!({"value": "remembered"}), 200);
    server.put(&format!("/v1/memory/sources/{name}"), json!({"steps": [{"type": "kv_get", "keys": [name]}]}), 200);
}

#[test]
fn listing_modifiers_replaces_the_defaults_and_they_run_in_order() {
    let server = Server::build(Db::Sqlite).file("a.md", "Body of a.").start();
    let names = |listed: Value| {
        let out = slot(&server, "messageModifiers", listed, json!({"instruction": "See @a.md", "activeFile": "a.md"}));
        assert!(out.get("shouldExit").is_none());
        out["changes"]
            .as_array()
            .unwrap()
            .iter()
            .map(|change| text(&change["processor"]).to_owned())
            .collect::<Vec<_>>()
    };
    let (tree, files) = ("DirectoryContextModifier", "AtFileProcessorModifier");
    assert_eq!(names(json!([])), ["EnvironmentContextModifier", tree, "IdeContextModifier", files]);
    assert_eq!(names(json!([files, tree])), [files, tree]);
}

#[test]
fn chat_history_repairs_gaps_and_is_capped_by_whole_groups() {
    let calls =
        Step::Call(vec![("read", json!({"path": "a.txt"})), ("shell", json!({"command": "touch began; sleep 600"}))]);
    let model = Model::script(Wire::OpenAi, [calls]);
    let server = model.server(Db::Sqlite).file("a.txt", "apple").start();
    define(&server, "a", json!({"tools": ["read", "shell"]}));
    let started = queue(&server, "a", "First.");
    wait_until("the second call", || server.workspace().join("began").exists());
    server.cli(&["runs", "cancel", text(&started["runId"])]).ok();

    let request = json!({"instruction": "Second.", "threadId": started["threadId"]});
    let history = |options| modified(&server, "ChatHistoryMessageModifier", options, request.clone());
    assert_eq!(
        history(json!({})),
        ["A", "First.", "", "apple", "This call was not executed, or was interrupted.", "Second."]
    );
    assert_eq!(history(json!({"maxHistoryMessages": 2})), ["A", "Second."]);
    assert_eq!(history(json!({"enableChatHistory": false})), ["A", "Second."]);
}

#[test]
fn environment_context_names_twenty_and_has_bodies_only_on_request() {
    let setup = (0..22).fold(Server::build(Db::Sqlite), |setup, at| setup.file(format!("f{at:02}.bin"), ""));
    let setup = setup.file("README.md", "Read me.").file("a/b/c.md", "Deep.").file("z.md", "x".repeat(200));
    let server = setup.file(".gitignore", "private.json").file("private.json", "Private.").start();
    let context = |options| modified(&server, "EnvironmentContextModifier", options, asking("Hi"))[1].clone();
    let short = context(json!({}));
    assert_has(&short, "f18.bin and 5 more");
    assert_lacks(&short, "Read me.");
    let full = context(json!({"enableFullContext": true, "maxFileSize": 100}));
    ["Read me.", "Deep.", "z.md: this is larger"].iter().for_each(|part| assert_has(&full, part));
    assert_lacks(&full, "Private.");
    assert_lacks(context(json!({"enableFullContext": true, "excludePatterns": ["a"]})), "Deep.");
}

#[test]
fn directory_context_follows_gits_rules() {
    let paths = ["keep.gen", "a.general", "a.gen", "src/b.gen", "src/b.rs", "node_modules/x.js", "out/y.js", ".hidden"];
    let setup = paths.iter().fold(Server::build(Db::Sqlite), |setup, path| setup.file(path, ""));
    // The rules of a folder above the repository are not its own.
    let server =
        setup.file(".gitignore", "*.gen\n!keep.gen\nout/\n").file(".git/HEAD", "").file("../.gitignore", "*").start();
    let tree = modified(&server, "DirectoryContextModifier", json!({}), asking("Hi"))[1].clone();
    assert_eq!(
        tree.split_once('\n').unwrap().1,
        ".gitignore\na.general\nkeep.gen\nnode_modules/\nsrc/\n  b.rs\nout/\n"
    );

    let outside = json!([{"DirectoryContextModifier": {"workspaceDirectories": [".."]}}]);
    assert_has(
        text(&slot(&server, "messageModifiers", outside, asking("Hi"))["changes"][0]["error"]),
        "outside the workspace",
    );
}

#[test]
fn ide_context_sends_the_active_file_and_nine_others() {
    let server = Server::start(Db::Sqlite);
    let active =
        json!({"path": "main.rs", "isActive": true, "cursor": {"line": 7, "character": 1}, "selectedText": "chosen"});
    let files: Value = (0..15).map(|at| json!({"path": format!("other-{at}")})).chain([active]).collect();
    let request = json!({"instruction": "Hi", "metadata": {"ideContext": {"workspaceState": {"openFiles": files}}}});
    let system = |options| modified(&server, "IdeContextModifier", options, request.clone())[0].clone();
    assert_has(system(json!({})), r#"{"path":"main.rs","cursor":{"line":7,"character":1},"selectedText":"chosen"}"#);
    assert_eq!(system(json!({})).matches("other-").count(), 9);
    assert_lacks(system(json!({"includeSelectedText": false})), "chosen");
}

#[test]
fn a_custom_system_prompt_replaces_the_instructions_and_keeps_the_context() {
    let server = Server::start(Db::Sqlite);
    let listed = json!(["IdeContextModifier", {"CoreSystemPromptModifier": {"customSystemPrompt": "B", "userMemory": "likes tabs"}}]);
    let out = slot(&server, "messageModifiers", listed, json!({"instruction": "Hi", "activeFile": "main.rs"}));
    let [system, "Hi"] = contents(&out)[..] else { panic!("{out:#}") };
    assert!(
        system.starts_with("B\n\n---\n\nlikes tabs") && system.contains("main.rs") && !system.contains('A'),
        "{system}"
    );
}

#[test]
fn tool_injection_offers_and_runs_only_allowed_tools() {
    let model = Model::script(Wire::OpenAi, [call("write", json!({"path": "made", "content": "x"})), say("Done.")]);
    let server = model.server(Db::Sqlite).start();
    let listed = json!([{"ToolInjectionModifier": {"allowedTools": ["read"]}}]);
    define(&server, "a", json!({"tools": ["read", "write"], "processors": {"messageModifiers": listed}}));
    run(&server, "a", "Go.");
    assert_eq!(model.last().tools, ["read"]);
    assert_has(&model.last().results[0], "`write` is not available");
    assert!(!server.workspace().join("made").exists());

    let options = json!({"toolsLocation": "InsidePrompt", "includeToolDescriptions": false});
    assert_eq!(
        modified(&server, "ToolInjectionModifier", options, asking("Hi"))[1],
        "Hi\n\nAvailable tools:\n1. read\n2. write"
    );
}

#[test]
fn at_file_finds_mentions_inside_the_workspace() {
    let server = Server::build(Db::Sqlite).file("docs/notes.md", "Noted.").file("../outside.txt", "Private.").start();
    std::os::unix::fs::symlink("../outside.txt", server.workspace().join("link.txt")).unwrap();
    let request = |options, request| modified(&server, "AtFileProcessorModifier", options, request)[1].clone();
    assert_has(request(json!({}), asking("See @notes.md.")), "--- docs/notes.md ---\nNoted.");
    assert_eq!(request(json!({"enableRecursiveSearch": false}), asking("See @notes.md.")), "See @notes.md.");
    assert_has(request(json!({}), json!({"instruction": "Hi", "mentionedFolders": ["docs"]})), "Noted.");
    let absolute = server.sandbox().root.join("outside.txt");
    assert_lacks(request(json!({}), asking(&format!("@../outside.txt @link.txt @{}", absolute.display()))), "Private.");
}

#[test]
fn the_argument_processor_ends_the_current_request() {
    let server = Server::start(Db::Sqlite);
    let invocation = json!({"raw": "/fix a.rs", "name": "fix", "args": "a.rs"});
    let request = json!({"messages": [user("Old"), user("Now")], "metadata": {"invocation": invocation}});
    let prompt = |options| modified(&server, "ArgumentProcessorModifier", options, request.clone());
    assert_eq!(prompt(json!({})), ["A", "Old", "Now\n\nFull command: /fix a.rs"]);
    assert_eq!(prompt(json!({"appendRawInvocation": false})), ["A", "Old", "Now\n\nArguments: a.rs"]);
}

#[test]
fn memory_import_replaces_a_mention_in_place() {
    let server = Server::build(Db::Sqlite).file("rules.md", "Use tabs.").file("../outside.md", "Private.").start();
    let request = |options, said| modified(&server, "MemoryImportModifier", options, asking(said))[1].clone();
    let expected = "see \n--- rules.md ---\nUse tabs.\n--- end of rules.md ---, mail bob@example.com";
    assert_eq!(request(json!({}), "see @rules.md, mail bob@example.com"), expected);
    assert_lacks(request(json!({}), "see @../outside.md"), "Private.");
    assert_lacks(request(json!({"basePath": ".."}), "see @outside.md"), "Private.");
}

#[test]
fn chat_recording_writes_a_file_for_each_run() {
    let server = Server::start(Db::Sqlite);
    let folder = server.workspace().join(".chat-recordings");
    let record =
        |options| modified(&server, "ChatRecordingModifier", options, json!({"messages": [user("One"), user("Two")]}));
    record(json!({}));
    assert!(!folder.exists());
    record(json!({"enableRecording": true}));
    record(json!({"enableRecording": true, "recordingFormat": "jsonl"}));
    let files: Vec<_> = std::fs::read_dir(folder).unwrap().map(|entry| server.read(entry.unwrap().path())).collect();
    assert_eq!(files.len(), 2);
    for file in files {
        let said = file.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["content"].clone());
        assert_eq!(said.collect::<Value>(), json!(["A", "One", "Two"]));
    }
}

#[test]
fn context_assembly_adds_this_workspaces_memory() {
    let server = Server::build(Db::Sqlite).file("../other/file", "").start();
    server.post("/v1/workspaces", json!({"name": "other", "path": server.sandbox().root.join("other")}), 201);
    server.post("/v1/memory/notes", json!({"text": "We deploy on Tuesdays."}), 201);
    server.post("/v1/memory/notes?workspace=other", json!({"text": "They deploy on Fridays."}), 201);
    source(&server, "style");
    let system =
        |options| modified(&server, "ContextAssemblyModifier", options, asking("When do we deploy?"))[0].clone();
    let found = system(json!({"scope": "workspace", "includeMemory": true}));
    assert_eq!(found, "A\n\n## Assembled Context\n\n### Notes from earlier work\n- We deploy on Tuesdays.");
    assert_eq!(system(json!({"includeMemory": false})), "A");
    for most in [1, 2] {
        let options = json!({"explicitMemory": ["notes", "style"], "constraints": {"max_sources": most}});
        assert_eq!(system(options).matches("### ").count(), most);
    }
}

#[test]
fn rule_based_context_ranks_force_over_exclude_over_include() {
    let server = Server::start(Db::Sqlite);
    let prompt = || modified(&server, "RuleBasedContextModifier", json!({}), asking("Hi"));
    assert_eq!(prompt(), ["A", "Hi"]);
    ["a", "b", "c"].iter().for_each(|name| source(&server, name));
    let rules = json!([{"include": ["a", "b"]}, {"exclude": ["b", "c"]}, {"force": ["c"]}]);
    server.put("/v1/memory/rules/r", json!({"rules": rules}), 200);
    assert_eq!(prompt()[2], "## Rule-Based Context\n\n### c\n- c: remembered\n\n### a\n- a: remembered");
}

#[test]
fn memory_type_context_adds_only_the_named_memories() {
    let server = Server::start(Db::Sqlite);
    ["style", "billing"].iter().for_each(|name| source(&server, name));
    let prompt =
        |name: &str| modified(&server, "MemoryTypeContextModifier", json!({"memoryNames": [name]}), asking("Hi"));
    assert_eq!(prompt("style"), ["A", "Hi", "## Memory\n\n### style\n- style: remembered"]);
    assert_eq!(prompt("unknown"), ["A", "Hi"]);

    for (name, kind) in [("tabs", "feedback"), ("invoices", "project")] {
        server.post("/v1/memory/notes", json!({"name": name, "type": kind, "text": format!("About {name}.")}), 201);
    }
    assert_eq!(prompt("feedback")[2], "## Memory\n\n### feedback\n- About tabs.");
    assert_eq!(prompt("invoices")[2], "## Memory\n\n### invoices\n- About invoices.");
}
