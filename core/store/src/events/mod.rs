//! Stored events. A row's position is the last of its group: the event takes one, then each step of its chain.

mod append;
mod keys;
mod query;

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use hookwright_model::{
    Decision, Error, Event, GLOBAL, Result,
    api::StoredEvent,
    event::{Delivery, Outcome, Verdict},
};
pub(crate) use keys::{Key, Unfiled};
pub(crate) use query::{WholeRow, whole};
use serde::{Deserialize, Serialize};

use crate::{NewRun, codec};

/// Events that are stored together or not at all.
#[derive(Debug)]
pub struct Append {
    events: Vec<NewEvent>,
    delivery: Option<Vec<u8>>,
    receipt: Option<Receipt>,
    key_hash: Option<i64>,
    pub(crate) entries: Option<crate::threads::NewEntries>,
}

/// What lets a repeat be recognised, and answered like the first.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Receipt {
    /// Unique across the database.
    pub key: String,
    /// Tells a repeat from another request that uses the same key.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fingerprint: Option<String>,
    pub events: Vec<String>,
}

#[derive(Debug)]
pub enum Appended {
    Stored,
    /// Nothing was stored, since the key is known.
    Repeat(Receipt),
}

/// An event made ready for the writer, so that the serial part of a write is short.
#[derive(Debug)]
pub struct NewEvent {
    id: String,
    time: i64,
    workspace: String,
    kind: String,
    source: String,
    session: Option<String>,
    sender: Option<String>,
    decision: Decision,
    /// For each step, its hook's key and how it counts toward that hook's health.
    steps: Vec<(String, Option<&'static str>)>,
    spent: Duration,
    record: Vec<u8>,
    size: usize,
    runs: Vec<NewRun>,
}

#[derive(Serialize, Deserialize)]
struct Record<E, V, R> {
    event: E,
    verdict: V,
    runs: R,
    #[serde(skip_serializing_if = "Option::is_none")]
    receipt: Option<Receipt>,
}

type StoredRecord = Record<Event, Verdict, Vec<String>>;

impl StoredRecord {
    fn at(self, position: i64) -> StoredEvent {
        StoredEvent { event: self.event, verdict: self.verdict, runs: self.runs, position }
    }
}

impl Append {
    /// The delivery is stored once, with the first event.
    pub fn new(delivery: Option<&Delivery>, receipt: Option<Receipt>) -> Result<Self> {
        let key_hash = receipt.as_ref().map(|receipt| keys::hash(&receipt.key));
        Ok(Self {
            events: Vec::new(),
            delivery: delivery.map(encode_delivery).transpose()?,
            receipt,
            key_hash,
            entries: None,
        })
    }

    /// `spent` is how long the event has been in hand.
    pub fn push(&mut self, event: &mut Event, verdict: &Verdict, runs: Vec<NewRun>, spent: Duration) -> Result<()> {
        let delivery = event.delivery.take();
        let receipt = self.receipt.as_ref().filter(|_| self.events.is_empty()).cloned();
        let ids: Vec<&str> = runs.iter().map(|run| run.id.as_str()).collect();
        let encoded = codec::encode(&Record { event: &*event, verdict, runs: ids, receipt });
        event.delivery = delivery;
        let (record, size) = encoded?;
        let steps = verdict.chain.iter().map(|step| {
            let health = match step.outcome {
                Outcome::Applied => Some("succeeded"),
                Outcome::Denied => Some("denied"),
                Outcome::Failed | Outcome::Rejected => Some("failed"),
                Outcome::Skipped => None,
            };
            ([if step.global { GLOBAL } else { &event.workspace }, "/", &step.hook].concat(), health)
        });
        self.events.push(NewEvent {
            id: event.id.clone(),
            time: event.time.timestamp_millis(),
            workspace: event.workspace.clone(),
            kind: event.kind.clone(),
            source: event.source.clone(),
            session: event.session.clone(),
            sender: event.sender.clone(),
            decision: event.decision,
            steps: steps.collect(),
            spent,
            record,
            size,
            runs,
        });
        Ok(())
    }
}

/// A line of JSON with the headers and the query, then the body as it came.
fn encode_delivery(delivery: &Delivery) -> Result<Vec<u8>> {
    let mut buffer = codec::buffer(delivery.raw.len() + 1024);
    serde_json::to_writer(&mut buffer, &(&delivery.headers, &delivery.query)).map_err(Error::internal)?;
    buffer.push(b'\n');
    buffer.extend_from_slice(&delivery.raw);
    codec::pack(buffer)
}

fn decode_delivery(stored: Vec<u8>) -> Result<Arc<Delivery>> {
    let bytes = codec::unpack(stored)?;
    let end = bytes.iter().position(|byte| *byte == b'\n').ok_or_else(|| Error::internal("a delivery is cut short"))?;
    let (headers, query): (BTreeMap<_, _>, _) = serde_json::from_slice(&bytes[..end]).map_err(Error::internal)?;
    Ok(Arc::new(Delivery::new(headers, query, bytes.slice(end + 1..))))
}
