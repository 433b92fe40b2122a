//! Templates and conditions over any named values, for pipelines.

use minijinja::value::{Serde, merge_maps};
use serde_json::Value;

use super::{Bounded, NAME, describe, environment::PLAIN, inspect::sole_expression};

/// What a template can read. Adding a name copies none of the others.
#[derive(Clone)]
pub struct Names(minijinja::Value);

fn bare(condition: &str) -> String {
    sole_expression(condition.trim()).unwrap_or(condition).to_owned()
}

impl Names {
    pub fn new(fields: &Value) -> Self {
        Self(Serde(fields).into())
    }

    pub fn with(&self, name: &'static str, value: &Value) -> Self {
        let added = minijinja::Value::from_pairs([(name, minijinja::Value::from(Serde(value)))]);
        Self(merge_maps([self.0.clone(), added]))
    }

    pub fn check_template(source: &str) -> Result<(), String> {
        PLAIN.template_from_named_str(NAME, source).map(drop).map_err(|error| describe(&error, source))
    }

    pub fn check_condition(source: &str) -> Result<(), String> {
        PLAIN.compile_expression_owned(bare(source)).map(drop).map_err(|error| describe(&error, source))
    }

    pub fn render(&self, source: &str) -> Result<String, String> {
        let template = PLAIN.template_from_named_str(NAME, source).map_err(|error| describe(&error, source))?;
        let mut output = Bounded(Vec::new());
        template.render_captured_to(self.0.clone(), &mut output).map(drop).map_err(|error| describe(&error, source))?;
        String::from_utf8(output.0).map_err(|error| error.to_string())
    }

    pub fn holds(&self, source: &str) -> Result<bool, String> {
        let value = PLAIN.compile_expression_owned(bare(source)).and_then(|condition| condition.eval(self.0.clone()));
        value.map(|value| value.is_true()).map_err(|error| describe(&error, source))
    }
}
