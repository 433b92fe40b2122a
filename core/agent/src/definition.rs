//! The one path from a file or a request to a valid agent.

use std::time::Duration;

use hookwright_model::{
    Code, Error, FieldError, Hook, Result,
    api::check_name,
    decode, hook, text,
    yaml::{Documents, pointer},
};
use serde_json::Value;

use crate::{
    api::{AgentDefinition, Program},
    processors::Slots,
    tools,
};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30 * 60);

/// What only the server knows.
pub struct Checks {
    pub memory_tools: Vec<String>,
    pub script: fn(&str) -> Result<(), String>,
}

/// Reads JSON or YAML. An empty key counts as absent, as do those that the server adds to a stored agent.
pub fn parse(text: &str, default_name: &str, checks: &Checks) -> Result<AgentDefinition> {
    let mut documents = Documents::read(text).map_err(|fault| Error::fields(Code::ValidationFailed, vec![fault]))?;
    let values = std::mem::take(&mut documents.values);
    let mut written = values.into_iter().enumerate().filter(|(_, value)| !value.is_null());
    let (Some((document, Value::Object(mut keys))), None) = (written.next(), written.next()) else {
        return Err(Error::invalid("", "write one agent, with keys such as `instructions` and `tools`"));
    };
    keys.retain(|key, value| !value.is_null() && !matches!(key.as_str(), "workspace" | "file"));
    if let Some(Value::Object(slots)) = keys.get_mut("processors") {
        slots.retain(|_, listed| !listed.is_null());
    }
    let read = decode::from_value(keys.into()).and_then(|mut agent: AgentDefinition| {
        if agent.name.is_empty() {
            agent.name = hook::slug(default_name);
        }
        agent.check(checks).map(|()| agent)
    });
    let with_line = |fault: FieldError| FieldError { line: documents.line(document, &fault.pointer), ..fault };
    read.map_err(|error| Error::fields(Code::ValidationFailed, error.errors.into_iter().map(with_line).collect()))
}

/// Moves an error's pointers below another.
pub(crate) fn below(parent: &str, error: Error) -> Error {
    if error.errors.is_empty() {
        return Error::invalid(parent, error.detail);
    }
    let moved = |fault: FieldError| FieldError { pointer: format!("{parent}{}", fault.pointer), ..fault };
    Error::fields(Code::ValidationFailed, error.errors.into_iter().map(moved).collect())
}

impl AgentDefinition {
    fn check(&self, checks: &Checks) -> Result<()> {
        check_name("/name", &self.name)?;
        let limits = [
            ("/maxTurns", self.max_turns.map(u64::from)),
            ("/maxTokens", self.max_tokens),
            ("/maxOutputTokens", self.max_output_tokens.map(u64::from)),
            ("/timeout", self.timeout.map(|span| span.0.as_millis() as u64)),
        ];
        if let Some((pointer, _)) = limits.iter().find(|(_, limit)| *limit == Some(0)) {
            return Err(Error::invalid(*pointer, "this must be above 0"));
        }
        self.check_command()?;
        self.mcp_servers.keys().try_for_each(|name| check_name("/mcpServers", name))?;
        for (index, entry) in self.tools.iter().enumerate() {
            self.check_tool(entry, checks).map_err(|error| below(&format!("/tools/{index}"), error))?;
        }
        for (index, own) in self.own_hooks()?.iter().enumerate() {
            if let hook::Action::RunScript(action) = &own.then {
                let at = format!("/hooks/{index}/then/script");
                (checks.script)(&action.script).map_err(|cause| Error::invalid(at, cause))?;
            }
        }
        Slots::new(self, checks.script).map(drop)
    }

