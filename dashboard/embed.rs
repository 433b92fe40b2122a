//! The built dashboard, embedded, so that installing needs no Node.

use std::{borrow::Cow, collections::HashMap, io::Read, sync::LazyLock, sync::OnceLock};

use flate2::{Compression, read::GzEncoder};
use rust_embed::{Embed, EmbeddedFile};

/// The page needs nothing inline and nothing from another host. Trusted types make the browser refuse text as markup.
pub const CONTENT_SECURITY_POLICY: &str = "default-src 'self'; base-uri 'none'; form-action 'none'; \
    frame-ancestors 'none'; object-src 'none'; require-trusted-types-for 'script'";

#[derive(Embed)]
#[folder = "dist/"]
struct Dist;

/// One file of the dashboard.
pub struct Asset {
    pub cache_control: &'static str,
    file: EmbeddedFile,
    gzip: OnceLock<Vec<u8>>,
}

/// The file at a URL path: `/`, or something under `/assets/`.
pub fn asset(path: &str) -> Option<&'static Asset> {
    static ASSETS: LazyLock<HashMap<Cow<'static, str>, Asset>> =
        LazyLock::new(|| Dist::iter().filter_map(|name| Asset::load(&name).map(|asset| (name, asset))).collect());
    ASSETS.get(if path == "/" { "index.html" } else { path.strip_prefix('/')? })
}

impl Asset {
    fn load(name: &str) -> Option<Self> {
        // The names under `assets/` carry a hash of their content.
        let cache_control =
            if name.starts_with("assets/") { "public, max-age=31536000, immutable" } else { "no-cache" };
        Some(Self { cache_control, file: Dist::get(name)?, gzip: OnceLock::new() })
    }

    pub fn content_type(&self) -> &str {
        self.file.metadata.mimetype()
    }

    pub fn bytes(&self) -> &[u8] {
        &self.file.data
    }

    /// The content for `Content-Encoding: gzip`, compressed on first use.
    pub fn gzip(&self) -> &[u8] {
        self.gzip.get_or_init(|| {
            let mut packed = Vec::new();
            let mut encoder = GzEncoder::new(self.bytes(), Compression::default());
            encoder.read_to_end(&mut packed).expect("reading from memory cannot fail");
            packed
        })
    }
}
