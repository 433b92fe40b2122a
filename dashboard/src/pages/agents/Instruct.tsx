import { answer, api } from "../../api/client";
import { sleep } from "../../api/live";
import { go, link } from "../../lib/route";
import { Field, Form, type Values } from "../../ui/Form";
import { threadLink } from "../../ui/Values";

const PATIENCE_MS = 20_000;

/** A new thread exists only once its run has begun. If that takes long or fails, the run's page says why. */
async function hasBegun(agent: string, threadId: string, runId: string) {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(200)) {
    const { finishedAt } = await answer(api.GET("/v1/runs/{id}", { params: { path: { id: runId } } }));
    const { items } = await answer(api.GET("/v1/threads", { params: { query: { agent } } }));
    if (items.some(({ id }) => id === threadId)) return true;
    if (finishedAt) break;
  }
  return false;
}

/** Starts a run of the agent, in a new thread unless one is given, and shows its transcript. */
export function Instruct({ agent, threadId }: { agent: string; threadId?: string }) {
  async function run({ instruction }: Values) {
    const body = { instruction, threadId, wait: false };
    const started = await answer(api.POST("/v1/agents/{id}/run", { params: { path: { id: agent } }, body }));
    if (threadId) return go(threadLink(threadId), { replace: true });
    const from = location.hash;
    const begun = await hasBegun(agent, started.threadId, started.runId);
    if (location.hash === from) go(begun ? threadLink(started.threadId) : link("runs", started.runId));
  }
  return (
    <div class="card padded">
      <Form submit="Run" action={run}>
        <Field
          label={threadId ? "Next instruction" : "Instruction"}
          name="instruction"
          rows={3}
          placeholder={threadId ? undefined : "What does @README.md promise?"}
          required
        />
      </Form>
    </div>
  );
}
