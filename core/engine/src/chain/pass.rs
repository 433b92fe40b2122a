//! Takes the hooks in order, then lets those that a patch went past look again.

use std::time::{Duration, Instant};

use hookwright_model::{
    Decision, Event,
    catalog::{self, EventType},
    event::{Outcome, Step, Verdict},
    hook::{Action, Mode},
    matching::{Compiled, Fit, HookSet, Subject},
};
use serde_json::Value;

use super::{Executor, turn::Rules};

const LONGEST_CHAIN: Duration = Duration::from_secs(600);

pub struct Chain<'a, E> {
    hooks: &'a HookSet,
    rules: Rules<'a, E>,
    verdict: Verdict,
    /// For each step so far, its hook's position in the set.
    positions: Vec<usize>,
}

impl<'a, E: Executor> Chain<'a, E> {
    pub fn new(
        hooks: &'a HookSet,
        entry: &'a EventType,
        root: Option<&'a str>,
        executor: &'a E,
        dry_run: bool,
        event: &Event,
    ) -> Self {
        // A hook that is run by hand may be switched off, or listen to another type.
        let allowed = if event.target.is_some() { LONGEST_CHAIN } else { hooks.sync_timeouts(&event.kind) };
        let rules = Rules { entry, root, executor, dry_run, deadline: Instant::now() + allowed.min(LONGEST_CHAIN) };
        Self { hooks, rules, verdict: Verdict::default(), positions: Vec::new() }
    }

    pub async fn run(mut self, event: &mut Event) -> Verdict {
        let mut last_patch = None;
        while let Some((position, data)) = self.until_a_patch(event, last_patch).await {
            let before = std::mem::replace(&mut event.data, data);
            self.verdict.original_data.get_or_insert(before);
            last_patch = Some(position);
        }
        let last_patch = last_patch.filter(|_| catalog::is_gate(&event.kind));
        if let Some(position) = last_patch {
            self.recheck(event, position).await;
        }
        self.conclude(event, last_patch)
    }

    /// Runs the hooks that follow position `after`, until one changes the data or denies.
    async fn until_a_patch(&mut self, event: &Event, after: Option<usize>) -> Option<(usize, Value)> {
        let subject = Subject::new(event, self.rules.root);
        for (position, hook) in self.hooks.candidates(event, Mode::Sync) {
            if self.is_denied() {
                break;
            }
            if Some(position) <= after {
                continue;
            }
            let fit = hook.fit(&subject);
            if !matches!(fit, Fit::Misses(_)) {
                let (step, data) = self.rules.take_turn(hook, &subject, fit, false).await;
                self.record(position, hook, step);
                if let Some(data) = data {
                    return Some((position, data));
                }
            }
        }
        None
    }

    /// The hooks before the last patch have not seen the final data. Those that can decide and have not patched are
    /// judged on it, whether or not they matched the first time.
    async fn recheck(&mut self, event: &Event, last_patch: usize) {
        let subject = Subject::new(event, self.rules.root);
        let steps = self.positions.iter().zip(&self.verdict.chain);
        let patchers: Vec<usize> =
            steps.filter(|(_, step)| step.patch.is_some()).map(|(position, _)| *position).collect();
        for (position, hook) in self.hooks.candidates(event, Mode::Sync) {
            if position >= last_patch || self.is_denied() {
                break;
            }
            let decides = !matches!(hook.declared.hook.then, Action::Patch(_) | Action::AddContext(_));
            if !decides || patchers.binary_search(&position).is_ok() {
                continue;
            }
            let fit = hook.fit(&subject);
            if !matches!(fit, Fit::Misses(_)) {
                let (step, _) = self.rules.take_turn(hook, &subject, fit, true).await;
                self.record(position, hook, step);
            }
        }
    }

    fn record(&mut self, position: usize, hook: &Compiled, step: Step) {
        // A built-in hook looks at every event, and most are none of its business.
        let is_silent = step.outcome == Outcome::Applied
            && step.decision.is_none()
            && step.patch.is_none()
            && step.context.is_none();
        if is_silent && matches!(hook.declared.hook.then, Action::Native(_)) {
            return;
        }
        self.positions.push(position);
        self.verdict.chain.push(step);
    }

    fn is_denied(&self) -> bool {
        self.verdict.chain.last().is_some_and(|step| step.decision == Some(Decision::Deny))
    }

    fn conclude(mut self, event: &mut Event, last_patch: Option<usize>) -> Verdict {
        let mut decided: Option<&Step> = None;
        for (position, step) in self.positions.iter().zip(&self.verdict.chain) {
            // An allow was for the data that its hook saw, so a later patch voids it. An ask stands.
            let is_void = step.decision == Some(Decision::Allow) && !step.recheck && Some(*position) < last_patch;
            if !is_void && step.decision > decided.and_then(|step| step.decision) {
                decided = Some(step);
            }
        }
        event.decision = decided.and_then(|step| step.decision).unwrap_or_default();
        self.verdict.reason = decided.and_then(|step| step.reason.clone());
        let context: Vec<&str> = self.verdict.chain.iter().filter_map(|step| step.context.as_deref()).collect();
        self.verdict.context = (!context.is_empty()).then(|| context.join("\n\n"));
        let not_run =
            |step: &Step| step.outcome == Outcome::Skipped && step.error.as_deref() == Some(super::turn::NOT_RUN);
        self.verdict.incomplete = self.verdict.chain.iter().any(not_run);
        self.verdict
    }
}
