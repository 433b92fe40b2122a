//! A sync executor's answer: nothing, an RFC 6902 array, or `{decision, reason, patch, context}`.

use std::fmt;

use serde::{
    Deserializer,
    de::{IgnoredAny, MapAccess, Visitor},
};
use serde_json::{Map, Value};

use crate::{
    Decision,
    text::{clip, nearest},
};

pub const MAX_REPLY_BYTES: usize = 1 << 20;

const KEYS: [&str; 4] = ["decision", "reason", "patch", "context"];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reply {
    pub decision: Decision,
    pub reason: Option<String>,
    /// An RFC 6902 array or a merge-patch object, relative to the event's data.
    pub patch: Option<Value>,
    pub context: Option<String>,
    pub stderr: Option<String>,
}

/// A hook that could not run, or whose answer cannot be taken.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct BadReply {
    pub error: String,
    /// The reason, perhaps empty, of a deny that stands although the rest of the answer is faulty.
    pub deny: Option<String>,
    pub stderr: Option<String>,
}

impl BadReply {
    pub fn new(error: impl Into<String>) -> Self {
        Self { error: error.into(), ..Self::default() }
    }
}

impl Reply {
    /// Reads what a command printed.
    pub fn parse(output: &[u8]) -> Result<Self, BadReply> {
        let text = output.strip_prefix("\u{feff}".as_bytes()).unwrap_or(output).trim_ascii();
        let error = if output.len() > MAX_REPLY_BYTES {
            too_large()
        } else if text.is_empty() {
            return Ok(Self::default());
        } else {
            match serde_json::from_slice(text) {
                Ok(value) => return Self::read(value),
                Err(error) => {
                    format!("the reply is not JSON ({error}); answer with JSON or nothing, and keep logs out of it")
                }
            }
        };
        Err(BadReply { error, deny: deny_of(&salvage(text, &["decision", "reason"])), stderr: None })
    }

    /// Reads what a script or a block returned.
    pub fn from_value(value: Value) -> Result<Self, BadReply> {
        if weight(&value) > MAX_REPLY_BYTES {
            return Err(BadReply { error: too_large(), deny: value.as_object().and_then(deny_of), stderr: None });
        }
        Self::read(value)
    }

    fn read(value: Value) -> Result<Self, BadReply> {
        match value {
            Value::Null => Ok(Self::default()),
            Value::Array(_) => Ok(Self { patch: Some(value), ..Self::default() }),
            Value::Object(fields) => {
                let deny = deny_of(&fields);
                Self::from_fields(fields).map_err(|error| BadReply { error, deny, stderr: None })
            }
            other => Err(BadReply::new(format!(
                "the reply must be nothing, an RFC 6902 array or {{decision, reason, patch, context}}, not {}",
                clip(&other.to_string(), 80)
            ))),
        }
    }

    fn from_fields(fields: Map<String, Value>) -> Result<Self, String> {
        let mut reply = Self::default();
        for (key, value) in fields {
            match (key.as_str(), value) {
                ("decision" | "reason" | "patch" | "context", Value::Null) => {}
                ("decision", value) => {
                    reply.decision = serde_json::from_value(value)
                        .map_err(|_| "the reply's `decision` must be `none`, `allow`, `ask` or `deny`")?;
                }
                ("reason", Value::String(text)) => reply.reason = Some(text),
                ("context", Value::String(text)) => reply.context = Some(text),
                ("reason" | "context", _) => return Err(format!("the reply's `{key}` must be text")),
                ("patch", patch @ (Value::Array(_) | Value::Object(_))) => reply.patch = Some(patch),
                ("patch", _) => return Err("the reply's `patch` must be an RFC 6902 array or an object".to_owned()),
                _ => {
                    let known = nearest(&key, KEYS).unwrap_or_default();
                    let (key, keys) = (clip(&key, 80), KEYS.join(", "));
                    return Err(format!("the reply has an unknown key `{key}`; the nearest is `{known}`, of {keys}"));
                }
            }
        }
        Ok(reply)
    }
}

fn too_large() -> String {
    "the reply is larger than the limit of 1 MiB".to_owned()
}

fn deny_of(fields: &Map<String, Value>) -> Option<String> {
    let text = |key| fields.get(key).and_then(Value::as_str);
    text("decision")?.eq_ignore_ascii_case("deny").then(|| clip(text("reason").unwrap_or_default(), 4096).to_owned())
}

/// About the size of a value as JSON.
pub(super) fn weight(value: &Value) -> usize {
    2 + match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(weight).sum(),
        Value::Object(fields) => fields.iter().map(|(key, value)| key.len() + weight(value)).sum(),
        _ => 0,
    }
}

/// Collects these keys from an object that may be cut short.
pub(crate) fn salvage(text: &[u8], keys: &[&str]) -> Map<String, Value> {
    let mut found = Map::new();
    // Reading stops at the fault, and what came before it is kept.
    let _ = serde_json::Deserializer::from_slice(text).deserialize_map(Salvage(&mut found, keys));
    found
}

struct Salvage<'a>(&'a mut Map<String, Value>, &'a [&'a str]);

impl<'de> Visitor<'de> for Salvage<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            if self.1.contains(&key.as_str()) {
                self.0.insert(key, map.next_value()?);
            } else {
                map.next_value::<IgnoredAny>()?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn reads_each_form() {
        assert_eq!(Reply::parse(b" \r\n"), Ok(Reply::default()));
        assert_eq!(Reply::parse(b"[]").unwrap().patch, Some(json!([])));
        let reply = Reply::parse(br#"{"decision": "ask", "reason": "sure?", "patch": null}"#).unwrap();
        assert_eq!((reply.decision, reply.reason.as_deref()), (Decision::Ask, Some("sure?")));
    }

    #[test]
    fn a_deny_outlives_a_faulty_reply() {
        let huge = format!(r#"{{"decision": "deny", "reason": "no", "context": "{}"#, "x".repeat(MAX_REPLY_BYTES));
        for text in
            [r#"{"decision": "deny", "reason": "no", "pach": []}"#, r#"{"reason":"no","decision":"deny"} x"#, &huge]
        {
            assert_eq!(Reply::parse(text.as_bytes()).unwrap_err().deny.as_deref(), Some("no"));
        }
        assert_eq!(Reply::parse(b"deny").unwrap_err().deny, None);
        assert!(Reply::from_value(json!({"pach": []})).unwrap_err().error.contains("`patch`"));
    }
}
