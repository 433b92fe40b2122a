//! `read`, `search` and `write`.

use std::fs;

use hookwright_model::{Result, text::clip};
use regex::RegexBuilder;
use serde::Deserialize;

use crate::workspace::{Workspace, file_error, label, refusal};

pub const LINES: usize = 2000;
const LARGEST_FILE: u64 = 16 << 20;
const MOST_MATCHES: usize = 200;

#[derive(Deserialize)]
pub struct Read {
    path: String,
    offset: Option<usize>,
    limit: Option<usize>,
}

pub fn read(workspace: &Workspace, Read { path, offset, limit }: Read) -> Result<String> {
    let path = workspace.resolve(&path)?;
    let text = if path.is_dir() {
        workspace.entries(&path).iter().map(|entry| label(entry) + "\n").collect()
    } else {
        workspace.read(&path, LARGEST_FILE)?
    };
    let mut lines = text.split_inclusive('\n').skip(offset.unwrap_or(1).saturating_sub(1));
    let shown: String = lines.by_ref().take(limit.unwrap_or(LINES)).collect();
    Ok(match lines.count() {
        0 => shown,
        more => format!("{shown}[{more} more lines; read on with `offset`]"),
    })
}

#[derive(Deserialize)]
pub struct Search {
    pattern: String,
    path: Option<String>,
}

pub fn search(workspace: &Workspace, Search { pattern, path }: Search) -> Result<String> {
    let pattern =
        RegexBuilder::new(&pattern).size_limit(1 << 20).build().map_err(|error| refusal(error.to_string()))?;
    let mut found = Vec::new();
    for file in workspace.files(&workspace.resolve(path.as_deref().unwrap_or("."))?) {
        let Ok(text) = workspace.read(&file, LARGEST_FILE) else { continue };
        for (index, line) in text.lines().enumerate().filter(|(_, line)| pattern.is_match(line)) {
            if found.len() == MOST_MATCHES {
                return Ok(found.join("\n") + "\n[More lines match; narrow the search.]");
            }
            found.push(format!("{}:{}: {}", workspace.name(&file), index + 1, clip(line, 300)));
        }
    }
    Ok(if found.is_empty() { "No line matches.".into() } else { found.join("\n") })
}

#[derive(Deserialize)]
pub struct Write {
    path: String,
    content: String,
}

pub fn write(workspace: &Workspace, Write { path, content }: Write) -> Result<String> {
    let real = workspace.resolve(&path)?;
    if real.exists() && !real.is_file() {
        return Err(file_error(&path, "this is not a file"));
    }
    let written = real.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&real, &content));
    written.map_err(|error| file_error(&path, error))?;
    Ok(format!("Wrote {} bytes to {}.", content.len(), workspace.name(&real)))
}
