//! An AGH script's typed patch, read as a reply. Each field that it names is replaced whole.

use serde_json::{Map, Value, json};

use super::input::{implied, split_tool};
use crate::{
    Decision, Event, catalog,
    patch::{BadReply, MAX_REPLY_BYTES, Reply, salvage},
    text::clip,
};

/// Keys by which other systems refuse. To ignore one would let through what the script meant to stop.
const FOREIGN_REFUSALS: [&str; 9] =
    ["decision", "denied", "block", "blocked", "reject", "rejected", "cancel", "allow", "hookspecificoutput"];

/// Reads what a script that exited with 0 printed. Ignored keys are named in the reply's `stderr`.
pub fn reply(event: &Event, stdout: &[u8]) -> Result<Reply, BadReply> {
    let text = stdout.strip_prefix("\u{feff}".as_bytes()).unwrap_or(stdout).trim_ascii();
    let parsed = match text {
        _ if stdout.len() > MAX_REPLY_BYTES => Err("the reply is larger than the limit of 1 MiB".to_owned()),
        b"" | b"null" => return Ok(Reply::default()),
        _ => serde_json::from_slice::<Map<String, Value>>(text)
            .map_err(|error| format!("the reply is not a JSON object ({error}); write logs to standard error")),
    };
    let (fields, fault) = match parsed {
        Ok(fields) => (fields, None),
        Err(error) => (salvage(text, &["deny", "deny_reason", "cancel", "decision"]), Some(error)),
    };
    // Go's decoder ignores the case of keys.
    let fields: Map<_, _> = fields.into_iter().map(|(key, value)| (key.to_lowercase(), value)).collect();
    let deny = denial(event, &fields);
    match fault.map_or_else(|| Patch::read(event, fields), Err) {
        Ok(patch) => Ok(patch.into_reply(deny)),
        Err(error) => Err(BadReply { error, deny, stderr: None }),
    }
}

/// The reason, perhaps empty, when the patch says no.
fn denial(event: &Event, fields: &Map<String, Value>) -> Option<String> {
    let set = |key| fields.get(key) == Some(&Value::Bool(true));
    let permission = event.kind == "permission.request";
    let refuses = permission && fields.get("decision").is_some_and(catalog::is_refusal);
    let reason = fields.get("deny_reason").or_else(|| fields.get("reason").filter(|_| permission));
    (set("deny") || refuses || (set("cancel") && is_automation(event)))
        .then(|| clip(reason.and_then(Value::as_str).unwrap_or_default(), 4096).to_owned())
}

fn is_automation(event: &Event) -> bool {
    event.kind.starts_with("automation.")
}

struct Patch<'a> {
    event: &'a Event,
    /// New values of top-level fields.
    changes: Map<String, Value>,
    ignored: Vec<String>,
}

impl<'a> Patch<'a> {
    fn read(event: &'a Event, fields: Map<String, Value>) -> Result<Self, String> {
        let mutable = catalog::get(&event.kind).map_or(&[][..], |entry| &entry.mutable);
        let known = patch_keys(event, mutable);
        let implied = implied(event, None);
        let mut patch = Self { event, changes: Map::new(), ignored: Vec::new() };
        for (key, value) in fields {
            // Many scripts print their input again with one field changed.
            let echoed = event.data.get(&key).or(implied.get(&key)) == Some(&value);
            if echoed || (value.is_null() && !matches!(key.as_str(), "tool_input" | "tool_result")) {
                continue;
            }
            if known.contains(&key.as_str()) || mutable == ["*"] {
                patch.take(key, value, mutable)?;
            } else if let Some(meant) = known.iter().find(|known| is_slip(&key, known)) {
                return Err(format!("the reply has an unknown key `{}`; did you mean `{meant}`?", clip(&key, 80)));
            } else if FOREIGN_REFUSALS.contains(&key.as_str()) {
                return Err(format!("the reply has an unknown key `{key}`; to refuse, print {{\"deny\": true}}"));
            } else if key != "workspace" {
                patch.ignored.push(key);
            }
        }
        Ok(patch)
    }

