import { computed } from "@preact/signals";
import createClient, { createQuerySerializer } from "openapi-fetch";
import { param } from "../lib/route";
import { stored } from "../lib/stored";
import type { components, paths } from "./schema";

export type Schema = components["schemas"];

export const token = stored<string>("token", "");
export const workspace = computed(() => param("workspace"));

/** The server said no. */
export class Refusal extends Error {
  constructor(readonly problem: Schema["Problem"]) {
    super(problem.detail);
  }
}

export const problemOf = (error: unknown) => (error instanceof Refusal ? error.problem : undefined);

const bearer = () => `Bearer ${token.peek()}`;
const serialize = createQuerySerializer();

/** Every call carries the token and the workspace, and throws unless it succeeds. */
export const api = createClient<paths>({
  baseUrl: ".",
  querySerializer: (query) => serialize({ workspace: workspace.peek(), ...query }),
});

api.use({
  onRequest({ request }) {
    if (token.peek() && !request.headers.has("Authorization")) request.headers.set("Authorization", bearer());
  },
  async onResponse({ request, response, schemaPath }) {
    if (response.ok) return;
    const usedOurs = schemaPath.startsWith("/v1/") && request.headers.get("Authorization") === bearer();
    if (response.status === 401 && usedOurs) token.value = "";
    if (response.headers.get("Content-Type")?.includes("problem+json")) throw new Refusal(await response.json());
    throw new Error(`The server answered ${response.status} ${response.statusText}.`);
  },
  onError({ error, request }) {
    return request.signal.aborted ? undefined : new Error("The server cannot be reached.", { cause: error });
  },
});

/** The body of a call's answer. */
export const answer = async <T>(call: Promise<{ data?: T }>) => (await call).data as T;

/** Sends a document as its author typed it, so that the server's errors carry line numbers. */
export const asYaml = (text: string) => ({
  body: text as never,
  bodySerializer: () => text,
  headers: { "Content-Type": "application/yaml" },
});
