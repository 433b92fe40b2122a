//! The starter guards that `hookwright init --guards` writes.

/// Each hook file's name and text.
pub const PACK: &[(&str, &str)] = &[
    ("guard-deletes.yaml", include_str!("guard-deletes.yaml")),
    ("guard-downloads.yaml", include_str!("guard-downloads.yaml")),
    ("guard-force-push.yaml", include_str!("guard-force-push.yaml")),
    ("guard-secrets.yaml", include_str!("guard-secrets.yaml")),
];
