//! Files inside the workspace's folder. A path is resolved, links included, before it is judged.

use std::{
    collections::HashSet,
    fs::File,
    io::Read,
    path::{Component, Path, PathBuf},
};

use hookwright_model::{Code, Error, Result, patch::normalise_path, text::clip};
use ignore::{DirEntry, WalkBuilder};

use crate::Host;

/// Folders whose content is of no use to a model.
pub const CLUTTER: [&str; 11] =
    ["node_modules", ".git", "dist", "build", "target", "coverage", ".next", ".nuxt", ".cache", ".tmp", "tmp"];
/// A walk ends after this many entries.
const MOST_ENTRIES: usize = 200_000;

pub struct Workspace {
    pub root: PathBuf,
}

/// Does file work on a thread that may block.
pub async fn within<T: Send + 'static>(
    host: &dyn Host,
    work: impl FnOnce(&Workspace) -> Result<T> + Send + 'static,
) -> Result<T> {
    let root = host.root().ok_or_else(|| refusal("there is no workspace folder"))?.to_owned();
    let working = tokio::task::spawn_blocking(move || {
        let root = root.canonicalize().map_err(|error| file_error(&root.to_string_lossy(), error))?;
        work(&Workspace { root })
    });
    working.await.map_err(Error::internal)?
}

/// A path and where it really leads in the workspace, if a link takes it elsewhere.
pub fn link(root: &Path, path: &str) -> Option<(String, String)> {
    let workspace = Workspace { root: root.to_owned() };
    let real = workspace.name(&workspace.resolve(path).ok()?);
    (!real.is_empty() && real != normalise_path(path, root.to_str())).then(|| (normalise_path(path, None), real))
}

/// Something that could not be done, in words for the model or the operator.
pub fn refusal(detail: impl Into<String>) -> Error {
    Error::new(Code::Conflict, detail)
}

pub fn file_error(path: &str, cause: impl std::fmt::Display) -> Error {
    refusal(format!("{}: {cause}", clip(path, 300)))
}

impl Workspace {
    /// Where a path really leads. It need not exist yet.
    pub fn resolve(&self, path: &str) -> Result<PathBuf> {
        let whole = self.root.join(path);
        let known = whole.ancestors().find(|part| part.symlink_metadata().is_ok()).unwrap_or(&self.root);
        let rest = whole.strip_prefix(known).map_err(|error| file_error(path, error))?;
        let mut real = known.canonicalize().map_err(|error| file_error(path, error))?;
        if !real.starts_with(&self.root) || rest.components().any(|part| part == Component::ParentDir) {
            return Err(file_error(path, "this is outside the workspace"));
        }
        real.extend(rest.components());
        Ok(real)
    }

    /// From the workspace's folder.
    pub fn name(&self, path: &Path) -> String {
        path.strip_prefix(&self.root).unwrap_or(path).to_string_lossy().into_owned()
    }

    pub fn read(&self, path: &Path, most_bytes: u64) -> Result<String> {
        let name = self.name(path);
        let about = path.metadata().map_err(|error| file_error(&name, error))?;
        if !about.is_file() {
            return Err(file_error(&name, "this is not a file"));
        }
        if about.len() > most_bytes {
            return Err(file_error(&name, format!("this is larger than {most_bytes} bytes")));
        }
        let mut bytes = Vec::with_capacity(about.len() as usize + 1);
        let read = File::open(path).and_then(|file| file.take(most_bytes).read_to_end(&mut bytes));
        read.map_err(|error| file_error(&name, error))?;
        if bytes.contains(&0) {
            return Err(file_error(&name, "this is not text"));
        }
        Ok(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned())
    }

    /// The files in and below a folder, in path order, without links, clutter, and hidden or ignored ones.
    pub fn files(&self, folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
        let mut walk = self.walker(folder);
        walk.filter_entry(|entry| !is_clutter(entry));
        let entries = walk.build().flatten().take(MOST_ENTRIES);
        entries.filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file())).map(DirEntry::into_path)
    }

    /// What is directly in a folder, files first, without hidden or ignored entries.
    pub fn entries(&self, folder: &Path) -> Vec<DirEntry> {
        let mut entries: Vec<_> = self.walker(folder).max_depth(Some(1)).build().flatten().skip(1).collect();
        entries.sort_by_key(is_folder);
        entries
    }

    /// The names of the folders directly in one that are ignored, but not hidden.
    pub fn ignored_folders(&self, folder: &Path, shown: &[DirEntry]) -> Vec<String> {
        let shown: HashSet<_> = shown.iter().map(DirEntry::file_name).collect();
        let all = self.walker(folder).standard_filters(false).hidden(true).max_depth(Some(1)).build();
        let ignored = all.flatten().skip(1).filter(|entry| is_folder(entry) && !shown.contains(entry.file_name()));
        ignored.map(|entry| label(&entry)).collect()
    }

    /// A repository's rules end at its top. A folder that is none still has its `.gitignore` obeyed.
    fn walker(&self, folder: &Path) -> WalkBuilder {
        let mut walk = WalkBuilder::new(folder);
        walk.require_git(self.root.join(".git").exists()).git_global(false).sort_by_file_name(Ord::cmp);
        walk
    }
}

pub fn is_folder(entry: &DirEntry) -> bool {
    entry.file_type().is_some_and(|kind| kind.is_dir())
}

pub fn is_clutter(entry: &DirEntry) -> bool {
    is_folder(entry) && CLUTTER.iter().any(|name| entry.file_name() == *name)
}

/// An entry's name, with a slash if it is a folder.
pub fn label(entry: &DirEntry) -> String {
    format!("{}{}", entry.file_name().to_string_lossy(), if is_folder(entry) { "/" } else { "" })
}

/// A file's text between markers.
pub fn attachment(name: &str, text: &str) -> String {
    format!("--- {name} ---\n{}\n--- end of {name} ---", text.trim_end())
}
