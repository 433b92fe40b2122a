//! What a hook does. Strings are Jinja templates over `event` unless a field says otherwise.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::{
    PartialSchema, ToSchema,
    openapi::{ObjectBuilder, OneOfBuilder, RefOr, Schema, Type},
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Action {
    Deny(Decide),
    Ask(Decide),
    Allow(Decide),
    Patch(ApplyPatch),
    AddContext(AddContext),
    RunScript(RunScript),
    RunCommand(RunCommand),
    RunActionBlock(RunActionBlock),
    RunAgent(RunAgent),
    SendToGateway(SendToGateway),
    CallHttp(CallHttp),
    RunIngestion(RunIngestion),
    /// Built into Hookwright. Only native hooks have it.
    Native(Native),
}

// Derived, each action would be an `allOf` of its keys and its `type`, which the ban on unknown keys makes unsatisfiable.
impl PartialSchema for Action {
    fn schema() -> RefOr<Schema> {
        let actions = [
            ("deny", Decide::schema()),
            ("ask", Decide::schema()),
            ("allow", Decide::schema()),
            ("patch", ApplyPatch::schema()),
            ("addContext", AddContext::schema()),
            ("runScript", RunScript::schema()),
            ("runCommand", RunCommand::schema()),
            ("runActionBlock", RunActionBlock::schema()),
            ("runAgent", RunAgent::schema()),
            ("sendToGateway", SendToGateway::schema()),
            ("callHttp", CallHttp::schema()),
            ("runIngestion", RunIngestion::schema()),
            ("native", Native::schema()),
        ];
        let tagged = actions.into_iter().map(|(tag, mut schema)| {
            if let RefOr::T(Schema::Object(object)) = &mut schema {
                let only = ObjectBuilder::new().schema_type(Type::String).enum_values(Some([tag]));
                object.properties.insert("type".to_owned(), only.into());
                object.required.push("type".to_owned());
            }
            schema
        });
        tagged.fold(OneOfBuilder::new(), OneOfBuilder::item).description(Some("What a hook does.")).into()
    }
}

impl ToSchema for Action {
    fn schemas(schemas: &mut Vec<(String, RefOr<Schema>)>) {
        AddContext::schemas(schemas);
        RunCommand::schemas(schemas);
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Decide {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ApplyPatch {
    /// An RFC 6902 array or a merge-patch object, relative to the event's data.
    pub patch: Value,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AddContext {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub memory: Option<MemoryContext>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct MemoryContext {
    /// Without one, the most useful recent notes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub query: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_tokens: Option<u32>,
    /// What to read in place of `notes`: context sources, `promoted`, or a type or name of notes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sources: Option<Vec<String>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RunScript {
    /// The body of a JavaScript function of `event`. Not a template.
    pub script: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct RunCommand {
    /// Alone, a shell line. With `args`, even empty, a program. Never a template.
    pub command: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub args: Option<Vec<String>>,
    /// Relative to the workspace's folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, String>,
    /// For each variable, the name of a stored secret.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub secret_env: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub protocol: Option<Protocol>,
}

/// The form of a command's input and reply, when it is not Hookwright's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Protocol {
    Agh,
    ClaudeCode,
    /// Exit 0 passes. Anything else denies with the end of the output.
    ExitCode,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct RunActionBlock {
    pub action_block_id: String,
    /// An input that is not given here takes the event field of the same name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub params: BTreeMap<String, Value>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct RunAgent {
    pub agent_id: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub instruction: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run_in_same_thread: Option<bool>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SendToGateway {
    /// Defaults to the gateway named `default`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gateway: Option<String>,
    /// Defaults to a one-line summary of the event.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CallHttp {
    /// A template, except for its scheme, host and port.
    pub url: String,
    /// Defaults to `POST`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub method: Option<String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: BTreeMap<String, String>,
    /// Headers whose whole value is a stored secret: the header's name, and the secret's.
    #[serde(default, rename = "secretHeaders", skip_serializing_if = "BTreeMap::is_empty")]
    pub secret_headers: BTreeMap<String, String>,
    /// Text, or a structure that is sent as JSON. Defaults to the event.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub body: Option<Value>,
    /// The name of a stored secret that signs the request as Standard Webhooks do.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub secret: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RunIngestion {
    pub pipeline: String,
    /// Defaults to the event's data.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub input: Option<Value>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Native {
    pub routine: String,
}
