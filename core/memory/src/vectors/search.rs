//! Exact nearest neighbours. Each query first brings this node's index up to date with the database, so it sees every
//! write that was acknowledged before it, on any node.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use hookwright_model::{
    Error, Result,
    api::memory::{VectorItem, VectorQuery},
};
use hookwright_store::memory::Collection;
use tokio::sync::{OwnedRwLockReadGuard, RwLock};

use super::{
    check_vector,
    index::{Candidate, Index, dot, length},
};
use crate::Space;

const KEEP_UNUSED: Duration = Duration::from_secs(3600);
const ROWS_PER_READ: usize = 1000;

#[derive(Default)]
struct Loaded {
    index: Index,
    added_at: i64,
    removed_at: i64,
}

/// The collections that this node has searched lately, by id.
#[derive(Default)]
pub struct Indexes(parking_lot::Mutex<HashMap<i64, Slot>>);

type Slot = (Instant, Arc<RwLock<Loaded>>);

impl Indexes {
    fn get(&self, collection: i64) -> Arc<RwLock<Loaded>> {
        let (mut all, now) = (self.0.lock(), Instant::now());
        let (used, loaded) = all.entry(collection).or_insert_with(|| (now, Arc::default()));
        *used = now;
        let loaded = loaded.clone();
        all.retain(|_, (used, _)| now - *used < KEEP_UNUSED);
        loaded
    }

    pub(super) fn forget(&self, collection: i64) {
        self.0.lock().remove(&collection);
    }
}

impl Space {
    /// The nearest items by cosine, best first.
    pub async fn query_vectors(&self, name: &str, mut query: VectorQuery) -> Result<Vec<VectorItem>> {
        let limit = query.limit.unwrap_or(10);
        if !(1..=1000).contains(&limit) {
            return Err(Error::invalid("/limit", format!("{limit} is out of range; use 1 to 1000")));
        }
        let collection = self.collection(name).await?;
        let vector = match (query.vector.take(), &query.text) {
            (Some(vector), None) => vector,
            (None, Some(text)) => {
                super::check_model(&collection.about, "/text", self.memory.embedder.model())?;
                self.embed(&[text]).await?.concat()
            }
            _ => return Err(Error::invalid("/text", "give either `text` or `vector`")),
        };
        check_vector("/vector", &vector, collection.about.dimensions)?;
        let (loaded, asked) = (self.load(&collection).await?, vector.clone());
        let candidates =
            tokio::task::spawn_blocking(move || loaded.index.scan(&asked)).await.map_err(Error::internal)?;
        self.confirm(candidates, &vector, &query, limit).await
    }

    async fn load(&self, collection: &Collection) -> Result<OwnedRwLockReadGuard<Loaded>> {
        let slot = self.memory.indexes.get(collection.id);
        let loaded = slot.clone().read_owned().await;
        if loaded.added_at >= collection.added_at && loaded.removed_at >= collection.removed_at {
            return Ok(loaded);
        }
        drop(loaded);
        // Each step leaves the index whole, so a caller that gives up halfway has still helped the next one.
        let mut loaded = slot.write_owned().await;
        if loaded.removed_at < collection.removed_at {
            let live = self.read().vector_positions(collection.id).await?;
            loaded.index.retain(&live);
            loaded.removed_at = collection.removed_at;
        }
        while loaded.added_at < collection.added_at {
            let rows =
                self.read().vectors_after(collection.id, loaded.index.last_position(), ROWS_PER_READ as i64).await?;
            rows.iter().for_each(|(position, vector)| loaded.index.push(*position, vector));
            if rows.len() < ROWS_PER_READ {
                loaded.added_at = collection.added_at;
            }
        }
        Ok(loaded.downgrade())
    }

    /// Scores the true vectors of the most promising candidates, until none that is left could make the list.
    async fn confirm(
        &self,
        mut candidates: Vec<Candidate>,
        vector: &[f32],
        query: &VectorQuery,
        limit: usize,
    ) -> Result<Vec<VectorItem>> {
        let (mut best, mut floor) = (Vec::<VectorItem>::new(), query.min_score.unwrap_or(f64::MIN));
        let (norm, mut batch) = (length(vector), limit * 2 + 12);
        while !candidates.is_empty() {
            let rest = candidates.len().saturating_sub(batch);
            candidates.select_nth_unstable_by(rest, |a, b| a.ceiling.total_cmp(&b.ceiling));
            let positions: Vec<i64> = candidates.drain(rest..).map(|candidate| candidate.position).collect();
            for positions in positions.chunks(ROWS_PER_READ) {
                for row in self.read().vectors_at(positions).await? {
                    let score = (dot(&row.vector, vector) / (length(&row.vector) * norm)).clamp(-1.0, 1.0);
                    if score < floor {
                        continue;
                    }
                    let item = row.item()?;
                    if query.filter.iter().all(|(key, value)| item.metadata.get(key) == Some(value)) {
                        best.push(VectorItem { score: Some(score), ..item });
                    }
                }
                let score = |item: &VectorItem| item.score.unwrap_or_default();
                best.sort_by(|a, b| score(b).total_cmp(&score(a)).then_with(|| a.id.cmp(&b.id)));
                best.truncate(limit);
                floor = best.get(limit - 1).map_or(floor, score);
            }
            candidates.retain(|candidate| f64::from(candidate.ceiling) >= floor);
            batch *= 4;
        }
        Ok(best)
    }
}