    fn take(&mut self, key: String, value: Value, mutable: &[String]) -> Result<(), String> {
        let wrong = |wanted: &str| Err(format!("the reply's `{key}` must be {wanted}"));
        match (key.as_str(), value) {
            ("deny" | "cancel", Value::Bool(_)) | ("deny_reason", Value::String(_)) | ("labels", Value::Object(_)) => {}
            ("deny" | "cancel", _) => return wrong("true or false"),
            ("labels", _) => return wrong("an object"),
            ("tool_name" | "tool_namespace", Value::String(part)) => self.rename_tool(&key, &part),
            ("deny_reason" | "tool_name" | "tool_namespace", _) => return wrong("text"),
            ("priority_min", value) => self.criteria()["priority_min"] = value,
            ("add_required_capabilities", Value::Array(added)) => self.require(added),
            ("add_required_capabilities", _) => return wrong("a list"),
            // The chain checks these against the event's schema.
            (_, value) if mutable.iter().any(|field| *field == key || field == "*") => {
                self.changes.insert(key, value);
            }
            _ => {}
        }
        Ok(())
    }

    fn rename_tool(&mut self, key: &str, part: &str) {
        let (namespace, name) = match self.changes.get("tool_id").and_then(Value::as_str) {
            Some(id) => id.rsplit_once("__").unwrap_or(("", id)),
            None => {
                let (namespace, name) = split_tool(self.event);
                (namespace.unwrap_or_default(), name.unwrap_or_default())
            }
        };
        let (namespace, name) = if key == "tool_name" { (namespace, part) } else { (part, name) };
        let id = if namespace.is_empty() { name.to_owned() } else { format!("{namespace}__{name}") };
        self.changes.insert("tool_id".to_owned(), id.into());
    }

    fn criteria(&mut self) -> &mut Value {
        let before = self.event.data["criteria"].as_object();
        self.changes.entry("criteria").or_insert_with(|| before.cloned().unwrap_or_default().into())
    }

    fn require(&mut self, added: Vec<Value>) {
        let list = &mut self.criteria()["required_capabilities"];
        let all = list.as_array().cloned().unwrap_or_default().into_iter().chain(added);
        let mut seen = std::collections::HashSet::new();
        let trimmed = all.map(|entry| entry.as_str().map_or(entry.clone(), |name| name.trim().into()));
        *list = trimmed.filter(|entry| seen.insert(entry.to_string())).collect();
    }

    fn into_reply(mut self, deny: Option<String>) -> Reply {
        let data = &self.event.data;
        let mut decision = if deny.is_some() { Decision::Deny } else { Decision::None };
        if self.event.kind == "permission.request" {
            let wanted = self.changes.get("decision").unwrap_or(&Value::Null);
            let allows = wanted.as_str().is_some_and(|word| word.trim().to_lowercase().starts_with("allow"));
            if deny.is_some() && !catalog::is_refusal(wanted) {
                self.changes.insert("decision".to_owned(), "deny".into());
            } else if allows && !catalog::is_refusal(&data["decision"]) {
                decision = Decision::Allow;
            }
        }
        let operation = |(key, value): (String, Value)| json!({"op": "add", "path": format!("/{}", key.replace('~', "~0").replace('/', "~1")), "value": value});
        let ignored = format!("ignored keys of the reply: {}\n", clip(&self.ignored.join(", "), 500));
        Reply {
            decision,
            reason: deny.filter(|reason| !reason.is_empty()),
            patch: (!self.changes.is_empty()).then(|| self.changes.into_iter().map(operation).collect()),
            context: None,
            stderr: (!self.ignored.is_empty()).then_some(ignored),
        }
    }
}

/// The keys of this event's patch type. A few are taken and change nothing.
fn patch_keys<'a>(event: &Event, mutable: &'a [String]) -> Vec<&'a str> {
    let own: &[&str] = match event.kind.as_str() {
        "task.run.pre_claim" => &["priority_min", "add_required_capabilities"],
        "tool.pre_call" => &["tool_name", "tool_namespace"],
        "tool.post_call" => &["error"],
        "tool.post_error" => &["tool_result"],
        "permission.request" => &["reason"],
        _ if is_automation(event) => &["cancel"],
        _ => &[],
    };
    let fields = mutable.iter().map(String::as_str).filter(|field| !matches!(*field, "criteria" | "*"));
    ["deny", "deny_reason", "labels"].into_iter().chain(own.iter().copied()).chain(fields).collect()
}

