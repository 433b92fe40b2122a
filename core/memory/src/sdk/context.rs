//! `contextAssembly.*`, `contextRuleEngine.*` and `persistentMemory.*`, in the spellings of both Codebolt's types and
//! its documentation.

use hookwright_llm::estimate_tokens;
use hookwright_model::{
    Error, Result,
    api::memory::{ContextRequest, ContextRule, ContextRules, ContextSource},
    hook::slug,
};
use serde_json::{Value, json};

use super::{deleted, get, merged, only, unsupported, validation};
use crate::{
    Space,
    context::{rules::variables, sources::placeholders},
    input::typed,
};

const STEPS: [&str; 5] = ["note_search", "vector_search", "kv_get", "log_search", "graph_search"];

fn request(params: &Value) -> Result<ContextRequest> {
    let mut fields =
        only(params, &["scope_variables", "additional_variables", "explicit_memory", "rule_engine_ids", "constraints"]);
    fields["input"] = params["input"].as_str().or(params["input"]["text"].as_str()).into();
    typed(&fields)
}

async fn evaluate(space: &Space, params: &Value) -> Result<Value> {
    let outcome = space.evaluate_rules(&request(params)?).await?;
    Ok(json!({
        "matched_rules": outcome.matched_rules,
        "included_memories": outcome.included_memories,
        "excluded_memories": outcome.excluded_memories,
        "forced_memories": outcome.forced_memories,
    }))
}

pub async fn assembly(space: &Space, operation: &str, params: &Value) -> Result<Value> {
    Ok(match operation {
        "getContext" => {
            let began = std::time::Instant::now();
            let context = space.assemble(request(params)?).await?;
            let contributions = context.contributions.iter().map(|part| {
                let tokens = estimate_tokens(&part.content);
                json!({"memory_id": part.memory_id, "memory_label": part.memory_label, "content": part.content, "format": "markdown", "tokens": tokens})
            });
            json!({"context": {
                "contributions": contributions.collect::<Vec<_>>(),
                "text": context.text,
                "total_tokens": context.total_tokens,
                "assembly_time_ms": began.elapsed().as_millis() as u64,
                "applied_rules": context.applied_rules,
                "warnings": context.warnings,
            }})
        }
        "validate" => {
            let checked = async {
                for name in request(params)?.explicit_memory.unwrap_or_default() {
                    space.source(&name).await?;
                }
                evaluate(space, params).await
            };
            validation(checked.await)
        }
        "evaluateRules" => evaluate(space, params).await?,
        "listMemoryTypes" => {
            json!({"memoryTypes": space.sources().await?.into_iter().map(source_out).collect::<Vec<_>>()})
        }
        "getRequiredVariables" => {
            let (mut scope, mut additional) = (Vec::new(), json!({}));
            for name in get::<Vec<String>>(params, "memory_names")? {
                for path in
                    placeholders(&space.source(&name).await?).into_iter().filter(|path| !path.starts_with("input"))
                {
                    match path.strip_prefix("addVar.") {
                        Some(name) => additional[name] = json!({"required": true}),
                        None => scope.push(path.trim_start_matches("scope.").to_owned()),
                    }
                }
            }
            json!({"scope_variables": scope, "additional_variables": additional})
        }
        _ => return Err(unsupported(operation)),
    })
}

/// The `id` that a definition gives itself, or else one made from its name.
fn id_of(fields: &Value) -> String {
    ["id", "name", "label"].into_iter().find_map(|key| fields[key].as_str()).map(slug).unwrap_or_default()
}

fn rule_in(rule: &Value) -> Result<ContextRule> {
    let mut fields = only(rule, &["name", "priority", "when", "any", "include", "exclude", "force"]);
    fields["disabled"] = (rule["enabled"] == false || rule["disabled"] == true).into();
    let list = match rule["action"].as_str() {
        None | Some("include") => "include",
        Some("exclude") => "exclude",
        Some("force_include") => "force",
        Some(other) => {
            return Err(Error::invalid(
                "/action",
                format!("`{other}` is not supported; use include, exclude or force_include"),
            ));
        }
    };
    let spellings = [
        ("when", rule.get("conditions").cloned()),
        ("any", rule.get("condition_logic").map(|logic| json!(logic == "or"))),
        ("priority", rule["order"].as_i64().map(|order| json!(order.saturating_neg()))),
        (list, rule["then"].get("add_memories").or(rule["action_config"].get("memory_ids")).cloned()),
    ];
    typed(&merged(fields, &spellings.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()))
}

fn rules_out(set: ContextRules) -> Value {
    merged(json!({"id": set.name, "enabled": !set.disabled}), &only(&json!(set), &["name", "description", "rules"]))
}

