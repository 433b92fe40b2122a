//! Reading events and sessions.

use std::collections::HashMap;

use hookwright_model::{
    Decision, Result,
    api::{EventFilter, Page, Session, StoredEvent, Window},
};

use super::{StoredRecord, decode_delivery};
use crate::{Sql, Store, Tx, View, codec, counters::TYPE_PREFIX, sql, time_at};

/// A page ends early once its events are this large in all.
const PAGE_BYTES: i64 = 16 << 20;
/// Larger records are fetched one by one, and only if they fit in the page.
const SMALL_RECORD: i64 = 16 << 10;
/// A family with more types than this is scanned instead of merged.
const MOST_BRANCHES: usize = 32;

/// The columns of a [`WholeRow`].
const WHOLE: &str = "position, record, (SELECT delivery FROM events AS first WHERE first.position = events.holder)";

/// An event with its delivery, as they are stored.
pub(crate) type WholeRow = (i64, Vec<u8>, Option<Vec<u8>>);

pub(crate) fn whole((position, record, delivery): WholeRow) -> Result<StoredEvent> {
    let mut stored = codec::decode::<StoredRecord>(record)?.at(position);
    stored.event.delivery = delivery.map(decode_delivery).transpose()?;
    Ok(stored)
}

impl Tx {
    /// Those of these events that are small enough to read while every other write waits.
    pub(crate) async fn small_events(&self, ids: Vec<String>) -> Result<HashMap<String, WholeRow>> {
        let small = format!("size + COALESCE(length(delivery), 0) < {SMALL_RECORD}");
        let columns = "id, position, record, delivery";
        let query = sql!(format!("SELECT {columns} FROM events WHERE position = holder AND {small} AND id IN"));
        let rows = query.list(ids).all(self.db()).await?.into_iter();
        Ok(rows.map(|(id, position, record, delivery)| (id, (position, record, delivery))).collect())
    }
}

impl Store {
    /// One event, with its delivery.
    pub async fn event(&self, id: &str, view: &View) -> Result<Option<StoredEvent>> {
        let row = view.filter(sql!(format!("SELECT {WHOLE} FROM events WHERE id = ?"), id)).one(self.reader()).await?;
        row.map(whole).transpose()
    }

    /// Newest first, without their deliveries.
    pub async fn events(&self, filter: &EventFilter, view: &View, window: Window) -> Result<Page<StoredEvent>> {
        let base = sql!("SELECT position FROM events WHERE position < ?", window.before)
            .and("session = ?", filter.session.as_ref())
            .and("source = ?", filter.source.as_ref());
        let base = match filter.decision {
            Some(Decision::None) => base.then(sql!("AND decision IS NULL")),
            decision => base.and("decision IS NOT NULL AND decision = ?", decision.map(Decision::as_str)),
        };
        let base = if filter.session.is_some() { view.filter(base) } else { view.narrow(base) };
        let branches = match filter.kind.as_deref().and_then(|kind| kind.strip_suffix('*')) {
            None => vec![base.and("kind = ?", filter.kind.as_ref())],
            Some(prefix) => {
                let kinds = self.stored_types(prefix, view).await?;
                if (1..=MOST_BRANCHES).contains(&kinds.len()) && filter.session.is_none() {
                    kinds.iter().map(|kind| base.clone().and("kind = ?", Some(kind))).collect()
                } else if kinds.is_empty() {
                    return Ok(Page { items: Vec::new(), next: None });
                } else {
                    vec![base.then(sql!(format!("AND substr(kind, 1, {}) = ?", prefix.chars().count()), prefix))]
                }
            }
        };
        let positions = Sql::newest_of(branches, window.limit + 1);
        let (items, more) = self.events_at(positions, "DESC", window.limit).await?;
        Ok(Page { next: items.last().filter(|_| more).map(|last| last.position.to_string()), items })
    }

    /// The types that start with a prefix and have been stored.
    async fn stored_types(&self, prefix: &str, view: &View) -> Result<Vec<String>> {
        let start = [TYPE_PREFIX, prefix].concat();
        let end = format!("{start}{}", char::MAX);
        let query = sql!("SELECT DISTINCT name FROM counters WHERE bucket = 0 AND name >= ? AND name < ?", start, end);
        let query = match &view.workspaces {
            Some(workspaces) => query.then(sql!("AND scope IN")).list(workspaces),
            None => query,
        };
        let names: Vec<String> = query.then(sql!("LIMIT ?", MOST_BRANCHES as i64 + 1)).all(self.reader()).await?;
        Ok(names.into_iter().map(|name| name[TYPE_PREFIX.len()..].to_owned()).collect())
    }

    /// Up to `limit` of the events whose positions a query selects, and whether any were left out.
    pub(crate) async fn events_at(
        &self,
        positions: Sql,
        order: &str,
        limit: usize,
    ) -> Result<(Vec<StoredEvent>, bool)> {
        let columns = format!("position, size, CASE WHEN size < {SMALL_RECORD} THEN record END");
        let query = sql!(format!("SELECT {columns} FROM events WHERE position IN ("))
            .then(positions)
            .then(sql!(format!(") ORDER BY position {order}")));
        let rows: Vec<(i64, i64, Option<Vec<u8>>)> = query.all(self.reader()).await?;
        let (mut events, mut bytes) = (Vec::with_capacity(rows.len()), 0);
        for (position, size, record) in rows {
            if events.len() == limit || bytes > PAGE_BYTES {
                return Ok((events, true));
            }
            bytes += size;
            let record = match record {
                None => sql!("SELECT record FROM events WHERE position = ?", position).one(self.reader()).await?,
                small => small,
            };
            if let Some(record) = record {
                events.push(codec::decode::<StoredRecord>(record)?.at(position));
            }
        }
        Ok((events, false))
    }

    /// The most recently active first.
    pub async fn sessions(&self, view: &View, window: Window) -> Result<Page<Session>> {
        let query = "SELECT position, session, workspace, source, events, denied, started_at, last_event_at
            FROM (SELECT *, id AS session FROM sessions) AS named WHERE position < ?";
        let order = sql!("ORDER BY position DESC LIMIT ?", window.limit as i64 + 1);
        let rows = view.narrow(sql!(query, window.before)).then(order).all(self.reader()).await?;
        let sessions = rows.into_iter().map(|(position, id, workspace, source, events, denied, started, last)| {
            let (started_at, last_event_at) = (time_at(started), time_at(last));
            (position, Session { id, workspace, source, events, denied, started_at, last_event_at })
        });
        Ok(Page::cut(sessions, window))
    }
}
