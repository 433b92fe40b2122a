//! An entry's command, with templates that give it the values it used to get.

use serde_json::json;

use super::file::{Entry, Parameter};
use crate::{
    api::{EndpointIn, Proof},
    hook::RunCommand,
    text::literal,
    webhook::is_secret_name,
};

/// Writes the expressions that read one entry's requests.
pub struct Reader<'a> {
    entry: &'a Entry,
    proof: Proof,
}

impl<'a> Reader<'a> {
    pub fn new(entry: &'a Entry, endpoint: Option<&EndpointIn>) -> Self {
        Self { entry, proof: endpoint.and_then(|endpoint| endpoint.proof.clone()).unwrap_or_default() }
    }

    /// An expression that gives the parameter's text, or none when the request lacks it.
    pub fn expression(&self, parameter: &Parameter) -> Result<String, String> {
        let (source, name) = (parameter.source(), &parameter.name);
        let mut arguments = vec![json!(source).to_string()];
        match source {
            "string" => return Ok(json!(name).to_string()),
            "header" | "query" | "payload" if self.is_stripped(source, name) => {
                return Err(format!("it reads `{name}` from the {source}, and credentials are not stored"));
            }
            "header" | "query" | "payload" | "request" => arguments.push(json!(name).to_string()),
            "entire-payload" | "entire-headers" | "entire-query" | "raw-request-body" => {}
            _ => return Err(format!("`{source}` is not a source of values")),
        }
        let part = source.trim_start_matches("entire-").trim_end_matches('s');
        let decoded = self.entry.parse_parameters_as_json.iter().filter(|decoded| decoded.source() == part);
        let decoded: Vec<_> = decoded.map(|decoded| &decoded.name).collect();
        if !decoded.is_empty() {
            arguments.push(format!("json={}", json!(decoded)));
        }
        if part == "payload" && !self.entry.incoming_payload_content_type.is_empty() {
            arguments.push(format!("type={}", json!(self.entry.incoming_payload_content_type)));
        }
        Ok(format!("param({})", arguments.join(", ")))
    }

    fn is_stripped(&self, source: &str, name: &str) -> bool {
        let is = |place: &Option<String>| place.as_ref().is_some_and(|place| place.eq_ignore_ascii_case(name));
        match source {
            "payload" => is(&self.proof.field),
            "header" if is(&self.proof.header) => true,
            "query" if is(&self.proof.query) => true,
            _ => is_secret_name(&name.to_ascii_lowercase()),
        }
    }

    pub fn command(&self, blockers: &mut Vec<String>, notes: &mut Vec<String>) -> RunCommand {
        let entry = self.entry;
        let mut template = |parameter: &Parameter, fallback: &str| match self.expression(parameter) {
            Ok(_) if parameter.source == "string" => literal(&parameter.name),
            Ok(expression) => format!("{{{{ {expression}{fallback} }}}}"),
            Err(reason) => {
                blockers.push(reason);
                String::new()
            }
        };
        let args = entry.pass_arguments_to_command.iter().map(|parameter| template(parameter, " or \"\"")).collect();
        let env = entry.pass_environment_to_command.iter().map(|parameter| {
            let Parameter { name, envname, .. } = parameter;
            (if envname.is_empty() { format!("HOOK_{name}") } else { envname.clone() }, template(parameter, ""))
        });
        let env = env.collect();
        if !entry.pass_file_to_command.is_empty() {
            blockers.push("`pass-file-to-command` has no counterpart; read the event from standard input".to_owned());
        }
        let passed = entry.pass_arguments_to_command.iter().chain(&entry.pass_environment_to_command);
        let holds_secret = |parameter: &&Parameter| match parameter.source() {
            "entire-headers" | "entire-query" => true,
            "entire-payload" | "raw-request-body" => self.proof.field.is_some(),
            _ => false,
        };
        notes.extend(passed.filter(holds_secret).map(|whole| format!("`{}` holds no credentials now", whole.source)));

        let (program, folder) = (&entry.execute_command, &entry.command_working_directory);
        let start = if folder.is_empty() && program.contains('/') { program } else { folder };
        if !start.is_empty() && !start.starts_with('/') {
            notes.push(format!("`{start}` now starts at the workspace's folder, not where webhook was started"));
        }
        // With a working folder, a bare name is a file in it and is not looked up in PATH.
        let local = !folder.is_empty() && !program.contains('/');
        RunCommand {
            command: if local { format!("./{program}") } else { program.clone() },
            args: Some(args),
            cwd: (!folder.is_empty()).then(|| literal(folder)),
            env,
            ..RunCommand::default()
        }
    }
}
