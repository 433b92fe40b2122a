//! Says what the hooks decided in the words that each agent accepts.

use serde_json::{Value, json};

use super::{Agent, Moment, Point};
use crate::{Decision, api::Answer};

/// The answer to one call of an agent's hook, which may have raised several events. The default is no opinion.
#[derive(Clone, Debug, Default)]
pub struct Response {
    decision: Decision,
    reason: Option<String>,
    context: Vec<String>,
    /// The data, if a hook changed the tool's input or result.
    rewritten: Option<Value>,
}

impl Response {
    pub fn deny(reason: impl Into<String>) -> Self {
        Self { decision: Decision::Deny, reason: Some(reason.into()), ..Self::default() }
    }

    pub fn is_denied(&self) -> bool {
        self.decision == Decision::Deny
    }

    /// Takes in the answer to one event, which has been through [`super::fit`].
    pub fn add(&mut self, answer: Answer) {
        if answer.decision > self.decision {
            (self.decision, self.reason) = (answer.decision, answer.reason);
        }
        self.context.extend(answer.context);
        let Some(data) = answer.data else { return };
        let blocks = data["context_blocks"].as_array().into_iter().flatten();
        self.context.extend(blocks.filter_map(|block| block["text"].as_str()).map(str::to_owned));
        let operations = answer.chain.iter().flat_map(|step| step.patch.iter().flatten());
        let mut paths = operations.filter_map(|operation| operation["path"].as_str());
        if paths.any(|path| path.is_empty() || path.starts_with("/tool_input") || path.starts_with("/tool_result")) {
            self.rewritten = Some(data);
        }
    }

    /// The JSON that the agent reads. It has no key that the agent does not know: Codex would discard it all.
    pub fn render(&self, point: Point) -> Value {
        let mut out = json!({});
        let mut context = self.context.clone();
        if self.is_denied() && point.can_deny() {
            deny(&mut out, point, self.reason());
        } else if self.is_denied() {
            context.push(self.reason().to_owned());
        } else if point.moment == Moment::PreTool {
            self.pass_call(&mut out, point);
        } else if point.moment == Moment::PostTool {
            self.replace_result(&mut out, point);
        } else if self.decision == Decision::Allow && point.can_allow() {
            specific(&mut out, point)["decision"] = json!({"behavior": "allow"});
        }
        if !context.is_empty() && point.can_add_context() {
            let text = context.join("\n\n").into();
            match point.agent {
                Agent::Cursor => out["additional_context"] = text,
                _ => specific(&mut out, point)["additionalContext"] = text,
            }
        }
        out
    }

    /// Never empty, since Codex ignores a deny without one.
    fn reason(&self) -> &str {
        self.reason.as_deref().filter(|reason| !reason.trim().is_empty()).unwrap_or("Decided by a Hookwright hook.")
    }

    fn pass_call(&self, out: &mut Value, point: Point) {
        let input =
            self.rewritten.as_ref().filter(|_| point.can_rewrite_input()).map(|data| data["tool_input"].clone());
        let decided = match self.decision {
            Decision::Ask => point.can_ask(),
            Decision::Allow => point.can_allow(),
            _ => false,
        };
        if decided {
            decide_call(out, point, self.decision, self.reason());
        }
        let Some(input) = input else { return };
        // Codex and Cursor take a rewrite only beside an allow.
        match point.agent {
            Agent::ClaudeCode => specific(out, point)["updatedInput"] = input,
            Agent::Codex => {
                specific(out, point)["permissionDecision"] = "allow".into();
                specific(out, point)["updatedInput"] = input;
            }
            Agent::Gemini => specific(out, point)["tool_input"] = input,
            Agent::Cursor => *out = json!({"permission": "allow", "updated_input": input}),
        }
    }

    fn replace_result(&self, out: &mut Value, point: Point) {
        let Some(data) = &self.rewritten else { return };
        let result = &data["tool_result"];
        match point.agent {
            Agent::ClaudeCode => specific(out, point)["updatedToolOutput"] = result.clone(),
            Agent::Cursor if data["tool_kind"] == "mcp" => out["updated_mcp_tool_output"] = result.clone(),
            Agent::Cursor => {}
            // For these two, the reason of a deny takes the result's place.
            Agent::Codex | Agent::Gemini => {
                let result = result.get("llmContent").unwrap_or(result);
                let text = result.as_str().map_or_else(|| result.to_string(), str::to_owned);
                deny(out, point, if text.trim().is_empty() { "(A hook removed this result.)" } else { &text });
            }
        }
    }
}

fn deny(out: &mut Value, point: Point, reason: &str) {
    match (point.agent, point.moment) {
        (Agent::Gemini, _) => *out = json!({"decision": "deny", "reason": reason}),
        (Agent::Cursor, Moment::Prompt) => *out = json!({"continue": false, "user_message": reason}),
        (Agent::Cursor, Moment::Stop | Moment::SubStop) => *out = json!({"followup_message": reason}),
        (Agent::Cursor, _) | (_, Moment::PreTool) => decide_call(out, point, Decision::Deny, reason),
        (_, Moment::Permission) => specific(out, point)["decision"] = json!({"behavior": "deny", "message": reason}),
        (Agent::Codex, Moment::PreCompact) => *out = json!({"continue": false, "stopReason": reason}),
        _ => *out = json!({"decision": "block", "reason": reason}),
    }
}

fn decide_call(out: &mut Value, point: Point, decision: Decision, reason: &str) {
    if point.agent != Agent::Cursor {
        specific(out, point)["permissionDecision"] = decision.as_str().into();
        specific(out, point)["permissionDecisionReason"] = reason.into();
        return;
    }
    out["permission"] = decision.as_str().into();
    if decision != Decision::Allow {
        out["user_message"] = reason.into();
        if point.moment == Moment::PreTool && point.name != "beforeReadFile" {
            out["agent_message"] = reason.into();
        }
    }
}

fn specific(out: &mut Value, point: Point) -> &mut Value {
    let specific = &mut out["hookSpecificOutput"];
    specific["hookEventName"] = point.name.into();
    specific
}
