//! Appended episodic events, and key-value records.

use hookwright_model::{
    Result,
    api::{
        Page, Window,
        memory::{EpisodicEvent, KvFilter, KvPlace, KvRecord},
    },
};

use super::{Reader, Writer, json, newest, starts_with};
use crate::{Db, Sql, sql};

fn at(place: &KvPlace, key: &str) -> Sql {
    sql!("AND store = ? AND namespace = ? AND name = ?", &place.store, &place.namespace, key)
}

fn within(filter: &KvFilter) -> Sql {
    let prefix = filter.prefix.as_ref().map_or_else(|| sql!(""), |prefix| starts_with("name", prefix));
    prefix.and("store = ?", filter.store.as_ref()).and("namespace = ?", filter.namespace.as_ref())
}

impl<C: Db> Reader<'_, C> {
    /// Newest first with their positions, and one more than the window holds.
    pub async fn appended(&self, episode: &str, window: Window) -> Result<Vec<(i64, EpisodicEvent)>> {
        self.placed(self.bodies("events").and("episode = ?", Some(episode)).then(newest(window))).await
    }

    pub async fn record(&self, place: &KvPlace, key: &str) -> Result<Option<KvRecord>> {
        self.one(self.bodies("records").then(at(place, key))).await
    }

    pub async fn records(&self, filter: &KvFilter, window: Window) -> Result<Page<KvRecord>> {
        self.page(self.bodies("records").then(within(filter)), window).await
    }

    /// A store's namespaces, each with its number of records.
    pub async fn namespaces(&self, store: &str) -> Result<Vec<(String, i64)>> {
        let query = "SELECT namespace, COUNT(*) FROM memory_records WHERE workspace = ? AND store = ?
            GROUP BY namespace ORDER BY namespace";
        sql!(query, self.workspace, store).all(self.db).await
    }
}

impl Writer<'_> {
    pub async fn append(&mut self, episode: &str, event: &EpisodicEvent) -> Result<()> {
        let insert = "INSERT INTO memory_events (position, workspace, episode, body) VALUES (?, ?, ?, ?)";
        sql!(insert, self.mark(), self.workspace, episode, json(event)?).run(self.tx.db()).await.map(drop)
    }

    pub async fn delete_appended(&mut self, episode: &str) -> Result<u64> {
        self.delete("events", sql!("AND episode = ?", episode)).await
    }

    pub async fn put_record(&mut self, record: &KvRecord) -> Result<()> {
        let KvRecord { store, namespace, key, .. } = record;
        let upsert = "INSERT INTO memory_records (position, workspace, store, namespace, name, body)
            VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (workspace, store, namespace, name)
            DO UPDATE SET position = excluded.position, body = excluded.body";
        let upsert = sql!(upsert, self.mark(), self.workspace, store, namespace, key, json(record)?);
        upsert.run(self.tx.db()).await.map(drop)
    }

    pub async fn delete_record(&mut self, place: &KvPlace, key: &str) -> Result<bool> {
        Ok(self.delete("records", at(place, key)).await? > 0)
    }

    pub async fn delete_records(&mut self, filter: &KvFilter) -> Result<u64> {
        self.delete("records", within(filter)).await
    }
}
