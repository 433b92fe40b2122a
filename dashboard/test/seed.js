// A day in a small project: enough of everything to fill each page.

import { createHmac, randomBytes, randomUUID } from "node:crypto";

const FILES = {
  ".hookwright/hooks/no-force-push.yaml": `description: Stop agents from force pushing
when:
  type: tool.pre_call
  shell: {program: git, subcommand: push, anyFlag: [-f, --force]}
then:
  type: deny
  reason: A force push can lose work. Use --force-with-lease.
`,
  ".hookwright/hooks/protect-migrations.yaml": `description: Ask before a shipped migration changes
when:
  type: tool.pre_call
  toolKinds: [write, edit]
  patterns: ["migrations/**"]
then:
  type: ask
  reason: This migration has shipped. Add a new one instead?
`,
  ".hookwright/hooks/test.yaml": `description: Test every push
when: {type: git.push}
then: {type: runCommand, command: ./test.sh}
`,
  ".hookwright/agents/maintainer.yaml": `description: Makes small changes, and explains them
instructions: Change as little as you can.
tools: [read, search, write]
`,
  "src/cart.ts": "export const total = 0;\n",
  "test.sh": `#!/bin/sh
for name in cart checkout inventory search; do printf '\\033[32m ok \\033[0m src/%s.test.ts\\n' $name; done
`,
  "deploy.sh": `#!/bin/sh
printf '\\033[1mDeploying %.7s\\033[0m (attempt %s)\\n' "$1" "$HOOKWRIGHT_ATTEMPT"
for step in 'Installing 412 packages' 'Compiling 96 modules' 'Building the image'; do
  printf '\\033[36m==>\\033[0m %s\\n' "$step"; sleep 0.1
done
printf '\\033[33mwarning:\\033[0m the base image is 94 days old\\n'
case $1 in
  bad*) printf '\\033[1;31merror:\\033[0m the registry refused the image: quota exceeded\\n' >&2; exit 1 ;;
esac
printf '\\033[32mLive.\\033[0m\\n'
`,
};

const deploy = (attempts) => `name: deploy
description: Deploy the newest push to main
when:
  type: git.push
  branches: [main]
then:
  type: runCommand
  command: ./deploy.sh
  args: ["{{ event.data.sha }}"]
  secretEnv: {REGISTRY_TOKEN: registry-token}
retry: {attempts: ${attempts}, backoff: 300ms}
`;

const HOOKS = [
  deploy(1),
  `{name: nightly-backup, description: Back up the orders, when: {type: cron, cron: 0 3 * * *, timezone: Europe/Oslo},
    then: {type: runCommand, command: "true"}}`,
  `{name: map-the-code, description: Keep the code graph current, when: {type: file.updated, patterns: ["src/**/*.ts"]},
    then: {type: runActionBlock, actionBlockId: ts-entity-extractor}}`,
  `{name: use-pnpm, description: Turn npm commands into pnpm ones, priority: 10,
    when: {type: tool.pre_call, match: {tool_input.command: "^npm "}},
    then: {type: patch, patch: {tool_input: {command: "p{{ event.data.tool_input.command }}"}}}}`,
  `{name: house-rules, description: Remind each new session of our conventions, when: {type: input.pre_submit},
    then: {type: addContext, text: Prices are whole cents. Never round in the browser.}}`,
  `{name: reindex-search, description: Rebuild the search index once the catalogue is quiet, debounce: 1h,
    when: {type: custom.catalogue_changed}, then: {type: runCommand, command: "true"}}`,
  `{name: announce-release, description: Write the notes of each new tag, enabled: false,
    when: {type: git.tag}, then: {type: runCommand, command: "true"}}`,
];

const MODULES = {
  "src/cart.ts": ["total", "addLine", "applyCoupon"],
  "src/money.ts": ["roundCents", "formatPrice"],
  "src/checkout.ts": ["checkout", "chargeCard", "sendReceipt"],
  "src/search.ts": ["search", "facets"],
};
const CALLS = [
  ["checkout", "total"],
  ["checkout", "chargeCard"],
  ["total", "roundCents"],
  ["total", "applyCoupon"],
  ["sendReceipt", "formatPrice"],
  ["search", "facets"],
  ["search", "formatPrice"],
];

