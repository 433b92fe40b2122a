//! Hookwright's own agents.

mod definitions;
mod examples;
mod guards;
mod model;
mod modifiers;
mod processors;
mod real;
mod runs;
mod tools;
mod wire;

use hookwright_tests::*;
use model::{Asked, Model, Step, Wire, call, say};

fn define(server: &Client, name: &str, mut definition: Value) {
    definition["name"] = name.into();
    server.post("/v1/agents", definition, 201);
}

fn run(server: &Client, name: &str, instruction: &str) -> Value {
    server.post(&format!("/v1/agents/{name}/run"), json!({"instruction": instruction}), 200)
}

fn queue(server: &Client, name: &str, instruction: &str) -> Value {
    server.post(&format!("/v1/agents/{name}/run"), json!({"instruction": instruction, "wait": false}), 202)
}

#[track_caller]
fn answer(run: &Value) -> &str {
    assert_eq!(run["status"], "succeeded", "{run:#}");
    text(&run["result"]["finalMessage"])
}

#[track_caller]
fn failure(run: &Value) -> &str {
    assert_eq!(run["status"], "failed", "{run:#}");
    text(&run["error"])
}

#[track_caller]
fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not text"))
}

#[track_caller]
fn assert_lacks(text: impl AsRef<str>, part: &str) {
    assert!(!text.as_ref().contains(part), "expected no `{part}` in:\n{}", text.as_ref());
}

/// A thread's events, oldest first.
fn events(server: &Client, thread: &Value) -> Vec<Value> {
    server.items(&format!("/v1/events?limit=1000&session={}", text(thread))).into_iter().rev().collect()
}

/// A thread's entries, oldest first.
fn entries(server: &Client, thread: &Value) -> Vec<Value> {
    server.items(&format!("/v1/threads/{}/messages?limit=1000", text(thread))).into_iter().rev().collect()
}

/// Runs a slot of these processors on an outside loop's conversation.
#[track_caller]
fn slot(server: &Client, slot: &str, processors: Value, body: Value) -> Value {
    let name = format!("slot-{}", fastrand::u32(..));
    define(server, &name, json!({"instructions": "A", "tools": ["read", "write"], "processors": {slot: processors}}));
    server.post(&format!("/v1/agents/{name}/slots/{slot}"), body, 200)
}

fn contents(out: &Value) -> Vec<&str> {
    out["messages"].as_array().unwrap().iter().map(|message| text(&message["content"])).collect()
}

fn user(content: &str) -> Value {
    json!({"role": "user", "content": content})
}

/// A reply with these calls, each an id, a tool and its arguments.
fn calling(calls: &[(&str, &str, Value)]) -> Value {
    let call = |(id, name, input): &(&str, &str, Value)| json!({"id": id, "type": "function", "function": {"name": name, "arguments": input.to_string()}});
    json!({"role": "assistant", "content": null, "tool_calls": calls.iter().map(call).collect::<Value>()})
}

fn result(id: &str, content: &str) -> Value {
    json!({"role": "tool", "tool_call_id": id, "content": content})
}
