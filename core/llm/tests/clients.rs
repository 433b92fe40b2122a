//! The clients against a scripted server on loopback.

use std::{path::Path, sync::mpsc};

use hookwright_llm::{Chat, Embedder, Error, Finish, Message, Request, Role, Settings, Tool, ToolCall};
use serde_json::{Value, json};

/// Answers with `script` in order. Each request comes back as `{url, headers, body}`.
fn serve(script: Vec<(u16, Value)>) -> (String, mpsc::Receiver<Value>) {
    let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let url = format!("http://{}/v1", server.server_addr());
    let (seen, requests) = mpsc::channel();
    std::thread::spawn(move || {
        for (status, answer) in script {
            let mut request = server.recv().unwrap();
            let body: Value = serde_json::from_reader(request.as_reader()).unwrap_or_default();
            let headers: Value = request.headers().iter().map(|h| (h.field.to_string(), h.value.to_string())).collect();
            let _ = seen.send(json!({"url": request.url(), "headers": headers, "body": body}));
            let wait: tiny_http::Header = "retry-after-ms: 1".parse().unwrap();
            let response = tiny_http::Response::from_string(answer.to_string());
            request.respond(response.with_status_code(status).with_header(wait)).unwrap();
        }
    });
    (url, requests)
}

fn settings(variables: &[(&str, &str)], models: &Path) -> Result<Settings, String> {
    let find = |name: &str| variables.iter().find(|(key, _)| name.trim_start_matches("HOOKWRIGHT_") == *key);
    Settings::read(|name| find(name).map(|(_, value)| value.to_string()), models)
}

fn chat(provider: &str, script: Vec<(u16, Value)>) -> (Chat, mpsc::Receiver<Value>) {
    let (url, requests) = serve(script);
    let variables = [("LLM_PROVIDER", provider), ("LLM_URL", &url), ("LLM_MODEL", "m"), ("LLM_KEY", "sk-test")];
    (Chat::new(settings(&variables, Path::new("")).unwrap().chat), requests)
}

async fn ask(chat: &Chat) -> hookwright_llm::Result<hookwright_llm::Reply> {
    chat.complete(&Request { max_tokens: Some(9), ..Request::new(&[Message::user("hi")]) }).await
}

fn said(message: Value, finish: &str) -> (u16, Value) {
    (200, json!({"choices": [{"message": message, "finish_reason": finish}], "usage": {"prompt_tokens": 3}}))
}

