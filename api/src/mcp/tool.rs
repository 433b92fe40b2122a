//! A tool: an async function of the caller and its typed arguments.

use futures_util::{FutureExt, future::BoxFuture};
use hookwright_model::{Code, Error, Result, hook};
use rmcp::model::{JsonObject, ToolAnnotations};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use utoipa::ToSchema;

use crate::http::{Api, from_value};

pub struct Tool {
    pub listing: rmcp::model::Tool,
    run: Box<dyn Fn(Api, Value) -> BoxFuture<'static, Result<Value>> + Send + Sync>,
}

impl Tool {
    /// A tool that changes something. The input schema comes from `A`, and the answer must serialise as an object.
    pub fn new<A, R, F>(name: &'static str, description: &'static str, run: fn(Api, A) -> F) -> Self
    where
        A: DeserializeOwned + ToSchema + Send + 'static,
        R: Serialize,
        F: Future<Output = Result<R>> + Send + 'static,
    {
        let run = move |api, arguments| async move { Ok(json!(run(api, from_value(arguments)?).await?)) }.boxed();
        Self::untyped(name.into(), description.into(), hook::standalone_schema::<A>(), run)
    }

    /// A tool that brings its own schema, and reads its own arguments.
    pub fn untyped(
        name: String,
        description: String,
        mut schema: Value,
        run: impl Fn(Api, Value) -> BoxFuture<'static, Result<Value>> + Send + Sync + 'static,
    ) -> Self {
        schema["properties"]["workspace"] = json!({"type": "string", "description": "A workspace's name, or `*` for what is global. Defaults to the current one."});
        let schema: JsonObject = serde_json::from_value(schema).expect("a struct's schema is an object");
        Self { listing: rmcp::model::Tool::new(name, description, schema), run: Box::new(run) }
    }

    /// Tells clients that they need not ask before a call.
    pub fn read_only(mut self) -> Self {
        self.listing = self.listing.with_annotations(ToolAnnotations::new().read_only(true));
        self
    }

    pub fn name(&self) -> &str {
        &self.listing.name
    }

    pub async fn call(&self, api: Api, arguments: JsonObject) -> Result<Value> {
        // These become names in queries, and Postgres cannot even compare such text.
        if arguments.values().any(|value| value.as_str().is_some_and(|text| text.contains('\0'))) {
            return Err(Error::new(Code::BadRequest, "an argument cannot hold a NUL character"));
        }
        (self.run)(api, arguments.into()).await
    }
}
