//! What the memory crate may ask of the server.

use std::{path::Path, time::Duration};

use hookwright_exec::process::{Class, Command, Exit, Stream};
use hookwright_memory::{DREAM_SOURCE, Host};
use hookwright_model::{
    Code, Error, Result,
    api::EventIn,
    event::{AgentType, Creator},
    text::tail,
};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::Log;
use crate::{Caller, Engine};

const KEPT_OUTPUT: usize = 4 << 20;

pub struct Server<'a> {
    pub engine: &'a Engine,
    pub caller: &'a Caller,
    pub log: Log<'a>,
}

#[async_trait::async_trait]
impl Host for Server<'_> {
    fn log(&self, line: &str) {
        (self.log)(line);
    }

    async fn run_block(&self, name: &str, params: Value) -> Result<Value> {
        self.engine.call_block(self.caller, name, params).await
    }

    async fn git(&self, folder: &Path, args: &[&str]) -> Result<String> {
        let command = Command {
            program: "git".into(),
            args: args.iter().map(ToString::to_string).collect(),
            cwd: folder.to_owned(),
            timeout: Duration::from_secs(60),
            class: Class::Nested,
            ..Command::default()
        };
        let (mut output, mut errors) = (Vec::new(), Vec::new());
        let mut sink = |stream, bytes: &[u8]| {
            let kept = if matches!(stream, Stream::Stdout) { &mut output } else { &mut errors };
            kept.extend_from_slice(&bytes[..bytes.len().min(KEPT_OUTPUT - kept.len())]);
        };
        match self.engine.supervisor.run(command, &mut sink, &CancellationToken::new()).await {
            Exit::Code(0) => Ok(String::from_utf8_lossy(&output).into_owned()),
            exit => Err(Error::new(
                Code::UpstreamFailed,
                format!("git {exit}: {}", tail(String::from_utf8_lossy(&errors).trim(), 500)),
            )),
        }
    }

    async fn raise(&self, kind: &str, data: Value) -> Result<()> {
        let sent =
            EventIn { creator: Some(Creator::Agent), agent_type: Some(AgentType::Sub), ..EventIn::new(kind, data) };
        self.engine.raise(self.caller.event(sent, DREAM_SOURCE)?, None).await.map(drop)
    }
}
