//! One QuickJS runtime with its limits.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
    time::Instant,
};

use hookwright_model::{patch::MAX_REPLY_BYTES, text::clip};
use rquickjs::{CaughtError, Coerced, Context, Ctx, Function, Persistent, Runtime, context::EvalOptions, qjs};
use serde_json::Value;

use super::{Outcome, console};

pub const TIMED_OUT: &str = "the script timed out";

#[derive(Clone, Copy)]
pub struct Limits {
    pub memory: usize,
    pub stack: usize,
}

/// Must be dropped before its interpreter.
pub type Compiled = Persistent<Function<'static>>;

pub struct Interpreter {
    context: Context,
    deadline: Rc<Cell<Instant>>,
    log: Rc<RefCell<String>>,
}

impl Interpreter {
    pub fn new(limits: Limits) -> Result<Self, String> {
        let failed = |error| format!("the script's interpreter could not start: {error}");
        let runtime = Runtime::new().map_err(failed)?;
        let context = Context::full(&runtime).map_err(failed)?;
        let log = Rc::new(RefCell::default());
        context.with(|ctx| console::install(&ctx, log.clone())).map_err(failed)?;
        let deadline = Rc::new(Cell::new(Instant::now()));
        let watched = deadline.clone();
        runtime.set_interrupt_handler(Some(Box::new(move || Instant::now() >= watched.get())));
        runtime.set_memory_limit(limits.memory);
        runtime.set_max_stack_size(limits.stack);
        Ok(Self { context, deadline, log })
    }

    pub fn until(&self, deadline: Instant) -> &Self {
        self.deadline.set(deadline);
        self
    }

    pub fn compile(&self, body: &str, strict: bool) -> Result<Compiled, String> {
        let mut options = EvalOptions::default();
        options.strict = strict;
        options.filename = Some("script".into());
        self.enter(|ctx| {
            // The body starts on the first line, so that errors give its own line numbers.
            let function: Function = ctx.eval_with_options(format!("(function (event) {{ {body}\n}})"), options)?;
            Ok(Persistent::save(ctx, function))
        })
    }

    pub fn call(&self, function: &Compiled, event_json: Vec<u8>) -> Outcome {
        let mut deny = None;
        let json = self.enter(|ctx| {
            let reply: rquickjs::Value = function.clone().restore(ctx)?.call((ctx.json_parse(event_json)?,))?;
            if reply.is_promise() || reply.is_function() {
                return Err(rquickjs::Exception::throw_type(
                    ctx,
                    "return the reply itself, not a promise or a function",
                ));
            }
            deny = deny_of(&reply)?;
            ctx.json_stringify(reply)?.map(|json| json.to_string()).transpose()
        });
        let reply = json.and_then(|json| match json {
            None => Ok(Value::Null),
            Some(json) if json.len() > MAX_REPLY_BYTES => Err("the script's reply is larger than 1 MiB".into()),
            Some(json) => {
                serde_json::from_str(&json).map_err(|error| format!("the script's reply is unusable: {error}"))
            }
        });
        Outcome { reply, deny, log: self.log.take() }
    }

    pub fn has_pending_jobs(&self) -> bool {
        self.context.runtime().is_job_pending()
    }

    fn enter<T>(&self, work: impl for<'js> FnOnce(&Ctx<'js>) -> rquickjs::Result<T>) -> Result<T, String> {
        // SAFETY: the runtime is alive and is used by this thread alone. The stack limit counts from this frame.
        unsafe { qjs::JS_UpdateStackTop(self.context.get_runtime_ptr()) };
        self.context.with(|ctx| {
            work(&ctx).map_err(|error| {
                let caught = CaughtError::from_error(&ctx, error);
                if Instant::now() >= self.deadline.get() { TIMED_OUT.into() } else { describe(caught) }
            })
        })
    }
}

/// The reason of a deny, which is read first because the rest of the reply may be unusable.
fn deny_of(reply: &rquickjs::Value) -> rquickjs::Result<Option<String>> {
    let Some(reply) = reply.as_object() else { return Ok(None) };
    let text = |key: &str| {
        let value = reply.get::<_, rquickjs::Value>(key);
        value.map(|value| value.as_string().and_then(|text| text.to_string().ok()))
    };
    if text("decision")?.as_deref() != Some("deny") {
        return Ok(None);
    }
    Ok(Some(clip(&text("reason")?.unwrap_or_default(), 4096).to_owned()))
}

fn describe(caught: CaughtError) -> String {
    let text = |value: &rquickjs::Value| value.get::<Coerced<String>>().map(|text| text.0).unwrap_or_default();
    let description = match caught {
        CaughtError::Exception(exception) => {
            let stack = exception.stack().unwrap_or_default();
            let line = stack.split_once("script:").and_then(|(_, place)| place.split([':', ')', '\n']).next());
            let place = line.map(|line| format!("line {line}: ")).unwrap_or_default();
            place + &text(exception.as_value())
        }
        // QuickJS throws null when it has no memory left to make an error with.
        CaughtError::Value(value) if value.is_null() => "the script ran out of memory".into(),
        CaughtError::Value(value) => format!("the script threw {}", text(&value)),
        CaughtError::Error(error) => error.to_string(),
    };
    clip(&description, 2000).to_owned()
}
