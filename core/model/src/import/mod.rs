//! Moving in from adnanh/webhook: each entry of its hooks file becomes an endpoint and a hook.

mod command;
mod file;
mod multipart;
pub mod payload;
mod rules;
mod template;
#[cfg(test)]
mod tests;
mod xml;

use std::collections::HashSet;

pub use template::{Lookup, expand};

use self::{command::Reader, file::Entry};
use crate::{
    Error, Hook, Result,
    api::EndpointIn,
    hook::{self, Action, OneOrMany, When},
    text::clip,
    webhook::{METHODS, Receiver},
};

/// What differs for every imported hook.
pub const DIFFERENCES: [&str; 6] = [
    "Commands start with a clean environment: the declared variables, and a few such as PATH and HOME. Add others under `env` or `secretEnv`.",
    "A run has a timeout of 10 minutes. Set `timeout` for longer.",
    "Each hook has one run at a time, in order. Set `concurrency.limit` for more.",
    "Senders get 202 and the event's id whether or not the rules hold, and 401 for a wrong secret.",
    "Commands get the event as JSON on standard input, and a run cut off by a crash runs again.",
    "A command with no working directory runs in the workspace's folder, not where webhook was started.",
];

pub struct Imported {
    pub id: String,
    /// Switched off when there are `blockers`.
    pub hook: Hook,
    /// Absent when the entry checks no secret that an endpoint could check.
    pub endpoint: Option<EndpointIn>,
    /// What cannot be carried over.
    pub blockers: Vec<String>,
    /// What works differently for this entry.
    pub notes: Vec<String>,
}

/// `prefix` is the original's `-urlprefix`.
pub fn convert(text: &str, prefix: &str) -> Result<Vec<Imported>> {
    let (mut ids, mut names, mut imported) = (HashSet::new(), HashSet::new(), Vec::new());
    for (index, entry) in file::parse(text)?.into_iter().enumerate() {
        for (key, value) in [("id", &entry.id), ("execute-command", &entry.execute_command)] {
            if value.trim().is_empty() {
                return Err(Error::invalid(format!("/{index}/{key}"), "every entry needs this key"));
            }
        }
        if !ids.insert(entry.id.clone()) {
            return Err(Error::invalid(format!("/{index}/id"), format!("`{}` is used twice; keep one", entry.id)));
        }
        let slug = hook::slug(clip(&entry.id, 90));
        let stem = if slug.is_empty() { "webhook".to_owned() } else { slug };
        let (mut name, mut count) = (stem.clone(), 1);
        // Names become file names, which some systems compare without case.
        while !names.insert(name.to_lowercase()) {
            count += 1;
            name = format!("{stem}-{count}");
        }
        imported.push(convert_entry(entry, name, prefix));
    }
    Ok(imported)
}

fn convert_entry(entry: Entry, name: String, prefix: &str) -> Imported {
    let (mut blockers, mut notes) = (Vec::new(), reply_notes(&entry));
    let gate = rules::Gate::find(entry.trigger_rule.as_ref());
    let endpoint = gate.endpoint(&name).and_then(|endpoint| address(endpoint, &entry, prefix));
    let endpoint = endpoint.map_err(|reason| blockers.push(reason)).ok();

    let reader = Reader::new(&entry, endpoint.as_ref());
    let condition = entry.trigger_rule.as_ref().map_or(Ok(None), |rule| gate.condition(rule, &reader));
    // Switching the hook on must not make it run more often than it did.
    let condition = condition.unwrap_or_else(|reason| {
        blockers.push(format!("{reason}, so its `if` is `false` until you write one"));
        Some("false".to_owned())
    });
    let command = reader.command(&mut blockers, &mut notes);

    let kind = OneOrMany::One("webhook.received".to_owned());
    let when = When { kind, endpoints: Some(vec![name.clone()]), condition, ..When::default() };
    let mut hook = Hook::new(name, when, Action::RunCommand(command));
    if let Err(error) = hook::from_value(serde_json::json!(hook)) {
        blockers.push(format!("its hook file needs correcting: {error}"));
    }
    hook.enabled = blockers.is_empty();
    hook.description = Some(match blockers.as_slice() {
        [] => format!("Imported from the webhook `{}`", entry.id),
        reasons => format!("Imported from the webhook `{}`, and switched off: {}", entry.id, reasons.join("; ")),
    });
    Imported { id: entry.id, hook, endpoint, blockers, notes }
}

fn address(mut endpoint: EndpointIn, entry: &Entry, prefix: &str) -> Result<EndpointIn, String> {
    let listed = |method: &&str| entry.http_methods.iter().any(|listed| listed.trim().eq_ignore_ascii_case(method));
    let methods = METHODS.into_iter().filter(|method| entry.http_methods.is_empty() || listed(method));
    endpoint.methods = Some(methods.map(str::to_owned).collect());
    endpoint.path = Some(match prefix.trim_matches('/') {
        "" => format!("/{}", entry.id),
        prefix => format!("/{prefix}/{}", entry.id),
    });
    Receiver::new(&endpoint, endpoint.secret.as_deref().unwrap_or_default())
        .map(|_| endpoint)
        .map_err(|error| format!("it cannot be an endpoint: {error}"))
}

fn reply_notes(entry: &Entry) -> Vec<String> {
    let note = |key: &String| match key.as_str() {
        "trigger-signature-soft-failures" | "include-command-output-in-response-on-error" => None,
        "include-command-output-in-response" => {
            Some(format!("`{key}` is not carried over: the sender does not wait, and the output is in the run's log"))
        }
        key if key.contains("response") => Some(format!("`{key}` is not carried over: the reply is always the same")),
        key => Some(format!("`{key}` is not a key of webhook's, and is ignored here too")),
    };
    entry.rest.iter().filter(|(_, value)| **value != false).filter_map(|(key, _)| note(key)).collect()
}
