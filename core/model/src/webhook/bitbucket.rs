//! The payloads of Bitbucket Cloud and Bitbucket Data Center, which share no event name. Neither lists paths.

use super::{Mapped, change::parse};

pub fn map(event: &str, body: &[u8]) -> Option<Vec<Mapped>> {
    match event.split_once(':')? {
        ("repo", "push") => parse(body).map(cloud::push),
        ("pullrequest", action) => Some(vec![cloud::pull_request(action, parse(body)?)?]),
        ("repo", "refs_changed") => parse(body).map(data_center::push),
        ("pr", action) => Some(vec![data_center::pull_request(action, parse(body)?)]),
        ("diagnostics", "ping") => Some(vec![super::ping()]),
        _ => None,
    }
}

mod cloud {
    use serde::Deserialize;

    use crate::webhook::{
        Mapped,
        change::{Change, Origin, PullRequest, Ref},
    };

    #[derive(Deserialize)]
    pub struct Payload {
        push: Option<Push>,
        pullrequest: Option<Pull>,
        repository: Option<Repository>,
        actor: Option<Actor>,
    }

    #[derive(Deserialize)]
    struct Repository {
        full_name: Option<String>,
    }

    #[derive(Deserialize)]
    struct Actor {
        username: Option<String>,
        nickname: Option<String>,
    }

    #[derive(Deserialize)]
    struct Push {
        changes: Vec<Entry>,
    }

    #[derive(Deserialize)]
    struct Entry {
        old: Option<State>,
        new: Option<State>,
    }

    #[derive(Deserialize)]
    struct State {
        #[serde(rename = "type")]
        kind: String,
        name: String,
        target: Option<Commit>,
    }

    #[derive(Deserialize)]
    struct Commit {
        hash: String,
    }

    #[derive(Deserialize)]
    struct Pull {
        id: Option<u64>,
        source: Side,
        destination: Side,
    }

    #[derive(Deserialize)]
    struct Side {
        branch: Branch,
        commit: Option<Commit>,
    }

    #[derive(Deserialize)]
    struct Branch {
        name: Option<String>,
    }

    pub fn push(payload: Payload) -> Vec<Mapped> {
        let origin = origin(payload.repository, payload.actor);
        let event = |entry: Entry| {
            let (state, after) = match entry.new {
                Some(mut new) => new.target.take().map(|commit| (new, Some(commit.hash)))?,
                None => (entry.old?, None),
            };
            let name = if state.kind.ends_with("tag") { Ref::Tag(state.name) } else { Ref::Branch(state.name) };
            Some(Change::new(name, after).event(origin.clone()))
        };
        payload.push.into_iter().flat_map(|push| push.changes).filter_map(event).collect()
    }

    pub fn pull_request(action: &str, payload: Payload) -> Option<Mapped> {
        let action = match action {
            "created" => "opened",
            "updated" => "updated",
            "fulfilled" => "merged",
            "rejected" => "closed",
            _ => "other",
        };
        let Pull { id, source, destination } = payload.pullrequest?;
        let sha = source.commit.map(|commit| commit.hash);
        let pull = PullRequest { action, number: id, target: destination.branch.name, source: source.branch.name, sha };
        Some(pull.event(origin(payload.repository, payload.actor)))
    }

    fn origin(repository: Option<Repository>, actor: Option<Actor>) -> Origin {
        Origin {
            repository: repository.and_then(|repository| repository.full_name),
            actor: actor.and_then(|actor| actor.username.or(actor.nickname)),
        }
    }
}

mod data_center {
    use serde::Deserialize;

    use crate::webhook::{
        Mapped,
        change::{Change, Origin, PullRequest, Ref},
    };

    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    pub struct Push {
        changes: Vec<Entry>,
        to_commit: Option<Id>,
        repository: Option<Repository>,
        actor: Option<Actor>,
    }

    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Entry {
        #[serde(rename = "ref")]
        name: Option<Id>,
        ref_id: Option<String>,
        to_hash: Option<String>,
        #[serde(rename = "type")]
        kind: Option<String>,
    }

    #[derive(Deserialize)]
    struct Id {
        id: Option<String>,
    }

    #[derive(Deserialize)]
    struct Repository {
        slug: String,
        project: Project,
    }

    #[derive(Deserialize)]
    struct Project {
        key: String,
    }

    #[derive(Deserialize)]
    struct Actor {
        name: Option<String>,
    }

    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    pub struct PullPayload {
        pull_request: Pull,
        actor: Option<Actor>,
    }

    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Pull {
        id: Option<u64>,
        from_ref: Side,
        to_ref: Side,
    }

    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Side {
        display_id: Option<String>,
        latest_commit: Option<String>,
        repository: Option<Repository>,
    }

    pub fn push(push: Push) -> Vec<Mapped> {
        let origin = origin(push.repository, push.actor);
        // `toCommit` does not say which change it belongs to.
        let mut tagged = push.to_commit.and_then(|commit| commit.id).filter(|_| push.changes.len() == 1);
        let event = |entry: Entry| {
            let name = Ref::parse(&entry.name.and_then(|name| name.id).or(entry.ref_id)?)?;
            let after = if entry.kind.as_deref() == Some("DELETE") { None } else { Some(entry.to_hash?) };
            Some(Change { name, after, tagged: tagged.take(), paths: None }.event(origin.clone()))
        };
        push.changes.into_iter().filter_map(event).collect()
    }

    pub fn pull_request(action: &str, payload: PullPayload) -> Mapped {
        let action = match action {
            "opened" => "opened",
            "from_ref_updated" => "updated",
            "merged" => "merged",
            "declined" => "closed",
            _ => "other",
        };
        let Pull { id, from_ref: from, to_ref: to } = payload.pull_request;
        PullRequest { action, number: id, target: to.display_id, source: from.display_id, sha: from.latest_commit }
            .event(origin(to.repository, payload.actor))
    }

    fn origin(repository: Option<Repository>, actor: Option<Actor>) -> Origin {
        Origin {
            repository: repository.map(|Repository { slug, project }| format!("{}/{slug}", project.key)),
            actor: actor.and_then(|actor| actor.name),
        }
    }
}
