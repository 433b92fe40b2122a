//! Applies a patch whole or not at all.

use json_patch::{CopyOperation, MoveOperation, PatchOperation};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{MAX_REPLY_BYTES, reply::weight};
use crate::{
    agents::derive_tool_fields,
    catalog::{self, EventType},
    text::clip,
};

/// Leaves room to wrap the data in an event that JSON parsers still read.
const DEEPEST: usize = 120;

pub struct Patched {
    pub data: Value,
    /// The RFC 6902 operations that lead to `data`, those on derived fields included.
    pub operations: Vec<Value>,
}

#[derive(Debug, PartialEq)]
pub enum Refusal {
    /// The patch is malformed, does not fit the data, changes a fixed field or leaves the data invalid.
    Faulty(String),
    /// The patch breaks a rule of the event type.
    Rejected(String),
}

/// Gives nothing when the patch changes nothing.
pub fn apply(entry: &EventType, before: &Value, patch: &Value, root: Option<&str>) -> Result<Option<Patched>, Refusal> {
    let mut data = before.clone();
    match patch {
        Value::Array(operations) => run_operations(&mut data, operations).map_err(Refusal::Faulty)?,
        Value::Object(_) if depth(patch) <= DEEPEST => json_patch::merge(&mut data, patch),
        Value::Object(_) => return Err(Refusal::Faulty(too_deep())),
        _ => return Err(Refusal::Faulty("a patch is an RFC 6902 array or a merge-patch object".to_owned())),
    }
    if data == *before {
        return Ok(None);
    }
    let fields = [before, &data].into_iter().filter_map(Value::as_object).flat_map(|fields| fields.keys());
    if let Some(field) =
        fields.filter(|field| !is_mutable(entry, field)).find(|field| before.get(field) != data.get(field))
    {
        return Err(Refusal::Faulty(fixed_field(entry, field)));
    }
    if let Err(faults) = entry.validate(&data) {
        let faults: Vec<String> = faults.iter().map(ToString::to_string).collect();
        return Err(Refusal::Faulty(format!("the patch leaves the data invalid: {}", faults.join("; "))));
    }
    catalog::check_patch(&entry.kind, before, &data).map_err(Refusal::Rejected)?;
    if entry.has_tool_fields() {
        derive_again(before, &mut data, root);
    }
    let operations = json_patch::diff(before, &data).0.iter().map(|operation| json!(operation)).collect();
    Ok(Some(Patched { data, operations }))
}

/// Applies the operations that [`apply`] gave.
pub fn replay(data: &mut Value, operations: &[Value]) -> Result<(), String> {
    let operations = operations.iter().map(operation).collect::<Result<Vec<_>, _>>()?;
    json_patch::patch(data, &operations).map_err(|error| error.to_string())
}

pub fn is_mutable(entry: &EventType, field: &str) -> bool {
    entry.mutable.iter().any(|mutable| mutable == "*" || mutable == field)
}

pub fn fixed_field(entry: &EventType, field: &str) -> String {
    let open =
        if entry.mutable.is_empty() { "nothing".to_owned() } else { format!("only `{}`", entry.mutable.join("`, `")) };
    format!("`{}` is a fixed field; on `{}` a patch may change {open}", clip(field, 100), entry.kind)
}

pub fn operation(value: &Value) -> Result<PatchOperation, String> {
    PatchOperation::deserialize(value).map_err(|error| {
        let form = "write it like {op: replace, path: /tool_input/command, value: ...}";
        format!("this is not an RFC 6902 operation ({}); {form}", clip(&error.to_string(), 200))
    })
}

