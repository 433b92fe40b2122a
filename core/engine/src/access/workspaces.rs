//! Workspaces: the project folders that the operator has added.

use std::path::Path;

use hookwright_model::{
    Code, Error, GLOBAL, Result,
    api::{Page, Window, Workspace, WorkspaceIn, check_name},
    hook,
};
use serde::{Deserialize, Serialize};

use super::{Caller, TokenDoc, tokens::revoke};
use crate::{
    Engine,
    documents::{Doc, Kind, Snapshot},
    files::Accept,
    hooks::HookDoc,
};

#[derive(Serialize, Deserialize)]
pub struct WorkspaceDoc {
    pub path: String,
    pub default: bool,
}

impl Kind for WorkspaceDoc {
    const KIND: &str = "workspace";
}

fn shown(doc: Doc<WorkspaceDoc>) -> Workspace {
    Workspace { name: doc.meta.name.clone(), path: doc.path.clone(), default: doc.default, created_at: doc.meta.time }
}

/// The one spelling of a folder.
pub fn real_folder(path: &Path) -> Result<String, String> {
    let refuse = |cause: &dyn std::fmt::Display| format!("{}: {cause}", path.display());
    let real = path.canonicalize().map_err(|error| refuse(&error))?;
    if !real.is_dir() {
        return Err(refuse(&"this is not a folder"));
    }
    real.into_os_string().into_string().map_err(|_| refuse(&"the path is not UTF-8"))
}

impl Engine {
    pub async fn workspaces(&self, caller: &Caller, window: Window) -> Result<Page<Workspace>> {
        caller.reads()?;
        let snapshot = self.snapshot();
        let usable = snapshot.list(GLOBAL).filter(|doc| caller.actor.may_use(&doc.meta.name));
        Ok(Snapshot::page(usable, window).map(shown))
    }

    pub async fn workspace(&self, caller: &Caller, name: &str) -> Result<Workspace> {
        caller.reads()?;
        caller.may_use(name)?;
        let snapshot = self.snapshot();
        snapshot.space(name)?;
        snapshot.get(GLOBAL, name).map(shown).ok_or_else(|| Error::not_found("workspace", name))
    }

    pub async fn create_workspace(&self, caller: &Caller, new: WorkspaceIn) -> Result<Workspace> {
        caller.admin_of_all()?;
        if !Path::new(&new.path).is_absolute() {
            return Err(Error::invalid("/path", "give an absolute path on the server's machine"));
        }
        match self.add_workspace(caller.name(), Path::new(&new.path), new.name.as_deref()).await? {
            (workspace, true) => Ok(workspace),
            (known, false) => Err(Error::new(
                Code::AlreadyExists,
                format!("{} is already the workspace `{}`", known.path, known.name),
            )),
        }
    }

    /// Gives the workspace that has the folder, and whether it is new. A new one's declarations are trusted as they are.
    pub(crate) async fn add_workspace(
        &self,
        author: &str,
        folder: &Path,
        name: Option<&str>,
    ) -> Result<(Workspace, bool)> {
        let path = real_folder(folder).map_err(|cause| Error::invalid("/path", cause))?;
        name.map(|name| check_name("/name", name)).transpose()?;
        let mut edit = self.edit(author).await?;
        let before = edit.before.clone();
        if let Some(known) = before.list::<WorkspaceDoc>(GLOBAL).find(|doc| doc.path == path) {
            return Ok((shown(known), false));
        }
        let taken = |name: &str| before.spaces.contains_key(name);
        let name = match name {
            Some(name) if taken(name) => {
                return Err(Error::new(
                    Code::AlreadyExists,
                    format!("there is a workspace `{name}`; pick another name"),
                ));
            }
            Some(name) => name.to_owned(),
            None => {
                let stem = hook::slug(hookwright_model::text::clip(path.rsplit('/').next().unwrap_or_default(), 90));
                let stem = if stem.is_empty() { "default".to_owned() } else { stem };
                let numbered = (2..).map(|number| format!("{stem}-{number}"));
                [stem.clone()].into_iter().chain(numbered).find(|name| !taken(name)).unwrap_or_default()
            }
        };
        let default = before.list::<WorkspaceDoc>(GLOBAL).next().is_none();
        edit.put(GLOBAL, &name, &WorkspaceDoc { path: path.clone(), default }).await?;
        let created_at = edit.tx.now();
        edit.commit().await?;
        self.sync_files(&name, Accept::All, author).await?;
        Ok((Workspace { name, path, default, created_at }, true))
    }

    /// Forgets its hooks, secrets, memory and other settings. Its folder is untouched, and its history ages out.
    pub async fn delete_workspace(&self, caller: &Caller, name: &str) -> Result<()> {
        caller.admin_of_all()?;
        if self.workspace(caller, name).await?.default {
            return Err(Error::new(Code::Conflict, format!("`{name}` is the default workspace, which stays")));
        }
        let mut edit = self.edit(caller.name()).await?;
        let before = edit.before.clone();
        edit.delete_all(name).await?;
        edit.tx.forget_workspace(name).await?;
        edit.delete::<WorkspaceDoc>(GLOBAL, name).await?;
        // A later workspace of the same name must not inherit them.
        revoke(&mut edit, |doc| doc.workspaces.as_ref().is_some_and(|names| names == &[name])).await?;
        for token in before.list::<TokenDoc>(GLOBAL) {
            if let Some(names) =
                token.workspaces.as_ref().filter(|names| names.len() > 1 && names.iter().any(|n| n == name))
            {
                let workspaces = Some(names.iter().filter(|other| *other != name).cloned().collect());
                edit.put(GLOBAL, &token.meta.name, &TokenDoc { workspaces, ..token.body.clone() }).await?;
            }
        }
        let version = edit.commit().await?.version;
        for hook in before.list::<HookDoc>(name) {
            self.store.cancel_waiting(&hook.declared.key(), version, "its workspace was deleted").await?;
        }
        Ok(())
    }
}
