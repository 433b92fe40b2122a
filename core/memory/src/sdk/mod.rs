//! Codebolt's messages for memory and models, as versions 6.0 and 1.1 of its SDK send them.

mod context;
mod episodic;
mod graph;
mod inference;
mod kv;
mod notes;
mod vectors;
mod views;

use hookwright_model::{Code, Error, Result, api::memory::NoteOrigin, id, text::clip};
pub(crate) use notes::structured;
use serde_json::{Value, json};

pub use crate::input::{get, only};
use crate::{Space, input::UNPAGED};

/// Gives the reply to a frame, failures included, or nothing if the frame is not about a store or a model.
pub async fn answer(space: Result<Space>, frame: &Value) -> Option<Value> {
    let kind = frame["type"].as_str()?;
    let (family, operation) = kind.split_once('.').unwrap_or((kind, frame["action"].as_str().unwrap_or_default()));
    let (params, message) = (&frame["params"], &frame["message"]);
    let outcome = async {
        let space = &space?.via(NoteOrigin::Block);
        match family {
            "inference" => inference::answer(space, message).await,
            "memoryEvent" => notes::answer(space, operation, frame).await,
            "vectorDbEvent" | "vectordbEvent" => vectors::answer(space, operation, message).await,
            "episodicMemory" => Ok(json!({"data": episodic::answer(space, operation, frame).await?})),
            "kvStore" => kv::answer(space, operation, params).await,
            "kg" if operation.contains("View") => views::answer(space, operation, params).await,
            "kg" => graph::answer(space, operation, params).await,
            "contextAssembly" => context::assembly(space, operation, params).await,
            "contextRuleEngine" => context::rules(space, operation, params).await,
            _ => context::sources(space, operation, params).await,
        }
    };
    let reply_type = match family {
        "inference" => "llmResponse".into(),
        "memoryEvent" => notes::reply_type(frame, operation),
        // The SDK waits for the misspelt names.
        "vectorDbEvent" | "vectordbEvent" => format!("{}Response", operation.replace("query", "qery")),
        "episodicMemory" => format!("{kind}.response"),
        "kvStore" | "kg" | "contextAssembly" | "contextRuleEngine" | "persistentMemory" => {
            return Some(data_reply(frame, outcome.await));
        }
        _ => return None,
    };
    let mut reply = reply(frame, &reply_type, outcome.await);
    if family == "episodicMemory" && reply["success"] == false {
        reply["error"] = json!({"code": reply["code"], "message": reply["error"]});
    }
    Some(reply)
}

/// The reply of the families that answer with their own type and a `data` field.
pub fn data_reply(frame: &Value, data: Result<Value>) -> Value {
    let fields = data.map(|data| json!({"data": data, "timestamp": hookwright_store::now()}));
    reply(frame, frame["type"].as_str().unwrap_or_default(), fields)
}

fn reply(frame: &Value, kind: &str, outcome: Result<Value>) -> Value {
    let head = json!({"type": kind, "success": outcome.is_ok()});
    let fields = outcome.unwrap_or_else(|error| {
        if error.code == Code::Internal {
            tracing::error!(%error, "a block's call failed");
        }
        let problem = hookwright_model::error::Problem::from(error);
        json!({"error": problem.detail, "code": problem.code})
    });
    merged(merged(head, &only(frame, &["requestId"])), &fields)
}

pub fn unsupported(operation: &str) -> Error {
    Error::new(Code::BadRequest, format!("Hookwright does not support the call `{}`", clip(operation, 100)))
}

/// The outcome of a check, as the SDK's `validate` calls give it.
pub fn validation<T>(outcome: Result<T>) -> Value {
    let errors: Vec<String> = outcome.err().map(|error| error.detail).into_iter().collect();
    json!({"validation": {"valid": errors.is_empty(), "errors": errors}})
}

/// `base` with the fields of `changes` laid over it.
pub fn merged(mut base: Value, changes: &Value) -> Value {
    if let (Some(base), Some(changes)) = (base.as_object_mut(), changes.as_object()) {
        base.extend(changes.clone());
    }
    base
}

/// The SDK's deletes answer with whether there was something to delete.
fn deleted(outcome: Result<()>) -> Result<Value> {
    match outcome {
        Err(error) if error.code != Code::NotFound => Err(error),
        outcome => Ok(json!({"deleted": outcome.is_ok()})),
    }
}

/// One kind of the SDK's own records about the stores, such as instances and templates, kept as they were sent.
struct Shelf(&'static str);

impl Shelf {
    /// Its id is its name where that is free, so that the API finds the store under the name that the block chose.
    async fn create(&self, space: &Space, fields: &Value) -> Result<Value> {
        let name: String = get(fields, "name")?;
        crate::input::check_label("/name", &name)?;
        crate::input::check_size("", fields)?;
        let mut writer = space.write().await?;
        let is_taken = writer.read().object::<Value>(self.0, &name).await?.is_some();
        let id = if is_taken { id::new("mem") } else { name };
        let record = merged(fields.clone(), &json!({"id": id, "createdAt": writer.now(), "updatedAt": writer.now()}));
        writer.put_object(self.0, &id, &record).await?;
        writer.commit().await.map(|()| record)
    }

    async fn get(&self, space: &Space, id: &str) -> Result<Value> {
        space.object(self.0, id).await
    }

    async fn list(&self, space: &Space) -> Result<Vec<Value>> {
        Ok(space.read().objects(self.0, UNPAGED).await?.items)
    }

    async fn update(&self, space: &Space, id: &str, changes: &Value) -> Result<Value> {
        let record = merged(
            merged(self.get(space, id).await?, changes),
            &json!({"id": id, "updatedAt": hookwright_store::now()}),
        );
        space.put_object(self.0, id, &record).await.map(|()| record)
    }
}
