//! What the extractor and dreaming read from the history of events.

use hookwright_model::{Result, api::StoredEvent};

use super::Reader;
use crate::{Db, Store, sql};

impl Store {
    /// A session's events of some types that come after a position, oldest first.
    pub async fn session_events_after(
        &self,
        workspace: &str,
        session: &str,
        kinds: &[&str],
        after: i64,
        limit: usize,
    ) -> Result<Vec<StoredEvent>> {
        // The empty strings keep the planner on the session's index.
        let query =
            "SELECT position FROM events WHERE session = ? AND position > ? AND workspace || '' = ? AND kind || '' IN";
        let positions = sql!(query, session, after, workspace).list(kinds.iter().copied());
        Ok(self.events_at(positions.then(sql!("ORDER BY position LIMIT ?", limit as i64)), "ASC", limit).await?.0)
    }
}

impl<C: Db> Reader<'_, C> {
    /// Who sent a session's first event, leaving out those of one source. Nothing if it has none.
    pub async fn session_opener(&self, session: &str, other_than: &str) -> Result<Option<String>> {
        let query = "SELECT COALESCE(sender, '') FROM events
            WHERE session = ? AND workspace || '' = ? AND source <> ? ORDER BY position LIMIT 1";
        sql!(query, session, self.workspace, other_than).one(self.db).await
    }

    /// How many sessions ended after a position, leaving out those of one source.
    pub async fn sessions_ended(&self, after: i64, other_than: &str) -> Result<i64> {
        let query = "SELECT COUNT(DISTINCT session) FROM events
            WHERE workspace = ? AND kind = 'session.post_stop' AND position > ? AND source <> ?";
        Ok(sql!(query, self.workspace, after, other_than).one(self.db).await?.unwrap_or_default())
    }
}
