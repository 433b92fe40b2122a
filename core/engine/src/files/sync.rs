//! Bringing the stored declarations in line with the files that have been trusted.

use std::{collections::BTreeMap, path::PathBuf};

use hookwright_model::{
    Code, Error, FieldError, GLOBAL, Result,
    api::{FileState, TrustedFile},
    hook::{Declared, Source},
};

use super::{
    FileDoc,
    scan::{self, Found},
};
use crate::{Engine, documents::Snapshot, hooks::Publication};

/// How many accepted versions of one file are remembered.
const REMEMBERED: usize = 100;

/// Which waiting changes come into force.
#[derive(Clone, Copy)]
pub enum Accept<'a> {
    /// Content that was accepted before. Never a removal.
    Remembered,
    These(&'a [TrustedFile]),
    All,
}

struct Plan {
    files: Vec<(String, FileDoc)>,
    hooks: Publication,
}

impl Engine {
    /// The folder of a workspace's declarations, or of the global ones.
    pub(super) fn declarations_root(&self, workspace: &str) -> Result<PathBuf> {
        let folder = self.snapshot().space(workspace)?.folder.clone();
        Ok(folder.map_or_else(|| self.settings.config_dir.clone(), PathBuf::from))
    }

    pub(crate) async fn sync_files(&self, workspace: &str, accept: Accept<'_>, author: &str) -> Result<()> {
        let _alone = self.scanning.lock().await;
        let (root, global, engine) = (self.declarations_root(workspace)?, workspace == GLOBAL, self.clone());
        let accept = if global || self.settings.trust_changes { Accept::All } else { accept };
        let scan = self.runtime.spawn_blocking(move || {
            // A missing folder may be unmounted, or another node's. That is not a removal of its guards.
            let visible = root.is_dir() || (global && !engine.store.is_postgres());
            visible.then(|| scan::read_all(&root, global, &engine.settings))
        });
        let found = scan.await.map_err(Error::internal)?;
        let first = plan(&self.snapshot(), workspace, found.as_ref(), accept)?;
        if !first.files.is_empty() || !first.hooks.is_empty() {
            let mut edit = self.edit(author).await?;
            let Plan { files, hooks } = plan(&edit.before, workspace, found.as_ref(), accept)?;
            for (path, doc) in &files {
                edit.put(workspace, path, doc).await?;
            }
            hooks.write(&mut edit).await?;
            edit.commit().await?;
            files.iter().for_each(|(path, doc)| report(workspace, path, doc));
        }
        for marker in found.into_iter().flatten().filter_map(|(_, found)| found.marker) {
            // One that stays only accepts the same content again.
            let _ = std::fs::remove_file(marker);
        }
        Ok(())
    }
}

fn plan(now: &Snapshot, workspace: &str, found: Option<&BTreeMap<String, Found>>, accept: Accept) -> Result<Plan> {
    now.space(workspace)?;
    let mut files: BTreeMap<String, FileDoc> =
        now.list::<FileDoc>(workspace).map(|doc| (doc.meta.name.clone(), doc.body.clone())).collect();
    for path in found.into_iter().flat_map(BTreeMap::keys) {
        files.entry(path.clone()).or_default();
    }
    for (path, doc) in &mut files {
        let here = found.and_then(|found| found.get(path));
        match here.map(|here| &here.reading) {
            Some(Ok(reading)) => (doc.on_disk, doc.errors) = (reading.clone(), Vec::new()),
            Some(Err(errors)) => (doc.on_disk, doc.errors) = (doc.in_force.clone(), errors.clone()),
            None if found.is_some() => (doc.on_disk, doc.errors) = (None, Vec::new()),
            None => {}
        }
        let named = match accept {
            Accept::Remembered => false,
            Accept::These(these) => these.iter().any(|file| file.path == *path),
            Accept::All => true,
        };
        let known = doc.accepted.iter().any(|hash| hash == doc.hash());
        if named || known || here.is_some_and(|here| here.marker.is_some()) {
            doc.in_force = doc.on_disk.clone();
            doc.accepted.extend(doc.on_disk.iter().filter(|_| !known).map(|reading| reading.hash.clone()));
            doc.accepted.drain(..doc.accepted.len().saturating_sub(REMEMBERED));
        }
        doc.clashes.clear();
    }
    if let Accept::These(these) = accept {
        for TrustedFile { path, hash } in these {
            let doc = files.get(path).ok_or_else(|| Error::not_found("declaration file", path))?;
            if hash.as_ref().is_some_and(|hash| hash != doc.hash()) {
                return Err(Error::new(
                    Code::Conflict,
                    format!("{path} has changed since it was shown; review it again"),
                ));
            }
        }
    }
    let declared = files.iter().flat_map(|(path, doc)| {
        let hooks = doc.in_force.iter().flat_map(|reading| reading.hooks.iter().cloned());
        hooks.zip(0..).map(|((source, hook), index)| Declared {
            hook,
            workspace: workspace.to_owned(),
            source,
            file: Some(path.clone()),
            index,
        })
    });
    let hooks =
        Publication::plan(now, workspace, declared.collect(), |source| !matches!(source, Source::Api | Source::Native));
    for (declared, holder) in &hooks.refused {
        let message = format!("`{}` is taken by {holder}; give this hook another name", declared.hook.name);
        if let Some(doc) = declared.file.as_ref().and_then(|path| files.get_mut(path)) {
            doc.clashes.push(FieldError::new("/name", message));
        }
    }
    let blank = FileDoc::default();
    files.retain(|path, doc| doc != now.get(workspace, path).map_or(&blank, |stored| stored.body));
    Ok(Plan { files: files.into_iter().collect(), hooks })
}

fn report(workspace: &str, path: &str, doc: &FileDoc) {
    for error in doc.errors.iter().chain(&doc.clashes) {
        tracing::warn!(workspace, "{path}: {error}");
    }
    if doc.state() != FileState::Trusted {
        tracing::warn!(workspace, "{path} has a change that waits for `hookwright trust`");
    }
}
