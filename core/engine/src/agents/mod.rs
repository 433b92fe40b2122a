//! Coding agents: relaying their hook calls, and what the chain needs to know about them.

mod checkout;

use std::path::{Path, PathBuf};

pub use checkout::{links_among, place_of};
use hookwright_model::{
    Code, Decision, Error, Event, GLOBAL, Hook, Result,
    agents::{Agent, Found, Guard, PROBE_REPLY, PROBE_TOOL, Payload, Place, Response},
    api::{EventFilter, Spooled, Window},
    hook::{Action, Mode, Native, OneOrMany, When},
    patch::{Reply, normalise_path},
};
use hookwright_store::View;
use serde_json::{Value, json};

use crate::{Caller, Engine, Settings, actions::Call, dispatch::check_text};

impl Engine {
    /// Raises the events that one call of an agent's hook stands for, and answers in the agent's dialect.
    pub async fn relay(
        &self,
        caller: &Caller,
        agent: Agent,
        raw: &[u8],
        place: Place,
        Spooled { spooled_at }: Spooled,
        key: Option<&str>,
    ) -> Result<Value> {
        caller.sends()?;
        key.map(|key| check_text("/Idempotency-Key", key)).transpose()?;
        let Some(mut payload) = Payload::parse(agent, raw).map_err(|why| Error::new(Code::BadRequest, why))? else {
            return Ok(json!({}));
        };
        let (workspace, root) = self.locate(caller, place, &mut payload)?;
        let (point, key) = (payload.point, payload.twin_key().or(key.map(str::to_owned)));

        let mut response = Response::default();
        for (index, mut event) in payload.into_events(&workspace).into_iter().enumerate() {
            caller.sign(&mut event)?;
            event.root.clone_from(&root);
            if let Some(time) = spooled_at {
                (event.data["spooled"], event.data["timestamp"]) = (true.into(), json!(time));
            }
            let is_probe = event.text("tool_id") == Some(PROBE_TOOL);
            let answer =
                self.raise(event, key.as_ref().map(|key| format!("agent:{}:{key}:{index}", caller.name()))).await?;
            if is_probe {
                response = Response::deny(format!("{PROBE_REPLY} in workspace `{workspace}` as {}", answer.id));
            } else {
                response.add(answer);
            }
            if response.is_denied() {
                break;
            }
        }
        Ok(response.render(point))
    }

    /// The workspace's name, and the agent's copy of its folder if that is another one. Tells the payload where its paths lead.
    fn locate(&self, caller: &Caller, mut place: Place, payload: &mut Payload) -> Result<(String, Option<String>)> {
        let links = place.links.as_deref().map(serde_json::from_str).transpose();
        let links = links.map_err(|_| Error::invalid("/links", "give a JSON object of paths"))?.unwrap_or_default();
        let cwd = payload.folder();
        place.folder = place.folder.as_deref().or(cwd).map(|folder| normalise_path(folder, None));
        let Some(folder) = &place.folder else { return Ok((caller.workspace.clone(), None)) };
        let snapshot = self.snapshot();
        let spaces = snapshot.spaces.values().filter(|space| !caller.named || space.name == caller.workspace);
        let spaces: Vec<_> =
            spaces.filter_map(|space| Some((&space.name, Path::new(space.folder.as_ref()?)))).collect();
        let Found { workspace, root } = place.find(&spaces, |(_, folder)| folder, |(_, folder)| place_of(folder));
        let name = match workspace {
            Some((name, _)) => caller.may_use(name).map(|()| name.as_str())?,
            None if caller.named => &caller.workspace,
            None => GLOBAL,
        };
        let spelled = root.clone().map(|root| as_spelled(root, Path::new(folder), cwd));
        let copies = root.as_deref().into_iter().chain(workspace.map(|(_, own)| *own));
        let copies: Vec<_> = copies.filter_map(Path::to_str).collect();
        payload.note_real_paths(&links, spelled.as_deref().and_then(Path::to_str), &copies);
        let root = spelled.filter(|root| workspace.is_none_or(|(_, own)| own != root));
        Ok((name.to_owned(), root.and_then(|root| root.into_os_string().into_string().ok())))
    }

    /// How many times in a row, up to `most`, the agent behind this `turn.end` has been sent back to work.
    pub(crate) async fn continues(&self, event: &Event, most: u32) -> u32 {
        /// How many turns of other agents in the same session may lie in between.
        const OTHERS: usize = 64;
        if event.session.is_none() {
            return if event.data["stop_hook_active"] == true { most } else { 0 };
        }
        let filter =
            EventFilter { kind: Some("turn.*".to_owned()), session: event.session.clone(), ..EventFilter::default() };
        let window = Window::newest(2 * most as usize + OTHERS);
        // When it cannot be known, the agent may stop.
        let Ok(earlier) = self.store.events(&filter, &View::default(), window).await else { return most };
        let same =
            |other: &&Event| other.agent_type == event.agent_type && other.data["agent_id"] == event.data["agent_id"];
        let own = earlier.items.iter().map(|stored| &stored.event).filter(same);
        // `active` is what the next stop said: whether a hook, ours or the agent's own, had kept the turn going.
        let (mut count, mut active) = (0, event.data["stop_hook_active"].as_bool());
        for other in own {
            match (other.kind == event.kind, other.decision, active) {
                (false, _, Some(false)) => break,
                // Gemini CLI and Cursor send the reason of a deny as a prompt, which starts no new row.
                (false, ..) => {
                    active = None;
                    continue;
                }
                (true, Decision::Deny, _) => count += 1,
                (true, _, Some(true)) => {}
                (true, ..) => break,
            }
            active = other.data["stop_hook_active"].as_bool();
        }
        count
    }
}

/// An agent that reached its folder through a link writes its paths through that link, too.
fn as_spelled(root: PathBuf, folder: &Path, cwd: Option<&str>) -> PathBuf {
    let below = folder.strip_prefix(&root).ok();
    let spelled = cwd.map(Path::new).zip(below).filter(|(cwd, below)| cwd.ends_with(below));
    spelled
        .and_then(|(cwd, below)| cwd.ancestors().nth(below.components().count()))
        .map_or(root.clone(), Path::to_owned)
}

/// The declaration of the built-in guard.
pub(crate) fn guard_hook() -> Hook {
    let when = When { kind: OneOrMany::One("tool.pre_call".to_owned()), ..When::default() };
    let description = "Asks before an agent changes hook files or hook settings, touches Hookwright's data, or runs a \
                       `hookwright` command that changes something.";
    Hook {
        description: Some(description.to_owned()),
        mode: Some(Mode::Sync),
        ..Hook::new("protect-hookwright", when, Action::Native(Native { routine: "protect".to_owned() }))
    }
}

pub(crate) fn guard(settings: &Settings) -> Guard {
    let text = |path: &Path| std::path::absolute(path).unwrap_or_default().to_string_lossy().into_owned();
    Guard::new(&text(&settings.data_dir), &text(&settings.config_dir), &text(&std::env::home_dir().unwrap_or_default()))
}

pub(crate) fn protect(call: &Call) -> Reply {
    let ask = |reason| Reply { decision: Decision::Ask, reason: Some(reason), ..Reply::default() };
    call.engine.guard.objection(call.event, call.root()).map(ask).unwrap_or_default()
}
