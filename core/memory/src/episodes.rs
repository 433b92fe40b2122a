//! Episodic memories. One reads as the events appended to it, merged with the stream of the session that has its id.

use hookwright_model::{
    Code, Decision, Error, Result,
    api::{
        EventFilter, Page, StoredEvent, Window,
        memory::{Episode, EpisodeFilter, EpisodicEvent, EpisodicEventIn},
    },
    id,
};
use hookwright_store::{Own, View};

use crate::{
    Space,
    input::{check_key, check_label, check_size, found},
};

const KIND: &str = "episodic memory";
/// An event of this type stands in for all that came before it.
pub const COMPACTED: &str = "memory.compacted";
/// The source of the events that stand for direct calls of blocks. They are no part of what a session did.
pub const CALL_SOURCE: &str = "block";
const SCAN: usize = 200;

fn from_session(StoredEvent { event, .. }: StoredEvent) -> EpisodicEvent {
    let agent = event.text("agent_name").unwrap_or(&event.source).to_owned();
    let tags = (event.decision != Decision::None).then(|| event.decision.as_str().into()).into_iter().collect();
    EpisodicEvent { id: event.id, kind: event.kind, agent, team: None, tags, payload: event.data, time: event.time }
}

fn passes(event: &EpisodicEvent, filter: &EpisodeFilter) -> bool {
    let has_tag = |tags: &String| tags.split(',').any(|tag| event.tags.iter().any(|own| own == tag.trim()));
    filter.kind.as_ref().is_none_or(|kind| *kind == event.kind)
        && filter.agent.as_ref().is_none_or(|agent| *agent == event.agent)
        && (filter.team.is_none() || filter.team == event.team)
        && filter.tags.as_ref().is_none_or(has_tag)
        && filter.since.is_none_or(|since| event.time >= since)
}

impl Space {
    pub async fn episodes(&self, window: Window) -> Result<Page<Episode>> {
        self.read().objects(KIND, window).await
    }

    /// Newest first. An id that nothing has used reads as empty.
    pub async fn episode(&self, id: &str, filter: &EpisodeFilter, window: Window) -> Result<Page<EpisodicEvent>> {
        check_key("/id", id)?;
        let is_foreign = self.is_foreign(id).await?;
        let (mut kept, mut before) = (Vec::new(), Some(window.before));
        while let Some(from) = before.filter(|_| kept.len() <= window.limit) {
            let events;
            (events, before) = self.merged(id, Window { limit: SCAN, before: from }).await?;
            // A summary says as much about a session as its events.
            for (position, event) in events.into_iter().filter(|(_, event)| !is_foreign || event.kind != COMPACTED) {
                let is_first = event.kind == COMPACTED && !filter.uncompacted;
                if passes(&event, filter) {
                    kept.push((position, event));
                }
                if is_first {
                    before = None;
                    break;
                }
            }
        }
        Ok(Page::cut(kept, window))
    }

    /// What hides other senders' events in this session, if anything does.
    fn limit_in(&self, session: &str) -> Option<&Own> {
        let is_this = |other: &Option<String>| other.as_deref() == Some(session);
        self.scope.own.as_ref().filter(|own| !is_this(&own.session) && !is_this(&self.scope.granted))
    }

    /// Whether this is a session that somebody else began, and that the caller has not been given.
    async fn is_foreign(&self, id: &str) -> Result<bool> {
        let Some(own) = self.limit_in(id) else { return Ok(false) };
        Ok(self.read().session_opener(id, CALL_SOURCE).await?.is_some_and(|opener| opener != own.sender))
    }

    /// Refuses another sender's session. An id that no session has passes.
    pub async fn check_session(&self, id: &str) -> Result<()> {
        if self.is_foreign(id).await? {
            return Err(Error::new(Code::Forbidden, format!("`{id}` is another token's session")));
        }
        Ok(())
    }

