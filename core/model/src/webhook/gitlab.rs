//! The payloads of GitLab.

use serde::Deserialize;

use super::{
    Mapped,
    change::{self, Change, Commit, Origin, PullRequest, Ref},
};

const MOST_COMMITS: usize = 20;

#[derive(Deserialize)]
struct Push {
    #[serde(rename = "ref")]
    name: String,
    after: String,
    checkout_sha: Option<String>,
    commits: Option<Vec<Commit>>,
    total_commits_count: Option<usize>,
    project: Option<Project>,
    user_username: Option<String>,
}

#[derive(Deserialize)]
struct Project {
    path_with_namespace: Option<String>,
}

#[derive(Deserialize)]
struct MergeRequest {
    object_attributes: Attributes,
    project: Option<Project>,
    user: Option<User>,
}

#[derive(Deserialize)]
struct Attributes {
    action: Option<String>,
    iid: Option<u64>,
    target_branch: Option<String>,
    source_branch: Option<String>,
    last_commit: Option<LastCommit>,
}

#[derive(Deserialize)]
struct LastCommit {
    id: Option<String>,
}

#[derive(Deserialize)]
struct User {
    username: Option<String>,
}

pub fn map(event: &str, body: &[u8]) -> Option<Mapped> {
    match event {
        "Push Hook" | "Tag Push Hook" => push(change::parse(body)?),
        "Merge Request Hook" => change::parse(body).map(merge_request),
        _ => None,
    }
}

fn push(push: Push) -> Option<Mapped> {
    let change = Change {
        name: Ref::parse(&push.name)?,
        after: Some(push.after),
        tagged: push.checkout_sha,
        paths: change::paths(push.commits, push.total_commits_count, MOST_COMMITS),
    };
    Some(change.event(origin(push.project, push.user_username)))
}

fn merge_request(MergeRequest { object_attributes: request, project, user }: MergeRequest) -> Mapped {
    let action = match request.action.as_deref() {
        Some("open") => "opened",
        Some("update") => "updated",
        Some("merge") => "merged",
        Some("close") => "closed",
        Some("reopen") => "reopened",
        _ => "other",
    };
    let sha = request.last_commit.and_then(|commit| commit.id);
    PullRequest { action, number: request.iid, target: request.target_branch, source: request.source_branch, sha }
        .event(origin(project, user.and_then(|user| user.username)))
}

fn origin(project: Option<Project>, actor: Option<String>) -> Origin {
    Origin { repository: project.and_then(|project| project.path_with_namespace), actor }
}
