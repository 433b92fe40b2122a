//! Declarations and settings, held in memory as one immutable snapshot that is swapped on every change.

mod snapshot;

use std::sync::Arc;

use arc_swap::ArcSwap;
use hookwright_model::{Error, Result};
use hookwright_store::{Document, DocumentKey, Tx};
use serde::{Serialize, de::DeserializeOwned};
pub use snapshot::{Doc, Snapshot};
use tokio::sync::watch;

use crate::Engine;

/// A kind of document. Its JSON is a stored format.
pub trait Kind: Serialize + DeserializeOwned + Send + Sync + 'static {
    const KIND: &str;
    /// Whether every version is kept.
    const REVISIONS: bool = false;
}

#[derive(Default)]
pub struct Cache {
    current: ArcSwap<Snapshot>,
    changed: watch::Sender<()>,
    swapping: parking_lot::Mutex<()>,
}

impl Engine {
    pub(crate) fn snapshot(&self) -> Arc<Snapshot> {
        self.documents.current.load_full()
    }

    /// Changes whenever the snapshot does.
    pub(crate) fn snapshots(&self) -> watch::Receiver<()> {
        self.documents.changed.subscribe()
    }

    pub(crate) async fn reload(&self) -> Result<()> {
        self.absorb(self.store.documents_since(self.snapshot().version).await?);
        Ok(())
    }

    fn absorb(&self, mut changes: Vec<Document>) {
        let _alone = self.documents.swapping.lock();
        let current = self.snapshot();
        changes.retain(|change| change.version > current.version);
        if !changes.is_empty() {
            self.documents.current.store(Arc::new(current.with(changes, &self.vault)));
            self.documents.changed.send_replace(());
        }
    }

    /// Begins a change. No node can write until it is committed or dropped.
    pub(crate) async fn edit(&self, author: &str) -> Result<Edit> {
        let tx = self.store.begin().await?;
        self.absorb(tx.documents_since(self.snapshot().version).await?);
        Ok(Edit { engine: self.clone(), before: self.snapshot(), author: author.to_owned(), tx })
    }
}

pub struct Edit {
    engine: Engine,
    author: String,
    /// Exactly what was stored when the change began.
    pub before: Arc<Snapshot>,
    pub tx: Tx,
}

impl Edit {
    pub async fn put<T: Kind>(&mut self, workspace: &str, name: &str, body: &T) -> Result<()> {
        let body = serde_json::to_string(body).map_err(Error::internal)?;
        let key = DocumentKey { kind: T::KIND, workspace, name };
        self.tx.put_document(key, Some(body), &self.author, T::REVISIONS).await
    }

    pub async fn delete<T: Kind>(&mut self, workspace: &str, name: &str) -> Result<()> {
        self.tx.put_document(DocumentKey { kind: T::KIND, workspace, name }, None, &self.author, T::REVISIONS).await
    }

    /// Deletes the documents of every kind that belong to a workspace.
    pub async fn delete_all(&mut self, workspace: &str) -> Result<()> {
        for Document { kind, name, .. } in self.before.everything_in(workspace) {
            self.tx.put_document(DocumentKey { kind, workspace, name }, None, &self.author, false).await?;
        }
        Ok(())
    }

    /// The change is on disk and in force on this node when this returns.
    pub async fn commit(self) -> Result<Arc<Snapshot>> {
        let Self { engine, before, tx, .. } = self;
        let changes = tx.documents_since(before.version).await?;
        // A caller that goes away must not leave the snapshot behind the database.
        let task = engine.runtime.clone().spawn(async move {
            tx.commit().await?;
            engine.absorb(changes);
            engine.watching().await;
            Ok(engine.snapshot())
        });
        task.await.map_err(Error::internal)?
    }
}

pub async fn follow_other_nodes(engine: Engine) {
    let mut changes = engine.store.foreign_documents();
    while changes.changed().await.is_ok() {
        if let Err(error) = engine.reload().await {
            tracing::debug!(%error, "cannot read other nodes' changes");
        }
    }
}