    /// A stretch of both sources with nothing missing from either, and the position to go on from.
    async fn merged(&self, id: &str, window: Window) -> Result<(Vec<(i64, EpisodicEvent)>, Option<i64>)> {
        let view = View { workspaces: Some(vec![self.scope.workspace.clone()]), own: self.limit_in(id).cloned() };
        let filter = EventFilter { session: Some(id.into()), ..EventFilter::default() };
        let session = self.memory.store.events(&filter, &view, window).await?;
        let mut events = self.read().appended(id, window).await?;
        let session_floor = session.next.and(session.items.last()).map(|event| event.position);
        let floor = session_floor.max(events.get(window.limit).map(|(position, _)| *position));
        let done = session.items.into_iter().filter(|stored| stored.event.source != CALL_SOURCE);
        events.extend(done.map(|event| (event.position, from_session(event))));
        events.retain(|(position, _)| Some(*position) >= floor);
        events.sort_by_key(|(position, _)| std::cmp::Reverse(*position));
        Ok((events, floor))
    }

    /// The newest events that pass, oldest first.
    pub(crate) async fn recent_events(
        &self,
        id: &str,
        filter: &EpisodeFilter,
        count: usize,
    ) -> Result<Vec<EpisodicEvent>> {
        Ok(self.episode(id, filter, Window::newest(count)).await?.items.into_iter().rev().collect())
    }

    /// Makes the memory if it is new.
    pub async fn append(&self, id: &str, input: EpisodicEventIn) -> Result<EpisodicEvent> {
        check_label("/id", id)?;
        check_label("/type", &input.kind)?;
        check_size("/payload", &input)?;
        if input.kind == COMPACTED {
            self.check_session(id).await?;
        }
        let mut writer = self.write().await?;
        let time = writer.now();
        let mut episode = writer.read().object(KIND, id).await?.unwrap_or_else(|| blank(id, time));
        if episode.archived {
            return Err(Error::new(
                Code::Conflict,
                format!("the episodic memory `{id}` is archived; unarchive it first"),
            ));
        }
        let EpisodicEventIn { kind, agent, team, tags, payload } = input;
        let agent = agent.unwrap_or_else(|| self.scope.author.clone());
        let event = EpisodicEvent { id: id::new("epi"), kind, agent, team, tags, payload, time };
        episode.event_count += 1;
        writer.append(id, &event).await?;
        writer.put_object(KIND, id, &episode).await?;
        writer.commit().await.map(|()| event)
    }

    /// Removes what was appended. A session's own events stay in the history.
    pub async fn delete_episode(&self, id: &str) -> Result<()> {
        check_label("/id", id)?;
        let mut writer = self.write().await?;
        found(writer.delete_object(KIND, id).await?.then_some(()), KIND, id)?;
        writer.delete_appended(id).await?;
        writer.commit().await
    }

    pub(crate) async fn episode_summary(&self, id: &str) -> Result<Episode> {
        check_label("/id", id)?;
        if let Some(episode) = self.read().object(KIND, id).await? {
            return Ok(episode);
        }
        let session = self.recent_events(id, &EpisodeFilter::default(), 1).await?;
        found(session.first().map(|event| blank(id, event.time)), KIND, id)
    }

    /// Makes the memory if it is new.
    pub(crate) async fn edit_episode(&self, id: &str, edit: impl FnOnce(&mut Episode)) -> Result<Episode> {
        check_label("/id", id)?;
        let mut writer = self.write().await?;
        let mut episode = writer.read().object(KIND, id).await?.unwrap_or_else(|| blank(id, writer.now()));
        edit(&mut episode);
        check_key("/title", &episode.title)?;
        writer.put_object(KIND, id, &episode).await?;
        writer.commit().await.map(|()| episode)
    }
}

fn blank(id: &str, created_at: hookwright_model::Time) -> Episode {
    Episode { id: id.into(), title: id.into(), archived: false, event_count: 0, created_at }
}
