//! Reads `events.toml`, whose head explains its notation, and expands its field lists to JSON Schemas.

use std::{collections::HashMap, sync::OnceLock};

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::EventType;

#[derive(Deserialize)]
struct Source {
    groups: HashMap<String, String>,
    events: Vec<Table>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Table {
    types: std::collections::BTreeMap<String, String>,
    fields: String,
    sync: bool,
    mutable: String,
    matcher: String,
    raised_by: Option<String>,
}

pub fn load() -> Vec<EventType> {
    let source: Source = toml::from_str(include_str!("events.toml")).expect("the catalog is valid TOML");
    let owned = |list| source.words(list).into_iter().map(str::to_owned).collect();
    let mut types = Vec::new();
    for table in &source.events {
        let raisers = json!(source.words(table.raised_by.as_deref().unwrap_or("api")));
        types.extend(table.types.iter().map(|(kind, description)| EventType {
            kind: kind.clone(),
            description: description.clone(),
            sync: table.sync,
            mutable: owned(&table.mutable),
            schema: source.object(&table.fields),
            raised_by: Vec::deserialize(&raisers).expect("the catalog names known raisers"),
            matcher_keys: owned(&table.matcher),
            validator: OnceLock::new(),
        }));
    }
    types
}

impl Source {
    fn words<'a>(&'a self, list: &'a str) -> Vec<&'a str> {
        let expand = |word: &'a str| word.strip_prefix('@').map_or(vec![word], |name| self.words(&self.groups[name]));
        list.split_whitespace().flat_map(expand).collect()
    }

    fn object(&self, fields: &str) -> Value {
        let (mut properties, mut required) = (Map::new(), Vec::new());
        for word in self.words(fields) {
            let (name, kind) = word.split_once(':').unwrap_or((word, "text"));
            let mut schema = self.schema(kind);
            match name.strip_suffix('!') {
                Some(name) => required.push(name),
                None => allow_null(&mut schema),
            }
            properties.insert(name.trim_end_matches('!').to_owned(), schema);
        }
        let mut schema = json!({"type": "object"});
        schema["properties"] = properties.into();
        if !required.is_empty() {
            schema["required"] = required.into();
        }
        schema
    }

    fn schema(&self, kind: &str) -> Value {
        if let Some(item) = kind.strip_suffix("[]") {
            return json!({"type": "array", "items": self.schema(item)});
        }
        match kind {
            "text" => json!({"type": "string"}),
            "bool" => json!({"type": "boolean"}),
            "int" => json!({"type": "integer"}),
            "time" => json!({"type": "string", "format": "date-time"}),
            "json" => json!({}),
            "object" => json!({"type": "object"}),
            "map" => json!({"type": "object", "additionalProperties": {"type": "string"}}),
            "kind" => json!({"enum": ["shell", "read", "write", "edit", "search", "fetch", "mcp", "other", null]}),
            group => self.object(&self.groups[group]),
        }
    }
}

/// Senders write null for a field that they have no value for.
fn allow_null(schema: &mut Value) {
    if let Some(kind) = schema.get_mut("type") {
        *kind = json!([kind, "null"]);
    }
}
