//! Our own SDK, and how Node is started so that a block finds it.

use std::{
    path::{Path, PathBuf},
    sync::LazyLock,
};

use hookwright_model::Result;
use url::Url;

use crate::vault;

pub const NODE: &str = "node";
pub const NO_NODE: &str = "JavaScript needs Node.js 26 or later, and `node` is not on the PATH";
pub const TYPES: &str = include_str!("../../sdk/index.d.ts");

macro_rules! files {
    ($($name:literal),*) => {
        [$((concat!("@codebolt/codeboltjs/", $name), include_str!(concat!("../../sdk/", $name)))),*]
    };
}

const FILES: [(&str, &str); 5] = files!("package.json", "index.cjs", "session.cjs", "socket.cjs", "loader.mjs");

/// The SDK on disk.
pub struct Sdk(PathBuf);

/// What to start [`NODE`] with.
pub struct Launch {
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
}

impl Sdk {
    pub fn unpack(within: &Path) -> Result<Self> {
        static VERSION: LazyLock<String> = LazyLock::new(|| vault::digest(FILES.map(|(_, text)| text).concat()));
        let folder = within.join("sdk").join(&VERSION[..16]);
        super::unpack(&folder, FILES)?;
        // Node knows modules by their real paths, so `import` and `require` must be given the same one.
        Ok(Self(folder.canonicalize().unwrap_or(folder)))
    }

    /// `server` is a URL. Codebolt's own SDK reads the variables after the first two.
    pub fn launch(&self, entry: &Path, server: &str, ticket: &str) -> Launch {
        let loader = Url::from_file_path(self.0.join("@codebolt/codeboltjs/loader.mjs"));
        let url = Url::parse(server).ok();
        let env = [
            ("NODE_PATH", self.0.to_string_lossy().into_owned()),
            ("HOOKWRIGHT_URL", server.to_owned()),
            ("CODEBOLT_SERVER_URL", url.as_ref().and_then(Url::host_str).unwrap_or_default().to_owned()),
            ("SOCKET_PORT", url.and_then(|url| url.port_or_known_default()).unwrap_or_default().to_string()),
            ("agentId", ticket.to_owned()),
            ("connectionId", ticket.to_owned()),
            ("SIDE_EXECUTION_ID", ticket.to_owned()),
            ("parentId", "hookwright".to_owned()),
            ("IS_SIDE_EXECUTION", "true".to_owned()),
        ];
        Launch {
            args: vec!["--import".into(), loader.map(String::from).unwrap_or_default(), entry.to_string_lossy().into()],
            env: env.map(|(name, value)| (name.to_owned(), value)).into(),
        }
    }
}
