import { Maximize2 } from "lucide-preact";
import { useGet, usePage } from "../../api/queries";
import { clip, number } from "../../lib/format";
import { here, link, param } from "../../lib/route";
import { DialogButton } from "../../ui/Button";
import { Json } from "../../ui/Code";
import { TextFilter } from "../../ui/Filters";
import { Section } from "../../ui/Layout";
import { Empty, Loaded, NoMatch } from "../../ui/States";
import { List, Pager } from "../../ui/Table";
import { Tag, Time } from "../../ui/Values";

export function Records() {
  const prefix = param("prefix");
  const empty = <Empty title="No records yet">Blocks and pipelines keep small values here by key.</Empty>;
  return (
    <>
      <search class="filters">
        <TextFilter label="Key starts with" name="prefix" eager />
      </search>
      <List
        label="Records"
        query={usePage("/v1/memory/kv", { prefix }, { pace: "slow" })}
        id={({ store, namespace, key }) => JSON.stringify([store, namespace, key])}
        empty={prefix ? <NoMatch what="records" clear={link("memory", "", { tab: "records" })} /> : empty}
        columns={[
          { title: "Key", width: 16, cell: (record) => <strong>{record.key}</strong> },
          { title: "Value", cell: (record) => <code>{clip(JSON.stringify(record.value), 300)}</code> },
          {
            title: "Store",
            width: 12,
            from: "wide",
            cell: (record) => <span class="muted">{`${record.store} / ${record.namespace}`}</span>,
          },
          { title: "Changed", from: "medium", time: (record) => record.updatedAt },
          {
            title: "Whole value",
            width: 3,
            controls: true,
            cell: ({ key, value }) => (
              <DialogButton label={`Show ${key}`} title={key} icon={Maximize2} kind="icon">
                {() => <Json value={value} />}
              </DialogButton>
            ),
          },
        ]}
      />
    </>
  );
}

export function Episodes() {
  const open = param("episode");
  return open ? <Episode id={open} /> : <EpisodeList />;
}

function EpisodeList() {
  return (
    <List
      label="Episodes"
      query={usePage("/v1/memory/episodes", {}, { pace: "slow" })}
      id={(episode) => episode.id}
      href={(episode) => here({ episode: episode.id, after: null })}
      empty={
        <Empty title="No episodes yet">
          Blocks and agents append events here. Each of the <a href={link("sessions")}>sessions</a> also reads as an
          episode.
        </Empty>
      }
      columns={[
        { title: "Episode", cell: (episode) => episode.title || episode.id },
        { title: "Events", width: 6, cell: (episode) => number(episode.eventCount) },
        { title: "Created", time: (episode) => episode.createdAt },
      ]}
    />
  );
}

function Episode({ id }: { id: string }) {
  const events = useGet(
    "/v1/memory/episodes/{id}/events",
    { path: { id }, query: { limit: 50, after: param("after") } },
    { pace: "slow" },
  );
  return (
    <Section title={id}>
      <Loaded query={events}>
        {({ items, next }) => (
          <>
            <ol class="steps card padded">
              {items.map((event) => (
                <li key={event.id}>
                  <div class="row">
                    <strong>{event.type}</strong>
                    <span class="muted">{event.agent}</span>
                    {event.tags.map((tag) => (
                      <Tag key={tag}>{tag}</Tag>
                    ))}
                    <span class="aside">
                      <Time at={event.time} />
                    </span>
                  </div>
                  <Json value={event.payload} />
                </li>
              ))}
            </ol>
            <Pager next={next} />
          </>
        )}
      </Loaded>
    </Section>
  );
}
