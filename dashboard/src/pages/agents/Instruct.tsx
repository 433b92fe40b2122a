import { answer, api } from "../../api/client";
import { go } from "../../lib/route";
import { Field, Form, type Values } from "../../ui/Form";
import { threadLink } from "../../ui/Values";

/** Starts a run of the agent, in a new thread unless one is given, and shows its transcript. */
export function Instruct({ agent, threadId }: { agent: string; threadId?: string }) {
  async function run({ instruction }: Values) {
    const body = { instruction, threadId, wait: false };
    const started = await answer(api.POST("/v1/agents/{id}/run", { params: { path: { id: agent } }, body }));
    go(threadLink(started.threadId), { replace: Boolean(threadId) });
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
