//! Lists of globs, for names and for paths.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use super::Subject;
use crate::{FieldError, hook::When, text::clip};

const LONGEST: usize = 1000;

/// Compiles the globs of one filter.
pub fn globs(filter: &str, list: &[String]) -> Result<GlobSet, FieldError> {
    let at = format!("/when/{filter}");
    let is_paths = matches!(filter, "patterns" | "ignore");
    if list.is_empty() && filter != "ignore" {
        return Err(FieldError::new(at, "an empty list never matches; remove the key to match everything"));
    }
    let mut set = GlobSetBuilder::new();
    for (index, glob) in list.iter().enumerate() {
        let fault = |cause: &str| FieldError::new(format!("{at}/{index}"), format!("`{}` {cause}", clip(glob, 100)));
        if glob.is_empty() || glob.len() > LONGEST {
            return Err(fault("is not a glob of 1 to 1000 characters"));
        }
        if glob.starts_with('!') {
            return Err(fault(if is_paths { "cannot negate; use `ignore`" } else { "cannot negate; use `if`" }));
        }
        let spelled = match glob.strip_prefix("./").unwrap_or(glob) {
            folder if is_paths && folder.ends_with('/') => format!("{folder}**"),
            glob => glob.to_owned(),
        };
        // A slash in a tool's name is no folder.
        let built = GlobBuilder::new(&spelled).literal_separator(filter != "tools").empty_alternates(true).build();
        set.add(built.map_err(|error| fault(&format!("is not a glob: {}", error.kind())))?);
    }
    set.build().map_err(|error| {
        FieldError::new(at, format!("these globs are too complex: {}", clip(&error.kind().to_string(), 200)))
    })
}

/// The `patterns` and `ignore` filters.
#[derive(Debug)]
pub struct Paths {
    patterns: Option<GlobSet>,
    ignore: GlobSet,
    /// Whether a glob starts at `/`, and so must also see a path inside the workspace in full.
    any_absolute: bool,
}

impl Paths {
    pub fn new(when: &When) -> Result<Option<Self>, FieldError> {
        let ignore = when.ignore.as_deref().unwrap_or_default();
        if when.patterns.is_none() && ignore.is_empty() {
            return Ok(None);
        }
        Ok(Some(Self {
            patterns: when.patterns.as_deref().map(|list| globs("patterns", list)).transpose()?,
            ignore: globs("ignore", ignore)?,
            any_absolute: when.patterns.iter().flatten().chain(ignore).any(|glob| glob.starts_with('/')),
        }))
    }

    pub fn matching(&self, subject: &Subject<'_>) -> Vec<String> {
        let counts = |path: &&String| self.wants(path, subject) && !self.has(&self.ignore, path, subject);
        subject.paths().iter().filter(counts).cloned().collect()
    }

    /// Whether `patterns` alone would take the path.
    pub fn wants(&self, path: &str, subject: &Subject<'_>) -> bool {
        self.patterns.as_ref().is_none_or(|patterns| self.has(patterns, path, subject))
    }

    fn has(&self, set: &GlobSet, path: &str, subject: &Subject<'_>) -> bool {
        let root = subject.root.filter(|_| self.any_absolute && !path.starts_with(['/', '~']));
        set.is_match(path) || root.is_some_and(|root| set.is_match(format!("{}/{path}", root.trim_end_matches('/'))))
    }
}
