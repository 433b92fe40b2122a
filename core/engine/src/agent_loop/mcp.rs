//! A client for an MCP server on standard I/O: one JSON-RPC message a line, and one request at a time.

use std::time::Duration;

use hookwright_exec::{
    mask::Masker,
    process::{Child, Pipes, Supervisor},
};
use hookwright_llm::Tool;
use hookwright_model::text::tail;
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::unix::pipe,
    task::JoinHandle,
    time::timeout,
};

use crate::{access::Loan, actions::command::Prepared};

const PROTOCOL: &str = "2025-06-18";
const TIME_TO_START: Duration = Duration::from_secs(60);
const LONGEST_LINE: u64 = 16 << 20;
const MOST_TOOLS: usize = 1000;

/// Dropping it ends the server. Errors are predicates, such as `exited with status 1`.
pub struct Client {
    pub tools: Vec<Tool>,
    child: Child,
    input: pipe::Sender,
    output: BufReader<pipe::Receiver>,
    /// The end of its standard error, once it has closed that.
    complaints: Option<JoinHandle<String>>,
    masker: Masker,
    requests: u64,
    _token: Loan,
}

impl Client {
    pub async fn start(
        supervisor: &Supervisor,
        Prepared { command, secrets, token }: Prepared,
    ) -> Result<Self, String> {
        let started = supervisor.spawn(&command).await.map_err(|error| format!("could not start: {error}"));
        let (child, Pipes { stdin: input, stdout, stderr }) = started?;
        let complaints = Some(tokio::spawn(end_of(stderr)));
        let (output, masker) = (BufReader::new(stdout), Masker::new(secrets));
        let mut client =
            Self { tools: Vec::new(), child, input, output, complaints, masker, requests: 0, _token: token };
        timeout(TIME_TO_START, client.greet()).await.map_err(|_| "did not list its tools within a minute")??;
        Ok(client)
    }

    async fn greet(&mut self) -> Result<(), String> {
        let about = json!({"name": "hookwright", "version": env!("CARGO_PKG_VERSION")});
        self.request("initialize", json!({"protocolVersion": PROTOCOL, "capabilities": {}, "clientInfo": about}))
            .await?;
        self.send(json!({"method": "notifications/initialized"})).await;
        let mut params = json!({});
        while self.tools.len() < MOST_TOOLS {
            let page = self.request("tools/list", params).await?;
            self.tools.extend(page["tools"].as_array().into_iter().flatten().filter_map(|tool| {
                let description = tool["description"].as_str().unwrap_or_default().to_owned();
                Some(Tool {
                    name: tool["name"].as_str()?.to_owned(),
                    description,
                    parameters: tool.get("inputSchema")?.clone(),
                })
            }));
            let Some(cursor) = page["nextCursor"].as_str() else { break };
            params = json!({"cursor": cursor});
        }
        Ok(())
    }

    /// Both sides are text for the model.
    pub async fn call(&mut self, tool: &str, input: Value) -> Result<String, String> {
        let answer = self.request("tools/call", json!({"name": tool, "arguments": input})).await;
        let result = answer.map_err(|why| format!("The MCP server {why}"))?;
        let parts = result["content"].as_array().into_iter().flatten().map(|part| {
            let text = part["text"].as_str().or(part["resource"]["text"].as_str());
            text.map_or_else(|| format!("[Content of the type {} is left out.]", part["type"]), str::to_owned)
        });
        let text = Some(parts.collect::<Vec<_>>().join("\n")).filter(|text| !text.is_empty());
        let text = text.or_else(|| result.get("structuredContent").map(Value::to_string)).unwrap_or_default();
        let text = self.masker.text(&text).into_owned();
        if result["isError"] == true { Err(text) } else { Ok(text) }
    }

    async fn request(&mut self, method: &str, params: Value) -> Result<Value, String> {
        self.requests += 1;
        self.send(json!({"id": self.requests, "method": method, "params": params})).await;
        loop {
            let mut line = Vec::new();
            match (&mut self.output).take(LONGEST_LINE).read_until(b'\n', &mut line).await {
                Ok(length) if length as u64 == LONGEST_LINE => return Err(format!("sent over {LONGEST_LINE} bytes")),
                Ok(1..) => {}
                _ => return Err(self.ending().await),
            }
            let Ok(mut message @ Value::Object(_)) = serde_json::from_slice::<Value>(&line) else { continue };
            let id = message["id"].take();
            match message["method"].as_str() {
                Some(_) if id.is_null() => {}
                Some("ping") => self.send(json!({"id": id, "result": {}})).await,
                Some(_) => self.send(json!({"id": id, "error": {"code": -32601, "message": "Method not found"}})).await,
                None if id != self.requests => {}
                None if message["error"].is_null() => return Ok(message["result"].take()),
                None => return Err(format!("refused: {}", self.masker.text(&message["error"]["message"].to_string()))),
            }
        }
    }

    async fn ending(&mut self) -> String {
        let exit = self.child.wait().await;
        let Some(complaints) = self.complaints.take() else { return exit.to_string() };
        match timeout(Duration::from_secs(1), complaints).await {
            Ok(Ok(said)) if !said.trim().is_empty() => {
                format!("{exit}: {}", tail(self.masker.text(&said).trim(), 1000))
            }
            _ => exit.to_string(),
        }
    }

    async fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        // A server that has gone shows at the next read, with how it ended.
        let _ = self.input.write_all(format!("{message}\n").as_bytes()).await;
    }
}

/// Reads all of it, since a full pipe would block the server.
async fn end_of(mut stderr: pipe::Receiver) -> String {
    let mut kept = Vec::new();
    while let Ok(1..) = stderr.read_buf(&mut kept).await {
        kept.drain(..kept.len().saturating_sub(16 << 10));
    }
    String::from_utf8_lossy(&kept).into_owned()
}
