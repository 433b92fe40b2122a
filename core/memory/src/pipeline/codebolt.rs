//! Rewrites the other spellings that Codebolt's documents and types give a pipeline. What is not known stays as it
//! is, for the reader to refuse.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value, json};

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$\{([\w.]+)\}").expect("a valid pattern"));

pub fn translate(value: &Value) -> Value {
    let Some(mut pipeline) = value.as_object().cloned() else { return value.clone() };
    if let Some([trigger]) = value["triggers"].as_array().map(Vec::as_slice).filter(|_| value["trigger"].is_null()) {
        pipeline.shift_remove("triggers");
        pipeline.insert("trigger".into(), trigger.clone());
    }
    if let Some(route) = single_route(&value["routing"]) {
        pipeline.insert("routing".into(), json!([route]));
    }
    if let Some(steps) = pipeline.get_mut("processors").and_then(Value::as_array_mut) {
        steps.sort_by_key(|step| step["order"].as_i64().unwrap_or(i64::MAX));
        for step in steps.iter_mut().filter_map(Value::as_object_mut) {
            step.shift_remove("order");
        }
    }
    for key in ["routing", "routes"] {
        let routes = pipeline.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten();
        routes.filter_map(Value::as_object_mut).for_each(route);
    }
    pipeline.into()
}

/// `routing: {destination, destination_id}`.
fn single_route(routing: &Value) -> Option<Value> {
    let kind = routing["destination"].as_str().filter(|_| routing["field_mapping"].is_null())?;
    Some(json!({"writeTo": format!("{kind}://{}", routing["destination_id"].as_str().unwrap_or("default"))}))
}

fn route(route: &mut Map<String, Value>) {
    if let Some(list) = route.get("foreach").filter(|name| name.is_string()).cloned() {
        route.entry("from").or_insert(list);
        route.insert("foreach".into(), true.into());
    }
    for key in ["writeTo", "write_to"] {
        let Some(target) = route.get_mut(key) else { continue };
        if let Some(written_out) = target.as_str().and_then(destination) {
            *target = written_out;
        }
        // Left as text, `${item.id}` would give every item the same key.
        for field in ["key", "key_template", "id", "name"] {
            if let Some(Value::String(template)) = target.get_mut(field) {
                *template = PLACEHOLDER.replace_all(template, "{{ ${1} }}").into_owned();
            }
        }
    }
}

/// `vector://name`.
fn destination(address: &str) -> Option<Value> {
    let (kind, name) = address.split_once("://")?;
    Some(match kind {
        "vector" | "vectordb" => json!({"type": "vector", "collection": name}),
        "kv" => json!({"type": "kv", "store": name}),
        "graph" | "kg" => json!({"type": "graph", "graph": name}),
        "log" | "eventlog" => json!({"type": "log", "episode": name}),
        other => json!({"type": other}),
    })
}
