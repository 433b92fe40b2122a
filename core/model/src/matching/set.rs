//! A workspace's hooks in the order that they run, indexed by event type.

use std::{
    cmp::Reverse,
    collections::HashMap,
    sync::{Arc, OnceLock},
    time::Duration,
};

use super::{Compiled, Fit, Subject, prefilter::Prefilter};
use crate::{Decision, Event, catalog::CUSTOM, hook::Mode};

/// An async hook that fires for an event.
#[derive(Clone, Debug)]
pub struct Match {
    pub hook: Arc<Compiled>,
    pub paths: Option<Vec<String>>,
    /// Why a filter could not be evaluated. This becomes a failed run.
    pub error: Option<String>,
}

#[derive(Debug, Default)]
pub struct HookSet {
    hooks: Vec<Arc<Compiled>>,
    /// The enabled hooks of each type, sync and async. `custom.*` serves the custom types that no hook names.
    by_type: HashMap<String, [Group; 2]>,
}

#[derive(Debug, Default)]
struct Group {
    /// Positions in the set.
    members: Vec<usize>,
    timeouts: Duration,
    /// Built for the first event, so that loading many hooks one by one stays cheap.
    prefilter: OnceLock<Prefilter>,
}

impl HookSet {
    pub fn new(mut hooks: Vec<Arc<Compiled>>) -> Self {
        hooks.sort_by(|a, b| place(a).cmp(&place(b)));
        let mut by_type: HashMap<String, [Group; 2]> = HashMap::new();
        let enabled = || hooks.iter().enumerate().filter(|(_, hook)| hook.declared.hook.enabled);
        for name in enabled().flat_map(|(_, hook)| &hook.types) {
            by_type.entry(if name.ends_with('*') { CUSTOM } else { name }.to_owned()).or_default();
        }
        for (position, hook) in enabled() {
            let join = |groups: &mut [Group; 2]| {
                let group = &mut groups[hook.mode as usize];
                group.members.push(position);
                group.timeouts += hook.timeout;
            };
            if hook.types.iter().any(|name| name.ends_with('*')) {
                let heard = by_type.iter_mut().filter(|(name, _)| *name == CUSTOM || hook.listens(name));
                heard.for_each(|(_, groups)| join(groups));
            } else {
                hook.types.iter().for_each(|name| by_type.get_mut(name).into_iter().for_each(join));
            }
        }
        Self { hooks, by_type }
    }

    /// Every hook, in the order that they run.
    pub fn iter(&self) -> std::slice::Iter<'_, Arc<Compiled>> {
        self.hooks.iter()
    }

    /// Whether an enabled hook listens to this type.
    pub fn listens(&self, kind: &str) -> bool {
        let groups = [Mode::Sync, Mode::Async].into_iter().filter_map(|mode| self.group(kind, mode));
        groups.flat_map(|group| &group.members).any(|position| self.hooks[*position].listens(kind))
    }

    /// The sum of the timeouts of the sync hooks on this type.
    pub fn sync_timeouts(&self, kind: &str) -> Duration {
        self.group(kind, Mode::Sync).map_or(Duration::ZERO, |group| group.timeouts)
    }

    /// The hooks that may fire for the data as it stands, in order and with their positions. The others surely miss.
    pub fn candidates<'a>(&'a self, event: &Event, mode: Mode) -> Vec<(usize, &'a Arc<Compiled>)> {
        if let Some(target) = &event.target {
            return self
                .hooks
                .iter()
                .enumerate()
                .filter(|(_, hook)| hook.mode == mode && hook.declared.key() == *target)
                .collect();
        }
        let Some(group) = self.group(&event.kind, mode).filter(|group| !group.members.is_empty()) else {
            return Vec::new();
        };
        let prefilter = group.prefilter.get_or_init(|| {
            let rules = group.members.iter().map(|position| self.hooks[*position].parts.filters.fields.as_slice());
            Prefilter::new(&rules.collect::<Vec<_>>())
        });
        let positions = prefilter.candidates(&event.data).into_iter().map(|member| group.members[member]);
        positions.map(|position| (position, &self.hooks[position])).collect()
    }

    /// The async hooks that fire for an event whose chain has run.
    pub fn async_matches(&self, event: &Event, root: Option<&str>) -> Vec<Match> {
        let subject = Subject::new(event, root);
        let candidates = self.candidates(event, Mode::Async).into_iter().map(|(_, hook)| hook);
        let heeded =
            candidates.filter(|hook| event.decision != Decision::Deny || hook.declared.hook.when.denied == Some(true));
        let matches = heeded.filter_map(|hook| match hook.fit(&subject) {
            Fit::Holds(paths) => Some(Match { hook: hook.clone(), paths, error: None }),
            Fit::Unknown(_, error) => Some(Match { hook: hook.clone(), paths: None, error: Some(error) }),
            Fit::Misses(_) => None,
        });
        matches.collect()
    }

    fn group(&self, kind: &str, mode: Mode) -> Option<&Group> {
        let groups =
            self.by_type.get(kind).or_else(|| self.by_type.get(CUSTOM).filter(|_| kind.starts_with("custom.")));
        groups.map(|groups| &groups[mode as usize])
    }
}

/// Source, priority, position within a file, name. A global hook goes before a workspace's hook of the same name.
fn place(hook: &Compiled) -> impl Ord + use<'_> {
    let declared = &hook.declared;
    let priority = Reverse(declared.hook.priority.unwrap_or(0));
    (declared.source.rank(), priority, declared.index, hook.name(), !hook.is_global(), &declared.file)
}
