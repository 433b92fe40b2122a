//! The data folder: its private files, and this node's place in it.

use std::{
    fs::{self, File, Permissions},
    io::{self, Write},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use hookwright_model::{Code, Error, Result};

use crate::vault;

/// This server's name among the nodes. It is kept across restarts, so that a node recovers its own runs at once.
pub struct Node {
    pub name: String,
    pub children_lock: PathBuf,
    _held: File,
    _scratch: Option<tempfile::TempDir>,
}

impl Node {
    /// Takes the first place that no running server holds, since nodes on one machine may share a data folder.
    pub fn take(data: &Path, scratch: Option<tempfile::TempDir>) -> io::Result<Self> {
        let mut place = 0;
        loop {
            place += 1;
            let path = data.join(format!("node-{place}"));
            let mut file = File::options().read(true).append(true).create(true).open(&path)?;
            match file.try_lock() {
                Err(fs::TryLockError::WouldBlock) => continue,
                locked => locked?,
            }
            if file.metadata()?.len() == 0 {
                file.write_all(const_hex::encode(vault::random::<4>()).as_bytes())?;
            }
            // With the host's name, a copied data folder does not make two nodes one.
            let host = rustix::system::uname().nodename().to_string_lossy().replace(' ', "-");
            let name = format!("{host}-{}", fs::read_to_string(&path)?.trim());
            return Ok(Self { name, children_lock: path.with_extension("children"), _held: file, _scratch: scratch });
        }
    }
}

/// Whether this is a folder like `/tmp`, which would stop working if it were made private. A fresh mount has its mode too.
pub fn is_shared(folder: &Path) -> bool {
    const STICKY: u32 = 0o1000;
    folder.metadata().is_ok_and(|found| found.permissions().mode() & STICKY != 0)
        && fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some())
}

pub fn make_private_folder(path: &Path) -> Result<()> {
    let made = fs::create_dir_all(path).and_then(|()| fs::set_permissions(path, Permissions::from_mode(0o700)));
    made.map_err(|error| file_error(path, error))
}

pub fn read_private(path: &Path) -> Result<Option<String>> {
    match fs::read_to_string(path) {
        Ok(text) => Ok(Some(text.trim().to_owned())),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(file_error(path, error)),
    }
}

/// Writes a file that only this user can read, whole and on disk, or not at all.
pub fn write_private(path: &Path, text: &str) -> Result<()> {
    let write = || {
        let folder = path.parent().unwrap_or(Path::new("."));
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        writeln!(file, "{text}")?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        File::open(folder)?.sync_all()
    };
    write().map_err(|error| file_error(path, error))
}

pub fn file_error(path: &Path, error: io::Error) -> Error {
    Error::new(Code::Unavailable, format!("{}: {error}", path.display()))
}
