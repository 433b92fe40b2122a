//! Reading threads.

use std::collections::HashMap;

use hookwright_agent::api::{EntryKind, Thread, ThreadEntry, ThreadFilter};
use hookwright_llm::{Message, Role};
use hookwright_model::{
    Code, Error, Result,
    api::{EventFilter, Page, Paging, Window},
    text::clip,
};
use hookwright_store::{ThreadRow, View};

use super::SOURCE;
use crate::{Caller, Engine, dispatch::check_text};

/// How many of a thread's entries are read at a time.
const PAGE: usize = 100;
/// How far back a session's events are read.
const MOST_EVENTS: usize = 200;

pub fn view_of(workspace: &str) -> View {
    View { workspaces: Some(vec![workspace.to_owned()]), own: None }
}

impl Engine {
    pub async fn threads(&self, caller: &Caller, filter: ThreadFilter, window: Window) -> Result<Page<Thread>> {
        let view = caller.view()?;
        filter.agent.as_deref().map(|agent| check_text("/agent", agent)).transpose()?;
        let Page { items: rows, next } = self.store.threads(filter.agent.as_deref(), &view, window).await?;
        let mut items = Vec::new();
        for row in rows {
            items.push(self.with_run(row).await?);
        }
        Ok(Page { items, next })
    }

    pub async fn thread(&self, caller: &Caller, id: &str) -> Result<Thread> {
        self.with_run(self.thread_row(caller, id).await?).await
    }

    pub async fn thread_messages(&self, caller: &Caller, id: &str, window: Window) -> Result<Page<ThreadEntry>> {
        self.store.thread_entries(&self.thread_row(caller, id).await?, window).await
    }

    async fn thread_row(&self, caller: &Caller, id: &str) -> Result<ThreadRow> {
        let view = caller.view()?;
        let found = if check_text("", id).is_ok() { self.store.thread(id, &view).await? } else { None };
        found.ok_or_else(|| Error::not_found("thread", clip(id, 100)))
    }

    async fn with_run(&self, row: ThreadRow) -> Result<Thread> {
        let ThreadRow { workspace, id, agent, run: run_id, title, started_at, .. } = row;
        let run = self.store.run(&run_id, &View::default()).await?.map(|row| row.run);
        let (status, error) = (run.as_ref().map(|run| run.status), run.and_then(|run| run.error));
        Ok(Thread { id, workspace, title, agent, run_id, status, error, started_at })
    }

    /// Going on with a thread shows its history, so a token that reads only its own sessions must own it.
    pub(super) async fn may_join(&self, caller: &Caller, id: &str) -> Result<()> {
        check_text("/threadId", id)?;
        let Some(own) = caller.view()?.own.filter(|own| own.session.as_deref() != Some(id)) else { return Ok(()) };
        let filter = EventFilter { session: Some(id.to_owned()), ..EventFilter::default() };
        let events = self.store.events(&filter, &view_of(&caller.workspace), Window::newest(MOST_EVENTS)).await?.items;
        let mut senders = events.iter().filter_map(|stored| stored.event.sender.as_ref());
        if senders.any(|sender| *sender != own.sender && !sender.starts_with("hook:"))
            || (!events.is_empty() && events.iter().all(|stored| stored.event.sender.as_ref() != Some(&own.sender)))
        {
            return Err(Error::new(
                Code::Forbidden,
                "this thread is another token's; leave `threadId` out for a new one",
            ));
        }
        Ok(())
    }

    /// What a coding agent and other runs of our own said in the session, oldest first.
    pub(super) async fn said_before(&self, thread: &ThreadRow, latest: usize) -> Result<Vec<Message>> {
        let (kind, session) = (Some("session.message_persisted".to_owned()), Some(thread.id.clone()));
        let filter = EventFilter { kind, session, ..EventFilter::default() };
        let events = self.store.events(&filter, &view_of(&thread.workspace), Window::newest(MOST_EVENTS)).await?.items;
        let events = events.iter().rev().map(|stored| &stored.event).filter(|event| event.source != SOURCE);
        let outside = events.filter_map(|event| {
            let role = if event.text("role") == Some("assistant") { Role::Assistant } else { Role::User };
            Some((event.time, Message::new(role, event.text("text")?)))
        });
        let entries = self.latest_messages(thread, latest).await?;
        // A run's messages stay together, also where runs overlapped.
        let began: HashMap<String, _> = entries.iter().map(|entry| (entry.run_id.clone(), entry.time)).collect();
        let own = entries.into_iter().rev().filter_map(|entry| Some((began[&entry.run_id], entry.message?)));
        let mut said: Vec<_> = outside.chain(own).collect();
        said.sort_by_key(|(time, _)| *time);
        Ok(said.into_iter().map(|(_, message)| message).collect())
    }

    /// At least `count` of other runs' messages, if there are that many, newest first.
    async fn latest_messages(&self, thread: &ThreadRow, count: usize) -> Result<Vec<ThreadEntry>> {
        let (mut messages, mut window) = (Vec::new(), Some(Window::newest(PAGE)));
        while let Some(this) = window.filter(|_| messages.len() < count) {
            let Page { items, next } = self.store.thread_entries::<ThreadEntry>(thread, this).await?;
            messages.extend(
                items.into_iter().filter(|entry| entry.kind == EntryKind::Message && entry.run_id != thread.run),
            );
            window = next.is_some().then(|| Paging { limit: Some(PAGE), after: next }.window()).transpose()?;
        }
        Ok(messages)
    }
}
