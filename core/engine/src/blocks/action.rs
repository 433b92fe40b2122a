//! `runActionBlock`: checked params in, a checked result out.

use std::{path::Path, sync::Arc};

use hookwright_exec::{
    mask::Masker,
    process::{Exit, Stream},
};
use hookwright_model::{
    block::Manifest,
    hook::{RunActionBlock, RunCommand},
    patch::{BadReply, MAX_REPLY_BYTES, Reply},
    text::{clip, tail},
};
use parking_lot::Mutex;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::{
    execute,
    library::{Block, Home},
    node, program,
};
use crate::{
    Caller,
    actions::{Again, Attempt, Call, Done, Failure, command, mask_bytes},
};

/// How much of standard error is kept to explain a failure with.
const KEPT: usize = 32 << 10;

/// One call of a block, for the queue or for the chain.
pub struct Job<'a> {
    pub call: &'a Call<'a>,
    pub attempt: Option<&'a Attempt>,
    pub stop: &'a CancellationToken,
    action: &'a RunActionBlock,
    /// The end of its standard error.
    stderr: Mutex<Vec<u8>>,
    /// Beside the workspace's own.
    secrets: Mutex<Vec<String>>,
}

pub async fn perform(call: &Call<'_>, attempt: &Attempt, action: &RunActionBlock) -> Result<Done, Failure> {
    let result = Job::new(call, Some(attempt), &attempt.stop, action).run().await?;
    Ok(Done { result: Some(result), exit_code: None })
}

pub async fn answer(call: &Call<'_>, action: &RunActionBlock) -> Result<Reply, BadReply> {
    let never = CancellationToken::new();
    let job = Job::new(call, None, &never, action);
    let outcome = job.run().await;
    let masker = job.masker();
    let reply = match outcome {
        Ok(result) => Reply::parse(&mask_bytes(&masker, result.to_string().as_bytes())),
        Err(failure) => Err(BadReply::new(masker.text(&failure.error))),
    };
    let stderr = Some(tail(job.stderr().trim(), 4096).to_owned()).filter(|text| !text.is_empty());
    match reply {
        Ok(reply) => Ok(Reply { stderr, ..reply }),
        Err(bad) => Err(BadReply { stderr, ..bad }),
    }
}

impl<'a> Job<'a> {
    fn new(
        call: &'a Call<'a>,
        attempt: Option<&'a Attempt>,
        stop: &'a CancellationToken,
        action: &'a RunActionBlock,
    ) -> Self {
        Self { call, attempt, stop, action, stderr: Mutex::default(), secrets: Mutex::default() }
    }

    /// The hook's rights, and the right to read the session that its `memoryId` names.
    pub fn caller(&self) -> Caller {
        let mut caller = self.call.caller(self.attempt);
        if let Some(errand) = Arc::get_mut(&mut caller.actor).and_then(|actor| actor.errand.as_mut()) {
            errand.memory = self.action.params.get("memoryId").and_then(Value::as_str).map(str::to_owned);
        }
        caller
    }

    async fn run(&self) -> Result<Value, Failure> {
        let (Call { engine, hook, event, .. }, action) = (self.call, self.action);
        // The hook's own workspace, so that a project cannot put its block in place of a global hook's.
        let block = engine.find_block(&hook.declared.workspace, &action.action_block_id)?;
        let given = match &event.data {
            Value::Object(params) if event.source == execute::SOURCE => params.clone(),
            _ => action.params.clone().into_iter().collect(),
        };
        let outcome = async {
            let params = block.manifest.params(given, event);
            let params = params.map_err(|error| Failure::lasting(format!("cannot take these params: {error}")))?;
            let result = self.invoke(&block, params).await?;
            if result.to_string().len() > MAX_REPLY_BYTES {
                return Err(Failure::new(TOO_LARGE));
            }
            match block.manifest.check_result(&result) {
                Ok(()) => Ok(result),
                Err(fault) => Err(Failure { result: Some(result), ..Failure::new(fault) }),
            }
        };
        outcome.await.map_err(|failure| match failure.again {
            Again::Freely => failure,
            _ => Failure { error: format!("the block `{}` {}", block.manifest.name, failure.error), ..failure },
        })
    }

