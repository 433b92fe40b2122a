//! One AGH declaration, and the hook that it becomes.

use std::{collections::BTreeMap, sync::LazyLock, time::Duration};

use regex::{Captures, Regex};
use serde::Deserialize;
use serde_json::Value;

use super::Matcher;
use crate::{
    FieldError, Hook, Span, catalog,
    error::read,
    hook::{Action, LONGEST_SYNC_TIMEOUT, Mode, OneOrMany, Protocol, RunCommand, When},
    text::{self, literal},
};

/// A `secretEnv` value that starts with this names a variable of the server, not a stored secret.
pub const SERVER_VARIABLE: &str = "env:";

const DEFAULT_TIMEOUT: Span = Span(Duration::from_secs(5));

const KEYS: &str =
    "name event mode enabled required priority timeout matcher command args env secret_env metadata executor";
const EXECUTOR_KEYS: &str = "kind command args env secret_env";

#[derive(Deserialize)]
struct Declaration {
    name: Option<String>,
    event: String,
    mode: Option<Mode>,
    enabled: Option<bool>,
    #[serde(default)]
    required: bool,
    priority: Option<i32>,
    timeout: Option<Span>,
    matcher: Option<BTreeMap<String, Value>>,
    #[serde(default)]
    metadata: BTreeMap<String, String>,
    #[serde(default)]
    executor: Executor,
}

/// Written either under `executor` or beside the other keys.
#[derive(Default, PartialEq, Deserialize)]
#[serde(default)]
struct Executor {
    kind: Option<String>,
    command: String,
    args: Vec<String>,
    env: BTreeMap<String, String>,
    secret_env: BTreeMap<String, String>,
}

/// Pointers in the error are relative to the declaration.
pub fn convert(table: &Value, default_name: Option<String>, default_priority: i32) -> Result<Hook, FieldError> {
    check_keys("", table, KEYS)?;
    check_keys("/executor", &table["executor"], EXECUTOR_KEYS)?;
    let declared: Declaration = read(table)?;
    let name = declared.name.map(|name| name.trim().to_owned()).filter(|name| !name.is_empty()).or(default_name);
    let name = name.ok_or_else(|| FieldError::new("/name", "give the declaration a name"))?;

    let event = declared.event.trim();
    let entry = catalog::get(event).ok_or_else(|| FieldError::new("/event", catalog::unknown(event)))?;
    let mode = declared.mode.unwrap_or(Mode::Async);
    if mode == Mode::Sync && !entry.sync {
        return Err(FieldError::new("/mode", format!("nothing waits on `{event}`; use `async`")));
    }
    if mode == Mode::Async && declared.required {
        return Err(FieldError::new("/required", "only a sync hook can be required; set `mode` to `sync`"));
    }
    let matcher = declared.matcher.filter(|matcher| !matcher.is_empty());
    if let Some(fault) = matcher.as_ref().and_then(|table| Matcher::new(&[entry], table).err()?.into_iter().next()) {
        return Err(FieldError::new(format!("/matcher{}", fault.pointer), fault.message));
    }

    let when = When { kind: OneOrMany::One(event.to_owned()), matcher, ..When::default() };
    let notes: Vec<_> = declared.metadata.iter().map(|(key, value)| format!("{key}: {value}")).collect();
    let timeout = declared.timeout.filter(|span| !span.0.is_zero()).unwrap_or(DEFAULT_TIMEOUT);
    // AGH has no maximum, and a file that it loads must load here.
    let timeout = if mode == Mode::Sync { timeout.min(Span(LONGEST_SYNC_TIMEOUT)) } else { timeout };
    Ok(Hook {
        description: (!notes.is_empty()).then(|| notes.join(", ")),
        enabled: declared.enabled.unwrap_or(true),
        mode: Some(mode),
        priority: Some(declared.priority.unwrap_or(default_priority)),
        required: (mode == Mode::Sync).then_some(declared.required),
        timeout: Some(timeout),
        ..Hook::new(name, when, Action::RunCommand(command(read(table)?, declared.executor)?))
    })
}

fn check_keys(parent: &str, table: &Value, known: &str) -> Result<(), FieldError> {
    let mut keys = table.as_object().into_iter().flat_map(|table| table.keys());
    keys.find(|key| !known.split(' ').any(|known| known == *key)).map_or(Ok(()), |key| {
        let nearest = text::nearest(key, known.split(' ')).unwrap_or_default();
        Err(FieldError::new(format!("{parent}/{key}"), format!("unknown key `{key}`; the nearest is `{nearest}`")))
    })
}

fn command(flat: Executor, mut nested: Executor) -> Result<RunCommand, FieldError> {
    if nested.kind.take().is_some_and(|kind| !matches!(kind.trim(), "" | "subprocess")) {
        return Err(FieldError::new("/executor/kind", "only `subprocess` hooks can be declared; give a `command`"));
    }
    let (at, executor) = match (flat == Executor::default(), nested == Executor::default()) {
        (_, true) => ("", flat),
        (true, _) => ("/executor", nested),
        _ => {
            let message = "put `command`, `args`, `env` and `secret_env` either all here or all beside `name`";
            return Err(FieldError::new("/executor", message));
        }
    };
    let command = executor.command.trim().to_owned();
    if command.is_empty() {
        return Err(FieldError::new(format!("{at}/command"), "name the program to run"));
    }
    if let Some(name) = executor.env.keys().find(|name| looks_secret(name)) {
        return Err(FieldError::new(format!("{at}/env/{name}"), "this looks like a secret; move it to `secret_env`"));
    }
    let secret = |(variable, reference): (String, String)| match secret_name(reference.trim()) {
        Some(name) => Ok((variable, name)),
        None => Err(FieldError::new(
            format!("{at}/secret_env/{variable}"),
            "write a reference, `env:NAME` or `vault:hooks/<name>`, not the secret itself",
        )),
    };
    Ok(RunCommand {
        command,
        args: Some(executor.args.iter().map(|arg| literal(arg)).collect()),
        cwd: None,
        env: executor.env.into_iter().map(|(name, value)| (name, literal(&value))).collect(),
        secret_env: executor.secret_env.into_iter().map(secret).collect::<Result<_, _>>()?,
        protocol: Some(Protocol::Agh),
    })
}

