//! The tools for hooks. Each calls the engine function that its route calls.

use hookwright_model::{
    Error, Result,
    api::*,
    catalog,
    hook::{Mode, Source},
};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use utoipa::ToSchema;

use super::Tool;
use crate::http::Api;

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new("hooks_list", "List the hooks. `order` is each one's place in the order that they run.", list).read_only(),
        Tool::new("hooks_info", "Show one hook, with its YAML and its revision.", info).read_only(),
        Tool::new("hooks_events", "List the types of event that hooks can listen to. With `type`, also give their data's schema.", events).read_only(),
        Tool::new("hooks_runs", "List the runs of async hooks, newest first.", runs).read_only(),
        Tool::new("hooks_explain", "Say why each hook did or did not fire, for a stored event or one given here. Nothing is stored and no process starts.", explain).read_only(),
        Tool::new("hooks_backtest", "Check a draft hook, and show what it would have done to stored events or to a sample. Nothing is saved.", backtest).read_only(),
        Tool::new("hooks_create", "Create a hook, or propose it for a person's approval.", create),
        Tool::new("hooks_update", "Replace a hook whole, or propose that for a person's approval.", update),
        Tool::new("hooks_delete", "Delete a hook, or propose that for a person's approval.", delete),
        Tool::new("hooks_enable", "Switch a hook on, or propose that for a person's approval.", |api, target| switch(api, target, true)),
        Tool::new("hooks_disable", "Switch a hook off, or propose that for a person's approval.", |api, target| switch(api, target, false)),
        Tool::new("approvals_info", "Read what became of a proposal: pending, approved, rejected, expired or stale.", approval).read_only(),
    ]
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct List {
    /// Only hooks that listen to this event type.
    event: Option<String>,
    source: Option<Source>,
    mode: Option<Mode>,
    /// Defaults to 100.
    limit: Option<usize>,
    /// The `next` of the page before.
    after: Option<String>,
}

