//! The one path for every event: the sync chain, then async matching, then one commit.

mod emit;
mod queueing;

use std::{pin::pin, time::Instant};

use hookwright_model::{
    Decision, Error, Event, Result, agents,
    api::{Answer, StoredEvent},
    catalog,
    event::Verdict,
    hook::Declared,
    matching::Compiled,
};
use hookwright_store::{Append, Appended, Receipt, View};

use crate::{Engine, actions::Answerer, chain, space::Space};

impl Engine {
    /// Decides on an event, stores it and queues its runs. With a key, a repeat gets the first answer instead.
    pub(crate) async fn raise(&self, event: Event, key: Option<String>) -> Result<Answer> {
        let receipt = key.map(|key| Receipt { key, fingerprint: None, events: vec![event.id.clone()] });
        self.dispatch(event, receipt, false).await
    }

    /// Stores events that nobody waits on, together or not at all. They share the first one's delivery.
    /// Gives their ids, or for a repeated key those of the first time.
    pub(crate) async fn raise_all(&self, mut events: Vec<Event>, key: Option<String>) -> Result<Vec<String>> {
        let began = Instant::now();
        let ids: Vec<String> = events.iter().map(|event| event.id.clone()).collect();
        let receipt = key.map(|key| Receipt { key, fingerprint: None, events: ids.clone() });
        let mut append = Append::new(events.first().and_then(|event| event.delivery.as_deref()), receipt)?;
        let snapshot = self.snapshot();
        for event in &mut events {
            let space = snapshot.space(&event.workspace)?;
            let mut verdict = self.judge(space, event, false).await;
            let runs = queueing::runs_for(space, event, &mut verdict);
            append.push(event, &verdict, runs, began.elapsed())?;
        }
        drop(events);
        Ok(match self.commit(append).await? {
            Appended::Stored => ids,
            Appended::Repeat(first) => first.events,
        })
    }

    /// Stores an event that only this unstored hook sees, and gives the id of its run.
    /// A `nested` run starts here at once, in the place of the run that waits for it.
    pub(crate) async fn raise_for(&self, mut event: Event, hook: Declared, nested: bool) -> Result<String> {
        event.target = Some(hook.key());
        let mut run = queueing::new_run(&Compiled::new(hook.clone(), 0)?, &event, None, None);
        (run.inline, run.nested) = (Some(Box::new(hook)), nested);
        let id = run.id.clone();
        let mut append = Append::new(event.delivery.as_deref(), None)?;
        append.push(&mut event, &Verdict::default(), vec![run], std::time::Duration::ZERO)?;
        self.commit(append).await.map(|_| id)
    }

    async fn dispatch(&self, mut event: Event, receipt: Option<Receipt>, explain: bool) -> Result<Answer> {
        let began = Instant::now();
        let fingerprint = receipt.as_ref().and_then(|receipt| receipt.fingerprint.clone());
        if let Some(receipt) = &receipt {
            // Sync hooks have effects, so a repeat must be seen before they run. A failure here shows at the commit.
            if let Ok(Some(first)) = self.while_leased(pin!(self.store.receipt(&receipt.key))).await {
                return self.first_answer(first, fingerprint).await;
            }
        }
        let space = self.snapshot().space(&event.workspace)?.clone();
        let mut verdict = self.judge(&space, &mut event, false).await;
        self.sources.observe(&event);
        let runs = queueing::runs_for(&space, &event, &mut verdict);
        let mut run_ids: Vec<String> = runs.iter().map(|run| run.id.clone()).collect();
        let mut append = Append::new(event.delivery.as_deref(), receipt)?;
        append.push(&mut event, &verdict, runs, began.elapsed())?;
        match self.commit(append).await {
            Ok(Appended::Stored) => {}
            Ok(Appended::Repeat(first)) => return self.first_answer(first, fingerprint).await,
            Err(error) if event.decision == Decision::Deny => {
                tracing::error!(%error, event = event.id, "a deny was delivered but not recorded");
                run_ids.clear();
            }
            Err(error) => return Err(error),
        }
        Ok(answer(&space, StoredEvent { event, verdict, runs: run_ids, position: 0 }, explain))
    }

    async fn commit(&self, append: Append) -> Result<Appended> {
        self.while_leased(pin!(self.store.append(append))).await
    }

    /// Stores nothing and starts no process.
    async fn rehearse(&self, mut event: Event, explain: bool) -> Result<Answer> {
        let space = self.snapshot().space(&event.workspace)?.clone();
        let mut verdict = self.judge(&space, &mut event, true).await;
        let would_run = queueing::runs_for(&space, &event, &mut verdict).into_iter().map(|run| run.hook).collect();
        Ok(Answer {
            would_run,
            ..answer(&space, StoredEvent { event, verdict, runs: Vec::new(), position: 0 }, explain)
        })
    }

    /// Derives the event's own fields and runs the sync chain on it.
    pub(crate) async fn judge(&self, space: &Space, event: &mut Event, dry_run: bool) -> Verdict {
        let root = space.root(event).map(str::to_owned);
        if catalog::get(&event.kind).is_some_and(|entry| entry.has_tool_fields()) {
            agents::derive_tool_fields(&mut event.data, root.as_deref());
        }
        let mut verdict =
            chain::run(&space.hooks, event, root.as_deref(), &Answerer { engine: self, space, dry_run }, dry_run).await;
        agents::fit(event, &mut verdict);
        verdict
    }

    async fn first_answer(&self, first: Receipt, fingerprint: Option<String>) -> Result<Answer> {
        if first.fingerprint != fingerprint {
            return Err(Error::invalid("", "this Idempotency-Key was used for a different event; use a new key"));
        }
        let id = first.events.first().map_or("", String::as_str);
        self.store.event(id, &View::default()).await?.map(Answer::from).ok_or_else(|| Error::not_found("event", id))
    }
}

fn answer(space: &Space, stored: StoredEvent, explain: bool) -> Answer {
    let explain =
        explain.then(|| chain::explain(&space.hooks, &stored.event, &stored.verdict, space.root(&stored.event)));
    Answer { explain, ..stored.into() }
}

pub(crate) use emit::check_text;
pub(crate) use queueing::runs_for;
