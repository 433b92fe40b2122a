import { Bot } from "lucide-preact";
import type { Schema } from "../../api/client";
import { useGet } from "../../api/queries";
import { between, clip, count, duration, textAt } from "../../lib/format";
import { link, param } from "../../lib/route";
import { LinkButton } from "../../ui/Button";
import { Page } from "../../ui/Layout";
import { isPaused, PauseButton } from "../../ui/Pause";
import { Empty, Loaded } from "../../ui/States";
import { Pager } from "../../ui/Table";
import { Copyable, HookLink, Tag, Time, threadLink, toneOf } from "../../ui/Values";
import { Result } from "../events/Result";
import { summarise } from "../events/summary";

export function Session({ id }: { id: string }) {
  const query = { session: id, limit: 200, after: param("after") };
  const events = useGet("/v1/events", { query }, { pace: isPaused() ? "still" : "live" });
  const isOurs = events.data?.items.some(({ source }) => source === "agent-loop");
  const prompt = events.data?.items.findLast(({ type }) => type === "input.pre_submit");
  return (
    <Page
      title={clip(textAt(prompt?.data, "message") || "Session", 120)}
      about={<Copyable text={id} label="the id" />}
      back="Sessions"
      actions={
        <>
          <PauseButton />
          {isOurs && <LinkButton label="Transcript" icon={Bot} href={threadLink(id)} />}
        </>
      }
    >
      <Loaded query={events}>
        {({ items, next }) => {
          const [last, first] = [items[0], items.at(-1)];
          if (!first || !last) return <Empty title="No stored event has this session id" />;
          return (
            <>
              <p class="muted">
                {count(items.length, "event")} from {first.source} over {duration(between(first.time, last.time))},
                starting <Time at={first.time} />
              </p>
              <Pager next={next} />
              <div class="card padded">
                <ol class="steps timeline" aria-label="Timeline">
                  {items.toReversed().map((event) => (
                    <Entry key={event.id} event={event} start={first.time} />
                  ))}
                </ol>
              </div>
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}

function Entry({ event, start }: { event: Schema["StoredEvent"]; start: string }) {
  const said = textAt(event.data, "text") ?? textAt(event.data, "message");
  const deciders = event.chain?.filter((step) => step.reason || step.patch?.length || step.error) ?? [];
  return (
    <li class={event.decision === "none" ? (event.originalData ? "info" : undefined) : toneOf(event.decision)}>
      <div class="row">
        <a class="row-link" href={link("events", event.id, { session: event.session })}>
          {event.type}
        </a>
        {event.agentType === "sub" && <Tag>sub-agent</Tag>}
        <Result event={event} />
        <span class="grow cut muted">{said ? textAt(event.data, "role") : summarise(event)}</span>
        <span class="aside" title={event.time}>
          +{duration(between(start, event.time))}
        </span>
      </div>
      {said && <p class="prose said">{clip(said, 1200)}</p>}
      {deciders.map((step, index) => (
        <p key={index} class="hint">
          <HookLink name={step.hook} />: {clip(step.reason ?? step.error ?? "patched the data", 400)}
        </p>
      ))}
    </li>
  );
}
