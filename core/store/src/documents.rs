//! Declarations and settings: named JSON documents that every node keeps in memory.

use hookwright_model::{Result, Time, api::Window};

use crate::{Db, Sql, Store, Tx, cluster::News, sql, time_at};

#[derive(Clone, Copy, Debug)]
pub struct DocumentKey<'a> {
    pub kind: &'a str,
    pub workspace: &'a str,
    pub name: &'a str,
}

#[derive(Clone, Debug)]
pub struct Document {
    pub kind: String,
    pub workspace: String,
    pub name: String,
    /// The position at which it was created.
    pub created: i64,
    /// The position of its last change.
    pub version: i64,
    /// From 1. It goes on counting if the name is used again.
    pub revision: i64,
    pub author: String,
    pub time: Time,
    /// Nothing once it is deleted.
    pub body: Option<String>,
}

const CURRENT: &str = "SELECT kind, workspace, name, created, version, revision, author, time, body FROM documents";
const PAST: &str = "SELECT kind, workspace, name, version, version, revision, author, time, body FROM revisions";

impl DocumentKey<'_> {
    fn select(self, from: &str) -> Sql {
        sql!(format!("{from} WHERE kind = ? AND workspace = ? AND name = ?"), self.kind, self.workspace, self.name)
    }
}

async fn read(query: Sql, db: &impl Db) -> Result<Vec<Document>> {
    let rows = query.all(db).await?.into_iter();
    let documents = rows.map(|(kind, workspace, name, created, version, revision, author, time, body)| Document {
        kind,
        workspace,
        name,
        created,
        version,
        revision,
        author,
        time: time_at(time),
        body,
    });
    Ok(documents.collect())
}

fn since(version: i64) -> Sql {
    sql!(format!("{CURRENT} WHERE version > ? ORDER BY version"), version)
}

impl Store {
    /// Every document, deleted ones too, that has changed after a version.
    pub async fn documents_since(&self, version: i64) -> Result<Vec<Document>> {
        read(since(version), self.reader()).await
    }

    /// Changes when another node may have changed a document.
    pub fn foreign_documents(&self) -> tokio::sync::watch::Receiver<()> {
        self.0.foreign_documents.subscribe()
    }

    /// Newest first, with one more than the window holds.
    pub async fn revisions(&self, key: DocumentKey<'_>, window: Window) -> Result<Vec<Document>> {
        let page = sql!("AND version < ? ORDER BY version DESC LIMIT ?", window.before, window.limit as i64 + 1);
        read(key.select(PAST).then(page), self.reader()).await
    }

    pub async fn revision(&self, key: DocumentKey<'_>, revision: i64) -> Result<Option<Document>> {
        Ok(read(key.select(PAST).then(sql!("AND revision = ?", revision)), self.reader()).await?.pop())
    }
}

impl Tx {
    pub async fn documents_since(&self, version: i64) -> Result<Vec<Document>> {
        read(since(version), self.db()).await
    }

    /// Writes a document, or deletes it if there is no body. `keep` adds the change to its revisions.
    pub async fn put_document(
        &mut self,
        key: DocumentKey<'_>,
        body: Option<String>,
        author: &str,
        keep: bool,
    ) -> Result<()> {
        let (version, time) = (self.next_position(), self.now.timestamp_millis());
        let DocumentKey { kind, workspace, name } = key;
        let upsert = "INSERT INTO documents (kind, workspace, name, created, version, revision, author, time, body)
            VALUES (?, ?, ?, ?, ?, 1, ?, ?, ?) ON CONFLICT (kind, workspace, name) DO UPDATE SET
            created = CASE WHEN documents.body IS NULL THEN excluded.created ELSE documents.created END,
            version = excluded.version, revision = documents.revision + 1, author = excluded.author,
            time = excluded.time, body = excluded.body";
        sql!(upsert, kind, workspace, name, version, version, author, time, body).run(self.db()).await?;
        if keep {
            let copy = "INSERT INTO revisions (version, kind, workspace, name, revision, author, time, body)
                SELECT version, kind, workspace, name, revision, author, time, body FROM documents WHERE version = ?";
            sql!(copy, version).run(self.db()).await?;
        }
        self.tell(News::Documents);
        Ok(())
    }
}
