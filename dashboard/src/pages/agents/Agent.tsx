import { answer, api, type Schema } from "../../api/client";
import { useMe } from "../../api/me";
import { remember, useGet } from "../../api/queries";
import { Definition, withoutBlanks } from "../../editor/Definition";
import { go, link } from "../../lib/route";
import { DeleteButton } from "../../ui/Button";
import { Page, Section } from "../../ui/Layout";
import { Loaded } from "../../ui/States";
import { Instruct } from "./Instruct";
import { Threads } from "./Threads";

const STARTER = `name: reviewer
description: Answers questions about the code
instructions: |
  Read the files before you answer, and name the lines that you mean.
tools: [read, search]
maxTurns: 15
processors:
  preInferenceProcessors: [ChatCompressionModifier]
  postInferenceProcessors: [LoopDetectionModifier]
`;

export function NewAgent() {
  async function create(body: Schema["AgentDefinition"]) {
    const { name } = await answer(api.POST("/v1/agents", { body }));
    go(link("agents", name));
    return `Saved ${name}.`;
  }
  return (
    <Page title="New agent" about="It has only the tools that you list." back="Agents">
      <Definition what="agent" schema="AgentDefinition" starter={STARTER} save={create} />
    </Page>
  );
}

export function Agent({ name }: { name: string }) {
  const params = { path: { id: name } };
  const query = useGet("/v1/agents/{id}", params, { pace: "slow" });
  const { isAdmin, canSend } = useMe();
  async function save(body: Schema["AgentDefinition"]) {
    remember("/v1/agents/{id}", params, await answer(api.PUT("/v1/agents/{id}", { params, body })));
    return `Saved ${name}.`;
  }
  const remove = isAdmin && query.data && !query.data.file && (
    <DeleteButton name={name} action={() => api.DELETE("/v1/agents/{id}", { params }).then(() => go(link("agents")))}>
      Its threads stay. Hooks that start it will fail.
    </DeleteButton>
  );
  return (
    <Page title={name} about={query.data?.description} back="Agents" actions={remove}>
      <Loaded query={query}>
        {({ file, workspace: _, ...definition }) => (
          <div class="columns">
            <Definition
              what="agent"
              schema="AgentDefinition"
              stored={withoutBlanks({ ...definition, processors: withoutBlanks(definition.processors) })}
              file={file}
              save={save}
            />
            <div class="stack">
              {canSend && <Instruct agent={name} />}
              <Section title="Threads">
                <Threads agent={name} />
              </Section>
            </div>
          </div>
        )}
      </Loaded>
    </Page>
  );
}
