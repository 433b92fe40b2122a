//! Modifiers that bring in the files that a request names with `@`.

use std::{
    collections::HashSet,
    ops::Range,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use async_trait::async_trait;
use hookwright_model::Result;
use regex::Regex;

use super::{Modifier, words};
use crate::{
    host::Context,
    prompt::Prompt,
    workspace::{Workspace, attachment, file_error, is_folder, label, within},
};

const MOST_MENTIONS: usize = 100;
/// For all files of one request together.
const MOST_BYTES: usize = 4 << 20;
const FOLDER_ENTRIES: usize = 50;
const FOLDER_FILES: usize = 10;

/// An `@` inside a word is a mail address, and a full stop at the end belongs to the sentence.
static MENTION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?:^|[\s(\["'`])(@[^\s,;:!?()\[\]"'`]*[^\s,;:!?()\[\]"'`.])"#).expect("a valid regex")
});

/// Each mention's place and path.
fn mentions(text: &str) -> Vec<(Range<usize>, String)> {
    if !text.contains('@') {
        return Vec::new();
    }
    let found = MENTION.captures_iter(text).filter_map(|found| found.get(1)).take(MOST_MENTIONS);
    found.map(|mention| (mention.range(), mention.as_str()[1..].to_owned())).collect()
}

/// A file between markers. No `endings` means any.
fn read(workspace: &Workspace, path: &Path, endings: &[String], most_bytes: u64) -> Result<String> {
    let name = workspace.name(path);
    let fits = |ending: &String| name.to_lowercase().ends_with(&ending.to_lowercase());
    if !endings.is_empty() && !endings.iter().any(fits) {
        return Err(file_error(&name, "this kind of file is not among `allowedExtensions`"));
    }
    Ok(attachment(&name, &workspace.read(path, most_bytes)?))
}

options! {
    #[derive(Clone)]
    AtFile {
        max_file_size: u64 = 1 << 20,
        enable_recursive_search: bool = true,
        allowed_extensions: Vec<String> =
            words(".ts .tsx .js .jsx .json .md .txt .yml .yaml .toml .xml .html .css .py .java .cpp .c .h .rs .go"),
    }
}

#[async_trait]
impl Modifier for AtFile {
    async fn modify(&mut self, cx: &Context<'_>, prompt: &mut Prompt) -> Result<()> {
        // Not the request as it stands: a file that was brought in must not bring in others.
        let in_text = mentions(&cx.request.instruction).into_iter().map(|(_, name)| (name, false));
        let listed = cx.request.mentioned_files.iter().chain(&cx.request.mentioned_folders);
        let names: Vec<_> = listed.map(|name| (name.clone(), true)).chain(in_text).take(MOST_MENTIONS).collect();
        if !names.is_empty() {
            let options = self.clone();
            let added = cx.host.mask(within(cx.host, move |workspace| Ok(options.attach(workspace, names))).await?);
            if !added.is_empty() {
                prompt.edit_request(|text| text.push_str(&added));
            }
        }
        Ok(())
    }
}

impl AtFile {
    /// A name that is not `is_listed` may be a person's, so nothing is said if no file has it.
    fn attach(&self, workspace: &Workspace, names: Vec<(String, bool)>) -> String {
        let (mut text, mut seen, mut all_files) = (String::new(), HashSet::new(), None::<Vec<PathBuf>>);
        for (name, is_listed) in names {
            let found = workspace.resolve(&name).map(|path| {
                if path.exists() || !self.enable_recursive_search {
                    return path;
                }
                let files = all_files.get_or_insert_with(|| workspace.files(&workspace.root).collect());
                files.iter().find(|file| file.ends_with(&name)).cloned().unwrap_or(path)
            });
            let part = match found {
                Ok(path) if !(is_listed || path.exists()) || !seen.insert(path.clone()) => continue,
                Ok(path) if path.is_dir() => Ok(self.folder(workspace, &path)),
                Ok(path) => read(workspace, &path, &self.allowed_extensions, self.max_file_size),
                Err(error) => Err(error),
            };
            let too_much = || Err(file_error(&name, format!("the files together are over {MOST_BYTES} bytes")));
            let part = part.and_then(|part| if text.len() + part.len() > MOST_BYTES { too_much() } else { Ok(part) });
            text.extend(["\n\n", &part.unwrap_or_else(|error| format!("[Not attached: {error}]"))]);
        }
        text
    }

    fn folder(&self, workspace: &Workspace, path: &Path) -> String {
        let mut entries = workspace.entries(path);
        entries.truncate(FOLDER_ENTRIES);
        let names: Vec<String> = entries.iter().map(label).collect();
        let files = entries.iter().filter(|entry| !is_folder(entry) && !entry.path_is_symlink());
        let bodies =
            files.filter_map(|file| read(workspace, file.path(), &self.allowed_extensions, self.max_file_size).ok());
        let listing = attachment(&format!("{}/", workspace.name(path)), &names.join("\n"));
        [listing].into_iter().chain(bodies.take(FOLDER_FILES)).collect::<Vec<_>>().join("\n\n")
    }
}

options! {
    #[derive(Clone)]
    Import {
        enable_memory_import: bool = true,
        max_file_size: u64 = 1 << 20,
        allowed_extensions: Vec<String> = words(".md .txt .json .yml .yaml .xml"),
        base_path: PathBuf = ".".into(),
        max_imports: usize = 10,
    }
}

#[async_trait]
impl Modifier for Import {
    async fn modify(&mut self, cx: &Context<'_>, prompt: &mut Prompt) -> Result<()> {
        // Mentions in files that other modifiers have attached are not the user's.
        let asked: HashSet<String> = mentions(&cx.request.instruction).into_iter().map(|(_, name)| name).collect();
        let mut found = mentions(prompt.request_text());
        found.retain(|(_, name)| asked.contains(name));
        if self.enable_memory_import && !found.is_empty() {
            let (options, request) = (self.clone(), prompt.request_text().to_owned());
            let expanded = within(cx.host, move |workspace| Ok(options.expand(workspace, request, found))).await?;
            if expanded != prompt.request_text() {
                prompt.edit_request(|text| *text = cx.host.mask(expanded));
            }
        }
        Ok(())
    }
}

impl Import {
    fn expand(&self, workspace: &Workspace, mut text: String, found: Vec<(Range<usize>, String)>) -> String {
        let imports = found.into_iter().filter_map(|(place, name)| {
            let path = workspace.resolve(&self.base_path.join(&name).to_string_lossy());
            if path.as_ref().is_ok_and(|path| !path.exists()) && !name.contains('.') {
                return None;
            }
            let body = path.and_then(|path| read(workspace, &path, &self.allowed_extensions, self.max_file_size));
            Some((
                place,
                body.map_or_else(|error| format!("@{name} [Not imported: {error}]"), |body| format!("\n{body}")),
            ))
        });
        for (place, body) in imports.take(self.max_imports).collect::<Vec<_>>().into_iter().rev() {
            text.replace_range(place, &body);
        }
        text
    }
}
