//! A scripted model server in either wire format. Like the real ones, it refuses a call that is parted from its result.

use hookwright_tests::*;

#[derive(Clone, Copy, PartialEq)]
pub enum Wire {
    OpenAi,
    Anthropic,
}

#[derive(Clone)]
pub enum Step {
    Say(String),
    /// Tools, each with its arguments.
    Call(Vec<(&'static str, Value)>),
    /// Text and a call that the output limit cut off.
    CutOff(&'static str),
    RateLimit,
    Overload,
    TooLong,
    NoCredit,
    Hang,
}

pub fn say(text: &str) -> Step {
    Step::Say(text.to_owned())
}

pub fn call(tool: &'static str, input: Value) -> Step {
    Step::Call(vec![(tool, input)])
}

/// A request, the same in both formats.
#[derive(Default)]
pub struct Asked {
    pub index: usize,
    pub system: String,
    /// All other texts, tool results among them.
    pub texts: Vec<String>,
    pub results: Vec<String>,
    pub tools: Vec<String>,
    is_paired: bool,
}

impl Asked {
    pub fn all(&self) -> String {
        format!("{}\n{}", self.system, self.texts.join("\n"))
    }

    fn read(request: &Received) -> Self {
        let body = request.json();
        let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let tools =
            list(&body["tools"]).iter().map(|tool| text(&tool.get("function").unwrap_or(tool)["name"])).collect();
        let mut asked =
            Self { index: request.index, system: text(&body["system"]), tools, is_paired: true, ..Self::default() };
        let mut owed = Vec::new();
        for (at, message) in list(&body["messages"]).iter().enumerate() {
            let parts = message["content"].as_array().cloned().unwrap_or_else(|| vec![message.clone()]);
            for part in &parts {
                let said = text(part.get("text").unwrap_or(&part["content"]));
                if let Some(id) = part.get("tool_call_id").or(part.get("tool_use_id")) {
                    asked.is_paired &= owed.contains(id);
                    owed.retain(|other| other != id);
                    asked.results.push(said.clone());
                } else {
                    asked.is_paired &= owed.is_empty();
                }
                if at == 0 && message["role"] == "system" { asked.system = said } else { asked.texts.push(said) }
            }
            let uses = parts.into_iter().filter(|part| part["type"] == "tool_use");
            owed.extend(uses.chain(list(&message["tool_calls"])).map(|call| call["id"].clone()));
        }
        asked.is_paired &= owed.is_empty();
        asked
    }
}

pub struct Model {
    wire: Wire,
    pub mock: Mock,
}

impl Model {
    pub fn start(wire: Wire, decide: impl Fn(&Asked) -> Step + Send + Sync + 'static) -> Self {
        let mock = Mock::start(move |request| {
            let (path, key, value) = match wire {
                Wire::OpenAi => ("/v1/chat/completions", "authorization", "Bearer model-key"),
                Wire::Anthropic => ("/v1/messages", "x-api-key", "model-key"),
            };
            let asked = Asked::read(request);
            if request.path != path || request.headers.get(key).is_none_or(|sent| sent != value) || !asked.is_paired {
                return refuse(400, "invalid_request_error", "a wrong path or key, or a call without its result");
            }
            reply(wire, asked.index, decide(&asked))
        });
        Self { wire, mock }
    }

    /// The last step repeats.
    pub fn script(wire: Wire, steps: impl Into<Vec<Step>>) -> Self {
        let steps = steps.into();
        Self::start(wire, move |asked| steps[asked.index.min(steps.len() - 1)].clone())
    }

    pub fn server(&self, db: Db) -> ServerBuilder {
        let (provider, path) = if self.wire == Wire::OpenAi { ("openai", "/v1") } else { ("anthropic", "") };
        Server::build(db)
            .env("HOOKWRIGHT_LLM_PROVIDER", provider)
            .env("HOOKWRIGHT_LLM_URL", format!("{}{path}", self.mock.url))
            .env("HOOKWRIGHT_LLM_MODEL", "scripted")
            .env("HOOKWRIGHT_LLM_KEY", "model-key")
    }

    pub fn asked(&self) -> Vec<Asked> {
        self.mock.received().iter().map(Asked::read).collect()
    }

    pub fn last(&self) -> Asked {
        self.asked().pop().expect("a request")
    }
}

fn refuse(status: u16, code: &str, message: &str) -> MockReply {
    MockReply::json(status, &json!({"error": {"type": code, "message": message}})).header("retry-after", "0")
}

fn reply(wire: Wire, index: usize, step: Step) -> MockReply {
    let is_openai = wire == Wire::OpenAi;
    let (text, calls, endings) = match step {
        Step::Say(text) => (text, Vec::new(), ["stop", "end_turn"]),
        Step::Call(calls) => (String::new(), calls, ["tool_calls", "tool_use"]),
        Step::CutOff(text) => {
            (text.to_owned(), vec![("shell", json!({"command": "touch cut"}))], ["length", "max_tokens"])
        }
        Step::RateLimit => return refuse(429, "rate_limit_error", "slow down"),
        Step::Overload => return refuse(if is_openai { 503 } else { 529 }, "overloaded_error", "busy"),
        Step::TooLong if is_openai => return refuse(400, "context_length_exceeded", "too many tokens"),
        Step::TooLong => return refuse(400, "invalid_request_error", "prompt is too long"),
        Step::NoCredit => return refuse(429, "insufficient_quota", "out of credit"),
        Step::Hang => loop {
            std::thread::park();
        },
    };
    let calls = calls.into_iter().enumerate().map(|(at, (name, input))| (format!("call_{index}_{at}"), name, input));
    let body = if is_openai {
        // Text stands for arguments that are not JSON.
        let calls = calls.map(|(id, name, input)| {
            let arguments = input.as_str().map_or(input.to_string(), String::from);
            json!({"id": id, "type": "function", "function": {"name": name, "arguments": arguments}})
        });
        let message = json!({"role": "assistant", "content": text, "tool_calls": calls.collect::<Value>()});
        json!({"choices": [{"message": message, "finish_reason": endings[0]}], "usage": {"prompt_tokens": 90, "completion_tokens": 10}})
    } else {
        let calls = calls.map(|(id, name, input)| json!({"type": "tool_use", "id": id, "name": name, "input": input}));
        let content: Value = [json!({"type": "text", "text": text})].into_iter().chain(calls).collect();
        json!({"content": content, "stop_reason": endings[1], "usage": {"input_tokens": 90, "output_tokens": 10}})
    };
    MockReply::json(200, &body)
}
