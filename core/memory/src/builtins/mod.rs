//! The built-in action blocks. Running one twice leaves no duplicates.

mod diffs;
mod entities;
mod pruner;
mod summarizer;
mod typescript;

use std::path::Path;

use hookwright_model::{Error, Result, api::memory::NoteOrigin};
use serde_json::Value;

use crate::{Host, Space, input::typed};

const EXTRACTOR: &str = include_str!("manifests/ts-entity-extractor.yaml");

/// Each block's `actionblock.yaml`. An alias is one more.
pub fn manifests() -> [String; 5] {
    [
        include_str!("manifests/memory-summarizer.yaml").into(),
        include_str!("manifests/diff-embedder.yaml").into(),
        EXTRACTOR.into(),
        EXTRACTOR.replacen("ts-entity", "code-entity", 1),
        include_str!("manifests/vector-pruner.yaml").into(),
    ]
}

pub fn reads_files(name: &str) -> bool {
    !matches!(name, "memory-summarizer" | "vector-pruner")
}

/// `root` is the folder of the project's files.
pub async fn run(space: Space, name: &str, params: &Value, root: &Path, host: &dyn Host) -> Result<Value> {
    let space = &space.via(NoteOrigin::Block);
    space.check_writer()?;
    match name {
        "memory-summarizer" => summarizer::run(space, typed(params)?, host).await,
        "diff-embedder" => diffs::run(space, typed(params)?, root, host).await,
        "ts-entity-extractor" | "code-entity-extractor" => entities::run(space, typed(params)?, root, host).await,
        "vector-pruner" => pruner::run(space, typed(params)?, host).await,
        _ => Err(Error::not_found("built-in block", name)),
    }
}

/// Whether a path lies in a folder that tools fill, or has a name that they give.
fn is_generated(path: &str) -> bool {
    const FOLDERS: [&str; 9] = [
        "node_modules",
        "vendor",
        "dist",
        "target",
        ".next",
        "coverage",
        "generated",
        "__generated__",
        "__snapshots__",
    ];
    const ENDINGS: [&str; 12] = [
        ".lock",
        "-lock.json",
        "-lock.yaml",
        "shrinkwrap.json",
        "go.sum",
        ".min.js",
        ".min.css",
        ".bundle.js",
        ".map",
        ".snap",
        ".pb.go",
        "_pb2.py",
    ];
    let path = path.to_lowercase();
    let mut parts = path.rsplit('/');
    let name = parts.next().unwrap_or_default();
    path.starts_with("build/")
        || parts.any(|folder| FOLDERS.contains(&folder))
        || ENDINGS.iter().any(|ending| name.ends_with(ending))
        || name.contains(".generated.")
        || name.contains(".gen.")
}
