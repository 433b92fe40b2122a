//! Reading what has happened: events, sessions, counts and the stream.

use std::time::Duration;

use futures_util::{Stream, stream};
use hookwright_model::{
    Code, Error, Result, Span,
    api::{Activity, EventFilter, Page, Session, Stats, StoredEvent, Window},
    catalog,
    matching::Explanation,
};
use hookwright_store::Message;

use crate::{Caller, Engine, chain};

/// A busy server commits a thousand times a second, and a reader need not ask that often.
const STREAM_PAUSE: Duration = Duration::from_millis(10);

impl Engine {
    pub async fn events(&self, caller: &Caller, mut filter: EventFilter, window: Window) -> Result<Page<StoredEvent>> {
        let view = if filter.session.is_some() { caller.view_by_id() } else { caller.view() }?;
        if let Some((_, kind)) = catalog::TRIGGERS.iter().find(|(trigger, _)| Some(*trigger) == filter.kind.as_deref())
        {
            filter.kind = Some((*kind).to_owned());
        }
        self.store.events(&filter, &view, window).await
    }

    pub async fn event(&self, caller: &Caller, id: &str) -> Result<StoredEvent> {
        let view = caller.view_by_id()?;
        let found = if id.contains('\0') { None } else { self.store.event(id, &view).await? };
        found.ok_or_else(|| Error::not_found("event", hookwright_model::text::clip(id, 100)))
    }

    /// How the hooks of today stand to a stored event.
    pub async fn explain(&self, caller: &Caller, id: &str) -> Result<Vec<Explanation>> {
        let StoredEvent { event, verdict, .. } = self.event(caller, id).await?;
        let snapshot = self.snapshot();
        let space = snapshot.space(&event.workspace)?;
        Ok(chain::explain(&space.hooks, &event, &verdict, space.root(&event)))
    }

    pub async fn sessions(&self, caller: &Caller, window: Window) -> Result<Page<Session>> {
        self.store.sessions(&caller.view()?, window).await
    }

    pub async fn stats(&self, caller: &Caller) -> Result<Stats> {
        caller.reads()?;
        self.store.stats(&caller.workspace).await
    }

    pub async fn activity(&self, caller: &Caller, span: Span) -> Result<Activity> {
        caller.reads()?;
        match (span.0.as_secs() / 60) as i64 {
            minutes @ 1..=43_200 => self.store.activity(&caller.workspace, minutes).await,
            _ => Err(Error::invalid("/span", "use a length from `1m` to `30d`")),
        }
    }

    /// Messages in order, read from the database as the reader takes them, so a slow reader costs no memory.
    /// Without `after`, a session is read from its beginning and a workspace from now on.
    pub async fn stream(
        &self,
        caller: &Caller,
        session: Option<String>,
        after: Option<i64>,
    ) -> Result<impl Stream<Item = Result<Vec<Message>>> + use<>> {
        let view = if session.is_some() { caller.view_by_id() } else { caller.view() }?;
        let now = self.store.position().await?;
        if let Some(after) = after {
            // As after a restore from a backup. To wait for that point would skip all that comes before it.
            if after > now {
                let detail = format!("history only goes up to {now}; connect again without Last-Event-ID");
                return Err(Error::new(Code::CursorPruned, detail));
            }
            self.store.check_cursor(after).await?;
        }
        let cursor = after.unwrap_or(if session.is_some() { 0 } else { now });
        let state = (self.clone(), caller.clone(), view, session, cursor);
        Ok(stream::try_unfold(state, move |(engine, caller, view, session, mut cursor)| async move {
            let mut head = engine.store.head();
            loop {
                let until = now.max(*head.borrow_and_update());
                if engine.stopping.is_cancelled() || !engine.still_knows(&caller) {
                    return Ok(None);
                }
                if cursor >= until {
                    engine.stopping.run_until_cancelled(head.changed()).await;
                    tokio::time::sleep(STREAM_PAUSE).await;
                    continue;
                }
                let (messages, next) = engine.store.feed(&view, session.as_deref(), cursor, until).await?;
                // A reader that falls behind the pruning is cut off, not given a gap.
                if session.is_none() {
                    engine.store.check_cursor(cursor).await?;
                }
                cursor = next;
                if !messages.is_empty() {
                    return Ok(Some((messages, (engine, caller, view, session, cursor))));
                }
            }
        }))
    }
}
