//! The filters of `when`: whether they hold, and if not, which one failed on what.

use globset::GlobSet;
use serde::Serialize;
use serde_json::json;

use super::{
    Subject,
    fields::{FieldRule, texts},
    globs::{Paths, globs},
};
use crate::{
    Event, FieldError, Hook, agh,
    event::{AgentType, Creator},
    hook::{Action, AgentTypeFilter, CreatorFilter, Declared, When},
    shell,
    template::Formula,
    text::clip,
    yaml::pointer,
};

/// Whether a hook fires.
#[derive(Debug, PartialEq)]
pub enum Fit {
    /// With the paths that matched, when the hook filters on paths and the event lists them.
    Holds(Option<Vec<String>>),
    Misses(Miss),
    /// Every other filter holds, and this one cannot be evaluated.
    Unknown(Miss, String),
}

/// Which filter failed. Words are found for it only when someone asks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Miss {
    Type,
    Target,
    Enabled,
    Name(usize),
    Creator,
    AgentType,
    ToolKinds,
    Matcher,
    Field(usize),
    Paths,
    Shell,
    Condition,
}

/// A filter that is a list of globs on one name.
struct NameFilter {
    key: &'static str,
    list: fn(&When) -> &Option<Vec<String>>,
    name: fn(&Event) -> Option<&str>,
}

const NAME_FILTERS: [NameFilter; 5] = [
    NameFilter { key: "endpoints", list: |when| &when.endpoints, name: Event::endpoint },
    NameFilter { key: "repositories", list: |when| &when.repositories, name: |event| event.text("repository") },
    NameFilter { key: "branches", list: |when| &when.branches, name: |event| event.text("branch") },
    NameFilter { key: "tags", list: |when| &when.tags, name: |event| event.text("tag") },
    NameFilter { key: "tools", list: |when| &when.tools, name: |event| event.text("tool_id") },
];

#[derive(Debug, Default)]
pub struct Filters {
    /// By position in `NAME_FILTERS`.
    names: Vec<(usize, GlobSet)>,
    tool_kinds: Option<Vec<String>>,
    matcher: Option<agh::Matcher>,
    pub fields: Vec<FieldRule>,
    paths: Option<Paths>,
    shell: Option<shell::Rules>,
    condition: Option<Formula>,
}

impl Filters {
    pub fn new(hook: &Hook) -> Result<Self, Vec<FieldError>> {
        let (when, mut filters, mut faults) = (&hook.when, Self::default(), Vec::new());
        for (position, filter) in NAME_FILTERS.iter().enumerate() {
            if let Some(list) = (filter.list)(when) {
                filters
                    .names
                    .extend(globs(filter.key, list).map_err(|fault| faults.push(fault)).map(|set| (position, set)));
            }
        }
        filters.paths = Paths::new(when).map_err(|fault| faults.push(fault)).ok().flatten();
        filters.tool_kinds = when.tool_kinds.as_ref().map(|kinds| kinds.iter().map(word).collect());

        let mut fault = |at: &str, message: String| faults.push(FieldError::new(at, message));
        if filters.tool_kinds.as_ref().is_some_and(Vec::is_empty) {
            fault("/when/toolKinds", "an empty list never matches; remove the key to match everything".to_owned());
        }
        for (path, pattern) in when.fields.iter().flatten() {
            filters
                .fields
                .extend(FieldRule::new(path, pattern).map_err(|cause| fault(&pointer("/when/match", path), cause)));
        }
        if let Some(rules) = &when.shell {
            filters.shell = shell::Rules::new(rules.as_slice()).map_err(|cause| fault("/when/shell", cause)).ok();
        }
        if let Some(source) = &when.condition {
            filters.condition = Formula::new(source).map_err(|cause| fault("/when/if", cause)).ok();
        }
        if let Some(table) = &when.matcher {
            let types: Vec<_> = hook.types().into_iter().map(|(_, entry)| entry).collect();
            match agh::Matcher::new(&types, table) {
                Ok(matcher) => filters.matcher = Some(matcher),
                Err(found) => found.into_iter().for_each(|e| fault(&format!("/when/matcher{}", e.pointer), e.message)),
            }
        }
        if faults.is_empty() { Ok(filters) } else { Err(faults) }
    }

    /// Cheap filters go first. An `allow` must hold for every path, command and list item.
    pub fn fit(&self, hook: &Hook, subject: &Subject<'_>) -> Fit {
        let every = matches!(hook.then, Action::Allow(_));
        if let Some(miss) = self.first_plain_miss(&hook.when, subject, every) {
            return Fit::Misses(miss);
        }
        let matched = self.matched_paths(subject);
        if matched.as_ref().is_some_and(|paths| paths.is_empty() || (every && paths.len() < subject.paths().len())) {
            return Fit::Misses(Miss::Paths);
        }
        let by_shell = match &self.shell {
            None => Ok(true),
            Some(rules) if every => Ok(subject.event.text("tool_kind").is_none_or(|kind| kind == "shell")
                && subject.line().is_some_and(|line| line.as_ref().is_ok_and(|line| line.all(rules)))),
            Some(_) => self.matching_command(subject).map(|command| command.is_some()),
        };
        if by_shell == Ok(false) {
            return Fit::Misses(Miss::Shell);
        }
        let by_condition =
            self.condition.as_ref().map_or(Ok(true), |test| test.holds(subject.event, matched.as_deref()));
        match (by_shell, by_condition) {
            (_, Ok(false)) => Fit::Misses(Miss::Condition),
            (Err(cause), _) => Fit::Unknown(Miss::Shell, cause),
            (_, Err(cause)) => Fit::Unknown(Miss::Condition, cause),
            _ => Fit::Holds(matched),
        }
    }

