import { stringify } from "yaml";
import type { Schema } from "../../api/client";
import { textAt } from "../../lib/format";

function template(title: string, hook: Schema["Hook"] & { name: string }) {
  return {
    title,
    name: hook.name,
    about: hook.description,
    tags: [hook.when.type, hook.then.type],
    yaml: stringify(hook, { lineWidth: 0 }),
  };
}

// biome-ignore-start lint/suspicious/noThenProperty: `then` is a key of every hook
export const TEMPLATES = [
  template("Block a command", {
    name: "no-force-push",
    description: "Stop coding agents from force pushing",
    when: { type: "tool.pre_call", shell: { program: "git", subcommand: "push", anyFlag: ["-f", "--force"] } },
    then: { type: "deny", reason: "A force push can lose work. Use --force-with-lease." },
  }),
  template("Protect files", {
    name: "protect-migrations",
    description: "Ask before an agent changes a database migration",
    when: { type: "tool.pre_call", toolKinds: ["write", "edit"], patterns: ["migrations/**"] },
    then: { type: "ask", reason: "A migration that has shipped should not change." },
  }),
  template("Rewrite a tool call", {
    name: "use-pnpm",
    description: "Turn an agent's npm commands into pnpm ones",
    when: { type: "tool.pre_call", toolKinds: ["shell"], match: { "tool_input.command": "^npm " } },
    then: { type: "patch", patch: { tool_input: { command: "p{{ event.data.tool_input.command }}" } } },
  }),
  template("Keep an agent working", {
    name: "tests-must-pass",
    description: "Send an agent back to work while the tests fail",
    when: { type: "turn.end" },
    then: { type: "runCommand", command: "npm test", protocol: "exit-code" },
    timeout: "5m",
  }),
  template("Deploy on a push", {
    name: "deploy",
    description: "Deploy the newest commit of main",
    when: { type: "git.push", branches: ["main"] },
    then: { type: "runCommand", command: "./deploy.sh", args: ["{{ event.data.sha }}"] },
    concurrency: { policy: "latest" },
    retry: { attempts: 3, backoff: "10s" },
  }),
  template("React to a saved file", {
    name: "build-on-save",
    description: "Build once the source files have stopped changing",
    when: { type: "file.updated", patterns: ["src/**"] },
    then: { type: "runCommand", command: "make" },
    debounce: "500ms",
  }),
  template("Run on a schedule", {
    name: "nightly-backup",
    description: "Run a script every night at three",
    when: { type: "cron", cron: "0 3 * * *", timezone: Intl.DateTimeFormat().resolvedOptions().timeZone },
    then: { type: "runCommand", command: "./backup.sh" },
  }),
  template("Call another service", {
    name: "announce-release",
    description: "Post each new tag to another service",
    when: { type: "git.tag" },
    then: { type: "callHttp", url: "https://example.com/releases", body: { tag: "{{ event.data.tag }}" } },
  }),
  template("Remind an agent", {
    name: "recall-notes",
    description: "Add the notes that match each prompt",
    when: { type: "input.pre_submit" },
    then: { type: "addContext", memory: { query: "{{ event.data.message }}", maxTokens: 800 } },
  }),
  template("Map the code", {
    name: "map-the-code",
    description: "Keep a graph of the code current as files change",
    when: { type: "file.*", patterns: ["**/*.{ts,tsx,js,jsx}"] },
    then: { type: "runActionBlock", actionBlockId: "ts-entity-extractor" },
  }),
  template("Search commits by meaning", {
    name: "embed-commits",
    description: "Embed the changes of each local commit",
    when: { type: "git.commit" },
    then: { type: "runActionBlock", actionBlockId: "diff-embedder" },
  }),
  template("Start from nothing", {
    name: "my-hook",
    description: "Run a command for an event of your own",
    when: { type: "custom.hello" },
    then: { type: "runCommand", command: "cat" },
  }),
];

const literalGlob = (text: string) => text.replace(/[*?[\]{}]/g, "[$&]");

/** A hook that matches this event and its like. Its action is harmless until it is edited. */
export function fromEvent({ type, data: final, originalData, source }: Schema["StoredEvent"]) {
  const data = originalData ?? final;
  const globs = (...path: string[]) => {
    const text = textAt(data, ...path);
    return text ? [literalGlob(text)] : undefined;
  };
  const [, program, subcommand] =
    /^([\w.-]+)(?: +([a-z][\w-]*))?(?: |$)/.exec(textAt(data, "tool_input", "command") ?? "") ?? [];
  const filters = type.startsWith("tool.")
    ? program
      ? { shell: { program, subcommand } }
      : { tools: globs("tool_id"), patterns: globs("paths", "0") }
    : type.startsWith("git.")
      ? { repositories: globs("repository"), branches: globs("branch") }
      : type.startsWith("file.")
        ? { patterns: globs("path") }
        : type === "cron"
          ? { cron: "0 3 * * *" }
          : {};
  const endpoints = source.startsWith("webhook:") ? [source.slice("webhook:".length)] : undefined;
  const isGate = /\.pre_|^permission\.request$/.test(type);
  return stringify({
    name: `on-${[type, program]
      .join(" ")
      .trim()
      .replace(/[^a-z0-9]+/gi, "-")}`.slice(0, 100),
    when: { type, endpoints, ...filters },
    then: isGate ? { type: "ask", reason: "Is this safe to do?" } : { type: "runCommand", command: "cat" },
  });
}
// biome-ignore-end lint/suspicious/noThenProperty: `then` is a key of every hook
