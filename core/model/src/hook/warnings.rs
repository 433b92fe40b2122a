//! Things that are allowed in a hook but are probably slips.

use serde_json::Value;

use super::{Action, Hook};
use crate::{FieldError, catalog::EventType, text::nearest, yaml::pointer};

pub fn warnings(hook: &Hook) -> Vec<FieldError> {
    let types: Vec<&EventType> = hook.types().into_iter().map(|(_, entry)| entry).collect();
    let mut found = Vec::new();
    for path in hook.when.fields.iter().flat_map(|fields| fields.keys()) {
        let field = path.split('.').next().unwrap_or_default();
        if !types.iter().any(|entry| entry.has(field)) {
            let known = types.iter().filter_map(|entry| entry.schema["properties"].as_object());
            let known = nearest(field, known.flat_map(|fields| fields.keys().map(String::as_str)));
            let hint = known.map(|known| format!("; the nearest is `{known}`")).unwrap_or_default();
            let message = format!("paths start inside `data`, which is not known to have `{field}`{hint}");
            found.push(FieldError::new(pointer("/when/match", path), message));
        }
    }
    match &hook.then {
        Action::Patch(action) => {
            for field in patched_fields(&action.patch) {
                found.extend(types.iter().find(|entry| !crate::patch::is_mutable(entry, field)).map(|entry| {
                    FieldError::new(
                        "/then/patch",
                        format!("this will fail: {}", crate::patch::fixed_field(entry, field)),
                    )
                }));
            }
        }
        Action::RunCommand(command) if matches!(command.command.rsplit('/').next(), Some("sh" | "bash" | "zsh")) => {
            let args = command.args.as_deref().unwrap_or_default();
            if args.windows(2).any(|pair| pair[0].starts_with('-') && pair[0].ends_with('c') && pair[1].contains("{{"))
            {
                let message = "the shell would run event data as code; pass it as a later argument and read `\"$1\"`";
                found.push(FieldError::new("/then/args", message));
            }
        }
        _ => {}
    }
    found
}

fn patched_fields(patch: &Value) -> Vec<&str> {
    match patch {
        Value::Object(fields) => fields.keys().map(String::as_str).collect(),
        _ => {
            let changes = patch.as_array().into_iter().flatten().filter(|operation| operation["op"] != "test");
            let fields = changes.filter_map(|operation| operation["path"].as_str()?.split('/').nth(1));
            fields.filter(|field| !field.contains("{{")).collect()
        }
    }
}
