//! The tools that the server gives an agent: memory, blocks and MCP servers.

use std::collections::HashMap;

use hookwright_agent::Host;
use hookwright_llm::Tool;
use hookwright_memory::tools as memory;
use hookwright_model::{Code, Error, Result, text::clip};
use serde_json::Value;

use super::{host::Server, mcp};

/// What `memory` stands for.
const USUAL: [&str; 2] = ["memory_search", "memory_propose"];

#[derive(Default)]
pub struct Connections {
    /// By the name that the model calls.
    routes: HashMap<String, Route>,
    servers: HashMap<String, mcp::Client>,
}

enum Route {
    Block(String),
    Mcp { server: String, tool: String },
}

impl Connections {
    /// Gives a name that providers accept, and that no other tool has.
    fn add(&mut self, wanted: &str, route: Route) -> String {
        let plain = wanted.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
        let mut name = clip(&plain, 64).to_owned();
        if self.routes.contains_key(&name) {
            name = format!("{}_{}", clip(&plain, 56), self.routes.len());
        }
        self.routes.insert(name.clone(), route);
        name
    }
}

impl Server<'_> {
    pub(super) async fn connect(&self, entry: &str) -> Result<Vec<(Tool, bool)>> {
        let mut connections = self.connections.lock().await;
        match entry.split_once(':') {
            Some(("block", block)) => {
                let found = self.call.engine.block(&self.caller, block)?;
                let name = connections.add(&format!("block__{block}"), Route::Block(block.to_owned()));
                Ok(vec![(Tool { name, description: found.description, parameters: found.input_schema }, false)])
            }
            Some((_, rest)) => {
                let (server, only) = rest.split_once('/').map_or((rest, None), |(server, tool)| (server, Some(tool)));
                if !connections.servers.contains_key(server) {
                    let program =
                        self.agent.mcp_servers.get(server).ok_or_else(|| Error::not_found("MCP server", server))?;
                    let client = mcp::Client::start(&self.call.engine.supervisor, self.prepare(program)?).await;
                    let failed = |why| Error::new(Code::UpstreamFailed, format!("the MCP server `{server}` {why}"));
                    connections.servers.insert(server.to_owned(), client.map_err(failed)?);
                }
                let mut tools = connections.servers[server].tools.clone();
                tools.retain(|tool| only.is_none_or(|only| only == tool.name));
                if only.is_some() && tools.is_empty() {
                    return Err(Error::not_found("MCP tool", rest));
                }
                let rename = |tool: Tool| {
                    let route = Route::Mcp { server: server.to_owned(), tool: tool.name.clone() };
                    (Tool { name: connections.add(&format!("mcp__{server}__{}", tool.name), route), ..tool }, false)
                };
                Ok(tools.into_iter().map(rename).collect())
            }
            None => {
                let is_meant = |tool: &Tool| tool.name == entry || (entry == "memory" && USUAL.contains(&&*tool.name));
                let tools = memory::definitions().into_iter().filter(is_meant);
                let with_reads = |tool: Tool| {
                    let only_reads = memory::READERS.contains(&&*tool.name);
                    (tool, only_reads)
                };
                Ok(tools.map(with_reads).collect())
            }
        }
    }

    pub(super) async fn call_connected(&self, name: &str, input: Value) -> Result<Value> {
        let Connections { routes, servers } = &mut *self.connections.lock().await;
        match routes.get(name) {
            Some(Route::Block(block)) => self.block(block, input).await,
            Some(Route::Mcp { server, tool }) => {
                let client = servers.get_mut(server).ok_or_else(|| Error::not_found("MCP server", server))?;
                client.call(tool, input).await.map(Value::from).map_err(|why| Error::new(Code::UpstreamFailed, why))
            }
            None => memory::call(&self.call.engine.memory(&self.caller)?, name, &input).await,
        }
    }
}
