//! Memory as tools, the same for MCP clients and for our own agents.

use hookwright_llm::Tool;
use hookwright_model::{
    Error, Result,
    api::{
        Paging, Window,
        memory::{
            ContextConstraints, ContextRequest, EpisodeFilter, EpisodicEventIn, Fields, GraphFilter, KvPlace,
            NoteFilter, NoteOrigin, VectorQuery, VectorsIn,
        },
    },
    text::clip,
};
use serde_json::{Value, json};

use crate::{
    Space,
    episodes::COMPACTED,
    input::{found, get, only, typed},
    notes::{name_for, name_of_file},
};

/// The tools that change nothing.
pub const READERS: [&str; 6] =
    ["memory_search", "memory_context", "memory_events", "memory_get", "memory_similar", "memory_graph"];

pub fn definitions() -> Vec<Tool> {
    let text = |description: &str| json!({"type": "string", "description": description});
    let limit = json!({"type": "integer", "minimum": 1, "maximum": 1000});
    let episode = text("A session's id, or the name of an episodic memory");
    let tool = |name: &str, description: &str, required: &[&str], properties: Value| Tool {
        name: name.into(),
        description: description.into(),
        parameters: json!({"type": "object", "properties": properties, "required": required}),
    };
    vec![
        tool(
            "memory_search",
            "Search this project's notes: decisions, conventions, preferences and summaries of earlier sessions.",
            &[],
            json!({"query": text("Words to look for. Without it, the newest notes."), "limit": limit}),
        ),
        tool(
            "memory_propose",
            "Remember a lasting fact as a note, correct one by its name, or delete one. Secrets are rejected.",
            &[],
            json!({
                "content": text("Markdown that stands on its own"),
                "name": text("A note that has this name is updated"),
                "description": text("One line on what it is about"),
                "type": text("user, feedback, project or reference"),
                "operation": {"enum": ["add", "update", "delete"], "type": "string"},
            }),
        ),
        tool(
            "memory_context",
            "Get what memory holds for a task, within a budget of tokens.",
            &[],
            json!({"query": text("The task"), "maxTokens": {"type": "integer", "minimum": 1}}),
        ),
        tool(
            "memory_events",
            "Read the latest events of a session or an episodic memory, oldest first.",
            &["memoryId"],
            json!({"memoryId": episode, "type": text("Only this type"), "limit": limit}),
        ),
        tool(
            "memory_append",
            "Add an event to an episodic memory.",
            &["memoryId", "type"],
            json!({"memoryId": episode, "type": text("Such as decision"), "payload": {}}),
        ),
        tool(
            "memory_compact",
            "Let a summary stand in for an episodic memory's events so far.",
            &["memoryId", "summary"],
            json!({"memoryId": episode, "summary": text("All that is worth keeping")}),
        ),
        tool(
            "memory_get",
            "Read a key-value record.",
            &["key"],
            json!({"key": text("The key"), "namespace": text("Defaults to default")}),
        ),
        tool(
            "memory_set",
            "Write a key-value record.",
            &["key", "value"],
            json!({"key": text("The key"), "namespace": text("Defaults to default"), "value": {}}),
        ),
        tool(
            "memory_similar",
            "Search by meaning, such as for the commit that did something.",
            &["query"],
            json!({"query": text("A question or a description"), "collection": text("Defaults to diffs"), "limit": limit}),
        ),
        tool(
            "memory_embed",
            "Store a text so that memory_similar finds it.",
            &["collection", "text"],
            json!({"collection": text("Made if it is new"), "text": text("About a paragraph"), "id": text("Replaces the item that has it")}),
        ),
        tool(
            "memory_graph",
            "Look up classes, functions and files in the code graph, with what they contain, import and call.",
            &[],
            json!({"query": text("Part of a name"), "around": text("A node's id, for its neighbours"), "graph": text("Defaults to code"), "limit": limit}),
        ),
        tool(
            "memory_link",
            "Add nodes and edges to a knowledge graph.",
            &["graph"],
            json!({
                "graph": text("Made if it is new"),
                "nodes": {"type": "array", "items": {"type": "object", "description": "{id, kind, name, attributes}"}},
                "edges": {"type": "array", "items": {"type": "object", "description": "{from, kind, to}"}},
            }),
        ),
    ]
}

/// An argument that is ignored would quietly give the wrong answer.
fn check_arguments(name: &str, args: &Value) -> Result<()> {
    let tool = found(definitions().into_iter().find(|tool| tool.name == name), "memory tool", name)?;
    let known = || tool.parameters["properties"].as_object().into_iter().flat_map(Fields::keys).map(String::as_str);
    let mut given = args.as_object().into_iter().flat_map(Fields::keys);
    let Some(unknown) = given.find(|key| known().all(|known| known != *key)) else { return Ok(()) };
    let advice = known().collect::<Vec<_>>().join(", ");
    Err(Error::invalid("", format!("unknown argument `{}`; use {advice}", clip(unknown, 100))))
}

