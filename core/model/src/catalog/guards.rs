//! Rules that a patch must keep beyond the schema: it may tighten what an event permits, never widen it.

use serde_json::Value;

/// Checks a patch from any hook by the data before and after it. An error means that the patch is `rejected`.
pub fn check_patch(kind: &str, before: &Value, after: &Value) -> Result<(), String> {
    match kind {
        "permission.request" => keeps_refusal(&before["decision"], &after["decision"]),
        "task.run.pre_claim" => narrows_claim(&before["criteria"], &after["criteria"]),
        "spawn.pre_create" => stays_within_parent(before, after),
        _ => Ok(()),
    }
}

/// Whether the `decision` of a permission request says no.
pub fn is_refusal(decision: &Value) -> bool {
    let word = decision.as_str().unwrap_or_default().trim().to_lowercase();
    match word.split_once('-') {
        Some((verb, _)) => matches!(verb, "block" | "deny" | "reject"),
        None => matches!(word.as_str(), "block" | "blocked" | "deny" | "denied" | "reject" | "rejected"),
    }
}

fn keeps_refusal(before: &Value, after: &Value) -> Result<(), String> {
    if is_refusal(before) && !is_refusal(after) {
        return Err(format!("`decision` is the refusal {before}, which a patch cannot lift"));
    }
    Ok(())
}

fn narrows_claim(before: &Value, after: &Value) -> Result<(), String> {
    let fixed = |key: &&String| !matches!(key.as_str(), "priority_min" | "required_capabilities");
    if let Some(key) = keys(before).chain(keys(after)).filter(fixed).find(|key| before[key] != after[key]) {
        return Err(format!("`criteria.{key}` cannot be changed"));
    }
    let floor = |criteria: &Value| criteria["priority_min"].as_f64().unwrap_or_default();
    if floor(after) < floor(before) {
        return Err(format!("`criteria.priority_min` cannot fall below {}", floor(before)));
    }
    let (old, new) = (set(&before["required_capabilities"]), set(&after["required_capabilities"]));
    if let Some(lost) = old.difference(&new).next() {
        return Err(format!("`criteria.required_capabilities` cannot lose `{lost}`"));
    }
    if new.difference(&old).any(|added| added.trim().is_empty()) {
        return Err("`criteria.required_capabilities` cannot have a blank entry".into());
    }
    Ok(())
}

fn stays_within_parent(before: &Value, after: &Value) -> Result<(), String> {
    let ttl = &after["ttl_seconds"];
    if *ttl != before["ttl_seconds"] && ttl.as_f64().is_none_or(|seconds| seconds <= 0.0) {
        return Err("`ttl_seconds` must be positive".into());
    }
    let child = &after["child_permissions"];
    for list in keys(child) {
        let allowed = set(&before["parent_permissions"][list]);
        let beyond = |entry: &&str| entry.trim().is_empty() || !allowed.contains(entry);
        if let Some(entry) = set(&child[list]).into_iter().find(beyond) {
            return Err(format!("`child_permissions.{list}` cannot have `{entry}`, which the parent lacks"));
        }
    }
    Ok(())
}

fn keys(object: &Value) -> impl Iterator<Item = &String> {
    object.as_object().into_iter().flat_map(|object| object.keys())
}

fn set(list: &Value) -> std::collections::BTreeSet<&str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn passes(kind: &str, before: &Value, patch: Value) -> bool {
        let mut after = before.clone();
        json_patch::merge(&mut after, &patch);
        check_patch(kind, before, &after).is_ok()
    }

    #[test]
    fn a_refusal_stays_a_refusal() {
        let passes =
            |from, to: Value| passes("permission.request", &json!({"decision": from}), json!({"decision": to}));
        assert!(passes("ask", json!("allow")) && passes("deny", json!("reject-always")));
        assert!(!passes(" Deny-Once ", json!("allow")) && !passes("blocked", Value::Null));
    }

    #[test]
    fn a_claim_only_narrows() {
        let before = json!({"criteria": {"agent_name": "a", "priority_min": 2, "required_capabilities": ["go"]}});
        let passes = |criteria| passes("task.run.pre_claim", &before, json!({"criteria": criteria}));
        assert!(passes(json!({"priority_min": 3, "required_capabilities": ["go", "gpu"]})));
        assert!(!passes(json!({"priority_min": 1})) && !passes(json!({"agent_name": "b"})) && !passes(Value::Null));
        assert!(
            !passes(json!({"required_capabilities": []})) && !passes(json!({"required_capabilities": ["go", " "]}))
        );
    }

    #[test]
    fn a_child_gets_no_more_than_its_parent() {
        let before = json!({"ttl_seconds": 600, "parent_permissions": {"tools": ["read", "search"]}});
        let passes = |patch| passes("spawn.pre_create", &before, patch);
        assert!(passes(json!({"ttl_seconds": 900, "child_permissions": {"tools": ["read"]}})));
        assert!(!passes(json!({"ttl_seconds": 0})) && !passes(json!({"ttl_seconds": null})));
        assert!(!passes(json!({"child_permissions": {"tools": ["write"]}})));
        assert!(!passes(json!({"child_permissions": {"skills": ["read"]}})));
    }
}
