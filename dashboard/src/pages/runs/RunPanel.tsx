import { Ban, RotateCw } from "lucide-preact";
import { api, type Schema } from "../../api/client";
import { useMe } from "../../api/me";
import { useGet } from "../../api/queries";
import { textAt } from "../../lib/format";
import { param } from "../../lib/route";
import { ActionButton } from "../../ui/Button";
import { Json } from "../../ui/Code";
import { Facts, Section } from "../../ui/Layout";
import { Sentence } from "../../ui/Sentence";
import { Loaded, Notice } from "../../ui/States";
import { Copyable, HookLink, IdLink, SessionLink, Status, Time, threadLink } from "../../ui/Values";
import { Output } from "./Output";
import { Timeline } from "./Timeline";

export function RunPanel({ id }: { id: string }) {
  return <Loaded query={useGet("/v1/runs/{id}", { path: { id } })}>{(run) => <Details run={run} />}</Loaded>;
}

function Details({ run }: { run: Schema["Run"] }) {
  const params = { path: { id: run.id } };
  const unfinished = run.status === "queued" || run.status === "running";
  const attempt = Number(param("attempt")) || run.attempt;
  const thread = run.hook.startsWith("agent:")
    ? run.session
    : textAt(run.result, "finalMessage") !== undefined && textAt(run.result, "threadId");
  return (
    <>
      <h2 class="panel-title">
        {run.hook} <Status is={run.status} />
      </h2>
      {useMe().isAdmin && (
        <div class="row">
          {unfinished && (
            <ActionButton label="Cancel" icon={Ban} action={() => api.POST("/v1/runs/{id}/cancel", { params })} />
          )}
          {!unfinished && (
            <ActionButton
              label={run.status === "succeeded" ? "Run again" : "Retry"}
              icon={RotateCw}
              action={() => api.POST("/v1/runs/{id}/retry", { params })}
            />
          )}
        </div>
      )}
      {run.waitingFor && (
        <Notice tone="warn">
          Waiting for{" "}
          {run.waitingFor
            .replace(/, until \S+Z$/, "")
            .replace(/^quiet$/, "a pause in its events, since the hook is debounced")}
          .
        </Notice>
      )}
      {run.error && run.status !== "running" && (
        <Notice tone={run.status === "failed" ? "bad" : "plain"}>
          {unfinished && "The last attempt failed. "}
          <Sentence text={run.error} />
        </Notice>
      )}
      <Facts
        facts={{
          Id: <Copyable text={run.id} label="the id" />,
          Hook: (
            <>
              <HookLink name={run.hook} /> {run.revision > 0 && <span class="muted">at revision {run.revision}</span>}
            </>
          ),
          Event: (
            <>
              {run.eventType} <IdLink id={run.event} />
            </>
          ),
          Session: run.session && <SessionLink id={run.session} />,
          Agent: thread && run.attempt > 0 && <a href={threadLink(thread)}>Its transcript</a>,
          Queued: <Time at={run.createdAt} />,
          Attempts: run.maxAttempts
            ? `${run.attempt} of ${Math.max(run.maxAttempts, run.attempt)}`
            : `${run.attempt}, and it keeps trying for a day`,
          "Next try": run.status === "queued" && Date.parse(run.dueAt) > Date.now() && <Time at={run.dueAt} />,
          "Concurrency key": run.concurrencyKey,
        }}
      />
      <Section title="Timeline">
        <Timeline run={run} shown={attempt} />
      </Section>
      {attempt > 0 && <Output key={attempt} id={run.id} attempt={attempt} />}
      {run.result != null && (
        <Section title="Result">
          <Json value={run.result} />
        </Section>
      )}
    </>
  );
}
