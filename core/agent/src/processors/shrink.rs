//! The two processors that keep a conversation within the model's window.

use async_trait::async_trait;
use hookwright_model::Result;
use serde::Deserialize;

use super::{Flow, Fraction, Modifier, ToolProcessor};
use crate::{
    compaction::{Plan, Trim, compact},
    host::Context,
    prompt::Prompt,
};

/// The size that the last try left. Trying again is pointless until the prompt has grown by a fifth.
#[derive(Default)]
struct Floor(usize);

impl Floor {
    async fn compact(&mut self, cx: &Context<'_>, prompt: &mut Prompt, plan: Plan) -> Result<bool> {
        if prompt.tokens() < plan.goal.max(self.0 + self.0 / 5) {
            return Ok(false);
        }
        let shrank = compact(cx, prompt, &plan).await?;
        self.0 = prompt.tokens();
        Ok(shrank)
    }
}

options! {
    Compression {
        context_percentage_threshold: Fraction = Fraction(0.7),
        model_token_limit: u32 = 128_000,
        enable_compression: bool = true,
        force: bool = false,
        #[serde(skip)]
        floor: Floor = Floor(0),
    }
}

#[async_trait]
impl Modifier for Compression {
    async fn modify(&mut self, cx: &Context<'_>, prompt: &mut Prompt) -> Result<()> {
        if !self.enable_compression {
            return Ok(());
        }
        let threshold = self.context_percentage_threshold.0 * f64::from(self.model_token_limit);
        let (reason, goal) = if self.force { ("forced", 0) } else { ("threshold", threshold as usize) };
        let plan = Plan { reason, strategy: "summarize", goal, keep: 0.3, summarises: true, ..Plan::default() };
        self.floor.compact(cx, prompt, plan).await.map(drop)
    }
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Strategy {
    Simple,
    Smart,
    Summarize,
}

options! {
    Compactor {
        compact_strategy: Strategy = Strategy::Smart,
        compression_token_threshold: Fraction = Fraction(0.5),
        preserve_threshold: Fraction = Fraction(0.3),
        tool_response_token_budget: usize = 50_000,
        truncate_lines: usize = 30,
        preserve_system_messages: bool = true,
        min_preserved_user_messages: usize = 3,
        enable_verification_pass: bool = false,
        model_token_limit: u32 = 128_000,
        /// Named in the log. The agent's own model writes the summary.
        llm_role: String = "summarizer".into(),
        enable_logging: bool = false,
        #[serde(skip)]
        floor: Floor = Floor(0),
    }
}

#[async_trait]
impl ToolProcessor for Compactor {
    async fn process(&mut self, cx: &Context<'_>, prompt: &mut Prompt) -> Result<Flow> {
        let trim = Trim { budget: self.tool_response_token_budget, lines: self.truncate_lines };
        let (strategy, trim) = match self.compact_strategy {
            Strategy::Simple => ("simple", None),
            Strategy::Smart => ("smart", Some(trim)),
            Strategy::Summarize => ("summarize", Some(trim)),
        };
        let plan = Plan {
            reason: "threshold",
            strategy,
            drops_old_reads: true,
            drops_context: false,
            trim,
            goal: (self.compression_token_threshold.0 * f64::from(self.model_token_limit)) as usize,
            keep: self.preserve_threshold.0,
            keep_user_messages: self.min_preserved_user_messages,
            keep_system_messages: self.preserve_system_messages,
            summarises: self.compact_strategy == Strategy::Summarize,
            verifies: self.enable_verification_pass,
        };
        if self.floor.compact(cx, prompt, plan).await? && self.enable_logging {
            cx.host.log(&format!("{} ({strategy}) left about {} tokens", self.llm_role, prompt.tokens()));
        }
        Ok(Flow::Continue)
    }
}
