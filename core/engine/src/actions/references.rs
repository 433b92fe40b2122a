//! What a command refers to that only the running server knows: secrets, its variables and an extension's folder.

use std::path::Path;

use hookwright_model::{
    agh,
    hook::{RunCommand, Source},
};

use super::Call;

/// The value behind an entry of `secretEnv`.
pub fn secret(call: &Call, reference: &str) -> Result<String, String> {
    match reference.strip_prefix(agh::SERVER_VARIABLE) {
        Some(name) => server_variable(name).ok_or_else(|| {
            format!("the server has no variable `{name}` to pass on; set it there, or use a stored secret")
        }),
        None => call.space.secret(reference).map(str::to_owned),
    }
}

/// For an extension's hook: its command as it runs in the extension's folder.
pub fn in_extension(call: &Call, action: &RunCommand) -> Option<RunCommand> {
    let declared = &call.hook.declared;
    let manifest = declared.file.as_ref().filter(|_| declared.source == Source::Extension)?;
    // The workspace's own folder, not a worktree's, holds the extension that was trusted.
    let workspace = call.space.folder.as_deref().filter(|_| !call.hook.is_global());
    let manifest = workspace.map_or(call.engine.settings.config_dir.as_path(), Path::new).join(manifest);
    let mut placed = action.clone();
    agh::place(&mut placed, &manifest.parent()?.to_string_lossy(), server_variable);
    Some(placed)
}

/// Hookwright's own variables, which hold its keys, are not for hooks.
fn server_variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|_| !name.starts_with("HOOKWRIGHT_"))
}