fn conversation() -> Vec<Message> {
    let tool_calls = vec![ToolCall::new("a", "read", r#"{"path":"x"}"#), ToolCall::new("b", "read", "{oops")];
    vec![
        Message::system("rules"),
        Message::user("go"),
        Message { tool_calls, ..Message::new(Role::Assistant, "") },
        Message::tool_result("a", "text", false),
        Message::system("note"),
        Message::tool_result("b", "bad", true),
    ]
}

#[tokio::test]
async fn speaks_openai() {
    let calls = json!([{"function": {"name": "read", "arguments": {"path": "y"}}}]);
    let (chat, requests) = chat("openai", vec![said(json!({"role": "assistant", "tool_calls": calls}), "stop")]);
    let tools = [Tool { name: "read".into(), description: "Reads".into(), parameters: json!({"type": "object"}) }];
    let reply = chat.complete(&Request { tools: &tools, ..Request::new(&conversation()) }).await.unwrap();
    assert_eq!((reply.finish, reply.usage.prompt_tokens), (Finish::ToolCalls, 3));
    assert_eq!(reply.message.tool_calls[0].input().unwrap()["path"], "y");
    assert!(!reply.message.tool_calls[0].id.is_empty());
    let sent = requests.recv().unwrap();
    assert_eq!(sent["url"], "/v1/chat/completions");
    assert_eq!(sent["headers"]["authorization"], "Bearer sk-test");
    assert_eq!(sent["body"]["tools"][0], json!({"type": "function", "function": tools[0]}));
    let malformed = json!({"type": "function", "id": "b", "function": {"name": "read", "arguments": "{}"}});
    assert_eq!(sent["body"]["messages"][2]["tool_calls"][1], malformed);
    assert_eq!(sent["body"]["messages"][5], json!({"role": "tool", "content": "bad", "tool_call_id": "b"}));
}

#[tokio::test]
async fn speaks_anthropic() {
    let thought = json!({"type": "thinking", "thinking": "hm", "signature": "s"});
    let content = json!([thought, {"type": "tool_use", "id": "c", "name": "read", "input": {"path": "y"}}]);
    let usage = json!({"input_tokens": 1, "cache_read_input_tokens": 4, "output_tokens": 2});
    let answer = (200, json!({"content": content, "stop_reason": "tool_use", "usage": usage}));
    let (chat, requests) = chat("anthropic", vec![answer.clone(), answer]);
    let mut messages = conversation();
    let reply = chat.complete(&Request::new(&messages)).await.unwrap();
    assert_eq!((reply.finish, reply.usage.prompt_tokens), (Finish::ToolCalls, 5));
    let sent = requests.recv().unwrap();
    assert_eq!((&sent["url"], &sent["headers"]["x-api-key"]), (&json!("/v1/messages"), &json!("sk-test")));
    assert_eq!(sent["body"]["system"], "rules");
    assert_eq!(sent["body"]["messages"][1]["content"][0]["input"], json!({"path": "x"}));
    let results = json!([
        {"type": "tool_result", "tool_use_id": "a", "content": "text"},
        {"type": "tool_result", "tool_use_id": "b", "content": "bad", "is_error": true},
        {"type": "text", "text": "note"},
    ]);
    assert_eq!(sent["body"]["messages"][2], json!({"role": "user", "content": results}));
    messages.push(reply.message);
    chat.complete(&Request::new(&messages)).await.unwrap();
    assert_eq!(requests.recv().unwrap()["body"]["messages"][3]["content"], content);
}

#[tokio::test]
async fn retries_only_what_can_pass() {
    let error = |status, code: &str, message: &str| (status, json!({"error": {"code": code, "message": message}}));
    let mut script = vec![
        error(429, "rate_limit_exceeded", "slow down"),
        error(529, "overloaded_error", "busy"),
        error(400, "unsupported_parameter", "Use 'max_completion_tokens' instead."),
        said(json!({"role": "assistant", "content": "ok"}), "stop"),
        error(429, "insufficient_quota", "no credit for sk-test"),
        error(400, "context_length_exceeded", "too much"),
    ];
    script.extend(vec![error(503, "", "down"); 5]);
    let (chat, requests) = chat("openai", script);
    assert_eq!(ask(&chat).await.unwrap().message.content, "ok");
    assert_eq!(requests.try_iter().last().unwrap()["body"]["max_completion_tokens"], 9);
    assert_eq!(ask(&chat).await, Err(Error::Failed("the model server answered 429: no credit for ***".into())));
    assert_eq!(ask(&chat).await, Err(Error::ContextTooLong("too much".into())));
    assert_eq!(ask(&chat).await, Err(Error::Unavailable("the model server answered 503: down".into())));
}

#[tokio::test]
async fn a_cut_off_reply_has_no_calls() {
    let message = json!({"role": "assistant", "tool_calls": [ToolCall::new("a", "write", r#"{"text":"ha"#)]});
    let reply = ask(&chat("openai", vec![said(message, "length")]).0).await.unwrap();
    assert_eq!((reply.finish, reply.message.tool_calls), (Finish::Length, vec![]));
}

#[tokio::test]
async fn missing_and_wrong_settings_name_their_variables() {
    assert!(ask(&Chat::default()).await.unwrap_err().to_string().contains("HOOKWRIGHT_LLM_PROVIDER"));
    for (name, value) in [("LLM_PROVIDER", "other"), ("LLM_URL", "localhost:1"), ("EMBEDDING_URL", "http://a/v1")] {
        assert!(settings(&[(name, value)], Path::new("")).err().unwrap().contains(name));
    }
}

#[tokio::test]
async fn embeds_by_api_in_order() {
    let data = json!([{"index": 1, "embedding": [0, 1]}, {"index": 0, "embedding": [1, 0]}]);
    let (url, _) = serve(vec![(200, json!({"data": data}))]);
    let settings = settings(&[("EMBEDDING_URL", &url), ("EMBEDDING_MODEL", "e")], Path::new("")).unwrap();
    assert_eq!(Embedder::new(settings.embedding).embed(&["a", "b"]).await.unwrap(), [[1.0, 0.0], [0.0, 1.0]]);
}

#[tokio::test]
async fn a_failed_download_leaves_nothing_and_names_the_way_around() {
    let (models, (url, _)) = (tempfile::tempdir().unwrap(), serve(vec![(404, json!({}))]));
    let embedder = Embedder::new(settings(&[("HF_ENDPOINT", &url)], models.path()).unwrap().embedding);
    assert!(embedder.embed(&["a"]).await.unwrap_err().to_string().contains("HOOKWRIGHT_EMBEDDING_DIR"));
    assert!(embedder.needs_download());
}

/// The sentences and similarities are those of the sentence-transformers quickstart.
#[tokio::test]
#[ignore = "fetches the 91 MB model"]
async fn the_default_model_matches_sentence_transformers() {
    let embedder = Embedder::new(settings(&[], Path::new(env!("CARGO_TARGET_TMPDIR"))).unwrap().embedding);
    let texts = ["The weather is lovely today.", "It's so sunny outside!", "He drove to the stadium."];
    let vectors = embedder.embed(&texts).await.unwrap();
    for (a, b, expected) in [(0, 1, 0.6660), (0, 2, 0.1046), (1, 2, 0.1411)] {
        let similarity: f32 = vectors[a].iter().zip(&vectors[b]).map(|(x, y)| x * y).sum();
        assert!((similarity - expected).abs() < 0.0002, "{similarity} is not {expected}");
    }
}
