//! What a tool call does and which files it touches, whichever agent makes it.

use std::collections::HashSet;

use serde_json::{Map, Value};

use crate::{hook::ToolKind, patch::normalise_path};

/// Input fields that hold a path or a list of them.
const PATH_FIELDS: [&str; 7] =
    ["file_path", "path", "notebook_path", "absolute_path", "target_file", "dir_path", "paths"];

/// The field that says where a path of the input really leads, if that is somewhere else.
pub(super) const REAL_PATHS: &str = "real_paths";

/// Sets `tool_kind` when it is absent, and recomputes `paths` from the tool's input.
///
/// Relative paths start at the data's `cwd`. When the input names no path, the sender's own `paths` stay.
pub fn derive_tool_fields(data: &mut Value, root: Option<&str>) {
    let Some(fields) = data.as_object_mut() else { return };
    let kind = tool_kind(tool_of(fields));

    let mut paths: Vec<String> = Vec::new();
    for path in full_paths(fields, kind) {
        let real = fields.get(REAL_PATHS).and_then(|real| real.get(&path)?.as_str());
        paths.extend([path.as_str()].into_iter().chain(real).map(|path| normalise_path(path, root)));
    }
    if paths.len() > 1 {
        let mut seen = HashSet::new();
        paths.retain(|path| seen.insert(path.clone()));
    }

    if fields.get("tool_kind").is_none_or(Value::is_null) {
        fields.insert("tool_kind".to_owned(), kind_name(kind).into());
    }
    if !paths.is_empty() || fields.get("paths").is_none_or(Value::is_null) {
        fields.insert("paths".to_owned(), paths.into());
    }
}

/// The kind of a tool, by the name that any known agent gives it.
pub fn tool_kind(tool: &str) -> ToolKind {
    match tool.to_ascii_lowercase().as_str() {
        "bash" | "shell" | "powershell" | "monitor" | "run_shell_command" | "execute_bash" | "exec_command"
        | "shell_command" | "local_shell" | "execute" => ToolKind::Shell,
        "read" | "read_file" | "read_many_files" | "list_directory" | "ls" | "view" | "fs_read" => ToolKind::Read,
        "write" | "write_file" | "create" | "delete" | "fs_write" => ToolKind::Write,
        "edit" | "multiedit" | "notebookedit" | "apply_patch" | "replace" | "str_replace" | "strreplace"
        | "str_replace_editor" => ToolKind::Edit,
        "search" | "grep" | "glob" | "rg" | "grep_search" | "search_file_content" => ToolKind::Search,
        "fetch" | "webfetch" | "websearch" | "web_fetch" | "web_search" | "google_web_search" => ToolKind::Fetch,
        name if name.starts_with("mcp_") || name.starts_with("mcp:") || name.starts_with('@') => ToolKind::Mcp,
        _ => ToolKind::Other,
    }
}

fn kind_name(kind: ToolKind) -> &'static str {
    match kind {
        ToolKind::Shell => "shell",
        ToolKind::Read => "read",
        ToolKind::Write => "write",
        ToolKind::Edit => "edit",
        ToolKind::Search => "search",
        ToolKind::Fetch => "fetch",
        ToolKind::Mcp => "mcp",
        ToolKind::Other => "other",
    }
}

/// Whether a path means the same from any folder.
pub(super) fn is_anchored(path: &str) -> bool {
    path.starts_with(['/', '\\']) || path.starts_with("~/") || path.as_bytes().get(1) == Some(&b':')
}

pub(super) fn tool_of(fields: &Map<String, Value>) -> &str {
    let tool = fields.get("tool_id").or_else(|| fields.get("tool_call")?.get("kind"));
    tool.and_then(Value::as_str).unwrap_or_default()
}

/// The paths that the tool's input names, from the data's `cwd`.
pub(super) fn full_paths(fields: &Map<String, Value>, kind: ToolKind) -> impl Iterator<Item = String> {
    let cwd = fields.get("cwd").and_then(Value::as_str).filter(|cwd| cwd.starts_with('/'));
    let named = named_paths(fields, tool_of(fields), kind).into_iter().filter(|path| !path.is_empty());
    named.map(move |path| match cwd {
        Some(cwd) if !is_anchored(path) => normalise_path(&format!("{cwd}/{path}"), None),
        _ => normalise_path(path, None),
    })
}

