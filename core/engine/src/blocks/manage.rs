//! Listing blocks, and storing those that come through the API.

use std::{collections::HashSet, path::PathBuf};

use hookwright_model::{
    Code, Error, FieldError, Result,
    api::{self, BlockIn, Page, Window},
    block::Manifest,
};
use serde_json::Value;

use super::library::{Block, BlockDoc, Home};
use crate::{Caller, Engine, documents::Edit, vault};

impl Engine {
    /// In the order of their names.
    pub fn blocks(&self, caller: &Caller, window: Window) -> Result<Page<api::Block>> {
        caller.reads()?;
        let library = self.library(&caller.workspace);
        Ok(Page::cut((0..library.len() as i64).rev().zip(library.values()), window).map(|block| shown(block)))
    }

    pub fn block(&self, caller: &Caller, name: &str) -> Result<api::Block> {
        caller.reads()?;
        let block = self.find_block(&caller.workspace, name)?;
        let files = match &block.home {
            Home::Uploaded(workspace) => self.snapshot().get::<BlockDoc>(workspace, name).map(|doc| doc.files.clone()),
            _ => None,
        };
        Ok(api::Block { files, ..shown(&block) })
    }

    /// Creates a block, or with `replacing` takes the place of the one of that name.
    pub async fn save_block(&self, caller: &Caller, replacing: Option<&str>, given: BlockIn) -> Result<api::Block> {
        caller.admin()?;
        let manifest = match given.manifest {
            Value::String(text) => Manifest::parse(&text),
            written => Manifest::new(written),
        };
        let manifest = manifest.map_err(|error| {
            let within = |fault: FieldError| FieldError { pointer: format!("/manifest{}", fault.pointer), ..fault };
            Error::fields(error.code, error.errors.into_iter().map(within).collect())
        })?;
        manifest.check_files(&given.files)?;
        let Manifest { name, written, .. } = manifest;
        let hash = vault::digest(serde_json::to_vec(&given.files).map_err(Error::internal)?);

        let mut edit = self.edit(caller.name()).await?;
        let workspace = match replacing {
            Some(old) => self.owner(&edit, caller, old)?,
            None if edit.before.get::<BlockDoc>(&caller.workspace, &name).is_none() => caller.workspace.clone(),
            None => {
                return Err(Error::new(Code::AlreadyExists, format!("there is a block `{name}`; update it instead")));
            }
        };
        if replacing.is_some_and(|old| old != name) {
            return Err(Error::invalid("/manifest/name", "to rename a block, create the new one and delete the old"));
        }
        edit.put(&workspace, &name, &BlockDoc { manifest: written, files: given.files, hash }).await?;
        self.commit_blocks(edit).await?;
        self.block(caller, &name)
    }

    pub async fn delete_block(&self, caller: &Caller, name: &str) -> Result<()> {
        caller.admin()?;
        let mut edit = self.edit(caller.name()).await?;
        let workspace = self.owner(&edit, caller, name)?;
        edit.delete::<BlockDoc>(&workspace, name).await?;
        self.commit_blocks(edit).await
    }

    /// The workspace of an uploaded block that the caller may change.
    fn owner(&self, edit: &Edit, caller: &Caller, name: &str) -> Result<String> {
        if let Some(doc) = edit.before.find::<BlockDoc>(&caller.workspace, name) {
            return caller.may_use(&doc.meta.workspace).map(|()| doc.meta.workspace.clone());
        }
        let detail = match &self.find_block(&caller.workspace, name)?.home {
            Home::Folder(folder) => format!("`{name}` is edited in {}", folder.display()),
            _ => format!("`{name}` is built in; create a block of that name to hide it"),
        };
        Err(Error::new(Code::Conflict, detail))
    }

    /// Also removes the folders of older uploads. Those just replaced stay, since a run may be using them.
    async fn commit_blocks(&self, edit: Edit) -> Result<()> {
        let snapshots = [edit.before.clone(), edit.commit().await?];
        let docs = snapshots.iter().flat_map(|now| now.spaces.keys().flat_map(|space| now.list::<BlockDoc>(space)));
        let used: HashSet<_> = docs.map(|doc| self.uploads().join(&doc.hash)).collect();
        for entry in std::fs::read_dir(self.uploads()).into_iter().flatten().flatten() {
            if !used.contains(&entry.path()) && !entry.file_name().as_encoded_bytes().starts_with(b".") {
                // What stays only takes up room.
                let _ = std::fs::remove_dir_all(entry.path());
            }
        }
        Ok(())
    }

    /// Where a block's files are. An uploaded block's are written out at its first call on this node.
    pub(super) fn folder_of(&self, block: &Block) -> Result<PathBuf> {
        let (now, name) = (self.snapshot(), &block.manifest.name);
        let doc = match &block.home {
            Home::Folder(folder) => return Ok(folder.clone()),
            Home::Uploaded(workspace) => now.get::<BlockDoc>(workspace, name),
            Home::Builtin => None,
        };
        let doc = doc.ok_or_else(|| Error::not_found("block", name))?;
        let folder = self.uploads().join(&doc.hash);
        super::unpack(&folder, doc.files.iter().map(|(path, text)| (path.as_str(), text.as_str())))?;
        Ok(folder)
    }

    fn uploads(&self) -> PathBuf {
        self.settings.data_dir.join("blocks")
    }
}

fn shown(Block { manifest, source, shadows, home, .. }: &Block) -> api::Block {
    api::Block {
        name: manifest.name.clone(),
        description: manifest.description.clone(),
        version: manifest.version.clone(),
        source: *source,
        path: if let Home::Folder(folder) = home { Some(folder.to_string_lossy().into()) } else { None },
        shadows: shadows.clone(),
        manifest: manifest.written.clone(),
        input_schema: manifest.inputs.schema.clone(),
        output_schema: manifest.outputs.schema.clone(),
        files: None,
    }
}
