//! The blocks that a workspace sees, with their manifests compiled.

use std::{
    collections::{BTreeMap, HashMap},
    path::{Path, PathBuf},
    sync::Arc,
};

use hookwright_model::{
    Code, Error, GLOBAL, Result,
    api::BlockSource,
    block::Manifest,
    text::{clip, nearest},
};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    Engine,
    documents::{Kind, Snapshot},
    files::{FileDoc, is_manifest},
};

/// A block that was made through the API.
#[derive(Serialize, Deserialize)]
pub struct BlockDoc {
    pub manifest: Value,
    pub files: BTreeMap<String, String>,
    /// Of the files. It names the folder that they are written to.
    pub hash: String,
}

impl Kind for BlockDoc {
    const KIND: &str = "block";
}

pub struct Block {
    pub manifest: Manifest,
    pub source: BlockSource,
    pub shadows: Vec<BlockSource>,
    pub home: Home,
    /// Changes when the manifest does, or an uploaded file.
    pub version: i64,
}

pub enum Home {
    Folder(PathBuf),
    /// The workspace of its document.
    Uploaded(String),
    Builtin,
}

pub type Library = BTreeMap<String, Arc<Block>>;

/// Each workspace's library, for one version of the documents.
#[derive(Default)]
pub struct Cache(Mutex<(i64, HashMap<String, Arc<Library>>)>);

impl Engine {
    pub(super) fn library(&self, workspace: &str) -> Arc<Library> {
        let (version, libraries) = &mut *self.blocks.library.0.lock();
        let now = self.snapshot();
        if std::mem::replace(version, now.version) != now.version {
            libraries.clear();
        }
        libraries.entry(workspace.to_owned()).or_insert_with(|| Arc::new(self.gather(&now, workspace))).clone()
    }

    /// By name, or by the path of its folder, which is how Codebolt's pipelines and side executions name a block.
    pub(super) fn find_block(&self, workspace: &str, name: &str) -> Result<Arc<Block>> {
        let library = self.library(workspace);
        let by_path = || {
            let path = Some(name).filter(|name| name.contains('/'))?.trim_start_matches("./");
            let is_there = |home: &Home| matches!(home, Home::Folder(folder) if folder.ends_with(path));
            library.values().find(|block| !path.is_empty() && is_there(&block.home))
        };
        library.get(name).or_else(by_path).cloned().ok_or_else(|| {
            let near = nearest(name, library.keys().map(String::as_str));
            let hint = near.map(|near| format!("the nearest is `{near}`, and ")).unwrap_or_default();
            let name = clip(name, 100);
            Error::new(
                Code::NotFound,
                format!("there is no block `{name}`; {hint}a new one waits for `hookwright trust`"),
            )
        })
    }

    fn gather(&self, now: &Snapshot, workspace: &str) -> Library {
        let mut all = Vec::new();
        if let Some(folder) = now.spaces.get(workspace).and_then(|space| space.folder.as_ref()) {
            all.extend(in_folders(now, workspace, Path::new(folder), BlockSource::Project));
            all.extend(uploaded(now, workspace, BlockSource::Api));
        }
        all.extend(uploaded(now, GLOBAL, BlockSource::Global));
        all.extend(in_folders(now, GLOBAL, &self.settings.config_dir, BlockSource::Global));
        all.extend(built_in());

        let mut library = BTreeMap::<String, Block>::new();
        for block in all {
            let source = block.source;
            library.entry(block.manifest.name.clone()).and_modify(|first| first.shadows.push(source)).or_insert(block);
        }
        library.into_iter().map(|(name, block)| (name, Arc::new(block))).collect()
    }
}

fn built_in() -> impl Iterator<Item = Block> {
    hookwright_memory::builtins::manifests().into_iter().filter_map(|text| {
        let manifest = Manifest::parse(&text).ok()?;
        Some(Block { manifest, source: BlockSource::Builtin, shadows: Vec::new(), home: Home::Builtin, version: 0 })
    })
}

fn uploaded(now: &Snapshot, workspace: &str, source: BlockSource) -> Vec<Block> {
    let blocks = now.list::<BlockDoc>(workspace).filter_map(|doc| {
        let (manifest, home) = (Manifest::new(doc.manifest.clone()).ok()?, Home::Uploaded(workspace.to_owned()));
        Some(Block { manifest, source, shadows: Vec::new(), home, version: doc.meta.version })
    });
    blocks.collect()
}

/// Those in `.codebolt` come last. A folder with both kinds of manifest gives one block.
fn in_folders(now: &Snapshot, workspace: &str, root: &Path, source: BlockSource) -> Vec<Block> {
    let mut files: Vec<_> = now.list::<FileDoc>(workspace).filter(|doc| is_manifest(&doc.meta.name)).collect();
    files.retain(|doc| doc.in_force.is_some());
    files.sort_by_key(|doc| doc.meta.name.contains(".codebolt/"));
    files.dedup_by(|a, b| Path::new(&a.meta.name).parent() == Path::new(&b.meta.name).parent());
    let blocks = files.iter().filter_map(|doc| {
        let manifest = Manifest::parse(&doc.in_force.as_ref()?.text).ok()?;
        let home = Home::Folder(root.join(&doc.meta.name).parent()?.to_owned());
        Some(Block { manifest, source, shadows: Vec::new(), home, version: doc.meta.version })
    });
    blocks.collect()
}
