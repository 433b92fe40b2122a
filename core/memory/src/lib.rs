//! A workspace's memory: the stores, the controller of notes, ingestion, context assembly, extraction and dreaming.
//!
//! Everything is a method of [`Space`], which is one caller's view of one workspace.

pub mod builtins;
mod context;
mod episodes;
mod graph;
mod input;
mod kv;
mod models;
mod notes;
pub mod pipeline;
pub mod sdk;
mod secrets;
pub mod tools;
mod upkeep;
mod vectors;

use std::{path::Path, sync::Arc};

pub use episodes::CALL_SOURCE;
use hookwright_llm::{Chat, Embedder};
use hookwright_model::{
    Code, Error, Result,
    api::memory::{MemoryOverview, NoteOrigin},
};
use hookwright_store::{
    Own, Store,
    memory::{Reader, Writer},
};
pub use notes::name_of_file;
use serde_json::Value;
pub use upkeep::{CURATOR, DREAM_SOURCE};

/// What a node shares among its workspaces. Nothing is loaded until it is used.
#[derive(Clone)]
pub struct Memory {
    store: Store,
    chat: Chat,
    embedder: Embedder,
    indexes: Arc<vectors::Indexes>,
}

/// Who is using which workspace's memory.
#[derive(Clone)]
pub struct Scope {
    pub workspace: String,
    pub author: String,
    pub origin: NoteOrigin,
    pub may_write: bool,
    /// Limits which sessions read as episodic memories.
    pub own: Option<Own>,
    /// A session that does so in any case.
    pub granted: Option<String>,
    /// Hides the workspace's stored secrets in a text.
    pub conceal: Arc<dyn Fn(&str) -> String + Send + Sync>,
}

#[derive(Clone)]
pub struct Space {
    memory: Memory,
    scope: Scope,
}

/// What pipelines, built-in blocks and dreaming need from the server around them.
#[async_trait::async_trait]
pub trait Host: Sync {
    /// Adds a line to the run's output.
    fn log(&self, line: &str);
    async fn run_block(&self, name: &str, params: Value) -> Result<Value>;
    /// Gives the start of the standard output of `git` in a folder.
    async fn git(&self, folder: &Path, args: &[&str]) -> Result<String>;
    /// Raises an event of the curator's session.
    async fn raise(&self, kind: &str, data: Value) -> Result<()>;
}

impl Memory {
    pub fn new(store: Store, models: hookwright_llm::Settings) -> Self {
        Self { store, chat: Chat::new(models.chat), embedder: Embedder::new(models.embedding), indexes: Arc::default() }
    }

    pub fn chat(&self) -> &Chat {
        &self.chat
    }

    pub fn space(&self, scope: Scope) -> Space {
        Space { memory: self.clone(), scope }
    }
}

impl Space {
    /// The same view, whose decisions record another origin.
    pub fn via(mut self, origin: NoteOrigin) -> Self {
        self.scope.origin = origin;
        self
    }

    /// The same view, leaving no trace: not even a recall is counted.
    pub fn read_only(mut self) -> Self {
        self.scope.may_write = false;
        self
    }

    pub async fn overview(&self) -> Result<MemoryOverview> {
        let Memory { chat, embedder, .. } = &self.memory;
        Ok(MemoryOverview {
            notes: self.read().note_totals().await?.0,
            inbox: self.read().waiting_count().await?,
            collections: self.collections().await?,
            graphs: self.graphs().await?,
            chat_model: chat.default_model().ok().map(Into::into),
            embedding_model: embedder.model().into(),
            embedding_ready: !embedder.needs_download(),
            embedding_progress: embedder.progress().map(|progress| progress.to_string()),
        })
    }

    fn read(&self) -> Reader<'_> {
        self.memory.store.read_memory(&self.scope.workspace)
    }

    /// Every change goes through here. Other writes wait until it commits, so no model is asked meanwhile.
    async fn write(&self) -> Result<Writer<'_>> {
        self.check_writer()?;
        self.memory.store.write_memory(&self.scope.workspace).await
    }

    fn check_writer(&self) -> Result<()> {
        let refusal = || Error::new(Code::Forbidden, "changing memory needs an `agent` or `admin` token");
        self.scope.may_write.then_some(()).ok_or_else(refusal)
    }

    async fn delete_object(&self, kind: &str, name: &str) -> Result<()> {
        input::check_label("/name", name)?;
        let mut writer = self.write().await?;
        input::found(writer.delete_object(kind, name).await?.then_some(()), kind, name)?;
        writer.commit().await
    }

    async fn put_object(&self, kind: &str, name: &str, body: &(impl serde::Serialize + Sync)) -> Result<()> {
        input::check_label("/name", name)?;
        input::check_size("", body)?;
        let mut writer = self.write().await?;
        writer.put_object(kind, name, body).await?;
        writer.commit().await
    }

    /// `kind` is also what an error calls it.
    async fn object<T: serde::de::DeserializeOwned>(&self, kind: &str, name: &str) -> Result<T> {
        input::check_label("/name", name)?;
        input::found(self.read().object(kind, name).await?, kind, name)
    }
}
