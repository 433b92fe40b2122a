//! `runCommand`: the child's environment, and what its end means.

use std::path::{Path, PathBuf};

use hookwright_exec::{
    mask::Masker,
    process::{Class, Command, Exit, Stream},
};
use hookwright_model::{
    Decision,
    agents::claude_script,
    agh,
    hook::{Protocol, RunCommand},
    patch::{BadReply, MAX_REPLY_BYTES, Reply, normalise_path},
    text::tail,
};
use tokio_util::sync::CancellationToken;

use super::{Again, Attempt, Call, Done, Failure, mask_bytes, references};
use crate::access::Loan;

/// What is kept of standard error, and of a check's output.
const KEPT: usize = 4096;
/// A longer value is no branch, commit or path, and could keep the child from starting.
const LONGEST_VALUE: usize = 8192;

/// A child that is ready to start, but for its input.
pub struct Prepared {
    pub command: Command,
    /// Values that its output must not show.
    pub secrets: Vec<String>,
    pub token: Loan,
}

pub fn prepare(call: &Call, attempt: Option<&Attempt>, action: &RunCommand) -> Result<Prepared, String> {
    let Call { engine, event, .. } = call;
    let placed = references::in_extension(call, action);
    let action = placed.as_ref().unwrap_or(action);
    // An agent's copy of the workspace may be on another machine, or gone by now.
    let copy = event.root.as_deref().filter(|root| Path::new(root).is_dir());
    let root = copy.or(call.space.folder.as_deref()).map(PathBuf::from);
    let root = root.or_else(|| Some(engine.settings.config_dir.clone()).filter(|dir| dir.is_dir()));
    let root = root.unwrap_or_else(|| PathBuf::from("/"));
    let token = engine.lend_token(&call.caller(attempt));
    let only_path = call.matched.filter(|paths| paths.len() == 1).map(|paths| paths[0].as_str());
    let path = event.text("path").or(only_path).map(|path| normalise_path(path, call.root()));
    let number = attempt.map_or(1, |attempt| attempt.number).to_string();
    let variables = [
        ("HOOKWRIGHT_EVENT_ID", Some(event.id.as_str())),
        ("HOOKWRIGHT_EVENT_TYPE", Some(&event.kind)),
        ("HOOKWRIGHT_RUN_ID", Some(attempt.map_or("", |attempt| &attempt.run))),
        ("HOOKWRIGHT_ATTEMPT", Some(&number)),
        ("HOOKWRIGHT_BRANCH", event.text("branch")),
        ("HOOKWRIGHT_SHA", event.text("sha")),
        ("HOOKWRIGHT_PATH", path.as_deref()),
        ("HOOKWRIGHT_URL", Some(&engine.settings.url)),
        ("HOOKWRIGHT_TOKEN", Some(&token.token)),
        ("CLAUDE_PROJECT_DIR", root.to_str().filter(|_| action.protocol == Some(Protocol::ClaudeCode))),
    ];
    let fits = |value: &&str| value.len() <= LONGEST_VALUE && !value.contains('\0');
    let variables =
        variables.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value.filter(fits)?.to_owned())));
    let mut env: Vec<_> = variables.chain(action.env.clone()).collect();
    let mut secrets = vec![token.token.clone()];
    for (variable, name) in &action.secret_env {
        let value = references::secret(call, name)?;
        env.push((variable.clone(), value.clone()));
        secrets.push(value);
    }
    let (program, args) = match &action.args {
        Some(args) => (action.command.clone(), args.clone()),
        None => ("/bin/sh".to_owned(), vec!["-c".to_owned(), action.command.clone()]),
    };
    let class = class_of(attempt);
    let cwd = action.cwd.as_ref().map_or_else(|| root.clone(), |cwd| root.join(cwd));
    let command = Command { program, args, cwd, env, timeout: call.time_left(), class, ..Command::default() };
    Ok(Prepared { command, secrets, token })
}

pub fn class_of(attempt: Option<&Attempt>) -> Class {
    attempt.map_or(Class::Sync, |attempt| if attempt.nested { Class::Nested } else { Class::Async })
}

/// One input for each time that the command runs.
fn inputs(call: &Call, protocol: Option<Protocol>) -> Vec<Vec<u8>> {
    match protocol {
        Some(Protocol::Agh) => vec![agh::input(call.event, call.root())],
        Some(Protocol::ClaudeCode) => claude_script::inputs(call.event, call.root()).collect(),
        Some(Protocol::ExitCode) | None => vec![call.event_json()],
    }
}

fn describe(call: &Call, exit: &Exit) -> String {
    match exit {
        Exit::TimedOut => format!("the command {}", call.timed_out()),
        _ => format!("the command {exit}"),
    }
}

