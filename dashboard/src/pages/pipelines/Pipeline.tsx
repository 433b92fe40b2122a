import { useState } from "preact/hooks";
import { answer, api, type Schema } from "../../api/client";
import { useMe } from "../../api/me";
import { remember, useGet } from "../../api/queries";
import { Definition, withoutBlanks } from "../../editor/Definition";
import { count, parseJson } from "../../lib/format";
import { go, link } from "../../lib/route";
import { DeleteButton } from "../../ui/Button";
import { Field, Form } from "../../ui/Form";
import { Page, Section } from "../../ui/Layout";
import { Sentence } from "../../ui/Sentence";
import { Loaded, Notice } from "../../ui/States";
import { Status } from "../../ui/Values";
import { RunLines } from "../runs/RunLines";

const STARTER = `name: documents
description: Keeps each document as a note
trigger: custom.document
processors:
  - type: normalizer
    input: input.text
    output: text
routing:
  - from: text
    writeTo:
      type: note
      name: "{{ input.title }}"
`;

function written({ file: _, processors = [], routing = [], ...rest }: Schema["StoredPipeline"]) {
  return withoutBlanks({
    ...rest,
    processors: processors.map(withoutBlanks),
    routing: routing.map((route) => withoutBlanks({ ...route, writeTo: withoutBlanks(route.writeTo) })),
  });
}

export function NewPipeline() {
  async function create(body: Schema["Pipeline"]) {
    const { name } = await answer(api.POST("/v1/pipelines", { body }));
    go(link("pipelines", name));
    return `Saved ${name}.`;
  }
  return (
    <Page title="New pipeline" about="Its processors run in order, and then its routes." back="Pipelines">
      <Definition what="pipeline" schema="Pipeline" starter={STARTER} save={create} />
    </Page>
  );
}

export function Pipeline({ name }: { name: string }) {
  const params = { path: { name } };
  const query = useGet("/v1/pipelines/{name}", params, { pace: "slow" });
  const { isAdmin, canSend } = useMe();
  async function save(body: Schema["Pipeline"]) {
    remember("/v1/pipelines/{name}", params, await answer(api.PUT("/v1/pipelines/{name}", { params, body })));
    return `Saved ${name}.`;
  }
  const remove = () => api.DELETE("/v1/pipelines/{name}", { params }).then(() => go(link("pipelines")));
  return (
    <Page
      title={[name, query.data && <Status key="status" is={query.data.status ?? "active"} />]}
      about={query.data?.description}
      back="Pipelines"
      actions={
        isAdmin &&
        query.data &&
        !query.data.file && (
          <DeleteButton name={name} action={remove}>
            What it wrote stays. Hooks that run it will fail.
          </DeleteButton>
        )
      }
    >
      <Loaded query={query}>
        {(pipeline) => (
          <div class="columns">
            <Definition what="pipeline" schema="Pipeline" stored={written(pipeline)} file={pipeline.file} save={save} />
            <div class="stack">
              {canSend && pipeline.status !== "disabled" && <RunPipeline name={name} />}
              <Section title="Runs of its trigger">
                <RunLines filter={{ hook: `pipeline.${name}` }} limit={5} />
              </Section>
            </div>
          </div>
        )}
      </Loaded>
    </Page>
  );
}

function RunPipeline({ name }: { name: string }) {
  const [ran, setRan] = useState<Schema["Ingested"]>();
  async function run({ input = "{}" }) {
    setRan(undefined);
    const body = { input: parseJson("The input", input) };
    setRan(await answer(api.POST("/v1/pipelines/{name}/execute", { params: { path: { name } }, body })));
  }
  return (
    <div class="card padded stack">
      <h2>Run it</h2>
      <Form submit="Run" action={run}>
        <Field
          label="Input"
          name="input"
          rows={4}
          placeholder={'{"title": "…", "text": "…"}'}
          hint="JSON. The saved version runs, and really writes to memory."
        />
      </Form>
      {ran && (
        <Notice tone={ran.rejected.length ? "warn" : "good"}>
          {count(ran.processedCount, "processor")} ran, and {count(ran.routedCount, "item was", "items were")} written
          to <a href={link("memory")}>memory</a>.
          {ran.rejected.map((reason, index) => (
            <p key={index}>
              Refused: <Sentence text={reason} />
            </p>
          ))}
        </Notice>
      )}
    </div>
  );
}
