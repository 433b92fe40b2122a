//! A JavaScript block: a Node process that connects back, is invoked, makes calls and completes.

use std::{
    path::Path,
    time::{Duration, SystemTime},
};

use hookwright_exec::process::{Child, Class, Exit, Output, Stream};
use hookwright_model::block::Manifest;
use serde_json::{Value, json};
use tokio::time::{sleep, sleep_until, timeout};

use super::{
    action::Job,
    calls::{Ending, Session},
    library::Block,
    sdk::{NO_NODE, NODE, Sdk},
    socket::Peer,
};
use crate::{
    access::Loan,
    actions::{Failure, command::class_of},
};

const TIME_TO_CONNECT: Duration = Duration::from_secs(15);
/// Once its socket is closed, a process has this long to exit by itself.
const TIME_TO_EXIT: Duration = Duration::from_millis(500);

pub struct Worker {
    child: Child,
    output: Output,
    peer: Option<Peer>,
    /// A process that serves one call holds that call's token.
    _token: Option<Loan>,
}

/// Why a process can serve no more.
enum Broken {
    /// It has ended, or has closed its socket. This says what it left undone, should its status be 0.
    Gone(&'static str),
    Failed(Failure),
}

impl<T: Into<Failure>> From<T> for Broken {
    fn from(failure: T) -> Self {
        Self::Failed(failure.into())
    }
}

pub async fn run(
    job: &Job<'_>,
    block: &Block,
    folder: &Path,
    changed: SystemTime,
    params: &Value,
) -> Result<Value, Failure> {
    let (engine, manifest) = (job.call.engine, &block.manifest);
    let origin = (folder, block.version, changed);
    let pool = manifest.keep_alive.then(|| engine.pool(&job.call.event.workspace, &manifest.name, origin));
    let class = class_of(job.attempt);
    // These outlive the call's own future, so that a process that is cut off can be waited for.
    let (mut slot, mut places) = (None, None);
    let call = async {
        // A nested call cannot wait for the pool, which its callers may have filled.
        let in_pool = match pool.as_ref().filter(|_| class != Class::Nested) {
            Some(pool) => pool.places.acquire().await.ok(),
            None => None,
        };
        places = Some((in_pool, engine.supervisor.place(class).await));
        let worker = match pool.as_ref().and_then(|pool| pool.take()) {
            Some(worker) => slot.insert(worker),
            None => Box::pin(Worker::start(job, manifest, folder, &mut slot)).await?,
        };
        worker.invoke(job, manifest, params).await
    };
    let outcome = tokio::select! {
        biased;
        outcome = call => outcome,
        () = job.stop.cancelled() => Err(Failure::stopped().into()),
        () = sleep_until(job.call.deadline.into()) => Err(Failure::new(job.call.timed_out()).into()),
    };

    let is_old = slot.as_ref().and_then(|worker| worker.peer.as_ref()).is_some_and(|peer| peer.is_old);
    let exit = match (slot, &pool) {
        (Some(worker), Some(pool)) if outcome.is_ok() => {
            pool.keep(worker);
            None
        }
        (Some(worker), _) => Box::pin(worker.end(job)).await,
        (None, _) => None,
    };
    drop(places);
    match (outcome, exit) {
        (Ok(answer), _) => answer.map_err(|error| Failure::new(format!("failed: {error}"))),
        (Err(Broken::Failed(failure)), _) => Err(failure),
        // With no way to give a result, such a script just ends.
        (Err(Broken::Gone(_)), Some(Exit::Code(0))) if is_old => Ok(Value::Null),
        (Err(Broken::Gone(undone)), Some(Exit::Code(0)) | None) => Err(Failure::new(format!("ended {undone}"))),
        (Err(Broken::Gone(_)), Some(Exit::NotStarted(why))) if why.ends_with("was not found") => {
            Err(Failure::new(format!("cannot start: {NO_NODE}")))
        }
        (Err(Broken::Gone(_)), Some(exit)) => Err(job.ended(&exit, folder)),
    }
}

impl Worker {
    pub fn is_connected(&self) -> bool {
        self.peer.as_ref().is_some_and(|peer| !peer.frames.is_closed())
    }

