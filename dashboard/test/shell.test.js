import assert from "node:assert/strict";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { audit, scenario } from "./browser.js";

scenario(
  "signing in with a token, and out again",
  async ({ page, server, open, see, button, expect }) => {
    expect(/status of 401/);
    await open("events?type=git.push");
    await page.getByLabel("Token").fill("hw_wrong");
    await button("Sign in").click();
    await page.getByRole("alert").waitFor();
    await audit(page);
    await page.getByLabel("Token").fill(await server.tokenFor("sender"));
    await button("Sign in").click();
    await see("can only send events");
    await page.getByLabel("Token").fill(` ${server.token} `);
    await button("Sign in").click();
    await see("No events match these filters");
    await button("Sign out").click();
    await page.getByLabel("Token").waitFor();
    assert.equal(await page.evaluate(() => localStorage.length), 0);
  },
  { token: "" },
);

scenario(
  "a sign-in link works once, and the first load is under 150 KB",
  async ({ page, server, see, button, expect }) => {
    const { url } = await server.post("/v1/sign-in-links");
    await page.goto(url);
    await see("Get to your first event");
    assert.doesNotMatch(page.url(), /code=/);
    const bytes = await page.evaluate(async () => {
      await document.fonts.ready;
      return performance.getEntries().reduce((sum, entry) => sum + (entry.encodedBodySize ?? 0), 0);
    });
    console.log(`first load: ${bytes} bytes`);
    assert.ok(bytes > 50_000 && bytes < 150_000, `${bytes} bytes`);

    expect(/status of 401/);
    await button("Sign out").click();
    await page.goto(url);
    await page.locator(".notice").waitFor();
    await page.getByLabel("Token").waitFor();
  },
  { token: "" },
);

scenario("an empty install leads to a first, denied event", async ({ page, open, see, link, button, panel }) => {
  await open("");
  await see("Get to your first event");
  await audit(page);
  await link("Add the guard").click();
  await button("Create hook").click();
  await see("It is in force now");
  await link("Overview").click();
  await button("Send a sample event").click();
  await see("A force push can lose work", panel);
  await link("Overview").click();
  await page.getByRole("img", { name: "Events over time" }).locator("canvas").waitFor();
});

scenario(
  "a lost server shows as disconnected, and the page recovers",
  async ({ page, server, open, see, row, expect }) => {
    expect(/net::ERR_/);
    await server.emit("custom.before");
    await open("events");
    await row("custom.before").waitFor();
    await server.stop();
    await see("Disconnected from the server");
    await row("custom.before").waitFor();
    await audit(page);
    await server.start();
    await server.emit("custom.after");
    await row("custom.after").waitFor();
    await page.getByRole("alert").waitFor({ state: "detached" });
  },
);

scenario("a wrong address says what is wrong", async ({ open, see, expect }) => {
  expect(/status of 404/);
  await open("nowhere/%");
  await see("No such page");
  await open("hooks/missing");
  await see("No such hook");
  await open("events?workspace=gone");
  await see("No such workspace");
});

scenario("workspaces are added, switched and kept apart", async ({ page, server, open, see, row, link, submit }) => {
  const folder = join(server.home, "billing");
  mkdirSync(folder);
  await server.emit("custom.in_storefront");
  await open("workspaces");
  await submit("Add a workspace", { Folder: folder });
  await row("billing").waitFor();
  await page.getByLabel("Workspace", { exact: true }).selectOption("billing");
  await link("Events").click();
  await see("No events yet");
  await server.post("/v1/events?workspace=billing", { type: "custom.in_billing" });
  await row("custom.in_billing").waitFor();
  assert.match(page.url(), /workspace=billing/);
  assert.equal(await row("custom.in_storefront").count(), 0);

  await open("workspaces");
  await submit("Delete billing");
  await row("billing").waitFor({ state: "detached" });
});

