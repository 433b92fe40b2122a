//! `vector-pruner`.

use std::collections::HashSet;

use hookwright_model::{Error, Result, api::Paging};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Host, Space, input::digest};

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Params {
    collection: Option<String>,
    max_age_days: Option<f64>,
    max_items: Option<usize>,
    keep_duplicates: bool,
    dry_run: bool,
}

pub async fn run(space: &Space, params: Params, host: &dyn Host) -> Result<Value> {
    let days = params.max_age_days.unwrap_or(90.0);
    if days < 0.0 {
        return Err(Error::invalid("/maxAgeDays", "use 0 or more"));
    }
    let name = params.collection.as_deref().unwrap_or(super::diffs::COLLECTION);
    let (mut kept, mut removed, mut texts, mut after) = (0, 0, HashSet::new(), None);
    // A schedule may come round before the first commit has been embedded.
    let mut more = params.collection.is_some() || space.collections().await?.iter().any(|known| known.name == name);
    let now = hookwright_store::now();
    while more {
        let page = space.vector_items(name, Paging { limit: Some(1000), after }.window()?).await?;
        let mut doomed = Vec::new();
        for item in &page.items {
            let is_old = (now - item.updated_at).as_seconds_f64() >= days * 86_400.0;
            let is_repeat =
                !params.keep_duplicates && item.text.as_ref().is_some_and(|text| !texts.insert(digest(text)));
            if is_old || is_repeat || params.max_items.is_some_and(|most| kept >= most) {
                doomed.push(item.id.as_str());
            } else {
                kept += 1;
            }
        }
        removed += doomed.len();
        if !params.dry_run && !doomed.is_empty() {
            space.delete_vectors(name, &doomed).await?;
        }
        (more, after) = (page.next.is_some(), page.next);
    }
    host.log(&format!("{name}: {} {removed}, kept {kept}", if params.dry_run { "would remove" } else { "removed" }));
    Ok(json!({"removed": removed, "kept": kept}))
}
