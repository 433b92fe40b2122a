//! What is known of a workspace's files. A notification only says where to look: a change is a difference from this.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    fs::{self, Metadata},
    path::{Path, PathBuf},
    time::SystemTime,
};

use super::{
    ignored::Ignored,
    scope::{Audience, Scope},
};
use crate::sources::{
    stamp::{changed_at, hash, stamp},
    watch::{Batch, Watch},
};

/// A larger file's content is not compared.
const MOST_COMPARED_BYTES: u64 = 4 << 20;

pub struct Change {
    pub kind: &'static str,
    pub path: String,
    pub time: SystemTime,
    /// It was written again with the content that was last reported.
    pub is_same: bool,
    pub audience: Audience,
}

pub struct Tree {
    root: PathBuf,
    scope: Scope,
    pub watch: Watch,
    /// By path from the root.
    files: BTreeMap<Box<str>, u64>,
    folders: BTreeSet<Box<str>>,
    /// Of the files that have changed while watched.
    contents: HashMap<Box<str>, u64>,
    /// When the folder came, for files that came with one. Moving a folder does not change the times of its files.
    arrivals: HashMap<Box<str>, SystemTime>,
    pub problem: Option<String>,
}

impl Tree {
    /// Nothing is watched until the first [`Self::set_scope`].
    pub fn new(root: &Path, watch: Watch) -> Self {
        let (files, folders, contents, arrivals) = Default::default();
        Self {
            root: root.into(),
            scope: Scope::new(root, root, Vec::new()),
            watch,
            files,
            folders,
            contents,
            arrivals,
            problem: None,
        }
    }

    /// How many folders are watched, and how many files are known.
    pub fn size(&self) -> (usize, usize) {
        (self.folders.len(), self.files.len())
    }

    /// A file that only now comes into scope is not a new file.
    pub fn set_scope(&mut self, scope: Scope) {
        let mut earlier = std::mem::replace(&mut self.scope, scope);
        // A lack of watches shows in the scan.
        _ = self.watch.add(self.scope.ignored.other_folders());
        self.scan("", SystemTime::now(), Some(&mut earlier));
    }

    pub fn changes(&mut self, batch: Batch) -> Vec<Change> {
        let root = self.root.clone();
        let paths =
            batch.paths.iter().filter_map(|(path, time)| Some((path.strip_prefix(&root).ok()?.to_str()?, *time)));
        if batch.overflowed || batch.paths.iter().any(|(path, _)| Ignored::holds_rules(path)) {
            self.set_scope(self.scope.reloaded());
        }
        let mut changes = Vec::new();
        let mut scanned: Option<&str> = None;
        for (path, noticed) in paths {
            let found = fs::symlink_metadata(root.join(path)).ok();
            let is_folder = found.as_ref().is_some_and(Metadata::is_dir);
            let is_covered = scanned.is_some_and(|folder| Path::new(path).starts_with(folder));
            if !is_covered && (is_folder && self.scope.wants_folder(path) || self.folders.contains(path)) {
                self.scan(path, noticed, None);
                scanned = Some(path);
            }
            changes.extend(self.change(path, found.filter(|_| !is_folder), noticed));
        }
        changes
    }

    fn change(&mut self, path: &str, found: Option<Metadata>, noticed: SystemTime) -> Option<Change> {
        let (audience, arrived) = (self.scope.audience(path), self.arrivals.remove(path));
        let Some(found) = found.filter(|_| !audience.hooks.is_empty()) else {
            self.contents.remove(path);
            self.files.remove(path)?;
            return Some(Change { kind: "file.deleted", path: path.into(), time: noticed, is_same: false, audience });
        };
        let kind = match self.files.insert(path.into(), stamp(&found)) {
            None => "file.created",
            Some(earlier) if earlier == stamp(&found) => return None,
            Some(_) => "file.updated",
        };
        let is_compared = found.is_file() && found.len() <= MOST_COMPARED_BYTES;
        let is_same = match is_compared.then(|| fs::read(self.root.join(path))) {
            Some(Ok(bytes)) => {
                let content = hash(&bytes);
                self.contents.insert(path.into(), content) == Some(content)
            }
            _ => {
                self.contents.remove(path);
                false
            }
        };
        let time = changed_at(&found).max(arrived.unwrap_or(SystemTime::UNIX_EPOCH));
        Some(Change { kind, path: path.into(), time, is_same, audience })
    }

    /// Watches everything wanted below a folder, and has every file that differs from what is known looked at.
    fn scan(&mut self, top: &str, noticed: SystemTime, mut earlier: Option<&mut Scope>) {
        let prefix = if top.is_empty() { String::new() } else { format!("{top}/") };
        let below =
            self.files.range::<Box<str>, _>(Box::from(&*prefix)..).take_while(|(path, _)| path.starts_with(&prefix));
        let mut unseen_files: HashMap<_, _> = below.map(|(path, stamp)| (path.clone(), *stamp)).collect();
        let below =
            self.folders.range::<Box<str>, _>(Box::from(&*prefix)..).take_while(|path| path.starts_with(&prefix));
        let mut unseen_folders: BTreeSet<_> = below.chain(self.folders.get(top)).cloned().collect();
        if top.is_empty() {
            self.problem = None;
        }
        let folder = fs::symlink_metadata(self.root.join(top)).ok().filter(Metadata::is_dir);
        let is_folder = folder.is_some();
        let arrived = folder.filter(|_| !top.is_empty()).map(|folder| changed_at(&folder).min(noticed));
        let mut level: Vec<Box<str>> = Vec::from_iter((is_folder && self.scope.wants_folder(top)).then(|| top.into()));
        while !level.is_empty() {
            // The watch comes first, so that a file is either listed or notified.
            if let Err(problem) = self.watch.add(level.iter().map(|folder| self.root.join(&**folder))) {
                self.problem = Some(problem);
            }
            for folder in std::mem::take(&mut level) {
                for (path, entry) in self.entries(&folder) {
                    if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                        level.extend(self.scope.wants_folder(&path).then_some(path));
                    } else if !self.scope.audience(&path).hooks.is_empty()
                        && let Ok(found) = entry.metadata()
                    {
                        match unseen_files.remove(&path) {
                            Some(known) if known == stamp(&found) => {}
                            None if earlier.as_mut().is_some_and(|scope| scope.audience(&path).hooks.is_empty()) => {
                                self.files.insert(path, stamp(&found));
                            }
                            _ => {
                                self.arrivals.extend(arrived.map(|time| (path, time)));
                                self.watch.inbox.look_at(entry.path(), noticed);
                            }
                        }
                    }
                }
                unseen_folders.remove(&folder);
                self.folders.insert(folder);
            }
        }
        unseen_files.keys().for_each(|path| self.watch.inbox.look_at(self.root.join(&**path), noticed));
        for folder in unseen_folders.iter().rev() {
            self.folders.remove(folder);
            self.watch.remove(&self.root.join(&**folder));
        }
    }

    /// A name that is not UTF-8 cannot go in an event, and is passed over.
    fn entries(&self, folder: &str) -> Vec<(Box<str>, fs::DirEntry)> {
        let slash = if folder.is_empty() { "" } else { "/" };
        let entries = fs::read_dir(self.root.join(folder)).into_iter().flatten().flatten();
        entries
            .filter_map(|entry| Some(([folder, slash, entry.file_name().to_str()?].concat().into(), entry)))
            .collect()
    }
}
