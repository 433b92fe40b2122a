//! The loop against a real model. Set `HOOKWRIGHT_TEST_GGUF` to a small chat model, with `llama-server` on the `PATH`.

use std::process::{Command, Stdio};

use super::*;

#[test]
fn llama_cpp_answers_from_a_mentioned_file_and_remembers_the_thread() {
    let Some(weights) = std::env::var_os("HOOKWRIGHT_TEST_GGUF") else { return };
    let port = free_port();
    let mut command = Command::new("llama-server");
    command.args([
        "--port",
        &port.to_string(),
        "--ctx-size",
        "2048",
        "--parallel",
        "1",
        "--temp",
        "0",
        "--jinja",
        "--model",
    ]);
    let llama = Peer::start(command.arg(weights).stderr(Stdio::null()), port);
    wait_until("the model to load", || llama.request("GET", "/health").send().status == 200);
    let server = Server::build(Db::Sqlite)
        .env("HOOKWRIGHT_LLM_PROVIDER", "openai")
        .env("HOOKWRIGHT_LLM_URL", format!("{}/v1", llama.url))
        .env("HOOKWRIGHT_LLM_MODEL", "small")
        .file("pet.txt", "My cat is called Biscuit.")
        .file("long.txt", "Far more words than the window holds.\n".repeat(2000))
        .start();
    let modifiers = json!(["ChatHistoryMessageModifier", "AtFileProcessorModifier"]);
    let instructions = "Answer in one short sentence.";
    define(
        &server,
        "a",
        json!({"instructions": instructions, "tools": ["read"], "maxOutputTokens": 100, "processors": {"messageModifiers": modifiers}}),
    );

    let first = run(&server, "a", "What is the name of my cat? @pet.txt");
    assert_has(answer(&first), "Biscuit");
    assert!(first["result"]["tokens"].as_u64() > Some(30));
    let again = json!({"instruction": "Say the name of my cat again.", "threadId": first["threadId"]});
    assert_has(answer(&server.post("/v1/agents/a/run", again, 200)), "Biscuit");

    let overflowed = run(&server, "a", "Summarise @long.txt");
    assert_has(failure(&overflowed), "context");
    assert!(events(&server, &overflowed["threadId"]).iter().any(|event| event["type"] == "context.pre_compact"));
}
