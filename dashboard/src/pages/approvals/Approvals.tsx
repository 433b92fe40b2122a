import { ShieldCheck } from "lucide-preact";
import type { Schema } from "../../api/client";
import { useGet, usePage } from "../../api/queries";
import type { PageProps } from "../../app/pages";
import { capital } from "../../lib/format";
import { here, param } from "../../lib/route";
import { Diff, Json } from "../../ui/Code";
import { Facts, Page, Section, Tabs } from "../../ui/Layout";
import { Empty, Loaded, NoMatch, Notice } from "../../ui/States";
import { List } from "../../ui/Table";
import { HookLink, IdLink, Status, Time, threadLink } from "../../ui/Values";
import { BacktestResult } from "../hooks/Backtest";
import { Decide } from "./Decide";
import { titleOf } from "./pending";

const STATUSES = ["pending", "approved", "rejected", "expired", "stale"] as const;

export default function Approvals({ item }: PageProps) {
  const status = param("status") as Schema["Approval"]["status"] | undefined;
  const tabs = [undefined, ...STATUSES].map((one) => ({
    title: capital(one ?? "all"),
    href: here({ status: one, after: null }),
    current: one === status,
  }));
  const empty = (
    <Empty icon={ShieldCheck} title="Nothing has been asked yet">
      An agent cannot change a hook itself. What it proposes waits here, with its diff, until a person decides.
    </Empty>
  );
  return (
    <Page title="Approvals" about="What agents have asked for." panel={item && <Approval id={item} />}>
      <Tabs label="States" tabs={tabs} />
      <List
        label="Approvals"
        query={usePage("/v1/approvals", { status })}
        id={(approval) => approval.id}
        href={(approval) => here({}, approval.id)}
        empty={status ? <NoMatch what="approvals" /> : empty}
        columns={[
          { title: "Request", cell: (approval) => titleOf(approval) },
          { title: "Asked by", width: 12, from: "wide", cell: (approval) => approval.requestedBy },
          { title: "Status", width: 6, cell: (approval) => <Status is={approval.status} /> },
          { title: "Asked", from: "medium", time: (approval) => approval.createdAt },
        ]}
      />
    </Page>
  );
}

function Approval({ id }: { id: string }) {
  const params = { path: { id } };
  // Each read of a pending approval runs its backtest.
  const query = useGet("/v1/approvals/{id}", params, { pace: "rare" });
  return (
    <Loaded query={query}>
      {(approval) => (
        <>
          <h2 class="panel-title">
            {titleOf(approval)} <Status is={approval.status} />
          </h2>
          {approval.status === "pending" && <Decide id={id} />}
          {approval.status === "stale" && (
            <Notice tone="plain">The hook has changed since this was asked, so it can no longer be applied.</Notice>
          )}
          <Facts
            facts={{
              Hook:
                approval.hook &&
                (approval.action === "create" && approval.status !== "approved" ? (
                  approval.hook
                ) : (
                  <HookLink name={approval.hook} />
                )),
              Event: approval.eventId && <IdLink id={approval.eventId} />,
              Asked: <By who={approval.requestedBy} at={approval.createdAt} />,
              Expires: approval.status === "pending" && <Time at={approval.expiresAt} />,
              Decided: approval.decidedAt && <By who={approval.decidedBy} at={approval.decidedAt} />,
              Note: approval.note,
            }}
          />
          {approval.diff && (
            <Section title="Change">
              <Diff text={approval.diff} />
            </Section>
          )}
          {approval.eventId && <WaitingEvent id={approval.eventId} />}
          {approval.backtest && (
            <Section title="What it would have done">
              <BacktestResult result={approval.backtest} />
            </Section>
          )}
        </>
      )}
    </Loaded>
  );
}

function By({ who, at }: { who?: string | null; at: string }) {
  return (
    <>
      <Time at={at} /> {who && `by ${who}`}
    </>
  );
}

function WaitingEvent({ id }: { id: string }) {
  return (
    <Section title="The event">
      <Loaded query={useGet("/v1/events/{id}", { path: { id } }, { pace: "still" })}>
        {({ data, session }) => (
          <>
            <Json value={data} />
            {session && <a href={threadLink(session)}>See what the agent has done so far</a>}
          </>
        )}
      </Loaded>
    </Section>
  );
}
