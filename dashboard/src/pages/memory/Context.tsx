import { useState } from "preact/hooks";
import { answer, api, type Schema } from "../../api/client";
import { count } from "../../lib/format";
import { Code } from "../../ui/Code";
import { Field, Form, type Values } from "../../ui/Form";
import { Section } from "../../ui/Layout";
import { Sentence } from "../../ui/Sentence";
import { Empty, Notice } from "../../ui/States";
import { Tag } from "../../ui/Values";

/** What `addContext` with `memory` would hand to an agent. */
export function Context() {
  const [context, setContext] = useState<Schema["AssembledContext"]>();
  async function assemble({ input, budget }: Values) {
    const constraints = { maxTokens: budget ? Number(budget) : undefined };
    setContext(await answer(api.POST("/v1/memory/context", { body: { input, constraints } })));
  }
  return (
    <div class="columns form-first">
      <div class="card padded">
        <Form submit="Preview" action={assemble}>
          <Field label="Prompt" name="input" hint="Leave it empty for what a new session gets." />
          <Field label="Budget in tokens" name="budget" type="number" placeholder="2000" />
        </Form>
      </div>
      {context ? (
        <Assembled context={context} />
      ) : (
        <div class="card">
          <Empty title="See what an agent would be told">
            This is the text that a hook’s <code>addContext</code> with <code>memory</code> adds.
          </Empty>
        </div>
      )}
    </div>
  );
}

function Assembled({ context }: { context: Schema["AssembledContext"] }) {
  const { text, totalTokens, truncated, appliedRules, warnings } = context;
  return (
    <Section title={count(totalTokens, "token")} aside={appliedRules.map((rule) => <Tag key={rule}>{rule}</Tag>)}>
      {truncated && <Notice tone="info">Something was left out to stay within the budget.</Notice>}
      {warnings.map((warning) => (
        <Notice key={warning} tone="warn">
          <Sentence text={warning} />
        </Notice>
      ))}
      {text ? <Code text={text} /> : <p class="muted">Nothing in memory fits.</p>}
    </Section>
  );
}
