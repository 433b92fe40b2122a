//! What attempts print, as chunks that know their offset, so that a dropped middle shows as a gap.

use std::ops::Range;

use hookwright_model::Result;

use crate::{Sql, Store, Tx, counters, row, sql};

#[derive(Clone, Debug)]
pub struct Chunk {
    pub start: i64,
    pub bytes: Vec<u8>,
}

#[derive(Clone, Debug, Default)]
pub struct OutputUpdate {
    /// The run's position.
    pub run: i64,
    pub attempt: u32,
    pub chunks: Vec<Chunk>,
    /// Stored chunks that start in this range are dropped.
    pub dropped: Range<i64>,
}

impl Tx {
    pub(crate) async fn write_outputs(&mut self, updates: Vec<&OutputUpdate>) -> Result<()> {
        let mut rows = Vec::new();
        for OutputUpdate { run, attempt, chunks, dropped } in updates {
            let attempt = i64::from(*attempt);
            if !dropped.is_empty() {
                let delete = "DELETE FROM outputs WHERE run = ? AND attempt = ? AND start >= ? AND start < ?
                    RETURNING CAST(length(bytes) AS BIGINT)";
                let freed: Vec<i64> = sql!(delete, *run, attempt, dropped.start, dropped.end).all(self.db()).await?;
                self.tally.total("", counters::BYTES, -freed.iter().sum::<i64>());
            }
            for chunk in chunks {
                self.tally.total("", counters::BYTES, chunk.bytes.len() as i64);
                rows.push(row![*run, attempt, chunk.start, chunk.bytes.clone()]);
            }
        }
        Sql::insert(self.db(), "INSERT INTO outputs (run, attempt, start, bytes)", rows, "ON CONFLICT DO NOTHING").await
    }
}

impl Store {
    /// The next few chunks that start at or after an offset.
    pub async fn output(&self, run: i64, attempt: u32, from: i64) -> Result<Vec<Chunk>> {
        let query =
            "SELECT start, bytes FROM outputs WHERE run = ? AND attempt = ? AND start >= ? ORDER BY start LIMIT 32";
        let rows = sql!(query, run, i64::from(attempt), from).all(self.reader()).await?;
        Ok(rows.into_iter().map(|(start, bytes)| Chunk { start, bytes }).collect())
    }
}
