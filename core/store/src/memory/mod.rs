//! One workspace's memory. Reads work the same on the pool and inside a transaction.

mod graph;
mod notes;
mod records;
mod sessions;
mod vectors;

use hookwright_model::{
    Error, Result, Time,
    api::{Page, Window},
};
pub use notes::Indexed;
use sea_orm::DatabaseConnection;
use serde::{Serialize, de::DeserializeOwned};
pub use vectors::{Collection, NewVector, VectorRow};

use crate::{Db, Sql, Store, Tx, db::Writing, sql};

/// The tables whose rows name their workspace.
const TABLES: [&str; 10] =
    ["objects", "events", "records", "notes", "terms", "decisions", "inbox", "collections", "nodes", "edges"];

pub struct Reader<'a, C = DatabaseConnection> {
    db: &'a C,
    workspace: &'a str,
}

/// Holds the write lock of the whole database, so what it reads stays true until it commits.
pub struct Writer<'a> {
    tx: Tx,
    workspace: &'a str,
}

impl Store {
    pub fn read_memory<'a>(&'a self, workspace: &'a str) -> Reader<'a> {
        Reader { db: self.reader(), workspace }
    }

    pub async fn write_memory<'a>(&self, workspace: &'a str) -> Result<Writer<'a>> {
        Ok(Writer { tx: self.begin().await?, workspace })
    }
}

impl Tx {
    /// Removes all of a workspace's memory.
    pub async fn forget_workspace(&mut self, workspace: &str) -> Result<()> {
        let vectors =
            "DELETE FROM memory_vectors WHERE collection IN (SELECT id FROM memory_collections WHERE workspace = ?)";
        sql!(vectors, workspace).run(self.db()).await?;
        for table in TABLES {
            sql!(format!("DELETE FROM memory_{table} WHERE workspace = ?"), workspace).run(self.db()).await?;
        }
        Ok(())
    }
}

impl<C: Db> Reader<'_, C> {
    /// Selects the positions and bodies of a table's rows, ready for more conditions.
    fn bodies(&self, table: &str) -> Sql {
        sql!(format!("SELECT position, body FROM memory_{table} WHERE workspace = ?"), self.workspace)
    }

    async fn placed<T: DeserializeOwned>(&self, query: Sql) -> Result<Vec<(i64, T)>> {
        let rows: Vec<(i64, String)> = query.all(self.db).await?;
        rows.into_iter().map(|(position, body)| Ok((position, parse(&body)?))).collect()
    }

    async fn all<T: DeserializeOwned>(&self, query: Sql) -> Result<Vec<T>> {
        Ok(self.placed(query).await?.into_iter().map(|(_, body)| body).collect())
    }

    async fn one<T: DeserializeOwned>(&self, query: Sql) -> Result<Option<T>> {
        Ok(self.all(query.then(sql!("LIMIT 1"))).await?.pop())
    }

    async fn page<T: DeserializeOwned>(&self, query: Sql, window: Window) -> Result<Page<T>> {
        Ok(Page::cut(self.placed(query.then(newest(window))).await?, window))
    }

    pub async fn object<T: DeserializeOwned>(&self, kind: &str, name: &str) -> Result<Option<T>> {
        self.one(self.bodies("objects").then(sql!("AND kind = ? AND name = ?", kind, name))).await
    }

    pub async fn objects<T: DeserializeOwned>(&self, kind: &str, window: Window) -> Result<Page<T>> {
        self.page(self.bodies("objects").and("kind = ?", Some(kind)), window).await
    }
}

impl Writer<'_> {
    pub fn read(&self) -> Reader<'_, Writing> {
        Reader { db: self.tx.db(), workspace: self.workspace }
    }

    pub fn now(&self) -> Time {
        self.tx.now()
    }

    /// A mark in history: every event stored from now on has a greater position.
    pub fn mark(&mut self) -> i64 {
        self.tx.next_position()
    }

    pub async fn commit(self) -> Result<()> {
        self.tx.commit().await
    }

    /// Stores a small named document, such as a definition or a setting.
    pub async fn put_object(&mut self, kind: &str, name: &str, body: &(impl Serialize + Sync)) -> Result<()> {
        let upsert = "INSERT INTO memory_objects (position, workspace, kind, name, body) VALUES (?, ?, ?, ?, ?)
            ON CONFLICT (workspace, kind, name) DO UPDATE SET body = excluded.body";
        sql!(upsert, self.mark(), self.workspace, kind, name, json(body)?).run(self.tx.db()).await.map(drop)
    }

    pub async fn delete_object(&mut self, kind: &str, name: &str) -> Result<bool> {
        Ok(self.delete("objects", sql!("AND kind = ? AND name = ?", kind, name)).await? > 0)
    }

    async fn delete(&mut self, table: &str, conditions: Sql) -> Result<u64> {
        let delete = sql!(format!("DELETE FROM memory_{table} WHERE workspace = ?"), self.workspace);
        delete.then(conditions).run(self.tx.db()).await
    }
}

/// One more than the window holds, which tells whether there is a next page.
fn newest(window: Window) -> Sql {
    sql!("AND position < ? ORDER BY position DESC LIMIT ?", window.before, window.limit as i64 + 1)
}

/// Text that starts with `prefix`, as a range that an index can walk.
fn starts_with(column: &str, prefix: &str) -> Sql {
    sql!(format!("AND {column} >= ? AND {column} < ?"), prefix, format!("{prefix}{}", char::MAX))
}

fn json(body: &impl Serialize) -> Result<String> {
    serde_json::to_string(body).map_err(Error::internal)
}

fn parse<T: DeserializeOwned>(body: &str) -> Result<T> {
    serde_json::from_str(body).map_err(Error::internal)
}
