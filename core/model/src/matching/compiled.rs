//! A hook with its globs, regexes and templates compiled once.

use std::{borrow::Cow, time::Duration};

use super::{
    Explanation, Subject,
    filters::{Filters, Fit, Miss},
};
use crate::{
    Code, Error, Event, FieldError, GLOBAL, Hook, Result,
    hook::{Action, Declared, Mode},
    template::{ActionTemplate, Reads, Template, event_json, script_reads},
};

#[derive(Debug)]
pub struct Compiled {
    pub declared: Declared,
    pub revision: i64,
    pub mode: Mode,
    pub timeout: Duration,
    /// With families and triggers expanded. A custom type may end in `*`.
    pub types: Vec<String>,
    pub(super) parts: Parts,
}

/// Everything in a hook that can fail to compile.
#[derive(Debug)]
pub struct Parts {
    pub(super) filters: Filters,
    action: Option<ActionTemplate>,
    concurrency_key: Option<Template>,
    script_reads: Option<Reads>,
}

impl Parts {
    pub fn new(hook: &Hook) -> Result<Self, Vec<FieldError>> {
        let key = hook.concurrency.as_ref().and_then(|concurrency| concurrency.key.as_deref());
        let key = key.map(Template::new).transpose().map_err(|cause| vec![FieldError::new("/concurrency/key", cause)]);
        let script_reads = if let Action::RunScript(action) = &hook.then { script_reads(&action.script) } else { None };
        match (Filters::new(hook), ActionTemplate::new(&hook.then), key) {
            (Ok(filters), Ok(action), Ok(concurrency_key)) => {
                Ok(Self { filters, action, concurrency_key, script_reads })
            }
            (filters, action, key) => {
                Err([filters.err(), action.err(), key.err()].into_iter().flatten().flatten().collect())
            }
        }
    }
}

impl Compiled {
    /// The event as JSON. A script gets only the parts that it can reach, since it must parse all that it gets.
    pub fn event_json(&self, event: &Event, matched: Option<&[String]>) -> Vec<u8> {
        self.parts.script_reads.as_ref().map_or_else(|| event_json(event, matched), |reads| reads.json(event, matched))
    }

    pub fn new(declared: Declared, revision: i64) -> Result<Self> {
        let hook = &declared.hook;
        let parts = Parts::new(hook).map_err(|faults| Error::fields(Code::HookValidationFailed, faults))?;
        let types = hook.types();
        Ok(Self {
            revision,
            mode: hook.effective_mode(),
            timeout: hook.effective_timeout(),
            types: types.into_iter().map(|(name, _)| name.to_owned()).collect(),
            parts,
            declared,
        })
    }

    pub fn name(&self) -> &str {
        &self.declared.hook.name
    }

    pub fn is_global(&self) -> bool {
        self.declared.workspace == GLOBAL
    }

    pub fn listens(&self, kind: &str) -> bool {
        self.types.iter().any(|name| name.strip_suffix('*').map_or(name == kind, |family| kind.starts_with(family)))
    }

    /// The action with its templates filled in.
    pub fn action(&self, event: &Event, matched: Option<&[String]>) -> Result<Cow<'_, Action>, String> {
        match &self.parts.action {
            Some(template) => template.render(event, matched).map(Cow::Owned),
            None => Ok(Cow::Borrowed(&self.declared.hook.then)),
        }
    }

    pub fn render(&self, event: &Event, matched: Option<&[String]>) -> Result<Action, String> {
        self.action(event, matched).map(Cow::into_owned)
    }

    pub fn concurrency_key(&self, event: &Event, matched: Option<&[String]>) -> Result<Option<String>, String> {
        self.parts.concurrency_key.as_ref().map(|key| key.render(event, matched)).transpose()
    }

    /// Whether the hook fires for an event. A hook that is run by hand fires whatever its filters say.
    pub fn fit(&self, subject: &Subject<'_>) -> Fit {
        let (event, hook) = (subject.event, &self.declared.hook);
        let is_target = event.target.as_ref().map(|target| *target == self.declared.key());
        if is_target == Some(true) && event.source == "manual" {
            return Fit::Holds(self.parts.filters.matched_paths(subject));
        }
        if !self.listens(&event.kind) {
            Fit::Misses(Miss::Type)
        } else if !is_target.unwrap_or(event.kind != "cron") {
            Fit::Misses(Miss::Target)
        } else if !hook.enabled {
            Fit::Misses(Miss::Enabled)
        } else {
            self.parts.filters.fit(hook, subject)
        }
    }

    /// The command that the `shell` filter matched, if the hook has one.
    pub fn matching_command(&self, subject: &Subject<'_>) -> Option<String> {
        self.parts.filters.matching_command(subject).ok().flatten()
    }

    /// The outcome of [`Self::fit`] in words.
    pub fn explain(&self, subject: &Subject<'_>) -> Explanation {
        let hook = &self.declared.hook;
        let cause = match self.fit(subject) {
            Fit::Holds(_) => None,
            Fit::Misses(miss) => Some(self.parts.filters.describe(miss, &self.declared, subject)),
            Fit::Unknown(miss, error) => {
                let (filter, expected, _) = self.parts.filters.describe(miss, &self.declared, subject);
                Some((filter, expected, error))
            }
        };
        match cause {
            Some((filter, expected, actual)) => Explanation::missed(&hook.name, &filter, &expected, &actual),
            None => Explanation::matched(&hook.name),
        }
    }
}

impl Explanation {
    pub fn matched(hook: &str) -> Self {
        Self { hook: hook.to_owned(), matched: true, filter: None, expected: None, actual: None }
    }

    pub fn missed(hook: &str, filter: &str, expected: &str, actual: &str) -> Self {
        let short = |text: &str| Some(crate::text::clip(text, 1000).to_owned());
        Self {
            hook: hook.to_owned(),
            matched: false,
            filter: short(filter),
            expected: short(expected),
            actual: short(actual),
        }
    }
}
