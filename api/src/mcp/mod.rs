//! MCP. The server answers `/mcp` with no sessions, and `hookwright mcp` passes calls from standard I/O on to it.
//! To add a tool, put a [`Tool`] in a module's `tools()` and list that module in [`TOOLS`].

mod hooks;
mod memory;
mod stdio;
mod tool;

use std::sync::LazyLock;

use hookwright_engine::Engine;
use hookwright_model::{Result, error::Problem, text};
use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, Implementation, JsonObject, ListToolsResult,
        PaginatedRequestParams, ServerCapabilities, ServerConfig,
    },
    service::RequestContext,
};
use serde_json::json;
pub use stdio::Mcp;
use tool::Tool;

use crate::http::{Api, from_value};

static TOOLS: LazyLock<Vec<Tool>> = LazyLock::new(|| [hooks::tools(), memory::tools()].into_iter().flatten().collect());

const INSTRUCTIONS: &str = "Hookwright runs hooks that deny, patch or react to events such as tool calls and git pushes. \
    A change to a hook usually answers HOOK_APPROVAL_REQUIRED with an approvalId. It then waits for a person: tell the \
    user to run `hookwright approvals`, and read the outcome with approvals_info. Do not send the change again. \
    It also keeps the project's memory: look things up with memory_search, and keep lasting facts with memory_propose.";

/// Where a tool call is carried out.
pub trait Backend: Send + Sync + 'static {
    fn call(&self, tool: &'static Tool, arguments: JsonObject) -> impl Future<Output = Result<CallToolResult>> + Send;
}

pub struct Handler<B>(pub B);

impl<B: Backend> ServerHandler for Handler<B> {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("hookwright", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(TOOLS.iter().map(|tool| tool.listing.clone()).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(tool) = TOOLS.iter().find(|tool| tool.name() == request.name) else {
            let known = text::nearest(&request.name, TOOLS.iter().map(Tool::name)).unwrap_or_default();
            let message = format!("there is no tool `{}`; the nearest is `{known}`", text::clip(&request.name, 100));
            return Err(ErrorData::invalid_params(message, None));
        };
        // A refusal is a result, so that the model reads it. It is the problem that REST would answer.
        let result = self.0.call(tool, request.arguments.unwrap_or_default()).await.unwrap_or_else(|error| {
            if error.code == hookwright_model::Code::Internal {
                tracing::error!(%error, tool = tool.name(), "a tool call failed");
            }
            CallToolResult::structured_error(json!(Problem::from(error)))
        });
        Ok(CallToolResponse::Complete(result))
    }
}

/// The engine, for the token of one request.
#[derive(Clone)]
pub struct Local {
    pub engine: Engine,
    pub token: String,
    /// The workspace of a call that names none.
    pub workspace: Option<String>,
}

impl Backend for Local {
    async fn call(&self, tool: &'static Tool, mut arguments: JsonObject) -> Result<CallToolResult> {
        #[derive(serde::Deserialize)]
        struct Scope {
            workspace: Option<String>,
        }
        let Scope { workspace } = from_value(json!({"workspace": arguments.shift_remove("workspace")}))?;
        let caller = self.engine.authenticate(&self.token, workspace.or_else(|| self.workspace.clone()))?;
        tool.call(Api { engine: self.engine.clone(), caller }, arguments).await.map(CallToolResult::structured)
    }
}