pub async fn rules(space: &Space, operation: &str, params: &Value) -> Result<Value> {
    let id = || get::<String>(params, "id");
    let fields = match operation {
        "create" => params.clone(),
        "update" => merged(rules_out(space.rule_set(&id()?).await?), params),
        "get" => return Ok(json!({"ruleEngine": rules_out(space.rule_set(&id()?).await?)})),
        "delete" => return deleted(space.delete_rule_set(&id()?).await),
        "list" => {
            return Ok(json!({"ruleEngines": space.rule_sets().await?.into_iter().map(rules_out).collect::<Vec<_>>()}));
        }
        "evaluate" => return evaluate(space, params).await,
        "getPossibleVariables" => {
            return Ok(json!({"variables": [{"name": "input.text"}, {"name": "scope.*"}, {"name": "addVar.*"}]}));
        }
        _ => return Err(unsupported(operation)),
    };
    let rules = get::<Vec<Value>>(&fields, "rules")?.iter().map(rule_in).collect::<Result<_>>()?;
    let set = ContextRules {
        name: String::new(),
        description: get(&fields, "description")?,
        disabled: fields["enabled"] == false,
        rules,
    };
    Ok(json!({"ruleEngine": rules_out(space.put_rule_set(&id_of(&fields), set).await?)}))
}

/// The types give one `retrieval`, and the documentation a `pipeline` of steps.
fn steps_in(retrieval: &Value) -> Result<Value> {
    if let Some(steps) = retrieval["pipeline"].as_array() {
        let step = |step: &Value| {
            let mut flat = merged(step.clone(), &step["params"]);
            flat.as_object_mut()
                .into_iter()
                .for_each(|fields| fields.retain(|key, _| !matches!(key.as_str(), "id" | "params" | "output")));
            flat
        };
        return Ok(steps.iter().map(step).collect());
    }
    let (id, query, limit) = (&retrieval["source_id"], &retrieval["query_template"], &retrieval["limit"]);
    Ok(match get::<String>(retrieval, "source_type")?.as_str() {
        "vectordb" => json!([{"type": "vector_search", "collection": id, "query": query, "limit": limit}]),
        "kv" => json!([{"type": "kv_get", "store": id, "limit": limit}]),
        "eventlog" => json!([{"type": "log_search", "episode": id, "limit": limit}]),
        "kg" => json!([{"type": "graph_search", "graph": id, "query": query, "limit": limit}]),
        _ => return Err(Error::invalid("/retrieval/source_type", "use vectordb, kv, eventlog or kg")),
    })
}

fn source_in(fields: &Value) -> Result<ContextSource> {
    let mut contribution = only(&fields["contribution"], &["section", "priority", "format", "max_items", "maxItems"]);
    if matches!(contribution["format"].as_str(), Some("text" | "markdown")) {
        contribution["format"] = "prose".into();
    }
    let disabled = fields["status"].as_str().is_some_and(|status| status != "active");
    typed(
        &json!({"label": fields["label"], "disabled": disabled, "steps": steps_in(&fields["retrieval"])?, "contribution": contribution}),
    )
}

fn source_out(ContextSource { name, label, disabled, steps, contribution }: ContextSource) -> Value {
    let (label, status) = (label.unwrap_or_else(|| name.clone()), if disabled { "disabled" } else { "active" });
    json!({"id": name, "label": label, "status": status, "retrieval": {"pipeline": steps}, "contribution": contribution})
}

pub async fn sources(space: &Space, operation: &str, params: &Value) -> Result<Value> {
    let id = || get::<String>(params, "memoryId");
    let source = match operation {
        "create" => space.put_source(&id_of(params), source_in(params)?).await?,
        "update" => {
            space.put_source(&id()?, source_in(&merged(source_out(space.source(&id()?).await?), params))?).await?
        }
        "get" => space.source(&id()?).await?,
        "delete" => return deleted(space.delete_source(&id()?).await),
        "list" => {
            let sources =
                space.sources().await?.into_iter().filter(|source| !(source.disabled && params["activeOnly"] == true));
            return Ok(json!({"memories": sources.map(source_out).collect::<Vec<_>>()}));
        }
        "executeRetrieval" => {
            let additional_variables = get::<Option<_>>(params, "context")?.unwrap_or_default();
            let request =
                ContextRequest { input: get(params, "query")?, additional_variables, ..ContextRequest::default() };
            let items = space.read_source(&space.source(&id()?).await?, &variables(&request)).await?;
            return Ok(json!({"result": {"success": true, "data": items}}));
        }
        "validate" => return Ok(validation(source_in(&params["memory"]))),
        "getStepSpecs" => return Ok(json!({"specs": STEPS.map(|step| json!({"type": step}))})),
        _ => return Err(unsupported(operation)),
    };
    Ok(json!({"memory": source_out(source)}))
}
