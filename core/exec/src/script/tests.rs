use serde_json::json;

use super::*;

const PATIENT: Duration = Duration::from_secs(60);

async fn call(source: &str) -> Result<Value, String> {
    run(source, br#"{"data":{"n":2}}"#.into(), PATIENT).await.reply
}

/// Calls a script as if it had proved quick.
async fn call_warm(source: &str) -> Result<Value, String> {
    record_of(source).quick.store(true, Relaxed);
    call(source).await
}

#[tokio::test]
async fn a_quick_script_gives_the_same_reply_both_ways() {
    let source = "return {n: event.data.n * 2, ok: /^a+$/.test('aa')} // done";
    assert_eq!(call(source).await, Ok(json!({"n": 4, "ok": true})));
    record_of(source).quick.store(true, Relaxed);
    let warm = warm::try_call(source, br#"{"data":{"n":2}}"#, PATIENT).unwrap();
    assert_eq!(warm.reply, Ok(json!({"n": 4, "ok": true})));
    assert_eq!(call("").await, Ok(Value::Null));
}

#[tokio::test]
async fn nothing_is_left_for_the_next_call() {
    let places = [
        "globalThis",
        "Object.prototype",
        "JSON",
        "console.log",
        "Array.prototype.map",
        "Object.getPrototypeOf([].values())",
        "Object.getPrototypeOf(function* () {}).prototype",
        "Object.getPrototypeOf([].values().map(x => x))",
    ];
    for place in places {
        let source = format!("const place = {place}; place.count = (place.count ?? 0) + 1; return place.count");
        for _ in 0..3 {
            assert_eq!(call_warm(&source).await, Ok(json!(1)), "{place}");
        }
    }
    assert_eq!(call_warm("undeclared = 5; return undeclared").await, Ok(json!(5)));
    assert_eq!(call_warm("return typeof undeclared").await, Ok(json!("undefined")));
}

#[tokio::test]
async fn there_is_no_way_out() {
    let source = "return [typeof require, typeof process, typeof fetch, typeof std, typeof os].join()";
    assert_eq!(call(source).await, Ok(json!(["undefined"; 5].join(","))));
}

#[tokio::test]
async fn an_endless_script_is_cut_off_while_others_run() {
    for source in ["for (;;) { try { for (;;); } catch {} }", "/(a+)+$/.test('a'.repeat(60) + 'b')"] {
        record_of(source).quick.store(true, Relaxed);
        let (endless, other) = tokio::join!(run(source, b"{}".into(), Duration::from_millis(100)), call("return 1"));
        assert_eq!((endless.reply, other), (Err(interpreter::TIMED_OUT.into()), Ok(json!(1))));
    }
}

#[tokio::test]
async fn failures_say_what_went_wrong() {
    let cases = [
        ("const all = []; for (;;) all.push(new ArrayBuffer(1 << 22))", "out of memory"),
        ("const down = () => down() + 1; down()", "stack"),
        ("\nreturn event.missing.field", "line 2: TypeError"),
        ("throw 'no'", "threw no"),
        ("return Promise.resolve(1).then(x => x)", "not a promise"),
        ("return 'x'.repeat(2 << 20)", "larger than 1 MiB"),
    ];
    for (source, expected) in cases {
        let error = call_warm(source).await.unwrap_err();
        assert!(error.contains(expected), "{source}: {error}");
    }
}

#[tokio::test]
async fn what_a_script_prints_is_kept_once() {
    let source = "console.log('n is', event.n, {a: [1]}, undefined); if (event.n > 1) throw 'no'";
    for n in [1, 2, 1] {
        record_of(source).quick.store(true, Relaxed);
        let outcome = run(source, json!({"n": n}).to_string().into(), PATIENT).await;
        assert_eq!((outcome.log, outcome.reply.is_ok()), (format!("n is {n} {{\"a\":[1]}} undefined\n"), n == 1));
    }
    let flood = "for (let n = 0; n < 5000; n++) console.error('line')";
    assert_eq!(run(flood, b"{}".into(), PATIENT).await.log.len(), 4096);
}

#[tokio::test]
async fn a_deny_outlives_an_unusable_reply() {
    for context in ["'x'.repeat(2 << 20)", "1n", "'\\ud800'", "5"] {
        for (decision, deny) in [("deny", Some("no")), ("allow", None)] {
            let source = format!("return {{context: {context}, decision: '{decision}', reason: 'no'}}");
            let bad = run(&source, b"{}".into(), PATIENT).await.into_reply().unwrap_err();
            assert_eq!(bad.deny.as_deref(), deny, "{source}");
        }
    }
}

#[test]
fn check_names_the_line_and_runs_nothing() {
    assert_eq!(check("for (;;);"), Ok(()));
    assert!(check("let a;\nreturn 1 +* 2").unwrap_err().starts_with("line 2: SyntaxError"));
}
