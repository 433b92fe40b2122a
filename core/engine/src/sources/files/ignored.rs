//! Which paths are passed over unless a pattern names them.

use std::path::{Path, PathBuf};

use ignore::{IncrementalIgnore, WalkBuilder};

pub struct Ignored {
    rules: Option<IncrementalIgnore>,
    /// The top of the repository, and the way from there to the workspace.
    top: PathBuf,
    inside: PathBuf,
}

impl Ignored {
    /// A workspace inside a larger repository follows its rules, unless they would leave nothing to watch.
    pub fn new(root: &Path) -> Self {
        let top = root.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(root);
        let mut ignored = Self::under(top, root);
        if top != root && ignored.has("", true) { Self::under(root, root) } else { ignored }
    }

    fn under(top: &Path, root: &Path) -> Self {
        let rules =
            WalkBuilder::new(top).hidden(false).ignore(false).require_git(false).parents(false).build_matchers().pop();
        Self { rules, top: top.into(), inside: root.strip_prefix(top).map(Into::into).unwrap_or_default() }
    }

    /// The folders outside the workspace's own that hold rules.
    pub fn other_folders(&self) -> Vec<PathBuf> {
        let above = self.inside.ancestors().skip(1).map(|folder| self.top.join(folder));
        above.chain([self.top.join(".git/info")]).collect()
    }

    pub fn holds_rules(file: &Path) -> bool {
        file.ends_with(".gitignore") || file.ends_with(".git/info/exclude")
    }

    pub fn has(&mut self, path: &str, is_folder: bool) -> bool {
        let from_top = self.inside.join(path);
        path.split('/').any(|part| part == ".git")
            || !is_folder && is_scratch(path.rsplit('/').next().unwrap_or(path))
            || self
                .rules
                .as_mut()
                .is_some_and(|rules| rules.matched(from_top.components().as_path(), is_folder).is_ignore())
    }

    /// The name of the outermost part of the path that is ignored.
    pub fn part<'p>(&mut self, path: &'p str, is_folder: bool) -> Option<&'p str> {
        if !self.has(path, is_folder) {
            return None;
        }
        let mut folders = path.match_indices('/').map(|(slash, _)| &path[..slash]);
        folders.find(|folder| self.has(folder, true)).unwrap_or(path).rsplit('/').next()
    }
}

/// The swap, lock and backup files that editors keep beside the one being edited.
fn is_scratch(name: &str) -> bool {
    let ends = ["~", ".swp", ".swo", ".swx", ".kate-swp", ".crswap", "___jb_tmp___", "___jb_old___"];
    ends.iter().any(|end| name.ends_with(end))
        || name.starts_with(".#")
        || name.starts_with(".goutputstream-")
        || name.starts_with('#') && name.ends_with('#')
}