    fn check_command(&self) -> Result<()> {
        let for_command =
            [("args", self.args.is_some()), ("env", !self.env.is_empty()), ("secretEnv", !self.secret_env.is_empty())];
        let for_loop = [
            ("tools", !self.tools.is_empty()),
            ("mcpServers", !self.mcp_servers.is_empty()),
            ("maxOutputTokens", self.max_output_tokens.is_some()),
            ("model", self.model.is_some()),
            ("maxTurns", self.max_turns.is_some()),
            ("maxTokens", self.max_tokens.is_some()),
        ];
        let (unused, advice) = match self.command.as_deref().map(str::trim) {
            Some("") => return Err(Error::invalid("/command", "this is empty; name a program")),
            Some(_) => (&for_loop[..], "has no effect on an outside `command`; remove one of them"),
            None => (&for_command[..], "needs a `command`"),
        };
        let given = unused.iter().find(|(_, is_given)| *is_given);
        given.map_or(Ok(()), |(key, _)| Err(Error::invalid(format!("/{key}"), format!("`{key}` {advice}"))))
    }

    fn check_tool(&self, entry: &str, checks: &Checks) -> Result<()> {
        let memory = checks.memory_tools.iter().map(String::as_str);
        let known: Vec<&str> = tools::OWN.into_iter().chain(["memory"]).chain(memory).collect();
        let shown = text::clip(entry, 100);
        let fault = match entry.split_once(':') {
            Some(("block", name)) => return check_name("", name),
            Some(("mcp", rest)) if self.mcp_servers.contains_key(rest.split('/').next().unwrap_or(rest)) => None,
            Some(("mcp", _)) => Some(format!("`{shown}` names no server of `mcpServers`; add it there")),
            _ if known.contains(&entry) => None,
            _ => Some(format!(
                "there is no tool `{shown}`; the nearest is `{}`, and others are written `block:NAME` or `mcp:SERVER`",
                text::nearest(entry, known).unwrap_or_default()
            )),
        };
        fault.map_or(Ok(()), |fault| Err(Error::invalid("", fault)))
    }

    /// Each is named `agent:hook`, which no stored hook can be.
    pub fn own_hooks(&self) -> Result<Vec<Hook>> {
        let mut hooks = Vec::<Hook>::new();
        for (index, written) in self.hooks.iter().enumerate() {
            let (at, mut written) = (format!("/hooks/{index}"), written.clone());
            if let Some(keys) = written.as_object_mut() {
                keys.entry("name").or_insert_with(|| format!("hook-{}", index + 1).into());
            }
            let mut own = hook::from_value(written).map_err(|error| below(&at, error))?;
            own.name = format!("{}:{}", self.name, own.name);
            if hooks.iter().any(|other| other.name == own.name) {
                return Err(Error::invalid(format!("{at}/name"), "this is taken; give each hook its own name"));
            }
            hooks.push(own);
        }
        Ok(hooks)
    }

    /// For a definition that the API stores, since every viewer can read those.
    pub fn forbid_secrets(&self) -> Result<()> {
        let hooks = self.own_hooks()?.into_iter().enumerate().map(|(index, own)| (format!("/hooks/{index}/then"), own));
        let servers = self.mcp_servers.iter().map(|(name, server)| (pointer("/mcpServers", name), &server.env));
        let programs = servers.chain([(String::new(), &self.env)]).map(|(at, env)| {
            let action = hook::Action::RunCommand(hook::RunCommand { env: env.clone(), ..Default::default() });
            (at, Hook::new(self.name.clone(), hook::When::default(), action))
        });
        hooks.chain(programs).try_for_each(|(at, own)| {
            let moved = |fault: FieldError| FieldError { pointer: fault.pointer.replacen("/then", &at, 1), ..fault };
            hook::forbid_secrets(&own)
                .map_err(|error| Error::fields(error.code, error.errors.into_iter().map(moved).collect()))
        })
    }

    pub fn time_limit(&self) -> Duration {
        self.timeout.map_or(DEFAULT_TIMEOUT, |span| span.0)
    }

    pub(crate) fn program(&self) -> Option<Program> {
        let (env, secret_env) = (self.env.clone(), self.secret_env.clone());
        Some(Program { command: self.command.clone()?, args: self.args.clone(), env, secret_env })
    }
}
