// Chromium, watched for console errors, requests to other hosts and accessibility faults.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { after, before, test } from "node:test";
import axe from "axe-core";
import { chromium } from "playwright-core";
import { scriptedModel } from "./model.js";
import { PATIENCE_MS, Server } from "./server.js";

let browser;

before(async () => {
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  browser = await chromium.launch({ executablePath, timeout: 120_000 });
});
after(() => browser?.close());

/** Opens a tab, hands it to `use`, and then fails if the page complained. */
export async function withTab(server, { token = server.token, ...options }, use) {
  const origins = token ? [{ origin: server.url, localStorage: [{ name: "hookwright.token", value: token }] }] : [];
  const context = await browser.newContext({
    viewport: { width: 1440, height: 900 },
    storageState: { cookies: [], origins },
    ...options,
  });
  context.setDefaultTimeout(PATIENCE_MS);
  const page = await context.newPage();
  const complaints = [];
  const expected = [];
  page.on(
    "console",
    (message) => message.type() === "error" && complaints.push(`${message.text()} ${message.location().url}`),
  );
  page.on("pageerror", (error) => complaints.push(error.stack));
  page.on("request", (request) => request.url().includes(server.url) || complaints.push(`asked for ${request.url()}`));

  const role =
    (kind) =>
    (name, within = page) =>
      within.getByRole(kind, { name, exact: true });
  const tab = {
    page,
    server,
    button: role("button"),
    link: role("link"),
    dialog: page.getByRole("dialog"),
    panel: page.getByRole("region", { name: "Details" }),
    open: (address) => page.goto(`${server.url}/#/${address}`),
    see: (text, within = page) => within.getByText(text).filter({ visible: true }).first().waitFor(),
    row: (text) => page.getByRole("row").filter({ hasText: text }),
    /** Chromium logs every refused request as an error. A test names the ones that it provokes. */
    expect: (pattern) => expected.push(pattern),
    /** Presses a button, fills the dialog that it opens by label, and submits it. */
    async submit(opener, fields = {}) {
      await tab.button(opener).click();
      for (const [label, value] of Object.entries(fields)) {
        const field = tab.dialog.getByLabel(label, { exact: true });
        await ((await field.evaluate((element) => element.tagName)) === "SELECT"
          ? field.selectOption(value)
          : field.fill(value));
      }
      await audit(page);
      await tab.dialog.locator("[type=submit]").click();
    },
    async write(text) {
      await page.locator(".cm-content").first().press("ControlOrMeta+a");
      await page.keyboard.insertText(text);
    },
  };
  try {
    await use(tab);
    const unexpected = complaints.filter((text) => !expected.some((pattern) => pattern.test(text)));
    assert.ok(!unexpected.length, "the page complained");
  } catch (error) {
    console.log(
      page.url(),
      new Set(complaints),
      (await page.locator("body").innerText()).replace(/\s+/g, " ").slice(-1500),
    );
    throw error;
  } finally {
    await context.close();
  }
}

/** A test with a new server, and a tab that is signed in as its admin. */
export function scenario(name, body, { prepare, ...options } = {}) {
  test(name, async (t) => {
    const server = new Server();
    t.after(() => server.remove());
    prepare?.(server);
    await withTab(await server.start(await scriptedModel()), options, body);
  });
}

/** What axe finds serious or critical. With HOOKWRIGHT_SCREENSHOTS set to a folder, it also saves a picture. */
export async function findings(page, name = `state-${Date.now()}`) {
  const folder = process.env.HOOKWRIGHT_SCREENSHOTS;
  if (folder) await page.screenshot({ path: `${folder}/${name}.png` });
  if (await page.evaluate(() => !window.axe)) await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"], preload: false }));
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  return serious.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`));
}

export const audit = async (page) => assert.deepEqual(await findings(page), []);