scenario("the keyboard reaches pages, rows and hooks", async ({ page, server, open, see, row, panel, dialog }) => {
  await server.post("/v1/hooks", "{name: findable, when: {type: custom.x}, then: {type: deny}}");
  await server.emit("custom.first");
  await server.emit("custom.second");
  await open("runs");
  await see("No runs yet");
  await page.keyboard.type("ge");
  await row("custom.first").waitFor();
  await page.keyboard.type("jj\n");
  await see("custom.first", panel);
  await page.keyboard.press("Escape");
  await panel.waitFor({ state: "detached" });
  await page.keyboard.press("Control+k");
  await see("findable", dialog);
  await audit(page);
  await dialog.getByRole("combobox").fill("finda");
  await page.getByRole("option", { name: "findable", selected: true }).waitFor();
  await page.keyboard.press("Enter");
  await page.getByRole("heading", { name: "findable" }).waitFor();
});

scenario("tokens and secrets are made and deleted", async ({ page, server, open, row, button, dialog, submit }) => {
  await open("tokens");
  await submit("New token", { Name: "ci", Role: "sender", Expires: "30days" });
  const token = await dialog.locator("pre").innerText();
  assert.equal((await server.get("/v1/me", { token })).role, "sender");
  await button("Done").click();
  await submit("Delete ci");
  await row("sender").waitFor({ state: "detached" });
  await server.get("/v1/me", { token, status: 401 });

  await open("secrets");
  await submit("New secret", { Name: "api-key", Value: "kept-out-of-sight" });
  await dialog.waitFor({ state: "detached" });
  await row("api-key").waitFor();
  assert.doesNotMatch(await page.content(), /kept-out-of-sight/);
  await submit("Delete api-key");
  await row("api-key").waitFor({ state: "detached" });
});

scenario(
  "a page that cannot draw an answer says so, and the rest still works",
  async ({ page, open, see, link, expect }) => {
    expect(/TypeError/);
    await page.route("**/v1/sessions?*", (route) => route.fulfill({ json: { items: [null] } }));
    await open("sessions");
    await see("This could not be loaded");
    await open("sessions/another");
    await see("No stored event has this session id");
    await link("Events").click();
    await see("No events yet");
  },
);

scenario(
  "a page first opened while the server is down waits for it",
  async ({ server, open, see, link, button, expect }) => {
    expect(/net::ERR_/);
    await open("events");
    await see("No events yet");
    await server.stop();
    await see("Disconnected from the server");
    await link("Gateways").click();
    await see("This page needs the server");
    assert.equal(await button("Try again").count(), 0);
    await server.start();
    await see("No gateways yet");
  },
);

scenario("a filter that the server refuses can be cleared", async ({ open, see, link, expect }) => {
  expect(/status of 4/);
  await open("events?after=stale");
  await link("Clear the filters").click();
  await see("No events yet");
});

scenario(
  "the focus is not lost in a filter, or with the link that had it",
  async ({ page, server, open, see, row }) => {
    await server.post("/v1/hooks", "{name: findable, when: {type: custom.x}, then: {type: deny}}");
    await open("events");
    await see("No events yet");
    await page.keyboard.press("/");
    await page.locator("input:focus").waitFor();
    await page.keyboard.press("Escape");
    await page.keyboard.type("gh");
    await row("findable").getByRole("link").first().press("Enter");
    await page.getByRole("heading", { name: "findable" }).waitFor();
    await page.locator("main:focus").waitFor();
  },
);

scenario("an unsaved edit is shown only to its author", async ({ page, server, open, see, button, write }) => {
  const signInAs = async (token) => {
    await button("Sign out").click();
    await page.getByLabel("Token").fill(token);
    await button("Sign in").click();
  };
  await server.post("/v1/hooks", "{name: guard, when: {type: custom.x}, then: {type: deny}}");
  await open("hooks/guard");
  await write("{name: guard, when: {type: custom.unsaved}, then: {type: deny}}");
  await signInAs(await server.tokenFor("viewer", "wallboard"));
  await see("wallboard · viewer");
  assert.match(await page.locator(".cm-content").innerText(), /custom\.x/);
  await signInAs(server.token);
  await see("custom.unsaved");
});
