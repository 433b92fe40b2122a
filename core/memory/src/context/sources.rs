//! Context sources, and the steps with which they read the stores.

use std::sync::LazyLock;

use hookwright_model::{
    Code, Error, Result,
    api::{
        Window, check_name,
        memory::{ContextSource, EpisodeFilter, GraphFilter, KvFilter, KvPlace, NoteFilter, ReadStep, VectorQuery},
    },
};
use regex::Regex;
use serde_json::{Value, json};

use super::rules::variable;
use crate::{
    Space,
    input::{UNPAGED, text_of, typed},
};

pub const KIND: &str = "context source";
/// The source that every workspace has, unless it stores its own under this name.
pub const NOTES: &str = "notes";
const PROMOTED: &str = "promoted";
const MOST_STEPS: usize = 20;
const MOST_NOTES: usize = 200;

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$\{([\w.]+)\}").expect("a valid pattern"));

fn built_in() -> ContextSource {
    let steps = vec![ReadStep::NoteSearch { query: None, note_type: None, limit: Some(20) }];
    ContextSource {
        name: NOTES.into(),
        label: Some("Notes from earlier work".into()),
        steps,
        ..ContextSource::default()
    }
}

/// The variables that a source's steps use.
pub fn placeholders(source: &ContextSource) -> Vec<String> {
    PLACEHOLDER.captures_iter(&json!(source.steps).to_string()).map(|found| found[1].to_owned()).collect()
}

fn expand(value: &mut Value, variables: &Value) -> Result<()> {
    match value {
        Value::String(text) => {
            if let Some(missing) =
                PLACEHOLDER.captures_iter(text).find(|found| variable(variables, &found[1]).is_none())
            {
                return Err(Error::invalid("", format!("the request has no variable `{}`", &missing[1])));
            }
            let fill =
                |found: &regex::Captures| variable(variables, &found[1]).map(text_of).unwrap_or_default().into_owned();
            *text = PLACEHOLDER.replace_all(text, fill).into_owned();
            Ok(())
        }
        Value::Array(items) => items.iter_mut().try_for_each(|item| expand(item, variables)),
        Value::Object(fields) => fields.values_mut().try_for_each(|item| expand(item, variables)),
        _ => Ok(()),
    }
}

fn at_most(limit: Option<usize>) -> usize {
    limit.unwrap_or(10).clamp(1, 200)
}

impl Space {
    pub async fn sources(&self) -> Result<Vec<ContextSource>> {
        let mut sources: Vec<ContextSource> = self.read().objects(KIND, UNPAGED).await?.items;
        if sources.iter().all(|source| source.name != NOTES) {
            sources.push(built_in());
        }
        Ok(sources)
    }

    pub async fn source(&self, name: &str) -> Result<ContextSource> {
        match self.object(KIND, name).await {
            Err(error) if error.code == Code::NotFound && name == NOTES => Ok(built_in()),
            other => other,
        }
    }

    pub async fn put_source(&self, name: &str, source: ContextSource) -> Result<ContextSource> {
        check_name("/name", name)?;
        if !(1..=MOST_STEPS).contains(&source.steps.len()) {
            return Err(Error::invalid("/steps", format!("give 1 to {MOST_STEPS} steps")));
        }
        let source = ContextSource { name: name.into(), ..source };
        self.put_object(KIND, name, &source).await.map(|()| source)
    }

    pub async fn delete_source(&self, name: &str) -> Result<()> {
        self.delete_object(KIND, name).await
    }

    /// What a name that no source has stands for: the promoted notes, those of this type, or the one of this name.
    pub(crate) async fn notes_called(&self, name: &str) -> Result<Option<(ContextSource, Vec<String>)>> {
        let mut source = ContextSource { name: name.into(), ..ContextSource::default() };
        let mut notes = Vec::new();
        if name == PROMOTED {
            source.label = Some("What every session should know".into());
            notes.extend(self.read().recalled_notes(true, 0, MOST_NOTES).await?);
        } else {
            notes.extend(self.useful_notes(Some(name), MOST_NOTES).await?);
            notes.extend(self.read().note_by_name(name).await?);
        }
        let texts: Vec<String> = notes.into_iter().map(|note| note.content.text).collect();
        Ok((name == PROMOTED || !texts.is_empty()).then_some((source, texts)))
    }

