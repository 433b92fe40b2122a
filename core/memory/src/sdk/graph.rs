//! `kg.*`. An instance is a graph, and a memory record is a node.

use hookwright_model::{
    Code, Error, Result,
    api::{
        Window,
        memory::{Fields, GraphEdge, GraphFilter, GraphIn, GraphNode},
    },
    id,
};
use serde_json::{Value, json};

use super::{Shelf, deleted, get, merged, only, unsupported};
use crate::{
    Space,
    input::{check_filters, check_key, check_label, found},
};

const TEMPLATES: Shelf = Shelf("graph template");
const INSTANCES: Shelf = Shelf("graph instance");
const MOST_LISTED: usize = 10_000;
/// A record has these beside its attributes, and a node keeps them among them.
const VALIDITY: [&str; 2] = ["valid_from", "valid_to"];

fn record(graph: &str, GraphNode { id, kind, name, mut attributes }: GraphNode) -> Value {
    let validity: Value = VALIDITY.iter().filter_map(|key| attributes.shift_remove_entry(*key)).collect();
    merged(json!({"id": id, "instanceId": graph, "kind": kind, "name": name, "attributes": attributes}), &validity)
}

fn edge(graph: &str, GraphEdge { id, kind, from, to, attributes }: GraphEdge) -> Value {
    json!({"id": id, "instanceId": graph, "kind": kind, "from_node_id": from, "to_node_id": to, "attributes": attributes})
}

/// An item's kind and attributes, held against the kinds that a template lists, if it lists any.
fn fitted(item: &Value, kinds: &Value) -> Result<(String, Fields)> {
    let (kind, mut attributes): (String, Fields) =
        (get(item, "kind")?, get::<Option<_>>(item, "attributes")?.unwrap_or_default());
    let Some(kinds) = kinds.as_array().filter(|kinds| !kinds.is_empty()) else { return Ok((kind, attributes)) };
    let declared = kinds.iter().find(|declared| declared["name"] == kind);
    let declared =
        declared.ok_or_else(|| Error::invalid("/kind", format!("the instance's template has no kind `{kind}`")))?;
    for (name, rule) in declared["attributes"].as_object().into_iter().flatten() {
        match (attributes.contains_key(name), rule.get("default")) {
            (false, Some(default)) => drop(attributes.insert(name.clone(), default.clone())),
            (false, None) if rule["required"] == true => {
                return Err(Error::invalid(format!("/attributes/{name}"), "this is required"));
            }
            _ => {}
        }
    }
    Ok((kind, attributes))
}

fn node_in(item: &Value, template: &Value) -> Result<GraphNode> {
    let (kind, mut attributes) = fitted(item, &template["record_kinds"])?;
    attributes.extend(only(item, &VALIDITY).as_object().cloned().unwrap_or_default());
    let name = attributes.get("name").and_then(Value::as_str).or(item["name"].as_str()).unwrap_or_default().into();
    Ok(GraphNode { id: get::<Option<_>>(item, "id")?.unwrap_or_else(|| id::new("node")), kind, name, attributes })
}

fn edge_in(item: &Value, template: &Value) -> Result<GraphEdge> {
    let (kind, attributes) = fitted(item, &template["edge_types"])?;
    Ok(GraphEdge {
        id: String::new(),
        kind,
        from: get(item, "from_node_id")?,
        to: get(item, "to_node_id")?,
        attributes,
    })
}

/// Null for a graph that has none.
async fn template_of(space: &Space, graph: &str) -> Result<Value> {
    let template =
        async { TEMPLATES.get(space, &get::<String>(&INSTANCES.get(space, graph).await?, "templateId")?).await };
    match template.await {
        Err(error) if matches!(error.code, Code::NotFound | Code::ValidationFailed) => Ok(Value::Null),
        other => other,
    }
}

