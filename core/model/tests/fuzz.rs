//! Seeded damage to valid input. Whatever reads it must answer or refuse, and never panic.

use hookwright_model::{
    Event, agh, catalog, declarations,
    hook::{self, Declared},
    matching::{Compiled, Subject},
    patch::{self, Reply, normalise_path},
    shell::{Line, Rules},
    template::{Formula, Template},
};
use proptest::{prelude::*, sample::Index, test_runner::RngSeed};
use serde_json::json;

const FILES: &[(&str, &str)] = &[
    (
        "hooks/a.yaml",
        "when:\n  type: tool.*\n  patterns: ['**/*.{a,b}']\n  match: {tool_input.command: '^a(b|c)'}\n  \
         if: event.data.tool_id is matching('B')\nmode: sync\ntimeout: 1m30s\nthen:\n  type: patch\n  \
         patch: [{op: add, path: /tool_input/a, value: '{{ event.data.paths[0] }}'}]\n",
    ),
    (
        "hooks/a.hook",
        r#"{"when": {"type": "cron", "cron": "*/5 1-3 * * mon"}, "then": {"type": "callHttp", "url": "https://example.com/{{ event.id }}"}}"#,
    ),
    (
        "config.toml",
        "[[hooks.declarations]]\nname = \"a\"\nevent = \"tool.pre_call\"\nmode = \"sync\"\ntimeout = \"1.5s\"\n\
         matcher = { tool_id = \"[A-C]a?h*\" }\nexecutor = { command = \"a\", secret_env = { A = \"vault:hooks/a\" } }\n",
    ),
    (
        "skills/a/SKILL.md",
        "---\nname: a\nmetadata:\n  agh:\n    hooks:\n      - {event: turn.end, command: a}\n---\nText",
    ),
    ("agents/a/AGENT.md", "---\nname: a\nhooks:\n  - {name: b, event: turn.end, command: a, matcher: {}}\n---\n"),
    (
        "extensions/a/extension.json",
        r#"{"resources": {"hooks": [{"name": "a", "event": "turn.end", "command": "{{config_dir}}/{{env:A}}"}]}}"#,
    ),
];

const TEMPLATES: &[&str] = &[
    "a {{ event.data.tool_input['command'].split(' ')[1:] | join(',') | upper }} é",
    "{% for path in event.data.paths if path %}{% set n = loop.index * 2 %}{{ n }}{% endfor %}{% raw %}{{{% endraw %}",
    "event.data.tool_id in ['a', \"B\"] and not event.data.n | default(1) > 2",
];

const REPLIES: &[&str] = &[
    r#"{"decision": "ask", "reason": "é", "patch": {"tool_input": {"file_path": "../a", "command": null}}}"#,
    r#"[{"op": "move", "from": "/tool_input/command", "path": "/tool_input/a~1b"}, {"op": "add", "path": "/read_only", "value": true}]"#,
    r#"{"deny": false, "tool_name": "Read", "tool_input": {"path": ["a"]}}"#,
];

const PIECES: &[&str] = &[
    "",
    " ",
    "\n",
    "\r\n",
    "\t",
    "\0",
    "\u{feff}",
    "é",
    "😀",
    "\\",
    "'",
    "\"",
    "`",
    "{",
    "}",
    "{{",
    "}}",
    "{%",
    "[",
    "]",
    "(",
    ")",
    "$",
    "*",
    "&",
    "|",
    "!",
    "#",
    ":",
    ";",
    ",",
    ".",
    "/",
    "-",
    "=",
    "<",
    ">",
    "~",
    "0",
    "1",
    "a",
    "null",
    "---\n",
    "99999999999999999999",
];

