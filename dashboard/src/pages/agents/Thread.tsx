import { Ban } from "lucide-preact";
import { api, type Schema } from "../../api/client";
import { useMe } from "../../api/me";
import { useGet } from "../../api/queries";
import { clip, dig, number } from "../../lib/format";
import { link, param } from "../../lib/route";
import { ActionButton } from "../../ui/Button";
import { Json } from "../../ui/Code";
import { Facts, Page } from "../../ui/Layout";
import { Sentence } from "../../ui/Sentence";
import { Loaded, Notice } from "../../ui/States";
import { Pager } from "../../ui/Table";
import { IdLink, Status, Time } from "../../ui/Values";
import { Decide } from "../approvals/Decide";
import { titleOf } from "../approvals/pending";
import { Instruct } from "./Instruct";
import { Transcript } from "./Transcript";

export function Thread({ id }: { id: string }) {
  const query = useGet("/v1/threads/{id}", { path: { id } });
  const entries = useGet("/v1/threads/{id}/messages", { path: { id }, query: { limit: 200, after: param("after") } });
  const { isAdmin, canSend } = useMe();
  const { title, status, runId = "" } = query.data ?? {};
  const unfinished = status === "queued" || status === "running";
  const cancel = () => api.POST("/v1/runs/{id}/cancel", { params: { path: { id: runId } } });
  const latest = entries.data?.items.find((entry) => entry.runId === runId);
  return (
    <Page
      title={[clip(title || id, 120), status && <Status key="status" is={status} />]}
      back="Agents"
      actions={isAdmin && unfinished && <ActionButton label="Cancel the run" icon={Ban} action={cancel} />}
    >
      <Loaded query={query}>
        {({ agent, error, startedAt }) => (
          <div class="columns with-aside">
            <div class="stack">
              <Loaded query={entries}>
                {({ items, next }) => (
                  <>
                    <Pager next={next} />
                    <Transcript agent={agent} entries={items.toReversed()} />
                  </>
                )}
              </Loaded>
              {error && !unfinished && (
                <Notice tone={status === "failed" ? "bad" : "plain"}>
                  <Sentence text={error} />
                </Notice>
              )}
              {unfinished ? <Asks thread={id} /> : canSend && <Instruct key={runId} agent={agent} threadId={id} />}
            </div>
            <div class="card padded">
              <Facts
                facts={{
                  Agent: <a href={link("agents", agent)}>{agent}</a>,
                  Started: <Time at={startedAt} />,
                  Events: <a href={link("sessions", id)}>Its session</a>,
                  "Latest run": <IdLink id={runId} />,
                  Turns: latest?.turn,
                  Tokens: latest && number(latest.tokens),
                }}
              />
            </div>
          </div>
        )}
      </Loaded>
    </Page>
  );
}

function Asks({ thread }: { thread: string }) {
  const { items = [] } = useGet("/v1/approvals", { query: { status: "pending" } }).data ?? {};
  return (
    <>{items.map((one) => one.eventId && <Ask key={one.id} approval={one} eventId={one.eventId} thread={thread} />)}</>
  );
}

/** Only an approval's event says which thread waits for it. */
function Ask({ approval, eventId, thread }: { approval: Schema["Approval"]; eventId: string; thread: string }) {
  const event = useGet("/v1/events/{id}", { path: { id: eventId } }, { pace: "still" }).data;
  if (event?.session !== thread) return null;
  return (
    <section class="card padded stack" aria-label="Waiting for a person">
      <Notice tone="warn">
        <strong>Waiting for a person.</strong> {titleOf(approval)}
      </Notice>
      <Json value={dig(event.data, "tool_input") ?? event.data} />
      <Decide id={approval.id} />
    </section>
  );
}
