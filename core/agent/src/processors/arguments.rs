//! Rewrites tool calls before they run: the operator's own changes, then what the tool's schema makes plain.

use std::{collections::HashMap, sync::Arc};

use async_trait::async_trait;
use hookwright_llm::{Tool, ToolCall};
use hookwright_model::Result;
use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Value, json};

use super::{Flow, ToolProcessor};
use crate::{host::Context, prompt::Prompt};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Step {
    /// Defaults to the target.
    source_path: Option<String>,
    target_path: String,
    transformation: Option<Transformation>,
    #[serde(rename = "description")]
    _description: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
enum Transformation {
    Set(Value),
    Default(Value),
    Remove,
    Clamp { min: Option<serde_json::Number>, max: Option<serde_json::Number> },
}

options! {
    Parameters {
        parameter_transformations: HashMap<String, Vec<Step>> = HashMap::new(),
        tool_name_mappings: HashMap<String, String> = HashMap::new(),
    }
}

#[async_trait]
impl ToolProcessor for Parameters {
    async fn process(&mut self, _: &Context<'_>, prompt: &mut Prompt) -> Result<Flow> {
        let (Some(reply), pending) = (prompt.reply(), prompt.pending()) else { return Ok(Flow::Continue) };
        let rewrite = |call: &ToolCall| self.rewritten(call, &prompt.tools).filter(|_| pending.contains(call));
        let old = &prompt.messages[reply].tool_calls;
        let calls: Vec<ToolCall> = old.iter().map(|call| rewrite(call).unwrap_or_else(|| call.clone())).collect();
        if calls != *old {
            Arc::make_mut(&mut prompt.messages[reply]).tool_calls = calls;
        }
        Ok(Flow::Continue)
    }
}

impl Parameters {
    /// Nothing if the call stays as it is.
    fn rewritten(&self, call: &ToolCall, tools: &[Tool]) -> Option<ToolCall> {
        let (used, given) = (&call.function.name, Value::from(call.input().ok()?));
        let mut input = given.clone();
        self.parameter_transformations.get(used).into_iter().flatten().for_each(|step| step.apply(&mut input));
        let name = self.tool_name_mappings.get(used).unwrap_or(used);
        if let Some(tool) = tools.iter().find(|tool| tool.name == *name) {
            fit(&mut input, &tool.parameters);
        }
        (name != used || input != given).then(|| ToolCall::new(&call.id, name, input.to_string()))
    }
}

impl Step {
    fn apply(&self, input: &mut Value) {
        let found = take(input, self.source_path.as_ref().unwrap_or(&self.target_path));
        let value = match &self.transformation {
            None => found,
            Some(Transformation::Set(value)) => Some(value.clone()),
            Some(Transformation::Default(value)) => found.or(take(input, &self.target_path)).or(Some(value.clone())),
            Some(Transformation::Remove) => None,
            Some(Transformation::Clamp { min, max }) => found.map(|value| {
                // Text that a later coercion turns into a number must not slip past the bounds.
                let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
                let low = min.as_ref().filter(|min| number.is_some() && number < min.as_f64());
                low.or(max.as_ref().filter(|max| number > max.as_f64())).map_or(value, |bound| json!(bound))
            }),
        };
        let place = |value| {
            let mut keys = self.target_path.split('.');
            *keys.try_fold(input, |at, key| Some(at.as_object_mut()?.entry(key).or_insert_with(|| json!({}))))? = value;
            Some(())
        };
        value.and_then(place);
    }
}

fn take(input: &mut Value, path: &str) -> Option<Value> {
    match path.split_once('.') {
        Some((first, rest)) => take(input.get_mut(first)?, rest),
        None => input.as_object_mut()?.shift_remove(path),
    }
}

/// Fills in defaults, and converts a value only where nothing is lost or guessed.
fn fit(value: &mut Value, schema: &Value) {
    let parsed = |text: &str| serde_json::from_str::<Value>(&text.trim().to_lowercase()).ok();
    let converted = match (schema["type"].as_str(), &*value) {
        (Some("integer"), Value::String(text)) => parsed(text).filter(|number| number.is_i64() || number.is_u64()),
        (Some("number"), Value::String(text)) => parsed(text).filter(Value::is_number),
        (Some("boolean"), Value::String(text)) => parsed(text).filter(Value::is_boolean),
        (Some("array"), Value::String(text)) => serde_json::from_str(text).ok().filter(Value::is_array),
        (Some("object"), Value::String(text)) => serde_json::from_str(text).ok().filter(Value::is_object),
        (Some("string"), Value::Number(_) | Value::Bool(_)) => Some(value.to_string().into()),
        _ => None,
    };
    if let Some(converted) = converted {
        *value = converted;
    }
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| fit(item, &schema["items"])),
        Value::Object(fields) => {
            for (key, rule) in schema["properties"].as_object().into_iter().flatten() {
                if let Some(given) = fields.get_mut(key) {
                    fit(given, rule);
                } else if let Some(default) = rule.get("default") {
                    fields.insert(key.clone(), default.clone());
                }
            }
        }
        _ => {}
    }
}
