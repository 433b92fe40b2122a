//! The event as templates, scripts and commands see it.

use std::{borrow::Cow, sync::Arc};

use minijinja::{
    Error, ErrorKind,
    value::{Kwargs, Serde, ValueKind},
};
use serde::{Serialize, Serializer, ser::SerializeMap};
use serde_json::{Map, Value, json};

use super::MOST_OUTPUT_BYTES;
use crate::{
    Event,
    event::{Delivery, Verbatim},
    import::payload::Wanted,
    matching::paths_of,
    text::{clip, nearest},
};

pub const PARAM: &str = "param";

const FIELDS: [&str; 19] = [
    "id",
    "type",
    "time",
    "workspace",
    "source",
    "session",
    "creator",
    "agentType",
    "cause",
    "depth",
    "decision",
    "sender",
    "root",
    "target",
    "data",
    "headers",
    "query",
    "body",
    "matchedPaths",
];

/// The event with `matchedPaths`, as commands and scripts read it.
pub fn event_json(event: &Event, matched: Option<&[String]>) -> Vec<u8> {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Seen<'a> {
        #[serde(flatten)]
        event: &'a Event,
        #[serde(flatten)]
        delivery: Option<Verbatim<'a>>,
        matched_paths: Vec<&'a str>,
    }
    let delivery = event.delivery.as_deref().and_then(Delivery::verbatim);
    let bare = delivery.as_ref().map(|_| Event { delivery: None, ..event.clone() });
    let seen = Seen { event: bare.as_ref().unwrap_or(event), delivery, matched_paths: matched_paths(event, matched) };
    let mut bytes = Vec::with_capacity(1024 + event.delivery.as_ref().map_or(0, |delivery| delivery.raw.len() + 1024));
    serde_json::to_writer(&mut bytes, &seen).expect("an event is valid JSON");
    bytes
}

/// With no path filter, every path of the event matches.
fn matched_paths<'a>(event: &'a Event, matched: Option<&'a [String]>) -> Vec<&'a str> {
    matched.map_or_else(|| paths_of(event).collect(), |paths| paths.iter().map(String::as_str).collect())
}

/// The parts of the event that a template names. Only those are copied for it, so that the size of the rest costs
/// nothing, and a delivery's body is parsed only when it is read.
#[derive(Debug)]
pub struct Reads {
    paths: Vec<Vec<String>>,
    /// Whether it calls `param`.
    request: bool,
}

impl Reads {
    pub fn new(mut paths: Vec<Vec<String>>, request: bool) -> Result<Self, String> {
        if let Some(name) = paths.iter().filter_map(|path| path.first()).find(|name| !FIELDS.contains(&name.as_str())) {
            let (name, known) = (clip(name, 100), nearest(name, FIELDS).unwrap_or_default());
            return Err(format!("an event has no `{name}`; did you mean `event.data.{name}` or `event.{known}`?"));
        }
        if paths.iter().any(Vec::is_empty) {
            paths = FIELDS.iter().map(|field| vec![(*field).to_owned()]).collect();
        }
        paths.sort();
        paths.dedup_by(|inner, outer| inner.starts_with(outer));
        Ok(Self { paths, request })
    }

    /// As [`event_json`], with only these parts.
    pub fn json(&self, event: &Event, matched: Option<&[String]>) -> Vec<u8> {
        let picked = Picked { paths: &self.paths, depth: 0, get: &|name| field(event, matched, name) };
        serde_json::to_vec(&picked).expect("an event is valid JSON")
    }

    pub fn context(&self, event: &Event, matched: Option<&[String]>) -> minijinja::Value {
        let seen = Serde(Picked { paths: &self.paths, depth: 0, get: &|name| field(event, matched, name) }).into();
        let param = self.request.then(|| (PARAM, param(event.delivery.clone())));
        minijinja::Value::from_pairs([("event", seen)].into_iter().chain(param))
    }

