//! The files that hold AGH declarations. Everything else in them is ignored.

use std::collections::HashSet;

use serde::Deserialize;
use serde_json::Value;
use toml::de::DeTable;

use super::declaration::convert;
use crate::{Code, Error, FieldError, Hook, Result, yaml::Documents};

const CONFIG_PRIORITY: i32 = 500;
const AGENT_PRIORITY: i32 = 100;
const SKILL_PRIORITY: i32 = 0;

/// The `[[hooks.declarations]]` of a `config.toml`.
pub fn declarations(toml: &str) -> Result<Vec<Hook>> {
    from_toml(toml, "/hooks/declarations")
}

/// The `resources.hooks` of an `extension.toml` or an `extension.json`.
pub fn extension(path: &str, text: &str) -> Result<Vec<Hook>> {
    if !path.to_ascii_lowercase().ends_with(".json") {
        return from_toml(text, "/resources/hooks");
    }
    from_yaml(text, |manifest| convert_all(&manifest, "/resources/hooks", CONFIG_PRIORITY, None))
}

/// The `metadata.agh.hooks` of a `SKILL.md`. An unnamed hook takes the skill's name.
pub fn skill(markdown: &str) -> Result<Vec<Hook>> {
    from_markdown(markdown, |head| convert_all(&head, "/metadata/agh/hooks", SKILL_PRIORITY, head["name"].as_str()))
}

/// The `hooks` of an `AGENT.md`, which see that agent's events alone.
pub fn agent(markdown: &str) -> Result<Vec<Hook>> {
    from_markdown(markdown, |mut head| {
        let name = head["name"].clone();
        let tables = head.get_mut("hooks").and_then(Value::as_array_mut).into_iter().flatten();
        for (index, table) in tables.filter_map(Value::as_object_mut).enumerate() {
            let matcher = table.entry("matcher").or_insert_with(|| serde_json::Map::new().into()).as_object_mut();
            if name.is_null()
                || matcher.is_some_and(|matcher| *matcher.entry("agent_name").or_insert(name.clone()) != name)
            {
                let message = "an agent's hooks match its own `name`; give it one, and leave `agent_name` out";
                return Err(vec![FieldError::new(format!("/hooks/{index}/matcher"), message)]);
            }
        }
        convert_all(&head, "/hooks", AGENT_PRIORITY, None)
    })
}

type Converted = std::result::Result<Vec<Hook>, Vec<FieldError>>;

fn convert_all(document: &Value, list: &str, priority: i32, default_name: Option<&str>) -> Converted {
    let tables = match document.pointer(list) {
        None | Some(Value::Null) => return Ok(Vec::new()),
        Some(Value::Array(tables)) => tables,
        Some(_) => return Err(vec![FieldError::new(list, "must be a list; in TOML, use double brackets")]),
    };
    let (mut hooks, mut faults, mut names) = (Vec::new(), Vec::new(), HashSet::new());
    for (index, table) in tables.iter().enumerate() {
        let name =
            default_name.map(|name| if tables.len() > 1 { format!("{name}#{}", index + 1) } else { name.into() });
        let hook = convert(table, name, priority).and_then(|hook| {
            let taken = format!("`{}` is declared twice; rename one", hook.name);
            if names.insert(hook.name.clone()) { Ok(hook) } else { Err(FieldError::new("/name", taken)) }
        });
        match hook {
            Ok(hook) => hooks.push(hook),
            Err(fault) => faults.push(FieldError::new(format!("{list}/{index}{}", fault.pointer), fault.message)),
        }
    }
    if faults.is_empty() { Ok(hooks) } else { Err(faults) }
}

fn from_toml(text: &str, list: &str) -> Result<Vec<Hook>> {
    let text = without_mark(text);
    let line = |offset: usize| 1 + text.bytes().take(offset).filter(|byte| *byte == b'\n').count();
    let broken = |error: toml::de::Error| unreadable(error.message(), line(error.span().map_or(0, |span| span.start)));
    let tree = DeTable::parse(text).map_err(broken)?;
    let document = Value::deserialize(toml::Deserializer::from(tree.clone())).map_err(broken)?;
    if let Some(fault) = misspelt_list(&document, list) {
        return Err(invalid(vec![fault]));
    }
    convert_all(&document, list, CONFIG_PRIORITY, None).map_err(|mut faults| {
        faults.truncate(20);
        for fault in &mut faults {
            // The deepest part of the pointer that is really there.
            let mut parts = fault.pointer.split('/').skip(1);
            let top = parts.next().and_then(|key| tree.get_ref().get(key));
            let found = std::iter::successors(top, |value| {
                let part = parts.next()?;
                value.get_ref().get(part).or_else(|| value.get_ref().get(part.parse::<usize>().ok()?))
            });
            fault.line = found.last().and_then(|value| line(value.span().start).try_into().ok());
        }
        invalid(faults)
    })
}

