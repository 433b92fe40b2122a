//! Which parts of the event a script can reach, as far as its text shows.

use super::context::Reads;

/// With one of these, a script may reach the event, or an object in it, without naming it.
const INDIRECT: [&str; 6] = ["arguments", "eval", "this", "prototype", "__", "\\u"];
/// What every object has, and so is no field of it.
const INHERITED: [&str; 7] =
    ["constructor", "hasOwnProperty", "isPrototypeOf", "propertyIsEnumerable", "toLocaleString", "toString", "valueOf"];
/// Whole events leave these out where templates see null.
const OPTIONAL: [&str; 3] = ["sender", "root", "target"];

/// Nothing where it may need the whole event.
pub fn reads(source: &str) -> Option<Reads> {
    if INDIRECT.iter().any(|word| source.contains(word)) {
        return None;
    }
    let is_name = |letter: char| letter.is_ascii_alphanumeric() || matches!(letter, '_' | '$');
    let mut paths = Vec::new();
    for (at, word) in source.match_indices("event") {
        let mut rest = &source[at + word.len()..];
        if source[..at].ends_with(is_name) || rest.starts_with(is_name) {
            continue;
        }
        let mut path = Vec::new();
        while let Some(after) = rest.strip_prefix('.') {
            let name;
            (name, rest) = after.split_at(after.find(|letter| !is_name(letter)).unwrap_or(after.len()));
            if name.is_empty() || INHERITED.contains(&name) || rest.starts_with(|letter: char| !letter.is_ascii()) {
                break;
            }
            path.push(name.to_owned());
        }
        path.first().filter(|name| !OPTIONAL.contains(&name.as_str()))?;
        paths.push(path);
    }
    Reads::new(paths, false).ok()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::Event;

    fn given(source: &str) -> Option<Value> {
        let event = Event::new("custom.x", "app", "api", json!({"a": {"b": "text", "c": 1}, "größe": 2}));
        Some(serde_json::from_slice(&reads(source)?.json(&event, None)).unwrap())
    }

    #[test]
    fn a_script_gets_what_it_names() {
        let a = json!({"a": {"b": "text", "c": 1}});
        for (source, data) in [
            ("return event.data.a.b.includes('x')", json!({"a": {"b": "text"}})),
            ("return event.data.a.missing || prevent.events", json!({"a": {}})),
            ("return event.data.a.hasOwnProperty('c')", a.clone()),
            ("return event.data.a?.b + event.data.a.c", a.clone()),
            ("return {...event.data.a}", a.clone()),
            ("return event.data.a\n  .b", a),
            ("return event.data.größe", json!({"a": {"b": "text", "c": 1}, "größe": 2})),
        ] {
            assert_eq!(given(source), Some(json!({"data": data})), "{source}");
        }
    }

    #[test]
    fn in_doubt_it_gets_everything() {
        for source in [
            "const {data} = event",
            "event['data']",
            "event?.data",
            "event .data",
            "arguments[0].data",
            "eval('ev' + 'ent')",
            "\\u0065vent.data",
            "event.data.f = function () { return this.a }",
            "event.sender",
            "event.unknown",
        ] {
            assert_eq!(given(source), None, "{source}");
        }
    }
}
