//! Turns the shorthands that people write into the one form that the schema describes.

use serde_json::{Map, Value};

use crate::api::StoredHook;

const LISTS: [&str; 8] = ["patterns", "ignore", "branches", "tags", "repositories", "endpoints", "tools", "toolKinds"];

pub fn normalise(hook: &mut Value) {
    let Some(keys) = hook.as_object_mut() else { return };
    let was_stored = was_stored(keys);
    keys.retain(|key, value| {
        !(value.is_null() || key == "$schema" || (was_stored && StoredHook::ADDED_KEYS.contains(&key.as_str())))
    });
    if let Some(version @ Value::Number(_)) = keys.get_mut("version") {
        *version = version.to_string().into();
    }
    for list in LISTS {
        if let Some(value) = hook.pointer_mut(&format!("/when/{list}")) {
            listed(value);
        }
    }
    match hook.pointer_mut("/when/shell") {
        Some(Value::Array(rules)) => rules.iter_mut().filter_map(|rule| rule.get_mut("anyFlag")).for_each(listed),
        Some(rule) => rule.get_mut("anyFlag").into_iter().for_each(listed),
        None => {}
    }
    for pointer in ["/name", "/when/if", "/when/match", "/then/command", "/then/args", "/then/env", "/then/headers"] {
        hook.pointer_mut(pointer).into_iter().for_each(spelled);
    }
}

/// Whether these are the keys of a hook that was read from the API.
pub fn was_stored(keys: &Map<String, Value>) -> bool {
    keys.contains_key("revision") || keys.contains_key("updatedAt")
}

/// One value stands for a list of one.
fn listed(value: &mut Value) {
    spelled(value);
    if value.is_string() {
        *value = vec![value.take()].into();
    }
}

/// YAML reads `8080` and `true` as a number and a flag where text was meant. Fractions are left to be refused,
/// because `1.10` has already become `1.1`.
fn spelled(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(spelled),
        Value::Object(fields) => fields.values_mut().for_each(spelled),
        Value::Bool(_) => *value = value.to_string().into(),
        Value::Number(number) if !number.is_f64() => *value = value.to_string().into(),
        _ => {}
    }
}
