//! Codebolt's other spellings of a hook, `event`/`handler` and `trigger`/`action`, as `when`/`then`.

use serde_json::{Map, Value, json};

use crate::{FieldError, catalog, text::nearest};

type Keys = Map<String, Value>;

const EVENTS: [(&str, &str); 7] = [
    ("agentSessionStart", "session.post_create"),
    ("agentSessionEnd", "session.post_stop"),
    ("userPromptSubmit", "input.pre_submit"),
    ("preToolUse", "tool.pre_call"),
    ("postToolUse", "tool.post_call"),
    ("preCompaction", "context.pre_compact"),
    ("postCompaction", "context.post_compact"),
];
const HANDLERS: [(&str, &str); 2] = [("command", "runCommand"), ("actionBlock", "runActionBlock")];
const TRIGGERS: [(&str, &str); 9] = [
    ("file.created", "file.created"),
    ("file.modified", "file.updated"),
    ("file.deleted", "file.deleted"),
    ("git.commit", "git.commit"),
    ("git.push", "git.push"),
    ("agent.start", "turn.start"),
    ("agent.end", "turn.end"),
    ("message.received", "session.message_persisted"),
    ("custom", catalog::CUSTOM),
];
const ACTIONS: [(&str, &str); 4] =
    [("execute", "runCommand"), ("webhook", "callHttp"), ("agent", "runAgent"), ("notify", "sendToGateway")];

/// Keys that are not understood stay, so that validation names them.
pub fn translate(hook: &mut Value) -> Result<(), FieldError> {
    let Some(keys) = hook.as_object_mut() else { return Ok(()) };
    if let Some(when) = keys.get_mut("when").and_then(Value::as_object_mut) {
        if when.get("type").is_some_and(|kind| kind == "dynamicAgentEvent") {
            let kind = custom(when.shift_remove("eventName"));
            when.insert("type".into(), kind.into());
        }
    } else if keys.contains_key("event") && keys.contains_key("handler") {
        from_handler(keys)?;
    } else if keys.contains_key("trigger") && keys.contains_key("action") {
        from_trigger(keys)?;
    }
    Ok(())
}

fn from_handler(keys: &mut Keys) -> Result<(), FieldError> {
    let kind = look_up(&EVENTS, keys.shift_remove("event"), "/event")?;
    let mut then = take_object(keys, "handler");
    let action = look_up(&HANDLERS, then.shift_remove("type"), "/handler/type")?;
    then.insert("type".into(), action.into());
    rename(&mut then, "inputs", "params");
    if catalog::get(kind).is_some_and(|entry| entry.is_gate()) {
        keys.entry("mode").or_insert("sync".into());
    }
    if action == "runCommand" && keys.get("mode").is_some_and(|mode| mode == "sync") {
        // These commands print Claude Code's replies, such as `systemMessage`.
        then.entry("protocol").or_insert("claude-code".into());
    }
    let mut when = json!({"type": kind});
    if let Some(tools) = keys.get("matcher").and_then(Value::as_str) {
        when["tools"] = tools.split('|').collect();
        keys.shift_remove("matcher");
    }
    keys.extend([("when".into(), when), ("then".into(), then.into())]);
    Ok(())
}

fn from_trigger(keys: &mut Keys) -> Result<(), FieldError> {
    let kind = look_up(&TRIGGERS, keys.shift_remove("trigger"), "/trigger")?;
    let mut when = take_object(keys, "triggerConfig");
    let kind = if kind == catalog::CUSTOM { custom(when.shift_remove("eventType")) } else { kind.to_owned() };
    when.insert("type".into(), kind.into());
    rename(&mut when, "pattern", "patterns");
    if let Some(Value::String(folder)) = when.shift_remove("path") {
        let below = when.get("patterns").and_then(Value::as_str).unwrap_or("**");
        when.insert("patterns".into(), json!([format!("{}/{below}", folder.trim_end_matches('/')), folder]));
    }
    if let Some(conditions) = keys.shift_remove("conditions").filter(|list| !list.is_null() && *list != json!([])) {
        let tests = conditions.as_array().and_then(|list| list.iter().map(condition).collect::<Option<Vec<_>>>());
        let message =
            "each needs `field`, `value` and an `operator`: eq, neq, contains, startsWith, endsWith or matches";
        when.insert("if".into(), tests.ok_or_else(|| FieldError::new("/conditions", message))?.join(" and ").into());
    }

    let action = look_up(&ACTIONS, keys.shift_remove("action"), "/action")?;
    let mut then = take_object(keys, "actionConfig");
    then.insert("type".into(), action.into());
    rename(&mut then, "payload", "body");
    if action == "runAgent" {
        rename(&mut then, "message", "instruction");
    }
    let bookkeeping = ["id", "createdAt", "updatedAt", "lastTriggeredAt", "triggerCount"];
    keys.retain(|key, _| !bookkeeping.contains(&key.as_str()));
    keys.extend([("when".into(), when.into()), ("then".into(), then.into())]);
    Ok(())
}

fn condition(rule: &Value) -> Option<String> {
    let path: String = rule["field"].as_str()?.split('.').map(|part| format!("[{}]", json!(part))).collect();
    let (field, value) = (format!("(event.data{path} | default(''))"), rule.get("value")?);
    Some(match rule["operator"].as_str()? {
        "eq" => format!("{field} == {value}"),
        "neq" => format!("{field} != {value}"),
        "contains" => format!("{value} in {field}"),
        "startsWith" => format!("{field} is startingwith({value})"),
        "endsWith" => format!("{field} is endingwith({value})"),
        "matches" => format!("{field} is matching({value})"),
        _ => return None,
    })
}

fn custom(name: Option<Value>) -> String {
    format!("custom.{}", name.as_ref().and_then(Value::as_str).unwrap_or("*"))
}

fn look_up(table: &[(&str, &'static str)], name: Option<Value>, pointer: &str) -> Result<&'static str, FieldError> {
    let name = name.as_ref().and_then(Value::as_str).unwrap_or_default();
    table.iter().find(|(theirs, _)| *theirs == name).map(|(_, ours)| *ours).ok_or_else(|| {
        let known = nearest(name, table.iter().map(|(theirs, _)| *theirs)).unwrap_or_default();
        FieldError::new(
            pointer,
            format!("this has no counterpart here; the nearest is `{known}`, or use `when` and `then`"),
        )
    })
}

fn take_object(keys: &mut Keys, key: &str) -> Keys {
    if !keys.get(key).is_some_and(Value::is_object) {
        return Keys::new();
    }
    keys.shift_remove(key).and_then(|value| serde_json::from_value(value).ok()).unwrap_or_default()
}

fn rename(keys: &mut Keys, from: &str, to: &str) {
    if let Some(value) = keys.shift_remove(from) {
        keys.insert(to.into(), value);
    }
}
