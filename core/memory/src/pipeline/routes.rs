//! Writes a pipeline's results to the stores.

use hookwright_model::{
    Error, Result,
    api::memory::{
        Destination, EpisodicEventIn, Ingested, KvPlace, NoteIn, NoteOp, PipelineRoute, VectorIn, VectorsIn,
    },
    template::Names,
};
use serde_json::Value;

use crate::{
    Host, Space,
    input::{check_batch, text_of, typed},
    notes::name_for,
};

/// The field that names each item, with its template.
fn naming(destination: &Destination) -> Option<(&'static str, &str)> {
    match destination {
        Destination::Kv { key, .. } => Some(("key", key)),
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
                    self.put_record(place, &name.unwrap_or_default(), item.clone()).await?;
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
                    let id = name.or_else(|| item["id"].as_str().or(item["uri"].as_str()).map(Into::into));
                    let vector: Option<Vec<f32>> = typed(&item["vector"])?;
                    let text = (vector.is_none() || item["text"].is_string()).then(|| self.redact(&text_of(item)));
                    vectors.model =
                        vectors.model.or(item["model"].as_str().filter(|_| vector.is_some()).map(Into::into));
                    vectors.items.push(VectorIn { id, text, vector, metadata: metadata.unwrap_or_default() });
                }
            }
        }
        if let Destination::Vector { collection, .. } = &route.write_to
            && !vectors.items.is_empty()
        {
            if vectors.items.iter().any(|item| item.vector.is_none()) {
                self.prepare_embedder(host).await?;
            }
            self.put_vectors(collection, vectors).await?;
        }
        Ok(())
    }
}
