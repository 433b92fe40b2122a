//! Jinja templates and conditions over `event`. An undefined value is an error.

mod action;
mod context;
mod environment;
mod inspect;
mod names;
mod script;
#[cfg(test)]
mod tests;

use std::io;

pub use action::ActionTemplate;
use context::to_json;
pub use context::{Reads, event_json};
use environment::{PLAIN, URL};
use minijinja::{Environment, ErrorKind, Expression};
pub use names::Names;
pub use script::reads as script_reads;
use serde_json::Value;

use crate::{Event, text::clip};

/// As large as the largest event.
const MOST_OUTPUT_BYTES: usize = 32 << 20;
const NAME: &str = "template";

/// Whether text has anything to fill in. `{#` alone does not count: shell code has it.
pub fn is_template(text: &str) -> bool {
    text.contains("{{") || text.contains("{%")
}

/// A template that gives text.
#[derive(Debug)]
pub struct Template {
    environment: Environment<'static>,
    reads: Reads,
}

impl Template {
    pub fn new(source: &str) -> Result<Self, String> {
        Self::within(&PLAIN, source)
    }

    /// Values are percent-encoded.
    fn for_url(source: &str) -> Result<Self, String> {
        Self::within(&URL, source)
    }

    fn within(base: &Environment<'static>, source: &str) -> Result<Self, String> {
        let reads = inspect::inspect(source, false)?;
        let mut environment = base.clone();
        environment.add_template_owned(NAME, source.to_owned()).map_err(|error| describe(&error, source))?;
        let template = environment.get_template(NAME).map_err(|error| describe(&error, source))?;
        inspect::only_event(template.undeclared_variables(false))?;
        Ok(Self { environment, reads })
    }

    pub fn render(&self, event: &Event, matched: Option<&[String]>) -> Result<String, String> {
        let template = self.environment.get_template(NAME).map_err(|error| error.to_string())?;
        let mut output = Bounded(Vec::new());
        let rendered = template.render_captured_to(self.reads.context(event, matched), &mut output).map(drop);
        rendered.map_err(|error| describe(&error, template.source()))?;
        String::from_utf8(output.0).map_err(|error| error.to_string())
    }
}

/// An expression, which gives a value of any type.
#[derive(Debug)]
pub struct Formula {
    expression: Expression<'static, 'static>,
    source: String,
    reads: Reads,
}

impl Formula {
    /// The source may stand in `{{ }}`.
    pub fn new(source: &str) -> Result<Self, String> {
        let source = inspect::sole_expression(source.trim()).unwrap_or(source);
        let reads = inspect::inspect(source, true)?;
        let expression = PLAIN.compile_expression_owned(source.to_owned()).map_err(|error| describe(&error, source))?;
        inspect::only_event(expression.undeclared_variables(false))?;
        Ok(Self { expression, source: source.trim().to_owned(), reads })
    }

    pub fn holds(&self, event: &Event, matched: Option<&[String]>) -> Result<bool, String> {
        Ok(self.evaluate(event, matched)?.is_true())
    }

    pub fn value(&self, event: &Event, matched: Option<&[String]>) -> Result<Value, String> {
        to_json(&self.evaluate(event, matched)?).map_err(|error| describe(&error, &self.source))
    }

    /// What the fields that it reads hold, for an explanation.
    pub fn inputs(&self, event: &Event, matched: Option<&[String]>) -> String {
        self.reads.describe(event, matched)
    }

    fn evaluate(&self, event: &Event, matched: Option<&[String]>) -> Result<minijinja::Value, String> {
        let value = self.expression.eval(self.reads.context(event, matched));
        let defined = value
            .and_then(|value| if value.is_undefined() { Err(ErrorKind::UndefinedError.into()) } else { Ok(value) });
        defined.map_err(|error| describe(&error, &self.source))
    }
}

fn describe(error: &minijinja::Error, source: &str) -> String {
    let source = clip(source.trim(), 200);
    match error.kind() {
        ErrorKind::UndefinedError => {
            format!(
                "`{source}` uses a value that this event does not have; test it with `is defined`, or add `| default(...)`"
            )
        }
        ErrorKind::OutOfFuel => format!("`{source}` takes more than the limit of {} steps", environment::FUEL),
        ErrorKind::WriteFailure => format!("`{source}` gives more than the limit of 32 MiB"),
        kind => format!(
            "`{source}`: {}",
            error.detail().map_or_else(|| kind.to_string(), |text| clip(text, 200).to_owned())
        ),
    }
}

struct Bounded(Vec<u8>);

impl io::Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > MOST_OUTPUT_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
