//! Deliveries that an endpoint refused: a count and the last reason.

use std::collections::{BTreeMap, HashMap};

use hookwright_model::{Result, Time};

use crate::{Sql, Store, Tx, row, sql, time_at, writer::Job};

pub struct Refusal {
    endpoint: String,
    reason: String,
}

#[derive(Clone, Debug)]
pub struct Refusals {
    pub count: i64,
    pub reason: String,
    pub time: Time,
}

impl Store {
    /// Gives way to real work, since anyone can cause a refusal. Otherwise it is counted when this returns.
    pub async fn count_refusal(&self, endpoint: &str, reason: &str) {
        if self.0.jobs.capacity() > self.0.jobs.max_capacity() / 2 {
            let refusal = Refusal { endpoint: endpoint.to_owned(), reason: reason.replace('\0', "") };
            // The writer logs a failure, and the sender is refused either way.
            let _ = self.submit(|reply| Job::Refusal(refusal, reply)).await;
        }
    }

    pub async fn refusals(&self) -> Result<HashMap<String, Refusals>> {
        let rows = sql!("SELECT endpoint, count, reason, time FROM refusals").all(self.reader()).await?.into_iter();
        Ok(rows.map(|(name, count, reason, time)| (name, Refusals { count, reason, time: time_at(time) })).collect())
    }
}

impl Tx {
    pub async fn forget_refusals(&mut self, endpoint: &str) -> Result<()> {
        sql!("DELETE FROM refusals WHERE endpoint = ?", endpoint).run(self.db()).await.map(drop)
    }

    pub(crate) async fn count_refusals(&mut self, refusals: Vec<&Refusal>) -> Result<()> {
        let mut endpoints = BTreeMap::<&str, (i64, &str)>::new();
        for refusal in refusals {
            let entry = endpoints.entry(&refusal.endpoint).or_default();
            *entry = (entry.0 + 1, &refusal.reason);
        }
        let now = self.now.timestamp_millis();
        let rows =
            endpoints.into_iter().map(|(endpoint, (count, reason))| row![endpoint, count, reason, now]).collect();
        let tail = "ON CONFLICT (endpoint) DO UPDATE
            SET count = refusals.count + excluded.count, reason = excluded.reason, time = excluded.time";
        Sql::insert(self.db(), "INSERT INTO refusals (endpoint, count, reason, time)", rows, tail).await
    }
}
