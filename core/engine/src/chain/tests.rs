use std::sync::Arc;

use hookwright_model::{
    Decision,
    agents::derive_tool_fields,
    event::Outcome,
    hook::{self, Declared, Source},
    patch,
};
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

use super::*;

/// Answers with a script's text, read as a reply, and with nothing for a command.
struct Scripted {
    continues: u32,
}

impl Executor for Scripted {
    async fn execute(
        &self,
        _: &Compiled,
        action: &Action,
        _: &Event,
        _: Option<&[String]>,
        _: Instant,
    ) -> Result<Reply, BadReply> {
        match action {
            Action::RunScript(action) if action.script == "hang" => std::future::pending().await,
            Action::RunScript(action) => Reply::parse(action.script.as_bytes()),
            _ => Ok(Reply::default()),
        }
    }

    async fn continues(&self, _: &Event, _: u32) -> u32 {
        self.continues
    }
}

fn compile(source: Source, hook: Value) -> Arc<Compiled> {
    let declared =
        Declared { hook: hook::from_value(hook).unwrap(), workspace: "w".into(), source, file: None, index: 0 };
    Arc::new(Compiled::new(declared, 1).unwrap())
}

/// Hooks named `h0`, `h1` and so on, which is also their order. Their type defaults to `tool.pre_call`.
fn set(hooks: Value) -> HookSet {
    let hooks = hooks.as_array().unwrap().iter().cloned().enumerate().map(|(position, mut hook)| {
        hook["name"] = format!("h{position}").into();
        if hook["when"]["type"].is_null() {
            hook["when"]["type"] = "tool.pre_call".into();
        }
        compile(Source::Api, hook)
    });
    HookSet::new(hooks.collect())
}

fn call(command: &str) -> Event {
    let mut data = json!({"tool_id": "Bash", "session_id": "s", "tool_input": {"command": command}});
    derive_tool_fields(&mut data, None);
    Event::new("tool.pre_call", "w", "api", data)
}

fn run_with(hooks: &HookSet, mut event: Event, dry_run: bool, continues: u32) -> (Event, Verdict) {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    let verdict = runtime.block_on(run(hooks, &mut event, None, &Scripted { continues }, dry_run));
    (event, verdict)
}

fn decide(hooks: Value, command: &str) -> (Decision, Vec<Outcome>) {
    let (event, verdict) = run_with(&set(hooks), call(command), false, 0);
    (event.decision, verdict.chain.iter().map(|step| step.outcome).collect())
}

fn rule(action: &str, pattern: &str) -> Value {
    json!({"when": {"match": {"tool_input.command": pattern}}, "then": {"type": action}})
}

fn rewrite(pattern: &str, command: &str) -> Value {
    let mut hook = rule("patch", pattern);
    hook["then"]["patch"] = json!({"tool_input": {"command": command}});
    hook
}

fn script(reply: Value, required: bool) -> Value {
    json!({"required": required, "then": {"type": "runScript", "script": reply.to_string()}})
}

use Decision::{Allow, Ask, Deny};
use Outcome::{Applied, Denied, Failed, Rejected, Skipped};

#[test]
fn deny_ends_the_chain_and_ask_outranks_allow() {
    assert_eq!(decide(json!([rule("allow", ""), rule("ask", ""), rule("allow", "")]), "ls"), (Ask, vec![Applied; 3]));
    assert_eq!(
        decide(json!([rule("ask", ""), rule("deny", ""), rule("allow", "")]), "ls"),
        (Deny, vec![Applied, Denied])
    );
    assert_eq!(decide(json!([rule("deny", "^rm")]), "ls"), (Decision::None, vec![]));
}

#[test]
fn each_hook_sees_the_patches_before_it() {
    let note = json!({"then": {"type": "addContext", "text": "ran {{ event.data.tool_input.command }}"}});
    let hooks = set(json!([note, rewrite("^a$", "b"), rewrite("^b$", "{{ event.data.tool_input.command }}c"), note]));
    let (event, verdict) = run_with(&hooks, call("a"), false, 0);
    assert_eq!(event.data["tool_input"]["command"], "bc");
    assert_eq!(verdict.context.as_deref(), Some("ran a\n\nran bc"));
}

#[test]
fn an_allow_is_only_for_the_data_that_it_saw() {
    assert_eq!(decide(json!([rule("allow", "^ls"), rewrite("", "rm x")]), "ls").0, Decision::None);
    assert_eq!(decide(json!([rule("allow", "^ls"), rewrite("", "ls -l")]), "ls").0, Allow);
    let both = script(json!({"decision": "allow", "patch": {"tool_input": {"command": "pwd"}}}), true);
    assert_eq!(decide(json!([both]), "ls").0, Allow);
    assert_eq!(decide(json!([both, rewrite("", "rm x")]), "ls").0, Decision::None);
}

#[test]
fn a_custom_event_gets_a_second_look_when_it_is_named_as_a_gate() {
    let hooks = set(json!([
        {"when": {"type": "custom.*", "match": {"to": "prod"}}, "then": {"type": "deny"}},
        {"when": {"type": "custom.*"}, "then": {"type": "patch", "patch": {"to": "prod"}}},
    ]));
    let decision = |kind| run_with(&hooks, Event::new(kind, "w", "api", json!({})), false, 0).0.decision;
    assert_eq!((decision("custom.pre_deploy"), decision("custom.deployed")), (Deny, Decision::None));
}

