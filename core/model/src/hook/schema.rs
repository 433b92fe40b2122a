//! The JSON Schema of a hook, and its complaints in words that say what to do.

use std::{collections::HashMap, sync::LazyLock};

use jsonschema::{ValidationError, Validator, error::ValidationErrorKind as Kind};
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::Hook;
use crate::{
    FieldError,
    text::{clip, nearest},
    yaml::pointer,
};

static SCHEMA: LazyLock<Value> = LazyLock::new(|| {
    let mut schema = standalone_schema::<Hook>();
    schema["$schema"] = "https://json-schema.org/draft/2020-12/schema".into();
    schema["title"] = "Hookwright hook".into();
    schema
});
static VALIDATOR: LazyLock<Validator> =
    LazyLock::new(|| jsonschema::validator_for(&SCHEMA).expect("the hook schema is valid"));

/// The schema of one hook, with no references.
pub fn json_schema() -> Value {
    SCHEMA.clone()
}

/// The schema of a type, with the schemas that it refers to written in place.
pub fn standalone_schema<T: ToSchema>() -> Value {
    let mut parts = Vec::new();
    T::schemas(&mut parts);
    let parts = parts.into_iter().map(|(name, part)| (format!("#/components/schemas/{name}"), json!(part))).collect();
    let mut schema = json!(T::schema());
    inline(&mut schema, &parts);
    schema
}

pub fn validate(hook: &Value) -> Result<(), Vec<FieldError>> {
    let faults: Vec<_> = VALIDATOR.iter_errors(hook).take(20).flat_map(|error| explain(&error)).collect();
    if faults.is_empty() { Ok(()) } else { Err(faults) }
}

fn inline(schema: &mut Value, parts: &HashMap<String, Value>) {
    match schema {
        Value::Array(items) => items.iter_mut().for_each(|item| inline(item, parts)),
        Value::Object(keys) => {
            let part = keys.shift_remove("$ref").and_then(|name| parts.get(name.as_str()?)?.as_object());
            for (key, value) in part.into_iter().flatten() {
                keys.entry(key).or_insert_with(|| value.clone());
            }
            keys.values_mut().for_each(|value| inline(value, parts));
        }
        _ => {}
    }
}

fn explain(error: &ValidationError<'_>) -> Vec<FieldError> {
    let (at, value) = (error.instance_path().as_str(), error.instance().as_ref());
    let rule = error.schema_path().as_str().rsplit_once('/').and_then(|(parent, _)| SCHEMA.pointer(parent));
    let rule = rule.unwrap_or(&Value::Null);
    let message = match error.kind() {
        Kind::AdditionalProperties { unexpected } => {
            let known = || rule["properties"].as_object().into_iter().flat_map(|keys| keys.keys().map(String::as_str));
            let unknown = |key: &String| {
                let hint = match (at, key.as_str()) {
                    ("", "workspace") => {
                        "a file's folder decides that, and in the API it is a workspace's name or `*`".to_owned()
                    }
                    _ => format!("did you mean `{}`?", nearest(key, known()).unwrap_or_default()),
                };
                FieldError::new(pointer(at, key), format!("unknown key `{}`; {hint}", clip(key, 100)))
            };
            return unexpected.iter().take(20).map(unknown).collect();
        }
        Kind::Required { property } => {
            let key = property.as_str().unwrap_or_default();
            return vec![FieldError::new(pointer(at, key), format!("`{key}` is missing; add it"))];
        }
        Kind::OneOfNotValid { context } => return explain_choice(at, value, rule, context),
        Kind::Enum { options } => one_of(value, options.as_array().into_iter().flatten()),
        Kind::Type { .. } => wrong_type(at, value, rule),
        _ => error.masked_with("this").to_string(),
    };
    vec![FieldError::new(at, message)]
}

/// Reports the faults of the one alternative that the author meant: that of the same JSON type, or the same `type`.
fn explain_choice(at: &str, value: &Value, rule: &Value, failures: &[Vec<ValidationError<'_>>]) -> Vec<FieldError> {
    let choices = rule["oneOf"].as_array().map_or(&[][..], Vec::as_slice);
    let tags: Vec<&Value> = choices.iter().filter_map(|choice| choice.pointer("/properties/type/enum/0")).collect();
    let meant = if !tags.is_empty() && value.is_object() {
        let Some(position) = tags.iter().position(|tag| **tag == value["type"]) else {
            let offered = tags.into_iter().filter(|tag| *tag != "native");
            return vec![FieldError::new(pointer(at, "type"), one_of(&value["type"], offered))];
        };
        failures.get(position)
    } else {
        let misfit =
            |e: &ValidationError<'_>| e.instance_path().as_str() == at && matches!(e.kind(), Kind::Type { .. });
        failures.iter().find(|errors| !errors.iter().any(misfit))
    };
    match meant {
        Some(errors) => errors.iter().take(20).flat_map(explain).collect(),
        None => vec![FieldError::new(at, wrong_type(at, value, rule))],
    }
}

fn one_of<'a>(value: &Value, options: impl Iterator<Item = &'a Value>) -> String {
    let options: Vec<&str> = options.filter_map(Value::as_str).collect();
    let all = options.join(", ");
    match value.as_str() {
        Some(word) => {
            let known = nearest(word, options).unwrap_or_default();
            format!("`{}` is not known; did you mean `{known}`? The choices are {all}", clip(word, 100))
        }
        None => format!("must be one of {all}"),
    }
}

fn wrong_type(at: &str, value: &Value, rule: &Value) -> String {
    let mut wanted = Vec::new();
    collect_types(rule, &mut wanted);
    wanted.dedup();
    let hint = match value {
        Value::Number(_) if ["/timeout", "/debounce", "/retry/backoff"].contains(&at) => {
            ", with a unit, such as `5s` or `10m`"
        }
        Value::Number(_) | Value::Bool(_) | Value::Object(_) if wanted == ["text"] => "; put quotes around it",
        _ => "",
    };
    format!("must be {}{hint}", wanted.join(" or "))
}

fn collect_types(rule: &Value, found: &mut Vec<&'static str>) {
    let names = rule["type"].as_array().map_or(std::slice::from_ref(&rule["type"]), Vec::as_slice);
    found.extend(names.iter().filter_map(|name| match name.as_str()? {
        "string" => Some("text"),
        "array" => Some("a list"),
        "object" => Some("a mapping of keys to values"),
        "integer" => Some("a whole number"),
        "boolean" => Some("true or false"),
        _ => None,
    }));
    rule["oneOf"].as_array().into_iter().flatten().for_each(|choice| collect_types(choice, found));
}
