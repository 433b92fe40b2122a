//! The stream: events, their steps and the changes of runs, in the order of their positions.

use hookwright_model::{Code, Error, Result, api::StepNotice};

use crate::{Store, View, counters, sql};

const PAGE: usize = 256;

#[derive(Clone, Debug)]
pub struct Message {
    pub id: i64,
    /// `event`, `hook` or `run`.
    pub name: &'static str,
    /// One line of JSON.
    pub data: String,
}

impl Store {
    /// Refuses a cursor after which something has been pruned.
    pub async fn check_cursor(&self, after: i64) -> Result<()> {
        let pruned: i64 = counters::overall(counters::PRUNED).one(self.reader()).await?.unwrap_or_default();
        if after < pruned {
            let detail = format!("history up to {pruned} has been pruned; connect again without Last-Event-ID");
            return Err(Error::new(Code::CursorPruned, detail));
        }
        Ok(())
    }

    /// The next messages with ids in `after + 1..=until`, and the cursor to go on from.
    pub async fn feed(
        &self,
        view: &View,
        session: Option<&str>,
        after: i64,
        until: i64,
    ) -> Result<(Vec<Message>, i64)> {
        let select = |columns: &str, table: &str, until: i64| {
            let query =
                sql!(format!("SELECT {columns} FROM {table} WHERE position > ? AND position <= ?"), after, until);
            let order = sql!(format!("ORDER BY position LIMIT {}", PAGE + 1));
            view.filter(query.and("session = ?", session)).then(order)
        };
        let (events, more) = self.events_at(select("position", "events", until), "ASC", PAGE).await?;
        let until = events.last().filter(|_| more).map_or(until, |last| last.position);
        let changes: Vec<(i64, String)> = select("position, notice", "run_changes", until).all(self.reader()).await?;
        let until = changes.last().filter(|_| changes.len() > PAGE).map_or(until, |last| last.0);

        let mut messages: Vec<_> = changes.into_iter().map(|(id, data)| Message { id, name: "run", data }).collect();
        for stored in events.into_iter().filter(|stored| stored.position <= until) {
            let id = stored.position - stored.verdict.chain.len() as i64;
            messages.push(Message { id, name: "event", data: json(&stored)? });
            for (id, step) in (id + 1..).zip(stored.verdict.chain) {
                let notice =
                    StepNotice { event_id: stored.event.id.clone(), session: stored.event.session.clone(), step };
                messages.push(Message { id, name: "hook", data: json(&notice)? });
            }
        }
        messages.retain(|message| message.id > after);
        messages.sort_by_key(|message| message.id);
        Ok((messages, until))
    }
}

fn json(value: &impl serde::Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(Error::internal)
}
