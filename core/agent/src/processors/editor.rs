//! Modifiers for what an editor or a command line says about a request.

use async_trait::async_trait;
use hookwright_model::{Result, text::abridge};
use serde_json::{Value, json};

use super::Modifier;
use crate::{host::Context, prompt::Prompt};

const LONGEST_SELECTION: usize = 16 << 10;

options! {
    Ide {
        include_active_file: bool = true,
        include_open_files: bool = true,
        include_cursor_position: bool = true,
        include_selected_text: bool = true,
        max_open_files: usize = 10,
    }
}

#[async_trait]
impl Modifier for Ide {
    async fn modify(&mut self, cx: &Context<'_>, prompt: &mut Prompt) -> Result<()> {
        let reported = prompt.metadata.get("ideContext").and_then(|ide| ide["workspaceState"]["openFiles"].as_array());
        let files: Vec<Value> = reported.cloned().unwrap_or_else(|| {
            let active = cx.request.active_file.iter().map(|path| json!({"path": path, "isActive": true}));
            active.chain(cx.request.opened_files.iter().map(|path| json!({"path": path}))).collect()
        });
        let active = files.iter().find(|file| file["isActive"] == true);
        let mut state = json!({});
        if let Some(file) = active.filter(|_| self.include_active_file) {
            state["activeFile"] = json!({"path": file["path"]});
            if self.include_cursor_position && !file["cursor"].is_null() {
                state["activeFile"]["cursor"] = file["cursor"].clone();
            }
            if let Some(selected) = file["selectedText"].as_str().filter(|_| self.include_selected_text) {
                state["activeFile"]["selectedText"] = abridge(selected, LONGEST_SELECTION).into();
            }
        }
        let others =
            files.iter().map(|file| &file["path"]).filter(|path| active.is_none_or(|file| file["path"] != **path));
        let others: Vec<_> = others.take(self.max_open_files.saturating_sub(usize::from(active.is_some()))).collect();
        if self.include_open_files && !others.is_empty() {
            state["otherOpenFiles"] = json!(others);
        }
        if state != json!({}) {
            prompt.system_context.push(format!("The user's editor, as JSON:\n{state}").into());
        }
        Ok(())
    }
}

options! {
    Invocation {
        append_raw_invocation: bool = true,
        argument_separator: String = " ".into(),
        include_command_name: bool = false,
    }
}

#[async_trait]
impl Modifier for Invocation {
    async fn modify(&mut self, _: &Context<'_>, prompt: &mut Prompt) -> Result<()> {
        let field = |key: &str| prompt.metadata.get("invocation")?[key].as_str().filter(|text| !text.is_empty());
        let Some(args) = field("args") else { return Ok(()) };
        let line = match (field("raw"), field("name")) {
            (Some(raw), _) if self.append_raw_invocation => format!("Full command: {raw}"),
            (_, Some(name)) if self.include_command_name => {
                format!("Arguments: {name}{}{args}", self.argument_separator)
            }
            _ => format!("Arguments: {args}"),
        };
        prompt.edit_request(|text| text.extend(["\n\n", &line]));
        Ok(())
    }
}
