import { Plus, Workflow } from "lucide-preact";
import { useMe } from "../../api/me";
import { usePage } from "../../api/queries";
import type { PageProps } from "../../app/pages";
import { link, NEW } from "../../lib/route";
import { LinkButton } from "../../ui/Button";
import { Page } from "../../ui/Layout";
import { Empty } from "../../ui/States";
import { List, TwoLines } from "../../ui/Table";
import { Status, Tag } from "../../ui/Values";
import { NewPipeline, Pipeline } from "./Pipeline";

export default function Pipelines({ item }: PageProps) {
  const { isAdmin } = useMe();
  if (item === NEW && isAdmin) return <NewPipeline />;
  if (item) return <Pipeline key={item} name={item} />;
  return (
    <Page
      title="Pipelines"
      about="Steps that turn an event or a text into memory."
      actions={isAdmin && <LinkButton label="New pipeline" icon={Plus} kind="primary" href={link("pipelines", NEW)} />}
    >
      <List
        label="Pipelines"
        query={usePage("/v1/pipelines", {}, { pace: "slow" })}
        id={({ name = "" }) => name}
        href={({ name }) => link("pipelines", name)}
        empty={
          <Empty icon={Workflow} title="No pipelines yet">
            A pipeline chunks, summarises or parses its input, and routes the result to notes, vectors or the graph.
          </Empty>
        }
        columns={[
          { title: "Name", cell: (one) => <TwoLines first={one.name} second={one.description ?? one.label} /> },
          { title: "Trigger", width: 12, from: "medium", cell: (one) => one.trigger ?? "manual" },
          {
            title: "Writes to",
            width: 12,
            from: "wide",
            cell: ({ routing = [] }) =>
              [...new Set(routing.map((route) => route.writeTo.type))].map((type) => <Tag key={type}>{type}</Tag>),
          },
          { title: "Source", width: 5, from: "wide", cell: (one) => <Tag>{one.file ? "file" : "api"}</Tag> },
          { title: "Status", width: 6, cell: (one) => <Status is={one.status ?? "active"} /> },
        ]}
      />
    </Page>
  );
}
