//! Warns a model that keeps saying or calling the same thing.

use std::time::Instant;

use async_trait::async_trait;
use hookwright_llm::{Message, Role};
use hookwright_model::{Result, text::abridge};

use super::{Fraction, Modifier};
use crate::{host::Context, prompt::Prompt};

/// Comparing takes the square of the length.
const COMPARED_BYTES: usize = 400;
const WARNING: &str =
    "Loop detected: your last replies are nearly the same. Try something else, or say what blocks you.";

options! {
    Detection {
        max_similar_messages: u8 = 3,
        similarity_threshold: Fraction = Fraction(0.8),
        time_window_ms: u64 = 60_000,
        enable_loop_prevention: bool = true,
        #[serde(skip)]
        replied_at: Vec<Instant> = Vec::new(),
        #[serde(skip)]
        was_looping: Option<bool> = None,
    }
}

#[async_trait]
impl Modifier for Detection {
    async fn modify(&mut self, _: &Context<'_>, prompt: &mut Prompt) -> Result<()> {
        let count = usize::from(self.max_similar_messages.max(2));
        let replies = prompt.messages.iter().rev().filter(|message| message.role == Role::Assistant);
        let texts: Vec<String> = replies.take(count + 1).map(|reply| gist(reply)).collect();
        let threshold = self.similarity_threshold.0;
        let repeats = |skip: usize| {
            let alike = |pair: &[String]| strsim::normalized_levenshtein(&pair[0], &pair[1]) >= threshold;
            texts.get(skip..skip + count).is_some_and(|texts| texts.windows(2).all(alike))
        };
        self.replied_at.push(Instant::now());
        let first = self.replied_at.iter().rev().nth(count - 1);
        let is_looping =
            repeats(0) && first.is_none_or(|at| at.elapsed().as_millis() <= u128::from(self.time_window_ms));
        // For an outside loop, only the transcript can tell whether it was warned.
        let was_looping = self.was_looping.replace(is_looping).unwrap_or_else(|| repeats(1));
        if is_looping && !was_looping && self.enable_loop_prevention {
            prompt.push(Message::system(WARNING));
        }
        Ok(())
    }
}

fn gist(reply: &Message) -> String {
    let calls = reply.tool_calls.iter().flat_map(|call| [&call.function.name, &call.function.arguments]);
    let whole: String = [&reply.content].into_iter().chain(calls).map(String::as_str).collect();
    abridge(&whole, COMPARED_BYTES).to_lowercase()
}
