//! Commits and pushes, from the logs in which git records why each of its refs moved.

use std::{
    collections::{HashMap, HashSet},
    fs,
    path::{Path, PathBuf},
    time::SystemTime,
};

use crate::sources::{
    stamp::{changed_at, hash, stamp},
    watch::Watch,
};

#[derive(Debug)]
pub struct Entry {
    pub kind: Kind,
    /// Nothing for a commit on a detached `HEAD`.
    pub branch: Option<String>,
    /// Nothing for a new branch.
    pub old: Option<String>,
    pub new: String,
    pub actor: String,
    /// Seconds, as git wrote them.
    pub logged: u64,
    pub time: SystemTime,
}

#[derive(Debug, PartialEq)]
pub enum Kind {
    /// With the git folder of the worktree where it was made.
    Commit(Option<PathBuf>),
    /// With the name of the remote.
    Push(String),
}

/// Lines are remembered, not offsets, since git rewrites a log when it prunes and moves it when it renames a branch.
pub struct Reflogs {
    /// The git folder that all worktrees share.
    pub common: PathBuf,
    stamps: HashMap<PathBuf, u64>,
    seen: HashSet<u64>,
}

impl Reflogs {
    pub fn new(common: PathBuf) -> Self {
        Self { common, stamps: HashMap::new(), seen: HashSet::new() }
    }

    /// The entries that no earlier call returned, oldest first. Also watches the folders where more can appear.
    pub fn read(&mut self, watch: &mut Watch) -> Result<Vec<Entry>, String> {
        let (logs, worktrees) = (self.common.join("logs"), self.common.join("worktrees"));
        watch.add([self.common.clone(), worktrees.clone(), logs.clone(), logs.join("refs")])?;
        let mut git_folders = vec![self.common.clone()];
        git_folders.extend(children(&worktrees));
        watch.add(git_folders.iter().flat_map(|folder| [folder.clone(), folder.join("logs")]))?;

        // A commit is the same line in its worktree's log and in its branch's.
        let mut found: Vec<(u64, Entry)> = Vec::new();
        for folder in git_folders {
            // Git logs a checkout before it moves `HEAD`, so in this order the log is never behind.
            let head = fs::read_to_string(folder.join("HEAD")).unwrap_or_default();
            let (lines, time) = self.changed(&folder.join("logs/HEAD"));
            let mut branch = head.trim_end().strip_prefix("ref: refs/heads/");
            let mut commits = Vec::new();
            // The branch's own log is the better witness, but the branch may have been deleted since.
            for line in lines.lines().rev() {
                branch = branch_before(reason(line), branch);
                if is_commit(reason(line)) && !self.seen.contains(&hash(&line)) {
                    let entry = parse(line, Kind::Commit(Some(folder.clone())), branch, time);
                    commits.extend(entry.map(|entry| (hash(&line), entry)));
                }
            }
            found.extend(commits.into_iter().rev());
        }
        let places: HashMap<u64, usize> = found.iter().enumerate().map(|(place, (key, _))| (*key, place)).collect();
        for (branch, log) in logs_below(&logs.join("refs/heads"), watch)? {
            let (lines, time) = self.changed(&log);
            for line in lines.lines().filter(|line| is_commit(reason(line))) {
                match places.get(&hash(&line)) {
                    Some(place) => found[*place].1.branch = Some(branch.clone()),
                    None => found
                        .extend(parse(line, Kind::Commit(None), Some(&branch), time).map(|entry| (hash(&line), entry))),
                }
            }
        }
        for (name, log) in logs_below(&logs.join("refs/remotes"), watch)? {
            let Some((remote, branch)) = name.split_once('/').filter(|(_, branch)| *branch != "HEAD") else { continue };
            let (lines, time) = self.changed(&log);
            // What came before a remote was renamed was reported under its old name.
            let lines = lines.rsplit("\tremote: renamed ").next().unwrap_or_default().lines();
            let pushes = lines.filter(|line| reason(line) == "update by push");
            found.extend(pushes.filter_map(|line| {
                Some((hash(&(&name, line)), parse(line, Kind::Push(remote.into()), Some(branch), time)?))
            }));
        }
        let mut entries: Vec<_> =
            found.into_iter().filter_map(|(key, entry)| self.seen.insert(key).then_some(entry)).collect();
        entries.sort_by_key(|entry| entry.logged);
        Ok(entries)
    }

    /// A log's whole lines and when it was written, or no lines if it is as it was.
    fn changed(&mut self, log: &Path) -> (String, SystemTime) {
        match fs::metadata(log) {
            Ok(found) if self.stamps.insert(log.into(), stamp(&found)) != Some(stamp(&found)) => {
                let mut text = String::from_utf8_lossy(&fs::read(log).unwrap_or_default()).into_owned();
                text.truncate(text.rfind('\n').unwrap_or(0));
                (text, changed_at(&found))
            }
            _ => (String::new(), SystemTime::UNIX_EPOCH),
        }
    }
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// Each log with the name of its ref.
fn logs_below(top: &Path, watch: &mut Watch) -> Result<Vec<(String, PathBuf)>, String> {
    let (mut logs, mut level) = (Vec::new(), vec![top.to_owned()]);
    while !level.is_empty() {
        watch.add(level.clone())?;
        let (folders, files): (Vec<_>, Vec<_>) =
            level.iter().flat_map(|folder| children(folder)).partition(|path| path.is_dir());
        logs.extend(files.into_iter().filter_map(|log| Some((log.strip_prefix(top).ok()?.to_str()?.to_owned(), log))));
        level = folders;
    }
    logs.retain(|(name, _)| !name.ends_with(".lock"));
    Ok(logs)
}

fn reason(line: &str) -> &str {
    line.split_once('\t').map_or("", |(_, reason)| reason)
}

/// The branch that `HEAD` was on before it moved for this reason.
fn branch_before<'a>(reason: &'a str, after: Option<&'a str>) -> Option<&'a str> {
    let is_commit_id = |name: &str| name.len() >= 40 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
    match reason.strip_prefix("checkout: moving from ") {
        Some(names) => names.split(' ').next().filter(|name| !is_commit_id(name)),
        // A rebase works on a detached `HEAD`.
        None if reason.contains("): returning to refs/") => None,
        None => after,
    }
}

/// A checkout, a reset, a fast-forward and a rebase move a branch without making new work.
fn is_commit(reason: &str) -> bool {
    let (action, detail) = reason.split_once(": ").unwrap_or((reason.trim_end_matches(':'), ""));
    match action.split(' ').next() {
        Some("commit" | "revert" | "am") => true,
        Some("cherry-pick") => detail != "fast-forward",
        Some("merge" | "pull") => detail.starts_with("Merge made by") && !action.ends_with(')'),
        _ => false,
    }
}

/// `OLD NEW Name <mail> SECONDS ZONE`, a tab, and the reason.
fn parse(line: &str, kind: Kind, branch: Option<&str>, time: SystemTime) -> Option<Entry> {
    let mut fields = line.split('\t').next()?.splitn(3, ' ');
    let mut sha = || fields.next().filter(|sha| sha.bytes().all(|byte| byte.is_ascii_hexdigit())).map(str::to_owned);
    let (old, new) = (Some(sha()?).filter(|old| old.contains(|digit| digit != '0')), sha()?);
    let (actor, rest) = fields.next()?.split_once('<')?;
    let logged = rest.rsplit(' ').nth(1)?.parse().ok()?;
    Some(Entry { kind, branch: branch.map(Into::into), old, new, actor: actor.trim().into(), logged, time })
}
