//! Reading and steering runs.

use std::time::Duration;

use bytes::Bytes;
use futures_util::{Stream, stream};
use hookwright_model::{
    Error, Result,
    api::{OutputOptions, Page, Retried, RetryFailures, Run, RunFilter, RunStatus, Window},
    text::clip,
};
use hookwright_store::{RunRow, View};
use tokio::time::{sleep, timeout};

use crate::{Caller, Engine};

/// Output that another node stores gives no signal here.
const FOLLOW_POLL: Duration = Duration::from_millis(250);
const FOLLOW_PAUSE: Duration = Duration::from_millis(20);
/// How long a cancel waits for a running run to stop, so that its answer can say so.
const STOP_WAIT: Duration = Duration::from_secs(5);

impl Engine {
    pub async fn runs(&self, caller: &Caller, filter: RunFilter, window: Window) -> Result<Page<Run>> {
        let view =
            if filter.event.is_some() || filter.session.is_some() { caller.view_by_id() } else { caller.view() }?;
        self.store.runs(&filter, &view, window).await
    }

    pub async fn run(&self, caller: &Caller, id: &str) -> Result<Run> {
        let row = self.run_row(id, &caller.view_by_id()?).await?;
        let waiting_for =
            if row.run.status == RunStatus::Queued { Some(self.store.waiting_for(&row).await?) } else { None };
        Ok(Run { waiting_for, ..row.run })
    }

    async fn run_row(&self, id: &str, view: &View) -> Result<RunRow> {
        self.store.run(id, view).await?.ok_or_else(|| Error::not_found("run", clip(id, 100)))
    }

    /// Waits until a run has finished, on whichever node.
    pub(crate) async fn finished_run(&self, id: &str) -> Result<Run> {
        let mut head = self.store.head();
        loop {
            head.mark_unchanged();
            let run = self.run_row(id, &View::default()).await?.run;
            if run.status.is_finished() {
                return Ok(run);
            }
            // The longer it has taken, the less a quick answer matters.
            let age = (hookwright_store::now() - run.created_at).to_std().unwrap_or_default();
            if age > FOLLOW_PAUSE {
                sleep((age / 20).min(FOLLOW_POLL)).await;
            }
            head.changed().await.map_err(Error::internal)?;
        }
    }

    pub async fn cancel_run(&self, caller: &Caller, id: &str) -> Result<Run> {
        caller.admin()?;
        let position = self.run_row(id, &caller.view_by_id()?).await?.position;
        let asked = self.store.cancel_run(position, &format!("cancelled by {}", caller.name())).await?;
        timeout(STOP_WAIT, self.finished_run(id)).await.unwrap_or(Ok(asked))
    }

    pub async fn retry_run(&self, caller: &Caller, id: &str) -> Result<Run> {
        caller.admin()?;
        self.store.retry_run(self.run_row(id, &caller.view_by_id()?).await?.position).await
    }

    pub async fn retry_failures(&self, caller: &Caller, request: RetryFailures) -> Result<Retried> {
        caller.admin()?;
        if request.hook.as_ref().is_some_and(|hook| hook.contains('\0')) {
            return Err(Error::invalid("/hook", "a name cannot hold a NUL character"));
        }
        let retried = self.store.retry_failures(&caller.workspace, request.hook.as_deref(), request.since).await?;
        Ok(Retried { retried })
    }

    pub async fn run_output(
        &self,
        caller: &Caller,
        id: &str,
        options: OutputOptions,
    ) -> Result<impl Stream<Item = Result<Bytes>> + use<>> {
        let row = self.run_row(id, &caller.view_by_id()?).await?;
        let attempt = options.attempt.unwrap_or(row.run.attempt.max(1));
        if !(1..=row.run.attempt.max(1)).contains(&attempt) {
            return Err(Error::not_found("attempt", &attempt.to_string()));
        }
        let reader = Reader { engine: self.clone(), id: row.run.id, options, attempt, offset: 0 };
        Ok(stream::try_unfold(reader, |mut reader| async { Ok(reader.next().await?.map(|bytes| (bytes, reader))) }))
    }
}

struct Reader {
    engine: Engine,
    id: String,
    options: OutputOptions,
    attempt: u32,
    offset: i64,
}

impl Reader {
    async fn next(&mut self) -> Result<Option<Bytes>> {
        let mut head = self.engine.store.head();
        loop {
            head.mark_unchanged();
            // The status comes first: an attempt's last output is stored with its end.
            let RunRow { position, run, .. } = self.engine.run_row(&self.id, &View::default()).await?;
            let mut bytes = Vec::new();
            for chunk in self.engine.store.output(position, self.attempt, self.offset).await? {
                if chunk.start > self.offset {
                    bytes.extend(format!("\n[... {} bytes omitted ...]\n", chunk.start - self.offset).into_bytes());
                }
                self.offset = chunk.start + chunk.bytes.len() as i64;
                bytes.extend(chunk.bytes);
            }
            if !bytes.is_empty() {
                return Ok(Some(bytes.into()));
            }
            let one_only = self.options.attempt.is_some();
            let ended = run.attempt > self.attempt || (run.attempt == self.attempt && run.status != RunStatus::Running);
            if !self.options.follow || (one_only && ended) {
                return Ok(None);
            }
            if run.attempt > self.attempt {
                (self.attempt, self.offset) = (self.attempt + 1, 0);
                return Ok(Some(format!("\n[attempt {}]\n", self.attempt).into()));
            }
            if run.status.is_finished()
                || (self.engine.stopping.is_cancelled() && self.engine.store.attempts_held() == 0)
            {
                return Ok(None);
            }
            let _ = timeout(FOLLOW_POLL, head.changed()).await;
            sleep(FOLLOW_PAUSE).await;
        }
    }
}
