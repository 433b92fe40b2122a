//! `vectorDbEvent`. The SDK names no collection, so its items go to `default`.

use hookwright_model::{
    Code, Result,
    api::memory::{VectorIn, VectorItem, VectorQuery, VectorsIn},
};
use serde_json::{Value, json};

use super::{get, unsupported};
use crate::{
    Space,
    input::{check_batch, text_of, typed},
};

const COLLECTION: &str = "default";

async fn nearest(space: &Space, collection: &str, item: &Value) -> Result<Vec<VectorItem>> {
    let query = match item {
        Value::Array(_) => VectorQuery { vector: typed(item)?, ..VectorQuery::default() },
        _ => VectorQuery { text: Some(text_of(item).into()), ..VectorQuery::default() },
    };
    match space.query_vectors(collection, query).await {
        Err(error) if error.code == Code::NotFound => Ok(Vec::new()),
        found => found,
    }
}

pub async fn answer(space: &Space, action: &str, message: &Value) -> Result<Value> {
    let item = &message["item"];
    let named = [&message["collection"], &item["collection"], &message["dbPath"]].into_iter().find_map(Value::as_str);
    let mut collection = named.unwrap_or(COLLECTION);
    // `dbPath` is often a leftover file path.
    if message["dbPath"] == collection && space.collections().await?.iter().all(|known| known.name != collection) {
        collection = COLLECTION;
    }
    Ok(match action {
        "addVectorItem" => {
            let id = item["id"].as_str().or(item["key"].as_str()).map(Into::into);
            let metadata = get::<Option<_>>(item, "metadata")?.unwrap_or_default();
            let text = if item.is_null() { get(message, "item")? } else { text_of(item).into_owned() };
            let items = vec![VectorIn { id, text: Some(text), vector: get(item, "vector")?, metadata }];
            let stored = space.put_vectors(collection, VectorsIn { items, model: None }).await?;
            json!({"item": item, "id": stored.ids.first()})
        }
        "getVector" => {
            let key: String = get(message, "item")?;
            match space.vector_item(collection, &key).await {
                Ok(mut stored) => json!({"vector": stored.vector.take(), "item": stored}),
                Err(error) if error.code == Code::Internal => return Err(error),
                Err(_) => json!({"vector": space.embed(&[&key]).await?.concat(), "item": key}),
            }
        }
        "queryVectorItem" => {
            let results = nearest(space, collection, item).await?;
            json!({"item": results.first(), "results": results})
        }
        "queryVectorItems" => {
            let (queries, mut results) = (get::<Vec<Value>>(message, "items")?, Vec::new());
            check_batch("/items", queries.len())?;
            for query in &queries {
                results.push(nearest(space, collection, query).await?);
            }
            json!({"items": results.iter().map(|found| found.first()).collect::<Vec<_>>(), "results": results})
        }
        _ => return Err(unsupported(action)),
    })
}
