//! The block socket, and the SDK that the server supplies.

use std::{net::TcpStream, thread};

use hookwright_tests::*;
use tungstenite::{WebSocket, stream::MaybeTlsStream};

use crate::{
    blocks::{execute, handler, result_of, upload},
    commands::shell_hook,
};

/// Plays a block's part on the wire, while the block's own process only hands over its ticket.
struct Wire {
    socket: WebSocket<MaybeTlsStream<TcpStream>>,
    url: String,
    answer: thread::JoinHandle<Value>,
}

impl Wire {
    fn open(server: &Server, id: &str) -> Self {
        let code = "const { SOCKET_PORT, agentId, parentId } = process.env; setInterval(() => {}, 1000);
            require('fs').writeFileSync(process.env.HOOKWRIGHT_PROJECT + '/url',
                `ws://127.0.0.1:${SOCKET_PORT}/codebolt?agentId=${agentId}&parentId=${parentId}\\n`)";
        upload(server, "wire", "index.js", code, json!({}));
        let client = Client::clone(server);
        let answer = thread::spawn(move || execute(&client, "wire", json!({"n": 1})));
        let url = wait_for("the ticket", || server.read("url").strip_suffix('\n').map(|url| format!("{url}&id={id}")));
        Self { socket: tungstenite::connect(&url).unwrap().0, url, answer }
    }

    fn next(&mut self) -> Value {
        let message = std::iter::repeat_with(|| self.socket.read().unwrap()).find(|message| message.is_text());
        serde_json::from_str(message.unwrap().to_text().unwrap()).unwrap()
    }

    fn until(&mut self, kind: &str) -> Value {
        std::iter::repeat_with(|| self.next()).find(|frame| frame["type"] == kind).unwrap()
    }

    fn send(&mut self, frame: impl ToString) {
        self.socket.send(frame.to_string().into()).unwrap();
    }

    fn call(&mut self, mut frame: Value) -> Value {
        frame["requestId"] = fastrand::u32(..).to_string().into();
        self.send(&frame);
        let reply = self.next();
        assert_eq!(reply["requestId"], frame["requestId"]);
        reply
    }
}

#[test]
fn the_frames_of_codebolts_sdk_get_their_replies() {
    if !have("node") {
        return;
    }
    let server = Server::start(Db::Sqlite);
    shell_hook(&server, "job", "true", json!({}));
    upload(&server, "other", "a.sh", "#!/bin/sh\necho 42", json!({}));
    let mut wire = Wire::open(&server, "ws_1_a");
    assert!(wire.socket.read().unwrap().is_ping(), "that SDK drops a frame that comes with the handshake");
    let invocation = wire.until("actionBlockInvocation");
    assert_eq!((&invocation["actionBlockName"], &invocation["params"]), (&json!("wire"), &json!({"n": 1})));
    assert!(tungstenite::connect(&wire.url).is_err(), "a ticket is good once");

    let block = |action| json!({"type": "actionBlock", "action": action, "actionBlockName": "other"});
    let hook = |action| json!({"type": "hookEvent", "action": action, "params": {"hookId": "job"}});
    let cases = [
        (
            json!({"type": "projectEvent", "action": "getProjectPath"}),
            "getProjectPathResponse",
            "/projectPath",
            json!(server.workspace()),
        ),
        (block("listActionBlocks"), "listActionBlocksResponse", "/actionBlocks/0/version", json!("1.0.0")),
        (block("getActionBlockDetail"), "getActionBlockDetailResponse", "/actionBlock/type", json!("runtime")),
        (block("startActionBlock"), "startActionBlockResponse", "/result", json!(42)),
        (hook("initialize"), "hookInitializeResponse", "/success", json!(true)),
        (hook("list"), "hookListResponse", "/success", json!(true)),
        (hook("get"), "hookGetResponse", "/data/when/type", json!("custom.job")),
        (hook("disable"), "hookDisableResponse", "/code", json!("HOOK_APPROVAL_REQUIRED")),
        (
            json!({"type": "memoryEvent", "action": "saveMemory", "format": "markdown", "markdown": "Hi"}),
            "saveMemoryResponse",
            "/data/op",
            json!("add"),
        ),
        (
            json!({"type": "memoryEvent", "action": "set", "key": "k", "value": 1}),
            "setMemoryResponse",
            "/value",
            json!(1),
        ),
        (
            json!({"type": "vectorDbEvent", "action": "queryVectorItem", "message": {"item": "x"}}),
            "qeryVectorItemResponse",
            "/results",
            json!([]),
        ),
        (json!({"type": "inference", "message": {"prompt": "Hi"}}), "llmResponse", "/success", json!(false)),
        (
            json!({"type": "episodicMemory.getMemory", "memoryId": "x"}),
            "episodicMemory.getMemory.response",
            "/error/code",
            json!("NOT_FOUND"),
        ),
        (json!({"type": "kvStore.listInstances", "params": {}}), "kvStore.listInstances", "/data/instances", json!([])),
        (json!({"type": "fsEvent", "action": "readFile"}), "readFileResponse", "/success", json!(false)),
    ];
    for (frame, kind, pointer, expected) in cases {
        let reply = wire.call(frame);
        assert_eq!((reply["type"].as_str(), reply.pointer(pointer)), (Some(kind), Some(&expected)), "{reply}");
    }
    assert_eq!(server.get("/v1/hooks/job", 200)["enabled"], true);

    wire.send(json!({"type": "sendMessage", "message": "half way", "requestId": "a"}));
    wire.send(json!({"type": "actionBlockComplete", "sideExecutionId": invocation["sideExecutionId"], "result": [1]}));
    let answer = wire.answer.join().unwrap();
    assert_eq!(answer["result"], json!([1]));
    assert_has(server.output(&answer["runId"]), "does not support.\nhalf way\n");
}

