import { FileText, ShieldCheck } from "lucide-preact";
import { api, type Schema } from "../../api/client";
import { useMe } from "../../api/me";
import { count } from "../../lib/format";
import { ActionButton } from "../../ui/Button";
import { Diff } from "../../ui/Code";
import { Section } from "../../ui/Layout";
import { Empty, Faults, Notice } from "../../ui/States";
import { Table } from "../../ui/Table";
import { Status, Tag } from "../../ui/Values";

type File = Schema["DeclarationFile"];

export const needsReview = (file: File) => file.state !== "trusted" || file.errors.length > 0;

const canBeTrusted = (file: File) => file.state !== "trusted" && !file.errors.length;

/** The hashes make sure that only what was on the screen is accepted. */
async function trust(files: File[]) {
  await api.POST("/v1/files/trust", { body: { files: files.map(({ path, hash }) => ({ path, hash })) } });
  return `Trusted ${count(files.length, "file")}.`;
}

export function Files({ files }: { files: File[] }) {
  const { isAdmin } = useMe();
  const { waiting = [], settled = [] } = Object.groupBy(files, (file) => (needsReview(file) ? "waiting" : "settled"));
  const ready = waiting.filter(canBeTrusted);
  if (!files.length) {
    return (
      <div class="card">
        <Empty icon={FileText} title="No files declare anything">
          Hooks in <code>.hookwright/hooks/</code> are versioned with your code. <code>hookwright init</code> writes a
          starter set.
        </Empty>
      </div>
    );
  }
  return (
    <>
      {waiting.length > 0 && (
        <Section
          title="Not in force yet"
          aside={
            isAdmin &&
            ready.length > 1 && <ActionButton label={`Trust all ${ready.length}`} action={() => trust(ready)} />
          }
        >
          <p class="muted">
            A hook can run commands on the server, so a change to its file waits until a person has read it.
          </p>
          {waiting.map((file) => (
            <article key={`${file.workspace}/${file.path}`} class="card padded stack tight" aria-label={file.path}>
              <div class="row">
                <h3 class="mono">{file.path}</h3>
                <Status is={file.errors.length ? "broken" : file.state} />
                {file.workspace === "*" && <Tag>global</Tag>}
                <span class="grow" />
                {isAdmin && canBeTrusted(file) && (
                  <ActionButton label="Trust" icon={ShieldCheck} kind="primary" action={() => trust([file])} />
                )}
              </div>
              {file.errors.length > 0 && (
                <Notice tone="bad">
                  <Faults faults={file.errors} />
                  {file.declares.length > 0 && <p>Its last good version stays in force.</p>}
                </Notice>
              )}
              {file.diff && <Diff text={file.diff} />}
            </article>
          ))}
        </Section>
      )}
      {settled.length > 0 && (
        <Section title="In force">
          <Table
            label="Files in force"
            rows={settled}
            id={(file) => `${file.workspace}/${file.path}`}
            columns={[
              {
                title: "File",
                cell: (file) => <code>{file.workspace === "*" ? `${file.path} (global)` : file.path}</code>,
              },
              { title: "Declares", from: "medium", cell: (file) => file.declares.join(", ") },
            ]}
          />
        </Section>
      )}
    </>
  );
}
