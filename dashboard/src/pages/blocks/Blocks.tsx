import { Blocks as BlocksIcon, Plus } from "lucide-preact";
import { api } from "../../api/client";
import { useMe } from "../../api/me";
import { useGet, usePage } from "../../api/queries";
import type { PageProps } from "../../app/pages";
import { go, link, NEW } from "../../lib/route";
import { DeleteButton, LinkButton } from "../../ui/Button";
import { Page, Section } from "../../ui/Layout";
import { Empty, Loaded } from "../../ui/States";
import { List, TwoLines } from "../../ui/Table";
import { Tag } from "../../ui/Values";
import { RunLines } from "../runs/RunLines";
import { BlockEditor } from "./BlockEditor";
import { RunBlock } from "./RunBlock";

export default function Blocks({ item }: PageProps) {
  const { isAdmin } = useMe();
  if (item === NEW && isAdmin) {
    return (
      <Page
        title="New block"
        about="It reads {params, event} on standard input and prints its result, or uses the JavaScript SDK."
        back="Blocks"
      >
        <BlockEditor />
      </Page>
    );
  }
  return item ? <Block key={item} name={item} /> : <BlockList />;
}

function BlockList() {
  const create = useMe().isAdmin && (
    <LinkButton label="New block" icon={Plus} kind="primary" href={link("blocks", NEW)} />
  );
  return (
    <Page
      title="Blocks"
      about="Small programs with declared inputs, for hooks, pipelines and agents to call."
      actions={create}
    >
      <List
        label="Blocks"
        query={usePage("/v1/blocks", {}, { pace: "slow" })}
        id={(block) => block.name}
        href={(block) => link("blocks", block.name)}
        empty={<Empty icon={BlocksIcon} title="No blocks yet" />}
        columns={[
          { title: "Name", cell: (block) => <TwoLines first={block.name} second={block.description} /> },
          { title: "Version", width: 6, from: "medium", cell: (block) => <span class="muted">{block.version}</span> },
          { title: "Source", width: 6, cell: (block) => <Tag>{block.source}</Tag> },
        ]}
      />
    </Page>
  );
}

function Block({ name }: { name: string }) {
  const params = { path: { name } };
  const query = useGet("/v1/blocks/{name}", params, { pace: "slow" });
  const { isAdmin } = useMe();
  const remove = isAdmin && query.data?.source === "api" && (
    <DeleteButton name={name} action={() => api.DELETE("/v1/blocks/{name}", { params }).then(() => go(link("blocks")))}>
      Hooks and pipelines that call it will fail.
    </DeleteButton>
  );
  const title = (
    <>
      {name} {query.data && <Tag>{query.data.source}</Tag>}
    </>
  );
  return (
    <Page title={title} about={query.data?.description} back="Blocks" actions={remove}>
      <Loaded query={query}>
        {(block) => (
          <div class="columns">
            <BlockEditor block={block} />
            <div class="stack">
              {isAdmin && <RunBlock block={block} />}
              <Section title="Latest direct runs">
                <RunLines filter={{ hook: `block:${name}` }} limit={5} />
              </Section>
            </div>
          </div>
        )}
      </Loaded>
    </Page>
  );
}
