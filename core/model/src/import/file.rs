//! The shape of webhook's hooks file.

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::{Code, Error, FieldError, Result, yaml::Documents};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Entry {
    pub id: String,
    pub execute_command: String,
    pub command_working_directory: String,
    pub pass_arguments_to_command: Vec<Parameter>,
    pub pass_environment_to_command: Vec<Parameter>,
    pub pass_file_to_command: Vec<Parameter>,
    pub parse_parameters_as_json: Vec<Parameter>,
    pub incoming_payload_content_type: String,
    pub http_methods: Vec<String>,
    pub trigger_rule: Option<Rule>,
    #[serde(flatten)]
    pub rest: Map<String, Value>,
}

#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Parameter {
    pub source: String,
    pub name: String,
    pub envname: String,
}

impl Parameter {
    /// The source, with `query` as the one name for the URL's parameters.
    pub fn source(&self) -> &str {
        if self.source == "url" { "query" } else { &self.source }
    }
}

#[derive(Deserialize)]
#[serde(from = "RuleFields")]
pub enum Rule {
    And(Vec<Rule>),
    Or(Vec<Rule>),
    Not(Box<Rule>),
    Match(Box<Match>),
}

#[derive(Deserialize)]
struct RuleFields {
    and: Option<Vec<Rule>>,
    or: Option<Vec<Rule>>,
    not: Option<Box<Rule>>,
    #[serde(rename = "match")]
    test: Option<Box<Match>>,
}

impl From<RuleFields> for Rule {
    /// The first key counts, and a rule with none never holds.
    fn from(RuleFields { and, or, not, test }: RuleFields) -> Self {
        let rule = and.map(Self::And).or(or.map(Self::any)).or(not.map(Self::Not)).or(test.map(Self::Match));
        rule.unwrap_or(Self::Or(Vec::new()))
    }
}

impl Rule {
    /// A choice between networks becomes one list of them.
    fn any(rules: Vec<Self>) -> Self {
        let range = |rule: &Self| match rule {
            Self::Match(test) if test.kind == "ip-whitelist" => Some(test.ip_range.clone()),
            _ => None,
        };
        match rules.iter().map(range).collect::<Option<Vec<_>>>().filter(|ranges| !ranges.is_empty()) {
            Some(ranges) => Self::Match(
                Match { kind: "ip-whitelist".into(), ip_range: ranges.join(" "), ..Match::default() }.into(),
            ),
            None => Self::Or(rules),
        }
    }
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Match {
    #[serde(rename = "type")]
    pub kind: String,
    pub parameter: Parameter,
    pub value: String,
    pub regex: String,
    pub secret: String,
    pub ip_range: String,
}

pub fn parse(text: &str) -> Result<Vec<Entry>> {
    let invalid = |fault| Error::fields(Code::ValidationFailed, vec![fault]);
    let mut documents = Documents::read(text).map_err(invalid)?;
    let document = std::mem::take(&mut documents.values).into_iter().next().unwrap_or_default();
    if !document.is_array() {
        return Err(Error::invalid("", "a hooks file is a list of entries, each with `id` and `execute-command`"));
    }
    crate::error::read(&loosen(document))
        .map_err(|fault| invalid(FieldError { line: documents.line(0, &fault.pointer), ..fault }))
}

/// The original ignores the case of keys, skips nulls, and takes a number or a flag where it wants text.
fn loosen(value: Value) -> Value {
    let field = |(key, value): (String, Value)| {
        let key = key.to_lowercase();
        let wants_text = matches!(key.as_str(), "id" | "name" | "value" | "regex" | "secret" | "execute-command");
        match value {
            Value::Null => None,
            Value::Number(_) | Value::Bool(_) if wants_text => Some((key, value.to_string().into())),
            value => Some((key, loosen(value))),
        }
    };
    match value {
        Value::Array(items) => items.into_iter().map(loosen).collect(),
        Value::Object(fields) => fields.into_iter().filter_map(field).collect::<Map<_, _>>().into(),
        other => other,
    }
}
