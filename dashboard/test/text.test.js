// What the page shows and sends must be what the data says.

import assert from "node:assert/strict";
import { audit, scenario } from "./browser.js";

const LONG = "1234567890123456789";

scenario("long integers keep their digits", async ({ page, server, open, see, row, panel, submit, write, button }) => {
  await server.post("/v1/hooks", "{name: tag, when: {type: custom.chat}, then: {type: patch, patch: {seen: true}}}");
  await open("events");
  await submit("Send an event", { "Event type": "custom.chat", Data: `{"id": ${LONG}}` });
  await row(`id: ${LONG}`).waitFor();
  await see(`"id": ${LONG}`, panel.locator(".code:not(.diff)"));
  await see('"seen": true', panel.locator(".diff"));
  assert.deepEqual([...new Set((await panel.locator(".diff").innerText()).match(/\d{19}/g))], [LONG]);

  await open("pipelines/-new");
  await write(`{name: chats, triggerConfig: {chat: ${LONG}}, processors: [{type: chunker, input: input.text}]}`);
  await button("Create pipeline").click();
  await page.getByRole("heading", { name: "chats" }).waitFor();
  await see(`chat: ${LONG}`);
});

scenario("invisible characters are spelled out", async ({ page, server, open, see, row, panel }) => {
  const text = "echo \u202egpj.hs\u202c a\u200bb\u{e0041} 👩‍💻 ❤️";
  const shown = "echo ⟨U+202E⟩gpj.hs⟨U+202C⟩ a⟨U+200B⟩b⟨U+E0041⟩ 👩‍💻 ❤️";
  const { id } = await server.emit("custom.x", { text }, { session: "\u202eabc" });
  await open(`events/${id}`);
  await see(shown, panel);
  await see("⟨U+202E⟩abc", panel);
  await row(shown).waitFor();

  const hook = `{name: sly, when: {type: custom.x}, then: {type: runCommand, command: "${text}"}}`;
  const token = await server.tokenFor("agent");
  const { approvalId } = await server.post("/v1/hooks", hook, { token, status: 403 });
  await open(`approvals/${approvalId}`);
  await see(shown, page.locator(".diff"));

  await server.post("/v1/hooks", hook);
  await open("hooks/sly");
  await see(shown, page.locator(".cm-content"));
});

scenario("a long reason leaves room for the rest of the event", async ({ page, server, open, panel }) => {
  await server.post(
    "/v1/hooks",
    "{name: quote, when: {type: custom.x}, then: {type: deny, reason: '{{ event.data.text }}'}}",
  );
  const { id } = await server.emit("custom.x", { text: `${"W".repeat(3000)} end` });
  await open(`events/${id}`);
  const { y } = await panel.getByRole("heading", { name: "Chain" }).boundingBox();
  assert.ok(y < page.viewportSize().height, `the chain starts at ${y}`);
  assert.match(await panel.getByRole("list", { name: "Chain" }).innerText(), /W{3000} end/);
  await audit(page);
});