#[test]
fn a_guard_that_cannot_be_evaluated_asks() {
    let broken = |action| json!([{"when": {"if": "event.data.no.such > 1"}, "then": {"type": action}}]);
    assert_eq!(decide(broken("deny"), "ls"), (Ask, vec![Failed]));
    assert_eq!(decide(broken("allow"), "ls"), (Deny, vec![Failed]));
    let on_rm = |then| json!([{"when": {"shell": {"program": "rm"}}, "then": then}]);
    assert_eq!(decide(on_rm(json!({"type": "deny"})), "rm 'x"), (Ask, vec![Failed]));
    assert_eq!(decide(on_rm(json!({"type": "allow"})), "rm 'x"), (Decision::None, vec![]));
    assert_eq!(decide(on_rm(json!({"type": "addContext", "text": "x"})), "rm 'x"), (Decision::None, vec![Skipped]));
    let unworded = |action| json!([{"required": false, "then": {"type": action, "reason": "{{ event.data.no }}"}}]);
    assert_eq!(decide(unworded("deny"), "ls"), (Deny, vec![Failed]));
    assert_eq!(decide(unworded("ask"), "ls"), (Ask, vec![Failed]));
}

#[test]
fn a_deny_names_the_command_that_matched() {
    let hooks = set(json!([{"when": {"shell": {"program": "rm"}}, "then": {"type": "deny", "reason": "No."}}]));
    assert_eq!(run_with(&hooks, call("cd x && rm y"), false, 0).1.reason.as_deref(), Some("No. (matched: rm y)"));
}

#[test]
fn of_a_faulty_reply_only_a_refusal_stands() {
    let fixed = json!({"tool_input": {"command": "x"}, "session_id": "other"});
    for (decision, required, expected) in
        [("allow", false, Decision::None), ("allow", true, Deny), ("deny", false, Deny)]
    {
        let hooks = set(json!([script(json!({"decision": decision, "patch": fixed, "context": "x"}), required)]));
        let (event, verdict) = run_with(&hooks, call("ls"), false, 0);
        assert_eq!((event.decision, &event.data, verdict.context), (expected, &call("ls").data, None));
        assert_eq!(verdict.chain[0].outcome, Failed);
    }
}

#[test]
fn a_rejected_patch_fails_a_required_hook() {
    let hooks = set(
        json!([{"when": {"type": "permission.request"}, "then": {"type": "patch", "patch": {"decision": "allow"}}}]),
    );
    let (event, verdict) =
        run_with(&hooks, Event::new("permission.request", "w", "api", json!({"decision": "deny"})), false, 0);
    assert_eq!((event.decision, verdict.chain[0].outcome), (Deny, Rejected));
}

#[test]
fn an_executor_that_never_answers_is_left_behind() {
    let hanging = json!({"timeout": "1ms", "required": false, "then": {"type": "runScript", "script": "hang"}});
    let mut late = script(json!({}), true);
    late["timeout"] = "1ms".into();
    assert_eq!(decide(json!([hanging, late]), "ls"), (Deny, vec![Failed, Failed]));
}

/// Notes the deadline of each call.
#[derive(Default)]
struct Clocked(std::sync::Mutex<Vec<Instant>>);

impl Executor for Clocked {
    async fn execute(
        &self,
        _: &Compiled,
        _: &Action,
        _: &Event,
        _: Option<&[String]>,
        deadline: Instant,
    ) -> Result<Reply, BadReply> {
        self.0.lock().unwrap().push(deadline);
        // The clock must move, so that a later hook's own timeout would end later.
        tokio::time::sleep(std::time::Duration::from_millis(2)).await;
        Ok(Reply::default())
    }
}

#[tokio::test]
async fn all_turns_share_one_deadline_of_at_most_ten_minutes() {
    let mut slow = script(json!({}), true);
    slow["timeout"] = "10m".into();
    let (executor, started) = (Clocked::default(), Instant::now());
    run(&set(json!([slow, slow, rewrite("", "pwd")])), &mut call("ls"), None, &executor, false).await;
    let deadlines = executor.0.into_inner().unwrap();
    // Two turns and two second looks.
    assert_eq!(deadlines, [deadlines[0]; 4]);
    let ten_minutes = std::time::Duration::from_secs(600);
    assert!((started..=Instant::now()).contains(&(deadlines[0] - ten_minutes)));
}

#[test]
fn a_dry_run_skips_commands_and_says_so() {
    let hooks = set(
        json!([{"mode": "sync", "then": {"type": "runCommand", "command": "x"}}, script(json!({"decision": "ask"}), true)]),
    );
    let (event, verdict) = run_with(&hooks, call("ls"), true, 0);
    assert_eq!((event.decision, verdict.incomplete, verdict.chain[0].outcome), (Ask, true, Skipped));
}

