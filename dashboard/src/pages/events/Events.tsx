import { Activity } from "lucide-preact";
import type { Schema } from "../../api/client";
import { usePage } from "../../api/queries";
import type { PageProps } from "../../app/pages";
import { here, route } from "../../lib/route";
import { ChoiceFilter, TextFilter } from "../../ui/Filters";
import { Page } from "../../ui/Layout";
import { isPaused, PauseButton } from "../../ui/Pause";
import { Empty, NoMatch } from "../../ui/States";
import { List } from "../../ui/Table";
import { useTypeNames } from "./catalog";
import { EVENT_COLUMNS } from "./columns";
import { EventPanel } from "./EventPanel";
import { SendEvent } from "./SendEvent";

export default function Events({ item }: PageProps) {
  const { type, decision, source, session, after } = route.value.params;
  const events = usePage(
    "/v1/events",
    { type, source, session, decision: decision as Schema["Decision"] },
    { pace: isPaused() || after ? "still" : "live" },
  );
  const sources = [...new Set(events.data?.items.map((event) => event.source))];
  const empty = (
    <Empty icon={Activity} title="No events yet">
      Pushes, file changes, schedules and the steps of coding agents show here as they happen.
    </Empty>
  );
  return (
    <Page
      title="Events"
      about="Everything that arrived, and what the hooks made of it."
      actions={
        <>
          <PauseButton />
          <SendEvent />
        </>
      }
      panel={item && <EventPanel id={item} />}
    >
      <search class="filters">
        <TextFilter label="Type" name="type" suggestions={useTypeNames()} />
        <TextFilter label="Source" name="source" suggestions={sources} />
        <TextFilter label="Session" name="session" />
        <ChoiceFilter label="Decision" name="decision" choices={["deny", "ask", "allow", "none"]} />
      </search>
      <List
        label="Events"
        query={events}
        id={(event) => event.id}
        href={(event) => here({}, event.id)}
        empty={type || decision || source || session ? <NoMatch what="events" /> : empty}
        columns={EVENT_COLUMNS}
      />
    </Page>
  );
}
