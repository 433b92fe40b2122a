//! Finding and reading the declaration files under a folder.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
};

use hookwright_model::FieldError;

use super::reading::{Reading, inside, may_declare, may_hold};
use crate::{Settings, vault};

/// Where a workspace keeps declarations.
pub const FOLDERS: [&str; 3] = [".hookwright", ".codebolt", ".agh"];

pub struct Found {
    pub reading: Result<Option<Reading>, Vec<FieldError>>,
    /// There if `init` or `import` wrote exactly this content.
    pub marker: Option<PathBuf>,
}

#[derive(Default)]
pub struct Listing {
    pub files: Vec<String>,
    /// The folders in which a change matters.
    pub folders: BTreeSet<PathBuf>,
}

/// The paths, from `root`, of the files that may declare something. The config folder is the `global` root.
pub fn discover(root: &Path, global: bool) -> Vec<String> {
    list(root, global).files
}

pub fn list(root: &Path, global: bool) -> Listing {
    let mut listing = Listing::default();
    let mut folders = if global { vec![String::new()] } else { FOLDERS.map(|top| format!("{top}/")).to_vec() };
    let home = std::env::home_dir().filter(|_| global);
    folders.extend(home.map(|home| format!("{}/.codebolt/actionblocks/", home.display())));
    while let Some(folder) = folders.pop() {
        let Ok(entries) = fs::read_dir(root.join(&folder)) else { continue };
        listing.folders.insert(root.join(&folder).components().collect());
        for entry in entries.flatten() {
            // Editors keep their locks and drafts in hidden files.
            let Some(name) = entry.file_name().into_string().ok().filter(|name| !name.starts_with('.')) else {
                continue;
            };
            let path = format!("{folder}{name}");
            if entry.path().is_dir() {
                folders.extend(may_hold(&inside(&path)).then(|| format!("{path}/")));
            } else if may_declare(&inside(&path)) {
                // A link changes when its target does.
                let target = entry.path().is_symlink().then(|| entry.path().canonicalize().ok()).flatten();
                listing.folders.extend(target.and_then(|target| Some(target.parent()?.to_owned())));
                listing.files.push(path);
            }
        }
    }
    listing.files.sort();
    listing
}

pub fn read_all(root: &Path, global: bool, settings: &Settings) -> BTreeMap<String, Found> {
    let read = |path: &str| {
        let file = root.join(path);
        match text_of(&file, settings.limits.hook_file_bytes) {
            Ok(text) => Found {
                marker: marker(&settings.data_dir, &file, text.as_bytes()).ok().filter(|marker| marker.exists()),
                reading: Reading::or_faults(path, &text),
            },
            Err(error) => Found { reading: Err(vec![FieldError::new("", error.to_string())]), marker: None },
        }
    };
    discover(root, global).into_iter().map(|path| (read(&path), path)).map(|(found, path)| (path, found)).collect()
}

pub fn text_of(file: &Path, limit: usize) -> io::Result<String> {
    if !file.is_file() {
        return Err(io::Error::other("this is not a regular file"));
    }
    let mut bytes = Vec::new();
    if File::open(file)?.take(limit as u64 + 1).read_to_end(&mut bytes)? > limit {
        return Err(io::Error::other(format!("the file is larger than {limit} bytes (hook_file_bytes)")));
    }
    String::from_utf8(bytes).map_err(|_| io::Error::other("the file is not UTF-8; save it as UTF-8"))
}

pub fn marker(data_dir: &Path, file: &Path, content: &[u8]) -> io::Result<PathBuf> {
    let place = file.canonicalize()?.into_os_string().into_encoded_bytes();
    Ok(data_dir.join("trusted").join(vault::digest([&place, b"\0".as_slice(), content].concat())))
}
