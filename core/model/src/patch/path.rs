//! One spelling for each path, so that `./a/../.env` cannot slip past a glob for `.env`.

/// Resolves `.`, `..` and repeated slashes without touching the disk. A path inside `root` becomes relative to it,
/// `root` itself becomes `.`, and a path outside it becomes absolute.
pub fn normalise_path(path: &str, root: Option<&str>) -> String {
    let root = root.filter(|root| root.starts_with('/'));
    let absolute = path.starts_with('/');
    // The home folder is not under the root, and only the sender knows where it is.
    let base = root.filter(|_| !absolute && path != "~" && !path.starts_with("~/"));
    let absolute = absolute || base.is_some();
    let parts = resolve(base.into_iter().chain([path]), absolute);
    let inside = root.filter(|_| absolute).and_then(|root| parts.strip_prefix(resolve([root], true).as_slice()));
    match inside {
        None if absolute => format!("/{}", parts.join("/")),
        _ => match inside.unwrap_or(&parts) {
            [] => ".".to_owned(),
            parts => parts.join("/"),
        },
    }
}

fn resolve<'a>(paths: impl IntoIterator<Item = &'a str>, absolute: bool) -> Vec<&'a str> {
    let mut parts = Vec::new();
    for part in paths.into_iter().flat_map(|path| path.split('/')) {
        match (part, parts.as_slice()) {
            ("" | ".", _) => {}
            ("..", [] | ["~"] | [.., ".."]) if !absolute => parts.push(part),
            ("..", _) => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts
}

#[cfg(test)]
mod tests {
    use super::normalise_path;

    #[test]
    fn paths_have_one_spelling() {
        for (path, root, expected) in [
            ("./src//a/../b.rs", Some("/w"), "src/b.rs"),
            ("/w/src/b.rs", Some("/w/"), "src/b.rs"),
            ("../w/.env", Some("/w"), ".env"),
            ("/w", Some("/w"), "."),
            ("/work/a", Some("/w"), "/work/a"),
            ("../../../etc/passwd", Some("/w"), "/etc/passwd"),
            ("~/.ssh/./id_rsa", Some("/w"), "~/.ssh/id_rsa"),
            ("a/../../b", None, "../b"),
            ("/a/../b/", None, "/b"),
            ("", None, "."),
        ] {
            assert_eq!(normalise_path(path, root), expected, "{path}");
        }
    }
}
