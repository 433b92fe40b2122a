// Visits every page, full of data.

import assert from "node:assert/strict";

import { after, before, test } from "node:test";
import { findings, withTab } from "./browser.js";
import { scriptedModel } from "./model.js";
import { seed, writeProject } from "./seed.js";
import { Server } from "./server.js";

const server = new Server();
let ids;

before(async () => {
  writeProject(server);
  ids = await seed(await server.start(await scriptedModel()));
});
after(() => server.remove());

/** Each stop: its name, its address, text that shows once it has loaded, and whether it needs an admin. */
const stops = () => [
  ["overview", "", "deploy has 1 failed run"],
  ["events", "events", "git.push"],
  ["event", `events/${ids.denied}`, "to other event types"],
  ["delivery", `events/${ids.delivery}`, "Request headers"],
  ["runs", "runs", "reindex-search"],
  ["run-failed", `runs/${ids.failed}`, "warning:"],
  ["run-waiting", `runs/${ids.waiting}`, "Next try"],
  ["sessions", "sessions", ids.session],
  ["session", `sessions/${ids.session}`, "rounded once"],
  ["hooks", "hooks", "no-force-push"],
  ["files", "hooks?tab=files", "branchs"],
  ["imported", "hooks?tab=imported", "purge-cache"],
  ["hook", "hooks/deploy", "REGISTRY_TOKEN"],
  ["hook-in-file", "hooks/no-force-push", "anyFlag"],
  ["revisions", "hooks/deploy?tab=revisions", "Revision 2"],
  ["templates", "hooks/-new", "Deploy on a push", true],
  ["new-hook", "hooks/-new?template=use-pnpm", "toolKinds", true],
  ["approval", `approvals/${ids.approvalId}`, "changes the outcome of 2"],
  ["blocks", "blocks", "price-check"],
  ["block", "blocks/price-check", "tolerance"],
  ["agents", "agents", "maintainer"],
  ["agent", "agents/reviewer", "Can a broken image"],
  ["agent-in-file", "agents/maintainer", "is edited in its file"],
  ["threads", "agents?tab=threads", "Can a broken image"],
  ["transcript", `agents?thread=${ids.thread}`, "never goes live"],
  ["ask", `agents?thread=${ids.asking}`, "Waiting for a person"],
  ["notes", "memory", "review-style"],
  ["note", `memory/${ids.note}`, "+Discounts"],
  ["decisions", "memory?tab=decisions", "+Keep pull requests"],
  ["vectors", "memory?tab=vectors&q=discount", "Round the discount"],
  ["collection", "memory?tab=vectors", "Add search facets"],
  ["graph", "memory?tab=graph", "roundCents"],
  ["episodes", "memory?tab=episodes", "releases"],
  ["episode", "memory?tab=episodes&episode=releases", "production"],
  ["records", "memory?tab=records", "last-release"],
  ["context", "memory?tab=context", "Budget"],
  ["pipelines", "pipelines", "handbook"],
  ["pipeline", "pipelines/handbook", "chunk_size"],
  ["upkeep", "upkeep", "rounded once"],
  ["sources", "sources", "Europe/Oslo"],
  ["schedule", "hooks/nightly-backup", "Next"],
  ["gateways", "gateways", "team-chat"],
  ["endpoints", "endpoints", "billing"],
  ["endpoint", "endpoints/storefront", "git.push"],
  ["secrets", "secrets", "registry-token", true],
  ["tokens", "tokens", "sender", true],
  ["workspaces", "workspaces", "default"],
];

async function visit({ page, open, see }, address, text) {
  await open(address);
  await see(text, page.getByRole("main"));
  await page.locator(".loading").first().waitFor({ state: "detached" });
}

const LOOKS = {
  light: { colorScheme: "light" },
  dark: { colorScheme: "dark" },
  narrow: { colorScheme: "light", viewport: { width: 390, height: 844 } },
};

for (const [look, options] of Object.entries(LOOKS)) {
  test(`every page is accessible and fits the screen: ${look}`, () =>
    withTab(server, options, async (tab) => {
      const faults = [];
      for (const [name, address, text] of stops()) {
        await visit(tab, address, text);

        faults.push(...(await findings(tab.page, `${name}-${look}`)).map((finding) => `${name}: ${finding}`));
        const overflows = (all) => all.some((one) => one.scrollWidth > one.clientWidth);
        if (await tab.page.locator("html, .page-body, .panel").evaluateAll(overflows))
          faults.push(`${name} scrolls sideways`);
      }
      assert.deepEqual(faults, []);
    }));
}

test("on a narrow screen the graph opens at its middle", () =>
  withTab(server, LOOKS.narrow, async (tab) => {
    await visit(tab, "memory?tab=graph", "roundCents");
    const { x, width } = await tab.page.getByLabel("The graph").boundingBox();
    assert.ok(width > 390 && Math.abs(x + width / 2 - 195) < 20, `${width} wide at ${x}`);
  }));

test("a viewer sees no control that changes anything", async () => {
  const harmless = /^(Copy.*|Pause|Preview|Show .*|.*\.(yaml|sh)|Download the output|\d+ (min|hours?|days))$/;
  await withTab(server, { token: await server.tokenFor("viewer") }, async (tab) => {
    for (const [name, address, text] of stops().filter((stop) => !stop[3])) {
      await visit(tab, address, text);
      const labels = await tab.page
        .locator("main button")
        .evaluateAll((all) => all.map((one) => one.ariaLabel ?? one.textContent));
      assert.deepEqual(
        labels.filter((label) => !harmless.test(label)),
        [],
        name,
      );
    }
    assert.equal(await tab.link("Tokens").count(), 0);
  });
});
