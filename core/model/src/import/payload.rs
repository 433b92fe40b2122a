//! Reads values out of a request's body as adnanh/webhook does, so that a script gets the same text.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, value::RawValue};

const DEEPEST: usize = 128;

/// Raw values keep numbers as they were written, and the map sorts keys as Go does.
type Object<'a> = BTreeMap<String, &'a RawValue>;

/// The text at a dotted path in a JSON body or a form.
pub fn field(content_type: &str, body: &[u8], path: &str) -> Option<String> {
    member(&as_json(content_type, body)?, path)
}

/// A body as a JSON object. A top-level array sits under `root`.
fn as_json(content_type: &str, body: &[u8]) -> Option<String> {
    if content_type.contains("json") {
        let text = String::from_utf8_lossy(body);
        let json = first_value(&text)?.get();
        Some(if json.starts_with('[') { format!(r#"{{"root":{json}}}"#) } else { json.to_owned() })
    } else if content_type.contains("x-www-form-urlencoded") {
        let mut fields = BTreeMap::new();
        for (name, value) in form_urlencoded::parse(body) {
            fields.entry(name).or_insert(value);
        }
        serde_json::to_string(&fields).ok()
    } else {
        None
    }
}

/// The text at a dotted path in a JSON document. A key that is spelled with the dots wins.
fn member(json: &str, mut path: &str) -> Option<String> {
    let mut value = first_value(json)?;
    loop {
        let (first, rest) = path.split_once('.').map_or((path, None), |(first, rest)| (first, Some(rest)));
        value = if value.get().starts_with('[') {
            *parse::<Vec<&RawValue>>(value)?.get(first.parse::<usize>().ok()?)?
        } else {
            let object: Object<'_> = parse(value)?;
            if let Some(whole) = object.get(path) {
                return text(whole);
            }
            object.get(first)?
        };
        match rest {
            Some(rest) => path = rest,
            None => return text(value),
        }
    }
}

/// Go's decoder stops after one value and ignores what follows.
fn first_value(json: &str) -> Option<&RawValue> {
    <&RawValue>::deserialize(&mut serde_json::Deserializer::from_str(json)).ok()
}

fn parse<'a, T: Deserialize<'a>>(value: &'a RawValue) -> Option<T> {
    serde_json::from_str(value.get()).ok()
}

fn text(value: &RawValue) -> Option<String> {
    match value.get() {
        "null" => Some("<nil>".to_owned()),
        json if json.starts_with('"') => parse(value),
        _ => marshal(value, 0),
    }
}

/// JSON as Go writes it.
fn marshal(value: &RawValue, depth: usize) -> Option<String> {
    let quote = |text: String| escape_like_go(&Value::from(text).to_string());
    match value.get().as_bytes().first().filter(|_| depth <= DEEPEST)? {
        b'"' => parse(value).map(quote),
        b'[' => {
            let items = parse::<Vec<&RawValue>>(value)?.into_iter().map(|item| marshal(item, depth + 1));
            Some(format!("[{}]", items.collect::<Option<Vec<_>>>()?.join(",")))
        }
        b'{' => {
            let entry = |(key, value)| Some(format!("{}:{}", quote(key), marshal(value, depth + 1)?));
            let entries = parse::<Object<'_>>(value)?.into_iter().map(entry);
            Some(format!("{{{}}}", entries.collect::<Option<Vec<_>>>()?.join(",")))
        }
        _ => Some(value.get().to_owned()),
    }
}

/// Adds the escapes that Go's JSON has and ours lacks.
pub fn escape_like_go(json: &str) -> String {
    ['<', '>', '&', '\u{2028}', '\u{2029}']
        .into_iter()
        .fold(json.to_owned(), |json, c| json.replace(c, &format!("\\u{:04x}", u32::from(c))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_read_as_go_prints_them() {
        let body = br#"{"a.b": "dots", "a": {"b": 1, "c": [1.50, null, {"z": "<", "y": true}]}}"#;
        let field = |path| field("application/json", body, path);
        for (path, text) in
            [("a.b", "dots"), ("a.c.0", "1.50"), ("a.c.1", "<nil>"), ("a.c.2", r#"{"y":true,"z":"\u003c"}"#)]
        {
            assert_eq!(field(path).as_deref(), Some(text));
        }
        assert_eq!([field("a.c.3"), field("a.c.0.x"), field("x")], [None, None, None]);
    }

    #[test]
    fn the_content_type_picks_the_parser() {
        assert_eq!(field("application/json", b" [7]", "root.0").unwrap(), "7");
        assert_eq!(field("application/x-www-form-urlencoded", b"a=x+y&a=z", "a").unwrap(), "x y");
        assert_eq!(field("text/plain", br#"{"a": 1}"#, "a"), None);
    }
}
