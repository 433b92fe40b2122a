//! `ts-entity-extractor`: makes the graph match the files under some paths. Each file is a source of the graph, so
//! reading it again, or finding it gone, removes what it used to declare.

use std::{
    collections::BTreeSet,
    path::{Component, Path, PathBuf},
};

use hookwright_model::{Error, Result, api::memory::GraphIn};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{is_generated, typescript};
use crate::{Host, Space, input::check_label};

const LARGEST_FILE: u64 = 1 << 20;

#[derive(Deserialize)]
pub struct Params {
    path: Option<String>,
    paths: Option<Vec<String>>,
    graph: Option<String>,
}

/// The path without `.` and `..`, or nothing if it leaves the folder that it is relative to.
pub fn inside(path: &Path) -> Option<String> {
    let mut parts = Vec::new();
    for part in path.components() {
        match part {
            Component::Normal(name) => parts.push(name.to_str()?),
            Component::ParentDir => drop(parts.pop()?),
            Component::CurDir => {}
            Component::RootDir | Component::Prefix(_) => return None,
        }
    }
    Some(parts.join("/"))
}

/// The code files at or under the paths, without those that git ignores. Links are not followed.
fn find(root: PathBuf, paths: Vec<String>) -> BTreeSet<String> {
    let base = root.clone();
    let on_the_way = move |entry: &ignore::DirEntry| {
        let path = entry.path().strip_prefix(&base).unwrap_or(entry.path());
        paths.iter().any(|wanted| path.starts_with(wanted) || Path::new(wanted).starts_with(path))
            && !is_generated(&format!("{}/", path.display()))
    };
    let entries =
        ignore::WalkBuilder::new(&root).require_git(false).parents(false).filter_entry(on_the_way).build().flatten();
    let files = entries.filter(|entry| entry.metadata().is_ok_and(|file| file.is_file() && file.len() <= LARGEST_FILE));
    let files = files.filter_map(|entry| inside(entry.path().strip_prefix(&root).ok()?));
    files.filter(|path| typescript::is_code(path) && !is_generated(path)).collect()
}

fn read(root: &Path, path: String) -> Option<GraphIn> {
    let source = std::fs::read(root.join(&path)).ok()?;
    typescript::graph_of(&path, &String::from_utf8_lossy(&source), &|other| root.join(other).is_file())
}

pub async fn run(space: &Space, params: Params, root: &Path, host: &dyn Host) -> Result<Value> {
    let graph = params.graph.as_deref().unwrap_or("code");
    check_label("/graph", graph)?;
    let relative = |path: &String| inside(Path::new(path).strip_prefix(root).unwrap_or(Path::new(path)));
    // A tool call's `paths` may also name files elsewhere, which are no fault.
    let mut paths: Vec<String> = params.paths.iter().flatten().filter_map(relative).collect();
    if let Some(path) = params.path.or(params.paths.is_none().then(String::new)) {
        paths.push(
            relative(&path).ok_or_else(|| Error::invalid("/path", format!("`{path}` is outside the workspace")))?,
        );
    }
    let (folder, wanted) = (root.to_owned(), paths.clone());
    let found = tokio::task::spawn_blocking(move || find(folder, wanted)).await.map_err(Error::internal)?;

    let (mut present, mut entities, mut removed) = (BTreeSet::new(), 0, 0);
    for path in found {
        let (folder, file) = (root.to_owned(), path.clone());
        let Some(part) = tokio::task::spawn_blocking(move || read(&folder, file)).await.map_err(Error::internal)?
        else {
            continue;
        };
        match space.put_graph(graph, part).await {
            Ok(stored) => entities += stored.nodes.len() - 1,
            Err(error) if !error.errors.is_empty() => {
                host.log(&format!("skipped {path}: {error}"));
                continue;
            }
            Err(error) => return Err(error),
        }
        present.insert(path);
    }
    for path in &paths {
        for source in space.read().graph_sources(graph, path).await? {
            if typescript::is_code(&source) && Path::new(&source).starts_with(path) && !present.contains(&source) {
                space.clear_graph(graph, Some(&source)).await?;
                removed += 1;
            }
        }
    }
    host.log(&format!("{entities} entities in {} files; {removed} files are gone", present.len()));
    Ok(json!({"files": present.len(), "entities": entities, "removedFiles": removed}))
}
