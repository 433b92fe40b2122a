//! `hooks backtest`.

use std::path::PathBuf;

use hookwright_model::Result;
use serde_json::{Value, json};

use super::{
    Context,
    hooks::read_hooks,
    json_argument,
    print::{self, Column, items},
};

const MOST_ROWS: usize = 50;

#[derive(clap::Args)]
pub struct Backtest {
    /// A YAML or JSON file, or - for standard input
    file: PathBuf,
    /// Try this event instead of stored ones: {"type": ..., "data": ...} or @FILE
    #[arg(long, value_name = "JSON")]
    event: Option<String>,
    /// How many of the newest events to try, for each type [default: 10000]
    #[arg(long, value_name = "NUMBER")]
    limit: Option<usize>,
}

impl Backtest {
    pub fn run(self, context: &Context) -> Result<()> {
        let (client, event) = (context.client()?, self.event.as_deref().map(json_argument).transpose()?);
        for hook in read_hooks(&self.file)? {
            let result =
                client.post("/v1/hooks/backtest", &json!({"hook": hook, "event": event, "limit": self.limit}))?;
            context.show(&result, |result| {
                say!("{}", hook.name);
                describe(result);
            });
        }
        Ok(())
    }
}

pub fn describe(result: &Value) {
    let [scanned, matched, changed] = ["scanned", "matched", "changed"].map(|key| &result[key]);
    say!("Of {scanned} events, the hook fires for {matched}, and {changed} get another decision or other data.");
    let trials = items(&result["items"]);
    if !trials.is_empty() {
        print::table(&trials[..trials.len().min(MOST_ROWS)], TRIALS);
    }
    for miss in trials.iter().take(1).map(|trial| &trial["explanation"]).filter(|miss| !miss.is_null()) {
        print::fields(miss, &[("filter", "/filter"), ("expected", "/expected"), ("actual", "/actual")]);
    }
    let notes = [
        (trials.len() > MOST_ROWS, "--json lists more."),
        (result["truncated"] == true, "Older events were left out."),
        (result["incomplete"] == true, "Hooks that need a process or the network were skipped."),
    ];
    notes.into_iter().filter(|(applies, _)| *applies).for_each(|(_, note)| say!("{note}"));
}

const TRIALS: &[Column] = &[
    ("EVENT", "/id"),
    ("TIME", "/time"),
    ("BEFORE", "/before"),
    ("AFTER", "/after"),
    ("WHAT", "/summary"),
    ("ERROR", "/error"),
];
