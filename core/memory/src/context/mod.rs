//! Context assembly: reads the chosen sources side by side, and fits what they find into a budget of tokens.

pub(crate) mod rules;
pub(crate) mod sources;

use std::{collections::HashSet, time::Duration};

use futures_util::future::join_all;
use hookwright_llm::estimate_tokens;
use hookwright_model::{
    Code, Error, Result,
    api::memory::{AssembledContext, ContextFormat, ContextRequest, ContextSource, Contribution},
    text::clip,
};

use crate::{Space, input::check_batch};

const DEFAULT_TOKENS: usize = 2000;
const DEFAULT_TIMEOUT_MS: u64 = 3000;
/// A shorter piece of an item says nothing.
const SHORTEST_PIECE: usize = 40;

impl Space {
    /// A source that cannot be read becomes a warning.
    pub async fn assemble(&self, request: ContextRequest) -> Result<AssembledContext> {
        let outcome = self.evaluate_rules(&request).await?;
        let explicit = request.explicit_memory.clone().unwrap_or_else(|| vec![sources::NOTES.into()]);
        check_batch("/explicitMemory", explicit.len())?;
        let mut seen: HashSet<&String> = outcome.excluded_memories.iter().collect();
        let names = outcome.forced_memories.iter().chain(&explicit).chain(&outcome.included_memories);
        let names: Vec<&String> = names.filter(|name| seen.insert(name)).collect();

        let variables = &rules::variables(&request);
        let patience = Duration::from_millis(request.constraints.timeout_ms.unwrap_or(DEFAULT_TIMEOUT_MS));
        let reads =
            join_all(names.iter().map(|name| self.read_named(name, variables, patience)).collect::<Vec<_>>()).await;
        let (mut found, mut warnings) = (Vec::new(), Vec::new());
        for (name, read) in names.iter().zip(reads) {
            match read {
                Ok(read) => found.push(read),
                Err(error) if error.code == Code::Internal => return Err(error),
                Err(error) => warnings.push(format!("{}: {error}", clip(name, 100))),
            }
        }
        found.retain(|(_, items)| !items.is_empty());
        found.sort_by_key(|(source, _)| (source.contribution.section, source.contribution.priority));
        found.truncate(request.constraints.max_sources.unwrap_or(usize::MAX));
        let fitted = fit(found, request.constraints.max_tokens.unwrap_or(DEFAULT_TOKENS));
        Ok(AssembledContext { applied_rules: outcome.matched_rules, warnings, ..fitted })
    }

    async fn read_named(
        &self,
        name: &str,
        variables: &serde_json::Value,
        patience: Duration,
    ) -> Result<(ContextSource, Vec<String>)> {
        let source = match self.source(name).await {
            Err(error) if error.code == Code::NotFound => return self.notes_called(name).await?.ok_or(error),
            source => source?,
        };
        if source.disabled {
            return Ok((source, Vec::new()));
        }
        let late = |_| Error::new(Code::Unavailable, format!("it took more than {} ms", patience.as_millis()));
        let items = tokio::time::timeout(patience, self.read_source(&source, variables)).await.map_err(late)??;
        Ok((source, items))
    }
}

fn line(format: ContextFormat, number: usize, item: &str) -> String {
    match format {
        ContextFormat::BulletList => format!("- {}\n", item.replace('\n', "\n  ")),
        ContextFormat::Numbered => format!("{number}. {}\n", item.replace('\n', "\n   ")),
        ContextFormat::Prose => format!("{item}\n\n"),
        ContextFormat::Json => format!("{}\n", serde_json::Value::from(item)),
    }
}

/// Headings count too. An item that does not fit is left out, unless it is the very first, which is cut short.
fn fit(found: Vec<(ContextSource, Vec<String>)>, tokens: usize) -> AssembledContext {
    let (mut context, mut seen, budget) = (AssembledContext::default(), HashSet::new(), tokens.saturating_mul(4));
    for (ContextSource { name, label, contribution: placement, .. }, items) in found {
        let memory_label = label.unwrap_or_else(|| name.clone());
        let heading = format!("{}### {memory_label}\n", if context.text.is_empty() { "" } else { "\n" });
        let (mut content, mut count) = (String::new(), 0);
        for item in
            items.into_iter().filter(|item| seen.insert(item.clone())).take(placement.max_items.unwrap_or(usize::MAX))
        {
            let room = budget.saturating_sub(context.text.len() + heading.len() + content.len());
            let line = line(placement.format, count + 1, &item);
            if line.len() <= room {
                content.push_str(&line);
                count += 1;
                continue;
            }
            context.truncated = true;
            if context.text.is_empty() && content.is_empty() && room >= SHORTEST_PIECE {
                content = format!("{}…\n", clip(&line, room - "…\n".len()));
            }
        }
        if !content.is_empty() {
            context.text.extend([heading.as_str(), &content]);
            let content = content.trim_end().into();
            context.contributions.push(Contribution {
                memory_id: name,
                memory_label,
                section: placement.section,
                content,
            });
        }
    }
    context.total_tokens = estimate_tokens(&context.text);
    context
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn never_overruns_the_budget_or_repeats_an_item() {
        let mut random = fastrand::Rng::with_seed(3);
        for tokens in 0..200 {
            let mut source = |name: &str| {
                let items = (0..5).map(|_| "é\n".repeat(random.usize(1..60))).chain(["shared".into()]).collect();
                (ContextSource { name: name.into(), ..ContextSource::default() }, items)
            };
            let context = fit(vec![source("a"), source("b")], tokens);
            assert!(context.total_tokens <= tokens && context.text.matches("shared").count() <= 1, "{context:?}");
            assert!(tokens < 15 || !context.contributions.is_empty());
        }
    }
}
