//! `blocks` and `exec`.

use std::{
    collections::BTreeMap,
    fs,
    os::unix::process::ExitStatusExt,
    path::{Path, PathBuf},
};

use clap::{Subcommand, ValueEnum};
use hookwright_engine::{blocks::sdk, files::mark_trusted};
use hookwright_model::{
    Code, Result,
    api::check_name,
    block::{FILE_NAMES, Manifest},
};
use serde_json::{Value, json};

use super::{
    Context,
    client::{Client, segment},
    json_argument,
    print::{self, Column, cell},
    read_input, usage,
};
use crate::config::{Config, file_error};

#[derive(Subcommand)]
pub enum Blocks {
    /// Write a working block to .hookwright/actionblocks/ in this folder
    New {
        name: String,
        #[arg(long, short, value_enum, default_value = "js")]
        language: Language,
    },
    /// List the blocks in force
    List,
    /// Show a block and its inputs
    Info { name: String },
    /// Run a block, and print its output and its result
    Run {
        name: String,
        /// Inputs. A value is read as JSON unless the manifest says that it is a string
        #[arg(value_name = "NAME=VALUE")]
        inputs: Vec<String>,
        /// Inputs as a JSON object, @FILE, or - for standard input
        #[arg(long, value_name = "JSON")]
        params: Option<String>,
        /// The session that it runs for
        #[arg(long, value_name = "ID")]
        session: Option<String>,
        /// How long it may run [default: 10m]
        #[arg(long, value_name = "TIME")]
        timeout: Option<String>,
    },
    /// Store a folder's block on the server, replacing an uploaded one of the same name
    #[command(visible_aliases = ["create", "update"])]
    Upload { folder: PathBuf },
    /// Delete an uploaded block
    Delete { name: String },
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Language {
    Js,
    Python,
    Sh,
}

const COLUMNS: &[Column] =
    &[("NAME", "/name"), ("SOURCE", "/source"), ("HIDES", "/shadows"), ("DESCRIPTION", "/description")];
const FIELDS: &[Column] = &[
    ("name", "/name"),
    ("description", "/description"),
    ("version", "/version"),
    ("source", "/source"),
    ("folder", "/path"),
];

impl Blocks {
    pub fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::New { name, language } => return write_new(context, &name, language),
            Self::List => context.list(&context.client()?.list_all("/v1/blocks")?, COLUMNS, "There are no blocks."),
            Self::Info { name } => context.show(&context.client()?.get(&path(&name))?, describe),
            Self::Run { name, inputs, params, session, timeout } => {
                let client = context.client()?;
                let params = read_params(&client.get(&path(&name))?, params.as_deref(), &inputs)?;
                let request = json!({"params": params, "threadId": session, "timeout": timeout});
                let answer = client.post(&(path(&name) + "/execute"), &request)?;
                return report(context, &client, &answer);
            }
            Self::Upload { folder } => {
                let (client, (name, body)) = (context.client()?, read_folder(&folder)?);
                let saved = match client.post("/v1/blocks", &body) {
                    Err(error) if error.code == Code::AlreadyExists => client.put(&path(&name), &body)?,
                    made => made?,
                };
                context.done(&saved, format!("Uploaded `{name}`."));
            }
            Self::Delete { name } => {
                context.done(&context.client()?.delete(&path(&name))?, format!("Deleted `{name}`."))
            }
        }
        Ok(())
    }
}

fn path(name: &str) -> String {
    format!("/v1/blocks/{}", segment(name))
}

fn describe(block: &Value) {
    print::fields(block, FIELDS);
    let schema = &block["inputSchema"];
    let inputs = schema["properties"].as_object().into_iter().flatten().map(|(name, input)| {
        json!({"name": name, "required": print::items(&schema["required"]).contains(&json!(name)), "is": input})
    });
    let columns = [
        ("INPUT", "/name"),
        ("TYPE", "/is/type"),
        ("REQUIRED", "/required"),
        ("DEFAULT", "/is/default"),
        ("DESCRIPTION", "/is/description"),
    ];
    say!("");
    print::table(&inputs.collect::<Vec<_>>(), &columns);
}

fn read_params(block: &Value, json: Option<&str>, inputs: &[String]) -> Result<Value> {
    let mut params = json.map_or(Ok(json!({})), json_argument)?;
    let fields = params.as_object_mut().ok_or_else(|| usage("--params must be a JSON object"))?;
    for input in inputs {
        let (name, text) = input.split_once('=').ok_or_else(|| usage(format!("write `{input}` as NAME=VALUE")))?;
        let is_text = block["inputSchema"]["properties"][name]["type"] == "string";
        fields.insert(name.into(), serde_json::from_str(text).ok().filter(|_| !is_text).unwrap_or_else(|| text.into()));
    }
    Ok(params)
}

