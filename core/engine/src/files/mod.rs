//! Declaration files: what is on disk, what is in force, and the trust that stands between the two.

mod reading;
mod scan;
mod sync;
mod watch;

use std::path::Path;

use hookwright_model::{
    FieldError, GLOBAL, Result,
    api::{DeclarationFile, FileState, Trust},
};
pub use reading::Reading;
pub(crate) use reading::agent_in;
pub(crate) use reading::is_manifest;
pub use reading::parse_agent;
pub(crate) use reading::pipeline_in;
pub use scan::{FOLDERS, discover, text_of};
use serde::{Deserialize, Serialize};
pub(crate) use sync::Accept;
pub(crate) use watch::watch_all;

use crate::{
    Caller, Engine,
    data_folder::file_error,
    documents::{Doc, Kind},
    vault,
};

/// Named by its path from the workspace's folder or the config folder.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct FileDoc {
    pub in_force: Option<Reading>,
    /// The last content on disk that could be read. It waits for trust while it differs from what is in force.
    on_disk: Option<Reading>,
    /// Why what is on disk now cannot be read.
    errors: Vec<FieldError>,
    /// Hooks that are not in force because their names are taken.
    clashes: Vec<FieldError>,
    /// Hashes of content that a person has accepted.
    accepted: Vec<String>,
}

impl Kind for FileDoc {
    const KIND: &str = "file";
}

impl FileDoc {
    fn state(&self) -> FileState {
        match (&self.in_force, &self.on_disk) {
            (None, Some(_)) => FileState::New,
            (Some(_), None) => FileState::Removed,
            (Some(old), Some(new)) if old.hash != new.hash => FileState::Changed,
            _ => FileState::Trusted,
        }
    }

    /// Whether a change that waits for trust has a hook of this name.
    pub fn would_declare(&self, name: &str) -> bool {
        let mut hooks = self.on_disk.iter().flat_map(|reading| &reading.hooks);
        self.state() != FileState::Trusted && hooks.any(|(_, hook)| hook.name == name)
    }

    fn hash(&self) -> &str {
        self.on_disk.as_ref().map_or("removed", |reading| &reading.hash)
    }
}

fn shown(doc: Doc<FileDoc>) -> Option<DeclarationFile> {
    let text = |reading: &Option<Reading>| reading.as_ref().map(|reading| reading.text.clone()).unwrap_or_default();
    let (state, path) = (doc.state(), &doc.meta.name);
    (doc.in_force.is_some() || doc.on_disk.is_some() || !doc.errors.is_empty()).then(|| DeclarationFile {
        workspace: doc.meta.workspace.clone(),
        path: path.clone(),
        state,
        hash: doc.hash().to_owned(),
        diff: (state != FileState::Trusted).then(|| diff(path, &text(&doc.in_force), &text(&doc.on_disk))),
        errors: [doc.errors.as_slice(), &doc.clashes].concat(),
        declares: doc.in_force.iter().flat_map(|reading| reading.names.clone()).collect(),
    })
}

pub(crate) fn diff(name: &str, old: &str, new: &str) -> String {
    let mut config = similar::TextDiff::configure();
    config.timeout(std::time::Duration::from_secs(1)).diff_lines(old, new).unified_diff().header(name, name).to_string()
}

/// Lets the server that uses this data folder trust a file as it now stands.
pub fn mark_trusted(data_dir: &Path, file: &Path) -> Result<()> {
    let mark = || {
        let marker = scan::marker(data_dir, file, &std::fs::read(file)?)?;
        marker.parent().map(std::fs::create_dir_all).transpose()?;
        std::fs::write(marker, "")
    };
    mark().map_err(|error| file_error(file, error))
}

impl Engine {
    /// The workspace's files and the global ones, freshly read.
    pub async fn files(&self, caller: &Caller) -> Result<Vec<DeclarationFile>> {
        caller.reads()?;
        let mut files = Vec::new();
        for workspace in [caller.workspace()].into_iter().chain((caller.workspace() != GLOBAL).then_some(GLOBAL)) {
            self.sync_files(workspace, Accept::Remembered, "file").await?;
            files.extend(self.snapshot().list(workspace).filter_map(shown));
        }
        Ok(files)
    }

    pub async fn trust(&self, caller: &Caller, trust: Trust) -> Result<Vec<DeclarationFile>> {
        caller.admin()?;
        let accept = trust.files.as_deref().map_or(Accept::All, Accept::These);
        self.sync_files(caller.workspace(), accept, caller.name()).await?;
        self.files(caller).await
    }
}

fn hash_of(value: &impl Serialize) -> String {
    vault::digest(serde_json::json!(value).to_string())[..32].to_owned()
}
