//! Agents' threads. Their entries are written in the same commit as the events around them.

use hookwright_model::{
    Result, Time,
    api::{Page, Window},
};
use serde::{Serialize, de::DeserializeOwned};

use crate::{Append, Sql, Store, Tx, View, codec, counters, row, sql, time_at};

const COLUMNS: &str = "SELECT position, workspace, session, sender, agent, run, title, started_at FROM threads";
const THREADS: &str = "INSERT INTO threads (position, workspace, session, sender, agent, run, title, started_at)";
const THREADS_TAIL: &str = "ON CONFLICT (workspace, session) DO UPDATE
    SET position = excluded.position, agent = excluded.agent, run = excluded.run";
const ENTRIES: &str = "INSERT INTO thread_entries (position, workspace, session, run, listed, record)";

/// A thread, with the agent and the run that last worked in it.
#[derive(Clone, Debug)]
pub struct ThreadRow {
    pub workspace: String,
    pub id: String,
    pub sender: Option<String>,
    pub agent: String,
    pub run: String,
    pub title: String,
    pub started_at: Time,
}

#[derive(Debug)]
pub(crate) struct NewEntries {
    thread: ThreadRow,
    /// Whether the thread's own row is written too.
    opens: bool,
    /// Each with whether lists show it.
    records: Vec<(bool, Vec<u8>)>,
}

impl Append {
    /// Adds an entry. Those of one append belong to one thread, whose row is written with a run's `first`.
    pub fn push_entry(&mut self, thread: &ThreadRow, entry: &impl Serialize, listed: bool, first: bool) -> Result<()> {
        let new = || NewEntries { thread: thread.clone(), opens: first, records: Vec::new() };
        self.entries.get_or_insert_with(new).records.push((listed, codec::encode(entry)?.0));
        Ok(())
    }
}

impl Tx {
    pub(crate) async fn write_entries(&mut self, all: Vec<&NewEntries>) -> Result<()> {
        let mut rows = Vec::new();
        for NewEntries { thread, opens, records } in all {
            let ThreadRow { workspace, id, sender, agent, run, title, started_at } = thread;
            if *opens {
                let (position, time) = (self.next_position(), started_at.timestamp_millis());
                let row = row![position, workspace, id, sender.clone(), agent, run, title, time];
                Sql::insert(self.db(), THREADS, vec![row], THREADS_TAIL).await?;
            }
            for (listed, record) in records {
                self.tally.total("", counters::BYTES, record.len() as i64);
                rows.push(row![self.next_position(), workspace, id, run, i64::from(*listed), record.clone()]);
            }
        }
        Sql::insert(self.db(), ENTRIES, rows, "").await
    }

    pub(crate) async fn forget_thread(&mut self, workspace: &str, id: &str) -> Result<()> {
        let this = || sql!("WHERE workspace = ? AND session = ?", workspace, id);
        if sql!("DELETE FROM threads").then(this()).run(self.db()).await? > 0 {
            let delete = sql!("DELETE FROM thread_entries").then(this());
            let sizes = delete.then(sql!("RETURNING CAST(length(record) AS BIGINT)")).all::<i64>(self.db()).await?;
            self.tally.total("", counters::BYTES, -sizes.iter().sum::<i64>());
        }
        Ok(())
    }
}

impl Store {
    pub async fn threads(&self, agent: Option<&str>, view: &View, window: Window) -> Result<Page<ThreadRow>> {
        let query = view.narrow(sql!(format!("{COLUMNS} WHERE position < ?"), window.before).and("agent = ?", agent));
        let query = query.then(sql!("ORDER BY position DESC LIMIT ?", window.limit as i64 + 1));
        Ok(Page::cut(self.thread_rows(query).await?, window))
    }

    pub async fn thread(&self, id: &str, view: &View) -> Result<Option<ThreadRow>> {
        let query = view.narrow(sql!(format!("{COLUMNS} WHERE session = ?"), id));
        Ok(self.thread_rows(query).await?.pop().map(|(_, thread)| thread))
    }

    async fn thread_rows(&self, query: Sql) -> Result<Vec<(i64, ThreadRow)>> {
        let rows =
            query.all::<(i64, String, String, Option<String>, String, String, String, i64)>(self.reader()).await?;
        let rows = rows.into_iter().map(|(position, workspace, id, sender, agent, run, title, time)| {
            (position, ThreadRow { workspace, id, sender, agent, run, title, started_at: time_at(time) })
        });
        Ok(rows.collect())
    }

    /// The entries that lists show, newest first.
    pub async fn thread_entries<T: DeserializeOwned>(&self, thread: &ThreadRow, window: Window) -> Result<Page<T>> {
        let query = "SELECT position, record FROM thread_entries
            WHERE workspace = ? AND session = ? AND position < ? AND listed = 1 ORDER BY position DESC LIMIT ?";
        let query = sql!(query, &thread.workspace, &thread.id, window.before, window.limit as i64 + 1);
        let Page { items, next } = Page::cut(query.all::<(i64, Vec<u8>)>(self.reader()).await?, window);
        Ok(Page { items: items.into_iter().map(codec::decode).collect::<Result<_>>()?, next })
    }

    /// All that the thread's run has recorded, oldest first.
    pub async fn run_entries<T: DeserializeOwned>(&self, thread: &ThreadRow) -> Result<Vec<T>> {
        let query =
            "SELECT record FROM thread_entries WHERE workspace = ? AND session = ? AND run = ? ORDER BY position";
        let records = sql!(query, &thread.workspace, &thread.id, &thread.run).all::<Vec<u8>>(self.reader()).await?;
        records.into_iter().map(codec::decode).collect()
    }
}
