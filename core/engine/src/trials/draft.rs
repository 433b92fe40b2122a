//! A change to one hook, and what it does to one event.

use std::{sync::Arc, time::Duration};

use hookwright_model::{
    Event, Result,
    api::Trial,
    hook::{Action, Declared, Mode},
    matching::{Compiled, Fit, HookSet, Subject},
    text::clip,
};

use crate::{Engine, chain, space::Space};

/// Whoever may read may backtest, so a draft's script cannot hold a thread for long.
const LONGEST_TURN: Duration = Duration::from_secs(5);

pub struct Draft {
    pub(super) workspace: String,
    name: String,
    /// Nothing deletes the hook.
    pub(super) hook: Option<Arc<Compiled>>,
}

/// A workspace without and with the draft.
pub(super) struct Worlds {
    before: Space,
    after: Space,
}

impl Draft {
    pub fn new(workspace: &str, name: &str, declared: Option<Declared>) -> Result<Self> {
        let hook = declared.map(|declared| Compiled::new(declared, 0)).transpose()?.map(|mut hook| {
            hook.timeout = hook.timeout.min(LONGEST_TURN);
            Arc::new(hook)
        });
        Ok(Self { workspace: workspace.to_owned(), name: name.to_owned(), hook })
    }

    pub(super) fn replaces(&self, hook: &Compiled) -> bool {
        hook.name() == self.name && hook.declared.workspace == self.workspace
    }

    /// Other hooks that only add context or run later change no decision, and recalling memory is slow.
    pub(super) fn worlds(&self, space: &Space) -> Worlds {
        let matters = |hook: &&Arc<Compiled>| {
            hook.mode == Mode::Sync && !matches!(hook.declared.hook.then, Action::AddContext(_))
        };
        let before: Vec<_> = space.hooks.iter().filter(matters).cloned().collect();
        let after = before.iter().filter(|hook| !self.replaces(hook)).chain(&self.hook).cloned().collect();
        Worlds { before: space.with_hooks(HookSet::new(before)), after: space.with_hooks(HookSet::new(after)) }
    }

    /// Gives the trial, and whether a hook had to be skipped. Only a sample is explained and shown in full.
    pub(super) async fn try_on(
        &self,
        engine: &Engine,
        worlds: &Worlds,
        mut event: Event,
        is_sample: bool,
    ) -> (Trial, bool) {
        let (mut before, summary) = (event.clone(), summary(&event));
        let skipped_before = engine.judge(&worlds.before, &mut before, true).await.incomplete;
        let verdict = engine.judge(&worlds.after, &mut event, true).await;
        let (hooks, root) = (&worlds.after.hooks, worlds.after.root(&event));

        let is_global = self.workspace == hookwright_model::GLOBAL;
        let step = verdict.chain.iter().find(|step| step.hook == self.name && step.global == is_global);
        let run = hooks.async_matches(&event, root).pop();
        let unrendered = run
            .as_ref()
            .and_then(|run| run.error.clone().or_else(|| run.hook.action(&event, run.paths.as_deref()).err()));
        // A rule that an earlier deny cut off still matches, and would take over if the other went.
        let was_cut_off = || {
            let fits = |hook: &Arc<Compiled>| {
                hook.mode == Mode::Sync && matches!(hook.fit(&Subject::new(&event, root)), Fit::Holds(_))
            };
            event.decision == hookwright_model::Decision::Deny && self.hook.as_ref().is_some_and(fits)
        };
        let matched = step.is_some() || run.is_some() || was_cut_off();
        let explanation = (is_sample && !matched).then(|| {
            let all = chain::explain(hooks, &event, &verdict, root);
            hooks.iter().zip(all).find(|(hook, _)| self.replaces(hook)).map(|(_, explanation)| explanation)
        });
        let trial = Trial {
            id: event.id.clone(),
            kind: event.kind.clone(),
            time: event.time,
            summary,
            matched,
            changed: before.decision != event.decision || before.data != event.data,
            before: before.decision,
            after: event.decision,
            reason: verdict.reason.as_deref().map(|reason| clip(reason, 2000).to_owned()),
            error: step.and_then(|step| step.error.clone()).or(unrendered),
            explanation: explanation.flatten(),
            context: verdict.context.filter(|_| is_sample),
            data: (is_sample && verdict.original_data.is_some()).then_some(event.data),
        };
        (trial, skipped_before || verdict.incomplete)
    }
}

fn summary(event: &Event) -> String {
    let telling = ["/tool_input/command", "/branch", "/tag", "/path", "/paths/0", "/message", "/tool_id"];
    let text = telling.into_iter().find_map(|pointer| event.data.pointer(pointer)?.as_str());
    clip(text.unwrap_or(&event.kind), 200).to_owned()
}