/// `[[hooks.declaration]]` would otherwise be one more ignored table, and its guard would be missing without a word.
fn misspelt_list(document: &Value, list: &str) -> Option<FieldError> {
    let (parent, name) = list.rsplit_once('/')?;
    let mut keys = document.pointer(parent)?.as_object()?.keys();
    let key = keys.find(|key| *key != name && strsim::osa_distance(&key.to_lowercase(), name) <= name.len() / 5)?;
    Some(FieldError::new(format!("{parent}/{key}"), format!("unknown key `{key}`; the nearest is `{name}`")))
}

fn from_markdown(markdown: &str, convert: impl FnOnce(Value) -> Converted) -> Result<Vec<Hook>> {
    let mut lines = without_mark(markdown).lines().map(str::trim_end);
    let blank = lines.by_ref().position(|line| !line.is_empty()).unwrap_or_default();
    if !without_mark(markdown).trim_start().starts_with("---") {
        return Ok(Vec::new());
    }
    // Blank lines stand in for those above the front matter, so that errors count from the top of the file.
    let head = lines.take_while(|line| *line != "---").fold("\n".repeat(blank), |head, line| head + "\n" + line);
    // Many skills have front matter that is not strict YAML, and that is no fault of a file that declares no hook.
    if !["hooks:", "hooks\":"].iter().any(|key| head.contains(key)) {
        return Ok(Vec::new());
    }
    from_yaml(&head, convert)
}

/// JSON is YAML too.
fn from_yaml(text: &str, convert: impl FnOnce(Value) -> Converted) -> Result<Vec<Hook>> {
    let mut documents = Documents::read(text).map_err(|fault| invalid(vec![fault]))?;
    let document = std::mem::take(&mut documents.values).into_iter().next().unwrap_or_default();
    let locate = |fault: FieldError| FieldError { line: documents.line(0, &fault.pointer), ..fault };
    convert(document).map_err(|faults| invalid(faults.into_iter().map(locate).collect()))
}

fn without_mark(text: &str) -> &str {
    text.trim_start_matches('\u{feff}')
}

fn unreadable(message: impl Into<String>, line: usize) -> Error {
    invalid(vec![FieldError { line: line.try_into().ok(), ..FieldError::new("", message) }])
}

fn invalid(faults: Vec<FieldError>) -> Error {
    Error::fields(Code::HookValidationFailed, faults)
}

#[cfg(test)]
mod tests {
    use super::*;

    const CONFIG: &str =
        "[daemon]\nsince = 2026-01-01\n\n[[hooks.declarations]]\nname = 'a'\nevent = 'turn.end'\ncommand = 'x'\n";

    fn names(hooks: Result<Vec<Hook>>) -> Vec<(String, i32)> {
        hooks.unwrap().into_iter().map(|hook| (hook.name, hook.priority.unwrap())).collect()
    }

    #[test]
    fn other_tables_are_ignored() {
        assert_eq!(names(declarations(&format!("\u{feff}{}", CONFIG.replace('\n', "\r\n")))), [("a".into(), 500)]);
        assert!(declarations("listen = 'x'").unwrap().is_empty());
        let manifest = CONFIG.replace("hooks.declarations", "resources.hooks");
        assert_eq!(names(extension("e/extension.toml", &manifest)), [("a".into(), 500)]);
    }

    #[test]
    fn faults_have_lines() {
        let line = |text: String| declarations(&text).unwrap_err().errors[0].line;
        assert_eq!(line(format!("{CONFIG}[hooks.declarations.matcher]\ntool_id = 'x'")), Some(9));
        assert_eq!(line(format!("{CONFIG}mode = ")), Some(8));
        assert_eq!(line(CONFIG.replace("name = 'a'", "")), Some(4));
        assert_eq!(line(format!("{CONFIG}[[hooks.declarations]]\nname = 'a'\nevent = 'cron'\ncommand = 'y'")), Some(9));
        assert!(declarations(&CONFIG.replace("declarations", "declaration")).is_err());
    }

    #[test]
    fn unnamed_hooks_take_the_skills_name() {
        let hook = "      - {event: turn.end, command: x}\r\n";
        let file =
            |hooks: &str| format!("---\r\nname: lint\r\nmetadata:\r\n  agh:\r\n    hooks:\r\n{hooks}---\r\n# a: [");
        assert_eq!(names(skill(&file(hook))), [("lint".into(), 0)]);
        assert_eq!(names(skill(&file(&hook.repeat(2)))), [("lint#1".into(), 0), ("lint#2".into(), 0)]);
        assert!(skill("# No front matter\nhooks").unwrap().is_empty());
        assert!(skill("---\ndescription: a: b\n---").unwrap().is_empty());
    }

    #[test]
    fn an_agents_hooks_see_that_agent() {
        let file =
            |rest: &str| format!("---\nname: coder\nhooks:\n- {{name: a, event: turn.end, command: x{rest}}}\n---");
        assert_eq!(agent(&file("")).unwrap()[0].when.matcher.as_ref().unwrap()["agent_name"], "coder");
        assert!(agent(&file(", matcher: {agent_name: other}")).is_err());
    }
}
