import type { UseQueryResult } from "@tanstack/preact-query";
import { Waypoints } from "lucide-preact";
import type { Schema } from "../../api/client";
import { useGet } from "../../api/queries";
import { count } from "../../lib/format";
import { filter, here, link, route } from "../../lib/route";
import { Json } from "../../ui/Code";
import { Segments, TextFilter } from "../../ui/Filters";
import { Section } from "../../ui/Layout";
import { Empty, Loaded, NoMatch } from "../../ui/States";
import { FromTemplate } from "../hooks/parts";
import { Drawing } from "./Drawing";

/** More than this cannot be read at a glance. */
const MOST_NODES = 60;

export function Graphs({ overview }: { overview: UseQueryResult<Schema["MemoryOverview"]> }) {
  return (
    <Loaded query={overview}>
      {({ graphs }) => {
        const current = graphs.find(({ name }) => name === route.value.params.graph) ?? graphs[0];
        if (!current) {
          return (
            <div class="card">
              <Empty icon={Waypoints} title="No graph yet" action={<FromTemplate name="map-the-code" />}>
                A hook on <code>file.updated</code> that runs the <code>ts-entity-extractor</code> block maps your code
                as you edit it.
              </Empty>
            </div>
          );
        }
        const choices = Object.fromEntries(graphs.map(({ name }) => [name, name]));
        return (
          <>
            <search class="filters">
              {graphs.length > 1 && (
                <Segments
                  label="Graph"
                  value={current.name}
                  choices={choices}
                  onChange={(graph) => filter({ graph, around: null })}
                />
              )}
              <TextFilter label="Search nodes" name="q" eager />
            </search>
            <Graph summary={current} />
          </>
        );
      }}
    </Loaded>
  );
}

function Graph({ summary: { name, nodes: total } }: { summary: Schema["GraphSummary"] }) {
  const { q, around } = route.value.params;
  const graph = useGet(
    "/v1/memory/graphs/{name}",
    { path: { name }, query: { q, around, limit: MOST_NODES } },
    { pace: "slow", keep: true },
  );
  const whole = link("memory", "", { tab: "graph", graph: name });
  return (
    <Loaded query={graph}>
      {({ nodes, edges }) => {
        const centre = nodes.find(({ id }) => id === around);
        return (
          <div class={centre ? "columns with-aside" : undefined}>
            <div class="stack">
              <div class="card">
                {nodes.length ? (
                  <Drawing nodes={nodes} edges={edges} centre={around} href={(id) => here({ around: id, q: null })} />
                ) : (
                  <NoMatch what="nodes" clear={whole} />
                )}
              </div>
              <p class="hint">
                {nodes.length} of {count(total, "node")}.{" "}
                {around ? <a href={whole}>Show the whole graph</a> : "Choose one to see its neighbours."}
              </p>
            </div>
            {centre && (
              <Section title={`${centre.kind} ${centre.name}`}>
                <Json value={{ id: centre.id, ...centre.attributes }} />
              </Section>
            )}
          </div>
        );
      }}
    </Loaded>
  );
}
