import { Clock, FolderSearch, GitBranch, Radar } from "lucide-preact";
import type { Schema } from "../../api/client";
import { useGet } from "../../api/queries";
import { count } from "../../lib/format";
import { Facts, Page } from "../../ui/Layout";
import { Sentence } from "../../ui/Sentence";
import { Empty, Loaded, Notice } from "../../ui/States";
import { HookLink, Status } from "../../ui/Values";
import { NextTimes } from "./NextTimes";

const KINDS = {
  files: { title: "File watcher", icon: FolderSearch },
  git: { title: "Local repository", icon: GitBranch },
  cron: { title: "Schedule", icon: Clock },
};

export default function Sources() {
  return (
    <Page title="Sources" about="What the server watches for itself. A source exists while a hook asks for its events.">
      <Loaded query={useGet("/v1/sources")}>
        {({ items }) =>
          items.length ? (
            <div class="tiles wide">
              {items.map((source, index) => (
                <Source key={index} source={source} />
              ))}
            </div>
          ) : (
            <div class="card">
              <Empty icon={Radar} title="Nothing is being watched">
                Add a hook for <code>file.updated</code>, <code>git.commit</code> or <code>cron</code>, and its source
                starts by itself.
              </Empty>
            </div>
          )
        }
      </Loaded>
    </Page>
  );
}

function Source({ source }: { source: Schema["SourceStatus"] }) {
  const { title, icon: Icon } = KINDS[source.kind];
  return (
    <article class="card padded stack">
      <div class="row">
        <Icon />
        <h2 class="grow">{title}</h2>
        <Status is={source.state} />
      </div>
      {source.problem && (
        <Notice tone="warn">
          <Sentence text={source.problem} />
        </Notice>
      )}
      {source.state === "standby" && !source.problem && (
        <p class="muted">
          {source.kind === "git"
            ? "The folder is not a git repository yet, or another node watches it."
            : "Another node is doing this."}
        </p>
      )}
      <Facts
        facts={{
          For: source.hooks.map((name, index) => [index > 0 && ", ", <HookLink key={name} name={name} />]),
          Watching:
            source.folders != null && `${count(source.files ?? 0, "file")} in ${count(source.folders, "folder")}`,
          Schedule: source.cron && [<code key="line">{source.cron}</code>, ` in ${source.timezone ?? "UTC"}`],
          Next: source.nextTimes.length > 0 && <NextTimes times={source.nextTimes} />,
        }}
      />
    </article>
  );
}
