//! The Jinja dialect: how values print, and the few additions to the built-in filters.

use std::sync::LazyLock;

use minijinja::{
    AutoEscape, Environment, Error, ErrorKind, State, UndefinedBehavior, Value, syntax::SyntaxConfig, value::ValueKind,
};

use super::{MOST_OUTPUT_BYTES, context::to_json};

pub const FUEL: u64 = 1_000_000;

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
    environment.add_test("matching", matching);
    environment
});

/// A value cannot end its part of the URL. `urlencode` has done that already, and leaves slashes.
pub static URL: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut environment = PLAIN.clone();
    environment
        .add_filter("urlencode", |value: &Value| minijinja::filters::urlencode(value).map(Value::from_safe_string));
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
