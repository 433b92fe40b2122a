//! `test`: runs hooks' own `tests` on a throwaway engine.

use std::path::PathBuf;

use hookwright_engine::{Engine, TestResult};
use hookwright_model::{Error, GLOBAL, Result, hook::Declared};
use serde::Serialize;
use serde_json::json;

use super::{Loaded, load, located, workspace_folder};
use crate::{
    cli::{Context, usage},
    config::Config,
};

#[derive(clap::Args)]
pub struct Test {
    /// Files or folders [default: this workspace's files and the global ones]
    paths: Vec<PathBuf>,
}

#[derive(Serialize)]
struct Outcome {
    file: String,
    #[serde(flatten)]
    result: TestResult,
}

impl Test {
    pub fn run(self, context: &Context) -> Result<()> {
        let config = Config::load()?;
        let loaded = load(&self.paths, &config)?;
        let faults = loaded.iter().filter_map(|file| Some((&file.shown, file.reading.as_ref().err()?)));
        let errors: Vec<_> =
            faults.flat_map(|(file, faults)| faults.iter().map(|fault| located(file, "error", fault))).collect();
        let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build().map_err(Error::internal)?;
        let outcomes = runtime.block_on(run_all(loaded, &config))?;

        let failed = outcomes.iter().filter(|outcome| !outcome.result.faults.is_empty()).count();
        let passed = outcomes.len() - failed;
        context.show(&json!({"passed": passed, "failed": failed, "errors": errors, "tests": outcomes}), |_| {
            for Outcome { file, result: TestResult { hook, test, faults } } in &outcomes {
                match faults.as_slice() {
                    [] => say!("ok      {hook}: {test}"),
                    _ => say!("FAILED  {hook}: {test} ({file})\n        {}", faults.join("\n        ")),
                }
            }
            errors.iter().for_each(|error| say!("{error}"));
            say!("{passed} passed, {failed} failed.{}", if outcomes.is_empty() { " No hook has `tests`." } else { "" });
        });
        match (failed, errors.len()) {
            (0, 0) => Ok(()),
            (0, _) => Err(usage("some files have errors, so their tests did not run")),
            _ => Err(usage(format!("{failed} of {} tests failed", outcomes.len()))),
        }
    }
}

async fn run_all(loaded: Vec<Loaded>, config: &Config) -> Result<Vec<Outcome>> {
    let (engine, caller) = Engine::scratch(&workspace_folder()?, &config.folder).await?;
    let mut outcomes = Vec::new();
    for file in loaded {
        let hooks = file.reading.ok().flatten().into_iter().flat_map(|reading| reading.hooks);
        for (source, hook) in hooks.filter(|(_, hook)| !hook.tests.is_empty()) {
            let workspace = if file.global { GLOBAL } else { caller.workspace() }.to_owned();
            let declared = Declared { hook, workspace, source, file: Some(file.path.clone()), index: 0 };
            let results = engine.test_hook(&caller, declared).await?;
            outcomes.extend(results.into_iter().map(|result| Outcome { file: file.shown.clone(), result }));
        }
    }
    engine.close().await;
    Ok(outcomes)
}
