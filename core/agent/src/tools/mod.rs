//! The tools that a definition lists. The loop's own work on the workspace, and the host gives the others.

mod files;

use std::{collections::HashSet, sync::Arc, time::Duration};

use hookwright_llm::Tool;
use hookwright_model::{Result, decode, text::clip};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    Host, Job,
    api::Program,
    workspace::{refusal, within},
};

pub const OWN: [&str; 4] = ["read", "search", "write", "shell"];
/// The model gets to hear of a command that never ends, such as a server.
const SHELL_TIME: Duration = Duration::from_secs(600);

#[derive(Default)]
pub struct Toolbox {
    pub tools: Arc<Vec<Tool>>,
    /// Those that change nothing.
    pub readers: HashSet<String>,
}

impl Toolbox {
    pub async fn open(host: &dyn Host, entries: &[String]) -> Result<Self> {
        let (mut tools, mut readers) = (Vec::<Tool>::new(), HashSet::new());
        for entry in entries {
            let found = match own(entry) {
                Some(tool) => vec![(tool, matches!(entry.as_str(), "read" | "search"))],
                None => host.tools(entry).await?,
            };
            for (tool, only_reads) in found {
                if tools.iter().all(|other| other.name != tool.name) {
                    readers.extend(only_reads.then(|| tool.name.clone()));
                    tools.push(tool);
                }
            }
        }
        Ok(Self { tools: Arc::new(tools), readers })
    }
}

/// The error is worded for the model.
pub fn offered<'a>(tools: &'a [Tool], name: &str) -> Result<&'a Tool, String> {
    tools.iter().find(|tool| tool.name == name).ok_or_else(|| {
        let names: Vec<&str> = tools.iter().map(|tool| tool.name.as_str()).collect();
        format!("The tool `{}` is not available. The tools are: [{}]", clip(name, 100), names.join(", "))
    })
}

fn own(name: &str) -> Option<Tool> {
    let text = |description: &str| json!({"type": "string", "description": description});
    let count = |description: &str, default: usize| json!({"type": "integer", "minimum": 1, "default": default, "description": description});
    let path = text("From the workspace's folder");
    let (description, required, properties): (_, &[&str], _) = match name {
        "read" => (
            "Read a text file, or list a folder.",
            &["path"],
            json!({"path": path, "offset": count("The first line", 1), "limit": count("How many lines", files::LINES)}),
        ),
        "search" => (
            "Find the lines that match a regular expression, in files that are not hidden or ignored.",
            &["pattern"],
            json!({"pattern": text("A regular expression"), "path": text("Only in this file or folder")}),
        ),
        "write" => (
            "Create a file, or replace all of its content.",
            &["path", "content"],
            json!({"path": path, "content": text("The whole new text")}),
        ),
        "shell" => {
            ("Run a shell line in the workspace's folder.", &["command"], json!({"command": text("For /bin/sh")}))
        }
        _ => return None,
    };
    let parameters = json!({"type": "object", "properties": properties, "required": required});
    Some(Tool { name: name.into(), description: description.into(), parameters })
}

#[derive(Deserialize)]
struct Shell {
    command: String,
}

pub async fn call(host: &dyn Host, name: &str, input: Value) -> Result<Value> {
    let text = match name {
        "read" => within(host, |workspace| files::read(workspace, decode::from_value(input)?)).await?,
        "search" => within(host, |workspace| files::search(workspace, decode::from_value(input)?)).await?,
        "write" => within(host, |workspace| files::write(workspace, decode::from_value(input)?)).await?,
        "shell" => shell(host, decode::from_value(input)?).await?,
        _ => return host.call_tool(name, input).await,
    };
    Ok(text.into())
}

async fn shell(host: &dyn Host, Shell { command }: Shell) -> Result<String> {
    let cwd = Some(host.root().ok_or_else(|| refusal("there is no workspace folder"))?);
    let ran = host.command(Job { cwd, timeout: Some(SHELL_TIME), ..Job::new(&Program::new(command, None)) }).await?;
    let printed = ran.stdout + &ran.stderr;
    match ran.failure {
        Some(failure) => Err(refusal(format!("The command {failure}.\n{printed}"))),
        None if printed.is_empty() => Ok("The command succeeded, and printed nothing.".into()),
        None => Ok(printed),
    }
}
