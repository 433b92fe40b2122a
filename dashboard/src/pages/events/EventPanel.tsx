import { RotateCw, Zap } from "lucide-preact";
import { answer, api, type Schema } from "../../api/client";
import { useMe } from "../../api/me";
import { useGet } from "../../api/queries";
import { clip } from "../../lib/format";
import { reveal } from "../../lib/invisible";
import { go, here, link, NEW } from "../../lib/route";
import { DialogButton, LinkButton } from "../../ui/Button";
import { Json } from "../../ui/Code";
import { Form } from "../../ui/Form";
import { Facts, Section } from "../../ui/Layout";
import { Loaded, Notice } from "../../ui/States";
import { Copyable, IdLink, SessionLink, Time, toneOf } from "../../ui/Values";
import { RunLines } from "../runs/RunLines";
import { Chain, LONGEST_REASON } from "./Chain";
import { Misses } from "./Misses";
import { Result } from "./Result";

export function EventPanel({ id }: { id: string }) {
  const event = useGet("/v1/events/{id}", { path: { id } }, { pace: "still" });
  return <Loaded query={event}>{(event) => <Details event={event} />}</Loaded>;
}

function Details({ event }: { event: Schema["StoredEvent"] }) {
  const { id, chain = [] } = event;
  const explained = useGet("/v1/events/{id}/explain", { path: { id } }, { pace: "still" });
  return (
    <>
      <h2 class="panel-title">
        {event.type} <Result event={event} />
      </h2>
      {useMe().isAdmin && <Actions id={id} />}
      {event.reason && <Notice tone={toneOf(event.decision)}>{reveal(clip(event.reason, LONGEST_REASON))}</Notice>}
      <Facts
        facts={{
          Id: <Copyable text={id} label="the id" />,
          When: <Time at={event.time} />,
          Source: [event.source, event.sender && `with the token “${event.sender}”`].filter(Boolean).join(", "),
          "Made by": event.creator === "agent" ? `${event.agentType === "sub" ? "a sub-agent" : "an agent"}` : "a user",
          Session: event.session && <SessionLink id={event.session} />,
          Cause: event.cause && <IdLink id={event.cause} />,
          Depth: event.depth > 0 && event.depth,
          Folder: event.root,
        }}
      />
      {chain.length > 0 && (
        <Section title="Chain">
          <Chain chain={chain} original={event.originalData ?? event.data} />
        </Section>
      )}
      {event.runs.length > 0 && (
        <Section title="Runs">
          <RunLines filter={{ event: id }} />
        </Section>
      )}
      <Section title={event.originalData ? "Data, as patched" : "Data"}>
        <Json value={event.data} />
        {Object.entries({
          "Data as it arrived": event.originalData,
          "Request headers": event.headers,
          "Request body": event.body,
        }).map(
          ([title, value]) =>
            value != null && (
              <details key={title}>
                <summary>{title}</summary>
                <Json value={value} />
              </details>
            ),
        )}
      </Section>
      <Section title="Hooks that did not fire">
        <Loaded query={explained}>{({ items }) => <Misses explanations={items} />}</Loaded>
      </Section>
    </>
  );
}

function Actions({ id }: { id: string }) {
  async function replay() {
    const replayed = await answer(api.POST("/v1/events/{id}/replay", { params: { path: { id } } }));
    go(here({}, replayed.id));
    return "Replayed. This is the new event.";
  }
  return (
    <div class="row">
      <DialogButton label="Replay" title="Replay this event?" icon={RotateCw}>
        {(close) => (
          <Form submit="Replay" action={replay} close={close}>
            <p>Its data goes through today’s hooks as a new event. Those that match will really run.</p>
          </Form>
        )}
      </DialogButton>
      <LinkButton label="Make a hook from this event" icon={Zap} href={link("hooks", NEW, { event: id })} />
    </div>
  );
}
