//! `pipelines`.

use std::path::PathBuf;

use clap::Subcommand;
use hookwright_memory::pipeline::parse;
use hookwright_model::Result;
use serde_json::{Value, json};

use super::{
    Context,
    client::segment,
    json_argument,
    print::{self, cell, items},
    read_input,
};

#[derive(Subcommand)]
pub enum Pipelines {
    /// List pipelines
    List,
    /// Show a pipeline
    Show { name: String },
    /// Store the pipeline of a YAML or JSON file on the server
    Create { file: PathBuf },
    /// Replace a stored pipeline
    Update { name: String, file: PathBuf },
    /// Delete a stored pipeline
    Delete { name: String },
    /// Run a pipeline and wait for it
    Run {
        name: String,
        /// JSON, @FILE, or - for standard input
        #[arg(default_value = "{}")]
        input: String,
    },
}

impl Pipelines {
    pub fn run(self, context: &Context) -> Result<()> {
        let client = context.client()?;
        let path = |name: &str| format!("/v1/pipelines/{}", segment(name));
        let stored = |pipeline: Value| context.done(&pipeline, format!("Stored `{}`.", cell(&pipeline["name"])));
        match self {
            Self::List => {
                let columns = [("NAME", "/name"), ("STATUS", "/status"), ("TRIGGER", "/trigger"), ("FILE", "/file")];
                context.list(&client.list_all("/v1/pipelines")?, &columns, "There are no pipelines.");
            }
            Self::Show { name } => print::json(&client.get(&path(&name))?),
            Self::Create { file } => {
                let stem = file.file_stem().and_then(|stem| stem.to_str());
                stored(client.post("/v1/pipelines", &json!(parse(&read_input(&file)?, stem)?))?);
            }
            Self::Update { name, file } => {
                stored(client.put(&path(&name), &json!(parse(&read_input(&file)?, Some(&name))?))?);
            }
            Self::Delete { name } => context.done(&client.delete(&path(&name))?, format!("Deleted `{name}`.")),
            Self::Run { name, input } => {
                context.show(
                    &client.post(&(path(&name) + "/execute"), &json!({"input": json_argument(&input)?}))?,
                    |done| {
                        items(&done["rejected"])
                            .iter()
                            .for_each(|reason| eprintln!("A note was rejected: {}", cell(reason)));
                        say!("Stored {} items.", done["routedCount"]);
                    },
                );
            }
        }
        Ok(())
    }
}
