use serde_json::{Value, json};

use super::*;
use crate::Code;

fn one(text: &str) -> Hook {
    parse(text, Some("my hook")).unwrap_or_else(|error| panic!("{text}: {error}")).remove(0)
}

#[test]
fn defaults_follow_the_action_and_the_event() {
    for (text, mode, required, seconds) in [
        ("{when: {type: tool.pre_call}, then: {type: deny}}", Mode::Sync, true, 5),
        ("{when: {type: custom.x}, then: {type: runScript, script: 'return'}}", Mode::Sync, true, 5),
        ("{when: {type: turn.end}, then: {type: runCommand, command: x, protocol: exit-code}}", Mode::Sync, false, 5),
        ("{when: {type: gitPush}, then: {type: runCommand, command: x}}", Mode::Async, false, 600),
    ] {
        let hook = one(text);
        let found = (hook.effective_mode(), hook.is_required_on(hook.types()[0].1), hook.effective_timeout().as_secs());
        assert_eq!((found, hook.name.as_str()), ((mode, required, seconds), "my-hook"), "{text}");
    }
}

#[test]
fn a_fault_names_its_place_and_the_fix() {
    let run = "then: {type: runCommand, command: x}";
    let push = "when: {type: gitPush}";
    for (first, second, pointer, words) in [
        ("when: {type: gitPush, branchs: [a]}", run, "/when/branchs", "`branches`"),
        (push, "then: {type: runCommand, command: x, arg: []}", "/then/arg", "`args`"),
        (push, "then: {type: runComand}", "/then/type", "`runCommand`"),
        (push, "then: {type: runCommand}", "/then/command", "missing"),
        (push, "then: run", "/then", "mapping"),
        (push, "then: {type: runCommand, command: x, protocol: exitcode}", "/then/protocol", "`exit-code`"),
        (push, "then: {type: runCommand, command: 'echo {{event.data.sha}}'}", "/then/command", "`args` or `env`"),
        (push, "then: {type: runCommand, command: x, args: ['{{ event.sha }}']}", "/then/args/0", "event.data.sha"),
        (push, "then: {type: runCommand, command: x, args: [1.10]}", "/then/args/0", "quotes"),
        (push, "then: {type: runCommand, command: x, env: {A-B: c}}", "/then/env/A-B", "letters"),
        (push, "then: {type: callHttp, url: 'https://{{ event.id }}/x'}", "/then/url", "host"),
        (push, "then: {type: callHttp, url: 'https://a.example{{ event.id }}'}", "/then/url", "host"),
        (push, "then: {type: native, routine: x}", "/then/type", "built-in"),
        (push, "then: {type: deny}", "/then/type", "nobody waits"),
        ("when: {type: gitPsh}", run, "/when/type", "`gitPush`"),
        ("when: {type: tool.pre_call}", run, "/mode", "`mode: sync`"),
        ("when: {type: gitPush, tools: [a]}", run, "/when/tools", "never apply"),
        ("when: {type: gitPush, patterns: ['[a']}", run, "/when/patterns/0", "glob"),
        ("when: {type: gitPush, match: {a: '('}}", run, "/when/match/a", "unclosed"),
        ("when: {type: gitPush, match: {a: '(\\w{999}){999}'}}", run, "/when/match/a", "limit"),
        ("when: {type: gitPush, if: 'branch == 1'}", run, "/when/if", "`event.`"),
        ("when: {type: cron, cron: '* * * * * *'}", run, "/when/cron", "five"),
        ("when: {type: cron, cron: '61 * * * *'}", run, "/when/cron", "not a schedule"),
        ("when: {type: cron, cron: '0 0 30 2 *'}", run, "/when/cron", "never"),
        ("when: {type: cron, cron: '0 0 * * *', timezone: Europe/Olso}", run, "/when/timezone", "Europe/Oslo"),
        (
            "when: {type: tool.pre_call, shell: [{program: a, anyFlags: [b]}]}",
            "then: {type: deny}",
            "/when/shell/0/anyFlags",
            "`anyFlag`",
        ),
        ("when: {type: custom.x}", "then: {type: patch, patch: [{op: put}]}", "/then/patch/0", "RFC 6902"),
        ("when: {type: custom.x}\nretry: {attempts: 2}", "then: {type: deny}", "/retry", "async"),
        ("when: {type: gitPush}\nretry: {attempts: 0}", run, "/retry/attempts", "1"),
        ("when: {type: gitPush}\ntimeout: 30", run, "/timeout", "`5s`"),
        ("when: {type: gitPush}\ntimeout: soon", run, "/timeout", "`5s`"),
    ] {
        let text = format!("# a comment\n{first}\n{second}\n");
        let error = parse(&text, Some("a")).expect_err(&text);
        let fault = &error.errors[0];
        assert_eq!((error.code, fault.pointer.as_str()), (Code::HookValidationFailed, pointer), "{error}");
        assert!(fault.message.contains(words) && fault.line.is_some_and(|line| line > 1), "{error}");
    }
}

