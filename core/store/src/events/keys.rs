//! Finds the event that a delivery id or an idempotency key came with.
//!
//! Keys are random, so on SQLite an index of them would write a page of its own for every event. There, new keys are
//! kept in memory and filed in `event_keys` many at a time. Each is also in its event's row, where a restart finds
//! those that were not filed yet.

use std::collections::BTreeSet;

use hookwright_model::Result;
use serde::de::IgnoredAny;
use sha2::{Digest, Sha256};

use super::{Receipt, Record};
use crate::{Db, Sql, Store, Tx, codec, row, sql, sqlite::Thread};

/// How many positions pass between filings. It bounds the memory, and what a restart has to read.
const FILE_EVERY: i64 = 16_384;

/// A key's hash, and the position of its event.
pub type Key = (i64, i64);

#[derive(Default)]
pub struct Unfiled {
    keys: BTreeSet<Key>,
    filed_until: i64,
}

/// Keeps the index small. A match is confirmed against the record.
pub fn hash(key: &str) -> i64 {
    i64::from_le_bytes(Sha256::digest(key).first_chunk().copied().unwrap_or_default())
}

impl Store {
    pub async fn receipt(&self, key: &str) -> Result<Option<Receipt>> {
        Ok(self.receipts(vec![hash(key)], self.reader()).await?.into_iter().find(|receipt| receipt.key == key))
    }

    pub(super) async fn receipts(&self, hashes: Vec<i64>, db: &impl Db) -> Result<Vec<Receipt>> {
        if hashes.is_empty() {
            return Ok(Vec::new());
        }
        let query = if self.is_postgres() {
            sql!("SELECT record FROM events WHERE key_hash IS NOT NULL AND key_hash IN").list(hashes)
        } else {
            // Memory is read first, since a key leaves it only once it has been filed.
            let mut positions: Vec<i64> = {
                let keys = &self.0.unfiled.lock().keys;
                hashes.iter().flat_map(|hash| keys.range((*hash, 0)..(*hash, i64::MAX))).map(|key| key.1).collect()
            };
            positions.extend(sql!("SELECT position FROM event_keys WHERE hash IN").list(hashes).all::<i64>(db).await?);
            if positions.is_empty() {
                return Ok(Vec::new());
            }
            sql!("SELECT record FROM events WHERE position IN").list(positions)
        };
        let records = query.all(db).await?.into_iter().map(codec::decode::<Record<IgnoredAny, IgnoredAny, IgnoredAny>>);
        records.filter_map(|record| record.map(|record| record.receipt).transpose()).collect()
    }

    /// Files what the last server left unfiled, or all of a copied database's keys.
    pub(crate) async fn recover_keys(&self) -> Result<()> {
        let tx = self.begin().await?;
        let file = "INSERT OR IGNORE INTO event_keys SELECT key_hash, position FROM events
            WHERE position > (SELECT position FROM event_keys_filed) AND key_hash IS NOT NULL";
        sql!(file).run(tx.db()).await?;
        self.finish_filing(tx).await
    }

    /// For the writer, between its batches.
    pub(crate) async fn file_keys_if_due(&self) -> Result<()> {
        if self.is_postgres() || *self.0.head.borrow() - self.0.unfiled.lock().filed_until < FILE_EVERY {
            return Ok(());
        }
        let tx = self.begin_on(Thread::Own).await?;
        let rows = self.0.unfiled.lock().keys.iter().map(|(hash, position)| row![*hash, *position]).collect();
        Sql::insert(tx.db(), "INSERT OR IGNORE INTO event_keys (hash, position)", rows, "").await?;
        self.finish_filing(tx).await
    }

    async fn finish_filing(&self, tx: Tx) -> Result<()> {
        let filed_until = tx.last_position();
        sql!("UPDATE event_keys_filed SET position = ?", filed_until).run(tx.db()).await?;
        tx.commit_in_place().await?;
        *self.0.unfiled.lock() = Unfiled { filed_until, ..Unfiled::default() };
        Ok(())
    }

    /// For events that have been pruned.
    pub(crate) fn drop_unfiled(&self, keys: &[Key]) {
        let mut unfiled = self.0.unfiled.lock();
        for key in keys {
            unfiled.keys.remove(key);
        }
    }
}

impl Tx {
    /// If this transaction fails, the key stays and points at no event that has it, which is harmless.
    pub(super) fn note_key(&self, key: Key) {
        if !self.store.is_postgres() {
            self.store.0.unfiled.lock().keys.insert(key);
        }
    }

    pub(crate) async fn forget_keys(&self, keys: &[Key]) -> Result<()> {
        if self.store.is_postgres() || keys.is_empty() {
            return Ok(());
        }
        let (hashes, positions): (Vec<i64>, Vec<i64>) = keys.iter().copied().unzip();
        // The `+` keeps the planner from trying every pair.
        let delete = sql!("DELETE FROM event_keys WHERE hash IN").list(hashes).then(sql!("AND +position IN"));
        delete.list(positions).run(self.db()).await.map(drop)
    }
}
