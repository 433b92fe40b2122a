//! `memoryEvent`: markdown, JSON and to-do memories are notes, and `dbmemory` is the default key-value store.

use hookwright_model::{
    Result,
    api::memory::{KvPlace, Note, NoteIn},
};
use serde_json::{Value, json};

use super::{get, unsupported};
use crate::{Space, input::UNPAGED};

pub fn reply_type(frame: &Value, action: &str) -> String {
    // Only the old SDK sends no id.
    match (action, frame.get("requestId").is_some()) {
        ("set", false) => "memorySetResponse".into(),
        ("get", false) => "memoryGetResponse".into(),
        ("set" | "get", true) => format!("{action}MemoryResponse"),
        _ => format!("{action}Response"),
    }
}

/// The note's type, for the formats that are not markdown.
pub fn structured(format: &str) -> Option<&str> {
    matches!(format, "json" | "todo").then_some(format)
}

fn note_in(frame: &Value, format: &str) -> Result<NoteIn> {
    let text = match structured(format) {
        Some(_) if !frame[format].is_null() => format!("{:#}", frame[format]),
        _ => get(frame, format)?,
    };
    let (kind, metadata) = (structured(format).map(Into::into), get(frame, "metadata")?);
    Ok(NoteIn { text, kind, metadata, ..NoteIn::default() })
}

fn item(Note { id, content, created_at, updated_at, .. }: Note, format: &str) -> Value {
    let value = structured(format)
        .and_then(|_| serde_json::from_str(&content.text).ok())
        .unwrap_or_else(|| json!(content.text));
    json!({"id": id, "memoryId": id, format: value, "content": value, "metadata": content.metadata, "createdAt": created_at, "updatedAt": updated_at})
}

pub async fn answer(space: &Space, action: &str, frame: &Value) -> Result<Value> {
    let format = frame["format"].as_str().unwrap_or("markdown");
    let text = |name| get::<String>(frame, name);
    let decision = match action {
        "saveMemory" => space.save_note(note_in(frame, format)?).await?,
        "updateMemory" => space.update_note(&text("memoryId")?, note_in(frame, format)?).await?,
        "deleteMemory" => space.delete_note(&text("memoryId")?).await?,
        "listMemory" => {
            let mut notes = space.read().notes(structured(format), UNPAGED).await?.items;
            let filters = frame["filters"].as_object().into_iter().flatten();
            notes.retain(|Note { content, .. }| {
                structured(&content.kind) == structured(format)
                    && filters.clone().all(|(key, value)| content.metadata.get(key) == Some(value))
            });
            return Ok(json!({"items": notes.into_iter().map(|note| item(note, format)).collect::<Vec<_>>()}));
        }
        "set" => {
            let record = space.put_record(KvPlace::default(), &text("key")?, frame["value"].clone()).await?;
            return Ok(json!({"key": record.key, "value": record.value}));
        }
        "get" => {
            let record = space.find_record(&KvPlace::default(), &text("key")?).await?;
            return Ok(json!({"key": frame["key"], "value": record.map(|record| record.value)}));
        }
        _ => return Err(unsupported(action)),
    };
    Ok(json!({"memoryId": decision.note_id, "id": decision.note_id, "data": decision}))
}
