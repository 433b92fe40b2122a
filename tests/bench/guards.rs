//! Tool calls against guards, beside OPA. The command lines are only data: nothing runs them.

use hookwright_tests::{Db, Peer, Server, Value, json};

use crate::{load::Load, note_peak, pushes::stored_rate, report_rates, report_times, side_by_side};

/// Each rule forbids a program's subcommand with one flag.
const RULES: [(&str, &str, &str); 20] = [
    ("git", "push", "--force"),
    ("git", "reset", "--hard"),
    ("git", "clean", "-f"),
    ("git", "branch", "-D"),
    ("git", "commit", "--no-verify"),
    ("terraform", "destroy", "-auto-approve"),
    ("terraform", "apply", "-auto-approve"),
    ("kubectl", "delete", "--all"),
    ("kubectl", "drain", "--force"),
    ("docker", "run", "--privileged"),
    ("docker", "rmi", "--force"),
    ("npm", "publish", "--force"),
    ("npm", "install", "--global"),
    ("cargo", "publish", "--no-verify"),
    ("cargo", "yank", "--version"),
    ("helm", "uninstall", "--no-hooks"),
    ("pip", "install", "--break-system-packages"),
    ("apt-get", "purge", "--yes"),
    ("gh", "repo", "--confirm"),
    ("systemctl", "disable", "--now"),
];

const HARMLESS: [&str; 9] = [
    "git status --short",
    "cargo test --workspace -- --nocapture",
    "ls -la src/components",
    "grep -rn 'fn main' src | head -20",
    "npm run build && npm test",
    "git commit -m 'Fix the parser'",
    "cat package.json",
    "cd app && git push origin feature/search",
    "python3 -m pytest tests/unit -q",
];

fn patterns(count: usize) -> Vec<String> {
    let more = (RULES.len()..count).map(|index| format!(r"\btool{index}\s+step{}\b.*\s--mode{index}\b", index % 7));
    let first = RULES.iter().map(|(program, subcommand, flag)| format!(r"\b{program}\s+{subcommand}\b.*\s{flag}\b"));
    first.chain(more).collect()
}

/// Two hundred calls, of which every tenth breaks a rule.
fn calls() -> impl Iterator<Item = (bool, Value)> {
    (0..200).map(|index| {
        let (program, subcommand, flag) = RULES[index / 10];
        let line =
            HARMLESS.get(index % 10).map_or_else(|| format!("{program} {subcommand} {flag} x"), ToString::to_string);
        let input = json!({"command": line, "description": format!("Step {index} of the plan")});
        (index % 10 == 9, json!({"tool_id": "Bash", "tool_call_id": format!("call_{index}"), "tool_input": input}))
    })
}

/// A server with these hooks, checked to decide rightly, and the load for it.
fn guarded(hooks: Vec<(Value, Value)>) -> (Server, Load) {
    let hooks = hooks.into_iter().enumerate().map(|(index, (mut when, then))| {
        when["type"] = "tool.pre_call".into();
        json!({"name": format!("guard-{index}"), "when": when, "then": then})
    });
    let server =
        Server::build(Db::Sqlite).file(".hookwright/hooks/guards.json", Value::from_iter(hooks).to_string()).start();
    let bodies = calls().map(|(denied, data)| {
        let event = json!({"type": "tool.pre_call", "session": "benchmark", "data": data});
        assert_eq!(server.post("/v1/events", event.clone(), 200)["decision"] == "deny", denied, "{event}");
        event.to_string()
    });
    let load = Load::new(format!("{}/v1/events", server.url), bodies.collect());
    let load = load.header("Authorization", format!("Bearer {}", server.token));
    (server, load)
}

fn deny() -> Value {
    json!({"type": "deny", "reason": "That is against the rules"})
}

fn by_regex(count: usize) -> (Server, Load) {
    guarded(patterns(count).iter().map(|pattern| (json!({"match": {"tool_input.command": pattern}}), deny())).collect())
}

fn opa() -> (Peer, Load) {
    let rules =
        patterns(20).into_iter().map(|pattern| format!("deny if regex.match(`{pattern}`, input.tool_input.command)\n"));
    let peer = Peer::opa(&format!("package guard\ndefault deny := false\n{}", rules.collect::<String>()));
    let bodies = calls().map(|(denied, data)| {
        assert_eq!(peer.post("/v1/data/guard/deny", json!({"input": data}), 200)["result"], denied);
        json!({"input": data}).to_string()
    });
    let load = Load::new(format!("{}/v1/data/guard/deny", peer.url), bodies.collect());
    (peer, load)
}

fn beside_opa(row: &'static str, (server, ours): (Server, Load), target: f64) -> Server {
    let (_peer, theirs) = opa();
    report_rates(row, side_by_side(|| stored_rate(&server, &ours), || theirs.run().rate), "OPA", target);
    server
}

fn beside_regexes(row: &str, (server, ours): (Server, Load), target: f64) {
    let (plain, theirs) = by_regex(20);
    report_rates(row, side_by_side(|| stored_rate(&server, &ours), || stored_rate(&plain, &theirs)), "row 4", target);
}

pub fn regexes() {
    note_peak("4", &beside_opa("4", by_regex(20), 3.0));
}

pub fn dry_run_latency() {
    let ((_server, ours), (_peer, theirs)) = (by_regex(20), opa());
    let ours = Load { url: format!("{}?dryRun=true", ours.url), connections: 1, ..ours };
    let theirs = Load { connections: 1, ..theirs };
    report_times("5", side_by_side(|| ours.run().median_latency, || theirs.run().median_latency), "OPA", 2.0);
}

pub fn a_thousand_regexes() {
    beside_regexes("6", by_regex(1000), 0.7);
}

pub fn one_script() {
    let rules = patterns(20).iter().map(|pattern| format!("/{pattern}/")).collect::<Vec<_>>().join(", ");
    let script = format!(
        "if ([{rules}].some(rule => rule.test(event.data.tool_input.command))) return {{decision: 'deny', reason: 'No'}};"
    );
    beside_opa("7", guarded(vec![(json!({}), json!({"type": "runScript", "script": script}))]), 2.0);
}

pub fn shell_rules() {
    let rule = |(program, subcommand, flag)| json!({"shell": {"program": program, "subcommand": subcommand, "anyFlag": [flag]}});
    beside_regexes("10", guarded(RULES.into_iter().map(|each| (rule(each), deny())).collect()), 0.5);
}
