//! What an AGH script reads: the event's data as one flat object.

use serde_json::{Map, Value, json};

use crate::{Event, GLOBAL, catalog};

/// The data, with the fields that AGH always writes and that the sender left out.
pub fn input(event: &Event, root: Option<&str>) -> Vec<u8> {
    let mut payload = event.data.as_object().cloned().unwrap_or_default();
    for (field, value) in implied(event, root) {
        if payload.get(&field).is_none_or(Value::is_null) {
            payload.insert(field, value);
        }
    }
    Value::Object(payload).to_string().into_bytes()
}

pub(super) fn implied(event: &Event, root: Option<&str>) -> Map<String, Value> {
    let (namespace, tool) = split_tool(event);
    let typed = [
        ("event", json!(event.kind)),
        ("timestamp", json!(event.time)),
        ("session_id", json!(event.session)),
        ("workspace_id", json!(Some(&event.workspace).filter(|name| *name != GLOBAL))),
        ("workspace", json!(root)),
    ];
    // The `event` of an automation payload is its trigger's, not the type.
    let entry = catalog::get(&event.kind).filter(|entry| entry.family() != "automation");
    let applies = |field: &str| entry.is_some_and(|entry| field == "event" || entry.has(field));
    // AGH's documentation names a tool by these two, and its code by `tool_id`.
    let documented = [("tool_name", json!(tool)), ("tool_namespace", json!(namespace))];
    let fields = typed.into_iter().filter(|(field, _)| applies(field)).chain(documented);
    fields.filter(|(_, value)| !value.is_null()).map(|(field, value)| (field.to_owned(), value)).collect()
}

/// The namespace and the short name in a `tool_id` such as `fs__write`.
pub(super) fn split_tool(event: &Event) -> (Option<&str>, Option<&str>) {
    let id = event.text("tool_id");
    id.and_then(|id| id.rsplit_once("__")).map_or((None, id), |(namespace, name)| (Some(namespace), Some(name)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_senders_fields_win() {
        let mut event = Event::new("tool.pre_call", "site", "api", json!({"tool_id": "fs__write", "workspace": "/w"}));
        event.session = Some("s1".into());
        let expected = json!({
            "event": "tool.pre_call", "timestamp": event.time, "session_id": "s1", "workspace_id": "site",
            "workspace": "/w", "tool_id": "fs__write", "tool_name": "write", "tool_namespace": "fs",
        });
        assert_eq!(serde_json::from_slice::<Value>(&input(&event, Some("/srv"))).unwrap(), expected);
        assert_eq!(input(&Event::new("automation.trigger.pre_fire", "site", "api", json!({})), None), b"{}");
    }
}