export const GRAPH = {
  nodes: Object.entries(MODULES).flatMap(([file, names]) => [
    { id: file, kind: "file" },
    ...names.map((id) => ({ id, kind: "function", attributes: { file } })),
  ]),
  edges: [
    ...Object.entries(MODULES).flatMap(([from, names]) => names.map((to) => ({ kind: "defines", from, to }))),
    ...CALLS.map(([from, to]) => ({ kind: "calls", from, to })),
  ],
};

async function seedMemory(server) {
  const note = (name, type, text) => server.post("/v1/memory/notes", { name, type, text });
  await note(
    "deploys",
    "reference",
    "Deploys go out from main. A rollback is the deploy hook, run by hand on an older push.",
  );
  await note(
    "review-style",
    "feedback",
    "Keep pull requests small, and say in the first line what a customer will notice.",
  );
  await note("prices", "project", "Prices are whole cents.");
  const { noteId } = await note(
    "prices",
    "project",
    "Prices are whole cents.\nDiscounts are rounded once, on the total.",
  );
  await server.post("/v1/memory/graphs/code", GRAPH);
  const items = ["Round the discount once", "Add search facets"].map((text) => ({ text }));
  await server.post("/v1/memory/vectors/diffs", { items });
  await server.call("PUT", "/v1/memory/kv/last-release", { value: { tag: "v2.14.0", by: "dev" } });
  await server.post("/v1/memory/episodes/releases/events", {
    type: "released",
    tags: ["production"],
    payload: { tag: "v2.14.0" },
  });
  return noteId;
}

const BLOCK = {
  manifest: `{name: price-check, description: Compares our prices with the supplier's list, version: 1.2.0, entryPoint: main.sh,
    inputs: [{name: category, type: string, required: true, description: A category of the catalogue.}, {name: tolerance, type: number}, {name: dryRun, type: boolean}]}`,
  files: { "main.sh": "#!/bin/sh\necho '{}'\n" },
};

const AGENT = {
  name: "reviewer",
  description: "Answers questions about the code",
  instructions: "Read the files before you answer.",
  tools: ["read", "search"],
  processors: { postInferenceProcessors: ["LoopDetectionModifier"] },
};

const PIPELINE = `{name: handbook, description: Makes the handbook searchable by meaning, trigger: custom.document,
  processors: [{id: chunks, type: chunker, input: input.text, params: {chunk_size: 600}}],
  routing: [{from: chunks, writeTo: {type: vector, collection: handbook}}]}`;

const signed = {
  match: {
    type: "payload-hmac-sha256",
    secret: "a-secret-of-old",
    parameter: { source: "header", name: "X-Signature" },
  },
};
const OLD_WEBHOOKS = [
  { id: "rebuild-docs", "execute-command": "./test.sh", "trigger-rule": signed },
  { id: "purge-cache", "execute-command": "./test.sh" },
];

const PROPOSAL = `name: protect-cart
description: Ask before the cart changes
when: {type: tool.pre_call, toolKinds: [edit], patterns: [src/cart.ts]}
then: {type: ask, reason: The cart handles money. Is there a test for this?}
`;

export const WEBHOOK_SECRET = "the-secret-of-a-browser-test";

/** Delivers a push as GitHub would, and gives the ids of its events. */
export async function push(server, branch, { sha = randomBytes(20).toString("hex"), secret = WEBHOOK_SECRET } = {}) {
  const body = JSON.stringify({
    ref: `refs/heads/${branch}`,
    before: "1".repeat(40),
    after: sha,
    repository: { full_name: "acme/storefront" },
    sender: { login: "dev" },
    commits: [{ id: sha, added: [], modified: ["src/cart.ts"], removed: [] }],
  });
  const signature = `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`;
  const headers = {
    "Content-Type": "application/json",
    "X-GitHub-Event": "push",
    "X-GitHub-Delivery": randomUUID(),
    "X-Hub-Signature-256": signature,
  };
  return (await (await fetch(`${server.url}/webhooks/storefront`, { method: "POST", headers, body })).json()).events;
}

