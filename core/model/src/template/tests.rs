use serde_json::{Value, json};

use super::*;

fn event() -> Event {
    let data = json!({"sha": "0123456789", "n": 2, "ok": true, "none": null, "paths": ["a b", "c"], "odd": "x/y?z=1#\r\n", "up": ".."});
    Event::new("custom.x", "w", "api", data)
}

fn render(source: &str) -> Result<String, String> {
    Template::new(source)?.render(&event(), None)
}

fn action(then: Value) -> Result<Value, String> {
    let template = ActionTemplate::new(&serde_json::from_value(then).unwrap()).unwrap().unwrap();
    template.render(&event(), None).map(|action| json!(action))
}

#[test]
fn values_print_as_json_would() {
    for (source, expected) in [
        ("{{ event.data.sha[:7] }} {{ event.type }}\n", "0123456 custom.x\n"),
        ("{{ event.data.ok }} [{{ event.data.none }}] {{ event.matchedPaths }}", r#"true [] ["a b","c"]"#),
        ("{{ event.data.sha | truncate(10) }} {{ 'ééééé' | truncate(4) }}", "0123456789 é..."),
        ("{{ event.data.n | tojson }}{{ 'a b' | urlencode }}{{ '<' | e }}", "2a%20b&lt;"),
        ("{{ event['data'].n + event.data['n'] }}", "4"),
        ("{% set d = event.data %}{% for p in d.paths %}<{{ p }}>{% endfor %}", "<a b><c>"),
        (
            "{{ event.data.no | default('-') }}{{ event.data.get('no', 1) }}{{ event.data.sha.startswith('01') }}",
            "-1true",
        ),
        (&crate::text::literal("{{ a }} {% b %}{# c"), "{{ a }} {% b %}{# c"),
    ] {
        assert_eq!(render(source).as_deref(), Ok(expected));
    }
}

#[test]
fn undefined_values_and_slips_are_errors() {
    for source in ["{{ event.data.no }}", "{{ [event.data.no] }}", "{{ event.body }}", "a{{ 'b' ~ event.data.no }}"] {
        assert!(render(source).unwrap_err().contains("does not have"), "{source}");
    }
    for filter in ["tojson", "urlencode", "escape", "truncate"] {
        let error = render(&format!("{{{{ event.data.no | {filter} }}}}")).unwrap_err();
        assert!(error.contains("does not have"), "{filter}");
    }
    assert!(render("{{ {'a': event.data.no} | tojson }}").unwrap_err().contains("does not have"));
    assert!(Formula::new("event.data.no").unwrap().holds(&event(), None).is_err());
    assert!(Template::new("{{ event.id | uper }}").unwrap_err().contains("`upper`"));
}

#[test]
fn steps_and_memory_are_bounded() {
    assert!(
        render("{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}")
            .unwrap_err()
            .contains("steps")
    );
    assert!(
        render(&format!("{{% for a in range(9999) %}}{}{{% endfor %}}", "x".repeat(9999)))
            .unwrap_err()
            .contains("32 MiB")
    );
    assert_eq!(render("{{ [1] | tojson(indent=1) }}").unwrap(), "[\n 1\n]");
    assert!(render("{{ [1] | tojson(indent=99) }}").unwrap_err().contains("at most 16"));
    let doubling = format!("{{% set a = event.id %}}{}", "{% set a = a ~ a %}".repeat(40));
    let chained = format!("{{{{ 1{} }}}}", "+1".repeat(9999));
    for source in [&doubling, &chained, "{{ 'x' * 99999999 }}", "{% macro a() %}{% endmacro %}", "{% include 'a' %}"] {
        assert!(Template::new(source).is_err(), "{source}");
    }
    assert_eq!(render(&format!("{{{{ event.data.n{} }}}}", "+1".repeat(240))).unwrap(), "242");
}

#[test]
fn a_lone_expression_keeps_its_type_and_expands_in_arguments() {
    let args = ["{{ event.data.paths }}", "{{ event.data.n }}", "-{{ event.data.n }}{{ event.data.n }}", "${#x}"];
    let command = action(json!({"type": "runCommand", "command": "{{ not.filled }}", "args": args})).unwrap();
    assert_eq!(
        (&command["command"], &command["args"]),
        (&json!("{{ not.filled }}"), &json!(["a b", "c", "2", "-22", "${#x}"]))
    );
    let patch =
        action(json!({"type": "patch", "patch": {"a": ["{{ event.data.n }}", "{{ event.data.n }} "]}})).unwrap();
    assert_eq!(patch["patch"], json!({"a": [2, "2 "]}));
}

#[test]
fn event_data_cannot_reshape_a_request() {
    let url = |url: &str| action(json!({"type": "callHttp", "url": url})).map(|call| call["url"].clone());
    assert_eq!(url("http://a/{{ event.data.odd }}").unwrap(), "http://a/x%2Fy%3Fz%3D1%23%0D%0A");
    assert_eq!(url("http://a/?q={{ event.data.paths[0] | urlencode }}").unwrap(), "http://a/?q=a%20b");
    assert!(url("http://a/b/{{ event.data.up }}/c").is_err());
    assert!(action(json!({"type": "callHttp", "url": "http://a", "headers": {"A": "{{ event.data.odd }}"}})).is_err());
}