type Edits = Vec<(Index, usize, &'static str)>;

/// Each edit puts a piece in the place of a few characters.
fn edits() -> impl Strategy<Value = Edits> {
    prop::collection::vec((any::<Index>(), 0..4usize, prop::sample::select(PIECES)), 1..4)
}

fn damage(text: &str, edits: &Edits) -> String {
    let mut chars: Vec<char> = text.chars().collect();
    for (at, length, piece) in edits {
        let at = at.index(chars.len() + 1);
        let end = chars.len().min(at + length);
        chars.splice(at..end, piece.chars());
    }
    chars.into_iter().collect()
}

fn call() -> Event {
    let data = json!({"tool_id": "Bash", "session_id": "s", "paths": ["x.a"], "tool_input": {"command": "ab é"}});
    Event::new("tool.pre_call", "w", "api", data)
}

#[test]
fn the_seeds_are_valid() {
    for (path, text) in FILES {
        assert_eq!(declarations::read(path, text).unwrap().len(), 1, "{path}");
    }
    for source in TEMPLATES {
        Template::new(source).unwrap().render(&call(), None).unwrap();
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_file_is_refused_or_gives_hooks_that_work((path, text) in prop::sample::select(FILES), edits in edits()) {
        for (source, hook) in declarations::read(path, &damage(text, &edits)).unwrap_or_default() {
            if path.starts_with("hooks/") {
                prop_assert_eq!(json!(hook::parse(&hook::to_yaml(&hook), None).unwrap()), json!([hook]));
            }
            let compiled = Compiled::new(Declared { hook, workspace: "w".into(), source, file: None, index: 0 }, 1).unwrap();
            let event = call();
            compiled.fit(&Subject::new(&event, Some("/w")));
            let _ = compiled.action(&event, None);
        }
    }

    #[test]
    fn a_template_gives_text_or_says_why_not(source in prop::sample::select(TEMPLATES), edits in edits()) {
        let source = damage(source, &edits);
        let rendered = Template::new(&source).and_then(|template| template.render(&call(), None)).map(drop);
        let evaluated = Formula::new(&source).and_then(|formula| formula.value(&call(), None)).map(drop);
        prop_assert!(![rendered, evaluated].contains(&Err(String::new())));
    }

    #[test]
    fn no_reply_changes_a_fixed_field(text in prop::sample::select(REPLIES), edits in edits()) {
        let (event, text) = (call(), damage(text, &edits));
        let entry = catalog::get(&event.kind).unwrap();
        for reply in [Reply::parse(text.as_bytes()), agh::reply(&event, text.as_bytes())].into_iter().flatten() {
            let Some(Ok(Some(patched))) = reply.patch.map(|patch| patch::apply(entry, &event.data, &patch, None)) else { continue };
            prop_assert!(patched.data["session_id"] == "s" && entry.validate(&patched.data).is_ok());
            let mut replayed = event.data.clone();
            patch::replay(&mut replayed, &patched.operations).unwrap();
            prop_assert_eq!(replayed, patched.data);
        }
    }

    #[test]
    fn a_normal_path_stays_as_it_is(path in "(/|\\.|\\.\\.|w|a){0,10}", root in prop::option::of("/w(/a)?/?")) {
        let normal = normalise_path(&path, root.as_deref());
        prop_assert_eq!(&normalise_path(&normal, root.as_deref()), &normal);
        prop_assert!(root.is_none() || !normal.split('/').any(|part| part == ".."));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 20_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn what_an_allow_vouches_for_a_deny_finds(case in any::<Index>(), edits in edits()) {
        static CASES: std::sync::LazyLock<Vec<&str>> = std::sync::LazyLock::new(|| include_str!("shell_cases.txt").lines().collect());
        let text = damage(&case.get(&CASES).replace('⏎', "\n"), &edits);
        let rules = json!([{"program": ["echo", "npm"]}, {"program": "git", "subcommand": "push", "anyFlag": ["-f"]}]);
        let rules = Rules::new(&serde_json::from_value::<Vec<_>>(rules).unwrap()).unwrap();
        if let Ok(line) = Line::parse(&text) {
            let found = line.any(&rules);
            prop_assert!(!line.all(&rules) || matches!(found, Ok(Some(_))), "{:?}", text);
        }
    }
}
