type Data = Record<string, unknown>;

const SHA = "9fceb02d0ae598e95dc970b74767f19372d61af8";

const DATA: Record<string, Data> = {
  tool: { tool_id: "Bash", tool_input: { command: "git push --force" } },
  "git.push": { branch: "main", sha: SHA, repository: "acme/app", paths: ["src/main.ts"], actor: "dev" },
  "git.commit": { branch: "main", sha: SHA, message: "Fix the build", author: "dev", paths: ["src/main.ts"] },
  file: { path: "src/main.ts" },
  run: { hook: "deploy", run_id: "run_sample", error: "exit code 1", output_tail: "", url: "" },
  custom: { message: "Hello from the dashboard" },
};

/** A starting point for an event of this type, or of the first in a family. */
export function sampleOf(pattern: string) {
  const type =
    { "custom.*": "custom.hello", "tool.*": "tool.pre_call", "git.*": "git.push", "file.*": "file.updated" }[pattern] ??
    pattern;
  return { type, data: DATA[type] ?? DATA[type.replace(/\..*/, "")] ?? {} };
}
