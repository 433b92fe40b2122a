//! The rules of a hook that a schema cannot state.

use std::time::Duration;

use serde_json::Value;

use super::{Action, AgentTypeFilter, CallHttp, Expectation, Hook, Mode, RunCommand, Schedule};
use crate::{
    FieldError,
    api::check_name,
    catalog::{self, EventType, Raiser},
    matching::Parts,
    text::clip,
    yaml::pointer,
};

pub const LONGEST_SYNC_TIMEOUT: Duration = Duration::from_secs(600);
const METHODS: [&str; 7] = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"];

pub fn faults(hook: &Hook) -> Vec<FieldError> {
    let mut faults = Faults(Vec::new());
    if hook.name.is_empty() {
        faults.add("/name", "`name` is missing; add it");
    } else if super::slug(&hook.name) != hook.name {
        faults.name("/name", &hook.name);
    }
    faults.action(&hook.then);
    // The other rules depend on the types, and would only repeat a fault in them.
    if faults.types(hook) {
        let types: Vec<&EventType> = hook.types().into_iter().map(|(_, entry)| entry).collect();
        faults.mode(hook, &types);
        faults.filters(hook, &types);
        faults.tests(hook);
        faults.0.extend(Parts::new(hook).err().unwrap_or_default());
    }
    faults.0
}

struct Faults(Vec<FieldError>);

impl Faults {
    fn add(&mut self, pointer: &str, message: impl Into<String>) {
        self.0.push(FieldError::new(pointer, message));
    }

    fn add_if(&mut self, faulty: bool, pointer: &str, message: &str) {
        if faulty {
            self.add(pointer, message);
        }
    }

    fn name(&mut self, pointer: &str, name: &str) {
        self.0.extend(check_name(pointer, name).err().into_iter().flat_map(|error| error.errors));
    }

    /// Whether the types are sound.
    fn types(&mut self, hook: &Hook) -> bool {
        let before = self.0.len();
        self.add_if(hook.when.kind.as_slice().is_empty(), "/when/type", "name at least one event type");
        for pattern in hook.when.kind.as_slice().iter().take(1000) {
            match catalog::expand(pattern) {
                Err(message) => self.add("/when/type", message),
                Ok(entries) if hook.effective_mode() == Mode::Sync && !entries.iter().any(|entry| entry.sync) => {
                    let (at, fix) = match hook.then.only_answers() {
                        true => ("/then/type", "choose an action that runs something, such as `runCommand`"),
                        false => ("/mode", "set `mode: async`"),
                    };
                    self.add(at, format!("nobody waits on `{pattern}`, so a hook on it cannot be sync; {fix}"));
                }
                Ok(_) => {}
            }
        }
        self.add_if(hook.when.kind.as_slice().len() > 1000, "/when/type", "name at most 1000 types, or a family");
        self.0.len() == before
    }

    fn mode(&mut self, hook: &Hook, types: &[&EventType]) {
        self.add_if(hook.effective_timeout().is_zero(), "/timeout", "must be more than zero");
        if hook.effective_mode() == Mode::Sync {
            let async_keys = [
                ("/retry", hook.retry.is_some()),
                ("/concurrency", hook.concurrency.is_some()),
                ("/debounce", hook.debounce.is_some()),
                ("/when/denied", hook.when.denied == Some(true)),
            ];
            for (key, given) in async_keys {
                self.add_if(given, key, "only an async hook has this; remove it, or set `mode: async`");
            }
            let too_long = hook.effective_timeout() > LONGEST_SYNC_TIMEOUT;
            self.add_if(too_long, "/timeout", "a sender waits at most `10m`; shorten it, or set `mode: async`");
        } else {
            let message = "only a sync hook can be required; remove it, or set `mode: sync`";
            self.add_if(hook.required == Some(true), "/required", message);
            let message = "this action answers the sender, who does not wait for an async hook; remove `mode`";
            self.add_if(hook.then.only_answers(), "/mode", message);
            if let Some(gate) = types.iter().find(|entry| hook.mode.is_none() && entry.is_gate()) {
                let choice = "set `mode: sync` to decide it, or `mode: async` to only observe it";
                self.add("/mode", format!("`{}` asks before something happens; {choice}", gate.kind));
            }
        }
        let misplaced = hook.max_continues.is_some() && !types.iter().any(|entry| entry.kind == "turn.end");
        self.add_if(misplaced, "/maxContinues", "only a hook on `turn.end` has this; remove it");
    }

