// A scripted stand-in for the chat and embedding models, in OpenAI's wire format.

import { mock } from "./server.js";

const FACT = {
  name: "coupon-rounding",
  type: "project",
  content: "A coupon's discount is rounded once, on the total.",
};
const TOPICS = ["discount", "search"];

const EXPLAIN = {
  before: "I will read the script first.",
  call: { name: "read", input: { path: "deploy.sh" } },
  after: "The script exits when the registry refuses the image, so a broken image never goes live.",
};
const MIGRATE = {
  before: "The column needs a default.",
  call: {
    name: "write",
    input: { path: "migrations/0007_coupons.sql", content: "ALTER TABLE coupons ADD cents int DEFAULT 0;" },
  },
  after: "That is all I can do here.",
};

function reply({ messages, tools }) {
  if (messages[0].content.includes("long-term memory")) return { content: JSON.stringify(FACT) };
  const asked = messages.findLastIndex(({ role }) => role === "user");
  const result = messages.slice(asked).find(({ role }) => role === "tool");
  const { call, before, after } = messages[asked].content.includes("migration") ? MIGRATE : EXPLAIN;
  if (!tools?.length || result) return { content: after };
  const asJson = { name: call.name, arguments: JSON.stringify(call.input) };
  return { content: before, tool_calls: [{ id: `call_${messages.length}`, type: "function", function: asJson }] };
}

/** The variables that point a server at it. */
export async function scriptedModel() {
  const { url } = await mock((request) => {
    const embed = (text) => ({ embedding: [0.1, ...TOPICS.map((topic) => Number(text.includes(topic)))] });
    if (request.input) return { body: { data: request.input.map(embed) } };
    const message = { role: "assistant", ...reply(request) };
    const choices = [{ message, finish_reason: message.tool_calls ? "tool_calls" : "stop" }];
    return { body: { choices, usage: { prompt_tokens: 900, completion_tokens: 40 } } };
  });
  return {
    HOOKWRIGHT_LLM_PROVIDER: "openai",
    HOOKWRIGHT_LLM_MODEL: "scripted",
    HOOKWRIGHT_LLM_URL: `${url}/v1`,
    HOOKWRIGHT_EMBEDDING_MODEL: "scripted",
    HOOKWRIGHT_EMBEDDING_URL: `${url}/v1`,
  };
}
