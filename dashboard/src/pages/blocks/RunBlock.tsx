import { useState } from "preact/hooks";
import { answer, api, type Schema } from "../../api/client";
import type { JsonSchema } from "../../editor/complete";
import { parseJson } from "../../lib/format";
import { Json } from "../../ui/Code";
import { Field, Form, type Values } from "../../ui/Form";
import { Section } from "../../ui/Layout";
import { Sentence } from "../../ui/Sentence";
import { Notice } from "../../ui/States";
import { IdLink, Status } from "../../ui/Values";

type Input = JsonSchema & { default?: unknown };

const typeOf = (input: Input) => [input.type].flat().find((type) => type !== "null");

function InputField({ name, input, required }: { name: string; input: Input; required: boolean }) {
  const type = typeOf(input);
  const values = input.enum ?? (type === "boolean" ? [true, false] : undefined);
  const isJson = !values && !["string", "number", "integer"].includes(type ?? "");
  const about = [
    input.description,
    isJson && `JSON${type ? `: an ${type}` : ""}.`,
    input.default !== undefined && `Defaults to ${JSON.stringify(input.default)}.`,
  ];
  return (
    <Field
      label={required ? name : `${name} (optional)`}
      name={name}
      required={required}
      hint={about.filter(Boolean).join(" ")}
      choices={
        values &&
        Object.fromEntries([
          ["", ""],
          ...values.map((value) => [type === "string" ? value : JSON.stringify(value), String(value)]),
        ])
      }
      rows={isJson ? 3 : undefined}
      type={type === "number" || type === "integer" ? "number" : "text"}
      step={type === "number" ? "any" : undefined}
    />
  );
}

/** A form made from the block's inputs. */
export function RunBlock({ block }: { block: Schema["Block"] }) {
  const { properties = {}, required = [] } = block.inputSchema as {
    properties?: Record<string, Input>;
    required?: string[];
  };
  const [ran, setRan] = useState<Schema["Executed"]>();

  async function run(values: Values) {
    const params = Object.fromEntries(
      Object.entries(values).map(([name, text = ""]) => {
        const type = typeOf(properties[name] ?? {});
        return [
          name,
          type === "string" ? text : type === "number" || type === "integer" ? Number(text) : parseJson(name, text),
        ];
      }),
    );
    setRan(undefined);
    setRan(
      await answer(api.POST("/v1/blocks/{name}/execute", { params: { path: { name: block.name } }, body: { params } })),
    );
  }

  return (
    <div class="stack">
      <div class="card padded stack">
        <h2>Run it</h2>
        <Form submit="Run" action={run}>
          {Object.entries(properties).map(([name, input]) => (
            <InputField key={name} name={name} input={input} required={required.includes(name)} />
          ))}
        </Form>
      </div>
      {ran && (
        <Section title="Result" aside={[<Status key="status" is={ran.status} />, <IdLink key="run" id={ran.runId} />]}>
          {ran.error ? (
            <Notice tone="bad">
              <Sentence text={ran.error} />
            </Notice>
          ) : (
            <Json value={ran.result} />
          )}
        </Section>
      )}
    </div>
  );
}