    fn filters(&mut self, hook: &Hook, types: &[&EventType]) {
        let when = &hook.when;
        let has = |field| types.iter().any(|entry| entry.has(field));
        let is_cron = types.iter().any(|entry| entry.kind == "cron");
        let by_agent = when.agent_type_filter.is_some_and(|filter| filter != AgentTypeFilter::Any);
        let filters = [
            ("patterns", when.patterns.is_some(), has("paths") || has("path")),
            ("ignore", when.ignore.is_some(), has("paths") || has("path")),
            ("branches", when.branches.is_some(), has("branch")),
            ("tags", when.tags.is_some(), has("tag")),
            ("repositories", when.repositories.is_some(), has("repository")),
            ("endpoints", when.endpoints.is_some(), types.iter().any(|e| e.raised_by.contains(&Raiser::Endpoint))),
            ("agentTypeFilter", by_agent, types.iter().any(|entry| !entry.admin_only())),
            ("tools", when.tools.is_some(), has("tool_id")),
            ("toolKinds", when.tool_kinds.is_some(), has("tool_kind")),
            ("shell", when.shell.is_some(), has("tool_input")),
            ("cron", when.cron.is_some(), is_cron),
            ("timezone", when.timezone.is_some(), is_cron),
        ];
        for (filter, _, _) in filters.into_iter().filter(|(_, given, applies)| *given && !applies) {
            let types = when.kind.as_slice().join("`, `");
            let message = format!("`{filter}` can never apply to `{}`; remove it, or change `type`", clip(&types, 200));
            self.add(&format!("/when/{filter}"), message);
        }
        let both = when.branches.is_some() && when.tags.is_some() && !types.iter().any(|e| e.kind == catalog::CUSTOM);
        self.add_if(
            both,
            "/when/tags",
            "every filter must hold, and no event has both a branch and a tag; make two hooks",
        );
        if is_cron {
            self.0.extend(Schedule::of(when).err());
        }
    }

    fn tests(&mut self, hook: &Hook) {
        for (at, test) in hook.tests.iter().enumerate() {
            if let Err(message) = hook.test_event(test) {
                self.add(&format!("/tests/{at}/event"), clip(&message, 300));
            }
            let message = "this checks nothing; give `decision`, `matches`, `reason`, `context` or `data`";
            self.add_if(test.expect == Expectation::default(), &format!("/tests/{at}/expect"), message);
        }
    }

    fn action(&mut self, action: &Action) {
        match action {
            Action::Patch(action) => self.patch(&action.patch),
            Action::AddContext(action) => {
                self.add_if(
                    action.text.is_some() == action.memory.is_some(),
                    "/then",
                    "give either `text` or `memory`",
                );
            }
            Action::RunScript(action) => self.add_if(action.script.trim().is_empty(), "/then/script", "this is empty"),
            Action::RunCommand(command) => self.command(command),
            Action::RunActionBlock(action) => self.literal("/then/actionBlockId", &action.action_block_id),
            Action::RunAgent(action) => self.literal("/then/agentId", &action.agent_id),
            Action::RunIngestion(action) => self.literal("/then/pipeline", &action.pipeline),
            Action::SendToGateway(action) => action.gateway.iter().for_each(|name| self.name("/then/gateway", name)),
            Action::CallHttp(call) => self.call(call),
            Action::Native(_) => self.add("/then/type", "only built-in hooks are `native`; choose another action"),
            Action::Deny(_) | Action::Ask(_) | Action::Allow(_) => {}
        }
    }

    fn literal(&mut self, pointer: &str, name: &str) {
        self.add_if(name.trim().is_empty(), pointer, "this is empty; give a name");
        self.add_if(name.contains("{{"), pointer, "a name is not a template; write it out");
    }

    fn patch(&mut self, patch: &Value) {
        let Some(operations) = patch.as_array() else {
            return self.add_if(!patch.is_object(), "/then/patch", "must be an RFC 6902 list or a merge-patch mapping");
        };
        for (at, operation) in operations.iter().enumerate() {
            if let Err(message) = crate::patch::operation(operation) {
                self.add(&format!("/then/patch/{at}"), message);
            }
        }
    }

    fn command(&mut self, action: &RunCommand) {
        self.add_if(action.command.trim().is_empty(), "/then/command", "this is empty; name a program or a shell line");
        let is_event = |rest: &str| rest.trim_start_matches(['-', '+']).trim_start().starts_with("event");
        let message =
            "`command` is not a template, so that event data never becomes shell text; pass it in `args` or `env`";
        self.add_if(action.command.split("{{").skip(1).any(is_event), "/then/command", message);
        for (key, variables) in [("/then/env", &action.env), ("/then/secretEnv", &action.secret_env)] {
            for name in variables.keys() {
                // adnanh/webhook names its variables after fields, as in `HOOK_head_commit.id`.
                let marks = if name.starts_with("HOOK_") { "_.-" } else { "_" };
                let fits = name.starts_with(|c: char| !c.is_ascii_digit())
                    && name.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c));
                self.add_if(
                    !fits,
                    &pointer(key, name),
                    "a variable's name has letters, digits and `_`, and no digit first",
                );
            }
        }
        for (variable, secret) in &action.secret_env {
            self.literal(&pointer("/then/secretEnv", variable), secret);
        }
    }

    fn call(&mut self, call: &CallHttp) {
        let method = call.method.as_deref().filter(|method| !method.contains("{{"));
        if method.is_some_and(|method| !METHODS.contains(&method.to_uppercase().as_str())) {
            self.add("/then/method", format!("must be one of {}", METHODS.join(", ")));
        }
        let plain = call.headers.keys().map(|name| ("/then/headers", name));
        for (at, name) in plain.chain(call.secret_headers.keys().map(|name| ("/then/secretHeaders", name))) {
            let fits = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
            self.add_if(!fits, &pointer(at, name), "a header's name has only letters, digits, `-`, `_` and `.`");
        }
        for (header, secret) in &call.secret_headers {
            self.name(&pointer("/then/secretHeaders", header), secret);
        }
        call.secret.iter().for_each(|name| self.name("/then/secret", name));
    }
}