pub async fn answer(space: &Space, operation: &str, params: &Value) -> Result<Value> {
    let text = |name| get::<String>(params, name);
    match operation {
        "createInstanceTemplate" => TEMPLATES.create(space, params).await,
        "getInstanceTemplate" => TEMPLATES.get(space, &text("templateId")?).await,
        "updateInstanceTemplate" => TEMPLATES.update(space, &text("templateId")?, &params["updates"]).await,
        "deleteInstanceTemplate" => deleted(space.delete_object(TEMPLATES.0, &text("templateId")?).await),
        "listInstanceTemplates" => Ok(TEMPLATES.list(space).await?.into()),
        "createInstance" => INSTANCES.create(space, params).await,
        "getInstance" => INSTANCES.get(space, &text("instanceId")?).await,
        "listInstances" => {
            let of_template =
                |instance: &Value| params["templateId"].is_null() || instance["templateId"] == params["templateId"];
            Ok(INSTANCES.list(space).await?.into_iter().filter(of_template).collect())
        }
        "deleteInstance" => {
            space.clear_graph(&text("instanceId")?, None).await?;
            deleted(space.delete_object(INSTANCES.0, &text("instanceId")?).await)
        }
        _ if operation.contains("Record") || operation.contains("Edge") => contents(space, operation, params).await,
        _ => Err(unsupported(operation)),
    }
}

pub(super) async fn contents(space: &Space, operation: &str, params: &Value) -> Result<Value> {
    let graph = &get::<String>(params, "instanceId")?;
    check_label("/instanceId", graph)?;
    let key = |name| get::<String>(params, name).and_then(|id| check_key(name, &id).map(|()| id));
    let items = |one: &str| match operation.ends_with('s') {
        true => get::<Vec<Value>>(params, &format!("{one}s")),
        false => Ok(vec![params[one].clone()]),
    };
    let stored = async || found(space.read().node(graph, &key("recordId")?).await?, "record", &key("recordId")?);
    let mut input = GraphIn::default();
    match operation {
        "addMemoryRecord" | "addMemoryRecords" => {
            let template = template_of(space, graph).await?;
            input.nodes = items("record")?.iter().map(|item| node_in(item, &template)).collect::<Result<_>>()?;
        }
        "addEdge" | "addEdges" => {
            let template = template_of(space, graph).await?;
            input.edges = items("edge")?.iter().map(|item| edge_in(item, &template)).collect::<Result<_>>()?;
        }
        "updateMemoryRecord" => {
            let changed = merged(
                record(graph, stored().await?),
                &only(params, &["kind", "attributes", VALIDITY[0], VALIDITY[1]]),
            );
            input.nodes.push(node_in(&changed, &template_of(space, graph).await?)?);
        }
        "getMemoryRecord" => return Ok(record(graph, stored().await?)),
        "deleteMemoryRecord" => return deleted(space.delete_node(graph, &key("recordId")?).await),
        "deleteEdge" => return deleted(space.delete_edge(graph, &key("edgeId")?).await),
        "listMemoryRecords" => {
            let filter = GraphFilter { kind: get(params, "kind")?, ..GraphFilter::default() };
            check_filters([("/kind", &filter.kind)])?;
            let (limit, offset) = (get::<Option<usize>>(params, "limit")?, get::<Option<usize>>(params, "offset")?);
            let nodes = space.read().nodes(graph, &filter, Window::newest(MOST_LISTED)).await?.items.into_iter().rev();
            return Ok(nodes
                .skip(offset.unwrap_or(0))
                .take(limit.unwrap_or(MOST_LISTED))
                .map(|node| record(graph, node))
                .collect());
        }
        "listEdges" => {
            let (from, to): (Option<String>, Option<String>) =
                (get(params, "from_node_id")?, get(params, "to_node_id")?);
            check_filters([("/from_node_id", &from), ("/to_node_id", &to)])?;
            let from = from.as_deref().map(|from| [from]);
            let edges = space
                .read()
                .edges(graph, from.as_ref().map(|from| from.as_slice()), to.as_deref(), MOST_LISTED as i64)
                .await?;
            let edges = edges.into_iter().filter(|edge| params["kind"].as_str().is_none_or(|kind| kind == edge.kind));
            return Ok(edges.map(|found| edge(graph, found)).collect());
        }
        _ => return Err(unsupported(operation)),
    }
    let GraphIn { nodes, edges, .. } = space.put_graph(graph, input).await?;
    let mut written =
        nodes.into_iter().map(|node| record(graph, node)).chain(edges.into_iter().map(|stored| edge(graph, stored)));
    Ok(if operation.ends_with('s') { written.collect() } else { written.next().unwrap_or_default() })
}