fn run_operations(data: &mut Value, operations: &[Value]) -> Result<(), String> {
    // Forty copies of the whole into itself would fill any machine.
    let mut room = 2 * weight(data) + MAX_REPLY_BYTES;
    for (index, value) in operations.iter().enumerate() {
        let operation = operation(value)?;
        let placed = match &operation {
            PatchOperation::Copy(CopyOperation { from, .. }) | PatchOperation::Move(MoveOperation { from, .. }) => {
                let source = data.pointer(from.as_str()).unwrap_or(&Value::Null);
                room = room.checked_sub(weight(source)).ok_or("the patch copies more than twice the data's size")?;
                source
            }
            _ => &value["value"],
        };
        if operation.path().count() + depth(placed) > DEEPEST {
            return Err(too_deep());
        }
        json_patch::patch_unsafe(data, std::slice::from_ref(&operation)).map_err(|error| {
            format!("operation {index} of the patch, at `{}`, failed: {}", clip(error.path.as_str(), 200), error.kind)
        })?;
    }
    Ok(())
}

/// Fields that came from the old call must not describe the new one. Those that only the sender knew stay.
fn derive_again(before: &Value, data: &mut Value, root: Option<&str>) {
    let mut old = before.clone();
    old["paths"] = Value::Null;
    derive_tool_fields(&mut old, root);
    if old["paths"] != json!([]) {
        data["paths"] = Value::Null;
    }
    if before["tool_id"] != data["tool_id"] {
        data["tool_kind"] = Value::Null;
    }
    derive_tool_fields(data, root);
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

fn too_deep() -> String {
    format!("the patch nests the data more than {DEEPEST} deep")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn patched(kind: &str, before: Value, patch: Value) -> Result<Value, Refusal> {
        Ok(apply(catalog::get(kind).unwrap(), &before, &patch, Some("/w"))?.map_or(Value::Null, |patched| patched.data))
    }

    fn fault(kind: &str, before: Value, patch: Value) -> String {
        match patched(kind, before, patch) {
            Err(Refusal::Faulty(message)) => message,
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn derived_fields_follow_the_patch() {
        let read = json!({"tool_id": "Read", "tool_kind": "read", "tool_input": {"file_path": "a"}, "paths": ["a"]});
        let moved = patched("tool.pre_call", read.clone(), json!({"tool_input": {"file_path": "/w/x/../.env"}}));
        assert_eq!(moved.unwrap()["paths"], json!([".env"]));
        let shell = patched("tool.pre_call", read, json!({"tool_id": "Bash"})).unwrap();
        assert_eq!((&shell["tool_kind"], &shell["paths"]), (&json!("shell"), &json!([])));
    }

    #[test]
    fn faulty_patches_say_why() {
        let call = || json!({"tool_id": "Bash", "session_id": "s"});
        assert!(fault("tool.pre_call", call(), json!({"session_id": "t"})).contains("`session_id` is a fixed"));
        let stolen = json!([{"op": "move", "from": "/session_id", "path": "/tool_id"}]);
        assert!(fault("tool.pre_call", call(), stolen).contains("fixed"));
        assert!(fault("tool.pre_call", call(), json!({"tool_id": 7})).contains("invalid"));
        assert!(fault("custom.x", call(), json!([{"op": "replace", "path": "", "value": 1}])).contains("invalid"));
        assert!(fault("custom.x", call(), json!([{"op": "remove", "path": "/no"}])).contains("`/no`"));
        let lifted = patched("permission.request", json!({"decision": "deny"}), json!({"decision": "allow"}));
        assert!(matches!(lifted, Err(Refusal::Rejected(_))));
    }

    #[test]
    fn a_small_patch_cannot_make_huge_data() {
        let doubling = (0..60).map(|n| json!({"op": "copy", "from": "", "path": format!("/{n}")})).collect();
        assert!(fault("custom.x", json!({"a": "text"}), doubling).contains("copies"));
        let wrap = [
            json!({"op": "add", "path": "/b", "value": {}}),
            json!({"op": "move", "from": "/a", "path": "/b/a"}),
            json!({"op": "move", "from": "/b", "path": "/a"}),
        ];
        assert!(fault("custom.x", json!({"a": 1}), wrap.iter().cycle().take(900).cloned().collect()).contains("deep"));
    }
}