fn named_paths<'a>(fields: &'a Map<String, Value>, tool: &str, kind: ToolKind) -> Vec<&'a str> {
    let input = fields.get("tool_input").unwrap_or(&Value::Null);
    let text = input.as_str().or_else(|| input.get("command")?.as_str()).unwrap_or_default();
    if kind == ToolKind::Shell {
        // Codex applies a patch that arrives as a shell line, too.
        return if text.trim_start().starts_with("apply_patch") { patch_paths(text).collect() } else { Vec::new() };
    }
    let mut paths = Vec::new();
    if tool == "apply_patch" {
        paths.extend(patch_paths(text));
    }
    let globs = (tool == "read_many_files").then_some("include");
    for value in PATH_FIELDS.into_iter().chain(globs).filter_map(|field| input.get(field)) {
        paths.extend(value.as_str());
        paths.extend(value.as_array().into_iter().flatten().filter_map(Value::as_str));
    }
    for list in [input.get("operations"), fields.get("tool_call").and_then(|call| call.get("locations"))] {
        let entries = list.and_then(Value::as_array).into_iter().flatten();
        paths.extend(entries.filter_map(|entry| entry.get("path")?.as_str()));
    }
    paths
}

/// The files that a Codex patch adds, changes, deletes or moves to.
fn patch_paths(patch: &str) -> impl Iterator<Item = &str> {
    patch.lines().filter_map(|line| patch_header(line).map(|(_, path)| path))
}

/// The verb and path of a line such as `*** Add File: a.txt`. Codex accepts white space around it.
pub(super) fn patch_header(line: &str) -> Option<(&str, &str)> {
    let (verb, path) = line.trim().strip_prefix("*** ")?.split_once(':')?;
    matches!(verb, "Add File" | "Update File" | "Delete File" | "Move to").then(|| (verb, path.trim()))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn derived(mut data: Value) -> (Value, Value) {
        derive_tool_fields(&mut data, Some("/repo"));
        (data["tool_kind"].take(), data["paths"].take())
    }

    #[test]
    fn tools_of_every_agent_get_a_kind_and_paths() {
        let patch = "*** Begin Patch\r\n*** Add File: a.txt\r\n+*** Add File: no\r\n*** Update File: b.txt\r\n\
                     *** Move to: /repo/c.txt\r\n  *** Delete File: ./a.txt\r\n*** End Patch";
        for (tool, input, kind, paths) in [
            ("Bash", json!({"command": "ls"}), "shell", json!([])),
            ("run_shell_command", json!({"command": "ls", "dir_path": "src"}), "shell", json!([])),
            ("Bash", json!({"command": "apply_patch <<E\n*** Delete File: x\nE"}), "shell", json!(["x"])),
            ("Read", json!({"file_path": "/repo/src/../.env"}), "read", json!([".env"])),
            ("read_many_files", json!({"include": ["a", "b"]}), "read", json!(["a", "b"])),
            ("fs_read", json!({"operations": [{"path": "a"}]}), "read", json!(["a"])),
            ("write_file", json!({"file_path": "/etc/hosts"}), "write", json!(["/etc/hosts"])),
            ("NotebookEdit", json!({"notebook_path": "/repo/n.ipynb"}), "edit", json!(["n.ipynb"])),
            ("apply_patch", json!({"command": patch}), "edit", json!(["a.txt", "b.txt", "c.txt"])),
            ("Grep", json!({"pattern": "x", "path": "src"}), "search", json!(["src"])),
            ("WebFetch", json!({"url": "https://example.com"}), "fetch", json!([])),
            ("mcp__files__write", json!({"path": "a"}), "mcp", json!(["a"])),
            ("MCP:query", json!("text"), "mcp", json!([])),
            ("Task", Value::Null, "other", json!([])),
        ] {
            assert_eq!(derived(json!({"tool_id": tool, "tool_input": input})), (json!(kind), paths), "{tool}");
        }
    }

    #[test]
    fn relative_paths_start_at_the_working_folder() {
        let data = json!({"tool_id": "replace", "cwd": "/repo/web", "tool_input": {"file_path": "../.env"}});
        assert_eq!(derived(data).1, json!([".env"]));
    }

    #[test]
    fn the_senders_fields_stay_only_where_the_input_says_nothing() {
        let data = json!({"tool_id": "mine", "tool_kind": "write", "paths": ["a"], "tool_input": {}});
        assert_eq!(derived(data), (json!("write"), json!(["a"])));
        let data = json!({"tool_id": "Write", "paths": ["a"], "tool_input": {"file_path": "b"}});
        assert_eq!(derived(data).1, json!(["b"]));
    }
}
