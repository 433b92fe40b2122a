//! The Jinja dialect: how values print, and the few additions to the built-in filters.

use std::sync::LazyLock;

use minijinja::{
    AutoEscape, Environment, Error, ErrorKind, State, UndefinedBehavior, Value, filters,
    syntax::SyntaxConfig,
    value::{Kwargs, ValueKind},
};

use super::{MOST_OUTPUT_BYTES, context::to_json};

pub const FUEL: u64 = 1_000_000;
const MOST_INDENT: usize = 16;

pub static PLAIN: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    environment.set_syntax(SyntaxConfig::builder().keep_trailing_newline(true).build().expect("the syntax is valid"));
    environment.set_fuel(Some(FUEL));
    environment.set_debug(false);
    environment.set_formatter(|out, _, value| Ok(out.write_str(&text(value)?)?));
    environment.set_unknown_method_callback(python_method);
    // With a namespace, a loop could double a text on every turn.
    environment.remove_global("namespace");
    environment.remove_global("debug");
    environment.add_filter("replace", replace);
    environment.add_filter("truncate", truncate);
    // The built-in ones would make null or empty text of an undefined value.
    environment.add_filter("tojson", tojson);
    environment.add_filter("urlencode", |value: &Value| filters::urlencode(defined(value)?));
    for name in ["escape", "e"] {
        environment.add_filter(name, |state: &mut State, value: &Value| filters::escape(state, defined(value)?));
    }
    environment.add_test("matching", matching);
    environment
});

/// A value cannot end its part of the URL. `urlencode` has done that already, and leaves slashes.
pub static URL: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut environment = PLAIN.clone();
    environment
        .add_filter("urlencode", |value: &Value| filters::urlencode(defined(value)?).map(Value::from_safe_string));
    environment.set_formatter(|out, _, value| {
        let mut text = text(value)?;
        if !value.is_safe() {
            text = form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>().replace('+', "%20");
        }
        if text.split('/').any(|segment| segment == "." || segment == "..") {
            return Err(Error::new(ErrorKind::InvalidOperation, "a value of `.` or `..` would change the URL's path"));
        }
        Ok(out.write_str(&text)?)
    });
    environment
});

/// Null prints as nothing, and lists, mappings and flags as JSON.
fn text(value: &Value) -> Result<String, Error> {
    Ok(match value.kind() {
        ValueKind::None | ValueKind::Undefined => String::new(),
        ValueKind::String | ValueKind::Number => value.to_string(),
        _ => to_json(value)?.to_string(),
    })
}

fn defined(value: &Value) -> Result<&Value, Error> {
    to_json(value).map(|_| value)
}

fn tojson(value: &Value, indent: Option<Value>, options: Kwargs) -> Result<Value, Error> {
    let width = indent.clone().or(options.peek::<Option<Value>>("indent")?);
    if width.and_then(|width| width.as_usize()).is_some_and(|width| width > MOST_INDENT) {
        return Err(Error::new(ErrorKind::InvalidOperation, format!("`tojson` indents by at most {MOST_INDENT}")));
    }
    filters::tojson(defined(value)?, indent, options)
}

/// At most `length` characters, of which the last three are dots if any were cut.
fn truncate(text: String, length: Option<usize>) -> String {
    let length = length.unwrap_or(255).max(3);
    if text.chars().nth(length).is_none() { text } else { text.chars().take(length - 3).chain("...".chars()).collect() }
}

fn replace(text: String, from: &str, to: &str) -> Result<String, Error> {
    if text.matches(from).count().saturating_mul(to.len()) > MOST_OUTPUT_BYTES {
        return Err(ErrorKind::WriteFailure.into());
    }
    Ok(text.replace(from, to))
}

fn matching(text: String, pattern: &str) -> Result<bool, Error> {
    let regex = crate::matching::regex(pattern).map_err(|cause| Error::new(ErrorKind::InvalidOperation, cause))?;
    Ok(regex.is_match(&text))
}

/// The Python methods that people who know Jinja reach for.
fn python_method(state: &mut State, value: &Value, method: &str, args: &[Value]) -> Result<Value, Error> {
    let all = [std::slice::from_ref(value), args].concat();
    match (method, args) {
        ("startswith", _) => state.perform_test("startingwith", &all).map(Value::from),
        ("endswith", _) => state.perform_test("endingwith", &all).map(Value::from),
        ("lower" | "upper" | "split" | "replace" | "items", _) => state.apply_filter(method, &all),
        ("strip", _) => state.apply_filter("trim", &all),
        ("get", [key, default @ ..]) => {
            let found = value.get_item(key).ok().filter(|found| !found.is_undefined());
            Ok(found.or_else(|| default.first().cloned()).unwrap_or(Value::from(())))
        }
        _ => Err(ErrorKind::UnknownMethod.into()),
    }
}
