//! Vectors. A row never changes: a replaced item is removed and added at a new position, so a node that keeps a
//! collection in memory catches up from the collection's two marks.

use hookwright_model::{
    Result,
    api::{
        Page, Window,
        memory::{VectorCollection, VectorItem},
    },
};

use super::{Reader, Writer, json, parse};
use crate::{Db, Sql, row, sql};

const IDS_PER_STATEMENT: usize = 500;

#[derive(Clone, Debug)]
pub struct Collection {
    /// Never used again, even by a collection of the same name.
    pub id: i64,
    pub about: VectorCollection,
    /// The position of the last vector added.
    pub added_at: i64,
    /// Changes whenever a vector is removed.
    pub removed_at: i64,
}

pub struct NewVector {
    pub item: VectorItem,
    pub vector: Vec<f32>,
}

pub struct VectorRow {
    pub vector: Vec<f32>,
    body: String,
}

impl VectorRow {
    pub fn item(&self) -> Result<VectorItem> {
        parse(&self.body)
    }
}

fn floats(bytes: &[u8]) -> Vec<f32> {
    bytes.as_chunks().0.iter().map(|float| f32::from_le_bytes(*float)).collect()
}

impl<C: Db> Reader<'_, C> {
    /// All of them, or the one that has this name.
    pub async fn collections(&self, name: Option<&str>) -> Result<Vec<Collection>> {
        let query = "SELECT id, name, model, dimensions, items, added_at, removed_at FROM memory_collections WHERE workspace = ?";
        let rows = sql!(query, self.workspace).and("name = ?", name).then(sql!("ORDER BY name")).all(self.db).await?;
        let collection = |(id, name, model, dimensions, count, added_at, removed_at): (_, _, _, i64, _, _, _)| {
            let about = VectorCollection { name, model, dimensions: dimensions as usize, count };
            Collection { id, about, added_at, removed_at }
        };
        Ok(rows.into_iter().map(collection).collect())
    }

    pub async fn vector_items(&self, collection: i64, window: Window) -> Result<Page<VectorItem>> {
        self.page(sql!("SELECT position, body FROM memory_vectors WHERE collection = ?", collection), window).await
    }

    pub async fn vector(&self, collection: i64, id: &str) -> Result<Option<VectorRow>> {
        Ok(self.vector_rows(sql!("collection = ? AND id = ?", collection, id)).await?.pop())
    }

    /// Those that are still there, in any order.
    pub async fn vectors_at(&self, positions: &[i64]) -> Result<Vec<VectorRow>> {
        self.vector_rows(sql!("position IN").list(positions.iter().copied())).await
    }

    async fn vector_rows(&self, condition: Sql) -> Result<Vec<VectorRow>> {
        let query = sql!("SELECT vector, body FROM memory_vectors WHERE").then(condition);
        let rows: Vec<(Vec<u8>, String)> = query.all(self.db).await?;
        Ok(rows.into_iter().map(|(vector, body)| VectorRow { vector: floats(&vector), body }).collect())
    }

    /// Oldest first.
    pub async fn vectors_after(&self, collection: i64, position: i64, limit: i64) -> Result<Vec<(i64, Vec<f32>)>> {
        let query = "SELECT position, vector FROM memory_vectors WHERE collection = ? AND position > ? ORDER BY position LIMIT ?";
        let rows: Vec<(i64, Vec<u8>)> = sql!(query, collection, position, limit).all(self.db).await?;
        Ok(rows.into_iter().map(|(position, vector)| (position, floats(&vector))).collect())
    }

    /// In rising order.
    pub async fn vector_positions(&self, collection: i64) -> Result<Vec<i64>> {
        sql!("SELECT position FROM memory_vectors WHERE collection = ? ORDER BY position", collection)
            .all(self.db)
            .await
    }
}

impl Writer<'_> {
    pub fn new_collection(&mut self, about: VectorCollection) -> Collection {
        Collection { id: self.mark(), about, added_at: 0, removed_at: 0 }
    }

    /// The ids must be distinct. Items that have them already are replaced.
    pub async fn put_vectors(&mut self, collection: &mut Collection, vectors: &[NewVector]) -> Result<()> {
        self.remove(collection, &vectors.iter().map(|new| new.item.id.as_str()).collect::<Vec<_>>()).await?;
        let mut rows = Vec::with_capacity(vectors.len());
        for NewVector { item, vector } in vectors {
            collection.added_at = self.mark();
            let bytes: Vec<u8> = vector.iter().flat_map(|float| float.to_le_bytes()).collect();
            rows.push(row![collection.added_at, collection.id, &item.id, bytes, json(item)?]);
        }
        collection.about.count += rows.len() as i64;
        Sql::insert(self.tx.db(), "INSERT INTO memory_vectors (position, collection, id, vector, body)", rows, "")
            .await?;
        self.save(collection).await
    }

    /// Gives the number removed.
    pub async fn delete_vectors(&mut self, collection: &mut Collection, ids: &[&str]) -> Result<u64> {
        let removed = self.remove(collection, ids).await?;
        self.save(collection).await.map(|()| removed)
    }

    pub async fn delete_collection(&mut self, collection: i64) -> Result<()> {
        sql!("DELETE FROM memory_vectors WHERE collection = ?", collection).run(self.tx.db()).await?;
        self.delete("collections", sql!("AND id = ?", collection)).await.map(drop)
    }

    async fn remove(&mut self, collection: &mut Collection, ids: &[&str]) -> Result<u64> {
        let mut removed = 0;
        for ids in ids.chunks(IDS_PER_STATEMENT) {
            let delete = sql!("DELETE FROM memory_vectors WHERE collection = ? AND id IN", collection.id);
            removed += delete.list(ids.iter().copied()).run(self.tx.db()).await?;
        }
        if removed > 0 {
            collection.about.count -= removed as i64;
            collection.removed_at = self.mark();
        }
        Ok(removed)
    }

    async fn save(&mut self, collection: &Collection) -> Result<()> {
        let Collection { id, about: VectorCollection { name, model, dimensions, count }, added_at, removed_at } =
            collection.clone();
        let upsert =
            "INSERT INTO memory_collections (id, workspace, name, model, dimensions, items, added_at, removed_at)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id)
            DO UPDATE SET items = excluded.items, added_at = excluded.added_at, removed_at = excluded.removed_at";
        let upsert = sql!(upsert, id, self.workspace, name, model, dimensions as i64, count, added_at, removed_at);
        upsert.run(self.tx.db()).await.map(drop)
    }
}