pub async fn perform(call: &Call<'_>, attempt: &Attempt, action: &RunCommand) -> Result<Done, Failure> {
    for input in inputs(call, action.protocol) {
        let Prepared { command, secrets, token: _token } =
            prepare(call, Some(attempt), action).map_err(Failure::new)?;
        attempt.output.hide(secrets);
        let mut sink = |stream, bytes: &[u8]| attempt.output.write(stream, bytes);
        let command = Command { stdin: input.into(), one_stream: true, ..command };
        let exit = call.engine.supervisor.run(command, &mut sink, &attempt.stop).await;
        let failure = || Failure::new(describe(call, &exit));
        match exit {
            Exit::Code(0) => {}
            Exit::Code(code) => return Err(Failure { exit_code: Some(code), ..failure() }),
            Exit::Cancelled => return Err(Failure::stopped()),
            Exit::Lost => return Err(Failure { again: Again::Freely, ..failure() }),
            Exit::Signal(_) | Exit::TimedOut | Exit::NotStarted(_) => return Err(failure()),
        }
    }
    Ok(Done { exit_code: Some(0), result: None })
}

/// With several inputs, the strictest answer stands.
pub async fn answer(call: &Call<'_>, action: &RunCommand) -> Result<Reply, BadReply> {
    let mut strictest: Option<Reply> = None;
    for input in inputs(call, action.protocol) {
        let reply = answer_once(call, action, input).await?;
        strictest = strictest.filter(|earlier| earlier.decision >= reply.decision).or(Some(reply));
    }
    Ok(strictest.unwrap_or_default())
}

async fn answer_once(call: &Call<'_>, action: &RunCommand, input: Vec<u8>) -> Result<Reply, BadReply> {
    let Prepared { command, secrets, token: _token } = prepare(call, None, action).map_err(BadReply::new)?;
    let is_check = action.protocol == Some(Protocol::ExitCode);
    let (mut stdout, mut stderr) = (Vec::<u8>::new(), Vec::<u8>::new());
    let mut sink = |stream, bytes: &[u8]| {
        if matches!(stream, Stream::Stdout) && !is_check {
            stdout.extend(&bytes[..bytes.len().min(MAX_REPLY_BYTES + 1 - stdout.len())]);
        } else {
            stderr.extend(bytes);
            // Far more than is shown stays, so that the cut cannot fall inside a secret that then goes unmasked.
            if stderr.len() > MAX_REPLY_BYTES {
                stderr.drain(..stderr.len() - MAX_REPLY_BYTES / 4);
            }
        }
    };
    let command = Command { stdin: input.into(), one_stream: is_check, ..command };
    let exit = call.engine.supervisor.run(command, &mut sink, &CancellationToken::new()).await;
    if !stdout.is_empty() || !stderr.is_empty() {
        let masker = Masker::new(secrets.into_iter().chain(call.space.masked()));
        stderr = mask_bytes(&masker, &stderr);
        if stdout.len() <= MAX_REPLY_BYTES {
            stdout = mask_bytes(&masker, &stdout);
        }
    }
    let stderr = String::from_utf8_lossy(&stderr);
    let stderr = tail(stderr.trim(), KEPT);
    let mut reply = match (action.protocol, &exit) {
        (Some(Protocol::ExitCode), Exit::Code(0)) => return Ok(Reply::default()),
        (Some(Protocol::ExitCode), Exit::Code(_) | Exit::Signal(_)) => {
            let reason = if stderr.is_empty() { describe(call, &exit) } else { stderr.to_owned() };
            return Ok(Reply { decision: Decision::Deny, reason: Some(reason), ..Reply::default() });
        }
        (Some(Protocol::ClaudeCode), &Exit::Code(code)) => claude_script::reply(call.event, code, &stdout, stderr),
        (Some(Protocol::Agh), Exit::Code(0)) => agh::reply(call.event, &stdout),
        (None, Exit::Code(0)) => Reply::parse(&stdout),
        // AGH discards the output of a script that fails.
        (Some(Protocol::Agh), _) => Err(BadReply::new(describe(call, &exit))),
        _ => {
            // A deny that it printed before it failed still stands.
            let printed = Reply::parse(&stdout);
            let denied = |reply: Reply| (reply.decision == Decision::Deny).then(|| reply.reason.unwrap_or_default());
            Err(BadReply { deny: printed.map_or_else(|bad| bad.deny, denied), ..BadReply::new(describe(call, &exit)) })
        }
    };
    let kept = match &mut reply {
        Ok(reply) => &mut reply.stderr,
        Err(bad) => &mut bad.stderr,
    };
    if !stderr.is_empty() && kept.as_deref() != Some(stderr) {
        *kept = Some(kept.take().map_or_else(|| stderr.to_owned(), |note| format!("{note}\n{stderr}")));
    }
    reply
}
