//! Says how one prompt differs from another.

use std::{collections::HashSet, sync::Arc};

use hookwright_llm::{Message, Role};
use hookwright_model::text::abridge;

use crate::{
    api::{ProcessorChange, Slot},
    prompt::Prompt,
};

const MOST_SHOWN: usize = 20;
const LONGEST_SHOWN: usize = 4000;

/// The summary is empty if nothing changed.
pub fn describe(processor: &str, slot: Slot, before: &Prompt, after: &Prompt) -> ProcessorChange {
    let (mut said, mut added, mut removed) = (Vec::new(), Vec::new(), Vec::new());
    if before.system != after.system {
        said.push("changed the system prompt".to_owned());
        removed.push(Message::system(&before.system));
        added.push(Message::system(&after.system));
    }
    for (role, old, new) in [
        (Role::System, &before.system_context, &after.system_context),
        (Role::User, &before.user_context, &after.user_context),
    ] {
        if old != new {
            said.push(if new.starts_with(old) { "added context" } else { "changed the context" }.to_owned());
            removed.extend(old.iter().filter(|text| !new.contains(text)).map(|text| Message::new(role, &**text)));
            added.extend(new.iter().filter(|text| !old.contains(text)).map(|text| Message::new(role, &**text)));
        }
    }
    let same = before.messages.iter().zip(&after.messages).take_while(|(old, new)| Arc::ptr_eq(old, new)).count();
    let (old, new) = (&before.messages[same..], &after.messages[same..]);
    let (gone, come) = (only_in(old, new), only_in(new, old));
    let messages = |count: usize| format!("{count} message{}", if count == 1 { "" } else { "s" });
    match (gone.len(), come.len()) {
        (0, 0) => {}
        (0, count) => said.push(format!("added {}", messages(count))),
        (count, 0) => said.push(format!("removed {}", messages(count))),
        (from, to) if from == to => said.push(format!("rewrote {}", messages(to))),
        (from, to) => said.push(format!("replaced {} with {to}", messages(from))),
    }
    removed.extend(gone.into_iter().take(MOST_SHOWN).cloned());
    added.extend(come.into_iter().take(MOST_SHOWN).cloned());
    if !Arc::ptr_eq(&before.tools, &after.tools) && before.tools != after.tools {
        let names: Vec<&str> = after.tools.iter().map(|tool| tool.name.as_str()).collect();
        said.push(format!("offered the tools [{}]", names.join(", ")));
    }
    if before.metadata != after.metadata {
        said.push("changed the metadata".to_owned());
    }
    for message in added.iter_mut().chain(&mut removed) {
        message.content = abridge(&message.content, LONGEST_SHOWN).into_owned();
    }
    let (processor, summary) = (processor.to_owned(), said.join(", "));
    ProcessorChange { processor, slot, summary, added, removed, should_exit: false, error: None }
}

/// A message that no processor touched keeps its address.
fn only_in<'a>(these: &'a [Arc<Message>], others: &[Arc<Message>]) -> Vec<&'a Message> {
    let others: HashSet<_> = others.iter().map(Arc::as_ptr).collect();
    these.iter().filter(|message| !others.contains(&Arc::as_ptr(message))).map(|message| &**message).collect()
}
