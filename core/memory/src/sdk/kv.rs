//! `kvStore.*`. An instance is a store, and a store exists from its first record.

use std::cmp::Ordering;

use hookwright_model::{
    Error, Result,
    api::{
        Window,
        memory::{ContextCondition, KvFilter, KvPlace, KvRecord},
    },
};
use serde_json::{Value, json};

use super::{Shelf, deleted, get, only, unsupported};
use crate::{
    Space,
    context::rules::{holds, order},
    input::{at_path, check_label},
};

const INSTANCES: Shelf = Shelf("key-value instance");
/// A query is worked out in memory.
const MOST_SCANNED: usize = 10_000;

fn record(KvRecord { store, namespace, key, value, updated_at }: KvRecord) -> Value {
    json!({"id": key, "instanceId": store, "namespace": namespace, "key": key, "value": value, "updatedAt": updated_at})
}

pub async fn answer(space: &Space, operation: &str, params: &Value) -> Result<Value> {
    let text = |name| get::<String>(params, name);
    let store = || text("instanceId").and_then(|id| check_label("/instanceId", &id).map(|()| id));
    let place = || Ok::<_, Error>(KvPlace { store: store()?, namespace: text("namespace")? });
    Ok(match operation {
        "createInstance" => json!({"instance": INSTANCES.create(space, params).await?}),
        "getInstance" => json!({"instance": INSTANCES.get(space, &store()?).await?}),
        "updateInstance" => {
            json!({"instance": INSTANCES.update(space, &store()?, &only(params, &["name", "description"])).await?})
        }
        "listInstances" => json!({"instances": INSTANCES.list(space).await?}),
        "deleteInstance" => {
            space.delete_records(&KvFilter { store: Some(store()?), ..KvFilter::default() }).await?;
            deleted(space.delete_object(INSTANCES.0, &store()?).await)?
        }
        "get" => {
            let found = space.find_record(&place()?, &text("key")?).await?;
            json!({"exists": found.is_some(), "value": found.map(|record| record.value)})
        }
        "set" => {
            if params["autoCreateInstance"] == true && INSTANCES.get(space, &store()?).await.is_err() {
                INSTANCES.create(space, &json!({"name": store()?})).await?;
            }
            json!({"record": record(space.put_record(place()?, &text("key")?, params["value"].clone()).await?)})
        }
        "delete" => deleted(space.delete_record(&place()?, &text("key")?).await)?,
        "getNamespaces" => {
            json!({"namespaces": space.read().namespaces(&store()?).await?.into_iter().map(|(name, _)| name).collect::<Vec<_>>()})
        }
        "deleteNamespace" => {
            let filter = KvFilter { store: Some(store()?), namespace: Some(text("namespace")?), prefix: None };
            json!({"deletedCount": space.delete_records(&filter).await?})
        }
        "getRecordCount" => {
            let counts = space.read().namespaces(&store()?).await?.into_iter();
            let counts = counts.filter(|(name, _)| params["namespace"].as_str().is_none_or(|only| only == name));
            json!({"count": counts.map(|(_, count)| count).sum::<i64>()})
        }
        "query" => json!({"result": query(space, &params["query"]).await?}),
        _ => return Err(unsupported(operation)),
    })
}

/// A field is one of the record's, or else one of its value's.
fn field<'a>(record: &'a Value, path: &str) -> Option<&'a Value> {
    at_path(record, path).or_else(|| at_path(&record["value"], path))
}

async fn query(space: &Space, query: &Value) -> Result<Value> {
    let filter = KvFilter {
        store: Some(get(&query["from"], "instance")?),
        namespace: get(&query["from"], "namespace")?,
        prefix: None,
    };
    let page = space.records(&filter, Window::newest(MOST_SCANNED)).await?;
    if page.next.is_some() {
        return Err(Error::invalid(
            "/from",
            format!("a query reads at most {MOST_SCANNED} records; name a smaller namespace"),
        ));
    }
    let conditions: Vec<ContextCondition> = get::<Option<_>>(query, "where")?.unwrap_or_default();
    let mut records: Vec<Value> = page.items.into_iter().rev().map(record).collect();
    records.retain(|record| conditions.iter().all(|condition| holds(condition, field(record, &condition.field))));
    if let Some(by) = query["orderBy"]["field"].as_str() {
        records.sort_by(|a, b| {
            let [a, b] = [a, b].map(|record| field(record, by).unwrap_or(&Value::Null));
            // Numbers, then text, then whatever has no order.
            let rank = |value: &Value| (!value.is_number(), !value.is_string());
            let ordering = rank(a).cmp(&rank(b)).then(order(a, b).unwrap_or(Ordering::Equal));
            if query["orderBy"]["direction"] == "desc" { ordering.reverse() } else { ordering }
        });
    }
    let (total, limit, offset) =
        (records.len(), get::<Option<usize>>(query, "limit")?, get::<Option<usize>>(query, "offset")?);
    let select: Vec<String> = get::<Option<_>>(query, "select")?.unwrap_or_default();
    let records = records.into_iter().skip(offset.unwrap_or(0)).take(limit.unwrap_or(usize::MAX)).map(|record| {
        match select.is_empty() {
            true => record,
            false => select.iter().map(|path| (path, field(&record, path).cloned())).collect(),
        }
    });
    Ok(json!({"records": records.collect::<Vec<_>>(), "total": total, "limit": limit, "offset": offset}))
}