    async fn start<'a>(
        job: &Job<'_>,
        manifest: &Manifest,
        folder: &Path,
        slot: &'a mut Option<Self>,
    ) -> Result<&'a mut Self, Broken> {
        let engine = job.call.engine;
        let mut ticket = engine.ticket();
        let sdk = Sdk::unpack(&engine.settings.data_dir)?;
        let launch = sdk.launch(&folder.join(&manifest.entry_point), &engine.settings.url, &ticket.id);
        let prepared = job.prepare(manifest, folder, NODE.to_owned(), launch.args)?;
        let mut command = prepared.command;
        if manifest.keep_alive {
            command.env.retain(|(name, _)| !name.starts_with("HOOKWRIGHT_") || name == "HOOKWRIGHT_PROJECT");
        } else if let Some(session) = job.call.event.session.clone() {
            command.env.extend(["threadId", "THREAD_ID"].map(|name| (name.to_owned(), session.clone())));
        }
        command.env.extend(launch.env);
        let spawned = engine.supervisor.spawn(&command).await;
        let (child, pipes) = spawned.map_err(|error| Failure::new(format!("cannot start: {error}")))?;
        let token = (!manifest.keep_alive).then_some(prepared.token);
        let worker =
            slot.insert(Self { child, output: Output::new(pipes.stdout, pipes.stderr), peer: None, _token: token });

        let mut sink = |stream, bytes: &[u8]| job.write(stream, bytes);
        let peer = tokio::select! {
            biased;
            Ok(peer) = &mut ticket.peer => peer,
            _ = worker.child.wait() => return Err(Broken::Gone("without connecting; import `@codebolt/codeboltjs`")),
            () = sleep(TIME_TO_CONNECT) => {
                let seconds = TIME_TO_CONNECT.as_secs();
                return Err(Failure::new(format!("did not connect within {seconds}s; import `@codebolt/codeboltjs`")).into());
            }
            never = worker.output.pass(&mut sink) => match never {},
        };
        let greeting = json!({"type": "registered", "connectionId": ticket.id, "connectionType": "actionBlock"});
        // A closed socket shows when it is read.
        let _ = peer.replies.send(greeting.to_string()).await;
        worker.peer = Some(peer);
        Ok(worker)
    }

    /// The inner error is the handler's own, which leaves the process fit for another call.
    async fn invoke(
        &mut self,
        job: &Job<'_>,
        manifest: &Manifest,
        params: &Value,
    ) -> Result<Result<Value, String>, Broken> {
        const UNDONE: &str = "without a result; register a handler with `onActionBlockInvocation`";
        let peer = self.peer.as_mut().ok_or(Broken::Gone(UNDONE))?;
        let caller = job.caller();
        let log = |line: &str| job.write(Stream::Stdout, format!("{line}\n").as_bytes());
        let session = Session::new(job.call.engine, &caller, job.call.root(), &log);
        let talk = async {
            let _ = peer.replies.send(invocation(job, manifest, params, peer.is_old)).await;
            session.serve(peer).await
        };
        let mut sink = |stream, bytes: &[u8]| job.write(stream, bytes);
        let ending = tokio::select! {
            biased;
            ending = talk => ending,
            never = self.output.pass(&mut sink) => match never {},
        };
        self.output.drain(&mut sink);
        match ending {
            Ending::Completed(answer) => Ok(answer),
            Ending::Closed => Err(Broken::Gone(UNDONE)),
            Ending::Fault(fault) => Err(Failure::new(fault).into()),
        }
    }

    /// Gives how the process ended, if it did so by itself.
    async fn end(self, job: &Job<'_>) -> Option<Exit> {
        let Self { mut child, mut output, peer, _token } = self;
        drop(peer);
        let mut sink = |stream, bytes: &[u8]| job.write(stream, bytes);
        let ending = async {
            let exit = timeout(TIME_TO_EXIT, child.wait()).await.ok();
            child.stop().await;
            exit
        };
        let exit = tokio::select! {
            exit = ending => exit,
            never = output.pass(&mut sink) => match never {},
        };
        output.drain(&mut sink);
        exit
    }
}

fn invocation(job: &Job, manifest: &Manifest, params: &Value, is_old: bool) -> String {
    let event = job.call.event;
    if is_old {
        let message = json!({"userMessage": params.to_string(), "threadId": event.session});
        return json!({"type": "messageResponse", "message": message, "params": params}).to_string();
    }
    let id = job.attempt.map_or(&event.id, |attempt| &attempt.run);
    let (name, thread, project) = (json!(manifest.name), json!(event.session), json!(job.call.root()));
    // The event is written once and spliced in, since it is the bulk of the frame.
    let event_json = String::from_utf8(job.call.event_json()).unwrap_or_default();
    let head = format!(r#""type":"actionBlockInvocation","sideExecutionId":"{id}","actionBlockName":{name}"#);
    let context = format!(r#""threadId":{thread},"projectPath":{project},"messages":[],"metadata":{{}}"#);
    let time = json!(hookwright_store::now());
    format!(
        r#"{{{head},"timestamp":{time},"threadId":{thread},"params":{params},"threadContext":{{{context},"event":{event_json}}}}}"#
    )
}
