//! What every git host reports, and the events that it becomes.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::Mapped;

pub fn parse<'a, T: Deserialize<'a>>(body: &'a [u8]) -> Option<T> {
    serde_json::from_slice(body).ok()
}

/// Where something happened, and who did it.
#[derive(Clone)]
pub struct Origin {
    pub repository: Option<String>,
    pub actor: Option<String>,
}

pub enum Ref {
    Branch(String),
    Tag(String),
}

impl Ref {
    /// Gives nothing for other kinds of ref, such as notes.
    pub fn parse(full: &str) -> Option<Self> {
        let branch = full.strip_prefix("refs/heads/").map(|name| Self::Branch(name.to_owned()));
        branch.or_else(|| full.strip_prefix("refs/tags/").map(|name| Self::Tag(name.to_owned())))
    }
}

/// One ref that moved.
pub struct Change {
    pub name: Ref,
    /// Where it points now. Nothing, or all zeros, when it was deleted.
    pub after: Option<String>,
    /// The commit behind a tag, when the host names it. `after` is an annotated tag's own object.
    pub tagged: Option<String>,
    pub paths: Option<Vec<String>>,
}

impl Change {
    pub fn new(name: Ref, after: Option<String>) -> Self {
        Self { name, after, tagged: None, paths: None }
    }

    pub fn event(self, origin: Origin) -> Mapped {
        let (repository, actor) = (("repository", origin.repository.into()), ("actor", origin.actor.into()));
        match (self.name, self.after.filter(|sha| sha.bytes().any(|digit| digit != b'0'))) {
            (Ref::Branch(name), None) => ("git.ref_deleted", object([("branch", name.into()), repository, actor])),
            (Ref::Tag(name), None) => ("git.ref_deleted", object([("tag", name.into()), repository, actor])),
            (Ref::Branch(name), Some(sha)) => {
                let paths = ("paths", self.paths.into());
                ("git.push", object([("branch", name.into()), ("sha", sha.into()), repository, paths, actor]))
            }
            (Ref::Tag(name), Some(after)) => {
                let sha = self.tagged.filter(|sha| !sha.is_empty()).unwrap_or(after);
                ("git.tag", object([("tag", name.into()), ("sha", sha.into()), repository, actor]))
            }
        }
    }
}

#[derive(Deserialize)]
pub struct Commit {
    added: Option<Vec<String>>,
    modified: Option<Vec<String>>,
    removed: Option<Vec<String>>,
}

/// The files that a push touched, sorted. Gives nothing when the commits may not tell the whole story.
///
/// `cap` is the most commits that the host lists, which matters only when it states no total.
pub fn paths(commits: Option<Vec<Commit>>, total: Option<usize>, cap: usize) -> Option<Vec<String>> {
    let commits = commits.filter(|commits| !commits.is_empty())?;
    if total.map_or(commits.len() >= cap, |total| total > commits.len()) {
        return None;
    }
    let mut paths = Vec::new();
    for Commit { added, modified, removed } in commits {
        let lists = [added, modified, removed];
        if lists.iter().all(Option::is_none) {
            return None;
        }
        paths.extend(lists.into_iter().flatten().flatten());
    }
    paths.sort_unstable();
    paths.dedup();
    Some(paths)
}

pub struct PullRequest {
    /// `opened`, `updated`, `merged`, `closed`, `reopened` or `other`.
    pub action: &'static str,
    pub number: Option<u64>,
    pub target: Option<String>,
    pub source: Option<String>,
    pub sha: Option<String>,
}

impl PullRequest {
    pub fn event(self, origin: Origin) -> Mapped {
        let data = object([
            ("action", self.action.into()),
            ("number", self.number.into()),
            ("branch", self.target.into()),
            ("source_branch", self.source.into()),
            ("sha", self.sha.into()),
            ("repository", origin.repository.into()),
            ("actor", origin.actor.into()),
        ]);
        ("git.pull_request", data)
    }
}

/// Moves its values, where `json!` would copy them.
fn object<const N: usize>(fields: [(&str, Value); N]) -> Value {
    fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect::<Map<_, _>>().into()
}
