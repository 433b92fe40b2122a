//! Ingestion pipelines: reading and checking a definition, and running one.

mod codebolt;
mod routes;
mod steps;

use hookwright_model::{
    Code, Error, Event, Hook, Result,
    api::{
        check_name,
        memory::{Ingested, NoteOrigin, Pipeline, PipelineStatus},
    },
    hook,
    template::Names,
    text::clip,
    yaml::Documents,
};
use serde_json::{Value, json};
pub use steps::PROCESSORS;
use steps::Processor;

use crate::{
    Host, Space,
    input::{at_path, typed},
};

const MOST_PARTS: usize = 100;
const TRIGGERS: [(&str, &str); 9] = [
    ("onConversationStart", "session.post_create"),
    ("onConversationEnd", "session.post_stop"),
    ("onTaskStart", "turn.start"),
    ("onTaskCompleted", "turn.end"),
    ("onAgentComplete", "turn.end"),
    ("onAction", "tool.post_call"),
    ("onError", "tool.post_error"),
    ("onFileChange", "file.*"),
    ("onSchedule", "cron"),
];

/// Reads a JSON or YAML definition. Errors carry lines.
pub fn parse(text: &str, default_name: Option<&str>) -> Result<Pipeline> {
    let documents = Documents::read(text).map_err(|fault| Error::fields(Code::ValidationFailed, vec![fault]))?;
    let [value] = documents.values.as_slice() else { return Err(Error::invalid("", "give exactly one pipeline")) };
    from_value(value, default_name).map_err(|mut error| {
        error.errors.iter_mut().for_each(|fault| fault.line = documents.line(0, &fault.pointer));
        Error::fields(Code::ValidationFailed, error.errors)
    })
}

/// Checks everything that can be known before the pipeline runs.
pub fn from_value(value: &Value, default_name: Option<&str>) -> Result<Pipeline> {
    let mut pipeline: Pipeline = typed(&codebolt::translate(value))?;
    if pipeline.name.is_empty() {
        pipeline.name = default_name.map(hook::slug).unwrap_or_default();
    }
    check_name("/name", &pipeline.name)?;
    if !(1..=MOST_PARTS).contains(&(pipeline.processors.len() + pipeline.routing.len())) {
        return Err(Error::invalid("/routing", format!("give 1 to {MOST_PARTS} processors and routes in all")));
    }
    let mut known = vec!["input", "event"];
    let check_path = |known: &[&str], pointer: String, path: &Option<String>| {
        let Some(start) = path.as_ref().and_then(|path| path.split('.').next()).filter(|start| !known.contains(start))
        else {
            return Ok(());
        };
        Err(Error::invalid(
            pointer,
            format!("nothing before this is called `{}`; use {}", clip(start, 100), known.join(", ")),
        ))
    };
    for (index, step) in pipeline.processors.iter().enumerate() {
        Processor::of(step).map_err(|error| under(&format!("/processors/{index}"), error))?;
        check_path(&known, format!("/processors/{index}/input"), &step.input)?;
        known.extend(step.output.as_deref().or(step.id.as_deref()));
    }
    for (index, route) in pipeline.routing.iter().enumerate() {
        check_path(&known, format!("/routing/{index}/from"), &route.from)?;
        routes::check(route).map_err(|error| under(&format!("/routing/{index}"), error))?;
    }
    hook_for(&pipeline)?;
    Ok(pipeline)
}

fn under(parent: &str, mut error: Error) -> Error {
    error.errors.iter_mut().for_each(|fault| fault.pointer.insert_str(0, parent));
    Error::fields(Code::ValidationFailed, error.errors)
}

/// The hook that runs an active pipeline on its trigger.
pub fn trigger_hook(pipeline: &Pipeline) -> Option<Hook> {
    hook_for(pipeline).ok()?.filter(|_| pipeline.status == PipelineStatus::Active)
}

fn hook_for(pipeline: &Pipeline) -> Result<Option<Hook>> {
    let Some(trigger) = pipeline.trigger.as_deref().filter(|trigger| *trigger != "manual") else { return Ok(None) };
    let mut when = pipeline.trigger_config.clone();
    when.insert(
        "type".into(),
        TRIGGERS.iter().find(|(name, _)| *name == trigger).map_or(trigger, |known| known.1).into(),
    );
    let hook = json!({
        "name": clip(&format!("pipeline.{}", pipeline.name), 100),
        "description": format!("Runs the pipeline `{}` on its trigger", pipeline.name),
        "mode": "async",
        "when": when,
        "then": {"type": "runIngestion", "pipeline": pipeline.name},
    });
    hook::from_value(hook).map(Some).map_err(|mut error| {
        for fault in &mut error.errors {
            fault.pointer = fault.pointer.replacen("/when/type", "/trigger", 1).replacen("/when", "/triggerConfig", 1);
        }
        Error::fields(Code::ValidationFailed, error.errors)
    })
}

