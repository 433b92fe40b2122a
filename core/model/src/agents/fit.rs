//! Turns what the hooks decided into what the agent can do, before the event is recorded.

use serde_json::Value;

use super::{Agent, Moment, Point};
use crate::{
    Decision, Event,
    event::{Outcome, Step, Verdict},
    text::clip,
};

/// The name of the step that a downgraded answer adds to the end of a chain.
pub const ADAPTER_STEP: &str = "agent-adapter";

/// Where the agent that raised `event` cannot do what was decided, gives it the safer answer and adds a step that
/// says so. Any other event is left alone.
pub fn fit(event: &mut Event, verdict: &mut Verdict) {
    if verdict.chain.is_empty() {
        return;
    }
    let Some(mut point) = Point::of(event) else { return };
    if event.kind == Moment::ToolError.kind() {
        point.moment = Moment::ToolError;
    }
    if point.agent == Agent::ClaudeCode
        && let Some(result) = verdict.original_data.as_ref().and_then(|before| in_shape(before, &event.data))
    {
        event.data["tool_result"] = result;
    }
    let Some(Shortfall { lacks, denial }) = shortfall(point, event, verdict) else { return };
    let lacks = format!("{} cannot {lacks} at {}", point.agent.title(), point.name);
    let mut step = Step::new(ADAPTER_STEP, true, Outcome::Skipped);
    if let Some(reason) = denial {
        step.outcome = Outcome::Denied;
        step.decision = Some(Decision::Deny);
        step.reason = Some(format!("{lacks}, so the answer was downgraded to a deny."));
        event.decision = Decision::Deny;
        verdict.reason = Some(reason);
    } else {
        step.error = Some(format!("{lacks}, so the answer was downgraded to leave that out."));
        // The turn has ended after all, so its async hooks run and it uses up no continue.
        if event.decision == Decision::Deny && event.kind == "turn.end" {
            (event.decision, verdict.reason) = (Decision::None, None);
        }
    }
    verdict.chain.push(step);
}

/// Claude Code ignores a new result that lacks the shape of the old one, so plain text goes where the old text was.
fn in_shape(before: &Value, after: &Value) -> Option<Value> {
    let text = after["tool_result"].as_str().filter(|_| after["tool_kind"] != "mcp")?;
    let mut result = before["tool_result"].clone();
    let mut places = ["/stdout", "/file/content", "/content", "/result"].into_iter();
    let place = places.find(|place| result.pointer(place).is_some_and(Value::is_string))?;
    *result.pointer_mut(place)? = text.into();
    if let Some(stderr) = result.get_mut("stderr") {
        *stderr = "".into();
    }
    Some(result)
}

struct Shortfall {
    lacks: &'static str,
    /// The reason to give, if going on would be less safe than a deny.
    denial: Option<String>,
}

fn shortfall(point: Point, event: &Event, verdict: &Verdict) -> Option<Shortfall> {
    use Moment::*;
    let dropped = |lacks| Some(Shortfall { lacks, denial: None });
    let denied = |lacks, reason| Some(Shortfall { lacks, denial: Some(reason) });
    let changed = |field: &str| verdict.original_data.as_ref().is_some_and(|before| before[field] != event.data[field]);
    let proposal =
        |value: &Value| clip(&value.as_str().map_or_else(|| value.to_string(), str::to_owned), 2000).to_owned();
    let agent = point.agent.title();

    if event.data["spooled"] == true {
        let answered = event.decision != Decision::None || verdict.context.is_some() || verdict.original_data.is_some();
        return if answered { dropped("get an answer to a spooled event") } else { None };
    }
    if event.decision == Decision::Deny && event.kind == "turn.end" && event.data["status"] == "aborted" {
        return dropped("go on with a turn that the user stopped");
    }
    if event.decision == Decision::Deny {
        return if point.can_deny() { None } else { dropped("be stopped") };
    }
    // A deny at the end of a turn means "keep working", which is not the safer answer.
    let gate = point.can_deny() && matches!(point.moment, Prompt | PreTool | SubStart | PreCompact);
    let unasked = event.decision == Decision::Ask && !point.can_ask();
    if unasked && gate {
        let reason = verdict.reason.as_deref().unwrap_or("A hook wants a person to confirm this.");
        let advice = format!("This needs a person's approval, which {agent} cannot ask for here, so it was denied.");
        return denied("ask a person", format!("{reason} ({advice})"));
    }
    if point.moment == PreTool && (changed("tool_id") || (changed("tool_input") && !point.can_rewrite_input())) {
        let (tool, input) = (proposal(&event.data["tool_id"]), proposal(&event.data["tool_input"]));
        return denied(
            "rewrite this call",
            format!("A hook rewrote this call. Call {tool} with this instead: {input}"),
        );
    }
    if point.moment == Prompt && changed("message") {
        let prompt = proposal(&event.data["message"]);
        let reason = format!("A hook rewrote this prompt, which {agent} cannot take. Send this instead: {prompt}");
        return denied("rewrite a prompt", reason);
    }
    let mcp = event.text("tool_kind") == Some("mcp");
    let is_object = |data: &Value| data["tool_result"].is_object();
    let reshaped = verdict.original_data.as_ref().is_some_and(is_object) && !is_object(&event.data);
    if changed("error") || (changed("tool_result") && point.agent == Agent::Cursor && !mcp) {
        dropped("replace this tool's result")
    } else if reshaped && point.agent == Agent::ClaudeCode && !mcp {
        dropped("take a result in another shape than its tool gave")
    } else if unasked {
        dropped("ask a person")
    } else if (verdict.context.is_some() || changed("context_blocks")) && !point.can_add_context() {
        dropped("take added context")
    } else if event.decision == Decision::Allow && matches!(point.moment, PreTool | Permission) && !point.can_allow() {
        dropped("skip its own permission check")
    } else {
        None
    }
}
