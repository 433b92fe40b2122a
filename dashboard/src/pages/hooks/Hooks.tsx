import { Plus, Zap } from "lucide-preact";
import { useState } from "preact/hooks";
import type { Schema } from "../../api/client";
import { useMe } from "../../api/me";
import type { PageProps } from "../../app/pages";
import { count } from "../../lib/format";
import { link, NEW, param, route } from "../../lib/route";
import { Button, LinkButton } from "../../ui/Button";
import { ChoiceFilter, TextFilter } from "../../ui/Filters";
import { Page, Tabs } from "../../ui/Layout";
import { Empty, Loaded, NoMatch, Notice } from "../../ui/States";
import { Table, TwoLines } from "../../ui/Table";
import { Tag } from "../../ui/Values";
import { Files, needsReview } from "./Files";
import { Hook } from "./Hook";
import { Imported, importedOf } from "./Imported";
import { NewHook } from "./NewHook";
import { Health, HookSwitch, typesOf } from "./parts";
import { useFiles, useHooks } from "./useHooks";

export default function Hooks({ item }: PageProps) {
  const { isAdmin } = useMe();
  if (item === NEW && isAdmin) return <NewHook />;
  return item ? <Hook key={item} name={item} /> : <HooksAndFiles />;
}

function HooksAndFiles() {
  const hooks = useHooks();
  const files = useFiles();
  const waiting = files.data?.items.filter(needsReview).length;
  const imported = importedOf(hooks.data?.items);
  const onFiles = param("tab") === "files";
  const onImported = param("tab") === "imported" && imported.length > 0;
  const filesHref = link("hooks", "", { tab: "files" });
  return (
    <Page
      title="Hooks"
      about="In the order that they run."
      actions={useMe().isAdmin && <LinkButton label="New hook" icon={Plus} kind="primary" href={link("hooks", NEW)} />}
    >
      <Tabs
        label="Views"
        tabs={[
          { title: "Hooks", href: link("hooks"), current: !onFiles && !onImported, count: hooks.data?.items.length },
          { title: "Files", href: filesHref, current: onFiles, count: files.data?.items.length },
          ...(imported.length
            ? [
                {
                  title: "Imported",
                  href: link("hooks", "", { tab: "imported" }),
                  current: onImported,
                  count: imported.length,
                },
              ]
            : []),
        ]}
      />
      {!onFiles && Boolean(waiting) && (
        <Notice tone="warn" action={<LinkButton label="Review" href={filesHref} />}>
          {count(waiting ?? 0, "file has", "files have")} changes that are not in force.
        </Notice>
      )}
      {onFiles ? (
        <Loaded query={files}>{({ items }) => <Files files={items} />}</Loaded>
      ) : onImported ? (
        <Imported entries={imported} />
      ) : (
        <Loaded query={hooks}>{({ items }) => <HookTable hooks={items} />}</Loaded>
      )}
    </Page>
  );
}

const ROWS_AT_ONCE = 200;

function HookTable({ hooks }: { hooks: Schema["StoredHook"][] }) {
  const { q = "", mode, source } = route.value.params;
  const [most, setMost] = useState(ROWS_AT_ONCE);
  const shown = hooks.filter(
    (hook) =>
      (!mode || hook.mode === mode) &&
      (!source || hook.source === source) &&
      [hook.name, hook.description, typesOf(hook), hook.then.type].join(" ").toLowerCase().includes(q.toLowerCase()),
  );
  if (!hooks.length) {
    return (
      <div class="card">
        <Empty icon={Zap} title="No hooks yet">
          Start from a template, or put a file in <code>.hookwright/hooks/</code>.
        </Empty>
      </div>
    );
  }
  return (
    <>
      <search class="filters">
        <TextFilter label="Search hooks" name="q" eager />
        <ChoiceFilter label="Mode" name="mode" choices={["sync", "async"]} />
        <ChoiceFilter label="Source" name="source" choices={[...new Set(hooks.map((hook) => hook.source))]} />
      </search>
      {shown.length ? (
        <Table
          label="Hooks"
          rows={shown.slice(0, most)}
          id={(hook) => `${hook.workspace}/${hook.name}`}
          href={(hook) => link("hooks", hook.name)}
          columns={[
            {
              title: "Name",
              cell: (hook) => (
                <TwoLines first={hook.name} second={hook.description?.replaceAll("`", "") ?? hook.file} />
              ),
            },
            {
              title: "Event and action",
              width: 14,
              from: "medium",
              cell: (hook) => <TwoLines first={typesOf(hook)} second={`${hook.then.type} · ${hook.mode}`} />,
            },
            {
              title: "Source",
              width: 8.5,
              from: "wide",
              cell: (hook) =>
                [hook.source, hook.workspace === "*" && "global"].map((word) => word && <Tag key={word}>{word}</Tag>),
            },
            { title: "Last 24 hours", width: 12, from: "wide", cell: (hook) => <Health health={hook.health} /> },
            { title: "On or off", width: 4.5, controls: true, cell: (hook) => <HookSwitch hook={hook} /> },
          ]}
        />
      ) : (
        <div class="card">
          <NoMatch what="hooks" />
        </div>
      )}
      {shown.length > most && (
        <Button label={`Show more of the ${count(shown.length, "hook")}`} onClick={() => setMost(most * 2)} />
      )}
    </>
  );
}
