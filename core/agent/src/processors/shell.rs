//! Expands `{{args}}` and `!{command}` in the system prompt that the operator wrote, and nowhere else.
//!
//! Commands are read from the definition, never from the prompt, so no text of a tool, a user or a model can run.

use std::time::Duration;

use async_trait::async_trait;
use hookwright_model::{Result, text::clip};
use serde_json::Value;

use super::{Flow, Modifier, ToolProcessor, words};
use crate::{
    api::Program,
    host::{Context, Job},
    prompt::Prompt,
    workspace::{refusal, within},
};

const MOST_OUTPUT: usize = 1 << 20;
/// With these, `find` writes files or starts other programs.
const FIND_ACTIONS: [&str; 5] = ["-delete", "-exec", "-ok", "-fprint", "-fls"];

options! {
    Templates {
        enable_shell_execution: bool = false,
        max_execution_time: u32 = 10_000,
        working_directory: String = ".".into(),
        allowed_commands: Vec<String> = words("ls pwd echo cat head tail grep find wc"),
        blocked_commands: Vec<String> = words("rm del format sudo su chmod chown kill killall"),
        /// The template, and what stands in the prompt for it.
        #[serde(skip)]
        expanded: Option<(String, String)> = None,
    }
}

#[async_trait]
impl Modifier for Templates {
    async fn modify(&mut self, cx: &Context<'_>, prompt: &mut Prompt) -> Result<()> {
        let first_time = || {
            let modifiers = cx.agent.processors.message_modifiers.iter();
            let custom = modifiers.filter_map(|entry| entry["CoreSystemPromptModifier"]["customSystemPrompt"].as_str());
            let mut written = custom.rev().chain([cx.agent.instructions.as_str()]);
            written.find(|text| prompt.system.starts_with(text)).map(|text| (text.to_owned(), text.to_owned()))
        };
        let Some((template, shown)) = self.expanded.clone().or_else(first_time) else { return Ok(()) };
        if prompt.system.starts_with(&shown) {
            let args = prompt.metadata.get("args").and_then(Value::as_str).unwrap_or_default();
            let text = self.expand(cx, &template, args).await;
            prompt.system.replace_range(..shown.len(), &text);
            self.expanded = Some((template, text));
        }
        Ok(())
    }
}

#[async_trait]
impl ToolProcessor for Templates {
    async fn process(&mut self, cx: &Context<'_>, prompt: &mut Prompt) -> Result<Flow> {
        self.modify(cx, prompt).await.map(|()| Flow::Continue)
    }
}

impl Templates {
    async fn expand(&self, cx: &Context<'_>, mut rest: &str, args: &str) -> String {
        let mut text = String::new();
        while let Some((before, line, after)) = next_command(rest).filter(|_| self.enable_shell_execution) {
            text.push_str(&before.replace("{{args}}", args));
            text.push_str(&self.output(cx, line).await.unwrap_or_else(|error| format!("[`{line}` failed: {error}]")));
            rest = after;
        }
        text + &rest.replace("{{args}}", args)
    }

    /// No shell is involved, so `;`, `>` and `$(...)` are plain arguments.
    async fn output(&self, cx: &Context<'_>, line: &str) -> Result<String> {
        let words = shlex::split(line).unwrap_or_default();
        let (name, args) = words.split_first().ok_or_else(|| refusal("it is empty, or a quote is left open"))?;
        let acts = name == "find" && args.iter().any(|arg| FIND_ACTIONS.iter().any(|action| arg.starts_with(action)));
        if !self.allowed_commands.contains(name) || self.blocked_commands.contains(name) || acts {
            return Err(refusal("this command is not allowed"));
        }
        if line.contains("{{args}}") {
            return Err(refusal("`{{args}}` cannot be part of a command"));
        }
        let folder = self.working_directory.clone();
        let folder = within(cx.host, move |workspace| workspace.resolve(&folder)).await?;
        let program = Program::new(name.clone(), Some(args.to_vec()));
        let timeout = Some(Duration::from_millis(self.max_execution_time.into()));
        let ran = cx.host.command(Job { cwd: Some(&folder), timeout, ..Job::new(&program) }).await?;
        match ran.failure {
            Some(failure) => Err(refusal(format!("it {failure}"))),
            None => Ok(clip(ran.stdout.trim_end(), MOST_OUTPUT).to_owned()),
        }
    }
}

/// The text before the first `!{...}`, inside it and after it. Braces inside it come in pairs.
fn next_command(text: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = text.split_once("!{")?;
    let mut depth = 1;
    let end = rest.bytes().position(|byte| {
        depth += i32::from(byte == b'{') - i32::from(byte == b'}');
        depth == 0
    })?;
    Some((before, &rest[..end], &rest[end + 1..]))
}
