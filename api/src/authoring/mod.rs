//! The commands for writing hook files. They need no server.

pub mod check;
pub mod init;
mod raisers;
pub mod test;

use std::path::{Path, PathBuf};

use hookwright_engine::files::{self, FOLDERS, Reading};
use hookwright_model::{FieldError, Limits, Result};

use crate::config::{Config, file_error};

/// A declaration file, read as the server would read it.
struct Loaded {
    /// As a person would type it here.
    shown: String,
    /// From the workspace's folder or the config folder.
    path: String,
    global: bool,
    text: String,
    reading: Result<Option<Reading>, Vec<FieldError>>,
}

/// The nearest folder that has declarations, within this repository and below the home folder. Else the current one.
fn workspace_folder() -> Result<PathBuf> {
    let here = std::env::current_dir().map_err(|error| file_error(Path::new("."), error))?;
    let home = etcetera::home_dir().unwrap_or_default();
    let declares = |folder: &Path| FOLDERS.iter().any(|name| folder.join(name).is_dir());
    let mut above = here.ancestors().take_while(|folder| *folder != home);
    let found = above.find(|folder| declares(folder) || folder.join(".git").exists());
    Ok(found.filter(|folder| declares(folder)).unwrap_or(&here).to_owned())
}

/// The files that were named, or else those of this workspace and the global ones.
fn load(named: &[PathBuf], config: &Config) -> Result<Vec<Loaded>> {
    let limit = config.limits.get("hook_file_bytes").and_then(|limit| limit.as_integer()?.try_into().ok());
    let limit = limit.unwrap_or(Limits::default().hook_file_bytes);
    let here = std::env::current_dir().unwrap_or_default();
    let read = |file: &Path, path: String, global| {
        let text = files::text_of(file, limit).map_err(|error| vec![FieldError::new("", error.to_string())]);
        let reading = text.as_deref().map_err(Clone::clone).and_then(|text| Reading::or_faults(&path, text));
        let shown = file.strip_prefix(&here).unwrap_or(file).display().to_string();
        Loaded { shown, path, global, text: text.unwrap_or_default(), reading }
    };
    let all_in = |root: &Path, global| -> Vec<Loaded> {
        files::discover(root, global).into_iter().map(|path| read(&root.join(&path), path, global)).collect()
    };
    if named.is_empty() {
        return Ok([all_in(&workspace_folder()?, false), all_in(&config.folder, true)].into_iter().flatten().collect());
    }
    let mut loaded = Vec::new();
    for path in named {
        if FOLDERS.iter().any(|name| path.join(name).is_dir()) {
            loaded.extend(all_in(path, false));
        } else if let Ok(entries) = path.read_dir() {
            let mut files: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
            files.sort();
            loaded.extend(files.iter().filter_map(|file| Some(read(file, usual_place(file)?, false))));
        } else {
            loaded.push(read(path, usual_place(path).unwrap_or_else(|| "hooks/hook.yaml".to_owned()), false));
        }
    }
    Ok(loaded)
}

/// Where a file of this name would be kept, which decides how it is read.
fn usual_place(file: &Path) -> Option<String> {
    let name = file.file_name()?.to_str()?;
    let folder = std::path::absolute(file).ok()?.parent()?.file_name()?.to_str()?.to_owned();
    Some(match name.to_lowercase().rsplit_once('.')? {
        ("skill", "md") => format!("skills/{folder}/{name}"),
        ("agent", "md") => format!("agents/{folder}/{name}"),
        ("extension", "toml" | "json") => format!("extensions/{folder}/{name}"),
        ("actionblock", "yaml" | "yml") => format!("actionblocks/{folder}/{name}"),
        (_, "toml") => "config.toml".to_owned(),
        _ if matches!(folder.as_str(), "agents" | "pipelines") => format!("{folder}/{name}"),
        (_, "hook" | "json" | "yaml" | "yml") => format!("hooks/{name}"),
        _ => return None,
    })
}

/// A fault as compilers print one, so that editors can jump to it.
fn located(file: &str, level: &str, fault: &FieldError) -> String {
    let line = fault.line.map(|line| format!(":{line}")).unwrap_or_default();
    format!("{file}{line}: {level}: {}", FieldError { line: None, ..fault.clone() })
}