    pub fn describe(&self, event: &Event, matched: Option<&[String]>) -> String {
        let show = |path: &Vec<String>| {
            let top = field(event, matched, &path[0]);
            let value = top.as_deref().and_then(|top| path[1..].iter().try_fold(top, |value, name| value.get(name)));
            let value = value.map_or_else(|| "undefined".to_owned(), Value::to_string);
            format!("event.{} is {}", path.join("."), clip(&value, 200))
        };
        self.paths.iter().map(show).collect::<Vec<_>>().join(", ")
    }
}

/// The function that reads a delivery as adnanh/webhook does. It gives none for a value that is not there.
fn param(delivery: Option<Arc<Delivery>>) -> minijinja::Value {
    minijinja::Value::from_function(move |source: String, name: Option<String>, options: Kwargs| {
        let decoded: Option<Vec<String>> = options.get("json")?;
        let content_type: Option<String> = options.get("type")?;
        options.assert_all_used()?;
        let wanted =
            Wanted { source, name: name.unwrap_or_default(), decoded: decoded.unwrap_or_default(), content_type };
        let found = delivery.as_deref().map_or(Ok(None), |delivery| wanted.read(delivery));
        found.map(minijinja::Value::from).map_err(|cause| Error::new(ErrorKind::InvalidOperation, cause))
    })
}

/// Copies what sorted `paths` name, from their part at `depth` on.
struct Picked<'a, 'v> {
    paths: &'a [Vec<String>],
    depth: usize,
    get: &'a dyn Fn(&str) -> Option<Cow<'v, Value>>,
}

impl Serialize for Picked<'_, '_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (depth, mut map) = (self.depth, serializer.serialize_map(None)?);
        for paths in self.paths.chunk_by(|a, b| a[depth] == b[depth]) {
            let name = paths[0][depth].as_str();
            match (self.get)(name).as_deref() {
                Some(Value::Object(fields)) if paths[0].len() > depth + 1 => {
                    let get = &|name: &str| fields.get(name).map(Cow::Borrowed);
                    map.serialize_entry(name, &Picked { paths, depth: depth + 1, get })?;
                }
                Some(value) => map.serialize_entry(name, value)?,
                None => {}
            }
        }
        map.end()
    }
}

fn field<'a>(event: &'a Event, matched: Option<&[String]>, name: &str) -> Option<Cow<'a, Value>> {
    Some(Cow::Owned(match name {
        "data" => return Some(Cow::Borrowed(&event.data)),
        "body" => return Some(Cow::Borrowed(event.delivery.as_ref()?.body())),
        "headers" => json!(event.delivery.as_ref()?.headers),
        "query" => json!(event.delivery.as_ref()?.query),
        "matchedPaths" => json!(matched_paths(event, matched)),
        "id" => json!(event.id),
        "type" => json!(event.kind),
        "time" => json!(event.time),
        "workspace" => json!(event.workspace),
        "source" => json!(event.source),
        "session" => json!(event.session),
        "creator" => json!(event.creator),
        "agentType" => json!(event.agent_type),
        "cause" => json!(event.cause),
        "depth" => json!(event.depth),
        "decision" => json!(event.decision),
        "sender" => json!(event.sender),
        "root" => json!(event.root),
        "target" => json!(event.target),
        _ => return None,
    }))
}

/// Unlike serialising, this refuses an undefined value inside a list, and stops at the limit on output.
pub fn to_json(value: &minijinja::Value) -> Result<Value, Error> {
    convert(value, &mut { MOST_OUTPUT_BYTES })
}

fn convert(value: &minijinja::Value, room: &mut usize) -> Result<Value, Error> {
    *room = room.checked_sub(8 + value.as_str().map_or(0, str::len)).ok_or(ErrorKind::WriteFailure)?;
    match value.kind() {
        ValueKind::Undefined => Err(ErrorKind::UndefinedError.into()),
        ValueKind::Seq | ValueKind::Iterable => value.try_iter()?.map(|item| convert(&item, room)).collect(),
        ValueKind::Map => {
            let fields = value.try_iter()?.map(|key| Ok((key.to_string(), convert(&value.get_item(&key)?, room)?)));
            fields.collect::<Result<Map<_, _>, Error>>().map(Value::Object)
        }
        _ => serde_json::to_value(value).map_err(|error| Error::new(ErrorKind::InvalidOperation, error.to_string())),
    }
}
