use serde_json::json;

use super::{gateway::shorten, *};

fn wait(status: u16, retry_after: Option<&str>, body: &str) -> Option<u64> {
    let status = StatusCode::from_u16(status).unwrap();
    let answer = Answer { status, body: body.into(), cut: false, retry_after: retry_after.map(Into::into) };
    answer.failure().unwrap().retry_in.map(|wait| wait.as_secs())
}

#[test]
fn only_passing_faults_are_retried() {
    assert_eq!([408, 429, 500, 503].map(|status| wait(status, None, "")), [Some(0); 4]);
    assert_eq!([301, 400, 401, 404, 410].map(|status| wait(status, Some("5"), "")), [None; 5]);
}

#[test]
fn the_wait_that_a_service_asks_for_is_read_in_each_form() {
    assert_eq!(wait(429, Some("7"), ""), Some(7));
    assert_eq!(wait(429, None, r#"{"retry_after": 8.5}"#), Some(8));
    assert_eq!(wait(429, None, r#"{"ok": false, "parameters": {"retry_after": 9}}"#), Some(9));
    assert_eq!(wait(503, Some("Fri, 01 Jan 2100 00:00:00 GMT"), ""), Some(24 * 3600));
    for odd in ["Sun, 06 Nov 1994 08:49:37 GMT", "-3", "NaN", "soon"] {
        assert_eq!(wait(429, Some(odd), "[]"), Some(0), "{odd}");
    }
}

#[test]
fn a_header_holds_any_text_but_a_line_break() {
    let mut request = Request::post_json(web_url("https://example.com").unwrap(), &Value::Null);
    request.set_header("x-title", "größe").unwrap();
    assert_eq!(request.headers["x-title"].as_bytes(), "größe".as_bytes());
    assert!(request.set_header("x-title", "a\r\nx-admin: yes").is_err());
}

#[test]
fn text_is_cut_between_characters() {
    assert_eq!(shorten("abcd", 4, char::len_utf16), "abcd");
    assert_eq!(shorten("a😀😀", 4, char::len_utf16), "a😀…");
    assert_eq!(shorten("ééé", 5, char::len_utf8), "é…");
}

#[test]
fn a_gateway_is_checked_and_a_change_keeps_what_it_leaves_out() {
    let new = |given: Value, old| Gateway::new(serde_json::from_value(given).unwrap(), old);
    let faults = [
        (json!({"url": "https://example.com/x"}), "/type"),
        (json!({"type": "slack"}), "/url"),
        (json!({"type": "slack", "url": "file:///x"}), "/url"),
        (json!({"type": "ntfy", "url": "https://example.com"}), "/url"),
        (json!({"type": "telegram", "token": "1:a"}), "/chatId"),
        (json!({"type": "webhook", "url": "https://example.com", "token": "a\nb"}), "/token"),
    ];
    for (given, pointer) in faults {
        assert_eq!(new(given, None).err().unwrap().errors[0].pointer, pointer);
    }
    let old = new(json!({"type": "telegram", "token": "1:a", "chatId": 5}), None).unwrap();
    let request = new(json!({"chatId": "@news"}), Some(old)).unwrap().request("id", "hi", Value::default).unwrap();
    assert_eq!(request.url.as_str(), "https://api.telegram.org/bot1:a/sendMessage");
}
