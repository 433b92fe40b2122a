//! Checks tool calls before they run.

use std::collections::HashMap;

use async_trait::async_trait;
use hookwright_llm::{Message, Tool, ToolCall};
use hookwright_model::{Result, text::clip};
use jsonschema::Validator;
use serde::Deserialize;
use serde_json::Value;

use super::{Flow, ToolProcessor};
use crate::{host::Context, prompt::Prompt, tools::offered};

#[derive(Deserialize)]
#[serde(try_from = "Value")]
struct Schema(Validator);

impl TryFrom<Value> for Schema {
    type Error = String;

    fn try_from(schema: Value) -> Result<Self, String> {
        jsonschema::validator_for(&schema).map(Self).map_err(|error| format!("this is not a JSON Schema: {error}"))
    }
}

impl Schema {
    fn check(&self, input: &Value) -> Result<(), String> {
        let faults = self.0.iter_errors(input).take(5);
        let faults = faults.map(|fault| format!("{} {}", fault.instance_path(), clip(&fault.to_string(), 300)));
        let faults: Vec<String> = faults.map(|fault| fault.trim().to_owned()).collect();
        if faults.is_empty() { Ok(()) } else { Err(format!("Invalid arguments: {}", faults.join("; "))) }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Rule {
    tool_name: String,
    #[serde(alias = "validator")]
    schema: Schema,
    error_message: Option<String>,
}

options! {
    Validation {
        validation_rules: Vec<Rule> = Vec::new(),
        strict_mode: bool = false,
        allow_partial_validation: bool = true,
        #[serde(skip)]
        compiled: HashMap<String, Result<Schema, String>> = HashMap::new(),
    }
}

#[async_trait]
impl ToolProcessor for Validation {
    async fn process(&mut self, _: &Context<'_>, prompt: &mut Prompt) -> Result<Flow> {
        let mut all_valid = true;
        for call in prompt.pending() {
            if let Err(why) = self.check(&call, &prompt.tools) {
                prompt.push(Message::tool_result(call.id, why, true));
                all_valid = false;
            }
        }
        if !all_valid && !self.allow_partial_validation {
            prompt.withhold("Another call of the same reply is not valid.");
        }
        Ok(if !all_valid && self.strict_mode { Flow::ShouldExit } else { Flow::Continue })
    }
}

impl Validation {
    fn check(&mut self, call: &ToolCall, tools: &[Tool]) -> Result<(), String> {
        let (tool, input) = (offered(tools, &call.function.name)?, Value::from(call.input()?));
        let schema = self.compiled.entry(tool.name.clone()).or_insert_with(|| tool.parameters.clone().try_into());
        schema.as_ref().map_err(|why| format!("The tool's schema is broken: {why}"))?.check(&input)?;
        let mut rules = self.validation_rules.iter().filter(|rule| rule.tool_name == tool.name);
        rules.try_for_each(|rule| rule.schema.check(&input).map_err(|why| rule.error_message.clone().unwrap_or(why)))
    }
}
