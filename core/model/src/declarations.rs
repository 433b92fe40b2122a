//! Picks the dialect of a declaration file by where it is kept.

use crate::{
    Error, FieldError, Hook, Result, agh,
    hook::{self, Source},
};

/// The hooks that a file declares. `path` is relative to a workspace's folder or to the config folder.
pub fn read(path: &str, text: &str) -> Result<Vec<(Source, Hook)>> {
    let file = path.rsplit('/').next().unwrap_or(path);
    let (stem, extension) = file.rsplit_once('.').unwrap_or((file, ""));
    let lower = path.to_lowercase();
    let inside = [".hookwright/", ".codebolt/", ".agh/"].iter().find_map(|folder| lower.strip_prefix(folder));
    let parts: Vec<&str> = inside.unwrap_or(&lower).split('/').collect();
    let is_hook_file = matches!(extension.to_lowercase().as_str(), "hook" | "json" | "yaml" | "yml");
    let (source, hooks) = match parts.as_slice() {
        // Editors keep their locks and drafts in hidden files.
        ["hooks", .., name] if is_hook_file && !name.starts_with('.') => {
            return Ok(from(Source::File, hook::parse(text, Some(stem))?));
        }
        ["config.toml"] => (Source::File, agh::declarations(text)?),
        ["agents", .., "agent.md"] => (Source::Agent, agh::agent(text)?),
        ["skills", .., "skill.md"] => (Source::Skill, agh::skill(text)?),
        ["extensions", .., "extension.toml" | "extension.json"] => (Source::Extension, agh::extension(path, text)?),
        _ => return Ok(Vec::new()),
    };
    for converted in &hooks {
        // AGH's names are freer than ours.
        let named = Hook { name: "agh".to_owned(), ..converted.clone() };
        hook::from_value(serde_json::json!(named)).map_err(|error| {
            let message = |fault| FieldError::new("", format!("in the hook `{}`: {fault}", converted.name));
            Error::fields(error.code, error.errors.iter().map(message).collect())
        })?;
    }
    Ok(from(source, hooks))
}

fn from(source: Source, hooks: Vec<Hook>) -> Vec<(Source, Hook)> {
    hooks.into_iter().map(|hook| (source, hook)).collect()
}