/** An agent's session. Gives the id of a call that was patched and then denied. */
export async function converse(server, session = randomUUID()) {
  const emit = (type, data) => server.emit(type, data, { session, creator: "agent" });
  const tool = (tool_id, tool_input) => emit("tool.pre_call", { tool_id, tool_input });
  await emit("session.post_create", { agent_name: "claude-code" });
  await emit("input.pre_submit", { message: "The cart total is a cent off when a coupon applies. Fix it and push." });
  await tool("Read", { file_path: "src/cart.ts" });
  await tool("Edit", { file_path: "migrations/0007_coupons.sql" });
  await tool("Edit", { file_path: "src/cart.ts" });
  await tool("Bash", { command: "npm test -- cart" });
  const { id } = await tool("Bash", { command: "npm run lint && git push --force" });
  await tool("Bash", { command: "git push --force-with-lease" });
  await emit("session.message_persisted", {
    role: "assistant",
    text: "The discount was rounded for each line. It is now rounded once, on the total, and a test covers it.",
  });
  return id;
}

export function writeProject(server) {
  for (const [path, text] of Object.entries(FILES)) server.write(path, text);
}

/** Fills a started server, and gives the ids of things worth opening. */
export async function seed(server) {
  await server.post("/v1/secrets", { name: "registry-token", value: "not-a-real-token" });
  await server.post("/v1/endpoints", { name: "storefront", provider: "github", secret: WEBHOOK_SECRET });
  await server.post("/v1/endpoints", { name: "billing", provider: "standard" });
  await server.tokenFor("sender", "ci", { expiresIn: "90days" });
  await server.call("PUT", "/v1/memory/settings", { extract: true, dream: true });
  for (const hook of HOOKS) await server.post("/v1/hooks", hook);
  await server.call("PUT", "/v1/hooks/deploy", deploy(3));

  await server.post("/v1/gateways", { name: "team-chat", type: "webhook", url: `${server.url}/chat` });
  await server.post("/v1/blocks", BLOCK);
  await server.post("/v1/pipelines", PIPELINE);
  server.write("hooks.json", JSON.stringify(OLD_WEBHOOKS));
  await server.command("import", "webhook", "hooks.json");

  await server.post("/v1/agents", AGENT);
  const { threadId: thread } = await server.post("/v1/agents/reviewer/run", {
    instruction: "Can a broken image go live?",
  });
  const { threadId: asking } = await server.post("/v1/agents/maintainer/run", {
    instruction: "Give the coupons migration a default.",
    wait: false,
  });

  await converse(server);
  for (const branch of ["main", "coupon-rounding", "search-facets"]) await push(server, branch);
  await push(server, "main", { secret: "an-old-secret" });
  const [delivery] = await push(server, "main", { sha: `bad${"c4e7a2f".repeat(6)}`.slice(0, 40) });
  const [waiting] = (await server.emit("custom.catalogue_changed", { products: 1284 })).runs;
  const session = randomUUID();
  const denied = await converse(server, session);
  const [{ id: failed }] = (await server.get(`/v1/runs?hook=deploy&event=${delivery}`)).items;
  await server.run(failed, "failed");

  server.write(
    ".hookwright/hooks/test.yaml",
    FILES[".hookwright/hooks/test.yaml"].replace("./test.sh}", "./test.sh --coverage}\ntimeout: 20m"),
  );
  server.write(
    ".hookwright/hooks/lint.yaml",
    "when:\n  type: git.push\n  branchs: [main]\nthen: {type: runCommand, command: make lint}\n",
  );
  const token = await server.tokenFor("agent", "claude-code");
  const { approvalId } = await server.post("/v1/hooks", PROPOSAL, { token, status: 403 });
  return { note: await seedMemory(server), approvalId, thread, asking, delivery, waiting, session, denied, failed };
}
