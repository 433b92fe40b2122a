//! A hook's own `tests`. Each runs on that hook alone, so that no other hook, here or on another machine, decides it.

use std::sync::Arc;

use hookwright_model::{
    Decision, Result,
    api::EventIn,
    hook::{Declared, Expectation, HookTest, Mode},
    matching::{Compiled, HookSet},
    text::clip,
};
use serde::Serialize;
use serde_json::{Value, json};

use crate::{Caller, Engine, chain, space::Space};

#[derive(Serialize)]
pub struct TestResult {
    pub hook: String,
    /// Its name, or else its number.
    pub test: String,
    /// Empty if it passed.
    pub faults: Vec<String>,
}

impl Engine {
    /// Sync actions really run. Async ones are only filled in.
    pub async fn test_hook(&self, caller: &Caller, mut declared: Declared) -> Result<Vec<TestResult>> {
        caller.admin()?;
        declared.hook.enabled = true;
        let hook = Arc::new(Compiled::new(declared, 0)?);
        let space = self.snapshot().space(caller.workspace())?.with_hooks(HookSet::new(vec![hook.clone()]));
        let mut results = Vec::new();
        for (test, number) in hook.declared.hook.tests.iter().zip(1..) {
            let faults = self.faults(caller, &space, &hook, test).await.unwrap_or_else(|fault| vec![fault]);
            let test = test.name.clone().unwrap_or_else(|| format!("test {number}"));
            results.push(TestResult { hook: hook.name().to_owned(), test, faults });
        }
        Ok(results)
    }

    async fn faults(
        &self,
        caller: &Caller,
        space: &Space,
        hook: &Compiled,
        test: &HookTest,
    ) -> Result<Vec<String>, String> {
        let sent: EventIn = hook.declared.hook.test_event(test)?;
        let mut event = caller.event(sent, "api").map_err(|error| format!("its event is not valid: {error}"))?;
        if event.kind == "cron" {
            event.target = Some(hook.declared.key());
        }
        if let Some(source) = test.event["source"].as_str() {
            source.clone_into(&mut event.source);
        }
        let verdict = self.judge(space, &mut event, false).await;
        let root = space.root(&event);
        let explanation = chain::explain(&space.hooks, &event, &verdict, root).remove(0);
        let error = match hook.mode {
            Mode::Sync => verdict.chain.iter().find_map(|step| step.error.clone()),
            Mode::Async => space
                .hooks
                .async_matches(&event, root)
                .pop()
                .and_then(|run| run.error.or_else(|| hook.action(&event, run.paths.as_deref()).err())),
        };

        let Expectation { decision, matches, reason, context, data } = &test.expect;
        let mut faults = Vec::new();
        // A failure also denies or asks, so a test must name the reason to pass on one.
        faults.extend(
            error
                .filter(|_| reason.is_none() || *decision < Some(Decision::Ask))
                .map(|error| format!("the hook failed: {error}")),
        );
        if let Some(expected) = decision.filter(|expected| *expected != event.decision) {
            faults.push(format!("decision: expected {}, got {}", expected.as_str(), event.decision.as_str()));
        }
        if let Some(expected) = matches.filter(|expected| *expected != explanation.matched) {
            faults.push(format!("matches: expected {expected}, got {}", explanation.matched));
        }
        for (key, part, whole) in [("reason", reason, &verdict.reason), ("context", context, &verdict.context)] {
            if part.as_ref().is_some_and(|part| !whole.as_ref().is_some_and(|whole| whole.contains(part))) {
                faults.push(format!("{key}: expected it to contain {}, got {}", json!(part), short(&json!(whole))));
            }
        }
        data.iter().for_each(|expected| compare("data", expected, &event.data, &mut faults));
        if let (false, Some(filter), Some(expected), Some(actual)) =
            (faults.is_empty(), explanation.filter, explanation.expected, explanation.actual)
        {
            faults.push(format!("`{filter}` did not hold: it wants {expected}, and the event has {actual}"));
        }
        Ok(faults)
    }
}

/// Only the keys that are expected are compared.
fn compare(path: &str, expected: &Value, actual: &Value, faults: &mut Vec<String>) {
    match expected.as_object().filter(|_| actual.is_object()) {
        Some(fields) => {
            fields.iter().for_each(|(key, value)| compare(&format!("{path}.{key}"), value, &actual[key], faults))
        }
        None if expected != actual => {
            faults.push(format!("{path}: expected {}, got {}", short(expected), short(actual)))
        }
        None => {}
    }
}

fn short(value: &Value) -> String {
    clip(&value.to_string(), 500).to_owned()
}
