//! What a hook means where it says nothing.

use std::time::Duration;

use super::{Action, Hook, HookTest, Mode};
use crate::{
    Decision,
    api::EventIn,
    catalog::{self, EventType},
};

impl Hook {
    pub fn effective_mode(&self) -> Mode {
        self.mode.unwrap_or(if self.then.is_sync_by_default() { Mode::Sync } else { Mode::Async })
    }

    pub fn effective_timeout(&self) -> Duration {
        let default = Duration::from_secs(if self.effective_mode() == Mode::Sync { 5 } else { 600 });
        self.timeout.map_or(default, |span| span.0)
    }

    /// Whether this hook's failure denies an event of this type.
    pub fn is_required_on(&self, entry: &EventType) -> bool {
        self.effective_mode() == Mode::Sync && self.required.unwrap_or(entry.is_gate() || entry.kind == catalog::CUSTOM)
    }

    /// The types that the hook listens to, each with its entry in the catalog. A custom type keeps its own name,
    /// which may end in `*`. Of a family, a sync hook gets the types that a sender waits on.
    pub fn types(&self) -> Vec<(&str, &'static EventType)> {
        let mut types = Vec::new();
        for pattern in self.when.kind.as_slice() {
            let entries = catalog::expand(pattern).unwrap_or_default().into_iter();
            let heard = entries.filter(|entry| entry.sync || self.effective_mode() == Mode::Async);
            types.extend(
                heard.map(|entry| (if entry.kind == catalog::CUSTOM { pattern } else { &entry.kind }.as_str(), entry)),
            );
        }
        types.sort_by_key(|(name, _)| *name);
        types.dedup_by_key(|(name, _)| *name);
        types
    }

    /// What one of the hook's tests sends. Its `source`, which only a test can set, is left out.
    pub fn test_event(&self, test: &HookTest) -> Result<EventIn, String> {
        let mut keys = test.event.as_object().cloned().unwrap_or_default();
        keys.shift_remove("source");
        keys.entry("type").or_insert_with(|| self.types().first().map(|(name, _)| name.replace('*', "test")).into());
        serde_json::from_value(keys.into()).map_err(|error| format!("{error}; an event's own fields go under `data`"))
    }
}

impl Action {
    /// The decision of a `deny`, `ask` or `allow` rule.
    pub fn decision(&self) -> Option<Decision> {
        match self {
            Self::Deny(_) => Some(Decision::Deny),
            Self::Ask(_) => Some(Decision::Ask),
            Self::Allow(_) => Some(Decision::Allow),
            _ => None,
        }
    }

    /// Whether all that it does is answer the sender.
    pub fn only_answers(&self) -> bool {
        self.decision().is_some() || matches!(self, Self::Patch(_) | Self::AddContext(_))
    }

    /// Whether it starts a process, calls another service or writes something, so that a dry run must skip it.
    pub fn has_effects(&self) -> bool {
        !self.only_answers() && !matches!(self, Self::RunScript(_) | Self::Native(_))
    }

    pub(super) fn is_sync_by_default(&self) -> bool {
        match self {
            Self::RunCommand(command) => command.protocol.is_some(),
            Self::RunScript(_) => true,
            _ => self.only_answers(),
        }
    }
}
