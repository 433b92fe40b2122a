//! What a block or a script asks over its socket, in the frames of Codebolt's SDK.

use std::time::Duration;

use futures_util::{FutureExt, StreamExt, future::BoxFuture, stream::FuturesUnordered};
use hookwright_model::{
    Code, Error, Result, Span,
    agents::well_formed,
    api::{self, BlockSource, Execute, HookFilter, RunStatus, StoredHook, Window},
    text::clip,
};
use serde_json::{Value, json};
use tokio::sync::{Mutex, mpsc};

use super::socket::Peer;
use crate::{Caller, Engine};

/// More calls than this wait to be read.
const AT_ONCE: usize = 16;
const EVERYTHING: Window = Window { limit: usize::MAX, before: i64::MAX };
/// Frames that only report progress to Codebolt's own window, and want no answer.
const NOTICES: [&str; 4] = ["processStarted", "processFinished", "notificationEvent", "register"];

pub enum Ending {
    /// With the handler's result, or what it threw.
    Completed(Result<Value, String>),
    Closed,
    Fault(String),
}

pub struct Session<'a> {
    engine: &'a Engine,
    caller: &'a Caller,
    project: Option<&'a str>,
    log: &'a (dyn Fn(&str) + Sync),
    /// The blocks that it calls share its one place, so they take turns.
    place: Mutex<()>,
}

impl<'a> Session<'a> {
    pub fn new(
        engine: &'a Engine,
        caller: &'a Caller,
        project: Option<&'a str>,
        log: &'a (dyn Fn(&str) + Sync),
    ) -> Self {
        Self { engine, caller, project, log, place: Mutex::new(()) }
    }

    /// Answers calls until the block completes or goes. Calls that it did not wait for are finished first.
    pub async fn serve(&self, peer: &mut Peer) -> Ending {
        let Peer { frames, replies, is_old } = peer;
        let mut calls = FuturesUnordered::new();
        let completed = loop {
            let frame = tokio::select! {
                biased;
                Some(outcome) = calls.next() => match outcome {
                    Ok(()) => continue,
                    Err(fault) => return Ending::Fault(fault),
                },
                frame = frames.recv(), if calls.len() < AT_ONCE => frame,
            };
            let mut frame = match frame.map(|frame| read(&frame?)) {
                Some(Ok(frame)) => frame,
                Some(Err(fault)) => return Ending::Fault(format!("sent a message that cannot be read: {fault}")),
                None => return Ending::Closed,
            };
            match frame["type"].as_str().unwrap_or_default() {
                "actionBlockComplete" if frame["error"].is_null() => break Ok(frame["result"].take()),
                "actionBlockComplete" => break Err(clip(&text(&frame["error"]), 2000).to_owned()),
                "processStoped" if *is_old => break Ok(frame["message"].take()),
                "sendMessage" => (self.log)(&text(&frame["message"])),
                kind if NOTICES.contains(&kind) => {}
                _ => calls.push(self.answer(frame, replies, *is_old)),
            }
        };
        while calls.next().await.is_some() {}
        Ending::Completed(completed)
    }

