//! Reading runs.

use hookwright_model::{
    Result,
    api::{Page, Run, RunFilter, RunStatus, Window},
};

use super::{RunRow, load};
use crate::{Sql, Store, View, sql};

const STATUSES: [&str; 6] = ["queued", "running", "succeeded", "failed", "cancelled", "skipped"];

impl Store {
    pub async fn run(&self, id: &str, view: &View) -> Result<Option<RunRow>> {
        Ok(load(view.filter(sql!("id = ?", id)), self.reader()).await?.pop())
    }

    pub async fn runs(&self, filter: &RunFilter, view: &View, window: Window) -> Result<Page<Run>> {
        let base = sql!("SELECT position FROM runs WHERE position < ?", window.before)
            .and("hook = ?", filter.hook.as_ref())
            .and("session = ?", filter.session.as_ref());
        let status = filter.status.map(RunStatus::as_str);
        let branches = if let Some(event) = &filter.event {
            let Some(stored) = self.event(event, view).await? else { return Ok(Page::cut([], window)) };
            vec![base.and("status = ?", status).then(sql!("AND id IN")).list(stored.runs)]
        } else if filter.session.is_some() {
            vec![view.filter(base.and("status = ?", status))]
        } else {
            let statuses = STATUSES.into_iter().filter(|each| status.is_none_or(|status| status == *each));
            statuses.map(|status| view.narrow(base.clone().and("status = ?", Some(status)))).collect()
        };
        let page = sql!("position IN (").then(Sql::newest_of(branches, window.limit + 1));
        let rows = load(page.then(sql!(") ORDER BY position DESC")), self.reader()).await?;
        Ok(Page::cut(rows.into_iter().map(|row| (row.position, row.run)), window))
    }

    /// Says why a queued run has not started.
    pub async fn waiting_for(&self, row: &RunRow) -> Result<String> {
        let run = &row.run;
        if run.due_at > crate::now() {
            let what = if run.attempt == 0 { "quiet" } else { "its next attempt" };
            return Ok(format!("{what}, until {}", run.due_at.to_rfc3339_opts(chrono::SecondsFormat::Secs, true)));
        }
        let running = sql!("SELECT id FROM runs WHERE status = 'running' AND lane = ?", &row.lane);
        let running: Vec<String> = running.all(self.reader()).await?;
        let ahead = "SELECT COUNT(*) FROM runs WHERE lane = ? AND status = 'queued' AND place < ?";
        let ahead: i64 = sql!(ahead, &row.lane, row.place).one(self.reader()).await?.unwrap_or_default();
        let limit = row.slots;
        Ok(match running.first() {
            _ if running.len() as i64 + ahead < limit => {
                "a server with a free place and this workspace's folder".to_owned()
            }
            Some(first) if ahead == 0 => format!("{first} to finish (the limit is {limit} at a time)"),
            _ => format!("{ahead} queued ahead of it and {} running (the limit is {limit} at a time)", running.len()),
        })
    }
}
