//! Modifiers that describe the machine and the workspace's files.

use std::{
    collections::{BTreeMap, VecDeque},
    fmt::Write,
    path::{Path, PathBuf},
};

use async_trait::async_trait;
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use hookwright_model::Result;
use serde::Deserialize;

use super::{Modifier, words};
use crate::{
    host::Context,
    prompt::Prompt,
    workspace::{Workspace, attachment, is_clutter, is_folder, label, within},
};

const TOP_NAMES: usize = 20;
const TREE_ITEMS: usize = 200;
const FULL_CONTEXT_BYTES: usize = 1 << 20;

/// As in `.gitignore`, one without a slash matches at any depth, and a folder stands for all in it.
#[derive(Clone, Default, Deserialize)]
#[serde(try_from = "Vec<String>")]
struct Globs(GlobSet);

impl TryFrom<Vec<String>> for Globs {
    type Error = globset::Error;

    fn try_from(patterns: Vec<String>) -> Result<Self, Self::Error> {
        let mut set = GlobSetBuilder::new();
        for pattern in patterns.iter().map(|pattern| pattern.trim_end_matches('/')) {
            let anywhere = if pattern.contains('/') { "" } else { "**/" };
            for below in ["", "/**"] {
                set.add(GlobBuilder::new(&format!("{anywhere}{pattern}{below}")).literal_separator(true).build()?);
            }
        }
        set.build().map(Self)
    }
}

options! {
    #[derive(Clone)]
    Environment {
        enable_full_context: bool = false,
        max_files: usize = 100,
        max_file_size: u64 = 100 << 10,
        include_patterns: Option<Globs> = None,
        exclude_patterns: Globs = Globs::default(),
    }
}

#[async_trait]
impl Modifier for Environment {
    async fn modify(&mut self, cx: &Context<'_>, prompt: &mut Prompt) -> Result<()> {
        if cx.host.root().is_some() {
            let options = self.clone();
            let text = within(cx.host, move |workspace| Ok(options.describe(workspace))).await?;
            prompt.user_context.push(cx.host.mask(text).into());
        }
        Ok(())
    }
}

impl Environment {
    fn describe(&self, workspace: &Workspace) -> String {
        let (date, system, root) = (chrono::Utc::now().date_naive(), std::env::consts::OS, &workspace.root);
        let names: Vec<String> = workspace.entries(root).iter().map(label).collect();
        let (named, rest) = names.split_at(names.len().min(TOP_NAMES));
        let mut text = format!("Date: {date}\nSystem: {system}\nWorkspace: {}\n", root.display());
        let _ = write!(text, "It holds: {}", named.join(", "));
        if !rest.is_empty() {
            let _ = write!(text, " and {} more", rest.len());
        }
        if !self.enable_full_context {
            return text;
        }
        let usual = words("ts js json md txt yml yaml");
        let is_wanted = |name: &String| {
            let is_usual = || name.rsplit_once('.').is_some_and(|(_, ending)| usual.contains(&ending.to_lowercase()));
            let is_included = self.include_patterns.as_ref().map_or_else(is_usual, |globs| globs.0.is_match(name));
            is_included && !is_litter(name) && !self.exclude_patterns.0.is_match(name)
        };
        for name in workspace.files(root).map(|path| workspace.name(&path)).filter(is_wanted).take(self.max_files) {
            if text.len() > FULL_CONTEXT_BYTES {
                text.push_str("\n\n[More files are left out.]");
                break;
            }
            let body = workspace.read(&root.join(&name), self.max_file_size);
            let part = body.map_or_else(|error| format!("[{error}]"), |body| attachment(&name, &body));
            text.extend(["\n\n", &part]);
        }
        text
    }
}

fn is_litter(name: &str) -> bool {
    [".log", ".tmp", ".bak", "~"].iter().any(|ending| name.ends_with(ending))
}

options! {
    Directory {
        workspace_directories: Vec<String> = vec![".".into()],
    }
}

#[async_trait]
impl Modifier for Directory {
    async fn modify(&mut self, cx: &Context<'_>, prompt: &mut Prompt) -> Result<()> {
        if cx.host.root().is_some() && !self.workspace_directories.is_empty() {
            let folders = self.workspace_directories.clone();
            let trees: Vec<String> = within(cx.host, move |workspace| {
                folders.iter().map(|folder| Ok(tree(workspace, &workspace.resolve(folder)?))).collect()
            })
            .await?;
            prompt.user_context.push(trees.join("\n").into());
        }
        Ok(())
    }
}

/// Folders are read breadth first, so a cut costs depth, not neighbours.
fn tree(workspace: &Workspace, root: &Path) -> String {
    type Listings = BTreeMap<PathBuf, Vec<(String, Option<PathBuf>)>>;
    fn draw(listings: &Listings, folder: &Path, depth: usize, text: &mut String) {
        for (label, below) in listings.get(folder).into_iter().flatten() {
            let _ = writeln!(text, "{}{label}", "  ".repeat(depth));
            below.iter().for_each(|below| draw(listings, below, depth + 1, text));
        }
    }
    let (mut listings, mut waiting, mut room) = (Listings::new(), VecDeque::from([root.to_owned()]), TREE_ITEMS);
    while let Some(folder) = waiting.pop_front() {
        let entries = workspace.entries(&folder);
        let rules = folder.join(".gitignore").is_file().then(|| (".gitignore".to_owned(), None));
        let ignored = workspace.ignored_folders(&folder, &entries).into_iter().map(|name| (name, None));
        let shown = entries.into_iter().filter(|entry| !is_litter(&label(entry)));
        let shown =
            shown.map(|entry| (label(&entry), (is_folder(&entry) && !is_clutter(&entry)).then(|| entry.into_path())));
        let mut listing: Vec<_> = rules.into_iter().chain(shown).chain(ignored).collect();
        if listing.len() > room {
            listing.truncate(room);
            listing.push(("...".to_owned(), None));
        }
        room = room.saturating_sub(listing.len());
        waiting.extend(listing.iter().filter_map(|(_, below)| below.clone()));
        listings.insert(folder, listing);
    }
    let mut text = format!("Files in {}:\n", root.display());
    draw(&listings, root, 0, &mut text);
    text
}