    pub fn matched_paths(&self, subject: &Subject<'_>) -> Option<Vec<String>> {
        self.paths.as_ref().filter(|_| !subject.paths_unknown()).map(|paths| paths.matching(subject))
    }

    /// The command of the line that the `shell` filter matches.
    pub fn matching_command(&self, subject: &Subject<'_>) -> Result<Option<String>, String> {
        match self.shell.as_ref().and_then(|rules| Some((rules, subject.line()?))) {
            Some((rules, line)) => line.as_ref().map_err(Clone::clone)?.any(rules),
            None => Ok(None),
        }
    }

    fn first_plain_miss(&self, when: &When, subject: &Subject<'_>, every: bool) -> Option<Miss> {
        let event = subject.event;
        let misnamed =
            |(at, set): &&(usize, GlobSet)| !(NAME_FILTERS[*at].name)(event).is_some_and(|name| set.is_match(name));
        let is_kind = |kind: &String| event.text("tool_kind") == Some(kind);
        if let Some((position, _)) = self.names.iter().find(misnamed) {
            Some(Miss::Name(*position))
        } else if matches!(
            (when.creator_filter, event.creator),
            (Some(CreatorFilter::User), Creator::Agent) | (Some(CreatorFilter::Agent), Creator::User)
        ) {
            Some(Miss::Creator)
        } else if matches!(
            (when.agent_type_filter, event.agent_type),
            (Some(AgentTypeFilter::Main), AgentType::Sub) | (Some(AgentTypeFilter::Sub), AgentType::Main)
        ) {
            Some(Miss::AgentType)
        } else if self.tool_kinds.as_ref().is_some_and(|kinds| !kinds.iter().any(is_kind)) {
            Some(Miss::ToolKinds)
        } else if self.matcher.as_ref().is_some_and(|matcher| matcher.mismatch(event, subject.root).is_some()) {
            Some(Miss::Matcher)
        } else {
            self.fields.iter().position(|rule| !rule.holds(&event.data, every)).map(Miss::Field)
        }
    }

    /// The filter's key, what it expected and what it found.
    pub fn describe(&self, miss: Miss, declared: &Declared, subject: &Subject<'_>) -> (String, String, String) {
        let (when, event) = (&declared.hook.when, subject.event);
        let (filter, expected, actual) = match miss {
            Miss::Type => ("type", list(when.kind.as_slice()), event.kind.clone()),
            Miss::Target => ("target", declared.key(), list(&event.target)),
            Miss::Enabled => ("enabled", word(true), word(false)),
            Miss::Name(position) => {
                let filter = &NAME_FILTERS[position];
                (filter.key, list((filter.list)(when).iter().flatten()), list((filter.name)(event)))
            }
            Miss::Creator => ("creatorFilter", word(when.creator_filter), word(event.creator)),
            Miss::AgentType => ("agentTypeFilter", word(when.agent_type_filter), word(event.agent_type)),
            Miss::ToolKinds => ("toolKinds", list(self.tool_kinds.iter().flatten()), list(event.text("tool_kind"))),
            Miss::Matcher => {
                let found = self.matcher.as_ref().and_then(|matcher| matcher.mismatch(event, subject.root));
                let (key, expected, actual) = found.unwrap_or_default();
                return (format!("matcher.{key}"), expected, actual);
            }
            Miss::Field(position) => {
                let rule = &self.fields[position];
                ("match", format!("{}: {}", rule.path, rule.regex), list(texts(&event.data, &rule.path)))
            }
            Miss::Paths => {
                let wanted = |path: &String| self.paths.as_ref().is_some_and(|paths| paths.wants(path, subject));
                let ignored = match declared.hook.then {
                    Action::Allow(_) => !subject.paths().is_empty() && subject.paths().iter().all(wanted),
                    _ => subject.paths().iter().any(wanted),
                };
                let (filter, globs) = if ignored || when.patterns.is_none() {
                    ("ignore", &when.ignore)
                } else {
                    ("patterns", &when.patterns)
                };
                (filter, list(globs.iter().flatten()), list(subject.paths()))
            }
            Miss::Shell => ("shell", word(&when.shell), list(subject.command().and_then(Result::ok))),
            Miss::Condition => {
                let inputs =
                    self.condition.as_ref().map(|test| test.inputs(event, self.matched_paths(subject).as_deref()));
                ("if", list(&when.condition), format!("false: {}", inputs.unwrap_or_default()))
            }
        };
        (filter.to_owned(), expected, actual)
    }
}

fn list<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    let items: Vec<String> = items.into_iter().take(50).map(|item| clip(item.as_ref(), 1000).to_owned()).collect();
    if items.is_empty() { "(none)".to_owned() } else { items.join(", ") }
}

/// A value as a hook file spells it.
fn word(value: impl Serialize) -> String {
    let value = json!(value);
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
