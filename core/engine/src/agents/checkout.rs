//! Reads where a folder stands in git. It runs before every tool call, so it reads two files and starts no `git`.

use std::{
    fs,
    path::{Path, PathBuf},
};

use hookwright_model::agents::{Place, remotes};

/// What is missing or unreadable is left out.
pub fn place_of(folder: &Path) -> Place {
    let text = |path: &Path| path.to_str().map(str::to_owned);
    let folder = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
    let mut place = Place { folder: text(&folder), ..Place::default() };
    let Some(top) = folder.ancestors().find(|above| above.join(".git").exists()) else { return place };
    place.checkout = text(top);

    let mut git = top.join(".git");
    // In a worktree or a submodule, `.git` is a file that names the real folder.
    if let Some(own) = pointer(&git, "gitdir:") {
        let common = pointer(&own.join("commondir"), "");
        place.main = common.as_deref().filter(|common| common.ends_with(".git")).and_then(Path::parent).and_then(text);
        git = common.unwrap_or(own);
    }
    place.remotes = fs::read(git.join("config")).ok().and_then(|config| remotes(&String::from_utf8_lossy(&config)));
    place
}

/// The folder that a one-line file names.
fn pointer(file: &Path, label: &str) -> Option<PathBuf> {
    file.parent()?.join(fs::read_to_string(file).ok()?.strip_prefix(label)?.trim()).canonicalize().ok()
}
