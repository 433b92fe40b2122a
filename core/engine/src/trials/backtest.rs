//! What a draft would have done to stored events.

use std::{
    cmp::Reverse,
    collections::{BTreeSet, HashMap},
    time::{Duration, Instant},
};

use hookwright_model::{
    Error, GLOBAL, Hook, Result,
    api::{Backtest, BacktestIn, EventFilter, Trial, Window},
    hook::{Declared, Source},
};
use hookwright_store::View;

use super::Draft;
use crate::{Caller, Engine, hooks::HookDoc};

const DEFAULT_LIMIT: usize = 10_000;
const LONGEST: Duration = Duration::from_secs(10);
const MOST_ITEMS: usize = 1000;
const PAGE: usize = 200;

impl Engine {
    pub async fn backtest(&self, caller: &Caller, BacktestIn { hook, event, limit }: BacktestIn) -> Result<Backtest> {
        caller.reads()?;
        if limit == Some(0) {
            return Err(Error::invalid("/limit", "use 1 or more"));
        }
        let text = hook.as_str().map_or_else(|| hook.to_string(), str::to_owned);
        // Nobody backtests a draft to learn what it does while it is switched off.
        let hook = Hook { enabled: true, ..self.read_hook(caller, &text, Some("draft"))? };
        let (snapshot, name) = (self.snapshot(), hook.name.clone());
        let declared = match snapshot.find::<HookDoc>(caller.workspace(), &name) {
            Some(current) => Declared { hook, ..current.declared.clone() },
            None => Declared { hook, workspace: caller.workspace.clone(), source: Source::Api, file: None, index: 0 },
        };
        let draft = Draft::new(&declared.workspace.clone(), &name, Some(declared))?;
        let Some(sample) = event else { return self.try_on_history(caller, &draft, limit).await };

        let mut event = caller.event(sample, "api")?;
        event.target = draft.hook.as_ref().filter(|_| event.kind == "cron").map(|hook| hook.declared.key());
        let (trial, incomplete) =
            draft.try_on(self, &draft.worlds(snapshot.space(caller.workspace())?), event, true).await;
        let (matched, changed) = (trial.matched.into(), trial.changed.into());
        Ok(Backtest { scanned: 1, matched, changed, items: vec![trial], truncated: false, incomplete })
    }

    pub(crate) async fn try_on_history(
        &self,
        caller: &Caller,
        draft: &Draft,
        limit: Option<usize>,
    ) -> Result<Backtest> {
        let (snapshot, began) = (self.snapshot(), Instant::now());
        let workspaces = if draft.workspace == GLOBAL {
            caller.actor.workspaces.clone()
        } else {
            Some(vec![draft.workspace.clone()])
        };
        let view = View { workspaces, ..caller.view_by_id()? };
        let current = snapshot.space(&draft.workspace)?.hooks.iter().filter(|hook| draft.replaces(hook));
        let all: BTreeSet<&String> = current.chain(&draft.hook).flat_map(|hook| &hook.types).collect();
        let covers = |wide: &String, kind: &String| {
            wide != kind && wide.strip_suffix('*').is_some_and(|start| kind.starts_with(start))
        };
        let kinds: Vec<&String> =
            all.iter().copied().filter(|kind| !all.iter().any(|wide| covers(wide, kind))).collect();

        let (mut result, mut worlds) = (Backtest::default(), HashMap::new());
        for (position, kind) in kinds.iter().enumerate() {
            // Each type has its share of the time, and what the ones before it left.
            let deadline = began + LONGEST.mul_f64((position + 1) as f64 / kinds.len() as f64);
            let filter = EventFilter { kind: Some((*kind).clone()), ..EventFilter::default() };
            let (mut window, mut left) = (Window::newest(PAGE), limit.unwrap_or(DEFAULT_LIMIT));
            'pages: loop {
                let page = self.store.events(&filter, &view, window).await?;
                for mut stored in page.items {
                    if left == 0 || Instant::now() > deadline {
                        result.truncated = true;
                        break 'pages;
                    }
                    (window.before, left) = (stored.position, left - 1);
                    // A run by hand ignored the filters, so it says nothing about them.
                    let (Ok(space), false) = (snapshot.space(&stored.event.workspace), stored.event.source == "manual")
                    else {
                        continue;
                    };
                    // Lists leave a delivery's body out.
                    if stored.event.endpoint().is_some() {
                        stored = self.store.event(&stored.event.id, &view).await?.unwrap_or(stored);
                    }
                    let worlds = worlds.entry(&space.name).or_insert_with(|| draft.worlds(space));
                    let (trial, incomplete) = draft.try_on(self, worlds, stored.into_original(), false).await;
                    count(&mut result, trial, incomplete);
                    tokio::task::consume_budget().await;
                }
                if page.next.is_none() {
                    break;
                }
            }
        }
        keep_newest(&mut result.items);
        Ok(result)
    }
}

fn count(result: &mut Backtest, trial: Trial, incomplete: bool) {
    result.scanned += 1;
    result.matched += usize::from(trial.matched);
    result.changed += usize::from(trial.changed);
    result.incomplete |= incomplete;
    if trial.matched || trial.changed {
        result.items.push(trial);
    }
    if result.items.len() >= 2 * MOST_ITEMS {
        keep_newest(&mut result.items);
    }
}

fn keep_newest(items: &mut Vec<Trial>) {
    items.sort_by_key(|trial| Reverse(trial.time));
    items.truncate(MOST_ITEMS);
}