fn pick<'a>(values: &'a Value, path: Option<&str>, last: &'a Value) -> Result<&'a Value> {
    let Some(path) = path else { return Ok(last) };
    at_path(values, path).ok_or_else(|| Error::invalid("", format!("there is nothing at `{path}`")))
}

/// Says which part of the pipeline failed.
fn during(part: String) -> impl FnOnce(Error) -> Error {
    move |error| Error::new(error.code, format!("{part}: {error}"))
}

impl Space {
    /// Routes run after every processor has succeeded.
    pub async fn ingest(
        &self,
        pipeline: &Pipeline,
        input: Value,
        event: Option<&Event>,
        host: &dyn Host,
    ) -> Result<Ingested> {
        self.check_writer()?;
        if pipeline.status == PipelineStatus::Disabled {
            return Err(Error::new(Code::Conflict, format!("the pipeline `{}` is disabled", pipeline.name)));
        }
        let mut values = json!({"input": input, "event": event});
        values["event"]["payload"] = input.clone();
        let mut last = input;
        for (index, step) in pipeline.processors.iter().enumerate() {
            let part = format!("processor {} ({})", index + 1, step.kind);
            host.log(&part);
            let processed = async {
                let input = pick(&values, step.input.as_deref(), &last)?;
                Processor::of(step)?.run(self, input, &values, host).await
            };
            last = processed.await.map_err(during(part))?;
            if let Some(name) = step.output.as_ref().or(step.id.as_ref()) {
                values[name] = last.clone();
            }
        }
        let (space, names) = (self.clone().via(NoteOrigin::Pipeline), Names::new(&values));
        let mut done = Ingested {
            pipeline: pipeline.name.clone(),
            processed_count: pipeline.processors.len(),
            ..Ingested::default()
        };
        for (index, route) in pipeline.routing.iter().enumerate() {
            let routed = async {
                space.route(route, pick(&values, route.from.as_deref(), &last)?, &names, host, &mut done).await
            };
            routed.await.map_err(during(format!("route {}", index + 1)))?;
        }
        done.rejected.iter().for_each(|reason| host.log(&format!("a note was rejected: {reason}")));
        host.log(&format!("stored {} items", done.routed_count));
        Ok(done)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn reads_codebolts_other_spellings() {
        let read = |value| json!(super::from_value(&value, Some("p")).unwrap());
        let loose = read(json!({
            "triggers": ["onConversationEnd"],
            "processors": [{"type": "embed", "order": 2, "config": {"batch_size": 8}}, {"type": "split", "id": "chunk", "order": 1}],
            "routes": [
                {"foreach": "chunk", "write_to": "vector://docs"},
                {"write_to": {"type": "kv", "key_template": "k-${item.index}"}},
            ],
        }));
        assert_eq!((&loose["trigger"], &loose["processors"][0]["id"]), (&json!("onConversationEnd"), &json!("chunk")));
        let first = &loose["routing"][0];
        assert_eq!((&first["from"], &first["writeTo"]["collection"]), (&json!("chunk"), &json!("docs")));
        assert_eq!(loose["routing"][1]["writeTo"]["key"], "k-{{ item.index }}");
        let typed = read(json!({"routing": {"destination": "eventlog", "destination_id": "seen"}}));
        assert_eq!(typed["routing"][0]["writeTo"]["episode"], "seen");
    }

    #[test]
    fn faults_name_their_line() {
        for (text, expected) in [
            (
                "processors:\n  - type: chunkr",
                "line 2: /processors/0/type: there is no processor `chunkr`; did you mean `chunker`?",
            ),
            (
                "processors:\n  - {type: chunker, params: {chunk_siz: 1}}",
                "line 2: /processors/0/params: unknown field `chunk_siz`",
            ),
            ("processors:\n  - {type: chunker, input: chunks}", "line 2: /processors/0/input: nothing before"),
            ("routing:\n  - writeTo: {type: kv, key: '{{ a'}", "line 2: /routing/0/writeTo/key"),
            ("routing: [{writeTo: {type: note}}]\ntrigger: onNothing", "line 2: /trigger"),
        ] {
            let error = super::parse(text, Some("p")).unwrap_err();
            assert!(error.detail.starts_with(expected), "{error}");
        }
    }
}
