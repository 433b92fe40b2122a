// Completes the keys and values of block-style YAML from a JSON Schema. The place in the document is read from
// indentation, because half-typed YAML does not parse.

import type { Completion, CompletionContext } from "@codemirror/autocomplete";
import { dig } from "../lib/format";

export interface JsonSchema {
  $ref?: string;
  description?: string;
  properties?: Record<string, JsonSchema>;
  items?: JsonSchema;
  enum?: unknown[];
  const?: unknown;
  examples?: unknown[];
  type?: string | string[];
  oneOf?: JsonSchema[];
  anyOf?: JsonSchema[];
  allOf?: JsonSchema[];
}

const ENTRY = /^(\s*(?:- +)?)([\w$]*)(:\s*(.*))?$/;

/** The mappings around a line, outermost first: the key that holds each, and the entries that it already has. */
function enclosing(lines: string[], at: number, indent: number): { key?: string; entries: Map<string, string> }[] {
  const entries = new Map<string, string>();
  let parent: { key: string; at: number; indent: number } | undefined;
  for (const step of [-1, 1]) {
    for (let index = at + step; index >= 0 && index < lines.length; index += step) {
      const [, lead = "", key = "", colon, value = ""] = ENTRY.exec(lines[index] ?? "") ?? [];
      if (!colon || lead.length > indent) continue;
      if (lead.length < indent) {
        if (step < 0) parent = { key, at: index, indent: lead.length };
        break;
      }
      entries.set(key, value.trim());
    }
  }
  return [...(parent ? enclosing(lines, parent.at, parent.indent) : []), { key: parent?.key, entries }];
}

const choices = (schema?: JsonSchema) => schema?.enum ?? (schema?.const === undefined ? undefined : [schema.const]);

/** Every plain schema that can apply, through references, lists and alternatives. `type` picks among tagged ones. */
function shapes(root: JsonSchema, schema: JsonSchema | undefined, type?: string): JsonSchema[] {
  if (!schema) return [];
  const tags = [schema, ...(schema.allOf ?? [])].flatMap((part) => choices(part.properties?.type) ?? []);
  if (type && tags.length === 1 && tags[0] !== type) return [];
  const referred = schema.$ref ? (dig(root, ...schema.$ref.split("/").slice(1)) as JsonSchema) : undefined;
  const inner = [referred, schema.items, ...(schema.oneOf ?? []), ...(schema.anyOf ?? []), ...(schema.allOf ?? [])];
  return [schema, ...inner.flatMap((one) => shapes(root, one, type))];
}

/** `extra` gives the values that the schema does not list, by dotted path. */
export function completeFrom(context: CompletionContext, root: JsonSchema, extra: Record<string, Completion[]> = {}) {
  const line = context.state.doc.lineAt(context.pos);
  const [entry, lead = "", key = "", colon] = ENTRY.exec(line.text.slice(0, context.pos - line.from)) ?? [];
  const word = context.matchBefore(/[\w.*-]*/);
  if (entry === undefined || !word || (!word.text && !context.explicit && !entry.endsWith(": "))) return null;

  const mappings = enclosing(context.state.doc.toJSON(), line.number - 1, lead.length);
  const within = (outer: JsonSchema[], key: string, type?: string) =>
    outer.flatMap((one) => shapes(root, one.properties?.[key], type));
  const current = mappings.reduce<JsonSchema[]>(
    (outer, { key, entries }) => (key ? within(outer, key, entries.get("type")) : outer),
    shapes(root, root),
  );

  let options: Completion[];
  if (colon) {
    const path = [...mappings.flatMap((mapping) => mapping.key ?? []), key].join(".");
    const values = within(current, key).flatMap(
      (one) => choices(one) ?? (one.type?.includes("boolean") ? [true, false] : []),
    );
    options = [
      ...(extra[path] ?? []),
      ...values.filter((value) => value !== null).map((value) => ({ label: String(value) })),
    ];
  } else {
    const present = mappings.at(-1)?.entries;
    options = current
      .flatMap((one) => Object.entries(one.properties ?? {}))
      .filter(([name]) => !present?.has(name))
      .map(([name, property]) => ({
        label: name,
        apply: `${name}: `,
        info: shapes(root, property).find((one) => one.description)?.description,
      }));
  }
  const unique = new Map(options.toReversed().map((option) => [option.label, option]));
  return { from: word.from, options: [...unique.values()], validFor: /^[\w.*-]*$/ };
}