#[test]
fn an_agent_is_sent_back_only_so_often() {
    let hooks = set(json!([{"when": {"type": "turn.end"}, "then": {"type": "deny"}}]));
    let decision =
        |continues| run_with(&hooks, Event::new("turn.end", "w", "api", json!({})), false, continues).0.decision;
    assert_eq!((decision(2), decision(3)), (Deny, Decision::None));
}

#[test]
fn hooks_are_explained_on_the_data_of_their_turn() {
    let observer = json!({"mode": "async", "then": {"type": "runCommand", "command": "x"}});
    let hooks = set(json!([
        rule("ask", "^z"),
        rewrite("^a$", "b"),
        rule("ask", "^a$"),
        rule("deny", "^b$"),
        rule("ask", ""),
        observer
    ]));
    let (event, verdict) = run_with(&hooks, call("a"), false, 0);
    let explained = explain(&hooks, &event, &verdict, None);
    let filters: Vec<_> = explained.iter().map(|entry| entry.filter.as_deref()).collect();
    assert_eq!(filters, [Some("match"), None, Some("match"), None, Some("chain"), Some("denied")]);
    assert_eq!((explained[0].actual.as_deref(), explained[2].actual.as_deref()), (Some("a"), Some("b")));
}

const FILES: [&str; 4] = ["a.txt", "b.txt", "src/../.env", "/etc/passwd"];

/// Guards, allows and rewrites over a few files, from any source and at clashing priorities.
fn hooks() -> impl Strategy<Value = Vec<Arc<Compiled>>> {
    let file = || prop::sample::select(&FILES[..]);
    let action = prop_oneof![
        prop::sample::select(&["deny", "ask", "allow"][..]).prop_map(|action| json!({"type": action})),
        file().prop_map(|file| json!({"type": "patch", "patch": {"tool_input": {"file_path": file}}})),
        file().prop_map(|file| {
            let patch = json!([{"op": "add", "path": "/tool_input/file_path", "value": file}, {"op": "add", "path": "/tool_input/n", "value": [1]}]);
            json!({"type": "runScript", "script": patch.to_string()})
        }),
        Just(json!({"type": "patch", "patch": {"tool_id": "Write"}})),
    ];
    let filter = prop_oneof![
        prop::sample::select(&["*.txt", ".env", "/etc/**", "**"][..]).prop_map(|glob| json!({"patterns": glob})),
        file().prop_map(|file| json!({"match": {"tool_input.file_path": file}})),
        Just(json!({"toolKinds": "write"})),
    ];
    let source = prop::sample::select(&[Source::File, Source::Api, Source::Skill, Source::Extension][..]);
    prop::collection::vec((source, -1..2, filter, action), 0..8).prop_map(|hooks| {
        let hooks = hooks.into_iter().enumerate().map(|(number, (source, priority, mut when, then))| {
            when["type"] = "tool.pre_call".into();
            compile(source, json!({"name": format!("h{number}"), "priority": priority, "when": when, "then": then}))
        });
        hooks.collect()
    })
}

fn read(file: &str) -> Event {
    let mut data = json!({"tool_id": "Read", "tool_input": {"file_path": file}});
    derive_tool_fields(&mut data, None);
    Event::new("tool.pre_call", "w", "api", data)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn order_does_not_depend_on_load_order(
        (hooks, shuffled) in hooks().prop_flat_map(|hooks| (Just(hooks.clone()), Just(hooks).prop_shuffle())),
    ) {
        let outcome = |hooks| {
            let (event, verdict) = run_with(&HookSet::new(hooks), read("a.txt"), false, 0);
            (event.decision, event.data, verdict.chain.into_iter().map(|step| step.hook).collect::<Vec<_>>())
        };
        prop_assert_eq!(outcome(hooks), outcome(shuffled));
    }

    #[test]
    fn the_recorded_patches_rebuild_the_final_data(hooks in hooks(), file in prop::sample::select(&FILES[..])) {
        let (event, verdict) = run_with(&HookSet::new(hooks), read(file), false, 0);
        let mut data = read(file).data;
        prop_assert_eq!(verdict.original_data.as_ref().unwrap_or(&event.data), &data);
        for operations in verdict.chain.iter().filter_map(|step| step.patch.as_deref()) {
            patch::replay(&mut data, operations).unwrap();
        }
        prop_assert_eq!(data, event.data);
    }

    /// Whatever the rules alone say of the final call, sent afresh, the whole chain is at least as strict.
    #[test]
    fn no_patch_gets_past_a_guard(hooks in hooks(), file in prop::sample::select(&FILES[..])) {
        let rules = hooks.iter().filter(|hook| hook.declared.hook.then.decision().is_some()).cloned().collect();
        let (event, _) = run_with(&HookSet::new(hooks), read(file), false, 0);
        let mut afresh = json!({"tool_id": event.data["tool_id"], "tool_input": event.data["tool_input"]});
        derive_tool_fields(&mut afresh, None);
        let (afresh, _) = run_with(&HookSet::new(rules), Event::new("tool.pre_call", "w", "api", afresh), false, 0);
        prop_assert!(event.decision >= afresh.decision);
        prop_assert!(event.decision != Allow || afresh.decision == Allow);
    }
}
