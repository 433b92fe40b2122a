//! The processors of a pipeline.

use hookwright_llm::Finish;
use hookwright_model::{
    Code, Error, Result,
    api::memory::{GraphEdge, GraphNode, PipelineStep},
    template::Names,
    text::{clip, nearest},
    yaml::Documents,
};
use serde::Deserialize;
use serde_json::{Value, json};
use text_splitter::{Characters, ChunkConfig, TextSplitter};

use crate::{
    Host, Space,
    input::{at_path, check_batch, text_of, typed},
    models::{Asking, json_in},
};

/// Each type with what it does.
pub const PROCESSORS: [(&str, &str); 9] = [
    ("transcript", "Reads the episodic memory or session that has this id as text"),
    ("chunker", "Splits text into overlapping chunks"),
    ("parser", "Reads JSON or YAML text"),
    ("normalizer", "Trims and lower-cases text, and drops nulls"),
    ("llm_summarize", "Asks the chat model for a summary"),
    ("llm_extract", "Asks the chat model for JSON"),
    ("llm_extract_kb", "Asks the chat model for a graph's nodes and edges"),
    ("vector_embed", "Adds a vector to each item"),
    ("block", "Runs an action block"),
];
const GRAPH_TASK: &str = r#"Extract the entities and relations in the text. Answer only with JSON like
{"nodes": [{"id": "billing", "kind": "service"}], "edges": [{"from": "billing", "kind": "uses", "to": "postgres"}]}"#;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
pub enum Processor {
    Transcript {},
    Chunker {
        chunk_size: Option<usize>,
        overlap: Option<usize>,
        separator: Option<String>,
    },
    Parser {
        format: Option<Format>,
        path: Option<String>,
    },
    Normalizer(Cleaning),
    LlmSummarize(Prompt),
    LlmExtract(Prompt),
    LlmExtractKb(Prompt),
    VectorEmbed {
        model: Option<String>,
        /// The embedder chooses its own.
        #[serde(rename = "batch_size")]
        _batch_size: Option<usize>,
    },
    Block {
        #[serde(alias = "actionBlockId", alias = "actionBlockPath")]
        block: String,
        #[serde(default)]
        inputs: serde_json::Map<String, Value>,
    },
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Json,
    Yaml,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Cleaning {
    lowercase: Option<bool>,
    trim: Option<bool>,
    remove_nulls: Option<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Prompt {
    #[serde(alias = "prompt_template")]
    prompt: Option<String>,
    output_schema: Option<Value>,
    model: Option<String>,
    temperature: Option<f64>,
    max_tokens: Option<u32>,
}

fn splitter(size: Option<usize>, overlap: Option<usize>) -> Result<TextSplitter<Characters>> {
    let size = size.unwrap_or(400);
    let overlap = overlap.unwrap_or(size / 8);
    let config = ChunkConfig::new(size).with_overlap(overlap).ok().filter(|_| overlap <= size / 2);
    config
        .map(TextSplitter::new)
        .ok_or_else(|| Error::invalid("/params", "`chunk_size` must be above 0, and `overlap` at most half of it"))
}

impl Processor {
    pub fn of(step: &PipelineStep) -> Result<Self> {
        let kind = match step.kind.as_str() {
            "custom" => "block",
            "split" => "chunker",
            "embed" => "vector_embed",
            own => own,
        };
        let known = PROCESSORS.map(|(name, _)| name);
        if !known.contains(&kind) {
            let (kind, near) = (clip(kind, 100), nearest(kind, known).unwrap_or_default());
            return Err(Error::invalid("/type", format!("there is no processor `{kind}`; did you mean `{near}`?")));
        }
        let mut fields = step.inline.clone();
        fields.extend(step.params.clone());
        fields.insert("type".into(), kind.into());
        let processor = typed(&fields.into()).map_err(|error| Error::invalid("/params", error.detail))?;
        match &processor {
            Self::Chunker { chunk_size, overlap, .. } => splitter(*chunk_size, *overlap).map(drop)?,
            Self::LlmSummarize(prompt) | Self::LlmExtract(prompt) | Self::LlmExtractKb(prompt) => {
                Names::check_template(prompt.prompt.as_deref().unwrap_or_default())
                    .map_err(|fault| Error::invalid("/params", fault))?;
            }
            _ => {}
        }
        Ok(processor)
    }

    pub async fn run(self, space: &Space, input: &Value, values: &Value, host: &dyn Host) -> Result<Value> {
        match self {
            Self::Transcript {} => {
                let id = input.as_str().or(values["event"]["session"].as_str());
                let id =
                    id.ok_or_else(|| Error::invalid("", "its input must be an id, or the event must have a session"))?;
                Ok(space.transcript(id).await?.join("\n").into())
            }
            Self::Chunker { chunk_size, overlap, separator } => {
                let (text, splitter) = (text_of(input).into_owned(), splitter(chunk_size, overlap)?);
                let metadata = input.get("metadata").cloned().unwrap_or_else(|| json!({}));
                let split = move || {
                    let separator = separator.as_deref().filter(|separator| !separator.is_empty());
                    let parts =
                        separator.map_or_else(|| vec![text.as_str()], |separator| text.split(separator).collect());
                    let chunks: Vec<&str> = parts.into_iter().flat_map(|part| splitter.chunks(part)).collect();
                    check_batch("", chunks.len())?;
                    Ok(chunks
                        .iter()
                        .zip(0..)
                        .map(|(text, index)| json!({"text": text, "index": index, "metadata": metadata}))
                        .collect())
                };
                tokio::task::spawn_blocking(split).await.map_err(Error::internal)?
            }
            Self::Parser { format, path } => {
                let parsed = match (input.as_str(), format) {
                    (None, _) => Ok(input.clone()),
                    (Some(text), Some(Format::Yaml)) => Documents::read(text)
                        .map(|mut read| read.values.pop().unwrap_or_default())
                        .map_err(|fault| fault.to_string()),
                    (Some(text), _) => serde_json::from_str(text).map_err(|error| format!("this is not JSON: {error}")),
                };
                let parsed = parsed.map_err(|fault| Error::invalid("", fault))?;
                let Some(path) = path else { return Ok(parsed) };
                at_path(&parsed, &path)
                    .cloned()
                    .ok_or_else(|| Error::invalid("", format!("there is nothing at `{path}`")))
            }
            Self::Normalizer(cleaning) => Ok(cleaning.apply(input)),
            Self::LlmSummarize(prompt) => {
                Ok(prompt.ask(space, "Summarise this. Answer in plain text.", input, values).await?.0.into())
            }
            Self::LlmExtract(prompt) => {
                prompt.ask_json(space, "Extract the facts in this. Answer only with JSON.", input, values).await
            }
            Self::LlmExtractKb(prompt) => Ok(tidy_graph(&prompt.ask_json(space, GRAPH_TASK, input, values).await?)),
            Self::VectorEmbed { model, .. } => {
                let own = space.memory.embedder.model();
                match model.filter(|model| model != own && !own.ends_with(&format!("/{model}"))) {
                    Some(other) => Err(Error::invalid("", format!("this server embeds with `{own}`, not `{other}`"))),
                    None => embed(space, input, host).await,
                }
            }
            Self::Block { block, mut inputs } => {
                inputs.insert("input".into(), input.clone());
                inputs.insert("pipelineContext".into(), values.clone());
                let mut result = host.run_block(&block, inputs.into()).await?;
                Ok(result.get_mut("output").map(Value::take).unwrap_or(result))
            }
        }
    }
}

impl Cleaning {
    fn apply(&self, value: &Value) -> Value {
        let keeps = |value: &Value| !(value.is_null() && self.remove_nulls.unwrap_or(true));
        match value {
            Value::String(text) => {
                let text = if self.trim.unwrap_or(true) { text.trim() } else { text };
                if self.lowercase.unwrap_or(false) { text.to_lowercase().into() } else { text.into() }
            }
            Value::Array(items) => items.iter().filter(|item| keeps(item)).map(|item| self.apply(item)).collect(),
            Value::Object(fields) => {
                fields.iter().filter(|(_, item)| keeps(item)).map(|(key, item)| (key, self.apply(item))).collect()
            }
            other => other.clone(),
        }
    }
}

impl Prompt {
    /// A prompt that is a template places the input itself. Gives the answer, and whether it is whole.
    async fn ask(&self, space: &Space, task: &str, input: &Value, values: &Value) -> Result<(String, bool)> {
        let material = match self.prompt.as_deref() {
            Some(prompt) if hookwright_model::template::is_template(prompt) => {
                Names::new(values).with("input", input).render(prompt).map_err(|fault| Error::invalid("", fault))?
            }
            Some(prompt) => format!("{prompt}\n\n{}", text_of(input)),
            None => text_of(input).into_owned(),
        };
        let shape = self.output_schema.as_ref().map(|schema| format!("\nThe answer must fit this schema: {schema}"));
        let asking =
            Asking { model: self.model.as_deref(), max_tokens: self.max_tokens, temperature: self.temperature };
        let reply = space.ask(&[task, &shape.unwrap_or_default()].concat(), &material, asking).await?;
        Ok((reply.message.content.trim().into(), reply.finish != Finish::Length))
    }

    async fn ask_json(&self, space: &Space, task: &str, input: &Value, values: &Value) -> Result<Value> {
        let (answer, is_whole) = self.ask(space, task, input, values).await?;
        let fault = if is_whole { "is not JSON" } else { "was cut off; raise `max_tokens`" };
        let value = json_in(&answer).into_iter().max_by_key(|value| value.to_string().len()).filter(|_| is_whole);
        value.ok_or_else(|| {
            Error::new(Code::UpstreamFailed, format!("the model's answer {fault}: {}", clip(&answer, 200)))
        })
    }
}

/// Keeps the well-formed nodes, and the edges between them.
fn tidy_graph(answer: &Value) -> Value {
    let items = |key: &str| answer[key].as_array().into_iter().flatten();
    let text = |item: &Value, keys: &[&str]| keys.iter().find_map(|key| item[key].as_str()).map(String::from);
    let attributes = |item: &Value| item["attributes"].as_object().cloned().unwrap_or_default();
    let nodes = items("nodes").filter_map(|item| {
        let (id, kind) =
            (text(item, &["id", "name"])?, text(item, &["kind", "type"]).unwrap_or_else(|| "entity".into()));
        Some(GraphNode { id, kind, name: text(item, &["name"]).unwrap_or_default(), attributes: attributes(item) })
    });
    let nodes: Vec<GraphNode> = nodes.collect();
    let edges = items("edges").filter_map(|item| {
        let end = |keys| text(item, keys).filter(|id| nodes.iter().any(|node| node.id == *id));
        let (from, to, kind) = (end(&["from", "source"])?, end(&["to", "target"])?, text(item, &["kind", "type"])?);
        Some(GraphEdge { id: String::new(), kind, from, to, attributes: attributes(item) })
    });
    json!({"edges": edges.collect::<Vec<_>>(), "nodes": nodes})
}

async fn embed(space: &Space, input: &Value, host: &dyn Host) -> Result<Value> {
    let items = input.as_array().map_or(std::slice::from_ref(input), Vec::as_slice);
    check_batch("", items.len())?;
    let texts: Vec<String> = items.iter().map(|item| space.redact(&text_of(item))).collect();
    space.prepare_embedder(host).await?;
    let vectors = space.embed(&texts.iter().map(String::as_str).collect::<Vec<_>>()).await?;
    let mut embedded = items.iter().zip(texts).zip(vectors).map(|((item, text), vector)| {
        let mut fields = item.as_object().cloned().unwrap_or_default();
        let added = [("text", json!(text)), ("vector", json!(vector)), ("model", json!(space.memory.embedder.model()))];
        fields.extend(added.map(|(key, value)| (key.to_owned(), value)));
        Value::Object(fields)
    });
    Ok(if input.is_array() { embedded.collect() } else { embedded.next().unwrap_or_default() })
}
