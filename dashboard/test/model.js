// A scripted stand-in for the chat and embedding models, in OpenAI's wire format.

import { mock } from "./server.js";

const FACT = {
  name: "coupon-rounding",
  type: "project",
  content: "A coupon's discount is rounded once, on the total.",
};
const TOPICS = ["discount", "search"];

function reply({ messages, tools }) {
  if (messages[0].content.includes("long-term memory")) return { content: JSON.stringify(FACT) };
  if (!tools?.length || messages.some(({ role }) => role === "tool")) {
    return { content: "The script stops at the first failed step, so a broken image never goes live." };
  }
  const call = { name: "read", arguments: JSON.stringify({ path: "deploy.sh" }) };
  return { content: "I will read the script first.", tool_calls: [{ id: "call_1", type: "function", function: call }] };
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