#[test]
fn faults_carry_the_line_in_any_layout() {
    let good = "name: a\nwhen: {type: custom.a}\nthen: {type: deny}\n";
    for (text, line) in [
        (format!("{good}---\n---\nname: b\nwhen:\n  type: custom.a\n  iff: x\nthen: {{type: deny}}"), 9),
        (format!("\u{feff}{good}---\n{good}").replace('\n', "\r\n"), 5),
        (format!("{good}name: b"), 4),
        ("[\n\t{\"name\": \"a\",\n\t\"name\": \"b\"}]".to_owned(), 3),
        ("- {when: {type: custom.a}, then: {type: deny}}\n- when: {type: custom.a}\n  then: {type: no}".to_owned(), 3),
        ("name: a\nwhen: [\nthen: }".to_owned(), 2),
    ] {
        let error = parse(&text, Some("a")).unwrap_err();
        assert_eq!(error.errors[0].line, Some(line), "{error}");
    }
    assert!(parse("# nothing yet\n", Some("a")).unwrap().is_empty());
    assert!(parse(" \n", Some("a")).is_err());
}

#[test]
fn files_may_have_json_comments_and_names_in_any_script() {
    let text = "// mine\r\n{\"name\": \"Вход на сайт\",\n  // why\n\"when\": {\"type\": \"custom.a\"}, \"then\": {\"type\": \"ask\"}}";
    assert_eq!(one(text).name, "Вход-на-сайт");
    assert_eq!(parse_one(text, Some("draft")).unwrap_err().errors[0].line, Some(2));
}

#[test]
fn aliases_work_and_cannot_explode() {
    let text = "- {name: a, when: &w {type: custom.a}, then: {type: deny}}\n- {name: b, when: *w, then: {type: ask}}";
    assert_eq!(parse(text, None).unwrap().len(), 2);
    let laughs: String = (1..40).map(|n| format!("k{n}: &k{n} [*k{0}, *k{0}, *k{0}]\n", n - 1)).collect();
    let wide = format!("a: &a {}\nb: [{}]", "x".repeat(100_000), "*a,".repeat(10_000));
    for text in [format!("k0: &k0 x\n{laughs}"), wide, "[".repeat(100_000)] {
        assert!(parse(&text, None).unwrap_err().detail.contains("not valid YAML"));
    }
}

#[test]
fn yaml_round_trips() {
    let hook = one(r#"
        version: 1.0
        when: {type: [gitPush], branches: on, patterns: ["**/*.rs"], match: {actor: "^a: #b$"}}
        then: {type: runCommand, command: "a\n  b\n", args: [8080, true, "007", "", "{{ event.id }}"], env: {A: "null"}}
        retry: {attempts: 2, backoff: 90s}"#);
    assert_eq!(json!(hook)["then"]["args"], json!(["8080", "true", "007", "", "{{ event.id }}"]));
    assert_eq!(one(&to_yaml(&hook)), hook);
}

#[test]
fn codebolts_other_spellings_load() {
    let parts = |text| {
        let hook = json!(one(text));
        (hook["when"].clone(), hook["then"].clone())
    };
    let (when, _) = parts("{when: {type: dynamicAgentEvent, eventName: plan.ready}, then: {type: sendToGateway}}");
    assert_eq!(when, json!({"type": "custom.plan.ready"}));
    let (when, then) =
        parts("{event: agentSessionEnd, handler: {type: actionBlock, actionBlockId: pr, inputs: {a: 1}}}");
    assert_eq!((&when["type"], &then["params"]), (&json!("session.post_stop"), &json!({"a": 1})));
    let (when, then) = parts(
        "{id: h1, trigger: file.modified, triggerConfig: {pattern: '*.ts'}, action: execute, actionConfig: {command: x},
          conditions: [{field: path, operator: matches, value: '^a'}]}",
    );
    assert_eq!((&when["patterns"], &then["type"]), (&json!(["*.ts"]), &json!("runCommand")));
    assert_eq!(
        one("{name: Lint on save, event: preToolUse, handler: {type: command, command: x}}").name,
        "Lint-on-save"
    );
}

#[test]
fn literal_secrets_are_forbidden() {
    let check = |env: Value| {
        let then = json!({"type": "runCommand", "command": "x", "env": env});
        forbid_secrets(&from_value(json!({"name": "a", "when": {"type": "gitPush"}, "then": then})).unwrap())
    };
    for env in [
        json!({"API_KEY": "abc"}),
        json!({"PGPASSWORD": "abc"}),
        json!({"A": "sk-abc"}),
        json!({"DB_URL": "postgres://a:abc@b/c"}),
    ] {
        let error = check(env).unwrap_err();
        assert!(error.code == Code::HookSecretInputForbidden && !error.detail.contains("abc"));
    }
    check(json!({"MAX_TOKENS": "10", "TOKEN_FILE": "/run/token", "TOKEN": "{{ event.data.token }}"})).unwrap();
}

#[test]
fn likely_slips_are_warned_of() {
    let hook =
        one("{when: {type: tool.pre_call, match: {data.tool_id: a}}, then: {type: patch, patch: {session_id: b}}}");
    let pointers: Vec<_> = warnings(&hook).into_iter().map(|warning| warning.pointer).collect();
    assert_eq!(pointers, ["/when/match/data.tool_id", "/then/patch"]);
}
