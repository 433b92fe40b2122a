//! Modifiers that add what memory holds.

use async_trait::async_trait;
use hookwright_llm::Message;
use hookwright_model::{
    Result,
    api::memory::{AssembledContext, ContextConstraints, ContextRequest, Fields},
};
use serde::Deserialize;
use serde_json::json;

use super::Modifier;
use crate::{host::Context, prompt::Prompt, workspace::refusal};

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Speaker {
    #[default]
    System,
    User,
}

/// The operator's `variables` outrank those that describe the run.
fn request(cx: &Context<'_>, variables: &Fields, constraints: ContextConstraints) -> ContextRequest {
    let mut scope_variables = Fields::new();
    scope_variables.insert("agent".into(), json!({"agent_name": cx.agent.name}));
    scope_variables.insert("thread".into(), json!({"thread_id": cx.thread}));
    scope_variables.extend(variables.clone());
    ContextRequest { input: Some(cx.request.instruction.clone()), scope_variables, constraints, ..Default::default() }
}

async fn assemble(cx: &Context<'_>, request: ContextRequest) -> Result<AssembledContext> {
    let found = cx.host.assemble(request).await?;
    found.warnings.iter().for_each(|warning| cx.host.log(&format!("a memory was left out: {warning}")));
    Ok(found)
}

/// Adds a message at the very end, unless nothing was found.
fn append(prompt: &mut Prompt, speaker: Speaker, heading: &str, found: &AssembledContext) {
    let text = format!("## {heading}\n\n{}", found.text.trim_end());
    match speaker {
        _ if found.text.is_empty() => {}
        Speaker::System => prompt.push(Message::system(text)),
        Speaker::User => prompt.push(Message::user(text)),
    }
}

options! {
    Assembly {
        scope: String = "workspace".into(),
        include_memory: bool = true,
        scope_variables: Fields = Fields::new(),
        additional_variables: Fields = Fields::new(),
        explicit_memory: Option<Vec<String>> = None,
        rule_engine_ids: Option<Vec<String>> = None,
        constraints: ContextConstraints = ContextConstraints::default(),
        include_user_input: bool = true,
        message_role: Speaker = Speaker::System,
        validate_before_assembly: bool = false,
        /// Text with `{label}` and `{content}`.
        format_contribution: Option<String> = None,
    }
}

#[async_trait]
impl Modifier for Assembly {
    async fn modify(&mut self, cx: &Context<'_>, prompt: &mut Prompt) -> Result<()> {
        if !self.include_memory {
            return Ok(());
        }
        let mut wanted = ContextRequest {
            additional_variables: self.additional_variables.clone(),
            explicit_memory: self.explicit_memory.clone(),
            rule_engine_ids: self.rule_engine_ids.clone(),
            ..request(cx, &self.scope_variables, self.constraints)
        };
        wanted.input.take_if(|_| !self.include_user_input);
        wanted.scope_variables.entry("namespace").or_insert_with(|| json!(self.scope));
        let found = assemble(cx, wanted).await?;
        if self.validate_before_assembly && !found.warnings.is_empty() {
            return Err(refusal(found.warnings.join("; ")));
        }
        let sections = self.format_contribution.as_ref().map_or(found.text, |format| {
            let parts = found.contributions.iter();
            let parts =
                parts.map(|part| format.replace("{label}", &part.memory_label).replace("{content}", &part.content));
            parts.collect::<Vec<_>>().join("\n\n")
        });
        let zone = match self.message_role {
            Speaker::System => &mut prompt.system_context,
            Speaker::User => &mut prompt.user_context,
        };
        zone.extend((!sections.is_empty()).then(|| format!("## Assembled Context\n\n{}", sections.trim_end()).into()));
        Ok(())
    }
}

options! {
    Rules {
        scope_variables: Fields = Fields::new(),
        rule_engine_ids: Option<Vec<String>> = None,
        message_role: Speaker = Speaker::System,
        constraints: ContextConstraints = ContextConstraints::default(),
    }
}

#[async_trait]
impl Modifier for Rules {
    async fn modify(&mut self, cx: &Context<'_>, prompt: &mut Prompt) -> Result<()> {
        let (explicit_memory, rule_engine_ids) = (Some(Vec::new()), self.rule_engine_ids.clone());
        let wanted =
            ContextRequest { explicit_memory, rule_engine_ids, ..request(cx, &self.scope_variables, self.constraints) };
        append(prompt, self.message_role, "Rule-Based Context", &assemble(cx, wanted).await?);
        Ok(())
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Named {
    memory_names: Vec<String>,
    #[serde(default)]
    scope_variables: Fields,
    #[serde(default)]
    auto_resolve_variables: bool,
    #[serde(default)]
    message_role: Speaker,
    #[serde(default)]
    constraints: ContextConstraints,
}

#[async_trait]
impl Modifier for Named {
    async fn modify(&mut self, cx: &Context<'_>, prompt: &mut Prompt) -> Result<()> {
        let mut variables = if self.auto_resolve_variables { prompt.metadata.clone() } else { Fields::new() };
        variables.extend(self.scope_variables.clone());
        let (explicit_memory, rule_engine_ids) = (Some(self.memory_names.clone()), Some(Vec::new()));
        let wanted = ContextRequest { explicit_memory, rule_engine_ids, ..request(cx, &variables, self.constraints) };
        append(prompt, self.message_role, "Memory", &assemble(cx, wanted).await?);
        Ok(())
    }
}