#[test]
fn garbage_on_the_socket_fails_the_run() {
    if !have("node") {
        return;
    }
    let server = Server::start(Db::Sqlite);
    let mut wire = Wire::open(&server, "ws_1_a");
    wire.send("{not json");
    assert_has(wire.answer.join().unwrap()["error"].as_str().unwrap(), "not a JSON object");
    server.anonymous().get("/codebolt?agentId=side_0", 401);
}

#[test]
fn the_old_sdk_is_called_as_it_expects() {
    if !have("node") {
        return;
    }
    let server = Server::start(Db::Sqlite);
    let mut wire = Wire::open(&server, "");
    assert_eq!(wire.until("messageResponse")["params"], json!({"n": 1}));
    wire.send(json!({"type": "settingEvent", "action": "getProjectPath"}));
    assert_eq!(wire.until("getProjectPathResponse")["projectPath"], json!(server.workspace()));
    wire.send(json!({"type": "processStoped", "message": "done"}));
    assert_eq!(wire.answer.join().unwrap()["result"], "done");
}

#[test]
fn a_typescript_block_needs_no_build() {
    if !have("node") {
        return;
    }
    let code = "import codebolt from '@codebolt/codeboltjs';
        type Call = { params: { n: number } };
        codebolt.onActionBlockInvocation(({ params }: Call) => ({ twice: params.n * 2 }));";
    let server = Server::build(Db::Sqlite)
        .file("package.json", r#"{"type": "commonjs"}"#)
        .file(".hookwright/actionblocks/a/actionblock.yaml", "name: typed\nentryPoint: index.ts")
        .file(".hookwright/actionblocks/a/index.ts", code)
        .start();
    assert_eq!(result_of(&server, "typed", json!({"n": 21})), json!({"twice": 42}));
}

#[test]
fn the_guides_spellings_work_in_a_module_whatever_the_project_is() {
    if !have("node") {
        return;
    }
    let code = "import codebolt from '@codebolt/codeboltjs';
        await new Promise((resolve) => setTimeout(resolve, 200));
        codebolt.app.onMessage(async ({ params }) => {
            const hook = { name: 'mine', when: { type: 'custom.x' }, then: { type: 'deny' } };
            const refusal = await codebolt.hooks.create(hook).catch((error) => error.code);
            const listed = Array.isArray(await codebolt.hooks.list());
            setTimeout(() => codebolt.app.sendMessage({ refusal, listed, text: params.text }), 10);
        });";
    let server = Server::build(Db::Sqlite)
        .file("package.json", r#"{"type": "commonjs"}"#)
        .file(".codebolt/actionblocks/a/actionblock.yaml", "name: guide\nentryPoint: index.js")
        .file(".codebolt/actionblocks/a/index.js", code)
        .start();
    for text in ["é".repeat(100), "😀".repeat(100_000)] {
        let result = result_of(&server, "guide", json!({"text": text}));
        assert!(result == json!({"refusal": "HOOK_APPROVAL_REQUIRED", "listed": true, "text": text}));
    }
}

#[test]
fn a_block_reads_its_session_asks_a_model_and_writes_to_each_store() {
    if !have("node") {
        return;
    }
    let model = Mock::start(|_| {
        let message = json!({"role": "assistant", "content": "We chose tabs."});
        MockReply::json(200, &json!({"choices": [{"message": message, "finish_reason": "stop"}]}))
    });
    let server = Server::build(Db::Sqlite)
        .env("HOOKWRIGHT_LLM_PROVIDER", "openai")
        .env("HOOKWRIGHT_LLM_URL", format!("{}/v1", model.url))
        .env("HOOKWRIGHT_LLM_MODEL", "small")
        .start();
    let body = "
        const { events } = await codebolt.episodicMemory.queryEvents({ memoryId: params.memoryId, filters: { lastMinutes: 5 } });
        const text = await codebolt.llm.complete({ maxTokens: 50, messages: [{ role: 'user', content: JSON.stringify(events) }] });
        const note = await codebolt.memory.markdown.save(text, { from: event.id });
        await codebolt.kvStore.set('counts', 'notes', 'saved', 1, true);
        await codebolt.dbmemory.addKnowledge('style', 'tabs');
        const saved = (await codebolt.kvStore.get('counts', 'notes', 'saved')).data.value;
        return { note: note.id, saved, style: (await codebolt.dbmemory.getKnowledge('style')).value };";
    handler(&server, "digest", body, json!({"inputs": [{"name": "memoryId", "type": "string", "required": true}]}));
    shell_hook(&server, "said", "", json!({"then": {"type": "runActionBlock", "actionBlockId": "digest"}}));

    let event = json!({"type": "custom.said", "session": "s1", "data": {"text": "tabs or spaces?"}});
    let result = server.wait_run(&server.post("/v1/events", event, 200)["runs"][0], "succeeded")["result"].clone();
    assert_has(&model.received()[0].body, "tabs or spaces?");
    assert_eq!((&result["saved"], &result["style"]), (&json!(1), &json!("tabs")));
    assert_eq!(server.items("/v1/memory/notes?q=tabs")[0]["id"], result["note"]);
}

#[test]
fn an_installed_sdk_comes_first() {
    if !have("node") {
        return;
    }
    let server = Server::start(Db::Sqlite);
    let files = json!({"a.mjs": "import '@codebolt/codeboltjs'", "node_modules/@codebolt/codeboltjs/index.js": "process.exit(7)"});
    server.post("/v1/blocks", json!({"manifest": {"name": "own", "entryPoint": "a.mjs"}, "files": files}), 201);
    assert_has(execute(&server, "own", json!({}))["error"].as_str().unwrap(), "status 7");
}

#[test]
fn a_script_runs_with_its_callers_rights() {
    if !have("node") {
        return;
    }
    let server = Server::start(Db::Sqlite);
    handler(&server, "double", "return params.n * 2", json!({}));
    server.write(
        "script.js",
        "import codebolt from '@codebolt/codeboltjs';
        console.log(await codebolt.actionBlock.execute({ actionBlockId: 'double', params: { n: +process.argv[2] } }));
        await codebolt.hooks.create({ name: process.argv[3], when: { type: 'custom.x' }, then: { type: 'deny' } });",
    );
    server.write("block.js", "require('@codebolt/codeboltjs').onActionBlockInvocation(() => 1)");
    assert_has(server.cli(&["exec", "block.js"]).fails(), "hookwright blocks run");
    server.write("named.js", "import { chat } from '@codebolt/codeboltjs'; chat.sendMessage('said')");
    assert_eq!(server.cli(&["exec", "named.js"]).ok().trim(), "said");
    assert_eq!(server.cli(&["exec", "script.js", "21", "by-admin"]).ok().trim(), "42");
    server.get("/v1/hooks/by-admin", 200);

    let mut as_agent = server.sandbox().command(&["exec", "script.js", "1", "by-agent"]);
    as_agent.env("HOOKWRIGHT_URL", &server.url).env("HOOKWRIGHT_TOKEN", server.as_role("agent").token);
    assert_has(Output::of(&mut as_agent, "").fails(), "HOOK_APPROVAL_REQUIRED");
    server.get("/v1/hooks/by-agent", 404);
}

#[test]
fn a_block_is_started_by_its_folder_and_may_cut_an_emoji() {
    if !have("node") {
        return;
    }
    let server = Server::build(Db::Sqlite)
        .file(".codebolt/actionblocks/folder/actionblock.yml", "name: other\nentryPoint: a.sh")
        .file(".codebolt/actionblocks/folder/a.sh", "echo 42")
        .start();
    let body =
        "const { result } = await codebolt.sideExecution.startWithActionBlock('./.codebolt/actionblocks/folder');
        return [result, 'a😀'.slice(0, 2)]";
    handler(&server, "caller", body, json!({}));
    assert_eq!(result_of(&server, "caller", json!({})), json!([42, "a\u{fffd}"]));
}

#[test]
fn a_direct_call_can_be_given_a_timeout() {
    let server = Server::start(Db::Sqlite);
    upload(&server, "slow", "a.sh", "sleep 60", json!({}));
    assert_has(server.cli(&["blocks", "run", "slow", "--timeout", "200ms"]).fails(), "timed out after 200ms");
    server.post("/v1/blocks/slow/execute", json!({"timeout": "0s"}), 422);
}

#[test]
fn a_kept_process_is_replaced_when_a_file_that_it_imports_changes() {
    if !have("node") {
        return;
    }
    let code = "require('@codebolt/codeboltjs').onActionBlockInvocation(() => require('./lib/word.js'))";
    let server = Server::build(Db::Sqlite)
        .file(".hookwright/actionblocks/a/actionblock.yaml", "{name: kept, entryPoint: a.js, keepAlive: true}")
        .file(".hookwright/actionblocks/a/a.js", code)
        .file(".hookwright/actionblocks/a/lib/word.js", "module.exports = 'old'")
        .start();
    assert_eq!(result_of(&server, "kept", json!({})), "old");
    server.write(".hookwright/actionblocks/a/lib/word.js", "module.exports = 'new'");
    wait_for("the new code", || (result_of(&server, "kept", json!({})) == "new").then_some(()));
}