    /// A failure's text goes on from the block's name.
    async fn invoke(&self, block: &Block, params: Value) -> Result<Value, Failure> {
        if matches!(block.home, Home::Builtin) {
            return self.run_builtin(&block.manifest.name, params).await;
        }
        let folder =
            self.call.engine.folder_of(block).map_err(|error| Failure::new(format!("cannot start: {error}")))?;
        let entry = folder.join(&block.manifest.entry_point);
        let Ok(changed) = entry.metadata().and_then(|about| about.modified()) else {
            return Err(Failure::new(format!("has no file {}; build it, or change `entryPoint`", entry.display())));
        };
        if block.manifest.is_javascript() {
            node::run(self, block, &folder, changed, &params).await
        } else {
            program::run(self, &block.manifest, &folder, &params).await
        }
    }

    async fn run_builtin(&self, name: &str, params: Value) -> Result<Value, Failure> {
        let Call { engine, event, deadline, .. } = self.call;
        let (caller, log) = (self.caller(), |line: &str| self.write(Stream::Stdout, format!("{line}\n").as_bytes()));
        let running = tokio::time::timeout_at(
            (*deadline).into(),
            Box::pin(engine.run_builtin(&caller, name, params, event, &log)),
        );
        let outcome = self.stop.run_until_cancelled(running).await.ok_or_else(Failure::stopped)?;
        outcome
            .map_err(|_| Failure::new(self.call.timed_out()))?
            .map_err(|error| Failure::new(format!("failed: {error}")))
    }

    /// A command in the block's folder, with the variables that every hook's command has.
    pub fn prepare(
        &self,
        manifest: &Manifest,
        folder: &Path,
        program: String,
        args: Vec<String>,
    ) -> Result<command::Prepared, Failure> {
        let folder = folder.to_string_lossy().into_owned();
        let env = [
            ("HOOKWRIGHT_PROJECT", self.call.root().unwrap_or_default()),
            ("ACTION_BLOCK_ID", &manifest.name),
            ("ACTION_BLOCK_PATH", &folder),
        ];
        let env = env.map(|(name, value)| (name.to_owned(), value.to_owned())).into();
        let action = RunCommand { command: program, args: Some(args), cwd: Some(folder), env, ..RunCommand::default() };
        let prepared = command::prepare(self.call, self.attempt, &action).map_err(Failure::new)?;
        self.secrets.lock().extend(prepared.secrets.clone());
        self.attempt.inspect(|attempt| attempt.output.hide(prepared.secrets.clone()));
        Ok(prepared)
    }

    pub fn write(&self, stream: Stream, bytes: &[u8]) {
        self.attempt.inspect(|attempt| attempt.output.write(stream, bytes));
        if stream == Stream::Stderr {
            let mut stderr = self.stderr.lock();
            stderr.extend_from_slice(bytes);
            let excess = stderr.len().saturating_sub(KEPT);
            stderr.drain(..excess);
        }
    }

    fn masker(&self) -> Masker {
        Masker::new(self.call.space.masked().chain(self.secrets.lock().clone()))
    }

    fn stderr(&self) -> String {
        String::from_utf8_lossy(&mask_bytes(&self.masker(), &self.stderr.lock())).into_owned()
    }

    /// Why a process ended with no result, with the line of its standard error that most likely says more.
    pub fn ended(&self, exit: &Exit, folder: &Path) -> Failure {
        let stderr = self.stderr();
        let error = match (exit, missing_dependency(&stderr)) {
            (Exit::Cancelled | Exit::Lost, _) => return Failure::stopped(),
            (Exit::TimedOut, _) => self.call.timed_out(),
            (_, Some(name)) => format!("needs `{name}`, which is not installed for {}", folder.display()),
            (_, None) => {
                let mut lines = stderr.lines().rev().map(str::trim).filter(|line| !line.is_empty());
                let names_error = |line: &&str| line.split(' ').next().is_some_and(|word| word.contains("Error"));
                let said = lines.clone().find(names_error).or(lines.next());
                said.map_or_else(|| exit.to_string(), |said| format!("{exit}: {}", clip(said, 500)))
            }
        };
        Failure { exit_code: if let Exit::Code(code) = exit { Some(*code) } else { None }, ..Failure::new(error) }
    }
}

pub const TOO_LARGE: &str = "gave a result larger than 1 MiB";

/// In the words of Node and of Python.
fn missing_dependency(stderr: &str) -> Option<&str> {
    let starts = ["Cannot find module '", "Cannot find package '", "No module named '"];
    starts.iter().find_map(|start| Some(clip(stderr.split_once(start)?.1.split_once('\'')?.0, 200)))
}
