import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { audit, scenario } from "./browser.js";
import { writeProject } from "./seed.js";
import { until } from "./server.js";

scenario(
  "an agent is written and run, and its transcript shows what a processor changed",
  async ({ page, server, open, see, link, button, write, submit, expect }) => {
    await open("agents/-new");
    await button("Create agent").click();
    await page.getByLabel("Instruction", { exact: true }).waitFor();

    expect(/status of 422/);
    await write("name: reviewer\nprocessors:\n  messageModifiers:\n    - NoSuchModifier\n");
    await button("Save").click();
    await page.locator(".cm-lintRange-error", { hasText: "NoSuchModifier" }).waitFor();
    await write("name: reviewer\ninstructions: Answer in one line.\ntools: [read]\n");
    await button("Save").click();
    await until("the edit", async () => (await server.get("/v1/agents/reviewer")).tools.length === 1);

    await page.getByLabel("Instruction", { exact: true }).fill("Can a broken image go live?");
    await button("Run").click();
    await see("never goes live");
    await page.getByText("DirectoryContextModifier").click();
    await page.locator(".diff .added", { hasText: "deploy.sh" }).waitFor();
    await page.getByText("read answered").click();
    await page.locator("pre", { hasText: "quota exceeded" }).waitFor();
    await audit(page);

    await page.getByLabel("Next instruction").fill("Are you sure?");
    await button("Run").click();
    await page.getByText("never goes live").nth(1).waitFor();
    assert.equal((await server.get("/v1/threads")).items.length, 1);

    await link("Its session").click();
    await link("Transcript").click();
    await link("reviewer").click();
    await submit("Delete");
    await page.getByRole("row", { name: "maintainer" }).waitFor();
    assert.equal((await server.get("/v1/agents")).items.length, 1);
  },
  { prepare: writeProject },
);

scenario(
  "a tool call that a hook asks about is rejected, cancelled and approved from the transcript",
  async ({ page, server, open, see, button, submit }) => {
    const written = () => existsSync(join(server.folder, "migrations/0007_coupons.sql"));
    async function ask(field) {
      await page.getByLabel(field, { exact: true }).fill("Fix the migration.");
      await button("Run").click();
      await see("This migration has shipped", page.getByRole("region", { name: "Waiting for a person" }));
    }
    await open("agents/maintainer");
    await ask("Instruction");
    await submit("Reject", { Reason: "Add a new one." });
    await see(/write failed.*Add a new one/s);

    await ask("Next instruction");
    await button("Cancel the run").click();
    await see("cancelled");
    assert.ok(!written());

    await ask("Next instruction");
    await button("Approve").click();
    await see("write answered");
    assert.ok(written());
  },
  { prepare: writeProject },
);
