//! Which files and folders the hooks of a workspace ask to have watched.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use globset::GlobSet;
use hookwright_model::matching::{Compiled, globs};

use super::ignored::Ignored;

const WILDCARDS: [char; 5] = ['*', '?', '[', '{', '\\'];

/// What one hook asks for.
#[derive(Clone)]
pub struct Interest {
    pub hook: Arc<Compiled>,
    patterns: Vec<Pattern>,
    ignore: GlobSet,
}

#[derive(Clone)]
struct Pattern {
    text: String,
    glob: GlobSet,
}

impl Interest {
    pub fn new(hook: Arc<Compiled>, root: &Path) -> Self {
        let when = &hook.declared.hook.when;
        let folder = format!("{}/", root.display());
        let relative =
            |glob: &String| glob.strip_prefix(&folder).or(glob.strip_prefix("./")).unwrap_or(glob).to_owned();
        let patterns = when.patterns.as_ref().map_or(vec!["**".into()], |list| list.iter().map(relative).collect());
        let ignore: Vec<_> = when.ignore.iter().flatten().map(relative).collect();
        // Both lists compiled when the hook was saved.
        let compile =
            |text: String| Pattern { glob: globs("patterns", std::slice::from_ref(&text)).unwrap_or_default(), text };
        let (patterns, ignore) =
            (patterns.into_iter().map(compile).collect(), globs("ignore", &ignore).unwrap_or_default());
        Self { hook, patterns, ignore }
    }
}

impl Pattern {
    /// Whether a file somewhere below the folder can match.
    fn reaches(&self, folder: &str) -> bool {
        let mut parts = self.text.split('/').peekable();
        for name in folder.split('/') {
            match parts.next() {
                Some(part) if part.is_empty() || part.contains("**") || part.contains('{') => return true,
                Some(part) if parts.peek().is_some() && (part == name || part.contains(WILDCARDS)) => {}
                _ => return false,
            }
        }
        true
    }

    /// Whether it spells this name out, as `dist/**`, `{dist,out}/*` and `.env*` do.
    fn spells(&self, name: &str) -> bool {
        self.text.split(['/', '{', ',', '}']).any(|part| part.trim_matches('*') == name)
    }
}

pub struct Scope {
    root: PathBuf,
    interests: Vec<Interest>,
    pub ignored: Ignored,
    /// The server's own data folder, which every event writes to.
    data: PathBuf,
}

/// The hooks that ask for a file.
pub struct Audience {
    pub hooks: Vec<Arc<Compiled>>,
    /// The file is ignored, so no other hook may see it.
    pub is_private: bool,
}

impl Scope {
    pub fn new(root: &Path, data: &Path, interests: Vec<Interest>) -> Self {
        Self { root: root.into(), interests, ignored: Ignored::new(root), data: data.into() }
    }

    /// The same hooks, with the ignore files read again.
    pub fn reloaded(&self) -> Self {
        Self::new(&self.root, &self.data, self.interests.clone())
    }

    pub fn wants_folder(&mut self, folder: &str) -> bool {
        if folder.is_empty() {
            return true;
        }
        let ignored = self.ignored.part(folder, true);
        let mut patterns = self.interests.iter().flat_map(|interest| &interest.patterns);
        patterns.any(|pattern| pattern.reaches(folder) && ignored.is_none_or(|name| pattern.spells(name)))
            && self.root.join(folder) != self.data
    }

    pub fn audience(&mut self, file: &str) -> Audience {
        let mut audience = Audience { hooks: Vec::new(), is_private: false };
        let mut ignored = None;
        for index in 0..self.interests.len() {
            for number in 0..self.interests[index].patterns.len() {
                let interest = &self.interests[index];
                if !interest.patterns[number].glob.is_match(file) || interest.ignore.is_match(file) {
                    continue;
                }
                let ignored = *ignored.get_or_insert_with(|| self.ignored.part(file, false));
                if ignored.is_none_or(|name| self.names(&self.interests[index].patterns[number].clone(), file, name)) {
                    audience.hooks.push(self.interests[index].hook.clone());
                    audience.is_private = ignored.is_some();
                    break;
                }
            }
        }
        audience
    }

    /// Whether a pattern names the ignored part of a path: `dist/**` names `dist`, and `*.log` names `a.log` if every
    /// such file is ignored. `**/*.js` names nothing in `node_modules`.
    fn names(&mut self, pattern: &Pattern, file: &str, ignored: &str) -> bool {
        let (folder, name) = file.split_at(file.rfind('/').map_or(0, |slash| slash + 1));
        let last = pattern.text.rsplit('/').next().unwrap_or_default();
        // Of `*.{log,txt}`, the choice that this file has.
        let ending = name.rsplit_once('.').map(|(_, ending)| ending).filter(|ending| pattern.spells(ending));
        let last = match (last.split_once('{'), ending) {
            (Some((start, _)), Some(ending)) => [start, ending].concat(),
            _ => last.to_owned(),
        };
        pattern.spells(ignored)
            || name == ignored
                && last.contains(|c| c != '*')
                && self.ignored.has(&[folder, &last.replace('*', "\u{1}")].concat(), false)
    }
}
