use serde_json::json;

use super::*;

const MANIFEST: &str = "
name: digest
version: 2
auther: someone
metadata:
  inputs:
    - {name: memoryId, type: string, required: true}
    - {name: filePath, type: string}
    - {name: limit, type: number, default: 5}
    - {name: tags, type: 'string[]'}
    - {name: options, type: object, properties: {mode: {type: string, enum: [fast, full]}}}
  outputs:
    - {name: noteId, type: string}
";

fn params(given: Value, session: Option<&str>) -> Result<Value> {
    let mut event = Event::new("custom.x", "app", "api", json!({"file_path": "a.ts", "other": 1, "tags": null}));
    event.session = session.map(Into::into);
    Manifest::parse(MANIFEST)?.params(given.as_object().unwrap().clone(), &event)
}

#[test]
fn params_come_from_the_hook_then_the_event_then_defaults() {
    assert_eq!(params(json!({}), Some("s1")), Ok(json!({"memoryId": "s1", "filePath": "a.ts", "limit": 5})));
    let given = json!({"memoryId": "m", "filePath": "b.ts", "limit": 1, "extra": true});
    assert_eq!(params(given.clone(), Some("s1")), Ok(given));
}

#[test]
fn bad_params_are_named() {
    let cases = [
        (json!({}), None, "/params/memoryId"),
        (json!({"limit": "5"}), Some("s"), "/params/limit"),
        (json!({"tags": ["a", 1]}), Some("s"), "/params/tags/1"),
        (json!({"options": {"mode": "slow"}}), Some("s"), "/params/options/mode"),
        (json!({"limti": 5}), Some("s"), "/params/limti"),
    ];
    for (given, session, pointer) in cases {
        assert_eq!(params(given, session).unwrap_err().errors[0].pointer, pointer);
    }
}

#[test]
fn results_are_checked() {
    let manifest = Manifest::parse(&format!("\u{feff}{}", MANIFEST.replace('\n', "\r\n"))).unwrap();
    assert_eq!(manifest.check_result(&json!({"noteId": "n", "more": 1})), Ok(()));
    assert_eq!(manifest.check_result(&Value::Null), Ok(()));
    assert!(manifest.check_result(&json!({"noteId": 1})).unwrap_err().contains("/result/noteId"));
    assert!(manifest.check_result(&json!({"success": false, "error": "no disk"})).unwrap_err().contains("no disk"));
}

#[test]
fn bad_manifests_are_named() {
    let cases = [
        ("version: 1", "/name"),
        ("{name: a, entryPoint: ../x.js}", "/entryPoint"),
        ("{name: a, entryPoint: a.py, keepAlive: true}", "/keepAlive"),
        ("{name: a, inputs: [{type: string}]}", "/inputs/0"),
        ("{name: a, metadata: {outputs: [{name: b, type: strnig}]}}", "/metadata/outputs/0/type"),
        ("{name: a, inputs: [{name: b, pattern: '('}]}", "/inputs"),
    ];
    for (text, pointer) in cases {
        assert_eq!(Manifest::parse(text).err().unwrap().errors[0].pointer, pointer, "{text}");
    }
}

#[test]
fn an_uploaded_file_stays_in_its_folder() {
    let manifest = Manifest::parse("{name: a, entryPoint: ./main.sh}").unwrap();
    let check = |path: &str| manifest.check_files(&["main.sh", path].map(|path| (path.into(), String::new())).into());
    assert_eq!(check("lib/..a.js"), Ok(()));
    for path in ["../x", "/x", "a/../../x", "a//b", "a\\b", "", "a\0", "main.sh/x"] {
        assert!(check(path).is_err(), "{path}");
    }
}

#[test]
fn a_required_input_is_required_in_each_spelling() {
    let event = crate::Event::new("custom.x", "app", "api", serde_json::json!({}));
    for inputs in [
        "[{name: text, required: yes}]",
        "[{name: text, required: 'True'}]",
        "{type: object, properties: {text: {type: string}}, required: [text]}",
    ] {
        let manifest = super::Manifest::parse(&format!("name: a\ninputs: {inputs}")).unwrap();
        let error = manifest.params(Default::default(), &event).unwrap_err();
        assert_eq!(error.errors[0].pointer, "/params/text", "{inputs}");
    }
}
