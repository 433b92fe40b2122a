//! Writes a pipeline's results to the stores.

use std::collections::HashSet;

use hookwright_model::{
    Code, Error, Result,
    api::memory::{
        Destination, EpisodicEventIn, Ingested, KvPlace, NoteIn, NoteOp, PipelineRoute, VectorIn, VectorsIn,
    },
    template::Names,
};
use serde_json::{Value, json};

use crate::{
    Host, Space,
    input::{check_batch, digest, text_of, typed},
    notes::name_for,
};

/// How many ids past the end of a list are tried at a time.
const PROBE: usize = 64;

fn own_id(item: &Value) -> Option<String> {
    item["id"].as_str().or(item["uri"].as_str()).map(Into::into)
}

/// The field that names each item, with its template.
fn naming(destination: &Destination) -> Option<(&'static str, &str)> {
    match destination {
        Destination::Kv { key, .. } => Some(("key", key.as_deref()?)),
        Destination::Vector { id, .. } => Some(("id", id.as_deref()?)),
        Destination::Note { name } => Some(("name", name.as_deref()?)),
        Destination::Graph { .. } | Destination::Log { .. } => None,
    }
}

pub fn check(route: &PipelineRoute) -> Result<()> {
    if let Some(condition) = &route.condition {
        Names::check_condition(condition).map_err(|fault| Error::invalid("/condition", fault))?;
    }
    let Some((field, template)) = naming(&route.write_to) else { return Ok(()) };
    Names::check_template(template).map_err(|fault| Error::invalid(format!("/writeTo/{field}"), fault))
}

/// The items that pass the route's condition, each with its name if the route gives one.
fn select<'a>(
    route: &PipelineRoute,
    value: &'a Value,
    names: &Names,
) -> Result<Vec<(&'a Value, Option<String>)>, String> {
    let is_list_of_vectors = value.is_array() && matches!(route.write_to, Destination::Vector { .. });
    let items = match route.foreach || is_list_of_vectors {
        true => value.as_array().ok_or("`foreach` needs a list")?.as_slice(),
        false => std::slice::from_ref(value),
    };
    let mut selected = Vec::new();
    for item in items {
        let names = names.with("item", item);
        if route.condition.as_ref().map_or(Ok(true), |condition| names.holds(condition))? {
            selected.push((item, naming(&route.write_to).map(|(_, template)| names.render(template)).transpose()?));
        }
    }
    Ok(selected)
}

impl Space {
    pub(super) async fn route(
        &self,
        route: &PipelineRoute,
        value: &Value,
        names: &Names,
        host: &dyn Host,
        done: &mut Ingested,
    ) -> Result<()> {
        check_batch("", value.as_array().filter(|_| route.foreach).map_or(1, Vec::len))?;
        let items = select(route, value, names).map_err(|fault| Error::invalid("", fault))?;
        done.routed_count += items.len();
        let mut vectors = VectorsIn::default();
        for (item, name) in items {
            let metadata = item["metadata"].as_object().cloned();
            match &route.write_to {
                Destination::Kv { store, namespace, .. } => {
                    let place = KvPlace { store: store.clone(), namespace: namespace.clone() };
                    let key = name.or_else(|| own_id(item)).unwrap_or_else(|| digest(text_of(item).as_bytes()));
                    self.put_record(place, &key, item.clone()).await?;
                }
                Destination::Graph { graph } => drop(self.put_graph(graph, typed(item)?).await?),
                Destination::Log { episode, event_type } => {
                    let kind = event_type.clone().unwrap_or_else(|| "ingested".into());
                    self.append(episode, EpisodicEventIn { kind, payload: item.clone(), ..EpisodicEventIn::default() })
                        .await?;
                }
                Destination::Note { .. } => {
                    let name = name.as_deref().map(name_for);
                    let decision = self
                        .propose(NoteIn { text: text_of(item).into(), name, metadata, ..NoteIn::default() })
                        .await?;
                    if decision.op == NoteOp::Reject {
                        done.routed_count -= 1;
                        done.rejected.push(decision.reason);
                    }
                }
                Destination::Vector { .. } => {
                    let id = name.or_else(|| own_id(item));
                    let vector: Option<Vec<f32>> = typed(&item["vector"])?;
                    let text = (vector.is_none() || item["text"].is_string()).then(|| self.redact(&text_of(item)));
                    vectors.model =
                        vectors.model.or(item["model"].as_str().filter(|_| vector.is_some()).map(Into::into));
                    vectors.items.push(VectorIn { id, text, vector, metadata: metadata.unwrap_or_default() });
                }
            }
        }
        let Destination::Vector { collection, id } = &route.write_to else { return Ok(()) };
        let written: HashSet<String> = vectors.items.iter().filter_map(|item| item.id.clone()).collect();
        if !vectors.items.is_empty() {
            if vectors.items.iter().any(|item| item.vector.is_none()) {
                self.prepare_embedder(host).await?;
            }
            self.put_vectors(collection, vectors).await?;
        }
        match (id.as_deref().filter(|id| id.contains("item.index")), value.as_array()) {
            (Some(template), Some(list)) => self.drop_tail(collection, template, names, list, &written).await,
            _ => Ok(()),
        }
    }

    /// A text that has become shorter would leave its old last chunks behind, under the ids of the next indexes.
    async fn drop_tail(
        &self,
        collection: &str,
        template: &str,
        names: &Names,
        list: &[Value],
        written: &HashSet<String>,
    ) -> Result<()> {
        if list.iter().enumerate().any(|(at, item)| item["index"] != at) {
            return Ok(());
        }
        let like = list.last().filter(|item| item.is_object()).cloned().unwrap_or_else(|| json!({}));
        for start in (list.len()..).step_by(PROBE) {
            let id_at = |index: usize| {
                let mut item = like.clone();
                item["index"] = index.into();
                names.with("item", &item).render(template).ok().filter(|id| !written.contains(id))
            };
            let ids: Vec<String> = (start..start + PROBE).filter_map(id_at).collect();
            match self.delete_vectors(collection, &ids.iter().map(String::as_str).collect::<Vec<_>>()).await {
                Err(error) if error.code != Code::NotFound => return Err(error),
                Ok(0) | Err(_) => break,
                Ok(_) => {}
            }
        }
        Ok(())
    }
}