fn is_slip(key: &str, known: &str) -> bool {
    strsim::osa_distance(clip(key, 80), known) <= if known.len() > 7 { 2 } else { 1 }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(kind: &str, data: Value, stdout: Value) -> Result<(Reply, Value), BadReply> {
        let mut event = Event::new(kind, "site", "api", data);
        let reply = reply(&event, stdout.to_string().as_bytes())?;
        let operations: json_patch::Patch = serde_json::from_value(reply.patch.clone().unwrap_or(json!([]))).unwrap();
        json_patch::patch(&mut event.data, &operations).unwrap();
        Ok((reply, event.data))
    }

    fn data(kind: &str, data: Value, stdout: Value) -> Value {
        read(kind, data, stdout).unwrap().1
    }

    #[test]
    fn fields_are_replaced_whole_and_null_changes_nothing() {
        let call = json!({"tool_id": "fs__read", "tool_input": {"a": 1}});
        let after = data("tool.pre_call", call.clone(), json!({"Tool_Input": {"b": null}, "tool_id": null}));
        assert_eq!(after, json!({"tool_id": "fs__read", "tool_input": {"b": null}}));
        let after = data("tool.pre_call", call, json!({"tool_input": null, "tool_name": "write"}));
        assert_eq!(after, json!({"tool_id": "fs__write", "tool_input": null}));
    }

    #[test]
    fn a_script_may_print_its_input_again() {
        let event = Event::new("tool.pre_call", "site", "api", json!({"tool_id": "a__b", "paths": [], "cwd": "/w"}));
        assert_eq!(reply(&event, &crate::agh::input(&event, Some("/w"))), Ok(Reply::default()));
    }

    #[test]
    fn an_unknown_key_is_never_silent() {
        let (reply, after) = read("input.pre_submit", json!({}), json!({"message": "m", "colour": "red"})).unwrap();
        assert!(reply.stderr.unwrap().contains("colour") && after == json!({"message": "m"}));
        for stdout in [json!({"denny": true}), json!({"decision": "deny"}), json!({"deny": "yes"}), json!([])] {
            assert_eq!(read("tool.pre_call", json!({}), stdout).unwrap_err().deny, None);
        }
    }

    #[test]
    fn a_deny_outlives_a_faulty_reply() {
        let event = Event::new("tool.pre_call", "site", "api", json!({}));
        for stdout in [r#"{"deny": true, "deny_reason": "no", "tool_inpt": 1}"#, r#"{"deny":true,"deny_reason":"no","#]
        {
            assert_eq!(reply(&event, stdout.as_bytes()).unwrap_err().deny.as_deref(), Some("no"));
        }
    }

    #[test]
    fn each_family_refuses_in_its_own_way() {
        let decision = |kind, data, stdout| read(kind, data, stdout).unwrap().0.decision;
        assert_eq!(decision("automation.job.pre_fire", json!({}), json!({"cancel": true})), Decision::Deny);
        assert_eq!(decision("permission.request", json!({}), json!({"decision": "reject-once"})), Decision::Deny);
        assert_eq!(decision("permission.request", json!({}), json!({"decision": "allow"})), Decision::Allow);
        let refused = json!({"decision": "deny"});
        assert_eq!(decision("permission.request", refused.clone(), json!({"decision": "allow"})), Decision::None);
        assert_eq!(data("permission.request", json!({}), json!({"deny": true, "decision": "allow"})), refused);
    }

    #[test]
    fn a_claim_gains_capabilities() {
        let before = json!({"criteria": {"required_capabilities": ["go"]}});
        let after = data(
            "task.run.pre_claim",
            before,
            json!({"add_required_capabilities": [" gpu ", "go"], "priority_min": 2}),
        );
        assert_eq!(after, json!({"criteria": {"required_capabilities": ["go", "gpu"], "priority_min": 2}}));
    }
}
