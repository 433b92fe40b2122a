//! `hookwright mcp`. It lists its tools by itself and finds the server anew for each call, so it can start before the
//! server does and outlives a restart.

use hookwright_model::{Error, Result};
use rmcp::{
    ServiceExt,
    model::{CallToolResult, JsonObject},
};
use serde_json::json;

use super::{Backend, Handler, Tool};
use crate::{
    cli::{Context, usage},
    config::Holder,
};

#[derive(clap::Args)]
pub struct Mcp {}

impl Mcp {
    pub fn run(self, context: &Context) -> Result<()> {
        let relay = Handler(Relay { workspace: context.workspace.clone() });
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Error::internal)?;
        let served = runtime.block_on(async {
            let unheard = |error| usage(format!("no MCP client spoke on standard input: {error}"));
            relay.serve(rmcp::transport::stdio()).await.map_err(unheard)?.waiting().await.map_err(Error::internal)
        });
        runtime.shutdown_background();
        served.map(drop)
    }
}

struct Relay {
    workspace: Option<String>,
}

impl Backend for Relay {
    async fn call(&self, tool: &'static Tool, arguments: JsonObject) -> Result<CallToolResult> {
        let context = Context { json: true, workspace: self.workspace.clone() };
        let params = json!({"name": tool.name(), "arguments": arguments});
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
        let send = move || context.client_for(Holder::Agent)?.post("/mcp", &request);
        let mut answer = tokio::task::spawn_blocking(send).await.map_err(Error::internal)??;
        serde_json::from_value(answer["result"].take())
            .map_err(|_| usage(format!("the server answered {}", answer["error"])))
    }
}
