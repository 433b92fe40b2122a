//! Carrying out a hook's action: for the chain, which wants a reply, and for the queue, which wants an outcome.

pub mod command;
mod outgoing;
mod references;

use std::time::{Duration, Instant};

use hookwright_exec::{mask::Masker, script};
use hookwright_model::{
    Error, Event,
    hook::Action,
    matching::Compiled,
    patch::{BadReply, Reply, restore_digits},
};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::{Caller, Engine, blocks, chain::Executor, memory, queue::Output, space::Space};

/// A hook at work on an event.
pub struct Call<'a> {
    pub engine: &'a Engine,
    pub space: &'a Space,
    pub hook: &'a Compiled,
    pub event: &'a Event,
    pub matched: Option<&'a [String]>,
    pub deadline: Instant,
}

/// What an async call has beside that.
pub struct Attempt {
    pub run: String,
    pub number: u32,
    /// Whether it works in the place of a run that waits for it.
    pub nested: bool,
    pub stop: CancellationToken,
    pub output: Output,
}

#[derive(Default)]
pub struct Done {
    pub exit_code: Option<i32>,
    pub result: Option<Value>,
}

pub struct Failure {
    pub error: String,
    pub exit_code: Option<i32>,
    pub result: Option<Value>,
    pub again: Again,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Again {
    ByPolicy,
    /// By the hook's policy, but no sooner than this.
    After(Duration),
    Never,
    /// It was stopped from outside, which uses up no retry.
    Freely,
}

impl Failure {
    pub fn new(error: impl Into<String>) -> Self {
        Self { error: error.into(), exit_code: None, result: None, again: Again::ByPolicy }
    }

    /// One that another attempt would only repeat.
    pub fn lasting(error: impl Into<String>) -> Self {
        Self { again: Again::Never, ..Self::new(error) }
    }

    pub fn stopped() -> Self {
        Self { again: Again::Freely, ..Self::new("its server stopped it") }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::new(error.detail)
    }
}

impl Call<'_> {
    pub fn root(&self) -> Option<&str> {
        self.space.root(self.event)
    }

    pub fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    pub fn event_json(&self) -> Vec<u8> {
        self.hook.event_json(self.event, self.matched)
    }

    /// The rights of the hook's own calls.
    pub fn caller(&self, attempt: Option<&Attempt>) -> Caller {
        Caller::for_hook(self.hook.name(), self.event, attempt.map_or(&self.event.id, |attempt| &attempt.run))
    }

    pub fn timed_out(&self) -> String {
        format!("timed out after {}", humantime::format_duration(self.hook.timeout))
    }

    /// As [`Call::bounded`], for work in this process whose value is the run's result.
    async fn until_result(
        &self,
        attempt: &Attempt,
        work: impl Future<Output = Result<impl serde::Serialize, Error>>,
    ) -> Result<Done, Failure> {
        let result = self.bounded(attempt, Box::pin(async { Ok(serde_json::json!(work.await?)) })).await?;
        Ok(Done { result: Some(result), exit_code: None })
    }

    /// Drops work that the deadline or a stop overtakes.
    pub async fn bounded<T>(
        &self,
        attempt: &Attempt,
        work: impl Future<Output = Result<T, Failure>>,
    ) -> Result<T, Failure> {
        let timed = attempt.stop.run_until_cancelled(tokio::time::timeout_at(self.deadline.into(), work));
        timed.await.ok_or_else(Failure::stopped)?.map_err(|_| Failure::new(self.timed_out()))?
    }
}

/// Makes one attempt at an async hook's action, whose templates are filled in.
pub async fn perform(call: &Call<'_>, attempt: &Attempt, action: &Action) -> Result<Done, Failure> {
    match action {
        Action::RunCommand(command) => command::perform(call, attempt, command).await,
        Action::CallHttp(action) => Box::pin(outgoing::call(call, attempt, action)).await,
        Action::SendToGateway(action) => Box::pin(outgoing::send(call, attempt, action)).await,
        Action::RunActionBlock(action) => Box::pin(blocks::perform(call, attempt, action)).await,
        Action::RunAgent(action) => Box::pin(crate::agent_loop::perform(call, attempt, action)).await,
        Action::RunScript(action) => {
            let running = async {
                let outcome = script::run(&action.script, call.event_json(), call.time_left()).await;
                outcome.log.lines().for_each(|line| attempt.output.line(line));
                outcome.reply.map_err(Failure::new)
            };
            Ok(Done { result: Some(call.bounded(attempt, running).await?), exit_code: None })
        }
        Action::RunIngestion(action) => call.until_result(attempt, memory::ingest(call, Some(attempt), action)).await,
        Action::Native(native) => {
            call.until_result(attempt, memory::perform_routine(call, attempt, &native.routine)).await
        }
        _ => Err(Failure { again: Again::Never, ..Failure::new("this action cannot run in the background") }),
    }
}

async fn answer(call: &Call<'_>, action: &Action, dry_run: bool) -> Result<Reply, BadReply> {
    match action {
        Action::RunScript(action) => {
            let mut reply = script::run(&action.script, call.event_json(), call.time_left()).await.into_reply()?;
            reply.patch.iter_mut().for_each(|patch| restore_digits(patch, &call.event.data));
            Ok(reply)
        }
        Action::Native(_) => Ok(crate::agents::protect(call)),
        // Boxed, so that the many events that need none of this carry a small future.
        Action::RunCommand(command) => Box::pin(command::answer(call, command)).await,
        Action::CallHttp(action) => Box::pin(outgoing::answer(call, action)).await,
        Action::RunActionBlock(action) => Box::pin(blocks::answer(call, action)).await,
        Action::RunAgent(action) => Box::pin(crate::agent_loop::answer(call, action)).await,
        Action::AddContext(action) => {
            let context = Box::pin(memory::context(call, action, dry_run)).await;
            Ok(Reply { context: context.map_err(|error| BadReply::new(error.detail))?, ..Reply::default() })
        }
        Action::RunIngestion(action) => {
            let ingested = Box::pin(memory::ingest(call, None, action)).await;
            ingested.map(|_| Reply::default()).map_err(|error| BadReply::new(error.detail))
        }
        _ => Err(BadReply::new("this action cannot answer a waiting sender")),
    }
}

/// The chain's executor.
pub struct Answerer<'a> {
    pub engine: &'a Engine,
    pub space: &'a Space,
    pub dry_run: bool,
}

impl Executor for Answerer<'_> {
    async fn continues(&self, event: &Event, most: u32) -> u32 {
        self.engine.continues(event, most).await
    }

    async fn execute(
        &self,
        hook: &Compiled,
        action: &Action,
        event: &Event,
        matched: Option<&[String]>,
        deadline: Instant,
    ) -> Result<Reply, BadReply> {
        answer(&Call { engine: self.engine, space: self.space, hook, event, matched, deadline }, action, self.dry_run)
            .await
    }
}

/// Masks what a sync hook printed before anything reads it, so that no part of its reply can carry a secret.
pub fn mask_bytes(masker: &Masker, bytes: &[u8]) -> Vec<u8> {
    let (mut stream, mut masked) = (masker.stream(), Vec::with_capacity(bytes.len()));
    stream.push(bytes, &mut masked);
    stream.finish(&mut masked);
    masked
}
