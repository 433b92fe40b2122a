//! The payloads of GitHub, and of Gitea and Forgejo, which follow its form.

use serde::Deserialize;

use super::{
    Mapped,
    change::{self, Change, Commit, Origin, PullRequest, Ref},
};

#[derive(Clone, Copy, PartialEq)]
pub enum Host {
    Github,
    Gitea,
}

#[derive(Deserialize)]
struct Payload {
    #[serde(rename = "ref")]
    name: Option<String>,
    ref_type: Option<String>,
    after: Option<String>,
    forced: Option<bool>,
    commits: Option<Vec<Commit>>,
    total_commits: Option<usize>,
    head_commit: Option<HeadCommit>,
    action: Option<String>,
    number: Option<u64>,
    pull_request: Option<Pull>,
    repository: Option<Repository>,
    sender: Option<User>,
}

#[derive(Deserialize)]
struct HeadCommit {
    id: Option<String>,
}

#[derive(Deserialize)]
struct Repository {
    full_name: Option<String>,
}

#[derive(Deserialize)]
struct User {
    login: Option<String>,
}

#[derive(Deserialize)]
struct Pull {
    number: Option<u64>,
    merged: Option<bool>,
    base: Side,
    head: Side,
}

#[derive(Deserialize)]
struct Side {
    #[serde(rename = "ref")]
    branch: Option<String>,
    sha: Option<String>,
}

pub fn map(host: Host, event: &str, body: &[u8]) -> Option<Mapped> {
    let read = match event {
        "ping" => return Some(super::ping()),
        "push" => push,
        "pull_request" => pull_request,
        // Gitea sends no push for a deleted branch. Every other `create` and `delete` has a push for a twin.
        "delete" if host == Host::Gitea => deleted_branch,
        _ => return None,
    };
    let mut payload: Payload = change::parse(body)?;
    let origin = Origin {
        repository: payload.repository.take().and_then(|repository| repository.full_name),
        actor: payload.sender.take().and_then(|sender| sender.login),
    };
    read(host, payload, origin)
}

fn push(host: Host, payload: Payload, origin: Origin) -> Option<Mapped> {
    let cap = if host == Host::Github { 2048 } else { 5 };
    // A forced push does not list the files of the commits that it discards.
    let commits = payload.commits.filter(|_| payload.forced != Some(true));
    let change = Change {
        name: Ref::parse(&payload.name?)?,
        after: Some(payload.after?),
        tagged: payload.head_commit.and_then(|commit| commit.id),
        paths: change::paths(commits, payload.total_commits, cap),
    };
    Some(change.event(origin))
}

fn deleted_branch(_: Host, payload: Payload, origin: Origin) -> Option<Mapped> {
    let name = payload.name.filter(|_| payload.ref_type.as_deref() == Some("branch"))?;
    Some(Change::new(Ref::parse(&name).unwrap_or(Ref::Branch(name)), None).event(origin))
}

fn pull_request(_: Host, payload: Payload, origin: Origin) -> Option<Mapped> {
    let pull = payload.pull_request?;
    let action = match payload.action.as_deref() {
        Some("opened") => "opened",
        Some("synchronize" | "synchronized") => "updated",
        Some("closed") if pull.merged == Some(true) => "merged",
        Some("closed") => "closed",
        Some("reopened") => "reopened",
        _ => "other",
    };
    let number = pull.number.or(payload.number);
    let (target, source, sha) = (pull.base.branch, pull.head.branch, pull.head.sha);
    Some(PullRequest { action, number, target, source, sha }.event(origin))
}
