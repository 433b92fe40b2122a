import assert from "node:assert/strict";
import { audit, scenario } from "./browser.js";
import { GRAPH } from "./seed.js";
import { until } from "./server.js";

scenario(
  "a note is written, found, changed and changed back",
  async ({ page, server, open, see, row, button, panel, submit }) => {
    await server.post("/v1/memory/notes", { name: "deploys", text: "Deploys go out from main." });
    await open("memory");
    await submit("New note", { Text: "Prices are whole cents.", Name: "prices", Description: "About money" });
    await submit("Edit", { Text: "Prices are decimal strings.", Description: "" });
    await see("-Prices are whole cents.", panel);
    await page.getByRole("dialog").waitFor({ state: "detached" });
    assert.ok(!(await server.get("/v1/memory/notes/prices")).description);
    await button("Undo", panel).click();
    await until(
      "the old text",
      async () => (await server.get("/v1/memory/notes/prices")).text === "Prices are whole cents.",
    );

    await page.getByLabel("Search notes").fill("cents");
    await page.keyboard.press("Enter");
    await row("deploys").waitFor({ state: "detached" });
    await row("prices").waitFor();
  },
);

scenario("choosing a node of the graph shows its neighbours", async ({ page, server, open, see, link }) => {
  await server.post("/v1/memory/graphs/code", GRAPH);
  await open("memory?tab=graph");
  await link("function checkout").waitFor();
  await link("function roundCents").locator("circle").click();
  await see("Show the whole graph");
  await link("function checkout").waitFor({ state: "detached" });
  assert.equal(await page.locator("svg circle[r='10']").count(), 1);
  await link("function total").waitFor();
});

scenario("dreaming is switched on, and says which gate is closed", async ({ page, server, open, see, button }) => {
  await open("upkeep");
  await page.getByRole("switch", { name: "Dreaming" }).click();
  await button("Check now").click();
  await see("the sessions gate is closed");
  assert.equal((await server.get("/v1/memory/settings")).dream, true);
});

scenario("a pipeline is written, corrected and run, and its note reaches the context", async (tab) => {
  const { page, server, open, see, link, button, write, submit, expect } = tab;
  await open("pipelines/-new");
  await button("Create pipeline").click();
  await page.getByLabel("Input").fill('{"title": "returns", "text": "Returns are free for 30 days."}');
  await button("Run").click();
  await see("1 item was written");
  await audit(page);

  expect(/status of 422/);
  await write("name: documents\nprocessors:\n  - type: chunkr\n");
  await button("Save").click();
  await page.locator(".cm-lintRange-error", { hasText: "chunkr" }).waitFor();

  const theirs = { ...(await server.get("/v1/pipelines/documents")), file: undefined, description: "Theirs" };
  await server.call("PUT", "/v1/pipelines/documents", theirs);
  await see("+description: Theirs");
  await write("name: documents\ndescription: Mine\nrouting: [{writeTo: {type: note}}]\n");
  assert.ok(await button("Save").isDisabled());
  await button("Keep my version").click();
  await button("Save").click();
  await until("the edit", async () => (await server.get("/v1/pipelines/documents")).description === "Mine");
  await submit("Delete");
  await see("No pipelines yet");

  await link("Memory").click();
  await link("Context").click();
  await button("Preview").click();
  await see("Returns are free for 30 days.");
});
