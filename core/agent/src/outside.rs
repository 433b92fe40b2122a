//! One slot, for a loop that runs elsewhere.

use std::sync::Arc;

use hookwright_llm::{Message, Role};
use hookwright_model::Result;

use crate::{
    Host,
    api::{AgentDefinition, Slot, SlotIn, SlotOut},
    host::Context,
    processors::Slots,
    prompt::Prompt,
    tools::Toolbox,
};

/// `id` names this call in recordings.
pub async fn run_slot(
    host: &dyn Host,
    agent: &AgentDefinition,
    slot: Slot,
    given: SlotIn,
    id: &str,
) -> Result<SlotOut> {
    let SlotIn { mut messages, tools, mut request } = given;
    let leading = messages.iter().take_while(|message| message.role == Role::System).count();
    let mut system: Vec<String> = messages.drain(..leading).map(|message| message.content).collect();
    if system.is_empty() && slot == Slot::MessageModifiers {
        system.push(agent.instructions.clone());
    }
    if !request.instruction.is_empty() {
        messages.push(Message::user(&request.instruction));
    }
    let tools = match tools {
        Some(tools) => Arc::new(tools),
        None => Toolbox::open(host, &agent.tools).await?.tools,
    };
    let mut prompt =
        Prompt { system: system.join("\n\n"), tools, metadata: request.metadata.clone(), ..Prompt::default() };
    prompt.set_messages(messages.into_iter().map(Arc::new).collect());
    // Before inference no call is pending: one without a result is a gap in the history.
    if matches!(slot, Slot::MessageModifiers | Slot::PreInferenceProcessors) {
        prompt.pair();
    }
    request.instruction = prompt.request_text().to_owned();

    let thread = request.thread_id.as_deref().unwrap_or(id);
    let cx = Context {
        host,
        agent,
        request: &request,
        thread,
        run: id,
        turn: 0.into(),
        tokens: 0.into(),
        written: Default::default(),
    };
    let changes = Slots::of(agent)?.run(slot, &cx, &mut prompt).await;

    let (tool_calls, mut after_results) = (prompt.pending(), Vec::new());
    if let Some(reply) = prompt.reply().filter(|_| !tool_calls.is_empty()) {
        let notes = prompt.messages.extract_if(reply + 1.., |message| message.role != Role::Tool);
        after_results.extend(notes.map(Arc::unwrap_or_clone));
    }
    let can_exit = matches!(slot, Slot::PreToolCallProcessors | Slot::PostToolCallProcessors);
    Ok(SlotOut {
        messages: prompt.head().into_iter().chain(prompt.messages.into_iter().map(Arc::unwrap_or_clone)).collect(),
        tools: Arc::unwrap_or_clone(prompt.tools),
        tool_calls,
        after_results,
        metadata: prompt.metadata,
        should_exit: can_exit.then(|| changes.iter().any(|change| change.should_exit)),
        changes,
    })
}
