//! Reads values out of a request's body as adnanh/webhook does, so that a script gets the same text.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{
    Value,
    value::{RawValue, to_raw_value},
};

use super::{multipart, xml};
use crate::event::Delivery;

pub(super) const DEEPEST: usize = 128;
const MULTIPART: &str = "multipart/form-data;";

/// Raw values keep numbers as they were written, and the map sorts keys as Go does.
type Object<'a> = BTreeMap<String, &'a RawValue>;

/// What the template function `param` is asked for.
pub struct Wanted {
    pub source: String,
    pub name: String,
    /// Values of the same source that hold a JSON object as text.
    pub decoded: Vec<String>,
    /// Used instead of the request's own.
    pub content_type: Option<String>,
}

impl Wanted {
    /// Gives nothing for a value that the request lacks.
    pub fn read(self, delivery: &Delivery) -> Result<Option<String>, String> {
        let Self { source, mut name, mut decoded, content_type } = self;
        let kind = content_type.as_ref().or(delivery.headers.get("content-type")).map_or("", String::as_str);
        let json = match source.as_str() {
            "raw-request-body" if kind.starts_with(MULTIPART) => return Ok(Some(String::new())),
            "raw-request-body" => return Ok(Some(String::from_utf8_lossy(&delivery.raw).into_owned())),
            "request" => return Ok(delivery.headers.get(&format!(":{}", name.to_ascii_lowercase())).cloned()),
            "query" | "url" | "entire-query" => serde_json::to_string(&delivery.query).ok(),
            "header" | "entire-headers" => {
                decoded.iter_mut().chain([&mut name]).for_each(|name| *name = canonical(name));
                let sent = delivery.headers.iter().filter(|(name, _)| !name.starts_with(':') && *name != "host");
                Some(sent.map(|(name, value)| (canonical(name), value.as_str())).collect::<Value>().to_string())
            }
            "payload" | "entire-payload" => as_json(kind, &delivery.raw, &decoded)?,
            other => return Err(format!("`{other}` is not a source; use `payload`, `header` or `query`")),
        };
        let json = json.map(|json| decode(&json, &decoded).unwrap_or(json));
        Ok(match source.starts_with("entire-") {
            true => json.and_then(|json| marshal(first_value(&json)?, 0)).or(Some("null".to_owned())),
            false => json.and_then(|json| member(&json, &name)),
        })
    }
}

/// A header's name as Go writes it: `X-Github-Event`.
fn canonical(name: &str) -> String {
    let starts = std::iter::once('-').chain(name.chars()).map(|before| before == '-');
    name.chars()
        .zip(starts)
        .map(|(c, start)| if start { c.to_ascii_uppercase() } else { c.to_ascii_lowercase() })
        .collect()
}

/// Puts objects in the place of the named fields' text. Gives nothing when there is nothing to do.
fn decode(json: &str, names: &[String]) -> Option<String> {
    let mut object: Object<'_> = parse(first_value(json).filter(|_| !names.is_empty())?)?;
    let texts: Vec<(&String, String)> =
        names.iter().filter_map(|name| Some((name, parse(object.get(name)?)?))).collect();
    for (name, text) in &texts {
        object.extend(
            first_value(text).filter(|inner| inner.get().starts_with('{')).map(|inner| ((*name).clone(), inner)),
        );
    }
    serde_json::to_string(&object).ok()
}

/// The text at a dotted path in a JSON body or a form.
pub fn field(content_type: &str, body: &[u8], path: &str) -> Option<String> {
    member(&as_json(content_type, body, &[]).ok()??, path)
}

/// A body as a JSON object. A top-level array sits under `root`.
fn as_json(content_type: &str, body: &[u8], decoded: &[String]) -> Result<Option<String>, String> {
    // A boundary may hold any of the other words.
    Ok(if content_type.starts_with(MULTIPART) {
        // To call its fields missing could satisfy a rule, where the original refuses the request.
        form_data(multipart::parts(content_type, body).ok_or("the multipart body cannot be read")?, decoded)
    } else if content_type.contains("json") {
        let text = String::from_utf8_lossy(body);
        let json = first_value(&text).map(RawValue::get);
        json.map(|json| if json.starts_with('[') { format!(r#"{{"root":{json}}}"#) } else { json.to_owned() })
    } else if content_type.contains("x-www-form-urlencoded") {
        let mut fields = BTreeMap::new();
        for (name, value) in form_urlencoded::parse(body) {
            fields.entry(name).or_insert(value);
        }
        serde_json::to_string(&fields).ok()
    } else if content_type.contains("xml") {
        xml::read(body).map(|object| object.to_string())
    } else {
        None
    })
}

/// The first value of each field, and those files that are JSON or are to be read as JSON.
fn form_data(parts: Vec<multipart::Part<'_>>, decoded: &[String]) -> Option<String> {
    let mut fields = BTreeMap::new();
    for part in parts.into_iter().filter(|part| !part.is_file || part.is_json || decoded.contains(&part.name)) {
        let text = String::from_utf8_lossy(part.content);
        let value = match part.is_file {
            true => to_raw_value(&first_value(&text).filter(|json| json.get().starts_with('{'))),
            false => to_raw_value(&text),
        };
        fields.entry(part.name).or_insert(value.ok()?);
    }
    serde_json::to_string(&fields).ok().filter(|_| !fields.is_empty())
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