async fn list(api: Api, List { event, source, mode, limit, after }: List) -> Result<Page<StoredHook>> {
    api.engine.hooks(&api.caller, HookFilter { event, source, mode }, Paging { limit, after }.window()?).await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Named {
    name: String,
}

async fn info(api: Api, Named { name }: Named) -> Result<StoredHook> {
    api.engine.hook(&api.caller, &name).await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Types {
    /// A type, or a family such as `tool.*`.
    #[serde(rename = "type")]
    kind: Option<String>,
    /// Only this family, such as `tool`.
    family: Option<String>,
    /// Only the types that a sync hook can answer.
    #[serde(default)]
    sync_only: bool,
}

async fn events(_: Api, Types { kind, family, sync_only }: Types) -> Result<Value> {
    let family = family.map(|family| ("/family", format!("{}.*", family.trim_end_matches(".*"))));
    let Some((at, kind)) = kind.map(|kind| ("/type", kind)).or(family) else {
        // All the schemas together would fill a model's context.
        let brief = |entry: &catalog::EventType| json!({"type": entry.kind, "description": entry.description, "sync": entry.sync, "mutable": entry.mutable});
        let types = catalog::all().iter().filter(|entry| entry.sync || !sync_only);
        return Ok(json!({"items": types.map(brief).collect::<Vec<_>>()}));
    };
    let types = catalog::expand(&kind).map_err(|message| Error::invalid(at, message))?;
    Ok(json!({"items": types.into_iter().filter(|entry| entry.sync || !sync_only).collect::<Vec<_>>()}))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Runs {
    /// A hook's name.
    #[serde(alias = "name")]
    hook: Option<String>,
    status: Option<RunStatus>,
    /// An event's id.
    event: Option<String>,
    #[serde(alias = "session_id")]
    session: Option<String>,
    /// Defaults to 20.
    #[serde(alias = "last")]
    limit: Option<usize>,
    /// The `next` of the page before.
    after: Option<String>,
}

async fn runs(api: Api, Runs { hook, status, event, session, limit, after }: Runs) -> Result<Page<Run>> {
    let window = Paging { limit: limit.or(Some(20)), after }.window()?;
    api.engine.runs(&api.caller, RunFilter { hook, status, event, session }, window).await
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Explain {
    /// The id of a stored event.
    #[serde(alias = "id")]
    event_id: Option<String>,
    /// Or an event to try.
    event: Option<EventIn>,
}

async fn explain(api: Api, arguments: Explain) -> Result<Answer> {
    match (arguments.event_id, arguments.event) {
        (Some(id), None) => {
            let explain = Some(api.engine.explain(&api.caller, &id).await?);
            Ok(Answer { explain, ..api.engine.event(&api.caller, &id).await?.into() })
        }
        (None, Some(event)) => {
            api.engine.emit(&api.caller, event, EmitOptions { dry_run: true, explain: true }, None).await
        }
        _ => Err(Error::invalid("", "give either `eventId` or `event`")),
    }
}

async fn backtest(api: Api, request: BacktestIn) -> Result<Backtest> {
    api.engine.backtest(&api.caller, request).await
}

#[derive(Deserialize, ToSchema)]
struct Draft {
    #[schema(schema_with = object_or_text)]
    hook: Option<Value>,
    /// The hook's keys may also stand at the top.
    #[serde(flatten)]
    #[schema(ignore)]
    keys: Map<String, Value>,
}

#[derive(Deserialize, ToSchema)]
struct Replacement {
    name: String,
    /// Change nothing unless this is still the hook's revision.
    revision: Option<i64>,
    #[schema(schema_with = object_or_text)]
    hook: Option<Value>,
    #[serde(flatten)]
    #[schema(ignore)]
    keys: Map<String, Value>,
}

fn object_or_text() -> utoipa::openapi::Object {
    use utoipa::openapi::{ObjectBuilder, Type, schema::SchemaType};
    let description = "The whole hook, as an object or as YAML text: {name, when: {type, ...filters}, then: {type, ...fields}}. \
        Filters: patterns, branches, tools, toolKinds, shell: {program, subcommand, anyFlag}, match: {\"path.in.data\": \"regex\"}, \
        if (Jinja over `event`). Actions: deny, ask or allow with `reason`; patch; addContext with `text`; runScript with `script`; \
        runCommand with `command` and `args`.";
    ObjectBuilder::new()
        .schema_type(SchemaType::from_iter([Type::Object, Type::String]))
        .description(Some(description))
        .build()
}

/// The hook as the body of a REST call would be.
fn text(hook: Option<Value>, keys: Map<String, Value>) -> Result<String> {
    match (hook, keys.keys().next()) {
        (Some(_), Some(key)) => Err(Error::invalid(format!("/{key}"), "put this key inside `hook`")),
        (Some(Value::String(text)), None) => Ok(text),
        (hook, _) => Ok(hook.unwrap_or(keys.into()).to_string()),
    }
}

async fn create(api: Api, Draft { hook, keys }: Draft) -> Result<StoredHook> {
    api.engine.create_hook(&api.caller, &text(hook, keys)?).await
}

async fn update(api: Api, Replacement { name, revision, hook, keys }: Replacement) -> Result<StoredHook> {
    api.engine.update_hook(&api.caller, &name, &text(hook, keys)?, revision).await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Target {
    name: String,
    /// Change nothing unless this is still the hook's revision.
    revision: Option<i64>,
}

async fn delete(api: Api, Target { name, revision }: Target) -> Result<Value> {
    api.engine.delete_hook(&api.caller, &name, revision).await?;
    Ok(json!({"deleted": name}))
}

async fn switch(api: Api, Target { name, revision }: Target, enabled: bool) -> Result<StoredHook> {
    api.engine.switch_hook(&api.caller, &name, enabled, revision).await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Proposal {
    /// The `approvalId` that a change answered.
    #[serde(alias = "approvalId")]
    id: String,
}

async fn approval(api: Api, Proposal { id }: Proposal) -> Result<Approval> {
    api.engine.approval(&api.caller, &id).await
}
