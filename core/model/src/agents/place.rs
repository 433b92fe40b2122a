//! Which workspace an agent works in.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use utoipa::IntoParams;

/// What the adapter sees around the agent's folder. The server may be on another machine, so it cannot look itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Place {
    /// The agent's folder, with links resolved. Defaults to the payload's `cwd`.
    pub folder: Option<String>,
    /// The top of the git checkout that holds that folder.
    pub checkout: Option<String>,
    /// If that checkout is a linked worktree: the top of the main one.
    pub main: Option<String>,
    /// The checkout's remotes, as `host/path`, separated by spaces.
    pub remotes: Option<String>,
    /// A JSON object that maps each path of the tool's input that goes through a link to the real one.
    pub links: Option<String>,
}

/// Where an agent's events belong.
#[derive(Debug, PartialEq)]
pub struct Found<'a, W> {
    pub workspace: Option<&'a W>,
    /// The agent's own copy of the workspace's folder; without a workspace, its repository.
    pub root: Option<PathBuf>,
}

impl Place {
    /// Picks by folder or worktree, then by remote. `place_of` is called only for the last.
    pub fn find<'a, W>(
        &self,
        workspaces: &'a [W],
        folder_of: impl Fn(&W) -> &Path,
        place_of: impl Fn(&W) -> Self,
    ) -> Found<'a, W> {
        let (folder, checkout) = (self.folder.as_ref().map(Path::new), self.checkout.as_ref().map(Path::new));
        let depth = |workspace: &&W| folder_of(workspace).as_os_str().len();
        let holding =
            |path: &Path| workspaces.iter().filter(|each| path.starts_with(folder_of(each))).max_by_key(depth);
        let own = |workspace: &'a W| (workspace, folder_of(workspace).to_owned());
        let direct = folder.and_then(holding);

        // The workspace that holds the same spot in another checkout, whose top is `top`.
        let mirrored = |workspace: &'a W, top: &Path| {
            let (checkout, theirs) = (checkout?, folder_of(workspace));
            let inside = theirs.strip_prefix(top).ok().or(top.starts_with(theirs).then_some(Path::new("")))?;
            let root: PathBuf = checkout.components().chain(inside.components()).collect();
            folder?.starts_with(&root).then_some((workspace, root))
        };
        let deepest = |(workspace, _): &(&W, PathBuf)| depth(workspace);
        let by_worktree = || {
            let main = Path::new(self.main.as_ref()?);
            workspaces.iter().filter_map(|workspace| mirrored(workspace, main)).max_by_key(deepest)
        };
        let by_remote = || {
            let ours: Vec<&str> = self.remotes.as_ref()?.split(' ').collect();
            let clones = workspaces.iter().filter_map(|workspace| {
                let theirs = place_of(workspace);
                let top = theirs.checkout?;
                // A clone of the workspace's own folder has that folder as its remote.
                let folder = remote_name(&top);
                let names = theirs.remotes.iter().flat_map(|remotes| remotes.split(' '));
                let shared = names.chain([folder.as_str()]).any(|remote| ours.contains(&remote));
                mirrored(workspace, Path::new(&top)).filter(|_| shared)
            });
            clones.max_by_key(deepest)
        };
        // A worktree may be a workspace in its own right, or may merely sit inside one.
        let in_checkout = direct.filter(|workspace| checkout.is_some_and(|top| folder_of(workspace).starts_with(top)));
        match in_checkout.map(own).or_else(by_worktree).or(direct.map(own)).or_else(by_remote) {
            Some((workspace, root)) => Found { workspace: Some(workspace), root: Some(root) },
            None => Found { workspace: None, root: checkout.or(folder).map(Path::to_owned) },
        }
    }
}

/// The remotes in the text of a git config file, as `host/path`, whichever protocol and user they name.
pub fn remotes(config: &str) -> Option<String> {
    let mut in_remote = false;
    let urls = config.lines().map(str::trim).filter_map(|line| {
        if line.starts_with('[') {
            in_remote = line.starts_with("[remote ");
        }
        let (key, url) = line.split_once('=')?;
        (in_remote && key.trim().eq_ignore_ascii_case("url")).then(|| remote_name(url.trim().trim_matches('"')))
    });
    Some(urls.collect::<Vec<_>>().join(" ")).filter(|all| !all.is_empty())
}

fn remote_name(url: &str) -> String {
    let (authority, path) = match url.split_once("://") {
        Some((_, rest)) => rest.split_once('/').unwrap_or((rest, "")),
        None => url.split_once(':').unwrap_or(("", url)),
    };
    let host = authority.rsplit('@').next().and_then(|host| host.split(':').next()).unwrap_or_default();
    format!("{host}/{}", path.trim_matches('/').trim_end_matches(".git").trim_end_matches(['/', '.']))
        .to_lowercase()
        .replace(' ', "%20")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_remote_has_one_name_and_no_password() {
        for url in [
            "git@Example.com:Acme/app.git",
            "https://me:secret@example.com/acme/app/",
            "ssh://git@example.com:22/acme/app",
        ] {
            let config = format!("[submodule \"x\"]\r\n\turl = other\r\n[remote \"origin\"]\r\n\turl = {url}\r\n");
            assert_eq!(remotes(&config).as_deref(), Some("example.com/acme/app"));
        }
    }

    #[test]
    fn the_nearest_workspace_wins_in_any_checkout() {
        let workspaces = [PathBuf::from("/repo"), PathBuf::from("/repo/web")];
        let place = |folder: &str, checkout: &str, main: &str, remotes: &str| {
            let some = |text: &str| Some(text.to_owned()).filter(|text| !text.is_empty());
            let (folder, checkout, main, remotes) = (some(folder), some(checkout), some(main), some(remotes));
            Place { folder, checkout, main, remotes, links: None }
        };
        for (agent, workspace, root) in [
            (place("/repo/web/src", "/repo", "", ""), Some("/repo/web"), "/repo/web"),
            (place("/repo/vendor/lib", "/repo/vendor/lib", "", "h/lib"), Some("/repo"), "/repo"),
            (place("/tree/web", "/tree", "/repo", ""), Some("/repo/web"), "/tree/web"),
            (place("/repo/.trees/a/src", "/repo/.trees/a", "/repo", ""), Some("/repo"), "/repo/.trees/a"),
            (place("/clone/src", "/clone", "", "h/fork h/app"), Some("/repo"), "/clone"),
            (place("/repo2/src", "/repo2", "", "h/other"), None, "/repo2"),
        ] {
            let found = agent.find(&workspaces, |path| path, |_| place("", "/repo", "", "h/app"));
            assert_eq!(found.workspace.and_then(|path| path.to_str()), workspace, "{agent:?}");
            assert_eq!(found.root.unwrap().to_str(), Some(root));
        }
    }
}