/// AGH's `memory_propose` names a note by its file, or by an entity and its attribute.
fn from_agh(args: &Value) -> Result<Value> {
    let Some(mut fields) = args.as_object().cloned() else { return Ok(args.clone()) };
    let mut take = |key: &str| fields.shift_remove(key).and_then(|value| value.as_str().map(String::from));
    let (file, target, entity, attribute) =
        (take("filename"), take("target_filename"), take("entity"), take("attribute"));
    if take("scope").is_some_and(|scope| scope != "workspace") {
        return Err(Error::invalid("/scope", "every note belongs to a workspace; leave this out"));
    }
    let slot = entity.zip(attribute).map(|(entity, attribute)| name_for(&format!("{entity} {attribute}")));
    if let Some(name) = target.or(file).map(|file| name_of_file(&file)).or(slot.filter(|_| args["name"].is_null())) {
        fields.insert("name".into(), name.into());
    }
    Ok(fields.into())
}

pub async fn call(space: &Space, name: &str, args: &Value) -> Result<Value> {
    let args = &if name == "memory_propose" { from_agh(args)? } else { args.clone() };
    check_arguments(name, args)?;
    let space = &space.clone().via(NoteOrigin::Tool);
    let text = |name| get::<String>(args, name);
    let text_or =
        |name, default: &str| Ok::<_, Error>(get::<Option<String>>(args, name)?.unwrap_or_else(|| default.into()));
    let window = |default| -> Result<Window> {
        Paging { limit: get::<Option<_>>(args, "limit")?.or(Some(default)), after: None }.window()
    };
    let place = || typed::<KvPlace>(&only(args, &["namespace"]));
    Ok(match name {
        "memory_search" => {
            let filter = NoteFilter { q: get(args, "query")?, kind: None };
            let notes = space.notes(&filter, window(5)?).await?.items;
            let brief = |note| only(&json!(note), &["id", "name", "type", "text", "score", "updatedAt"]);
            json!({"notes": notes.into_iter().map(brief).collect::<Vec<_>>()})
        }
        "memory_propose" => {
            let note = || text("content").and_then(|_| typed(&only(args, &["content", "name", "description", "type"])));
            let decision = match text_or("operation", "add")?.as_str() {
                "add" => space.save_note(note()?).await?,
                "update" => space.update_note(&text("name")?, note()?).await?,
                "delete" => space.delete_note(&text("name")?).await?,
                _ => return Err(Error::invalid("/operation", "use add, update or delete")),
            };
            only(&json!(decision), &["id", "op", "reason", "noteId"])
        }
        "memory_context" => {
            let constraints =
                ContextConstraints { max_tokens: get(args, "maxTokens")?, ..ContextConstraints::default() };
            let request = ContextRequest { input: get(args, "query")?, constraints, ..ContextRequest::default() };
            only(&json!(space.assemble(request).await?), &["text", "truncated", "warnings"])
        }
        "memory_events" => {
            let filter = EpisodeFilter { kind: get(args, "type")?, ..EpisodeFilter::default() };
            json!({"events": space.recent_events(&text("memoryId")?, &filter, window(100)?.limit).await?})
        }
        "memory_append" => json!(space.append(&text("memoryId")?, typed(&only(args, &["type", "payload"]))?).await?),
        "memory_compact" => {
            let event = EpisodicEventIn {
                kind: COMPACTED.into(),
                payload: text("summary")?.into(),
                ..EpisodicEventIn::default()
            };
            json!(space.append(&text("memoryId")?, event).await?)
        }
        "memory_get" => json!(space.record(&place()?, &text("key")?).await?),
        "memory_set" => json!(space.put_record(place()?, &text("key")?, args["value"].clone()).await?),
        "memory_similar" => {
            let query =
                VectorQuery { text: Some(text("query")?), limit: Some(window(5)?.limit), ..VectorQuery::default() };
            json!({"items": space.query_vectors(&text_or("collection", "diffs")?, query).await?})
        }
        "memory_embed" => {
            let input = VectorsIn { items: vec![typed(&only(args, &["id", "text"]))?], model: None };
            json!(space.put_vectors(&text("collection")?, input).await?)
        }
        "memory_graph" => {
            let filter = GraphFilter { q: get(args, "query")?, around: get(args, "around")?, kind: None };
            json!(space.graph(&text_or("graph", "code")?, &filter, window(30)?).await?)
        }
        "memory_link" => json!(space.put_graph(&text("graph")?, typed(&only(args, &["nodes", "edges"]))?).await?),
        _ => return Err(Error::not_found("memory tool", name)),
    })
}
