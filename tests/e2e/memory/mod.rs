//! Memory, pipelines and the built-in blocks.

mod builtins;
mod context;
mod notes;
mod pipelines;
mod sdk;
mod stores;
mod tools;
mod upkeep;
mod vectors;

use hookwright_tests::*;

/// A model server. `chat` gets the system text and the user's. An embedding counts a text's words in 64 buckets.
fn models(chat: impl Fn(&str, &str) -> String + Send + Sync + 'static) -> Mock {
    Mock::start(move |request| {
        let body = request.json();
        if request.path.ends_with("/embeddings") {
            let embed = |text: &Value| {
                let mut buckets = vec![0; 64];
                for word in text.as_str().unwrap().split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
                {
                    buckets[word.bytes().fold(7, |hash, byte| (hash * 31 + usize::from(byte)) % 1009) % 64] += 1;
                }
                json!({"embedding": buckets})
            };
            return MockReply::json(
                200,
                &json!({"data": body["input"].as_array().unwrap().iter().map(embed).collect::<Vec<_>>()}),
            );
        }
        let said = |at: usize| body["messages"][at]["content"].as_str().unwrap_or_default();
        let message = json!({"role": "assistant", "content": chat(said(0), said(1))});
        MockReply::json(200, &json!({"choices": [{"message": message, "finish_reason": "stop"}]}))
    })
}

fn with_models(db: Db, models: &Mock) -> ServerBuilder {
    let url = format!("{}/v1", models.url);
    let server = Server::build(db).env("HOOKWRIGHT_LLM_PROVIDER", "openai").env("HOOKWRIGHT_LLM_MODEL", "scripted");
    server
        .env("HOOKWRIGHT_LLM_URL", &url)
        .env("HOOKWRIGHT_EMBEDDING_URL", url)
        .env("HOOKWRIGHT_EMBEDDING_MODEL", "buckets")
}

/// One text field of each item.
fn each(items: &[Value], pointer: &str) -> Vec<String> {
    items.iter().map(|item| item.pointer(pointer).and_then(Value::as_str).unwrap_or_default().to_owned()).collect()
}

fn note(server: &Client, name: &str, text: &str) -> Value {
    server.post("/v1/memory/notes", json!({"name": name, "text": text}), 201)
}

/// Has the shape of a GitHub token.
fn credential() -> String {
    format!("ghp_{}", "x1Y2".repeat(9))
}
