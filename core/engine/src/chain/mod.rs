//! The sync chain: a function of a hook set, an event and an executor. It knows no store, so dry runs,
//! explanations, backtests and `hookwright test` all run the same code as a real event.

mod explain;
mod pass;
#[cfg(test)]
mod tests;
mod turn;

use std::time::Instant;

pub use explain::explain;
use hookwright_model::{
    Event, catalog,
    event::Verdict,
    hook::Action,
    matching::{Compiled, HookSet},
    patch::{BadReply, Reply},
};
use pass::Chain;

/// Carries out the actions that the chain cannot answer by itself.
pub trait Executor: Sync {
    /// `action` has its templates filled in. It must end by `deadline`.
    fn execute(
        &self,
        hook: &Compiled,
        action: &Action,
        event: &Event,
        matched: Option<&[String]>,
        deadline: Instant,
    ) -> impl Future<Output = Result<Reply, BadReply>> + Send;

    /// How many times in a row, up to `most`, this agent has already been sent back to work from `turn.end`.
    fn continues(&self, _event: &Event, _most: u32) -> impl Future<Output = u32> + Send {
        std::future::ready(0)
    }
}

/// Sets the event's decision and patches its data. The caller has derived the fields of a tool call.
pub async fn run(
    hooks: &HookSet,
    event: &mut Event,
    root: Option<&str>,
    executor: &impl Executor,
    dry_run: bool,
) -> Verdict {
    match catalog::get(&event.kind).filter(|entry| entry.sync) {
        Some(entry) => Chain::new(hooks, entry, root, executor, dry_run, event).run(event).await,
        None => Verdict::default(),
    }
}
