use std::sync::Arc;

use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

use super::*;
use crate::{
    Event,
    hook::{self, Declared, Mode, Source},
};

fn compile(hook: Value) -> Arc<Compiled> {
    let hook = hook::from_value(hook).unwrap();
    Arc::new(
        Compiled::new(Declared { hook, workspace: "w".into(), source: Source::Api, file: None, index: 0 }, 1).unwrap(),
    )
}

fn observer(name: &str, when: Value) -> Arc<Compiled> {
    compile(json!({"name": name, "mode": "async", "when": when, "then": {"type": "runCommand", "command": "x"}}))
}

fn failed(hook: &Compiled, kind: &str, data: Value) -> Option<String> {
    let found = hook.explain(&Subject::new(&Event::new(kind, "w", "webhook:app", data), Some("/w")));
    Some(format!("{}: {} / {}", found.filter?, found.expected?, found.actual?))
}

#[test]
fn a_miss_names_the_filter_and_both_values() {
    let data = json!({"branch": "release/1/x", "repository": "o/r", "paths": ["./src/a/b.rs", "/w/README.md"], "n": 7});
    for (mut when, expected) in [
        (json!({"branches": ["release/**"], "endpoints": "app", "repositories": "o/*", "match": {"n": "^7$"}}), None),
        (json!({"patterns": ["**/README.md"], "if": "event.matchedPaths == ['README.md']"}), None),
        (json!({"patterns": ["/w/src/"]}), None),
        (json!({"branches": ["main", "release/*"]}), Some("branches: main, release/* / release/1/x")),
        (json!({"endpoints": ["other"]}), Some("endpoints: other / app")),
        (json!({"patterns": ["src/*"]}), Some("patterns: src/* / src/a/b.rs, README.md")),
        (json!({"patterns": ["src/**"], "ignore": ["**/*.rs"]}), Some("ignore: **/*.rs / src/a/b.rs, README.md")),
        (json!({"creatorFilter": "agent"}), Some("creatorFilter: agent / user")),
        (json!({"match": {"actor": "."}}), Some("match: actor: . / (none)")),
        (json!({"if": "event.data.n > 7"}), Some("if: event.data.n > 7 / false: event.data.n is 7")),
    ] {
        when["type"] = "gitPush".into();
        assert_eq!(failed(&observer("a", when), "git.push", data.clone()).as_deref(), expected);
    }
}

#[test]
fn a_push_that_lists_no_paths_may_have_touched_any() {
    let hook = observer("a", json!({"type": "gitPush", "patterns": "src/**"}));
    assert_eq!(failed(&hook, "git.push", json!({"paths": null})), None);
    assert!(failed(&hook, "git.push", json!({"paths": []})).is_some());
}

#[test]
fn an_allow_must_hold_for_everything() {
    let allow = |when| compile(json!({"name": "a", "when": when, "then": {"type": "allow"}}));
    let paths = allow(json!({"type": "tool.pre_call", "patterns": "src/**"}));
    let holds = |list: Value| failed(&paths, "tool.pre_call", json!({"paths": list})).is_none();
    assert!(holds(json!(["src/a"])) && !holds(json!(["src/a", "src/../.env"])) && !holds(json!([])));
    let shell = allow(json!({"type": "tool.pre_call", "shell": {"program": "ls"}}));
    let holds = |kind, command: Value| {
        failed(&shell, "tool.pre_call", json!({"tool_kind": kind, "tool_input": {"command": command}})).is_none()
    };
    assert!(holds("shell", json!("ls")) && holds("shell", json!(["ls", "; pwd"])));
    assert!(!holds("shell", json!("ls; pwd")) && !holds("mcp", json!("ls")));
}

#[test]
fn the_index_serves_families_custom_types_and_targets() {
    let types = [("all", "custom.*"), ("exact", "custom.a.b"), ("family", "custom.a.*"), ("git", "git.*")];
    let mut hooks = types.map(|(name, kind)| observer(name, json!({"type": kind}))).to_vec();
    hooks.extend(["day", "night"].map(|name| observer(name, json!({"type": "cron", "cron": "0 0 * * *"}))));
    let set = HookSet::new(hooks);
    let names = |kind, target: Option<&str>| {
        let event = Event { target: target.map(Into::into), ..Event::new(kind, "w", "api", json!({})) };
        set.async_matches(&event, None).iter().map(|found| found.hook.name()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(names("custom.a.b", None), "all exact family");
    assert_eq!(names("custom.a.c", None), "all family");
    assert_eq!(names("custom.z", None), "all");
    assert_eq!(names("git.tag", None), "git");
    assert_eq!((names("cron", Some("w/night")).as_str(), names("cron", None).as_str()), ("night", ""));
    assert!(set.listens("custom.z") && !set.listens("run.failed"));
}

#[test]
fn of_many_similar_rules_few_are_tried() {
    let rule = |n| {
        observer(
            &format!("r{n}"),
            json!({"type": "custom.x", "match": {"line": format!(r"(?i)\bgit\s+push .*(--flag{n}|-x{n})\b")}}),
        )
    };
    let set = HookSet::new((100..300).map(rule).collect());
    let tried = |line| set.candidates(&Event::new("custom.x", "w", "api", json!({"line": line})), Mode::Async).len();
    assert_eq!((tried("git push origin"), tried("git push --FLAG123")), (0, 1));
}

fn pattern() -> impl Strategy<Value = String> {
    let atom =
        prop::sample::select(&["a", "ab", "B", "k", "é", "É", "s", ".", "[aA]", "[ab]", r"\b", "^", "$", ""][..]);
    atom.prop_map(str::to_owned).prop_recursive(3, 12, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 2..4).prop_map(|parts| parts.concat()),
            (inner.clone(), inner.clone()).prop_map(|(a, b)| format!("({a}|{b})")),
            (inner.clone(), prop::sample::select(&["?", "*", "+", "{2}"][..]))
                .prop_map(|(a, times)| format!("({a}){times}")),
            inner.prop_map(|a| format!("(?i:{a})")),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_prefilter_loses_no_match(
        patterns in prop::collection::vec(pattern(), 1..5),
        lines in prop::collection::vec("[abABkK\u{212a}sS\u{17f}éÉ ]{0,6}", 20),
    ) {
        let hooks = patterns.iter().enumerate().map(|(n, pattern)| observer(&n.to_string(), json!({"type": "custom.x", "match": {"line": pattern}})));
        let set = HookSet::new(hooks.collect());
        for line in lines {
            let event = Event::new("custom.x", "w", "api", json!({"line": line}));
            let expected = set.iter().filter(|hook| hook.fit(&Subject::new(&event, None)) == Fit::Holds(None)).count();
            prop_assert_eq!(set.async_matches(&event, None).len(), expected);
        }
    }
}
