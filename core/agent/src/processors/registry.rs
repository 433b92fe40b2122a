//! From a definition's names and options to processors.

use hookwright_model::{Error, Result, decode, text, yaml::pointer};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{
    Listed, Modifier, Slots, ToolProcessor, arguments, conversation, custom::Custom, editor, loops, memory, mentions,
    shell, shrink, surroundings, validation,
};
use crate::{
    api::{AgentDefinition, Slot},
    definition::below,
};

type Make<T> = fn(Value) -> Result<Box<T>>;
type Shipped<T> = &'static [(&'static str, Make<T>)];
type ScriptCheck = fn(&str) -> Result<(), String>;

const MODIFIERS: Shipped<dyn Modifier> = &[
    ("ChatHistoryMessageModifier", modifier::<conversation::History>),
    ("EnvironmentContextModifier", modifier::<surroundings::Environment>),
    ("DirectoryContextModifier", modifier::<surroundings::Directory>),
    ("IdeContextModifier", modifier::<editor::Ide>),
    ("CoreSystemPromptModifier", modifier::<conversation::SystemPrompt>),
    ("ToolInjectionModifier", modifier::<conversation::ToolInjection>),
    ("AtFileProcessorModifier", modifier::<mentions::AtFile>),
    ("ArgumentProcessorModifier", modifier::<editor::Invocation>),
    ("MemoryImportModifier", modifier::<mentions::Import>),
    ("ChatRecordingModifier", modifier::<conversation::Recording>),
    ("ContextAssemblyModifier", modifier::<memory::Assembly>),
    ("RuleBasedContextModifier", modifier::<memory::Rules>),
    ("MemoryTypeContextModifier", modifier::<memory::Named>),
    ("ShellProcessorModifier", modifier::<shell::Templates>),
];
/// How many of those, from the first, are the defaults.
const DEFAULTS: usize = 7;
const PRE_INFERENCE: Shipped<dyn Modifier> = &[("ChatCompressionModifier", modifier::<shrink::Compression>)];
const POST_INFERENCE: Shipped<dyn Modifier> = &[("LoopDetectionModifier", modifier::<loops::Detection>)];
const PRE_TOOL: Shipped<dyn ToolProcessor> = &[
    ("ToolValidationModifier", processor::<validation::Validation>),
    ("ToolParameterModifier", processor::<arguments::Parameters>),
];
const POST_TOOL: Shipped<dyn ToolProcessor> = &[
    ("ShellProcessorModifier", processor::<shell::Templates>),
    ("ConversationCompactorModifier", processor::<shrink::Compactor>),
];

fn modifier<T: Modifier + DeserializeOwned + 'static>(options: Value) -> Result<Box<dyn Modifier>> {
    Ok(Box::new(decode::from_value::<T>(options)?))
}

fn processor<T: ToolProcessor + DeserializeOwned + 'static>(options: Value) -> Result<Box<dyn ToolProcessor>> {
    Ok(Box::new(decode::from_value::<T>(options)?))
}

impl Slots {
    /// For an agent whose scripts were checked when it was saved.
    pub fn of(agent: &AgentDefinition) -> Result<Self> {
        Self::new(agent, |_| Ok(()))
    }

    pub fn new(agent: &AgentDefinition, check: ScriptCheck) -> Result<Self> {
        // An outside command looks around by itself, and needs only the history.
        let (written, count) = (&agent.processors, if agent.command.is_some() { 1 } else { DEFAULTS });
        let defaults: Vec<Value> = MODIFIERS[..count].iter().map(|(name, _)| json!(name)).collect();
        let first = if written.message_modifiers.is_empty() { &defaults } else { &written.message_modifiers };
        let modifiers =
            |slot, entries, shipped| list(slot, entries, shipped, check, |own| Box::new(own) as Box<dyn Modifier>);
        let processors =
            |slot, entries, shipped| list(slot, entries, shipped, check, |own| Box::new(own) as Box<dyn ToolProcessor>);
        Ok(Self {
            modifiers: modifiers(Slot::MessageModifiers, first.as_slice(), MODIFIERS)?,
            pre_inference: modifiers(Slot::PreInferenceProcessors, &written.pre_inference_processors, PRE_INFERENCE)?,
            post_inference: modifiers(
                Slot::PostInferenceProcessors,
                &written.post_inference_processors,
                POST_INFERENCE,
            )?,
            pre_tool: processors(Slot::PreToolCallProcessors, written.pre_tool_call_processors.as_slice(), PRE_TOOL)?,
            post_tool: processors(Slot::PostToolCallProcessors, &written.post_tool_call_processors, POST_TOOL)?,
        })
    }
}

fn list<T: ?Sized + 'static>(
    slot: Slot,
    entries: &[Value],
    shipped: Shipped<T>,
    check: ScriptCheck,
    boxed: fn(Custom) -> Box<T>,
) -> Result<Listed<T>> {
    let make = |entry: &Value| {
        let (name, options) = name_and_options(entry)?;
        let made = if let Some((name, make)) = shipped.iter().find(|(known, _)| *known == name) {
            make(options).map(|made| (*name, made))
        } else if let Some(name) = Custom::NAMES.into_iter().find(|known| *known == name) {
            Custom::new(name, options, slot, check).map(|own| (name, boxed(own)))
        } else {
            return Err(Error::invalid("", unknown(name)));
        };
        made.map_err(|error| below(&pointer("", name), error))
    };
    let at = |index: usize, error| below(&format!("/processors/{slot}/{index}"), error);
    entries.iter().enumerate().map(|(index, entry)| make(entry).map_err(|error| at(index, error))).collect()
}

fn name_and_options(entry: &Value) -> Result<(&str, Value)> {
    let only = entry.as_object().filter(|keys| keys.len() == 1).and_then(|keys| keys.iter().next());
    match (entry, only) {
        (Value::String(name), _) | (_, Some((name, Value::Null))) => Ok((name, json!({}))),
        (_, Some((name, options @ Value::Object(_)))) => Ok((name, options.clone())),
        _ => Err(Error::invalid("", "write `Name`, or `Name:` with its options indented below it")),
    }
}

fn unknown(name: &str) -> String {
    fn names<T: ?Sized + 'static>(slot: Slot, shipped: Shipped<T>) -> Vec<(&'static str, Slot)> {
        shipped.iter().map(|(name, _)| (*name, slot)).collect()
    }
    let all = [
        names(Slot::PreInferenceProcessors, PRE_INFERENCE),
        names(Slot::PostInferenceProcessors, POST_INFERENCE),
        names(Slot::PreToolCallProcessors, PRE_TOOL),
        names(Slot::PostToolCallProcessors, POST_TOOL),
        names(Slot::MessageModifiers, MODIFIERS),
    ]
    .concat();
    if let Some((_, slot)) = all.iter().find(|(known, _)| *known == name) {
        return format!("`{name}` does not work in this slot; move it to `{slot}`");
    }
    let nearest = text::nearest(name, all.iter().map(|(known, _)| *known).chain(Custom::NAMES)).unwrap_or_default();
    format!("there is no processor `{}`; the nearest is `{nearest}`", text::clip(name, 100))
}
