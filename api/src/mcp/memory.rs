//! The memory tools, which are the same as those of our own agents.

use futures_util::FutureExt;
use hookwright_memory::tools::{READERS, call, definitions};

use super::Tool;
use crate::http::Api;

pub fn tools() -> Vec<Tool> {
    let tools = definitions().into_iter().map(|definition| {
        let name = definition.name.clone();
        let run = move |api: Api, arguments| {
            let name = name.clone();
            async move { call(&api.engine.memory(&api.caller)?, &name, &arguments).await }.boxed()
        };
        let tool = Tool::untyped(definition.name, definition.description, definition.parameters, run);
        if READERS.contains(&tool.name()) { tool.read_only() } else { tool }
    });
    tools.collect()
}
