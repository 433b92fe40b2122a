//! The templates in an action, each filled in as its place demands.

use serde_json::{Map, Value, json};

use super::{Formula, Template, inspect::sole_expression, is_template};
use crate::{Event, FieldError, hook::Action, text::clip, yaml::pointer};

/// An action that has something to fill in.
#[derive(Debug)]
pub struct ActionTemplate(Node);

#[derive(Debug)]
enum Node {
    Fixed(Value),
    Text(Box<Template>),
    /// One expression alone, whose value keeps its type.
    Typed(Box<Formula>),
    List(Vec<Node>),
    Map(Vec<(String, Node)>),
}

/// How the strings below a key of `then` are read.
#[derive(Clone, Copy)]
enum Place {
    Fixed,
    Text,
    Typed,
    Url,
}

impl ActionTemplate {
    /// Gives nothing for an action without templates.
    pub fn new(action: &Action) -> Result<Option<Self>, Vec<FieldError>> {
        let (mut keys, mut faults) = (Vec::new(), Vec::new());
        for (key, value) in json!(action).as_object().into_iter().flatten() {
            let place = match key.as_str() {
                "reason" | "text" | "memory" | "cwd" | "instruction" | "message" | "method" | "headers" => Place::Text,
                "patch" | "args" | "env" | "params" | "body" | "input" => Place::Typed,
                "url" => Place::Url,
                _ => Place::Fixed,
            };
            keys.push((key.clone(), Node::new(value, place, &pointer("/then", key), &mut faults)));
        }
        if let Action::CallHttp(call) = action {
            faults.extend(check_origin(&call.url).err().map(|message| FieldError::new("/then/url", message)));
        }
        let node = Node::Map(keys);
        if faults.is_empty() { Ok((!node.is_fixed()).then_some(Self(node))) } else { Err(faults) }
    }

    pub fn render(&self, event: &Event, matched: Option<&[String]>) -> Result<Action, String> {
        let mut action = self.0.render(event, matched)?;
        if let Some(Value::Array(args)) = action.get_mut("args") {
            *args = std::mem::take(args).into_iter().flat_map(expand).collect();
        }
        if let Some(Value::Object(variables)) = action.get_mut("env") {
            // A variable with no value is left unset.
            variables.retain(|_, value| !value.is_null());
            variables
                .values_mut()
                .filter(|value| !value.is_string())
                .for_each(|value| *value = value.to_string().into());
        }
        let action = serde_json::from_value(action).map_err(|error| error.to_string())?;
        if let Action::CallHttp(call) = &action
            && let Some((name, _)) =
                call.headers.iter().find(|(_, value)| value.contains(|c: char| c.is_control() && c != '\t'))
        {
            return Err(format!(
                "the header `{name}` would hold a line break or a control character; send it in `body`"
            ));
        }
        Ok(action)
    }
}

impl Node {
    fn new(value: &Value, place: Place, at: &str, faults: &mut Vec<FieldError>) -> Self {
        let compiled = match (value, place) {
            (_, Place::Fixed) => Ok(Self::Fixed(value.clone())),
            (Value::Array(items), _) => {
                let items = items
                    .iter()
                    .enumerate()
                    .map(|(index, item)| Self::new(item, place, &format!("{at}/{index}"), faults));
                Ok(Self::List(items.collect()))
            }
            (Value::Object(fields), _) => {
                let fields =
                    fields.iter().map(|(key, item)| (key.clone(), Self::new(item, place, &pointer(at, key), faults)));
                Ok(Self::Map(fields.collect()))
            }
            (Value::String(source), _) if is_template(source) => match place {
                Place::Url => Template::for_url(source).map(Box::new).map(Self::Text),
                Place::Typed if sole_expression(source).is_some() => {
                    Formula::new(source).map(Box::new).map(Self::Typed)
                }
                _ => Template::new(source).map(Box::new).map(Self::Text),
            },
            _ => Ok(Self::Fixed(value.clone())),
        };
        compiled.unwrap_or_else(|message| {
            faults.push(FieldError::new(at, message));
            Self::Fixed(Value::Null)
        })
    }

    fn is_fixed(&self) -> bool {
        match self {
            Self::Fixed(_) => true,
            Self::Text(_) | Self::Typed(_) => false,
            Self::List(items) => items.iter().all(Self::is_fixed),
            Self::Map(fields) => fields.iter().all(|(_, node)| node.is_fixed()),
        }
    }

    fn render(&self, event: &Event, matched: Option<&[String]>) -> Result<Value, String> {
        match self {
            Self::Fixed(value) => Ok(value.clone()),
            Self::Text(template) => template.render(event, matched).map(Value::String),
            Self::Typed(formula) => formula.value(event, matched),
            Self::List(items) => items.iter().map(|item| item.render(event, matched)).collect(),
            Self::Map(fields) => {
                let fields = fields.iter().map(|(key, node)| Ok((key.clone(), node.render(event, matched)?)));
                fields.collect::<Result<Map<_, _>, String>>().map(Value::Object)
            }
        }
    }
}

/// A list becomes one argument for each of its items.
fn expand(argument: Value) -> Vec<Value> {
    let text = |value: Value| match value {
        Value::String(_) => value,
        Value::Null => "".into(),
        other => other.to_string().into(),
    };
    match argument {
        Value::Array(items) => items.into_iter().map(text).collect(),
        other => vec![text(other)],
    }
}

/// The host must be complete before the first template, so that no event can choose it.
fn check_origin(url: &str) -> Result<(), String> {
    let fixed = url.split("{{").next().and_then(|text| text.split("{%").next()).unwrap_or(url);
    let host_ends =
        fixed.split_once("://").is_some_and(|(_, rest)| rest.trim_start_matches(['/', '\\']).contains(['/', '?']));
    if fixed != url && !host_ends {
        return Err("a URL's scheme, host and port are not templates; write them out, up to the first `/`".to_owned());
    }
    match url::Url::parse(fixed) {
        Ok(parsed) if matches!(parsed.scheme(), "http" | "https") => Ok(()),
        _ => Err(format!("`{}` is not a web address; write it like `https://example.com/path`", clip(url, 200))),
    }
}