/// The result goes to standard output, and what the block printed to standard error.
fn report(context: &Context, client: &Client, answer: &Value) -> Result<()> {
    if !context.json {
        let mut output = client.open("GET", &format!("/v1/runs/{}/output", cell(&answer["runId"])), &[], "")?;
        std::io::copy(&mut output, &mut std::io::stderr()).map_err(|error| client.unreachable(error))?;
    }
    let succeeded = answer["status"] == "succeeded";
    context.show(answer, |answer| {
        if succeeded {
            print::json(&answer["result"]);
        }
    });
    succeeded.then_some(()).ok_or_else(|| usage(cell(&answer["error"])))
}

fn write_new(context: &Context, name: &str, language: Language) -> Result<()> {
    check_name("/name", name)?;
    let (entry, code) = match language {
        Language::Js => ("index.js", include_str!("starter_blocks/index.js")),
        Language::Python => ("main.py", include_str!("starter_blocks/main.py")),
        Language::Sh => ("main.sh", include_str!("starter_blocks/main.sh")),
    };
    let folder = Path::new(".hookwright/actionblocks").join(name);
    if folder.exists() {
        return Err(usage(format!("{} exists already; choose another name", folder.display())));
    }
    fs::create_dir_all(&folder).map_err(|error| file_error(&folder, error))?;
    let manifest = include_str!("starter_blocks/actionblock.yaml").replace("ENTRY", entry).replace("NAME", name);
    let types = matches!(language, Language::Js).then_some(("codebolt.d.ts", sdk::TYPES));
    for (file, text) in [(entry, code)].into_iter().chain(types).chain([(FILE_NAMES[0], manifest.as_str())]) {
        fs::write(folder.join(file), text).map_err(|error| file_error(&folder.join(file), error))?;
    }
    mark_trusted(&Config::load()?.data_dir()?, &folder.join(FILE_NAMES[0]))?;
    // A running server may use another data folder, so it is told too. With none running, the mark is enough.
    let trust = json!({"files": [{"path": folder.join(FILE_NAMES[0])}]});
    let _ = context.client().and_then(|client| client.post("/v1/files/trust", &trust));
    let next = format!("Wrote {}. Try it with `hookwright blocks run {name} who=you`.", folder.display());
    context.done(&json!({"name": name, "path": folder}), next);
    Ok(())
}

/// Hidden files, and those that git ignores, are left out.
fn read_folder(folder: &Path) -> Result<(String, Value)> {
    let manifest = FILE_NAMES.iter().map(|name| folder.join(name)).find(|path| path.is_file());
    let manifest = manifest.ok_or_else(|| usage(format!("{} has no {}", folder.display(), FILE_NAMES[0])))?;
    let manifest = Manifest::parse(&read_input(&manifest)?)?;
    let mut paths = vec![folder.join(&manifest.entry_point)];
    for entry in ignore::Walk::new(folder) {
        paths.push(entry.map_err(|error| usage(error.to_string()))?.into_path());
    }
    let mut files = BTreeMap::new();
    for path in paths.iter().filter(|path| !path.is_dir()) {
        let inside = path.strip_prefix(folder).unwrap_or(path).to_string_lossy();
        if !FILE_NAMES.contains(&&*inside) {
            files.insert(inside, read_input(path)?);
        }
    }
    Ok((manifest.name, json!({"manifest": manifest.written, "files": files})))
}

#[derive(clap::Args)]
pub struct Exec {
    /// A JavaScript file that imports @codebolt/codeboltjs
    file: PathBuf,
    /// Passed on to it
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    args: Vec<String>,
}

impl Exec {
    pub fn run(self, context: &Context) -> Result<()> {
        let file = self.file.canonicalize().map_err(|error| file_error(&self.file, error))?;
        let client = context.client()?;
        let ticket = cell(&client.post("/v1/sdk-tickets", &json!({}))?["ticket"]);
        let folder = tempfile::tempdir().map_err(|error| file_error(&std::env::temp_dir(), error))?;
        let launch = sdk::Sdk::unpack(folder.path())?.launch(&file, &client.access.url, &ticket);
        let mut node = std::process::Command::new(sdk::NODE);
        let status = node.args(launch.args).args(self.args).envs(launch.env).env("HOOKWRIGHT_SCRIPT", "1").status();
        let status = status.map_err(|error| usage(format!("{}: {error}", sdk::NO_NODE)))?;
        drop(folder);
        std::process::exit(status.code().unwrap_or(128 + status.signal().unwrap_or_default()))
    }
}
