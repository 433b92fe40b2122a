//! Writing a batch of events, with their runs, sessions and counts.

use std::collections::{BTreeMap, HashMap};

use hookwright_model::{Code, Decision, Error, Result};

use super::{Append, Appended, NewEvent, Receipt};
use crate::{Sql, Tx, counters, row, sql};

const EVENTS: &str = "INSERT INTO events
    (position, id, time, workspace, kind, source, session, sender, decision, holder, key_hash, size, record, delivery)";
const SESSIONS: &str =
    "INSERT INTO sessions (workspace, id, position, source, sender, events, denied, started_at, last_event_at)";
const SESSIONS_TAIL: &str = "ON CONFLICT (workspace, id) DO UPDATE SET position = excluded.position,
    events = sessions.events + excluded.events, denied = sessions.denied + excluded.denied,
    last_event_at = excluded.last_event_at";

struct SessionChange<'a> {
    first: &'a NewEvent,
    position: i64,
    events: i64,
    denied: i64,
}

impl Tx {
    pub(crate) async fn append(&mut self, appends: &[&Append]) -> Result<Vec<Result<Appended>>> {
        let known =
            self.store.receipts(appends.iter().filter_map(|append| append.key_hash).collect(), self.db()).await?;
        let mut known: HashMap<&str, &Receipt> = known.iter().map(|receipt| (receipt.key.as_str(), receipt)).collect();
        let mut answers = Vec::with_capacity(appends.len());
        let mut rows = Vec::with_capacity(appends.len());
        let (mut sessions, mut entries) = (BTreeMap::new(), Vec::new());
        for append in appends {
            if let Some(first) = append.receipt.as_ref().and_then(|receipt| known.get(receipt.key.as_str())) {
                answers.push(Ok(Appended::Repeat((*first).clone())));
                continue;
            }
            if let Some(hook) = self.full_queue(append).await? {
                let limit = self.store.0.options.waiting_runs;
                let detail =
                    format!("{limit} runs of `{hook}` are waiting, which is the limit (waiting_runs); try again later");
                answers.push(Err(Error::new(Code::QueueFull, detail)));
                continue;
            }
            known.extend(append.receipt.as_ref().map(|receipt| (receipt.key.as_str(), receipt)));
            let mut holder = None;
            for event in &append.events {
                let position = (0..=event.steps.len()).fold(0, |_, _| self.next_position());
                let (key_hash, delivery) =
                    if holder.is_none() { (append.key_hash, append.delivery.clone()) } else { (None, None) };
                key_hash.inspect(|hash| self.note_key((*hash, position)));
                let holder = *holder.get_or_insert(position);
                self.count(event, delivery.as_ref().map_or(0, Vec::len));
                let decision = (event.decision != Decision::None).then(|| event.decision.as_str());
                let NewEvent { id, time, workspace, kind, source, session, sender, size, record, .. } = event;
                rows.push(row![
                    position,
                    id,
                    *time,
                    workspace,
                    kind,
                    source,
                    session.clone(),
                    sender.clone(),
                    decision,
                    holder,
                    key_hash,
                    *size as i64,
                    record.clone(),
                    delivery
                ]);
                if let Some(session) = session {
                    let new = SessionChange { first: event, position, events: 0, denied: 0 };
                    let change = sessions.entry((workspace, session)).or_insert(new);
                    change.position = position;
                    change.events += 1;
                    change.denied += i64::from(event.decision == Decision::Deny);
                }
                for run in &event.runs {
                    self.enqueue(run, holder).await?;
                }
            }
            entries.extend(&append.entries);
            answers.push(Ok(Appended::Stored));
        }
        Sql::insert(self.db(), EVENTS, rows, "").await?;
        let now = self.now.timestamp_millis();
        let sessions =
            sessions.into_iter().map(|((workspace, id), SessionChange { first, position, events, denied })| {
                row![workspace, id, position, &first.source, first.sender.clone(), events, denied, first.time, now]
            });
        Sql::insert(self.db(), SESSIONS, sessions.collect(), SESSIONS_TAIL).await?;
        self.write_entries(entries).await?;
        Ok(answers)
    }

    /// The name of a hook that these events would take past its limit of waiting runs.
    async fn full_queue<'a>(&mut self, append: &'a Append) -> Result<Option<&'a str>> {
        let limit = self.store.0.options.waiting_runs;
        for run in append.events.iter().flat_map(|event| &event.runs).filter(|run| !run.past_limit) {
            let hook = run.hook_key();
            let room = limit - self.tally.pending(&hook, counters::WAITING);
            if self.state.waiting.get(&hook).copied().unwrap_or(0) < room {
                continue;
            }
            // Another node may have worked the queue off since this one last looked.
            let stored = counters::waiting().then(sql!("AND scope = ?", &hook)).one::<(String, i64)>(self.db()).await?;
            if stored.map_or(0, |row| row.1) >= room {
                return Ok(Some(&run.hook));
            }
        }
        Ok(None)
    }

    fn count(&mut self, event: &NewEvent, delivery_bytes: usize) {
        let (tally, now, workspace) = (&mut self.tally, self.now, event.workspace.as_str());
        tally.total(workspace, "events", 1);
        tally.total(workspace, &[counters::TYPE_PREFIX, &event.kind].concat(), 1);
        tally.total("", counters::BYTES, crate::prune::EVENT_OVERHEAD + (event.record.len() + delivery_bytes) as i64);
        tally.recent(now, workspace, "events", 1);
        tally.recent(now, workspace, "event_us", event.spent.as_micros() as i64);
        if event.decision == Decision::Deny {
            tally.recent(now, workspace, "denied", 1);
        }
        for (hook, outcome) in &event.steps {
            if let Some(outcome) = outcome {
                tally.health(now, hook, outcome);
            }
        }
    }
}
