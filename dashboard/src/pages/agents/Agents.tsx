import { Bot, Plus } from "lucide-preact";
import { useMe } from "../../api/me";
import { usePage } from "../../api/queries";
import type { PageProps } from "../../app/pages";
import { link, NEW, param } from "../../lib/route";
import { LinkButton } from "../../ui/Button";
import { Page, TabbedViews } from "../../ui/Layout";
import { Empty } from "../../ui/States";
import { List, TwoLines } from "../../ui/Table";
import { Tag } from "../../ui/Values";
import { Agent, NewAgent } from "./Agent";
import { Thread } from "./Thread";
import { Threads } from "./Threads";

export default function Agents({ item }: PageProps) {
  const { isAdmin } = useMe();
  const thread = param("thread");
  if (thread) return <Thread key={thread} id={thread} />;
  if (item === NEW && isAdmin) return <NewAgent />;
  if (item) return <Agent key={item} name={item} />;
  return (
    <Page
      title="Agents"
      about="Models with tools, started by a hook or by hand, under the same guards as any coding agent."
      actions={isAdmin && <LinkButton label="New agent" icon={Plus} kind="primary" href={link("agents", NEW)} />}
    >
      <TabbedViews views={{ Agents: <AgentList />, Threads: <Threads /> }} />
    </Page>
  );
}

function AgentList() {
  return (
    <List
      label="Agents"
      query={usePage("/v1/agents", {}, { pace: "slow" })}
      id={({ name }) => name}
      href={({ name }) => link("agents", name)}
      empty={
        <Empty icon={Bot} title="No agents yet">
          Write one here or in <code>.hookwright/agents/</code>, and start it from a hook with <code>runAgent</code>.
        </Empty>
      }
      columns={[
        { title: "Name", cell: ({ name, description }) => <TwoLines first={name} second={description} /> },
        {
          title: "Model",
          width: 11,
          from: "wide",
          cell: ({ command, model }) => (
            <span class="muted">{command ? "An outside command" : (model ?? "The default")}</span>
          ),
        },
        {
          title: "Tools",
          width: 15,
          from: "medium",
          cell: ({ tools }) => tools.map((tool) => <Tag key={tool}>{tool}</Tag>),
        },
        {
          title: "Source",
          width: 5.5,
          cell: ({ workspace, file }) => <Tag>{workspace === "*" ? "global" : file ? "file" : "api"}</Tag>,
        },
      ]}
    />
  );
}
