//! Keeps literal secrets out of hooks that the API stores, since every viewer can read those.

use super::{Action, Hook};
use crate::{Code, Error, FieldError, Result, yaml::pointer};

const WORDS: [&str; 10] = [
    "secret",
    "token",
    "password",
    "passwd",
    "apikey",
    "privatekey",
    "authorization",
    "bearer",
    "credential",
    "credentials",
];
/// Endings of names whose value only says where a secret is.
const PLACES: [&str; 5] = ["_url", "_uri", "_path", "_file", "_dir"];
const KEY_PREFIXES: [&str; 16] = [
    "sk-",
    "sk_live_",
    "ghp_",
    "gho_",
    "ghs_",
    "github_pat_",
    "glpat-",
    "xoxb-",
    "xoxp-",
    "whsec_",
    "sk_test_",
    "pypi-",
    "aizasy",
    "eyjhbgci",
    "bearer ",
    "-----begin",
];

pub fn forbid_secrets(hook: &Hook) -> Result<()> {
    let Action::RunCommand(command) = &hook.then else { return Ok(()) };
    let message = "this looks like a secret; store it with `hookwright secrets set NAME` and name it under `secretEnv`";
    let literal =
        command.env.iter().filter(|(name, value)| looks_secret(&name.to_lowercase(), &value.trim().to_lowercase()));
    let faults: Vec<_> = literal.map(|(name, _)| FieldError::new(pointer("/then/env", name), message)).collect();
    if faults.is_empty() { Ok(()) } else { Err(Error::fields(Code::HookSecretInputForbidden, faults)) }
}

fn looks_secret(name: &str, value: &str) -> bool {
    if value.is_empty() || (value.starts_with("{{ event") && value.ends_with("}}")) {
        return false;
    }
    let names_one = has_secret_word(name) && !PLACES.iter().any(|place| name.ends_with(place));
    let is_one = KEY_PREFIXES.iter().any(|prefix| value.starts_with(prefix))
        || (value.len() == 20 && value.starts_with("akia"))
        || (!value.contains([' ', '/']) && has_secret_word(value))
        || url::Url::parse(value).is_ok_and(|url| url.password().is_some());
    names_one || is_one
}

/// By the ends of words, so that `PGPASSWORD` counts and `MAX_TOKENS` does not.
fn has_secret_word(text: &str) -> bool {
    let text = text.replace("_key", "key").replace("secretkey", "secret");
    text.split(|c: char| !c.is_ascii_alphabetic()).any(|word| WORDS.iter().any(|secret| word.ends_with(secret)))
}