    /// Boxed, since a call can lead to an event, and that to another block.
    fn answer<'b>(
        &'b self,
        frame: Value,
        replies: &'b mpsc::Sender<String>,
        is_old: bool,
    ) -> BoxFuture<'b, Result<(), String>> {
        let answering = async move {
            let mut reply = match self.reply(&frame).await {
                Some(reply) => reply,
                None => {
                    let (kind, action) = (text(&frame["type"]), frame["action"].as_str());
                    let call = format!("{} {}", clip(&kind, 100), clip(action.unwrap_or_default(), 100));
                    let fault = format!("called `{}`, which Hookwright does not support", call.trim());
                    // That SDK waits for a reply of a type that only Codebolt knows.
                    if is_old {
                        return Err(fault);
                    }
                    (self.log)(&format!("The block {fault}."));
                    let error = Error::new(Code::BadRequest, format!("the block {fault}"));
                    framed(&format!("{}Response", action.unwrap_or(&kind)), Err(error))
                }
            };
            if let Some(id) = frame.get("requestId") {
                reply["requestId"] = id.clone();
            }
            // A closed socket shows when it is read.
            let _ = replies.send(reply.to_string()).await;
            Ok(())
        };
        answering.boxed()
    }

    async fn reply(&self, frame: &Value) -> Option<Value> {
        let Self { engine, caller, .. } = *self;
        let action = frame["action"].as_str().unwrap_or_default();
        let name = frame["actionBlockName"].as_str().unwrap_or_default();
        let (kind, outcome) = match (frame["type"].as_str()?, action) {
            ("projectEvent" | "settingEvent", "getProjectPath") => {
                ("getProjectPathResponse", Ok(json!({"projectPath": self.project})))
            }
            ("actionBlock" | "sideExecution", "listActionBlocks") => {
                let wanted = |block: &Value| frame["filterType"].is_null() || frame["filterType"] == block["type"];
                let all = engine
                    .blocks(caller, EVERYTHING)
                    .map(|page| page.items.iter().map(listed).filter(wanted).collect::<Value>());
                ("listActionBlocksResponse", all.map(|all| json!({"actionBlocks": all})))
            }
            ("actionBlock", "getActionBlockDetail") => (
                "getActionBlockDetailResponse",
                engine.block(caller, name).map(|block| json!({"actionBlock": listed(&block)})),
            ),
            ("actionBlock", "startActionBlock") => ("startActionBlockResponse", self.start_block(name, frame).await),
            ("sideExecution", "startSideExecution") => {
                ("startSideExecutionResponse", self.start_block(frame["actionBlockPath"].as_str()?, frame).await)
            }
            ("hookEvent", _) => {
                let outcome = self.hook(action, &frame["params"]).await.transpose()?;
                let kind = format!("hook{}{}Response", action[..1].to_uppercase(), &action[1..]);
                return Some(framed(&kind, outcome.map(|data| json!({"data": data}))));
            }
            _ => return engine.memory_frame(caller, frame).await,
        };
        Some(framed(kind, outcome))
    }

    async fn start_block(&self, name: &str, frame: &Value) -> Result<Value> {
        let params = match &frame["params"] {
            Value::Null => Default::default(),
            params => params.as_object().cloned().ok_or_else(|| Error::invalid("/params", "this must be an object"))?,
        };
        let timeout = frame["timeout"].as_u64().map(|millis| Span(Duration::from_millis(millis.min(u32::MAX.into()))));
        let request = Execute { params, thread_id: frame["threadId"].as_str().map(str::to_owned), timeout };
        let _place = self.place.lock().await;
        let done = self.engine.execute_block(self.caller, name, request).await?;
        let success = done.status == RunStatus::Succeeded;
        Ok(json!({"success": success, "sideExecutionId": done.run_id, "result": done.result, "error": done.error}))
    }

    /// Nothing for an action that there is not.
    async fn hook(&self, action: &str, params: &Value) -> Result<Option<Value>> {
        let Self { engine, caller, .. } = *self;
        let name = params["hookId"].as_str().unwrap_or_default();
        let with_id = |hook: StoredHook| {
            let mut shown = json!(hook);
            shown["id"] = hook.hook.name.into();
            shown
        };
        Ok(Some(match action {
            "initialize" => Value::Null,
            "list" => {
                engine.hooks(caller, HookFilter::default(), EVERYTHING).await?.items.into_iter().map(with_id).collect()
            }
            "get" => with_id(engine.hook(caller, name).await?),
            "create" => with_id(engine.create_hook(caller, &params["config"].to_string()).await?),
            "update" => {
                let current = engine.hook(caller, name).await?;
                let mut hook = json!(engine.snapshot().hook(&caller.workspace, name)?.declared.hook);
                let changes =
                    params["config"].as_object().ok_or_else(|| Error::invalid("/config", "this must be an object"))?;
                changes.iter().for_each(|(key, value)| hook[key] = value.clone());
                with_id(engine.update_hook(caller, name, &hook.to_string(), Some(current.revision)).await?)
            }
            "enable" | "disable" => with_id(engine.switch_hook(caller, name, action == "enable", None).await?),
            "delete" => engine.delete_hook(caller, name, None).await.map(|()| Value::Null)?,
            _ => return Ok(None),
        }))
    }
}

fn read(bytes: &[u8]) -> Result<Value, String> {
    let mended = || serde_json::from_str::<Value>(&well_formed(&String::from_utf8_lossy(bytes))).ok();
    let frame = serde_json::from_slice::<Value>(bytes).ok().or_else(mended).filter(|frame| frame["type"].is_string());
    frame.ok_or_else(|| {
        let start = String::from_utf8_lossy(&bytes[..bytes.len().min(60)]);
        format!("`{}` is not a JSON object with a `type`", start.escape_debug())
    })
}

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// `fields` is an object.
fn framed(kind: &str, fields: Result<Value>) -> Value {
    let mut frame = fields.unwrap_or_else(|error| {
        json!({"success": false, "error": format!("{}: {error}", error.code), "code": error.code, "approvalId": error.approval_id})
    });
    frame["type"] = kind.into();
    frame["success"] = (frame["success"] != false).into();
    frame
}

fn listed(block: &api::Block) -> Value {
    let kind = match block.source {
        BlockSource::Builtin => "builtin",
        _ if block.path.is_some() => "filesystem",
        _ => "runtime",
    };
    let mut metadata = block.manifest["metadata"].as_object().cloned().unwrap_or_default();
    metadata.extend(
        ["inputs", "outputs"].iter().filter_map(|key| Some((key.to_string(), block.manifest.get(key)?.clone()))),
    );
    json!({
        "id": block.name, "name": block.name, "description": block.description, "version": block.version,
        "entryPoint": block.manifest["entryPoint"], "path": block.path, "type": kind, "metadata": metadata,
    })
}
