//! Runs the body of a JavaScript function of `event` in QuickJS, with no I/O and no state between calls.
//!
//! A script first runs on a thread of its own, in an interpreter made for that one call. Once it has proved quick it
//! runs on the caller's thread, in a warm interpreter whose globals are frozen. If it does not succeed there within a
//! short slice, whatever the reason, it starts again the first way. Scripts have no effects, so nobody can tell.

mod console;
mod interpreter;
#[cfg(test)]
mod tests;
mod warm;

use std::{
    collections::HashMap,
    sync::{
        Arc, LazyLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread,
    time::{Duration, Instant},
};

use hookwright_model::patch::{BadReply, Reply};
use interpreter::{Interpreter, Limits};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::{Semaphore, oneshot};

const LIMITS: Limits = Limits { memory: 64 << 20, stack: 4 << 20 };
/// A script that finishes within this may run on the caller's thread.
const SLICE: Duration = Duration::from_millis(2);
/// Each script has threads of its own, so that an endless one keeps no other waiting.
const THREADS_PER_SCRIPT: usize = 4;
const MOST_SCRIPTS: usize = 4096;

#[derive(Debug)]
pub struct Outcome {
    /// What the script returned, as JSON. Returning nothing gives null.
    pub reply: Result<Value, String>,
    /// What it printed with `console`.
    pub log: String,
    /// The reason of the deny that it returned, even in a reply that is unusable.
    deny: Option<String>,
}

impl Outcome {
    fn failed(error: String) -> Self {
        Self { reply: Err(error), log: String::new(), deny: None }
    }

    /// As a sync hook's answer, in which the log stands for standard error.
    pub fn into_reply(self) -> Result<Reply, BadReply> {
        let Self { reply, log, deny } = self;
        let stderr = (!log.is_empty()).then(|| log.trim_end().to_owned());
        match reply.map_err(|error| BadReply { error, deny, stderr: None }).and_then(Reply::from_value) {
            Ok(reply) => Ok(Reply { stderr, ..reply }),
            Err(bad) => Err(BadReply { stderr, ..bad }),
        }
    }
}

/// What all threads know of one script.
struct Record {
    quick: AtomicBool,
    threads: Arc<Semaphore>,
}

/// Checks the syntax.
pub fn check(source: &str) -> Result<(), String> {
    let limits = Limits { stack: 512 << 10, ..LIMITS };
    Interpreter::new(limits)?.until(Instant::now() + Duration::from_secs(1)).compile(source, false).map(drop)
}

pub async fn run(source: &str, event_json: Vec<u8>, timeout: Duration) -> Outcome {
    if let Some(outcome) = warm::try_call(source, &event_json, SLICE.min(timeout)) {
        return outcome;
    }
    let outcome = tokio::time::timeout(timeout, run_apart(source, event_json, Instant::now() + timeout)).await;
    outcome.unwrap_or_else(|_| Err(interpreter::TIMED_OUT.into())).unwrap_or_else(Outcome::failed)
}

async fn run_apart(source: &str, event_json: Vec<u8>, deadline: Instant) -> Result<Outcome, String> {
    let record = record_of(source);
    let place = record.threads.clone().acquire_owned().await;
    let source = source.to_owned();
    let (sender, outcome) = oneshot::channel();
    let work = move || {
        let _place = place;
        // The event itself should not use up the script's memory.
        let limits = Limits { memory: LIMITS.memory + 8 * event_json.len(), ..LIMITS };
        let outcome = Interpreter::new(limits).and_then(|interpreter| {
            let function = interpreter.until(deadline).compile(&source, false)?;
            let start = Instant::now();
            let outcome = interpreter.call(&function, event_json);
            // An event that makes it fail or hang says nothing of the next event.
            if outcome.reply.is_ok() {
                record.quick.store(start.elapsed() < SLICE, Relaxed);
            }
            Ok(outcome)
        });
        // The caller may have given up.
        let _ = sender.send(outcome);
    };
    let thread = thread::Builder::new().name("script".into()).stack_size(2 * LIMITS.stack);
    thread.spawn(work).map_err(|error| format!("the script could not start: {error}"))?;
    outcome.await.map_err(|_| "the script's interpreter failed")?
}

fn record_of(source: &str) -> Arc<Record> {
    static RECORDS: LazyLock<Mutex<HashMap<String, Arc<Record>>>> = LazyLock::new(Mutex::default);
    let mut records = RECORDS.lock();
    if records.len() >= MOST_SCRIPTS {
        records.retain(|_, record| Arc::strong_count(record) > 1);
    }
    let new = || Record { quick: AtomicBool::new(false), threads: Arc::new(Semaphore::new(THREADS_PER_SCRIPT)) };
    records.entry(source.to_owned()).or_insert_with(|| Arc::new(new())).clone()
}
