use serde_json::{Value, json};

use super::*;
use crate::{
    Event,
    event::Delivery,
    template::{ActionTemplate, Formula},
};

fn signed() -> Value {
    let parameter = json!({"source": "header", "name": "X-Hub-Signature"});
    json!({"match": {"type": "payload-hash-sha1", "secret": "s", "parameter": parameter}})
}

fn equals(source: &str, name: &str) -> Value {
    json!({"match": {"type": "value", "value": "v", "parameter": {"source": source, "name": name}}})
}

fn import(rule: Value) -> Imported {
    let file = json!([{"id": "site/deploy", "execute-command": "go", "trigger-rule": rule}]);
    convert(&file.to_string(), "hooks").unwrap().remove(0)
}

#[test]
fn a_secret_that_every_branch_needs_moves_to_the_endpoint() {
    let networks = ["10.0.0.0/8", "::1"].map(|range| json!({"match": {"type": "ip-whitelist", "ip-range": range}}));
    let branches = ["a", "b"].map(|name| json!({"and": [signed(), equals("payload", name)]}));
    let imported = import(json!({"and": [{"or": networks}, {"or": branches}]}));
    let endpoint = json!({
        "name": "site-deploy", "provider": "hmac", "secret": "s", "path": "/hooks/site/deploy", "methods": METHODS,
        "proof": {"header": "X-Hub-Signature", "algorithm": "sha1"}, "allowFrom": ["10.0.0.0/8", "::1"],
    });
    assert_eq!((json!(imported.endpoint), imported.hook.enabled), (endpoint, true));
    let condition = r#"(param("payload", "a") == "v" or param("payload", "b") == "v")"#;
    assert_eq!(imported.hook.when.condition.unwrap(), condition);
}

#[test]
fn a_rule_with_no_needed_secret_gets_no_endpoint() {
    for rule in [
        Value::Null,
        json!({}),
        equals("header", "X-Event-Key"),
        json!({"not": signed()}),
        json!({"or": [signed(), equals("url", "token")]}),
        json!({"match": {"type": "scalr-signature", "secret": "s"}}),
        json!({"match": {"type": "payload-hmac-sha256", "parameter": {"source": "header", "name": "X-Sig"}}}),
    ] {
        let imported = import(rule.clone());
        assert!(imported.endpoint.is_none() && !imported.hook.enabled && !imported.blockers.is_empty(), "{rule}");
    }
}

#[test]
fn a_check_that_is_lost_leaves_a_hook_that_cannot_fire() {
    let either = json!({"or": [equals("payload", "a"), {"match": {"type": "ip-whitelist", "ip-range": "::1"}}]});
    let bad_regex = json!({"match": {"type": "regex", "regex": "(", "parameter": {"source": "url", "name": "a"}}});
    for lost in [equals("header", "X-Token"), either, bad_regex] {
        let hook = import(json!({"and": [signed(), lost]})).hook;
        assert_eq!((hook.enabled, hook.when.condition.as_deref()), (false, Some("false")));
    }
}

#[test]
fn yaml_is_read_as_loosely_as_the_original_reads_it() {
    let file = "\u{feff}- ID: 7\r\n  execute-command: go\r\n  http-methods: [' post']\r\n  pass-file-to-command:\r\n  \
                trigger-rule: {match: {type: value, value: 42, parameter: {source: url, name: token}}}\r\n";
    let endpoint = convert(file, "").unwrap().remove(0).endpoint.unwrap();
    assert_eq!(json!([endpoint.path, endpoint.secret, endpoint.methods]), json!(["/7", "42", ["POST"]]));
}

#[test]
fn names_are_unique_and_faults_name_their_entry() {
    let file = |ids: [&str; 2]| json!(ids.map(|id| json!({"id": id, "execute-command": "go"}))).to_string();
    let names: Vec<_> = convert(&file(["../a/b", "A-b"]), "").unwrap().into_iter().map(|one| one.hook.name).collect();
    assert_eq!(names, ["a-b", "A-b-2"]);
    for text in [file(["a", "a"]), file(["a", ""])] {
        assert_eq!(convert(&text, "").err().unwrap().errors[0].pointer, "/1/id");
    }
}

#[test]
fn templates_give_the_command_its_values() {
    let passed = ["a", "missing"].map(|name| json!({"source": "payload", "name": name}));
    let file = json!([{
        "id": "a", "execute-command": "go", "pass-arguments-to-command": passed, "pass-environment-to-command": passed,
        "trigger-rule": {"and": [signed(), {"not": equals("payload", "a")}]},
    }]);
    let hook = convert(&file.to_string(), "").unwrap().remove(0).hook;
    assert_eq!(hook::parse(&hook::to_yaml(&hook), None).unwrap(), std::slice::from_ref(&hook));
    let event = |kind: &str, body: &'static str| {
        let delivery = Delivery::new([("content-type".into(), kind.into())].into(), Default::default(), body.into());
        Event { delivery: Some(delivery.into()), ..Event::new("webhook.received", "w", "webhook:a", json!({})) }
    };
    let request = event("application/json", r#"{"a": 1.0}"#);
    let action = json!(ActionTemplate::new(&hook.then).unwrap().unwrap().render(&request, None).unwrap());
    assert_eq!((&action["args"], &action["env"]), (&json!(["1.0", ""]), &json!({"HOOK_a": "1.0"})));
    let holds = |event| Formula::new(hook.when.condition.as_ref().unwrap()).unwrap().holds(&event, None).ok();
    let events = [request, event("application/json", "{}"), event("multipart/form-data; boundary=b", "a=v")];
    assert_eq!(events.map(holds), [Some(true), Some(false), None]);
}

#[test]
fn templates_are_filled_in_only_when_asked() {
    let lookup: Lookup<'_> = &|_, name| (name == "KEY").then(|| "a\"b".to_owned());
    assert_eq!(expand(r#""{{ getenv "KEY" | js }}" {{- cat `KEY` -}} !"#, Some(lookup)).unwrap(), r#""a\"b"a"b!"#);
    assert!(expand(r#"{{ getenv "OTHER" }}"#, Some(lookup)).is_err() && expand("{{ .X }}", Some(lookup)).is_err());
    assert!(expand("\n{{ getenv \"KEY\" }}", None).unwrap_err().detail.starts_with("line 2"));
    assert_eq!(expand("--format {{.Id}}", None).unwrap(), "--format {{.Id}}");
}
