//! `episodicMemory.*`.

use std::collections::BTreeSet;

use hookwright_model::{
    Result,
    api::memory::{EpisodeFilter, EpisodicEvent, EpisodicEventIn},
    id,
};
use serde_json::{Value, json};

use super::{get, merged, only, unsupported};
use crate::{
    Space,
    input::{UNPAGED, typed},
};

/// A query gives at most this many of the newest events.
const MOST_EVENTS: usize = 5000;

fn event(EpisodicEvent { id, kind, agent, team, tags, payload, time }: EpisodicEvent) -> Value {
    json!({"id": id, "event_type": kind, "emitting_agent_id": agent, "team_id": team, "tags": tags, "payload": payload, "timestamp": time})
}

fn filter(asked: &Value) -> Result<EpisodeFilter> {
    let now = hookwright_store::now().timestamp_millis();
    let lately = get::<Option<f64>>(asked, "lastMinutes")?
        .map(|minutes| hookwright_store::time_at((now as f64 - minutes * 60_000.0) as i64));
    Ok(EpisodeFilter {
        kind: get(asked, "event_type")?,
        agent: get(asked, "emitting_agent_id")?,
        team: get(asked, "team_id")?,
        tags: get::<Option<Vec<String>>>(asked, "tags")?.filter(|tags| !tags.is_empty()).map(|tags| tags.join(",")),
        since: typed::<EpisodeFilter>(&only(asked, &["since"]))?.since.max(lately),
        uncompacted: false,
    })
}

pub async fn answer(space: &Space, operation: &str, frame: &Value) -> Result<Value> {
    let target = || {
        frame["swarmId"]
            .as_str()
            .filter(|_| frame["memoryId"].is_null())
            .map_or_else(|| get(frame, "memoryId"), |id| Ok(id.to_owned()))
    };
    Ok(match operation {
        "createMemory" => {
            let title = get(frame, "title")?;
            json!(space.edit_episode(&id::new("mem"), |episode| episode.title = title).await?)
        }
        "getMemory" => json!(space.episode_summary(&target()?).await?),
        "listMemories" => json!(space.episodes(UNPAGED).await?.items),
        "appendEvent" => {
            let input = EpisodicEventIn {
                kind: get(frame, "event_type")?,
                agent: get(frame, "emitting_agent_id")?,
                team: get(frame, "team_id")?,
                tags: get::<Option<_>>(frame, "tags")?.unwrap_or_default(),
                payload: frame["payload"].clone(),
            };
            event(space.append(&target()?, input).await?)
        }
        "queryEvents" => {
            let asked = merged(frame.clone(), &frame["filters"]);
            let count = get::<Option<usize>>(&asked, "lastCount")?.unwrap_or(MOST_EVENTS).min(MOST_EVENTS);
            let events = space.recent_events(&target()?, &filter(&asked)?, count).await?;
            let is_filtered =
                ["lastMinutes", "lastCount", "since", "tags", "event_type", "emitting_agent_id", "team_id"];
            let is_filtered = is_filtered.iter().any(|name| !asked[name].is_null());
            json!({"total": events.len(), "filtered": is_filtered, "events": events.into_iter().map(event).collect::<Vec<_>>()})
        }
        "getEventTypes" | "getTags" | "getAgents" => {
            let events = space.recent_events(&target()?, &EpisodeFilter::default(), MOST_EVENTS).await?;
            let words = events.into_iter().flat_map(|event| match operation {
                "getEventTypes" => vec![event.kind],
                "getAgents" => vec![event.agent],
                _ => event.tags,
            });
            json!(words.collect::<BTreeSet<_>>())
        }
        "archiveMemory" | "unarchiveMemory" | "updateTitle" => {
            let id = space.episode_summary(&target()?).await?.id;
            let title = (operation == "updateTitle").then(|| get(frame, "title")).transpose()?;
            let edited = space.edit_episode(&id, |episode| match title {
                Some(title) => episode.title = title,
                None => episode.archived = operation == "archiveMemory",
            });
            json!({"message": format!("`{}` was updated", edited.await?.id)})
        }
        _ => return Err(unsupported(operation)),
    })
}
