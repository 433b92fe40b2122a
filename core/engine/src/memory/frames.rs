//! The SDK's messages about memory. Those about pipelines need the engine, and the rest go to the memory crate.

use hookwright_memory::{
    pipeline::{self, PROCESSORS},
    sdk::{self, data_reply, get, merged, unsupported, validation},
};
use hookwright_model::{
    Result,
    api::{
        Window,
        memory::{PipelineStatus, StoredPipeline},
    },
};
use serde_json::{Value, json};

use crate::{Caller, Engine};

fn shown(stored: StoredPipeline) -> Value {
    merged(json!({"id": stored.pipeline.name}), &json!(stored))
}

impl Engine {
    /// The reply to a frame, failures included, or nothing if it is not about a store, a pipeline or a model.
    pub async fn memory_frame(&self, caller: &Caller, frame: &Value) -> Option<Value> {
        match frame["type"].as_str()?.strip_prefix("memoryIngestion.") {
            Some(operation) => Some(data_reply(frame, self.ingestion_call(caller, operation, &frame["params"]).await)),
            None => sdk::answer(self.memory(caller), frame).await,
        }
    }

    async fn ingestion_call(&self, caller: &Caller, operation: &str, params: &Value) -> Result<Value> {
        let id = || get::<String>(params, "pipelineId");
        let changed = |changes: &Value| -> Result<String> {
            let mut fields = merged(json!(self.pipeline(caller, &id()?)?.pipeline), changes);
            if let Some(fields) = fields.as_object_mut() {
                fields.shift_remove("pipelineId");
                if fields.contains_key("trigger_config") {
                    fields.shift_remove("triggerConfig");
                }
            }
            Ok(fields.to_string())
        };
        let stored = match operation {
            "get" => self.pipeline(caller, &id()?)?,
            "create" => {
                let unnamed = params["id"].is_null() && params["name"].is_null();
                let name = params["label"]
                    .as_str()
                    .filter(|_| unnamed)
                    .map(|label| json!({"name": hookwright_model::hook::slug(label)}));
                self.create_pipeline(caller, &merged(params.clone(), &name.unwrap_or_default()).to_string()).await?
            }
            "update" => self.update_pipeline(caller, &id()?, &changed(params)?).await?,
            "activate" | "disable" => {
                let status = if operation == "activate" { PipelineStatus::Active } else { PipelineStatus::Disabled };
                self.update_pipeline(caller, &id()?, &changed(&json!({"status": status}))?).await?
            }
            "duplicate" => {
                let name = get::<Option<String>>(params, "newId")?.unwrap_or(format!("{}-copy", id()?));
                self.create_pipeline(caller, &changed(&json!({"name": name, "label": params["newLabel"]}))?).await?
            }
            "delete" => {
                let stored = self.pipeline(caller, &id()?)?;
                self.delete_pipeline(caller, &id()?).await.map(|()| stored)?
            }
            "list" => {
                let mut all = self.pipelines(caller, Window::newest(1000))?.items;
                all.retain(|StoredPipeline { pipeline, .. }| {
                    params["trigger"]
                        .as_str()
                        .is_none_or(|trigger| pipeline.trigger.as_deref().unwrap_or("manual") == trigger)
                        && (params["activeOnly"] != true || pipeline.status == PipelineStatus::Active)
                });
                return Ok(json!({"pipelines": all.into_iter().map(shown).collect::<Vec<_>>()}));
            }
            "validate" => return Ok(validation(pipeline::from_value(&params["pipeline"], Some("unnamed")))),
            "getProcessorSpecs" => {
                return Ok(
                    json!({"specs": PROCESSORS.map(|(kind, about)| json!({"type": kind, "description": about}))}),
                );
            }
            "execute" => {
                let (began, input) = (std::time::Instant::now(), params.get("payload").unwrap_or(&params["input"]));
                let done = self.run_pipeline(caller, &id()?, input.clone()).await?;
                let head = json!({"success": true, "pipelineId": done.pipeline, "executionTime": began.elapsed().as_millis() as u64});
                return Ok(json!({"result": merged(head, &json!(done))}));
            }
            _ => return Err(unsupported(operation)),
        };
        Ok(json!({"pipeline": shown(stored)}))
    }
}
