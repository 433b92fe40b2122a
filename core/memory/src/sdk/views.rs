//! `kg.*View*`. Codebolt does not define a template's clauses, so only those with one possible meaning can be run.

use hookwright_model::{Error, Result};
use serde_json::{Value, json};

use super::{Shelf, deleted, get, graph, unsupported};
use crate::Space;

const TEMPLATES: Shelf = Shelf("view template");
const VIEWS: Shelf = Shelf("view");

pub async fn answer(space: &Space, operation: &str, params: &Value) -> Result<Value> {
    let text = |name| get::<String>(params, name);
    match operation {
        "createViewTemplate" => TEMPLATES.create(space, params).await,
        "getViewTemplate" => TEMPLATES.get(space, &text("templateId")?).await,
        "updateViewTemplate" => TEMPLATES.update(space, &text("templateId")?, &params["updates"]).await,
        "deleteViewTemplate" => deleted(space.delete_object(TEMPLATES.0, &text("templateId")?).await),
        "listViewTemplates" => {
            let wanted = &params["applicable_template_id"];
            let applies = |template: &Value| {
                wanted.is_null()
                    || template["applicable_template_ids"].as_array().is_some_and(|ids| ids.contains(wanted))
            };
            Ok(TEMPLATES.list(space).await?.into_iter().filter(applies).collect())
        }
        "createView" => {
            TEMPLATES.get(space, &text("templateId")?).await?;
            text("instanceId")?;
            VIEWS.create(space, params).await
        }
        "listViews" => {
            let graph = text("instanceId")?;
            Ok(VIEWS.list(space).await?.into_iter().filter(|view| view["instanceId"] == graph).collect())
        }
        "deleteView" => deleted(space.delete_object(VIEWS.0, &text("viewId")?).await),
        "executeView" => execute(space, &VIEWS.get(space, &text("viewId")?).await?).await,
        _ => Err(unsupported(operation)),
    }
}

async fn execute(space: &Space, view: &Value) -> Result<Value> {
    let template = TEMPLATES.get(space, &get::<String>(view, "templateId")?).await?;
    let is_used = |clause: &&str| !template[*clause].is_null() && template[*clause] != json!([]);
    let mut matched = template["match"].as_object().into_iter().flat_map(|fields| fields.keys());
    let other = ["patterns", "where", "with", "orderBy", "return"].into_iter().find(is_used);
    if let Some(clause) = other.or(matched.any(|key| key != "kind").then_some("match")) {
        let rule = "Hookwright runs only views made of `match.kind`, `skip` and `limit`";
        return Err(Error::invalid(format!("/{clause}"), rule));
    }
    let asked = json!({
        "instanceId": view["instanceId"], "kind": template["match"]["kind"],
        "offset": template["skip"], "limit": template["limit"],
    });
    graph::contents(space, "listMemoryRecords", &asked).await
}