    /// What a source's steps find, in their order.
    pub(crate) async fn read_source(&self, source: &ContextSource, variables: &Value) -> Result<Vec<String>> {
        let mut steps = json!(source.steps);
        expand(&mut steps, variables)?;
        let input = variable(variables, "input").and_then(Value::as_str).filter(|input| !input.trim().is_empty());
        let mut items = Vec::new();
        for step in typed::<Vec<ReadStep>>(&steps)? {
            items.extend(self.read_step(step, input.map(Into::into)).await?);
        }
        Ok(items)
    }

    async fn read_step(&self, step: ReadStep, input: Option<String>) -> Result<Vec<String>> {
        Ok(match step {
            ReadStep::NoteSearch { query, note_type: kind, limit } => {
                let notes = match query.or(input) {
                    None => self.useful_notes(kind.as_deref(), at_most(limit)).await?,
                    q => self.notes(&NoteFilter { q, kind }, Window::newest(at_most(limit))).await?.items,
                };
                notes.into_iter().map(|note| note.content.text).collect()
            }
            ReadStep::VectorSearch { collection, query, limit, min_score } => {
                let Some(text) = query.or(input) else { return Ok(Vec::new()) };
                self.refuse_to_wait()?;
                let query =
                    VectorQuery { text: Some(text), limit: Some(at_most(limit)), min_score, ..VectorQuery::default() };
                self.query_vectors(&collection, query).await?.into_iter().filter_map(|item| item.text).collect()
            }
            ReadStep::KvGet { store, namespace, keys, limit } => {
                let usual = KvPlace::default();
                let place =
                    KvPlace { store: store.unwrap_or(usual.store), namespace: namespace.unwrap_or(usual.namespace) };
                let mut records = Vec::new();
                for key in keys.iter().take(200) {
                    records.extend(self.find_record(&place, key).await?);
                }
                if keys.is_empty() {
                    let filter = KvFilter { store: Some(place.store), namespace: Some(place.namespace), prefix: None };
                    records = self.records(&filter, Window::newest(at_most(limit))).await?.items;
                }
                records.iter().map(|record| format!("{}: {}", record.key, text_of(&record.value))).collect()
            }
            ReadStep::LogSearch { episode, event_type: kind, limit } => {
                let events = self
                    .recent_events(&episode, &EpisodeFilter { kind, ..EpisodeFilter::default() }, at_most(limit))
                    .await?;
                events.iter().map(|event| format!("{}: {}", event.kind, text_of(&event.payload))).collect()
            }
            ReadStep::GraphSearch { graph, query: q, kind, limit } => {
                let graph =
                    self.graph(&graph, &GraphFilter { q, kind, around: None }, Window::newest(at_most(limit))).await?;
                let describe = |node: &hookwright_model::api::memory::GraphNode| {
                    let edges = graph.edges.iter().filter(|edge| edge.from == node.id).take(10);
                    edges.fold(format!("{} {}", node.kind, node.id), |text, edge| {
                        format!("{text}; {} {}", edge.kind, edge.to)
                    })
                };
                graph.nodes.iter().map(describe).collect()
            }
        })
    }

    /// Somebody is always waiting for a context, so a download starts in the background and this source sits out.
    fn refuse_to_wait(&self) -> Result<()> {
        let embedder = self.memory.embedder.clone();
        if !embedder.needs_download() {
            return Ok(());
        }
        tokio::spawn(async move { embedder.prepare(drop).await.inspect_err(|error| tracing::warn!(%error)) });
        Err(Error::new(Code::Unavailable, "the embedding model has not been fetched yet"))
    }
}
