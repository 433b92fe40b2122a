// The real binary, in a folder of its own.

import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

/** Only ever reached when something is wrong, so it can be generous. */
export const PATIENCE_MS = Number(process.env.HOOKWRIGHT_TEST_PATIENCE_MS ?? 60_000);

export async function until(what, condition) {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(50)) {
    const value = await condition();
    if (value) return value;
  }
  assert.fail(`gave up waiting for ${what}`);
}

/** A stand-in for an outside service. `reply` gets each JSON body, and gives `{status, body}`. */
export async function mock(reply) {
  const bodies = [];
  const server = createServer(async (request, response) => {
    bodies.push(await json(request));
    const { status = 200, body = {} } = reply(bodies.at(-1));
    response.writeHead(status, { "Content-Type": "application/json", Connection: "close" }).end(JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, bodies };
}

export class Server {
  token = "hw_the-admin-token-of-a-browser-test";
  home = mkdtempSync(join(tmpdir(), "hookwright-dashboard-"));
  folder = join(this.home, "storefront");
  url = "http://127.0.0.1:0";
  #child;

  write(path, text) {
    const file = join(this.folder, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text, { mode: 0o755 });
  }

  /** A second start uses the address of the first. */
  async start(env = {}) {
    const data = join(this.home, "data");
    mkdirSync(this.folder, { recursive: true });
    rmSync(join(data, "server.json"), { force: true });
    const child = spawn(process.env.HOOKWRIGHT_BIN, ["serve", "--listen", new URL(this.url).host, "--data", data], {
      cwd: this.folder,
      env: { PATH: process.env.PATH, HOME: this.home, USER: "dev", HOOKWRIGHT_ADMIN_TOKEN: this.token, ...env },
    });
    let said = "";
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (chunk) => {
        said = (said + chunk).slice(-4000);
      });
    }
    this.#child = child;
    this.url = await until("the server to start", () => {
      assert.equal(child.exitCode, null, said);
      try {
        return JSON.parse(readFileSync(join(data, "server.json"))).url;
      } catch {
        return undefined;
      }
    });
    return this;
  }

  /** Runs a subcommand in the workspace's folder. */
  command(...args) {
    const env = { HOME: this.home, HOOKWRIGHT_URL: this.url, HOOKWRIGHT_TOKEN: this.token };
    return promisify(execFile)(process.env.HOOKWRIGHT_BIN, args, { cwd: this.folder, env });
  }

  async stop() {
    if (this.#child?.kill("SIGKILL")) await once(this.#child, "exit");
  }

  async remove() {
    await this.stop();
    rmSync(this.home, { recursive: true, force: true, maxRetries: 10 });
  }

  /** Text is sent as YAML. Fails unless the answer has `status`, or by default succeeds. */
  async call(method, path, body, { token = this.token, status } = {}) {
    const isText = typeof body === "string";
    const response = await fetch(this.url + path, {
      method,
      headers: { Authorization: `Bearer ${token}`, "Content-Type": isText ? "application/yaml" : "application/json" },
      body: isText ? body : JSON.stringify(body),
    });
    const text = await response.text();
    assert.ok(status ? response.status === status : response.ok, `${method} ${path}: ${response.status} ${text}`);
    return text && JSON.parse(text);
  }

  get = (path, options) => this.call("GET", path, undefined, options);
  post = (path, body, options) => this.call("POST", path, body, options);
  emit = (type, data = {}, rest = {}) => this.post("/v1/events", { type, data, ...rest });
  tokenFor = async (role, name = `a-${role}`, rest = {}) =>
    (await this.post("/v1/tokens", { name, role, ...rest })).token;

  run(id, status) {
    return until(`${id} to be ${status}`, async () => (await this.get(`/v1/runs/${id}`)).status === status);
  }
}
