//! The five slots. Each run makes its own processors, so that no state passes between threads.

/// A processor's options, each with its default. An unknown one is refused.
macro_rules! options {
    ($(#[$about:meta])* $name:ident { $($(#[$rule:meta])* $field:ident: $kind:ty = $default:expr,)* }) => {
        $(#[$about])*
        #[derive(serde::Deserialize)]
        #[serde(rename_all = "camelCase", deny_unknown_fields, default)]
        pub struct $name { $($(#[$rule])* $field: $kind,)* }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }
    };
}

mod arguments;
mod change;
mod conversation;
mod custom;
mod editor;
mod loops;
mod memory;
mod mentions;
mod registry;
mod shell;
mod shrink;
mod surroundings;
mod validation;

use async_trait::async_trait;
pub use change::describe;
use hookwright_model::Result;
use serde::Deserialize;

use crate::{
    api::{ProcessorChange, Slot},
    host::Context,
    prompt::Prompt,
};

/// A processor of the first three slots, which cannot end a run.
#[async_trait]
trait Modifier: Send + Sync {
    async fn modify(&mut self, cx: &Context<'_>, prompt: &mut Prompt) -> Result<()>;
}

/// A processor of the two tool slots. Before the tools run, it withholds a call by adding the call's result.
#[async_trait]
trait ToolProcessor: Send + Sync {
    async fn process(&mut self, cx: &Context<'_>, prompt: &mut Prompt) -> Result<Flow>;
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Flow {
    Continue,
    ShouldExit,
}

type Listed<T> = Vec<(&'static str, Box<T>)>;

pub struct Slots {
    modifiers: Listed<dyn Modifier>,
    pre_inference: Listed<dyn Modifier>,
    post_inference: Listed<dyn Modifier>,
    pre_tool: Listed<dyn ToolProcessor>,
    post_tool: Listed<dyn ToolProcessor>,
}

impl Slots {
    /// Runs a slot in order, and gives what each processor changed. One that exits is the last.
    pub async fn run(&mut self, slot: Slot, cx: &Context<'_>, prompt: &mut Prompt) -> Vec<ProcessorChange> {
        match slot {
            Slot::MessageModifiers => modify(&mut self.modifiers, slot, cx, prompt).await,
            Slot::PreInferenceProcessors => modify(&mut self.pre_inference, slot, cx, prompt).await,
            Slot::PostInferenceProcessors => modify(&mut self.post_inference, slot, cx, prompt).await,
            Slot::PreToolCallProcessors => process(&mut self.pre_tool, slot, cx, prompt).await,
            Slot::PostToolCallProcessors => process(&mut self.post_tool, slot, cx, prompt).await,
        }
    }
}

async fn modify(
    listed: &mut Listed<dyn Modifier>,
    slot: Slot,
    cx: &Context<'_>,
    prompt: &mut Prompt,
) -> Vec<ProcessorChange> {
    let mut changes = Vec::new();
    for (name, modifier) in listed {
        let before = prompt.clone();
        let outcome = modifier.modify(cx, prompt).await.map(|()| Flow::Continue);
        changes.extend(settle(name, slot, before, prompt, outcome));
    }
    changes
}

async fn process(
    listed: &mut Listed<dyn ToolProcessor>,
    slot: Slot,
    cx: &Context<'_>,
    prompt: &mut Prompt,
) -> Vec<ProcessorChange> {
    let mut changes = Vec::new();
    for (name, processor) in listed {
        let before = prompt.clone();
        let outcome = processor.process(cx, prompt).await;
        changes.extend(settle(name, slot, before, prompt, outcome));
        if changes.last().is_some_and(|change| change.should_exit) {
            break;
        }
    }
    changes
}

/// A processor that fails is skipped. Before the tools it may be a guard, so the calls are withheld.
fn settle(
    name: &str,
    slot: Slot,
    before: Prompt,
    prompt: &mut Prompt,
    outcome: Result<Flow>,
) -> Option<ProcessorChange> {
    let (should_exit, error) = (outcome == Ok(Flow::ShouldExit), outcome.err().map(|error| error.detail));
    if error.is_some() {
        prompt.clone_from(&before);
    }
    let did = error.as_ref().map(|error| format!("failed: {error}")).or(should_exit.then(|| "ended the run".into()));
    if let Some(did) = did.as_ref().filter(|_| slot == Slot::PreToolCallProcessors) {
        prompt.withhold(&format!("The processor {name} {did}."));
    }
    let mut change = describe(name, slot, &before, prompt);
    change.summary = [Some(change.summary).filter(|text| !text.is_empty()), did]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join(", ");
    (!change.summary.is_empty()).then_some(ProcessorChange { should_exit, error, ..change })
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
struct Fraction(f64);

impl TryFrom<f64> for Fraction {
    type Error = &'static str;

    fn try_from(value: f64) -> Result<Self, Self::Error> {
        (0.0..=1.0).contains(&value).then_some(Self(value)).ok_or("use a fraction from 0 to 1")
    }
}

fn words(list: &str) -> Vec<String> {
    list.split(' ').map(String::from).collect()
}
