//! Action blocks: which are in force, how each kind runs, and what a JavaScript block may ask of the server.

mod action;
mod calls;
mod execute;
mod library;
mod manage;
mod node;
mod pool;
mod program;
pub mod sdk;
mod socket;

use std::path::Path;

pub(crate) use action::{answer, perform};
use hookwright_model::{Error, Result};
pub use socket::Socket;

use crate::data_folder::file_error;

/// What this node remembers between calls.
#[derive(Default)]
pub(crate) struct Blocks {
    library: library::Cache,
    tickets: socket::Tickets,
    pools: pool::Pools,
}

/// Makes a folder of executable files appear all at once, unless it is there already.
fn unpack<'a>(folder: &Path, files: impl IntoIterator<Item = (&'a str, &'a str)>) -> Result<()> {
    use std::{fs, io::Write, os::unix::fs::OpenOptionsExt};
    if folder.is_dir() {
        return Ok(());
    }
    let parent = folder.parent().ok_or_else(|| Error::internal("a block's folder has no parent"))?;
    let write = || {
        fs::create_dir_all(parent)?;
        let draft = tempfile::tempdir_in(parent)?;
        for (path, text) in files {
            let path = draft.path().join(path);
            path.parent().map(fs::create_dir_all).transpose()?;
            let mut file = fs::File::options().write(true).create_new(true).mode(0o700).open(path)?;
            file.write_all(text.as_bytes())?;
        }
        fs::rename(draft.path(), folder)
    };
    // Another call may have been quicker.
    write().or_else(|error| if folder.is_dir() { Ok(()) } else { Err(file_error(folder, error)) })
}
