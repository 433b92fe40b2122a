//! What one tool call costs a coding agent, beside a one-rule guard script for Node.

use std::{process::Command, time::Instant};

use hookwright_tests::{Db, Output, Server, assert_has, json};

use crate::{median, report_times, side_by_side};

const NODE_GUARD: &str = r#"
const call = JSON.parse(require("fs").readFileSync(0, "utf8"));
if (/\bgit\s+push\b.*--force/.test(call.tool_input.command)) {
  console.log(JSON.stringify({hookSpecificOutput: {hookEventName: "PreToolUse", permissionDecision: "deny"}}));
}
"#;

pub fn whole_process() {
    let server = Server::build(Db::Sqlite).file("guard.js", NODE_GUARD).start();
    let when = json!({"type": "tool.pre_call", "match": {"tool_input.command": r"\bgit\s+push\b.*--force"}});
    server.hook(json!({"name": "guard", "when": when, "then": {"type": "deny", "reason": "No force pushes"}}));
    let time = |command: &mut Command, calls: usize| {
        let times = (0..calls).map(|_| {
            let call = json!({
                "hook_event_name": "PreToolUse", "session_id": "benchmark", "cwd": server.workspace(), "tool_name": "Bash",
                "tool_use_id": format!("call_{}", fastrand::u64(..)), "tool_input": {"command": "git push --force"},
            });
            let (call, began) = (call.to_string(), Instant::now());
            let output = Output::of(command, call);
            let time = began.elapsed().as_secs_f64();
            assert_has(output.ok(), "\"deny\"");
            time
        });
        median(times.collect())
    };
    let (mut ours, mut theirs) =
        (server.sandbox().command(&["adapter", "claude-code"]), server.sandbox().program("node"));
    theirs.arg("guard.js");
    report_times("8", side_by_side(|| time(&mut ours, 300), || time(&mut theirs, 50)), "Node", 15.0);
}
