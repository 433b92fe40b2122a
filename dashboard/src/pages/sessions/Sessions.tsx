import { MessagesSquare } from "lucide-preact";
import { usePage } from "../../api/queries";
import type { PageProps } from "../../app/pages";
import { between, duration, number } from "../../lib/format";
import { reveal } from "../../lib/invisible";
import { link } from "../../lib/route";
import { Page } from "../../ui/Layout";
import { Empty } from "../../ui/States";
import { List } from "../../ui/Table";
import { Session } from "./Session";

export default function Sessions({ item }: PageProps) {
  return item ? <Session key={item} id={item} /> : <SessionList />;
}

function SessionList() {
  return (
    <Page title="Sessions" about="What each agent did, step by step.">
      <List
        label="Sessions"
        query={usePage("/v1/sessions")}
        id={(session) => session.id}
        href={(session) => link("sessions", session.id)}
        empty={
          <Empty icon={MessagesSquare} title="No sessions yet">
            Connect a coding agent with <code>hookwright connect claude-code</code> (or <code>codex</code>,{" "}
            <code>gemini</code>, <code>cursor</code>), then start it in this workspace.
          </Empty>
        }
        columns={[
          { title: "Session", cell: (session) => reveal(session.id) },
          { title: "Source", width: 11, from: "wide", cell: (session) => <span class="muted">{session.source}</span> },
          { title: "Events", width: 5, from: "medium", cell: (session) => number(session.events) },
          {
            title: "Denied",
            width: 4.5,
            cell: ({ denied }) => denied > 0 && <span class="badge bad">{number(denied)}</span>,
          },
          {
            title: "Length",
            width: 7.5,
            from: "wide",
            cell: (session) => duration(between(session.startedAt, session.lastEventAt)),
          },
          { title: "Last event", time: (session) => session.lastEventAt },
        ]}
      />
    </Page>
  );
}
