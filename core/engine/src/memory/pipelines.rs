//! Pipelines: those of files and those of the API. A workspace's own hide the global ones, and a file's come first.

use hookwright_memory::pipeline;
use hookwright_model::{
    Code, Error, Event, GLOBAL, Result,
    api::{
        Page, Window,
        memory::{Ingested, Pipeline, StoredPipeline},
    },
    text::clip,
};
use serde_json::Value;

use super::{Log, host::Server, own_workspace, upkeep::publish};
use crate::{
    Caller, Engine,
    documents::{Kind, Snapshot},
    files::{FileDoc, pipeline_in},
};

impl Kind for Pipeline {
    const KIND: &str = "pipeline";
}

impl Snapshot {
    /// Those whose names are wanted, in the order of shadowing, each with its position.
    fn pipelines(&self, workspace: &str, wanted: impl Fn(&String) -> bool) -> Vec<(i64, StoredPipeline)> {
        let mut found = Vec::new();
        for scope in [workspace, GLOBAL] {
            found.extend(self.list::<FileDoc>(scope).filter_map(|doc| {
                let reading = doc.in_force.as_ref().filter(|reading| reading.names.iter().any(&wanted))?;
                let pipeline = pipeline_in(&doc.meta.name, &reading.text)?.ok()?;
                Some((doc.meta.created, StoredPipeline { pipeline, file: Some(doc.meta.name.clone()) }))
            }));
            let stored = self.list::<Pipeline>(scope).filter(|doc| wanted(&doc.name));
            found.extend(
                stored.map(|doc| (doc.meta.created, StoredPipeline { pipeline: doc.body.clone(), file: None })),
            );
        }
        found
    }

    fn pipeline(&self, workspace: &str, name: &str) -> Result<StoredPipeline> {
        let first = self.pipelines(workspace, |other| other == name).into_iter().next();
        first.map(|(_, stored)| stored).ok_or_else(|| Error::not_found("pipeline", clip(name, 100)))
    }
}

impl Engine {
    pub fn pipelines(&self, caller: &Caller, window: Window) -> Result<Page<StoredPipeline>> {
        caller.reads()?;
        let (mut all, mut seen) =
            (self.snapshot().pipelines(caller.workspace(), |_| true), std::collections::HashSet::new());
        all.retain(|(_, stored)| seen.insert(stored.pipeline.name.clone()));
        all.sort_by_key(|(created, _)| std::cmp::Reverse(*created));
        Ok(Page::cut(all, window))
    }

    pub fn pipeline(&self, caller: &Caller, name: &str) -> Result<StoredPipeline> {
        caller.reads()?;
        self.snapshot().pipeline(caller.workspace(), name)
    }

    /// `text` is JSON or YAML.
    pub async fn create_pipeline(&self, caller: &Caller, text: &str) -> Result<StoredPipeline> {
        let pipeline = self.read_pipeline(caller, text, None)?;
        self.change_pipeline(caller, &pipeline.name, false, Some(&pipeline)).await?;
        Ok(StoredPipeline { pipeline, file: None })
    }

    pub async fn update_pipeline(&self, caller: &Caller, name: &str, text: &str) -> Result<StoredPipeline> {
        let pipeline = self.read_pipeline(caller, text, Some(name))?;
        if pipeline.name != name {
            return Err(Error::invalid("/name", "this differs from the name in the URL; leave it out"));
        }
        self.change_pipeline(caller, name, true, Some(&pipeline)).await?;
        Ok(StoredPipeline { pipeline, file: None })
    }

    pub async fn delete_pipeline(&self, caller: &Caller, name: &str) -> Result<()> {
        caller.admin()?;
        self.change_pipeline(caller, name, true, None).await
    }

    fn read_pipeline(&self, caller: &Caller, text: &str, name: Option<&str>) -> Result<Pipeline> {
        caller.admin()?;
        let limit = self.settings.limits.hook_file_bytes;
        if text.len() > limit {
            return Err(Error::new(
                Code::PayloadTooLarge,
                format!("a pipeline is at most {limit} bytes (hook_file_bytes)"),
            ));
        }
        pipeline::parse(text, name)
    }

    async fn change_pipeline(&self, caller: &Caller, name: &str, exists: bool, new: Option<&Pipeline>) -> Result<()> {
        let workspace = own_workspace(caller)?;
        let mut edit = self.edit(caller.name()).await?;
        let before = edit.before.clone();
        match (exists, before.pipeline(workspace, name)) {
            (false, Ok(_)) => {
                return Err(Error::new(Code::AlreadyExists, format!("there is a pipeline `{name}` already")));
            }
            (true, Err(missing)) => return Err(missing),
            (true, Ok(StoredPipeline { file: Some(file), .. })) => {
                return Err(Error::new(Code::Conflict, format!("`{name}` is declared in {file}; change it there")));
            }
            _ => {}
        }
        match new {
            Some(pipeline) => edit.put(workspace, name, pipeline).await?,
            None => edit.delete::<Pipeline>(workspace, name).await?,
        }
        let others = before.list::<Pipeline>(workspace).map(|doc| doc.body).filter(|other| other.name != name);
        let all: Vec<&Pipeline> = others.chain(new).collect();
        publish(&mut edit, workspace, &before.memory_settings(workspace), &all).await?;
        edit.commit().await.map(drop)
    }

    pub async fn run_pipeline(&self, caller: &Caller, name: &str, input: Value) -> Result<Ingested> {
        self.ingest(caller, name, input, None, &|_| {}).await
    }

    pub(super) async fn ingest(
        &self,
        caller: &Caller,
        name: &str,
        input: Value,
        event: Option<&Event>,
        log: Log<'_>,
    ) -> Result<Ingested> {
        caller.proposes()?;
        let pipeline = self.pipeline(caller, name)?.pipeline;
        self.memory(caller)?.ingest(&pipeline, input, event, &Server { engine: self, caller, log }).await
    }
}