fn looks_secret(variable: &str) -> bool {
    const WORDS: &str =
        "SECRET TOKEN PASSWORD PASSWD API_KEY APIKEY PRIVATE_KEY PRIVATEKEY AUTHORIZATION BEARER CREDENTIAL";
    let name = variable.to_ascii_uppercase();
    WORDS.split(' ').any(|word| name.contains(word))
        && !["_URL", "_URI", "_PATH", "_FILE", "_DIR"].iter().any(|end| name.ends_with(end))
}

/// `vault:hooks/ci/key` is the stored secret `ci.key`. `env:NAME` stays as it is.
fn secret_name(reference: &str) -> Option<String> {
    if reference.strip_prefix(SERVER_VARIABLE).is_some_and(|name| !name.is_empty()) {
        return Some(reference.to_owned());
    }
    reference.strip_prefix("vault:hooks/").filter(|path| !path.is_empty()).map(|path| path.replace('/', "."))
}

/// Makes an extension's command run in the extension's folder, with `{{config_dir}}` and `{{env:NAME}}` filled in.
pub fn place(command: &mut RunCommand, folder: &str, variable: impl Fn(&str) -> Option<String>) {
    static PLACEHOLDER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\{\{(?:config_dir|env:(\w+))\}\}").expect("the pattern is valid"));
    let fill = |found: &Captures<'_>| match found.get(1) {
        Some(name) => variable(name.as_str()).unwrap_or_default(),
        None => folder.to_owned(),
    };
    let RunCommand { command: program, args, env, cwd, .. } = command;
    for text in args.iter_mut().flatten().chain(env.values_mut()).chain([program]) {
        *text = PLACEHOLDER.replace_all(text, &fill).into_owned();
    }
    *cwd = Some(folder.to_owned());
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn convert_with(extra: Value) -> Result<Hook, FieldError> {
        let mut table = json!({"name": " guard ", "event": "tool.pre_call", "command": "check"});
        json_patch::merge(&mut table, &extra);
        convert(&table, None, 500)
    }

    #[test]
    fn defaults_are_those_of_agh() {
        let expected = json!({
            "name": "guard", "enabled": true, "when": {"type": "tool.pre_call"}, "mode": "async", "priority": 500,
            "timeout": "5s", "then": {"type": "runCommand", "command": "check", "args": [], "protocol": "agh"},
        });
        assert_eq!(json!(convert_with(json!({"timeout": "0s"})).unwrap()), expected);
        let hook = convert_with(json!({"mode": "sync", "priority": 0, "timeout": "1m1.5s"})).unwrap();
        assert_eq!((hook.required, hook.priority), (Some(false), Some(0)));
        assert_eq!(hook.timeout.unwrap().0.as_millis(), 61_500);
        let hook = convert_with(json!({"mode": "sync", "timeout": "1h"})).unwrap();
        assert_eq!(hook.timeout.unwrap().0.as_secs(), 600);
    }

    #[test]
    fn secrets_are_references() {
        let hook = convert_with(json!({"secret_env": {"A": "env:CI_KEY", "B": "vault:hooks/ci/key"}})).unwrap();
        assert_eq!(json!(hook.then)["secretEnv"], json!({"A": "env:CI_KEY", "B": "ci.key"}));
        assert!(convert_with(json!({"env": {"TOKEN_FILE": "t"}})).is_ok());
        assert!(!convert_with(json!({"secret_env": {"A": "hunter2"}})).unwrap_err().message.contains("hunter2"));
    }

    #[test]
    fn faults_name_their_key() {
        for (extra, pointer) in [
            (json!({"name": " "}), "/name"),
            (json!({"event": "tool.*"}), "/event"),
            (json!({"event": "message.delta", "mode": "sync"}), "/mode"),
            (json!({"required": true}), "/required"),
            (json!({"requried": true}), "/requried"),
            (json!({"timeout": "-1s"}), "/timeout"),
            (json!({"args": ["a", 1]}), "/args/1"),
            (json!({"command": null}), "/command"),
            (json!({"executor": {"args": ["a"]}}), "/executor"),
            (json!({"executor": {"kind": "wasm"}}), "/executor/kind"),
            (json!({"env": {"my_token": "t"}}), "/env/my_token"),
            (json!({"matcher": {"agent_type": "x"}}), "/matcher/agent_type"),
        ] {
            assert_eq!(convert_with(extra).unwrap_err().pointer, pointer);
        }
    }

    #[test]
    fn an_extension_runs_in_its_folder() {
        let args = Some(vec!["{{env:REGION}}-{{env:UNSET}}-{{other}}".to_owned()]);
        let mut command = RunCommand { command: "{{config_dir}}/run".into(), args, ..RunCommand::default() };
        place(&mut command, "/ext", |name| (name == "REGION").then(|| "eu".to_owned()));
        assert_eq!(json!(command), json!({"command": "/ext/run", "args": ["eu--{{other}}"], "cwd": "/ext"}));
    }
}
