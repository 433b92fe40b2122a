//! `memory export` and `memory import`.

use std::{collections::HashMap, fs, path::Path};

use hookwright_memory::name_of_file;
use hookwright_model::{Code, Result, hook::slug};
use serde_json::json;

use crate::{
    cli::{
        Context,
        client::Client,
        print::{cell, items},
        read_input, usage,
    },
    config::file_error,
};

pub fn export(context: &Context, client: &Client, folder: &Path) -> Result<()> {
    let files = client.list_all("/v1/memory/export")?;
    fs::create_dir_all(folder).map_err(|error| file_error(folder, error))?;
    for file in items(&files["items"]) {
        let name = file["path"].as_str().unwrap_or_default();
        if name.strip_suffix(".md").is_none_or(|stem| slug(stem) != stem) {
            return Err(usage(format!("the server named a note's file `{}`", name.escape_debug())));
        }
        let path = folder.join(name);
        fs::write(&path, file["text"].as_str().unwrap_or_default()).map_err(|error| file_error(&path, error))?;
    }
    let count = items(&files["items"]).len();
    context.done(&json!({"exported": count}), format!("Wrote {count} notes to {}.", folder.display()));
    Ok(())
}

/// A file that is refused does not stop the others.
pub fn import(context: &Context, client: &Client, folder: &Path) -> Result<()> {
    let (mut results, mut refused, mut taken) = (Vec::new(), 0, HashMap::new());
    for entry in
        ignore::WalkBuilder::new(folder).standard_filters(false).hidden(true).sort_by_file_name(Ord::cmp).build()
    {
        let file = entry.map_err(|error| usage(error.to_string()))?.into_path();
        let extension = file.extension().unwrap_or_default().to_ascii_lowercase();
        if !file.is_file() || (extension != "md" && extension != "markdown") {
            continue;
        }
        let inside = file.strip_prefix(folder).ok().filter(|_| file != folder);
        let path = inside.map_or(file.file_name().unwrap_or_default(), Path::as_os_str).to_string_lossy();
        let first = taken.entry(name_of_file(&path)).or_insert_with(|| path.to_string());
        let text = match *first == path {
            true => read_input(&file),
            false => Err(usage(format!("it would replace the note of {first}; rename one of them"))),
        };
        let sent = text.map(|text| client.post("/v1/memory/import", &json!({"path": path, "text": text})));
        let (op, reason) = match sent {
            Ok(Ok(decision)) => (cell(&decision["op"]), cell(&decision["reason"])),
            Ok(Err(error)) if !matches!(error.code, Code::ValidationFailed | Code::PayloadTooLarge) => {
                return Err(error);
            }
            Ok(Err(error)) | Err(error) => ("reject".into(), error.detail),
        };
        refused += usize::from(op == "reject");
        results.push(json!({"path": path, "op": op, "reason": reason}));
    }
    let columns = [("FILE", "/path"), ("OP", "/op"), ("REASON", "/reason")];
    context.list(&json!({"items": results}), &columns, "There are no markdown files there.");
    if refused == 0 { Ok(()) } else { Err(usage(format!("{refused} of {} files were rejected", results.len()))) }
}
