import { Play, RotateCw } from "lucide-preact";
import { answer, api, type Schema } from "../../api/client";
import { useMe } from "../../api/me";
import { useGet, usePage } from "../../api/queries";
import type { PageProps } from "../../app/pages";
import { capital, compact, count } from "../../lib/format";
import { here, link, param, route } from "../../lib/route";
import { DialogButton } from "../../ui/Button";
import { TextFilter } from "../../ui/Filters";
import { Field, Form, type Values } from "../../ui/Form";
import { Page, Tabs } from "../../ui/Layout";
import { isPaused, PauseButton } from "../../ui/Pause";
import { Sentence } from "../../ui/Sentence";
import { Empty, NoMatch } from "../../ui/States";
import { List } from "../../ui/Table";
import { Status } from "../../ui/Values";
import { useHooks } from "../hooks/useHooks";
import { Took } from "./RunLines";
import { RunPanel } from "./RunPanel";

const STATUSES = ["queued", "running", "failed", "succeeded", "cancelled", "skipped"] as const;

export default function Runs({ item }: PageProps) {
  const { status, hook, event } = route.value.params;
  const pace = isPaused() ? "still" : "live";
  const runs = usePage("/v1/runs", { hook, event, status: status as Schema["RunStatus"] }, { pace });
  const counts = useGet("/v1/stats", undefined, { pace }).data?.runs;
  const hooks =
    useHooks()
      .data?.items.filter(({ mode }) => mode === "async")
      .map(({ name }) => name) ?? [];
  const tabs = [undefined, ...STATUSES].map((one) => ({
    title: capital(one ?? "all"),
    href: here({ status: one, after: null }),
    current: status === one,
    // The counts are of the whole workspace, so they would mislead beside a narrower list.
    count: one && counts && !hook && !event ? compact(counts[one]) : undefined,
  }));
  const empty = (
    <Empty icon={Play} title="No runs yet" action={<a href={link("hooks")}>Go to the hooks</a>}>
      A run starts when an event matches an async hook, such as one that deploys on a push.
    </Empty>
  );
  return (
    <Page
      title="Runs"
      about="The work that async hooks do. A run is kept until it finishes, across restarts."
      actions={
        <>
          <PauseButton />
          {useMe().isAdmin && <RetryFailures hooks={hooks} disabled={!counts?.failed} />}
        </>
      }
      panel={item && <RunPanel id={item} />}
    >
      <Tabs label="States" tabs={tabs} />
      <search class="filters">
        <TextFilter label="Hook" name="hook" suggestions={hooks} />
        <TextFilter label="Event id" name="event" />
      </search>
      <List
        label="Runs"
        query={runs}
        id={(run) => run.id}
        href={(run) => here({ attempt: null }, run.id)}
        empty={status || hook || event ? <NoMatch what="runs" /> : empty}
        columns={[
          { title: "Hook", cell: (run) => run.hook },
          { title: "Status", width: 6.25, cell: (run) => <Status is={run.status} /> },
          { title: "Event", width: 13, from: "wide", cell: (run) => <span class="muted">{run.eventType}</span> },
          {
            title: "Error",
            from: "wide",
            cell: (run) => <span class="muted">{run.error && <Sentence text={run.error} />}</span>,
          },
          { title: "Attempts", width: 5.5, from: "wide", cell: (run) => run.attempt || "" },
          { title: "Took", width: 6, from: "medium", cell: (run) => <Took run={run} /> },
          { title: "Queued", time: (run) => run.createdAt },
        ]}
      />
    </Page>
  );
}

function RetryFailures({ hooks, disabled }: { hooks: string[]; disabled: boolean }) {
  async function retry({ since = "", hook }: Values) {
    const { retried } = await answer(
      api.POST("/v1/runs/retry", { body: { since: new Date(since).toISOString(), hook } }),
    );
    return retried ? `Queued ${count(retried, "run")} again.` : "No run has failed since then.";
  }
  const hourAgo = new Date(Date.now() - (60 + new Date().getTimezoneOffset()) * 60_000).toISOString().slice(0, 16);
  const choices = {
    "": "Every hook",
    ...Object.fromEntries([...hooks, param("hook") ?? []].flat().map((name) => [name, name])),
  };
  return (
    <DialogButton label="Retry failures" icon={RotateCw} disabled={disabled}>
      {(close) => (
        <Form submit="Retry" action={retry} close={close}>
          <Field
            label="Failed since"
            name="since"
            type="datetime-local"
            initial={hourAgo}
            hint="In your local time."
            required
          />
          <Field label="Hook" name="hook" choices={choices} initial={param("hook")} />
        </Form>
      )}
    </DialogButton>
  );
}
