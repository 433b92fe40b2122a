import assert from "node:assert/strict";
import { scenario } from "./browser.js";
import { push } from "./seed.js";
import { until } from "./server.js";

scenario(
  "events arrive live, hold still when paused, and filter through the URL",
  async ({ page, server, open, see, row, button }) => {
    await open("events");
    await see("No events yet");
    await server.emit("custom.one");
    await row("custom.one").waitFor();

    await button("Pause").click();
    await see("Paused");
    // An event ends a round of refreshing. The first two let a refresh that was under way finish.
    for (const type of ["custom.tick", "custom.tick", "custom.two", "custom.tick"]) {
      await Promise.all([page.waitForResponse(/v1\/stream/), server.emit(type)]);
    }
    assert.equal(await row("custom.two").count(), 0);
    await button("Resume").click();
    await row("custom.two").waitFor();

    await page.getByLabel("Type").fill("custom.one");
    await page.keyboard.press("Enter");
    await row("custom.two").waitFor({ state: "detached" });
    await page.reload();
    await row("custom.one").waitFor();
    assert.equal(await page.getByLabel("Type").inputValue(), "custom.one");
    await page.goBack();
    await row("custom.two").waitFor();
  },
);

scenario("a long history is held one page at a time", async ({ page, server, open, row, link }) => {
  await server.emit("custom.oldest");
  await Promise.all(Array.from({ length: 60 }, (_, n) => server.emit("custom.filler", { n })));
  await open("events");
  await link("Older").waitFor();
  assert.equal(await page.locator("tbody tr").count(), 50);
  await link("Older").click();
  await row("custom.oldest").waitFor();
});

scenario(
  "an event shows each patch and near miss, replays, and becomes a hook",
  async ({ page, server, open, see, link, button, panel, submit }) => {
    await server.post(
      "/v1/hooks",
      "{name: first, priority: 2, when: {type: custom.order}, then: {type: patch, patch: {size: medium}}}",
    );
    await server.post(
      "/v1/hooks",
      "{name: second, when: {type: custom.order}, then: {type: patch, patch: {size: large}}}",
    );
    await server.post(
      "/v1/hooks",
      "{name: picky, when: {type: custom.order, match: {drink: ^coffee$}}, then: {type: deny}}",
    );
    const { id } = await server.emit("custom.order", { size: "small", drink: "tea" });
    await open(`events/${id}`);
    await see("^coffee$", panel);
    const changed = await panel.locator(".diff .removed, .diff .added").allTextContents();
    assert.deepEqual(
      changed.map((line) => line.replace(/[\s",]|size":/g, "")),
      ["-small", "+medium", "-medium", "+large"],
    );

    await submit("Replay");
    await see("Cause", panel);
    assert.equal((await server.get("/v1/events")).items[0].cause, id);

    await link("Make a hook from this event").click();
    await button("Create hook").click();
    await page.getByRole("heading", { name: "on-custom-order" }).waitFor();
    assert.equal((await server.emit("custom.order")).runs.length, 1);
  },
);

scenario("markup in data and output stays text", async ({ page, server, open, see, panel }) => {
  const markup = '<img src="x" onerror="alert(1)"><b>bold</b>';
  await server.post(
    "/v1/hooks",
    "{name: echo, when: {type: custom.x}, then: {type: runCommand, command: echo, args: ['{{ event.data.text }}']}}",
  );
  const { id, runs } = await server.emit("custom.x", { text: markup }, { session: "a/b?c#<b>" });
  const noMarkup = async () => assert.equal(await page.locator("main :is(img, b)").count(), 0);
  await open(`runs/${runs[0]}`);
  await see(markup, panel);
  await noMarkup();
  await open(`events/${id}`);
  await see("<b>bold</b>", panel);
  await noMarkup();
  await panel.getByRole("link", { name: "a/b?c#<b>" }).click();
  await see(markup, page.getByRole("list", { name: "Timeline" }));
  await noMarkup();
});

scenario(
  "output follows a run in colour, is searched, and the run is cancelled and retried",
  async ({ page, server, open, see, button, panel }) => {
    server.write(
      "go.sh",
      "#!/bin/sh\nprintf '\\033[31mred\\nstill red\\033[0m\\n10%%\\r100%%\\r\\n'\nuntil [ -e next ]; do sleep 0.1; done\necho later\nsleep 600\n",
    );
    await server.post("/v1/hooks", "{name: slow, when: {type: custom.go}, then: {type: runCommand, command: ./go.sh}}");
    const [first] = (await server.emit("custom.go")).runs;
    const [second] = (await server.emit("custom.go")).runs;
    await server.run(first, "running");
    await open(`runs/${second}`);
    await see((await server.get(`/v1/runs/${second}`)).waitingFor.slice(1), panel);
    await button("Cancel").click();
    await server.run(second, "cancelled");

    await open(`runs/${first}`);
    await panel.locator(".ansi-red", { hasText: "still red" }).waitFor();
    server.write("next", "");
    await see("later", panel);
    assert.deepEqual(await panel.locator(".output-line").allTextContents(), ["red", "still red", "100%", "later"]);
    await page.getByLabel("Search the output").fill("STILL");
    await panel.locator("mark").waitFor();
    assert.deepEqual(await panel.locator(".output-line").allTextContents(), ["still red"]);

    await button("Cancel").click();
    await button("Retry").click();
    await until("the retry to start", async () => (await server.get("/v1/stats")).runs.running === 1);
  },
);

scenario("all failures since a time are retried", async ({ server, open, see, submit }) => {
  await server.post(
    "/v1/hooks",
    "{name: flaky, when: {type: custom.go}, then: {type: runCommand, command: test -e fixed}}",
  );
  for (const _ of [1, 2]) await server.run((await server.emit("custom.go")).runs[0], "failed");
  server.write("fixed", "");
  await open("runs");
  await submit("Retry failures");
  await see("Queued 2 runs again");
  await until("both to succeed", async () => (await server.get("/v1/stats")).runs.succeeded === 2);
});

scenario(
  "an endpoint is made, tested, and shows what it took and refused",
  async ({ server, open, see, row, button, dialog, submit }) => {
    await open("endpoints");
    await submit("New endpoint", { Name: "storefront", Sender: "github" });
    const secret = await dialog.locator("pre").innerText();
    await button("Done").click();
    await see(`${server.url}/webhooks/storefront`);
    await submit("Send a test");
    await row("webhook.ping").waitFor();
    await push(server, "release", { secret });
    await row("release").waitFor();

    await submit("Change the secret");
    await button("Done").click();
    await push(server, "release", { secret });
    await see("It has refused 1 delivery");
    await submit("Delete");
    await see("No endpoints yet");
  },
);
