import assert from "node:assert/strict";
import { scenario } from "./browser.js";
import { mock } from "./server.js";

scenario("a gateway is made and tested, and a failed test says why", async ({ open, see, button, submit, expect }) => {
  let status = 200;
  const chat = await mock(() => ({ status }));
  await open("gateways");
  await submit("New gateway", { Name: "team-chat", Service: "webhook", URL: chat.url });
  await button("Test").click();
  await see("took the test message");
  assert.match(chat.bodies[0].text, /team-chat/);

  expect(/status of 502/);
  status = 404;
  await button("Test").click();
  await see("404");
  await submit("Delete team-chat");
  await see("No gateways yet");
});

scenario("a block is written, run from its form, and edited", async ({ page, open, see, button, write }) => {
  await open("blocks/-new");
  await button("Create block").click();
  await page.getByLabel("who", { exact: true }).fill("there");
  await button("Run").click();
  await see('"Hello, there"');

  await write(
    "{name: greet, version: 1.0.1, entryPoint: index.js, inputs: [{name: count, type: number, required: true}, {name: loud, type: boolean}]}",
  );
  await button("index.js").click();
  await page.locator(".cm-content", { hasText: "onMessage" }).waitFor();
  await write(
    'import sdk from "@codebolt/codeboltjs"; sdk.app.onMessage(({ params }) => sdk.app.sendMessage({ got: JSON.stringify(Object.values(params)) }));',
  );
  await button("Save").click();
  await page.getByLabel("count", { exact: true }).fill("2.5");
  await page.getByLabel("loud (optional)").selectOption("true");
  await button("Run").click();
  await see("[2.5,true]");
});

scenario(
  "a block that someone else saves under an edit is a conflict",
  async ({ server, open, see, button, write }) => {
    const block = (description) => ({
      manifest: { name: "greet", description, entryPoint: "main.sh" },
      files: { "main.sh": "" },
    });
    await server.post("/v1/blocks", block("First"));
    await open("blocks/greet");
    await write("{name: greet, description: Mine, entryPoint: main.sh}");
    await server.call("PUT", "/v1/blocks/greet", block("Theirs"));
    await see(/^\+ +description: Theirs/);
    assert.ok(await button("Save").isDisabled());
    await button("Keep my version").click();
    await button("Save").click();
    await see("Saved greet.");
    assert.equal((await server.get("/v1/blocks/greet")).description, "Mine");
  },
);
