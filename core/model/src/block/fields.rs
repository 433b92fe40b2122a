//! A manifest's list of inputs or outputs, as a JSON Schema.

use jsonschema::Validator;
use serde_json::{Map, Value, json};

use crate::{
    Code, Error, FieldError, Result,
    text::{clip, nearest},
};

const TYPES: [&str; 7] = ["string", "number", "integer", "boolean", "object", "array", "any"];
/// The keys of a field that mean what they do in JSON Schema.
const KEPT: [&str; 10] = [
    "description",
    "default",
    "enum",
    "pattern",
    "minimum",
    "maximum",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
];

pub struct Fields {
    pub schema: Value,
    validator: Validator,
}

impl Fields {
    /// Reads `key` from the top of the manifest, or else from its `metadata`.
    pub(super) fn read(manifest: &Value, key: &str) -> Result<Self> {
        let (pointer, list) = match manifest.get(key) {
            Some(list) => (format!("/{key}"), list),
            None => (format!("/metadata/{key}"), &manifest["metadata"][key]),
        };
        let is_schema = list["type"] == "object" && list["properties"].is_object();
        let mut schema = if is_schema { field_schema(&pointer, list)? } else { object_schema(&pointer, list)? };
        schema["type"] = "object".into();
        let validator =
            jsonschema::validator_for(&schema).map_err(|error| Error::invalid(pointer, error.to_string()))?;
        Ok(Self { schema, validator })
    }

    pub(super) fn properties(&self) -> &Map<String, Value> {
        self.schema["properties"].as_object().expect("`object_schema` sets it")
    }

    pub(super) fn check(&self, pointer: &str, value: &Value) -> Result<()> {
        if self.validator.is_valid(value) {
            return Ok(());
        }
        let faults = self.validator.iter_errors(value).take(20).map(|fault| {
            let mut at = format!("{pointer}{}", fault.instance_path());
            if let jsonschema::error::ValidationErrorKind::Required { property } = fault.kind() {
                at = format!("{at}/{}", property.as_str().unwrap_or_default());
            }
            // Masked, because a value can be huge or secret.
            FieldError::new(at, fault.masked().to_string())
        });
        Err(Error::fields(Code::ValidationFailed, faults.collect()))
    }

    /// Manifests seldom list every input, so another name passes, unless it looks like a slip for a missing one.
    pub(super) fn check_spelling(&self, given: &Map<String, Value>) -> Result<()> {
        let declared = self.properties();
        for name in given.keys().filter(|name| (4..100).contains(&name.len()) && !declared.contains_key(*name)) {
            let is_slip = |other: &String| strsim::osa_distance(&name.to_lowercase(), &other.to_lowercase()) <= 1;
            if let Some(meant) = declared.keys().find(|other| !given.contains_key(*other) && is_slip(other)) {
                return Err(Error::invalid(
                    format!("/params/{name}"),
                    format!("unknown input; did you mean `{meant}`?"),
                ));
            }
        }
        Ok(())
    }
}

/// `fields` is a list of `{name, ...}`, or a mapping from names.
fn object_schema(pointer: &str, fields: &Value) -> Result<Value> {
    let named: Vec<(String, Option<&str>, &Value)> = match fields {
        Value::Null => Vec::new(),
        Value::Array(list) => {
            list.iter().enumerate().map(|(at, field)| (at.to_string(), field["name"].as_str(), field)).collect()
        }
        Value::Object(map) => map.iter().map(|(name, field)| (name.clone(), Some(name.as_str()), field)).collect(),
        _ => return Err(Error::invalid(pointer, "use a list such as `[{name: text, type: string}]`")),
    };
    let (mut properties, mut required) = (Map::new(), Vec::new());
    for (at, name, field) in named {
        let pointer = format!("{pointer}/{at}");
        let name = name.ok_or_else(|| Error::invalid(&pointer, "give it a `name`"))?;
        if properties.insert(name.to_owned(), field_schema(&pointer, field)?).is_some() {
            return Err(Error::invalid(pointer, format!("`{}` is listed twice", clip(name, 100))));
        }
        if is_required(&pointer, &field["required"])? {
            required.push(name);
        }
    }
    Ok(json!({"properties": properties, "required": required}))
}

/// A list names an object's own required properties instead.
fn is_required(pointer: &str, flag: &Value) -> Result<bool> {
    match (flag, flag.as_str().map(str::to_lowercase).as_deref()) {
        (Value::Bool(true), _) | (_, Some("true" | "yes")) => Ok(true),
        (Value::Bool(false) | Value::Null | Value::Array(_), _) | (_, Some("false" | "no")) => Ok(false),
        _ => Err(Error::invalid(format!("{pointer}/required"), "use true or false")),
    }
}

/// `field` is a mapping, or just a type's name.
fn field_schema(pointer: &str, field: &Value) -> Result<Value> {
    let mut schema = match field.get("properties") {
        Some(inner) => object_schema(&format!("{pointer}/properties"), inner)?,
        None => json!({}),
    };
    if let Some(names) = field["required"].as_array() {
        let mut required = schema["required"].as_array().cloned().unwrap_or_default();
        required.retain(|name| !names.contains(name));
        schema["required"] = [required, names.clone()].concat().into();
    }
    for key in KEPT.into_iter().filter(|key| !field[key].is_null()) {
        schema[key] = field[key].clone();
    }
    if let Some(items) = field.get("items") {
        schema["items"] = field_schema(&format!("{pointer}/items"), items)?;
    }
    let written = clip(field.as_str().or(field["type"].as_str()).unwrap_or("any"), 100).trim().to_lowercase();
    match written.strip_suffix("[]") {
        Some(item) => (schema["type"], schema["items"]) = ("array".into(), field_schema(pointer, &item.into())?),
        None if written == "any" => {}
        None if TYPES.contains(&written.as_str()) => schema["type"] = written.into(),
        None => {
            let meant = nearest(&written, TYPES).unwrap_or_default();
            return Err(Error::invalid(
                format!("{pointer}/type"),
                format!("unknown type `{written}`; did you mean `{meant}`?"),
            ));
        }
    }
    Ok(schema)
}
