import assert from "node:assert/strict";
import { audit, scenario } from "./browser.js";
import { until } from "./server.js";

const guard = (reason) => `name: guard\nwhen:\n  type: custom.x\nthen:\n  type: deny\n  reason: ${reason}\n`;

scenario("every template is a valid hook", async ({ page, server, open, see, button }) => {
  await open("hooks/-new");
  await see("Deploy on a push");
  const addresses = await page.locator(".tiles a").evaluateAll((all) => all.map((one) => one.href));
  for (const address of addresses) {
    await page.goto(address);
    await button("Create hook").click();
    await page.getByRole("switch").waitFor();
  }
  assert.equal((await server.get("/v1/hooks?source=api")).items.length, addresses.length);
});

scenario(
  "the editor completes from the schema and marks errors on their line",
  async ({ page, open, see, write, expect }) => {
    expect(/status of 422.*validate/);
    const suggestions = async (text, wanted) => {
      await write(text);
      await until(`the suggestion ${wanted}`, async () => {
        await page.keyboard.press("Control+Space");
        return page
          .getByRole("option", { name: wanted, exact: true })
          .waitFor({ timeout: 2000 })
          .then(
            () => true,
            () => false,
          );
      });
      return page.getByRole("listbox").getByRole("option").allTextContents();
    };
    await open("hooks/-new?template=my-hook");
    await suggestions("when:\n  type: git.pu", "git.push");
    await suggestions("then:\n  type: run", "runCommand");
    assert.deepEqual(await suggestions("then:\n  type: deny\n  ", "reason"), ["reason"]);
    await suggestions("concurrency:\n  policy: ", "latest");

    await write("name: typo\nwhen:\n  type: git.push\n  branchs: [main]\nthen: {type: runCommand, command: make}\n");
    await see("branches", page.getByRole("alert"));
    await page.locator(".cm-line", { hasText: "branchs" }).locator(".cm-lintRange-error").first().waitFor();
    await audit(page);
  },
);

scenario(
  "two people editing one hook get a conflict, not a lost edit",
  async ({ page, server, open, see, link, write, button, expect }) => {
    expect(/status of 412/);
    const reason = async () => (await server.get("/v1/hooks/guard")).then.reason;
    const stale = await server.post("/v1/hooks", guard("original"));
    await open("hooks/guard");
    await write(guard("mine"));

    // The page is kept from hearing of the other edit, so that only the server can stop the save.
    const unaware = (route) => (route.request().method() === "GET" ? route.fulfill({ json: stale }) : route.continue());
    await page.route(/v1\/hooks\/guard/, unaware);
    await server.call("PUT", "/v1/hooks/guard", guard("theirs"));
    const refused = page.waitForResponse((response) => response.status() === 412);
    await button("Save").click();
    await refused;
    await page.unrouteAll({ behavior: "wait" });
    await see("reason: theirs", page.getByRole("region", { name: "Conflict" }));
    assert.equal(await reason(), "theirs");

    await link("Revisions").click();
    await see("+  reason: theirs");
    await link("Definition").click();
    await button("Keep my version").click();
    await button("Save").click();
    await see("Saved guard");
    assert.equal(await reason(), "mine");
  },
);

scenario("a hook is switched, run by hand and deleted", async ({ page, server, open, see, link, panel, submit }) => {
  await server.post(
    "/v1/hooks",
    "{name: greet, when: {type: custom.x}, then: {type: runCommand, command: echo, args: ['hi {{ event.data.who }}']}}",
  );
  await open("hooks");
  for (const checked of [true, false]) {
    await page.getByRole("switch", { name: "greet is on", checked }).click();
    await until("the switch", async () => (await server.get("/v1/hooks/greet")).enabled !== checked);
  }
  await page.getByRole("link", { name: "greet" }).click();
  await submit("Run by hand", { Data: '{"who": "there"}' });
  await see("hi there", panel);
  await link("greet", panel).click();
  await submit("Delete");
  await see("Deleted greet");
  assert.deepEqual((await server.get("/v1/hooks?source=api")).items, []);
});

scenario(
  "a changed file is in force only once its diff is trusted",
  async ({ page, server, open, see, button }) => {
    server.write(".hookwright/hooks/guard.yaml", guard("after"));
    await open("");
    await page.getByRole("link", { name: "guard.yaml waits to be trusted" }).click();
    await see("+  reason: after");
    assert.equal((await server.emit("custom.x")).reason, "before");
    await button("Trust").click();
    await see("Trusted 1 file");
    assert.equal((await server.emit("custom.x")).reason, "after");
  },
  { prepare: (server) => server.write(".hookwright/hooks/guard.yaml", guard("before")) },
);

scenario(
  "a draft is tried on a sample and backtested, without being saved",
  async ({ page, server, open, see, write, button, submit }) => {
    for (const size of ["small", "large", "large"]) await server.emit("custom.x", { size });
    await open("hooks/-new?template=my-hook");
    const checked = page.waitForResponse((response) => response.request().postData()?.includes("Too large"));
    await write("{name: draft, when: {type: custom.x, match: {size: large}}, then: {type: deny, reason: Too large}}");
    await checked;
    await submit("Try a sample", { "Event type": "custom.x", Data: '{"size": "small"}' });
    await see("It does not fire");
    await submit("Try a sample", { "Event type": "custom.x", Data: '{"size": "large"}' });
    await see("It fires, and the decision is deny. Too large");
    await button("Backtest on stored events").click();
    await see("It fires for 2 of 3 stored events, and changes the outcome of 2");
    await audit(page);
    await server.get("/v1/hooks/draft", { status: 404 });
  },
);

scenario(
  "an agent's proposals are approved and rejected",
  async ({ page, server, open, see, button, panel, submit }) => {
    const token = await server.tokenFor("agent");
    const propose = (reason) => server.post("/v1/hooks", guard(reason), { token, status: 403 });
    await server.emit("custom.x");
    const unwanted = await propose("unwanted");
    await open(`approvals/${unwanted.approvalId}`);
    await submit("Reject", { Reason: "Too broad" });
    await see("Too broad", panel.locator(".facts"));

    const wanted = await propose("wanted");
    await open("");
    await page.locator(`.attention a[href$=${wanted.approvalId}]`).click();
    await see("reason: wanted", panel);
    await see("changes the outcome of 1", panel);
    await button("Approve").click();
    await see("Decided", panel);
    assert.equal((await server.emit("custom.x")).reason, "wanted");
  },
);
