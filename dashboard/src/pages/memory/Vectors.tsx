import { type UseQueryResult, useQuery } from "@tanstack/preact-query";
import { ScanSearch } from "lucide-preact";
import { answer, api, type Schema, workspace } from "../../api/client";
import { useGet } from "../../api/queries";
import { clip, count, number } from "../../lib/format";
import { here, param, route } from "../../lib/route";
import { Code } from "../../ui/Code";
import { TextFilter } from "../../ui/Filters";
import { Empty, Loaded, Notice } from "../../ui/States";
import { List, Table } from "../../ui/Table";
import { FromTemplate } from "../hooks/parts";

export function Vectors({ overview }: { overview: UseQueryResult<Schema["MemoryOverview"]> }) {
  const { collection, q } = route.value.params;
  return (
    <Loaded query={overview}>
      {({ collections, embeddingProgress }) => {
        const current = collections.find(({ name }) => name === collection) ?? collections[0];
        if (!current) {
          return (
            <div class="card">
              <Empty icon={ScanSearch} title="No vectors yet" action={<FromTemplate name="embed-commits" />}>
                A hook on <code>git.commit</code> that runs the <code>diff-embedder</code> block makes your history
                searchable by meaning.
              </Empty>
            </div>
          );
        }
        return (
          <>
            <Table
              label="Collections"
              rows={collections}
              id={({ name }) => name}
              href={({ name }) => here({ collection: name, after: null })}
              current={current.name}
              columns={[
                { title: "Collection", cell: ({ name }) => name },
                { title: "Model", from: "medium", cell: ({ model }) => <span class="muted">{model}</span> },
                { title: "Dimensions", width: 7, from: "wide", cell: ({ dimensions }) => dimensions },
                { title: "Vectors", width: 7, cell: (one) => number(one.count) },
              ]}
            />
            <search class="filters">
              <TextFilter label="Search by meaning" name="q" />
            </search>
            {embeddingProgress && <Notice tone="info">Fetching the embedding model: {embeddingProgress}</Notice>}
            {q ? <Matches collection={current.name} text={q} /> : <Stored collection={current.name} />}
          </>
        );
      }}
    </Loaded>
  );
}

function Stored({ collection }: { collection: string }) {
  const params = { path: { collection }, query: { limit: 50, after: param("after") } };
  return (
    <List
      label="Items"
      query={useGet("/v1/memory/vectors/{collection}/items", params, { pace: "rare" })}
      id={({ id }) => id}
      empty={<Empty title="This collection is empty" />}
      columns={[
        { title: "Text", cell: ({ text }) => clip(text ?? "", 300) },
        { title: "Id", width: 20, from: "wide", cell: ({ id }) => <code class="muted">{id}</code> },
      ]}
    />
  );
}

function Matches({ collection, text }: { collection: string; text: string }) {
  const matches = useQuery({
    queryKey: [workspace.value, "vectors", collection, text],
    queryFn: () =>
      answer(api.POST("/v1/memory/vectors/{collection}/query", { params: { path: { collection } }, body: { text } })),
    staleTime: "static",
  });
  return (
    <Loaded query={matches}>
      {({ items }) => (
        <>
          <p class="muted">The nearest {count(items.length, "item")}, best first.</p>
          {items.map((item) => (
            <article key={item.id} class="stack tight">
              <div class="row">
                <span class="badge info">{item.score?.toFixed(2)}</span>
                <h2 class="mono grow cut">{item.id}</h2>
              </div>
              {item.text && <Code text={clip(item.text, 1500)} />}
            </article>
          ))}
        </>
      )}
    </Loaded>
  );
}
