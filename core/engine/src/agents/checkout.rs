//! Reads where a folder stands in git. It runs before every tool call, so it reads two files and starts no `git`.

use std::{
    collections::HashMap,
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

/// [`Place::links`] for these paths. A file that does not exist yet is placed by its folder.
pub fn links_among(paths: Vec<String>) -> Option<String> {
    /// They travel in a URL.
    const MOST: usize = 64;
    let link = |named: String| {
        let path = match named.strip_prefix("~/") {
            Some(rest) => std::env::home_dir()?.join(rest),
            None => Some(PathBuf::from(&named)).filter(|path| path.is_absolute())?,
        };
        let (above, real) = path.ancestors().find_map(|above| Some((above, above.canonicalize().ok()?)))?;
        let real: PathBuf = real.components().chain(path.strip_prefix(above).ok()?.components()).collect();
        let real = real.into_os_string().into_string().ok()?;
        (real != named).then_some((named, real))
    };
    let links: HashMap<_, _> = paths.into_iter().filter_map(link).take(MOST).collect();
    (!links.is_empty()).then(|| serde_json::json!(links).to_string())
}

/// The folder that a one-line file names.
fn pointer(file: &Path, label: &str) -> Option<PathBuf> {
    file.parent()?.join(fs::read_to_string(file).ok()?.strip_prefix(label)?.trim()).canonicalize().ok()
}
