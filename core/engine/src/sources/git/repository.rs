//! Asks the `git` program about a workspace's repository.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use hookwright_model::text::clip;
use serde_json::{Value, json};

use super::reflog::{Entry, Kind};

const LONGEST_MESSAGE: usize = 64 << 10;

/// The git folder that all worktrees of the repository share, or nothing if the folder is in no repository.
pub fn find(root: &Path) -> Result<Option<PathBuf>, String> {
    let common = match git(root, &["rev-parse", "--path-format=absolute", "--git-common-dir"]) {
        Ok(common) => PathBuf::from(common),
        Err(error) if error.contains("not a git repository") => return Ok(None),
        Err(error) => return Err(format!("The repository cannot be read: {error}")),
    };
    if common.join("reftable").is_dir() {
        Err("The repository keeps its refs in a reftable, which cannot be watched. Run `git refs migrate --ref-format=files`.".into())
    } else if git(root, &["config", "--type=bool-or-str", "core.logAllRefUpdates"]).is_ok_and(|logs| logs == "false") {
        Err("The repository keeps no reflog, so its commits cannot be seen. Run `git config core.logAllRefUpdates true`.".into())
    } else {
        Ok(Some(common))
    }
}

/// The type and data of an entry's event. Paths are relative to the workspace's folder, and null if git cannot list them.
pub fn describe(root: &Path, entry: &Entry) -> (&'static str, Value) {
    let paths = |args: &[&str]| {
        let listed = git(root, &[args, &["--name-only", "--no-renames", "--relative", "-z", "--"]].concat()).ok()?;
        let mut paths: Vec<String> = listed.split('\0').filter(|path| !path.is_empty()).map(Into::into).collect();
        paths.sort_unstable();
        paths.dedup();
        Some(paths)
    };
    let (branch, sha) = (&entry.branch, entry.new.as_str());
    match &entry.kind {
        Kind::Commit(_) => {
            let commit =
                git(root, &["log", "-1", "--no-show-signature", "--format=%an%n%B", sha, "--"]).unwrap_or_default();
            let (author, message) = commit.split_once('\n').unwrap_or((&entry.actor, ""));
            let paths = paths(&["diff-tree", "-r", "--root", "--no-commit-id", "--diff-merges=first-parent", sha]);
            let message = clip(message, LONGEST_MESSAGE);
            ("git.commit", json!({"branch": branch, "sha": sha, "message": message, "author": author, "paths": paths}))
        }
        Kind::Push(remote) => {
            let paths = match &entry.old {
                Some(old) => paths(&["diff-tree", "-r", old, sha]),
                // A new branch brings the commits that the remote's other branches lack.
                None => {
                    let itself = format!("--exclude={remote}/{}", branch.as_deref().unwrap_or_default());
                    let (head, others) = (format!("--exclude={remote}/HEAD"), format!("--remotes={remote}"));
                    let log =
                        ["log", "--no-show-signature", "--format=", "--root", sha, "--not", &itself, &head, &others];
                    paths(&log).filter(|paths| !paths.is_empty())
                }
            };
            let url = git(root, &["remote", "get-url", "--push", "--", remote]).ok();
            let repository = url.as_deref().map(repository_name);
            (
                "git.push",
                json!({"branch": branch, "sha": sha, "repository": repository, "paths": paths, "actor": entry.actor}),
            )
        }
    }
}

/// The folder that stands for the workspace's in another worktree of its repository.
pub fn folder_in_worktree(root: &Path, git_folder: &Path) -> Option<PathBuf> {
    let dot_git = match fs::read_to_string(git_folder.join("gitdir")) {
        Ok(link) => git_folder.join(link.trim_end()),
        Err(_) => Some(git_folder).filter(|folder| folder.ends_with(".git"))?.to_owned(),
    };
    let folder = dot_git.parent()?.join(git(root, &["rev-parse", "--show-prefix"]).ok()?);
    folder.canonicalize().ok().filter(|folder| folder != root)
}

/// `owner/name`, as a git host would send it. For a remote on disk, its folder's name.
fn repository_name(url: &str) -> &str {
    let url = url.trim_end_matches('/').trim_end_matches(".git");
    match (url.split_once("://"), url.split_once(':')) {
        (Some((scheme, address)), _) if scheme != "file" => address.split_once('/').map_or("", |(_, path)| path),
        (None, Some((host, path))) if !host.contains('/') => path.trim_start_matches('/'),
        _ => url.trim_end_matches('/').rsplit('/').next().unwrap_or(url),
    }
}

fn git(root: &Path, args: &[&str]) -> Result<String, String> {
    let mut command = Command::new("git");
    command.arg("-C").arg(root).args(args).stdin(Stdio::null());
    command.env("LC_ALL", "C").env("GIT_NO_LAZY_FETCH", "1").env_remove("GIT_DIR").env_remove("GIT_WORK_TREE");
    let output =
        command.output().map_err(|error| format!("`git` cannot be started ({error}). Install it on the server."))?;
    let text = |bytes| String::from_utf8_lossy(bytes).trim_end_matches('\n').to_owned();
    if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_remote_is_named_without_its_host_or_password() {
        for (url, name) in [
            ("https://me:secret@example.com/acme/app.git", "acme/app"),
            ("git@example.com:acme/tools/app.git", "acme/tools/app"),
            ("ssh://git@example.com:22/acme/app/", "acme/app"),
            ("/srv/git/app.git", "app"),
            ("file:///srv/app/.git", "app"),
        ] {
            assert_eq!(super::repository_name(url), name);
        }
    }
}
