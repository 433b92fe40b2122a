//! The Go templates that webhook's `-template` flag expands, as far as hooks files use them.

use std::sync::LazyLock;

use regex::Regex;

use crate::{Code, Error, FieldError, Result, text::clip};

/// The value of `getenv`, `cat` or `credential` for a name.
pub type Lookup<'a> = &'a dyn Fn(&str, &str) -> Option<String>;

static ACTION: LazyLock<Regex> = LazyLock::new(|| {
    let call = r#"(?<function>getenv|cat|credential)\s+["`](?<name>[^"`]*)["`]\s*(?<js>\|\s*js\s*)?"#;
    Regex::new(&format!(r"(?:\s*\{{\{{-\s|\{{\{{)\s*(?:{call}|.*?)(?:-\}}\}}\s*|\}}\}})"))
        .expect("the pattern is valid")
});

/// Without a `lookup`, refuses a file that needs one: the text of a template must never become a secret.
pub fn expand(text: &str, lookup: Option<Lookup<'_>>) -> Result<String> {
    let (mut expanded, mut done) = (String::new(), 0);
    for found in ACTION.captures_iter(text) {
        let action = found.get_match();
        let shown = clip(action.as_str().trim(), 100);
        let fault = |message: String| {
            let line = text[..action.start()].matches('\n').count() + 1;
            let fault = FieldError { line: line.try_into().ok(), ..FieldError::new("", message) };
            Error::fields(Code::ValidationFailed, vec![fault])
        };
        let value = match (lookup, found.name("function")) {
            (None, _) if ["getenv", "cat ", "credential"].iter().any(|word| shown.contains(word)) => {
                return Err(fault(format!("`{shown}` is a template; add `--template` to fill it in")));
            }
            (None, _) => continue,
            (Some(_), None) => return Err(fault(format!("`{shown}` is not supported; write its value instead"))),
            (Some(lookup), Some(function)) => lookup(function.as_str(), &found["name"])
                .ok_or_else(|| fault(format!("`{shown}` has no value here; import where webhook ran, or set it")))?,
        };
        let quoted = serde_json::Value::from(value.as_str()).to_string();
        expanded += &text[done..action.start()];
        expanded += if found.name("js").is_some() { &quoted[1..quoted.len() - 1] } else { &value };
        done = action.end();
    }
    Ok(expanded + &text[done..])
}
