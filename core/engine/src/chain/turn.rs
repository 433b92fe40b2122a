//! One hook's turn: getting its reply, and what the reply or its failure means.

use std::time::{Duration, Instant};

use hookwright_model::{
    Decision, Event,
    catalog::{self, EventType},
    event::{Outcome, Step},
    hook::{Action, AddContext},
    matching::{Compiled, Fit, Miss, Subject},
    patch::{self, BadReply, Refusal, Reply},
    text::clip,
};
use serde_json::Value;

use super::Executor;

pub const NOT_RUN: &str = "a dry run starts no process and calls no service";

const DEFAULT_MAX_CONTINUES: u32 = 3;
/// How long past its deadline an executor has to clean up and report, before the chain stops waiting for it.
const GRACE: Duration = Duration::from_secs(3);

/// What holds for every turn of one chain.
pub struct Rules<'a, E> {
    pub entry: &'a EventType,
    pub root: Option<&'a str>,
    pub executor: &'a E,
    pub dry_run: bool,
    pub deadline: Instant,
}

impl<E: Executor> Rules<'_, E> {
    /// Gives the hook's step, and the new data if it patched. In a recheck, only the decision is taken.
    pub async fn take_turn(
        &self,
        hook: &Compiled,
        subject: &Subject<'_>,
        fit: Fit,
        recheck: bool,
    ) -> (Step, Option<Value>) {
        let (started, event) = (Instant::now(), subject.event);
        let mut step = Step { recheck, ..Step::new(hook.name(), hook.is_global(), Outcome::Applied) };
        let mut data = None;
        match fit {
            Fit::Unknown(miss, error) => self.cannot_tell(hook, &mut step, miss, error),
            Fit::Holds(matched) if !(self.dry_run && hook.declared.hook.then.has_effects()) => {
                match self.reply(hook, event, matched.as_deref(), started).await {
                    Ok(reply) => data = self.accept(hook, subject, &mut step, reply),
                    Err(BadReply { error, deny, stderr }) => {
                        (step.decision, step.reason) = (deny.is_some().then_some(Decision::Deny), deny);
                        step.stderr = stderr;
                        self.fail(hook, &mut step, Outcome::Failed, error);
                    }
                }
            }
            _ => skip(&mut step, NOT_RUN.to_owned()),
        }
        if step.decision >= Some(Decision::Ask) && step.reason.as_deref().is_none_or(|reason| reason.trim().is_empty())
        {
            step.reason = Some(default_reason(hook, step.decision));
        }
        if step.decision == Some(Decision::Deny) && event.kind == "turn.end" {
            self.limit_continues(hook, event, &mut step).await;
        }
        step.duration_ms = started.elapsed().as_micros() as f64 / 1000.0;
        (step, data)
    }

    async fn reply(
        &self,
        hook: &Compiled,
        event: &Event,
        matched: Option<&[String]>,
        now: Instant,
    ) -> Result<Reply, BadReply> {
        let rule = hook.declared.hook.then.decision();
        let action = hook.action(event, matched).map_err(|error| BadReply {
            deny: (rule == Some(Decision::Deny)).then(String::new),
            ..BadReply::new(error)
        })?;
        match action.as_ref() {
            Action::Deny(decide) | Action::Ask(decide) | Action::Allow(decide) => {
                Ok(Reply { decision: rule.unwrap_or_default(), reason: decide.reason.clone(), ..Reply::default() })
            }
            Action::Patch(action) => Ok(Reply { patch: Some(action.patch.clone()), ..Reply::default() }),
            Action::AddContext(AddContext { text, memory: None }) => {
                Ok(Reply { context: text.clone(), ..Reply::default() })
            }
            _ if now >= self.deadline => Err(BadReply::new("the chain's deadline passed before this hook's turn")),
            action => {
                let deadline = self.deadline.min(now + hook.timeout);
                let reply = self.executor.execute(hook, action, event, matched, deadline);
                let late = |_| Err(BadReply::new(format!("timed out after {}", hookwright_model::Span(hook.timeout))));
                tokio::time::timeout_at((deadline + GRACE).into(), reply).await.unwrap_or_else(late)
            }
        }
    }

    fn accept(&self, hook: &Compiled, subject: &Subject<'_>, step: &mut Step, reply: Reply) -> Option<Value> {
        step.decision = Some(reply.decision).filter(|decision| *decision != Decision::None);
        (step.reason, step.stderr) = (reply.reason, reply.stderr);
        let patch = reply.patch.filter(|_| !step.recheck);
        let patched =
            match patch.map_or(Ok(None), |patch| patch::apply(self.entry, &subject.event.data, &patch, self.root)) {
                Ok(patched) => patched,
                Err(refusal) => {
                    match refusal {
                        Refusal::Faulty(error) => self.fail(hook, step, Outcome::Failed, error),
                        Refusal::Rejected(error) => self.fail(hook, step, Outcome::Rejected, error),
                    }
                    return None;
                }
            };
        let refuses = |data: &Value| self.entry.kind == "permission.request" && catalog::is_refusal(&data["decision"]);
        if patched.as_ref().is_some_and(|patched| refuses(&patched.data) && !refuses(&subject.event.data)) {
            step.decision = Some(Decision::Deny);
        }
        if step.decision == Some(Decision::Deny) {
            step.outcome = Outcome::Denied;
        }
        if step.decision >= Some(Decision::Ask)
            && let Some(command) = hook.matching_command(subject)
        {
            let reason = step.reason.take().unwrap_or_else(|| default_reason(hook, step.decision));
            step.reason = Some(format!("{} (matched: {})", reason.trim_end(), clip(&command, 300)));
        }
        step.context = reply.context.filter(|text| !step.recheck && !text.trim().is_empty());
        patched.map(|patched| {
            step.patch = Some(patched.operations);
            patched.data
        })
    }

    /// A hook whose filters cannot be evaluated.
    fn cannot_tell(&self, hook: &Compiled, step: &mut Step, miss: Miss, error: String) {
        let then = &hook.declared.hook.then;
        // An unreadable line is no fault of the hook's. One that might have denied it asks, and the others stand aside.
        let might_deny = !then.only_answers() && hook.declared.hook.is_required_on(self.entry);
        if then.decision() >= Some(Decision::Ask) || (miss == Miss::Shell && might_deny) {
            step.decision = Some(Decision::Ask);
            step.reason = Some(format!("Hook `{}` cannot tell whether it applies: {error}", hook.name()));
            (step.outcome, step.error) = (Outcome::Failed, Some(error));
        } else if miss == Miss::Shell {
            skip(step, error);
        } else {
            self.fail(hook, step, Outcome::Failed, error);
        }
    }

    /// Of a faulty reply, only a deny or an ask stands.
    fn fail(&self, hook: &Compiled, step: &mut Step, outcome: Outcome, error: String) {
        if step.decision < Some(Decision::Ask) {
            (step.decision, step.reason) = (None, None);
        }
        if hook.declared.hook.then.decision() == Some(Decision::Ask) {
            step.decision = Some(Decision::Ask);
        } else if step.decision != Some(Decision::Deny) && hook.declared.hook.is_required_on(self.entry) {
            step.decision = Some(Decision::Deny);
            step.reason = Some(format!("Required hook `{}` failed: {error}", hook.name()));
        }
        (step.outcome, step.error) = (outcome, Some(error));
    }

    /// A deny on `turn.end` sends the agent back to work, which must not go on for ever.
    async fn limit_continues(&self, hook: &Compiled, event: &Event, step: &mut Step) {
        let most = hook.declared.hook.max_continues.unwrap_or(DEFAULT_MAX_CONTINUES);
        if self.executor.continues(event, most).await >= most {
            step.decision = None;
            skip(
                step,
                format!("the agent was already sent back {most} times in a row, which is this hook's `maxContinues`"),
            );
        }
    }
}

fn skip(step: &mut Step, why: String) {
    (step.outcome, step.error) = (Outcome::Skipped, Some(why));
}

fn default_reason(hook: &Compiled, decision: Option<Decision>) -> String {
    match decision {
        Some(Decision::Deny) => format!("Denied by hook `{}`.", hook.name()),
        _ => format!("Hook `{}` asks for approval.", hook.name()),
    }
}
