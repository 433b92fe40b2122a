//! `check`: reads declaration files as the server would, and says what is wrong or probably wrong.

use std::{collections::HashMap, path::PathBuf};

use hookwright_model::{
    FieldError, Result,
    api::{DeclarationFile, FileState},
    hook,
};
use serde::Serialize;
use serde_json::json;

use super::{load, located, raisers::Raisers, workspace_folder};
use crate::{
    cli::{Context, sources, usage},
    config::Config,
};

#[derive(clap::Args)]
pub struct Check {
    /// Files or folders [default: this workspace's files and the global ones]
    paths: Vec<PathBuf>,
}

#[derive(Serialize)]
struct Report {
    path: String,
    declares: Vec<String>,
    errors: Vec<FieldError>,
    warnings: Vec<FieldError>,
}

impl Check {
    pub fn run(self, context: &Context) -> Result<()> {
        let loaded = load(&self.paths, &Config::load()?)?;
        // A server knows more, but this must also work without one.
        let client = context.client().ok();
        let raisers = Raisers::find(&workspace_folder()?, client.as_ref());
        let ask =
            |path: &str| client.as_ref().filter(|_| self.paths.is_empty()).and_then(|client| client.get(path).ok());
        let (listed, sources) = (ask("/v1/files"), ask("/v1/sources").unwrap_or_default());
        let problems = sources::problems(&sources);
        let served: Vec<DeclarationFile> =
            listed.and_then(|mut page| serde_json::from_value(page["items"].take()).ok()).unwrap_or_default();

        let (mut reports, mut homes) = (Vec::new(), HashMap::new());
        for file in loaded {
            let mut report =
                Report { path: file.shown, declares: Vec::new(), errors: Vec::new(), warnings: Vec::new() };
            let Some(reading) = file.reading.unwrap_or_else(|faults| {
                report.errors = faults;
                None
            }) else {
                reports.extend((!report.errors.is_empty()).then_some(report));
                continue;
            };
            let lines = hook::Lines::new(&file.text);
            for (position, (_, hook)) in reading.hooks.iter().enumerate() {
                let place = |fault: FieldError| {
                    let message = format!("in `{}`, {}", hook.name, fault.message);
                    FieldError {
                        line: lines.as_ref().and_then(|lines| lines.of(position, &fault.pointer)),
                        message,
                        ..fault
                    }
                };
                if let Some(other) = homes.insert((file.global, hook.name.clone()), report.path.clone()) {
                    report
                        .errors
                        .push(place(FieldError::new("/name", format!("the name is taken by {other}; rename one"))));
                }
                report.warnings.extend(hook::warnings(hook).into_iter().chain(raisers.warning(hook)).map(place));
            }
            report.declares = reading.names;
            reports.push(report);
        }
        let waiting: Vec<_> =
            served.iter().filter(|file| file.state != FileState::Trusted).map(|file| &file.path).collect();

        let errors: usize = reports.iter().map(|report| report.errors.len()).sum();
        context.show(
            &json!({"ok": errors == 0, "files": reports, "waitingForTrust": waiting, "sourceProblems": problems}),
            |_| {
                reports.iter().for_each(describe);
                waiting
                    .iter()
                    .for_each(|path| say!("{path}: note: its change is not in force until `hookwright trust`"));
                problems.iter().for_each(|problem| say!("warning: {problem}"));
                if reports.is_empty() {
                    say!("No declaration files found. `hookwright init` writes a first hook.");
                }
            },
        );
        let broken = reports.iter().filter(|report| !report.errors.is_empty()).count();
        if errors == 0 { Ok(()) } else { Err(usage(format!("{broken} of {} files have errors", reports.len()))) }
    }
}

fn describe(report: &Report) {
    if report.errors.is_empty() {
        say!("{}: ok: {}", report.path, report.declares.join(", "));
    }
    report.errors.iter().for_each(|fault| say!("{}", located(&report.path, "error", fault)));
    report.warnings.iter().take(20).for_each(|fault| say!("{}", located(&report.path, "warning", fault)));
}
